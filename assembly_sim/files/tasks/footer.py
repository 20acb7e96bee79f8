"""The rows of a task table that are no tasks: totals, and what stands below the last."""

import math
import re
from typing import Any

from assembly_sim.files.tables.table import TOTAL, Table
from assembly_sim.files.tasks.columns import TaskColumns
from assembly_sim.files.tasks.names import Names

_SUMMARY = re.compile(r"(takt|cycle|total)( time)?|average|mean|efficiency|.*:", re.IGNORECASE)


def skip_footer(table: Table, columns: TaskColumns) -> None:
    """A row that is linked to another is always a task."""
    names, count = Names(columns.labels), len(table.rows)
    listing = [*columns.after, *columns.successors]
    lists = [[n for one in listing for n in names.listed(one.cells[i][:999])] for i in range(count)]
    referred = {name for own in lists for name in own}
    linked = [bool(own) or name in referred for name, own in zip(names.all, lists, strict=True)]
    texts = ([one.cells[index] for one in columns.labels] for index in range(count))
    totals = [i for i, own in enumerate(texts) if not linked[i] and any(map(TOTAL.fullmatch, own))]
    end = max((index + 1 for index in range(count) if linked[index]), default=0)
    gaps = [index for index in range(1, count) if table.rows[index] > table.rows[index - 1] + 1]
    footer = range(totals[-1] + 1, count) if len(totals) == 1 and totals[0] >= end > 0 else range(0)
    skipped = {*totals, *footer}
    for index in range(end if end else max(totals, default=count), count):
        timed = any(one.cells[index] for one in columns.times.values())
        apart = any(end <= start <= index for start in (*gaps[-1:], *totals))
        if apart and (not timed or _SUMMARY.fullmatch(names.all[index])):
            skipped.add(index)
        elif apart and len(gaps) == 1 and index not in skipped:
            table.questions.append(
                f"{table.place(index)}: {names.all[index][:60]!r} stands apart and has no link. "
                "Remove the row if it is no task, or else the empty row above"
            )
    table.skip(skipped, "a total or a footer")


def check_unnamed_total(table: Table, tasks: list[dict[str, Any]]) -> None:
    """Notes a last row that is a total, under a label that is not known."""
    *others, last = (
        sum(task["time"].values()) if isinstance(task["time"], dict) else task["time"]
        for task in tasks
    )
    linked = tasks[-1]["after"] or any(tasks[-1]["name"] in task["after"] for task in tasks)
    if len(others) > 3 and not linked and math.isclose(sum(others), last):
        text = "its time is the sum of all the others. Remove the row if it is a total"
        table.problems.append(f"{table.place(-1)}: {text}, or else give it a predecessor")
