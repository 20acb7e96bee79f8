"""Checks of a plant's keys against the rest of the line: names, the calendar and the practice."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from assembly_sim.model import limits
from assembly_sim.model.hours import WEEK, read_hours
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.plant_spec import PracticeEntry
from assembly_sim.model.practice import ALL, PRACTISED, practised
from assembly_sim.model.segments import segments_of, weeks_between, weeks_of
from assembly_sim.model.spec import Line
from assembly_sim.model.units import KNOWN_UNITS, conversion, unit_of
from assembly_sim.support.errors import suggestion
from assembly_sim.support.settings import Location, Problem


def plant_problems(line: Line) -> list[Problem]:
    count = sum(one.machines * len(one.fitted) for one in line.stations)
    if count > limits.ALL_COMPONENTS:
        text = f"have {count:,} components in all, and the limit is {limits.ALL_COMPONENTS:,}"
        return [Problem(("stations",), f"{text}. Merge those that are serviced together")]
    calendar = list(_units(line)) or list(_hours(line)) or list(_duty(line))
    return [*_names(line), *_spares(line), *calendar, *_practice(line, not calendar)]


def _names(line: Line) -> Iterator[Problem]:
    owners: dict[str, int] = {}
    members = members_of(line)
    stations, own = Counter(one.name for one in line.stations), Counter(m.name for m in members)
    for member in members if max(stations.values(), default=1) == 1 else ():
        clashes = {
            n for n in member.answers_to if owners.setdefault(n, member.station) != member.station
        }
        for name in clashes | ({member.name} if own[member.name] > 1 else set()):
            text = f"{name!r} names two things on this line. Rename one of them"
            yield Problem(("stations", member.station, "name"), text)


def _spares(line: Line) -> Iterator[Problem]:
    for s, station in enumerate(line.stations):
        for k, one in enumerate(station.fitted):
            if one.spare and one.spare not in line.spares:
                remedy = (
                    suggestion(one.spare, line.spares) if line.spares else "List it under `spares`"
                )
                within: Location = ("components", k) if station.components else ()
                at: Location = ("stations", s, *within, "spare")
                yield Problem(at, f"unknown spare {one.spare!r}. {remedy}")


def _units(line: Line) -> Iterator[Problem]:
    for key in ("calendar", "measured"):
        if getattr(line, key) and not unit_of(line.time_unit):
            text = (
                f"needs a known time_unit, not {line.time_unit!r:.40}. Choose from: {KNOWN_UNITS}"
            )
            yield Problem((key,), text)


def _hours(line: Line) -> Iterator[Problem]:
    if line.calendar is None:
        return
    taken = np.full(WEEK, -1)
    for number, shift in enumerate(line.calendar.shifts):
        minutes = np.concatenate([np.arange(*one) for one in read_hours(shift).stretches()]) % WEEK
        if (other := taken[minutes].max()) >= 0:
            text = (
                f"{shift} overlaps {line.calendar.shifts[other]}. Let one end as the other begins"
            )
            yield Problem(("calendar", "shifts", number), text)
        taken[minutes] = number
    for number, window in enumerate(line.calendar.windows):
        if (weeks := weeks_between(window, line.time_unit)) % 1 or not weeks:
            text = "must be whole weeks, as in `2 weeks`. For more often, list days under `when`"
            yield Problem(("calendar", "windows", number, "every"), text)
            return
    if weeks_of(line) > limits.CALENDAR_WEEKS:
        text = f"repeat after more than {limits.CALENDAR_WEEKS} weeks"
        yield Problem(("calendar", "windows"), f"{text}. Make each `every` divide the longest")


def _duty(line: Line) -> Iterator[Problem]:
    segments = segments_of(line)
    if not segments["open"].any():
        yield Problem(("calendar",), "the line is never open. Add a shift, or shorten the breaks")
    elif not segments["crews"].any():
        text = "no crew is ever on duty. Make it at least 1, or give a window `crews`"
        yield Problem(("crews",), text)


def _practice(line: Line, has_sound_calendar: bool) -> Iterator[Problem]:
    members = members_of(line) if line.practice else []
    room = _longest_window(line) if has_sound_calendar and line.practice else NEVER
    for number, habit in enumerate(line.practice):
        if habit.in_ and not room:
            text = "the calendar has no window with a crew. Add one, or remove `in`"
            yield Problem(("practice", number, "in"), text)
            continue
        for kind, key in PRACTISED.items():
            texts = (
                text
                for name in dict.fromkeys(getattr(habit, kind))
                for text in _job_problems(line, habit, members, name, key, room)
            )
            yield from (Problem(("practice", number, kind), text) for text in islice(texts, 3))


def _job_problems(
    line: Line, habit: PracticeEntry, members: list[Member], name: str, key: str, room: float
) -> Iterator[str]:
    if not (chosen := practised(members, [name], key)):
        names = dict.fromkeys(n for member in members for n in sorted(member.answers_to))
        if name in names or name.casefold() == ALL:
            yield f"nothing in {name!r} has both `wear` and `{key}`. Add them, or remove the name"
        else:
            yield f"{name!r} names no station or component. {suggestion(name, [ALL, *names])}"
    for member in map(members.__getitem__, chosen):
        access, wear = line.stations[member.station].access, member.spec.wear
        job = getattr(member.spec, key)
        time = job.time.expected + (
            access.time.expected if access and getattr(job, "stops", True) else 0
        )
        if habit.in_ and time > room * (1 + 1e-9):
            yield f"the job on {member.type_name!r} fits in no window. Lengthen one, or remove `in`"
        if wear and (habit.level or 0) >= wear.levels and name.casefold() != ALL:
            yield f"{member.type_name!r} fails at level {wear.levels}. Give a lower `level`"


def _longest_window(line: Line) -> float:
    segments = segments_of(line)
    lengths = (segments["length"] + segments["window_goes_on"])[
        segments["window"] & (segments["crews"] > 0)
    ]
    return float(lengths.max(initial=0)) * conversion("min", line.time_unit)
