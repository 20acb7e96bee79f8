"""Read dates, for logs and states alike. What one cell leaves open, the others may settle.

The order of day, month and year is chosen once for all the columns that are read together. Where
the cells allow several orders, or leave the time zone open, the table gets a question.
"""

import re
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import MAXYEAR, UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache, partial
from typing import Literal, Self
from zoneinfo import ZoneInfo

import numpy as np
from dateutil import parser
from pydantic import field_validator

from assembly_sim.io.tables.cells import is_number, read_numbers
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.table import EMPTY_MARKS, Column, Table
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.units import SECONDS
from assembly_sim.support.settings import Settings

ORIGIN = datetime(2001, 1, 1)
"""The moment from which dates are counted in seconds. It begins a Monday."""
ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2}
ZONES |= {"EET": 2, "EEST": 3, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
"""Each zone's hours ahead of UTC. Names with several meanings, like CST and IST, are left out."""
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SHORT_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b")
_NO_DATE = re.compile(
    r"(0+([./-])0+\2 ?0+|0{8}|0001-01-01|31.12.9999|12.31.9999|9999-?12-?31)(?!\d)"
)
_CLOCK = re.compile(r" (\d{1,2}):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?(?: ?([AP])M)?", re.IGNORECASE)
_YEARS = range(1800, 2300)
_SERIAL_DAYS = (10_000, 80_000)  # 1927 to 2119
_SERIAL_ORIGIN = (ORIGIN - datetime(1899, 12, 30)).days


class DateStyle(Settings):
    """A DateStyle holds what a user can say about how dates are written."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    time_zone: str | None = None
    """The zone of the plant's clock, such as Europe/Berlin."""

    @field_validator("time_zone")
    @classmethod
    def _check_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"unknown zone {name!r:.40}. Write one like Europe/Berlin") from None

    def in_zone_of(self, line: Line | None) -> Self:
        """Return a copy that takes the zone of the line's calendar, unless it names one itself."""
        zone = self.time_zone or (line and line.calendar and line.calendar.time_zone)
        return self.model_copy(update={"time_zone": zone})


UNSTATED = DateStyle()


def read_dates(
    table: Table, *columns: Column, style: DateStyle = UNSTATED, local: bool = False
) -> list[list[float | None]]:
    """Return each column's dates in seconds since `ORIGIN`, with None for an empty or wrong cell.

    Wrong cells and questions are noted in the table. Dates that have a zone are put on the plant's
    clock if `style` names its zone. Otherwise `local` keeps them as written, and asks about UTC.
    """
    texts_by_column = [_date_texts(column.cells) for column in columns]
    order = style.date_order or _infer_order(table, columns, texts_by_column)
    parse = cache(partial(_parse_date, order=order))
    plant_zone = ZoneInfo(style.time_zone) if style.time_zone else None
    has_zone: set[bool] = set()  # holds both values once some dates have a zone and some do not
    seconds = []
    starts: list[datetime | None] = []
    for column, texts in zip(columns, texts_by_column, strict=True):
        dates = _column_dates(table, column, texts, parse)
        offsets = {date.tzinfo and date.utcoffset() for date in dates if date}
        has_zone |= {offset is not None for offset in offsets}
        in_utc = local and offsets == {timedelta()}
        if not plant_zone and (in_utc or len(has_zone) > 1):
            _ask_for_zone(table, column, "is in UTC" if in_utc else "has a zone in some rows only")
        starts = starts or dates
        if offsets - {None}:
            zone = plant_zone or (None if local else UTC)
            pairs = zip(dates, starts, strict=True)
            dates = [date and _on_clock(date, zone, start) for date, start in pairs]
        seconds.append([(date - ORIGIN).total_seconds() if date else None for date in dates])
    return seconds


def _column_dates(
    table: Table, column: Column, texts: list[str], parse: Callable[[str], datetime | None]
) -> list[datetime | None]:
    """Return the dates in a column's `texts`, in UTC if its title says so. Note wrong cells."""
    if Column("", texts).is_mostly(
        lambda text: is_number(text) and not re.fullmatch(r"\d{8}", text)
    ):
        dates = _serial_dates(table, column)
    else:
        dates = [_parse_day_and_time(text, parse) if text else None for text in texts]
    for index, date in enumerate(dates):
        if texts[index] and not (date and date.year in _YEARS):
            dates[index] = None
            offset = "+01:00" if re.search("[A-Z]{3}$", texts[index]) else ""
            table.complain(index, column, f"Write a date, such as 2025-01-31 14:30{offset}")
    if re.search(r"(?<![a-z])(utc|gmt)(?![a-z]| ?[+-])", column.title.casefold()):
        return [date and date.replace(tzinfo=date.tzinfo or UTC) for date in dates]
    return dates


