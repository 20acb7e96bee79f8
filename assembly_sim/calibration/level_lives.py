"""The mean life of wear that goes by levels, from lives alone. Its levels keep their proportions.

The time through all levels is taken to have the gamma distribution of the same mean and spread,
which is exact where they are equal. Shocks add the hazard of a component that wears steadily.
The posterior of the log of the mean life is worked out on a grid.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaincc, gammaln, softmax

from assembly_sim.calibration.guesses import ScalePrior
from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.weibull import failures_of
from assembly_sim.model.records import Array
from assembly_sim.model.station_spec import Wear

GRID_POINTS = 151
GRID_REACH = 16.0
"""How far the grid of log mean lives extends to each side of its centre."""


def mean_life(
    lives: Sequence[Life], wear: Wear, unit: float, prior: ScalePrior
) -> tuple[float, float]:
    """Return the posterior median of the mean life, and the standard error of its logarithm.

    `unit` is the line's unit of time, in that of the lives.
    """
    order = wear.gamma_order
    shock = wear.shock / unit
    counts = defaultdict[tuple[float, ...], float](float)
    for time, failed, entry, weight, lower in lives:
        time, entry, lower = (float(f"{age:.3g}") for age in (time, entry, lower))
        counts[time, failed, entry, lower] += weight
    times, has_failed, entries, lowers = np.reshape(list(counts), (-1, 4)).T

    def log_likelihood(log_means: Array) -> Array:
        means = np.exp(log_means)[..., None]

        def log_wear_survival(ages: Array) -> Array:
            return np.log(gammaincc(order, order * ages / means).clip(1e-300))

        def log_survival(ages: Array) -> Array:
            exposure = np.minimum(ages, means) ** 3 / means**2 / 3 + (ages - means).clip(0)
            return log_wear_survival(ages) - shock * exposure

        scaled = order * times / means
        log_density = order * np.log(scaled) - scaled - gammaln(order) - np.log(times)
        wear_hazard = np.exp(log_density - log_wear_survival(times))
        hazard = wear_hazard + shock * np.minimum(1, times / means) ** 2
        log_lasts = log_survival(times)
        in_interval = np.exp(log_survival(lowers.clip(entries))) - np.exp(log_lasts)
        log_fails = np.where(
            lowers < 0, log_lasts + np.log(hazard.clip(1e-300)), np.log(in_interval.clip(1e-300))
        )
        by_life = np.where(has_failed, log_fails, log_lasts) - log_survival(entries)
        return np.asarray(by_life @ list(counts.values()))

    centre = math.log(wear.mean_life * unit)
    failures = failures_of(lives)
    if failures:
        bounds = math.log(np.median(times)) - 1, math.log(times.max()) + 5
        centre = minimize_scalar(lambda x: -log_likelihood(np.array(x)), bounds=bounds).x
    elif lives:
        centre = max(centre, math.log(times.max()))
    # The points are closest where the likelihood peaks.
    width = 1 / math.sqrt(order * max(1, failures))
    steps = np.linspace(-1, 1, GRID_POINTS) * np.arcsinh(GRID_REACH / width)
    points = centre + width * np.sinh(steps)
    weights = softmax(np.log(np.cosh(steps)) + log_likelihood(points) + prior.at(points))
    low, middle, high = np.interp((0.16, 0.5, 0.84), weights.cumsum() - weights / 2, points)
    return math.exp(middle), float(high - low) / 2
