"""Read the starts, ends and durations of an export, in one unit of time.

Times are arrays with an entry for each row of the table, which is NaN where the row has none.
"""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from assembly_sim.calibration.logs.history import Row, to_nine_digits
from assembly_sim.calibration.logs.options import LogOptions, Purpose
from assembly_sim.calibration.logs.time_columns import OPEN_ENDS, TimeColumns
from assembly_sim.calibration.logs.units import Size, ask_for_unit, size_of, time_size
from assembly_sim.io.tables.cells import read_durations, read_numbers
from assembly_sim.io.tables.dates import looks_like_clock, looks_like_dates, read_clocks, read_dates
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Column, abridged_list
from assembly_sim.io.tables.titles import is_titled, mentions
from assembly_sim.model.records import Array
from assembly_sim.model.units import KNOWN_UNITS, SECONDS, conversion, unit_of
from assembly_sim.support.errors import InputError

DAY = SECONDS["d"]
SIZES = [Size(unit) for unit in ("s", "min", "h", "d")]
MOST_ROWS = 0.8
"""The share of the durations that must agree with their starts and ends, to settle their unit."""
LONGEST_JOB = 2
"""If jobs usually last more days than this, their starts are doubted."""
CLOCK_ROLES = {
    "time_of_day": ("start", "begin", "from"),
    "end_time_of_day": ("end", "fin", "stop", "to"),
}


