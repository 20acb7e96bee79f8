"""How the plant runs a line: its orders, its calendar, and today's maintenance."""

import datetime
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from assembly_sim.line import limits
from assembly_sim.line.hours import has_hours, read_hours
from assembly_sim.line.values import (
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
from assembly_sim.settings import Settings


def _as_written(text: str) -> str:
    return str(read_hours(text))


def _rejoined(value: Any) -> Any:
    """YAML splits `[Sat, Sun 06:00-14:00]` at the comma, so bare days join the entry after them."""
    if not isinstance(entries := as_list(value), list | tuple):
        return value
    joined: list[Any] = []
    for entry in entries:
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
Names = Annotated[tuple[Name, ...], Field(max_length=limits.ALL_COMPONENTS), LISTED]


class Release(Settings):
    """When the first station may start a part."""

    every: Gap | None = None
    backlog: Annotated[int, Field(ge=0, le=limits.ORDERS), NO_FLAG] = 1
    pallets: Annotated[int, Field(ge=1, le=limits.ORDERS), NO_FLAG] | None = None


class Window(Settings):
    """A time set aside for maintenance."""

    when: When
    every: Span | None = None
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
        split = [k for k, one in value.items() if one is None and k not in cls.model_fields]
        kept = {key: one for key, one in value.items() if key not in split}
        return kept | {"when": ", ".join([value["when"], *map(str, split)])}


class Calendar(Settings):
    """The weeks of the plant. Without `shifts` it works round the clock."""

    start: datetime.date | None = None
    shifts: Whens = ("00:00-24:00",)
    breaks: Whens = ()
    windows: Annotated[
        tuple[Window, ...], Field(max_length=limits.CALENDAR_ENTRIES), BeforeValidator(_rejoined)
    ] = ()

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


class Habit(Settings):
    """An entry of `practice`: a planned job, and when it falls due, whichever comes first."""

    service: Names = ()
    overhaul: Names = ()
    inspect: Names = ()
    every: Span | None = None
    after: Span | None = None
    after_parts: Annotated[int, Field(ge=1, le=10**12), NO_FLAG] | None = None
    level: Annotated[int, Field(ge=1, le=limits.LEVELS), NO_FLAG] | None = None
    in_: Annotated[Literal["window"] | None, Field(alias="in")] = None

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
