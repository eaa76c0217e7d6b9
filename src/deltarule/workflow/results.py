"""What every job gives: named tables and the record of the run, in memory or in a folder."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
lazy import matplotlib.figure

from deltarule.errors import InputError, unknown
from deltarule.study import Study, read, read_table, write_study, write_table
from deltarule.workflow.folder import FORMAT, read_record, staged
from deltarule.workflow.summary import filled, summarise
lazy from deltarule.inference import Fit
lazy from deltarule.report.contents import Contents
lazy from deltarule.report.page import Figure, rendered
lazy from deltarule.report.sections import figures, opening, write
lazy from deltarule.report.sections.participants import figure
lazy from deltarule.workflow import migration

type Table = pd.DataFrame | Callable[[], pd.DataFrame]
HEADLINES = ("power", "comparison", "checks", "recovery", "parameters", "measures")


class Tables(Mapping[str, pd.DataFrame]):
    """Tables by name. One that is given as a function is computed when it is first used."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = dict(tables)

    def __getitem__(self, name: str) -> pd.DataFrame:
        if not isinstance(table := self._tables[name], pd.DataFrame):
            table = self._tables[name] = table()
        return table

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def and_also(self, **further: Table) -> dict[str, Table]:
        """These tables and further ones, without computing any."""
        return self._tables | further


class Results:
    """A job's tables, each also an attribute (`results.parameters`), and its record, `run`."""

    def __init__(
        self,
        tables: Mapping[str, Table],
        run: Mapping[str, Any],
        *,
        study: Study | None = None,
        fitted: Mapping[str, Fit] | None = None,
    ) -> None:
        self.tables = Tables(({} if study is None else {"data": study.data}) | dict(tables))
        self.run = dict(run)
        self.study = study
        self.fitted = dict(fitted or {})
        """The fit of each model, by name. A loaded folder has only their tables."""

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})  # which is not there yet while unpickling
        if name not in tables:
            raise AttributeError(f"No table {name!r}. These results have: {', '.join(tables)}.")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"{self.summary()}\n\nTables: {', '.join(self.tables)}"

    def _repr_html_(self) -> str:
        headline = next((name for name in HEADLINES if name in self.tables), None)
        return rendered(
            "notebook.html",
            **self._opening(),
            study=self.study,
            headline=headline,
            table=headline and self.tables[headline],
            tables=list(self.tables),
            figures=list(self.figures),
        )

    def _opening(self) -> dict[str, Any]:
        """What a notebook shows first."""
        return opening(self._contents())

    @property
    def figures(self) -> dict[str, str]:
        """The caption of each figure that `plot` can draw, by its name."""
        return {name: figure.caption for name, figure in self._figures().items()}

    def plot(self, name: str, model: str | None = None) -> matplotlib.figure.Figure:
        """One of the report's figures, drawn anew, to show, restyle or save.

        Args:
            name: One of `figures`, such as "parameters". It is also the name of the report's file.
            model: Whose parameters and recovery to show, if not the tested or best model's.
        """
        figures = self._figures(model)
        if not figures:
            raise InputError(
                "These results have no figures. Try `plot_participant` for someone's trials."
            )
        if name not in figures:
            raise unknown("figure", name, figures)
        return figures[name].plot()

    def plot_participant(
        self,
        participant: str | int,
        session: str | int | None = None,
        *,
        model: str | None = None,
        below: str | Sequence[str] | None = None,
    ) -> matplotlib.figure.Figure:
        """One participant's trials against the model, as in the report.

        Args:
            participant: Their label in the data.
            session: By default their first.
            model: One of those fitted, if not the tested or best one.
            below: The model's variables to show, each in a lower panel. By default the first.
        """
        if "data" not in self.tables:
            raise InputError(f"The results of {self.run['command']} hold no participant's trials.")
        if model is not None and "trials" not in self.tables:
            raise InputError("These results do not follow a model's trials. Those of `fit` do.")
        visit = None if session is None else str(session)
        names = [below] if isinstance(below, str) else below
        return figure(self._contents(model), str(participant), visit, names).plot()

    def _figures(self, model: str | None = None) -> dict[str, Figure]:
        return figures(self._contents(model))

    def _contents(self, model: str | None = None) -> Contents:
        if model is None:
            return Contents(filled(self.tables), self.run)
        if model not in (fitted := self.run.get("models", ())):
            raise unknown("model", model, fitted) if fitted else InputError("No model was fitted.")
        if model in self.run["unconverged"]:
            raise InputError(f"The fit of {model} did not converge, so it has nothing to show.")
        return Contents(filled(self.tables), self.run | {"tested_model": model})

    def summary(self) -> str:
        """What a command prints."""
        return summarise(self.tables, self.run, self.study, self._contents)

    def write_report(self, folder: Path) -> None:
        write(self._contents(), Path(folder))

    def save(self, folder: str | Path, overwrite: bool = False) -> Path:
        """Write the tables, run.json and any report. The folder appears whole or not at all."""
        folder = Path(folder).expanduser()
        sources = [self.run.get("source"), self.run.get("options", {}).get("pilot")]
        inputs = [Path(source) for source in sources if source]
        with staged(folder, self.run, overwrite, inputs) as new, ThreadPoolExecutor(2) as pool:
            if self.run.get("report"):  # whose slow imports, and then drawing, go on meanwhile
                computed = pool.submit(filled, self.tables)
                import_module("deltarule.report.sections")
                computed.result()
            writes = [pool.submit(self._write_table, name, new) for name in self.tables]
            if self.run.get("report"):
                self.write_report(new)
            for each in writes:
                each.result()
            for name, fit in self.fitted.items():
                if fit.posterior is not None:
                    stem = re.sub(r"[^\w+-]", "_", name)
                    fit.posterior.to_netcdf(str(new / f"posterior_{stem}.nc"), engine="netcdf4")
        return folder

    def _write_table(self, name: str, folder: Path) -> None:
        if name == "data" and self.study is not None:
            write_study(self.study, folder)
        else:
            write_table(self.tables[name], folder / f"{name}.tsv")


def settle(results: Results) -> None:
    """Promise that nobody will edit the tables, so that report and summary share their findings."""
    results._contents = cache(results._contents)  # type: ignore[method-assign]


def load(folder: str | Path) -> Results:
    """The results that `save` or a command wrote to this folder."""
    folder = Path(folder).expanduser()
    record = read_record(folder)
    if record is None:
        raise InputError(f"{folder} holds no run.json of deltarule's. Give a results folder.")
    if record["format"] > FORMAT:
        raise InputError(f"{folder} was written by a later deltarule. Upgrade to read it.")
    del record["written_by"]
    files = record.pop("files")
    study = read(folder / "data.tsv") if "data.json" in files else None
    tables = {
        name.removesuffix(".tsv"): read_table(folder / name)
        for name in files
        if re.fullmatch(r"\w+\.tsv", name) and (study is None or name != "data.tsv")
    }
    if record["format"] == 1:
        record = migration.migrated_record(record, tables, study)
        tables = migration.migrated_tables(tables, study)
    return Results(tables, record, study=study)
