"""The sampler's target, and its rule of convergence on made-up draws."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import softmax
from scipy.stats import kstest, norm
from simulated import simulated

from deltarule.errors import InputError
from deltarule.inference import Engine, fit_hierarchical
from deltarule.inference.hierarchical import em, nuts
from deltarule.inference.hierarchical.cohorts import cohort_of
from deltarule.inference.hierarchical.layout import layout_for
from deltarule.inference.hierarchical.population import design_for
from deltarule.inference.hierarchical.target import Target
from deltarule.inference.likelihood.sequences import prepare
from deltarule.inference.search.axes import logistic
from deltarule.models import get_model

MODEL, GROUPS = get_model("rw1"), ["a"] * 3 + ["b"] * 3
nuts.require_libraries()


@pytest.fixture(scope="module")
def study():
    return simulated(MODEL, people=6, trials=16, groups=GROUPS)[0]


@pytest.fixture(scope="module")
def problem(study):
    """Everyone, their design, and a poor guess in the place of EM's result."""
    sequences, rng = prepare(study, MODEL), np.random.default_rng(0)
    layout = layout_for(study, sequences, np.arange(6), {})
    guess = SimpleNamespace(
        population=rng.normal(size=(3, 1)),
        covariance=np.diag([0.1, 0.2, 0.3]),
        mean=rng.normal(size=(6, 1)),
        own_covariance=np.geomspace(0.01, 100, 6)[:, None, None],
    )
    everyone = cohort_of(sequences, layout, np.arange(6))
    return everyone, design_for(study, sequences.units, layout), guess


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


@pytest.mark.slow
def test_the_samplers_coordinates_leave_the_posterior_as_it_is(problem):
    work, design, guess = problem
    (part,) = work.parts
    exact = part._replace(batch=replace(part.batch, rough_precision=np.float64))
    work = replace(work, parts=(exact,))
    target = Target.around(guess, work, design)
    likelihood = work.parts[0].batch.likelihood(np.float64, derivatives=False)

    def plain(point):
        population, log_odds, _ = map(np.asarray, target.unpack(point))
        jacobian = np.vstack([part[:, 0] for part in jax.jacfwd(target.unpack)(point)[:2]])
        return (
            likelihood(np.arange(6), logistic(log_odds)).sum()
            + norm.logpdf(log_odds, design.centres(population), np.exp(population[-1])).sum()
            + design.log_prior(population)
            + np.linalg.slogdet(jacobian)[1]
        )

    with jax.enable_x64():
        potential = jax.jit(target.potential)
        constants = [plain(point) + float(potential(point)) for point in noise(3, target.size)]
        point, step = noise(2, target.size)
        slope = (potential(point + 1e-6 * step) - potential(point - 1e-6 * step)) / 2e-6
        assert float(jax.jit(jax.grad(target.potential))(point) @ step) == pytest.approx(
            float(slope), rel=1e-4
        )
    assert np.ptp(constants) < 1e-8


@pytest.mark.slow
def test_jumps_reach_each_persons_posterior_and_leave_the_population(problem):
    work, design, guess = problem
    target, grid = Target.around(guess, work, design), np.linspace(-10, 10, 2001)
    likelihood = work.parts[0].batch.likelihood(np.float64, derivatives=False)
    scores = likelihood(np.arange(6).repeat(len(grid)), logistic(np.tile(grid, 6))[:, None])
    prior = norm.logpdf(grid, design.centres(guess.population), np.exp(guess.population[-1]))
    shares = softmax(scores.reshape(6, -1) + prior, axis=1).cumsum(axis=1)

    def jumped(key):
        return target.unpack(target.jump(jax.numpy.zeros(target.size), key, 600))[:2]

    with jax.enable_x64():
        keys = jax.random.split(jax.random.key(0), 100)
        population, log_odds = jax.device_get(jax.lax.map(jumped, keys))
    assert (population == guess.population).all()
    ranks = [np.interp(log_odds[:, person, 0], grid, shares[person]) for person in range(6)]
    assert kstest(abs(2 * np.ravel(ranks) - 1), "uniform").pvalue > 0.01


