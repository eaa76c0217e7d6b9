"""Choices: one of several options is picked, and then pays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from deltarule.paradigms.bandits import (
    BANDITS,
    NEAREST,
    Bandit,
    by_best_option,
    payoffs,
    unknown_payoffs,
)
from deltarule.paradigms.choice_history import AFTER_REVERSAL, History
from deltarule.paradigms.logit import logit_weights
from deltarule.paradigms.paradigm import Curve, Measure, Paradigm, Regression, View
from deltarule.paradigms.strata import Strata
from deltarule.study import Study
from deltarule.wording import counted, exact, percent, span, when

LAGS = (1, 2, 3)
MOST_POINTS = 100
"""Of a curve by trial, beyond which trials share a bin."""
MOST_LEVELS = 12
SIGN_OF_LEARNING = 0.1
ENOUGH_CHOICES = 20


def _default_models(study: Study) -> list[str]:
    """Each also with the kernel, because repeating one's choices passes for optimism."""
    has_forgone = "forgone" in study.data and study.data["forgone"].notna().any()
    learners = ["q1", "q2", *["q-confirmatory"] * bool(has_forgone)]
    return [learner + response for response in ("", "+kernel") for learner in learners]


def _variables(study: Study) -> dict[str, np.ndarray]:
    history = History(study)
    names = ("won", "stayed", "correct", "correct_in_hindsight")
    return {n: getattr(history, n) for n in (*names, "trial_in_context", "trials_from_reversal")}


def _share(name: str, meaning: str, of: Callable[[History], np.ndarray], **more: Any) -> Measure:
    def compute(study: Study, strata: Strata) -> np.ndarray:
        if "history" not in strata.shared:
            strata.shared["history"] = History(study)
        return strata.mean(of(strata.shared["history"]))

    return Measure(name, meaning, "Share of choices", compute, **more)


MEASURES = (
    _share("accuracy", "share of choices that took the best option", lambda h: h.correct),
    _share(
        "hindsight_accuracy",
        "share of choices that took the option that paid most on that trial, ties left out",
        lambda history: history.correct_in_hindsight,
        given=lambda study: not History(study).has_best_option,
    ),
    _share(
        "win_stay", "share of choices after a win that repeated the last one",
        lambda history: history.stayed_after(win=True),
    ),
    _share(
        "lose_shift", "share of choices after a loss that differed from the last one",
        lambda history: 1 - history.stayed_after(win=False),
    ),
    _share("perseveration", "share of choices that repeated the last one", lambda h: h.stayed),
)  # fmt: skip


def _history_weights(study: Study, strata: Strata) -> np.ndarray:
    history = History(study)
    slots = np.vstack([history.slots, np.full(history.slots.shape[1], -1)])
    choices = np.append(history.choice, -1)
    outcome, forgone = np.pad(np.nan_to_num(history.valence), [(0, 0), (0, 1)])
    predictors = []
    for rows in map(history.earlier, LAGS):  # the added last row stands for no earlier choice
        chosen = history.slot_of(choices[rows])
        passed_over = np.any([history.slot_of(slot) for slot in slots[rows].T], axis=0) & ~chosen
        predictors.append([chosen, chosen * outcome[rows, None], passed_over * forgone[rows, None]])
    by_term = np.stack([lag[kind] for kind in range(3) for lag in predictors], axis=-1)
    taken = history.slot_of(history.choice) & history.is_free[:, None]
    return logit_weights(strata, by_term, history.offered, taken)


HISTORY_REGRESSION = Regression(
    "choice",
    tuple(f"{kind}[t-{lag}]" for kind in ("choice", "outcome", "forgone") for lag in LAGS),
    f"Each participant's free choices were regressed on the context's last {len(LAGS)} choices "
    "(after Lau & Glimcher, 2005), by a conditional logit over the options on offer, with no "
    "intercepts. An option's predictors were whether it was the one chosen and what it was seen to "
    "pay, from −1 for the lowest outcome to 1 for the highest, and otherwise 0. The weights are "
    "log odds, and Firth's penalty kept them finite (Firth, 1993).",
    estimate=_history_weights,
)


def _trial_bins(study: Study) -> np.ndarray:
    longest = History(study).trial_in_context.max()
    width = np.ceil(longest / MOST_POINTS)
    return np.arange(width, longest, width) + 0.5


def _by_trial(measure: str, variable: str, label: str) -> Curve:
    return Curve(
        name=f"{measure}_by_trial",
        x="trial_in_context",
        y=variable,
        edges=_trial_bins,
        xlabel="Trial",
        ylabel=label,
        caption=f"{label} by trial, counted within each block and context.",
    )


CURVES = (
    _by_trial("accuracy", "correct", "Accuracy"),
    _by_trial("hindsight_accuracy", "correct_in_hindsight", "Hindsight accuracy"),
    Curve(
        name="accuracy_around_reversals",
        x="trials_from_reversal",
        y="correct",
        xlabel="Trials from reversal",
        ylabel="Accuracy",
        caption="Accuracy around changes of the best option; 0 is the first trial with the new "
        f"one. The {AFTER_REVERSAL} trials from one change on do not count as before the next.",
    ),
)


