"""The report in Chromium, with no network."""

import shutil

import numpy as np
import pytest
from browsers import PHONE
from selenium.webdriver.support.select import Select

OVERFLOWING = """[document.documentElement, ...document.querySelectorAll('.table .scroll')]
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
    assert not any("x" in bold for bold in texts(page, "b"))
    assert not page.all("img[src=x]")
    first = results.data["participant"].iloc[0]
    assert texts(page, "option")[0] == f"{first}, session 1"


def test_the_viewer_draws_the_chosen_person_against_the_model(page, results):
    Select(page.find("select")).select_by_visible_text("3, session 1")
    page.driver.find_element("xpath", "//button[contains(., 'Next')]").click()
    chosen = "participant == '3' and session == '2'"
    trials = results.trials.query(f"{chosen} and model == '{results.run['tested_model']}'")

    def drawn(colour):
        path = page.find(f"#viewer path[stroke='{colour}']").get_dom_attribute("d")
        points = path.replace("h0", "").replace("h18", "").replace("L", "M").split("M")[1:]
        x, y = np.array([point.split() for point in points], float).T
        return x, (262 - y) / 230 * 300

    x, predictions = drawn("#0072B2")
    assert predictions == pytest.approx(results.data.query(chosen)["prediction"], abs=0.2)
    at, beliefs = (values[:-1] for values in drawn("#E69F00"))  # the last point is the legend's
    assert at == pytest.approx(x[1:])
    assert beliefs == pytest.approx(trials["belief"][:-1], abs=0.2)


def test_it_fits_a_screen_a_phone_and_paper(page):
    assert page.evaluate(OVERFLOWING) == []
    page.resize(*PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.use_print_styles()
    page.resize(680, 960)  # A4 within its margins
    assert page.evaluate(OVERFLOWING) == []
    assert not page.find("nav").is_displayed()
    assert page.find("#viewer svg").is_displayed()
