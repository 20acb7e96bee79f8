"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983) of a plan's loads.

It looks for a plan that has even loads and lies few moves from another. A step tries a random task
at a random station that precedence allows, and the temperature falls geometrically.
"""

import numba
import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.sim.core.machine_code import with_cache

STEPS_PER_TASK = 1500
ROUNDS = 4
HOT, COLD = 0.05, 0.0005
"""The first and the last temperature of a round, as shares of the cycle time."""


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
    not go. `neighbours[t]` holds t's predecessors and successors, padded with -1, and `first[t]`
    and `last[t]` bound its station.
    """
    generator = np.random.default_rng(0)
    movable = np.flatnonzero(first < last)
    best, best_score = start.copy(), np.inf
    for _ in range(ROUNDS if len(movable) else 0):
        picks = generator.choice(movable, STEPS_PER_TASK * len(movable))
        draws = generator.random((len(picks), 2))
        round_best = start.copy()
        scratch = start.copy(), round_best, np.zeros(costs.shape[1])
        score = _cool(costs, neighbours, first, last, *scratch, origin, move_penalty, picks, draws)
        if score < best_score - 1e-9:
            best, best_score = round_best, score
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
    draws: Array,
) -> float:
    """Anneal `plan` for one round, leave the best plan met in `best`, and return its score.

    `best` starts as a copy of the plan, and `loads` as zeros. Each step has a task in `picks`, and
    two uniform `draws`: one for the task's new station, and one for accepting the move.
    """
    moves = 0
    for task in range(len(plan)):
        loads[plan[task]] += costs[task, plan[task]]
        moves += plan[task] != origin[task]
    powers = 0.0  # the smooth maximum is the 16-norm of the loads
    for load in loads:
        powers += load**16
    score = best_score = powers ** (1 / 16) + move_penalty * moves
    temperature, cooling = HOT, (COLD / HOT) ** (1 / len(picks))
    for step, task in enumerate(picks):
        temperature *= cooling
        low, high = first[task], last[task]
        for neighbour in neighbours[task]:
            if neighbour < 0:
                break
            if neighbour < task:  # tasks are numbered in order of precedence
                low = max(low, plan[neighbour])
            else:
                high = min(high, plan[neighbour])
        source, target = plan[task], low + int(draws[step, 0] * (high - low + 1))
        if target == source or costs[task, target] == np.inf:
            continue
        lighter, heavier = loads[source] - costs[task, source], loads[target] + costs[task, target]
        powers = lighter**16 + heavier**16
        for s in range(len(loads)):
            if s != source and s != target:
                powers += loads[s] ** 16
        trial_moves = moves + (target != origin[task]) - (source != origin[task])
        trial_score = powers ** (1 / 16) + move_penalty * trial_moves
        if trial_score - score <= -temperature * np.log(1 - draws[step, 1]):
            plan[task] = target
            loads[source], loads[target] = lighter, heavier
            moves, score = trial_moves, trial_score
            if score < best_score - 1e-9:
                best_score = score
                for t in range(len(plan)):  # a slice would take seconds more to compile
                    best[t] = plan[t]
    return best_score
