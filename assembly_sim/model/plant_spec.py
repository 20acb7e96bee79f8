"""How the plant runs a line: its orders, its calendar, and today's maintenance."""

import datetime
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from assembly_sim.model import limits
from assembly_sim.model.dates import ISO_DATE, known_place, read_day, read_days
from assembly_sim.model.hours import DAYS, has_hours, read_hours
from assembly_sim.model.values import (
    LISTED,
    NO_FLAG,
    Amount,
    Distribution,
    Gap,
    Name,
    Positive,
    Span,
    as_list,
)
from assembly_sim.support.settings import Settings


def _as_written(text: str) -> str:
    return str(read_hours(text))


def _once_or_weekly(value: Any) -> Any:
    """A date with no hours is that whole day."""
    text = str(value) if isinstance(value, datetime.date) else value
    if not isinstance(text, str):
        return text
    if not (found := re.fullmatch(f"(?:[^\\W\\d]+[ ,.]*)?({ISO_DATE})[ ,T]*(.*)", text.strip())):
        if re.search(r"\d+[./-]\d+[./]\d{4}", text[:200]):
            raise ValueError(f"cannot read {text!r:.60}. Write it as 2027-08-03 06:00-14:00")
        return _as_written(text)
    hours = found[2] or "00:00-24:00"
    if re.search(ISO_DATE, hours) or len(read_hours(hours).days) < len(DAYS):
        raise ValueError(
            f"cannot read {text!r:.60}. Give each date its own window: 2027-08-03 06:00-14:00"
        )
    return f"{read_day(found[1])} {read_hours(hours)}"


def _closure(value: Any) -> str:
    return " to ".join(map(str, dict.fromkeys(read_days(value))))


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name.strip()).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"unknown zone {name!r:.40}. Write one like Europe/Berlin") from None


def _rejoined(value: Any) -> Any:
    """YAML splits `[Sat, Sun 06:00-14:00]` at the comma, so bare days join the entry after them."""
    if not isinstance(entries := as_list(value), list | tuple):
        return value
    joined: list[Any] = []
    for entry in entries:
        entry = str(entry) if isinstance(entry, datetime.date) else entry
        last = joined[-1] if joined else None
        if isinstance(entry, str) and isinstance(last, str) and not has_hours(last[:200]):
            joined[-1] = f"{last[:200]}, {entry}"
        else:
            joined.append(entry)
    return joined


When = Annotated[str, AfterValidator(_as_written)]
Whens = Annotated[
    tuple[When, ...], Field(max_length=limits.CALENDAR_ENTRIES), BeforeValidator(_rejoined)
]
Day = Annotated[datetime.date, BeforeValidator(read_day)]
Closures = Annotated[
    tuple[Annotated[str, BeforeValidator(_closure)], ...],
    Field(max_length=limits.CLOSED_ENTRIES),
    BeforeValidator(lambda value: [value] if isinstance(value, str | datetime.date) else value),
]
Names = Annotated[tuple[Name, ...], Field(max_length=limits.ALL_COMPONENTS), LISTED]


class Release(Settings):
    """When the first station may start a part."""

    every: Gap | None = None
    backlog: Annotated[int, Field(ge=0, le=limits.ORDERS), NO_FLAG] = 1
    pallets: Annotated[int, Field(ge=1, le=limits.ORDERS), NO_FLAG] | None = None


