"""Finding the grid on which each person responded. Too fine a grid invents perseveration.

The evidence is the values that people moved to, since staying put fits any grid. The study's grid
comes first. A group, and then a session, gets a coarser one only if luck cannot explain it. Last,
the sizes of the moves show steps that the values hide.
"""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deltarule.errors import InputError
from deltarule.study.reading.draft import Draft
from deltarule.study.scale import OFFSET, STEP, Scale
from deltarule.study.transitions import differs_from_previous, is_new_block
from deltarule.wording import counted, listed

SHARE_ON_GRID = 0.95
MOST_STEPS = 10_000
"""Responses on a finer grid than this are as good as continuous."""
CONTINUOUS_STEPS = 300
BY_CHANCE = 1e-3
BY_CHANCE_OF_ONE = 1e-5
"""Stricter, because every session is a further try."""
EXACT = 1e-6
"""The share of the scale's width within which single precision keeps a value."""
ON_GRID = f"the coarsest grid that holds {SHARE_ON_GRID:.0%} of the predictions"


def settle_steps(draft: Draft, scale: Scale, given: float | None) -> Scale:
    """The scale with the commonest step. Where sessions differ, columns give each row's own."""
    data = draft.data = draft.data.drop(columns=[STEP, OFFSET], errors="ignore")
    is_first = differs_from_previous(data[["participant", "session"]])
    session = is_first.cumsum() - 1
    answers = pd.DataFrame({"session": session, "value": data["prediction"].to_numpy()}).dropna()
    moves = answers[differs_from_previous(answers)]
    values = moves["value"].to_numpy()
    if given is not None:
        return _given_grid(values, scale, given)
    starts = np.searchsorted(moves["session"], np.arange(1, session[-1] + 1))
    groups = data["group"][is_first].to_numpy()
    grids, reason = infer_grids(np.split(values, starts), groups, scale)
    if coarser := _grids_of_moves(data, session, groups, grids):
        grids = [coarser.get(i, grid) for i, grid in enumerate(grids)]
        reason = "the step by which the predictions moved"
    commonest = Counter(grids).most_common(1)[0][0]
    steps = pd.Series([grid.resolution for grid in grids])
    if len(set(grids)) > 1:
        data[STEP] = steps.to_numpy()[session]
        data[OFFSET] = np.array([grid.offset for grid in grids])[session]
    if steps.nunique() == 1:
        draft.notes.append(f"The resolution was taken as {commonest.resolution:.6g}, {reason}.")
    else:
        _describe_steps(draft, steps, groups)
    return commonest


def _describe_steps(draft: Draft, steps: pd.Series, groups: np.ndarray) -> None:
    sizes = [f"{step:.6g} in {counted(n, 'session')}" for step, n in steps.value_counts().items()]
    draft.notes.append(f"The step between responses is each person's own: {listed(sizes)}.")
    shares = pd.crosstab(groups, steps, normalize="index")
    if (shares.max() - shares.min()).max() > 0.1:
        usual = [
            f"{group}: {row.idxmax():.6g} for {row.max():.0%}" for group, row in shares.iterrows()
        ]
        draft.warn(
            f"The groups differ in the step between their responses ({listed(usual)}). A coarser "
            "step makes staying put more common, so their perseveration cannot be compared."
        )


def _given_grid(values: np.ndarray, scale: Scale, step: float) -> Scale:
    dividing = scale.width / max(round(scale.width / step), 1)
    is_rounded = scale.circular or float(f"{step:.2g}") != step  # 0.00333 stands for 1/300
    if abs(dividing / step - 1) < (0.002 if is_rounded else 1e-9):
        step = dividing
    elif scale.circular or step > scale.width:
        raise InputError(
            f"--resolution {step:g} does not divide the scale {scale.low:g} to {scale.high:g} "
            f"into whole steps. Correct one of them; the nearest is {dividing:.6g}."
        )
    grid = replace(scale, resolution=step)
    shifted = _through(pd.Series(values).mode()[0], step, scale)
    return shifted if not _holds(grid, values) and _holds(shifted, values) else grid


