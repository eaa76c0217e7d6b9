"""The keys that a lab may choose, where they lie on a keyboard, and what the page calls them."""

import string
from collections.abc import Mapping, Sequence
from pathlib import Path

from deltarule.errors import InputError

Keys = Mapping[str, Sequence[str]]

NAMED = (
    *("Enter", "Tab", "Backspace", "Escape", "Shift", "CapsLock", "Insert", "Delete"),
    *("ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End", "PageUp", "PageDown"),
    *(f"F{number}" for number in range(1, 13)),
)
POSITIONS = {
    **{letter: f"Key{letter.upper()}" for letter in string.ascii_lowercase},
    **{digit: f"Digit{digit}" for digit in string.digits},
    **{" ": "Space", "-": "Minus", "=": "Equal", "[": "BracketLeft", "]": "BracketRight"},
    **{";": "Semicolon", "'": "Quote", "`": "Backquote", "\\": "Backslash"},
    **{",": "Comma", ".": "Period", "/": "Slash"},
}
"""The browser's code for the place where a US keyboard has each character."""
SIGNS = {"arrowleft": "←", "arrowright": "→", "arrowup": "↑", "arrowdown": "↓", "enter": "↵"}
OTHER_SPELLINGS = {
    **{code.lower(): key for key, code in POSITIONS.items()},
    **{way.lower(): f"Arrow{way}" for way in ("Left", "Right", "Up", "Down")},
    **{"spacebar": " ", "return": "Enter", "esc": "Escape"},
}
OFFERED_TOGETHER = (("fast_left", "slow_left", "slow_right", "fast_right", "confirm"), ("press",))


def check_key(key: str, where: str) -> None:
    if (len(key) == 1 and key.isprintable()) or key.lower() in map(str.lower, NAMED):
        return
    meant = OTHER_SPELLINGS.get(key.lower())
    remedy = f'Write "{meant}"' if meant else f"Give one character, or one of {', '.join(NAMED)}"
    raise InputError(f'{where} has "{key}", which no key can send. {remedy}.')


def check_keys(keys: Keys, path: Path) -> None:
    """Refuse a key that could never act, because no keyboard sends it or another action has it."""
    for actions in OFFERED_TOGETHER:
        taken: dict[str, str] = {}
        for action in actions:
            for key in keys[action]:
                check_key(key, f"{path}, keys.{action}")
                if key.lower() in taken:
                    raise InputError(
                        f'{path}, keys.{action} has "{key}", which keys.{taken[key.lower()]} has '
                        "already. Give each key once."
                    )
                taken[key.lower()] = action


def names_of(keys: Keys, given: Mapping[str, str], space: str) -> dict[str, str]:
    """What each action's first key is called.

    >>> names_of({"go": [" "], "left": ["f"], "right": ["j"]}, {"J": "О"}, "Пробел")
    {'go': 'Пробел', 'left': 'F', 'right': 'О'}
    """
    names = SIGNS | {" ": space} | {key.lower(): name for key, name in given.items()}
    return {
        action: names.get(key.lower(), key[:1].upper() + key[1:])
        for action, (key, *_) in keys.items()
    }


def positions_of(keys: Keys) -> dict[str, list[str]]:
    return {
        action: [POSITIONS[key] for key in map(str.lower, own) if key in POSITIONS]
        for action, own in keys.items()
    }