def read_date(text: str, style: DateStyle = UNSTATED, local: bool = False) -> datetime:
    """Read one date as `read_dates` reads a column, or raise ValueError with the remedy."""
    column = Column("", [text])
    table = Table("", [column], [1], "")
    (seconds,) = read_dates(table, column, style=style, local=True)[0]
    open_keys = _keys_asked_for(table)
    if "date_order" in open_keys:
        raise ValueError(
            f"{text!r:.40} may have the day or the month first. Write it as 2027-01-31"
        )
    if "time_zone" in open_keys and local:
        raise ValueError(f"{text!r:.40} is in UTC. Write the time on the plant's clock")
    if seconds is None or table.problems:
        raise ValueError(f"cannot read {text!r:.40}. Write it as 2027-01-06 14:30")
    return ORIGIN + timedelta(seconds=seconds)


def date_texts(seconds: Array) -> list[str]:
    """Return times since `ORIGIN` as text, with seconds only if some have them. NaN is empty."""
    days, clocks = np.divmod(np.nan_to_num(seconds).round().astype(int), 86_400)
    (days, by_day), (clocks, by_clock) = (np.unique(a, return_inverse=True) for a in (days, clocks))
    day_texts = np.datetime_as_string(np.datetime64(ORIGIN.date()) + days).astype(object)
    pattern = " %H:%M:%S" if (clocks % 60).any() else " %H:%M"
    clock_texts = [f"{ORIGIN + timedelta(seconds=clock):{pattern}}" for clock in clocks.tolist()]
    texts = day_texts[by_day] + np.array(clock_texts, object)[by_clock]
    return list(np.where(np.isnan(seconds), "", texts).tolist())


def is_date(text: str) -> bool:
    """Tell whether the text is a date written out, as opposed to a number or anything else."""
    if is_number(text):
        return False
    text = text[:80]
    if len(re.findall(r"\d+", text)) < 2:
        return False
    without_zone = re.sub(r" [A-Z]{3,4}$", "", text)
    return bool(_SHORT_DATE.match(text) or _parse_date(without_zone, "dmy"))


def looks_like_dates(column: Column) -> bool:
    return column.is_mostly(is_date)


def looks_like_clock(column: Column) -> bool:
    """Tell whether most of the column's first cells are times of day, such as 14:30."""
    return column.is_mostly(lambda cell: bool(_CLOCK.fullmatch(f" {cell[:80]}")))


def looks_like_serials(column: Column) -> bool:
    """Tell whether the column may hold a spreadsheet's day numbers (1982 to 2063), or 20250131."""
    pattern = r"[345]\d{4}([.,]\d*)?|(19|20)\d\d[01]\d[0-3]\d|0{8}"
    return column.is_mostly(lambda cell: bool(re.fullmatch(pattern, cell)))


