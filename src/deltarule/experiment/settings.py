"""A lab's settings file, checked and laid over the defaults."""

import re
import tomllib
from pathlib import Path
from typing import Any

from deltarule.errors import InputError, unknown
from deltarule.experiment.keys import check_key, check_keys, names_of

DEFAULTS = Path(__file__).with_name("settings.toml")

Settings = dict[str, Any]

PLACEHOLDER = re.compile(r"\{(\w*)\}")
PARENTS = {"helicopter-shifting": "helicopter"}
SHARED = ("language", "keys", "key_names", "text")
VARIANTS = ("_touch", "_both")
"""Endings of texts that stand in for another: on a touch screen, or if both bags win points."""
USUAL_LIMITS = (0, 1000)
LIMITS = {
    "blocks": (1, 100),
    "trials_per_block": (1, 1000),
    "practice_criterion": (1, 50),
    "noise_sd": (0.1, 100),
    "shift_sd": (1, 300),
    "hazard_rate": (0, 1),
    "catch_rate": (0, 1),
    "bucket_width": (0.1, 20),
    "maximum_rounds": (1, 20),
    "minimum_presses": (1, 1000),
    "press_seconds": (0.1, 60),
}
KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    list: "a list in [brackets], with at least one entry",
    dict: "a [section]",
}


def load_settings(task: str, path: Path = DEFAULTS) -> Settings:
    """One task's settings, with those that all tasks share. Its texts name the chosen keys."""
    everything = _parse(DEFAULTS)
    allowed = everything | {
        child: _overlay(everything[parent], everything[child]) for child, parent in PARENTS.items()
    }
    given = _parse(path)
    _check(given, allowed, path, ())
    defaults, own = _of_task(task, everything), _of_task(task, given)
    settings = _overlay(defaults, own)
    check_keys(settings["keys"], path)
    names = key_names(settings)
    usual, reworded = (
        {name: fill(text, **names) for name, text in each.get("text", {}).items()}
        for each in (defaults, own)
    )
    return settings | {"text": _reword(usual, reworded)}


def write_settings(out: str | Path = "settings.toml") -> Path:
    """Write every setting and text with its default, to be edited or translated."""
    path = Path(out).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(DEFAULTS.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error}). Choose another --out.") from error
    return path


def completed(planned: Settings, present: Settings) -> Settings:
    """A participant's own settings. Words that their plan lacks come from the study's."""
    text = _reword(present["text"], planned["text"])
    return {"key_names": present["key_names"]} | planned | {"text": text}


def key_names(settings: Settings) -> dict[str, str]:
    return names_of(settings["keys"], settings["key_names"], settings["text"]["space"])


def untranslated(task: str, settings: Settings) -> list[str]:
    """The texts that are still the English defaults, if the language is another."""
    if re.match(r"(?i)en\b", settings["language"]):
        return []
    english, names = _of_task(task, _parse(DEFAULTS))["text"], key_names(settings)
    return [name for name in english if settings["text"][name] == fill(english[name], **names)]


def fill(text: str, **values: object) -> str:
    """The text with the given {names} filled in. Any other brace is just a character.

    >>> fill("{score} points :-}", score=3)
    '3 points :-}'
    """
    return PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)


def _parse(path: Path) -> Settings:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}). Give a TOML file in UTF-8.") from error


def _of_task(task: str, file: Settings) -> Settings:
    settings = {name: file[name] for name in SHARED if name in file}
    for section in (PARENTS.get(task, task), task):
        settings = _overlay(settings, file.get(section, {}))
    return settings


def _reword(usual: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    """A text that was reworded or translated also replaces those of its variants that were not."""
    variants = {
        name + ending: text
        for name, text in own.items()
        for ending in VARIANTS
        if name + ending in usual and text != usual[name]
    }
    return usual | variants | own


def _overlay(base: Settings, top: Settings) -> Settings:
    return base | {
        name: _overlay(base.get(name, {}), value) if isinstance(value, dict) else value
        for name, value in top.items()
    }


def _check(value: Any, default: Any, path: Path, names: tuple[str, ...]) -> None:
    """Refuse a value that is not of its default's kind, or is out of range."""
    where = f"{path}, {'.'.join(names)}" if names else str(path)
    kind = type(default)
    if not (type(value) is kind or (kind, type(value)) == (float, int)) or value == []:
        raise InputError(f"{where} is {value!r}. It must be {KINDS[kind]}.")
    if names == ("key_names",):
        for key, name in value.items():
            check_key(key, where)
            _check(name, "", path, (*names, key))
    elif kind is dict:
        for name in value:
            if name not in default:
                raise InputError(f"{where}: {unknown('setting', name, default)}")
            _check(value[name], default[name], path, (*names, name))
    elif kind is list:
        for entry in value:
            _check(entry, default[0], path, names)
    elif kind is str:
        known = PLACEHOLDER.findall(default)
        for name in PLACEHOLDER.findall(value):
            if name not in known:
                remedy = f"Use only {{{'}, {'.join(known)}}}." if known else "Remove it."
                raise InputError(f"{where} has {{{name}}}, which is not filled in here. {remedy}")
    elif kind is not bool:
        low, high = LIMITS.get(names[-1], USUAL_LIMITS)
        if not low <= value <= high:
            raise InputError(f"{where} is {value}. It must be from {low} to {high}.")
