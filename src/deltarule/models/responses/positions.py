"""How a belief becomes a report. Equation numbers are those of Bruckner et al. (2020)."""

import math
from dataclasses import replace

import jax
import jax.numpy as jnp

from deltarule.models.observations import Cell, normal_mass
from deltarule.models.parameter import Parameter
from deltarule.models.parts import Named, Scalar, response
from deltarule.study import Scale

# Whoever copies outcomes exactly has a narrow peak at no noise and a learning rate of 1, which
# random starts seldom find. So some starts lie there.
MOTOR_NOISE = Parameter(
    0.1, 50, "SD of a response when no update is intended", unit="distance", typical=(1, 8),
    stretch=0.1, also_start=0.1, high_in_cells=3, limits=(1e-6, math.inf),
)  # fmt: skip
UPDATE_NOISE = Parameter(
    0.001, 1, "Growth of that SD with the intended update", typical=(0.04, 0.38), stretch=0.1,
    also_start=0.001, limits=(0, math.inf),
)  # fmt: skip
START_BIAS = Parameter(
    -1, 1, "Pull of the marker's starting position", typical=(0, 0.45), null=0,
    only_with=("shift", 0),
)  # fmt: skip


def noise(params: Named, update: Scalar) -> Scalar:
    """The SD of a response (eq. 18)."""
    return params.motor_noise + params.update_noise * jnp.abs(update)


def stay_probability(params: Named, update: Scalar) -> Scalar:
    """The chance of repeating the last prediction, whatever was learned (eq. 20)."""
    distance = jnp.abs(update) - params.perseveration_midpoint
    return jax.nn.sigmoid(params.perseveration_slope * distance)


@response(
    motor_noise=MOTOR_NOISE,
    # Here whoever often stays put has a narrow peak too: no noise at rest, and much when moving.
    update_noise=replace(UPDATE_NOISE, also_start=(0.001, 1)),
    start_bias=START_BIAS,
    scale_free=True,
)
def gaussian(params: Named, update: Scalar, trial: Named, cell: Cell) -> Scalar:
    """Reports the intended position with noise that grows with the update."""
    update += params.start_bias * trial.shift
    return normal_mass(cell, update, noise(params, update))


@response(
    motor_noise=MOTOR_NOISE,
    update_noise=UPDATE_NOISE,
    perseveration_midpoint=Parameter(
        -30, 30, "Intended update at which half the trials are perseverations", unit="distance",
        typical=(-10, 19),
    ),
    perseveration_slope=Parameter(
        -1.5, 1, "Change in the log odds of perseverating with the intended update",
        unit="per_distance", typical=(-0.7, -0.08),
    ),
    start_bias=START_BIAS,
    scale_free=True,
)  # fmt: skip
def perseveration(params: Named, update: Scalar, trial: Named, cell: Cell) -> Scalar:
    """Sometimes repeats the last prediction, above all when the intended update is small."""
    update += params.start_bias * trial.shift
    stay = jnp.where(trial.shift == 0, stay_probability(params, update), 0)
    return stay * cell.stayed + (1 - stay) * normal_mass(cell, update, noise(params, update))


def stop_short(movement: Scalar, tolerance: Scalar) -> Scalar:
    """The part of a movement that is made by someone who stops when near enough.

    >>> float(stop_short(-10.0, 4.0)), float(stop_short(3.0, 4.0))
    (-6.0, 0.0)
    """
    return movement - jnp.clip(movement, -tolerance, tolerance)


@response(
    motor_noise=MOTOR_NOISE,
    update_noise=UPDATE_NOISE,
    tolerance=Parameter(
        0, 60, "Distance from the intended position that counts as near enough", unit="distance",
        typical=(0.8, 20), stretch=3, limits=(0, math.inf),
    ),
    scale_free=True,
)  # fmt: skip
def satisficing(params: Named, update: Scalar, trial: Named, cell: Cell) -> Scalar:
    """Stops short of the intended position, and does not move if already near enough."""
    moved = trial.shift != 0
    # From an unmoved marker the noise comes first, so the cell is traced back through the stop.
    widening = jnp.where(moved, 0, params.tolerance)
    cell = cell._replace(
        lower=cell.lower + widening * jnp.sign(cell.lower),
        upper=cell.upper + widening * jnp.sign(cell.upper),
    )
    stopped = trial.shift + stop_short(trial.scale.wrap(update - trial.shift), params.tolerance)
    return normal_mass(cell, jnp.where(moved, stopped, update), noise(params, update))


def _density(distance: Scalar, sd: Scalar, scale: Scale) -> Scalar:
    """The Gaussian density in units of a hundredth of the scale, wrapped if that is a circle."""
    turns = range(-2, 3) if scale.circular else [0]
    images = [(scale.wrap(distance) + turn * scale.width) / sd for turn in turns]
    return sum(jnp.exp(-0.5 * z**2) for z in images) * _peak(sd, scale)


def _peak(sd: Scalar, scale: Scale) -> Scalar:
    return scale.width / (100 * math.sqrt(2 * math.pi)) / sd


def _summed_density(mean: Scalar, sd: Scalar, scale: Scale) -> Scalar:
    """`_density` summed over the possible ratings."""
    step = scale.resolution
    if scale.n_cells < 100:
        return _density(scale.first + step * jnp.arange(scale.n_cells) - mean, sd, scale).sum()
    per_step = scale.width / 100 / step
    if scale.circular:
        return per_step
    # The integral, with the Euler-Maclaurin term that makes it the sum to about 1e-7.
    low, high = (scale.first - step / 2 - mean) / sd, (scale.last + step / 2 - mean) / sd
    slopes = high * jnp.exp(-0.5 * high**2) - low * jnp.exp(-0.5 * low**2)
    correction = slopes * (step / sd) ** 2 / (24 * math.sqrt(2 * math.pi))
    return per_step * (normal_mass(Cell(low, high, 0, False), 0, 1) + correction)


@response(
    rating_noise=Parameter(
        2, 50, "SD of a rating", unit="distance", stated_on=100, fixed=10, typical=(6, 22),
        stretch=2, limits=(2, 50),
    ),
    rating_bias=Parameter(
        -50, 50, "Added to the belief when it is rated", unit="distance", stated_on=100, fixed=0,
        typical=(-10, 25), null=0,
    ),
    noise_floor=Parameter(
        0, 1, "Added to every rating's density, on a scale of 0 to 100", fixed=0,
        typical=(0.0003, 0.012), stretch=1e-4, limits=(0, math.inf),
    ),
    scores="ratings",
    gives="log_probability",
    scale_free=True,
)  # fmt: skip
def rating(params: Named, belief: Scalar, trial: Named, cell: Cell) -> Scalar:
    """Rates near the belief, or with a noise floor anywhere (Habicht et al. 2022)."""
    scale, mean, sd = trial.scale, belief + params.rating_bias, params.rating_noise
    weight = _density(cell.centre - mean, sd, scale) + params.noise_floor
    total = _summed_density(mean, sd, scale) + scale.n_cells * params.noise_floor
    # With no floor a far rating's density underflows, but its logarithm does not.
    far = jnp.log(_peak(sd, scale)) - 0.5 * (scale.wrap(cell.centre - mean) / sd) ** 2
    representable = weight > 1e-30
    log_share = jnp.log(jnp.where(representable, weight, 1) / total)
    return log_share + jnp.where(representable, 0, far)
