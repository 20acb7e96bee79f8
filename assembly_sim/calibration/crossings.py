"""The lives that condition readings show by themselves, and whether a model reproduces them.

Readings are scaled so that a new unit reads 0 and the limit is 1. A unit's life is the age at
which its path, made monotone by isotonic regression, crosses the limit. A path that stops short is
extended as a power of age, with one exponent for all units. These are the pseudo failure times of
Meeker and Escobar (1998). Models are compared by their life range: the 10% and 90% points.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.logs.readings import Series
from assembly_sim.calibration.weibull import LOG_SHAPES, fit_weibull
from assembly_sim.model.records import Array

RANGE_QUANTILES = np.array([0.1, 0.9])
FEWEST_UNITS = 5
"""The number of units that it takes to show a life range."""
LOG_TOLERANCE = math.log(1.15)
"""How far a model's range, at either end and in its width, may lie from that of the crossings."""
AT_LIMIT = 1 - 1e-9
LEAST_WORN = 0.05
"""A path is extended as if it had come at least this share of the way to the limit."""
SIMULATED_SAMPLES = 400
MOST_UNITS_PER_SAMPLE = 500


class WeibullLives(NamedTuple):
    shape: float
    scale: float

    @property
    def range(self) -> Array:
        """The 10% and 90% points of the Weibull distribution."""
        return self.scale * (-np.log1p(-RANGE_QUANTILES)) ** (1 / self.shape)


class Crossings:
    """Crossings holds the age at which each unit reached the limit, or would have."""

    def __init__(self, units: Sequence[Series]) -> None:
        """Find the lives from paths on which a new unit reads 0 and the limit is 1.

        A path that stops short is extended to the limit, or left out if it was hardly watched.
        """
        paths = [Series(times, isotonic_regression(values).x) for times, values in units]
        watched, worn = np.array([(path.times[-1], path.values[-1]) for path in paths]).T
        crossed = worn >= AT_LIMIT
        self._exponent = _wear_exponent(paths)
        lives = self._extended_lives(watched, worn)
        lives[crossed] = [_crossing_age(path) for path in paths if path.values[-1] >= AT_LIMIT]
        # A unit that was hardly watched says too little to be extended.
        usable = (crossed | (watched >= np.median(watched) / 4)) & (lives > 0)
        self.failures = int(crossed.sum())
        self.lives = lives[usable]
        # Had a failed unit lived, it would have been watched for as long as any.
        longest_watch = np.inf if crossed.all() else watched.max()
        self._watched = np.where(crossed, longest_watch, watched)[usable]

    @property
    def range(self) -> Array:
        """The 10% and 90% points of the units' lives."""
        return np.quantile(self.lives, RANGE_QUANTILES)

    def are_near(self, ends: Array) -> bool:
        """Return whether a life range with these ends is within the tolerance of the units'."""
        gaps = _log_ends_and_width(ends) - _log_ends_and_width(self.range)
        return bool(abs(gaps).max() <= LOG_TOLERANCE)

    def could_come_from(self, leaving: Array) -> bool:
        """Return whether as many simulated units, watched as long, can show this range by chance.

        `leaving` holds when each simulated unit leaves each level, as [units, levels].
        """
        rng = np.random.default_rng(0)
        watched = self._watched[:MOST_UNITS_PER_SAMPLE]
        drawn = leaving[rng.integers(len(leaving), size=(SIMULATED_SAMPLES, len(watched)))]
        worn = (drawn <= watched[:, None]).mean(axis=2)
        lives = np.where(worn < 1, self._extended_lives(watched, worn), drawn[..., -1])
        simulated = _log_ends_and_width(np.quantile(lives, RANGE_QUANTILES, axis=1))
        low, high = np.quantile(simulated, (0.02, 0.98), axis=1)
        observed = _log_ends_and_width(self.range)
        return bool(np.all((low <= observed) & (observed <= high)))

    def weibull(self) -> WeibullLives:
        """Return the likeliest Weibull lives or, if those miss the range, ones through its ends."""
        if fit := fit_weibull([Life(life, True) for life in self.lives]):
            likeliest = WeibullLives(fit.shape.value, fit.scale.value)
            if self.are_near(likeliest.range):
                return likeliest
        log_hazards = np.log(-np.log1p(-RANGE_QUANTILES))
        log_ends = np.log(self.range)
        slope = np.ptp(log_hazards) / max(np.ptp(log_ends), 1e-9)
        shape = np.clip(slope, *np.exp(LOG_SHAPES).round(9))
        return WeibullLives(float(shape), math.exp(np.mean(log_ends - log_hazards / shape)))

    def _extended_lives(self, watched: Array, worn: Array) -> Array:
        """Return when units that are so `worn` at the ages `watched` would reach the limit."""
        return watched * worn.clip(LEAST_WORN, 1) ** (-1 / self._exponent)


def _wear_exponent(paths: Sequence[Series]) -> float:
    """Return the slope of log wear against log age, over the later part of each path."""
    products = squares = 0.0
    for times, values in paths:
        late = (times > 0) & (values > max(0, values[-1] / 3))
        if late.sum() > 1:
            log_ages = np.log(times[late]) - np.log(times[late]).mean()
            products += log_ages @ np.log(values[late])
            squares += log_ages @ log_ages
    return max(products / squares, 0.25) if squares else 1.0


def _crossing_age(path: Series) -> float:
    """Return when a path reaches the limit, taking it to be straight between two readings."""
    times = np.append(0, path.times)
    values = np.append(min(0, path.values[0]), path.values)
    after = int(np.searchsorted(values, AT_LIMIT))
    return float(np.interp(1, values[after - 1 : after + 1], times[after - 1 : after + 1]))


def _log_ends_and_width(ends: Array) -> Array:
    """Return the logs of a range's low end, its high end and its width."""
    return np.log(np.array([*ends, ends[1] - ends[0]]).clip(1e-300))
