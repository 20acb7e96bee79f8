"""The `time` of a state file: a date and hour on the plant's clock, or a time since the start."""

import datetime
import math
from collections.abc import Iterator

from assembly_sim.io.states.spec import LineNow
from assembly_sim.model.dates import SOME_MONDAY
from assembly_sim.model.segments import weeks_between
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion, unit_of
from assembly_sim.support.settings import Problem

LATEST_YEARS = 200
"""The most years after time 0 that a time may be, if it is written as a number."""


def needs_time(spec: Line) -> bool:
    """Return whether the line goes by the clock, through a calendar or jobs due by date."""
    return bool(spec.calendar or any(entry.every for entry in spec.practice))


def needs_start(spec: Line) -> bool:
    """Return whether a window skips weeks without saying which, so that the start date matters."""
    windows = spec.calendar.windows if spec.calendar else ()
    return any(weeks_between(window, spec.time_unit) > 1 and not window.from_ for window in windows)


def start_of(spec: Line) -> datetime.datetime | None:
    """Return the date of time 0: the calendar's start, any Monday if weeks are alike, or None."""
    if not spec.calendar:
        return None
    weeks_are_alike = not (needs_start(spec) or any(entry.every for entry in spec.practice))
    start = spec.calendar.start or (SOME_MONDAY if weeks_are_alike else None)
    return datetime.datetime.combine(start, datetime.time()) if start else None


def time_problems(spec: Line, now: LineNow) -> Iterator[Problem]:
    """Yield a problem if a state file's `time` is missing, out of range, or an unusable date."""
    start = start_of(spec)
    if now.time is None and needs_time(spec):
        example = "2027-01-06 14:30" if start else f"the {spec.time_unit} since time 0"
        yield Problem(("time",), f"is missing. This line goes by the clock, so give it: {example}")
    elif isinstance(now.time, float | int) and unit_of(spec.time_unit):
        if now.time > LATEST_YEARS * conversion("year", spec.time_unit):
            text = (
                f"is over {LATEST_YEARS} years after time 0. Write it as a date: 2027-01-06 14:30"
            )
            yield Problem(("time",), text)
    elif isinstance(now.time, datetime.datetime) and needs_time(spec):
        if start is None:
            text = "is a date, but the line file has no calendar.start"
            yield Problem(
                ("time",), f"{text}. Give the time since the first Monday, as in 9 d 14 h"
            )
        elif now.time < start:
            yield Problem(("time",), f"is before the calendar's start, {start.date()}. Correct it")


def time_of(spec: Line, now: LineNow) -> float:
    """Return a state's time since time 0 in the line's unit, or 0 if the line needs none."""
    if not needs_time(spec) or now.time is None:
        return 0.0
    if isinstance(now.time, datetime.datetime):
        elapsed = now.time - (start_of(spec) or now.time)
        return elapsed.total_seconds() * conversion("s", spec.time_unit)
    return now.time


def date_of(spec: Line, now: LineNow) -> datetime.datetime | None:
    """Return a state's date and hour, if the state gives it or the calendar's start implies it."""
    if now.time is None or isinstance(now.time, datetime.datetime):
        return now.time
    if not (spec.calendar and spec.calendar.start and (start := start_of(spec))):
        return None
    return start + datetime.timedelta(seconds=now.time * conversion(spec.time_unit, "s"))


def moment_at(spec: Line, time: float, exact: bool) -> str | float:
    """Return a time as a state file's `time`: a date if there is a start date, unless `exact`."""
    if exact or not (spec.calendar and spec.calendar.start and (start := start_of(spec))):
        return time
    minutes = math.floor(time * conversion(spec.time_unit, "min") + 1e-6)
    return f"{start + datetime.timedelta(minutes=minutes):%Y-%m-%d %H:%M}"
