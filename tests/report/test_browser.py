"""The report in a browser, with no network."""

import base64
import io
import re
import shutil
import unicodedata

import numpy as np
import pytest
from browsers import PHONE, TABLET, in_every_browser
from pypdf import PdfReader
from selenium.webdriver.support.select import Select

from deltarule.report import write_report

BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
OVERFLOWING = """[document.documentElement, ...document.querySelectorAll('.scroll:has(table)')]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.innerText.slice(0, 80))"""


@pytest.fixture
def page(page, report, tmp_path):
    """A copy of the file alone, which must raise no error and ask for nothing else."""
    page.open(shutil.copy(report, tmp_path / "alone.html").as_uri())
    yield page
    assert page.requests() == []


def texts(page, selector):
    return page.evaluate(
        "[...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector
    )


def test_figures_load_and_links_lead_somewhere(page):
    widths = page.evaluate("[...document.images].map((img) => img.naturalWidth)")
    assert len(widths) > 8
    assert min(widths) > 0
    for link in page.all("nav a"):
        assert page.find(f"{link.get_dom_attribute('href')} h2").text == link.text


def test_labels_stay_text(page, results):
    assert any("<b>x</b>" in cell for cell in texts(page, "td"))
    assert "x" not in texts(page, "b")
    assert not page.all("img[src=x]")
    first = results.data["participant"].iloc[0]
    assert texts(page, "option")[0] == f"{first}, session 1"


def drawn(page, colour, panel=0):
    """The places of a series' points, and their heights as shares of its panel's."""
    path = page.all(f"#viewer path[stroke='{colour}']")[-1].get_dom_attribute("d")
    points = path.replace("h0", "").replace("L", "M").split("M")[1:]
    x, y = np.array([point.split() for point in points], float).T
    frame = page.all("#viewer .frame")[panel].get_dom_attribute("d")
    top, bottom = map(float, frame.split()[1].split("H")[0].split("V"))
    return x, (bottom - y) / (bottom - top)


def choose(page, label):
    Select(page.find("select")).select_by_visible_text(label)


def assert_shows(page, results, participant, session):
    chosen = results.data.query("participant == @participant and session == @session")
    label = f"{participant}, session {session}"
    assert Select(page.find("select")).first_selected_option.text == label
    assert texts(page, "#viewer b") == [f"Participant {label} · Group: {chosen['group'].iloc[0]}"]
    assert 300 * drawn(page, BLUE)[1] == pytest.approx(chosen["prediction"], abs=0.2)


def test_the_viewer_draws_the_chosen_person_against_the_model(page, results):
    assert [each.get_dom_attribute("label") for each in page.all("optgroup")] == results.run[
        "groups"
    ]
    choose(page, "3, session 1")
    page.driver.find_element("xpath", "//button[contains(., 'Next')]").click()
    assert_shows(page, results, "3", "2")
    chosen = f"participant == '3' and session == '2' and model == '{results.run['tested_model']}'"
    at, beliefs = drawn(page, ORANGE)
    assert at == pytest.approx(drawn(page, BLUE)[0][1:])
    assert 300 * beliefs == pytest.approx(results.trials.query(chosen)["belief"][:-1], abs=0.2)


def test_the_viewer_clips_nothing_and_leaves_gaps_for_skipped_trials(page, results, tmp_path):
    trials = results.trials.query(f"model == '{results.run['tested_model']}'").reset_index(
        drop=True
    )
    is_kept = ~results.data["trial"].between(11, 25)
    variance = np.where(trials.index == 30, 5000.0, 50.0)
    tables = {
        "data": results.data[is_kept].reset_index(drop=True),
        "trials": trials.assign(learning_rate=variance)[is_kept].reset_index(drop=True),
        "models": results.models,
    }
    page.open(write_report(tables, results.run, tmp_path).as_uri())
    numbers = tables["data"]["trial"][:25].to_numpy()
    x, heights = drawn(page, GREEN, panel=1)
    assert "5,000" in texts(page, "#viewer text")
    assert 5000 * heights == pytest.approx(np.where(numbers == 31, 5000, 50), abs=3)
    place_of = np.polynomial.Polynomial.fit(numbers, x, 1)
    assert x == pytest.approx(place_of(numbers))
    ticks = {int(t.text): float(t.get_dom_attribute("x")) for t in page.all("#viewer .tick")}
    assert ticks == pytest.approx({trial: place_of(trial) for trial in range(5, 41, 5)})


