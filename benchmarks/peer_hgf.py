"""A three-level HGF, fitted to the same 50 people by deltarule, hgfx and pyhgf.

The peers pin another JAX, and pyhgf needs Python 3.12, so they get an environment of their own:

    python3.12 -m venv /tmp/hgf && /tmp/hgf/bin/pip install hgfx==1.0.0 pyhgf==0.3.2
    python benchmarks/peer_hgf.py /tmp/hgf/bin/python

All maximise the posterior of the HGF Toolbox's default: binary responses by the unit-square
sigmoid, with ω, Ω and the log of ζ free. hgfx has the classic update in both its fits, and pyhgf
the unbounded one. Everyone's estimates are scored by our log posterior.

`First` includes compiling, and `again` is the same fit repeated in the same process. hgfx is slow,
so it fits only the first few people, and its time for them, less any compiling, is scaled up to
all. The peers start once, at the priors' means, but for the last row. We search from many starts
and find profile intervals, and since the response is not built in, we trace it anew for every fit.
The row `hgf3+softmax` is a built-in model of the same responses, with another likelihood.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial

PRIORS = {"tonic_volatility": (-3, 4), "meta_volatility": (-6, 4), "log_zeta": (3.8712010109, 1)}
BOUNDS = [(-15, 5), (-15, 5), (-3, 10)]
SHORT = 0.1
"""A fit this far below the best that either side found has missed the optimum."""
PEERS = {
    "hgfx, fit_model": ("hgf3-classic", 2),
    "hgfx, JAX batch": ("hgf3-classic", 10),
    "pyhgf, L-BFGS-B": ("hgf3", sys.maxsize),
    "pyhgf, L-BFGS-B from 5 starts": ("hgf3", sys.maxsize),
}
"""Our learner with the same equations, and the most people that the peer fits."""


def hgfx_one_by_one():
    import hgfx

    def fit(people):
        found = [hgfx.fit_model(responses, outcomes) for outcomes, responses in people]
        return [[*each.p_prc.om[1:], *each.p_obs.ptrans] for each in found]

    return fit


def hgfx_batch():
    from hgfx.gpu import fit_hgf_binary_unitsq_batch

    def fit(people):
        outcomes, responses = zip(*people, strict=True)
        found = fit_hgf_binary_unitsq_batch(responses, outcomes)
        return [each.free_parameters[0].tolist() for each in found.subjects]

    return fit


def pyhgf_with_scipy(starts):
    """One jitted function gives value and gradient for everyone, first at the priors' means."""
    from pyhgf.model import Network  # before JAX, for which it sets a flag

    # isort: split
    import jax
    import jax.numpy as jnp
    import numpy as np
    from scipy.optimize import minimize

    means, sds = jnp.array(list(PRIORS.values())).T

    @jax.jit
    @jax.value_and_grad
    def loss(values, outcomes, responses):
        network = (
            Network(mean_field_updates=True, precision_clipping_value=1e-3)
            .add_nodes(kind="binary-state")
            .add_nodes(value_children=0, mean=0.0, precision=10.0, tonic_volatility=values[0])
            .add_nodes(volatility_children=1, mean=1.0, precision=1.0, tonic_volatility=values[1])
            .input_data(outcomes)
        )
        log_odds = jax.scipy.special.logit(network.node_trajectories[0]["expected_mean"])
        scores = jax.nn.log_sigmoid((2 * responses - 1) * jnp.exp(values[2]) * log_odds)
        return (((values - means) / sds) ** 2).sum() / 2 - scores.sum()

    drawn = np.random.default_rng(0).normal(means, sds / 2, (starts - 1, 3))
    points = [means, *drawn.clip(*np.transpose(BOUNDS))]

    def best(person):
        options = {"jac": True, "method": "L-BFGS-B", "bounds": BOUNDS}
        runs = [minimize(loss, start, tuple(person), **options) for start in points]
        return min(runs, key=lambda run: np.nan_to_num(run.fun, nan=np.inf)).x.tolist()

    def fit(people):
        return list(map(best, people))

    return fit


def timed(fit, people):
    begun, used = time.perf_counter(), time.process_time()
    found = fit(people)
    return {"wall": time.perf_counter() - begun, "cpu": time.process_time() - used}, found


def fit_with_peer(name):
    """Runs in the peers' environment: people on standard input, fits on standard output."""
    import numpy as np

    people = list(np.array(json.load(sys.stdin), float))
    of_pyhgf = (partial(pyhgf_with_scipy, starts) for starts in (1, 5))
    makers = dict(zip(PEERS, (hgfx_one_by_one, hgfx_batch, *of_pyhgf), strict=True))
    fit = makers[name]()
    first, estimates = timed(fit, people)
    again = first if makers[name] is hgfx_one_by_one else timed(fit, people)[0]  # no compiling
    print(json.dumps([first, again, np.array(estimates, float).tolist()]))


