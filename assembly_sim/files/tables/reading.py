"""Finds the table in a CSV, TSV or xlsx file, as people save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from assembly_sim.errors import InputError
from assembly_sim.files.tables.workbook import StoredNumber, read_sheets
from assembly_sim.files.tables.writing import FORMULA_STARTS
from assembly_sim.files.text import read_text
from assembly_sim.line import limits
from assembly_sim.line.units import unit_of
from assembly_sim.settings import refusal

HEADER_WITHIN = 50  # rows
NOTHING = frozenset({"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "none", "n/a", "na"})

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt)( time| work content)?:?", re.IGNORECASE)
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")

Score = Callable[[Sequence[str]], int]  # how much a row looks like the header; 0 if it does not


@dataclass
class Column:
    """A title and the cells under it."""

    title: str
    cells: list[str]
    unit: str | None = None  # from the title or a row of units


@dataclass
class Table:
    """Columns of tidy text, and the problems found in them so far."""

    source: str
    columns: list[Column]
    rows: list[int]  # as the spreadsheet or editor counts them
    separator: str
    problems: list[str] = field(default_factory=list)

    def place(self, index: int) -> str:
        """The file and row of a data row."""
        return f"{self.source}, row {self.rows[index]}"

    def complain(self, index: int, column: Column, text: str) -> None:
        """Notes a problem with one cell."""
        found = repr(column.cells[index][:60]) if column.cells[index] else "an empty cell"
        self.problems.append(f"{self.place(index)}: {column.title}: found {found}. {text}")

    def named(self, titles: Iterable[str]) -> list[Column]:
        """The columns that have one of these titles, in the order of `titles`."""
        keys = [title_key(column.title) for column in self.columns]
        pairs = list(zip(keys, self.columns, strict=True))
        return [column for title in titles for key, column in pairs if key == title]

    def titles(self) -> str:
        """The header, for a message."""
        return ", ".join(column.title[:40] for column in self.columns[:20])


def listed(text: str) -> tuple[str, ...]:
    """The entries of a vocabulary that is written with commas between them."""
    return tuple(text.split(", "))


def words(text: str) -> str:
    """Text without its letter case and punctuation, for comparison with a known word."""
    plain = unicodedata.normalize("NFKC", text[:200]).casefold()
    return " ".join(re.findall(r"[^\W_]+|#", plain))


def title_key(title: str) -> str:
    """`Task_Time (s)`, `TaskTime` and `task time in seconds` are all `task time`."""
    bare = _BRACKETS.sub(" ", unicodedata.normalize("NFKC", title[:200]))
    parts = words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)).split()
    if len(parts) > 1 and unit_of(parts[-1]):
        parts = parts[: -2 if parts[-2] == "in" else -1]
    return " ".join(parts)


def read_table(path: Path, score: Score, wanted: str) -> Table:
    """The table under the row that `score` rates best. `wanted` describes that header."""
    if path.suffix.lower() in (".xls", ".ods", ".xlsb", ".numbers"):
        raise InputError(f"{path}: {path.suffix} files are not read. Save it as xlsx or CSV")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        source, rows = _best_sheet(path, score)
        separator = ""
    else:
        source, text = str(path), read_text(path)
        separator = max(",;\t|", key=lambda mark: _header(_preview(text, mark), score)[0])
        rows = _split(text, separator, source)
    rating, start = _header(rows, score)
    if not rating:
        first = next((row for row in rows if any(row)), None)
        found = f"it starts with {', '.join(first)[:100]!r}" if first else "it is empty"
        raise InputError(f"{source}: found no header with {wanted} ({found}). Add such a header")
    return _table(source, rows, start, separator)


def _best_sheet(path: Path, score: Score) -> tuple[str, list[list[str]]]:
    sheets = read_sheets(path)
    fitting = [name for name, rows in sheets.items() if _header(rows, score)[0]]
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(map(repr, fitting))} each hold such a table. "
            "Hide all but one, or save that one as CSV"
        )
    name = next(iter(fitting or sheets), "")
    return f"{path}, sheet {name!r}", sheets.get(name, [])


def _reader(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _preview(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(_reader(text, separator, strict=False), HEADER_WITHIN))
    return rows


def _split(text: str, separator: str, source: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(_reader(text, separator, strict=True), limits.TABLE_ROWS + 1))
    except csv.Error as error:
        raise InputError(
            f"{source}, row {len(rows) + 1}: {error}. Check that its quotes come in pairs"
        ) from None
    if len(rows) > limits.TABLE_ROWS:
        raise InputError(f"{source}: longer than the limit of {limits.TABLE_ROWS:,} rows")
    return rows


def _header(rows: Sequence[Sequence[str]], score: Score) -> tuple[int, int]:
    """The best rating among the first rows, and the first row that has it."""
    tidy = ([_tidy(cell) for cell in row[: limits.TABLE_COLUMNS]] for row in rows[:HEADER_WITHIN])
    ratings = [score(row) for row in tidy] or [0]
    return max(ratings), ratings.index(max(ratings))


def _table(source: str, rows: list[list[str]], start: int, separator: str) -> Table:
    header = [" ".join(_tidy(title).split()) for title in rows[start]]
    named = [index for index, title in enumerate(header) if title]
    filled = {number: row for number, row in enumerate(rows, 1) if "".join(row).strip()}
    if len(named) > limits.TABLE_COLUMNS or len(named) * len(filled) > limits.TABLE_CELLS:
        raise InputError(
            f"{source}: larger than the limit of {limits.TABLE_COLUMNS:,} columns "
            f"or {limits.TABLE_CELLS:,} cells"
        )
    below = {number: row for number, row in filled.items() if number > start + 1}
    if separator:
        _refuse_long_rows(source, below, len(header), separator)
    body = {
        number: [_tidy(row[index]) if index < len(row) else "" for index in named]
        for number, row in below.items()
    }
    titles = [header[index] for index in named]
    body = {  # a printed export repeats its header, and one copied from a chat ends in a fence
        number: row
        for number, row in body.items()
        if row != titles and "".join(row) not in ("", "```")
    }
    units = _pop_units(body) or [None] * len(titles)
    _pop_total(body)
    if not body:
        raise InputError(f"{source}: has a header but no rows under it. Add them")
    columns = [
        Column(title, list(cells), _title_unit(title) or unit)
        for title, cells, unit in zip(titles, zip(*body.values(), strict=True), units, strict=True)
    ]
    return Table(source, columns, list(body), separator)


def _refuse_long_rows(source: str, rows: dict[int, list[str]], width: int, separator: str) -> None:
    if long := [number for number, row in rows.items() if "".join(row[width:]).strip()]:
        raise refusal(
            f"{source}, row {number}: has more cells than the header. "
            f'Put quotes around a cell that holds {separator!r}, as in "a{separator} b"'
            for number in long
        )


def _pop_units(body: dict[int, list[str]]) -> list[str | None] | None:
    """Removes and returns a first row that holds nothing but units."""
    number, row = next(iter(body.items()), (0, []))
    units = [unit_of(cell) for cell in row]
    if any(units) and all(u or cell in NOTHING for u, cell in zip(units, row, strict=True)):
        del body[number]
        return units
    return None


def _pop_total(body: dict[int, list[str]]) -> None:
    """Removes a last row that holds only the word `total` and numbers."""
    number, row = next(reversed(body.items()), (0, []))
    labels = [cell for cell in row if any(letter.isalpha() for letter in cell)]
    if len(labels) == 1 and _TOTAL.fullmatch(labels[0]):
        del body[number]


def _title_unit(title: str) -> str | None:
    plain = unicodedata.normalize("NFKC", title[:200])
    candidates = _BRACKETS.findall(plain) + words(plain).split()[-1:]
    return next(filter(None, map(unit_of, candidates)), None)


def _tidy(cell: str) -> str:
    """Single spaces and composed accents. Line breaks stay, since they may separate names."""
    if not cell or isinstance(cell, StoredNumber):
        return cell
    lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip().splitlines()
    text = "\n".join(" ".join(line.split()) for line in lines)
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text
