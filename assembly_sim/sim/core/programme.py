"""The average-cost dynamic programme of one component, solved by policy iteration.

The calendar is a ring of steps. In each, jobs are offered at random prices, one may be done, and
the component wears. A sweep backwards round the ring improves the policy, and gives the values at
the ring's start as a linear function of themselves, which one linear system then solves.
"""

from typing import NamedTuple

import numba
import numpy as np
from scipy.sparse import csr_array

from assembly_sim.model.records import Array
from assembly_sim.sim.core.machine_code import with_cache

MOST_SWEEPS, TOLERANCE = 30, 3e-4
NEARLY_ONE = 1 - 1e-10
"""A discount for each round, which keeps the system regular if some states are never left."""
Sparse = tuple[Array, Array, Array]
"""Where each row begins, and the column and value of each entry."""


class Programme(NamedTuple):
    moves: Array
    """[kinds of step, states, states] the chances with which wear moves the state."""
    costs: Array
    """[kinds of step, states] what that wear is expected to cost."""
    jobs: Array
    """[jobs, states, states] the chances with which a job moves it."""
    kinds: Array
    """[steps] the kind of each."""
    chances: Array
    """[steps, bands] of each band of prices. With the chance that is left, no job is offered."""
    prices: Array
    """[steps, jobs, bands], and infinite for a job that is not offered."""


class ProgrammeSolution(NamedTuple):
    cost: float
    """Of one round, in the long run."""
    values: Array
    """[states] what starting a round in each costs, more than starting it new."""
    worths: Array
    """[steps, jobs, states] what waiting costs more than a job that is free."""


def solve(
    programme: Programme, start: Array | None = None, is_long: bool = False
) -> ProgrammeSolution:
    """`start` may be the values of a like programme.

    If a round `is_long` beside a life, its end hardly bears on its start, and the sweeps alone
    settle the values. That is relative value iteration, and far quicker.
    """
    count, scale = programme.moves.shape[1], programme.costs.max()
    values, cost = np.zeros(count) if start is None else start, 0.0
    worths = np.empty((len(programme.kinds), len(programme.jobs), count))
    moves, jobs = _sparse(programme.moves), _sparse(programme.jobs)
    for _ in range(MOST_SWEEPS):
        old, linear = values, np.eye(count, 0 if is_long else count)
        linear = np.column_stack([linear, 0 * values, values])
        _sweep(moves, programme.costs, jobs, *programme[3:], linear, worths)
        if is_long:
            cost, values = linear[0, -1], linear[:, -1] - linear[0, -1]
        else:
            system = np.eye(count) - NEARLY_ONE * linear[:, :count]
            system[:, 0] = 1
            values = np.linalg.solve(system, linear[:, count])
            cost, values[0] = values[0], 0
        if abs(values - old).max() <= TOLERANCE * (abs(values).max() + scale):
            break
    return ProgrammeSolution(float(cost), values, worths)


def _sparse(matrices: Array) -> Sparse:
    """The rows of all the matrices, one after another."""
    rows = csr_array(matrices.reshape(-1, matrices.shape[-1]))
    return rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data


@with_cache
@numba.njit(nogil=True)
def _sweep(
    moves: Sparse,
    costs: Array,
    jobs: Sparse,
    kinds: Array,
    chances: Array,
    prices: Array,
    linear: Array,
    worths: Array,
) -> None:
    """Takes `linear` from the ring's end to its start, and fills `worths`.

    A state's row holds the chance of each state at the ring's end, if those are wanted; the cost
    until then; and its value, by which the policy is chosen.
    """
    count, width = linear.shape
    waited, taken = np.zeros((count, width)), np.zeros(prices.shape[1])
    for t in range(len(kinds) - 1, -1, -1):
        for x in range(count):
            for z in range(width):
                waited[x, z] = costs[kinds[t], x] * (z >= width - 2)
            _add_mixture(waited, x, 1.0, moves, kinds[t] * count + x, linear)
        for x in range(count):
            paid, left = 0.0, 1.0
            for a in range(len(taken)):
                taken[a], worths[t, a, x] = 0, waited[x, width - 1]
                for entry in range(jobs[0][a * count + x], jobs[0][a * count + x + 1]):
                    worths[t, a, x] -= jobs[2][entry] * waited[jobs[1][entry], width - 1]
            for band in range(chances.shape[1]):
                best, most = -1, 0.0
                for a in range(len(taken)):
                    if worths[t, a, x] - prices[t, a, band] > most:
                        best, most = a, worths[t, a, x] - prices[t, a, band]
                if best >= 0:
                    taken[best] += chances[t, band]
                    left -= chances[t, band]
                    paid += chances[t, band] * prices[t, best, band]
            for z in range(width):
                linear[x, z] = left * waited[x, z] + paid * (z >= width - 2)
            for a in range(len(taken)):
                if taken[a]:
                    _add_mixture(linear, x, taken[a], jobs, a * count + x, waited)


@numba.njit(inline="always")
def _add_mixture(
    totals: Array, x: int, weight: float, chances: Sparse, row: int, parts: Array
) -> None:
    for entry in range(chances[0][row], chances[0][row + 1]):
        share, y = weight * chances[2][entry], chances[1][entry]
        for z in range(totals.shape[1]):
            totals[x, z] += share * parts[y, z]
