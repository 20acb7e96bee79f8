"""Write a history as history.csv, and read it back after a user has corrected it.

Nothing is guessed on the way back: each row means what it says. A column that would be empty in
every row is left out, and so is a duration that is just the time from the start to the end.
"""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter

import numpy as np

from assembly_sim.calibration.logs.history import History, Kind, Meaning, Row, counted, rows_of
from assembly_sim.calibration.logs.options import MEANINGS, LogOptions, Purpose, Titles, Units
from assembly_sim.calibration.logs.time_columns import TimeColumns
from assembly_sim.calibration.logs.times import Times
from assembly_sim.calibration.logs.vocabulary import NO, status_of
from assembly_sim.io.runs.formats import HISTORY
from assembly_sim.io.tables.cells import read_numbers, without_currency
from assembly_sim.io.tables.dates import date_texts
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Column, Table
from assembly_sim.io.tables.titles import title_key, words
from assembly_sim.io.tables.writing import csv_text, number_texts
from assembly_sim.model.records import Array
from assembly_sim.support.errors import InputError

STARTS: dict[str, tuple[Kind, bool]] = {
    "start": ("log", True),
    "meter": ("log", False),
    "life start": ("lifetimes", True),
    "life": ("lifetimes", False),
    "upper": ("intervals", False),
}
"""The title of the time shows the kind of history, and whether it has dates."""
TEXTS = ("group", "order", "trade", "asset", "description", "text")
_MEANINGS = MEANINGS | {meaning.value: meaning for meaning in Meaning}


def history_text(history: History) -> str:
    """Return the text of history.csv."""
    rows = history.rows
    unit = f" ({history.time_unit})" if history.time_unit else ""

    def texts(field: str) -> list[str]:
        return list(map(attrgetter(field), rows))

    def numbers(field: str) -> Array:
        return np.array(texts(field), float)

    def times(title: str, values: Array) -> dict[str, list[str]]:
        if history.dated:
            return {title: date_texts(60 * values / history.minute)}
        return {title + unit: number_texts(values)}

    starts, ends, durations = map(numbers, ("start", "end", "duration"))
    is_evident = np.isclose(durations, ends - starts, 1e-7, 0)
    title = next(title for title in STARTS if STARTS[title] == (history.kind, history.dated))
    columns: dict[str, Sequence[str]] = {name: texts(name) for name in ("machine", "component")}
    columns |= times(title, starts) | times("end", ends)
    columns |= {name: texts(name) for name in ("meaning", "why")}
    columns["duration" + unit] = number_texts(np.where(is_evident, np.nan, durations))
    optional = {
        "cost": number_texts(numbers("cost")),
        "open": [_open_status(row) if row.is_open else "" for row in rows],
        **times("due", np.array([row.due if row.is_open else None for row in rows], float)),
        "confirmed": ["yes" if row.is_confirmed else "" for row in rows],
        **{name: texts(name) for name in TEXTS},
    }
    if history.kind != "log":
        optional |= {name + unit: number_texts(numbers(name)) for name in ("lower", "entry")}
        optional["count"] = number_texts(numbers("count"))
    if optional["asset"] == columns["machine"]:
        del optional["asset"]
    if rows[0].source != rows[-1].source:
        optional["file"] = texts("source")
    columns |= {title: cells for title, cells in optional.items() if any(cells)}
    columns["row"] = [str(row.number) for row in rows]
    return csv_text({**columns, "format": [str(HISTORY.version)] * len(rows)})


def _open_status(row: Row) -> str:
    return row.status if _says_yes(row.status) else "yes"


@lru_cache(1_000)
def _says_yes(cell: str) -> bool:
    """Tell whether a cell under `open` or `confirmed` holds anything but a no, or a `done`."""
    return words(cell) not in ("", *NO) and status_of(cell, LogOptions()) != "done"


def is_history(table: Table) -> bool:
    titles = {title_key(column.title) for column in table.columns}
    return "meaning" in titles and bool(titles & {"why", "format"})


def history_in(table: Table, options: LogOptions, purpose: Purpose) -> History:
    """Return the history in a table. Raise InputError for wrong cells in rows that count.

    The options on columns, units and codes are about an export, and do not apply.
    """
    found = {title_key(column.title): column for column in reversed(table.columns)}
    blank = Column("", [""] * len(table.rows))
    for version in set(read_numbers(table, found.get("format", blank))) - {None}:
        HISTORY.check(int(version or 0), table.source)
    if not (title := next((title for title in STARTS if title in found), None)):
        raise InputError(f"{table.source}: a history needs a column `start`. Give it that title")
    kind, dated = STARTS[title]
    others = {name: found.get(name) for name in ("end", "lower", "entry", "duration", "due")}
    roles = Roles(table, Titles(end="none", time_of_day="none", end_time_of_day="none"))
    options = options.model_copy(update={"units": Units(), "kind": kind})
    times = Times(roles, TimeColumns(found[title], dated, **others), options, purpose)
    cells = {name: found.get(name, blank).cells for name in ("machine", "component", "why", *TEXTS)}
    cells["asset"] = found.get("asset", found.get("machine", blank)).cells
    meanings = {cell: _MEANINGS.get(words(cell)) for cell in set(found["meaning"].cells)}
    statuses, marks = (found.get(name, blank).cells for name in ("open", "confirmed"))
    costs = without_currency(found.get("cost", blank))
    rows = rows_of(
        table,
        **times.by_field(),
        **cells,
        meaning=[meanings[cell] or Meaning.IGNORED for cell in found["meaning"].cells],
        cost=[cost or None for cost in read_numbers(table, costs)],
        count=[1.0 if n is None else n for n in read_numbers(table, found.get("count", blank))],
        status=statuses,
        is_open=list(map(_says_yes, statuses)),
        is_confirmed=list(map(_says_yes, marks)),
    )
    _check_rows(table, rows, found[title], found["meaning"])
    note = f"{table.source} is a history, and is read as it stands."
    return History(kind, dated, times.unit, rows, [note])


def _check_rows(table: Table, rows: Sequence[Row], start: Column, meaning: Column) -> None:
    """Raise InputError for unknown meanings, and for the wrong cells in rows that count."""
    is_counted = set(counted(rows))
    unreadable = set(table.complaints.get(start, ()))
    for index, row in enumerate(rows):
        if not row.has_start and index not in unreadable:
            table.complain(index, start, "Fill it in, or write `ignored` as the meaning")
    complaints = [pair for column in table.complaints.values() for pair in column.items()]
    table.problems = [text for index, text in complaints if rows[index] in is_counted]
    unknown = {cell for cell in set(meaning.cells) if words(cell) not in _MEANINGS}
    for index in (index for index, cell in enumerate(meaning.cells) if cell in unknown):
        table.complain(index, meaning, f"Write one of: {', '.join(Meaning)}")
    table.check()
