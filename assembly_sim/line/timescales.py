"""How long things take on a line, and so how long to simulate it. In its own time unit."""

import numpy as np

from assembly_sim.line.figures import LineArrays

LONGEST_LIFE = 20_000
"""In cycles. A station that lasts longer counts as lasting this long."""


def cycle_time(line: LineArrays) -> float:
    return float(line.figures.cycle * line.figures.quantum)


def life_in_cycles(line: LineArrays, most: float = LONGEST_LIFE) -> float:
    """The longest mean time from new to failure and through its repair; 0 if nothing wears."""
    components, cycle = line.components[line.components["wears"]], line.figures.cycle
    loads = line.stations["home_load"][components["station"]]
    busy = np.where(components["calendar"], 1, np.maximum(loads / cycle, 0.25))
    spans = components["life"] / busy + line.jobs["time"]["mean"][components["repair"]]
    return min(most, float(spans.max(initial=0) / cycle))


def default_warmup(line: LineArrays) -> float:
    """Long enough for buffers to fill, and for stations that all start new to get out of step."""
    places = float(line.buffers["places"].sum()) + len(line.stations)
    cycles = max(100, 1.5 * life_in_cycles(line), min(LONGEST_LIFE, 10 * places))
    return _rounded(cycles) * cycle_time(line)


def default_horizon(line: LineArrays) -> float:
    return 6 * default_warmup(line)


def episode_time(line: LineArrays) -> float:
    """For learning: long enough that little of an episode is the start of a new, empty line."""
    return max(1500, 3 * life_in_cycles(line)) * cycle_time(line)


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")
