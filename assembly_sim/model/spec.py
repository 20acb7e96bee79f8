"""What a line is, in resolved form: defaults merged, stations named, the task file read.

Each class checks its own values. What needs several of them is in `checks`.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from assembly_sim.model import limits
from assembly_sim.model.plant_spec import Calendar, Measured, PracticeEntry, Release, Spare
from assembly_sim.model.station_spec import Station
from assembly_sim.model.values import (
    LISTED,
    NO_FLAG,
    TIME_UNIT,
    Amount,
    AmountByModel,
    Amounts,
    Name,
    NameByModel,
    Positive,
    Span,
    Time,
    TimeByModel,
)
from assembly_sim.support.settings import Settings


class Task(Settings):
    """A piece of work. A model left out of `time` skips it, but order through it still holds."""

    name: Name
    time: TimeByModel
    after: Annotated[tuple[Name, ...], Field(max_length=limits.TASKS), LISTED] = ()
    station: NameByModel | None = None
    eligible: tuple[Name, Name] | None = None

    @field_validator("eligible", mode="before")
    @classmethod
    def _is_a_stretch(cls, value: Any) -> Any:
        if value is not None and not (isinstance(value, list | tuple) and len(value) == 2):
            raise ValueError("must be [first, last], the two ends of a stretch of stations")
        return value


class Campaigns(Settings):
    """After an exponential time the mix of models is redrawn from `mixes`."""

    mean_length: Span
    mixes: Annotated[tuple[Amounts, ...], Field(max_length=limits.MIXES)]


class Reassignment(Settings):
    """What it costs to move a task away from its home station."""

    cost: Amount = 0.0
    away_factor: Positive = 1.0
    time: Time = 0.0
    hold: Time = 0.0


class Line(Settings):
    """An assembly line. Every time is in `time_unit`; shares of models are weights."""

    version: Annotated[int, NO_FLAG] = 1
    name: Name = "line"
    time_unit: Name = "min"
    models: Amounts = Field(default_factory=lambda: {"part": 1.0})
    campaigns: Campaigns | None = None
    batch: Annotated[int, Field(ge=1, le=10**9), NO_FLAG] = 1
    tasks: Annotated[tuple[Task, ...], Field(max_length=limits.TASKS)] = ()
    stations: Annotated[tuple[Station, ...], Field(max_length=limits.STATIONS)]
    crews: Annotated[int, Field(ge=0, le=limits.STATIONS), NO_FLAG] = 1
    part_value: AmountByModel = 1.0
    reassignment: Reassignment = Reassignment()
    review_interval: Span | None = None
    interrupted_part: Literal["resume", "scrap"] = "resume"
    release: Release | None = None
    calendar: Calendar | None = None
    practice: Annotated[
        tuple[PracticeEntry, ...], Field(max_length=limits.PRACTICE_ENTRIES), LISTED
    ] = ()
    measured: Measured | None = None
    spares: Annotated[dict[Name, Spare], Field(max_length=limits.SPARES)] = Field(
        default_factory=dict
    )

    @model_validator(mode="wrap")
    @classmethod
    def _in_its_unit(cls, value: Any, validate: Callable[[Any], Self]) -> Self:
        unit = value.get("time_unit") if isinstance(value, Mapping) else None
        token = TIME_UNIT.set(str(unit or "min"))
        try:
            return validate(value)
        finally:
            TIME_UNIT.reset(token)

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != 1:
            raise ValueError(f"this release reads version 1, not {version}. Upgrade assembly-sim")
        return version
