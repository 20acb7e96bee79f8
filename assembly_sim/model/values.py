"""The kinds of value in a line file: names, amounts, times and random times."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    model_validator,
)

from assembly_sim.model import limits
from assembly_sim.model.units import stated_time
from assembly_sim.support.settings import BY_MODEL, ONE, Settings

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
TIME_UNIT: ContextVar[str] = ContextVar("time_unit", default="min")
"""The time unit of the line that is being read."""


def _refuse_boolean(value: object) -> object:
    """Return the value, unless it is True or False, which pydantic would take for a number."""
    if isinstance(value, bool):
        raise ValueError(f"must be a number (found {value})")
    return value


def _in_line_unit(value: object) -> object:
    """Convert a time such as `2 h` to a number in the line's unit. Pass bare numbers on."""
    time = stated_time(value, TIME_UNIT.get()) if isinstance(value, str) else None
    return _refuse_boolean(value) if time is None else time


def as_list(value: Any) -> Any:
    """Wrap a single entry in a tuple, and turn None into an empty one. Pass lists on."""
    if value is None:
        return ()
    return (value,) if isinstance(value, str | int | Mapping) else value


def _as_text(value: object) -> object:
    """Turn a number into text, so that a name may be a number. Pass other values on."""
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _one_or_by_model(value: object) -> str:
    """Return the union's tag for a value: BY_MODEL for a mapping, and otherwise ONE."""
    return BY_MODEL if isinstance(value, Mapping) else ONE


NOT_BOOLEAN = BeforeValidator(_refuse_boolean)
_EITHER = Discriminator(_one_or_by_model)
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME_LENGTH),
    BeforeValidator(_as_text),
]
Amount = Annotated[float, Field(ge=0, le=limits.NUMBER), NOT_BOOLEAN]
Positive = Annotated[float, Field(gt=0, le=limits.NUMBER), NOT_BOOLEAN]
People = Annotated[int, Field(ge=1, le=limits.STATIONS), NOT_BOOLEAN]
"""How many crews a job takes at once."""
Amounts = Annotated[dict[Name, Amount], Field(max_length=limits.MODELS)]
AmountByModel = Annotated[Annotated[Amount, Tag(ONE)] | Annotated[Amounts, Tag(BY_MODEL)], _EITHER]
_DURATION = Field(le=limits.NUMBER, json_schema_extra={"format": "duration"})
Time = Annotated[float, Field(ge=0), _DURATION, BeforeValidator(_in_line_unit)]
Span = Annotated[float, Field(gt=0), _DURATION, BeforeValidator(_in_line_unit)]
Times = Annotated[dict[Name, Time], Field(max_length=limits.MODELS)]
TimeByModel = Annotated[Annotated[Time, Tag(ONE)] | Annotated[Times, Tag(BY_MODEL)], _EITHER]
LISTED = BeforeValidator(as_list)
NameByModel = Annotated[
    Annotated[Name, Tag(ONE)] | Annotated[dict[Name, Name], Tag(BY_MODEL)], _EITHER
]


DistributionName = Literal[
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
"""The kinds of distribution, in the order in which the engines number them."""


class Distribution(Settings):
    """A distribution describes a random time. A bare number is a constant."""

    dist: DistributionName
    mean: Time | None = None
    cv: Annotated[float, Field(gt=0, le=100), NOT_BOOLEAN] | None = None
    low: Time | None = None
    high: Time | None = None
    mode: Time | None = None

    @property
    def expected(self) -> float:
        """The mean of the distribution, whether stated or implied by its bounds and mode."""
        if self.mean is not None:
            return self.mean
        corners = [value for value in (self.low, self.high, self.mode) if value is not None]
        return sum(corners) / len(corners)

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, value: Any) -> Any:
        """Read a bare time as a constant distribution."""
        if isinstance(value, Mapping | Distribution):
            return value
        return {"dist": "constant", "mean": value}

    @model_validator(mode="after")
    def _has_its_parameters(self) -> Self:
        """Refuse a distribution with other parameters than its kind takes, or impossible ones."""
        needed = PARAMETERS[self.dist]
        stated = [key for key, value in self if key != "dist" and value is not None]
        if set(stated) != set(needed):
            listed = ", ".join(stated) or "none"
            raise ValueError(f"{self.dist} takes {', '.join(needed)} (found {listed})")
        if self.dist == "geometric" and self.expected < 1:
            raise ValueError("a geometric time is 1, 2, ..., so its mean must be at least 1")
        if self.low is not None and self.high is not None:
            self._check_range(self.low, self.high)
        return self

    def _check_range(self, low: float, high: float) -> None:
        """Raise ValueError if the bounds and mode are out of order, or `integers` has fractions."""
        if low > high:
            raise ValueError(f"low ({low:g}) must not be above high ({high:g})")
        if self.mode is not None and not low <= self.mode <= high:
            raise ValueError(f"mode ({self.mode:g}) must lie between low and high")
        if self.dist == "integers" and (low % 1 or high % 1):
            raise ValueError("low and high must be whole numbers. For fractions use uniform")


STEADY = Distribution(dist="constant", mean=1.0)
NO_TIME = Distribution(dist="constant", mean=0.0)


def _require_positive_mean(time: Distribution) -> Distribution:
    """Return a random time, or raise ValueError if its mean is 0."""
    if not time.expected:
        raise ValueError("must be more than 0")
    return time


Gap = Annotated[Distribution, AfterValidator(_require_positive_mean)]
"""A random time between two events."""
