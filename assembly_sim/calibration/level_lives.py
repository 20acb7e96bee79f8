"""The mean life of wear that goes by levels, from lives alone. Its levels keep their proportions.

The time through all levels is taken to have the gamma distribution of the same mean and spread,
which is exact where they are equal. Shocks add the hazard of a component that wears steadily.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaincc, gammaln, softmax

from assembly_sim.calibration.guesses import ScalePrior
from assembly_sim.calibration.logs.ages import Life
from assembly_sim.calibration.weibull import failures_of
from assembly_sim.model.records import Array
from assembly_sim.model.station_spec import Wear

POINTS, REACH = 151, 16.0


def mean_life(
    lives: Sequence[Life], wear: Wear, unit: float, prior: ScalePrior
) -> tuple[float, float]:
    """Return its posterior median, and the standard error of its logarithm.

    `unit` is the line's unit of time, in that of the lives.
    """
    order, shock, guess = wear.gamma_order, wear.shock / unit, math.log(wear.mean_life * unit)
    counts = defaultdict[tuple[float, ...], float](float)
    for time, failed, entry, weight, lower in lives:
        time, entry, lower = (float(f"{age:.3g}") for age in (time, entry, lower))
        counts[time, failed, entry, lower] += weight
    times, failed_, entries, lowers = np.reshape(list(counts), (-1, 4)).T

    def log_likelihood(log_means: Array) -> Array:
        means = np.exp(log_means)[..., None]

        def worn(ages: Array) -> Array:
            return np.log(gammaincc(order, order * ages / means).clip(1e-300))

        def survives(ages: Array) -> Array:
            return worn(ages) - shock * (
                np.minimum(ages, means) ** 3 / means**2 / 3 + (ages - means).clip(0)
            )

        steps = order * times / means
        wears = order * np.log(steps) - steps - gammaln(order) - np.log(times) - worn(times)
        hazard = np.exp(wears) + shock * np.minimum(1, times / means) ** 2
        within = np.exp(survives(lowers.clip(entries))) - np.exp(survives(times))
        fails = np.where(
            lowers < 0, survives(times) + np.log(hazard.clip(1e-300)), np.log(within.clip(1e-300))
        )
        return np.asarray(
            (np.where(failed_, fails, survives(times)) - survives(entries)) @ list(counts.values())
        )

    centre, failures = guess, failures_of(lives)
    if failures:
        longest = math.log(times.max())
        centre = minimize_scalar(
            lambda x: -log_likelihood(np.array(x)),
            bounds=(math.log(np.median(times)) - 1, longest + 5),
        ).x
    elif lives:
        centre = max(guess, math.log(times.max()))
    # The points are closest where the likelihood peaks.
    width = 1 / math.sqrt(order * max(1, failures))
    steps = np.linspace(-1, 1, POINTS) * np.arcsinh(REACH / width)
    points = centre + width * np.sinh(steps)
    weights = softmax(np.log(np.cosh(steps)) + log_likelihood(points) + prior.at(points))
    low, middle, high = np.interp((0.16, 0.5, 0.84), weights.cumsum() - weights / 2, points)
    return math.exp(middle), float(high - low) / 2
