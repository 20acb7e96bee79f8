"""Columns of text as numbers or dates. What one cell leaves open, the others may settle."""

import re
import unicodedata
import warnings
from contextlib import suppress
from datetime import datetime

from dateutil import parser

from assembly_sim.files.tables.reading import NOTHING, Column, Table
from assembly_sim.files.tables.workbook import StoredNumber
from assembly_sim.line import limits
from assembly_sim.line.units import SECONDS, conversion, unit_of

CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")

_NUMBER = {
    mark: re.compile(
        rf"[+-]?(\d+|[1-9]\d{{0,2}}([{group} '\u2019]\d{{3}})+|(?=[{mark}]\d))"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_WITH_UNIT = re.compile(r"(.*\d) ?([A-Za-z]+\.?)")
_SHORT_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b")
_SERIAL_DAYS = (10_000, 80_000)  # 1927 to 2119


def read_numbers(table: Table, column: Column, required: bool = False) -> list[float | None]:
    """Numbers that are not negative, in the column's unit; None for an empty or wrong cell.

    Wrong cells are noted in the table. Units typed in cells give the column its unit if it has
    none.
    """
    texts, units = zip(*map(_without_unit, column.cells), strict=True)
    if column.unit is None and len(typed := set(filter(None, units))) == 1:
        column.unit = typed.pop()
    readings = [_readings(text) for text in texts]
    mark = _decimal_mark(readings, table.separator)
    numbers: list[float | None] = []
    for index, options in enumerate(readings):
        values = {options[mark]} if mark in options else set(options.values())
        if fault := _fault(texts[index], values, required):
            table.complain(index, column, fault)
        elif units[index] and not column.unit:
            table.complain(index, column, fault := "Use one unit, and put it in the header")
        good = values and not fault
        numbers.append(values.pop() * conversion(units[index], column.unit) if good else None)
    return numbers


def read_durations(table: Table, column: Column) -> list[float | None]:
    """As `read_numbers`, but a column of hours:minutes[:seconds] is read too, in hours."""
    clocks = [CLOCK.fullmatch(cell) for cell in column.cells]
    pairs = zip(clocks, column.cells, strict=True)
    if not any(clocks) or not all(clock or cell.casefold() in NOTHING for clock, cell in pairs):
        return read_numbers(table, column)
    if column.unit not in (None, "h") and any(clock and not clock[3] for clock in clocks):
        return read_numbers(table, column)  # 1:30 under `min` may well be 90 seconds
    column.unit = "h"
    return [c and int(c[1]) + int(c[2]) / 60 + int(c[3] or 0) / 3600 for c in clocks]


def read_dates(table: Table, column: Column) -> list[float | None]:
    """Dates as seconds since a fixed day; None for a wrong cell, which is noted in the table."""
    texts = [unicodedata.normalize("NFKC", cell[:80]) for cell in column.cells]
    if all(_readings(text) and not re.fullmatch(r"\d{8}", text) for text in texts):
        return _serial_dates(table, column)
    day_first = _day_first(table, column, texts)
    dates = [_date(text, day_first) for text in texts]
    zoned = next((bool(date.tzinfo) for date in dates if date), False)
    origin = datetime.fromisoformat("2000-01-01T00:00" + "Z" * zoned)
    seconds: list[float | None] = []
    for index, date in enumerate(dates):
        if date is None:
            table.complain(index, column, "Write a date, such as 2025-01-31 14:30")
        elif bool(date.tzinfo) != zoned:
            table.complain(index, column, "Give a time zone in every row or in none")
            date = None
        seconds.append((date - origin).total_seconds() if date else None)
    return seconds


def looks_like_dates(column: Column) -> bool:
    """Whether most of the first cells are dates written out."""
    sample = [cell[:80] for cell in column.cells[:20] if cell]
    dates = [cell for cell in sample if not _readings(cell) and _date(cell, False)]
    return 2 * len(dates) > len(sample)


def _without_unit(cell: str) -> tuple[str, str | None]:
    if isinstance(cell, StoredNumber):
        return cell, None
    text = unicodedata.normalize("NFKC", cell[:80]).replace("\N{MINUS SIGN}", "-")
    match = _WITH_UNIT.fullmatch(text)
    return (match[1], unit_of(match[2])) if match and unit_of(match[2]) else (text, None)


def _readings(text: str) -> dict[str, float]:
    """The value of `text` under each decimal mark that it allows."""
    if isinstance(text, StoredNumber):
        return dict.fromkeys(".,", float(text))
    return {
        mark: float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }


def _decimal_mark(readings: list[dict[str, float]], separator: str) -> str:
    """The column's decimal mark, or nothing if neither its cells nor the file's style tell."""
    certain = {mark for options in readings if len(options) == 1 for mark in options}
    if certain:
        return certain.pop() if len(certain) == 1 else ""
    has_commas = any(options["."] > options[","] for options in readings if options)
    return "" if has_commas or separator == ";" else "."


def _fault(text: str, values: set[float], required: bool) -> str | None:
    if len(values) > 1:
        small, large = sorted(values)
        return f"That may be {small:g} or {large:.0f}. Write {text}0 or {large:.0f}"
    if not values and (required or text.casefold() not in NOTHING):
        return "Write a plain number, such as 2.5"
    if not all(0 <= value <= limits.NUMBER for value in values):
        return f"Write a number from 0 to {limits.NUMBER:g}"
    return None


def _serial_dates(table: Table, column: Column) -> list[float | None]:
    """Days since the spreadsheet epoch, as a date column shows once its format is lost."""
    days = read_numbers(table, column, required=True)
    for index, day in enumerate(days):
        if day is not None and not _SERIAL_DAYS[0] < day < _SERIAL_DAYS[1]:
            table.complain(index, column, "Write a date, or title the column `running hours`")
    return [None if day is None else float(round(day * SECONDS["d"])) for day in days]


def _day_first(table: Table, column: Column, texts: list[str]) -> bool:
    short = {index: match for index, text in enumerate(texts) if (match := _SHORT_DATE.match(text))}
    day_first = any(int(match[1]) > 12 for match in short.values())
    month_first = any(int(match[3]) > 12 for match in short.values())
    if day_first != month_first or not short:
        return day_first
    if day_first or any(match[2] != "." for match in short.values()):
        text = "The column does not show whether day or month comes first. Write 2025-01-31"
        table.complain(min(short), column, text)
    return True  # dates with dots put the day first


def _date(text: str, day_first: bool) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError, ArithmeticError), warnings.catch_warnings(action="ignore"):
        flipped = day_first and bool(_SHORT_DATE.match(text))
        date = parser.parse(text, default=datetime.min, dayfirst=flipped)
        date.utcoffset()  # raises for an impossible zone
        return date if date.year > datetime.min.year else None
    return None
