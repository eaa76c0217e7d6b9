"""Every model as a plain loop, written from docs/models.md and sharing no code with the engine."""

import math
from itertools import pairwise, product

import numpy as np
from plain_trackers import TRACKERS
from scipy.stats import norm


def sign(x):
    return 0 if abs(x) < 1e-9 else math.copysign(1, x)


def logistic(x):
    return 0.5 * (1 + math.tanh(x / 2))


def wrap(difference, scale):
    width = scale.high - scale.low
    return (difference + width / 2) % width - width / 2 if scale.circular else difference


class FixedRate:
    def __init__(self, p, scale):
        self.p, self.scale = p, scale

    def update(self, row, b):
        return self.p["learning_rate"] * wrap(row["outcome"] - b, self.scale)


class Bayes:
    def __init__(self, p, scale):
        self.p, self.scale, self.v, self.tau = p, scale, (scale.width / 30) ** 2, 0.5

    def update(self, row, b):
        p, v, tau, noise = self.p, self.v, self.tau, row["noise_sd"] ** 2
        error, h = wrap(row["outcome"] - b, self.scale), p["hazard_rate"]
        surprise = -math.log(self.scale.width) - norm.logpdf(error, 0, math.sqrt(v + noise))
        omega = logistic(math.log(h / (1 - h)) + p["surprise_sensitivity"] * surprise)
        rate = omega + tau - omega * tau + p["reward_bias"] * (row.get("reward") == 1)
        update = min(max(rate, 0), 1) * error
        if row.get("catch") == 1:
            w = v / (v + p["catch_noise"] ** 2)
            update = (1 - w) * update + w * wrap(row["true_mean"] - b, self.scale)
            tau = w * p["catch_noise"] ** 2 / (w * p["catch_noise"] ** 2 + noise)
        v = (
            omega * noise
            + (1 - omega) * tau * noise
            + omega * (1 - omega) * (error * (1 - tau)) ** 2
        )
        self.v = v * math.exp(-p["uncertainty_underestimation"])
        self.tau = self.v / (self.v + noise)
        return update


class GridObserver:
    """The full Bayesian observer, by Simpson's rule on a fine grid."""

    def __init__(self, p, scale):
        self.p, self.scale = p, scale
        self.grid = np.linspace(scale.low, scale.high, 6001)
        self.weights = np.r_[1, np.tile([4, 2], 3000)[:-1], 1] / 18000
        self.density = np.ones(6001)

    def update(self, row, b):
        density = (1 - self.p["hazard_rate"]) * self.density + self.p["hazard_rate"]
        density = density * norm.pdf(row["outcome"], self.grid, row["noise_sd"])
        if row.get("catch") == 1:
            density = density * norm.pdf(row["true_mean"], self.grid, self.p["catch_noise"])
        self.density = density / (density @ self.weights)
        mean = (self.density * self.grid) @ self.weights
        self.variance = (self.density * (self.grid - mean) ** 2) @ self.weights
        return mean - b


LEARNERS = {"fixed-rate": FixedRate, "bayes": Bayes, "optimal": GridObserver}


def update_probability(response, p, scale, update, b, following, shift):
    if response != "satisficing":
        update += p["start_bias"] * shift
    sd, half = p["motor_noise"] + p["update_noise"] * abs(update), scale.resolution / 2
    moved = wrap(following - b, scale)
    lower, upper = moved - half, moved + half
    if not scale.circular:
        lower = -math.inf if following - half <= scale.low else lower
        upper = math.inf if following + half >= scale.high else upper
    mean, widen = update, 0
    if response == "satisficing" and shift:
        rest = wrap(update - shift, scale)
        mean = shift + sign(rest) * max(abs(rest) - p["tolerance"], 0)
    elif response == "satisficing":
        widen = p["tolerance"]
    mass = 0
    for turn in range(-6, 7) if scale.circular else [0]:
        low, high = lower + turn * scale.width, upper + turn * scale.width
        mass += norm.cdf(high + widen * sign(high), mean, sd) - norm.cdf(
            low + widen * sign(low), mean, sd
        )
    if response == "perseveration" and not shift:
        stay = logistic(p["perseveration_slope"] * (abs(update) - p["perseveration_midpoint"]))
        mass = stay * (abs(moved) < half) + (1 - stay) * mass
    cells = scale.width / scale.resolution + (not scale.circular)
    return (1 - p["lapse"]) * mass + p["lapse"] / cells


def block_log_likelihood(name, p, scale, rows):
    learner_name, _, response = name.partition("+")
    learner, belief, total = None, None, 0
    for row, following in pairwise(rows):
        b = row["prediction"]
        if learner is None and math.isnan(b):
            continue
        if learner is None:
            learner, belief = LEARNERS[learner_name](p, scale), b
        if math.isnan(row["outcome"]):
            continue
        here = b
        if math.isnan(b):
            here = belief if scale.circular else min(max(belief, scale.low), scale.high)
        update = learner.update(row, here)
        belief = here + update
        if following["trial"] == row["trial"] + 1 and not math.isnan(b + following["prediction"]):
            shift = np.nan_to_num(wrap(following.get("start", b) - b, scale))
            shift *= abs(shift) > 1e-9
            total += math.log(
                update_probability(response, p, scale, update, b, following["prediction"], shift)
            )
    return total


