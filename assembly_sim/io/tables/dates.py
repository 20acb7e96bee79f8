"""The one reader of dates, for logs and states. What one cell leaves open, others may settle."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import MAXYEAR, UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Literal, Self
from zoneinfo import ZoneInfo

from dateutil import parser
from pydantic import field_validator

from assembly_sim.io.tables.cells import is_number, read_numbers
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.table import NOTHING, Column, Table
from assembly_sim.model.spec import Line
from assembly_sim.model.units import SECONDS
from assembly_sim.support.settings import Settings

ORIGIN = datetime(2001, 1, 1)
"""A Monday."""
ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2}
ZONES |= {"EET": 2, "EEST": 3, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
"""In hours. Names with several meanings, such as CST and IST, are left out."""
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SHORT_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b")
_NO_DATE = re.compile(r"(0+([./-])0+\2 ?0+|0{8}|31.12.9999|12.31.9999|9999-?12-?31)(?!\d)")
_CLOCK = re.compile(r" (\d{1,2}):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?(?: ?([AP])M)?", re.IGNORECASE)
_SERIAL_DAYS = (10_000, 80_000)  # 1927 to 2119
_SERIAL_ORIGIN = (ORIGIN - datetime(1899, 12, 30)).days


class DateStyle(Settings):
    """What a user can say about dates."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    time_zone: str | None = None
    """The plant's."""

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"unknown zone {name!r:.40}. Write one like Europe/Berlin") from None

    def in_zone_of(self, line: Line | None) -> Self:
        """With the zone of the line's calendar, unless it has its own."""
        zone = self.time_zone or (line and line.calendar and line.calendar.time_zone)
        return self.model_copy(update={"time_zone": zone})


UNSTATED = DateStyle()


def read_dates(
    table: Table, *columns: Column, style: DateStyle = UNSTATED, local: bool = False
) -> list[list[float | None]]:
    """Each column in seconds since `ORIGIN`; None for an empty cell or a wrong one.

    Wrong cells and questions are noted in the table. Dates that have a zone are put on the plant's
    clock if `style` names its zone. Otherwise `local` keeps them as written, and asks about UTC.
    """
    texts = [_plain(one.cells) for one in columns]
    read = cache(partial(_date, order=style.date_order or _order(table, columns, texts)))
    plant, zoned = style.time_zone and ZoneInfo(style.time_zone), set[bool]()
    found = []
    for column, own in zip(columns, texts, strict=True):
        if all(is_number(text) and not re.fullmatch(r"\d{8}", text) for text in own if text):
            dates = _serial_dates(table, column)
        else:
            dates = [_moment(text, read) if text else None for text in own]
        for index in (i for i, date in enumerate(dates) if date is None and own[i]):
            example = "2025-01-31 14:30" + "+01:00" * bool(re.search("[A-Z]{3}$", own[index]))
            table.complain(index, column, f"Write a date, such as {example}")
        if re.search(r"(?<![a-z])(utc|gmt)(?![a-z]| ?[+-])", column.title.casefold()):
            dates = [date and date.replace(tzinfo=date.tzinfo or UTC) for date in dates]
        offsets = {date.tzinfo and date.utcoffset() for date in dates if date}
        zoned |= {offset is not None for offset in offsets}
        in_utc = local and offsets == {timedelta()}
        if not plant and (in_utc or len(zoned) > 1):
            _ask_for_zone(table, column, "is in UTC" if in_utc else "has a zone in some rows only")
        if offsets - {None}:
            dates = [date and _on_clock(date, plant or (None if local else UTC)) for date in dates]
        found.append([(date - ORIGIN).total_seconds() if date else None for date in dates])
    return found


def read_date(text: str, style: DateStyle = UNSTATED, local: bool = False) -> datetime:
    """One date, as `read_dates` reads a column of them. Raises ValueError with the remedy."""
    table = Table("", [column := Column("", [text])], [1], "")
    (seconds,) = read_dates(table, column, style=style, local=True)[0]
    doubts = {key for one in table.questions for choice in one.choices for key in choice.keys}
    if "date_order" in doubts:
        raise ValueError(
            f"{text!r:.40} may have the day or the month first. Write it as 2027-01-31"
        )
    if "time_zone" in doubts and local:
        raise ValueError(f"{text!r:.40} is in UTC. Write the time on the plant's clock")
    if seconds is None or table.problems:
        raise ValueError(f"cannot read {text!r:.40}. Write it as 2027-01-06 14:30")
    return ORIGIN + timedelta(seconds=seconds)


def is_date(text: str) -> bool:
    """Whether it is a date written out."""
    if is_number(text) or len(re.findall(r"\d+", text := text[:80])) < 2:
        return False
    return bool(_SHORT_DATE.match(text) or _date(re.sub(r" [A-Z]{3,4}$", "", text), "dmy"))


def looks_like_dates(column: Column) -> bool:
    return _mostly(column, is_date)


def looks_like_clock(column: Column) -> bool:
    return _mostly(column, lambda cell: bool(_CLOCK.fullmatch(f" {cell[:80]}")))


def looks_like_serials(column: Column) -> bool:
    """Whether it may be dates from 1982 to 2063 that have lost their format, or are 20250131."""
    pattern = r"[345]\d{4}([.,]\d*)?|(19|20)\d\d[01]\d[0-3]\d|0{8}"
    return _mostly(column, lambda cell: bool(re.fullmatch(pattern, cell)))


