"""The planner's table of pins: `machine`, `component`, and `start` or `not_before`."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from assembly_sim.calibration.logs.history import WHOLE_MACHINE
from assembly_sim.calibration.logs.members import Names
from assembly_sim.io.tables.dates import ORIGIN, DateStyle, read_dates
from assembly_sim.io.tables.reading import read_table
from assembly_sim.io.tables.table import Column, Table, abridged_list
from assembly_sim.io.tables.titles import known_titles, title_key, words
from assembly_sim.model.hours import DAY
from assembly_sim.model.records import Batch
from assembly_sim.model.spec import Line
from assembly_sim.operations.work_orders.pinning import Pin
from assembly_sim.operations.work_orders.work_list import Outset
from assembly_sim.support.errors import InputError, suggestion

TITLES = {
    "machine": ("machine", *known_titles("station")),
    "component": known_titles("component"),
    "start": ("start", "start date", "date"),
    "not_before": ("not before", "notbefore", "earliest"),
    "job": ("job",),
}
WANTED = "the columns `machine`, and `start` or `not_before`"
JOBS = ("service", "overhaul", "inspection", "repair")
MOST_PINS = 500


def read_pins(
    path: Path, spec: Line, outset: Outset, first: datetime, days: float, style: DateStyle
) -> list[Pin]:
    """Raises InputError. A `start` with no time of day is any time on that day."""
    table = read_table(path, _score, WANTED)
    columns = {role: _column(table, titles) for role, titles in TITLES.items()}
    if not (columns["machine"] and (columns["start"] or columns["not_before"])):
        raise InputError(f"{table.source}: needs {WANTED}, but has: {table.titles()}")
    if len(table.rows) > MOST_PINS:
        raise InputError(f"{table.source}: has over {MOST_PINS} pins. Keep those of this list")
    own = {role: one or Column(role, [""] * len(table.rows)) for role, one in columns.items()}
    starts, vetoes = read_dates(table, own["start"], own["not_before"], style=style, local=True)
    table.check()
    names, pins, now = Names(spec), list[Pin](), (first - ORIGIN).total_seconds()
    for n, (start, veto) in enumerate(zip(starts, vetoes, strict=True)):
        machine, component, text, _, job = (one.cells[n] for one in own.values())
        try:
            if start is None and veto is None:
                raise ValueError("has no date. Give it `start` or `not_before`")
            if start is not None and veto is not None and start < veto:
                raise ValueError("its start is before its not_before. Remove one of them")
            seconds = start if start is not None else veto or 0
            minute, end = math.ceil((seconds - now) / 60 - 1e-6), None
            if start is not None:
                is_day = not seconds % (60 * DAY) and not re.search(r"\d:\d\d", text)
                end = minute + (DAY if is_day else 1)
                if end <= 0:
                    raise ValueError(f"{text} is before the list begins. Move it, or remove it")
                if minute >= days * DAY:
                    raise ValueError(f"{text} is after the list. Raise days=, or use not_before")
            for c, j in _jobs(names, outset, machine, component, words(job), start is not None):
                asked = f"start the job on {names.members[c].name} at {text}"
                pins.append(Pin(j, minute, end, table.place(n), asked))
        except ValueError as error:
            table.problems.append(f"{table.place(n)}: {error}")
    table.check()
    return list({pin[:3]: pin for pin in pins}.values())


def _score(row: Sequence[str]) -> int:
    keys = set(map(title_key, row))
    return sum(bool(keys.intersection(titles)) for titles in TITLES.values())


def _column(table: Table, titles: Sequence[str]) -> Column | None:
    found = (one for title in titles for one in table.columns if title_key(one.title) == title)
    return next(found, None)


def _jobs(
    names: Names, outset: Outset, machine: str, component: str, job: str, has_start: bool
) -> Iterator[tuple[int, int]]:
    """Each component that a row means, with its job. Raises ValueError."""
    members, line = names.members, outset.line
    known: Batch = outset.known
    if not (own := names.called(machine) if machine else []):
        choices = dict.fromkeys(one.machine_name for one in members)
        raise ValueError(f"unknown machine {machine[:60]!r}. {suggestion(machine, choices)}")
    if has_start and len(machines := dict.fromkeys(members[c].machine_name for c in own)) > 1:
        raise ValueError(
            f"does not say which machine. Write one of: {abridged_list(list(machines))}"
        )
    if component and component.casefold() not in WHOLE_MACHINE:
        called = {c: (members[c].spec.name, members[c].name, members[c].asset) for c in own}
        exact = [c for c in own if component in called[c]]
        if not (own := exact or [c for c in own if words(component) in map(words, called[c])]):
            remedy = suggestion(component, [name for name, *_ in called.values()])
            raise ValueError(f"unknown component {component[:60]!r} of {machine!r}. {remedy}")
    if job and job not in JOBS:
        raise ValueError(f"unknown job {job[:60]!r}. {suggestion(job, JOBS)}")
    failed = known.components["level"][0] == line.components["levels"]
    found = []
    for c in own:
        kinds = [job] if job else ["repair"] if failed[c] else JOBS[:3]
        rows = [int(line.components[kind][c]) for kind in kinds if (kind == "repair") <= failed[c]]
        found += [(c, j) for j in rows if line.jobs["offered"][j]][:1]
    if not found:
        what = job or "planned job"
        raise ValueError(f"{members[own[0]].name} has no {what} to pin. Remove the row")
    yield from found