def rating_log_likelihood(p, scale, rows):
    def hundredths(value):
        return (value - scale.low) / scale.width * 100

    points = np.linspace(0, 100, round(scale.width / scale.resolution) + 1)
    belief, total = p["prior_belief"], 0
    for row in rows:
        if not math.isnan(row["prediction"]):
            sd = p["rating_noise"] / scale.width * 100
            weights = norm.pdf(points, hundredths(belief + p["rating_bias"]), sd) + p["noise_floor"]
            total += math.log(
                weights[abs(points - hundredths(row["prediction"]) - 1e-9).argmin()] / weights.sum()
            )
        if not math.isnan(row["outcome"]):
            side = "positive" if row["outcome"] > belief else "negative"
            belief += p.get("learning_rate", p.get(f"learning_rate_{side}")) * (
                row["outcome"] - belief
            )
    return total


def tracker_on(name, p, scale):
    no, yes = scale.no_and_yes or (scale.low, scale.high)
    slider = (scale.low - no) / (yes - no), (scale.high - no) / (yes - no)
    prior = p.get("prior_belief", no + (yes - no) * p.get("prior_probability", 0.5))
    return TRACKERS[name](p | {"slider": slider}, prior, no, yes - no)


def tracker_trials(name, p, scale, rows):
    """For each row: the belief and its SD before the outcome, and the belief after it."""
    tracker = tracker_on(name, p, scale)
    for row in rows:
        before, sd, b = tracker.belief, tracker.sd(), row["prediction"]
        if not math.isnan(row["outcome"]):
            if math.isnan(b):
                b = before if scale.circular else min(max(before, scale.low), scale.high)
            if p.get("marker_weight"):
                tracker.move_to(b + (1 - p["marker_weight"]) * wrap(before - b, scale))
            near = tracker.belief + wrap(row["outcome"] - tracker.belief, scale)
            tracker.see(near if scale.circular else row["outcome"], row.get("noise_sd"))
        yield before, sd, tracker.belief


def tracker_log_likelihood(name, p, scale, rows):
    learner, _, response = name.partition("+")
    steps, total = tracker_trials(learner, p, scale, rows), 0
    if response == "rating":
        for row, (belief, _, _) in zip(rows, steps, strict=True):
            unlearned = [row | {"outcome": math.nan}]
            total += rating_log_likelihood(p | {"prior_belief": belief}, scale, unlearned)
        return total
    for (row, following), (_, _, belief) in zip(pairwise(rows), steps, strict=False):
        b, then = row["prediction"], following["prediction"]
        if following["trial"] == row["trial"] + 1 and not math.isnan(b + then + row["outcome"]):
            shift = np.nan_to_num(wrap(following.get("start", b) - b, scale))
            shift *= abs(shift) > 1e-9
            update = wrap(belief - b, scale)
            total += math.log(update_probability(response, p, scale, update, b, then, shift))
    return total


def log_likelihood(name, p, scale, session):
    if name.partition("+")[0] in TRACKERS:
        goes_on = name.endswith("+rating") and scale.no_and_yes is None
        parts = [session] if goes_on else [block for _, block in session.groupby("block")]
        return sum(tracker_log_likelihood(name, p, scale, e.to_dict("records")) for e in parts)
    if name.startswith("rw"):
        return rating_log_likelihood(p, scale, session.to_dict("records"))
    blocks = session.groupby("block")
    return sum(
        block_log_likelihood(name, p, scale, block.to_dict("records")) for _, block in blocks
    )


def enumerated_mean(rows, hazard_rate, catch_noise, scale):
    """The posterior mean after these trials, summed over every pattern of changepoints."""
    nodes, weights = np.polynomial.legendre.leggauss(400)
    means, weights = scale.middle + nodes * scale.width / 2, weights / 2
    evidence = moment = 0
    for jumps in product([False, True], repeat=len(rows) - 1):
        chance, likelihood = (
            math.prod(hazard_rate if jump else 1 - hazard_rate for jump in jumps),
            1,
        )
        for row, jump in zip(rows, [False, *jumps], strict=True):
            if jump:
                chance, likelihood = chance * (likelihood @ weights), 1
            likelihood = likelihood * norm.pdf(row["outcome"], means, row["noise_sd"])
            if row["catch"]:
                likelihood = likelihood * norm.pdf(row["true_mean"], means, catch_noise)
        evidence += chance * (likelihood @ weights)
        moment += chance * ((likelihood * means) @ weights)
    return moment / evidence
