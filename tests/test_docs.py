"""Every example in the README and docs runs: each page in order, in a folder of its own."""

import re

import pytest
from examples import PAGES, ROOT, TUTORIALS, blocks_of, run_blocks

import deltarule as dr

WITH_EXAMPLES = [page for page in PAGES if blocks_of(page) and page not in TUTORIALS]


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    run_blocks(page, blocks_of(page), tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.rst").read_text(encoding="utf-8")
    assert set(re.findall(r":: deltarule\.(\w+)$", reference, re.MULTILINE)) == set(dr.__all__)