def infer_grids(
    sessions: list[np.ndarray], groups: np.ndarray, scale: Scale
) -> tuple[list[Scale], str]:
    """Each session's grid, from the values it moved to, and how the study's was found."""
    everyone = np.concatenate(sessions)
    common, slack, reason = _dividing_grid(everyone, scale)
    # A few people on a finer grid than everyone else's are lost among the strays of the whole.
    sizes = np.array(list(map(len, sessions)))
    owner = np.repeat(np.arange(len(sessions)), sizes)
    is_finer = _are_many(np.bincount(owner, _is_stray(common, everyone, slack), len(sizes)), sizes)
    grids = [common] * len(sessions)
    for finer, alike in pd.Series(groups).groupby(is_finer):
        pooled, finest = np.concatenate([sessions[i] for i in alike.index]), common
        if finer:
            finest = _dividing_grid(np.append(pooled, np.resize(everyone, len(pooled))), scale)[0]
        for members in alike.groupby(alike).groups.values():
            found = _grids_in_group([sessions[i] for i in members], pooled, finest)
            for i, grid in zip(members, found, strict=True):
                grids[i] = grid
    return grids, reason if set(grids) == {common} else ON_GRID


def _grids_in_group(sessions: list[np.ndarray], of_study: np.ndarray, finest: Scale) -> list[Scale]:
    """A session that leaves its grid open takes the likeliest of those that others have shown."""
    shared = _coarser(np.concatenate(sessions), finest) or _coarser(of_study, finest) or finest
    least = [
        finest
        if shared == finest or _are_many(_is_stray(shared, values).sum(), len(values))
        else shared
        for values in sessions
    ]
    found = list(map(_coarser, sessions, least, strict=True))
    shown = Counter(filter(None, found))

    def likeliest(values: np.ndarray, default: Scale) -> Scale:
        n_moves = max(len(np.unique(values)) - 1, 0)
        return max(
            (grid for grid, _ in shown.most_common(20) if _holds(grid, values)),
            key=lambda grid: math.log(shown[grid]) + n_moves * math.log(grid.resolution),
            default=default,
        )

    return [grid or likeliest(sessions[i], least[i]) for i, grid in enumerate(found)]


def _coarser(values: np.ndarray, finest: Scale) -> Scale | None:
    """A coarser grid that holds the values, else `finest`; nothing if luck could explain one."""
    points = np.unique(values)
    points = points[_is_inner(points, finest)]
    if len(points) < 2:
        return None
    gaps = np.diff(points)
    if 2 * np.count_nonzero(gaps < 1.4 * finest.resolution) > len(gaps):
        return finest
    rounded = np.round(gaps / (10 * EXACT * finest.width))
    sizes, first, counts = np.unique(rounded, return_index=True, return_counts=True)
    usual = first[np.argmax(counts * (sizes > 0))]
    # The step goes into the commonest gap between neighbours, nearly always just once.
    for parts in range(1, min(int(gaps[usual] / finest.resolution / 1.4), 12) + 1):
        grid = _through(points[usual], gaps[usual] / parts, finest)
        is_whole = abs(grid.n_cells * grid.resolution - grid.width) < EXACT * grid.width
        if (is_whole or not grid.circular) and _holds(grid, values):
            chance = finest.resolution / grid.resolution
            return (
                None if _is_luck(len(points) - 1, _is_stray(grid, points).sum(), chance) else grid
            )
    return finest


def _is_luck(n_tries: int, n_off: int, chance: float) -> bool:
    ways = math.lgamma(n_tries + 1) - math.lgamma(n_tries - n_off + 1)
    return ways + (n_tries - n_off) * math.log(chance) >= math.log(BY_CHANCE_OF_ONE)