def one_chain_apart(draws):
    return draws + 0.4 * (np.arange(4) == 0)[:, None]


def one_chain_wider(draws):
    return draws * np.array([1.6, 1, 1, 1])[:, None]


def drifting(draws):
    return draws + np.linspace(-0.4, 0.4, draws.shape[1])


def slow_in_the_bulk(draws):
    """Every half of a chain swings alike, so that R-hat sees nothing."""
    return draws + np.sin(np.linspace(0, 8 * np.pi, draws.shape[1]))


def slow_in_a_tail(draws):
    """Every half of a chain visits the lowest 5% in one stay."""
    return draws - 4 * (np.arange(draws.shape[1]) % 500 < 25)


@pytest.mark.parametrize("fault", [one_chain_apart, one_chain_wider, drifting])
def test_r_hat_sees_chains_that_disagree(fault):
    draws = noise(4, 1000, 3)
    assert nuts.Mixing.of(draws).sufficient
    draws[..., 1] = fault(draws[..., 1])
    assert 1.01 < nuts.Mixing.of(draws).largest_r_hat < 1.05


@pytest.mark.parametrize(
    ("fault", "failing"), [(slow_in_the_bulk, "bulk"), (slow_in_a_tail, "tail")]
)
def test_effective_sample_sizes_see_what_r_hat_does_not(fault, failing):
    draws = noise(4, 1000, 3)
    draws[..., 1] = fault(draws[..., 1])
    mixing = nuts.Mixing.of(draws)
    assert mixing.largest_r_hat < 1.01
    assert mixing._asdict()[f"smallest_{failing}_effective_sample_size"] < 400


def test_the_tails_are_the_outer_twentieths():
    draws = lfilter([1], [1, -0.7], noise(4, 1000, 1), axis=1)
    tails = [draws <= limit for limit in np.quantile(draws, [0.05, 0.95])]
    bulk = [nuts.Mixing.of(tail * 1.0).smallest_bulk_effective_sample_size for tail in tails]
    assert nuts.Mixing.of(draws).smallest_tail_effective_sample_size == pytest.approx(min(bulk))


def test_a_quantity_that_never_moves_has_not_mixed():
    assert not nuts.Mixing.of(noise(4, 1000, 2) * [1, 0]).sufficient


def test_each_limit_decides_by_itself():
    assert nuts.Mixing(1.0099, 400, 400).sufficient
    for short in [(1.01, 400, 400), (1, 399, 400), (1, 400, 399)]:
        assert not nuts.Mixing(*short).sufficient


def judged(problem, monkeypatch, spoil):
    """Samples from made-up chains, which `spoil(chain, number, stretch)` may change."""
    asked = []

    def made_up(target, seed, number, stretch, end):
        asked.append((stretch, end))
        draws = noise(stretch.draws, 9, 1, seed=(number, stretch.first_draw))
        chain = {
            "unit_ids": [number],
            "population": 0.3 * draws[:, :3],
            "coefficients": draws[:, 3:],
            "diverging": np.zeros(stretch.draws, bool),
            **dict.fromkeys(("point", "step_size", "inverse_mass"), stretch),
        }
        spoil(chain, number, stretch)
        return chain

    monkeypatch.setattr(nuts, "run_chain", made_up)
    sampled = nuts.sample(*problem, Engine())
    return sampled, dict(asked)


def test_good_chains_stop_at_once_and_their_settings_are_recorded(problem, monkeypatch):
    sampled, asked = judged(problem, monkeypatch, lambda *_: None)
    assert sampled.converged and list(asked) == [(0.8, 0, 1000)]
    settings = {"chains": 4, "warmup_per_chain": 400, "draws_per_chain": 1000, "max_tree_depth": 8}
    assert sampled.diagnostics.items() >= (settings | {"target_acceptance": 0.8}).items()


