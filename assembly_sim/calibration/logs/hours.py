"""Lay the dates of a log on a line's calendar, for the time on a wear clock and in a job."""

from collections.abc import Callable, Sequence
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np

from assembly_sim.calibration.logs.history import Row
from assembly_sim.io.tables.dates import ORIGIN
from assembly_sim.model.dates import SOME_MONDAY, monday_of
from assembly_sim.model.real_calendar import real_segments
from assembly_sim.model.records import Array
from assembly_sim.model.segments import minutes_with_trait, segments_of
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Wear
from assembly_sim.model.units import conversion

Clock = Callable[[Sequence[float]], Sequence[float]]
"""A Clock turns times of the log into the readings of a wear clock."""
DATED_WEEKS = 30 * 52
"""Shutdowns and holidays are counted for so many weeks from a log's first row."""
CALL_OUT = 300
"""A job dated more minutes than this before a crew comes on duty has waited for that crew."""


class Hours:
    """Hours works on the times of a dated log in `time_unit`, of which none is before `since`."""

    def __init__(self, line: Line, time_unit: str | None, since: float | None = None) -> None:
        self.segments, self.minute = segments_of(line), conversion("min", time_unit)
        start = line.calendar and line.calendar.start
        if since is not None and line.calendar and line.calendar.has_dates:
            first = monday_of((ORIGIN + timedelta(minutes=since / self.minute)).date())
            origin, start = start or SOME_MONDAY, first - timedelta(weeks=1)
            self.segments = real_segments(line, origin, start, DATED_WEEKS)
        self.start = (datetime.combine(start, time()) - ORIGIN).total_seconds() / 60 if start else 0

    def clock(self, wear: Wear | None, working_share: float) -> Clock:
        """Return the wear clock. Operating time is the open time up, times the `working_share`."""
        if wear and wear.clock == "calendar":
            return list
        share = working_share * self.minute
        return lambda times: (
            minutes_with_trait(self.segments, "open", self._minutes(times)) * share
        ).tolist()

    def cost_factors(self, rows: Sequence[Row]) -> list[float]:
        """Return the cost factor of the window, if any, in which each job began."""
        times = self._minutes([row.start for row in rows])
        return self.segments["cost_factor"][self._places(times)].tolist()

    def worked(self, rows: Sequence[Row]) -> list[float]:
        """Return the time from each job's start to its end, less that for which it lay still.

        It did so while no crew was on duty, and through a whole stretch between two shifts, unless
        it ended without a crew on duty, or began shortly before one came: that was overtime.
        """
        starts = self._minutes([row.start for row in rows])
        ends = self._minutes([row.finish for row in rows])
        if len(segments := self.segments) == 1:
            return ((ends - starts) * self.minute).tolist()
        shift = segments["shift"]
        crewed = shift | segments["window"]
        first = np.minimum(ends, self._next(shift, starts))
        last = np.maximum(first, self._last(shift, ends))
        overtime = ends - np.maximum(starts, self._last(crewed, ends))
        early = self._next(crewed, starts) - starts
        overtime += early * ((early <= CALL_OUT) & (starts + early <= ends))
        spans = (crewed, starts, first), (shift, first, last), (crewed, last, ends)
        total = sum(self._until(marked, b) - self._until(marked, a) for marked, a, b in spans)
        return ((total + overtime) * self.minute).tolist()

    def _minutes(self, times: Sequence[float]) -> Array:
        return (np.divide(times, self.minute) - self.start).round(6)

    def _places(self, minutes: Array) -> Array:
        ends = self.segments["length"].cumsum()
        return np.searchsorted(ends, minutes % ends[-1], "right").clip(max=len(ends) - 1)

    def _until(self, marked: Array, minutes: Array) -> Array:
        segments: Any = {"length": self.segments["length"], "marked": marked}
        return minutes_with_trait(segments, "marked", minutes)

    def _stretches(self, marked: Array, minutes: Array) -> tuple[Array, Array, Array]:
        """Return the bounds of the marked segments of three rounds, and the times in the second."""
        lengths, chosen = np.tile(self.segments["length"], 3), np.tile(marked, 3)
        ends, period = lengths.cumsum(), self.segments["length"].sum()
        return (ends - lengths)[chosen], ends[chosen], minutes % period + period

    def _next(self, marked: Array, minutes: Array) -> Array:
        """Return the first moment from each time on that is in a marked segment."""
        starts, ends, times = self._stretches(marked, minutes)
        return minutes + (starts[np.searchsorted(ends, times, "right")] - times).clip(0)

    def _last(self, marked: Array, minutes: Array) -> Array:
        """Return the last moment up to each time that is in a marked segment."""
        starts, ends, times = self._stretches(marked, minutes)
        return minutes - (times - ends[np.searchsorted(starts, times, "right") - 1]).clip(0)
