"""A line's crews by trade, and the routines that they do besides its components' jobs."""

from collections.abc import Iterator

from assembly_sim.model.equipment import JOB_KEYS
from assembly_sim.model.members import Member, members_by_machine, members_of
from assembly_sim.model.plant_spec import Crews, Routine
from assembly_sim.model.practice import ALL
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Job
from assembly_sim.model.units import conversion
from assembly_sim.support.settings import Location


def shift_crews(line: Line) -> list[Crews]:
    """Return the crews of each shift of the line's calendar, or the line's if it has none."""
    if line.calendar is None:
        return [line.crews]
    return [
        line.crews if isinstance(shift, str) or shift.crews is None else shift.crews
        for shift in line.calendar.shifts
    ]


def stated_crews(line: Line) -> Iterator[tuple[Location, Crews]]:
    """Yield the crews of every shift and window, each with the place where it is stated."""
    for number, crews in enumerate(shift_crews(line)):
        shift = line.calendar and line.calendar.shifts[number]
        is_the_lines = getattr(shift, "crews", None) is None
        yield ("crews",) if is_the_lines else ("calendar", "shifts", number, "crews"), crews
    for number, window in enumerate(line.calendar.windows if line.calendar else ()):
        yield ("calendar", "windows", number, "crews"), window.crews


def trades_of(line: Line) -> list[str]:
    """Return the trades into which the line's crews are divided, if any."""
    by_trade = (crews for _, crews in stated_crews(line) if isinstance(crews, dict))
    return list(dict.fromkeys(trade for crews in by_trade for trade in crews))


def job_specs(line: Line) -> list[Job | None]:
    """Return what the line file says of each row of the table of jobs, if anything."""
    members = members_of(line)
    return [None, *(getattr(member.spec, key) for key in JOB_KEYS.values() for member in members)]


def machines_by_name(line: Line) -> dict[str, list[Member]]:
    """Return the machines that each name or asset id means, each as its first component."""
    named: dict[str, list[Member]] = {ALL: []}
    for members in members_by_machine(line):
        names = {ALL, members[0].machine_asset}.union(*(member.answers_to for member in members))
        for name in sorted(names - {""}):
            named.setdefault(name, []).append(members[0])
    return named


def machines_of(routine: Routine, named: dict[str, list[Member]]) -> list[Member]:
    """Return each machine that a routine names, once. `named` is from `machines_by_name`."""
    members = (
        member for name in routine.machine for member in named.get(name) or named[name.casefold()]
    )
    return list({member.machine: member for member in members}.values())


def routine_time(line: Line, trade: str | None = None) -> float:
    """Return the crews' time that the routines take in a week: all of them, or one trade's."""
    week = conversion("week", line.time_unit)
    named = machines_by_name(line)
    total = 0.0
    for routine in line.routines:
        if trade in (None, routine.trade):
            jobs = max(1, len(machines_of(routine, named))) * week / routine.every
            total += jobs * routine.time * (routine.people or 1)
    return total
