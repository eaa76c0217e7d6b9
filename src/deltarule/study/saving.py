"""Saving a study so that it is read back with no options."""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from deltarule.study.paradigms import roles_of
from deltarule.study.study import Study
from deltarule.study.tsv import write_file, write_table

KEY = "deltarule"


def write_study(study: Study, folder: str | PathLike[str]) -> None:
    """Write `data.tsv` and its sidecar `data.json`."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_table(study.data, folder / "data.tsv")
    text = json.dumps({KEY: declaration(study)}, indent=2, ensure_ascii=False)
    write_file(folder / "data.json", [text.encode()])


def declaration(study: Study) -> dict[str, Any]:
    """Everything about a study but its rows."""
    rated = study.scale.confidence
    return {
        "paradigm": study.paradigm,
        **_of_scale(study),
        **({"confidence_scale": [float(rated.low), float(rated.high)]} if rated else {}),
        "covariate": list(study.covariates),
        "by": list(study.factors),
        "groups": list(study.groups),
        "history": {
            "columns": dict(study.columns),
            "origins": {column: asdict(origin) for column, origin in study.origins.items()},
            "notes": [note for note in study.notes if note not in study.hints],
            "warnings": [note for note in study.warnings if note not in study.hints],
            "offset": float(study.scale.offset),
            **(
                {"confidence_grid": [float(rated.resolution), float(rated.offset)]} if rated else {}
            ),
            "realigned": study.realigned,
        },
    }


def _of_scale(study: Study) -> dict[str, Any]:
    scale = study.scale
    ends = [float(scale.low), float(scale.high)]
    if not roles_of(study.paradigm).has_positions:
        return {"outcome_scale": ends}
    if scale.no_and_yes:
        no_and_yes = list(map(float, scale.no_and_yes))
        return {"scale": ends, "resolution": float(scale.resolution), "outcome_scale": no_and_yes}
    outcomes = study.data.filter(["outcome", "true_mean"])
    reach = [min(scale.low, outcomes.min().min()), max(scale.high, outcomes.max().max())]
    beyond = {"outcome_scale": list(map(float, reach)), "outcome_units": "same"}
    return {
        "scale": ends,
        "circular": bool(scale.circular),
        "resolution": float(scale.resolution),
        **({} if reach == ends else beyond),
    }
