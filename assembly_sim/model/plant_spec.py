"""How the plant runs a line: its orders, its calendar, its crews, and today's maintenance."""

import datetime
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    field_validator,
    model_validator,
)

from assembly_sim.model import limits
from assembly_sim.model.dates import (
    DATE_RANGE,
    ISO_DATE,
    days_in,
    known_place,
    monday_of,
    read_day,
    read_days,
)
from assembly_sim.model.hours import DAYS, has_hours, read_hours
from assembly_sim.model.values import (
    LISTED,
    NOT_BOOLEAN,
    Amount,
    Distribution,
    Gap,
    Name,
    People,
    Positive,
    Span,
    Time,
    as_list,
)
from assembly_sim.support.settings import BY_MODEL, ONE, Settings

DATED_WINDOWS = "Write 2027-08-03 06:00-14:00, or 2027-08-02 to 2027-08-13 Mon-Fri 07:00-15:00"


def _standard_hours(text: str) -> str:
    """Return days and hours in the form `Mon-Fri 06:00-14:00`, or raise ValueError."""
    return str(read_hours(text))


def _standard_window_time(value: Any) -> Any:
    """Return a window's `when` in standard form: weekly hours, or dates with their hours.

    A range of dates may also name weekdays. Dates with no hours are those whole days.
    """
    text = str(value) if isinstance(value, datetime.date) else value
    if not isinstance(text, str):
        return text
    plain = " ".join(text[:200].split())
    match = re.fullmatch(rf"([^\d]*)({DATE_RANGE})[ ,:]*(?:T(?=\d))?(.*)", plain, re.IGNORECASE)
    if not match:
        if re.search(r"\d+[./-]\d+[./]\d{4}|\d{4}[./-]\d\d?[./-]\d", plain):
            raise ValueError(f"cannot read {text!r:.60}. {DATED_WINDOWS}")
        return _standard_hours(text)
    before, dates, *_, after = match.groups()
    first, last = read_days(dates)
    if first < last and before.casefold().strip() != "from":
        after = before + after  # the weekdays may stand before the dates
    if re.search(ISO_DATE, after) or re.match(r"(?i)to\b|until|[-.]", after):
        raise ValueError(f"cannot read {text!r:.60}. {DATED_WINDOWS}")
    hours = read_hours(after or "00:00-24:00")
    if not any(day.weekday() in hours.days for day in days_in(first, last)):
        raise ValueError(f"{text!r:.60} has none of its weekdays among its dates. Correct it")
    if first == last:
        hours = hours._replace(days=tuple(range(len(DAYS))))
    return f"{_standard_closure(dates)} {hours}"


def _standard_closure(value: Any) -> str:
    """Return closed days as `2027-08-02 to 2027-08-15` or one date, or raise ValueError."""
    first, last = read_days(value)
    return str(first) if first == last else f"{first} to {last}"


def _known_zone(name: str) -> str:
    """Return the key of a time zone such as `Europe/Berlin`, or raise ValueError."""
    try:
        return ZoneInfo(name.strip()).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"unknown zone {name!r:.40}. Write one like Europe/Berlin") from None


def _rejoin_split_days(value: Any) -> Any:
    """Return a list of hours in which bare days are joined to the entry after them.

    YAML splits `[Sat, Sun 06:00-14:00]` at the comma.
    """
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


def _rejoin_split_when(value: Any, known: set[str]) -> Any:
    """Return a mapping whose `when` is whole again, where `known` are its other possible keys.

    YAML splits `{when: Sat, Sun 06:00-14:00}` at the comma, into a key without a value.
    """
    if not (isinstance(value, Mapping) and isinstance(value.get("when"), str | datetime.date)):
        return value
    fragments = [key for key, item in value.items() if item is None and key not in known]
    settings = {key: item for key, item in value.items() if key not in fragments}
    return settings | {"when": ", ".join(map(str, [value["when"], *fragments]))}


def _plain_or_mapping(value: object) -> str:
    """Return the union's tag for a value: BY_MODEL if it has keys, and otherwise ONE."""
    return BY_MODEL if isinstance(value, Mapping | Settings) else ONE


