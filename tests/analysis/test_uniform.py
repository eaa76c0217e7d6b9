import pytest
from scipy import stats

import deltarule as dr
from deltarule.analysis.agents import clone_participants
from deltarule.inference.draws import draw_uniform


@pytest.fixture(scope="module")
def fit_and_agents():
    study = dr.simulate("effort", "rw1-prior", 2).study
    fit = dr.fit(study, "rw1-prior").fitted["rw1-prior"]
    return fit, clone_participants(study, 300, seed=0, purpose="agent")


def test_free_parameters_fill_their_bounds_independently(fit_and_agents):
    values = draw_uniform(*fit_and_agents, seed=0)
    assert stats.kstest(values["learning_rate"], "uniform").pvalue > 0.01
    assert stats.kstest(values["prior_belief"] / 100, "uniform").pvalue > 0.01
    assert abs(values["learning_rate"].corr(values["prior_belief"])) < 0.2
    assert "noise_floor" not in values


def test_a_range_narrows_only_its_own_parameter(fit_and_agents):
    wide = draw_uniform(*fit_and_agents, seed=0)
    narrow = draw_uniform(*fit_and_agents, seed=0, ranges={"learning_rate": (0.2, 0.3)})
    assert narrow["learning_rate"].between(0.2, 0.3).all()
    assert narrow["prior_belief"].equals(wide["prior_belief"])


def test_a_range_for_a_fixed_parameter_is_refused(fit_and_agents):
    with pytest.raises(dr.InputError, match="noise_floor"):
        draw_uniform(*fit_and_agents, seed=0, ranges={"noise_floor": (0, 1)})
