"""What a station is: its machines, their components, and how those wear and are mended."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, ValidationError, field_validator, model_validator

from assembly_sim.model import limits
from assembly_sim.model.values import (
    LISTED,
    NO_TIME,
    NOT_BOOLEAN,
    PARAMETERS,
    STEADY,
    Amount,
    Distribution,
    Gap,
    Name,
    People,
    Span,
    Time,
    TimeByModel,
    Times,
)
from assembly_sim.support.settings import BY_MODEL, ONE, Settings

WEAR_PARAMETERS = {"markov": ("life", "tick", "sensor"), "weibull": ("shape", "scale")}
WEIBULL_LEVELS = 20


class Sensor(Settings):
    """A sensor reads the level once in `every` of the wear clock.

    Each reading has a normal error with the standard deviation `noise`.
    """

    noise: Amount = 0.0
    every: Span


def _by_shape(plural: Any) -> Discriminator:
    """Return a discriminator that tags instances of `plural` BY_MODEL, and other values ONE."""
    return Discriminator(lambda value: BY_MODEL if isinstance(value, plural) else ONE)


Lives = Annotated[
    Annotated[Span, Tag(ONE)] | Annotated[tuple[Span, ...], Tag(BY_MODEL)], _by_shape(list | tuple)
]
Sensing = Annotated[
    Annotated[Literal["exact", "none"], Tag(ONE)] | Annotated[Sensor, Tag(BY_MODEL)],
    _by_shape(Mapping | Sensor),
]


Spread = Annotated[float, Field(ge=0, le=3), NOT_BOOLEAN]
"""A standard error, as a share of the parameter."""
Share = Annotated[float, Field(ge=0, le=1), NOT_BOOLEAN]


class LifeUncertainty(Settings):
    """A life's uncertainty says how well it is known.

    `rate` is for the hazard up to `age`, which by default is the scale.
    """

    rate: Spread = 0.0
    shape: Spread = 0.0
    age: Span | None = None
    random: Share | None = None
    """The standard error of the share of the failures up to `age` that ignore age."""


class Wear(Settings):
    """Wear says how a component wears, and what that does to it."""

    model: Literal["markov", "weibull"] = "markov"
    levels: Annotated[int, Field(ge=1, le=limits.LEVELS), NOT_BOOLEAN]
    life: Lives | None = None
    shape: Annotated[float, Field(ge=0.1, le=100), NOT_BOOLEAN] | None = None
    scale: Span | None = None
    slowdown: Amount = 0.0
    scrap: Share = 0.0
    shock: Amount = 0.0
    random: Span | None = None
    """The mean time, on the wear clock, between failures that ignore age."""
    clock: Literal["operating", "calendar"] = "operating"
    tick: Span | None = None
    sensor: Sensing = "exact"
    uncertainty: LifeUncertainty | None = None

    @property
    def is_hidden(self) -> bool:
        """Whether the level is not known exactly, but only by readings."""
        return self.sensor != "exact"

    @property
    def mean_life(self) -> float:
        """The mean time from new to worn out, on the wear clock, shocks aside."""
        if self.life is not None:
            return sum(self.life) if isinstance(self.life, tuple) else self.life
        assert self.scale is not None and self.shape is not None
        return self.scale * math.gamma(1 + 1 / self.shape)

    @property
    def gamma_order(self) -> float:
        """The order of the gamma distribution with the spread of the time through all levels."""
        stays = self.life if isinstance(self.life, tuple) else (1.0,) * self.levels
        return sum(stays) ** 2 / sum(stay**2 for stay in stays)

    @model_validator(mode="before")
    @classmethod
    def _default_levels(cls, value: Any) -> Any:
        """Give Weibull wear `WEIBULL_LEVELS` levels unless it states a number."""
        if isinstance(value, Mapping) and value.get("model") == "weibull":
            return {"levels": WEIBULL_LEVELS, **value}
        return value

    @model_validator(mode="after")
    def _has_its_parameters(self) -> Self:
        """Refuse wear whose keys do not fit its `model`, or one another."""
        if self.model == "weibull":
            if self.shape is None or self.scale is None or self.life or self.tick:
                raise ValueError("weibull wear takes shape and scale, and neither life nor tick")
        elif self.shape or self.scale:
            raise ValueError("shape and scale need `model: weibull`. Markov wear takes life")
        elif self.life is None:
            raise ValueError("add life, the mean time from new to failure")
        elif isinstance(self.life, tuple):
            self._check_stays(self.life)
        elif self.tick and self.tick > self.life / self.levels * (1 + 1e-12):
            raise ValueError(f"tick must be at most life / levels = {self.life / self.levels:g}")
        if self.is_hidden and (self.model == "weibull" or self.tick):
            raise ValueError("a sensor needs markov wear without a tick. Remove one of them")
        if (self.is_hidden or isinstance(self.life, tuple)) and self.levels > limits.FINE_LEVELS:
            raise ValueError(
                f"with a sensor or a list of lives, levels may be at most {limits.FINE_LEVELS}"
            )
        return self

    def _check_stays(self, stays: tuple[float, ...]) -> None:
        """Raise ValueError unless a list of lives fits `levels` and `tick`, and is even enough."""
        if len(stays) != self.levels:
            raise ValueError(
                f"life lists {len(stays)} times for {self.levels} levels. Give one for each level "
                "before failure, from 0"
            )
        if self.tick and self.tick > min(stays) * (1 + 1e-12):
            raise ValueError(f"tick must be at most the shortest time in life, {min(stays):g}")
        if max(stays) > limits.UNEVENNESS * min(stays):
            raise ValueError(
                f"life has a time under 1/{limits.UNEVENNESS:,} of another. Merge that level"
            )


class JobUncertainty(Settings):
    """A job's uncertainty says how well its mean time, its cost and its faults are known."""

    time: Spread = 0.0
    cost: Spread = 0.0
    infant: Spread | None = None