Headcount = Annotated[int, Field(ge=0, le=limits.STATIONS), NOT_BOOLEAN]
Crews = Annotated[
    Annotated[Headcount, Tag(ONE)]
    | Annotated[dict[Name, Headcount], Field(max_length=limits.TRADES), Tag(BY_MODEL)],
    Discriminator(_plain_or_mapping),
]
"""A number of crews who can do any job, or a number for each trade."""


def headcount(crews: Crews, trade: str | None = None) -> int:
    """Return how many of these crews can work in a trade, or by default how many there are."""
    if isinstance(crews, int):
        return crews
    return crews.get(trade, 0) if trade else sum(crews.values())


When = Annotated[str, AfterValidator(_standard_hours)]
Whens = Annotated[
    tuple[When, ...], Field(max_length=limits.CALENDAR_ENTRIES), BeforeValidator(_rejoin_split_days)
]
Day = Annotated[datetime.date, BeforeValidator(read_day)]
Closures = Annotated[
    tuple[Annotated[str, BeforeValidator(_standard_closure)], ...],
    Field(max_length=limits.CLOSED_ENTRIES),
    BeforeValidator(lambda value: [value] if isinstance(value, str | datetime.date) else value),
]
Names = Annotated[tuple[Name, ...], Field(max_length=limits.ALL_COMPONENTS), LISTED]


class Release(Settings):
    """A release says when the first station may start a part."""

    every: Gap | None = None
    backlog: Annotated[int, Field(ge=0, le=limits.ORDERS), NOT_BOOLEAN] = 1
    pallets: Annotated[int, Field(ge=1, le=limits.ORDERS), NOT_BOOLEAN] | None = None


class Shift(Settings):
    """A shift may have `crews` of its own, in place of the line's."""

    when: When
    crews: Crews | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_whole_when(cls, value: Any) -> Any:
        """Rejoin a `when` that YAML has split."""
        return _rejoin_split_when(value, set(cls.model_fields))


Shifts = Annotated[
    tuple[
        Annotated[
            Annotated[When, Tag(ONE)] | Annotated[Shift, Tag(BY_MODEL)],
            Discriminator(_plain_or_mapping),
        ],
        ...,
    ],
    Field(max_length=limits.CALENDAR_ENTRIES),
    BeforeValidator(_rejoin_split_days),
]


class Window(Settings):
    """A window is a time set aside for maintenance."""

    when: Annotated[str, BeforeValidator(_standard_window_time)]
    every: Span | None = None
    from_: Annotated[Day | None, Field(alias="from")] = None
    crews: Crews = 1
    cost_factor: Amount = 1.0

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """Accept bare text as a window's `when`, and rejoin a `when` that YAML has split."""
        if isinstance(value, str):
            return {"when": value}
        return _rejoin_split_when(value, {*cls.model_fields, "from"})

    @model_validator(mode="after")
    def _comes_once_or_recurs(self) -> Self:
        """Refuse a window that has dates and also `every` or `from`."""
        if self.dates and (self.every or self.from_):
            first, last = self.dates
            weekday = f"{first:%a} " if first == last else ""
            raise ValueError(
                "has a date, so it comes once. Remove `every` and `from`, or write it as "
                f"when: {weekday}{self.hours}, from: {first}"
            )
        return self

    @property
    def dates(self) -> tuple[datetime.date, datetime.date] | None:
        """The first and last date of a window that does not recur, or None if it does."""
        match = re.match(DATE_RANGE, self.when)
        return read_days(match[0]) if match else None

    @property
    def hours(self) -> str:
        """The window's weekdays and hours, without any dates."""
        return re.sub(DATE_RANGE, "", self.when).strip()

    @property
    def first_day(self) -> datetime.date | None:
        """The first date on which the window comes, or None if it has no `from`."""
        if self.from_ is None:
            return None
        wait = min((day - self.from_.weekday()) % 7 for day in read_hours(self.when).days)
        return self.from_ + datetime.timedelta(wait)


