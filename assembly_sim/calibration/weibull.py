"""Maximum likelihood for Weibull lives that are right-censored and left-truncated.

SciPy's own `weibull_min.fit` has no truncation, so the likelihood is written out here and SciPy
maximises it. With d failures, and H(t) = (t / scale) ** shape:

    log L = d log(shape) + sum over failures of (log H(t) - log t) - sum of (H(time) - H(entry))

A failure that is known only to lie between two ages adds the chance of that, not a density.
Intervals come from the profile likelihood, which suits small samples better than standard errors
(Meeker and Escobar, 1998). Its drop is by Student's t, since that by chi-squared covers too little
where failures are few.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize_scalar
from scipy.special import stdtrit

from assembly_sim.calibration.lives.ages import Life

LOG_SHAPES = (math.log(0.1), math.log(100))  # the shapes that a line file accepts
LOG_SCALE_REACH = 20.0  # an interval that goes further than this from its estimate is open


class Estimate(NamedTuple):
    """An Estimate is a value and its 95% interval. An end that is left open is 0 or infinite."""

    value: float
    low: float
    high: float


class Weibull(NamedTuple):
    """A Weibull is a fitted distribution of lives."""

    shape: Estimate
    scale: Estimate

    @property
    def mean_life(self) -> float:
        return self.scale.value * math.gamma(1 + 1 / self.shape.value)


class Likelihood:
    """A Likelihood scores Weibull parameters on lives, in logs so that no time unit overflows."""

    def __init__(self, lives: Sequence[Life]) -> None:
        """Count equal lives together, and set the failures known only by intervals apart."""
        counts = Counter(lives)
        times, failed, entries, weights, lowers = _life_columns(counts)
        weights = weights * np.fromiter(counts.values(), float)
        in_interval = lowers >= 0
        survived = np.where(in_interval, lowers.clip(entries), times)
        exact_failures = weights * failed * ~in_interval
        exposed = survived > entries
        self._weights = weights[exposed]
        with np.errstate(divide="ignore"):
            self._log_times = np.log(survived[exposed])
            self._log_entry_shares = (
                np.log(entries[exposed] / survived[exposed]) if entries.any() else None
            )
            self._log_uppers = np.log(times[in_interval])
            self._log_lower_shares = np.log((survived / times)[in_interval])
        self._interval_weights = weights[in_interval]
        self._failures = exact_failures.sum()
        self._total_log_failure_age = exact_failures @ np.log(times)
        self._mean_log_time = np.average(np.log(times), weights=weights)

    def at(self, log_shape: float, log_scale: float) -> float:
        """Return the log-likelihood, up to a constant."""
        shape = math.exp(log_shape)
        log_hazard = self._log_exposure(shape) - shape * log_scale
        exact = self._failures * (log_shape - shape * log_scale)
        exact += shape * self._total_log_failure_age
        # Far out the hazard's growth is slowed, which keeps the slope and spares an overflow.
        hazard = math.exp(min(log_hazard, 50)) * (1 + max(log_hazard - 50, 0))
        return float(exact + self._interval_term(shape, log_scale) - hazard)

    def best_log_scale(self, log_shape: float) -> float:
        """Return the likeliest log scale for a shape: in closed form, but for intervals."""
        if len(self._interval_weights):
            reach = self._mean_log_time - LOG_SCALE_REACH, self._mean_log_time + LOG_SCALE_REACH
            return _argmax(lambda log_scale: self.at(log_shape, log_scale), reach)
        shape = math.exp(log_shape)
        return (self._log_exposure(shape) - math.log(self._failures or 1)) / shape

    def shape_profile(self, log_shape: float) -> float:
        """Return the highest log-likelihood that any scale gives with this shape."""
        return self.at(log_shape, self.best_log_scale(log_shape))

    def scale_profile(self, log_scale: float) -> float:
        """Return the highest log-likelihood that any shape gives with this scale."""
        best = _argmax(lambda log_shape: self.at(log_shape, log_scale), LOG_SHAPES, 1e-5)
        return self.at(best, log_scale)

    def _interval_term(self, shape: float, log_scale: float) -> float:
        """Return what the failures that are known only by intervals add to the log-likelihood."""
        if not len(self._interval_weights):
            return 0.0
        log_shares = np.log(-np.expm1(shape * self._log_lower_shares))
        log_hazards = shape * (self._log_uppers - log_scale) + log_shares
        log_chances = np.log(-np.expm1(-np.exp(log_hazards.clip(-30, 30))))
        log_chances += np.minimum(log_hazards + 30, 0)  # a tiny chance equals its hazard
        return float(log_chances @ self._interval_weights)

    def _log_exposure(self, shape: float) -> float:
        """Return the logarithm of the sum of time ** shape - entry ** shape."""
        if not len(self._weights):
            return -math.inf
        longest = self._log_times.max()
        exposures = np.exp(shape * (self._log_times - longest)) * self._weights
        if self._log_entry_shares is not None:
            exposures *= -np.expm1(shape * self._log_entry_shares)
        return shape * longest + math.log(exposures.sum())


def _life_columns(lives: Iterable[Life]) -> NDArray[np.float64]:
    """Return the lives as [fields of `Life`, lives]."""
    return np.fromiter(chain.from_iterable(lives), float).reshape(-1, len(Life._fields)).T


def failures_of(lives: Iterable[Life]) -> int:
    """Count the lives that ended in a failure, each by its weight."""
    return round(sum(life.weight for life in lives if life.failed))


def fit_weibull(lives: Sequence[Life]) -> Weibull | None:
    """Return the likeliest Weibull, or None with under two failures or no best shape in range."""
    failures = failures_of(lives)
    if failures < 2:
        return None
    likelihood = Likelihood(lives)
    log_shape = _argmax(likelihood.shape_profile, LOG_SHAPES)
    if max(map(likelihood.shape_profile, LOG_SHAPES)) > likelihood.shape_profile(log_shape) - 1e-6:
        return None
    log_scale = likelihood.best_log_scale(log_shape)
    reach = (log_scale - LOG_SCALE_REACH, log_scale + LOG_SCALE_REACH)
    drop = stdtrit(failures + 2, 0.975) ** 2 / 2
    return Weibull(
        _profile_estimate(likelihood.shape_profile, log_shape, LOG_SHAPES, drop),
        _profile_estimate(likelihood.scale_profile, log_scale, reach, drop),
    )


def cumulative_hazard(lives: Sequence[Life]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the ages of failure and, halfway up each step, Nelson and Aalen's cumulative hazard.

    The estimate needs no model. A failure within an interval is put at its middle.
    """
    times, failed, entries, weights, lowers = _life_columns(lives)
    times = np.where(lowers < 0, times, (lowers.clip(entries) + times) / 2)
    ages, places = np.unique(times[failed > 0], return_inverse=True)

    def count_before_each_age(moments: NDArray[np.float64]) -> NDArray[np.float64]:
        order = np.argsort(moments)
        return np.append(0, weights[order].cumsum())[np.searchsorted(moments[order], ages)]

    at_risk = count_before_each_age(entries) - count_before_each_age(times)
    steps = np.bincount(places, weights[failed > 0]) / at_risk
    return ages, np.cumsum(steps) - steps / 2


