"""The history is an export as it was understood: one plain row for each of its rows.

Reading ends here. Lives, ages and open orders all come from the history, and from nothing else.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import repeat
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from assembly_sim.io.tables.dates import ORIGIN
from assembly_sim.io.tables.table import Table
from assembly_sim.io.text import natural_order
from assembly_sim.model.records import Array
from assembly_sim.model.units import conversion

Kind = Literal["lifetimes", "intervals", "log"]
Owner = tuple[str, str]
"""A machine or a station, and a component. Each is empty if the table has no column for it."""
WHOLE_MACHINE = ("all", "*", "alle")


class Meaning(StrEnum):
    """A Meaning says what a row did to its component."""

    FAILURE = "failure"
    SERVICE = "service"
    OVERHAUL = "overhaul"
    ROUTINE = "routine"
    STOP = "short stop"
    RUNNING = "still running"
    RESTART = "restart"
    IGNORED = "ignored"


SERVICES = frozenset({Meaning.SERVICE, Meaning.OVERHAUL})
JOBS = SERVICES | {Meaning.FAILURE}
COUNTED = frozenset(Meaning) - {Meaning.ROUTINE, Meaning.IGNORED}
"""The meanings that bear on lives and ages."""


@dataclass(slots=True, eq=False)
class Row:
    """A Row is one row of an export, with its times in the unit of its history."""

    source: str
    number: int
    machine: str = ""
    component: str = ""
    meaning: Meaning = Meaning.FAILURE
    start: float = math.nan
    """The time since `ORIGIN`, a meter's reading, or the age at which a life ended."""
    end: float | None = None
    duration: float | None = None
    cost: float | None = None
    due: float | None = None
    """The date for which an open order is planned."""
    lower: float | None = None
    """The earliest age at which the failure can have come, if only an interval is known."""
    entry: float | None = None
    count: float = 1.0
    order: str = ""
    status: str = ""
    trade: str = ""
    asset: str = ""
    """The export's own name for the machine. `description` describes it, and `text` the job."""
    description: str = ""
    text: str = ""
    group: str = ""
    why: str = ""
    is_open: bool = False
    is_confirmed: bool = False
    """Whether the user has said that the row is right, although it stands out."""

    @property
    def place(self) -> str:
        return f"{self.source}, row {self.number}"

    @property
    def has_start(self) -> bool:
        return not math.isnan(self.start)

    @property
    def finish(self) -> float:
        """The job's end, or else its start."""
        return self.end or self.start

    @property
    def is_service(self) -> bool:
        return self.meaning in SERVICES

    @property
    def is_down(self) -> bool:
        """Whether this is a breakdown that has begun and is still open."""
        return self.is_open and self.meaning is Meaning.FAILURE and self.has_start

    def ignore(self, why: str) -> None:
        self.meaning = Meaning.IGNORED
        self.why = why

    def set_end(self, end: float) -> None:
        """Set the end and, to the digits that a difference of dates has, the duration."""
        self.end = end
        self.duration = float(f"{end - self.start:.9g}") if end > self.start else None


@dataclass
class History:
    """A History holds the rows of one export or several, and an account of how they were read."""

    kind: Kind
    dated: bool
    time_unit: str | None
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    settled: dict[str, str] = field(default_factory=dict)
    """The keys for what the cells have shown, such as the order of day and month."""
    machine_lists: dict[str, list[str]] = field(default_factory=dict)
    """The machines of each name that stands for several."""

    @property
    def done(self) -> list[Row]:
        """The rows of all finished work, routines included."""
        return [
            row
            for row in self.rows
            if row.has_start and not (row.is_open or row.meaning is Meaning.IGNORED)
        ]

    @property
    def open_orders(self) -> list[Row]:
        return [row for row in self.rows if row.is_open and row.meaning is not Meaning.IGNORED]

    @property
    def minute(self) -> float:
        """The length of a minute in the history's unit."""
        return conversion("min", self.time_unit)

    def by_single_machines(self) -> list[Row]:
        """Return the rows that count. An order for several machines is a row for each of them."""
        rows = []
        for row in counted(self.rows):
            if machines := self.machine_lists.get(row.machine):
                cost = row.cost and row.cost / len(machines)
                rows += [replace(row, machine=machine, cost=cost) for machine in machines]
            else:
                rows.append(row)
        return rows

    def day_if_coarse(self, rows: Iterable[Row]) -> float:
        """Return the length of a day if the rows' failures have no time of day, and else 0."""
        day = conversion("d", self.time_unit)
        days = (row.start / day for row in rows if row.meaning is Meaning.FAILURE)
        return day if self.dated and not any(1e-6 < time % 1 < 1 - 1e-6 for time in days) else 0.0

    def date(self, time: float) -> datetime:
        """Return a time of a dated history as a date, to the second."""
        seconds = round(60 * time / self.minute)
        return ORIGIN + timedelta(seconds=min(seconds, (datetime.max - ORIGIN).days * 86_400))

    def time(self, date: datetime) -> float:
        return (date - ORIGIN).total_seconds() / 60 * self.minute


def rows_of(table: Table, **values: Sequence[Any] | Array | None) -> list[Row]:
    """Return a row for each of the table's, from the values of some fields. NaN is no value."""
    columns: list[Iterable[Any]] = [repeat(table.source), table.rows]
    for entry in fields(Row)[2:]:
        column: Any = values.get(entry.name)
        if isinstance(column, np.ndarray):
            is_missing, default = np.isnan(column), np.array(entry.default)
            column = None if is_missing.all() else np.where(is_missing, default, column).tolist()
        elif column and entry.type is str:  # a workbook's cells are of subclasses, which YAML lacks
            column = map(str, column)
        columns.append(column or repeat(entry.default))
    return list(map(Row, *columns))


def to_nine_digits(times: Array) -> Array:
    """Round times to the digits that are sure in a difference of dates."""
    scales = 10.0 ** (8 - np.floor(np.log10(times.clip(1e-30))))
    return np.asarray((times * scales).round() / scales)


def counted(rows: Iterable[Row]) -> list[Row]:
    """Return the rows that bear on lives and ages. An open order does so only as a breakdown."""
    return [row for row in rows if row.meaning in COUNTED and (not row.is_open or row.is_down)]


def by_owner(rows: Iterable[Row]) -> dict[Owner, list[Row]]:
    """Group rows by machine and component, in the natural order of those names."""
    owners = defaultdict(list)
    for row in rows:
        owners[row.machine, row.component].append(row)
    return {key: owners[key] for key in sorted(owners, key=lambda key: [*map(natural_order, key)])}


def by_machine(rows: Iterable[Row]) -> dict[str, list[Row]]:
    machines = defaultdict(list)
    for row in rows:
        machines[row.machine].append(row)
    return machines


def by_start(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=attrgetter("start"))
