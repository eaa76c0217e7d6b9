"""Tasks with options to choose among, and what an option that nobody saw would have paid."""

from abc import abstractmethod
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd
lazy from scipy.signal import lfilter

from deltarule.paradigms.paradigm import Payoffs
from deltarule.paradigms.task import Columns, Demonstration, Task
from deltarule.streams import stream
from deltarule.study import Scale, Study
from deltarule.study.options_on_offer import by_slot, numbered_slots, places_among
from deltarule.wording import in_full

WIN_OR_NOT, POINTS = Scale(0.0, 1.0, 1.0), Scale(0.0, 100.0, 100.0)
ENOUGH_LIKE_TRIALS = 20
DRIFTING = 0.3
"""Above this autocorrelation, trials near in time say more than those with one best option."""
NEAREST = 2
"""Failing a best option, an unseen payoff is one of the person's this many nearest in time."""


@dataclass(frozen=True, kw_only=True)
class _Options(Task):
    paradigm: str = "choice"
    model: str = "q1"
    scale: Scale = WIN_OR_NOT
    blocks: int = 1
    forced_trials: int = 0
    """At each block's start, on which the options are dealt out in turn."""

    # With one learning rate and a habit, these people also show what the kernel is for.
    demonstration = Demonstration(
        groups={
            "adolescents": {"learning_rate": 0.25, "stickiness": 1.5},
            "adults": {"learning_rate": 0.6, "stickiness": 1.5},
        },
        participants=25,
        model="q1+kernel",
    )

    @abstractmethod
    def schedule(
        self, rng: np.random.Generator, trial: np.ndarray, index: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each option pays on average and in fact, as trials by options."""

    def draw(
        self, rng: np.random.Generator, block: np.ndarray, trial: np.ndarray, index: int
    ) -> Columns:
        parts = [
            self.schedule(rng, trial[block == each], index + each) for each in np.unique(block)
        ]
        means, paid = map(np.concatenate, zip(*parts, strict=True))
        labels = np.array([*ascii_uppercase[: means.shape[1]]], object)
        dealt = trial % len(labels)  # which stands until a simulation chooses
        return {
            "choice": labels[dealt],
            "outcome": paid[np.arange(len(trial)), dealt],
            **{
                f"offered_{n}": np.full(len(trial), each, object)
                for n, each in enumerate(labels, 1)
            },
            **({"forced": 1.0 * (trial <= self.forced_trials)} if self.forced_trials else {}),
            "best_option": labels[means.argmax(axis=1)],
            **{f"payoff_{label}": column for label, column in zip(labels, paid.T, strict=True)},
        }

    def before_responses(self, data: pd.DataFrame) -> pd.DataFrame:
        return data


@dataclass(frozen=True, kw_only=True)
class Bandit(_Options):
    """Each option wins with its own chance. Successive participants have another as the best."""

    name: str = "bandit"
    trials: int = 100
    chances: tuple[float, ...] = (0.8, 0.2)
    stretch: tuple[int, int] | None = None
    """The fewest and the most trials before the chances move on by one option."""

    # Where nothing changes, choices say little of the learning rate.
    demonstration = Demonstration(
        groups={"adolescents": {"inverse_temperature": 2.5}, "adults": {"inverse_temperature": 7}},
        participants=25,
    )

    @property
    def description(self) -> str:
        text = f"The options won with chances of {in_full(self.chances)}"
        if self.stretch:
            text += ", which changed places every {} to {} trials".format(*self.stretch)
        return f"{text}."

    def schedule(
        self, rng: np.random.Generator, trial: np.ndarray, index: int
    ) -> tuple[np.ndarray, np.ndarray]:
        turns = np.full(len(trial), index)
        if self.stretch:
            ends = rng.integers(*self.stretch, len(trial), endpoint=True).cumsum()
            turns += np.searchsorted(ends, trial)
        options = np.arange(len(self.chances))
        means = np.array(self.chances)[(options - turns[:, None]) % len(options)]
        return means, 1.0 * (rng.random(means.shape) < means)


@dataclass(frozen=True, kw_only=True)
class Reversal(Bandit):
    name: str = "reversal"
    trials: int = 200
    stretch: tuple[int, int] | None = (15, 25)

    demonstration = _Options.demonstration


@dataclass(frozen=True, kw_only=True)
class Restless(_Options):
    """Each option's mean payoff drifts, as in the four-armed task of Daw et al. (2006)."""

    name: str = "restless"
    scale: Scale = POINTS
    trials: int = 300
    options: int = 4
    decay: float = 0.9836
    drift_sd: float = 2.8
    noise_sd: float = 4.0

    @property
    def description(self) -> str:
        return (
            f"The mean payoffs of {self.options} options drifted round {self.scale.middle:g} "
            f"(decay {self.decay:g}, steps of SD {self.drift_sd:g}), and outcomes scattered round "
            f"them with an SD of {self.noise_sd:g} (after Daw et al., 2006)."
        )

    def schedule(
        self, rng: np.random.Generator, trial: np.ndarray, index: int
    ) -> tuple[np.ndarray, np.ndarray]:
        steps = rng.normal(0, self.drift_sd, (len(trial), self.options))
        steps[0] /= np.sqrt(1 - self.decay**2)  # so that the walk has always been going
        means = self.scale.middle + lfilter([1], [1, -self.decay], steps, axis=0)
        return means, self.scale.confine(rng.normal(means, self.noise_sd).round()) + 0.0


BANDITS = (Bandit(), Reversal(), Restless())


def known_payoffs(study: Study) -> np.ndarray:
    """Rows by slots: from the payoff columns, else from the outcomes that were shown, else NaN."""
    data, (slots, labels) = study.data, numbered_slots(study.data)
    taken = (slots == places_among(labels, data["choice"])[:, None]) & (slots >= 0)
    other = ~taken & taken.any(axis=1, keepdims=True) & (slots >= 0)
    shown = data.reindex(columns=["outcome", "forgone"])
    seen = np.select([taken, other], shown.to_numpy(float).T[:, :, None], np.nan)
    stated = by_slot(data, "payoff")
    return seen if stated is None else np.where(np.isnan(stated), seen, stated)


def unknown_payoffs(study: Study) -> np.ndarray:
    """Rows by slots: where a simulated choice could earn an outcome that the data do not hold."""
    pays = study.data[["choice", "outcome"]].notna().all(axis=1).to_numpy()
    return np.isnan(known_payoffs(study)) & (numbered_slots(study.data)[0] >= 0) & pays[:, None]


def payoffs(study: Study) -> Payoffs:
    """What each option on offer pays. Where nobody knows, it is drawn from like trials."""
    known, wanted = known_payoffs(study), unknown_payoffs(study)
    if not wanted.any():
        return lambda seed, purpose: np.nan_to_num(known, nan=study.scale.middle)
    row, slot = np.nonzero(wanted | ~np.isnan(known))
    sessions = study.data.groupby(["participant", "session"]).indices
    situations, by_best = _situations(study, row, slot), by_best_option(study)[row]
    pool, first, end = _like_trials(situations, known[row, slot], by_best)

    def drawn(seed: int, purpose: str) -> np.ndarray:
        paid, uniforms = known.copy(), np.empty(known.shape)
        for key, rows in sessions.items():
            uniforms[rows] = stream(seed, *key, purpose, "payoffs").random(uniforms[rows].shape)
        paid[row, slot] = pool[first + (uniforms[row, slot] * (end - first)).astype(int)]
        return np.nan_to_num(paid, nan=study.scale.middle)

    return drawn


def by_best_option(study: Study) -> np.ndarray:
    """For each row, whether its unseen payoffs are drawn from trials with the same best option."""
    paid = known_payoffs(study)
    row, slot = np.nonzero(~np.isnan(paid))
    has_best = study.data.reindex(columns=["best_option"])["best_option"].notna().to_numpy()
    row, slot = row[has_best[row]], slot[has_best[row]]
    return has_best & (not _drifts(_situations(study, row, slot), paid[row, slot]))


def _situations(study: Study, row: np.ndarray, slot: np.ndarray) -> pd.DataFrame:
    """What makes these payoffs alike, as numbers."""
    data, (slots, labels) = study.data, numbered_slots(study.data)
    sessions = data.groupby(["participant", "session"], sort=False)
    columns = data.reindex(columns=["context", "block", "condition", "best_option"])
    arms = data.filter(["group", "session"])  # which may each have a schedule of their own
    columns["arm"] = arms.groupby(list(arms), dropna=False).ngroup()
    best = places_among(labels, columns["best_option"])[row]
    return pd.DataFrame(
        {name: pd.factorize(column)[0][row] for name, column in columns.items()}
        | {"session": sessions.ngroup().to_numpy()[row], "option": slots[row, slot]}
        | {"is_best": best == slots[row, slot], "time": row}
    )


def _like_trials(
    situations: pd.DataFrame, paid: np.ndarray, has_best: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A pool of payoffs, and where in it those begin and end from which each one is drawn.

    An unknown payoff is one of the known ones, from the first kind of like trials with enough.
    Where the best option is known, everyone's trials are pooled. One person's own would mislead,
    since people leave an option after it has let them down, and so see too much of its bad luck.
    """
    known, pools = ~np.isnan(paid), paid
    settled, spans = known.copy(), np.arange(len(paid)) + np.array([[0], [1]])
    everywhere = np.ones(len(paid), bool)
    alike = ["arm", "context", "best_option", "option"]
    for keys, applies, fewest in (
        ([*alike, "block", "condition"], has_best, ENOUGH_LIKE_TRIALS),
        ([*alike, "condition"], has_best, ENOUGH_LIKE_TRIALS),
        (["arm", "context", "condition", "is_best"], has_best, ENOUGH_LIKE_TRIALS),
        (["context", "is_best"], has_best, 1),
        (["context", "session", "block", "option"], everywhere, 1),
        (["context", "option"], everywhere, 1),
        (["context"], everywhere, 1),
    ):
        if not (open_ := ~settled & applies).any():
            continue
        kind = situations.groupby(keys).ngroup().to_numpy()
        place = kind * (situations["time"].max() + 1) + situations["time"].to_numpy()
        pool = np.flatnonzero(known & applies)
        pool = pool[np.argsort(place[pool], kind="stable")]
        first, end = (np.searchsorted(kind[pool], kind, side) for side in ("left", "right"))
        if "session" in keys:
            start = np.searchsorted(place[pool], place) - NEAREST // 2
            first, end = np.maximum(first, start), np.minimum(end, start + NEAREST)
        open_ &= end - first >= fewest
        spans[:, open_] = len(pools) + np.array([first, end])[:, open_]
        pools, settled = np.append(pools, paid[pool]), settled | open_
    return pools, spans[0], spans[1]


def _drifts(situations: pd.DataFrame, paid: np.ndarray) -> bool:
    """Whether an option's last payoff foretells its next, beyond which option is the best."""
    payoff = pd.Series(paid, situations.index)
    surprise = payoff - payoff.groupby([situations["context"], situations["is_best"]]).transform(
        "mean"
    )
    last = surprise.groupby(
        [situations[key] for key in ("context", "session", "block", "option")]
    ).shift()
    return bool((surprise * last).sum() > DRIFTING * (last**2).sum())
