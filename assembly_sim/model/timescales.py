"""How long things take on a line, and so how long to simulate it.

Times are in the line's own time unit, unless a function says otherwise.
"""

import math
from typing import Any

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import stays_of

MOST_FILLING = 20_000
"""The most cycles of warm-up that buffers, or a calendar, can call for."""
LONG_LIFE = 3_000
"""A line with a life of more than this many cycles runs on a plant's time scale."""
REVIEWS_PER_LIFE = 30
"""The number of reviews within the shortest life, on a line with long lives."""
RANDOM_GAPS_IF_RENEWED = 5
"""A life counts as at most this many gaps between random failures, if a repair renews it."""
RANDOM_GAPS_IF_PATCHED = 100
"""A life counts as at most this many gaps between random failures, if a repair leaves wear."""


def time_share(segments: Any, trait: str) -> float:
    """Return the share of all time whose segments have the trait `open`, `shift` or `window`."""
    lengths = segments["length"] if len(segments) > 1 else None  # a lone segment never ends
    return float(np.average(segments[trait], weights=lengths))


def cycle_time(line: LineArrays) -> float:
    """Return the least mean time between two parts, given the orders and counting closed hours."""
    return float(line.parameters.pace * line.parameters.quantum)


def machine_loads(line: LineArrays) -> Array:
    """Return the load on one machine of each station, as a share of the heaviest such load."""
    return line.stations["home_load"] / line.stations["machines"] / line.parameters.cycle


def busy_shares(line: LineArrays) -> Array:
    """Return about the share of all time for which each component wears.

    A machine counts as having at least a quarter of the heaviest load.
    """
    loads = np.maximum(machine_loads(line)[line.components["station"]], 0.25)
    heaviest_busy_share = line.parameters.cycle / line.parameters.pace
    return np.where(line.components["calendar"], 1, loads * heaviest_busy_share)


def _reachable_lives(line: LineArrays) -> Array:
    """Return each mean life, in wearing time, capped where random failures come far sooner."""
    components = line.components
    is_renewed = components["repair_restores"] == 1
    gaps = np.where(is_renewed, RANDOM_GAPS_IF_RENEWED, RANDOM_GAPS_IF_PATCHED)
    return np.minimum(components["life"], gaps / components["random_rate"].clip(1e-300))


def _lives_in_cycles(line: LineArrays) -> Array:
    """Return the mean cycles from new to the end of a repair, for each component that wears."""
    components = line.components
    repairs = line.jobs["time"]["mean"][components["repair"]]
    spans = _reachable_lives(line) / busy_shares(line) + repairs
    return spans[components["wears"]] / line.parameters.pace


def life_in_cycles(line: LineArrays) -> float:
    """Return the longest mean life of a component, in cycles, or 0 if nothing wears."""
    return float(_lives_in_cycles(line).max(initial=0))


def has_long_lives(line: LineArrays) -> bool:
    """Return whether some component lives for more than `LONG_LIFE` cycles of the real line."""
    return bool(life_in_cycles(line) * line.parameters.lot > LONG_LIFE)


def review_for_lives(line: LineArrays) -> float:
    """Return the time that may pass between decisions where lives are long, and otherwise 0.

    It is in quanta, the arrays' unit. Wear that is known only by readings must be looked at several
    times in its last level.
    """
    if not has_long_lives(line):
        return 0
    hidden = line.components[line.components["hidden"]]
    shortest = _lives_in_cycles(line).min() * line.parameters.cycle
    if len(hidden):
        last_stays = stays_of(hidden)[np.arange(len(hidden)), hidden["levels"] - 1]
        shortest = min(shortest, 3 * last_stays.min())
    return round(shortest / REVIEWS_PER_LIFE)


def whole_rounds(line: LineArrays, time: float) -> float:
    """Return the time nearest to `time` that holds every part of the calendar equally often.

    A round is the calendar's period, or the practice's longest interval that is a multiple of that
    and fits twice into `time`. Without a calendar, `time` is returned as it is.
    """
    period = line.parameters.period
    if period == math.inf:
        return time
    intervals = line.practice["every"]
    intervals = intervals[intervals * line.parameters.quantum <= time / 2]
    length = intervals[intervals % period == 0].max(initial=period) * line.parameters.quantum
    rounds = max(1, round(time / length))
    return float(f"{rounds * length:.12g}")


def default_warmup(line: LineArrays) -> float:
    """Return a warm-up long enough for buffers to fill, and for the line's start to be forgotten.

    It lasts at least one and a half of the longest life. Where lives are long half of one will do,
    since components then start partly worn.
    """
    places = float(line.buffers["places"].sum()) + len(line.stations)
    lives = 0.5 if has_long_lives(line) else 1.5
    cycles = max(100, lives * life_in_cycles(line), min(MOST_FILLING, 10 * places))
    if len(line.segments) > 1:
        calendar_cycles = line.parameters.period / line.parameters.pace
        cycles = max(cycles, min(calendar_cycles, MOST_FILLING))
    return float(f"{cycles:.2g}") * cycle_time(line)


def default_horizon(line: LineArrays) -> float:
    """Return the horizon of a test: five or six warm-ups, in whole rounds of the calendar."""
    return whole_rounds(line, (5 if has_long_lives(line) else 6) * default_warmup(line))


def episode_time(line: LineArrays) -> float:
    """Return the length of an episode for learning, so long that little of it is its start."""
    return max(1500, 3 * life_in_cycles(line)) * cycle_time(line)
