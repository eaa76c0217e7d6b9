"""The methods text says what the run did: an option that changes a result changes the text."""

import re

import numpy as np
import pandas as pd
import pytest

import deltarule as dr
from deltarule.inference.hierarchical import nuts
from deltarule.inference.search.multistart import default_starts
from deltarule.options import FitOptions
from deltarule.report.contents import Contents
from deltarule.report.page import Bullets, Heading
from deltarule.report.references import REFERENCES
from deltarule.report.sections import methods
from deltarule.workflow.job import Job
from deltarule.workflow.migration import migrated_record
from deltarule.workflow.summary import filled

BEST, OTHER = "fixed-rate+perseveration", "fixed-rate"


def text_of(results, tables=None, run=None):
    blocks = methods.blocks(Contents(tables or filled(results.tables), run or results.run))
    parts = [
        " ".join(b.items) if isinstance(b, Bullets) else b.text if isinstance(b, Heading) else b
        for b in blocks
    ]
    text = " ".join(filter(None, parts))
    body = text.partition(" References ")[0]
    for citation in re.findall(r"(?:\(|; (?:published as )?)([A-Z][^();]*, \d{4})(?=[;)])", body):
        assert REFERENCES[citation] in text
    assert not re.search(r"\b(nan|None)\b", body)
    return body


