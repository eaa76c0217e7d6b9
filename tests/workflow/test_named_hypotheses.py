"""`primary`, from the call to the saved folder and the report."""

from dataclasses import replace

import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import deltarule as dr
from deltarule.report import findings
from deltarule.report.contents import Contents
from deltarule.workflow.fit import Candidates

MODELS = ["fixed-rate+perseveration", "fixed-rate"]
GROUPS = {"slow": {"learning_rate": 0.3}, "fast": {"learning_rate": 0.7}}
WEIGHT = "update ~ prediction_error"


@pytest.fixture(scope="module")
def study():
    return dr.simulate(model=MODELS[0], participants=12, trials=100, groups=GROUPS).study


def said(results):
    return " ".join(findings(results.tables, results.run))


def holm(p):
    return pytest.approx(multipletests(p, method="holm")[1])


def test_effort_measures_share_the_measures_family(study):
    data = study.data.assign(effort=study.data["outcome"])
    results = dr.describe(replace(study, data=data, paradigm="rating"))
    tests = results.tests.query("question == 'groups'").set_index("measure")
    assert set(tests.loc[["optimism_bias", "mean_effort"], "family"]) == {"measures: groups"}


def test_describe_corrects_a_measure_and_a_weight_together(study):
    results = dr.describe(study, primary=["learning_rate", "perseveration", WEIGHT])
    primary = results.tests.query("primary")
    assert set(primary["measure"]) == {"learning_rate", "perseveration", WEIGHT}
    assert list(primary["p_adjusted"]) == holm(primary["p"])
    assert (results.tests["exploratory"] != results.tests["primary"]).all()
    named, _, rest = said(results).partition("Primary: ")[2].partition("Exploratory: ")
    assert "learning rate is higher in fast than in slow" in named
    assert "no effect was found for perseveration [groups]" in named
    assert rest
    assert "Exploratory: learning rate" not in said(results)


@pytest.mark.slow
def test_a_measure_and_a_parameter_of_one_name_both_count_and_it_is_said(study, tmp_path, caplog):
    folder = dr.analyze(study, MODELS, primary="learning_rate", recovery=0).save(tmp_path / "out")
    assert "--primary parameter:learning_rate" in caplog.text
    results = dr.load(folder)
    assert results.run["options"]["primary"] == ["learning_rate"]
    primary = results.tests.query("primary").fillna({"model": ""})
    assert primary[["model", "exploratory"]].to_numpy().tolist() == [["", False], [MODELS[0], True]]
    assert list(primary["p_adjusted"]) == holm(primary["p"])
    text = said(results)
    assert "Both the model-free measure learning_rate and the parameter" in text
    assert f"Primary: under {MODELS[0]}, learning_rate is higher in fast" in text
    assert "this holds for learning_rate" in text
    assert "Even the primary tests of parameters are exploratory, as the model was chosen" in text
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert ">primary<" in page
    assert ">primary, in a model chosen on these data<" in page


def test_a_contrast_in_a_model_named_beforehand_is_confirmatory(study):
    pair = ("learning_rate", "update_noise")
    options = {"test_model": MODELS[1], "contrast": [pair], "recovery": 0}
    results = dr.analyze(study, MODELS[1], primary=":".join(pair), **options)
    assert set(results.tests.query("not exploratory")["measure"]) == {" - ".join(pair)}


def test_population_effects_join_the_family(study):
    names = ["perseveration", "parameter:learning_rate"]
    results = dr.analyze(study, MODELS[1], hierarchical="em", primary=names, recovery=0)
    effects = Contents(results.tables, results.run).effects
    family = pd.concat([results.tests.query("primary"), effects.query("primary")])
    assert list(family["measure"]) == ["perseveration", "learning_rate"]
    assert list(family["p_adjusted"]) == holm(family["p"])
    assert "Primary: under fixed-rate, the population mean of learning_rate is" in said(results)
    saved = results.population.dropna(subset="p")
    for column in ("p_adjusted", "primary"):
        assert list(saved[column]) == list(effects[column])


def test_a_name_without_a_test_is_reported(study):
    results = dr.describe(study.data.assign(group="all"), scale=(0, 300), primary="perseveration")
    assert "There is no test of perseveration" in said(results)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("learning_rat", {}),
        ("update_noise", {"fix": {"update_noise": 5}}),
        ("perseveration_midpoint", {"test_model": MODELS[1]}),
        ("learning_rate:update_noise", {}),
    ],
)
def test_a_name_that_cannot_be_tested_is_refused_before_any_fit(study, monkeypatch, name, options):
    monkeypatch.delattr(Candidates, "of")
    with pytest.raises(dr.InputError, match="Unknown --primary"):
        dr.analyze(study, MODELS, primary=[name], **options)
