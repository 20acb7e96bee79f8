"""One table of a plant's records as rows, with an account of all that was left out."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import compress, pairwise
from typing import NamedTuple

from assembly_sim.calibration.logs.columns import life_columns
from assembly_sim.calibration.logs.costs import cost_columns, read_costs
from assembly_sim.calibration.logs.durations import ask_about_long_services
from assembly_sim.calibration.logs.events import Event, overhauls_in, read_events
from assembly_sim.calibration.logs.job_times import WHOLE_MACHINE
from assembly_sim.calibration.logs.kinds import kind_of
from assembly_sim.calibration.logs.meters import with_one_meter
from assembly_sim.calibration.logs.open_roles import OpenRoles
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.row import Export, Row, Undone, usual_spellings
from assembly_sim.calibration.logs.split_stops import with_stops_joined
from assembly_sim.calibration.logs.statuses import (
    ORDER_STATUS,
    doubtful_columns,
    skip_undone,
    status_columns,
)
from assembly_sim.calibration.logs.times import Times, read_times
from assembly_sim.io.tables.cells import read_numbers
from assembly_sim.io.tables.questions import Answer, Unanswered
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Column, abridged_list
from assembly_sim.io.tables.titles import is_titled
from assembly_sim.model.units import conversion
from assembly_sim.support.errors import InputError, suggestion

MOST_EMPTY, MOST_UNREADABLE = 1 / 3, 0.02
"""The shares of rows that may be skipped, because a cell that they need is so."""


class Purpose(NamedTuple):
    """What the command that reads a table needs of it."""

    unit: str | None = None
    """Of the rows. By default it is `time_unit`, or else the table's own."""
    local: bool = False
    """Dates will be laid on the plant's shifts."""
    dated: bool = False
    """Dates go before a meter."""


