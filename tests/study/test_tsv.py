import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltarule.errors import InputError
from deltarule.study import read_table, tsv, write_table

LABELS = [
    "007",
    "NA",
    "=1+1",
    "'x",
    "'=x",
    "-3",
    "+",
    "@a",
    " =1",
    "",
    "a\tb",
    'a"b',
    "a\r\nb",
    "é",
]


def round_trip(frame, folder):
    write_table(frame, folder / "table.tsv")
    return read_table(folder / "table.tsv")


def test_every_kind_of_column_comes_back_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(tsv, "ROWS_AT_ONCE", 2)
    monkeypatch.setattr(tsv, "FEWEST_ROWS_FOR_THREADS", 3)
    frame = pd.DataFrame(
        {
            "participant": ["1", "2", "007"],
            "code": ["1", "2", "007"],
            "word": ["True", "False", None],
            "nothing": pd.Series([None] * 3, dtype="str"),
            "whole": [1.0, -2.0, 1e22],
            "extreme": [np.inf, -np.inf, 5e-324],
            "unknown": np.nan,
            "count": [1, -2, 2**62 + 1],
            "some counts": pd.array([1, None, 3], "Int64"),
            "flag": [True, False, True],
            "some flags": pd.array([True, None, False], "boolean"),
            "=name": 0.1,
            'a "quoted"\tname': [1, 2, 3],
        }
    )
    pd.testing.assert_frame_equal(round_trip(frame, tmp_path), frame, check_exact=True)


@given(st.lists(st.sampled_from(LABELS) | st.text() | st.none(), min_size=1))
def test_labels_come_back_as_they_were(tmp_path_factory, labels):
    for names in (["note"], ["participant", "note"]):
        frame = pd.DataFrame(dict.fromkeys(names, labels), dtype="str")
        pd.testing.assert_frame_equal(round_trip(frame, tmp_path_factory.mktemp("t")), frame)


def test_floats_keep_every_bit(tmp_path):
    values = np.random.default_rng(0).integers(0, 2**63, 5000).view(float)
    frame = pd.DataFrame({"value": values[np.isfinite(values)], "other": -0.0})
    assert round_trip(frame, tmp_path).to_numpy().tobytes() == frame.to_numpy().tobytes()


def test_formulas_are_guarded_and_negative_numbers_are_not(tmp_path):
    frame = pd.DataFrame({"group": ["=1+1", "-a", "'x", "b"], "value": [-1.5, 2.0, np.nan, 3.0]})
    write_table(frame, tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text() == "group\tvalue\n'=1+1\t-1.5\n'-a\t2.0\n'x\t\nb\t3.0\n"


def test_pandas_reads_the_same_table(tmp_path):
    frame = pd.DataFrame({"code": ["1", "2"], "note": ['a\t"b"', "c"], "ok": [True, False]})
    write_table(frame, tmp_path / "t.tsv")
    theirs = pd.read_csv(tmp_path / "t.tsv", sep="\t", dtype={"code": "str"})
    pd.testing.assert_frame_equal(theirs, frame)


def test_mixed_and_empty_tables_are_written(tmp_path):
    mixed = pd.DataFrame({"value": [1.5, "n.s.", None], "level": pd.Categorical(["a", "b", "a"])})
    assert round_trip(mixed, tmp_path)["value"].tolist()[:2] == ["1.5", "n.s."]
    assert list(round_trip(mixed[:0], tmp_path)) == ["value", "level"]
    assert round_trip(pd.DataFrame(), tmp_path).empty


def test_a_broken_table_is_named(tmp_path):
    (tmp_path / "fits.tsv").write_text("a\tb\n1\t2\t3\n")
    with pytest.raises(InputError, match=r"fits\.tsv cannot be read"):
        read_table(tmp_path / "fits.tsv")


def test_a_negative_number_among_text_is_not_guarded(tmp_path):
    frame = pd.DataFrame({"printed": ["-1.96", "-1+1", "p < .05"], "day": "2024-05-01"})
    pd.testing.assert_frame_equal(round_trip(frame, tmp_path), frame)
    assert "\n-1.96\t2024-05-01\n'-1+1\t" in (tmp_path / "table.tsv").read_text()


def test_a_negative_number_that_the_first_release_guarded_comes_back(tmp_path):
    (tmp_path / "t.tsv").write_text("printed\n'-1.96\nn.s.\n")
    assert read_table(tmp_path / "t.tsv")["printed"].tolist() == ["-1.96", "n.s."]


def test_a_failed_write_names_its_path(tmp_path, monkeypatch):
    def on_a_full_disk(columns):
        yield b"a"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tsv, "_lines", on_a_full_disk)
    with pytest.raises(OSError, match=r"No space left on device: .*fits\.tsv"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "fits.tsv")
