"""Samples the population model with NumPyro's NUTS, until the chains have converged."""

import logging
import threading
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from deltarule.errors import InputError
from deltarule.inference.execution.checkpoints import Arrays
from deltarule.inference.execution.engine import Engine
from deltarule.inference.hierarchical.cohorts import Cohort
from deltarule.inference.hierarchical.em import Estimate
from deltarule.inference.hierarchical.population import Design
from deltarule.inference.hierarchical.population_terms import population_terms
from deltarule.inference.hierarchical.target import Target
from deltarule.inference.likelihood.compiling import compiled_anew, needs_runtime
from deltarule.inference.search.axes import Array, logistic
from deltarule.streams import stream

CHAINS, WARMUP, MAX_TREE_DEPTH = 4, 400, 8
DRAWS, MOST_DRAWS = 1000, 8000
"""For each chain: at first, and at most."""
JUMPS = 32
"""Offered to each participant before each of NUTS's transitions."""
TARGET_ACCEPTANCES = (0.8, 0.95, 0.99)
R_HAT_LIMIT, FEWEST_EFFECTIVE = 1.01, 400
RULE = (
    f"Each transition was preceded by {JUMPS} Metropolis-Hastings steps for each participant, with "
    "proposals from the current population, so that chains could move between modes. "
    "A fit counted as converged if no transition after warm-up diverged and every mean, SD and "
    "effect of the population, and every participant's parameters, had a rank-normalised split "
    f"R-hat below {R_HAT_LIMIT} and bulk and tail effective sample sizes of at least "
    f"{FEWEST_EFFECTIVE} (Vehtari et al., 2021)."
)

_TRACED = ("population", "coefficients", "diverging")
_END = ("point", "step_size", "inverse_mass")

_COMPILING = threading.Lock()

logger = logging.getLogger("deltarule")


class Sampled(NamedTuple):
    population: Array
    """Draws by terms by coefficients."""
    samples: list[Arrays]
    """The participants' draws, in the form of EM's."""
    posterior: Any
    diagnostics: dict[str, float]
    converged: bool


class Stretch(NamedTuple):
    """A part of every chain. One that begins at draw 0 is preceded by warm-up."""

    target_acceptance: float
    first_draw: int
    draws: int


class Mixing(NamedTuple):
    """The worst of each diagnostic over all quantities. NaN, from a stuck chain, meets no limit."""

    largest_r_hat: float
    smallest_bulk_effective_sample_size: float
    smallest_tail_effective_sample_size: float

    @classmethod
    def of(cls, quantities: Array) -> Mixing:
        """From chains by draws by quantities."""
        import arviz
        import xarray

        drawn = xarray.Dataset({"each": (("chain", "draw", "quantity"), quantities)})
        with np.errstate(invalid="ignore", divide="ignore"):
            r_hat, bulk = arviz.rhat(drawn, method="rank"), arviz.ess(drawn, method="bulk")
            tail = arviz.ess(drawn, method="tail", prob=(0.05, 0.95))  # not ArviZ's default
        return cls(
            float(r_hat["each"].max(skipna=False)),
            float(bulk["each"].min(skipna=False)),
            float(tail["each"].min(skipna=False)),
        )

    @property
    def sufficient(self) -> bool:
        return (
            self.largest_r_hat < R_HAT_LIMIT
            and self.smallest_bulk_effective_sample_size >= FEWEST_EFFECTIVE
            and self.smallest_tail_effective_sample_size >= FEWEST_EFFECTIVE
        )


def require_libraries() -> None:
    """All that sampling, judging and saving need, so that none fails after a long run."""
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # ArviZ's greeting
            import arviz  # noqa: F401
            import netCDF4  # noqa: F401
            import numpyro  # noqa: F401
            from xarray import DataTree  # noqa: F401
    except ImportError as error:
        raise InputError(
            f'--hierarchical nuts lacks a library ({error}). Run: pip install ".[nuts]"'
        ) from None


