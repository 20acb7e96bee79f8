"""A plant's records as lives: from a table of lifetimes, or from a maintenance log."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from assembly_sim.errors import InputError
from assembly_sim.files.logs.columns import (
    LIVES,
    METERS,
    WANTED,
    Event,
    LifeColumns,
    Titles,
    life_columns,
    read_events,
)
from assembly_sim.files.tables.cells import read_dates, read_durations, read_numbers
from assembly_sim.files.tables.reading import Table, read_table, title_key
from assembly_sim.files.text import natural_order
from assembly_sim.line.units import SECONDS, conversion, unit_of
from assembly_sim.settings import refusal

Kind = Literal["lifetimes", "log"]


class Life(NamedTuple):
    """A station was watched from the age `entry` to the age `time`."""

    time: float
    failed: bool
    entry: float = 0.0


@dataclass
class History:
    """One station's lives and the durations of its jobs."""

    lives: list[Life] = field(default_factory=list)
    repairs: list[float] = field(default_factory=list)
    services: list[float] = field(default_factory=list)


@dataclass
class Records:
    """Histories by station; the name is empty if the table has no station column."""

    kind: Kind
    time_unit: str | None
    clock: Literal["operating", "calendar"]
    stations: dict[str, History] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # how the table was read
    warnings: list[str] = field(default_factory=list)


class _Row(NamedTuple):
    time: float
    event: Event
    entry: float
    duration: float | None
    number: int


def read_records(
    path: Path,
    titles: Titles | None = None,
    kind: Kind | None = None,
    time_unit: str | None = None,
    failure: Sequence[str] = (),
) -> Records:
    """The lives in a table, in `time_unit`. One InputError lists every wrong cell."""
    titles = titles or Titles()
    table = read_table(path, titles.score, WANTED)
    columns = life_columns(table, titles)
    stations, unit = _rows(table, columns, time_unit, failure)
    kind = kind or _kind(table, columns, stations)
    if kind == "lifetimes" and columns.dated:
        raise InputError(f"{table.source}: {columns.time.title} holds dates. Use kind=log")
    records = Records(kind, unit, "calendar" if columns.dated else "operating")
    _explain(records, table, columns, stations)
    if kind == "log":
        _add_log(records, table, stations)
    else:
        _add_lifetimes(records, table, stations)
    if table.problems:
        raise refusal(table.problems)
    for name, rows in stations.items():
        history = records.stations[name]
        timed = [(row.event, row.duration) for row in rows if row.duration is not None]
        history.repairs = [time for event, time in timed if event is Event.FAILURE]
        history.services = [time for event, time in timed if event is Event.SERVICE]
    return records


def _rows(
    table: Table, columns: LifeColumns, unit: str | None, failure: Sequence[str]
) -> tuple[dict[str, list[_Row]], str | None]:
    """The rows by station, with every time in one unit, and that unit."""
    time, entry, duration = columns.time, columns.entry, columns.duration
    blank: list[float | None] = [None] * len(table.rows)
    times = read_dates(table, time) if columns.dated else read_numbers(table, time, required=True)
    entries = read_numbers(table, entry) if entry else blank
    durations = read_durations(table, duration) if duration else blank
    events, names = read_events(table, columns.failed, failure), _station_names(table, columns)
    if table.problems:
        raise refusal(table.problems)
    job_unit = duration.unit if duration else None
    unit = unit or ((job_unit or "h") if columns.dated else time.unit)
    if unit and not unit_of(unit) and (columns.dated or time.unit):
        raise InputError(
            f"time_unit: cannot convert to {unit!r}. Choose from: {', '.join(SECONDS)}"
        )
    per_time = conversion("s" if columns.dated else time.unit, unit)
    per_entry = conversion(entry.unit, unit) if entry and entry.unit else per_time
    per_job = conversion(job_unit or time.unit, unit)
    stations = defaultdict(list)
    for index, job in enumerate(durations):
        end, start = (times[index] or 0) * per_time, (entries[index] or 0) * per_entry
        stations[names[index]].append(_Row(end, events[index], start, job and job * per_job, index))
    return {name: stations[name] for name in sorted(stations, key=natural_order)}, unit


def _station_names(table: Table, columns: LifeColumns) -> list[str]:
    """Spellings that differ only in letter case become the commonest one."""
    if columns.station is None:
        return [""] * len(table.rows)
    names = [" ".join(cell.split()) for cell in columns.station.cells]
    for index in (index for index, name in enumerate(names) if not name):
        table.complain(index, columns.station, "Name the station in every row")
    usual = {name.casefold(): name for name, _ in reversed(Counter(names).most_common())}
    return [usual[name.casefold()] for name in names]


