"""How long things take on a line, and so how long to simulate it. In its own time unit."""

import math
from typing import Any

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import stays_of

MOST_FILLING = 20_000
"""The cycles of a warm-up that buffers, or a calendar, can call for."""
LONG_LIFE = 3_000
"""In cycles. A line with a longer one runs on a plant's time scale."""
REVIEWS_A_LIFE = 30
"""On such a line, in the shortest life."""
RANDOM_GAPS = 5, 100
"""A life counts as at most so many times between random failures: if repairs renew, and if not."""


def time_share(segments: Any, trait: str) -> float:
    """The share of all time that is `open`, or that is in a `shift` or a `window`."""
    return float(
        np.average(segments[trait], weights=segments["length"] if len(segments) > 1 else None)
    )


def cycle_time(line: LineArrays) -> float:
    """The least mean time between two parts, over all time."""
    return float(line.parameters.pace * line.parameters.quantum)


def machine_loads(line: LineArrays) -> Array:
    """[S] the load on each of a station's machines, against the heaviest."""
    return line.stations["home_load"] / line.stations["machines"] / line.parameters.cycle


def busy_shares(line: LineArrays) -> Array:
    """[C] about the share of all time for which each component's wear clock runs."""
    loads = np.maximum(machine_loads(line)[line.components["station"]], 0.25)
    return np.where(
        line.components["calendar"], 1, loads * (line.parameters.cycle / line.parameters.pace)
    )


def _reachable_lives(line: LineArrays) -> Array:
    """Return each mean life on its wear clock, cut short where random failures come long before."""
    components = line.components
    gaps = np.where(components["repair_restores"] == 1, *RANDOM_GAPS)
    return np.minimum(components["life"], gaps / components["random_rate"].clip(1e-300))


def _lives(line: LineArrays) -> Array:
    """In cycles, each mean time from new to failure and through its repair."""
    components = line.components
    repairs = line.jobs["time"]["mean"][components["repair"]]
    spans = _reachable_lives(line) / busy_shares(line) + repairs
    return spans[components["wears"]] / line.parameters.pace


def life_in_cycles(line: LineArrays) -> float:
    """The longest; 0 if nothing wears."""
    return float(_lives(line).max(initial=0))


def has_long_lives(line: LineArrays) -> bool:
    return bool(life_in_cycles(line) * line.parameters.lot > LONG_LIFE)


def review_for_lives(line: LineArrays) -> float:
    """In quanta, how seldom decisions may come where lives are long; else 0.

    Hidden wear must be looked at several times in its last level.
    """
    if not has_long_lives(line):
        return 0
    hidden = line.components[line.components["hidden"]]
    warnings = stays_of(hidden)[np.arange(len(hidden)), hidden["levels"] - 1] if len(hidden) else []
    shortest = min(
        _lives(line).min() * line.parameters.cycle, 3 * np.min(warnings, initial=math.inf)
    )
    return round(shortest / REVIEWS_A_LIFE)


def whole_rounds(line: LineArrays, time: float) -> float:
    """The nearest time that holds every part of the calendar equally often."""
    period = line.parameters.period
    if period == math.inf:
        return time
    dates = line.practice["every"]
    dates = dates[(dates * line.parameters.quantum <= time / 2)]
    period = dates[dates % period == 0].max(initial=period) * line.parameters.quantum
    return float(f"{max(1, round(time / period)) * period:.12g}")


def default_warmup(line: LineArrays) -> float:
    """Long enough for buffers to fill, and for the line's start to be forgotten.

    Where lives are long, that leans more on a worn start.
    """
    places = float(line.buffers["places"].sum()) + len(line.stations)
    lives = 0.5 if has_long_lives(line) else 1.5
    cycles = max(100, lives * life_in_cycles(line), min(MOST_FILLING, 10 * places))
    weeks = (
        min(line.parameters.period / line.parameters.pace, MOST_FILLING)
        if len(line.segments) > 1
        else 0
    )
    return _rounded(max(cycles, weeks)) * cycle_time(line)


def default_horizon(line: LineArrays) -> float:
    return whole_rounds(line, (5 if has_long_lives(line) else 6) * default_warmup(line))


def episode_time(line: LineArrays) -> float:
    """The length of an episode for learning, so long that little of it is its start."""
    return max(1500, 3 * life_in_cycles(line)) * cycle_time(line)


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")