class RepairUncertainty(JobUncertainty):
    """A repair's uncertainty says how well its time, cost, faults and effect are known."""

    restores: Share | None = None
    """The chance that a repair which is said to renew does not, or the reverse."""


class Infant(Settings):
    """A job plants a fault with this `chance`.

    The fault fails after an exponential time on the wear clock, of mean `life`. The component's
    next job removes it.
    """

    chance: Share
    life: Span


class Job(Settings):
    """A job is maintenance work on a component, which takes a crew."""

    time: Distribution
    cost: Amount = 0.0
    infant: Infant | None = None
    uncertainty: JobUncertainty | None = None
    trade: Name | None = None
    people: People | None = None
    """The list of work orders keeps to `trade` and `people`. The simulation takes any one crew."""


class Repair(Job):
    """A repair is the job that follows a failure. It removes the share `restores` of the age."""

    restores: Share = 1.0
    uncertainty: RepairUncertainty | None = None

    @property
    def surely_renews(self) -> bool:
        """Whether the repair leaves the component as new, with no uncertainty about that."""
        return self.restores == 1 and not (self.uncertainty and self.uncertainty.restores)


class Service(Job):
    """A service is a preventive job, which may leave some wear behind."""

    restores: Annotated[float, Field(gt=0, le=1), NOT_BOOLEAN] = 1.0
    aging: Annotated[float, Field(ge=1, le=limits.NUMBER), NOT_BOOLEAN] = 1.0


class Inspection(Job):
    """An inspection is a job that reads the level and changes no wear.

    The reading has an error with the standard deviation `noise`.
    """

    noise: Amount = 0.0
    stops: bool = True


class Access(Settings):
    """Access is the work of getting at a machine, which the first job of a visit pays for."""

    time: Distribution = NO_TIME
    cost: Amount = 0.0


class Stop(Settings):
    """A stop is a kind of short stop that the operator clears.

    A bare time is the mean of an exponential distribution.
    """

    name: Name = "stop"
    mtbf: Gap = NO_TIME
    mttr: Distribution
    clock: Literal["operating", "open"] = "operating"
    availability: Annotated[float, Field(gt=0, lt=1), NOT_BOOLEAN] | None = None
    """An alternative to `mtbf`, into which it is turned as it is read."""

    @model_validator(mode="after")
    def _resolve_mtbf(self) -> Self:
        """Require either `mtbf` or `availability`, and turn the latter into an `mtbf`."""
        if (self.availability is None) == (self.mtbf == NO_TIME):
            raise ValueError("give either mtbf or availability")
        if self.availability is None:
            return self
        gap = self.mttr.expected * self.availability / (1 - self.availability)
        if not 0 < gap <= limits.NUMBER:
            raise ValueError("availability needs an mttr above 0, and must be further below 1")
        mtbf = Distribution(dist="exponential", mean=gap)
        return self.model_copy(update={"mtbf": mtbf, "availability": None})

    @field_validator("mtbf", "mttr", mode="before")
    @classmethod
    def _default_to_exponential(cls, value: Any) -> Any:
        """Read a bare time as the mean of an exponential distribution."""
        stated = isinstance(value, Mapping | Distribution)
        return value if stated else {"dist": "exponential", "mean": value}


class Rework(Settings):
    """With rework a station finds every spoiled part. One that it cannot mend leaves the line."""

    time: Distribution = NO_TIME
    cost: Amount = 0.0
    success: Share = 1.0


Setup = Annotated[
    Annotated[Time, Tag(ONE)]
    | Annotated[dict[Name, Times], Field(max_length=limits.MODELS), Tag(BY_MODEL)],
    _by_shape(Mapping),
]
"""One time for any change of model, or a time from each model to each other."""


TIMING_EDGES = (0.0, 0.1, 0.4, 0.7, 1.0)
"""The shares of `Timing.within` between which failures are counted."""
Count = Annotated[int, Field(ge=0, le=10**9), NOT_BOOLEAN]


class Timing(Settings):
    """Timing counts the failures on record `within` so long on the wear clock after a service."""

    within: Span
    failures: tuple[Count, Count, Count, Count]
    """The failures in the first tenth of `within`, and in each third of the rest."""