class Times:
    """Times holds the times of an export's rows in `unit`: the wanted one, or else the table's."""

    def __init__(
        self, roles: Roles, columns: TimeColumns, options: LogOptions, purpose: Purpose
    ) -> None:
        """Read the columns. Raise InputError if the times cannot be put in the wanted unit."""
        self.roles, self.table, self.columns = roles, roles.table, columns
        self.options, self.local = options, purpose.is_local
        wanted = "min" if purpose.list_from else purpose.unit or options.time_unit
        wanted = wanted or (purpose.line.time_unit if purpose.line else None)
        self.nothing = np.full(len(self.table.rows), np.nan)
        self.by_day = False
        """Whether the starts or the ends are dates with no time of day."""
        self.stated = self.nothing
        if columns.duration:
            self.stated = self._numbers(columns.duration, columns.units)
        self.size: Size | None = Size("s")
        if columns.dated:
            self.starts, self.ends = self._dates()
        else:
            if columns.lower:
                cells = columns.start.cells
                columns.start.cells = ["" if c.casefold() in OPEN_ENDS else c for c in cells]
            self.starts = self._numbers(columns.start, None if columns.duration else columns.units)
            self.size = time_size(self.table, columns.start, options, wanted)
            self.ends = self._like_the_starts(columns.end)
        self.spans = (self.ends - self.starts) * self.size.seconds if self.size else self.nothing
        self.job_size = self._job_size(wanted)
        shown = self.job_size if columns.dated else self.size
        self.unit = wanted or (shown.unit if shown else None)
        if self.size and not unit_of(self.unit or ""):
            raise InputError(
                f"time_unit: cannot convert to {self.unit!r}. Choose from: {KNOWN_UNITS}"
            )

    @property
    def minute(self) -> float:
        return conversion("min", self.unit)

    def by_field(self) -> dict[str, Array]:
        """Return the times in `unit`, under the names of their fields in a row."""
        columns = self.columns
        factor = self.size.factor(self.unit) if self.size else 1.0
        stated = self.stated * (self.job_size.factor(self.unit) if self.job_size else 1)
        ends = np.where(self.by_day & (stated > 0), np.nan, self.ends)  # a day says less
        if self.by_day and ((ends < self.starts) & (ends > self.starts - DAY)).any():
            ends = self.nothing  # bare dates do not say when jobs of some hours ended
        durations = self._durations(stated, (ends - self.starts) * factor)
        if columns.dated and not columns.end:
            ends = self.starts + durations / factor
        times = {"start": self.starts, "end": ends}
        times |= {
            name: self._like_the_starts(getattr(columns, name)) for name in ("lower", "entry")
        }
        times["due"] = self.dates_in(columns.due) if columns.due else self.nothing
        return {name: values * factor for name, values in times.items()} | {"duration": durations}

    def dates_in(self, column: Column, most: int | None = None) -> Array:
        """Return the first dates of a column in seconds, with no complaint about wrong cells."""
        order = self.options.date_order or self.table.settled.get("date_order")
        style = self.options.model_copy(update={"date_order": order})
        (seconds,) = read_dates(*self.table.apart(column, most), style=style, local=self.local)
        return np.array(seconds, float)

    def check(self, rows: Sequence[Row], is_log: bool) -> None:
        """Ask where these rows' ends belie their starts or durations, as a whole column can."""
        start, end, duration = self.columns.start, self.columns.end, self.columns.duration
        if not end:
            return
        roles, ask, named = self.roles, self.table.ask, self.roles.named.keys()
        with_end, without_end = roles.choice("end", end).keys, {"columns.end": "none"}
        backward = [row for row in rows if row.end is not None and row.end < row.start]
        if len(backward) > max(2, len(rows) / 50):  # fewer are slips, which are found later
            numbers = abridged_list([row.number for row in backward])
            text = f"{end.shown} is before {start.shown} in row {numbers}. Correct them, or"
            ask(text, Answer(without_end, "leave the ends out"))
            for row in backward:
                row.end = None
        if duration and self.job_size and not {"end", "duration"} <= named:
            missed = np.array(self.table.rows)[self._misses(self.job_size)].tolist()
            if wrong := sorted({row.number for row in rows}.intersection(missed)):
                units = [size.unit for size in SIZES if size != self.job_size and self._fits(size)]
                ask(
                    f"{duration.shown} is not the time from {start.name[:60]!r} to "
                    f"{end.name[:60]!r} in row {abridged_list(wrong, 5)}. Which is right?",
                    *(Answer({"units.duration": unit}, f"both, in {unit}") for unit in units),
                    Answer({"columns.duration": "none", **with_end}, "the start and the end"),
                    Answer(without_end, "the duration"),
                    roles.choice("duration", duration, "both, and the work took less", **with_end),
                )
        # A service that lasts for days may start when its order was raised.
        jobs = rows if is_titled(start.title, "reported") else []
        jobs = [row for row in rows if row.is_service] or jobs
        days = np.median([row.finish - row.start for row in jobs] or 0) / self.minute / 24 / 60
        is_confirmed = self.options.verdicts_on("long jobs")
        if is_log and self.columns.dated and days > LONGEST_JOB and not is_confirmed:
            ask(
                f"from {start.shown} to {end.shown}, a job takes {days:.0f} days. Is that so?",
                roles.choice("time", end, "no, the job was done at the second date"),
                Answer({"rows": "long jobs:right"}, "yes, the machine stood for so long"),
            )
        for row in rows if not (is_log or duration) else ():
            row.duration = None  # the span is a life, and no job

    def _dates(self) -> tuple[Array, Array]:
        """Return the starts and the ends in seconds, with the times of day that stand apart."""
        columns = self.columns
        if columns.end and looks_like_clock(columns.end):
            self.roles.named["end_time_of_day"], columns.end = [columns.end], None
        given = [columns.start, *filter(None, [columns.end])]
        seconds = read_dates(self.table, *given, style=self.options, local=self.local)
        days = [np.array(times, float) for times in seconds]
        clocks = self._clock_columns(given, days)
        times = [np.array(read_clocks(self.table, c), float) if c else None for c in clocks]
        starts = _at(days[0], times[0])
        if columns.end:
            ends = _at(days[1], times[1])
        elif times[1] is not None:  # an end with no date is on the start's day, or past midnight
            columns.end, ends = clocks[1], starts + (times[1] - starts) % DAY
        else:
            ends = self._untitled_ends(starts)
        self.by_day = _is_by_day(starts) or (bool(np.isfinite(ends).any()) and _is_by_day(ends))
        return starts, ends

    def _clock_columns(self, dates: list[Column], days: list[Array]) -> list[Column | None]:
        """Return the columns with the time of day of the start and of the end, or None for each."""
        roles, table = self.roles, self.table
        free = [c for c in roles.free if _may_be_clock(c) and not is_titled(c.title, "duration")]
        lacking = [_is_by_day(times) for times in days]
        if lacking == [True, True] and len(free) == 2 and not roles.named.keys() & CLOCK_ROLES:
            # Of the two ways to pair them, take that in which fewer jobs end before they start.
            times = {c: np.array(read_clocks(*table.apart(c, 500)), float) for c in free}
            starts, ends = days[0][:500], days[1][:500]
            pairs = list(permutations(free))
            backward = [(_at(ends, times[b]) < _at(starts, times[a])).sum() for a, b in pairs]
            for role, clock in zip(CLOCK_ROLES, pairs[np.argmin(backward)], strict=True):
                roles.named[role] = [roles.use(clock, role)]
        clocks = []
        for index, role in enumerate(CLOCK_ROLES):
            has_date = index < len(dates)
            wants_clock = lacking[index] if has_date else "end" not in roles.named
            date = dates[index] if has_date else None
            signs = {c: self._signs_of_clock(c, role, date) for c in free if c.role is None}
            best = [column for column in signs if signs[column] == max(signs.values()) > 0]
            clocks.append(roles.pick(role, best if wants_clock else []))
        return clocks

    def _signs_of_clock(self, clock: Column, role: str, date: Column | None) -> int:
        """Count the signs that a column is the time of day for this role, and for this date."""
        is_hinted = mentions(clock.title, CLOCK_ROLES[role])
        if not is_hinted and any(mentions(clock.title, hints) for hints in CLOCK_ROLES.values()):
            return 0
        is_hinted |= role == "time_of_day" and is_titled(clock.title, "time of day")
        if date is None:
            return is_hinted
        follows = self.table.columns.index(clock) == self.table.columns.index(date) + 1
        fills_the_day = any(cell[:2] > "11" and cell[1].isdigit() for cell in clock.cells[:500])
        follows &= fills_the_day or mentions(clock.title, ("time", "zeit"))
        return 2 * follows + is_hinted + (is_hinted and clock.title[:4] == date.title[:4])

    def _untitled_ends(self, starts: Array) -> Array:
        """Return the dates that mostly lie a duration after the starts, whatever their title."""
        has_durations = (self.stated > 0).any() and "end" not in self.roles.named
        for column in filter(looks_like_dates, self.roles.free if has_durations else ()):
            self.spans = self.dates_in(column) - starts
            is_later = (self.spans > 0).mean() > 0.5 and not is_titled(column.title, "planned end")
            if is_later and any(map(self._fits, SIZES)):
                self.columns.end = self.roles.use(column, "end")
                return starts + self.spans
        return self.nothing

    def _numbers(self, column: Column, units: Column | None) -> Array:
        """Return a column's numbers in its unit, which it takes from `units` if it has none."""
        read = read_durations if column is self.columns.duration else read_numbers
        numbers = np.array(read(self.table, column), float)
        if column.unit or not units:
            return numbers
        column.unit = unit_of(units.filled[0])
        factors = {cell: conversion(cell, column.unit) for cell in set(units.cells)}
        return numbers * [factors[cell] for cell in units.cells]

    def _like_the_starts(self, column: Column | None) -> Array:
        """Return a column's numbers in the unit of the starts, which it shares if it has none."""
        if column is None:
            return self.nothing
        is_plain = self.size and self.size.times == 1
        factor = conversion(column.unit, self.size.unit) if self.size and is_plain else 1
        return self._numbers(column, None) * factor

    def _job_size(self, wanted: str | None) -> Size | None:
        """Return the size of the durations, as stated or as the starts and ends show it, or ask."""
        table, column, options = self.table, self.columns.duration, self.options
        if column is None or not (self.stated > 0).any():
            return Size((column and column.unit) or "h") if self.columns.dated else self.size
        size = size_of(column, "duration", options)
        if size and not (self.size or wanted):
            ask_for_unit(table, self.columns.start, "time")
        if size or not self.size:
            return size
        if len(fitting := list(filter(self._fits, SIZES))) == 1:
            table.settled["units.duration"] = fitting[0].unit
            table.notes.append(
                f"The starts and ends show that {column.name!r} is in {fitting[0].unit}."
            )
            return fitting[0]
        typed = Size(unit_of(options.time_unit or "") or "h")
        is_bare = options.time_unit and not column.unit and "(" not in column.title
        if not (is_bare and (self.columns.dated or self.size == typed)):
            ask_for_unit(table, column, "duration")
        return typed

    def _misses(self, size: Size) -> Array:
        """Mark the rows whose duration, in this size, differs from their span beyond rounding."""
        given = self.stated[self.stated > 0]
        steps = (step for step in (1, 0.5, 0.25, 0.1) if not ((given / step).round(6) % 1).any())
        rounding = next(steps, 0.01) / 2 * size.seconds
        slack = DAY - 1 if self.by_day else 60 + rounding + 0.02 * self.spans
        errors = abs(self.spans - self.stated * size.seconds)
        misses = self._comparable & (errors > slack)
        by_summer_time = misses & (abs(errors - 3600) <= slack)
        return misses & ~by_summer_time if by_summer_time.sum() <= len(given) / 100 else misses

    @property
    def _comparable(self) -> Array:
        return (self.stated > 0) & (self.spans >= 0 if self.by_day else self.spans > 0)

    def _fits(self, size: Size) -> bool:
        """Tell whether most durations in this size agree with their spans."""
        rows = self._comparable
        if not rows.any() or self._misses(size).sum() > (1 - MOST_ROWS) * rows.sum():
            return False
        # By dates alone, jobs that were far shorter would not pass midnight so often.
        total = self.stated[rows].sum() * size.seconds
        return not self.by_day or bool(self.spans[rows].sum() <= 3 * (total + DAY))

    def _durations(self, stated: Array, spans: Array) -> Array:
        """Return each job's duration, or else its span. A job of no time has none on record."""
        if self.by_day and 4 * (spans == 0).sum() > (spans >= 0).sum():
            self.table.notes.append("Dates with no time of day do not show how long the jobs took.")
            spans = self.nothing
        durations = np.where(stated > 0, stated, to_nine_digits(spans))
        is_zero = ~(durations > 0) & ((stated == 0) | (spans == 0))
        minute = self.minute if self.size else 0
        if (durations[durations > 0] <= 2.001 * minute).any():
            durations[is_zero] = minute / 2  # among stops so short, it was rounded down
        return np.where(durations > 0, durations, np.nan)


def _is_by_day(seconds: Array) -> bool:
    return not (seconds % DAY > 0).any()


def _at(days: Array, clocks: Array | None) -> Array:
    """Return the days at these times of day."""
    return days if clocks is None else np.where(np.isnan(clocks), days, days // DAY * DAY + clocks)


def _may_be_clock(column: Column) -> bool:
    """Tell whether the column holds times of day: 14:30, 143000 or a share of a day."""
    cells = [cell for cell in column.cells[:500] if cell]
    if column.unit or not cells:
        return False
    if all(re.fullmatch(r"([01]\d|2[0-4])[0-5]\d[0-5]\d", cell) for cell in cells):
        return min(cells) < "1" and max(cells) > "12"
    are_shares = all(re.fullmatch(r"0([.,]\d+)?", cell) for cell in cells)
    return (are_shares and is_titled(column.title, "time of day", "end")) or looks_like_clock(
        column
    )
