"""A model with choices of its own runs beside the same model without them."""

from contextlib import nullcontext

import pandas as pd
import pytest

import deltarule as dr
from deltarule.analysis.asymmetry import asymmetries
from deltarule.cli import execute
from deltarule.models import get_models
from deltarule.workflow.fit import Candidates
from deltarule.workflow.job import Job

SPLIT = "fixed-rate --split learning_rate=noise_sd --name by-noise"
OWN = """
import deltarule as dr

@dr.learner(gain=dr.Parameter(0, 1))
def mine(params, state, trial):
    return {"belief": trial.prediction + params.gain * trial.outcome}
"""


@pytest.fixture(scope="module")
def study():
    """The first block has a learning rate of 0.3, and the second one of 0.7."""
    blocks = [
        dr.simulate(model="fixed-rate", participants=6, trials=40, set={"learning_rate": rate})
        .study.data.assign(block=block, noise_sd=noise)
        .assign(trial=lambda data: data.groupby("participant").cumcount() + 1)
        for block, noise, rate in ((1, 25, 0.3), (2, 10, 0.7))
    ]
    columns = ["participant", "block", "trial", "noise_sd", "prediction", "outcome"]
    return dr.read(pd.concat(blocks)[columns].sort_values(columns[:3]), scale=(0, 300))


@pytest.mark.parametrize(
    ("text", "name", "keywords"),
    [
        ("q1 --free lapse", "q1 (lapse free)", {"free": ["lapse"]}),
        ("q1  --fix=lapse=0.1", "q1 (lapse = 0.1)", {"fix": {"lapse": 0.1}}),
        (
            "q1+sticky --split stickiness=cue type --bound stickiness=-1:1",
            "q1+sticky (stickiness by cue type, stickiness from −1 to 1)",
            {"split": {"stickiness": "cue type"}, "bound": {"stickiness": (-1, 1)}},
        ),
        (
            "rw1-floor --name my model --prior learning_rate=0.5:0.1",
            "my model",
            {"prior": {"learning_rate": (0.5, 0.1)}},
        ),
    ],
)
def test_flags_after_a_model_mean_what_the_keywords_do(text, name, keywords):
    typed, original = dr.get_model(text), text.split()[0]
    assert typed.name == name
    assert vars(typed) == vars(dr.get_model(original, name=name, **keywords))
    assert dr.get_model(original, **keywords).name == original


@pytest.mark.parametrize(
    ("specs", "for_all", "message"),
    [
        (["q1 --spilt lapse=drug"], {}, "Did you mean '--split'"),
        (["q1 --free"], {}, "--free needs a value"),
        (["q1 --fix lapse"], {}, "Write it like --fix"),
        (["q1 --free stickiness", "q1+sticky"], {}, "Unknown parameter 'stickiness'"),
        (["q1 --name a --name b"], {}, "--name is given twice"),
        (["q1 --name a\tb"], {}, "one line of plain text"),
        (["q1 --free lapse --name q2"], {}, "another, built-in model"),
        (["q1", "q1 --free lapse --name q1"], {}, "Two different models.*--name"),
        (["q1", "q1 --free lapse"], {"fix": {"lapse": 0.1}}, "has its own --free"),
        (["q1", "q1 --fix lapse=0.1"], {"split": {"lapse": "drug"}}, "has its own --fix"),
        (["q1 --fix lapse=0.1"], {"fix": {"lapse": 0.2}}, "has its own --fix"),
    ],
)
def test_mistakes_are_explained(specs, for_all, message):
    with pytest.raises(dr.InputError, match=message):
        get_models(specs, **for_all)


def test_options_outside_the_quotes_still_change_every_model():
    plain, split = get_models(["q1", "q1 --split lapse=drug"], free=["lapse", "forgetting"])
    assert all(model.is_free("forgetting") and model.is_free("lapse") for model in (plain, split))
    assert (list(plain.splits), list(split.splits)) == ([], ["lapse"])


def test_a_users_model_has_variants_wherever_its_file_lies(tmp_path):
    file = tmp_path / "old --fix me" / "models.py"
    file.parent.mkdir()
    file.write_text(OWN, encoding="utf-8")
    plain, fixed = get_models([f"{file}:mine", f"{file}:mine --fix gain=0.5"])
    assert (plain.name, fixed.name) == ("mine", "mine (gain = 0.5)")
    assert plain.is_free("gain")
    assert not fixed.is_free("gain")


