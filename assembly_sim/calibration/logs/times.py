"""The times, ends and durations of a plant's records, in one unit."""

from typing import NamedTuple

import numpy as np

from assembly_sim.calibration.logs.columns import OPEN_ENDS, LifeColumns
from assembly_sim.calibration.logs.durations import Spans, duration_size
from assembly_sim.calibration.logs.moments import DAY, Seconds, is_by_day, read_moments
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.units import Size, ask_for_unit, size_of, time_size
from assembly_sim.io.tables.cells import read_durations, read_numbers
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Column, Table, abridged_list
from assembly_sim.model.records import Array
from assembly_sim.model.units import KNOWN_UNITS, conversion, unit_of
from assembly_sim.support.errors import InputError

MOST_BACKWARD = 0.02
"""The share of jobs whose end may be taken as empty, because it is before their start."""


class Times(NamedTuple):
    """A list has a value for each row of the table, or None."""

    unit: str | None
    time: Seconds
    end: Seconds
    lower: Seconds
    entry: Seconds
    duration: Seconds
    as_written: Seconds
    """The time in the unit of its own column. Dates are in seconds."""
    by_day: bool
    """The starts or the ends are dates with no time of day."""


def read_times(
    roles: Roles, columns: LifeColumns, options: LogOptions, wanted: str | None, local: bool
) -> Times:
    """In the unit `wanted`, or else the table's own. Raises InputError if it is no known one."""
    table, nothing = roles.table, np.full(len(roles.table.rows), np.nan)
    if columns.dated:
        written, finished = read_moments(roles, columns, options, local)
        size: Size | None = Size("s")
        by_day = is_by_day(written) or (any(finished) and is_by_day(finished))
        ends = np.array(finished, float)
    else:
        if columns.lower:
            cells = columns.time.cells
            columns.time.cells = ["" if cell.casefold() in OPEN_ENDS else cell for cell in cells]
        written = _numbers(table, columns.time, None if columns.duration else columns.units)
        size, by_day = time_size(table, columns.time, options, wanted), False
        ends = _like_the_time(table, columns.end, size)
    starts, stated, job = np.array(written, float), nothing, size
    ends = _not_before(roles, columns, starts, ends, by_day)
    if column := columns.duration:
        stated = np.array(_numbers(table, column, columns.units, clocks=True), float)
        spans = Spans((ends - starts) * size.seconds if size else nothing, stated, by_day)
        if not (stated > 0).any():
            job = Size("h") if columns.dated else size
        elif size:
            job = duration_size(roles, columns, column, spans, options)
        elif (job := size_of(column, "duration", options)) and not wanted:
            ask_for_unit(table, columns.time, "time")
    shown = (job if columns.duration else Size("h")) if columns.dated else size
    unit = wanted or (shown.unit if shown else None)
    if size and not unit_of(unit or ""):
        raise InputError(f"time_unit: cannot convert to {unit!r}. Choose from: {KNOWN_UNITS}")
    lower, entry = (_like_the_time(table, c, size) for c in (columns.lower, columns.entry))
    factor = size.factor(unit) if size else 1.0
    stated = stated * (job.factor(unit) if job else 1)
    if by_day:  # such an end says less than a duration
        ends = np.where(stated > 0, np.nan, ends)
    minute = conversion("min", unit) if size else 0
    lasted = _lasted(table, stated, (ends - starts) * factor, by_day, minute)
    if columns.dated and not columns.end:
        ends = starts + lasted / factor
    time, end, low, entered = (_listed(one * factor) for one in (starts, ends, lower, entry))
    return Times(unit, time, end, low, entered, _listed(lasted), written, by_day)


def _numbers(table: Table, column: Column, units: Column | None, clocks: bool = False) -> Seconds:
    """In the column's unit, which it takes from a column of `units` if it has none."""
    numbers = (read_durations if clocks else read_numbers)(table, column)
    if column.unit or not units:
        return numbers
    column.unit = unit_of(units.filled[0]) if units.filled else None
    factors = {cell: conversion(cell, column.unit) for cell in set(units.cells)}
    return [one and one * factors[cell] for one, cell in zip(numbers, units.cells, strict=True)]


def _like_the_time(table: Table, column: Column | None, size: Size | None) -> Array:
    """In the unit of the time, which it shares unless it has a plain one of its own."""
    if column is None:
        return np.full(len(table.rows), np.nan)
    numbers = np.array(read_numbers(table, column), float)
    return numbers * (conversion(column.unit, size.unit) if size and size.times == 1 else 1)


def _not_before(
    roles: Roles, columns: LifeColumns, starts: Array, ends: Array, by_day: bool
) -> Array:
    """The ends, without the few that come before their start. Many are a question."""
    table, backward = roles.table, np.flatnonzero(ends <= starts - DAY if by_day else ends < starts)
    rows = abridged_list([table.rows[index] for index in backward])
    if columns.end and len(backward) > max(1, MOST_BACKWARD * len(starts)):
        table.ask(
            f"{columns.end.shown} is before {columns.time.shown} in row {rows}. Correct them, or",
            Answer({"columns.end": "none"}, "leave the ends out"),
        )
    elif len(backward):
        table.warnings.append(f"An end before its start is taken as empty: row {rows}.")
    ends = np.where(ends < starts, starts, ends)
    ends[backward] = np.nan
    return ends


def _lasted(table: Table, stated: Array, spans: Array, by_day: bool, minute: float) -> Array:
    """Each job's duration, or else the time to its end. A job of no time has none on record."""
    if by_day and 4 * (spans == 0).sum() > (spans >= 0).sum():
        table.notes.append("Dates with no time of day do not show how long the jobs took.")
        spans = np.full(len(spans), np.nan)
    digits = 10.0 ** (8 - np.floor(np.log10(spans.clip(1e-30))))  # a date's float has no more
    lasted = np.where(stated > 0, stated, (spans * digits).round() / digits)
    zero = ~(lasted > 0) & ((stated == 0) | (spans == 0))
    if minute and (lasted[lasted > 0] <= 2.001 * minute).any():
        return np.where(zero, minute / 2, lasted)  # among stops so short, it was rounded down
    if zero.any():
        table.notes.append(f"{zero.sum():,} job(s) of no time are taken to have no duration.")
    return np.where(zero, np.nan, lasted)


def _listed(values: Array) -> Seconds:
    if np.isnan(values).all():
        return [None] * len(values)
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