def _grids_of_moves(
    data: pd.DataFrame, session: np.ndarray, groups: np.ndarray, grids: list[Scale]
) -> dict[int, Scale]:
    """The sessions that moved in coarser steps than their values show, because those were rounded
    in saving, or because the steps began anew with a block or at an end of the scale."""
    given, scale = data["prediction"], grids[0]
    values, following = given.to_numpy(), given.groupby(is_new_block(data).cumsum()).bfill()
    following = np.where(np.roll(is_new_block(data), -1), np.nan, np.roll(following, -1))
    is_move = _is_inner(values, scale) & _is_inner(following, scale) & (abs(values - following) > 0)
    starts = np.searchsorted(session[is_move], np.arange(1, len(grids)))
    # To and fro between the same two places is no further evidence.
    moves = list(map(np.unique, np.split((values + 1j * following)[is_move], starts)))
    sizes = [np.sort(abs(scale.wrap(own.imag - own.real))) for own in moves]
    exact, inner = 2 * EXACT * scale.width, values[is_move]
    grain = next((10.0**-n for n in range(5) if (abs(inner - inner.round(n)) < 1e-9).all()), 0)
    steps = pd.Series(
        _step_of(own, grid, exact) or _step_of(own, grid, grain + exact) or 0.0
        for own, grid in zip(sizes, grids, strict=True)
    )
    usual, found = steps.groupby(groups).transform("quantile", 0.5, "lower"), {}
    for i in np.flatnonzero(steps + usual).tolist():
        step = steps[i] or usual[i]  # a session that is too short to tell takes its group's
        is_rounded = grain and abs(math.remainder(step, grain)) > exact
        if step > grids[i].resolution and _fits(sizes[i], step, grain * is_rounded + exact):
            grid = replace(scale, resolution=float(step), offset=0.0)
            is_from_low = not _is_stray(
                grid, moves[i].real, (grain / 2 + exact) / scale.width
            ).any()
            found[i] = grid if is_from_low else _through(moves[i][0].real, step, scale)
    return found


def _step_of(sizes: np.ndarray, finest: Scale, slack: float) -> float | None:
    """The step of which sorted moves are multiples to within `slack`, unless that may be luck."""
    if len(sizes) < 2 or (step := sizes[_most_strays(len(sizes))]) < 1.4 * finest.resolution:
        return None
    for most in (1, 3, math.inf):  # short moves settle how many steps the longer ones are
        counts = np.round(sizes / step)
        is_near = (counts > 0) & (counts <= most) & (abs(sizes - counts * step) <= 2 * slack)
        if not is_near.any():
            return None
        step = sizes[is_near].sum() / counts[is_near].sum()
    dividing = finest.width / round(finest.width / step)
    if finest.circular or _fits(sizes, dividing, slack):
        step = dividing
    elif _fits(sizes, plain := float(f"{step:.3g}"), slack):
        step = plain
    if not _fits(sizes, step, slack):
        return None
    others = np.arange(finest.resolution, sizes[-1] + step / 2, finest.resolution)
    chance = max(1 - _is_off(others, step, slack).mean(), finest.resolution / step)
    return None if _is_luck(len(sizes) - 1, _is_off(sizes, step, slack).sum(), chance) else step


def _is_off(sizes: np.ndarray, step: float, slack: float) -> np.ndarray:
    return abs(sizes - np.round(sizes / step).clip(1) * step) > slack


def _fits(sizes: np.ndarray, step: float, slack: float) -> bool:
    return _is_off(sizes, step, slack).sum() <= _most_strays(len(sizes))


def _through(point: float, step: float, scale: Scale) -> Scale:
    """The grid of this step through a point, without the rounding error of either."""
    dividing = scale.width / max(round(scale.width / step), 1)
    step = dividing if abs(dividing - step) < EXACT * step else float(f"{step:.10g}")
    share = (point - scale.low) / step % 1
    is_at_low = scale.circular or min(share, 1 - share) * step < EXACT * scale.width
    return replace(
        scale, resolution=step, offset=0.0 if is_at_low else float(f"{share * step:.8g}")
    )


def _is_inner(values: np.ndarray, scale: Scale) -> np.ndarray:
    """A marker stops at a line's ends, whatever its step."""
    return scale.circular | ((values > scale.low) & (values < scale.high))


