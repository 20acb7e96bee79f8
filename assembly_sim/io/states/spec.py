"""These classes define the keys of a state file. docs/recommend.md says what each means."""

import datetime
import re
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from assembly_sim.io.tables.dates import is_date, read_date
from assembly_sim.io.tables.titles import words
from assembly_sim.model import limits
from assembly_sim.model.values import NOT_BOOLEAN, Amount, Amounts, Name, Time, as_list
from assembly_sim.support.settings import Settings

VERSION = 1
SYNONYMS = {"running": "working", "idle": "starved", "waiting for crew": "failed"}
SYNONYMS |= {"waiting for spare": "failed", "set up": "setup"}
READING_FORM = (
    "Write each as time: value, with ; between them, as in 96 h: 0.4; 100 h: 2 inspection"
)

_READING = re.compile(r"([^:]+): *(-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?) *([^\W\d]+)?")

Count = Annotated[int, Field(ge=0, le=10**9)]
_AS_WORD = BeforeValidator(
    lambda text: SYNONYMS.get(words(text), words(text)) if isinstance(text, str) else text
)
Status = Literal[
    "working",
    "starved",
    "blocked",
    "bypassed",
    "changeover",
    "failed",
    "service",
    "repair",
    "overhaul",
    "stopped",
    "closed",
    "inspection",
    "setup",
    "rework",
]
LastJob = Literal["service", "overhaul", "repair", "inspection", "none"]


def _entries(value: Any) -> Any:
    """Return a value as a list. A table's cell lists its entries with semicolons between them."""
    if isinstance(value, str):
        return [entry.strip() for entry in value.split(";") if entry.strip()]
    return [value] if isinstance(value, float) else as_list(value)


_AS_LIST = BeforeValidator(_entries)


class Reading(Settings):
    """A Reading is one measurement of a component's condition, by a sensor or an inspection."""

    at: Time
    """The time of the reading on the wear clock, since the component's last job."""
    value: Annotated[float, Field(ge=-limits.NUMBER, le=limits.NUMBER), NOT_BOOLEAN]
    by: Annotated[Literal["sensor", "inspection"], _AS_WORD] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """Turn text such as `100 h: 2 inspection` into the keys of a reading."""
        if not isinstance(value, str):
            return value
        if not (match := _READING.fullmatch(value[:99])):
            raise ValueError(f"cannot read {value!r:.40}. {READING_FORM}")
        return {"at": match[1], "value": match[2].replace(",", "."), "by": match[3]}


class SpareNow(Settings):
    """A SpareNow holds the stock and the open orders of one kind of spare."""

    on_hand: Count | None = None
    on_order: Count | None = None
    ordered: Annotated[tuple[Time, ...], Field(max_length=limits.READINGS), _AS_LIST] = ()
    """How long ago each of the spares on order was ordered."""


class StationNow(Settings):
    """A StationNow holds the state of a station, machine or component; see docs/recommend.md."""

    status: Annotated[Status, _AS_WORD] | None = None
    component: Name | None = None
    level: Count | None = None
    age: Time | None = None
    buffer: Count | None = None
    work_behind: Time | None = None
    work_ahead: Time | None = None
    plan: Annotated[str, _AS_WORD] | None = None
    time_in_job: Time | None = None
    part: Annotated[Literal["none", "unfinished", "finished"], _AS_WORD] | None = None
    time_on_part: Time | None = None
    changeover_left: Time | None = None
    setup_left: Time | None = None
    services: Count | None = None
    jobs: Count | None = None
    run_time: Time | None = None
    run_since_service: Time | None = None
    last_job: Annotated[LastJob, _AS_WORD] | None = None
    since_job: Time | None = None
    waited: Time | None = None
    since_service: Time | None = None
    since_overhaul: Time | None = None
    parts: Count | None = None
    visited: bool | None = None
    inspecting: bool | None = None
    readings: Annotated[tuple[Reading, ...], Field(max_length=limits.READINGS), _AS_LIST] | None = (
        None
    )
    belief: Annotated[tuple[Amount, ...], Field(max_length=limits.FINE_LEVELS), _AS_LIST] | None = (
        None
    )
    since_reading: Time | None = None
    since_inspection: Time | None = None
    run_since_inspection: Time | None = None
    parts_since_inspection: Count | None = None

    @property
    def job(self) -> str | None:
        """The kind of job that is under way on a machine."""
        if self.status in ("service", "repair", "overhaul", "inspection"):
            return self.status
        return "inspection" if self.inspecting else None

    @field_validator("plan")
    @classmethod
    def _none_if_unchanged(cls, plan: str | None) -> str | None:
        """Turn each word for the normal plan into None."""
        return None if plan in ("home", "normal", "none", "no change") else plan


STATION_KEYS = ("buffer", "work_behind", "work_ahead", "plan")
MACHINE_KEYS = (
    "status",
    "component",
    "time_in_job",
    "part",
    "time_on_part",
    "changeover_left",
    "setup_left",
    "visited",
    "inspecting",
)
WEAR_KEYS = tuple(key for key in StationNow.model_fields if key not in STATION_KEYS + MACHINE_KEYS)


class LineNow(Settings):
    """A LineNow holds a whole state file: the keys of the line, and an entry for each station."""

    version: int = VERSION
    time: datetime.datetime | Time | None = None
    orders: Count | None = None
    hold_left: Time | None = None
    stations: dict[Name, StationNow]
    mix: Amounts | None = None
    plan: Annotated[Literal["home", "balance"], _AS_WORD] | None = None
    moved: dict[Name, dict[Name, Name]] | None = None
    spares: dict[Name, SpareNow] | None = None

    def of(self, name: str) -> StationNow:
        """Return the entry of a station, machine or component, or an empty one if there is none."""
        return self.stations.get(name) or StationNow()

    @field_validator("time", mode="plain")
    @classmethod
    def _read_time_or_date(cls, value: Any, info: ValidationInfo) -> Any:
        """Read `time` as a duration or else a date. The context has `read_date`'s arguments."""
        text = " ".join(str(value).split())
        try:
            return TypeAdapter(Time | None).validate_python(value)
        except ValueError:
            if not is_date(text):
                raise ValueError(
                    f"cannot read {text!r:.40}. Write it as 2027-01-06 14:30"
                ) from None
        return read_date(text, **(info.context or {}))

    @field_validator("version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(f"this release reads version {VERSION}. Upgrade assembly-sim")
        return version
