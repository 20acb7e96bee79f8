"""The best maintenance policy of a Markov line, by relative value iteration.

The reachable states are listed, and the process is uniformised. Each sweep bounds the best profit
rate from both sides, and the iteration stops when the bounds meet (Puterman, 1994).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.policies.exact.chain import Cells, LineChain
from assembly_sim.support.errors import InputError

TOLERANCE = 1e-9
"""The gap allowed between the optimum's bounds, as a share of the largest flow of money."""
MOST_SWEEPS = 300_000


@dataclass(frozen=True)
class Solution:
    """A Solution holds the best policy, its profit rate, and the rate of running to failure."""

    optimum: float
    run_to_failure: float
    states: int
    policy: dict[Cells, Cells]
    """For each situation in which a planned job should start, the line once it has."""


class _Numbering(dict[Cells, int]):
    """A _Numbering gives each key the next number when it is first looked up."""

    def __init__(self) -> None:
        self.order: list[Cells] = []

    def __missing__(self, cells: Cells) -> int:
        self[cells] = len(self.order)
        self.order.append(cells)
        return self[cells]


def solve(line: Line) -> Solution:
    """Return the line's best policy. Raise InputError if the line cannot be solved exactly."""
    process = _DecisionProcess(LineChain(line))
    optimum, choice_values = process.iterate(process.profits)
    run_to_failure, _ = process.iterate(process.profits_without_planned_jobs())
    policy = process.best_policy(choice_values)
    return Solution(optimum, run_to_failure, len(process.states), policy)


class _DecisionProcess:
    """A _DecisionProcess holds all that is reachable in a `LineChain`, as arrays.

    Time passes in *states*. An event leads to a *situation*, whose choices lead to states. The
    choices of a situation lie together, from its entry in `first_choices` on.
    """

    def __init__(self, chain: LineChain) -> None:
        """Number all that can be reached from the empty line, and tabulate rates and profits."""
        self.states, self.situations = _Numbering(), _Numbering()
        events: list[tuple[float, int, int, float]] = []
        choices: list[tuple[int, float, int, bool]] = []
        self.states[chain.move_parts(chain.start)]  # the look-up numbers the first state
        for source, state in enumerate(self.states.order):  # which grows meanwhile
            for rate, profit, situation in chain.events(state):
                is_new = situation not in self.situations
                target = self.situations[situation]
                events.append((rate, source, target, profit))
                if is_new:
                    for gain, after in chain.choices(situation):
                        is_planned = chain.is_planned(situation, after)
                        choices.append((target, gain, self.states[after], is_planned))
        rates, sources, targets, profits = map(np.array, zip(*events, strict=True))
        owners, self.profits, self.results, self.planned = map(np.array, zip(*choices, strict=True))
        self.first_choices = np.flatnonzero(np.diff(owners, prepend=-1))
        self.rates = sparse.csr_array((rates, (sources, targets)))
        self.leaving_rates = self.rates.sum(axis=1)
        self.income = np.bincount(sources, rates * profits)

    def profits_without_planned_jobs(self) -> Array:
        """Return choices' profits that rule out all but each situation's first unplanned choice.

        That choice repairs the stations in the order of the flow.
        """
        count = len(self.planned)
        unplanned = np.where(self.planned, count, np.arange(count))
        profits = np.full(count, -np.inf)
        profits[np.minimum.reduceat(unplanned, self.first_choices)] = 0
        return profits

    def iterate(self, profits: Array) -> tuple[float, Array]:
        """Return the best profit rate if the choices earn `profits`, and each choice's value.

        Raise InputError if the iteration does not converge.
        """
        values = np.zeros(len(self.states))
        uniform_rate = 1.05 * self.leaving_rates.max()  # the margin keeps the chain aperiodic
        scale = np.abs(self.income).max() + uniform_rate * np.abs(self.profits).max()
        for _ in range(MOST_SWEEPS):
            choice_values = profits + values[self.results]
            best = np.maximum.reduceat(choice_values, self.first_choices)
            gains = self.income + self.rates @ best - self.leaving_rates * values
            if np.ptp(gains) <= TOLERANCE * scale:
                return float(gains.max() + gains.min()) / 2, choice_values
            values += (gains - gains[0]) / uniform_rate
        raise InputError(
            f"the solver did not settle: the best rate lies between {gains.min():.6g} and "
            f"{gains.max():.6g}. The line's slowest and fastest times are too far apart"
        )

    def best_policy(self, choice_values: Array) -> dict[Cells, Cells]:
        """Return the result of each situation's best choice, where that starts a planned job."""
        policy = {}
        by_situation = np.split(np.arange(len(choice_values)), self.first_choices[1:])
        for situation, choices in zip(self.situations.order, by_situation, strict=True):
            choice = choices[choice_values[choices].argmax()]
            if self.planned[choice]:
                policy[situation] = self.states.order[self.results[choice]]
        return policy
