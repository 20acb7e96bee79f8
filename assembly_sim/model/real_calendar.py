"""The calendar date by date: the weekly pattern with its shutdowns, holidays and single windows."""

from datetime import date, datetime, timedelta
from typing import Any

import numpy as np

from assembly_sim.model.dates import days_in, monday_of, public_holidays, read_days
from assembly_sim.model.hours import DAY, WEEK, read_hours
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.plant_spec import Calendar
from assembly_sim.model.records import Array
from assembly_sim.model.segments import segments_from, segments_of, weeks_between, weeks_of
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import time_share
from assembly_sim.model.units import conversion, unit_of

WEEKS_AHEAD = 104
"""For which a line is put on its dates: past the longest list, and all that it looks ahead to."""
SOME_YEAR = date(2027, 1, 4)
ABSTRACT_YEAR = 1000
"""The time for which money is stated on a line whose time unit is not a known one."""


def closed_days(calendar: Calendar, first: date, last: date) -> set[date]:
    """Those with no shift and no recurring window."""
    days = {day for text in calendar.closed or () for day in days_in(*read_days(text))}
    days |= public_holidays(calendar.holidays, first, last) if calendar.holidays else set()
    return {day for day in days if first <= day <= last}


def real_segments(line: Line, origin: date, first: date, weeks: int, minute: float = 1) -> Any:
    """As `segments_of`, but true to the dates for so many weeks from the Monday `first`.

    The pattern's first week is that of the Monday `origin`.
    """
    calendar, period = line.calendar or Calendar(), weeks * WEEK
    closures = closed_days(calendar, first - timedelta(weeks=1), first + timedelta(weeks=weeks))
    closed = [(day - first).days for day in closures]

    def weekly(*texts: str, every: int = 1, anchor: date = origin) -> Array:
        own = np.reshape([one for text in texts for one in read_hours(text).stretches()], (-1, 2))
        mondays = np.arange(-WEEK, period, WEEK)
        mondays = mondays[(mondays - (anchor - first).days * DAY) % (every * WEEK) == 0]
        return (own + mondays[:, None, None]).reshape(-1, 2)

    def held(stretches: Array) -> Array:
        return stretches[~np.isin(stretches[:, 0] // DAY, closed)]

    def cut(stretches: Array) -> Array:
        own = stretches.clip(0, period).astype(int)
        return own[own[:, 0] < own[:, 1]]

    windows = []
    for one in calendar.windows:
        every, day = round(weeks_between(one, line.time_unit)), one.first_day
        own = weekly(one.weekly, every=every, anchor=monday_of(day) if day else origin)
        own = own[own[:, 0] // DAY >= (day - first).days] if day else own
        own = own[own[:, 0] // DAY == (one.only_on - first).days] if one.only_on else held(own)
        windows.append((one, cut(own)))
    shifts, breaks = cut(held(weekly(*calendar.shifts))), cut(weekly(*calendar.breaks))
    return segments_from(line.crews, shifts, breaks, windows, period, minute)


def on_real_calendar(line: LineArrays, spec: Line, now: datetime, time: float) -> LineArrays:
    """The line for the weeks after the date `now`, which is at `time` on its own clock.

    Its segments begin with this round of the pattern and go on past its `period`, so the line can
    be
    started only at `time`.
    """
    if not (spec.calendar and spec.calendar.has_dates):
        return line
    minute = conversion("min", spec.time_unit)
    past = int((time / minute + 1e-6) // WEEK) % weeks_of(spec)
    first, weeks = monday_of(now.date()) - timedelta(weeks=past), weeks_of(spec) + WEEKS_AHEAD
    return line._replace(
        segments=real_segments(spec, first, first, weeks, minute / line.parameters.quantum)
    )


def working_year(line: Line) -> float:
    """Return the simulated time that every command and page means by a year, in the line's unit.

    That is the time on the weekly pattern which is open for as long as a real year, with its
    shutdowns and holidays. The real year is the one up to the last closed date, or else from the
    calendar's start.
    """
    if not unit_of(line.time_unit):
        return ABSTRACT_YEAR
    year, calendar = conversion("year", line.time_unit), line.calendar
    if not calendar or not (calendar.closed or calendar.holidays):
        return year
    ends = [read_days(text)[1] for text in calendar.closed or ()]
    first = monday_of(max(ends)) - timedelta(weeks=51) if ends else calendar.start or SOME_YEAR
    real = real_segments(line, first, first, 52)
    return year * time_share(real, "open") / time_share(segments_of(line), "open")


def year_words(time_unit: str) -> str:
    """Return the words that follow a sum of money for a `working_year`."""
    return "a year" if unit_of(time_unit) else f"in {ABSTRACT_YEAR:,} {time_unit}"
