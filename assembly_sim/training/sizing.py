"""How long to train and how far to look ahead, worked out from the line."""

import numpy as np

from assembly_sim.evaluation.protocol import cycle_time, life_in_cycles
from assembly_sim.line.figures import LineArrays
from assembly_sim.training.settings import TrainSettings

FULL_STEPS_UP_TO = 6
"""Stations. A decision on a longer line costs more, so by default it gets fewer."""
SIMPY_SLOWNESS = 50
USUAL_LIFE = 500
"""In cycles."""
RETURNS_A_LIFE = 50
SHORTEST_RETURN, LONGEST_RETURN = 4, 16
"""In decisions."""


def default_steps(line: LineArrays, settings: TrainSettings) -> int:
    steps = settings.learner.steps * min(1, FULL_STEPS_UP_TO / len(line.stations)) ** 0.5
    return round(steps / (SIMPY_SLOWNESS if settings.engine == "simpy" else 1))


def discount_time(line: LineArrays, cycles: float) -> float:
    """So many cycles, and more in proportion where a life is longer than usual."""
    return cycles * max(1, life_in_cycles(line) / USUAL_LIFE) * cycle_time(line)


def default_return(line: LineArrays) -> int:
    """The decisions that one return spans.

    Short returns have the least noise. But a value travels back one return at a time, and has to
    cross a station's whole life well before training ends.
    """
    stations = line.stations[line.stations["wears"]]
    rate = (stations["levels"] / stations["life"]).sum() + 1 / line.figures.review_interval
    decisions = rate * stations["life"].sum() / max(1, len(stations))
    return round(np.clip(decisions / RETURNS_A_LIFE, SHORTEST_RETURN, LONGEST_RETURN))
