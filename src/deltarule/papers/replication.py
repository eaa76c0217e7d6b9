"""Redo a paper's analyses on a clone of its data, and report how its numbers fare."""

from importlib import import_module
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from deltarule.errors import InputError, unknown
from deltarule.inference import Engine
from deltarule.options import ReplicateOptions, checked, lists_options
from deltarule.papers.claims import RULE, VERDICTS, count_causes, count_verdicts
from deltarule.papers.paper import Paper
from deltarule.report.page import Block, Bullets, Figure, Section, Table, figures_in, write_page
from deltarule.wording import MISSING, listed
from deltarule.workflow.record import run_record
from deltarule.workflow.results import Results

PAPERS = ("bruckner2020", "habicht2022")


def get_paper(name: str) -> Paper:
    if name not in PAPERS:
        raise unknown("paper", name, PAPERS)
    return import_module(f"{__package__}.{name}").PAPER


class Replication(Results):
    """Results whose report sets a paper's numbers and figures beside ours."""

    def summary(self) -> str:
        return "\n".join([self._tally(), "", *(f"- {line}" for line in self.run["findings"])])

    def write_report(self, folder: Path) -> None:
        paper = get_paper(self.run["paper"])
        sections = [
            Section("Summary", [self._tally(), Bullets(self.run["findings"], "findings"), RULE]),
            Section("Numbers that differ", _differences(self.claims)),
            *paper.sections(self.tables),
            Section("Every printed number", _all_claims(self.claims)),
        ]
        footer = f"deltarule {self.run['versions']['deltarule']}, seed {self.run['seed']}."
        title = f"Replication of {paper.authors}"
        write_page(folder, title, sections, subtitle=paper.title, footer=footer)

    def _opening(self) -> dict[str, Any]:
        title = f"Replication of {get_paper(self.run['paper']).authors}"
        findings = [("", text) for text in self.run["findings"]]
        return {"title": title, "subtitle": self._tally(), "findings": findings, "attention": []}

    def _figures(self, model: str | None = None) -> dict[str, Figure]:
        if model is not None:
            raise InputError("A replication's figures show the paper's models. Leave out `model`.")
        return figures_in(get_paper(self.run["paper"]).sections(self.tables))

    def _tally(self) -> str:
        counts = [f"{name} {n}" for name, n in self.run["verdicts"].items() if n]
        authors = get_paper(self.run["paper"]).authors
        return f"{authors} print {len(self.claims)} numbers. Verdicts: {listed(counts)}."


@lists_options
def replicate(paper: str, path: str | Path, **options: Unpack[ReplicateOptions]) -> Replication:
    """Redo `bruckner2020` or `habicht2022` on a clone of the authors' repository.

    `results.claims` has each printed number beside ours, and `results.save(folder)` also writes
    the report.
    """
    recipe = get_paper(paper)
    root = recipe.locate(path)
    engine = Engine(**checked(ReplicateOptions, options))
    redone = recipe.reanalyse(root, engine)
    claims = recipe.claims(redone.computed, redone.notes)
    run = run_record(
        "replicate",
        paper=paper,
        source=root.resolve(),
        options={"paper": paper, "path": path, "seed": engine.seed, "starts": engine.starts},
        seed=engine.seed,
        device=engine.device,
        studies={
            name: {"data_hash": study.digest(), "notes": study.notes}
            for name, study in redone.studies.items()
        },
        verdicts=count_verdicts(claims),
        findings=[*_causes(claims), *redone.findings],
    )
    return Replication({"claims": claims, **redone.tables}, run)


def _causes(claims: pd.DataFrame) -> list[str]:
    counts = [f"{name[0].lower()}{name[1:]} ({n})" for name, n in count_causes(claims).items()]
    return [f"Why numbers differ: {'; '.join(counts)}."] if counts else []


def _differences(claims: pd.DataFrame) -> list[Block]:
    """Each cause once, with the numbers that it explains."""
    blocks: list[Block] = ["The causes were established on the authors' own data."]
    for note, rows in claims[claims["verdict"] == "differs"].groupby("note", sort=False):
        shown = _shown(rows)[["section", "claim", "printed", "ours"]]
        sections = rows["section"].unique()
        where = sections[0] if len(sections) == 1 else f"{len(sections)} sections"
        fold = f"{len(rows)} numbers in {where}"
        blocks += [str(note), Table(shown, fold=fold if len(rows) > 4 else "")]
    return blocks


def _all_claims(claims: pd.DataFrame) -> list[Block]:
    counts = pd.crosstab(claims["section"], claims["verdict"])
    counts = counts.reindex(index=claims["section"].unique(), columns=VERDICTS, fill_value=0)
    blocks: list[Block] = [
        Table(counts.rename(columns=str.capitalize).reset_index(), "Verdicts by section.")
    ]
    for section, rows in claims.groupby("section", sort=False):
        shown = _shown(rows)[["claim", "printed", "ours", "verdict", "note"]]
        blocks.append(Table(shown, strong=list(rows["verdict"] == "differs"), fold=str(section)))
    return blocks


def _shown(claims: pd.DataFrame) -> pd.DataFrame:
    """With ours to as many places as were printed."""

    def ours(printed: str, computed: float) -> str:
        places = len(printed.partition(".")[2])
        if pd.isna(computed):
            return MISSING
        tiny = printed.startswith("<") and 0 < computed < 10**-places
        return f"{computed:.1e}" if tiny else f"{computed:z.{places}f}"

    return claims.assign(ours=list(map(ours, claims["printed"], claims["computed"], strict=True)))