class Reader:
    """Of one table. `usual` is the event of all its rows, where it has no column for that.

    A guess stands in for each answer that is missing, so that all questions come at once.
    """

    def __init__(
        self,
        roles: Roles,
        options: LogOptions,
        purpose: Purpose,
        usual: Event | None,
        several: bool,
    ) -> None:
        self.roles, self.table, self.options = roles, roles.table, options
        self.purpose, self.usual, self.several = purpose, usual, several

    def read(self) -> Export:
        """Raises InputError, or `Unanswered` with all of the table's questions."""
        try:
            return self.export()
        except InputError:
            if self.table.questions:  # whatever else is wrong may follow from a guess
                raise Unanswered(self.table.questions) from None
            raise

    def export(self) -> Export:
        roles, table, options, purpose = self.roles, self.table, self.options, self.purpose
        table.skip_total()
        numbers, cells = table.rows, {column: column.cells for column in table.columns}
        statuses = status_columns(roles, options)
        for status in statuses:
            skip_undone(roles, status, options)
        self.costs = cost_columns(roles)
        self.columns = columns = life_columns(roles, options, purpose.dated)
        self.skip_unwanted()
        if any(one.role == ORDER_STATUS for one in table.columns):
            roles.named.setdefault("status", statuses)
        times = read_times(
            roles, columns, options, purpose.unit or options.time_unit, purpose.local
        )
        rows = self.rows(times)
        kind = options.kind or kind_of(table, columns, rows)
        if kind != "log" and columns.dated and not columns.end:
            raise InputError(f"{table.source}: {columns.time.name} holds dates. Use kind=log")
        if kind == "intervals" and not columns.lower:
            rows = self.since_the_time_before(rows, times)
        elif kind == "log" and not columns.dated:
            rows = with_one_meter(roles, columns, rows, options, times.unit)
        elif kind == "log" and not times.by_day:
            rows = with_stops_joined(table, rows, options.same_stop, conversion("min", times.unit))
        elif kind != "log" and columns.end and not columns.duration:  # the span is a life
            rows = [row._replace(duration=None) for row in rows]
        OpenRoles(roles, columns, times, options).ask(
            kind == "log", not (self.usual or columns.lower)
        )
        if kind == "log" and columns.dated:
            ask_about_long_services(roles, columns, rows, conversion("d", times.unit))
        notes = [f"Read {len(rows):,} rows as {'a maintenance log' if kind == 'log' else kind}."]
        notes += self.about_events()
        table.check()
        notes[:0] = table.account()
        export = Export(kind, columns.dated, times.unit, rows, notes, table.warnings, table.settled)
        export.undone = self.undone(numbers, cells)
        return export

    def undone(self, numbers: list[int], cells: dict[Column, list[str]]) -> list[Undone]:
        """From the rows and the cells as they were before any was skipped."""
        status = next((one for one in cells if one.role == ORDER_STATUS), None)
        columns = self.columns.station, self.columns.component, self.columns.time, status
        skipped, source = set(self.table.skipped.get("not done", ())), self.table.source
        return [
            Undone._make(
                [*(cells[c][n] if c in cells else "" for c in columns), f"{source}, row {row}"]
            )
            for n, row in enumerate(numbers)
            if row in skipped
        ]

    def skip_unwanted(self) -> None:
        table, station = self.table, self.columns.station
        time = self.columns.time
        if self.columns.dated or self.options.kind == "log" or is_titled(time.title, "meter"):
            for status in doubtful_columns(self.roles):
                skip_undone(self.roles, status, self.options)
        if assets := self.options.assets:
            names, picked = set(station.cells if station else ()), set[str]()
            for asset in assets:
                pattern = asset.casefold().replace("[", "[[]")
                found = {name for name in names if fnmatchcase(name.casefold(), pattern)}
                if not (found or self.usual is Event.SERVICE or self.several):
                    remedy = suggestion(asset, names) if names else "Add columns.station=TITLE"
                    raise InputError(f"{table.source}: assets: there is no {asset!r}. {remedy}")
                picked |= found
            cells = station.cells if station else ()
            table.skip((i for i, cell in enumerate(cells) if cell not in picked), "other assets")

    def rows(self, times: Times) -> list[Row]:
        table, columns, size = self.table, self.columns, len(self.table.rows)
        events: Sequence[Event | None] = [self.usual or Event.FAILURE] * size
        costs, overhauls = read_costs(table, self.costs), [False] * size
        if columns.failed:
            events = read_events(self.roles, columns.failed, self.options)
            overhauls = overhauls_in(columns.failed, self.options)
        self.events = events
        stations, components = (_names(one, size) for one in (columns.station, columns.component))
        counts, survivors = (
            read_numbers(table, one) if one else [] for one in (columns.count, columns.survivors)
        )
        counts = [count or 0 for count in counts] if survivors else counts or [1] * size
        named = [part.casefold() not in ("", *WHOLE_MACHINE) for part in components]
        divided = set(compress(stations, named))
        pairs = zip(stations, components, strict=True)
        parts = [part or name not in divided or None for name, part in pairs]
        needed: list[tuple[Column | None, Sequence[object]]] = [(columns.failed, events)]
        needed += [(columns.station, stations), (columns.component, parts), (columns.count, counts)]
        needed += [] if columns.lower else [(columns.time, times.time)]
        unusable = self.unusable([(one, values) for one, values in needed if one])
        unusable["other work"] = [i for i, event in enumerate(events) if event is Event.OTHER]
        gone = {index for own in unusable.values() for index in own}
        timed = bool(columns.end or columns.duration)
        unended = [
            timed and a is None and b is None
            for a, b in zip(times.end, times.duration, strict=True)
        ]
        fields = [stations, components, events, times.time, times.end, times.lower]
        fields += [
            [one or 0.0 for one in times.entry],
            counts,
            times.duration,
            [table.source] * size,
        ]
        every = list(
            map(Row._make, zip(*fields, table.rows, costs, overhauls, unended, strict=True))
        )
        rows = [row for index, row in enumerate(every) if row.lives and index not in gone]
        rows = list(map(_between, rows)) if columns.lower else rows
        rows += [
            row._replace(event=Event.RUNNING, lives=count, lower=None, duration=None, cost=None)
            for row, count in zip(every, survivors, strict=False)
            if row.time and count
        ]
        for reason, indices in unusable.items():
            table.skipped |= {reason: [table.rows[index] for index in indices]} if indices else {}
        if not rows:
            raise InputError(
                f"{table.source}: has no failure or preventive job. Check failure=CODE"
            )
        return rows

    def since_the_time_before(self, rows: list[Row], times: Times) -> list[Row]:
        """Failures that were counted at inspections came between each and the one before it."""
        if not self.columns.count:
            source = self.table.source
            raise InputError(f"{source}: name both ends: columns.lower=TITLE columns.time=TITLE")
        seen = sorted({0.0, *filter(None, times.time)})
        before = {later: earlier for earlier, later in pairwise(seen)}
        return [
            row._replace(lower=before.get(row.time)) if row.event is Event.FAILURE else row
            for row in rows
        ]

    def unusable(self, needed: list[tuple[Column, Sequence[object]]]) -> dict[str, list[int]]:
        """The few rows that are skipped, by the reason. Raises InputError if they are many."""
        table = self.table
        unreadable, reasons = set(table.faulty), {}
        if len(unreadable) > MOST_UNREADABLE * len(table.rows):
            raise Unanswered(problems=table.problems)
        if unreadable:
            reasons["a cell that cannot be read"] = sorted(unreadable)
            table.warnings.append(
                f"{len(unreadable):,} row(s) skipped, such as {table.problems[0]}."
            )
            table.problems.clear()
        for column, values in (pair for pair in needed if not all(pair[1])):
            empty = [i for i, one in enumerate(values) if one in (None, "") and i not in unreadable]
            if len(empty) > MOST_EMPTY * len(table.rows):
                for index in empty:
                    table.complain(index, column, "Fill it in: too many are empty to be skipped")
            elif empty:
                reasons[f"no {column.name}"] = empty
                table.warnings.append(
                    f"{len(empty):,} row(s) skipped, since {column.name!r} is empty: row "
                    f"{abridged_list([table.rows[index] for index in empty])}."
                )
        if table.problems:
            raise Unanswered(problems=table.problems)
        return reasons

    def about_events(self) -> Iterator[str]:
        table, column = self.table, self.columns.failed
        if column:
            seen = set(zip(self.events, column.cells, strict=True))
            failed, planned = (
                abridged_list(
                    sorted(code or "an empty cell" for event, code in seen if event is own)
                )
                for own in (Event.FAILURE, Event.SERVICE)
            )
            yield f"A failure is a row with: {failed or 'nothing found'}."
            yield from [f"A preventive job is one with: {planned}."] * bool(planned)
        elif self.usual or "failed" in self.roles.named or self.columns.lower:
            what = "row with an upper end" if self.columns.lower else "row"
            what = "counted life" if self.columns.survivors else what
            yield f"Every {what} is a {(self.usual or Event.FAILURE).value}."
        elif self.several:
            table.ask(
                "no column tells what its rows are. Give a file of preventive jobs as "
                "planned=FILE, or",
                Answer({"columns.failed": "none"}, "all files hold only failures"),
            )
        else:
            table.warnings.append(
                "No column tells failures from other events, so every row counts as a failure. "
                "If one does, name it with your code: columns.failed=TITLE failure=CODE."
            )


def _names(column: Column | None, size: int) -> list[str]:
    if column is None:
        return [""] * size
    names = usual_spellings(column.cells)
    return [names[cell] for cell in column.cells]


def _between(row: Row) -> Row:
    """A life with no upper end, or no failure, was still running at the last age given."""
    if row.time is None or row.event is not Event.FAILURE:
        return row._replace(event=Event.RUNNING, time=row.time or row.lower or 0.0, lower=None)
    return row._replace(lower=row.lower or 0.0)
