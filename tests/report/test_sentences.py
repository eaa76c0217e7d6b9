"""The sentences follow the tables: change a table and the verdict changes with it."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import deltarule as dr
from deltarule.report import attention, findings, write_report
from deltarule.wording import number

BEST, OTHER = "fixed-rate+perseveration", "fixed-rate"
NEITHER = (None, None)


def said(tables, run):
    return " ".join([*findings(tables, run), *attention(tables, run)])


def test_the_findings_are_what_was_planted(tables, results):
    text = said(tables, results.run)
    assert f"Of 2 models, {BEST} describes the data best:" in text
    assert "Random-effects selection agrees" in text
    differs = rf"Under {re.escape(BEST)}, learning_rate differs between the groups [^:]+: "
    assert re.search(differs + r"the medians are [^;]+? and 0\.3\d+ in <b>x</b>\.", text)
    assert f"Under the runner-up, {OTHER}, this holds for learning_rate" in text
    assert "exploratory" in text
    assert re.search(f"{OTHER} misses on [^.;]*perseveration", text)
    assert "hardly followed" not in text


def test_verdicts_use_the_corrected_p(tables, results):
    tables["tests"] = tables["tests"].assign(p=0.001, p_adjusted=0.2)
    text = said(tables, results.run)
    assert "differs between" not in text
    assert (
        "No measure was found to differ between the groups (smallest corrected p = 0.200)" in text
    )


@pytest.mark.parametrize(
    ("question", "term", "sides", "effect", "expected"),
    [
        ("covariate", "age", NEITHER, -1, "falls with age"),
        ("sessions", "2 - 1", ("2", "1"), 1, "is higher in session 2 than in session 1"),
        (
            "conditions",
            "loud - soft",
            ("loud", "soft"),
            -1,
            "tends to be lower in loud than in soft",
        ),
        ("conditions", "a - b - c", ("a - b", "c"), 1, "tends to be higher in a - b than in c"),
        ("baseline", "0.5", NEITHER, 1, "is above 0.5"),
    ],
)
def test_effects_are_told_the_right_way_round(
    tables, results, question, term, sides, effect, expected
):
    row = tables["tests"].query("model == '' and measure == 'learning_rate'")[:1]
    row = row.assign(question=question, term=term, effect_size=effect, p_adjusted=0.01)
    tables["tests"] = row.assign(first=sides[0], second=sides[1])
    assert f"Learning rate {expected}" in said(tables, results.run)


def test_disagreement_about_the_model_is_stated(tables, results):
    comparison = tables["comparison"]
    flipped = 1.0 * (comparison["model"] == OTHER)
    everyone, one_group = (comparison["group"] == group for group in ("all", "=1+1"))
    for column in ("exceedance", "protected_exceedance"):
        comparison.loc[everyone, column] = flipped
    comparison.loc[one_group, "difference"] = 1 - flipped
    text = said(tables, results.run)
    assert f"Random-effects selection disagrees: it prefers {OTHER}" in text
    assert f"{OTHER} wins in =1+1" in text.partition("by summed BIC, ")[2].partition(";")[0]


def test_poor_recovery_is_marked_wherever_the_parameter_is_tested(tables, results, tmp_path):
    tables["recovery"]["recovers"] = tables["recovery"]["parameter"] != "learning_rate"
    assert "learning_rate (poorly recovered)" in said(tables, results.run)
    page = write_report(tables, results.run, tmp_path).read_text(encoding="utf-8")
    section = page[page.index('<section id="parameters"') : page.index('<section id="predictive')]
    assert "<td>learning_rate †</td>" in section
    assert "<td>learning_rate</td>" not in section
    assert "Learning rate †" in (tmp_path / "figures/parameters.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("circular", [False, True])
def test_attention_names_people_left_out_or_not_following(tables, results, circular):
    data, fits = tables["data"], tables["fits"]
    data.loc[data["participant"] == "5", "prediction"] = 150
    fits.loc[fits["participant"] == "7", "status"] = "too few trials"
    run = results.run | {"scale": results.run["scale"] | {"circular": circular}}
    text = said(tables, run)
    assert "1 participant hardly followed the outcomes" in text
    assert "prediction): 5." in text
    assert "Fits failed for 1 participant: 7 (too few trials)" in text


def test_a_contrast_carries_the_mark_that_the_tests_give_it(tables, results):
    row = tables["tests"].query(f"model == '{BEST}'")[:1]
    tables["tests"] = row.assign(
        measure="a - b", question="contrast", effect_size=1, p_adjusted=0.01, recovers=False
    )
    assert "a - b (poorly recovered) tends to be above zero" in said(tables, results.run)


def test_the_warnings_need_attention_whatever_their_words(tables, results):
    notes = ["The column a is called “left out”.", "Check the units."]
    flags = attention(tables, results.run | {"notes": notes, "warnings": notes[1:]})
    assert [note in flags for note in notes] == [False, True]


def as_hierarchical(tables, run):
    """With the individual fits' tests left in, which the report must not show."""
    tables["population"] = pd.DataFrame(
        [["mean: =1+1", 0.7, 0.6, 0.8, np.nan], ["age", -0.2, -0.3, -0.1, 0.001]],
        columns=["term", "estimate", "low", "high", "p"],
    ).assign(model=BEST, parameter="learning_rate", kind=["mean", "covariate"])
    sides = dict.fromkeys(["factor", "across"], ("", "age")) | {"group": ["=1+1", ""]}
    tables["population"] = tables["population"].assign(
        **sides, level="", reference="", difference=""
    )
    tables["diagnostics"] = pd.DataFrame({"model": BEST, "name": ["largest R-hat"], "value": 1.37})
    return run | {"hierarchical": "nuts"}


