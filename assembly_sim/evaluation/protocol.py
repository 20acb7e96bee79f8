"""The size of a test."""

import math
from dataclasses import dataclass

from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.line.timescales import cycle_time
from assembly_sim.runs.results import ProtocolFields

PRECISION = 0.003
"""The half-width sought for the 95% interval of the gain."""
FEWEST, MOST = 30, 2000
"""Replications."""
MOST_OPERATIONS = 120e6
"""For one policy's test. On a noisy or very long line the interval is wider instead."""


@dataclass(frozen=True)
class Protocol:
    warmup: float
    horizon: float
    replications: int

    def fields(self) -> ProtocolFields:
        return ProtocolFields(
            warmup=self.warmup, horizon=self.horizon, replications=self.replications
        )


def replications_for(line: LineArrays, pilot: Array, pilot_horizon: float, horizon: float) -> int:
    """Enough for `PRECISION`, given a pilot's profit rates, even if pairing gains nothing."""
    spread = pilot.std(ddof=1) / max(abs(pilot.mean()), 1e-300) if pilot.any() else 0.0
    needed = 2 * (1.96 * spread / PRECISION) ** 2 * pilot_horizon / horizon
    affordable = MOST_OPERATIONS / (horizon / cycle_time(line) * len(line.stations))
    return max(FEWEST, math.ceil(min(needed, affordable, MOST)))
