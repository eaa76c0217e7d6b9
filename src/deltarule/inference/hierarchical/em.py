"""Empirical Bayes: the population that makes everyone's data most probable.

The E step is importance sampling. The M step is a Newton step on the same draws, with the
information of Louis (1982), where plain EM would creep. Rounds alternate until neither moves.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.execution.engine import Engine
from deltarule.inference.hierarchical.cohorts import Cohort
from deltarule.inference.hierarchical.importance import (
    carried_over,
    draw_and_score,
    effective_draws,
    moments,
    weighted,
)
from deltarule.inference.hierarchical.population import Design
from deltarule.inference.hierarchical.start import Start
from deltarule.inference.search.axes import Array

MOST_ROUNDS = 20
ADAPTING_DRAWS, FINAL_DRAWS = 64, 256
"""For each coefficient and participant, in one round."""
SETTLED = 0.75
"""Rounds end when no term of the population moves by more than this many standard errors."""
_FEWEST_EFFECTIVE = 20
_LONGEST_STEPS = (1.0, 0.5)
"""Of a mean in log odds, and of the logarithm of an SD."""


@dataclass(frozen=True)
class Estimate:
    population: Array
    covariance: Array
    """Of its free terms."""
    log_evidence: Array
    samples: list[Arrays]
    """Each cohort's draws with their `weights`. Its `unit_ids` are the numbers of its people."""
    mean: Array
    own_covariance: Array
    """The moments of each participant's coefficients."""
    diagnostics: dict[str, float]
    converged: bool


class Marginal(NamedTuple):
    """What the draws say of one population."""

    weights: list[Array]
    log_evidence: Array
    effective: Array
    """Each participant's, and their effective draws."""
    gradient: Array
    information: Array
    """Of the log posterior, by the free terms."""
    complete: Array
    """The information on each term that one participant would give, if measured without error."""


def estimate(
    work: list[Cohort], design: Design, start: Start, engine: Engine, title: str
) -> Estimate:
    population, mean, covariance = start.population, start.mean.copy(), 1.5 * start.covariance
    final, size = False, design.layout.size
    longest = np.where(np.arange(design.tying.shape[1]) < design.prior_mean.size, *_LONGEST_STEPS)
    for round_ in range(MOST_ROUNDS):
        count = size * (FINAL_DRAWS if final else ADAPTING_DRAWS)
        centres, spread = design.priors(population)
        jobs = (
            (
                cohort,
                *(each[cohort.people] for each in (mean, covariance, centres)),
                spread,
                count,
                (engine.seed, round_),
            )
            for cohort in work
        )
        samples = engine.map(draw_and_score, jobs, f"{title}, round {round_ + 1}", len(mean))
        for sample in samples:
            people = sample["unit_ids"]
            mean[people], covariance[people] = sample["mean"], sample["covariance"]
        found = _marginal(samples, design, population)
        # Where the data say little, the draws' own noise would lead far away. So the step is held
        # back by about as much information as that noise amounts to.
        restraint = np.sqrt(size * (1 / found.effective).sum()) * found.complete
        step = np.linalg.solve(found.information + np.diag(restraint), found.gradient)
        moved = float((abs(step) / np.sqrt(np.diag(np.linalg.inv(found.information)))).max())
        step /= max(1, (abs(step) / longest).max())
        population = population + step[design.free_term]
        mean, covariance = carried_over(
            mean, covariance, (centres, spread), design.priors(population)
        )
        converged = final and moved < SETTLED
        if converged:
            break
        final = final or (round_ >= 2 and moved < SETTLED) or round_ >= MOST_ROUNDS // 2

    # With many coefficients, even so small a step can leave the weight on a few of the draws.
    after = _marginal(samples, design, population)
    if np.median(after.effective / found.effective) > 0.5:
        found = after
    for sample, weights in zip(samples, found.weights, strict=True):
        sample["weights"] = weights
    diagnostics = {
        "rounds": round_ + 1,
        "last_step_in_standard_errors": moved,
        "median_effective_draws": float(np.median(found.effective)),
        "fewest_effective_draws": float(found.effective.min()),
    }
    converged = bool(converged and np.median(found.effective) >= _FEWEST_EFFECTIVE)
    uncertainty = np.linalg.inv(found.information)
    return Estimate(
        population,
        uncertainty,
        found.log_evidence,
        samples,
        mean,
        covariance,
        diagnostics,
        converged,
    )


def _marginal(samples: list[Arrays], design: Design, population: Array) -> Marginal:
    centres, spread = design.priors(population)
    count, size = centres.shape
    log_evidence, effective = np.empty((2, count))
    first, second, weights = np.empty((count, 2 * size)), np.empty((count, 2 * size, 2 * size)), []
    for sample in samples:
        people = sample["unit_ids"]
        log_evidence[people], own, distances = weighted(sample, centres[people], spread)
        first[people], second[people] = moments(np.hstack([distances, distances**2]), own)
        effective[people] = effective_draws(own)
        weights.append(own)

    # By a participant's own centre, in SDs, and by the log SD.
    distance, squared, eye = first[:, :size], first[:, size:], np.eye(size)
    cross = 2 * distance[:, None] * eye
    expected = np.block(
        [[np.broadcast_to(eye, cross.shape), cross], [cross, 2 * squared[:, None] * eye]]
    )
    own = (expected - second).reshape(count, 2, size, 2, size)
    terms = np.zeros((count, 2, len(population)))
    terms[:, 0, :-1], terms[:, 1, -1] = design.matrix, 1
    gradient = np.einsum("mat,map->tp", terms, np.stack([distance, squared - 1], axis=1))
    information = np.einsum("mat,mbu,mapbq->tpuq", terms, terms, own, optimize=True)

    unit = np.vstack([np.tile(spread, (len(population) - 1, 1)), np.ones(size)]).ravel()
    to_free = design.tying / unit[:, None]
    complete = np.r_[(design.matrix**2).mean(axis=0), 2].repeat(size) @ to_free**2
    information = _positive(to_free.T @ information.reshape(len(unit), -1) @ to_free, complete)
    prior_gradient, prior_information = (
        each.ravel() @ design.tying for each in design.prior_slopes(population)
    )
    gradient = gradient.ravel() @ to_free + prior_gradient
    information += np.diag(prior_information)
    return Marginal(weights, log_evidence, effective, gradient, information, complete)


def _positive(information: Array, complete: Array) -> Array:
    """Sampling noise can leave a weak direction with less information than none."""
    scale = np.sqrt(np.outer(complete, complete))
    sizes, directions = np.linalg.eigh(information / scale)
    return np.asarray((directions * abs(sizes)) @ directions.T * scale)
