"""Columns of dates. What one cell leaves open, the others may settle."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache, partial
from itertools import islice

from dateutil import parser

from assembly_sim.files.tables.cells import is_number, read_numbers
from assembly_sim.files.tables.table import NOTHING, Column, Table
from assembly_sim.line.units import SECONDS

ORIGIN = datetime(2001, 1, 1)
"""A Monday."""
ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2}
ZONES |= {"EET": 2, "EEST": 3, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
"""In hours. Names with several meanings, such as CST and IST, are left out."""
_SHORT_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b")
_CLOCK = re.compile(r" (\d{1,2}):([0-5]\d)(?::([0-5]\d))?(?: ?([AP])M)?", re.IGNORECASE)
_SERIAL_DAYS = (10_000, 80_000)  # 1927 to 2119
_SERIAL_ORIGIN = (ORIGIN - datetime(1899, 12, 30)).days


def read_dates(table: Table, *columns: Column, local: bool = False) -> list[list[float | None]]:
    """Each column in seconds since `ORIGIN`; None for an empty cell, or a wrong one, which is
    noted in the table. `local` keeps the time on the clock, whatever its zone.
    """
    texts = [[unicodedata.normalize("NFKC", cell[:80]) for cell in one.cells] for one in columns]
    read = cache(partial(_date, day_first=_day_first(table, columns, texts)))
    zoned: bool | None = None
    found = []
    for column, own in zip(columns, texts, strict=True):
        if all(is_number(text) and not re.fullmatch(r"\d{8}", text) for text in own if text):
            found.append(_serial_dates(table, column))
            continue
        seconds: list[float | None] = [None] * len(own)
        for index, text in enumerate(own):
            if (date := _moment(text, read)) is None:
                if text.casefold() not in NOTHING:
                    example = "2025-01-31 14:30" + "+01:00" * bool(re.search("[A-Z]{3}$", text))
                    table.complain(index, column, f"Write a date, such as {example}")
            elif (zoned := bool(date.tzinfo) if zoned is None else zoned) != bool(date.tzinfo):
                table.complain(index, column, "Give a time zone in every row or in none")
            else:
                origin = ORIGIN.replace(tzinfo=date.tzinfo if local else UTC) if zoned else ORIGIN
                seconds[index] = (date - origin).total_seconds()
        found.append(seconds)
    return found


def looks_like_dates(column: Column) -> bool:
    """Whether most of the first cells are dates written out."""
    sample = [cell[:80] for cell in islice(filter(None, column.cells), 20)]
    written = (one for one in sample if not is_number(one) and len(re.findall(r"\d+", one)) > 1)
    dates = [one for one in written if _date(re.sub(r" [A-Z]{3,4}$", "", one), False)]
    return 2 * len(dates) > len(sample)


def looks_like_clock(column: Column) -> bool:
    sample = [f" {cell}" for cell in islice(filter(None, column.cells), 20)]
    return 2 * sum(bool(_CLOCK.fullmatch(cell[:80])) for cell in sample) > len(sample)


def _serial_dates(table: Table, column: Column) -> list[float | None]:
    """Days since the spreadsheet epoch, as a date column shows once its format is lost."""
    days = read_numbers(table, column)
    for index, day in enumerate(days):
        if day is not None and not _SERIAL_DAYS[0] < day < _SERIAL_DAYS[1]:
            table.complain(index, column, "Write a date, or title the column `running hours`")
    return [day and float(round((day - _SERIAL_ORIGIN) * SECONDS["d"])) for day in days]


def _day_first(table: Table, columns: Sequence[Column], texts: list[list[str]]) -> bool:
    starts = {text[:13] for own in texts for text in own}
    short = list(filter(None, map(_SHORT_DATE.match, starts)))
    day_first = any(int(match[1]) > 12 for match in short)
    month_first = any(int(match[3]) > 12 for match in short)
    if day_first != month_first or not short:
        return day_first
    if day_first or any(match[2] != "." for match in short):
        text = "The column does not show whether day or month comes first. Write 2025-01-31"
        for column, own in zip(columns, texts, strict=True):
            for index in islice((i for i, one in enumerate(own) if _SHORT_DATE.match(one)), 1):
                table.complain(index, column, text)
        table.check()
    return True  # dates with dots put the day first


def _moment(text: str, read: Callable[[str], datetime | None]) -> datetime | None:
    """The day and the time of day are read apart, since each recurs and dateutil is slow."""
    cut = text.rfind(" ", 0, max(0, text.find(":")))
    if cut > 0 and (clock := _time_of_day(text[cut:])) is not None and (day := read(text[:cut])):
        with suppress(OverflowError):
            return day + clock
    return read(text)


@lru_cache(100_000)
def _time_of_day(text: str) -> timedelta | None:
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    hour = hour % 12 + 12 * (found[4].upper() == "P") if found[4] else hour
    time = timedelta(hours=hour, minutes=minute, seconds=second)
    return time if time <= timedelta(days=1) else None


def _date(text: str, day_first: bool) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError, ArithmeticError), warnings.catch_warnings(action="ignore"):
        plain = re.sub(r"\b(?:UTC|GMT) ?(?=[+-]\d)", "", text)  # dateutil would reverse its sign
        flipped = day_first and bool(_SHORT_DATE.match(text))
        date = parser.parse(plain, default=datetime.min, dayfirst=flipped, tzinfos=_zone)
        return date if date.year > datetime.min.year else None
    return None


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """Whatever the zone of this computer."""
    if offset is None and name and name not in ZONES:
        raise ValueError(f"unknown zone {name}")
    seconds = 3600 * ZONES[name] if offset is None and name else offset
    return None if seconds is None else timezone(timedelta(seconds=seconds))