class Window(Settings):
    """A time set aside for maintenance."""

    when: Annotated[str, BeforeValidator(_once_or_weekly)]
    every: Span | None = None
    from_: Annotated[Day | None, Field(alias="from")] = None
    crews: Annotated[int, Field(ge=0, le=limits.STATIONS), NO_FLAG] = 1
    cost_factor: Amount = 1.0

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """YAML splits `{when: Sat, Sun 06:00-14:00}` at the comma, into a key without a value."""
        if isinstance(value, str):
            return {"when": value}
        if not (isinstance(value, Mapping) and isinstance(value.get("when"), str)):
            return value
        known = {*cls.model_fields, "from"}
        split = [key for key, one in value.items() if one is None and key not in known]
        kept = {key: one for key, one in value.items() if key not in split}
        return kept | {"when": ", ".join([value["when"], *map(str, split)])}

    @model_validator(mode="after")
    def _comes_once_or_recurs(self) -> Self:
        if self.only_on and (self.every or self.from_):
            raise ValueError(
                "has a date, so it comes once. Remove `every` and `from`, or write it as "
                f"when: {self.weekly}, from: {self.only_on}"
            )
        return self

    @property
    def only_on(self) -> datetime.date | None:
        """The date of one that comes once."""
        found = re.match(ISO_DATE, self.when)
        return read_day(found[0]) if found else None

    @property
    def weekly(self) -> str:
        """Its days and hours."""
        day = self.only_on
        return f"{DAYS[day.weekday()][:3].title()} {self.when.split()[1]}" if day else self.when

    @property
    def first_day(self) -> datetime.date | None:
        """The first on which it comes, if it has `from`."""
        if self.from_ is None:
            return None
        wait = min((day - self.from_.weekday()) % 7 for day in read_hours(self.when).days)
        return self.from_ + datetime.timedelta(wait)


class Calendar(Settings):
    """The weeks of the plant. Without `shifts` it works round the clock."""

    start: datetime.date | None = None
    shifts: Whens = ("00:00-24:00",)
    breaks: Whens = ()
    windows: Annotated[
        tuple[Window, ...], Field(max_length=limits.CALENDAR_ENTRIES), BeforeValidator(_rejoined)
    ] = ()
    closed: Closures | None = None
    holidays: Annotated[str, AfterValidator(known_place)] | None = None
    time_zone: Annotated[str, AfterValidator(_zone)] | None = None

    @property
    def has_dates(self) -> bool:
        """Whether any week differs from the pattern."""
        dated = any(one.only_on or one.from_ for one in self.windows)
        return bool(self.closed or self.holidays or dated)

    @field_validator("holidays", mode="before")
    @classmethod
    def _may_be_norway(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError('must be a country, as in DE or DE-BW. Norway needs quotes: "NO"')
        return value

    @field_validator("start", mode="before")
    @classmethod
    def _is_a_monday(cls, value: Any) -> Any:
        try:
            start = value and datetime.date.fromisoformat(str(value).strip())
        except ValueError:
            raise ValueError(f"must be a date, as in 2027-01-04 (found {value!r:.40})") from None
        if start and start.weekday():
            monday = start - datetime.timedelta(start.weekday())
            raise ValueError(f"{start} is a {start:%A}, but weeks begin on Monday. Use {monday}")
        return start or None


class PracticeEntry(Settings):
    """An entry of `practice`: a planned job, and when it falls due, whichever comes first."""

    service: Names = ()
    overhaul: Names = ()
    inspect: Names = ()
    every: Span | None = None
    after: Span | None = None
    after_parts: Annotated[int, Field(ge=1, le=10**12), NO_FLAG] | None = None
    level: Annotated[int, Field(ge=1, le=limits.LEVELS), NO_FLAG] | None = None
    in_: Annotated[Literal["window"] | None, Field(alias="in")] = None
    required: bool = False
    """Law, safety or warranty demands the job, so no policy lets it come later."""

    @model_validator(mode="before")
    @classmethod
    def _counting_parts(cls, value: Any) -> Any:
        after = value.get("after") if isinstance(value, Mapping) else None
        if counted := re.fullmatch(r"(.*)parts?", str(after).strip(), re.IGNORECASE):
            return {**value, "after": None, "after_parts": counted[1].strip()}
        return value

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.service or self.overhaul or self.inspect):
            raise ValueError("names nothing. Add `service: all`, or list stations or components")
        if not (self.every or self.after or self.after_parts or self.level):
            raise ValueError("never falls due. Add every, after or level")
        return self


class Spare(Settings):
    """A stock that is topped up by one for each that is used."""

    stock: Annotated[int, Field(ge=0, le=limits.STOCK), NO_FLAG]
    lead_time: Distribution
    holding: Amount = 0.0


class Measured(Settings):
    """What the real line does, to set beside the simulation."""

    good_per_hour: Positive
