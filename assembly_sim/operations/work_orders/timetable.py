"""The calendar minute by minute.

A *minute* is counted from now. A *place* is counted among the minutes in which a crew is on duty,
so that a job takes consecutive places even if it pauses overnight.
"""

from typing import Any

import numpy as np

from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import Array


class Timetable:
    def __init__(self, segments: Any, first: float, minute: float, length: int) -> None:
        """For `length` minutes of `minute` quanta each, from the time `first` on the segments."""
        ends = segments["length"].cumsum()
        own = np.searchsorted(ends, (first + (np.arange(length) + 0.5) * minute) % ends[-1])
        self.open, self.crews, self.factors, in_window = (
            segments[name][own] for name in ("open", "crews", "cost_factor", "window")
        )
        self.in_window = in_window & (self.crews > 0)
        self.open_before = np.append(0, self.open.cumsum())
        self.factors_before = np.append(0, self.factors[self.crews > 0].cumsum())
        self.duty = np.flatnonzero(self.crews > 0)
        """The minute of each place."""
        self.windows: list[list[int]] = stretches_of(self.in_window).tolist()
        self.longest_duty = np.diff(stretches_of(self.crews > 0)).max(initial=0)
        self.longest_duty = NEVER if ends[-1] == NEVER else self.longest_duty
        traits = np.array([self.open, self.crews > 0, self.factors, self.in_window])
        self.changes = np.append(0, 1 + np.flatnonzero(np.diff(traits).any(axis=0)))
        """The minutes at which the price of a job may jump."""

    def place_at(self, minute: float) -> int:
        """The first from this minute on."""
        return int(np.searchsorted(self.duty, minute))

    def window_at(self, minute: int) -> list[int] | None:
        return next((one for one in self.windows if one[0] <= minute < one[1]), None)

    def open_during(self, places: Array, length: int) -> Array:
        """The open minutes from each place until a crew has worked for so many."""
        last = self.duty[np.minimum(places + max(1, length), len(self.duty)) - 1]
        return self.open_before[last + 1] - self.open_before[self.duty[places]]

    def factor_during(self, places: Array, length: int) -> Array:
        """Of a job's cost: that at its start or, if it is higher, the mean over its time. No job
        is thus dated a minute before a window to dodge the overtime.
        """
        ends = np.minimum(places + max(1, length), len(self.duty))
        mean = (self.factors_before[ends] - self.factors_before[places]) / (ends - places)
        return np.maximum(self.factors[self.duty[places]], mean.round(9))

    def is_unbroken(self, places: Array, length: int) -> Array:
        """Whether a job that begins at each needs no pause, or none could be avoided."""
        last = self.duty[np.minimum(places + length, len(self.duty)) - 1]
        return (last - self.duty[places] == length - 1) | (length > self.longest_duty)

    def knots(self, end: int, longest: int, on_calendar: bool) -> Array:
        """Minutes up to `end` that cut it into slots in which little changes.

        A closed stretch is one slot, unless wear goes on `on_calendar`.
        """
        edges = np.append(self.changes[self.changes < end], end)
        lengths = np.diff(edges)
        cuts = np.where(self.open[edges[:-1]] | on_calendar, -(-lengths // longest), 1)
        numbers = np.arange(cuts.sum()) - np.repeat(cuts.cumsum() - cuts, cuts)
        return np.append(np.repeat(edges[:-1], cuts) + numbers * longest, end)


def stretches_of(marked: Array) -> Array:
    """[n, 2] the first and the end of each run of marked entries."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
