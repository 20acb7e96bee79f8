"""Read tasks from a spreadsheet: CSV, TSV or xlsx."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from assembly_sim.io.tables.cells import read_durations, read_numbers
from assembly_sim.io.tables.reading import read_table
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import EMPTY_MARKS, Column, Table
from assembly_sim.io.tables.titles import has_a_factor
from assembly_sim.io.tasks.columns import (
    WANTED,
    TaskColumns,
    TaskTitles,
    ask_about_unused_columns,
    task_columns,
)
from assembly_sim.io.tasks.footer import check_unnamed_total, skip_footer
from assembly_sim.io.tasks.links import listed_links, matrix_links, separate_links
from assembly_sim.io.tasks.names import Names, one_line
from assembly_sim.io.tasks.task_list import TaskList
from assembly_sim.model import limits
from assembly_sim.support.errors import InputError

_STRETCH_MARKS = (r"\.\.+", r" to ", r"[,;]", r" - |[\u2013\u2014]", r"(?<=\d)-(?=\D*\d)")


def read_task_table(
    path: Path, models: Collection[str], titles: TaskTitles, links: Path | None
) -> TaskList:
    """Read a table's tasks. A column titled with one of `models` holds that model's times.

    `links` is a separate file of precedence. Raise InputError if a table or a needed column cannot
    be found, or past a limit. Wrong cells and questions are noted in the result.
    """
    table = read_table(path, titles.score, WANTED)
    if len(table.rows) > limits.TASKS:
        raise InputError(f"{path}: has {len(table.rows):,} tasks; the limit is {limits.TASKS:,}")
    roles = Roles(table, titles.model_copy(update={"link_from": None, "link_to": None}))
    columns = task_columns(roles, models)
    skip_footer(table, columns)
    names = Names(columns.labels)
    after, tables = _precedence(roles, columns, titles, links, names)
    ask_about_unused_columns(roles, names.lists_tasks)
    times = _task_times(table, columns)
    tasks = [
        {"name": name, "time": times[row], "after": after[name]} | _placement(table, columns, row)
        for row, name in enumerate(names.all)
    ]
    check_unnamed_total(table, tasks)
    units = {column.unit for column in columns.times.values() if column.unit}
    for column in columns.times.values():
        if has_a_factor(column.title):
            table.ask(
                f"{column.shown} has more than a unit in its title. Give the times in a plain unit"
            )
    if len(units) > 1:
        table.problems.append(f"{path}: times are in {' and '.join(sorted(units))}. Use one unit")
    return TaskList(
        tasks,
        [table.place(row) for row in range(len(tasks))],
        [problem for source in tables for problem in source.problems],
        time_unit=min(units, default=None),
        account=[sentence for source in tables for sentence in source.account()],
        questions=list(map(str, table.questions)),
    )


def _precedence(
    roles: Roles, columns: TaskColumns, titles: TaskTitles, path: Path | None, names: Names
) -> tuple[dict[str, list[str]], list[Table]]:
    """Return each task's predecessors from every source together, and the tables that were read.

    Raise InputError if nothing states the order of the tasks.
    """
    table = roles.table
    separate = list(separate_links(table, path, titles, names))
    matrix = matrix_links(table, [[name] for name in names.all], titles, names)
    stated = columns.after or columns.successors or "after" in roles.named
    if not (stated or separate or matrix is not None):
        raise InputError(
            f"{table.source}: among {table.titles()}, name the order of the tasks: "
            "columns.after=TITLE for what comes before each, columns.successors=TITLE for what "
            "follows it, or links=FILE. If any order will do, columns.after=none"
        )
    links = [*listed_links(table, columns, names), *(matrix or ())]
    tables = [table]
    for link_table, more_links in separate:
        tables.append(link_table)
        links += more_links
    after: dict[str, list[str]] = {name: [] for name in names.all}
    for first, then in dict.fromkeys(links):
        after[then].append(first)
    return after, tables


def _task_times(table: Table, columns: TaskColumns) -> list[Any]:
    """Return each task's time, or its times by model, multiplied by any count.

    A wrong cell is noted. If it is the task's only time, 1 stands in so that the checks go on.
    """
    counts = read_numbers(table, columns.count) if columns.count else [None] * len(table.rows)
    by_model = {
        model: read_durations(table, column, None, required=model is None)
        for model, column in columns.times.items()
    }
    task_times: list[Any] = []
    for row, count in enumerate(counts):
        repeats = 1 if count is None else count
        row_times = {
            model: time * repeats
            for model, times in by_model.items()
            if (time := times[row]) is not None
        }
        task_times.append(row_times.get(None, 1.0) if None in by_model else row_times)
    return task_times


def _placement(table: Table, columns: TaskColumns, row: int) -> dict[str, Any]:
    """Return the keys `station` and, where the row restricts it, `eligible` of a row's task.

    A row with only one of its first and last station is noted in the table as a problem.
    """

    def text_in(column: Column) -> str:
        return "" if column.cells[row].casefold() in EMPTY_MARKS else one_line(column.cells[row])

    homes = {model: text_in(column) for model, column in columns.homes.items() if text_in(column)}
    placement: dict[str, Any] = {"station": homes.get(None) or homes or None}
    ends = [text_in(column) for column in columns.ends]
    if columns.eligible and text_in(columns.eligible).casefold() not in ("", "all", "any"):
        placement["eligible"] = _stretch_ends(text_in(columns.eligible))
    elif all(ends):
        placement["eligible"] = ends or None
    elif any(ends):
        table.complain(row, columns.ends[ends.index("")], "Give both ends of the stretch, or none")
    return placement


def _stretch_ends(text: str) -> list[str]:
    """Return the two ends of `S1..S3`, `S1 to S3`, `[S1, S3]` or `1-3`. One name is both ends."""
    for mark in _STRETCH_MARKS:
        ends = re.split(mark, text[: 3 * limits.NAME_LENGTH].strip("[]"))
        if len(ends) > 1:
            return [end.strip() for end in ends]
    return [text, text]
