"""Ratings of confidence, without a model: how high they are, and what they go with."""

import numpy as np

from deltarule.paradigms.learning_rates import soon_after_changepoint, updates
from deltarule.paradigms.paradigm import Curve, Measure
from deltarule.paradigms.strata import Strata
from deltarule.study import Study


def _is_rated(study: Study) -> bool:
    """A column that is merely called `confidence` may belong to another trial than its row's."""
    return study.scale.confidence is not None


def _coupling(study: Study, strata: Strata) -> np.ndarray:
    sizes = np.abs([-study.data["confidence"].diff(-1), updates(study)])
    sizes[:, np.isnan(sizes).any(axis=0)] = np.nan
    change, update = map(strata.z_scores, sizes)
    return np.where(strata.sd(change) > 0, strata.slopes(update, change)[0], np.nan)


MEASURES = (
    Measure(
        "confidence", "mean rating of confidence", "Confidence",
        lambda study, strata: strata.mean(study.data["confidence"]), given=_is_rated,
    ),
    Measure(
        "confidence_coupling",
        "weight of the size of the change in confidence on the size of the update, both z-scored",
        "Slope", _coupling, null=0, given=_is_rated,
    ),
)  # fmt: skip


def since_changepoint(trials: int) -> Curve:
    """Over this many trials from a changepoint on."""

    def variables(study: Study) -> dict[str, np.ndarray]:
        if not _is_rated(study):
            return dict.fromkeys(("since", "confidence"), np.full(len(study.data), np.nan))
        return {"since": soon_after_changepoint(study, trials)}

    return Curve(
        name="confidence_since_changepoint",
        x="since",
        y="confidence",
        variables=variables,
        xlabel="Trials since the changepoint",
        ylabel="Confidence",
        caption="Mean confidence by trials since a changepoint. The rating at 0 came before the "
        "first outcome after the change.",
    )
