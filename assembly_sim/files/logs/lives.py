"""A plant's records as lives: from a table of lifetimes, or from a maintenance log."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import Any, Literal, NamedTuple

from assembly_sim.files.logs.events import Event
from assembly_sim.files.logs.job_times import (
    for_each_component,
    in_open_time,
    with_durations,
    with_ends,
)
from assembly_sim.files.logs.options import Kind
from assembly_sim.files.logs.row import Export, Row, by_owner
from assembly_sim.files.logs.stops import with_stops
from assembly_sim.files.tables.table import some
from assembly_sim.line.spec import Line
from assembly_sim.settings import refusal

Owner = tuple[str, str]
"""A station and a component. Each is empty if the table has no column for it."""


class Life(NamedTuple):
    """It was watched from the age `entry` to the age `time`."""

    time: float
    failed: bool
    entry: float = 0.0
    weight: float = 1.0
    """How many lives went so."""
    lower: float = -1.0
    """Unless it is negative, the failure came at some age between this and `time`."""


@dataclass
class History:
    """One owner's lives and the durations of its jobs."""

    lives: list[Life] = field(default_factory=list)
    repairs: list[float] = field(default_factory=list)
    services: list[float] = field(default_factory=list)


class Stops(NamedTuple):
    """A station's short stops."""

    number: int
    mtbf: float
    mttr: float | None


@dataclass
class Records:
    kind: Kind
    time_unit: str | None
    clock: Literal["operating", "calendar"]
    owners: dict[Owner, History] = field(default_factory=dict)
    stops: dict[str, Stops] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # how the tables were read
    warnings: list[str] = field(default_factory=list)


def records_of(
    export: Export, line: Line | None = None, short_stop: float | None = None
) -> Records:
    """With a `line` that has a calendar, dates count only its open hours."""
    running = bool(export.dated and line and line.calendar)
    clock: Any = "calendar" if export.dated and not running else "operating"
    records = Records(export.kind, export.time_unit, clock, {}, {}, export.notes, export.warnings)
    if export.kind == "log":
        rows = with_ends(with_stops(with_durations(export), short_stop), export)
        rows = in_open_time(rows, export, line) if running and line else rows
        _add_stops(records, rows)
        _add_log(records, [row for row in rows if row.event is not Event.STOP], export.dated)
    else:
        rows = in_open_time(export.rows, export, line) if running and line else export.rows
        _add_lifetimes(records, rows, export.dated)
    for owner, own in by_owner(row for row in rows if row.duration is not None).items():
        if history := records.owners.get(owner):
            history.repairs = [row.duration or 0 for row in own if row.event is Event.FAILURE]
            history.services = [row.duration or 0 for row in own if row.event is Event.SERVICE]
    return records


def _add_lifetimes(records: Records, rows: list[Row], dated: bool) -> None:
    problems = []
    for owner, own in by_owner(rows).items():
        lives = records.owners.setdefault(owner, History()).lives
        for row in own:
            time = (row.end or -math.inf) - row.time if dated else row.time
            lower = -1.0 if row.lower in (None, time) else row.lower or 0.0
            life = Life(time, row.event is Event.FAILURE, row.entry, row.lives, lower)
            if time < life.entry or (time == life.entry and life.failed) or lower > time:
                text = f"a life must end after it is first observed, at {max(life.entry, lower):g}"
                text = f"{text} (found {time:g})" if not dated else "a life needs a later end date"
                problems.append(f"{row.place}: {text}. Correct or remove the row")
            elif time > life.entry:
                lives.append(life)
    if problems:
        raise refusal(problems)


def _add_stops(records: Records, rows: list[Row]) -> None:
    """The time between two is counted over all that the log shows of their station."""
    stopping = {row.station for row in rows if row.event is Event.STOP}
    whole = (row._replace(component="") for row in rows if row.station in stopping)
    for (station, _), own in by_owner(whole).items():
        stops = [row for row in own if row.event is Event.STOP]
        span = max(row.end or row.time for row in own) - min(row.time for row in own)
        up = span - sum((row.end or row.time) - row.time for row in own)
        if len(stops) > 1 and up > 0:
            times = [row.duration for row in stops if row.duration is not None]
            mtbf = up / (len(stops) - (len(stops) == len(own)))
            records.stops[station] = Stops(len(stops), mtbf, fmean(times) if times else None)


def _add_log(records: Records, rows: list[Row], dated: bool) -> None:
    """A life runs from the end of one job to the start of the next, which leaves it as new."""
    owners = {owner: _jobs(own) for owner, own in by_owner(for_each_component(rows)).items()}
    gaps = [b.time - a.time for own in owners.values() for a, b in pairwise(own)]
    longest_first = 2 * max(gaps, default=math.inf)
    overlaps, late = [], []
    for owner, own in owners.items():
        lives = records.owners.setdefault(owner, History()).lives
        if not dated and own[0].time > longest_first:
            late.append("/".join(filter(None, owner)) or "the station")
        elif not dated and own[0].time > 0:
            lives.append(Life(own[0].time, own[0].event is Event.FAILURE))
        for before, row in pairwise(own):
            length = row.time - (before.end or before.time)
            if round(length, 6) > 0:
                lives.append(Life(float(f"{length:.9g}"), row.event is Event.FAILURE))
            else:
                overlaps.append(row.number)
    passed = sum(r.event is Event.RUNNING for r in rows) - sum(
        own[-1].event is Event.RUNNING for own in owners.values()
    )
    doubts = (
        late
        and f"The log seems to begin long after the meter did for {some(late)}, so the time before "
        "the first job is not counted as a life.",
        overlaps
        and f"{len(overlaps):,} job(s) begin before the one before them has ended, and give no "
        f"life: row {some(overlaps)}.",
        passed > 0
        and f"{passed:,} row(s) say only that it still ran, and renew nothing. If they are "
        "preventive jobs, name their code: preventive=CODE.",
    )
    records.warnings += [str(doubt) for doubt in doubts if doubt]


def _jobs(rows: list[Row]) -> list[Row]:
    """In time order, a failure first among equals. `Still running` renews nothing: it only ends."""
    ordered = sorted(rows, key=lambda row: (row.time, row.event is not Event.FAILURE))
    return [row for row in ordered[:-1] if row.event is not Event.RUNNING] + ordered[-1:]
