"""The commands. Most hand their options to the Python call of their name, and save its results."""

import gc
import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import deltarule
from deltarule.options import Saving, checked, only
from deltarule.workflow.folder import check_destination, checkpoint_beside, read_record
lazy from deltarule import experiment
lazy from deltarule.cli.model_list import print_models
lazy from deltarule.workflow.results import settle

logger = logging.getLogger("deltarule")

Data = Annotated[
    Path, Argument(metavar="DATA", help="A table of trials, or a folder of them or in BIDS form.")
]


def demo(**options: Any) -> None:
    """Simulate a small study in which the groups differ, and analyse it."""
    earlier = read_record(checked(Saving, only(Saving, options))["out"].expanduser()) or {}
    _deliver("demo", **{"overwrite": earlier.get("demo")} | options)


def analyze(data: Data, **options: Any) -> None:
    """Describe, fit, compare, check, recover, test and report."""
    _deliver("analyze", data=data, **options)


def describe(data: Data, **options: Any) -> None:
    """Show how the data were read, and test the model-free measures."""
    _deliver("describe", data=data, **options)


def fit(data: Data, **options: Any) -> None:
    """Fit one or more models."""
    _deliver("fit", data=data, **options)


def check(data: Data, **options: Any) -> None:
    """Compare behaviour with simulations of the fitted models."""
    _deliver("check", data=data, **options)


def recover(data: Data, **options: Any) -> None:
    """Parameter and model recovery on a study's own trials."""
    _deliver("recover", data=data, **options)


def simulate(**options: Any) -> None:
    """Simulate a study, with known parameters."""
    _deliver("simulate", **options)


def power(**options: Any) -> None:
    """How many participants and trials a planned study needs."""
    _deliver("power", **options)


def replicate(
    paper: Annotated[str, Argument(help="bruckner2020 or habicht2022.")],
    path: Annotated[Path, Argument(help="A clone of the authors' repository.")],
    **options: Any,
) -> None:
    """Redo a paper's analyses on its data, and show each printed number beside ours."""
    _deliver("replicate", paper=paper, path=path, **options)


def models(
    paradigm: Annotated[
        str | None, Option(metavar="NAME", help="Only the models for this kind of task.")
    ] = None,
) -> None:
    """List the models, with each parameter's meaning and bounds."""
    print_models(paradigm)


def check_model(
    model: Annotated[str, Argument(metavar="MODEL", help="A name, or FILE.py:OBJECT.")],
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="Check it on these trials.")
    ] = None,
    **options: Any,
) -> None:
    """Test a model against the laws that every built-in one obeys."""
    deltarule.tune_process()
    laws = deltarule.check_model(model, data and deltarule.read(data, **options))
    print(laws.to_string(index=False))
    if not laws["passed"].all():
        raise Exit(1)


def run(
    task: Annotated[str, Argument(help="helicopter, helicopter-shifting or effort.")],
    out: Annotated[
        Path, Option(metavar="DIR", help="The study's folder. Later runs add to it.")
    ] = Path("study"),
    participant: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="Add a participant and print their link. Repeatable."),
    ] = None,
    group: Annotated[str | None, Option(metavar="NAME", help="Those participants' group.")] = None,
    session: Annotated[
        str | None, Option(metavar="LABEL", help="The visit, if not the first.")
    ] = None,
    settings: Annotated[
        Path | None,
        Option(metavar="FILE", help="Lengths, keys and wording. Kept as DIR/code/settings.toml."),
    ] = None,
    schedule: Annotated[
        Path | None,
        Option(metavar="FILE", help="The effort task's points and effort_threshold, by trial."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="With a label, decides the sequence.")] = 0,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other computers in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8642,
) -> None:
    """Run a task for participants in a browser, and record it for `analyze`."""
    experiment.run(
        task,
        out,
        participant=participant or (),
        group=group,
        session=session,
        settings=settings,
        schedule=schedule,
        seed=seed,
        host=host,
        port=port,
    )


def settings(
    out: Annotated[Path, Option(metavar="FILE", help="A new file.")] = Path("settings.toml"),
) -> None:
    """Write every setting and text of the tasks to a file, to edit or translate."""
    print(f"Wrote {experiment.write_settings(out)}. Edit it, and give it to `run` with --settings.")


def _deliver(name: str, **options: Any) -> None:
    """Check the folder before any work, then run the call, save its results and sum them up."""
    saving = checked(Saving, {key: options.pop(key, None) for key in Saving.__annotations__})
    out, overwrite, quiet = saving["out"].expanduser(), "overwrite" in saving, "quiet" in saving
    check_destination(out, overwrite, [each for each in options.values() if isinstance(each, Path)])
    deltarule.tune_process()
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    checkpoint = checkpoint_beside(out)
    try:
        results = _imported(name)(**options, progress=not quiet, checkpoint=checkpoint)
        settle(results)
        results.save(out, overwrite)
    except KeyboardInterrupt:
        if checkpoint.exists():
            logger.warning("Stopped. The same command goes on from the fits in %s.", checkpoint)
        raise
    shutil.rmtree(checkpoint, ignore_errors=True)
    if not quiet:
        report = out / "report.html"
        print(results.summary())
        print(f"\nTables: {out}" + (f"\nReport: {report}" if report.exists() else ""))


def _imported(name: str) -> Callable[..., deltarule.Results]:
    # Importing JAX and pandas makes many objects and no garbage, so collecting only costs time.
    gc.disable()
    try:
        return getattr(deltarule, name)
    finally:
        gc.freeze()
        gc.enable()
