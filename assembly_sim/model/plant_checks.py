"""Checks of a plant's keys against the rest of the line: names, the calendar and the practice."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from assembly_sim.model import limits
from assembly_sim.model.crew_checks import routine_problems, trade_problems
from assembly_sim.model.hours import WEEK, read_hours
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.plant_spec import PracticeEntry
from assembly_sim.model.practice import ALL, PRACTICE_JOB_KEYS, practised
from assembly_sim.model.segments import segments_of, weeks_between, weeks_of
from assembly_sim.model.spec import Line
from assembly_sim.model.units import KNOWN_UNITS, conversion, unit_of
from assembly_sim.support.errors import suggestion
from assembly_sim.support.settings import Location, Problem


def plant_problems(line: Line) -> list[Problem]:
    """Return what is wrong with a line's size, names, spares, calendar, trades and practice.

    If the line has too many components, that is the only problem returned.
    """
    count = sum(station.machines * len(station.fitted) for station in line.stations)
    if count > limits.ALL_COMPONENTS:
        text = f"have {count:,} components in all, and the limit is {limits.ALL_COMPONENTS:,}"
        return [Problem(("stations",), f"{text}. Merge those that are serviced together")]
    # Each check of the calendar can run only if those before it have passed.
    calendar_problems = (
        list(_unit_problems(line)) or list(_hour_problems(line)) or list(_duty_problems(line))
    )
    return [
        *_name_problems(line),
        *_spare_problems(line),
        *calendar_problems,
        *([] if calendar_problems else trade_problems(line)),
        *(routine_problems(line) if line.routines else ()),
        *_practice_problems(line, has_sound_calendar=not calendar_problems),
    ]


def _name_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem for each name that two stations' equipment, or two components, share."""
    if len({station.name for station in line.stations}) < len(line.stations):
        return  # `check_line` reports stations of the same name
    members = members_of(line)
    name_counts = Counter(member.name for member in members)
    owners: dict[str, int] = {}
    for member in members:
        clashes = set()
        for name in member.answers_to:
            owner = owners.setdefault(name, member.station)
            if owner != member.station:
                clashes.add(name)
        repeated = {member.name} if name_counts[member.name] > 1 else set()
        for name in clashes | repeated:
            text = f"{name!r} names two things on this line. Rename one of them"
            yield Problem(("stations", member.station, "name"), text)


def _spare_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem for each component whose spare the line does not list."""
    for s, station in enumerate(line.stations):
        for k, spec in enumerate(station.fitted):
            if spec.spare and spec.spare not in line.spares:
                remedy = (
                    suggestion(spec.spare, line.spares) if line.spares else "List it under `spares`"
                )
                within: Location = ("components", k) if station.components else ()
                at: Location = ("stations", s, *within, "spare")
                yield Problem(at, f"unknown spare {spec.spare!r}. {remedy}")


def _unit_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem for each key that goes by the clock, if the time unit is unknown."""
    for key in ("calendar", "measured", "routines", "other_work"):
        if getattr(line, key) and not unit_of(line.time_unit):
            text = (
                f"needs a known time_unit, not {line.time_unit!r:.40}. Choose from: {KNOWN_UNITS}"
            )
            yield Problem((key,), text)


def _hour_problems(line: Line) -> Iterator[Problem]:
    """Yield the problems of shifts that overlap, and of windows that do not repeat properly."""
    if line.calendar is None:
        return
    shift_at = np.full(WEEK, -1)
    for number, shift in enumerate(line.calendar.shift_hours):
        stretches = read_hours(shift).stretches()
        minutes = np.concatenate([np.arange(start, end) for start, end in stretches]) % WEEK
        if (overlapped := shift_at[minutes].max()) >= 0:
            earlier_shift = line.calendar.shift_hours[overlapped]
            text = f"{shift} overlaps {earlier_shift}. Let one end as the other begins"
            yield Problem(("calendar", "shifts", number), text)
        shift_at[minutes] = number
    for number, window in enumerate(line.calendar.windows):
        if (weeks := weeks_between(window, line.time_unit)) % 1 or not weeks:
            text = "must be whole weeks, as in `2 weeks`. For more often, list days under `when`"
            yield Problem(("calendar", "windows", number, "every"), text)
            return
    if weeks_of(line) > limits.CALENDAR_WEEKS:
        text = f"repeat after more than {limits.CALENDAR_WEEKS} weeks"
        yield Problem(("calendar", "windows"), f"{text}. Make each `every` divide the longest")


def _duty_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem if the line is never open, or no crew is ever on duty."""
    segments = segments_of(line)
    if not segments["open"].any():
        yield Problem(("calendar",), "the line is never open. Add a shift, or shorten the breaks")
    elif not segments["crews"].any():
        text = "no crew is ever on duty. Make it at least 1, or give a window `crews`"
        yield Problem(("crews",), text)


def _practice_problems(line: Line, has_sound_calendar: bool) -> Iterator[Problem]:
    """Yield the problems of the practice's entries, at most three for each kind of job in one."""
    if not line.practice:
        return
    members = members_of(line)
    longest_window = _longest_window(line) if has_sound_calendar else NEVER
    for number, entry in enumerate(line.practice):
        if entry.in_ and not longest_window:
            text = "the calendar has no window with a crew. Add one, or remove `in`"
            yield Problem(("practice", number, "in"), text)
            continue
        for kind, key in PRACTICE_JOB_KEYS.items():
            texts = chain.from_iterable(
                _job_problems(line, entry, members, name, key, longest_window)
                for name in dict.fromkeys(getattr(entry, kind))
            )
            for text in islice(texts, 3):
                yield Problem(("practice", number, kind), text)


def _job_problems(
    line: Line,
    entry: PracticeEntry,
    members: list[Member],
    name: str,
    key: str,
    longest_window: float,
) -> Iterator[str]:
    """Yield a message for each reason why a practice entry cannot do the job `key` on `name`."""
    if not (chosen := practised(members, [name], key)):
        names = dict.fromkeys(alias for member in members for alias in sorted(member.answers_to))
        if name in names or name.casefold() == ALL:
            yield f"nothing in {name!r} has both `wear` and `{key}`. Add them, or remove the name"
        else:
            yield f"{name!r} names no station or component. {suggestion(name, [ALL, *names])}"
    for c in chosen:
        member = members[c]
        access = line.stations[member.station].access
        wear = member.spec.wear
        job = getattr(member.spec, key)
        time = job.time.expected
        if access and getattr(job, "stops", True):
            time += access.time.expected
        if entry.in_ and time > longest_window * (1 + 1e-9):
            yield f"the job on {member.type_name!r} fits in no window. Lengthen one, or remove `in`"
        if wear and (entry.level or 0) >= wear.levels and name.casefold() != ALL:
            yield f"{member.type_name!r} fails at level {wear.levels}. Give a lower `level`"


def _longest_window(line: Line) -> float:
    """Return the longest time that a window leaves for a crew's job, in the line's unit, or 0."""
    segments = segments_of(line)
    crewed = segments["window"] & (segments["crews"] > 0)
    lengths = (segments["length"] + segments["window_goes_on"])[crewed]
    return float(lengths.max(initial=0)) * conversion("min", line.time_unit)
