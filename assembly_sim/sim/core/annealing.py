"""Local search for a plan that has even loads and lies few moves from another."""

import numba
import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.sim.core.machine_code import with_cache

STEPS_PER_TASK = 1500
ROUNDS = 4
HOT, COLD = 0.05, 0.0005
"""Temperatures, as shares of the cycle time."""


def anneal(
    costs: Array,
    neighbours: Array,
    first: Array,
    last: Array,
    start: Array,
    origin: Array,
    move_penalty: float,
) -> Array:
    """Improve the valid plan `start`, and return each task's station.

    It minimises a smooth maximum of the loads plus `move_penalty` for each task away from `origin`.
    `costs[t, s]` is the load, in cycle times, that task t puts on station s; infinite where it may
    not go. `neighbours[t]` holds t's predecessors and successors, padded with -1.
    """
    generator = np.random.default_rng(0)
    movable = np.flatnonzero(first < last)
    best, best_score = start.copy(), np.inf
    for _ in range(ROUNDS if len(movable) else 0):
        plan = start.copy()
        picks = generator.choice(movable, STEPS_PER_TASK * len(movable))
        chances = generator.random((len(picks), 2))
        room = start.copy(), plan, np.zeros(costs.shape[1])
        score = _cool(costs, neighbours, first, last, *room, origin, move_penalty, picks, chances)
        if score < best_score - 1e-9:
            best, best_score = plan, score
    return best


@with_cache
@numba.njit
def _cool(
    costs: Array,
    neighbours: Array,
    first: Array,
    last: Array,
    plan: Array,
    best: Array,
    loads: Array,
    origin: Array,
    move_penalty: float,
    picks: Array,
    chances: Array,
) -> float:
    """Cools `plan` once, leaves the best that it saw in `best`, and returns its score.

    `best` starts as a copy of the plan, and `loads` as zeros.
    """
    powers, moves = 0.0, 0
    for task in range(len(plan)):
        loads[plan[task]] += costs[task, plan[task]]
        moves += plan[task] != origin[task]
    for load in loads:
        powers += load**16
    score = best_score = powers ** (1 / 16) + move_penalty * moves
    temperature, cooling = HOT, (COLD / HOT) ** (1 / len(picks))
    for step, task in enumerate(picks):
        temperature *= cooling
        low, high = first[task], last[task]
        for other in neighbours[task]:
            if other < 0:
                break
            if other < task:
                low = max(low, plan[other])
            else:
                high = min(high, plan[other])
        source, target = plan[task], low + int(chances[step, 0] * (high - low + 1))
        if target == source or costs[task, target] == np.inf:
            continue
        lighter, heavier = loads[source] - costs[task, source], loads[target] + costs[task, target]
        powers = lighter**16 + heavier**16
        for s in range(len(loads)):
            if s != source and s != target:
                powers += loads[s] ** 16
        now_moved = moves + (target != origin[task]) - (source != origin[task])
        trial = powers ** (1 / 16) + move_penalty * now_moved
        if trial - score <= -temperature * np.log(1 - chances[step, 1]):
            plan[task], loads[source], loads[target] = target, lighter, heavier
            moves, score = now_moved, trial
            if score < best_score - 1e-9:
                best_score = score
                for t in range(len(plan)):  # a slice would take seconds more to compile
                    best[t] = plan[t]
    return best_score