def test_chains_go_on_from_their_ends_until_they_agree(problem, monkeypatch):
    def apart_at_first(chain, number, stretch):
        chain["coefficients"][:, 4] += 0.33 * (number == stretch.first_draw == 0)

    sampled, asked = judged(problem, monkeypatch, apart_at_first)
    first, second = asked
    assert (first, second) == ((0.8, 0, 1000), (0.8, 1000, 1000))
    assert asked[first] == {} and asked[second]["point"] == first
    assert sampled.converged and sampled.samples[0]["draws"].shape == (6, 1, 4 * 2000)


def one_person(chain, number, stretch):
    chain["coefficients"][:, 4] += number


def the_spread(chain, number, stretch):
    chain["population"][:, -1] += number


def only_the_groups_difference(chain, number, stretch):
    population = chain["population"]
    population[:, 1] = population[:, 0] + 0.01 * (population[:, 1] + number)


@pytest.mark.parametrize("fault", [one_person, the_spread, only_the_groups_difference])
def test_all_that_is_reported_is_judged_up_to_the_cap(problem, monkeypatch, fault):
    monkeypatch.setattr(nuts, "MOST_DRAWS", 2000)
    sampled, _ = judged(problem, monkeypatch, fault)
    assert not sampled.converged and sampled.diagnostics["draws_per_chain"] == 2000


@pytest.mark.parametrize(("enough", "tried"), [(0.95, [0.8, 0.95]), (1, [0.8, 0.95, 0.99])])
def test_one_divergence_starts_the_chains_afresh(problem, monkeypatch, enough, tried):
    def diverging(chain, number, stretch):
        chain["diverging"][7] = number == 2 and stretch.target_acceptance < enough

    sampled, asked = judged(problem, monkeypatch, diverging)
    assert asked == {(acceptance, 0, 1000): {} for acceptance in tried}
    assert sampled.converged == (enough < 1) == (sampled.diagnostics["divergences"] == 0)
    assert sampled.diagnostics["target_acceptance"] == tried[-1]
    assert len(sampled.population) == 4 * 1000


@pytest.mark.slow
def test_a_chain_that_goes_on_is_not_tuned_again(problem, monkeypatch):
    monkeypatch.setattr(nuts, "WARMUP", 150)
    monkeypatch.setattr(nuts, "DRAWS", 10)
    work, design, guess = problem
    target = Target.around(guess, work, design)
    bold, careful = (nuts.run_chain(target, 0, 0, nuts.Stretch(a, 0, 10), {}) for a in (0.6, 0.99))
    assert careful["step_size"] < bold["step_size"] / 2
    end = {name: careful[name] for name in ("point", "step_size", "inverse_mass")}
    later = nuts.run_chain(target, 0, 0, nuts.Stretch(0.99, 10, 20), end)
    assert later["step_size"] == end["step_size"]
    assert (later["inverse_mass"] == end["inverse_mass"]).all()
    assert len(np.unique(later["population"][:, 0])) > 15


def test_the_sampler_is_given_the_same_on_any_number_of_cores(monkeypatch):
    class Given(Exception):
        pass

    def given(cores):
        def stop(work, design, found, *_):
            target = Target.around(found, work, design)
            arrays = [part.owner for part in work.parts] + list(vars(target).values())[2:]
            raise Given([array.tolist() for array in arrays])

        monkeypatch.setattr(nuts, "sample", stop)
        monkeypatch.setattr("deltarule.inference.likelihood.batches.cores", lambda: cores)
        with pytest.raises(Given) as caught:
            fit_hierarchical(study, MODEL, method="nuts")
        return caught.value.args

    study = simulated("rw1", people=400, trials=40)[0]
    assert given(1) == given(3)


@pytest.mark.parametrize("library", ["arviz", "netCDF4", "numpyro", "xarray"])
def test_a_missing_library_is_named_before_any_fitting(study, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.setattr(em, "estimate", None)
    with pytest.raises(InputError, match=f"{library}.*pip install"):
        fit_hierarchical(study, MODEL, method="nuts")