def read_clocks(table: Table, column: Column) -> list[float | None]:
    """Times of day, in seconds since midnight. A spreadsheet may show them as shares of a day."""

    def seconds(text: str) -> float | None:
        if re.fullmatch(r"0([.,]\d+)?", text):
            return round(float(text.replace(",", ".")) * SECONDS["d"])
        time = _time_of_day(" " + re.sub(r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3", text))
        return None if time is None else time.total_seconds()

    texts = _plain(column.cells)
    times = list(map(cache(seconds), texts))
    for index in (i for i, time in enumerate(times) if time is None and texts[i]):
        table.complain(index, column, "Write a time of day, such as 14:30")
    return times


def _mostly(column: Column, holds: Callable[[str], bool]) -> bool:
    sample = list(islice((cell for cell in column.cells if cell.casefold() not in NOTHING), 20))
    return 2 * sum(map(holds, sample)) > len(sample)


def _plain(cells: list[str]) -> list[str]:
    """Without wide digits, and empty where a cell stands for no date."""
    if not "".join(cells).isascii():
        cells = [unicodedata.normalize("NFKC", cell[:80]) for cell in cells]
    starts = {cell[:11] for cell in cells}
    none = {one for one in starts if one.casefold() in NOTHING or _NO_DATE.match(one)}
    if none <= {""} and max(map(len, cells)) <= 80:
        return cells
    return ["" if cell[:11] in none else cell[:80] for cell in cells]


def _serial_dates(table: Table, column: Column) -> list[datetime | None]:
    """Days since the spreadsheet epoch, as a date column shows once its format is lost."""
    days = read_numbers(Table("", [], table.rows, table.separator), column)
    return [
        ORIGIN + timedelta(seconds=round((day - _SERIAL_ORIGIN) * SECONDS["d"]))
        if day and _SERIAL_DAYS[0] < day < _SERIAL_DAYS[1]
        else None
        for day in days
    ]


def _order(table: Table, columns: Sequence[Column], texts: list[list[str]]) -> str:
    """Of day, month and year in dates such as 01/02/25. Where several fit, it asks."""
    starts = {t[: t.find(":") - 2] if ":" in t else t for own in texts for t in own}
    short = {found.groups() for found in map(_SHORT_DATE.match, starts) if found}
    if not short:
        return "dmy"
    firsts, marks, middles, lasts = map(set, zip(*short, strict=True))
    orders = [one for one, months in (("dmy", middles), ("mdy", firsts)) if _most(months) <= 12]
    if "dmy" in orders and all(len(one) == 2 for one in firsts | lasts) and _most(lasts) <= 31:
        if len(lasts) >= 3 * len(firsts) + 1:  # days change more often than years
            orders = ["ymd"]
        elif marks == {"-"} and len(firsts) < 3 * len(lasts) + 1:
            orders.append("ymd")
    if len(orders) == 1 or (marks == {"."} and "dmy" in orders):  # dots put the day first
        return table.settled.setdefault("date_order", orders[0])
    column = next(
        c for c, own in zip(columns, texts, strict=True) if any(map(_SHORT_DATE.match, own))
    )
    if orders:
        choices = (Answer({"date_order": one}, ORDERS[one]) for one in orders)
        table.ask(f"{column.shown} does not show whether day or month comes first.", *choices)
    else:
        table.ask(f"{column.shown} has the day first in some rows and the month in others. Mend it")
    return next(iter(orders), "dmy")


def _most(numbers: set[str]) -> int:
    return max(map(int, numbers))


def _ask_for_zone(table: Table, column: Column, doubt: str) -> None:
    if not any("time_zone" in one.keys for asked in table.questions for one in asked.choices):
        table.ask(
            f"{column.shown} {doubt}. Which zone is the plant's clock in?",
            Answer({"time_zone": "Europe/Berlin"}, "this one, or any other by its name"),
            Answer({"time_zone": "UTC"}, "UTC"),
        )


def _on_clock(date: datetime, zone: tzinfo | None) -> datetime:
    with suppress(OverflowError):
        date = date.astimezone(zone) if zone and date.tzinfo else date
    return date.replace(tzinfo=None)


def _moment(text: str, read: Callable[[str], datetime | None]) -> datetime | None:
    """The day and the time of day are read apart, since each recurs and dateutil is slow."""
    if text[4:5] == "-":
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    cut = text.rfind(" ", 0, colon) if (colon := text.find(":")) > 0 else 0
    if cut > 0 and (clock := _time_of_day(text[cut:])) is not None and (day := read(text[:cut])):
        return day + clock if day.year < MAXYEAR else day
    return read(text)


@lru_cache(100_000)
def _time_of_day(text: str) -> timedelta | None:
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    hour = hour % 12 + 12 * (found[4].upper() == "P") if found[4] else hour
    time = timedelta(hours=hour, minutes=minute, seconds=second)
    return time if time <= timedelta(days=1) else None


def _date(text: str, order: str) -> datetime | None:
    if short := _SHORT_DATE.match(text):
        parts = dict(zip(order, map(int, short.group(1, 3, 4)), strict=True))
        year = parts["y"] + (0 if parts["y"] > 99 else 2000 if parts["y"] < 70 else 1900)
        try:
            text = f"{datetime(year, parts['m'], parts['d']).date()}{text[short.end() :]}"
        except ValueError:
            return None
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError, ArithmeticError), warnings.catch_warnings(action="ignore"):
        plain = re.sub(r"\b(?:UTC|GMT) ?(?=[+-]\d)", "", text)  # dateutil would reverse its sign
        date = parser.parse(plain, default=datetime.min, dayfirst=False, tzinfos=_zone)
        date.utcoffset()  # raises if it is a day or more
        return date if date.year > datetime.min.year else None
    return None


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """Whatever the zone of this computer."""
    if offset is None and name and name not in ZONES:
        raise ValueError(f"unknown zone {name}")
    seconds = 3600 * ZONES[name] if offset is None and name else offset
    return None if seconds is None else timezone(timedelta(seconds=seconds))
