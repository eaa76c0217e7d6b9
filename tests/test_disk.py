"""Results and studies are ordinary folders, whose contents reach the disk before their names."""

import os
import stat
import sys
from pathlib import Path

import pytest

from deltarule.experiment.folder import PRIVATE, claim
from deltarule.experiment.storage import append_line, write_durably
from deltarule.workflow.folder import staged

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="looks at POSIX modes and inodes")


def write_results(folder):
    with staged(folder, {}, overwrite=True) as new:
        (new / "figures").mkdir()
        (new / "figures" / "a.svg").write_text("a")


def write_study(folder):
    with claim(folder, "effort"):
        write_durably(folder / "sub-01" / "beh" / "a.tsv", "a")
        append_line(folder / "sub-01" / "log", "a")


@pytest.mark.parametrize("write", [write_results, write_study])
def test_nothing_but_the_key_is_private_or_made_inside_a_private_folder(
    tmp_path, monkeypatch, write
):
    """Windows gives a folder of mode 700 rights that pass to all that is made in it."""
    private, mkdir = [], os.mkdir

    def watched(path, mode=0o777):
        private.extend([Path(path).name] * (mode != 0o777))
        mkdir(path, mode)

    monkeypatch.setattr(os, "mkdir", watched)
    before = os.umask(0o002)
    try:
        write(tmp_path / "new" / "out")
    finally:
        os.umask(before)
    assert set(private) <= {PRIVATE}
    made = [path for path in tmp_path.rglob("*") if PRIVATE not in path.parts]
    assert {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in made} == {
        (True, 0o775),
        (False, 0o664),
    }


@pytest.mark.parametrize("write", [write_results, write_study])
def test_every_file_is_synced_and_then_the_folder_that_names_it(tmp_path, monkeypatch, write):
    contents, names = set(), set()

    def fsync(descriptor):
        status = os.fstat(descriptor)
        contents.add(status.st_ino)
        if stat.S_ISDIR(status.st_mode):
            names.update((status.st_ino, entry.name) for entry in os.scandir(descriptor))

    monkeypatch.setattr(os, "fsync", fsync)
    write(tmp_path / "new" / "out")
    for path in tmp_path.rglob("*"):
        if path.name != "lock":
            assert path.stat().st_ino in contents, path
            assert (path.parent.stat().st_ino, path.name) in names, path
