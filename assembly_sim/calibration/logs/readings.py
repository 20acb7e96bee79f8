"""Read a table of condition readings, which has a unit, a time and a value in each row."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from assembly_sim.calibration.logs.naming import usual_spellings
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.time_columns import STARTS
from assembly_sim.calibration.logs.units import Size, time_size
from assembly_sim.io.tables.cells import holds_numbers, read_numbers
from assembly_sim.io.tables.dates import looks_like_dates, read_dates
from assembly_sim.io.tables.reading import read_table
from assembly_sim.io.tables.roles import Roles, is_numbering
from assembly_sim.io.tables.table import EMPTY_MARKS, Table
from assembly_sim.io.tables.titles import is_titled, mentions
from assembly_sim.io.text import natural_order
from assembly_sim.model import limits
from assembly_sim.model.records import Array
from assembly_sim.model.units import KNOWN_UNITS, unit_of
from assembly_sim.support.errors import InputError

WANTED = "a unit, a time and a value. Name yours with columns.station, columns.time, columns.value"


class Series(NamedTuple):
    """A Series holds one unit's readings, by its age."""

    times: Array
    values: Array


class Readings(NamedTuple):
    """Readings holds the series of each unit, and an account of how they were read."""

    units: dict[str, Series]
    title: str
    time_unit: str | None
    dated: bool
    notes: list[str]
    warnings: list[str]
    settled: Mapping[str, str] = {}


def read_readings(path: Path, options: LogOptions) -> Readings:
    """Read the table. With dates, an age counts from the unit's first reading. Raise InputError."""
    table = read_table(path, options.columns.score, WANTED, headless=True)
    table.skip_total()
    roles = Roles(table, options.columns)
    unit = roles.pick("station", roles.known("unit"))
    times = roles.known("meter", "any time", *STARTS) or list(filter(looks_like_dates, roles.free))
    times = times or [c for c in roles.free if c.unit and holds_numbers(c)]
    time = roles.pick("time", times)
    numbers = [c for c in roles.free if holds_numbers(c) and not is_numbering(c)]
    value = roles.pick("value", roles.known("reading") or numbers)
    if time is None or value is None:
        raise InputError(f"{table.source}: among {table.titles()}, it needs {WANTED}")
    for column in roles.free if unit is None and "station" not in roles.named else ():
        if 1 < len(set(column.cells)) <= len(column.cells) / 2:
            roles.ask(column, "may name the unit that was read", roles.choice("station", column))
    table.skip(
        (i for i, cell in enumerate(value.cells) if cell.casefold() in EMPTY_MARKS), "no reading"
    )
    dated = looks_like_dates(time) or (
        is_titled(time.title, "start") and mentions(time.title, ["dat"])
    )
    moments = read_dates(table, time, style=options)[0] if dated else read_numbers(table, time)
    values = read_numbers(table, value, True, -limits.NUMBER)
    for column in filter(None, (unit, time)):
        for index in (i for i, cell in enumerate(column.cells) if cell.casefold() in EMPTY_MARKS):
            table.complain(index, column, "Fill it in, or remove the row")
    size = Size("s") if dated else time_size(table, time, options, options.time_unit)
    table.check()
    time_unit = options.time_unit or ("h" if dated else size.unit if size else None)
    if size and not unit_of(time_unit or ""):
        raise InputError(f"time_unit: cannot convert to {time_unit!r}. Choose from: {KNOWN_UNITS}")
    ages = np.array(moments, float) * (size.factor(time_unit) if size else 1)
    units = _by_unit(table, unit.cells if unit else [""] * len(ages), ages, np.array(values, float))
    if dated:
        units = {name: Series(s.times - s.times[0], s.values) for name, s in units.items()}
    notes = [*table.account(), f"Read {len(ages):,} readings of {len(units):,} unit(s)."]
    notes += ["Each unit is taken to be new at its first reading."] * dated
    return Readings(units, value.name, time_unit, dated, notes, table.warnings, table.settled)


def _by_unit(table: Table, names: list[str], ages: Array, values: Array) -> dict[str, Series]:
    rows, spelt = defaultdict[str, list[int]](list), usual_spellings(Counter(names))
    for index in np.argsort(ages, kind="stable").tolist():
        earlier = rows[spelt[names[index]]]
        if earlier and ages[earlier[-1]] == ages[index]:
            table.problems.append(
                f"{table.place(index)}: has the unit and the time of row "
                f"{table.rows[earlier[-1]]}. "
                "Remove one, or give each life a name of its own in the column of units"
            )
        earlier.append(index)
    table.check()
    ordered = sorted(rows, key=natural_order)
    return {name: Series(ages[rows[name]], values[rows[name]]) for name in ordered}
