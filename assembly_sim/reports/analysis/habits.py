"""What a policy does, counted over its decisions: when it services, and which plan it uses."""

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

MOST_ROWS, MOST_COLUMNS = 20, 8
"""Of a station's map. More levels or places than these are grouped."""


def service_habits(line: LineArrays, log: DecisionLog) -> list[dict[str, Any]]:
    """For each type of component that can be serviced: how often it was, by its level and by each
    buffer; or, on a line with a calendar, by the occasion.
    """
    chances, planned = log.was_up & log.crew_free[:, None], log.started(SERVICE, OVERHAUL)
    segments, habits = line.segments[log.segment], []
    levels = np.rint(log.expected)
    occasions = np.where(segments["window"], 2, ~segments["open"])
    for k, parameters in enumerate(component_types(line)):
        if not (line.jobs["offered"][[parameters["service"], parameters["overhaul"]]].any()):
            continue
        s, rows = int(parameters["station"]), _groups(parameters["levels"], MOST_ROWS)
        at, c = np.nonzero(chances & (line.components["type"] == k))
        counted, maps = partial(_map, levels[at, c], planned[at, c], rows), {}
        if len(line.segments) > 1:
            maps["occasion"] = counted(occasions[at], _groups(3, 3))
        for side, b in (("before", line.stations["previous"][s]), ("after", s)):
            if 0 <= b < len(line.stations) - 1 and not is_coarse(line):
                columns = _groups(line.buffers["places"][b] + 1, MOST_COLUMNS)
                maps[side] = counted(log.queue[at, b], columns)
        maps = maps or {"alone": counted(0 * at, _groups(1, 1))}
        habits.append({"station": s, "type": k, "levels": rows, "maps": maps})
    return habits


def inspection_habits(line: LineArrays, log: DecisionLog) -> list[dict[str, Any]]:
    """For each type of component that can be inspected: how often it was, with the quartiles of
    its wear time since it was last seen, and of its expected level.
    """
    habits, inspected, planned = [], log.started(INSPECTION), log.started(SERVICE, OVERHAUL)
    for k, parameters in enumerate(component_types(line)):
        if parameters["hidden"] and line.jobs["offered"][parameters["inspection"]]:
            own = line.components["type"] == k
            gaps = log.since_look[inspected & own] / parameters["stretch"] * line.parameters.quantum
            habit: dict[str, Any] = {"type": k, "inspections": len(gaps)}
            habit["jobs"] = int((planned & own).sum())
            for name, values in (("gap", gaps), ("level", log.expected[inspected & own])):
                habit[name] = np.quantile(values, (0.25, 0.5, 0.75)).tolist() if len(gaps) else None
            habits.append(habit)
    return habits


def plan_habits(line: LineArrays, log: DecisionLog) -> dict[str, Any]:
    """The share of each station's time under each treatment, and of each mix's on the balance."""
    names, treatments = _treatments(line, log)
    shares = {}
    for situation in SITUATIONS:
        time = log.time_in(situation)
        spent = {name: (time * (treatments == n)).sum(axis=0) for n, name in names.items()}
        whole = np.maximum(time.sum(axis=0), 1)
        shares[situation] = {name: (part / whole).round(4) for name, part in spent.items()}
    balanced = [
        {"mix": line.mixes[mix], "share": np.average(log.base == BALANCE, weights=time)}
        for mix in range(len(line.mixes) if line.parameters.has_balance else 0)
        if (time := log.lasted * (log.mix == mix)).any()
    ]
    return {"shares": shares, "balanced": balanced, "variants": _variants(line)}


def _treatments(line: LineArrays, log: DecisionLog) -> tuple[dict[int, str], Array]:
    """Variants; or, for a policy that makes single moves, how the load compares with home."""
    if log.variant.any() or log.base.any():
        names = {NORMAL: "no change"} | {n: variant.name for n, variant in VARIANTS.items()}
        return names, log.variant
    tasks = np.ravel(line.tasks[:])
    home = np.bincount(tasks["home"], tasks["time"], len(line.stations))
    kinds = {
        "no change": log.load == home,
        "emptied": log.load == 0,
        "less work": log.load < home,
        "more work": log.load > home,
    }
    return dict(enumerate(kinds)), np.argmax(list(kinds.values()), axis=0)


def _variants(line: LineArrays) -> list[dict[str, Any]]:
    """What each variant on offer does, and its mean number of moves from the home plan."""
    plans, offered = line.plans[HOME], line.offered[HOME]
    return [
        {
            "name": variant.name,
            "empties": variant.empties,
            "moves": (plans[n] != plans[NORMAL]).sum(axis=(1, 2))[offered[n]].mean(),
        }
        for n, variant in VARIANTS.items()
        if offered[n].any()
    ]


def _groups(count: int, most: int) -> Array:
    """Edges that split 0 to `count` - 1 into at most `most` runs."""
    return np.append(np.arange(0, count, -(-count // most)), count)


def _map(levels: Array, taken: Array, rows: Array, queues: Array, columns: Array) -> dict[str, Any]:
    chances, jobs = (
        np.histogram2d(levels[which], queues[which], (rows, columns))[0].astype(int)
        for which in (slice(None), taken)
    )
    return {"parts": columns, "chances": chances, "jobs": jobs}
