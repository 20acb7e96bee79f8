"""Read and write a state as a table, with a row for each station, machine and component."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

from assembly_sim.io.states.spec import StationNow
from assembly_sim.io.tables.cells import is_number, read_numbers
from assembly_sim.io.tables.dates import read_date
from assembly_sim.io.tables.reading import read_table
from assembly_sim.io.tables.table import EMPTY_MARKS, Column, Table
from assembly_sim.io.tables.titles import has_a_factor, title_key
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.io.yaml_file import Document
from assembly_sim.model.members import members_of
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Problem, refusal

TIMES = (
    "age",
    "time_in_job",
    "time_on_part",
    "changeover_left",
    "setup_left",
    "run_time",
    "run_since_service",
    "since_job",
    "waited",
    "since_service",
    "since_overhaul",
    "hold_left",
    "work_behind",
    "work_ahead",
    "since_reading",
    "since_inspection",
    "run_since_inspection",
)
COUNTS = ("level", "buffer", "services", "jobs", "parts", "parts_since_inspection", "orders")
LINE_COLUMNS = {"line_plan": "plan", "time": "time", "orders": "orders", "hold_left": "hold_left"}
"""The key in the state of each column that is about the whole line."""
SPARE_COLUMNS = ("on_hand", "on_order")
SERIAL_YEARS = 5
"""The years from the calendar's start in which a bare number under `time` is taken for a date."""
TITLE_SYNONYMS = {"name": "station", "wear level": "level", "buffer after": "buffer"}


def write_state_table(path: Path, state: Mapping[str, Any]) -> None:
    """Write a state as CSV. The line's own keys go in the first row; single moves are left out."""
    stations = state["stations"]
    used = {key for entry in stations.values() for key in entry}
    keys = [key for key in StationNow.model_fields if key in used]
    rows = [
        {"station": name} | {key: _cell(entry.get(key)) for key in keys}
        for name, entry in stations.items()
    ]
    rows[0] |= {f"mix {model}": share for model, share in state.get("mix", {}).items()}
    rows[0] |= {title: state[key] for title, key in LINE_COLUMNS.items() if key in state}
    for name, spare in state.get("spares", {}).items():
        rows[0] |= {f"{key} {name}": spare[key] for key in SPARE_COLUMNS}
    write_csv(path, rows)


def _cell(value: Any) -> Any:
    """Return a value as a cell: a list with semicolons, and a reading as `at: value by`."""
    if isinstance(value, list):
        return "; ".join(map(str, map(_cell, value)))
    return "{at}: {value} {by}".format_map(value) if isinstance(value, dict) else value


def _key(title: str) -> str:
    """Return the key of the state that a column's title stands for."""
    return TITLE_SYNONYMS.get(title_key(title), title_key(title)).replace(" ", "_")


def read_state_table(path: Path, spec: Line, notes: list[str]) -> Document:
    """Read a state table into the layout of the YAML, and add remarks for the user to `notes`.

    Raise InputError if the table cannot be read, or has wrong cells.
    """
    known = {"station", *StationNow.model_fields}

    def score(row: Sequence[str]) -> int:
        keys = set(map(_key, row))
        return len(keys & known) if {"station", "status"} <= keys else 0

    table = read_table(path, score, "the columns station and status")
    table.skip_total()
    document = Document(table.source, {"stations": {}} | _pop_line_columns(table, spec))
    if date := _serial_date(document.data.get("time"), spec):
        notes.append(f"The time {document.data['time']} is read as the date {date:%Y-%m-%d %H:%M}.")
        document.data["time"] = date
    columns: dict[str, list[Any]] = {}
    for column in table.columns:
        if (key := _key(column.title)) in columns:
            raise InputError(f"{table.source}: has two columns for {key}. Keep one")
        if key in known:
            columns[key] = _values(table, column, key, spec)
        else:
            notes.append(f"The column {column.name!r} was not read.")
    if table.problems:
        raise refusal(table.problems)
    for index, name in enumerate(columns.pop("station")):
        at = "stations", name
        if at in document.lines:
            text = f"given twice, first in row {document.lines[at]}. Keep one"
            document.problems.append(Problem(at, text))
        document.lines[at] = table.rows[index]
        entry = {key: cells[index] for key, cells in columns.items() if cells[index] is not None}
        document.data["stations"][name] = entry
    return document


