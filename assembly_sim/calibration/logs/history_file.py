"""Write a history as history.csv, and read it back after a user has corrected it.

Nothing is guessed on the way back: each row means what it says. A column that would be empty in
every row is left out, and so is a duration that is just the time from the start to the end.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from assembly_sim.calibration.logs.history import COUNTED, History, Kind, Meaning, Row
from assembly_sim.calibration.logs.options import MEANINGS, LogOptions
from assembly_sim.calibration.logs.times import listed, rounded_spans
from assembly_sim.calibration.logs.units import Size, time_size
from assembly_sim.calibration.logs.vocabulary import NO, status_of
from assembly_sim.io.runs.formats import HISTORY
from assembly_sim.io.tables.cells import read_durations, read_numbers
from assembly_sim.io.tables.dates import ORIGIN, read_dates
from assembly_sim.io.tables.table import Column, Table
from assembly_sim.io.tables.titles import title_key, words
from assembly_sim.io.tables.writing import csv_text
from assembly_sim.model.records import Array
from assembly_sim.model.units import conversion, unit_of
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
    rows, unit = history.rows, f" ({history.time_unit})" if history.time_unit else ""
    starts = np.array([row.start for row in rows])
    ends = np.array([row.end for row in rows], float)
    durations = np.array([row.duration for row in rows], float)
    spans = _spans(starts, ends, history)
    is_evident = np.isclose(durations, spans, 1e-7, 0, equal_nan=True)

    def times(values: Array) -> list[str]:
        return _date_texts(values / history.minute) if history.dated else _number_texts(values)

    start = next(title for title, shape in STARTS.items() if shape == (history.kind, history.dated))
    time_unit = "" if history.dated else unit
    columns: dict[str, Sequence[str]] = {
        "machine": [row.machine for row in rows],
        "component": [row.component for row in rows],
        start + time_unit: times(starts),
        "end" + time_unit: times(ends),
        "meaning": [row.meaning for row in rows],
        "why": [row.why for row in rows],
        "duration" + unit: _number_texts(np.where(is_evident, np.nan, np.nan_to_num(durations))),
    }
    optional = {
        "cost": _number_texts(np.array([row.cost for row in rows], float)),
        "open": [row.status or "yes" if row.is_open else "" for row in rows],
        "due": times(np.array([row.due if row.is_open else None for row in rows], float)),
        "confirmed": ["yes" if row.is_confirmed else "" for row in rows],
        "lower" + unit: _number_texts(np.array([row.lower for row in rows], float)),
        "entry" + unit: _number_texts(np.array([row.entry or None for row in rows], float)),
        "count": ["" if row.count == 1 else f"{row.count:.15g}" for row in rows],
    }
    optional |= {name: [getattr(row, name) for row in rows] for name in TEXTS}
    if optional["asset"] == columns["machine"]:
        del optional["asset"]
    if len({row.source for row in rows}) > 1:
        optional["file"] = [row.source for row in rows]
    columns |= {title: cells for title, cells in optional.items() if any(cells)}
    columns["row"] = [str(row.number) for row in rows]
    columns["format"] = [str(HISTORY.version)] * len(rows)
    return csv_text(columns)


def is_history(table: Table) -> bool:
    titles = {title_key(column.title) for column in table.columns}
    return "meaning" in titles and bool(titles & {"why", "format"})


def history_in(table: Table, options: LogOptions, unit: str | None, local: bool) -> History:
    """Return the history in a table, in `unit` or else its own. Raise InputError for wrong cells.

    Of the options, only those on dates and on the unit of the results apply.
    """
    table.skip_total()
    found = {title_key(column.title): column for column in reversed(table.columns)}

    def column(title: str) -> Column:
        return found.get(title) or Column(title, [""] * len(table.rows))

    for version in set(column("format").filled):
        HISTORY.check(
            int(float(version))
            if version.replace(".", "", 1).isdecimal() and len(version) < 9
            else version,
            table.source,
        )
    if not (title := next((title for title in STARTS if title in found), None)):
        raise InputError(
            f"{table.source}: a history needs a column `start`. Give it that title again"
        )
    kind, dated = STARTS[title]
    start, duration = column(title), column("duration")
    durations = np.array(read_durations(table, duration), float)
    if dated:
        size: Size | None = Size("s")
        dates = read_dates(table, start, column("end"), column("due"), style=options, local=local)
        times = [np.array(seconds, float) for seconds in dates]
        if not duration.unit and (durations > 0).any():
            table.problems.append(
                f"{table.source}: {duration.name} has no unit. Title it `duration (h)`, or with "
                "another"
            )
    else:
        size = Size(start.unit) if start.unit else time_size(table, start, options, unit)
        times = [
            np.array(read_numbers(table, column(name)), float) for name in (title, "end", "due")
        ]
    unit = unit or ((duration.unit or "h") if dated else size and size.unit)
    if size and not unit_of(unit or ""):
        raise InputError(
            f"time_unit: cannot convert {table.source} to {unit!r}. Leave that key out"
        )
    times += [np.array(read_numbers(table, column(name)), float) for name in ("lower", "entry")]
    starts, ends, due, lowers, entries = (
        values * (size.factor(unit) if size else 1) for values in times
    )
    history = History(kind, dated, unit, [])
    durations *= conversion(duration.unit, unit)
    durations = np.where(np.isnan(durations), _spans(starts, ends, history), durations)
    meanings = {cell: _MEANINGS.get(words(cell)) for cell in set(column("meaning").cells)}
    history.rows = list(
        map(
            Row,
            repeat(table.source),
            table.rows,
            column("machine").cells,
            column("component").cells,
            starts.tolist(),
            *map(listed, (ends, np.where(durations > 0, durations, np.nan))),
            (cost or None for cost in read_numbers(table, column("cost"))),
            listed(due),
            *(
                column(name).cells
                for name in (
                    "order",
                    "open",
                    "trade",
                    "asset" if "asset" in found else "machine",
                    "description",
                    "text",
                )
            ),
            (meanings[cell] or Meaning.FAILURE for cell in column("meaning").cells),
            listed(lowers),
            np.nan_to_num(entries).tolist(),
            (1.0 if count is None else count for count in read_numbers(table, column("count"))),
            column("group").cells,
            column("why").cells,
            (
                bool(cell) and words(cell) not in NO and status_of(cell, options) != "done"
                for cell in column("open").cells
            ),
            (bool(cell) and words(cell) not in NO for cell in column("confirmed").cells),
        )
    )
    for index, (row, cell) in enumerate(zip(history.rows, column("meaning").cells, strict=True)):
        if not meanings[cell]:
            table.complain(index, found["meaning"], f"Write one of: {', '.join(Meaning)}")
        elif not start.cells[index] and row.meaning in COUNTED and not row.is_open:
            table.complain(index, start, "Fill it in, or write `ignored` as the row's meaning")
    for complaints in table.complaints.values():
        harmless = {
            text for index, text in complaints.items() if history.rows[index].meaning not in COUNTED
        }
        table.problems = [text for text in table.problems if text not in harmless]
    table.check()
    history.notes.append(f"{table.source} is a history, so each row means what it says.")
    return history


def _spans(starts: Array, ends: Array, history: History) -> Array:
    """Return the durations that starts and ends show. Bare dates show none, nor does a life."""
    are_days = history.dated & (
        (starts / history.minute).round(3) % 1440 + (ends / history.minute).round(3) % 1440 == 0
    )
    is_shown = (ends > starts) & ~are_days & (history.kind == "log")
    return np.where(is_shown, rounded_spans(ends - starts), np.nan)


def _date_texts(minutes: Array) -> list[str]:
    """Return minutes since `ORIGIN` as dates, with seconds only if some date has them."""
    if np.isnan(minutes).all():
        return [""] * len(minutes)
    seconds = (60 * minutes).round()
    dates = np.datetime64(ORIGIN, "s") + np.nan_to_num(seconds).astype("timedelta64[s]")
    texts = np.datetime_as_string(dates, "s" if (seconds % 60 > 0).any() else "m")
    return "|".join(np.where(np.isnan(seconds), "", texts).tolist()).replace("T", " ").split("|")


def _number_texts(values: Array) -> list[str]:
    """Return the numbers as text. Three decimals get a fourth, lest they pass for thousands."""
    distinct, places = np.unique(values, return_inverse=True)
    texts = [f"{value:.12g}" if value == value else "" for value in distinct.tolist()]
    texts = [text + "0" if text[-4:-3] == "." else text for text in texts]
    return np.array(texts, object)[places].tolist()
