"""One participant's trials: as data for the page's viewer, and as a figure."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deltarule.errors import InputError, unknown
from deltarule.report.contents import Contents
from deltarule.report.drawing import FAINT, INK, PALETTE, Panel, draw, shortened
from deltarule.report.page import Block, Figure, Viewer
from deltarule.report.panels import finish
from deltarule.report.trials import Session, TrialAxis, Trials, extent, latent_extent
from deltarule.study import ALL
from deltarule.wording import listed, spaced, when

MOST_TRIALS = 250_000
"""About 7 MB of page. Past it, later participants are left to the tables."""
STEPS = 999
"""Values are stored as whole steps of their range, which is finer than the screen."""
MOST_LATENTS = 3
_DOTS = {"marker": "o", "linestyle": "", "markeredgewidth": 0}
STYLES: dict[str, dict[str, Any]] = {
    "truth": {"color": INK, "linestyle": "--", "linewidth": 0.7},
    "outcome": {"color": "#9aa2ab", **_DOTS},
    "model": {"color": PALETTE[1], "linewidth": 1.1},
    "response": {"color": PALETTE[0], **_DOTS},
    "latent": {"color": PALETTE[2], "linewidth": 0.7},
}


def blocks(contents: Contents) -> Iterator[Block]:
    everything = contents.table("data")
    if everything.empty or (contents.table("measures").empty and "trials" not in contents.tables):
        return
    trials = Trials(contents, MOST_TRIALS)
    view, latents = trials.view, list(trials.latents)[:MOST_LATENTS]
    cut = f" The page holds the study's first {MOST_TRIALS:,} trials; the tables hold all."
    yield (
        f"One participant's trials at a time. Vertical lines divide blocks. {trials.about_model}"
    ).strip() + when(len(everything) > MOST_TRIALS, cut)

    def stored(session: Session) -> dict[str, Any]:
        axis, above = session.axis, extent(session.series, view.low, view.high)
        below = {name: latent_extent(session.latents[name]) for name in latents}
        return {
            "label": session.label,
            "group": when(session.group != ALL, session.group),
            "about": [session.title, *session.notes],
            "places": axis.places.tolist() if axis.places[-1] >= len(axis.places) else None,
            **{"blocks": axis.blocks.tolist(), "ticks": axis.ticks, "xlabel": axis.label},
            "ranges": [above, *below.values()],
            "series": [_steps(values, *above) for values in session.series],
            "latents": [_steps(session.latents[name], *ends) for name, ends in below.items()],
        }

    order = {group: place for place, group in enumerate(contents.groups)}
    sessions = sorted(trials.sessions(), key=lambda session: order.get(session.group, 0))
    yield Viewer(
        {
            **{"ylabel": view.ylabel, "circular": view.circular, "steps": STEPS},
            "levels": [shortened(level, 16) for level in view.levels],
            "styles": STYLES,
            "series": [{"label": label, "kind": kind} for label, kind, _ in view.series],
            "latents": [spaced(name) for name in latents],
            "sessions": [stored(session) for session in sessions],
        }
    )


def _steps(values: np.ndarray, low: float, high: float) -> list[int | None]:
    steps = ((values - low) / (high - low) * STEPS).round()
    stored = np.nan_to_num(steps).astype(int).astype(object)
    stored[np.isnan(steps)] = None
    return stored.tolist()


def figure(
    contents: Contents, participant: str, session: str | None, below: Sequence[str] | None
) -> Figure:
    """What the viewer shows of one session, with a lower panel for each name in `below`."""
    trials = Trials(contents)
    shown, view = _chosen(trials, participant, session), trials.view
    axis, names = shown.axis, list(shown.latents)[:1] if below is None else below
    for name in (name for name in names if name not in shown.latents):
        raise unknown("variable", name, shown.latents)

    def main(ax: Axes) -> None:
        for (_, kind, _), values in zip(view.series, shown.series, strict=True):
            _trace(ax, axis, values, kind, (view.high - view.low) / 2 if view.circular else np.inf)
        if view.levels:
            heights = np.linspace(view.low, view.high, len(view.levels))
            ax.set_yticks(heights, map(shortened, view.levels))
            ax.tick_params(axis="y", length=0)
        _frame(ax, axis, extent(shown.series, view.low, view.high))
        finish(ax, shortened(shown.title, 200), when(not names, axis.label), view.ylabel)

    def lower(name: str) -> Panel:
        def panel(ax: Axes) -> None:
            ax.get_gridspec().set_height_ratios([2.2, *[1] * len(names)])  # type: ignore[union-attr]
            _trace(ax, axis, shown.latents[name], "latent")
            _frame(ax, axis, latent_extent(shown.latents[name]))
            finish(ax, spaced(name), when(name == names[-1], axis.label), "")

        return panel

    return draw(
        "participant",
        shown.title,
        [main, *map(lower, names)],
        columns=1,
        height=(1.9 + 0.8 * len(names)) / (1 + len(names)),
        legend={label: STYLES[kind] for label, kind, _ in view.series},
    )


def _chosen(trials: Trials, participant: str, session: str | None) -> Session:
    own = {each.session: each for each in trials.sessions(participant)}
    if not own:
        known = listed(trials.data["participant"].unique())
        raise InputError(f"These results have no participant {participant!r}. They have {known}.")
    if session is not None and session not in own:
        raise unknown(f"session of {participant}", session, own)
    return own[next(iter(own)) if session is None else session]


def _trace(ax: Axes, axis: TrialAxis, values: np.ndarray, kind: str, jump: float = np.inf) -> None:
    """Dots, or a line that breaks at blocks, at skipped trials and at steps longer than `jump`."""
    size = 2.4 if len(values) > 150 else 4
    if "marker" in STYLES[kind]:
        ax.plot(axis.places, values, markersize=size, **STYLES[kind])
        return
    is_apart = (np.diff(axis.places) > 1) | (abs(np.diff(values)) > jump)
    breaks = np.union1d(np.flatnonzero(is_apart) + 1, axis.blocks)
    x, y = (np.insert(each.astype(float), breaks, np.nan) for each in (axis.places, values))
    is_gap = np.isnan(np.pad(y, 1, constant_values=np.nan))
    alone = (is_gap[:-2] & is_gap[2:]).tolist()
    ax.plot(x, y, marker=".", markersize=size, mew=0, markevery=alone, **STYLES[kind])


def _frame(ax: Axes, axis: TrialAxis, ends: tuple[float, float]) -> None:
    for row in axis.blocks:
        ax.axvline(axis.places[row] - 0.5, color=FAINT, linewidth=0.7, zorder=0)
    ax.set_xticks([place for place, _ in axis.ticks], [str(trial) for _, trial in axis.ticks])
    margin = (ends[1] - ends[0]) / 40
    ax.set(xlim=(-1, axis.places[-1] + 1), ylim=(ends[0] - margin, ends[1] + margin))
