import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from deltarule import Parameter
from deltarule.inference.search.axes import Axes
from deltarule.inference.search.multistart import Ends, explore
from deltarule.inference.search.optimiser import Stopping, maximise
from deltarule.inference.search.uncertainty import position_errors, profile_intervals


def least_squares(matrices, targets):
    def objective(unit_of_run, positions):
        own = matrices[unit_of_run]
        residuals = targets[unit_of_run] - np.einsum("rij,rj->ri", own, positions)
        return -(residuals**2).sum(1) / 2, np.einsum("rij,ri->rj", own, residuals), own.mT @ own

    return objective


@given(seed=st.integers(0, 10_000))
def test_it_finds_the_bounded_optimum_of_any_objective(seed):
    rng = np.random.default_rng(seed)
    matrices = rng.normal(0, 5, (4, 12, 5))
    targets = np.einsum("rij,rj->ri", matrices, rng.uniform(-0.5, 1.5, (4, 5)))
    objective = least_squares(matrices, targets)
    _, found = maximise(objective, np.arange(4), rng.random((4, 5)), Stopping(100, 1e-14))
    expected = [
        lsq_linear(*pair, bounds=(0, 1), tol=1e-13).x
        for pair in zip(matrices, targets, strict=True)
    ]
    assert found == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("first", "second", "runs", "highest"),
    [((), (), 6, 0), (0.1, (0.2, 0.8), 8, 0), ((0.1, 0.9), (0.2, 0.8), None, 5)],
)
def test_declared_starts_are_further_ones_and_set_out_from_the_best(first, second, runs, highest):
    def hill_with_a_needle(units, positions):
        away = positions - [0.5, 0.5, 0.3]
        on_needle = (abs(positions - [0.9, 0.2, 0.3]) < [1e-6, 1e-6, 0.01]).all(axis=1)
        curvature = np.tile(200 * np.eye(3), (len(units), 1, 1))
        return np.where(on_needle, 5, -100 * (away**2).sum(axis=1)), -200 * away, curvature

    axes = Axes(Parameter(0, 1, also_start=values) for values in (first, second, ()))
    found = explore(hill_with_a_needle, axes, [np.random.default_rng(0)], 6)
    assert found.log_posteriors[0] == pytest.approx(highest, abs=0.01)
    assert runs in (None, len(found.ends.log_posteriors))


def test_standard_errors_are_those_of_linear_regression():
    matrix = np.random.default_rng(0).normal(0, 5, (1, 30, 3))
    best = np.full((1, 3), 0.4)
    errors = position_errors(least_squares(matrix, matrix @ best[0]), best)
    assert errors[0] == pytest.approx(
        np.sqrt(np.diag(np.linalg.inv(matrix[0].T @ matrix[0]))), rel=1e-5
    )


def test_only_what_the_hessian_determines_gets_a_standard_error():
    matrix = np.random.default_rng(0).normal(0, 5, (1, 30, 5))
    matrix[..., 1], matrix[..., 2] = matrix[..., 0], 0
    best = np.array([[0.4, 0.4, 0.4, 1.0, 0.4]])
    errors = position_errors(least_squares(matrix, matrix @ best[0]), best)
    assert np.isnan(errors[0]).tolist() == [True, True, True, True, False]


def test_a_kink_does_not_pass_for_precision():
    def kinked(unit_of_run, positions):
        away = positions - 0.5 + 1e-9
        return (-50 * away**2 - abs(away))[:, 0], -100 * away - np.sign(away), None

    assert position_errors(kinked, np.array([[0.5]]))[0, 0] == pytest.approx(0.1)


NO_RIVALS = Ends(np.zeros(0, int), np.zeros(0), np.zeros((0, 2)))


def test_intervals_follow_a_curved_ridge():
    def banana(unit_of_run, positions):
        x, y = positions.T
        residuals = np.stack([(x - 0.5) / 0.1, (y - 0.3 - 5 * (x - 0.45) ** 2) / 0.01], axis=1)
        slopes = np.array([[10 + 0 * x, 0 * x], [-1000 * (x - 0.45), 100 + 0 * x]]).transpose(
            2, 0, 1
        )
        return (
            -(residuals**2).sum(1) / 2,
            -np.einsum("rij,ri->rj", slopes, residuals),
            slopes.mT @ slopes,
        )

    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 1001)] * 2), axis=-1).reshape(-1, 2)
    region = grid[banana(None, grid)[0] > -1.92]
    low, high = profile_intervals(
        banana, np.arange(1), np.array([[0.5, 0.3125]]), NO_RIVALS
    ).positions.transpose(2, 0, 1)
    assert low[0] == pytest.approx(region.min(axis=0), abs=0.01)
    assert high[0] == pytest.approx(region.max(axis=0), abs=0.02)


def test_intervals_survive_a_curvature_that_rounding_has_left_indefinite():
    matrix, best = np.array([[[3e4, -3e4], [20, 0]]]), np.array([[0.5, 0.5]])
    exact = least_squares(matrix, matrix @ best[0])

    def rounded(unit_of_run, positions):
        log_posteriors, gradient, curvature = exact(unit_of_run, positions)
        return log_posteriors, gradient, curvature - 300 * np.eye(2)  # 3e-7 of its size

    limits = profile_intervals(rounded, np.arange(1), best, NO_RIVALS).positions[0]
    assert limits.ravel() == pytest.approx([0.402, 0.598] * 2, abs=0.005)


@pytest.mark.parametrize("third", [0, 1, 2])
def test_wide_intervals_find_a_second_ridge_that_most_starts_miss(third):
    """On that third of the second axis, the first coordinate's peak is lower and twice as wide."""

    def two_ridges(unit_of_run, positions):
        away, is_wide = positions[:, 0] - 0.5, (positions[:, 1] * 2.999) // 1 == third
        precision = np.where(is_wide, 50.0, 200.0)
        only_first = np.array([1.0, 0])
        return (
            -precision * away**2 / 2 - 0.2 * is_wide,
            np.outer(-precision * away, only_first),
            precision[:, None, None] * np.diag(only_first),
        )

    best = np.array([[0.5, (third / 3 + 0.5) % 1]])
    limits = profile_intervals(two_ridges, np.arange(1), best, NO_RIVALS).positions[0]
    assert limits[0] == pytest.approx(0.5 + np.array([-1, 1]) * np.sqrt(1.72 / 25), abs=0.01)


def test_an_interval_stops_at_a_bound_and_takes_in_a_rival_optimum():
    matrix, best = 20 * np.eye(2)[None], np.array([[0.0, 0.5]])
    ends = Ends(np.zeros(2, int), np.array([-1.0, -3.0]), np.array([[0.05, 0.8], [0.9, 0.1]]))
    low, high = profile_intervals(
        least_squares(matrix, matrix @ best[0]), np.arange(1), best, ends
    ).positions.transpose(2, 0, 1)
    assert low[0] == pytest.approx([0, 0.402], abs=1e-3)
    assert high[0] == pytest.approx([0.098, 0.8], abs=1e-3)
