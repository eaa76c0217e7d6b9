"""The report's figures, as matplotlib figures from the results."""

import pickle
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib
import matplotlib.figure
import numpy as np
import pandas as pd
import pytest

import deltarule as dr
from deltarule.report import attention
from deltarule.report.key_findings import key_findings
from deltarule.report.svg import svg_of
from deltarule.report.trials import MOST_TICKS, TrialAxis
from deltarule.wording import p_value

pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing from")  # of one group's name


def test_each_figure_of_the_report_is_one_call(report):
    loaded = dr.load(report.parent)
    assert set(loaded.figures) == {path.stem for path in report.parent.glob("figures/*.svg")}
    for name in ("parameters", "model_recovery"):
        plot = loaded.plot(name)
        assert isinstance(plot, matplotlib.figure.Figure)
        assert svg_of(plot) == (report.parent / f"figures/{name}.svg").read_bytes()


def test_a_figure_without_its_caption_says_that_p_is_corrected(results):
    tests = results.tests.query("model == '' and question == 'groups' and condition == 'all'")
    notes = [text.get_text() for panel in results.plot("measures").axes for text in panel.texts[:1]]
    assert notes == [p_value(p, "corrected p") for p in tests["p_adjusted"]]


def test_a_figure_neither_heeds_nor_changes_the_users_settings(results):
    usual = results.plot("model_recovery")._repr_png_()
    with matplotlib.rc_context({"font.size": 30, "ytick.labelsize": 30, "text.usetex": True}):
        before = dict(matplotlib.rcParams.copy().items())
        assert results.plot("model_recovery")._repr_png_() == usual
        assert dict(matplotlib.rcParams.copy().items()) == before


def test_a_figure_can_be_restyled_and_the_next_is_fresh(results, tmp_path):
    plot = pickle.loads(pickle.dumps(results.plot("model_recovery")))
    plot.set_size_inches(3.5, 2)
    plot.axes[0].set_xlabel(r"Chosen at $\alpha$")
    plot.savefig(tmp_path / "mine.svg")
    assert "α" in "".join(ElementTree.parse(tmp_path / "mine.svg").getroot().itertext())
    assert min(plot.get_tightbbox().min) >= 0, "it was laid out again"
    assert results.plot("model_recovery").axes[0].get_xlabel() == "Selected"


@pytest.mark.parametrize("model", ["fixed-rate", "fixed-rate+perseveration"])
def test_a_participant_against_any_fitted_model(results, model):
    plot = results.plot_participant(3, 2, model=model, below="learning_rate")
    chosen = "participant == '3' and session == '2'"
    data, trials = results.data.query(chosen), results.trials.query(f"{chosen} and model == @model")
    outcome, belief, prediction = (line.get_ydata() for line in plot.axes[0].lines)
    assert list(outcome) == list(data["outcome"])
    assert list(prediction) == list(data["prediction"])
    assert belief[1:] == pytest.approx(trials["belief"][:-1])
    assert plot.axes[1].lines[0].get_ydata() == pytest.approx(trials["learning_rate"], nan_ok=True)
    assert plot.axes[0].get_title("left") == "Participant 3, session 2 · Group: <b>x</b>"
    free = results.parameters.query("model == @model")["parameter"].nunique()
    assert len(results.plot("parameters", model).axes) == free


@pytest.mark.parametrize("seed", range(30))
def test_ticks_name_the_trial_that_is_drawn_there(seed):
    rng = np.random.default_rng(seed)
    blocks, length = rng.integers(1, 30), rng.integers(1, 200)
    block, trial = np.indices((blocks, length)).reshape(2, -1)
    trial += 1 + block * [0, length, 1000][seed % 3]
    kept = np.union1d(0, np.flatnonzero(rng.random(len(trial)) < 0.8))
    block, trial = block[kept], trial[kept]
    axis = TrialAxis.of(trial, np.diff(block, prepend=-1) > 0)
    within = np.diff(block) == 0
    assert (np.diff(axis.places) > 0).all()
    assert list(np.diff(axis.places)[within]) == list(np.diff(trial)[within])
    at = dict(zip(axis.places, trial, strict=True))
    assert 1 <= len(axis.ticks) <= MOST_TICKS
    assert all(at.get(place, named) == named for place, named in axis.ticks)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda results: results.plot("parameter"), "Did you mean 'parameters'"),
        (lambda results: results.plot("parameters", "bayes"), "Unknown model 'bayes'"),
        (lambda results: results.plot_participant(99), "no participant '99'"),
        (lambda results: results.plot_participant(3, 5), "Unknown session of 3 '5'"),
        (lambda results: results.plot_participant(3, below="rate"), "Unknown variable 'rate'"),
    ],
)
def test_a_wrong_name_is_refused_with_the_right_ones(results, call, message):
    with pytest.raises(dr.InputError, match=message):
        call(results)


def test_a_notebook_shows_the_findings_and_names_the_figures(results):
    shown = "".join(ElementTree.fromstring(results._repr_html_()).itertext())
    sentences = [text for _, text in key_findings(results._contents())]
    for words in [*sentences, *attention(results.tables, results.run), *results.figures]:
        assert words in shown


@pytest.fixture(scope="module")
def planned():
    effect = {"learning_rate": (0.2, 0.8)}
    return dr.power("helicopter", "fixed-rate", effect=effect, participants=3, trials=40, studies=4)


@pytest.mark.parametrize("sizes", [[10, 15, 20, 25, 30, 200], [20, 100, 101, 102], [20, 40, 80]])
def test_the_ticks_of_power_stay_apart(planned, sizes):
    table = pd.concat([planned.power.assign(participants=size) for size in sizes])
    plot = dr.Results({"power": table}, planned.run).plot("power")
    plot.draw_without_rendering()
    labels = plot.axes[0].get_xticklabels()
    boxes = [label.get_window_extent() for label in labels]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
    assert [int(label.get_text()) for label in labels] == [n for n in sizes if n not in (101, 102)]


@pytest.mark.parametrize(("studies", "flags"), [(4, 1), (99, 1), (100, 0)])
def test_power_from_few_studies_is_flagged(planned, studies, flags):
    run = planned.run | {"power": planned.run["power"] | {"studies": studies}}
    told = attention({"power": planned.power.assign(power=0.75, low=0.3, high=0.95)}, run)
    assert sum("75% could be anything from 30% to 95%" in text for text in told) == flags