def sample(everyone: Cohort, design: Design, start: Estimate, engine: Engine) -> Sampled:
    """Chains start scattered round the EM result, which also sets their coordinates."""
    target = Target.around(start, everyone, design)

    def advance(stretch: Stretch, earlier: list[Arrays]) -> list[Arrays]:
        jobs = (
            (target, engine.seed, chain, stretch, {name: before[name] for name in _END if before})
            for chain, before in enumerate(earlier)
        )
        return engine.map(run_chain, jobs, "Sampling chains", CHAINS)

    def reported(trace: Arrays) -> Array:
        population = trace["population"]
        terms = population_terms(np.concatenate(population), design)
        parts = [
            population,
            _values(trace, design),
            *(each.values for each in terms if each.term.kind != "sd"),
        ]
        return np.dstack([part.reshape(*population.shape[:2], -1) for part in parts])

    trace, diagnostics, converged = sample_until_converged(advance, reported)
    draws = np.moveaxis(np.concatenate(trace["coefficients"]), 0, -1)
    even = np.full(draws.shape[::2], 1 / draws.shape[2])
    return Sampled(
        np.concatenate(trace["population"]),
        [{"unit_ids": everyone.people, "draws": draws, "weights": even}],
        _posterior(trace, design, [participant for participant, *_ in everyone.labels]),
        diagnostics,
        converged,
    )


def _values(trace: Arrays, design: Design) -> Array:
    layout = design.layout
    return np.asarray(layout.axes.value(logistic(trace["coefficients"] @ layout.contrasts.T)))


def _posterior(trace: Arrays, design: Design, participants: list[str]) -> Any:
    """The draws as ArviZ reads them."""
    import xarray

    population, layout = trace["population"], design.layout
    numbered = {"chain": range(CHAINS), "draw": range(population.shape[1])}
    labels = {"term": [*design.groups, *design.covariates], "participant": participants}
    labels["parameter"] = layout.coefficient_names
    cell = "parameter" if layout.is_mean.all() else "cell"
    drawn = xarray.Dataset(
        {
            "population_mean": (("chain", "draw", "term", "parameter"), population[:, :, :-1]),
            "population_sd": (("chain", "draw", "parameter"), np.exp(population[:, :, -1])),
            "value": (("chain", "draw", "participant", cell), _values(trace, design)),
        },
        {**numbered, **labels, cell: layout.cell_names},
    )
    statistics = xarray.Dataset({"diverging": (("chain", "draw"), trace["diverging"])}, numbered)
    return xarray.DataTree.from_dict({"posterior": drawn, "sample_stats": statistics})


def sample_until_converged(
    advance: Callable[[Stretch, list[Arrays]], list[Arrays]], reported: Callable[[Arrays], Array]
) -> tuple[Arrays, dict[str, float], bool]:
    """The trace as chains by draws, its diagnostics, and whether it meets `RULE`.

    Chains that mix too little go on to twice their length. More draws are no cure for a
    divergence, so after one all are thrown away, and new chains take smaller steps.
    """
    for acceptance in TARGET_ACCEPTANCES:
        stretches: list[list[Arrays]] = []
        length = 0
        while True:
            stretch = Stretch(acceptance, length, length or DRAWS)
            stretches.append(advance(stretch, stretches[-1] if length else [{}] * CHAINS))
            length += stretch.draws
            trace = {
                name: np.hstack([np.stack([chain[name] for chain in each]) for each in stretches])
                for name in _TRACED
            }
            mixing, divergences = Mixing.of(reported(trace)), int(trace["diverging"].sum())
            logger.info(
                "%d draws a chain at a target acceptance of %g: %d diverged, R-hat up to %.3f, "
                "at least %.0f effective draws in the bulk and %.0f in the tails",
                *(length, acceptance, divergences, *mixing),
            )
            if divergences or mixing.sufficient or length >= MOST_DRAWS:
                break
        if not divergences:
            break
    diagnostics = {
        **mixing._asdict(),
        "divergences": divergences,
        "draws": CHAINS * length,
        "chains": CHAINS,
        "warmup_per_chain": WARMUP,
        "draws_per_chain": length,
        "target_acceptance": acceptance,
        "max_tree_depth": MAX_TREE_DEPTH,
    }
    return trace, diagnostics, mixing.sufficient and not divergences


