"""The calendar date by date: the weekly pattern with its shutdowns, holidays and dated windows."""

from datetime import date, datetime, timedelta
from typing import Any

import numpy as np

from assembly_sim.model.dates import days_in, monday_of, public_holidays, read_days
from assembly_sim.model.hours import DAY, WEEK
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.plant_spec import Calendar
from assembly_sim.model.records import Array
from assembly_sim.model.segments import (
    segments_from,
    segments_of,
    stretches_in_weeks,
    weeks_between,
    weeks_of,
)
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import time_share
from assembly_sim.model.units import conversion, unit_of

WEEKS_AHEAD = 104
"""The weeks for which a line is put on its dates: past the longest work list and its look-ahead."""
SOME_YEAR = date(2027, 1, 4)
"""The Monday that starts the working year of a calendar with no `start` and no `closed`."""
ABSTRACT_YEAR = 1000
"""The time for which money is stated on a line whose time unit is not a known one."""


def closed_days(calendar: Calendar, first: date, last: date) -> set[date]:
    """Return the days from `first` to `last` that have no shift and no recurring window."""
    days = {day for text in calendar.closed or () for day in days_in(*read_days(text))}
    if calendar.holidays:
        days |= public_holidays(calendar.holidays, first, last)
    return {day for day in days if first <= day <= last}


def real_segments(
    line: Line, origin: date, first: date, weeks: int, minute: float = 1, trade: str | None = None
) -> Any:
    """Return the calendar segments, true to the dates, for so many weeks from the Monday `first`.

    The pattern's first week is that of the Monday `origin`. `minute` is the length of a minute in
    the unit of the result. With a `trade`, only its crews count.
    """
    calendar = line.calendar or Calendar()
    period = weeks * WEEK
    # The week before counts too, since a stretch that begins in it may run past Monday 00:00.
    closures = closed_days(calendar, first - timedelta(weeks=1), first + timedelta(weeks=weeks))
    closed = [(day - first).days for day in closures]

    def repeated(*texts: str, every: int = 1, anchor: date = origin) -> Array:
        """Return the stretches of these hours in the week of `anchor`, and `every` weeks apart."""
        mondays = np.arange(-WEEK, period, WEEK)
        mondays = mondays[(mondays - (anchor - first).days * DAY) % (every * WEEK) == 0]
        return stretches_in_weeks(texts, mondays)

    def on_open_days(stretches: Array) -> Array:
        """Return the stretches that do not begin on a closed day."""
        return stretches[~np.isin(stretches[:, 0] // DAY, closed)]

    def clipped(stretches: Array) -> Array:
        """Return the parts of the stretches that lie within the period."""
        inside = stretches.clip(0, period).astype(int)
        return inside[inside[:, 0] < inside[:, 1]]

    windows = []
    for window in calendar.windows:
        every = round(weeks_between(window, line.time_unit))
        first_day = window.first_day
        anchor = monday_of(first_day) if first_day else origin
        stretches = repeated(window.hours, every=every, anchor=anchor)
        if first_day:
            stretches = stretches[stretches[:, 0] // DAY >= (first_day - first).days]
        if window.dates:
            days = [(day - first).days for day in days_in(*window.dates)]
            stretches = stretches[np.isin(stretches[:, 0] // DAY, days)]
        else:
            stretches = on_open_days(stretches)
        windows.append((window, clipped(stretches)))
    shifts = [clipped(on_open_days(repeated(hours))) for hours in calendar.shift_hours]
    breaks = clipped(repeated(*calendar.breaks))
    return segments_from(line, shifts, breaks, windows, period, minute, trade)


def on_real_calendar(line: LineArrays, spec: Line, now: datetime, time: float) -> LineArrays:
    """Return the line with the real calendar after the date `now`, which is `time` on its clock.

    Its segments begin with the current round of the pattern and go on past its `period`, so the
    line can be started only at `time`. A line with no closures, holidays or dated windows is
    returned as it is.
    """
    if not (spec.calendar and spec.calendar.has_dates):
        return line
    return line._replace(segments=segments_ahead(spec, now, time, line.parameters.quantum))


def segments_ahead(
    spec: Line, now: datetime, time: float, quantum: float, trade: str | None = None
) -> Any:
    """Return the segments of `on_real_calendar`. With a `trade`, only its crews count."""
    minute = conversion("min", spec.time_unit)
    if not (spec.calendar and spec.calendar.has_dates):
        return segments_of(spec, minute / quantum, trade)
    weeks_past = int((time / minute + 1e-6) // WEEK) % weeks_of(spec)
    first = monday_of(now.date()) - timedelta(weeks=weeks_past)
    return real_segments(spec, first, first, weeks_of(spec) + WEEKS_AHEAD, minute / quantum, trade)


def working_year(line: Line) -> float:
    """Return the simulated time that every command and page means by a year, in the line's unit.

    That is the time on the weekly pattern which is open for as long as a real year, with its
    shutdowns and holidays. The real year is the one up to the last closed date, or else from the
    calendar's start. If the line's time unit is not a known one, it is `ABSTRACT_YEAR`.
    """
    if not unit_of(line.time_unit):
        return ABSTRACT_YEAR
    year = conversion("year", line.time_unit)
    calendar = line.calendar
    if not calendar or not (calendar.closed or calendar.holidays):
        return year
    ends = [read_days(text)[1] for text in calendar.closed or ()]
    first = monday_of(max(ends)) - timedelta(weeks=51) if ends else calendar.start or SOME_YEAR
    real = real_segments(line, first, first, 52)
    return year * time_share(real, "open") / time_share(segments_of(line), "open")


def year_words(time_unit: str) -> str:
    """Return the words that follow a sum of money for a `working_year`."""
    return "a year" if unit_of(time_unit) else f"in {ABSTRACT_YEAR:,} {time_unit}"