def _kind(table: Table, columns: LifeColumns, stations: dict[str, list[_Row]]) -> Kind:
    title = title_key(columns.time.title)
    if columns.dated:
        return "log"
    if columns.entry or title in LIVES:
        return "lifetimes"
    events = {row.event for rows in stations.values() for row in rows}
    like_log = title in METERS or Event.SERVICE in events
    if like_log and _ordered(stations) and (columns.station or title in METERS):
        return "log"
    if like_log or (columns.station and Event.RUNNING not in events and _ordered(stations)):
        raise InputError(
            f"{table.source}: {columns.time.title!r} may hold the length of each life, or the "
            "running total at each job. Say which: kind=lifetimes or kind=log"
        )
    return "lifetimes"


def _ordered(stations: dict[str, list[_Row]]) -> bool:
    """Whether times only rise, or only fall, within every station, as a meter's readings do."""
    steps = [b.time - a.time for rows in stations.values() for a, b in pairwise(rows)]
    return bool(steps) and (min(steps) >= 0 or max(steps) <= 0)


def _explain(
    records: Records, table: Table, columns: LifeColumns, stations: dict[str, list[_Row]]
) -> None:
    """Says what was assumed, so that a wrong reading does not pass unseen."""
    what = "a maintenance log" if records.kind == "log" else "lifetimes"
    roles = [(role, getattr(columns, role)) for role in Titles.model_fields]
    used = ", ".join(f"{role} = {column.title!r}" for role, column in roles if column)
    records.notes.append(f"Read {len(table.rows):,} rows as {what}, with {used}.")
    if columns.failed:
        cells = columns.failed.cells
        rows = (row for rows in stations.values() for row in rows if row.event is Event.FAILURE)
        codes = sorted({cells[row.number] for row in rows})[:8]
        records.notes.append(f"A failure is a row with: {', '.join(codes) or 'nothing found'}.")
    else:
        records.warnings.append(
            "No column tells failures from other events, so every row counts as a failure. "
            "If one does, name it: columns.failed=TITLE."
        )
    if columns.duration and not (columns.duration.unit and (columns.time.unit or columns.dated)):
        unit = columns.time.unit or records.time_unit or "the same unit"
        records.warnings.append(
            f"The header does not give every unit, so times without one are taken to be in {unit}. "
            "Write units in the titles, as in `duration (min)`."
        )
    if records.kind == "lifetimes" and columns.station and _ordered(stations):
        records.warnings.append("Times are in order. If they are running totals, add kind=log.")


def _add_lifetimes(records: Records, table: Table, stations: dict[str, list[_Row]]) -> None:
    for name, rows in stations.items():
        lives = [Life(row.time, row.event is Event.FAILURE, row.entry) for row in rows]
        records.stations[name] = History([life for life in lives if life.time > life.entry])
        for row, life in zip(rows, lives, strict=True):
            if life.time < life.entry or (life.time == life.entry and life.failed):
                table.problems.append(
                    f"{table.place(row.number)}: a life must end after it is first observed, at "
                    f"{life.entry:g} (found {life.time:g}). Correct or remove the row"
                )


def _add_log(records: Records, table: Table, stations: dict[str, list[_Row]]) -> None:
    """A life runs from the end of one job to the start of the next, which leaves it as new."""
    dated = records.clock == "calendar"
    stations = {name: _jobs(rows) for name, rows in stations.items()}
    gaps = [b.time - a.time for rows in stations.values() for a, b in pairwise(rows)]
    longest_first = 2 * max(gaps, default=float("inf"))
    overlaps, late = [], []
    for name, rows in stations.items():
        lives = records.stations.setdefault(name, History()).lives
        if not dated and rows[0].time > longest_first:
            late.append(name or "the station")
        elif not dated and rows[0].time > 0:
            lives.append(Life(rows[0].time, rows[0].event is Event.FAILURE))
        for before, row in pairwise(rows):
            length = row.time - before.time - ((before.duration or 0) if dated else 0)
            if round(length, 6) > 0:
                lives.append(Life(float(f"{length:.9g}"), row.event is Event.FAILURE))
            else:
                overlaps.append(str(table.rows[row.number]))
    if late:
        records.warnings.append(
            f"The log seems to begin long after the meter did for {', '.join(late[:10])}, "
            "so the time before the first job is not counted as a life."
        )
    if overlaps:
        records.warnings.append(
            f"{len(overlaps):,} job(s) begin before the one before them has ended, and give no "
            f"life: row {', '.join(overlaps[:10])}."
        )


def _jobs(rows: list[_Row]) -> list[_Row]:
    """In time order, a failure first among equals. `Still running` renews nothing: it only ends."""
    ordered = sorted(rows, key=lambda row: (row.time, row.event is not Event.FAILURE))
    return [row for row in ordered[:-1] if row.event is not Event.RUNNING] + ordered[-1:]
