"""What a policy does, counted over its decisions: when it services, and which plan it uses."""

import math
from functools import partial
from typing import Any

import numpy as np

from assembly_sim.evaluation.decision_log import SITUATIONS, DecisionLog
from assembly_sim.model.activities import INSPECTION, OVERHAUL, SERVICE
from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.variants import BALANCE, HOME, NORMAL, VARIANTS
from assembly_sim.sim.engines.coarse import is_coarse

MOST_ROWS = 20
"""The most rows of a map of services. More levels than these are grouped."""
MOST_COLUMNS = 8
"""The most columns of a map of services. More buffer places than these are grouped."""


def service_habits(line: LineArrays, log: DecisionLog) -> list[dict[str, Any]]:
    """Return maps of how often each type of component was serviced when it could have been.

    A map's rows are wear levels, and overhauls count too. A type has a map by the parts in each
    buffer beside it, unless the line is coarse, and one by the occasion if there is a calendar.
    Failing those, it has one by level alone. Types with no planned job are left out.
    """
    could_start = log.was_up & log.crew_free[:, None]
    started = log.started(SERVICE, OVERHAUL)
    levels = np.rint(log.expected_level)
    segments = line.segments[log.segment]
    occasions = np.where(segments["window"], 2, ~segments["open"])  # 0 open, 1 break, 2 window
    habits = []
    for k, parameters in enumerate(component_types(line)):
        if not line.jobs["offered"][[parameters["service"], parameters["overhaul"]]].any():
            continue
        s = int(parameters["station"])
        row_edges = _bin_edges(parameters["levels"], MOST_ROWS)
        decisions, c = np.nonzero(could_start & (line.components["type"] == k))
        map_by = partial(_service_map, levels[decisions, c], started[decisions, c], row_edges)
        maps = {}
        if len(line.segments) > 1:
            maps["occasion"] = map_by(occasions[decisions], _bin_edges(3, 3))
        for side, b in (("before", line.stations["previous"][s]), ("after", s)):
            if 0 <= b < len(line.stations) - 1 and not is_coarse(line):
                column_edges = _bin_edges(line.buffers["places"][b] + 1, MOST_COLUMNS)
                maps[side] = map_by(log.parts_waiting[decisions, b], column_edges)
        if not maps:
            maps["alone"] = map_by(np.zeros_like(decisions), _bin_edges(1, 1))
        habits.append({"station": s, "type": k, "levels": row_edges, "maps": maps})
    return habits


def inspection_habits(line: LineArrays, log: DecisionLog) -> list[dict[str, Any]]:
    """Return how often, and when, each type of component with an inspection was inspected.

    `gap` has the quartiles of the wear time since the last inspection or job, and `level` those of
    the expected level. `jobs` counts the services and overhauls.
    """
    inspected = log.started(INSPECTION)
    serviced = log.started(SERVICE, OVERHAUL)
    habits = []
    for k, parameters in enumerate(component_types(line)):
        if not (parameters["hidden"] and line.jobs["offered"][parameters["inspection"]]):
            continue
        of_type = line.components["type"] == k
        inspections = inspected & of_type
        gaps = log.since_inspection[inspections] / parameters["stretch"] * line.parameters.quantum
        habit: dict[str, Any] = {"type": k, "inspections": len(gaps)}
        habit["jobs"] = int((serviced & of_type).sum())
        for name, values in (("gap", gaps), ("level", log.expected_level[inspections])):
            habit[name] = np.quantile(values, (0.25, 0.5, 0.75)).tolist() if len(gaps) else None
        habits.append(habit)
    return habits


def plan_habits(line: LineArrays, log: DecisionLog) -> dict[str, Any]:
    """Return which plans the policy uses, and the variants on offer.

    `shares` divides each station's time in each situation by what the plan does to that station.
    `balanced` has the share of each mix's time that is spent on the balance.
    """
    names, treatments = _treatments(line, log)
    shares = {}
    for situation in SITUATIONS:
        time = log.time_in(situation)
        total = np.maximum(time.sum(axis=0), 1)
        shares[situation] = {
            name: ((time * (treatments == code)).sum(axis=0) / total).round(4)
            for code, name in names.items()
        }
    balanced = []
    if line.parameters.has_balance:
        for number, mix in enumerate(line.mixes):
            time = log.duration * (log.mix == number)
            if time.any():
                share = np.average(log.base == BALANCE, weights=time)
                balanced.append({"mix": mix, "share": share})
    return {"shares": shares, "balanced": balanced, "variants": _offered_variants(line)}


def _treatments(line: LineArrays, log: DecisionLog) -> tuple[dict[int, str], Array]:
    """Return what plans did to stations: names by code, and the codes as [decisions, stations].

    A code is the station's variant. For a policy that makes single moves, it says how the station's
    load compares with that at home.
    """
    if log.variant.any() or log.base.any():
        names = {NORMAL: "no change"} | {code: variant.name for code, variant in VARIANTS.items()}
        return names, log.variant
    tasks = np.ravel(line.tasks[:])
    home_loads = np.bincount(tasks["home"], tasks["time"], len(line.stations))
    kinds = {
        "no change": log.load == home_loads,
        "emptied": log.load == 0,
        "less work": log.load < home_loads,
        "more work": log.load > home_loads,
    }
    return dict(enumerate(kinds)), np.argmax(list(kinds.values()), axis=0)


def _offered_variants(line: LineArrays) -> list[dict[str, Any]]:
    """Return what each variant on offer does, and its mean number of moves from the home plan."""
    plans, offered = line.plans[HOME], line.offered[HOME]
    return [
        {
            "name": variant.name,
            "empties": variant.empties,
            "moves": (plans[code] != plans[NORMAL]).sum(axis=(1, 2))[offered[code]].mean(),
        }
        for code, variant in VARIANTS.items()
        if offered[code].any()
    ]


def _bin_edges(count: int, most: int) -> Array:
    """Return the edges that split the numbers from 0 to `count` - 1 into at most `most` bins."""
    width = math.ceil(count / most)
    return np.append(np.arange(0, count, width), count)


def _service_map(
    levels: Array, started: Array, row_edges: Array, column_values: Array, column_edges: Array
) -> dict[str, Any]:
    """Count the chances to service, and the jobs `started`, by level and by a second value."""
    edges = row_edges, column_edges
    chances, _, _ = np.histogram2d(levels, column_values, edges)
    jobs, _, _ = np.histogram2d(levels[started], column_values[started], edges)
    return {"parts": column_edges, "chances": chances.astype(int), "jobs": jobs.astype(int)}
