from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from simulated import simulated

from deltarule.inference import fit_hierarchical, fit_model
from deltarule.inference.hierarchical import em, nuts
from deltarule.inference.likelihood.batches import batches
from deltarule.inference.likelihood.sequences import prepare
from deltarule.inference.search.axes import Axes, logistic
from deltarule.models import get_model

MODEL = get_model("rw2")
GROUPS = ["young"] * 20 + ["old"] * 20


@pytest.fixture(scope="module")
def truth():
    means = {"learning_rate_negative": np.repeat([0.15, 0.6], 20)}
    return simulated(MODEL, people=40, trials=24, groups=GROUPS, means=means)


@pytest.fixture(scope="module")
def fit(truth):
    return fit_hierarchical(truth[0], MODEL)


def terms(fit):
    return fit.population.set_index(["parameter", "term"])


def test_a_group_effect_is_found_where_there_is_one(fit):
    real, absent = (
        terms(fit).loc[f"learning_rate_{side}", "young - old"] for side in ("negative", "positive")
    )
    assert fit.converged
    assert real["low"] < -0.45 < real["high"] < 0 and real["p"] < 0.001
    assert absent["low"] < 0 < absent["high"] and absent["p"] > 0.05


def test_pooling_brings_estimates_nearer_the_truth(truth, fit):
    study, values = truth
    names = ["learning_rate_positive", "learning_rate_negative"]
    pooled, alone = (
        ((each.values[names] - values[names]) ** 2).mean(axis=None)
        for each in (fit, fit_model(study, MODEL))
    )
    assert pooled < alone


def test_the_evidence_is_no_bic(fit):
    assert fit.fits[["bic", "aic"]].isna().all(axis=None)
    evidence = fit.evidence.set_index("group")["integrated_bic"]
    assert evidence["all"] == pytest.approx(evidence["young"] + evidence["old"])
    assert evidence["all"] == pytest.approx(-2 * fit.fits["log_likelihood"].sum() + 6 * np.log(960))


@pytest.mark.slow
def test_the_marginal_likelihood_and_its_curvature_agree_with_quadrature(monkeypatch):
    model, found, estimate = get_model("rw1"), [], em.estimate
    study, _ = simulated(model, people=30, trials=16)
    monkeypatch.setattr(
        em, "estimate", lambda *given: found.append((estimate(*given), given[1])) or found[0][0]
    )
    fit = fit_hierarchical(study, model)
    (result, design), grid = found[0], np.linspace(-12, 12, 1201)
    sequences = prepare(study, model)
    (batch,) = batches(sequences, np.arange(30), sequences.free(), 1)
    likelihood = batch.likelihood(np.float64, derivatives=False)
    scores = likelihood(
        np.arange(30).repeat(len(grid)), logistic(np.tile(grid, 30))[:, None]
    ).reshape(30, -1)

    def evidence(population):
        return logsumexp(
            scores + norm.logpdf(grid, population[0], np.exp(population[1])), axis=1, b=0.02
        )

    def log_posterior(step):
        population = result.population + step[:, None]
        return evidence(population).sum() + design.log_prior(population)

    assert fit.fits["log_likelihood"].to_numpy() == pytest.approx(
        evidence(result.population), abs=0.15
    )
    steps = 0.01 * np.eye(2)
    hessian = np.array(
        [
            [
                log_posterior(a + b)
                - log_posterior(a - b)
                - log_posterior(b - a)
                + log_posterior(-a - b)
                for a in steps
            ]
            for b in steps
        ]
    )
    errors = np.sqrt(np.diag(np.linalg.inv(-hessian / 4e-4)))
    assert np.sqrt(np.diag(result.covariance)) == pytest.approx(errors, rel=0.05)
    assert (
        abs(np.array([log_posterior(a) - log_posterior(-a) for a in steps]) / 0.02 * errors) < 0.25
    ).all()
    mean = Axes(sequences.parameters[name] for name in batch.free).moments(
        result.population[0], np.exp(result.population[1])
    )[0]
    assert terms(fit).loc[("learning_rate", "mean"), "estimate"] == pytest.approx(
        mean[0], abs=0.005
    )


@pytest.mark.slow
def test_a_covariates_slope_is_in_the_parameters_units():
    ages = np.linspace(8, 18, 60)
    study, _ = simulated(MODEL, people=60, means={"learning_rate_negative": 0.05 * ages - 0.25})
    data = study.data.assign(age=ages.repeat(40))
    data.loc[data["participant"] == "p0", "age"] = np.nan
    fit = fit_hierarchical(replace(study, data=data, covariates=("age",)), MODEL)
    slope = terms(fit).loc["learning_rate_negative", "age"]
    assert 0 < slope["low"] < 0.05 < slope["high"]
    assert fit.fits["status"][0] == "no value for age"


@pytest.mark.slow
def test_nuts_agrees_with_em(truth, fit):
    sampled = fit_hierarchical(truth[0], MODEL, method="nuts")
    one, other = terms(fit), terms(sampled)
    width = one["high"] - one["low"]
    assert sampled.converged, sampled.diagnostics
    assert ((one["estimate"] - other["estimate"]).abs() < width / 8).all()
    assert (other["high"] - other["low"]).to_numpy() == pytest.approx(width.to_numpy(), rel=0.2)
    draws = sampled.diagnostics.set_index("name")["value"]["draws_per_chain"]
    assert sampled.posterior["posterior"]["value"].shape == (4, draws, 40, 2)


@pytest.mark.slow
def test_too_short_a_chain_has_not_converged(truth, monkeypatch):
    for name, value in {"CHAINS": 2, "WARMUP": 5, "DRAWS": 10, "MOST_DRAWS": 20}.items():
        monkeypatch.setattr(nuts, name, value)
    assert fit_hierarchical(truth[0], MODEL, method="nuts").converged is False
