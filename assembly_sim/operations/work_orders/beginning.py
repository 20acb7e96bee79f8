"""When a list begins: its date, and its time on the line's own clock."""

import math
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from assembly_sim.io.states.spec import LineNow
from assembly_sim.model.dates import SOME_MONDAY
from assembly_sim.model.segments import weeks_of
from assembly_sim.model.spec import Line
from assembly_sim.model.units import KNOWN_UNITS, conversion, unit_of
from assembly_sim.operations.advice.moments import needs_start
from assembly_sim.support.errors import InputError


class Beginning(NamedTuple):
    """Dates are on the plant's clock, and have no zone."""

    date: datetime
    time: float
    notes: list[str]
    is_anchored: bool = True
    """Whether time 0 is a true date, and not just this week's Monday."""


def beginning(spec: Line, stated: datetime | float | None, asked: str | None) -> Beginning:
    """From the `stated` time of a state file and the date `asked` for, which has the last word."""
    if not unit_of(spec.time_unit):
        raise InputError(
            f"{spec.name}: dates need a known time_unit, not {spec.time_unit!r:.40}. "
            f"Choose from: {KNOWN_UNITS}"
        )
    unit, notes = timedelta(seconds=conversion(spec.time_unit, "s")), []
    zone = ZoneInfo(name) if (name := spec.calendar and spec.calendar.time_zone) else None
    day = spec.calendar and spec.calendar.start
    start = datetime.combine(day, time()) if day else None
    elapsed = stated if isinstance(stated, float | int) else None
    own = start + elapsed * unit if start and elapsed is not None else stated
    own = own if isinstance(own, datetime) else None
    first = _moment(asked) if asked else own or datetime.combine(datetime.now(zone).date(), time())
    if own and first == datetime.combine(own, time()):
        first = own
    elif own and own != first:
        notes.append(f"The state of {own:%Y-%m-%d %H:%M} is taken to hold on {first:%Y-%m-%d}.")
    elif not (asked or own):
        notes.append("No date is given, so the list begins this week. Set one with from=DATE.")
    monday, week = datetime.combine(first - timedelta(first.weekday()), time()), timedelta(7)
    if spec.calendar and not start:
        start = monday - (elapsed or 0) * unit // week * week
        if elapsed is None and any(one.from_ for one in spec.calendar.windows):
            start -= (monday.date() - SOME_MONDAY) % (weeks_of(spec) * week)
        first = first if asked or elapsed is None else start + elapsed * unit
        if elapsed is None and needs_start(spec):
            notes.append("The calendar has no `start`, so this is taken for its first week.")
    first = first.replace(second=0, microsecond=0)
    is_anchored = bool(day) or elapsed is not None
    if not start:
        return Beginning(first, elapsed or 0.0, notes, is_anchored)
    rounds = _round_in_weeks(spec) * week
    since = first - start + max(0, -((first - start) // rounds)) * rounds
    return Beginning(first, since / unit, notes, is_anchored)


def _moment(text: str) -> datetime:
    moment = None
    with suppress(ValueError):
        moment = LineNow.model_validate({"time": text, "stations": {}}).time
    if not isinstance(moment, datetime) or not 1900 < moment.year < 2200:
        raise InputError(f"from: cannot read {text!r:.40}. Write 2027-01-06 or 2027-01-06T14:30")
    return moment


def _round_in_weeks(spec: Line) -> int:
    """After which the windows and the practice's dates repeat, so that they also run backwards."""
    weeks = (
        habit.every * conversion(spec.time_unit, "week") for habit in spec.practice if habit.every
    )
    return min(5000, math.lcm(weeks_of(spec), *(max(1, round(one)) for one in weeks)))
