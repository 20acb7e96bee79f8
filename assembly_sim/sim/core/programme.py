"""The average-cost dynamic programme of one component, solved by policy iteration (Howard, 1960).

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

MOST_SWEEPS = 30
TOLERANCE = 3e-4
"""The relative change in the values at which the sweeps stop."""
NEARLY_ONE = 1 - 1e-10
"""A discount for each round, which keeps the system regular if some states are never left."""
Sparse = tuple[Array, Array, Array]
"""A sparse matrix: where each row begins, and the column and value of each entry."""


class Programme(NamedTuple):
    """A Programme holds how a component wears round a ring of steps, and the jobs on offer."""

    moves: Array
    """The chances with which wear moves the state, [kinds of step, states, states]."""
    costs: Array
    """The expected cost of a step's wear, [kinds of step, states]."""
    jobs: Array
    """The chances with which a job moves the state, [jobs, states, states]."""
    kinds: Array
    """The kind of each step."""
    chances: Array
    """The chance of each band of prices, [steps, bands]. With the rest, no job is offered."""
    prices: Array
    """The jobs' prices, [steps, jobs, bands]; infinite for a job that is not offered."""


class ProgrammeSolution(NamedTuple):
    """A ProgrammeSolution holds the costs and the worths under a programme's best policy."""

    cost: float
    """The cost of one round of the ring, in the long run."""
    values: Array
    """How much more it costs to start a round in each state than to start it new."""
    worths: Array
    """How much more waiting costs than a job that is free, [steps, jobs, states]."""


def solve(
    programme: Programme, start: Array | None = None, is_long: bool = False
) -> ProgrammeSolution:
    """Solve the programme. `start` may give the values of a like programme to start from.

    If a round `is_long` beside a life, its end hardly bears on its start, and the sweeps alone
    settle the values. That is relative value iteration, and far quicker.
    """
    states = programme.moves.shape[1]
    scale = programme.costs.max()
    values = np.zeros(states) if start is None else start
    cost = 0.0
    worths = np.empty((len(programme.kinds), len(programme.jobs), states))
    moves, jobs = _sparse_rows(programme.moves), _sparse_rows(programme.jobs)
    steps = programme.kinds, programme.chances, programme.prices
    for _ in range(MOST_SWEEPS):
        old_values = values
        end_chances = np.eye(states, 0 if is_long else states)
        to_go = np.column_stack([end_chances, 0 * values, values])
        _sweep(moves, programme.costs, jobs, *steps, to_go, worths)
        if is_long:
            cost = to_go[0, -1]
            values = to_go[:, -1] - cost
        else:
            # The value of a new component is 0, so its unknown is free to hold the round's cost.
            system = np.eye(states) - NEARLY_ONE * to_go[:, :states]
            system[:, 0] = 1
            values = np.linalg.solve(system, to_go[:, states])
            cost = values[0]
            values[0] = 0
        if abs(values - old_values).max() <= TOLERANCE * (abs(values).max() + scale):
            break
    return ProgrammeSolution(float(cost), values, worths)


def _sparse_rows(matrices: Array) -> Sparse:
    """Return the rows of all the matrices, one after another, as one sparse matrix."""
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
    to_go: Array,
    worths: Array,
) -> None:
    """Take `to_go` from the ring's end back to its start with the best jobs, and fill `worths`.

    A state's row of `to_go` holds the chance of each state at the ring's end, if those are wanted;
    the cost until then; and its value, by which the policy is chosen.
    """
    states, width = to_go.shape
    cost_column, value_column = width - 2, width - 1
    row_starts, targets, target_chances = jobs
    waited = np.zeros((states, width))  # `to_go` if no job is done in this step
    job_chances = np.zeros(prices.shape[1])
    for t in range(len(kinds) - 1, -1, -1):
        for state in range(states):
            for column in range(width):
                waited[state, column] = costs[kinds[t], state] * (column >= cost_column)
            _add_mixture(waited, state, 1.0, moves, kinds[t] * states + state, to_go)
        for state in range(states):
            for j in range(len(job_chances)):
                job_chances[j] = 0
                worth = waited[state, value_column]
                row = j * states + state
                for entry in range(row_starts[row], row_starts[row + 1]):
                    worth -= target_chances[entry] * waited[targets[entry], value_column]
                worths[t, j, state] = worth
            paid = 0.0
            wait_chance = 1.0
            for band in range(chances.shape[1]):
                best_job, best_gain = -1, 0.0
                for j in range(len(job_chances)):
                    gain = worths[t, j, state] - prices[t, j, band]
                    if gain > best_gain:
                        best_job, best_gain = j, gain
                if best_job >= 0:
                    job_chances[best_job] += chances[t, band]
                    wait_chance -= chances[t, band]
                    paid += chances[t, band] * prices[t, best_job, band]
            for column in range(width):
                money = paid * (column >= cost_column)
                to_go[state, column] = wait_chance * waited[state, column] + money
            for j in range(len(job_chances)):
                if job_chances[j]:
                    _add_mixture(to_go, state, job_chances[j], jobs, j * states + state, waited)


@numba.njit(inline="always")
def _add_mixture(
    totals: Array, state: int, weight: float, chances: Sparse, row: int, outcomes: Array
) -> None:
    """Add `weight * chances[row] @ outcomes` to `totals[state]`."""
    row_starts, targets, target_chances = chances
    for entry in range(row_starts[row], row_starts[row + 1]):
        share, target = weight * target_chances[entry], targets[entry]
        for column in range(totals.shape[1]):
            totals[state, column] += share * outcomes[target, column]