def our_model(learner):
    import jax
    import jax.numpy as jnp

    import deltarule as dr

    @dr.response(
        scores="ratings",
        reads="belief",
        gives="log_probability",
        log_zeta=dr.Parameter(*BOUNDS[2], prior=PRIORS["log_zeta"], typical=(0.5, 3)),
    )
    def unit_square(params, belief, trial, cell):
        log_odds = jax.scipy.special.logit(belief.clip(1e-3, 1 - 1e-3))
        return jax.nn.log_sigmoid((2 * cell.centre - 1) * jnp.exp(params.log_zeta) * log_odds)

    return dr.get_model((learner, unit_square))


def simulated_people(count, trials):
    from dataclasses import replace

    from deltarule.inference import draw_values, simulate_study
    from deltarule.paradigms import get_task

    task = get_task("probability")
    task = replace(task, blocks=1, scale=replace(task.scale, resolution=1.0))
    design = task.design([f"p{number:02}" for number in range(count)], seed=0, trials=trials)
    model = our_model("hgf3")
    return simulate_study(design, model, draw_values(design, model))


def as_choices(study):
    """The same responses as bets on yes or no, for a model that is wholly built in."""
    import deltarule as dr

    data = study.data
    won = 1.0 * (data["prediction"] == data["outcome"])
    bets = {"choice": data["prediction"], "outcome": won, "forgone": 1 - won}
    return dr.read(data[["participant", "trial"]].assign(**bets))


def run_peer(python, name, people):
    output = subprocess.run(
        [python, __file__, "--peer", name],
        input=json.dumps(people.tolist()),
        env=os.environ | {"JAX_ENABLE_X64": "1", "PYTHONPATH": ""},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    return json.loads(output.splitlines()[-1])


def row_of(name, count, times, ours=None, lead=None):
    row = {"Fit": name, "People fitted": count}
    for when, own in times.items():
        row[f"{when}: s (CPU s)"] = "{wall:.2f} ({cpu:.2f})".format(**own)
        ratios = [own[clock] / ours[when][clock] for clock in own] if ours else ()
        row[f"{when}: times ours"] = "{:.1f} ({:.1f})".format(*ratios) if ours else ""
    missed = f"{(~(lead <= SHORT)).sum()}, {(lead < -SHORT).sum()}" if ours else ""
    return row | {"Optima missed: peer, ours": missed}


def main(python, everyone, trials):
    import deltarule as dr

    os.environ["DELTARULE_CACHE"] = ""  # so that our first fit compiles, as theirs do
    import pandas as pd
    from timing import show

    from deltarule.inference import fit_model, log_posterior

    study, ours = simulated_people(everyone, trials), {}
    people = study.data[["outcome", "prediction"]].to_numpy().reshape(everyone, trials, 2).mT
    cases = {learner: (our_model(learner), study) for learner in ("hgf3-classic", "hgf3")}
    cases["hgf3+softmax"] = dr.get_model("hgf3+softmax"), as_choices(study)
    for name, (model, data) in cases.items():
        times = {}
        for when in ("First", "Again"):
            times[when], fit = timed(partial(fit_model, model=model), data)
        show(row_of(f"deltarule, {name}", everyone, times), header=not ours)
        ours[name] = model, times, fit.fits["log_posterior"]
    for name, (learner, most) in PEERS.items():
        count, (model, our_times, our_best) = min(most, everyone), ours[learner]
        first, again, estimates = run_peer(python, name, people[:count])
        rest = {clock: each * (everyone / count - 1) for clock, each in again.items()}
        times = {
            when: {clock: each + rest[clock] for clock, each in own.items()}
            for when, own in (("First", first), ("Again", again))
        }
        values = pd.DataFrame(estimates, columns=list(PRIORS)).fillna(0)
        values["participant"] = study.data["participant"].unique()[:count]
        lead = our_best[:count] - log_posterior(study, model, values)["log_posterior"]
        show(row_of(name, count, times, our_times, lead))
        print(f"Our lead in log posterior: median {lead.median():.2g}", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", nargs="?", help="the Python that has hgfx and pyhgf")
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--trials", type=int, default=320)
    parser.add_argument("--peer", choices=PEERS, help=argparse.SUPPRESS)
    given = parser.parse_args()
    fit_with_peer(given.peer) if given.peer else main(given.python, given.people, given.trials)
