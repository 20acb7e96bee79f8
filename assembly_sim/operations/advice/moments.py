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

LATEST = 200
"""In years since time 0."""


def needs_time(spec: Line) -> bool:
    return bool(spec.calendar or any(habit.every for habit in spec.practice))


def needs_start(spec: Line) -> bool:
    """Whether a window skips weeks, and does not say which."""
    windows = spec.calendar.windows if spec.calendar else ()
    return any(weeks_between(one, spec.time_unit) > 1 and not one.from_ for one in windows)


def start_of(spec: Line) -> datetime.datetime | None:
    """Time 0, where the line file says when that is, or any Monday will do."""
    weekly = not (needs_start(spec) or any(habit.every for habit in spec.practice))
    start = spec.calendar and (spec.calendar.start or (SOME_MONDAY if weekly else None))
    return datetime.datetime.combine(start, datetime.time()) if start else None


def time_problems(spec: Line, now: LineNow) -> Iterator[Problem]:
    start = start_of(spec)
    if now.time is None and needs_time(spec):
        example = "2027-01-06 14:30" if start else f"the {spec.time_unit} since time 0"
        yield Problem(("time",), f"is missing. This line goes by the clock, so give it: {example}")
    elif isinstance(now.time, float | int) and unit_of(spec.time_unit):
        if now.time > LATEST * conversion("year", spec.time_unit):
            text = f"is over {LATEST} years after time 0. Write it as a date: 2027-01-06 14:30"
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
    """In the line's time unit."""
    if not needs_time(spec) or now.time is None:
        return 0.0
    if isinstance(now.time, datetime.datetime):
        return (now.time - (start_of(spec) or now.time)).total_seconds() * conversion(
            "s", spec.time_unit
        )
    return now.time


def date_of(spec: Line, now: LineNow) -> datetime.datetime | None:
    """Where the file, or the calendar's start, tells it."""
    if now.time is None or isinstance(now.time, datetime.datetime):
        return now.time
    if not (spec.calendar and spec.calendar.start and (start := start_of(spec))):
        return None
    return start + datetime.timedelta(seconds=now.time * conversion(spec.time_unit, "s"))


def moment_at(spec: Line, time: float, exact: bool) -> str | float:
    """The inverse of `time_of`."""
    if exact or not (spec.calendar and spec.calendar.start and (start := start_of(spec))):
        return time
    minutes = math.floor(time * conversion(spec.time_unit, "min") + 1e-6)
    return f"{start + datetime.timedelta(minutes=minutes):%Y-%m-%d %H:%M}"
