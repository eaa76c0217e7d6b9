"""The report's sections, in order."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from deltarule.report.caveats import caveats
from deltarule.report.contents import Contents
from deltarule.report.key_findings import key_findings
from deltarule.report.page import Block, Bullets, Figure, Section, Terms, figures_in, write_page
from deltarule.report.sections import (
    behaviour,
    checks,
    comparison,
    data,
    methods,
    parameters,
    participants,
    power,
    recovery,
)
from deltarule.wording import counted

TITLES = {
    "describe": "Description",
    "fit": "Fit",
    "simulate": "Trials",
    "recover": "Recovery",
    "check": "Predictive checks",
    "power": "Power analysis",
}
SECTIONS = {
    "Data": data.blocks,
    "Behaviour": behaviour.blocks,
    "Model comparison": comparison.blocks,
    "Parameters": parameters.blocks,
    "Predictive checks": checks.blocks,
    "Recovery": recovery.blocks,
    "Reliability": behaviour.reliability,
    "Power": power.blocks,
}


def write(contents: Contents, folder: Path) -> Path:
    found, doubts = key_findings(contents), list(caveats(contents))
    attention: Block = Bullets(doubts, "attention") if doubts else "Nothing was flagged."
    sections = [
        Section("Findings", [Terms(found, "findings")] if found else []),
        Section("Needs attention", [attention]),
        *_sections(contents),
        Section("Participants", participants.blocks(contents)),
        Section("Methods", methods.blocks(contents)),
    ]
    return write_page(
        folder, _title(contents), sections, subtitle=_subtitle(contents), footer=_footer(contents)
    )


def opening(contents: Contents) -> dict[str, Any]:
    """The top of the report, for a notebook."""
    return {
        "title": _title(contents),
        "subtitle": _subtitle(contents),
        "findings": key_findings(contents),
        "attention": list(caveats(contents)),
    }


def figures(contents: Contents) -> dict[str, Figure]:
    """The report's figures by name, not yet drawn."""
    return figures_in(_sections(contents))


def _sections(contents: Contents) -> Iterator[Section]:
    for title, blocks in SECTIONS.items():
        yield Section(title, blocks(contents))
        for place, view in enumerate(contents.contenders[1:] if title == "Parameters" else (), 2):
            renamed = (
                replace(block, name=f"model_{place}_{block.name}")
                if isinstance(block, Figure)
                else block
                for block in blocks(view)
            )
            yield Section(f"Parameters of {view.model}", renamed)


def _title(contents: Contents) -> str:
    run = contents.run
    title = TITLES.get(run.get("command", ""), "Analysis")
    if run.get("demo"):
        return f"{title} of a simulated study"
    name = PurePath(run.get("source") or "").name
    return f"{title} of {name}" if name not in ("", "DataFrame") else title


def _subtitle(contents: Contents) -> str:
    run = contents.run
    if "power" in run:
        return power.question(run["power"])
    counts = {
        "participant": run.get("n_participants"),
        "group": len(contents.groups) * (len(contents.groups) > 1),
        "trial": run.get("n_trials"),
        "model": len(run.get("models", ())),
    }
    return " · ".join(counted(n, noun) for noun, n in counts.items() if n)


def _footer(contents: Contents) -> str:
    run = contents.run
    facts = [f"{package} {version}" for package, version in run.get("versions", {}).items()]
    facts += [f"seed {run['seed']}"] if "seed" in run else []
    facts += [f"data hash {run['data_hash'][:12]}"] if "data_hash" in run else []
    return " · ".join([*facts, "The tables beside this file hold every number in full."])