@in_every_browser
def test_back_returns_to_the_chosen_person(page, results, tmp_path):
    (elsewhere := tmp_path / "elsewhere.html").write_text("<!doctype html><title>Elsewhere</title>")
    choose(page, "17, session 2")
    page.find("nav a[href='#methods']").click()
    for is_kept_alive in (True, False):
        if not is_kept_alive:  # a browser drops such a page on leaving, and loads it again
            page.evaluate("window.onunload = () => {}")
        page.open(elsewhere.as_uri())
        page.driver.back()
        page.find("#viewer path")
        assert_shows(page, results, "17", "2")


@in_every_browser
def test_print_holds_the_folds_and_names_the_person(page):
    choose(page, "17, session 2")
    folds = page.evaluate(
        """[...document.querySelectorAll('details')].map((fold) =>
        [fold.firstElementChild, fold.querySelector('tbody').lastElementChild]
        .map((part) => part.textContent))"""
    )
    pages = PdfReader(io.BytesIO(base64.b64decode(page.driver.print_page()))).pages
    printed = letters("".join(each.extract_text() for each in pages))
    assert len(folds) > 5
    assert [text for fold in folds for text in fold if letters(text) not in printed] == []
    assert letters("Participant 17, session 2") in printed
    assert not page.all("details[open]")


def letters(text):
    """A PDF keeps neither spaces nor ligatures, and may lack a font for other scripts."""
    return re.sub(r"[^\w]", "", unicodedata.normalize("NFKC", text), flags=re.ASCII)


def test_tables_fit_a_screen_and_paper(page):
    assert page.evaluate(OVERFLOWING.replace(".scroll:has(table)", ".table .scroll")) == []
    page.use_print_styles()
    page.resize(680, 960)  # A4 within its margins
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate("document.querySelector('details td').checkVisibility()")
    assert not page.find("nav").is_displayed()


@in_every_browser
def test_a_phone_hides_nothing(page):
    page.resize(*PHONE)
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    assert page.evaluate(OVERFLOWING) == []
    headings, labels = page.evaluate(
        """[...document.querySelectorAll('.wide')].slice(0, 4).reduce(([a, b], table) => [
        [...a, ...[...table.rows[0].cells].map((cell) => `"${cell.textContent}"`)],
        [...b, ...[...table.rows[1].cells].map((c) => getComputedStyle(c, '::before').content)],
        ], [[], []])"""
    )
    assert labels == headings
    assert {'"Corrected p"', '"<b>x</b> "'} <= set(labels)

    pictures = page.evaluate(
        """[...document.querySelectorAll('.picture')].map(({ children: [box, cue] }) => [
        box.firstChild.width / box.firstChild.naturalWidth,
        box.scrollWidth > box.clientWidth, cue.clientHeight > 10])"""
    )
    for zoom, scrolls, says_so in pictures:
        assert zoom * 7 * 96 / 72 > 8, "a 7 pt label, in pixels"
        assert scrolls == says_so
    viewer = "document.querySelector('#viewer svg').getScreenCTM().a"
    assert page.until(lambda: page.evaluate(viewer) > 0.99, "the viewer's labels at full size")


@in_every_browser
def test_the_navigation_stays_in_view(page):
    for size in (TABLET, PHONE):
        page.resize(*size)
        for anchor in ("#methods", "#data"):
            page.evaluate(f"document.querySelector(\"a[href='{anchor}']\").click()")
            bar, heading = (
                page.evaluate(f"document.querySelector('{each}').getBoundingClientRect().toJSON()")
                for each in ("nav", f"{anchor} h2")
            )
            assert 0 == bar["top"] < bar["bottom"] <= heading["top"] < size[1] / 2
