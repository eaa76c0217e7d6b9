import numpy as np
import pandas as pd
import pytest
from small_studies import people_with
from statsmodels.stats.multitest import multipletests

from deltarule.analysis.group_tests import run_tests
from deltarule.analysis.primary import mark_primary, mark_with_effects, refuse_unknown_primary
from deltarule.errors import InputError


def table_of(model, *names, conditions=("all",), exploratory=False):
    """The tests of three groups and a covariate."""
    rng, groups = np.random.default_rng(len(model)), np.repeat(list("abc"), 9)
    age, parts = rng.uniform(8, 80, 27), []
    for condition in conditions:
        values = {name: rng.normal(groups == "a") for name in names}
        long, study = people_with(groups, age, condition=condition, **values)
        parts.append(long)
    options = {"family": model or "measures", "model": model, "exploratory": exploratory}
    if "noise[x]" in names:
        options["contrasts"] = [("noise[y]", "noise[x]")]
        options["splits"] = {"noise": pd.DataFrame({"cue": ["x", "y"]}, ["noise[x]", "noise[y]"])}
    return run_tests(pd.concat(parts), study, **options)


def holm(p):
    return pytest.approx(multipletests(p, method="holm")[1])


@pytest.fixture(scope="module")
def tests():
    parts = [
        table_of("", "rate", "error", conditions=("all", "loud", "soft")),
        table_of("best", "rate", "noise[x]", "noise[y]", exploratory=True),
    ]
    return pd.concat(parts, ignore_index=True)


def primary_of(tests, *names, **options):
    return mark_primary(tests, names, **options).query("primary")


def test_the_named_tests_of_everyone_are_one_family_and_the_rest_explore(tests):
    marked = mark_primary(tests, ["error", "parameter:rate"])
    primary = marked.query("primary")
    assert primary[["model", "measure", "question", "exploratory"]].to_numpy().tolist() == [
        ["", "error", "groups", False],
        ["", "error", "covariate", False],
        ["", "error", "factor", False],
        ["", "error", "factor", False],
        ["best", "rate", "groups", True],
        ["best", "rate", "covariate", True],
    ]
    assert set(primary["family"]) == {"primary"}
    assert marked.query("not primary")["exploratory"].all()
    for _, family in marked.groupby("family"):
        assert family["p_adjusted"].to_numpy() == holm(family["p"])


def test_without_names_nothing_changes(tests):
    pd.testing.assert_frame_equal(mark_primary(tests, []), tests)
    assert not tests["primary"].any()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rate", {("", "rate"), ("best", "rate")}),
        ("measure:rate", {("", "rate")}),
        ("noise[x]", {("best", "noise[x]")}),
        ("noise[y]:noise[x]", {("best", "noise[y] - noise[x]")}),
        ("noise", {("best", "noise")}),
    ],
)
def test_what_a_name_stands_for(tests, name, expected):
    primary = primary_of(tests, name)
    assert set(zip(primary["model"], primary["measure"], strict=True)) == expected


def test_a_value_fitted_by_condition_is_primary_on_its_mean_over_them():
    tests = table_of("best", "rate", conditions=("loud", "soft"))
    assert list(primary_of(tests, "rate", questions=["groups"])["condition"]) == ["all"]


def test_the_runner_up_is_held_to_the_same_standard_and_joins_no_family(tests):
    second = table_of("second", "rate", "other")
    marked = mark_primary(pd.concat([tests, second]), ["rate"], runner_up="second")
    pd.testing.assert_frame_equal(marked.query("primary"), primary_of(tests, "rate"))
    had_it_won = primary_of(pd.concat([tests.query("model == ''"), second]), "rate")
    repeats = marked.query("family == 'primary, under second'")
    assert list(repeats["p_adjusted"]) == list(had_it_won.query("model != ''")["p_adjusted"])


def test_population_effects_are_corrected_with_the_primary_measures(tests):
    population = pd.DataFrame(
        {
            "model": "best",
            "parameter": np.repeat(["bias", "noise"], 3),
            "term": ["mean", "a - b", "age"] * 2,
            "p": [np.nan, 0.001, 0.3, np.nan, 0.01, 0.02],
        }
    )
    marked, effects = mark_with_effects(tests.query("model == ''"), population, ["error", "bias"])
    assert list(effects["primary"]) == [True, True, False, False]
    family = pd.concat([marked.query("primary"), effects.query("primary")])
    assert len(family) == 6
    assert family["p_adjusted"].to_numpy() == holm(family["p"])
    assert list(effects["p_adjusted"][2:]) == [0.02, 0.02]


@pytest.mark.parametrize("name", ["eror", "parameter:error", "measure:rate", 3])
def test_an_unknown_name_is_refused(name):
    with pytest.raises(InputError, match=r"Unknown --primary.*Choose from: error, rate"):
        refuse_unknown_primary([name], ["error"], ["rate"])
