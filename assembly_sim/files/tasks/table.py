"""Tasks from a spreadsheet: CSV, TSV or xlsx."""

import math
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from assembly_sim.errors import InputError
from assembly_sim.files.tables.cells import read_numbers
from assembly_sim.files.tables.reading import NOTHING, Column, Table, read_table
from assembly_sim.files.tasks.columns import WANTED, TaskColumns, header_score, task_columns
from assembly_sim.files.tasks.task_list import TaskList
from assembly_sim.line import limits

_STRETCH_MARKS = (r"\.\.+", r" to ", r"[,;]", r" - |[\u2013\u2014]", r"(?<=\d)-(?=\D*\d)")
_BETWEEN = re.compile(r"([,;|\n])")
_MOST_PIECES = 8  # into which commas and the like may cut one name


def read_task_table(path: Path, models: Collection[str] = ()) -> TaskList:
    """The table's tasks. A column titled with one of `models` holds that model's times."""
    table = read_table(path, header_score, WANTED)
    if len(table.rows) > limits.TASKS:
        raise InputError(f"{path}: has {len(table.rows):,} tasks; the limit is {limits.TASKS:,}")
    columns = task_columns(table, models)
    if sum(len(_BETWEEN.findall(cell)) for cell in columns.after.cells) > limits.TABLE_LINKS:
        raise InputError(
            f"{path}: lists over {limits.TABLE_LINKS:,} predecessors. List only the direct ones"
        )
    names = _names(columns.labels)
    known = _Names(names, columns.labels)
    times = _times(table, columns.times)
    tasks = [
        {"name": name, "time": times[row], "after": known.listed(columns.after.cells[row])}
        | _placement(table, columns, row)
        for row, name in enumerate(names)
    ]
    if _ends_in_total(tasks):
        text = "its time is the sum of all the others. Remove the row if it is a total"
        table.problems.append(f"{table.place(-1)}: {text}, or else give it a predecessor")
    units = {column.unit for column in columns.times.values() if column.unit}
    if len(units) > 1:
        table.problems.append(f"{path}: times are in {' and '.join(sorted(units))}. Use one unit")
    return TaskList(
        tasks,
        [table.place(row) for row in range(len(tasks))],
        table.problems,
        time_unit=min(units, default=None),
        unused_columns=columns.unused(table),
    )


def _one_line(cell: str) -> str:
    return " ".join(cell.split())


def _names(labels: list[Column]) -> list[str]:
    """The first column's cells. Where they repeat, a column of unique ids tells them apart."""
    names = [_one_line(cell) for cell in labels[0].cells]
    counts = Counter(names)
    for ids in labels[1:]:
        if len(set(ids.cells)) == len(names):
            pairs = zip(names, ids.cells, strict=True)
            return [n if n and counts[n] == 1 else _one_line(f"{key} {n}") for n, key in pairs]
    return names


class _Names:
    """Finds the tasks that an `after` cell refers to, by name or by id."""

    def __init__(self, names: list[str], labels: list[Column]) -> None:
        self._exact = {name: name for name in names}
        self._span = min(2 * _MOST_PIECES - 1, max(len(_BETWEEN.split(name)) for name in names))
        self._loose: dict[str, str] = {}
        for column in reversed(labels):
            keys = [self._key(cell) for cell in column.cells]
            counts = Counter(keys)
            self._loose |= {k: name for k, name in zip(keys, names, strict=True) if counts[k] == 1}

    def listed(self, cell: str) -> list[str]:
        """The tasks in a cell. What matches none is kept as typed, for the checks to report."""
        pieces = _BETWEEN.split(cell)  # the separators sit at the odd positions
        found: list[str] = []
        start = 0
        while start < len(pieces):
            ends = range(min(len(pieces), start + self._span), start, -2)
            runs = ((end, self._find("".join(pieces[start:end]))) for end in ends)
            end, name = next((run for run in runs if run[1]), (start + 1, None))
            found += [name] if name else self._loosely_separated(pieces[start].strip())
            start = end + 1
        return found

    def _loosely_separated(self, piece: str) -> list[str]:
        if piece.casefold() in NOTHING | {"0"}:
            return []
        for mark in (r" and |[&+/]", " "):
            parts = [self._find(part) for part in re.split(mark, piece.strip("[]{}()"))]
            if all(parts):
                return list(filter(None, parts))
        return [piece]

    def _find(self, text: str) -> str | None:
        name = _one_line(text)
        return (self._exact.get(name) or self._loose.get(self._key(name))) if name else None

    @staticmethod
    def _key(text: str) -> str:
        return re.sub(r"^(\d+)\.0$", r"\1", _one_line(text).casefold())


def _times(table: Table, columns: dict[str | None, Column]) -> list[Any]:
    """Each task's time or times. A wrong cell is noted, and 1 stands in so that checks go on."""
    if None in columns:
        return [1.0 if t is None else t for t in read_numbers(table, columns[None], required=True)]
    by_model = {model: read_numbers(table, column) for model, column in columns.items()}
    return [
        {model: times[row] for model, times in by_model.items() if times[row] is not None}
        for row in range(len(table.rows))
    ]


def _ends_in_total(tasks: list[dict[str, Any]]) -> bool:
    """Whether the last row is a total, under a label that the sheet reader does not know."""
    *others, last = (
        sum(task["time"].values()) if isinstance(task["time"], dict) else task["time"]
        for task in tasks
    )
    linked = tasks[-1]["after"] or any(tasks[-1]["name"] in task["after"] for task in tasks)
    return len(others) > 3 and not linked and math.isclose(sum(others), last)


def _placement(table: Table, columns: TaskColumns, row: int) -> dict[str, Any]:
    def filled(column: Column) -> str:
        return "" if column.cells[row].casefold() in NOTHING else _one_line(column.cells[row])

    homes = {model: filled(column) for model, column in columns.homes.items() if filled(column)}
    placement: dict[str, Any] = {"station": homes.get(None) or homes or None}
    if columns.eligible and filled(columns.eligible).casefold() not in ("", "all", "any"):
        placement["eligible"] = _stretch(filled(columns.eligible))
    elif all(ends := [filled(column) for column in columns.ends]):
        placement["eligible"] = ends or None
    elif any(ends):
        table.complain(row, columns.ends[ends.index("")], "Give both ends of the stretch, or none")
    return placement


def _stretch(text: str) -> list[str]:
    """`S1..S3`, `S1 to S3`, `[S1, S3]` and `1-3` as their two ends. One name is both ends."""
    for mark in _STRETCH_MARKS:
        if len(ends := re.split(mark, text[: 3 * limits.NAME_LENGTH].strip("[]"))) > 1:
            return [end.strip() for end in ends]
    return [text, text]