def _inattentive(study: Study) -> list[str]:
    """Either sign alone would wrong someone: a good learner of a stable task stays after losses."""
    history = History(study)
    person, names = pd.factorize(study.data["participant"])
    people = Strata(pd.DataFrame(index=names), person)
    correct = history.correct
    if np.isnan(correct).all():
        correct = history.took_most(history.mean_outcomes)
    above_chance = people.mean(correct - 1 / history.offered.sum(axis=1).clip(min=1))
    pair = np.array([history.stayed, history.last(history.won, np.nan)])
    pair[:, np.isnan(pair).any(axis=0)] = np.nan
    (r,) = people.slopes(*map(people.z_scores, pair))
    learned = np.fmax(above_chance, r) >= SIGN_OF_LEARNING
    return list(names[~learned & (people.total(history.is_free) >= ENOUGH_CHOICES)])


def _setting(study: Study) -> str:
    history, scale = History(study), study.scale
    on_offer = pd.Series(history.offered.sum(axis=1)[history.choice >= 0])
    contexts = history.context.max() + 1
    return (
        f"choices among {span(on_offer)} options"
        + when(len(history.labels) > on_offer.max(), f" at a time, of {len(history.labels):,}")
        + when(contexts > 1, f", in {counted(contexts, 'context')}")
        + f", with outcomes from {exact(scale.low)} to {exact(scale.high)}"
        + when((scale.low, scale.high) != (0, 1), ", which the models take as 0 to 1")
    )


def _view(study: Study, latents: pd.DataFrame, follows_outcome: bool) -> View:
    history = History(study)
    levels = sorted(history.labels, key=lambda label: (len(label), label))
    heights = np.append(pd.Index(levels).get_indexer(history.labels), 0)[history.slots] + 1
    ylabel = "Option"
    if len(levels) > MOST_LEVELS:
        places = np.arange(history.slots.shape[1]) + 1
        ylabel, levels, heights = "Place among the options on offer", [*map(str, places)], places

    def height(options: np.ndarray) -> np.ndarray:
        slot = history.slot_of(options)
        return np.where(slot.any(axis=1), (slot * heights).sum(axis=1), np.nan)

    best, chosen = height(history.best_option), height(history.choice)
    series: list[Any] = [("Best option", "truth", best)] * bool(np.isfinite(best).any())
    series += [
        ("Choice, win", "response", np.where(history.won == 1, chosen, np.nan)),
        ("Choice, no win", "outcome", np.where(history.won == 1, np.nan, chosen)),
    ]
    below = {"outcome": study.data["outcome"]}
    if len(latents):
        chances = {"probability_of_the_choice": np.exp(latents["log_likelihood"])}
        below = {**chances, **latents.filter(["chosen_value", "prediction_error"]), **below}
    return View(
        ylabel=ylabel,
        low=0,
        high=len(levels) + 1,
        levels=("", *levels, ""),
        series=series,
        below=below,
        about_model="The lower panel shows the outcomes, or what {model} makes of each choice at "
        "{parameters} parameters. Its values run from 0 for the lowest outcome to 1 for the "
        "highest.",
    )


def _drawn_outcomes(study: Study) -> str:
    wanted = unknown_payoffs(study).any(axis=1)
    if not wanted.any():
        return ""
    history = History(study)
    has_best = by_best_option(study)[wanted]
    ways = [
        when(
            has_best.any(),
            "from what that option paid anyone in the same context while the same option was best "
            "(and in the same group, session, condition and block, where such trials were enough)",
        ),
        when(
            not has_best.all(),
            f"from up to {NEAREST} outcomes of that option that the participant saw just before "
            "and after that trial, in the same context and block",
        ),
    ]
    how = " or, where no best option was known, ".join(filter(None, ways))
    return (
        f"On {percent(wanted.sum() / (history.choice >= 0).sum())} of trials the data do not say "
        "what every other option would have paid. A simulated choice of such an option earned an "
        f"outcome drawn {how}, or else from the closest kind of trials that were seen."
    )


CHOICE = Paradigm(
    name="choice",
    observation="choices",
    default_models=_default_models,
    tasks=BANDITS,
    example_task=Bandit(chances=(0.8, 0.4, 0.2), stretch=(8, 12), forced_trials=5),
    variables=_variables,
    measures=MEASURES,
    measures_rules="Only free choices count. The last choice is that of the same context and "
    "block, and counts only if it was on offer again. A win is an outcome above the middle of the "
    "range in its context and condition, and any other a loss.",
    regressions=(HISTORY_REGRESSION,),
    curves=CURVES,
    inattentive=_inattentive,
    inattention=f"hardly followed the task (they took the best option less than {SIGN_OF_LEARNING} "
    f"above chance, and r < {SIGN_OF_LEARNING} between a win and repeating the choice)",
    setting=_setting,
    view=_view,
    payoffs=payoffs,
    earning="Each simulated choice earned the outcome of the option that it chose.",
    drawn_outcomes=_drawn_outcomes,
)
