"""A schedule as a workbook, whose dates and numbers read the same in every locale."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.worksheet.worksheet import Worksheet

from assembly_sim.io.output import writing
from assembly_sim.operations.work_orders.orders import Order, Schedule
from assembly_sim.operations.work_orders.rows import card_rows, review_rows, station_rows
from assembly_sim.support.screen import printable

DATES = ("start", "end", "window", "last_done", "due")
SHARES = ("done_share", "failure_chance")
WIDEST = 60


def write_workbook(path: Path, schedule: Schedule) -> None:
    book = Workbook()
    book.remove(book.worksheets[0])
    _fill(book.create_sheet("Jobs"), list(Order.__annotations__), schedule["jobs"])
    others = {
        "Assignment": station_rows(schedule),
        "Cards": card_rows(schedule),
        "Last list": review_rows(schedule),
    }
    for title, rows in others.items():
        if rows:
            _fill(book.create_sheet(title), list(rows[0]), rows)
    with writing(path) as draft:
        book.save(draft)


def _fill(sheet: Worksheet, titles: list[str], rows: Sequence[Mapping[str, object]]) -> None:
    sheet.freeze_panes = "A2"
    for column, title in enumerate(titles, 1):
        top = sheet.cell(1, column, title)
        top.font = Font(bold=True)
        width = max(len(str(one or "")) for one in (title, *(row[title] for row in rows)))
        sheet.column_dimensions[top.column_letter].width = min(WIDEST, width + 2)
        for number, value in enumerate((row[title] for row in rows), 2):
            cell = sheet.cell(number, column)
            if isinstance(value, str) and title in DATES:
                cell.value, cell.number_format = datetime.fromisoformat(value), "yyyy-mm-dd hh:mm"
            elif isinstance(value, str) and value:
                cell.value, cell.number_format = printable(value), "@"
                cell.data_type = "s"  # or else a leading = would make it a formula
            elif isinstance(value, int | float):
                cell.value, cell.number_format = value, "0%" if title in SHARES else "General"
