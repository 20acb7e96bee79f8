"""Find the table in a text file or a workbook, as people save them.

The caller's `score` rates each of the first rows as a header. The best rating chooses the separator
or the sheet, and then the header's row. The cells below it are tidied into columns.
"""

import csv
import gc
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import compress, count, islice
from pathlib import Path

from assembly_sim.io.tables.table import EMPTY_MARKS, Column, Table
from assembly_sim.io.tables.titles import title_unit
from assembly_sim.io.tables.workbook import is_workbook, read_sheets
from assembly_sim.io.tables.writing import FORMULA_STARTS
from assembly_sim.io.text import read_text
from assembly_sim.model import limits
from assembly_sim.model.units import unit_of
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import refusal

HEADER_WITHIN_ROWS = 50
PREVIEW_CHARACTERS = 1_000_000
FULL_HEADER_BONUS = 100
"""The bonus in the rating of a header that has all the columns that are needed."""
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")

Score = Callable[[Sequence[str]], int]  # how much a row looks like the header; 0 if it does not


def read_table(path: Path, score: Score, wanted: str, headless: bool = False) -> Table:
    """Return the table under the row that `score` rates best. Raise InputError if there is none.

    `wanted` describes that header, for the error. A table that may be `headless` needs no header,
    and its columns are then known by their letters.
    """
    if is_workbook(path):
        sheets = read_sheets(path)
        name = _best_sheet(path, sheets, score)
        source = f"{path}, sheet {name!r}"
        table = table_in(source, sheets.pop(name, []), "", score, wanted, headless)
        table.other_sheets = {name: rows for name, rows in sheets.items() if any(map(any, rows))}
        return table
    text = read_text(path, limits.TABLE_BYTES)
    if path.suffix.lower() == ".xls" and re.match(r"\s*(<|MIME-Version)", text):
        raise InputError(f"{path}: is a web page. Open it in a spreadsheet, and save it as xlsx")
    previews = {mark: _preview(text[:PREVIEW_CHARACTERS], mark) for mark in ",;\t| "}
    ratings = {mark: _rate_separator(rows, mark, score) for mark, rows in previews.items()}
    if headless and not any(ratings.values()):
        ratings = {mark: _evenness(previews[mark]) for mark in ";\t|, "}
    separator = max(ratings, key=ratings.__getitem__)
    rows = _split_rows(text, separator, str(path))
    return table_in(str(path), rows, separator, score, wanted, headless)


def table_in(
    source: str,
    rows: list[list[str]],
    separator: str,
    score: Score,
    wanted: str,
    headless: bool = False,
) -> Table:
    """Return the table in rows that are already split. The rest is as for `read_table`."""
    rating, start = find_header(rows, score)
    if not rating and headless and any(map(any, rows)):
        start = -1
    elif not rating:
        first = next((row for row in rows if any(row)), None)
        finding = f"it starts with {', '.join(first)[:100]!r}" if first else "it is empty"
        raise InputError(f"{source}: found no header ({finding}). It needs {wanted}")
    if len(rows) - start - 1 > limits.TABLE_ROWS and separator:
        raise InputError(f"{source}: longer than the limit of {limits.TABLE_ROWS:,} rows")
    table = _build_table(source, rows, start, separator)
    above = [number for number, row in enumerate(rows[: max(start, 0)], 1) if "".join(row).strip()]
    if above:
        table.skipped["above the header"] = above
    _skip_headers_and_units(table)
    return table


def find_header(rows: Sequence[Sequence[str]], score: Score) -> tuple[int, int]:
    """Return the best rating among the first rows, and the index of the first row that has it."""
    candidates = (row[: limits.TABLE_COLUMNS] for row in rows[:HEADER_WITHIN_ROWS])
    ratings = [score(list(map(_tidy_cell, row))) for row in candidates] or [0]
    return max(ratings), ratings.index(max(ratings))


def _rate_separator(rows: list[list[str]], separator: str, score: Score) -> int:
    """Rate a separator by the best header among the rows that it gives.

    Spaces separate cells only in a file that has a cell for every word of its header.
    """
    rating, start = find_header(rows, score)
    if separator == " " and rating:
        widths = [len(list(filter(None, row))) for row in rows[start:]]
        return int(rating >= FULL_HEADER_BONUS and widths[0] == max(widths[1:], default=0))
    return rating


def _evenness(rows: list[list[str]]) -> int:
    """Count the rows that have the commonest number of cells, if that is more than one."""
    ((width, row_count),) = Counter(len(row) for row in rows if row).most_common(1) or [(0, 0)]
    return row_count if width > 1 else 0


def _best_sheet(path: Path, sheets: dict[str, list[list[str]]], score: Score) -> str:
    """Return the name of the sheet with the best header, or else of the first that is not empty.

    Raise InputError if several sheets fit.
    """
    ratings = {name: find_header(rows, score)[0] for name, rows in sheets.items()}
    least = max(1, min(FULL_HEADER_BONUS, max(ratings.values(), default=0)))
    fitting = [name for name in sheets if ratings[name] >= least]
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(map(repr, fitting))} each hold such a table. "
            "Hide all but one, or save that one as CSV"
        )
    if fitting:
        return fitting[0]
    return next((name for name, rows in sheets.items() if any(map(any, rows))), "")