def test_hierarchical_effects_come_from_the_population(tables, results):
    text = said(tables, as_hierarchical(tables, results.run))
    assert (
        "the population mean of learning_rate falls with age, by 0.200 a unit (95% interval 0.100 "
        "to 0.300; corrected p = 0.001)" in text
    )
    assert f"Under {BEST}, learning_rate is" not in text


def test_a_fit_that_did_not_converge_shows_diagnostics_and_no_results(tables, results, tmp_path):
    run = as_hierarchical(tables, results.run) | {"unconverged": [BEST]}
    page = write_report(tables, run, tmp_path).read_text(encoding="utf-8")
    assert f"The hierarchical fit of {BEST} did not converge" in page
    assert "1.370" in page
    assert "falls with age" not in page
    assert "perseveration_midpoint" not in page.partition('<section id="methods"')[0]


@pytest.mark.slow
def test_the_sentences_import_no_matplotlib():
    code = "import sys, deltarule.report.page; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("value", "text"), [(0.9996, "1.00"), (999.7, "1,000"), (-0.05, "−0.0500"), (np.inf, "∞")]
)
def test_numbers_at_the_edges(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("groups", "early", "late"),
    [("ab", "early", "late"), ("abc", "early", "late"), ("ab", "x", "x - x")],
)
def test_an_interaction_names_the_conditions_and_not_the_groups(groups, early, late):
    study = dr.simulate("bandit", "q1", 10, trials=20, groups={name: {} for name in groups}).study
    data = study.data.assign(condition=np.where(study.data["trial"] > 10, late, early))
    is_right = (data["group"] == "a") == (data["condition"] == late)
    data["choice"] = data["best_option"].where(
        is_right, data["best_option"].map({"A": "B", "B": "A"})
    )
    results = dr.describe(replace(study, data=data))
    tests = results.tests.query("measure == 'accuracy'")
    told = " ".join(findings({**results.tables, "tests": tests}, results.run))
    how = (
        "is higher in a than in b, by 2 " if groups == "ab" else "[^:]+: the medians are 1 in a, −1"
    )
    assert re.search(rf"change in accuracy \({late} - {early}\) {how}", told)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_asymmetry_says_so_if_its_medians_go_the_other_way(tables, results, sign):
    pair = {"first": "motor_noise", "second": "learning_rate"}  # the first is far higher
    contrast = {"question": "contrast", "measure": " - ".join(pair.values()), "groups": "all"}
    row = tables["tests"].query("model == @BEST")[:1]
    row = row.assign(**pair, **contrast, effect_size=sign * 0.5, p_adjusted=0.01)
    tables["tests"] = pd.concat([tables["tests"], row], ignore_index=True)
    about = {"model": BEST, "pairs": [pair.values()], "controls": [], "memory": "habit"}
    text = said(tables, results.run | {"asymmetries": [about | {"contrasts_alone": False}]})
    expected = "above learning_rate (" if sign > 0 else "below learning_rate (by the ranks"
    assert f"motor_noise is {expected}" in text
    assert ("though with medians" in text) == (sign < 0)
