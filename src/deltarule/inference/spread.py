"""How much people truly differ in a parameter, once the noise of their estimates is taken out.

Estimates vary even among identical people. So a population, Gaussian on the log-odds position, is
fitted by maximum likelihood to everyone's profile likelihood, as in a random-effects meta-analysis.
"""

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy import optimize

from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.execution.engine import Engine
from deltarule.inference.fit import Fit
from deltarule.inference.likelihood.batches import Batch, batches
from deltarule.inference.likelihood.posterior import Posterior
from deltarule.inference.likelihood.priors import GaussianPrior
from deltarule.inference.likelihood.sequences import places_of, prepare
from deltarule.inference.search.axes import Array, Axes, logistic, logit
from deltarule.inference.search.optimiser import maximise
from deltarule.inference.search.uncertainty import RESTARTING
from deltarule.paradigms.strata import Strata
from deltarule.study import UNIT

SPREAD_ALPHA = 0.05
"""A spread that does not beat none at this level, by the likelihood ratio, is taken as none."""
_WIDEST = 12.0
_KNOWN = ["estimate", "low", "high", "usual"]


def fitted_population(fit: Fit) -> dict[tuple[str, str], tuple[float, float]]:
    """For each condition and parameter, the mean and SD of its log-odds positions.

    A change between sessions is no difference between people, so only the first session counts.
    """
    if fit.limit_z is None or fit.limit_z.isna().all(axis=None):
        raise ValueError("A population needs individual fits with their intervals.")
    table = fit.parameters.join(fit.limit_z).assign(estimate_z=0)
    table = table[table["session"] == table.groupby("participant")["session"].transform("first")]
    table = table.merge(fit.fits[[*UNIT, "n_trials", "n_parameters"]])
    table["usual"] = table.groupby(["condition", "parameter"])["estimate"].transform("median")
    table["usual_z"] = _z_at_usual(fit, table)
    parameters, found = fit.model.parameters_in(fit.study), {}
    values = table[_KNOWN].to_numpy()
    # With few trials a profile is too narrow, as a variance is without its n - 1.
    freedom = np.sqrt(1 - table["n_parameters"] / table["n_trials"]).to_numpy()
    z = table[[f"{point}_z" for point in _KNOWN]].to_numpy() * freedom[:, None]
    each = Strata.of_alike(table, ["condition", "parameter"])
    for place, (condition, name) in enumerate(each.labels.to_numpy()):
        rows, axes = each.of_row == place, Axes([parameters[name]])
        found[condition, name] = _deconvolve(axes.position(values[rows]), z[rows])
    return found


def _z_at_usual(fit: Fit, table: pd.DataFrame) -> Array:
    """Each profile's z at the median estimate, on which the question of any spread turns.

    It cannot be extrapolated: beyond its interval a profile often levels off, as when one odd
    response can be put down to a lapse.
    """
    sequences = prepare(fit.study, fit.model, standard=True)
    wide = table.pivot(index=UNIT, columns="parameter", values=["estimate", "usual"])
    unit_ids, best = sequences.located(wide["estimate"].reset_index())
    usual = sequences.located(wide["usual"].reset_index())[1]
    jobs = (
        (
            batch,
            GaussianPrior.of([sequences.parameters[name] for name in batch.free]),
            *(
                np.array([each[name][batch.unit_ids] for name in batch.free]).T
                for each in (best, usual)
            ),
        )
        for batch in batches(sequences, unit_ids, sequences.free(), 2 * len(best))
        if batch.free
    )
    z, names = np.full((len(sequences.units), len(best)), np.nan), pd.Index(list(best))
    for found in Engine().map(_profile_at, jobs, "", len(unit_ids)):
        z[np.ix_(found["unit_ids"], names.get_indexer(found["free"]))] = found["z"]
    return z[places_of(table, sequences.units, UNIT), names.get_indexer(table["parameter"])]


def _profile_at(batch: Batch, prior: GaussianPrior, best: Array, usual: Array) -> Arrays:
    """The other parameters start from the person's estimates, and from the usual ones."""
    objective = Posterior(batch, prior, batch.rough_precision)
    best, usual = batch.axes.position(best), batch.axes.position(usual)
    unit_of_run, held = (each.ravel() for each in np.indices(best.shape))
    starts = np.stack([best[unit_of_run], usual[unit_of_run]], axis=1)
    starts[np.arange(len(unit_of_run)), 0, held] = usual.ravel()
    starts, plan = starts.reshape(-1, best.shape[1]), {"damping": 0.3, "held": held.repeat(2)}
    top = objective(np.arange(len(best)), best)[0]
    log_posteriors = maximise(objective, unit_of_run.repeat(2), starts, RESTARTING, **plan)[0]
    with np.errstate(invalid="ignore"):
        drop = top[:, None] - log_posteriors.reshape(*best.shape, 2).max(axis=2)
    return {
        "unit_ids": batch.unit_ids,
        "free": np.array(batch.free),
        "z": np.sqrt(2 * drop.clip(0, 1e6)),
    }


def _profile_curve(points: Array, z: Array, positions: Array) -> Array:
    """One person's z: straight between the points where it is known, and on from the estimate."""
    points, known = np.unique(points, return_index=True)
    z = z[known]
    estimate = points[z.argmin()]
    outermost = np.where(positions < estimate, 0, -1)
    onward = z[outermost] * abs(positions - estimate) / abs(points[outermost] - estimate).clip(1e-9)
    inside = (points[0] <= positions) & (positions <= points[-1])
    return np.where(inside, np.interp(positions, points, z), onward)


def _deconvolve(points: Array, z: Array) -> tuple[float, float]:
    """From a row a person of positions, and the z of their profile at each."""
    # Cells are narrow where people's intervals lie, and the two at the ends take the tails.
    crowded = np.quantile(logit(points[:, :3].clip(1e-5, 1 - 1e-5)), np.linspace(0, 1, 300))
    edges = np.unique([*crowded, *np.linspace(-_WIDEST, _WIDEST, 200)])
    middles = np.r_[edges[0], (edges[1:] + edges[:-1]) / 2, edges[-1]]
    positions, unbounded = logistic(middles), np.r_[-np.inf, edges, np.inf]
    curves = [_profile_curve(*person, positions) for person in zip(points, z, strict=True)]
    likelihood = np.exp(-np.square(curves) / 2) + 1e-12

    def deviance(population: Array) -> float:
        below = special.ndtr((unbounded - population[0]) / np.exp(population[1]))
        return -2 * np.log(likelihood @ (below[1:] - below[:-1])).sum()

    alike = -2 * np.log(likelihood).sum(axis=0)
    start = [np.median(crowded), np.log(crowded.std().clip(0.01, 1))]
    bounds = [(-_WIDEST, _WIDEST), (np.log(1e-3), np.log(_WIDEST))]
    best = optimize.minimize(deviance, start, method="Nelder-Mead", bounds=bounds)
    # No spread lies on the edge of what is possible, which halves the chi-square's p.
    if alike.min() - best.fun < special.chdtri(1, 2 * SPREAD_ALPHA):
        return float(middles[alike.argmin()]), 0.0
    return float(best.x[0]), float(np.exp(best.x[1]))
