"""Draws of the population and of each participant, as estimates with intervals in natural units."""

import numpy as np
import pandas as pd
lazy from scipy.special import stdtr, stdtrit

from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.hierarchical.population import Design
from deltarule.inference.hierarchical.population_terms import Term, population_terms
from deltarule.inference.search.axes import Array, logistic

_INTERVAL = (0.025, 0.975)


def population_table(draws: Array, design: Design) -> pd.DataFrame:
    """From draws by terms by coefficients."""
    terms, values, tested = zip(*population_terms(draws, design), strict=True)
    low, estimate, high = np.transpose(
        [np.quantile(each, np.insert(_INTERVAL, 1, 0.5)) for each in values]
    )
    p = [np.nan if each is None else _p_value(each, design.degrees_of_freedom) for each in tested]
    about = pd.DataFrame(terms, columns=list(Term._fields), dtype="str")
    numbers = about[["parameter", "term"]].assign(estimate=estimate, low=low, high=high, p=p)
    return numbers.join(about.drop(columns=["parameter", "term"]))


def _p_value(draws: Array, degrees: int) -> float:
    """Two-sided, from the t distribution with the draws' median and their limit nearer to zero.

    So it is below 0.05 just when the interval excludes zero.
    """
    median = np.median(draws)
    limit = np.quantile(draws, _INTERVAL[int(median < 0)])
    return float(
        2 * stdtr(degrees, stdtrit(degrees, _INTERVAL[0]) * abs(median / (median - limit)))
    )


def individual_estimates(sample: Arrays, design: Design) -> Arrays:
    """Posterior means, SDs and intervals for each unit of a sample's people."""
    layout = design.layout
    values = layout.axes.value(logistic(sample["draws"].mT @ layout.contrasts.T))
    shares = np.broadcast_to(sample["weights"][..., None], values.shape)
    mean = (values * shares).sum(axis=1)
    low, high = np.quantile(values, _INTERVAL, axis=1, weights=shares, method="inverted_cdf")
    of_cells = {
        "estimate": mean,
        "standard_error": np.sqrt(((values - mean[:, None]) ** 2 * shares).sum(axis=1)),
        "at_bound": np.zeros(mean.shape, bool),
        "low": low,
        "high": high,
    }
    units = np.flatnonzero(np.isin(layout.person, sample["unit_ids"]))
    rows = np.searchsorted(sample["unit_ids"], layout.person[units])[:, None]
    of_units = {name: table[rows, layout.cell[units]] for name, table in of_cells.items()}
    return {"unit_ids": layout.unit_ids[units], "free": np.array(layout.free), **of_units}
