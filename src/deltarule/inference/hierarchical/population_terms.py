"""The rows of `population.tsv`, each as draws in the parameter's own units."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from deltarule.inference.hierarchical.implied import imagined_people
from deltarule.inference.hierarchical.layout import Cells
from deltarule.inference.hierarchical.population import Design
from deltarule.inference.search.axes import Array
from deltarule.study.design import term_name


class Term(NamedTuple):
    """What a row is about. The fields are its columns."""

    parameter: str
    term: str
    kind: str
    """`mean` or `sd`; or, of an effect, `group`, `covariate`, `within` or `interaction`."""
    factor: str = ""
    """The columns that it concerns, as in `drug x group`."""
    across: str = ""
    """The last of them, whose `level` an effect compares with its `reference`."""
    level: str = ""
    reference: str = ""
    difference: str = ""
    """What an interaction compares across that column."""
    group: str = ""


class Drawn(NamedTuple):
    term: Term
    values: Array
    """For each draw of the population; of an effect's SD, for some of them."""
    tested: Array | None = None
    """Of an effect: the values brought back to about log odds, which keeps their sign."""


class _Comparison(NamedTuple):
    """Two levels of a column, or with none a slope on it."""

    column: str
    level: str = ""
    reference: str = ""


def population_terms(draws: Array, design: Design) -> list[Drawn]:
    """From draws by terms by coefficients.

    Means are expected values at the covariates' average. They weigh groups by their size, and the
    levels of a factor within people equally.
    """
    return [row for cells in design.layout.parameters for row in _of_one(cells, draws, design)]


def _of_one(cells: Cells, draws: Array, design: Design) -> Iterator[Drawn]:
    name, groups = cells.name, design.groups
    own, shares = draws[..., cells.places], design.matrix[:, : len(groups)].mean(axis=0)
    centres, slopes = np.split(own[:, :-1] @ cells.contrasts.T, [len(groups)], axis=1)
    spread = np.sqrt(np.exp(2 * own[:, -1:]) @ cells.contrasts.T**2)
    means, sds = cells.axes.moments(centres, spread)  # draws by groups by cells

    def rise(step: Array | float) -> Array:
        above, below = (
            cells.axes.moments(centres + side * step, spread)[0] for side in (0.5, -0.5)
        )
        return np.asarray(shares @ (above - below))

    yield Drawn(Term(name, "mean", "mean"), (shares @ means).mean(axis=1))
    yield Drawn(Term(name, "sd", "sd"), np.sqrt((shares @ sds**2).mean(axis=1)))
    for index, group in enumerate(groups if groups[1:] else ()):
        yield Drawn(Term(name, f"mean: {group}", "mean", group=group), means[:, index].mean(axis=1))

    between: dict[tuple[_Comparison, ...], Array] = {(): shares @ means}
    for (first, one), (second, other) in combinations(enumerate(groups), 2):
        between[_Comparison("group", one, other),] = means[:, first] - means[:, second]
    for index, covariate in enumerate(design.covariates):
        between[_Comparison(covariate),] = rise(slopes[:, [index]]) / design.covariate_sds[index]
    within, unit = dict(_within_people(cells)), np.sqrt((sds**2 / spread**2).mean(axis=(1, 2)))
    for (inner, weights), (outer, by_cell) in product(within.items(), between.items()):
        if inner or outer:
            effect = by_cell @ weights
            yield Drawn(_effect(name, inner, outer), effect, effect / unit)
    if not cells.factors:
        return

    del within[()]
    weights = np.array(list(within.values()))
    spreads = np.vstack(
        [(weights @ some).std(axis=2) for some in imagined_people(cells, draws, design)]
    )
    for inner, values in zip(within, spreads.T, strict=True):
        term = _effect(name, inner, ())
        yield Drawn(term._replace(term=f"sd: {term.term}", kind="sd"), values)
    factor = term_name(each.name for each in cells.factors)
    by_group = {"": shares @ means} | {g: means[:, i] for i, g in enumerate(groups) if groups[1:]}
    for (group, by_cell), (place, cell) in product(by_group.items(), enumerate(cells.conditions)):
        label = ", ".join(filter(None, [group, cell]))
        term = Term(name, f"mean: {label}", "mean", factor, level=cell, group=group)
        yield Drawn(term, by_cell[:, place])


def _within_people(cells: Cells) -> list[tuple[tuple[_Comparison, ...], Array]]:
    """The mean, main effects and interactions, each with its weights on the cells."""
    choices = []
    for factor in cells.factors:
        only = dict(zip(factor.levels, np.eye(len(factor.levels)), strict=True))
        differences = [
            (_Comparison(factor.name, level, reference), only[level] - only[reference])
            for level, reference in factor.pairs
        ]
        choices.append([*differences, (None, np.full(len(only), 1 / len(only)))])
    found = [
        (
            tuple(comparison for comparison, _ in chosen if comparison),
            reduce(np.kron, [np.ones(1), *(weights for _, weights in chosen)]),
        )
        for chosen in product(*choices)
    ]
    return sorted(found, key=lambda each: len(each[0]))


def _effect(name: str, inner: tuple[_Comparison, ...], outer: tuple[_Comparison, ...]) -> Term:
    """From what is compared within people, and what between them."""
    *others, last = compared = (*inner, *outer)
    factor = term_name(each.column for each in compared)
    sides = [f"{each.level} - {each.reference}" for each in compared if each.level]
    if not inner:
        kind, term = ("group", sides[0]) if sides else ("covariate", factor)
    else:
        kind = "interaction" if others else "within"
        term = f"{factor}: " + (
            " x ".join(f"({side})" for side in sides) if sides[1:] else sides[0]
        )
    difference = " x ".join(f"{each.column} ({each.level} - {each.reference})" for each in others)
    return Term(name, term, kind, factor, *last, difference)