def _csv_reader(
    text: str, separator: str, strict: bool, escape: str | None = None
) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=strict, escapechar=escape
    )


def _preview(text: str, separator: str) -> list[list[str]]:
    """Return the rows in which a header may be, up to any that cannot be split."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(_csv_reader(text, separator, strict=False), HEADER_WITHIN_ROWS))
    return rows


def _split_rows(text: str, separator: str, source: str) -> list[list[str]]:
    """Split the text into rows, to just past the limit. Raise InputError for unpaired quotes."""
    most = limits.TABLE_ROWS + HEADER_WITHIN_ROWS + 1
    for escape in (None, "\\"):  # Spark and MySQL put a backslash before a quote
        rows: list[list[str]] = []
        try:
            rows.extend(islice(_csv_reader(text, separator, strict=True, escape=escape), most))
            return rows
        except csv.Error as error:
            problem = f"{source}, row {len(rows) + 1}: {error}"
    raise InputError(f"{problem}. Check that its quotes come in pairs")


def _build_table(source: str, rows: list[list[str]], start: int, separator: str) -> Table:
    """Build the table whose header is `rows[start]`, or that has none if `start` is -1.

    Empty rows and columns are left out. Raise InputError for rows too long or a table too large.
    """
    header = rows[start] if start >= 0 else []
    below = enumerate(rows[start + 1 :], start + 2)
    body = {number: row for number, row in below if "".join(row).strip() not in ("", "```")}
    if separator and header:
        _refuse_long_rows(source, body, len(header), separator)
    filled = set(compress(count(), header))
    titled = len(header) if all(header) else 0
    for row in body.values():
        if len(row) > titled:  # a shorter row cannot add a column
            filled.update(compress(count(), row))
    if len(filled) > limits.TABLE_COLUMNS or len(filled) * len(body) > limits.TABLE_CELLS:
        raise InputError(
            f"{source}: larger than the limit of {limits.TABLE_COLUMNS:,} columns "
            f"or {limits.TABLE_CELLS:,} cells"
        )
    columns = []
    for index in sorted(filled):
        raw = [row[index] if index < len(row) else "" for row in (header, *body.values())]
        title, *cells = _tidy_cells(raw)
        title = " ".join(title.split())
        if title or any(cells):
            columns.append(
                Column(title, cells, title_unit(title), f"column {_column_letters(index)}")
            )
    return Table(source, columns, list(body), separator)


def _column_letters(index: int) -> str:
    """Return a spreadsheet's letters for a column: A for 0, and AA for 26."""
    prefix = _column_letters(index // 26 - 1) if index >= 26 else ""
    return prefix + chr(ord("A") + index % 26)


def _skip_headers_and_units(table: Table) -> None:
    """Skip the headers that a printed export repeats, and take units from a first row of them.

    Raise InputError if no row is left.
    """
    rows = enumerate(zip(*(column.cells for column in table.columns), strict=True))
    header = tuple(column.title for column in table.columns)
    table.skip([index for index, row in rows if row == header], "the header again")
    units = {column: unit_of(column.cells[0]) for column in table.columns}
    only_units = all(unit or column.cells[0] in EMPTY_MARKS for column, unit in units.items())
    if only_units and any(units.values()):
        for column, unit in units.items():
            column.unit = column.unit or unit
        table.skip([0], "units")


def _refuse_long_rows(source: str, rows: dict[int, list[str]], width: int, separator: str) -> None:
    """Raise InputError for the rows that have text beyond the header's `width` cells."""
    if long := [n for n, row in rows.items() if len(row) > width and "".join(row[width:]).strip()]:
        raise refusal(
            f"{source}, row {number}: has more cells than the header. "
            f'Put quotes around a cell that holds {separator!r}, as in "a{separator} b"'
            for number in long
        )


def _tidy_cells(cells: list[str]) -> list[str]:
    """Return the cells tidied. Most columns need nothing done, which is quick to tell."""
    text = f"|{'|'.join(cells)}|"
    untidy = any(mark in text for mark in ("  ", "| ", " |", "|'"))
    if untidy or not (text.isprintable() and unicodedata.is_normalized("NFC", text)):
        return list(map(_tidy_cell, cells))
    return cells


def _tidy_cell(cell: str) -> str:
    """Return the cell with single spaces, composed accents, and no invisible characters.

    Line breaks stay, since they may separate names. The apostrophe that escapes a formula goes.
    """
    if type(cell) is not str:  # a workbook's number or formula
        return cell
    if cell.isascii() and cell.isprintable() and cell[:1] != "'":
        return " ".join(cell.split())
    lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip().splitlines()
    text = "\n".join(" ".join(line.split()) for line in lines)
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Turn the garbage collector off during the block.

    Rows hold no cycles, and looking for some in a large table takes a third of the time.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
