"""What a population implies of its people's values: how they spread, and how well they last."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from deltarule.inference.hierarchical.layout import Cells
from deltarule.inference.hierarchical.population import Design
from deltarule.inference.search.axes import Array, logistic

_PAIRS, _DRAWS = 128, 800
"""Of imagined people, and about how many of the population's draws they are imagined for."""
_VALUES_AT_ONCE = 200_000
_INTERVAL = (0.5, 0.025, 0.975)


def imagined_people(cells: Cells, draws: Array, design: Design) -> Iterator[Array]:
    """The true values of a sample like the study's, in parts of draws by cells by people.

    The sample has each person with their mirror image, and exactly the population's covariance. So
    it gives the moments of the log odds without error, and those of the values nearly so.
    """
    size, draws = len(cells.conditions), draws[:: max(1, len(draws) // _DRAWS)]
    count = max(_PAIRS, 8 * size)
    rows = design.matrix[np.lexsort(design.matrix.T[::-1])]
    rows = np.tile(rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)], (2, 1))
    normal = np.linalg.qr(np.random.default_rng(0).standard_normal((count, size)))[0].T
    normal = np.sqrt(count) * np.hstack([normal, -normal])
    for some in np.array_split(draws, 1 + len(draws) * normal.size // _VALUES_AT_ONCE):
        own = some[..., cells.places]
        coefficients = own[:, :-1].mT @ rows.T + np.exp(own[:, -1, :, None]) * normal
        yield cells.axes.value(logistic(cells.contrasts @ coefficients))


def implied_reliability(draws: Array, design: Design, units: pd.DataFrame) -> pd.DataFrame:
    """The intraclass correlations of people's true values between sessions, with intervals.

    A row is for a value that sessions move, in a condition in which some people have it twice.
    """
    layout, rows = design.layout, []
    for place, name in enumerate(layout.free):
        having = units.assign(cell=layout.cell[:, place])[layout.matters[:, place]]
        for condition, own in having.groupby("condition", sort=False):
            sessions = np.unique(own["cell"])
            if len(sessions) < 2 or not own["participant"].duplicated().any():
                continue
            cells = next(each for each in layout.parameters if sessions[0] < each.places.stop)
            people = imagined_people(cells, draws, design)
            found = np.hstack([_correlations(some[:, sessions - cells.first]) for some in people])
            rows.append([name, condition, *np.quantile(found, _INTERVAL, axis=1).T.ravel()])
    estimates = [f"joint{of}{end}" for of in ("", "_consistency") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["measure", "condition", *estimates])


def _correlations(values: Array) -> Array:
    """ICC(A,1) and ICC(C,1) of a whole population, from draws by sessions by people."""
    count, variance = values.shape[1], values.var(axis=2).mean(axis=1)
    covariance = (count * values.mean(axis=1).var(axis=1) - variance) / (count - 1)
    drift = values.mean(axis=2).var(axis=1, ddof=1)
    return np.array([covariance / (variance + drift), covariance / variance])