class Calendar(Settings):
    """A calendar gives the plant's weeks. Without `shifts` the plant works round the clock."""

    start: datetime.date | None = None
    shifts: Shifts = ("00:00-24:00",)
    breaks: Whens = ()
    windows: Annotated[
        tuple[Window, ...],
        Field(max_length=limits.CALENDAR_ENTRIES),
        BeforeValidator(_rejoin_split_days),
    ] = ()
    closed: Closures | None = None
    holidays: Annotated[str, AfterValidator(known_place)] | None = None
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None

    @property
    def shift_hours(self) -> list[str]:
        """The days and hours of each shift."""
        return [shift if isinstance(shift, str) else shift.when for shift in self.shifts]

    @property
    def has_dates(self) -> bool:
        """Whether closures, holidays or dated windows make any week differ from the pattern."""
        dated = any(window.dates or window.from_ for window in self.windows)
        return bool(self.closed or self.holidays or dated)

    @field_validator("holidays", mode="before")
    @classmethod
    def _refuse_unquoted_norway(cls, value: Any) -> Any:
        """Refuse a boolean as the country, which is what YAML makes of a bare NO."""
        if isinstance(value, bool):
            raise ValueError('must be a country, as in DE or DE-BW. Norway needs quotes: "NO"')
        return value

    @field_validator("start", mode="before")
    @classmethod
    def _is_a_monday(cls, value: Any) -> Any:
        """Parse the calendar's `start`, and refuse a date that is not a Monday."""
        try:
            start = value and datetime.date.fromisoformat(str(value).strip())
        except ValueError:
            raise ValueError(f"must be a date, as in 2027-01-04 (found {value!r:.40})") from None
        if start and start.weekday():
            monday = monday_of(start)
            raise ValueError(f"{start} is a {start:%A}, but weeks begin on Monday. Use {monday}")
        return start or None


class PracticeEntry(Settings):
    """A practice entry plans a job, which falls due at whichever of its limits comes first."""

    service: Names = ()
    overhaul: Names = ()
    inspect: Names = ()
    every: Span | None = None
    after: Span | None = None
    after_parts: Annotated[int, Field(ge=1, le=10**12), NOT_BOOLEAN] | None = None
    level: Annotated[int, Field(ge=1, le=limits.LEVELS), NOT_BOOLEAN] | None = None
    in_: Annotated[Literal["window"] | None, Field(alias="in")] = None
    required: bool = False
    """Whether law, safety or warranty demands the job, so that no policy lets it come later."""

    @model_validator(mode="before")
    @classmethod
    def _read_after_parts(cls, value: Any) -> Any:
        """Turn `after: 500 parts` into `after_parts: 500`."""
        after = value.get("after") if isinstance(value, Mapping) else None
        if counted := re.fullmatch(r"(.*)parts?", str(after).strip(), re.IGNORECASE):
            return {**value, "after": None, "after_parts": counted[1].strip()}
        return value

    @model_validator(mode="after")
    def _has_job_and_trigger(self) -> Self:
        """Refuse a practice entry that names nothing to work on, or that never falls due."""
        if not (self.service or self.overhaul or self.inspect):
            raise ValueError("names nothing. Add `service: all`, or list stations or components")
        if not (self.every or self.after or self.after_parts or self.level):
            raise ValueError("never falls due. Add every, after or level")
        return self


class Routine(Settings):
    """A routine is recurring work that renews nothing, such as a lubrication round or a test.

    Each machine that it names gets a job of its own. With no machine, there is one for the line.
    """

    name: Name
    machine: Names = ()
    every: Span
    time: Span
    cost: Amount = 0.0
    trade: Name | None = None
    people: People | None = None
    within: Time | None = None
    """How long before its due date the job may be done, as a rule."""
    stops: bool = True
    last: Day | None = None
    """The day on which it was last done, for where no log tells."""


class Spare(Settings):
    """A spare is kept in a stock that is topped up by one for each that is used."""

    stock: Annotated[int, Field(ge=0, le=limits.STOCK), NOT_BOOLEAN]
    lead_time: Distribution
    holding: Amount = 0.0


class Measured(Settings):
    """The measured output is what the real line makes, to set beside the simulation."""

    good_per_hour: Positive
