"""Which tasks neighbours could take turns at, and how short a cycle that allows.

Tasks come in lumps, so no fixed assignment balances a line exactly. If two neighbours share a task,
their loads can be evened out. This is work sharing, or dynamic line balancing (Gel, Hopp and Van
Oyen, 2002).

The *room* comes from a linear programme that may split every task between any of its stations. A
*plan* comes from a mixed-integer one that shares at most one task across each buffer, for each
model. Both count the longer time that a task takes away from home.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from assembly_sim.model.arrays import plan_loads
from assembly_sim.model.loads import setup_loads, stopped_shares
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array, to_plain
from assembly_sim.model.routes import on_one_branch, open_stations, time_at

MOST_NODES = 100
"""The most nodes of the search for a plan. A count, unlike a time, gives every machine one plan."""
GAP = 0.001
"""The share of the cycle within which a plan counts as the best."""


class Candidate(NamedTuple):
    """A Candidate is a task that its station, `source`, could share with a neighbour, `target`."""

    model: int
    task: int
    source: int
    target: int

    @property
    def station(self) -> int:
        """The first of the two stations, which has the buffer between them and the card."""
        return min(self.source, self.target)


def candidates_of(line: LineArrays, base: int) -> list[Candidate]:
    """Return the tasks that eligibility and precedence let neighbours share, on a base plan.

    No station may share its only task, since without it the station would be bypassed.
    """
    plain = LineArrays(*map(to_plain, line._replace(plans=line.plans[base, 0, 0])))
    task_counts = _task_counts(line, base)
    candidates = []
    for model, plan in enumerate(plain.plans):
        for t in range(plain.models[model].tasks):
            source = plan[t]
            low, high = open_stations(plain, plain.tasks[model][t], t, plan)
            for target in (plain.stations[source].previous, plain.stations[source].next):
                is_open = target != NONE and low <= target <= high
                if is_open and on_one_branch(plain, source, target) and task_counts[source] > 1:
                    candidates.append(Candidate(model, t, source, target))
    return candidates


def plan_of_shares(
    line: LineArrays, base: int, candidates: list[Candidate], toll: float
) -> list[Candidate]:
    """Return the candidates that, shared in the best proportions, give the shortest cycle.

    A long task shifts work in large steps, which small buffers cannot absorb. So each shared task
    is charged `toll` times its length. Short stops and set-ups count towards the loads.
    """
    count = len(candidates)
    mix = mean_mix(line)
    cycles = (1 + stopped_shares(line)) / line.stations["machines"] / line.parameters.cycle
    shifts = np.zeros((len(line.stations), count))
    lengths = np.zeros(count)
    for number, (model, t, source, target) in enumerate(candidates):
        task = to_plain(line.tasks[model][t])
        shifts[source, number] = -mix[model] * time_at(task, source) * cycles[source]
        shifts[target, number] = mix[model] * time_at(task, target) * cycles[target]
        lengths[number] = mix[model] * task.time / line.parameters.cycle
    loads = (mix @ _base_loads(line, base) + setup_loads(line)) * cycles

    # The variables are the share of parts for which each candidate moves, whether it is chosen,
    # and the cycle.
    identity = sparse.identity(count)
    groups, group_limits = _exclusive_groups(line, base, candidates)
    rows = [
        [shifts, None, -np.ones((len(loads), 1))],
        [identity, -identity, None],
        [None, groups, None],
    ]
    limits = np.concatenate([-loads, np.zeros(count), group_limits])
    solution = milp(
        np.concatenate([np.zeros(count), toll * lengths / len(loads), [1]]),
        constraints=LinearConstraint(sparse.bmat(rows), ub=limits),
        integrality=np.repeat([0, 1, 0], [count, count, 1]),
        bounds=Bounds(0, np.append(np.ones(2 * count), np.inf)),
        options={"node_limit": MOST_NODES, "mip_rel_gap": GAP},
    ).x
    if solution is None:
        return []
    return [candidates[number] for number in np.flatnonzero(solution[:count] > 1e-6)]


def shortest_shared_cycle(line: LineArrays) -> float:
    """Return the shortest mean cycle that any sharing of tasks could reach, in the line's unit.

    Each variable is the share of a model's parts that have had a task after a station. It never
    falls along the line, and is at least as large for the task's predecessors.
    """
    plain = LineArrays(*map(to_plain, line._replace(plans=line.plans[0, 0, 0])))
    stations = len(plain.stations)
    mix = mean_mix(line)
    columns: dict[tuple[int, int, int], int] = {}
    bounds: list[tuple[float, float | None]] = [(0, None)]  # variable 0 is the cycle
    entries = [(s, 0, -1.0) for s in range(stations)]  # the first rows are the stations' loads
    row_count = stations
    for model, t, s, has_ended in _stops_of_tasks(plain):
        task = plain.tasks[model][t]
        column = columns[model, t, s] = len(bounds)
        bounds.append((has_ended, 1))
        weight = mix[model] / plain.parameters.cycle
        entries.append((s, column, weight * time_at(task, s) / plain.stations[s].machines))
        orders = []
        if (earlier := columns.get((model, t, plain.stations[s].previous))) is not None:
            entries.append((s, earlier, -entries[-1][2]))
            orders.append((earlier, column))
        for predecessor in plain.links[task.links_from : task.links_to]:
            if predecessor < t and (model, predecessor, s) in columns:
                orders.append((column, columns[model, predecessor, s]))
        for smaller, larger in orders:
            entries += [(row_count, smaller, 1.0), (row_count, larger, -1.0)]
            row_count += 1
    row_numbers, column_numbers, values = zip(*entries, strict=True)
    matrix = sparse.coo_array((values, (row_numbers, column_numbers)), (row_count, len(bounds)))
    costs = np.zeros(len(bounds))
    costs[0] = 1
    cycles = linprog(costs, matrix, np.zeros(row_count), bounds=bounds).fun
    return float(cycles * plain.parameters.cycle * plain.parameters.quantum)


def mean_mix(line: LineArrays) -> Array:
    """Return each model's share of the parts, as a mean over any campaigns."""
    return line.mixes[1:].mean(axis=0) if len(line.mixes) > 1 else line.mixes[0]


