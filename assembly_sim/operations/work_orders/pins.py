"""The planner's pins fix or rule out dates. They are read from a table, and booked before all else.

The table has the columns `machine`, `component`, and `start` or `not_before`.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from assembly_sim.calibration.logs.history import WHOLE_MACHINE
from assembly_sim.calibration.logs.members import Names, is_called
from assembly_sim.io.tables.dates import (
    ORIGIN,
    DateStyle,
    looks_like_clock,
    looks_like_dates,
    read_clocks,
    read_dates,
)
from assembly_sim.io.tables.reading import read_table
from assembly_sim.io.tables.table import Column, Table, abridged_list
from assembly_sim.io.tables.titles import known_titles, mentions, title_key, words
from assembly_sim.model.hours import DAY
from assembly_sim.model.spec import Line
from assembly_sim.operations.work_orders.costs import CostTable
from assembly_sim.operations.work_orders.problem import InitialState, Pin
from assembly_sim.operations.work_orders.resources import Booking, ResourceCalendar
from assembly_sim.support.errors import InputError, suggestion

TITLES = {
    "machine": ("machine", *known_titles("station")),
    "component": (*known_titles("component"), "part"),
    "start": ("start", "start date", "date"),
    "not_before": ("not before", "notbefore", "earliest"),
    "job": ("job",),
}
LISTED_DATES = ("end", "window", "last done", "due")
"""The other columns of dates in schedule.csv, whose rows may be copied as pins."""
WANTED = "the columns `machine`, and `start` or `not_before`"
JOBS = ("service", "overhaul", "inspection", "repair")
MOST_PINS = 500


def read_pins(
    path: Path, spec: Line, initial: InitialState, days: float, style: DateStyle
) -> list[Pin]:
    """Return the pins in a table. Raise InputError, which lists every row that is wrong.

    A `start` with no time of day means any time on that day.
    """
    assert initial.date
    table, names = read_table(path, _header_score, WANTED), Names(spec)
    if len(table.rows) > MOST_PINS:
        raise InputError(f"{table.source}: has over {MOST_PINS} pins. Keep those of this list")
    columns = _columns(table, names)
    starts, vetoes = read_dates(
        table, columns["start"], columns["not_before"], style=style, local=True
    )
    clocks = read_clocks(table, columns["time"])
    table.check()
    now = (initial.date - ORIGIN).total_seconds()
    pins = []
    for n, (start, veto, clock) in enumerate(zip(starts, vetoes, clocks, strict=True)):
        cells = {role: column.cells[n] for role, column in columns.items()}
        text = f"{cells['start']} {cells['time']}".strip()
        try:
            first, end = _minutes(start, veto, clock, text, now, days)
            for c, j in _jobs(names, initial, cells, has_start=start is not None):
                asked = f"start the job on {names.members[c].name} at {text}"
                pins.append(Pin(j, first, end, table.place(n), asked))
        except ValueError as error:
            table.problems.append(f"{table.place(n)}: {error}")
    table.check()
    return list({(pin.job, pin.first, pin.end): pin for pin in pins}.values())


def _header_score(row: Sequence[str]) -> int:
    """Return for how many roles a row has a title."""
    keys = set(map(title_key, row))
    return sum(bool(keys.intersection(titles)) for titles in TITLES.values())


def _columns(table: Table, names: Names) -> dict[str, Column]:
    """Return the column of each role, by its title or else by its cells, or an empty column.

    Raise InputError if a needed column is missing, or if one of dates or hours would go unused.
    """
    found: dict[str, Column] = {}
    by_title = {title_key(column.title): column for column in reversed(table.columns)}
    for role, titles in TITLES.items():
        if title := next((title for title in titles if title in by_title), None):
            found[role] = by_title[title]
    if "date" in by_title and "start" in found and looks_like_clock(found["start"]):
        found |= {"start": by_title["date"], "time": found["start"]}
    if "machine" not in found or found.keys().isdisjoint({"start", "not_before"}):
        raise InputError(f"{table.source}: needs {WANTED}, but has: {table.titles()}")

    components = {words(member.spec.name) for member in names.members if "/" in member.name}
    for column in table.columns:
        if column in found.values() or title_key(column.title) in LISTED_DATES:
            continue
        if mentions(column.title, ("end", "finish", "duration", "comment", "remark", "note")):
            continue
        if looks_like_clock(column) or mentions(column.title, ("time", "hour")):
            role = "start" if looks_like_dates(column) and not looks_like_clock(column) else "time"
        elif looks_like_dates(column):
            role = "start"
        elif any(words(cell) in components for cell in column.filled):
            role = "component"
        elif column.is_mostly(lambda cell: words(cell) in JOBS):
            role = "job"
        else:
            continue
        if role == "start" or (role == "time" and role in found):
            raise InputError(
                f"{table.source}: cannot tell what the column {column.shown} means. Write the "
                "date and the hour under `start` or `not_before`, and remove it"
            )
        found.setdefault(role, column)
    return {
        role: found.get(role) or Column(role, [""] * len(table.rows)) for role in (*TITLES, "time")
    }


def _minutes(
    start: float | None, veto: float | None, clock: float | None, text: str, now: float, days: float
) -> tuple[int, int | None]:
    """Return the first and the end minute of a row's pin. Raise ValueError if it has none.

    The dates, `now` and the time of day `clock` are in seconds. `text` is the start as typed.
    """
    seconds = start if start is not None else veto
    if seconds is None:
        raise ValueError("has no date. Give it `start` or `not_before`")
    time_of_day = seconds % (60 * DAY)
    if clock is not None:
        if time_of_day not in (0, clock):
            raise ValueError("has two times of day. Remove one of them")
        seconds += clock - time_of_day
    first = math.ceil((seconds - now) / 60 - 1e-6)
    if start is None:
        return first, None
    if veto is not None and seconds < veto:
        raise ValueError("its start is before its not_before. Remove one of them")
    is_whole_day = clock is None and not time_of_day and not re.search(r"\d:\d\d", text)
    end = first + (DAY if is_whole_day else 1)
    if end <= 0:
        raise ValueError(f"{text} is before the list begins. Move it, or remove it")
    if first >= days * DAY:
        raise ValueError(f"{text} is after the list. Raise days=, or use not_before")
    return first, end


def _jobs(
    names: Names, initial: InitialState, cells: dict[str, str], has_start: bool
) -> list[tuple[int, int]]:
    """Return each component that a row means, with its job. Raise ValueError if there is none."""
    members, line = names.members, initial.line
    machine, component, job = cells["machine"], cells["component"], words(cells["job"])
    if not (meant := names.called(machine) if machine else []):
        choices = dict.fromkeys(member.machine_name for member in members)
        raise ValueError(f"unknown machine {machine[:60]!r}. {suggestion(machine, choices)}")
    machines = list(dict.fromkeys(members[c].machine_name for c in meant))
    if has_start and len(machines) > 1:
        raise ValueError(f"does not say which machine. Write one of: {abridged_list(machines)}")
    if component and component.casefold() not in WHOLE_MACHINE:
        remedy = suggestion(component, [members[c].spec.name for c in meant])
        exact = [c for c in meant if component == members[c].spec.name]
        if not (meant := exact or [c for c in meant if is_called(members[c], component)]):
            raise ValueError(f"unknown component {component[:60]!r} of {machine!r}. {remedy}")
    if job and job not in JOBS:
        raise ValueError(f"cannot pin the job {job[:60]!r}. {suggestion(job, JOBS)}")
    has_failed = initial.known.components["level"][0] == line.components["levels"]
    found = []
    for c in meant:
        kinds = [job] if job else ["repair"] if has_failed[c] else JOBS
        possible = (kind for kind in kinds if has_failed[c] or kind != "repair")
        rows = [int(line.components[kind][c]) for kind in possible]
        found += [(c, j) for j in rows if line.jobs["offered"][j]][:1]
    if not found:
        name = members[meant[0]].name
        raise ValueError(f"{name} has no {job or 'planned job'} to pin. Remove the row")
    return found


def book_pin(calendar: ResourceCalendar, table: CostTable, pin: Pin, earliest: int) -> Booking:
    """Book a pin at its cheapest slot, or raise InputError if it has none.

    If the pin's row has booked another job on the machine, that ends at the minute `earliest`.
    """
    assert pin.end is not None
    timeline, j = calendar.timeline, pin.job
    first, end = timeline.slot_at(max(pin.first, earliest)), timeline.slot_at(pin.end)
    joins = bool(earliest and calendar.joining_slots(j, first, first + 1))
    if joins or (earliest and end <= first < len(timeline.minutes)):
        end = first + 1
    length = calendar.jobs[j].length(joins)
    if end <= first:
        raise _refusal(calendar, pin, "no crew is on duty then", first)
    checks = {
        "no crew of its trade and size is on duty then": calendar.duty(j).is_staffed[first:end],
        "its machine has another job, or is down": calendar.has_machine(j, first, end, length),
        "its spare is not in stock, or another job needs it": calendar.has_spare(j, first, end),
        "every crew has another job before it would end": calendar.has_crew(j, first, end, length),
    }
    is_free = np.ones(end - first, bool)
    for cause, passes in checks.items():
        is_free &= passes
        if not is_free.any():
            raise _refusal(calendar, pin, cause, first)
    needs_no_pause = is_free & calendar.is_unbroken(j, first, end, length)
    slots = first + np.flatnonzero(needs_no_pause if needs_no_pause.any() else is_free)
    booking = calendar.booking(j, int(slots[table.prices(j, timeline, slots).argmin()]), length)
    calendar.book(booking)
    return booking


def _refusal(calendar: ResourceCalendar, pin: Pin, cause: str, first: int) -> InputError:
    """Return the error for a pin that cannot be met, with the next time at which it could."""
    minutes, j = calendar.timeline.minutes, pin.job
    later = np.flatnonzero(calendar.fits(j, first, len(minutes), calendar.jobs[j].duration))
    remedy = "Move the pin, or remove it"
    if len(later):
        days, rest = divmod(int(minutes[first + later[0]]) - pin.first, DAY)
        wait = f"{rest // 60} h {rest % 60:02} min"
        remedy += f". It could start {f'{days} d ' if days else ''}{wait} later"
    return InputError(f"{pin.source}: cannot {pin.asked}: {cause}. {remedy}")
