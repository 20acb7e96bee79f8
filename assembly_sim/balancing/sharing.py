"""Which tasks neighbours could take turns at.

Tasks come in lumps, so no fixed assignment balances a line exactly. If two neighbours share a task,
their loads can be evened out. This is work sharing, or dynamic line balancing (Gel, Hopp and Van
Oyen, 2002).

A mixed-integer programme picks at most one task across each buffer for each model, and counts the
longer time that a task takes away from home. All other tasks stay where the base plan has them.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from assembly_sim.model.arrays import mean_mix, plan_loads
from assembly_sim.model.loads import setup_loads, stopped_shares
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array, to_plain
from assembly_sim.model.routes import on_one_branch, open_stations, time_at
from assembly_sim.model.variants import NORMAL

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
    plain = LineArrays(*map(to_plain, line._replace(plans=line.plans[base, NORMAL, 0])))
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
    mix = mean_mix(line.mixes)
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


def _task_counts(line: LineArrays, base: int) -> Array:
    """Return each station's number of tasks, plus one if it is never bypassed."""
    plan = line.plans[base, NORMAL, 0]
    counts = np.bincount(plan[plan != NONE], minlength=len(line.stations))
    return counts + line.stations["always_visited"]


def _base_loads(line: LineArrays, base: int) -> Array:
    """Return the work that a base plan gives to each station, as [models, stations]."""
    return plan_loads(line.tasks[:], line.plans[base, NORMAL, 0], len(line.stations))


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
