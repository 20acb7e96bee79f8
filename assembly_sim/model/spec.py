"""What a line is, in resolved form: defaults merged, stations named, the task file read.

Each class checks its own values. What needs several of them is in `checks`.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from assembly_sim.model import limits
from assembly_sim.model.plant_spec import (
    Calendar,
    Crews,
    Measured,
    PracticeEntry,
    Release,
    Routine,
    Spare,
)
from assembly_sim.model.station_spec import Station
from assembly_sim.model.values import (
    LISTED,
    NOT_BOOLEAN,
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
    """A task is a piece of work.

    A model left out of `time` skips it, but order through it still holds.
    """

    name: Name
    time: TimeByModel
    after: Annotated[tuple[Name, ...], Field(max_length=limits.TASKS), LISTED] = ()
    station: NameByModel | None = None
    eligible: tuple[Name, Name] | None = None

    @property
    def stated_homes(self) -> list[str]:
        """The names under the task's `station`: none, one for all models, or one for each."""
        homes = self.station.values() if isinstance(self.station, dict) else [self.station]
        return [name for name in homes if name]

    @field_validator("eligible", mode="before")
    @classmethod
    def _is_a_stretch(cls, value: Any) -> Any:
        """Refuse an `eligible` that is not a pair of a first and a last station."""
        if value is not None and not (isinstance(value, list | tuple) and len(value) == 2):
            raise ValueError("must be [first, last], the two ends of a stretch of stations")
        return value


class Campaigns(Settings):
    """Campaigns redraw the mix of models from `mixes`, each after an exponential time."""

    mean_length: Span
    mixes: Annotated[tuple[Amounts, ...], Field(max_length=limits.MIXES)]


class Reassignment(Settings):
    """Reassignment says what it costs to move a task away from its home station."""

    cost: Amount = 0.0
    away_factor: Positive = 1.0
    time: Time = 0.0
    hold: Time = 0.0


class Line(Settings):
    """A Line describes an assembly line. Times are in `time_unit`; models' shares are weights."""

    version: Annotated[int, NOT_BOOLEAN] = 1
    name: Name = "line"
    time_unit: Name = "min"
    currency: Name | None = None
    models: Amounts = Field(default_factory=lambda: {"part": 1.0})
    campaigns: Campaigns | None = None
    batch: Annotated[int, Field(ge=1, le=10**9), NOT_BOOLEAN] = 1
    tasks: Annotated[tuple[Task, ...], Field(max_length=limits.TASKS)] = ()
    stations: Annotated[tuple[Station, ...], Field(max_length=limits.STATIONS)]
    crews: Crews = 1
    part_value: AmountByModel = 1.0
    reassignment: Reassignment = Reassignment()
    review_interval: Span | None = None
    interrupted_part: Literal["resume", "scrap"] = "resume"
    release: Release | None = None
    calendar: Calendar | None = None
    practice: Annotated[
        tuple[PracticeEntry, ...], Field(max_length=limits.PRACTICE_ENTRIES), LISTED
    ] = ()
    routines: Annotated[tuple[Routine, ...], Field(max_length=limits.ROUTINES), LISTED] = ()
    other_work: Time | None = None
    """The crews' time in a week for work that neither the jobs nor the routines describe."""
    measured: Measured | None = None
    spares: Annotated[dict[Name, Spare], Field(max_length=limits.SPARES)] = Field(
        default_factory=dict
    )

    @model_validator(mode="wrap")
    @classmethod
    def _in_its_unit(cls, value: Any, validate: Callable[[Any], Self]) -> Self:
        """Validate a line with `TIME_UNIT` set, so that times such as `2 h` convert to its unit."""
        unit = value.get("time_unit") if isinstance(value, Mapping) else None
        token = TIME_UNIT.set(str(unit or "min"))
        try:
            return validate(value)
        finally:
            TIME_UNIT.reset(token)

    @field_validator("version")
    @classmethod
    def _is_known_version(cls, version: int) -> int:
        """Refuse a line file of a version that this release cannot read."""
        if version != 1:
            raise ValueError(f"this release reads version 1, not {version}. Upgrade assembly-sim")
        return version
