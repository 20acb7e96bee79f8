"""Read columns of text as numbers.

A cell such as `1,234` has a value under each decimal mark. The other cells of its column, or else
the file's separator, settle which mark holds. If they do not, the cell is refused.
"""

import re
import unicodedata
from dataclasses import replace

from assembly_sim.io.tables.table import EMPTY_MARKS, Column, Table
from assembly_sim.io.tables.workbook import StoredNumber
from assembly_sim.model import limits
from assembly_sim.model.units import SECONDS, conversion, unit_of

CLOCK = re.compile(r"(\d{1,6}):([0-5]\d(?:[.,]\d{1,9})?)(?::([0-5]\d(?:[.,]\d{1,9})?))?")

_NUMBER_BY_DECIMAL_MARK = {
    mark: re.compile(
        rf"[+-]?(\d+|[1-9]\d{{0,2}}([{group} '\u2019]\d{{3}})+|(?=[{mark}]\d))"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", "."))
}
_DAYS_AND_CLOCK = re.compile(r"(\d{1,4})(?: ?d(?:ays?)?,? |[.:])(\d\d?):(\d\d):(\d\d)(?:\.\d+)?")
_TERMS = re.compile(  # as in `1d 4h 12m`, `4h12`, or ISO 8601's `PT4H12M`
    r"(?=.*\d)P?(?:(\d{1,4}) ?d[ays]*,? ?)?T?(?:(\d{1,5}) ?(?:h[ours]*|std)[.,]? ?)?"
    r"(?:(\d{1,5})(?: ?m(?:in[utes]*)?\.?|(?<=h\d\d)$) ?)?(?:(\d{1,5}) ?s[econd]*s?)?",
    re.IGNORECASE,
)
_CURRENCY = re.compile(r"^([A-Z]{3}|[$€£¥₹])\s*|\s*([A-Z]{3}|[$€£¥₹])$")
_WITH_UNIT = re.compile(r"(.*\d) ?([A-Za-z]+\.?)")


def read_numbers(
    table: Table, column: Column, required: bool = False, lowest: float = 0
) -> list[float | None]:
    """Return the cells as numbers in the column's unit, with None for an empty or wrong cell.

    Wrong cells are noted in the table. They include those below `lowest`, and empty ones if a
    value is `required`. Units typed in cells give the column its unit if it has none.
    """
    # Each distinct cell is read once. A workbook's number equals its text, so the type counts too.
    keys = [(cell, type(cell)) for cell in column.cells]
    parts = {key: _split_unit(key[0]) for key in dict.fromkeys(keys)}
    typed_units = {unit for _, unit in parts.values() if unit}
    if column.unit is None and len(typed_units) == 1:
        column.unit = typed_units.pop()
    by_mark = {key: _values_by_mark(text) for key, (text, _) in parts.items()}
    mark = _decimal_mark(list(by_mark.values()), table.separator)
    numbers = {}
    complaints = {}
    for key, (text, unit) in parts.items():
        values = {by_mark[key][mark]} if mark in by_mark[key] else set(by_mark[key].values())
        if complaint := _complaint(text, values, required, lowest):
            complaints[key] = complaint
        elif unit and not column.unit:
            complaints[key] = "Use one unit, and put it in the header"
        elif values:
            numbers[key] = values.pop() * (conversion(unit, column.unit) if unit else 1)
    if complaints:
        for index, key in enumerate(keys):
            if key in complaints:
                table.complain(index, column, complaints[key])
    return list(map(numbers.get, keys))


def read_durations(
    table: Table, column: Column, two_parts: str | None = "h", required: bool = False
) -> list[float | None]:
    """Return a column of numbers or clock times as durations, with None for an empty or wrong cell.

    If `two_parts` is `h`, `1:30` is hours and minutes unless the title says otherwise, and clock
    times come in hours. If it is None, the title must tell, and they come in its unit or seconds.
    The column's `unit` is set to match, and wrong cells are noted in the table.
    """
    distinct = set(column.cells)
    has_terms = any(_match_clock(cell) for cell in distinct if not is_number(_split_unit(cell)[0]))
    matches = {cell: _match_clock(cell) for cell in distinct if has_terms}
    clocks = list(map(matches.get, column.cells))
    if not any(matches.values()) or 2 * sum(map(bool, clocks)) <= len(column.filled):
        return read_numbers(table, column, required)
    leading_unit = _leading_unit(column, two_parts)
    column.unit = (column.unit or "s") if two_parts is None else "h"
    times: list[float | None] = []
    for index, clock in enumerate(clocks):
        factor = SECONDS.get("h" if clock and clock[3] else leading_unit, 0) / SECONDS[column.unit]
        if clock and factor:
            parts = (float((part or "0").replace(",", ".")) for part in clock.groups())
            time = factor * sum(part / 60**place for place, part in enumerate(parts))
            times.append(float(f"{time:.12g}"))
            continue
        times.append(None)
        if clock:
            text = f"Say what it means: title the column `{column.name} (mm:ss)` or `(hh:mm)`"
            table.complain(index, column, text)
        elif required or column.cells[index].casefold() not in (*EMPTY_MARKS, "0"):
            table.complain(index, column, "Write a time, such as 0:01:30")
    return times


def _match_clock(cell: str) -> re.Match[str] | None:
    """Match a clock time, which may also be written as `1 day, 2:30:00` or `26h 30m`."""
    if terms := _DAYS_AND_CLOCK.fullmatch(cell) or _TERMS.fullmatch(cell):
        days, hours, minutes, seconds = (int(part) for part in terms.groups("0"))
        minutes += seconds // 60
        cell = f"{24 * days + hours + minutes // 60}:{minutes % 60:02}:{seconds % 60:02}"
    return CLOCK.fullmatch(cell)


def without_currency(column: Column) -> Column:
    """Return a copy of the column in which no cell has the sign or the code of a currency."""
    bare = {cell: _CURRENCY.sub("", cell) for cell in set(column.cells)}
    cells = [cell if bare[cell] == cell else bare[cell] for cell in column.cells]
    return replace(column, cells=cells)


def _leading_unit(column: Column, default: str | None) -> str:
    """Return the unit of the 1 in a clock time such as `1:30`, or "" if it cannot be told."""
    title = column.title.casefold()
    if re.search(r"\b(m+|min):s", title) or (not default and column.unit in ("min", "s")):
        return "min"
    if re.search(r"\bh+:m", title) or column.unit == "h":
        return "h"
    return default if default and not column.unit else ""


def is_number(text: str) -> bool:
    """Tell whether the text is a number, with either decimal mark and with no unit."""
    return bool(_values_by_mark(text))


def holds_numbers(column: Column) -> bool:
    """Tell whether most of the column's first cells are numbers or lengths of time."""
    return column.is_mostly(
        lambda cell: is_number(_split_unit(cell)[0]) or bool(_match_clock(cell))
    )


def holds_counts(column: Column) -> bool:
    """Tell whether all the filled cells are whole numbers, and some are above 1."""
    distinct = set(column.filled)
    return all(cell.isdecimal() for cell in distinct) and bool(distinct - {"0", "1"})


def _split_unit(cell: str) -> tuple[str, str | None]:
    """Split a cell such as `2.5 min` into its number and its unit of time, which may be None."""
    if isinstance(cell, StoredNumber):
        return cell, None
    text = unicodedata.normalize("NFKC", cell[:80]).replace("\N{MINUS SIGN}", "-")
    match = _WITH_UNIT.fullmatch(text)
    return (match[1], unit_of(match[2])) if match and unit_of(match[2]) else (text, None)


def _values_by_mark(text: str) -> dict[str, float]:
    """Return the value of `text` under each decimal mark that it allows."""
    if isinstance(text, StoredNumber):
        return dict.fromkeys(".,", float(text))
    return {
        mark: float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBER_BY_DECIMAL_MARK.items()
        if pattern.fullmatch(text)
    }


def _decimal_mark(cells: list[dict[str, float]], separator: str) -> str:
    """Return a column's decimal mark, or "" if neither its cells nor the file's separator tell.

    Each of `cells` holds that cell's value under each mark that it allows.
    """
    certain = {mark for values in cells if len(values) == 1 for mark in values}
    if certain:
        return certain.pop() if len(certain) == 1 else ""
    has_commas = any(values["."] > values[","] for values in cells if values)
    return "" if has_commas or separator == ";" else "."


def _complaint(text: str, values: set[float], required: bool, lowest: float) -> str | None:
    """Return what to tell the user of a cell with these possible values, or None if it is fine."""
    if len(values) > 1:
        small, large = sorted(values)
        return f"That may be {small:g} or {large:.0f}. Write {text}0 or {large:.0f}"
    if not values and (required or text.casefold() not in EMPTY_MARKS):
        return "Write a plain number, such as 2.5"
    if not all(lowest <= value <= limits.NUMBER for value in values):
        return f"Write a number from {lowest:g} to {limits.NUMBER:g}"
    return None
