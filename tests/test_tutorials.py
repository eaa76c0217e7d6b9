"""The tutorials run, print what they show, draw their pictures and quote only what they print."""

import re
import shutil

import pytest
from examples import ROOT, TUTORIALS, blocks_of, run_blocks

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?")
SHOWN = re.compile(r"\n\n```text\n(.*?)^```", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
NOT_RESULTS = {0, 1, 95}  # the ends of a range, and an interval's level


def agree(shown, printed):
    """Counts are exact. An estimate may move a little with the processor and the libraries."""
    if "." not in shown:
        return shown == printed
    decimals = len(shown.partition(".")[2])
    if shown.endswith(".0"):  # a BIC or a rank sum
        return float(printed) == pytest.approx(float(shown), abs=3)
    return float(printed) == pytest.approx(float(shown), rel=0.04, abs=2.1 * 10**-decimals)


def assert_same_output(shown, printed):
    assert NUMBER.sub("#", shown).split() == NUMBER.sub("#", printed).split(), printed
    assert all(map(agree, NUMBER.findall(shown), NUMBER.findall(printed), strict=True)), printed


def shown_after(block):
    shown = SHOWN.match(block.string, block.end())
    return shown[1] if shown else ""


def values_in(text):
    return {float(number.replace(",", "")) for number in NUMBER.findall(text)}


@pytest.mark.slow
@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_prints_and_draws_what_it_shows(page, tmp_path, monkeypatch, capsys):
    folder = tmp_path / "tutorials"
    shutil.copytree(ROOT / "tutorials", folder, ignore=shutil.ignore_patterns("results*", "*.png"))
    namespace = {"__name__": "__main__"}
    for block in blocks_of(page):
        run_blocks(page, [block], folder, monkeypatch, namespace)
        assert_same_output(shown_after(block), capsys.readouterr().out)
    pictures = re.findall(r"\]\(images/(.*?)\)", page.read_text(encoding="utf-8"))
    assert sorted(pictures) == sorted(each.name for each in folder.glob("*.png"))


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_quotes_only_numbers_that_it_prints(page):
    printed = values_in(" ".join(map(shown_after, blocks_of(page))))
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    assert values_in(prose) - printed - NOT_RESULTS == set()


@pytest.mark.parametrize("printed", ["older 25 0.36", "older 24 0.26", "younger 25 0.26"])
def test_another_result_is_noticed(printed):
    assert_same_output("older 25 0.26", "older  25  0.27")
    with pytest.raises(AssertionError):
        assert_same_output("older 25 0.26", printed)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_the_raw_rows_shown_are_in_the_files(page):
    rows = SHOWN.search(page.read_text(encoding="utf-8"))[1].splitlines()
    files = (ROOT / "tutorials").rglob("*.csv")
    assert any(set(rows) <= set(file.read_text().splitlines()) for file in files)