def _stops_of_tasks(line: LineArrays) -> Iterator[tuple[int, int, int, bool]]:
    """Yield each model, task and station that may do it, and whether that station is its last."""
    for model, tasks in enumerate(line.tasks):
        for t in range(line.models[model].tasks):
            task = tasks[t]
            for s in range(task.first, task.last + 1):
                if on_one_branch(line, s, task.home):
                    yield model, t, s, s == task.last


def _task_counts(line: LineArrays, base: int) -> Array:
    """Return each station's number of tasks, plus one if it is never bypassed."""
    plan = line.plans[base, 0, 0]
    counts = np.bincount(plan[plan != NONE], minlength=len(line.stations))
    return counts + line.stations["always_visited"]


def _base_loads(line: LineArrays, base: int) -> Array:
    """Return the work that a base plan gives to each station, as [models, stations]."""
    return plan_loads(line.tasks, line.plans[base, 0, 0], len(line.stations))


def _exclusive_groups(
    line: LineArrays, base: int, candidates: list[Candidate]
) -> tuple[Array, Array]:
    """Return groups of candidates, as rows of 0 and 1, and how many of each may be chosen.

    One task is shared across a buffer for each model, a task is shared once, and a station keeps at
    least one task.
    """
    task_counts = _task_counts(line, base)
    members: dict[tuple[object, ...], list[int]] = {}
    limits = {}
    for number, candidate in enumerate(candidates):
        for group, limit in (
            (("buffer", candidate.model, candidate.station), 1),
            (("task", candidate.model, candidate.task), 1),
            (("station", candidate.source), task_counts[candidate.source] - 1),
        ):
            members.setdefault(group, []).append(number)
            limits[group] = limit
    groups = sparse.lil_array((len(members), len(candidates)))
    for row, numbers in enumerate(members.values()):
        groups[row, numbers] = 1
    return groups, np.array(list(limits.values()))
