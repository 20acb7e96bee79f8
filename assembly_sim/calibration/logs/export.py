"""Turn the table of one export into rows. What they mean is settled later, by their groups."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from assembly_sim.calibration.logs import vocabulary
from assembly_sim.calibration.logs.columns import find_columns
from assembly_sim.calibration.logs.history import Meaning, Row, by_machine, counted, rows_of
from assembly_sim.calibration.logs.kinds import kind_of
from assembly_sim.calibration.logs.meters import continue_meters
from assembly_sim.calibration.logs.options import LogOptions, Purpose, verdict_answer
from assembly_sim.calibration.logs.times import Times
from assembly_sim.io.tables.cells import read_numbers, without_currency
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import MOST_LISTED, Column, abridged_list
from assembly_sim.io.tables.titles import is_titled, mentions, words
from assembly_sim.model import limits
from assembly_sim.support.errors import InputError

FEW, MOST_EMPTY = 0.02, 1 / 3
"""The shares of rows that may go without a question if they cannot be read, or lack a cell."""


class Export:
    """An Export is one table of records, with a row for each of the table's."""

    def __init__(
        self, roles: Roles, options: LogOptions, purpose: Purpose, usual: Meaning | None
    ) -> None:
        """Read the table. `usual` is the meaning of its rows, unless a column says otherwise."""
        self.roles, self.table = roles, roles.table
        self.options, self.purpose = options, purpose
        self.columns = columns = find_columns(roles, options, purpose)
        self.times = Times(roles, columns.times, options, purpose)
        self.dated, self.time_unit = columns.times.dated, self.times.unit
        names_failures = mentions(columns.times.start.title, ("fail", "breakdown", "ausfall"))
        if names_failures or "failed" in roles.named or columns.times.lower:
            usual = usual or Meaning.FAILURE
        self.usual = None if columns.failed else usual
        self.rows = self._rows()
        self._apply_statuses()
        self.kind = options.kind or kind_of(self.table, columns, self.rows, self.times.minute)
        if self.kind != "log" and self.dated and not columns.times.end:
            raise InputError(f"{self.table.source}: its times are dates. Use kind=log")

    def check_rows(self) -> None:
        """Check the rows that count, once they have their meanings. No other is in the way."""
        rows = counted(self.rows)
        self._ask_about_statuses(rows)
        self._drop_unusable_rows(rows)
        rows = counted(rows)
        self.times.check(rows, is_log=self.kind == "log")
        if self.kind != "log":
            self._make_lives(rows)
        elif not self.dated:
            continue_meters(self.times, rows)

    def _rows(self) -> list[Row]:
        """Return the rows, each with the meaning that its first code suggests."""
        table, columns, options = self.table, self.columns, self.options

        def cells(*given: Column | None) -> list[str]:
            found = [column.cells for column in given if column] or [[""] * len(table.rows)]
            joined = (" | ".join(filter(None, row)) for row in zip(*found, strict=True))
            return list(joined) if found[1:] else found[0]

        events = cells(columns.failed)
        known = vocabulary.meanings_in(
            Column(columns.failed.title if columns.failed else "", events), options
        )
        unknown = self.usual or (Meaning.SERVICE if options.failure else Meaning.FAILURE)
        meanings = {cell: known.get(vocabulary.code_of(cell), unknown) for cell in set(events)}
        costs = [
            read_numbers(table, without_currency(c), lowest=-limits.NUMBER) for c in columns.costs
        ]
        totals = np.nansum(np.array(costs, float), axis=0)
        return rows_of(
            table,
            **self.times.by_field(),
            **{role: cells(*self.roles.named.get(role, ())) for role in columns.TEXTS},
            machine=cells(columns.station),
            asset=cells(columns.station),
            component=cells(columns.component),
            status=cells(*columns.statuses[:1]),
            meaning=list(map(meanings.get, events)),
            cost=np.where(totals > 0, totals, np.nan) if costs else None,
            count=[n or 0 for n in read_numbers(table, columns.count)] if columns.count else None,
        )

    def _apply_statuses(self) -> None:
        """Ignore the orders that were cancelled, and mark those that are open."""
        is_planned = is_titled(self.columns.times.start.title, "planned start")
        for column in self.columns.statuses:
            statuses = {
                cell: vocabulary.status_of(cell, self.options) for cell in set(column.cells)
            }
            for row, cell in zip(self.rows, column.cells, strict=True):
                if statuses[cell] == "cancelled":
                    row.ignore(f"cancelled: its status is {cell}")
                elif statuses[cell] == "open":
                    row.is_open, row.status = True, cell
                    if is_planned and row.has_start:
                        row.due, row.start = row.start, math.nan

    def _ask_about_statuses(self, rows: Sequence[Row]) -> None:
        for column in self.columns.statuses:
            unknown = {c for c in set(column.cells) if not vocabulary.status_of(c, self.options)}
            cells = dict(zip(self.rows, column.cells, strict=True)) if unknown else {}
            places = {cells[row]: row.place for row in reversed(rows) if cells.get(row) in unknown}
            for cell, place in sorted(places.items())[:MOST_LISTED]:
                word, status = words(cell) or vocabulary.EMPTY, cell[:60] or vocabulary.EMPTY
                choices = [Answer({"done": word}, "yes"), Answer({"not_done": word}, "no")]
                choices.append(self.roles.choice("ignore", column, "the column does not tell"))
                text = f"{place}: was a job done whose status is {status!r} in {column.shown}?"
                self.table.questions.append(Question(text, choices))

    def _drop_unusable_rows(self, rows: Sequence[Row]) -> None:
        """Deal with the cells that are wrong or empty. A few wrong ends or costs count as empty."""
        table, start, station = self.table, self.columns.times.start, self.columns.station
        lost: dict[Row, str] = {}
        for column, complaints in table.complaints.items():
            wrong = {
                self.rows[i]: text for i, text in complaints.items() if counted([self.rows[i]])
            }
            summary = f"{next(iter(wrong.values()), '')} ({len(wrong):,} such cell(s))"
            is_needed = column.role != "cost" or not self.purpose.list_from
            if column.role not in ("cost", "duration", "end", "end_time_of_day"):
                lost |= wrong
            elif len(wrong) > max(1, FEW * len(rows)) and is_needed:
                without = Answer({f"columns.{column.role}": "none"}, "leave that column out")
                table.questions.append(Question(summary, [without]))
            elif wrong:
                table.warnings.append(f"Taken as empty: {summary}.")
        untimed = [] if self.columns.times.lower else [r for r in rows if math.isnan(r.start)]
        for row in untimed:  # a service with no date at all was most likely never done
            if row.end or (self.dated and row.meaning is Meaning.FAILURE and self.columns.failed):
                lost.setdefault(row, f"{row.place}: {start.name} is empty. Fill it in")
        self._drop_lost(lost, by_machine(rows if lost else ()))
        self._drop_empty([row for row in untimed if row not in lost], start)
        if station and "" in station.cells:
            self._drop_empty([row for row in rows if not row.machine], station)

    def _drop_lost(self, lost: dict[Row, str], machines: dict[str, list[Row]]) -> None:
        """Ask about each lost job, which joins two lives, unless its machine has very many."""
        for machine, rows in by_machine(lost).items():
            for row in rows:
                name = row.order or f"{row.asset} row {row.number}"
                if len(rows) > FEW * len(machines[machine]) and not self.options.verdicts_on(name):
                    without = verdict_answer(name, "ignored")
                    self.table.questions.append(Question(f"{lost[row]}, or", [without]))
                row.ignore("a cell that cannot be read")
        if lost:
            self.table.warnings.append(
                f"{len(lost):,} row(s) skipped, such as {min(lost.values())}."
            )

    def _drop_empty(self, rows: Sequence[Row], column: Column) -> None:
        text = f"{column.name!r} is empty in row {abridged_list([row.number for row in rows])}"
        if len(rows) > MOST_EMPTY * len(self.rows):
            self.table.ask(f"{text}. Fill it in, or name another: columns.{column.role}=TITLE")
        elif rows:
            self.table.warnings.append(f"{len(rows):,} row(s) skipped, since {text}.")
        for row in rows:
            row.ignore(f"no {column.name}")

    def _make_lives(self, rows: Sequence[Row]) -> None:
        """Make each row of a table of lifetimes or intervals stand for the lives that it counts."""
        columns, has_intervals = self.columns, self.kind == "intervals"
        if has_intervals and not (columns.times.lower or columns.count):
            raise InputError(f"{self.table.source}: name both ends: columns.lower and columns.time")
        inspections = sorted({0.0, *(row.start for row in rows)}) if has_intervals else []
        before = {later: earlier for earlier, later in pairwise(inspections)}
        survivors = read_numbers(self.table, columns.survivors) if columns.survivors else []
        self.rows += [
            replace(row, meaning=Meaning.RUNNING, count=count, lower=None, duration=None, cost=None)
            for row, count in zip(self.rows, survivors, strict=False)
            if count and row.start > 0
        ]
        for row in rows if has_intervals else ():
            if row.meaning is Meaning.FAILURE and row.has_start:
                row.lower = (row.lower or 0.0) if columns.times.lower else before.get(row.start)
            elif columns.times.lower:  # it was still running at the last age that is given
                row.start = row.start if row.start > 0 else row.lower or 0.0
                row.meaning, row.lower = Meaning.RUNNING, None
