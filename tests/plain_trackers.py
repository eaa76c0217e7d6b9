"""The learners of one stream of outcomes as plain loops, written from docs/volatility.md alone.

`m` is the belief, or its log odds. `width` is the distance from the lowest outcome to the highest.
"""

import math

from scipy.special import expit, lambertw, logit


class Tracker:
    binary = False

    def __init__(self, p, belief, low, width):
        self.p, self.low, self.width = p, low, width
        self.move_to(belief)
        self.begin(p)

    def move_to(self, belief):
        chance = min(max((belief - self.low) / self.width, 0.001), 0.999)
        self.m = logit(chance) if self.binary else belief

    @property
    def belief(self):
        return self.low + self.width * expit(self.m) if self.binary else self.m

    def sd(self):
        slope = self.width * expit(self.m) * expit(-self.m) if self.binary else 1
        return slope * math.sqrt(self.predicted_variance())

    def see(self, outcome, noise_sd=None):
        self.learn((outcome - self.low) / self.width if self.binary else outcome, noise_sd)

    def drift(self):
        self.w = self.predicted_variance()


class PearceHall(Tracker):
    def begin(self, p):
        self.s = 1

    def learn(self, x, noise_sd):
        error, eta = x - self.m, self.p["associability_rate"]
        self.m += self.p["learning_rate_scale"] * self.s * error
        self.s = (1 - eta) * self.s + eta * abs(error) / self.width

    def predicted_variance(self):
        return 0


class Kalman(Tracker):
    def begin(self, p):
        self.w = p["initial_variance"]

    def learn(self, x, noise_sd):
        w, n = self.w + self.p["drift"] ** 2, (noise_sd or self.width / 10) ** 2
        self.m += w / (w + n) * (x - self.m)
        self.decay((1 - w / (w + n)) * w)

    def drift(self):
        self.decay(self.w + self.p["drift"] ** 2)

    def decay(self, w):
        self.m += self.p["decay"] * (self.low + self.width / 2 - self.m)
        self.w = w * (1 - self.p["decay"]) ** 2

    def predicted_variance(self):
        return (self.w + self.p["drift"] ** 2) * (1 - self.p["decay"]) ** 2


class Vkf(Tracker):
    def begin(self, p):
        self.w, self.v = p["noise_variance"], p["initial_volatility"]

    def learn(self, x, noise_sd):
        w, v = self.w, self.v
        g = (w + v) / (w + v + self.p["noise_variance"])
        change = math.sqrt(w + v) * (x - expit(self.m)) if self.binary else g * (x - self.m)
        self.m, self.w = self.m + change, (1 - g) * (w + v)
        self.v += self.p["volatility_rate"] * (change**2 + self.w + w - 2 * (1 - g) * w - v)

    def predicted_variance(self):
        return self.w + self.v


class VkfBinary(Vkf):
    binary = True


class Hgf2(Tracker):
    binary = True

    def begin(self, p):
        self.w, self.M, self.S = p["initial_variance"], 1, p.get("initial_parent_variance", 1)
        self.k = p.get("volatility_coupling", 0)
        self.omega = p["tonic_volatility"] + (0 if self.binary else 2 * math.log(self.width))

    def v(self, y):
        return math.exp(self.k * y + self.omega)

    def predicted_variance(self):
        return self.w + self.v(self.M)

    def drift(self):
        self.w = self.predicted_variance()
        self.S += math.exp(self.p.get("meta_volatility", 0))

    def learn(self, x, noise_sd):
        s = self.w
        self.drift()
        if self.binary:
            p = min(max(expit(self.m), 0.001), 0.999)
            self.w = 1 / (1 / self.w + p * (1 - p))
            change = self.w * (x - p)
        else:
            self.w = 1 / (1 / self.w + 1 / self.p["noise_variance"])
            change = self.w / self.p["noise_variance"] * (x - self.m)
        self.m += change
        self.parent(s, self.w + change**2)

    def parent(self, s, E):
        pass

    def terms(self, y, s, E):
        W, D, k = self.v(y) / (s + self.v(y)), E / (s + self.v(y)) - 1, self.k
        return k * W * D / 2, k**2 * W * (W + (2 * W - 1) * D) / 2, k**2 * W * (1 - W) / 2


class Impossible(Exception):
    pass


class Hgf3Classic(Hgf2):
    def parent(self, s, E):
        G, H, _ = self.terms(self.M, s, E)
        if 1 / self.S + H <= 0:
            raise Impossible
        self.S = 1 / (1 / self.S + H)
        self.M += self.S * G


class Hgf3(Hgf2):
    def parent(self, s, E):
        M, S, k = self.M, self.S, self.k
        G, _, H0 = self.terms(M, s, E)
        P1 = 1 / S + H0
        M1, c = M + G / P1, k**2 * S / 2
        y = M + (lambertw(c * E * math.exp(c - k * M - self.omega)).real - c) / k
        G, H, H0 = self.terms(y, s, E)
        P2 = 1 / S + (H if 1 / S + H > 0 else H0)
        M2 = y + (G - (y - M) / S) / P2

        def J(y):
            return -(math.log(s + self.v(y)) + E / (s + self.v(y)) + (y - M) ** 2 / S) / 2

        b = expit(J(M2) - J(M1))
        self.M = (1 - b) * M1 + b * M2
        self.S = (1 - b) / P1 + b / P2 + b * (1 - b) * (M1 - M2) ** 2


class HgfContinuous(Hgf3):
    binary = False


class OptimalBinary(Tracker):
    def move_to(self, belief):
        pass

    def begin(self, p):
        lowest, highest = p.get("slider", (0, 1))
        self.q = {j / 19: 1 for j in range(20) if lowest <= j / 19 <= highest}
        self.normalise()

    def normalise(self):
        self.q = {theta: q / sum(self.q.values()) for theta, q in self.q.items()}
        self.m = self.low + self.width * sum(theta * q for theta, q in self.q.items())

    def jumped(self):
        h = self.p["hazard_rate"]
        return {t: (1 - h) * q + h * (1 - q) / (len(self.q) - 1) for t, q in self.q.items()}

    def drift(self):
        self.q = self.jumped()
        self.normalise()

    def learn(self, x, noise_sd):
        self.q = {t: q * (1 - t if x == self.low else t) for t, q in self.jumped().items()}
        self.normalise()

    def predicted_variance(self):
        first, second = (sum(t**n * q for t, q in self.jumped().items()) for n in (1, 2))
        return self.width**2 * (second - first**2)


TRACKERS = {
    "pearce-hall": PearceHall,
    "kalman": Kalman,
    "vkf": Vkf,
    "vkf-binary": VkfBinary,
    "hgf2": Hgf2,
    "hgf3": Hgf3,
    "hgf3-classic": Hgf3Classic,
    "hgf-continuous": HgfContinuous,
    "optimal-binary": OptimalBinary,
}
