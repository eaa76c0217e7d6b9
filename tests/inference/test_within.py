"""Hierarchical fits of sessions and conditions."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm

from deltarule.errors import InputError
from deltarule.inference import fit_hierarchical, log_posterior, simulate_study
from deltarule.inference.hierarchical.implied import implied_reliability
from deltarule.inference.hierarchical.layout import Cells
from deltarule.inference.hierarchical.population_terms import population_terms
from deltarule.inference.hierarchical.within import Factor
from deltarule.models import get_model
from deltarule.paradigms import get_task
from deltarule.study import UNIT

MODEL = get_model("rw1")
SPLIT = get_model("rw1", split={"learning_rate": "drug"})
PEOPLE = 24


def visits(task, people, trials):
    """Two sessions, each with a block on the drug and one off it. Every fourth person came once."""
    labels = [f"p{number}" for number in range(people)]
    groups = ["young", "old"] * (people // 2)
    parts = []
    for seed, (session, drug) in enumerate((s, d) for s in "12" for d in ("placebo", "active")):
        study = get_task(task).design(labels, seed=seed, trials=trials, groups=groups)
        block = study.data["block"] + 100 * (seed % 2)
        parts.append(study.data.assign(session=session, drug=drug, block=block))
    data = pd.concat(parts).assign(number=lambda rows: rows["participant"].str[1:].astype(int))
    data = data[(data["number"] % 8 > 1) | (data["session"] == "1")]
    data = data.sort_values(["number", "session"], kind="stable", ignore_index=True)
    return replace(study, data=data)


@pytest.fixture(scope="module")
def study():
    """The drug adds 0.3 to the young's rate, and nothing to the old's. Sessions change nothing."""
    design = visits("effort", PEOPLE, 16)
    units = design.data.drop_duplicates(["participant", "session"]).assign(condition="all")
    rate = np.random.default_rng(0).uniform(0.15, 0.45, PEOPLE)[units["number"]]
    rates = {"placebo": rate, "active": rate + 0.3 * (units["group"] == "young")}
    values = units[UNIT].assign(**{f"learning_rate[{drug}]": r for drug, r in rates.items()})
    return simulate_study(design, SPLIT, values)


@pytest.fixture(scope="module")
def fit(study):
    return fit_hierarchical(study, MODEL, within=["drug", "session"])


def test_effects_and_interactions_are_in_the_parameters_units(fit):
    rows = fit.population.set_index("term")
    effects = {
        "drug: active - placebo": 0.15,
        "session: 2 - 1": 0,
        "young - old": 0.15,
        "drug x group: (active - placebo) x (young - old)": 0.3,
        "drug x session: (active - placebo) x (2 - 1)": 0,
        "session x group: (2 - 1) x (young - old)": 0,
        "drug x session x group: (active - placebo) x (2 - 1) x (young - old)": 0,
    }
    tested = rows.dropna(subset="p")
    assert fit.converged and set(tested.index) == set(effects) and rows.index.is_unique
    for term, true in effects.items():
        row = rows.loc[term]
        assert abs(row["estimate"] - true) < 0.75 * (row["high"] - row["low"]) < 0.25, term
    assert (tested["p"] < 0.05).equals(tested["low"] * tested["high"] > 0)
    about = ["kind", "factor", "across", "level", "reference", "difference"]
    assert list(rows.loc["drug x group: (active - placebo) x (young - old)", about]) == [
        *("interaction", "drug x group", "group", "young", "old", "drug (active - placebo)")
    ]


def test_someone_who_missed_a_session_counts_with_the_one_they_have(fit):
    assert (fit.fits["status"] == "ok").all()
    assert fit.fits.groupby("participant").size().value_counts().to_dict() == {2: 18, 1: 6}
    assert fit.values.columns[3:].tolist() == ["learning_rate[active]", "learning_rate[placebo]"]
    terms = 2 * 4 + 4  # two groups' means of four coefficients, and their SDs
    assert fit.evidence["integrated_bic"][0] == pytest.approx(
        -2 * fit.fits["log_likelihood"].sum() + terms * np.log(fit.fits["n_trials"].sum())
    )


def test_without_within_a_person_has_one_value_for_all_sessions(study):
    fit = fit_hierarchical(study, MODEL)
    assert (fit.values.groupby("participant")["learning_rate"].nunique() == 1).all()
    assert fit.pooled.design.degrees_of_freedom == PEOPLE - 2 and fit.reliability.empty


@pytest.mark.slow
def test_the_evidence_of_a_person_with_two_sessions_agrees_with_quadrature(study):
    fit = fit_hierarchical(study, MODEL, within="session")
    grid, population = np.linspace(-4, 4, 161), fit.pooled.population
    for number in (1, 2):  # an old person who came once, and a young one who came twice
        rows = study.data[study.data["number"] == number]
        copies = pd.concat([rows.assign(participant=str(n)) for n in range(len(grid))])
        rates = fit.pooled.design.layout.parameters[0].axes.value(expit(grid))
        values = pd.DataFrame(
            {"participant": copies["participant"].unique(), "learning_rate": rates}
        )
        found = log_posterior(replace(study, data=copies.reset_index(drop=True)), MODEL, values)
        scores = found["log_likelihood"].to_numpy().reshape(len(grid), -1).T
        first, second = np.meshgrid(grid, grid, indexing="ij")
        centre, sd = population[number % 2], np.exp(population[-1])
        joint = norm.logpdf((first + second) / 2, centre[0], sd[0]) + scores[0][:, None]
        joint += norm.logpdf(first - second, centre[1], sd[1]) + scores[1:].sum(axis=0)
        reported = fit.fits.loc[fit.fits["participant"] == f"p{number}", "log_likelihood"].sum()
        assert reported == pytest.approx(logsumexp(joint, b=0.05**2), abs=0.2)


@pytest.mark.slow
def test_levels_fitted_by_units_give_what_a_split_gives(study, fit):
    by_units = fit_hierarchical(replace(study, by="drug"), MODEL, within=["drug", "session"])
    assert set(by_units.parameters["condition"]) == {"active", "placebo"}
    one, other = fit.population, by_units.population
    assert one["term"].equals(other["term"])
    assert (abs(one["estimate"] - other["estimate"]) < (one["high"] - one["low"]) / 6).all()


def test_what_a_population_implies_agrees_with_people_drawn_from_it(fit):
    population = fit.pooled.population.copy()
    population[-1] = np.log([0.8, 0.5, 0.9, 0.4])
    population[:2, 2] = 0.7  # everyone changes between the sessions
    pooled = replace(fit.pooled, population=population)
    like = pd.Series(["p2", "p3"] * 20_000).rename(index=str)
    wide = pooled.draw(like, np.random.default_rng(0)).pivot(
        index="participant", columns="session", values=list(pooled.names)
    )
    active, placebo = (wide[name].to_numpy() for name in pooled.names)
    drawn = {
        each.term.term: each.values[0] for each in population_terms(population[None], pooled.design)
    }
    effect = (active - placebo).mean(axis=1)
    assert drawn["drug: active - placebo"] == pytest.approx(effect.mean(), abs=0.003)
    assert drawn["sd: drug: active - placebo"] == pytest.approx(effect.std(), rel=0.03)
    assert drawn["mean: drug=active, session=2"] == pytest.approx(active[:, 1].mean(), abs=0.004)
    implied = implied_reliability(population[None], pooled.design, pooled.units).iloc[0]
    (first, shared), (_, second) = np.cov(active.T)
    change = np.diff(active).mean()
    assert implied["joint_consistency"] == pytest.approx(2 * shared / (first + second), abs=0.02)
    assert implied["joint"] == pytest.approx(2 * shared / (first + second + change**2), abs=0.02)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_no_level_is_special(count):
    cells = Cells(
        "rate", MODEL.declared["learning_rate"], (Factor("f", tuple("abcde"[:count])),), 0
    )
    for one, other in combinations(cells.contrasts, 2):
        assert np.linalg.norm(one - other) == pytest.approx(1)
    assert cells.contrasts.mean(axis=0) == pytest.approx(np.eye(count)[0])


@pytest.mark.parametrize(
    ("change", "within", "message"),
    [
        ({}, "drugs", "drug"),
        ({}, "group", "nobody has more than one group"),
        ({}, "trial", "the limit is 12"),
        ({"drug": lambda d: d["drug"].mask(d.index == 3)}, "drug", "empty on some trials"),
        ({"copy": lambda d: d["drug"]}, ["drug", "copy"], "for 0 with drug=active, copy=placebo"),
        ({"drug": lambda d: d["drug"].mask(d["group"] == "old", "active")}, "drug", "each group"),
    ],
)
def test_effects_that_the_data_cannot_give_are_refused(study, change, within, message):
    data = study.data.assign(trial=study.data.index).assign(**change)
    with pytest.raises(InputError, match=message):
        fit_hierarchical(replace(study, data=data), MODEL, within=within)


def test_levels_fitted_apart_need_an_effect(study):
    with pytest.raises(InputError, match=r"--within drug.*--split"):
        fit_hierarchical(replace(study, by="drug"), MODEL)


@pytest.mark.slow
def test_em_and_nuts_agree_on_choices():
    model, design = get_model("q1"), visits("reversal", 16, 40)
    units = design.data.drop_duplicates(["participant", "session"]).assign(condition="all")
    firmness = np.random.default_rng(0).lognormal(1.5, 0.3, 16)[units["number"]]
    firmness = firmness * np.where(units["session"] == "1", 0.6, 1.4)
    values = units[UNIT].assign(learning_rate=0.4, inverse_temperature=firmness)
    study = simulate_study(design, model, values)
    study = replace(study, data=study.data.assign(group="all"), groups=())
    em, nuts = (
        fit_hierarchical(study, model, method=method, within="inverse_temperature=session")
        for method in ("em", "nuts")
    )
    assert em.converged and nuts.converged
    one, other = (each.population.query("kind != 'sd'") for each in (em, nuts))
    assert (abs(one["estimate"] - other["estimate"]) < (one["high"] - one["low"]) / 6).all()
    (effect,) = other.query("kind == 'within'").itertuples()
    assert effect.parameter == "inverse_temperature" and 0 < effect.low < 3.7 < effect.high
    assert list(nuts.posterior["posterior"]["cell"])[1] == "inverse_temperature[session=2]"
