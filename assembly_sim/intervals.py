"""Means and ratios over replications, with 95% intervals."""

from typing import TypedDict

import numpy as np
from scipy.special import stdtrit

from assembly_sim.line.records import Table


class Interval(TypedDict):
    """None where there is nothing to estimate, or one replication only."""

    mean: float | None
    low: float | None
    high: float | None


def mean_interval(values: Table) -> Interval:
    return _around(float(np.mean(values)), np.asarray(values))


def ratio_interval(top: Table, bottom: Table) -> Interval:
    """For the ratio of two means, by the delta method."""
    top, bottom = np.broadcast_arrays(top, bottom)
    if not bottom.any():
        return Interval(mean=None, low=None, high=None)
    ratio = float(top.mean() / bottom.mean())
    return _around(ratio, (top - ratio * bottom) / bottom.mean())


def gain_interval(profits: Table, yardstick: Table) -> Interval:
    """The paired difference as a share of the yardstick's size: above 0 is better, even in loss."""
    return ratio_interval(profits - yardstick, yardstick * np.sign(yardstick.mean()))


def luck_prices(profits: Table, luck: Table) -> Table:
    """What each kind of luck is worth, by least squares over replications."""
    columns = luck.reshape(len(luck), -1)
    prices = np.linalg.lstsq(columns - columns.mean(axis=0), profits - profits.mean(), 1e-9)[0]
    return prices.reshape(luck.shape[1:])


def without_luck(profits: Table, luck: Table, prices: Table) -> Table:
    """Profits with the same expectation and less noise. Used to choose, never to report."""
    return profits - (luck * prices).sum(axis=(1, 2))


def _around(mean: float, values: Table) -> Interval:
    count = len(values)
    if count < 2:
        return Interval(mean=mean, low=None, high=None)
    half = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count))
    return Interval(mean=mean, low=mean - half, high=mean + half)