class Logged(Settings):
    """The log counts the jobs `over` a stretch of all time, on all of the station's machines."""

    failures: Count
    services: Count
    over: Span
    timing: Timing | None = None


Assets = Annotated[tuple[Name, ...], Field(max_length=limits.MACHINES), LISTED]
"""Ids in the plant's maintenance system: one, or one for each of a station's machines."""


class Component(Settings):
    """A component is what wears and gets jobs, on each machine of a station."""

    name: Name
    asset: Assets | None = None
    wear: Wear | None = None
    preventive: Service | None = None
    corrective: Repair | None = None
    overhaul: Job | None = None
    inspection: Inspection | None = None
    spare: Name | None = None
    logged: Logged | None = None

    @property
    def is_fitted(self) -> bool:
        """Whether the life comes from records, which say nothing of ages that they never saw."""
        return bool(self.wear and (self.logged or self.wear.uncertainty))

    @model_validator(mode="after")
    def _can_be_repaired(self) -> Self:
        """Refuse a component that wears and has no `corrective` job."""
        if self.wear and not self.corrective:
            raise ValueError("a component that wears needs a repair. Add `corrective: {time: ...}`")
        return self


COMPONENT_KEYS = tuple(key for key in Component.model_fields if key not in ("name", "asset"))


class Station(Settings):
    """A station is a place in the flow, with its machines and the buffer after it."""

    name: Name
    asset: Assets | None = None
    time: TimeByModel | None = None
    buffer: Annotated[int, Field(ge=0, le=limits.BUFFER), NOT_BOOLEAN] = 1
    task_time: Distribution = STEADY
    wear: Wear | None = None
    preventive: Service | None = None
    corrective: Repair | None = None
    overhaul: Job | None = None
    inspection: Inspection | None = None
    spare: Name | None = None
    logged: Logged | None = None
    machines: Annotated[int, Field(ge=1, le=limits.MACHINES), NOT_BOOLEAN] = 1
    components: Annotated[tuple[Component, ...], Field(max_length=limits.COMPONENTS), LISTED] = ()
    access: Access | None = None
    stops: Annotated[tuple[Stop, ...], Field(max_length=limits.STOPS), LISTED] = ()
    yield_: Annotated[float, Field(gt=0, le=1, alias="yield"), NOT_BOOLEAN] = 1.0
    feeds: Name | None = None
    rework: Rework | None = None
    setup: Setup | None = None

    def setup_time(self, before: str, after: str) -> float:
        """Return the set-up time from a part of the model `before` to one of the model `after`."""
        if before == after:
            return 0.0
        if isinstance(self.setup, dict):
            return self.setup.get(before, {}).get(after, 0.0)
        return self.setup or 0.0

    @property
    def fitted(self) -> tuple[Component, ...]:
        """The components on each of the station's machines. If it lists none, it is itself one."""
        fields = {key: getattr(self, key) for key in COMPONENT_KEYS}
        return self.components or (Component.model_construct(name=self.name, **fields),)

    @model_validator(mode="before")
    @classmethod
    def _split_random_time(cls, value: Any) -> Any:
        """Turn a random `time` into its mean, and a `task_time` of mean 1 that multiplies it."""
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
        """Give `task_time` a mean of 1 if its distribution takes a mean and none is stated."""
        if isinstance(value, Mapping) and "mean" in PARAMETERS.get(str(value.get("dist")), ()):
            return {"mean": 1.0, **value}
        return value

    @field_validator("task_time")
    @classmethod
    def _has_mean_one(cls, value: Distribution) -> Distribution:
        """Refuse a `task_time` whose mean is not 1."""
        if not math.isclose(value.expected, 1, rel_tol=1e-6):
            raise ValueError(
                f"multiplies each operation's time, so its mean must be 1 (found "
                f"{value.expected:g}). Put the time itself in `time`"
            )
        return value

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        """Refuse wear with no repair, a component's keys beside `components`, or miscounted ids."""
        if self.wear and not self.corrective:
            raise ValueError("a station that wears needs a repair. Add `corrective: {time: ...}`")
        for key in COMPONENT_KEYS:
            if self.components and getattr(self, key):
                raise ValueError(f"has both components and {key}. Move {key} into a component")
        for assets in (self.asset, *(component.asset for component in self.components)):
            if len(assets or ()) not in (0, 1, self.machines):
                raise ValueError(
                    f"asset: give one id, or one for each of {self.machines} machine(s)"
                )
        return self


def _with_mean_one(time: Distribution) -> Distribution:
    """Return a random time scaled to a mean of 1. Raise ValueError for one in whole numbers."""
    if time.dist in ("integers", "geometric"):
        raise ValueError(
            f"time cannot be {time.dist}: an operation takes `time` multiplied by `task_time`, "
            "which has mean 1. Use uniform or exponential instead"
        )
    if time.expected == 0:
        return STEADY
    sizes = {key: getattr(time, key) for key in PARAMETERS[time.dist] if key != "cv"}
    return time.model_copy(update={key: size / time.expected for key, size in sizes.items()})