def _argmax(
    function: Callable[[float], float], bounds: tuple[float, float], tolerance: float = 1e-9
) -> float:
    options = {"xatol": tolerance}
    return float(minimize_scalar(lambda x: -function(x), bounds=bounds, options=options).x)


def _profile_estimate(
    profile: Callable[[float], float], best: float, reach: tuple[float, float], drop: float
) -> Estimate:
    """Return a parameter, and the interval in which its `profile` is within `drop` of the top.

    `best`, `reach` and the profile's argument are logs. An end beyond `reach` is left open.
    """
    top = profile(best)

    @cache
    def excess(x: float) -> float:
        """Return how far the square root of the profile's fall at `x` exceeds that of `drop`."""
        # The root makes the profile nearly straight, so that its crossing is found in few steps.
        fall = max(0.0, top - profile(x)) if x != best else 0
        return math.sqrt(fall) - math.sqrt(drop)

    def interval_end(limit: float, open_end: float) -> float:
        near = best + (limit - best) / 50
        if excess(near) <= 0 and excess(limit) <= 0:
            return open_end
        return math.exp(brentq(excess, best, near if excess(near) > 0 else limit, xtol=1e-6))

    return Estimate(math.exp(best), interval_end(reach[0], 0.0), interval_end(reach[1], math.inf))
