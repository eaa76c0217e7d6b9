"""Writing files so that a crash or a power cut leaves either the old one or the new one."""

import os
from pathlib import Path

from deltarule.disk import make_folder, put_in_place, sync


def write_durably(path: Path, text: str) -> None:
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(text, encoding="utf-8", newline="")
    put_in_place(draft, path)


def append_line(path: Path, line: str) -> None:
    is_new = not path.exists()
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(line + "\n")
    sync(path)
    if is_new:
        sync(path.parent)


def recover_lines(path: Path) -> list[bytes]:
    """The lines that `append_line` finished. One that was cut short is removed from the file."""
    content = path.read_bytes() if path.exists() else b""
    whole = content[: content.rfind(b"\n") + 1]
    if whole != content:
        os.truncate(path, len(whole))
    return whole.splitlines()