def _pop_line_columns(table: Table, spec: Line) -> dict[str, Any]:
    """Remove the columns that are about the whole line, and return their keys and values.

    Each value may stand in one row, or be repeated in several. Raise InputError if the rows differ.
    """
    places: dict[str, tuple[str, ...]] = {f"mix {model}": ("mix", model) for model in spec.models}
    for name, key in product(spec.spares, SPARE_COLUMNS):
        for word in (key, key.replace("_", " ")):
            places[f"{word} {name}"] = "spares", name, key
    places = {_loose_name(title): place for title, place in places.items()}
    line_keys: dict[str, Any] = {}
    for column in list(table.columns):
        place = places.get(_loose_name(column.title))
        key = LINE_COLUMNS.get(_key(column.title), "")
        if place is None and not _belongs_to_the_line(key, column, spec):
            continue
        table.columns.remove(column)
        cells = read_numbers(table, column) if place else _values(table, column, key, spec)
        values = set(cells) - {None}
        if len(values) > 1:
            raise InputError(f"{table.source}: {column.title}: differs between rows. Give it once")
        if values:
            *outer, last = place or (key,)
            parent = line_keys
            for name in outer:
                parent = parent.setdefault(name, {})
            parent[last] = values.pop()
    return line_keys


def _belongs_to_the_line(key: str, column: Column, spec: Line) -> bool:
    """Tell whether the column gives the line's `key`, which is empty if its title names none.

    Where the line has no use for `time` or `orders`, such a column may be the user's own.
    """
    if key == "time" and not (spec.calendar or spec.practice):
        try:
            return len({read_date(cell) for cell in column.cells if cell}) == 1
        except ValueError:
            return False
    return bool(spec.release if key == "orders" else key)


def _serial_date(time: str | None, spec: Line) -> datetime | None:
    """Return a spreadsheet's day number as a date, if it is early in the line's calendar."""
    with suppress(ValueError):
        if time and is_number(time) and spec.calendar and (start := spec.calendar.start):
            date = read_date(time)
            return date if 0 <= (date.date() - start).days < SERIAL_YEARS * 366 else None
    return None


def _values(table: Table, column: Column, key: str, spec: Line) -> list[Any]:
    """Return a column's cells as values of `key`: times in the line's unit, and None if empty.

    Wrong cells are noted in the table. Station names are matched to the line's, whatever their
    case.
    """
    if key in TIMES or key in COUNTS:
        if has_a_factor(column.title):
            text = "has more than a unit in its title. Give its cells in a plain unit"
            table.problems.append(f"{table.source}: {column.shown} {text}")
        numbers = read_numbers(table, column)
        factor = conversion(column.unit, spec.time_unit) if key in TIMES else 1
        return [number and number * factor for number in numbers]
    if key == "station":
        for index, cell in enumerate(column.cells):
            if not cell:
                table.complain(index, column, "Name the station, or remove the row")
        names = {name for member in members_of(spec) for name in member.answers_to}
        loose = {_loose_name(name): name for name in names}
        return [
            str(cell if cell in names else loose.get(_loose_name(cell), cell))
            for cell in column.cells
        ]
    if key == "readings" and column.unit:  # the title's unit is that of the times
        return [re.sub(r"(?<=[\d.]) *:", f" {column.unit}:", cell) or None for cell in column.cells]
    empty = EMPTY_MARKS - {"none"} if key in ("part", "last_job") else EMPTY_MARKS
    return [None if cell.casefold() in empty else cell for cell in column.cells]


def _loose_name(name: str) -> str:
    """Return a name in lower case with single spaces, for comparison with a cell.

    A table's cells lose their extra spaces, and a spreadsheet capitalises what is typed.
    """
    return " ".join(name.casefold().split())
