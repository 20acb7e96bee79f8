"""Means and ratios over replications, with 95% intervals."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from typing_extensions import TypedDict  # which pydantic needs on Python 3.11

Array = NDArray[Any]


class Interval(TypedDict):
    """None where there is nothing to estimate, or one replication only."""

    mean: float | Any  # `| Any` stands for None, which most figures never are
    low: float | Any
    high: float | Any


def mean_interval(values: Array) -> Interval:
    return _around(float(np.mean(values)), np.asarray(values))


def ratio_interval(top: Array, bottom: Array | float) -> Interval:
    """For the ratio of two means, by the delta method."""
    top, bottom = np.broadcast_arrays(top, bottom)
    if not bottom.any():
        return Interval(mean=None, low=None, high=None)
    ratio = float(top.mean() / bottom.mean())
    return _around(ratio, (top - ratio * bottom) / bottom.mean())


def gain_interval(profits: Array, baselines: Array) -> Interval:
    """The paired difference as a share of the yardstick's size: above 0 is better, even in loss."""
    return ratio_interval(profits - baselines, baselines * np.sign(baselines.mean()))


def widened(interval: Interval, margin: float) -> Interval:
    """Adds an independent error, whose own interval has the half-width `margin`."""
    if interval["low"] is None or not margin:
        return interval
    half = math.hypot(half_width(interval), margin)
    return Interval(
        mean=interval["mean"], low=interval["mean"] - half, high=interval["mean"] + half
    )


def half_width(interval: Interval) -> float:
    return 0.0 if interval["high"] is None else float(interval["high"] - interval["mean"])


def standing(gain: Interval) -> str:
    """ahead, behind or unclear, by the whole interval."""
    if gain["low"] is not None and gain["low"] > 0:
        return "ahead"
    return "behind" if gain["high"] is not None and gain["high"] < 0 else "unclear"


def control_coefficients(profits: Array, controls: Array, least: Array) -> Array:
    """What each kind of luck is worth, by ridge regression over replications.

    A kind that has hardly varied by its `least` gets a price near 0, and not a wild one.
    """
    ridge = np.diag(np.broadcast_to(least, controls.shape[1:]).ravel())
    columns = np.vstack([(controls - controls.mean(axis=0)).reshape(len(controls), -1), ridge])
    values = np.append(profits - profits.mean(), np.zeros(len(ridge)))
    return np.linalg.lstsq(columns, values, 1e-9)[0].reshape(controls.shape[1:])


def subtract_controls(profits: Array, controls: Array, prices: Array) -> Array:
    """Profits with the same expectation and less noise."""
    return profits - (controls * prices).sum(axis=(1, 2))


def _around(mean: float, values: Array) -> Interval:
    count = len(values)
    if count < 2:
        return Interval(mean=mean, low=None, high=None)
    half = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count))
    return Interval(mean=mean, low=mean - half, high=mean + half)
