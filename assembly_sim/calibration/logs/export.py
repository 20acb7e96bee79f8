"""Turn the table of one export into rows. What they mean is settled later, by their groups."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, repeat

import numpy as np

from assembly_sim.calibration.logs.columns import find_columns
from assembly_sim.calibration.logs.history import COUNTED, Meaning, Row, by_machine, counted
from assembly_sim.calibration.logs.kinds import kind_of
from assembly_sim.calibration.logs.meters import continue_meters
from assembly_sim.calibration.logs.options import LogOptions, Purpose
from assembly_sim.calibration.logs.slips import Verdicts
from assembly_sim.calibration.logs.times import Times, listed
from assembly_sim.calibration.logs.vocabulary import (
    EMPTY,
    code_of,
    known_meanings,
    stated_meanings,
    status_of,
)
from assembly_sim.io.tables.cells import read_numbers, without_currency
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import MOST_LISTED, Column, abridged_list
from assembly_sim.io.tables.titles import is_titled, mentions, words
from assembly_sim.model import limits
from assembly_sim.model.records import Array
from assembly_sim.model.units import conversion
from assembly_sim.support.errors import InputError

FEW, MOST_EMPTY = 0.02, 1 / 3
"""The shares of rows that may go without a question if they cannot be read, or lack a cell."""
LONGEST_JOB = 2
"""The days for which jobs can usually last, before their start is doubted."""


class Export:
    """An Export is one table of records, with a row for each of the table's.

    A guess stands in for each answer that is missing, so that all the questions come at once.
    """

    def __init__(
        self,
        roles: Roles,
        options: LogOptions,
        purpose: Purpose,
        unit: str | None,
        usual: Meaning | None,
    ) -> None:
        """Read the table in `unit`. `usual` is the meaning of its rows, if that is known."""
        self.roles, self.table = roles, roles.table
        self.options, self.purpose = options, purpose
        self.table.skip_total()
        self.columns = columns = find_columns(roles, options, purpose)
        self.times = Times(roles, columns.times, options, unit, purpose.is_local)
        self.dated, self.time_unit = columns.times.dated, self.times.unit
        names_failures = mentions(columns.times.start.title, ("fail", "breakdown", "ausfall"))
        if names_failures or "failed" in roles.named or columns.times.lower:
            usual = usual or Meaning.FAILURE
        self.usual = None if columns.failed else usual
        self.known = known_meanings(columns.labels[0], options) if columns.labels else {}
        """The meanings of the usual codes in the first column of labels."""
        self.rows = self._rows()
        self._apply_statuses()
        timed = [row for row in counted(self.rows) if row.start == row.start]
        self.kind = options.kind or kind_of(self.table, columns, timed or self.rows)
        if self.kind != "log" and self.dated and not columns.times.end:
            raise InputError(
                f"{self.table.source}: {columns.times.start.name} holds dates. Use kind=log"
            )

    def check_rows(self) -> None:
        """Check the rows that count, once they have their meanings. No other is in the way."""
        self._ask_about_statuses()
        self._drop_unusable_rows()
        rows = counted(self.rows)
        self._check_ends(rows)
        self.times.ask_about_durations(np.isin(self.table.rows, [row.number for row in rows]))
        if self.kind != "log":
            self._make_lives()
        elif self.dated:
            self._ask_about_long_jobs(rows)
        else:
            continue_meters(self.times, rows)

    def _rows(self) -> list[Row]:
        """Return the rows, each with the meaning that its first code suggests."""
        table, columns, named = self.table, self.columns, self.roles.named

        def cells(*given: Column | None) -> list[str]:
            found = [column.cells for column in given if column] or [[""] * len(table.rows)]
            joined = (" | ".join(filter(None, row)) for row in zip(*found, strict=True))
            return list(joined) if found[1:] else found[0]

        stated = stated_meanings(self.options)
        unknown = self.usual or (Meaning.SERVICE if self.options.failure else Meaning.FAILURE)
        codes = {cell: code_of(cell) for cell in set(cells(columns.failed))}
        meanings = {
            cell: stated.get((code,), self.known.get(code, unknown)) for cell, code in codes.items()
        }
        starts, ends, durations, due, lowers, entries = self.times.in_unit()
        counts = np.array(read_numbers(table, columns.count), float) if columns.count else None
        return list(
            map(
                Row,
                repeat(table.source),
                table.rows,
                cells(columns.station),
                cells(columns.component),
                starts.tolist(),
                *map(listed, (ends, durations, self._costs(), due)),
                cells(*named.get("order", ())),
                cells(*columns.statuses[:1]),
                cells(*named.get("trade", ())),
                cells(columns.station),
                cells(*named.get("description", ())),
                cells(*columns.texts),
                map(meanings.__getitem__, cells(columns.failed)),
                listed(lowers),
                np.nan_to_num(entries).tolist(),
                repeat(1.0) if counts is None else np.nan_to_num(counts).tolist(),
            )
        )

    def _costs(self) -> Array:
        """Return each row's cost, or NaN where nothing has been booked."""
        totals = np.zeros(len(self.table.rows))
        for column in self.columns.costs:
            amounts = read_numbers(self.table, without_currency(column), lowest=-limits.NUMBER)
            totals += np.nan_to_num(np.array(amounts, float))
        return np.where(totals > 0, totals, np.nan)

    def _apply_statuses(self) -> None:
        """Ignore the orders that were cancelled, and mark those that are open."""
        is_planned = is_titled(self.columns.times.start.title, "planned start")
        for column in self.columns.statuses:
            statuses = {cell: status_of(cell, self.options) for cell in set(column.cells)}
            for row, cell in zip(self.rows, column.cells, strict=True):
                if statuses[cell] == "cancelled":
                    row.ignore(f"cancelled: its status is {cell}")
                elif statuses[cell] == "open":
                    row.is_open, row.status = True, cell
                    if is_planned and row.start == row.start:
                        row.due, row.start = row.start, math.nan

    def _ask_about_statuses(self) -> None:
        for column in self.columns.statuses:
            pairs = reversed(list(zip(column.cells, self.rows, strict=True)))
            first_rows = {
                cell: row for cell, row in pairs if row.meaning in COUNTED and not row.is_open
            }
            unknown = [cell for cell in sorted(first_rows) if not status_of(cell, self.options)]
            for cell in unknown[:MOST_LISTED]:
                word, status = words(cell) or EMPTY, cell[:60] or EMPTY
                choices = [Answer({"done": word}, "yes"), Answer({"not_done": word}, "no")]
                choices.append(self.roles.choice("ignore", column, "the column does not tell"))
                text = f"was a job done whose status is {status!r} in {column.shown}?"
                self.table.questions.append(Question(f"{first_rows[cell].place}: {text}", choices))

    def _drop_unusable_rows(self) -> None:
        """Deal with the cells that are wrong or empty. A lost job would join two lives into one.

        A few wrong ends, durations or costs are taken as empty. A row without a usable time is
        asked about, unless its machine has so many others that it cannot matter.
        """
        table, columns = self.table, self.columns
        rows = counted(self.rows)
        lost: dict[Row, str] = {}
        table.problems.clear()
        for column, complaints in table.complaints.items():
            wrong = {
                self.rows[i]: text for i, text in complaints.items() if counted([self.rows[i]])
            }
            first = next(iter(wrong.values()), "")
            if self.kind != "log" or column.role in ("time", "time_of_day"):
                lost |= wrong if column.role not in ("cost", "duration") else {}
            elif len(wrong) > max(1, FEW * len(rows)) and not (
                column.role == "cost" and self.purpose.list_from
            ):
                without = Answer({f"columns.{column.role}": "none"}, "leave that column out")
                table.questions.append(Question(f"{first}. {len(wrong):,} rows are so", [without]))
            elif wrong:
                table.warnings.append(
                    f"{len(wrong):,} cell(s) are taken as empty, such as {first}."
                )
        undated = [] if columns.times.lower else [row for row in rows if row.start != row.start]
        for row in undated:
            if row.end or (
                self.kind == "log" and row.meaning is Meaning.FAILURE and columns.failed
            ):
                lost.setdefault(
                    row, f"{row.place}: {columns.times.start.name} is empty. Fill it in"
                )
        machines, verdicts = by_machine(rows if lost else ()), Verdicts(self.options)
        for machine, unusable in by_machine(lost).items():
            for row in unusable:
                name = row.order or f"{row.asset} row {row.number}"
                if len(unusable) > FEW * len(machines[machine]) and "ignored" not in verdicts.on(
                    name
                ):
                    without = verdicts.answer(name, "ignored", "leave the row out")
                    table.questions.append(Question(f"{lost[row]}, or", [without]))
                row.ignore("a cell that cannot be read")
        if lost:
            table.warnings.append(
                f"{len(lost):,} row(s) skipped, such as {next(iter(lost.values()))}."
            )
        self._drop_empty(
            [row for row in undated if row not in lost], columns.times.start, len(rows)
        )
        if columns.station:
            self._drop_empty([row for row in rows if not row.machine], columns.station, len(rows))

    def _drop_empty(self, rows: Sequence[Row], column: Column, total: int) -> None:
        numbers = abridged_list([row.number for row in rows])
        if len(rows) > MOST_EMPTY * total and not self.purpose.line:
            self.table.ask(
                f"{column.name!r} is empty in row {numbers}. Fill it in: too many are so to be "
                "skipped"
            )
        elif rows:
            self.table.warnings.append(
                f"{len(rows):,} row(s) skipped, since {column.name!r} is empty: row {numbers}."
            )
        for row in rows:
            row.ignore(f"no {column.name}")

    def _check_ends(self, rows: Sequence[Row]) -> None:
        """Ask if many jobs end before they start. A few of those are slips, to be found later."""
        start, end = self.columns.times.start, self.columns.times.end
        backward = [row for row in rows if row.end is not None and row.end < row.start]
        if end and len(backward) > max(2, FEW * len(rows)):
            numbers = abridged_list([row.number for row in backward])
            self.table.ask(
                f"{end.shown} is before {start.shown} in row {numbers}. Correct them, or",
                Answer({"columns.end": "none"}, "leave the ends out"),
            )
            for row in backward:
                row.end = None

    def _ask_about_long_jobs(self, rows: Sequence[Row]) -> None:
        """Ask if jobs usually last for days, since the start may be when the order was raised."""
        start, end = self.columns.times.start, self.columns.times.end
        if not end or {"time", "end"} <= self.roles.named.keys():
            return
        jobs = [row for row in rows if row.is_service]
        jobs = jobs or (list(rows) if is_titled(start.title, "reported") else [])
        spans = [row.end - row.start for row in jobs if row.end]
        days = np.median(spans) * conversion(self.time_unit, "d") if spans else 0
        if days > LONGEST_JOB:
            self.table.ask(
                f"from {start.shown} to {end.shown}, a job takes {days:.0f} days. Did the "
                "machine stand for so long?",
                self.roles.choice("time", end, "no, the job was done at the second date"),
                self.roles.choice("time", start, "yes", **self.roles.choice("end", end).keys),
            )

    def _make_lives(self) -> None:
        """Make each row of a table of lifetimes or intervals stand for the lives that it counts."""
        columns, rows = self.columns, counted(self.rows)
        if self.kind == "intervals" and not (columns.times.lower or columns.count):
            raise InputError(
                f"{self.table.source}: name both ends: columns.lower=TITLE columns.time=TITLE"
            )
        inspections = (
            sorted({0.0, *(row.start for row in rows)}) if self.kind == "intervals" else []
        )
        before = {later: earlier for earlier, later in pairwise(inspections)}
        survivors = read_numbers(self.table, columns.survivors) if columns.survivors else []
        self.rows += [
            replace(row, meaning=Meaning.RUNNING, count=count, lower=None, duration=None, cost=None)
            for row, count in zip(self.rows, survivors, strict=False)
            if count and row.start > 0
        ]
        for row in rows:
            if not row.count:
                row.ignore("it counts no life")
            elif (
                self.kind == "intervals"
                and row.meaning is Meaning.FAILURE
                and row.start == row.start
            ):
                row.lower = (row.lower or 0.0) if columns.times.lower else before.get(row.start)
            elif columns.times.lower:  # it was still running at the last age that is given
                row.meaning = Meaning.RUNNING
                row.start, row.lower = row.start if row.start > 0 else row.lower or 0.0, None
            if columns.times.end and not columns.times.duration:
                row.duration = None  # the span is a life, and no job
