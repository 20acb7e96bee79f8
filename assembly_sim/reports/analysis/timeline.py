"""The start of the test's first replication, boiled down to what a Gantt chart can show."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import cycle, pairwise
from operator import itemgetter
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

FEWEST_CYCLES = 100
MOST_OPERATIONS = 16_000
"""The most operations in a timeline, and the most reviews."""
PLANT_OPERATIONS = 56_000
"""The most operations where lives are long or there is a calendar: enough for a week or two."""
MOST_POINTS = 300
"""The most points in one series of levels, buffer contents or readings."""
MOST_POINTS_IN_ALL = 15_000
"""The most points in all the components' series together."""


def timelines(line: LineArrays, results: Scores, agents: Policy | None) -> Timelines:
    """Trace the agents, if any, and the best rule, over about the longest life of a component."""
    best = best_rule_of(results)
    policies: dict[str, Policy] = {LEARNED: agents} if agents else {}
    policies[best] = RulePolicy(line, Rule.from_dict(results["rules"][best]))

    parameters = line.parameters
    calendar_cycles = parameters.period / parameters.pace if len(line.segments) > 1 else 0
    operations = PLANT_OPERATIONS if calendar_cycles or has_long_lives(line) else MOST_OPERATIONS
    if "switch_validation" in results:
        operations = min(operations, MOST_OPERATIONS)  # SimPy runs a network for each of them
    cycles = min(
        max(FEWEST_CYCLES, life_in_cycles(line), calendar_cycles),
        operations / len(line.stations),
        MOST_OPERATIONS * parameters.review_interval / parameters.cycle,
    )
    until = min(cycles * cycle_time(line), results["eval"]["horizon"])
    start: Start = "worn" if has_long_lives(line) else "new"
    points = min(MOST_POINTS, MOST_POINTS_IN_ALL // len(line.components))
    keys = keys_for(results["seed"], Use.TEST, range(1))
    charts = {
        name: _chart_data(line, record_events(line, policy, keys, until, 0, start), until, points)
        for name, policy in policies.items()
    }
    if results["rules"][best].get("shared_tasks"):
        # A shared task changes sides every few parts, which would hide the changes of plan.
        for chart in charts.values():
            chart["plans"] = [change for change in chart["plans"] if change["variants"]]
    hours = {}
    if calendar_cycles:
        hours = {kind: list(_calendar_spans(line, kind, until)) for kind in ("closed", "window")}
    return {
        "until": until,
        "step": until / points,
        "policies": charts,
        "start": start,
        "hours": hours,
    }


def _calendar_spans(line: LineArrays, kind: str, until: float) -> Iterator[tuple[float, float]]:
    """Yield the start and end of each calendar segment of a kind, `window` or `closed`."""
    segments = line.segments
    is_closed = ~segments["open"] & ~segments["window"]
    of_kind = segments["window"] if kind == "window" else is_closed
    lengths = segments["length"] * line.parameters.quantum
    time = 0.0
    for is_of_kind, length in cycle(zip(of_kind, lengths, strict=True)):
        if time >= until:
            return
        if is_of_kind:
            yield _six_digits(time), _six_digits(min(until, time + length))
        time += length


def _chart_data(line: LineArrays, events: list[Event], until: float, points: int) -> dict[str, Any]:
    """Return the stops, levels, buffer contents, plan changes and readings in one policy's trace.

    Levels and buffers are sampled at so many `points`. A pause that is shorter than the step
    between those is left out, unless the machine is down.
    """
    quantum = line.parameters.quantum
    end = until / quantum
    events_at = defaultdict(list)
    for event in events:
        events_at[event.kind, event.place].append(event)

    stops = []
    for m in range(len(line.machines)):
        for activity, start, stop in _activity_spans(events_at["activity", m], end):
            is_long_pause = activity not in (WORKING, CLOSED) and stop - start >= end / points
            if is_down(activity) or is_long_pause:
                times = _six_digits(start * quantum), _six_digits(stop * quantum)
                stops.append([m, ACTIVITY_NAMES[activity], *times])

    instants = (np.arange(points) + 0.5) * end / points
    components = range(len(line.components))
    buffers = range(len(line.stations) - 1)
    readings = [event for event in events if event.kind == "reading"]
    return {
        "stops": sorted(stops, key=itemgetter(2)),
        "levels": [_values_at(events_at["level", c], instants) for c in components],
        "buffers": [_values_at(events_at["buffer", b], instants) for b in buffers],
        "plans": _plan_changes(events, quantum),
        "readings": _thinned_readings(readings, quantum),
    }


def _thinned_readings(readings: list[Event], quantum: float) -> list[list[Any]]:
    """Return as many evenly spaced readings as a chart can hold.

    Each is a list of its component, its time, its value, and whether an inspection gave it.
    """
    totals = Counter((reading.place, reading.other) for reading in readings)
    most = min(MOST_POINTS, max(1, MOST_POINTS_IN_ALL // max(1, len(totals))))
    so_far = Counter[tuple[int, int]]()
    rows = []
    for time, _, c, value, inspected in readings:
        series = c, inspected
        so_far[series] += 1
        if so_far[series] % math.ceil(totals[series] / most) == 0:
            rows.append([c, _six_digits(time * quantum), round(value, 2), bool(inspected)])
    return rows


def _activity_spans(events: list[Event], end: float) -> Iterator[tuple[int, float, float]]:
    """Yield each activity in a machine's events that takes any time, with its start and its end."""
    spans = pairwise([*(event.time for event in events), end])
    for event, (start, stop) in zip(events, spans, strict=False):
        if stop > start:
            yield event.value, start, stop


def _values_at(events: list[Event], instants: Array) -> Array:
    """Return the value of the latest event at each instant, or 0 before the first event."""
    values = np.array([0, *(event.value for event in events)])
    return values[np.searchsorted([event.time for event in events], instants, side="right")]


def _plan_changes(events: list[Event], quantum: float) -> list[dict[str, Any]]:
    """Return each instant at which tasks moved, with the variants that began or ended there."""
    moves = Counter(event.time for event in events if event.kind == "move")
    variants: dict[float, dict[int, str | None]] = defaultdict(dict)
    for event in events:
        if event.kind == "variant":
            variant = VARIANTS.get(event.value)
            variants[event.time][event.place] = variant.name if variant else None
    return [
        {
            "time": _six_digits(time * quantum),
            "moves": count,
            "variants": list(variants[time].items()),
        }
        for time, count in moves.items()
    ]


def _six_digits(time: float) -> float:
    """Round a time to six significant digits."""
    return float(f"{time:.6g}")
