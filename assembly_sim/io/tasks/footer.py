"""Find the rows of a task table that are no tasks: totals, and what stands below the last."""

import math
import re
from typing import Any

from assembly_sim.io.tables.questions import Question
from assembly_sim.io.tables.table import TOTAL, Table
from assembly_sim.io.tasks.columns import TaskColumns
from assembly_sim.io.tasks.names import Names

_UNIT = re.compile(r" [(\[]\w+[)\]]$")
_SUMMARY = re.compile(r"(takt|cycle|total)( time)?|average|mean|efficiency|.*:", re.IGNORECASE)


def skip_footer(table: Table, columns: TaskColumns) -> None:
    """Skip the totals, and the remarks and summaries that stand apart below the tasks.

    A row that is linked to another is always a task. A row that may be either becomes a question.
    Skipped rows are removed from the table. Raise InputError if none is left.
    """
    names = Names(columns.labels)
    count = len(table.rows)
    linked = _linked_rows(columns, names)
    totals = [index for index in range(count) if not linked[index] and _is_total(columns, index)]
    end_of_links = max((index + 1 for index in range(count) if linked[index]), default=0)
    gaps = [index for index in range(1, count) if table.rows[index] > table.rows[index - 1] + 1]
    skipped = set(totals)
    if len(totals) == 1 and totals[0] >= end_of_links:
        skipped.update(range(totals[0] + 1, count))
    for index in range(end_of_links or max(totals, default=count), count):
        timed = any(column.cells[index] for column in columns.times.values())
        apart = any(end_of_links <= start <= index for start in (*gaps[-1:], *totals))
        if apart and (not timed or _SUMMARY.fullmatch(names.all[index])):
            skipped.add(index)
        elif apart and len(gaps) == 1 and index not in skipped:
            text = (
                f"{table.place(index)}: {names.all[index][:60]!r} stands apart and has no link. "
                "Remove the row if it is no task, or else the empty row above"
            )
            table.questions.append(Question(text))
    table.skip(skipped, "a total or a footer")


def _linked_rows(columns: TaskColumns, names: Names) -> list[bool]:
    """Tell for each row whether it lists a predecessor or successor, or is listed as one."""
    link_columns = [*columns.after, *columns.successors]
    links_by_row = [
        [name for column in link_columns for name in names.listed(column.cells[index][:999])]
        for index in range(len(names.all))
    ]
    referred = {name for links in links_by_row for name in links}
    pairs = zip(names.all, links_by_row, strict=True)
    return [bool(links) or name in referred for name, links in pairs]


def _is_total(columns: TaskColumns, index: int) -> bool:
    """Tell whether the row's name or id is a word such as `Total`, with or without a unit."""
    return any(TOTAL.fullmatch(_UNIT.sub("", column.cells[index])) for column in columns.labels)


def check_unnamed_total(table: Table, tasks: list[dict[str, Any]]) -> None:
    """Note a row whose time is the sum of all those above, as a total under an unknown label.

    Only a row with no links, and with only such rows below it, is suspected.
    """
    stated = (task["time"] for task in tasks)
    times = [sum(time.values()) if isinstance(time, dict) else time for time in stated]
    referred = {name for task in tasks for name in task["after"]}
    for index in range(len(tasks) - 1, 2, -1):
        if tasks[index]["after"] or tasks[index]["name"] in referred:
            return
        if math.isclose(sum(times[:index]), times[index]):
            text = (
                f"{table.place(index)}: its time is the sum of all those above. Remove it and the "
                "rows below if it is a total, or else give it a predecessor"
            )
            if 3 < index == len(tasks) - 1:
                table.problems.append(text)
            else:
                table.questions.append(Question(text))