def read_clocks(table: Table, column: Column) -> list[float | None]:
    """Return times of day in seconds since midnight, with None for an empty or wrong cell.

    A cell may be 14:30, 143000, or a spreadsheet's share of a day. Wrong ones are noted in the
    table.
    """

    def seconds(text: str) -> float | None:
        if re.fullmatch(r"0([.,]\d+)?", text):
            return round(float(text.replace(",", ".")) * SECONDS["d"])
        time = _time_of_day(" " + re.sub(r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3", text))
        return None if time is None else time.total_seconds()

    texts = _date_texts(column.cells)
    times = list(map(cache(seconds), texts))
    for index, time in enumerate(times):
        if time is None and texts[index]:
            table.complain(index, column, "Write a time of day, such as 14:30")
    return times


def _date_texts(cells: list[str]) -> list[str]:
    """Return the cells cut short, without wide digits, and empty where one stands for no date."""
    if not "".join(cells).isascii():
        cells = [unicodedata.normalize("NFKC", cell[:80]) for cell in cells]
    starts = {cell[:11] for cell in cells}
    blanks = {start for start in starts if start.casefold() in EMPTY_MARKS or _NO_DATE.match(start)}
    if blanks <= {""} and max(map(len, cells)) <= 80:
        return cells
    return ["" if cell[:11] in blanks else cell[:80] for cell in cells]


def _serial_dates(table: Table, column: Column) -> list[datetime | None]:
    """Read days since the spreadsheet epoch, which a date column shows once its format is lost."""
    days = read_numbers(Table("", [], table.rows, table.separator), column)
    return [
        ORIGIN + timedelta(seconds=round((day - _SERIAL_ORIGIN) * SECONDS["d"]))
        if day and _SERIAL_DAYS[0] < day < _SERIAL_DAYS[1]
        else None
        for day in days
    ]


def _infer_order(table: Table, columns: Sequence[Column], texts_by_column: list[list[str]]) -> str:
    """Return the order of day, month and year in dates such as 01/02/25, as a key of `ORDERS`.

    If several orders fit, or none, the table gets a question and one order stands in meanwhile.
    Otherwise an order that the cells show is noted in the table's `settled`.
    """
    days = {
        text[: text.find(":") - 2] if ":" in text else text
        for texts in texts_by_column
        for text in texts
    }
    short_dates = {match.groups() for match in map(_SHORT_DATE.match, days) if match}
    short_dates = {day for day in short_dates if min(int(day[0]), int(day[2])) <= 12}
    if not short_dates:
        return "dmy"
    firsts, marks, _, lasts = map(set, zip(*short_dates, strict=True))
    places = {"dmy": 2, "mdy": 0}  # of the month
    misfits = {order: sum(int(day[places[order]]) > 12 for day in short_dates) for order in places}
    fewest, most = sorted(misfits.values())
    allowed = fewest if 5 * fewest <= most and fewest <= 2 else 0  # those are slips in single rows
    orders = [order for order in places if misfits[order] <= allowed]
    if "dmy" in orders and all(len(part) == 2 for part in firsts | lasts) and _largest(lasts) <= 31:
        if len(lasts) >= 3 * len(firsts) + 1:  # days change more often than years
            orders = ["ymd"]
        elif marks == {"-"} and len(firsts) < 3 * len(lasts) + 1:
            orders.append("ymd")
    if len(orders) == 1 or (marks == {"."} and "dmy" in orders):  # dots put the day first
        return table.settled.setdefault("date_order", orders[0])
    pairs = zip(columns, texts_by_column, strict=True)
    column = next(column for column, texts in pairs if any(map(_SHORT_DATE.match, texts)))
    if orders:
        choices = (Answer({"date_order": order}, ORDERS[order]) for order in orders)
        table.ask(f"{column.shown} does not show whether day or month comes first.", *choices)
    else:
        table.ask(f"{column.shown} has the day first in some rows and the month in others. Mend it")
    return orders[0] if orders else "dmy"


def _largest(numbers: set[str]) -> int:
    return max(map(int, numbers))


def _keys_asked_for(table: Table) -> set[str]:
    """Return the command keys that occur in the answers to the table's questions."""
    choices = (choice for question in table.questions for choice in question.choices)
    return {key for choice in choices for key in choice.keys}


def _ask_for_zone(table: Table, column: Column, reason: str) -> None:
    """Note a question about the plant's time zone, unless the table has one already."""
    if "time_zone" not in _keys_asked_for(table):
        table.ask(
            f"{column.shown} {reason}. Which zone is the plant's clock in?",
            Answer({"time_zone": "Europe/Berlin"}, "this one, or any other by its name"),
            Answer({"time_zone": "UTC"}, "UTC"),
        )


def _on_clock(date: datetime, zone: tzinfo | None, start: datetime | None) -> datetime:
    """Return the date as a clock in `zone` shows it, or as written if either has no zone.

    The clock is not changed after the `start` in the same row, so that a job keeps its duration.
    """
    start = start if start and start.tzinfo and date.tzinfo else date
    with suppress(OverflowError):
        shown = start.astimezone(zone) if zone and start.tzinfo else start
        return shown.replace(tzinfo=None) + (date - start)
    return date.replace(tzinfo=None)


def _parse_day_and_time(text: str, parse: Callable[[str], datetime | None]) -> datetime | None:
    """Parse a date, with its day and time of day apart, since each recurs and dateutil is slow."""
    if text[4:5] == "-":
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    colon = text.find(":")
    cut = text.rfind(" ", 0, colon) if colon > 0 else 0
    clock = _time_of_day(text[cut:]) if cut > 0 else None
    if clock is not None and (day := parse(text[:cut])):
        return day + clock if day.year < MAXYEAR else day
    return parse(text)


@lru_cache(100_000)
def _time_of_day(text: str) -> timedelta | None:
    """Return the time since midnight of ` 14:30` or ` 2:30 PM`, space included, or else None."""
    if not (match := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        hour = hour % 12 + (12 if match[4].upper() == "P" else 0)
    time = timedelta(hours=hour, minutes=minute, seconds=second)
    return time if time <= timedelta(days=1) else None


def _parse_date(text: str, order: str) -> datetime | None:
    """Return the date in the text, or None. `order` says how to read one such as 01/02/25."""
    if short := _SHORT_DATE.match(text):
        parts = dict(zip(order, map(int, short.group(1, 3, 4)), strict=True))
        year = parts["y"]
        if year < 100:
            year += 2000 if year < 70 else 1900
        try:
            text = f"{datetime(year, parts['m'], parts['d']).date()}{text[short.end() :]}"
        except ValueError:
            return None
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError, ArithmeticError), warnings.catch_warnings(action="ignore"):
        plain = re.sub(r"\b(?:UTC|GMT) ?(?=[+-]\d)", "", text)  # dateutil would reverse its sign
        date = parser.parse(plain, default=datetime.min, dayfirst=False, tzinfos=_fixed_zone)
        date.utcoffset()  # raises if it is a day or more
        return date if date.year > datetime.min.year else None
    return None


def _fixed_zone(name: str | None, offset: int | None) -> tzinfo | None:
    """Return the zone of this offset in seconds, or else of this name, on any computer."""
    if offset is None and name and name not in ZONES:
        raise ValueError(f"unknown zone {name}")
    seconds = 3600 * ZONES[name] if offset is None and name else offset
    return None if seconds is None else timezone(timedelta(seconds=seconds))
