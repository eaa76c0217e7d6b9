"""The kinds of task, as far as reading goes: the roles that their columns can have."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from deltarule.errors import unknown
from deltarule.study.names import column_key, natural_key, tidy

Kind = Literal["label", "position", "amount", "flag", "number"]
"""What a role's cells hold. A position lies on the response scale, an amount is an outcome in units
of its own (yes and no are 1 and 0), and a flag is 0 or 1."""

COMMON_ROLES: Mapping[str, Kind] = {
    **dict.fromkeys(("participant", "session", "group", "condition", "run", "block"), "label"),
    "new_block": "flag",
    "trial": "number",
}
"""Whose trial it was and where it belongs, which every paradigm needs to know."""

OTHER_NAMES: Mapping[str, tuple[str, ...]] = {
    "participant": ("participant_id", "subject", "subject_id", "Participant Private ID"),
    "session": ("session_id",),
    "block": ("block_number",),
    "trial": ("trial_number",),
}


@dataclass(frozen=True)
class Roles:
    """The roles of one paradigm."""

    name: str
    required: Mapping[str, Kind]
    """The roles that make a row a trial, the response first."""
    optional: Mapping[str, Kind]
    options: tuple[str, ...]
    """The options of reading that not every paradigm has."""
    families: tuple[tuple[str, str, Kind], ...] = ()
    """Roles that come one a slot or an option: their stem, a pattern for the rest, their kind."""
    other_names: Mapping[str, tuple[str, ...]] = field(default_factory=lambda: OTHER_NAMES)
    yes_or_no: Literal["never", "possibly", "always"] = "possibly"
    """Whether its outcomes are of that kind."""

    @property
    def kinds(self) -> dict[str, Kind]:
        return {**COMMON_ROLES, **self.required, **self.optional}

    @property
    def response(self) -> str:
        return next(iter(self.required))

    @property
    def has_positions(self) -> bool:
        """Whether responses lie on a scale. If not, a study's scale is that of its outcomes."""
        return self.required[self.response] == "position"

    def among(self, names: Iterable[str]) -> Roles:
        """With a role for each of these names that belongs to a family.

        >>> list(CHOICE.among(["Payoff A", "rt", "offered2"]).optional)[-2:]
        ['offered_2', 'payoff_A']
        """
        names = sorted(map(tidy, names), key=natural_key)
        members = {
            f"{stem}_{match[1]}": kind
            for stem, rest, kind in self.families
            for name in names
            if (match := re.fullmatch(f"(?i:{stem}){rest}", name))
        }
        return replace(self, optional={**self.optional, **members})


PREDICTION = Roles(
    "prediction",
    required={"prediction": "position", "outcome": "position"},
    optional={
        "true_mean": "position",
        "start": "position",
        "changepoint": "flag",
        "catch": "flag",
        "noise_sd": "number",
        "reward": "number",
    },
    options=(
        *("scale", "circular", "resolution", "confidence_scale"),
        *("noise_sd", "outcome_units", "response_after_outcome"),
    ),
    yes_or_no="never",
)

RATING = replace(
    PREDICTION,
    name="rating",
    optional={
        **PREDICTION.optional,
        "success": "flag",
        **dict.fromkeys(("effort", "effort_belief", "effort_threshold"), "number"),
    },
    yes_or_no="possibly",
)

PROBABILITY = Roles(
    "probability",
    required={"prediction": "position", "outcome": "amount"},
    optional={
        "true_mean": "position",
        "start": "position",
        "changepoint": "flag",
        "reward": "number",
    },
    options=("scale", "resolution", "confidence_scale", "response_after_outcome"),
    other_names={**OTHER_NAMES, "true_mean": ("true_probability",)},
    yes_or_no="always",
)

_OF_OPTION = r"(?:[_. ]|(?=[0-9A-Z]$))(.+)"
CHOICE = Roles(
    "choice",
    required={"choice": "label", "outcome": "amount"},
    optional={"context": "label", "forgone": "amount", "forced": "flag", "best_option": "label"},
    options=("offered", "missed"),
    families=(
        ("offered", r"[_. ]?([1-9][0-9]*)", "label"),
        ("payoff", _OF_OPTION, "amount"),
        ("stake", _OF_OPTION, "number"),
    ),
    other_names={**OTHER_NAMES, "participant": (*OTHER_NAMES["participant"], "subjID")},
)

PARADIGMS = {paradigm.name: paradigm for paradigm in (PREDICTION, RATING, PROBABILITY, CHOICE)}


def roles_of(paradigm: str) -> Roles:
    if paradigm not in PARADIGMS:
        raise unknown("--paradigm", paradigm, PARADIGMS)
    return PARADIGMS[paradigm]


def usual_paradigm(columns: Iterable[str], named: Mapping[str, str]) -> str:
    """That of a study which declares none. `named` gives the roles' columns where it is known."""
    keys = set(map(column_key, columns))
    chooses, predicts = (named.get(role, role in keys) for role in ("choice", "prediction"))
    return (CHOICE if chooses and not predicts else PREDICTION).name
