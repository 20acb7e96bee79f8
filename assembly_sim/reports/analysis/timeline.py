"""The start of the test's first replication, boiled down to what a Gantt chart can show."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import cycle, pairwise
from typing import Any

import numpy as np

from assembly_sim.evaluation.tracing import record_events
from assembly_sim.io.runs.analysis import Timelines
from assembly_sim.io.runs.results import LEARNED, Scores, best_rule_of
from assembly_sim.model.activities import ACTIVITY_NAMES, CLOSED, WORKING, is_down
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import cycle_time, has_long_lives, life_in_cycles
from assembly_sim.model.variants import VARIANTS
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.dynamics.trace import Event
from assembly_sim.sim.engines.budget import Start
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.seeds import Use, keys_for

FEWEST_CYCLES, MOST_OPERATIONS = 100, 16_000
PLANT_OPERATIONS = 56_000
"""Where lives are long or there is a calendar: enough for a week or two."""
MOST_READINGS, MOST_CELLS = 300, 15_000
"""Of levels and buffers: for one station, and for all together."""


def timelines(line: LineArrays, results: Scores, agents: Policy | None) -> Timelines:
    """Of the agents, if any, and the best rule, over about the longest life of a station."""
    name = best_rule_of(results)
    policies: dict[str, Policy] = {LEARNED: agents} if agents else {}
    policies[name] = RulePolicy(line, Rule.from_dict(results["rules"][name]))
    count, test = len(line.stations), results["eval"]
    period = line.parameters.period / line.parameters.pace if len(line.segments) > 1 else 0
    most = PLANT_OPERATIONS if period or has_long_lives(line) else MOST_OPERATIONS
    cycles = min(max(FEWEST_CYCLES, life_in_cycles(line), period), most / count)
    start: Start = "worn" if has_long_lives(line) else "new"
    cycles = min(cycles, MOST_OPERATIONS * line.parameters.review_interval / line.parameters.cycle)
    until = min(cycles * cycle_time(line), test["horizon"])
    readings = min(MOST_READINGS, MOST_CELLS // len(line.components))
    keys = keys_for(results["seed"], Use.TEST, range(1))
    charts = {
        name: _timeline(line, record_events(line, policy, keys, until, 0, start), until, readings)
        for name, policy in policies.items()
    }
    hours = {name: list(_hours(line, name, until)) for name in ("closed", "window") if period}
    return {
        "until": until,
        "step": until / readings,
        "policies": charts,
        "start": start,
        "hours": hours,
    }


def _hours(line: LineArrays, name: str, until: float) -> Iterator[tuple[float, float]]:
    marked = (
        line.segments["window"]
        if name == "window"
        else ~line.segments["open"] & ~line.segments["window"]
    )
    time = 0.0
    for mark, length in cycle(
        zip(marked, line.segments["length"] * line.parameters.quantum, strict=True)
    ):
        if time >= until:
            return
        if mark:
            yield _short(time), _short(min(until, time + length))
        time += length


def _timeline(line: LineArrays, events: list[Event], until: float, readings: int) -> dict[str, Any]:
    quantum, stations = line.parameters.quantum, range(len(line.stations))
    end, grouped = until / quantum, defaultdict(list)
    for event in events:
        grouped[event.kind, event.place].append(event)
    instants = (np.arange(readings) + 0.5) * end / readings
    stops = [
        [m, ACTIVITY_NAMES[activity], _short(start * quantum), _short(stop * quantum)]
        for m in range(len(line.machines))
        for activity, start, stop in _segments(grouped["activity", m], end)
        if is_down(activity)
        or (activity not in (WORKING, CLOSED) and stop - start >= end / readings)
    ]
    return {
        "stops": sorted(stops, key=lambda stop: stop[2]),
        "levels": [_readings(grouped["level", c], instants) for c in range(len(line.components))],
        "buffers": [_readings(grouped["buffer", s], instants) for s in stations[:-1]],
        "plans": _plan_changes(events, quantum),
        "readings": _thinned([event for event in events if event.kind == "reading"], quantum),
    }


def _thinned(readings: list[Event], quantum: float) -> list[list[Any]]:
    """Each one's component, time, value and whether it was an inspection's."""
    counts, seen, kept = Counter((one.place, one.other) for one in readings), Counter[Any](), []
    most = min(MOST_READINGS, max(1, MOST_CELLS // max(1, len(counts))))
    for time, _, c, value, inspected in readings:
        seen[c, inspected] += 1
        if seen[c, inspected] % math.ceil(counts[c, inspected] / most) == 0:
            kept.append([c, _short(time * quantum), round(value, 2), bool(inspected)])
    return kept


def _segments(events: list[Event], end: float) -> Iterator[tuple[int, float, float]]:
    times = pairwise([*(event.time for event in events), end])
    for event, (start, stop) in zip(events, times, strict=False):
        if stop > start:
            yield event.value, start, stop


def _readings(events: list[Event], instants: Array) -> Array:
    values = np.array([0, *(event.value for event in events)])
    return values[np.searchsorted([event.time for event in events], instants, side="right")]


def _plan_changes(events: list[Event], quantum: float) -> list[dict[str, Any]]:
    """Each instant at which tasks moved, with the variants that began or ended there."""
    moves = Counter(event.time for event in events if event.kind == "move")
    variants: dict[float, dict[int, str | None]] = defaultdict(dict)
    for event in events:
        if event.kind == "variant":
            variant = VARIANTS.get(event.value)
            variants[event.time][event.place] = variant.name if variant else None
    return [
        {"time": _short(time * quantum), "moves": count, "variants": list(variants[time].items())}
        for time, count in moves.items()
    ]


def _short(time: float) -> float:
    return float(f"{time:.6g}")
