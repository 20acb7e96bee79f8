"""The best maintenance policy of a Markov line, by relative value iteration."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.policies.exact.chain import Cells, LineChain
from assembly_sim.support.errors import InputError

TOLERANCE = 1e-9
"""On the gap between the bounds on the optimum, as a share of the largest flow of money."""
MOST_SWEEPS = 300_000


@dataclass(frozen=True)
class Solution:
    optimum: float
    run_to_failure: float
    states: int
    policy: dict[Cells, Cells]
    """For each situation in which a planned job should start, the line once it has."""


class _Numbering(dict[Cells, int]):
    def __init__(self) -> None:
        self.order: list[Cells] = []

    def __missing__(self, cells: Cells) -> int:
        self[cells] = len(self.order)
        self.order.append(cells)
        return self[cells]


def solve(line: Line) -> Solution:
    process = _Process(LineChain(line))
    optimum, worths = process.iterate(process.profits)
    # Of the choices that only repair, the first: stations are repaired in flow order.
    places = np.where(process.planned, len(process.planned), np.arange(len(process.planned)))
    repairs_only = np.full(len(places), -np.inf)
    repairs_only[np.minimum.reduceat(places, process.firsts)] = 0
    return Solution(
        optimum, process.iterate(repairs_only)[0], len(process.states), process.best(worths)
    )


class _Process:
    """Time passes in *states*. An event leads to a *situation*, whose choices lead to states."""

    def __init__(self, chain: LineChain) -> None:
        self.states, self.situations = _Numbering(), _Numbering()
        events: list[tuple[float, int, int, float]] = []
        choices: list[tuple[int, float, int, bool]] = []
        self.states[chain.moved(chain.start)]
        for number, state in enumerate(self.states.order):  # which grows meanwhile
            for rate, profit, situation in chain.events(state):
                known = situation in self.situations
                events.append((rate, number, self.situations[situation], profit))
                if not known:
                    choices += [
                        (
                            self.situations[situation],
                            gain,
                            self.states[after],
                            chain.is_planned(situation, after),
                        )
                        for gain, after in chain.choices(situation)
                    ]
        rates, sources, targets, profits = map(np.array, zip(*events, strict=True))
        owners, self.profits, self.results, self.planned = map(np.array, zip(*choices, strict=True))
        self.firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        self.rates = sparse.csr_array((rates, (sources, targets)))
        self.leaving = self.rates.sum(axis=1)
        self.income = np.bincount(sources, rates * profits)

    def iterate(self, profits: Array) -> tuple[float, Array]:
        """The best profit rate, and the worth of every choice."""
        values, pace = np.zeros(len(self.states)), 1.05 * self.leaving.max()
        scale = np.abs(self.income).max() + pace * np.abs(self.profits).max()
        for _ in range(MOST_SWEEPS):
            worths = profits + values[self.results]
            best = np.maximum.reduceat(worths, self.firsts)
            rates = self.income + self.rates @ best - self.leaving * values
            if np.ptp(rates) <= TOLERANCE * scale:
                return float(rates.max() + rates.min()) / 2, worths
            values += (rates - rates[0]) / pace
        raise InputError(
            f"the solver did not settle: the best rate lies between {rates.min():.6g} and "
            f"{rates.max():.6g}. The line's slowest and fastest times are too far apart"
        )

    def best(self, worths: Array) -> dict[Cells, Cells]:
        policy = {}
        for situation, choices in zip(
            self.situations.order, np.split(np.arange(len(worths)), self.firsts[1:]), strict=True
        ):
            choice = choices[worths[choices].argmax()]
            if self.planned[choice]:
                policy[situation] = self.states.order[self.results[choice]]
        return policy
