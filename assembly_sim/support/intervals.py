"""Means and ratios over replications, with 95% intervals.

Intervals are Student's t, and a ratio is linearised by the delta method. Control variates, whose
expectation is 0, are subtracted from profits to narrow the intervals.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from typing_extensions import TypedDict  # which pydantic needs on Python 3.11

Array = NDArray[Any]


class Interval(TypedDict):
    """An Interval holds an estimate and the ends of its 95% confidence interval.

    The ends are None after a single replication. All three are None if there is nothing to
    estimate.
    """

    mean: float | Any  # `| Any` stands for None, which most metrics never are
    low: float | Any
    high: float | Any


def mean_interval(values: Array) -> Interval:
    """Return the mean of the replications' values, with its 95% interval."""
    return _t_interval(float(np.mean(values)), np.asarray(values))


def ratio_interval(top: Array, bottom: Array | float) -> Interval:
    """Return the ratio of two means, with its 95% interval by the delta method."""
    top, bottom = np.broadcast_arrays(top, bottom)
    if not bottom.any():
        return Interval(mean=None, low=None, high=None)
    ratio = float(top.mean() / bottom.mean())
    return _t_interval(ratio, (top - ratio * bottom) / bottom.mean())


def gain_interval(profits: Array, baselines: Array) -> Interval:
    """Return the paired difference as a share of the baseline's size, with its 95% interval.

    Above 0 is better, even where the baseline makes a loss.
    """
    return ratio_interval(profits - baselines, baselines * np.sign(baselines.mean()))


def widened(interval: Interval, margin: float) -> Interval:
    """Return the interval widened by an independent error whose half-width is `margin`."""
    if interval["low"] is None or not margin:
        return interval
    half = math.hypot(half_width(interval), margin)
    return Interval(
        mean=interval["mean"], low=interval["mean"] - half, high=interval["mean"] + half
    )


def half_width(interval: Interval) -> float:
    """Return the distance from an interval's mean to its upper end, or 0 if it has no ends."""
    return 0.0 if interval["high"] is None else float(interval["high"] - interval["mean"])


def standing(gain: Interval) -> str:
    """Return `ahead` if the whole interval is above 0, `behind` if below, and else `unclear`."""
    if gain["low"] is not None and gain["low"] > 0:
        return "ahead"
    return "behind" if gain["high"] is not None and gain["high"] < 0 else "unclear"


def control_coefficients(profits: Array, controls: Array, ridge_scales: Array) -> Array:
    """Return each control variate's coefficient, by ridge regression over the replications.

    `controls` is [replications, ...]. A control variate whose variation is small beside its entry
    in `ridge_scales` gets a coefficient near 0, and not a wild one.
    """
    ridge = np.diag(np.broadcast_to(ridge_scales, controls.shape[1:]).ravel())
    columns = np.vstack([(controls - controls.mean(axis=0)).reshape(len(controls), -1), ridge])
    values = np.append(profits - profits.mean(), np.zeros(len(ridge)))
    return np.linalg.lstsq(columns, values, 1e-9)[0].reshape(controls.shape[1:])


def subtract_controls(profits: Array, controls: Array, coefficients: Array) -> Array:
    """Return the profits less their weighted control variates: same expectation, less noise."""
    return profits - (controls * coefficients).sum(axis=(1, 2))


def _t_interval(mean: float, values: Array) -> Interval:
    """Return the 95% t interval around `mean`, with the standard error of the mean of `values`."""
    count = len(values)
    if count < 2:
        return Interval(mean=mean, low=None, high=None)
    half = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count))
    return Interval(mean=mean, low=mean - half, high=mean + half)
