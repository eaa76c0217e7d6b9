"""From a response rule to a distribution over a scale's possible responses: scoring and drawing.

`first` is the centre of the scale's lowest cell, measured as the rule measures its cells.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from deltarule.models.observations.observation import Columns, Row, Rule
from deltarule.study import Scale

TURNS = 2
"""A circle's cell is summed over this many turns each way. What lies beyond is spread evenly."""


class Cell(NamedTuple):
    """A stretch of the scale whose probability is wanted.

    For a response that scores updates it is measured from `trial.prediction`.
    """

    lower: Any
    upper: Any
    centre: Any
    stayed: Any
    """Whether it holds the last prediction."""


def observed(
    centre: NDArray[Any], position: NDArray[Any], scales: Sequence[Scale], index: NDArray[Any]
) -> Columns:
    """The cell round each `centre`, which lies at `position` on the row's own scale."""
    scored = ~np.isnan(centre)
    centre = np.where(scored, centre, 0)
    lower, upper, stayed = np.empty_like(centre), np.empty_like(centre), np.empty_like(scored)
    for number, rows in enumerate(_rows_by(index)):
        scale, own = scales[number], centre[rows]
        half, stayed[rows] = scale.resolution / 2, scale.stayed(own)
        for edges, edge in ((lower, own - half), (upper, own + half)):
            edges[rows] = np.where(abs(edge) > scale.tolerance, edge, 0)
        if not scale.circular:
            lower[rows[position[rows] - half <= scale.first + scale.tolerance]] = -_beyond(scale)
            upper[rows[position[rows] + half >= scale.last - scale.tolerance]] = _beyond(scale)
    # As a column, the cells' size does not make a kernel of its own for every resolution.
    chance = np.array([1 / scale.n_cells for scale in scales])[index]
    return {"scored": scored, "chance": chance, **Cell(lower, upper, centre, stayed)._asdict()}


def log_probability(
    rule: Rule, observed: Row, scale: Scale, first: Callable[[Scale], float]
) -> Any:
    """Of the cell that `observed` gave. Only a circle needs its `first`."""
    cell = Cell(*(observed[name] for name in Cell._fields))
    if not rule.gives_mass:
        return rule.function(cell)
    if scale.circular:
        mass = sum(rule.function(_image(cell, turn, scale)) for turn in range(-TURNS, TURNS + 1))
        mass += (1 - _mass_in_turns(rule, first(scale), scale)) * observed["chance"]
    else:
        mass = rule.function(cell)
    return jnp.log((1 - rule.lapse) * mass + rule.lapse * observed["chance"])


def draw(rule: Rule, first: Any, scale: Scale, uniforms: Any) -> Any:
    """A cell's number, with exactly the probability that `log_probability` gives it."""
    if rule.gives_mass:
        return _draw_by_bisection(rule, first, scale, uniforms)
    centres, half = first + scale.resolution * jnp.arange(scale.n_cells), scale.resolution / 2
    cells = Cell(centres - half, centres + half, centres, scale.stayed(centres))
    below = jax.lax.associative_scan(jnp.add, jax.nn.softmax(jax.vmap(rule.function)(cells)))
    index = jnp.minimum((below < uniforms[0]).sum(), scale.n_cells - 1)
    return jnp.where(jnp.isfinite(below[-1]), index, jnp.nan)


def _draw_by_bisection(rule: Rule, first: Any, scale: Scale, uniforms: Any) -> Any:
    n_cells, half = scale.n_cells, scale.resolution / 2
    if scale.circular:
        total = _mass_in_turns(rule, first, scale)
        first, n_cells = first - TURNS * scale.width, (2 * TURNS + 1) * n_cells
        lower = first - half
    else:
        lower, total = -_beyond(scale), 1.0

    def mass_up_to(index: Any) -> Any:
        centre = first + index * scale.resolution
        return rule.function(Cell(lower, centre + half, centre, centre + half > scale.tolerance))

    def halve(_: int, ends: tuple[Any, Any]) -> tuple[Any, Any]:
        least, most = ends
        middle = (least + most) // 2
        below = mass_up_to(middle) >= uniforms[0] * total
        least = jnp.where(below, least, jnp.minimum(middle + 1, most))
        return least, jnp.where(below, middle, most)

    index, _ = jax.lax.fori_loop(0, (n_cells - 1).bit_length(), halve, (0, n_cells - 1))
    at_random = uniforms[1] >= (1 - rule.lapse) * total
    index = jnp.where(at_random, jnp.floor(uniforms[0] * scale.n_cells), index % scale.n_cells)
    return jnp.where(jnp.isfinite(mass_up_to(index)), index, jnp.nan)


def _rows_by(index: NDArray[Any]) -> list[NDArray[np.intp]]:
    return np.split(np.argsort(index, kind="stable"), np.bincount(index).cumsum()[:-1])


def _beyond(scale: Scale) -> float:
    """The far edge of a cell that takes a whole tail. Infinity would spoil the derivatives."""
    return 1e6 * scale.width


def _image(cell: Cell, turn: int, scale: Scale) -> Cell:
    by = turn * scale.width
    return Cell(cell.lower + by, cell.upper + by, cell.centre + by, cell.stayed & (turn == 0))


def _mass_in_turns(rule: Rule, first: float, scale: Scale) -> Any:
    lower = first - scale.resolution / 2 - TURNS * scale.width
    return rule.function(Cell(lower, lower + (2 * TURNS + 1) * scale.width, 0.0, True))