@pytest.fixture(scope="module")
def small(lab_data):
    data = lab_data.query("session == 1").groupby("group").head(160)
    return data.assign(half=np.arange(len(data)) % 40 // 20, other=data["outcome"] / 2)


def described(small, **options):
    return text_of(dr.describe(small, **{"scale": (0, 300)} | options))


def fitted(small, **options):
    return text_of(dr.fit(small, OTHER, scale=(0, 300), **options))


READING = {
    "column": ({"outcome": "other"}, "outcome: other"),
    "scale": ((0, 400), "from 0 to 400"),
    "outcome_scale": ((0, 600), "may lie from 0 to 600"),
    "paradigm": ("rating", "optimism bias"),
    "circular": (True, "the turn nearest half the prediction error"),
    "noise_sd": (12, "noise_sd: 12 throughout"),
    "resolution": (0.5, "steps of 0.5"),
    "participants_file": (pd.DataFrame({"participant": ["2"], "iq": [99]}), "iq"),
    "covariate": (["age"], "Each covariate (age)"),
    "exclude": (["3", "10"], "Excluded as asked: 3, 10."),
    "by": ("half", "each level of half"),
    "response_after_outcome": (True, "given after its row's outcome"),
    "parametric": (True, "ANOVA"),
}
FITTING = {
    "fix": ({"lapse": 0.05}, "lapse = 0.05"),
    "free": (["lapse"], "lapse (0 to 0.5)"),
    "bound": ({"learning_rate": (0.1, 0.9)}, "learning_rate (0.1 to 0.9)"),
    "prior": ({"learning_rate": (0.4, 0.2)}, "Gaussian prior with mean 0.4 and SD 0.2"),
    "split": ({"learning_rate": "half"}, "learning_rate by half"),
    "starts": (3, "3 at first and at most 42 in all"),
    "hierarchical": ("em", "importance samples"),
    "cross_validate": (True, "Only the scoring was held out"),
    "seed": (7, "random seed 7"),
    "latents_at": ("pooled", "medians of the estimates"),
}
OF_FILES = {"sheet": "day 2", "bids_task": "cannon", "decimal": ",", "encoding": "cp1252"}
OF_FILES["outcome_units"] = "same"


@pytest.fixture(scope="module")
def plain(small):
    return described(small) + fitted(small)


def test_every_shared_option_is_covered_here_or_changes_no_result():
    covered = {*READING, *FITTING, *OF_FILES, "groups", "scheduler", "progress", "checkpoint"}
    # The notes or the columns tell of these.
    covered |= {"where", "file_names", "missed", "offered", "confidence_scale"}
    covered.add("within")  # which needs another option, and has a test of its own
    assert set(FitOptions.__annotations__) - {"add_model"} <= covered


@pytest.mark.parametrize("option", READING | FITTING)
@pytest.mark.slow
def test_an_option_changes_the_text(small, plain, option):
    value, expected = (READING | FITTING)[option]
    assert expected in (described if option in READING else fitted)(small, **{option: value})
    assert expected not in plain


@pytest.mark.parametrize("option", OF_FILES)
def test_an_option_for_files_is_named(results, option):
    run = results.run | {"options": {option: OF_FILES[option]}}
    assert f"“{OF_FILES[option]}”" in text_of(results, run=run)


def test_defaults_are_spelled_out(results):
    text, n_free = text_of(results), results.fits.groupby("model")["n_parameters"].max()
    assert "lapse = 0.003" in text
    assert "every participant 10 times" in text
    for model in (BEST, OTHER):
        assert results.run["search"][model]["starts"] == [default_starts(n_free[model])]
        assert f"{default_starts(n_free[model])} at first" in text
    assert f"were repeated under {OTHER}." in text
    unused = [name for name, rule in results.run["rules"].items() if rule not in text]
    tried_again = "realistic_correlation" in results.recovery
    assert unused == ["few_people", *["realistic_range"] * (not tried_again)]
    assert results.run["methods"]["covariates"] in text


def test_a_parameter_that_the_data_cannot_show_is_not_called_free(plain):
    assert re.search(r"not estimated: [^.]*start_bias", plain)
    assert "start_bias (" not in plain


def test_a_hierarchical_fit_claims_no_individual_prior(small):
    text = fitted(small, hierarchical="em", prior={"learning_rate": (0.4, 0.2)})
    assert "mean 0.4" not in text
    assert "Gamma(2, 1)" in text
    assert "Hessian" not in text


@pytest.mark.slow
def test_effects_within_people_are_told(small):
    text = fitted(small, hierarchical="em", within={"learning_rate": "half"})
    assert "Within participants, half moved learning_rate." in text


def test_the_analysis_options_are_told(small):
    options = {"test_model": OTHER, "contrast": [("motor_noise", "update_noise")], "recovery": 0}
    text = text_of(dr.analyze(small, OTHER, scale=(0, 300), **options))
    assert f"{OTHER}, was named beforehand" in text
    assert "contrasts within people: motor_noise - update_noise" in text
    assert "recover" not in text


def test_primary_hypotheses_are_named_with_their_family(small, plain):
    text = described(small, primary="perseveration")
    assert "We named perseveration as primary." in text
    assert "“primary” (1 test)" in text
    assert "primary" not in plain


def test_a_what_if_names_its_values_and_the_seed_of_its_fits(small):
    fit = dr.fit(small, [OTHER, BEST], scale=(0, 300), seed=5)
    text = text_of(dr.check(fit, set={"perseveration_midpoint": -300}, repeats=3))
    assert f"{BEST} had perseveration_midpoint set to −300" in text
    assert f"{OTHER} had" not in text
    assert "3 times" in text
    assert "seed 0 (5 for the fits" in text


def test_the_families_are_those_of_the_table(results, tables):
    tables["tests"] = tables["tests"][:5].assign(family=["mine"] * 3 + ["yours"] * 2)
    assert "families: “mine” (3 tests); “yours” (2 tests)." in text_of(results, tables)


def test_failed_fits_are_counted_with_their_reason(results, tables):
    fits = tables["fits"]
    fits.loc[fits.eval(f"participant == '7' and model == '{OTHER}'"), "status"] = "never moved"
    assert f"Fits under {OTHER} failed for 1 participant (never moved)" in text_of(results, tables)


def test_the_samplers_settings_are_those_of_the_diagnostics(results, tables):
    settings = {"chains": 4, "warmup_per_chain": 400, "draws_per_chain": 1500}
    settings |= {"target_acceptance": 0.95, "max_tree_depth": 8}
    tables["diagnostics"] = pd.DataFrame(
        {"model": BEST, "name": list(settings), "value": list(settings.values())}
    )
    run = results.run | {"hierarchical": "nuts", "rules": {"convergence": "It had to mix."}}
    assert (
        "4 chains, 400 warm-up steps a chain, 1500 kept draws a chain, a target acceptance rate "
        "of 0.95 and a tree depth of at most 8. It had to mix."
    ) in text_of(results, tables, run)


def test_a_sampled_run_records_the_samplers_rule_beside_the_others(results):
    job = Job.start("fit", hierarchical="nuts")
    keys = {"models": [BEST, OTHER], "rules": {"checks": "Kept."}}
    sampled = job.finish(results.study, {}, results.fitted, **keys)
    assert sampled.run["rules"] == {"checks": "Kept.", "convergence": nuts.RULE}
    text = text_of(sampled)
    assert nuts.RULE in text
    assert f"{nuts.CHAINS} chains" in text
    assert "1.02" not in text


def test_a_namesake_is_not_described_as_the_built_in_model(results):
    def told(built_in):
        return text_of(results, run=results.run | {"built_in": built_in})

    best, other = (results.run["built_in"][name] for name in (BEST, OTHER))
    text = told({BEST: {"response": best["response"]}, OTHER: {"response": other["response"]}})
    assert "constant learning rate" not in text
    assert "perseveration is a response rule" in text
    assert f"For {OTHER} we used our own learner." in text
    text = told({BEST: best, OTHER: {"response": other["response"]}})
    assert f"fixed-rate (in {BEST}) is a delta rule" in text


def test_a_format_1_record_claims_only_what_that_release_did(results, tables):
    def migrated(**keys):
        return migrated_record(results.run | {"scores": "updates"} | keys, tables, results.study)

    text = text_of(results, run=migrated())
    assert "half the residual degrees of freedom" in text
    assert "constant learning rate" in text
    assert not re.search("at first|Theil", text)
    sampled = text_of(results, run=migrated(hierarchical="nuts"))
    assert "R-hat ≤ 1.02" in sampled
    assert "Vehtari" not in sampled
    tables["models"] = tables["models"].replace({"parameter": {"learning_rate": "gain"}})
    assert "constant learning rate" not in text_of(results, tables, migrated())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"participants": [3, 4], "set": {"motor_noise": 2}, "parametric": True},
            ["two groups of 3 and 4", "0.2 in one group and 0.8", "motor_noise = 2", "a t test"],
        ),
        (
            {"participants": 5, "ages": (8, 18), "alpha": 0.01, "fix": {"lapse": 0.02}},
            ["5 participants, with ages uniform from 8 to 18", "p < 0.01", "lapse = 0.02"],
        ),
    ],
)
@pytest.mark.slow
def test_power_tells_its_design(options, expected):
    effect = {"learning_rate": (0.2, 0.8)}
    results = dr.power("helicopter", OTHER, effect=effect, trials=40, studies=2, **options)
    text = text_of(results)
    for words in [*expected, "2 whole studies", "40 trials a participant (task: helicopter)"]:
        assert words in text
    assert ("Covariates were tested" in text) == ("ages" in options)
    assert "at first" in text
