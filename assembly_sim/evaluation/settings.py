"""The settings that training and evaluation share. `conf/simulation.yaml` has their defaults."""

from typing import Annotated, Literal

from pydantic import Field

from assembly_sim.sim.engines import EngineName
from assembly_sim.support.settings import Settings

Count = Annotated[int, Field(ge=1, strict=True)]


class TuningSettings(Settings):
    """TuningSettings says how much simulation the search for rules may spend."""

    effort: float = Field(gt=0, le=1000)


class EvalSettings(Settings):
    """EvalSettings holds what the user states of the test. None leaves a choice to the default."""

    replications: Annotated[Count, Field(le=100_000)] | None
    warmup: Annotated[float, Field(ge=0)] | None
    horizon: Annotated[float, Field(gt=0)] | None
    start: Literal["new", "worn"] | None


class SimulationSettings(Settings):
    """SimulationSettings says how a command simulates, tunes its rules and tests its policies."""

    seed: int = Field(ge=0, lt=2**63, strict=True)
    engine: EngineName
    threads: Annotated[Count, Field(le=1024)]
    tuning: TuningSettings
    eval: EvalSettings
