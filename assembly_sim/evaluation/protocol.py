"""The size of a test."""

import math
from dataclasses import asdict, dataclass, replace
from typing import cast

import numpy as np

from assembly_sim.evaluation.settings import EvalSettings
from assembly_sim.io.runs.results import ProtocolFields
from assembly_sim.model import limits
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import (
    cycle_time,
    default_horizon,
    default_warmup,
    has_long_lives,
    whole_rounds,
)
from assembly_sim.sim.engines.rollout import Start
from assembly_sim.support.errors import InputError

PRECISION = 0.003
"""The half-width sought for the 95% interval of the gain."""
FEWEST, MOST = 30, 2000
"""Replications."""
MOST_OPERATIONS = 120e6
"""For one policy's test. On a noisy or very long line the interval is wider instead."""


UNAFFORDABLE = 600e6
"""Operations, in the fewest replications. Beyond it the default test covers fewer lives."""
PLANT_OPERATIONS = 35e6, 90e6
"""Where lives are long: the operations in one policy's test, and the most that long lives raise
them to."""
PLANT_REPLICATIONS = 16, 100
LONGEST_RUN = 2.0**52
"""In quanta: times up to here are exact."""


@dataclass(frozen=True)
class Protocol:
    warmup: float
    horizon: float
    replications: int
    start: Start = "new"
    less_luck: bool = False

    @property
    def span(self) -> tuple[float, float, Start]:
        return self.warmup, self.horizon, self.start

    def fields(self) -> ProtocolFields:
        return cast(ProtocolFields, {k: v for k, v in asdict(self).items() if v is not False})

    def within(self, time: float) -> "Protocol":
        """With warm-up and horizon shortened alike, if together they last longer than `time`."""
        share = min(1, time / (self.warmup + self.horizon))
        return replace(self, warmup=self.warmup * share, horizon=self.horizon * share)


def default_protocol(line: LineArrays) -> Protocol:
    """With the fewest replications, unless lives are long."""
    a_time = len(line.stations) / cycle_time(line)
    protocol = Protocol(default_warmup(line), default_horizon(line), FEWEST, "worn")
    longest = UNAFFORDABLE / FEWEST / a_time
    if has_long_lives(line):
        usual, most = (operations / a_time for operations in PLANT_OPERATIONS)
        affordable = usual / (protocol.warmup + protocol.horizon)
        longer = float(np.clip(affordable // FEWEST, 1, 3))
        count = int(np.clip(affordable / longer, *PLANT_REPLICATIONS))
        protocol = Protocol(
            protocol.warmup * longer, protocol.horizon * longer, count, "worn", True
        )
        longest = most / count
    protocol = protocol.within(longest)
    return replace(protocol, horizon=whole_rounds(line, protocol.horizon))


def asked_protocol(line: LineArrays, asked: EvalSettings) -> Protocol:
    """The default, but for what is stated. Raises InputError if that is beyond a limit."""
    protocol = default_protocol(line)
    if asked.warmup is not None:
        protocol = replace(protocol, warmup=asked.warmup, start="new")
    horizon, count = asked.horizon or protocol.horizon, asked.replications or protocol.replications
    quantum, most = line.parameters.quantum, limits.TESTED_STATIONS // len(line.components)
    if not (quantum <= horizon and protocol.warmup + horizon <= LONGEST_RUN * quantum):
        raise InputError(
            f"eval.horizon: must be at least {quantum:g} on this line, and with eval.warmup "
            f"at most {LONGEST_RUN * quantum:.3g}"
        )
    if count > most:
        raise InputError(f"eval.replications: at most {most:,} on this line. Raise eval.horizon")
    less_luck = protocol.less_luck and asked.horizon is None
    return Protocol(protocol.warmup, horizon, count, asked.start or protocol.start, less_luck)


def replications_for(line: LineArrays, pilot: Array, pilot_horizon: float, horizon: float) -> int:
    """Enough for `PRECISION`, given a pilot's profit rates, even if pairing gains nothing."""
    spread = pilot.std(ddof=1) / max(abs(pilot.mean()), 1e-300) if pilot.any() else 0.0
    needed = 2 * (1.96 * spread / PRECISION) ** 2 * pilot_horizon / horizon
    affordable = MOST_OPERATIONS / (horizon / cycle_time(line) * len(line.stations))
    return max(FEWEST, math.ceil(min(needed, affordable, MOST)))
