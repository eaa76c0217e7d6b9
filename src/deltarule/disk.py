"""New names on disk that outlast a power cut: a name is safe only once its folder is synced."""

import os
from contextlib import suppress
from pathlib import Path


def make_folder(folder: Path) -> None:
    """With the permissions of any new folder in that place. It may exist already."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def put_in_place(draft: Path, target: Path) -> None:
    """Rename a finished file or folder, whose contents reach the disk before its new name does."""
    for path in (*draft.rglob("*"), draft):
        sync(path)
    if draft.is_dir():
        draft.rename(target)
    else:
        draft.replace(target)
    sync(target.parent)


def sync(path: Path) -> None:
    if path.is_dir():
        with suppress(OSError):  # Windows and some network drives cannot sync a folder
            _sync(path, os.O_RDONLY)
    else:
        _sync(path, os.O_RDWR)  # Windows syncs only what is open for writing


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
