"""What a line is, in resolved form: defaults merged, stations named, the task file read.

Each class checks its own values. What needs several of them is in `checks`.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    ValidationError,
    field_validator,
    model_validator,
)

from assembly_sim.line import limits
from assembly_sim.settings import BY_MODEL, ONE, Settings

PARAMETERS = {
    "constant": ("mean",),
    "exponential": ("mean",),
    "lognormal": ("mean", "cv"),
    "gamma": ("mean", "cv"),
    "weibull": ("mean", "cv"),
    "uniform": ("low", "high"),
    "triangular": ("low", "high", "mode"),
    "integers": ("low", "high"),
    "geometric": ("mean",),
}
WEAR_PARAMETERS = {"markov": ("life", "tick"), "weibull": ("shape", "scale")}
WEIBULL_LEVELS = 20


def _no_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a number (found {value})")
    return value


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _one_or_by_model(value: object) -> str:
    return BY_MODEL if isinstance(value, Mapping) else ONE


_NUMBER = BeforeValidator(_no_flag)
_EITHER = Discriminator(_one_or_by_model)
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME_LENGTH),
    BeforeValidator(_as_text),
]
Amount = Annotated[float, Field(ge=0, le=limits.NUMBER), _NUMBER]
Positive = Annotated[float, Field(gt=0, le=limits.NUMBER), _NUMBER]
Amounts = Annotated[dict[Name, Amount], Field(max_length=limits.MODELS)]
AmountByModel = Annotated[Annotated[Amount, Tag(ONE)] | Annotated[Amounts, Tag(BY_MODEL)], _EITHER]
NameByModel = Annotated[
    Annotated[Name, Tag(ONE)] | Annotated[dict[Name, Name], Tag(BY_MODEL)], _EITHER
]


class Distribution(Settings):
    """A random time. A bare number is a constant."""

    dist: Literal[
        "constant",
        "exponential",
        "lognormal",
        "gamma",
        "weibull",
        "uniform",
        "triangular",
        "integers",
        "geometric",
    ]
    mean: Amount | None = None
    cv: Annotated[float, Field(gt=0, le=100), _NUMBER] | None = None
    low: Amount | None = None
    high: Amount | None = None
    mode: Amount | None = None

    @property
    def expected(self) -> float:
        """The mean."""
        if self.mean is not None:
            return self.mean
        corners = [value for value in (self.low, self.high, self.mode) if value is not None]
        return sum(corners) / len(corners)

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, value: Any) -> Any:
        if isinstance(value, Mapping | Distribution):
            return value
        return {"dist": "constant", "mean": value}

    @model_validator(mode="after")
    def _has_its_parameters(self) -> Self:
        needed = PARAMETERS[self.dist]
        given = [key for key, value in self if key != "dist" and value is not None]
        if set(given) != set(needed):
            found = ", ".join(given) or "none"
            raise ValueError(f"{self.dist} takes {', '.join(needed)} (found {found})")
        if self.dist == "geometric" and self.expected < 1:
            raise ValueError("a geometric time is 1, 2, ..., so its mean must be at least 1")
        if self.low is not None and self.high is not None:
            self._check_range(self.low, self.high)
        return self

    def _check_range(self, low: float, high: float) -> None:
        if low > high:
            raise ValueError(f"low ({low:g}) must not be above high ({high:g})")
        if self.mode is not None and not low <= self.mode <= high:
            raise ValueError(f"mode ({self.mode:g}) must lie between low and high")
        if self.dist == "integers" and (low % 1 or high % 1):
            raise ValueError("low and high must be whole numbers. For fractions use uniform")


STEADY = Distribution(dist="constant", mean=1.0)


class Wear(Settings):
    """How a station wears and what wear does to it."""

    model: Literal["markov", "weibull"] = "markov"
    levels: Annotated[int, Field(ge=1, le=limits.LEVELS), _NUMBER]
    life: Positive | None = None
    shape: Annotated[float, Field(ge=0.1, le=100), _NUMBER] | None = None
    scale: Positive | None = None
    slowdown: Amount = 0.0
    scrap: Annotated[float, Field(ge=0, le=1), _NUMBER] = 0.0
    shock: Amount = 0.0
    clock: Literal["operating", "calendar"] = "operating"
    tick: Positive | None = None

    @property
    def mean_life(self) -> float:
        """Mean time from new to worn out, on the wear clock, shocks aside."""
        if self.life is not None:
            return self.life
        assert self.scale is not None and self.shape is not None
        return self.scale * math.gamma(1 + 1 / self.shape)

    @model_validator(mode="before")
    @classmethod
    def _default_levels(cls, value: Any) -> Any:
        if isinstance(value, Mapping) and value.get("model") == "weibull":
            return {"levels": WEIBULL_LEVELS, **value}
        return value

    @model_validator(mode="after")
    def _has_its_parameters(self) -> Self:
        if self.model == "weibull":
            if self.shape is None or self.scale is None or self.life or self.tick:
                raise ValueError("weibull wear takes shape and scale, and neither life nor tick")
        elif self.shape or self.scale:
            raise ValueError("shape and scale need `model: weibull`. Markov wear takes life")
        elif self.life is None:
            raise ValueError("add life, the mean time from new to failure")
        elif self.tick and self.tick > self.life / self.levels * (1 + 1e-12):
            raise ValueError(f"tick must be at most life / levels = {self.life / self.levels:g}")
        return self


class Job(Settings):
    """A maintenance job, which takes a crew."""

    time: Distribution
    cost: Amount = 0.0


class Service(Job):
    """A preventive job, which may leave some wear behind."""

    restores: Annotated[float, Field(gt=0, le=1), _NUMBER] = 1.0
    aging: Annotated[float, Field(ge=1, le=limits.NUMBER), _NUMBER] = 1.0


class Station(Settings):
    """A station and the buffer after it."""

    name: Name
    time: AmountByModel | None = None
    buffer: Annotated[int, Field(ge=0, le=limits.BUFFER), _NUMBER] = 1
    task_time: Distribution = STEADY
    wear: Wear | None = None
    preventive: Service | None = None
    corrective: Job | None = None
    overhaul: Job | None = None

    @model_validator(mode="before")
    @classmethod
    def _split_random_time(cls, value: Any) -> Any:
        time = value.get("time") if isinstance(value, Mapping) else None
        if not isinstance(time, Mapping) or not isinstance(time.get("dist"), str):
            return value
        if time["dist"] not in PARAMETERS:
            raise ValueError(
                f"time: unknown dist {time['dist']!r:.40}. Choose from: {', '.join(PARAMETERS)}"
            )
        try:
            random = Distribution.model_validate(time)
        except ValidationError:
            needed = ", ".join(PARAMETERS[time["dist"]])
            raise ValueError(f"time: {time['dist']} takes valid numbers for {needed}") from None
        if value.get("task_time") is not None:
            raise ValueError("time and task_time are both random. Make time a plain number")
        return {**value, "time": random.expected, "task_time": _with_mean_one(random)}

    @field_validator("task_time", mode="before")
    @classmethod
    def _default_mean(cls, value: Any) -> Any:
        if isinstance(value, Mapping) and "mean" in PARAMETERS.get(str(value.get("dist")), ()):
            return {"mean": 1.0, **value}
        return value

    @field_validator("task_time")
    @classmethod
    def _has_mean_one(cls, value: Distribution) -> Distribution:
        if not math.isclose(value.expected, 1, rel_tol=1e-6):
            raise ValueError(
                f"multiplies each operation's time, so its mean must be 1 (found "
                f"{value.expected:g}). Put the time itself in `time`"
            )
        return value

    @model_validator(mode="after")
    def _can_be_repaired(self) -> Self:
        if self.wear and not self.corrective:
            raise ValueError("a station that wears needs a repair. Add `corrective: {time: ...}`")
        return self


def _with_mean_one(time: Distribution) -> Distribution:
    if time.dist in ("integers", "geometric"):
        raise ValueError(
            f"time cannot be {time.dist}: an operation takes `time` multiplied by `task_time`, "
            "which has mean 1. Use uniform or exponential instead"
        )
    if time.expected == 0:
        return STEADY
    sizes = {key: getattr(time, key) for key in PARAMETERS[time.dist] if key != "cv"}
    return time.model_copy(update={key: size / time.expected for key, size in sizes.items()})


class Task(Settings):
    """A piece of work. A model left out of `time` skips it, but order through it still holds."""

    name: Name
    time: AmountByModel
    after: Annotated[tuple[Name, ...], Field(max_length=limits.TASKS)] = ()
    station: NameByModel | None = None
    eligible: tuple[Name, Name] | None = None

    @field_validator("after", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        if value is None:
            return ()
        return (value,) if isinstance(value, str | int) else value

    @field_validator("eligible", mode="before")
    @classmethod
    def _is_a_stretch(cls, value: Any) -> Any:
        if value is not None and not (isinstance(value, list | tuple) and len(value) == 2):
            raise ValueError("must be [first, last], the two ends of a stretch of stations")
        return value


class Campaigns(Settings):
    """After an exponential time the mix of models is redrawn from `mixes`."""

    mean_length: Positive
    mixes: Annotated[tuple[Amounts, ...], Field(max_length=limits.MIXES)]


class Reassignment(Settings):
    """What it costs to move a task away from its home station."""

    cost: Amount = 0.0
    away_factor: Positive = 1.0
    time: Amount = 0.0


class Line(Settings):
    """An assembly line. Every time is in `time_unit`; shares of models are weights."""

    version: Annotated[int, _NUMBER] = 1
    name: Name = "line"
    time_unit: Name = "min"
    models: Amounts = Field(default_factory=lambda: {"part": 1.0})
    campaigns: Campaigns | None = None
    tasks: Annotated[tuple[Task, ...], Field(max_length=limits.TASKS)] = ()
    stations: Annotated[tuple[Station, ...], Field(max_length=limits.STATIONS)]
    crews: Annotated[int, Field(ge=1, le=limits.STATIONS), _NUMBER] = 1
    part_value: AmountByModel = 1.0
    reassignment: Reassignment = Reassignment()
    review_interval: Positive | None = None
    interrupted_part: Literal["resume", "scrap"] = "resume"

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != 1:
            raise ValueError(f"this release reads version 1, not {version}. Upgrade assembly-sim")
        return version
