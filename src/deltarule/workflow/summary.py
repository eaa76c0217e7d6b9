"""The few lines that a command prints, and a notebook shows."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from deltarule.study import Study
lazy from deltarule.report import held_out
lazy from deltarule.report.caveats import caveats
lazy from deltarule.report.contents import Contents
lazy from deltarule.report.key_findings import key_findings
lazy from deltarule.report.plans import has_groups, planned_effect

Tables = Mapping[str, pd.DataFrame]
MOST_LISTED = 5
ONE_SET = (
    "Each participant has one set of parameters for all their sessions, and counts once. To let "
    "sessions differ, add --within session."
)


def summarise(
    tables: Tables, run: Mapping[str, Any], study: Study | None, contents: Callable[[], Contents]
) -> str:
    command = run["command"]
    parts = [] if study is None else [repr(study)]
    if command == "fit":
        parts += _fits(tables, run)
    elif command == "simulate":
        parts.append(f"Simulated with {run['simulated_model']}; see true_parameters.")
    elif command == "power":
        parts += _power(tables["power"], run["power"])
    else:
        parts += _findings(contents())
    if "sessions" in run.get("methods", ()) and not run.get("within"):
        parts.append(_wrap(ONE_SET))
    if "device" in run and command not in ("describe", "simulate"):
        parts.append(f"Fitted on: {run['device']}")
    return "\n\n".join(filter(None, parts))


def filled(tables: Tables) -> dict[str, pd.DataFrame]:
    return {name: table for name, table in tables.items() if len(table)}


def _fits(tables: Tables, run: Mapping[str, Any]) -> Iterable[str]:
    for name in run["models"]:
        if name in run["unconverged"]:
            yield f"{name}: did not converge, so it has no estimates. See diagnostics."
            continue
        fits = tables["fits"][tables["fits"]["model"] == name]
        failed = fits[fits["status"] != "ok"]
        lines = [f"{name}: {len(fits) - len(failed):,} of {len(fits):,} fitted"]
        lines += [f"  {row.participant}: {row.status}" for row in failed[:MOST_LISTED].itertuples()]
        lines += ["  ... the others are in fits"] * (len(failed) > MOST_LISTED)
        estimates = tables["parameters"][tables["parameters"]["model"] == name]
        if len(estimates):
            lines.append(_table(_quartiles(estimates)))
        if "population" in tables:
            effects = tables["population"].query("model == @name").dropna(subset="p")
            shown = effects.filter(["parameter", "term", "estimate", "low", "high", "p_adjusted"])
            lines += ["  Effects in the population:", _table(shown)] if len(shown) else []
        yield "\n".join(lines)
    if "comparison" in tables:
        everyone = tables["comparison"].query("group == 'all'")
        columns = ["model", everyone["criterion"].iloc[0], "n_best", "protected_exceedance"]
        yield _table(everyone.filter(columns), "{:.2f}")
    if rival := run.get("rival_model"):
        yield f"No model wins: random effects decisively prefer {rival} to {run['best_model']}."
    if "cross_validation" in run["methods"]:
        yield from _held_out(tables, run)
    yield from map(_wrap, run.get("confounds", ()))


def _held_out(tables: Tables, run: Mapping[str, Any]) -> Iterable[str]:
    contents = Contents(tables, run)
    if len(ranking := held_out.held_out_ranking(contents)):
        short = {f"held_out_{name}": name for name in ("difference", "standard_error", "median")}
        shown = ranking[["model", "held_out_log_likelihood", *short, "n_below_chance"]]
        yield _table(shown.rename(columns=short), "{:.2f}")
    yield _wrap(" ".join([*held_out.about_held_out(contents), *held_out.unscored(contents)]))


def _quartiles(estimates: pd.DataFrame) -> pd.DataFrame:
    each = estimates.groupby("parameter", sort=False)
    shares = {"median": 0.5, "25%": 0.25, "75%": 0.75}
    table = pd.DataFrame({name: each["estimate"].quantile(q) for name, q in shares.items()})
    return table.assign(at_bound=each["at_bound"].sum()).reset_index()


def _power(table: pd.DataFrame, about: Mapping[str, Any]) -> list[str]:
    opening = (
        f"Power to find an effect on {about['parameter']} (mean {planned_effect(about)}), with "
        f"{about['model']} on {about['task']}, from {about['studies']:,} simulated studies. "
        f"Participants are counted {'per group' if has_groups(about) else 'in all'}."
    )
    shown = table.drop(
        columns=["studies", "true_sd"] + ["untested"] * (not table["untested"].any())
    )
    return [_wrap(opening), _table(shown), _wrap(f"{about['population']} {about['test']}")]


def _findings(contents: Contents) -> Iterable[str]:
    for title, sentences in [
        ("Findings", [text for _, text in key_findings(contents)]),
        ("Needs attention", list(caveats(contents))),
    ]:
        if sentences:
            yield "\n".join([title, *(_wrap(sentence, "- ") for sentence in sentences)])


def _wrap(text: str, bullet: str = "") -> str:
    indents = {"initial_indent": bullet, "subsequent_indent": " " * len(bullet)}
    return textwrap.fill(text, 100, break_on_hyphens=False, **indents)  # type: ignore[arg-type]


def _table(table: pd.DataFrame, number: str = "{:.3g}") -> str:
    return textwrap.indent(table.to_string(index=False, float_format=number.format), "  ")
