"""Maximum likelihood for Weibull lives that are right-censored and left-truncated.

SciPy's own `weibull_min.fit` has no truncation, so the likelihood is written out here and SciPy
maximises it. With d failures, and H(t) = (t / scale) ** shape:

    log L = d log(shape) + sum over failures of (log H(t) - log t) - sum of (H(time) - H(entry))

Intervals come from the profile likelihood, which suits small samples better than standard errors.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize_scalar
from scipy.special import chdtri

from assembly_sim.files.logs.lives import Life

LOG_SHAPES = (math.log(0.1), math.log(100))  # the shapes that a line file accepts
LOG_SCALE_REACH = 20.0  # an interval that goes further than this from its estimate is open
DROP = chdtri(1, 0.05) / 2  # of the log-likelihood, at the ends of a 95% interval


class Estimate(NamedTuple):
    """A value and its 95% interval. An end that the data leave open is 0 or infinite."""

    value: float
    low: float
    high: float


class Weibull(NamedTuple):
    """A fitted distribution of lives."""

    shape: Estimate
    scale: Estimate

    @property
    def mean_life(self) -> float:
        """The mean of the fitted distribution."""
        return self.scale.value * math.gamma(1 + 1 / self.shape.value)


class _Likelihood:
    """In logarithms throughout, so that no unit of time can overflow it."""

    def __init__(self, lives: Sequence[Life]) -> None:
        times, failed, entries = np.array(lives, float).T
        self._log_times = np.log(times)
        with np.errstate(divide="ignore"):
            self._log_unseen = np.log(entries / times)
        self._failures = failed.sum()
        self._mean_log_failure = self._log_times[failed > 0].mean()

    def at(self, log_shape: float, log_scale: float) -> float:
        """The log-likelihood, up to a constant."""
        shape = math.exp(log_shape)
        log_hazard = self._log_exposure(shape) - shape * log_scale
        per_failure = log_shape + shape * (self._mean_log_failure - log_scale)
        # Far out the hazard's growth is slowed, which keeps the slope and spares an overflow.
        hazard = math.exp(min(log_hazard, 50)) * (1 + max(log_hazard - 50, 0))
        return float(self._failures * per_failure - hazard)

    def best_log_scale(self, log_shape: float) -> float:
        """For a given shape the best scale has a closed form."""
        shape = math.exp(log_shape)
        return (self._log_exposure(shape) - math.log(self._failures)) / shape

    def of_shape(self, log_shape: float) -> float:
        """The profile likelihood of the shape."""
        return self.at(log_shape, self.best_log_scale(log_shape))

    def of_scale(self, log_scale: float) -> float:
        """The profile likelihood of the scale."""
        return self.at(_best_log_shape(lambda shape: self.at(shape, log_scale)), log_scale)

    def _log_exposure(self, shape: float) -> float:
        """The logarithm of the sum of time ** shape - entry ** shape."""
        longest = self._log_times.max()
        seen = -np.expm1(shape * self._log_unseen)
        return shape * longest + math.log(
            (np.exp(shape * (self._log_times - longest)) * seen).sum()
        )


def fit_weibull(lives: Sequence[Life]) -> Weibull | None:
    """The fit, or None if the lives have under two failures or point to no shape in range."""
    if sum(life.failed for life in lives) < 2:
        return None
    likelihood = _Likelihood(lives)
    shape = _best_log_shape(likelihood.of_shape)
    if min(abs(shape - end) for end in LOG_SHAPES) < 1e-4:
        return None
    scale = likelihood.best_log_scale(shape)
    reach = (scale - LOG_SCALE_REACH, scale + LOG_SCALE_REACH)
    return Weibull(
        _estimate(likelihood.of_shape, shape, LOG_SHAPES),
        _estimate(likelihood.of_scale, scale, reach),
    )


def cumulative_hazard(lives: Sequence[Life]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The ages of failure and, halfway up each step, Nelson and Aalen's model-free estimate."""
    times, failed, entries = np.array(lives, float).T
    ages, failures = np.unique(times[failed > 0], return_counts=True)
    at_risk = np.searchsorted(np.sort(entries), ages) - np.searchsorted(np.sort(times), ages)
    steps = failures / at_risk
    return ages, np.cumsum(steps) - steps / 2


def _best_log_shape(likelihood: Callable[[float], float]) -> float:
    options = {"xatol": 1e-9}
    return float(minimize_scalar(lambda x: -likelihood(x), bounds=LOG_SHAPES, options=options).x)


def _estimate(
    profile: Callable[[float], float], best: float, reach: tuple[float, float]
) -> Estimate:
    floor = profile(best) - DROP

    def end(limit: float, open_end: float) -> float:
        if profile(limit) >= floor:
            return open_end
        return math.exp(brentq(lambda x: profile(x) - floor, best, limit, xtol=1e-6))

    return Estimate(math.exp(best), end(reach[0], 0.0), end(reach[1], math.inf))