def _is_stray(grid: Scale, values: np.ndarray, tolerance: float = EXACT) -> np.ndarray:
    if not len(values):
        return np.zeros(0, bool)
    shares, n_steps = (values - grid.first) / grid.width, grid.width / grid.resolution
    return (_distances(shares, n_steps, grid.circular) > tolerance) & _is_inner(values, grid)


def _holds(grid: Scale, values: np.ndarray) -> bool:
    return _is_stray(grid, values).sum() <= _most_strays(len(values))


def _are_many(n_strays: Any, n_values: Any) -> Any:
    """Too many to be slips: the grid is too coarse for this person."""
    return n_strays > np.maximum(2, n_values / 4)


def _most_strays(n_values: int) -> int:
    return max(int((1 - SHARE_ON_GRID) * n_values + 1e-9), int(n_values >= 10))


def _dividing_grid(values: np.ndarray, scale: Scale) -> tuple[Scale, float, str]:
    """The coarsest grid that divides the scale and fits, the tolerance it takes, and the reason.

    >>> _dividing_grid(np.array([1.0, 2, 4, 5, 7] * 10 + [3.3]), Scale(1, 7, 0.02))[0].resolution
    1.0
    """
    shares = (values - scale.low) / scale.width
    if np.ptp(shares) > EXACT:
        exact = _coarsest(shares, scale.circular, MOST_STEPS, EXACT)
        # Sixths saved as 0.17, 0.33, ... lie on a grid of hundredths, but were given in sixths.
        finest = exact or MOST_STEPS
        slack = 0.5 / finest + EXACT
        rounded = _coarsest(shares, scale.circular, finest // 2, slack)
        fine = replace(scale, resolution=scale.width / finest)
        if rounded and _coarser(values, fine) not in (None, fine):
            rounded = None  # steps of exactly 3 are not 100/34, rounded
        if n_steps := rounded or exact:
            grid = replace(scale, resolution=scale.width / n_steps)
            return grid, slack if rounded else EXACT, ON_GRID
    reason = f"1/{CONTINUOUS_STEPS} of the scale, because the predictions lie on no grid"
    return replace(scale, resolution=scale.width / CONTINUOUS_STEPS), math.inf, reason


def _coarsest(shares: np.ndarray, circular: bool, most: int, tolerance: float) -> int | None:
    """The fewest steps whose grid has enough of the values within `tolerance` of its points."""
    candidates = np.arange(1 + circular, most + 1)
    # Ever larger samples sift the candidates, so that few are tried on every value.
    for size, least in ((60, 0.6), (2000, 0.85)):
        sample = shares[np.random.default_rng(0).integers(len(shares), size=size)]
        candidates = _promising(sample, candidates, circular, tolerance, least)[:500]
    for n_steps in candidates[:50].tolist():
        is_on = _distances(shares, n_steps, circular) <= tolerance
        if (~is_on).sum() <= _most_strays(len(shares)):
            n_points = len(np.unique(np.round((shares[is_on] - shares[is_on][0]) * n_steps)))
            # A few distinct values lie near some grid by luck.
            if n_steps * (2 * tolerance * n_steps) ** (n_points - circular) < BY_CHANCE:
                return n_steps
    return None


def _promising(
    sample: np.ndarray, candidates: np.ndarray, circular: bool, tolerance: float, least: float
) -> np.ndarray:
    batches = np.array_split(candidates, len(candidates) * len(sample) // 1_000_000 + 1)
    is_on = (_distances(sample, batch[:, None], circular) <= tolerance for batch in batches)
    return candidates[np.concatenate([batch.mean(axis=1) >= least for batch in is_on])]


def _distances(shares: np.ndarray, n_steps: float | np.ndarray, circular: bool) -> np.ndarray:
    """How far each value is from the grid. On a circle the grid may begin anywhere."""
    steps = shares * n_steps
    if circular:
        phase = np.angle(np.exp(2j * np.pi * steps).sum(axis=-1, keepdims=True))
        steps = steps - phase / (2 * np.pi)
        steps = steps - np.median(steps - steps.round(), axis=-1, keepdims=True)
    return abs(steps - steps.round()) / n_steps
