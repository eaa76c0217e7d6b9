"""Each session's points on a paradigm's curves, in bins that the observed trials set."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deltarule.paradigms import Curve, paradigm_of
from deltarule.paradigms.strata import Strata
from deltarule.study import Study


class Bins(NamedTuple):
    middles: np.ndarray
    """The observed `x` in each: the mean of the sessions' means."""
    edges: np.ndarray | None
    """Between them. Without any, a bin holds only its middle."""

    def keys(self, study: Study) -> pd.MultiIndex:
        """What each of `means_in_bins` is, once flattened."""
        labels, size = _sessions(study).labels, len(self.middles)
        sessions = pd.MultiIndex.from_frame(labels[["group", "participant", "session"]])
        return pd.MultiIndex(
            [*sessions.levels, np.arange(size)],
            [*(codes.repeat(size) for codes in sessions.codes), np.tile(range(size), len(labels))],
            names=[*sessions.names, "bin"],
            verify_integrity=False,
        )


class _Points(NamedTuple):
    """The trials that have both of a curve's variables."""

    sessions: int
    session: np.ndarray
    x: np.ndarray
    y: np.ndarray
    weight: np.ndarray

    def means(self, bins: Bins, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Sessions by bins, and NaN where there is no trial."""
        size = len(bins.middles)
        if bins.edges is None:
            place = np.searchsorted(bins.middles, self.x).clip(max=size - 1)
            weight = weight * (bins.middles[place] == self.x)
        else:
            place = np.searchsorted(bins.edges, self.x)
        total, weights = (
            np.bincount(self.session * size + place, each, self.sessions * size).reshape(-1, size)
            for each in (values * weight, weight)
        )
        return total / np.where(weights > 0, weights, np.nan)


def bins_of(study: Study, curves: Iterable[Curve]) -> dict[Curve, Bins]:
    """For those of the curves that the study has."""
    found = {}
    for curve, points in _points(study, curves):
        if len(points.x) and curve.edges is None:
            found[curve] = Bins(np.unique(points.x), None)
        elif len(points.x) and curve.edges:
            edges = curve.edges(study)
            bins = Bins(np.empty(len(edges) + 1), edges)
            each = pd.DataFrame(points.means(bins, points.x, np.ones(len(points.x))))
            found[curve] = Bins(each.mean().to_numpy(), edges)
    return found


def means_in_bins(study: Study, bins: Mapping[Curve, Bins]) -> dict[Curve, np.ndarray]:
    """For each curve the mean `y`, as sessions by bins."""
    return {c: each.means(bins[c], each.y, each.weight) for c, each in _points(study, bins)}


def _points(study: Study, curves: Iterable[Curve]) -> Iterator[tuple[Curve, _Points]]:
    known: ChainMap[str, Any] = ChainMap({**paradigm_of(study).variables(study)}, study.data)
    sessions = _sessions(study)
    for curve in curves:
        own = known.new_child({**curve.variables(study)})
        x, y = (np.asarray(own[name], float) for name in (curve.x, curve.y))
        weight = np.asarray(own[curve.weight], float) if curve.weight else np.ones(len(x))
        rows = np.flatnonzero(~np.isnan(x + y * weight))
        columns = (each[rows] for each in (sessions.of_row, x, y, weight))
        yield curve, _Points(len(sessions.labels), *columns)


def _sessions(study: Study) -> Strata:
    return study.by_design(_sessions, lambda: Strata.of_sessions(study))