def run_chain(target: Target, seed: int, chain: int, stretch: Stretch, end: Arrays) -> Arrays:
    """A stretch of one chain, which goes on from the `end` of the one before, if there was one."""
    rng = stream(seed, "chain", chain, stretch.target_acceptance, stretch.first_draw)
    end = end or {
        "point": 0.5 * rng.standard_normal(target.size),
        "step_size": np.array(0.1),
        "inverse_mass": np.ones(target.size),
    }
    traces = []
    with jax.enable_x64():
        for first in range(stretch.first_draw, stretch.first_draw + stretch.draws, DRAWS):
            key = rng.integers(2**32, size=2, dtype=np.uint32)
            given = end, np.array(stretch.target_acceptance), np.array(first > 0), key
            with _COMPILING:
                sampler = _sampler(target)
            end, trace = jax.device_get(sampler(*given))
            traces.append(trace)
    joined = {name: np.concatenate([each[name][WARMUP:] for each in traces]) for name in _TRACED}
    return {"unit_ids": np.array([chain]), **end, **joined}


@lru_cache(maxsize=1)  # one compilation for all chains and stretches
def _sampler(target: Target) -> Any:
    # The functional interface, since NumPyro's model syntax keeps a stack that threads would share.
    from numpyro.infer.hmc import hmc
    from numpyro.infer.util import ParamInfo

    def traced(state: Any) -> Arrays:
        population, coefficients, _ = target.unpack(state.z)
        return {
            "population": population,
            "coefficients": coefficients,
            "diverging": state.diverging,
        }

    def run(end: Arrays, target_acceptance: float, warmed_up: bool, key: Any) -> Any:
        begin, step = hmc(target.potential, algo="NUTS")
        state = begin(
            ParamInfo(end["point"], 0.0, end["point"]),  # each step works out the other two anew
            WARMUP,
            step_size=end["step_size"],
            inverse_mass_matrix=end["inverse_mass"],
            target_accept_prob=target_acceptance,
            max_tree_depth=MAX_TREE_DEPTH,
            rng_key=key,
        )

        def jump_and_step(state: Any) -> Any:
            for_jumps, for_step = jax.random.split(state.rng_key)
            point = target.jump(state.z, for_jumps, JUMPS)
            energy, gradient = jax.value_and_grad(target.potential)(point)
            return step(
                state._replace(z=point, potential_energy=energy, z_grad=gradient, rng_key=for_step)
            )

        def skip(state: Any) -> Any:
            return state._replace(i=state.i + 1)

        def advance(state: Any, index: Any) -> Any:
            state = jax.lax.cond(warmed_up & (index < WARMUP), skip, jump_and_step, state)
            return state, traced(state)

        state, trace = jax.lax.scan(advance, state, jnp.arange(WARMUP + DRAWS))
        last = state.z, state.adapt_state.step_size, state.adapt_state.inverse_mass_matrix
        return dict(zip(_END, last, strict=True)), trace

    point = np.zeros(target.size)
    end = dict(zip(_END, (point, np.array(0.0), point), strict=True))
    # NumPyro's own dot products and scatters are of single vectors, which XLA turns into loops.
    is_plain = target.parts[0].batch.program.is_built_in or not needs_runtime(
        jax.grad(target.potential), point
    )
    examples = end, np.array(0.0), np.array(False), np.zeros(2, np.uint32)
    return compiled_anew(run, *examples, simplifies=is_plain)
