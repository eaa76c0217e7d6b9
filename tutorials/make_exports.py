"""Simulate the two tutorials' studies, and write them as a lab's software would.

Nobody took part in them. The files are committed, so that the tutorials' numbers stay the same
when a library changes its random numbers. `python tutorials/make_exports.py` writes them again.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import deltarule as dr

HERE = Path(__file__).parent
PRACTICE = 5
MISSED = 0.01


def with_practice(trials: pd.DataFrame) -> pd.DataFrame:
    """Each person's trials, after a few practice trials borrowed from the end."""
    practice = trials.groupby("participant").tail(PRACTICE)
    rows = pd.concat([practice.assign(practice=True), trials.assign(practice=False)])
    rows["number"] = rows.groupby(["participant", "practice"]).cumcount()
    rows["participant"] = 101 + pd.factorize(rows["participant"])[0]
    return rows.sort_values("participant", kind="stable", ignore_index=True)


def write_participants(rows: pd.DataFrame, group: str, path: Path) -> None:
    people = rows[["participant", "group"]].drop_duplicates()
    people.rename(columns={"group": group}).to_csv(path, index=False)


def helicopter(rng: np.random.Generator) -> None:
    """A file a person, in the manner of PsychoPy."""
    groups = {"younger": {"learning_rate": 0.7}, "older": {"learning_rate": 0.35}}
    study = dr.simulate(
        "helicopter", "fixed-rate+perseveration", participants=15, trials=100, groups=groups
    )
    rows = with_practice(study.data)
    export = pd.DataFrame(
        {
            "practice.thisN": rows["number"].where(rows["practice"]),
            "blocks.thisN": (rows["block"] - 1).mask(rows["practice"]),
            "trials.thisN": (rows["trial"] - 1).mask(rows["practice"]),
            "bucket.x": rows["prediction"].mask(rng.random(len(rows)) < MISSED),
            "bag_x": rows["outcome"].round(),
            "participant": rows["participant"],
        }
    ).astype("Int64")
    folder = HERE / "helicopter"
    folder.mkdir(exist_ok=True)
    for label, own in export.groupby("participant"):
        own.to_csv(folder / f"{label}_helicopter.csv", index=False)
    write_participants(rows, "age_group", HERE / "helicopter_participants.csv")


def cards(rng: np.random.Generator) -> None:
    """One file for everyone, in the manner of jsPsych."""
    habit = {"inverse_temperature": 4, "stickiness": 2, "stickiness_rate": 0.3}
    groups = {"controls": {"learning_rate": 0.55}, "patients": {"learning_rate": 0.3}}
    study = dr.simulate(
        "reversal", "q1+kernel", participants=15, trials=160, groups=groups, set=habit
    )
    rows = with_practice(study.data)
    decks = dict(zip(sorted(rows["choice"].unique()), ["blue", "red"], strict=True))
    late = rng.random(len(rows)) < MISSED
    export = pd.DataFrame(
        {
            "subject": rows["participant"],
            "phase": np.where(rows["practice"], "practice", "main"),
            "round": rows["number"] + 1,
            "deck": rows["choice"].map(decks).mask(late, "timeout"),
            "points": (10 * rows["outcome"].mask(late, 0)).astype(int),
            "good_deck": rows["best_option"].map(decks),
        }
    )
    export.to_csv(HERE / "cards.csv", index=False)
    write_participants(rows, "diagnosis", HERE / "cards_participants.csv")


if __name__ == "__main__":
    helicopter(np.random.default_rng(1))
    cards(np.random.default_rng(2))
