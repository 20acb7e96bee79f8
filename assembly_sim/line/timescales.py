"""How long things take on a line, and so how long to simulate it. In its own time unit."""

import math

import numpy as np

from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array

MOST_FILLING = 20_000
"""The cycles of a warm-up that buffers alone can call for."""


def cycle_time(line: LineArrays) -> float:
    return float(line.figures.cycle * line.figures.quantum)


def busy_shares(line: LineArrays) -> Array:
    """[C] about the share of time for which each component's wear clock runs."""
    loads = line.stations["home_load"][line.components["station"]] / line.figures.cycle
    return np.where(line.components["calendar"], 1, np.maximum(loads, 0.25))


def life_in_cycles(line: LineArrays) -> float:
    """The longest mean time from new to failure and through its repair; 0 if nothing wears."""
    components = line.components
    spans = components["life"] / busy_shares(line) + line.jobs["time"]["mean"][components["repair"]]
    return float(spans[components["wears"]].max(initial=0) / line.figures.cycle)


def default_warmup(line: LineArrays) -> float:
    """Long enough for buffers to fill, and for the line's start to be forgotten."""
    places = float(line.buffers["places"].sum()) + len(line.stations)
    cycles = max(100, 1.5 * life_in_cycles(line), min(MOST_FILLING, 10 * places))
    return _rounded(cycles) * cycle_time(line)


def default_horizon(line: LineArrays) -> float:
    return 6 * default_warmup(line)


def episode_time(line: LineArrays, longest_life: float = math.inf) -> float:
    """For learning: so long that little of it is its start. `longest_life` is in cycles."""
    return max(1500, 3 * min(longest_life, life_in_cycles(line))) * cycle_time(line)


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")
