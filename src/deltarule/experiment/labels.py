"""The names of participants, sessions and groups: safe as files, and never nearly the same."""

import re
from collections.abc import Collection

from deltarule.errors import InputError
from deltarule.study import ALL
from deltarule.study.names import label_key, natural_key

LABEL = re.compile(r"[A-Za-z0-9]{1,64}")
GROUP = re.compile(r"\w[\w .+()-]{0,63}")
BETWEEN_WORDS = re.compile(r"(?<=[^\W\d])[-_](?=[^\W\d])")


def check_label(label: str, kind: str = "participant") -> str:
    """The label without its BIDS prefix. Only letters and digits are safe in every file system."""
    bare = label.removeprefix("sub-" if kind == "participant" else "ses-")
    if not LABEL.fullmatch(bare):
        raise InputError(
            f"{label!r} cannot be a {kind}'s label. Use up to 64 letters (A to Z) and digits."
        )
    return bare


def check_group(group: str | None) -> None:
    if group and (not GROUP.fullmatch(group) or group == ALL):
        raise InputError(
            f"{group!r} cannot be a group. Use up to 64 letters, digits, spaces and . + - _ ( ), "
            f"beginning with a letter or digit. {ALL!r} stands for everyone."
        )


def lookalike(name: str, known: Collection[str]) -> str | None:
    """A known name that differs from this new one only in case, spacing or leading zeros."""
    alike = sorted(other for other in known if _essence(other) == _essence(name))
    return alike[0] if alike and name not in alike else None


def refuse_lookalike(name: str, known: Collection[str], kind: str) -> None:
    if other := lookalike(name, known):
        raise InputError(
            f"{name} is too like {other}, a {kind} in this study. Enter {other} if that is the one "
            "you mean, or choose a name that differs by more."
        )


def _essence(name: str) -> object:
    key = BETWEEN_WORDS.sub("", label_key(name))
    return natural_key(key)[0] if key.isalnum() else key  # the zero in 0.05 counts