def test_a_variant_takes_the_form_of_its_learner_that_the_study_needs(monkeypatch):
    def stop(job, study, models):
        raise LookupError(*((model.name, model.scores) for model in models))

    monkeypatch.setattr(Candidates, "of", stop)
    study = dr.simulate("bandit", participants=2, trials=10)
    models = ["kalman", "kalman --fix inverse_temperature=5 --name firm"]
    with pytest.raises(LookupError) as stopped:
        dr.analyze(study, models, test_model="firm")
    assert stopped.value.args == (("kalman", "choices"), ("firm", "choices"))


def test_only_a_working_memory_with_the_same_learner_controls_for_habit():
    study = dr.read(dr.simulate("bandit", participants=2, trials=10).study.data.assign(drug="a"))
    others = ["q2+sticky --fix stickiness=0", "q2+kernel --split learning_rate_positive=drug"]
    plain, without, *_ = asymmetries(get_models(["q2", *others, "q2+kernel"]), study)
    assert plain["controls"] == without["controls"] == ["q2+kernel"]
    assert without["memory"] is None


@pytest.mark.parametrize(
    ("by_session", "options", "message"),
    [
        (False, {"by": "noise_sd"}, "--by fits each noise_sd apart"),
        (False, {"hierarchical": "em", "within": "noise_sd"}, "--within gives learning_rate"),
        (True, {}, "each session is fitted apart"),
        (True, {"hierarchical": "em", "cross_validate": True}, "and no --cross-validate"),
        (True, {"hierarchical": "em"}, None),
        (False, {}, None),
    ],
)
def test_a_split_that_can_change_no_fit_is_not_compared(study, by_session, options, message):
    data = study.data.assign(session=study.data["block"]) if by_session else study.data
    job = Job.start("fit", model=["fixed-rate", SPLIT], scale=(0, 300), **options)
    with pytest.raises(dr.InputError, match=message) if message else nullcontext():
        assert len(job.models(job.read(data))) == 2


def test_an_empty_by_undoes_the_one_that_a_study_remembers(study):
    remembered = dr.read(study, by="noise_sd")
    assert dr.read(remembered, by=[]).by == "noise_sd"
    assert dr.read(remembered, by="").by is dr.read(remembered, by=[""]).by is None


@pytest.mark.slow
def test_a_variant_goes_through_the_whole_workflow_and_is_loaded_again(study, tmp_path):
    study.data.to_csv(tmp_path / "trials.csv", index=False)
    out, models = tmp_path / "out", ["--model", "fixed-rate", "--model", SPLIT]
    options = ["--test-model", "by-noise", "--recovery", "6", "--scale", "0", "300", "--quiet"]
    options.append("--cross-validate")
    assert execute(["analyze", f"{tmp_path}/trials.csv", *models, *options, f"--out={out}"]) == 0

    results = dr.load(out)
    assert list(results.comparison["model"]) == ["by-noise", "fixed-rate"]
    assert results.run["tested_model"] == "by-noise"
    for table in (results.checks, results.recovery, results.trials):
        assert set(table["model"]) == {"by-noise", "fixed-rate"}
    assert set(results.model_recovery["simulated"]) == {"by-noise", "fixed-rate"}
    medians = results.parameters.groupby("parameter")["estimate"].median()
    assert medians["learning_rate[25]"] == pytest.approx(0.3, abs=0.05)
    assert medians["learning_rate[10]"] == pytest.approx(0.7, abs=0.05)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "The model by-noise was fixed-rate with learning_rate by noise_sd." in page
    assert results.comparison["held_out_log_likelihood"].is_monotonic_decreasing
    assert "On held-out trials by-noise predicts best" in page
    assert "stretches of consecutive trials in 5 folds (6 participants)" in page
    assert "Practical Bayesian model evaluation" in page

    saved = results.fits.set_index(["model", "participant"])["bic"]
    for model in (None, "by-noise"):
        again = dr.check(results, model, repeats=2)
        found = again.fits.set_index(["model", "participant"])["bic"]
        assert list(found) == pytest.approx(list(saved[found.index]))
        assert again.run["variants"] == results.run["variants"]
