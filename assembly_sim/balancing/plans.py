"""The plans on offer: home, best balance, and ways to cover or relieve each station.

Each is found by simulated annealing, which evens the loads and charges for every task that moves.
They depend on the tasks and the away factor alone, so other costs or lives need no new search.
"""

from dataclasses import astuple, dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from assembly_sim.balancing.balancer import balance, home_of
from assembly_sim.model import limits
from assembly_sim.model.arrays import arrays_of
from assembly_sim.model.graph import TaskGraph, graph_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import EASE, NORMAL, VARIANTS, Variant
from assembly_sim.support.cache import cached, source_digest
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import SILENT, Progress

TRIED = (*VARIANTS.values(), *(VARIANTS[EASE]._replace(weight=w) for w in (1.15, 1.25)))
"""The variants that are searched for, and then two firmer eases. Where tasks are too coarse for the
plain ease to move any, a firmer one takes its place."""
BALANCE_MOVE_PENALTY = 0.001
WORTHWHILE = 0.01
"""The share of the cycle time that another balance must save to be offered."""
SOURCES = ("balancing/*.py", "sim/core/annealing.py", "model/variants.py")
"""The source files on which cached plans depend."""


def planned_arrays(line: Line, progress: Progress = SILENT) -> LineArrays:
    """Find the line's plans, and return its arrays with them.

    The plans are cached on disk. Raise InputError if they would be too large.
    """
    graphs = _checked_graphs(line)
    plans = plans_of(graphs, len(line.stations), line.reassignment.away_factor, progress)
    return arrays_of(line, plans)


def home_arrays(line: Line) -> LineArrays:
    """Return the line's arrays with home as the only plan, which spares the search for others.

    Raise InputError if the table of plans would be too large.
    """
    graphs = _checked_graphs(line)
    plans = _blank_plans(graphs, len(line.stations), len(VARIANTS))
    for model, graph in enumerate(graphs):
        plans[..., model, : len(graph.times)] = home_of(graph)
    return arrays_of(line, plans)


def _checked_graphs(line: Line) -> list[TaskGraph]:
    """Return each model's task graph, or raise InputError if the plans would be too large."""
    size = len(line.stations) * len(line.models) * len(line.tasks or line.stations)
    if size > limits.PLAN_ENTRIES:
        raise InputError(
            f"{line.name}: stations times models times tasks is {size:,}, and the limit for a "
            f"simulation is {limits.PLAN_ENTRIES:,}. Merge tasks, or models that are alike"
        )
    return [graph_of(line, model) for model in line.models]


def _blank_plans(graphs: list[TaskGraph], stations: int, variants: int) -> Array:
    """Return an array of -1, as [bases, 1 + variants, stations, models, tasks]."""
    longest = max(len(graph.times) for graph in graphs)
    return np.full((2, 1 + variants, stations, len(graphs), longest), -1, np.int16)


def plans_of(
    graphs: list[TaskGraph], stations: int, away_factor: float, progress: Progress
) -> Array:
    """Return each task's station in every plan, as [bases, variants, stations, models, tasks].

    The bases are home and best balance, and a variant covers or relieves one station. `[base,
    NORMAL, s]` is the base itself, and so is any variant that eligibility rules out. A task takes
    `away_factor` times as long away from home. The plans are cached on disk.
    """
    plans = _blank_plans(graphs, stations, len(TRIED))
    for model, graph in enumerate(graphs):
        stage = "Finding plans"
        if len(graphs) > 1:
            stage += f" for model {model + 1} of {len(graphs)}"
        for tasks, places, part in graph.by_branch():
            key = [astuple(part), away_factor, source_digest(*SOURCES)]
            search = partial(_branch_plans, stage, part, len(places), away_factor, progress)
            branch_plans = np.take(places, cached("plans", key, search))
            # The variants of stations on other branches leave these tasks at their base.
            plans[..., model, tasks] = branch_plans[:, :1, :1]
            plans[:, :, np.c_[places], model, tasks] = branch_plans
    for firmer in range(EASE + 1, 1 + len(TRIED)):
        moves_nothing = (plans[:, EASE] == plans[:, NORMAL]).all(axis=(-1, -2))
        plans[:, EASE][moves_nothing] = plans[:, firmer][moves_nothing]
    return plans[:, : EASE + 1].copy()


def _branch_plans(
    stage: str, graph: TaskGraph, stations: int, away_factor: float, progress: Progress
) -> list[Any]:
    """Return one model's plans on one branch, as nested lists [bases, variants, stations, tasks].

    The bases are home and the best balance, or only home if that is the best. A variant covers or
    relieves one station. Progress is reported under the name `stage`.
    """
    progress.begin(stage)
    planner = _Planner(graph, stations, away_factor)
    best = planner.best_balance()
    bases = [planner.home] if best is planner.home else [planner.home, best]
    progress.begin(stage, len(bases) * stations)
    plans = np.empty((len(bases), 1 + len(TRIED), stations, len(best)), int)
    for done, ((number, base), s) in enumerate(product(enumerate(bases), range(stations)), 1):
        plans[number, :, s] = [base, *(planner.lighten(base, s, variant) for variant in TRIED)]
        progress.reach(done)
    return plans.tolist()


@dataclass
class _Planner:
    """A _Planner finds the best balance and the variants of one model's tasks on one branch.

    `costs` [tasks, stations] is the load that a task puts on a station, in cycle times at home.
    """

    graph: TaskGraph
    stations: int
    away_factor: float

    def __post_init__(self) -> None:
        """Find each task's home, its `costs`, and its neighbours in precedence, padded with -1."""
        self.home = np.array(home_of(self.graph))
        self.first, self.last = np.array(self.graph.first), np.array(self.graph.last)
        times = np.array(self.graph.times)
        at_home = self.home[:, None] == np.arange(self.stations)
        cycle = (np.bincount(self.home, times, self.stations) / self.graph.machines).max()
        # Rounded, so that the search runs alike in any time unit.
        factors = np.where(at_home, 1, self.away_factor) / self.graph.machines
        self.costs = (times[:, None] / cycle * factors).round(9)
        linked = self.graph.neighbours()
        width = max(1, *map(len, linked))
        self.neighbours = np.array([row + [-1] * (width - len(row)) for row in linked])

    def best_balance(self) -> Array:
        """Return the best balance, whatever homes are stated, or `home` if that saves little."""
        if all(pin is None for pin in self.graph.pins) or (self.first == self.last).all():
            return self.home
        graph = self.graph
        fresh = balance(
            graph.times, graph.arcs, self.stations, graph.first, graph.last, machines=graph.machines
        ).stations
        candidates = [
            self.search(self.costs, self.first, self.last, start, self.home, BALANCE_MOVE_PENALTY)
            for start in (self.home, np.array(fresh))
        ]
        best = min(candidates, key=self.cycle)
        return best if self.cycle(best) < (1 - WORTHWHILE) * self.cycle(self.home) else self.home

    def lighten(self, base: Array, station: int, variant: Variant) -> Array:
        """Return a plan that takes work off a station by moves near it, or `base` if none does."""
        low = max(0, station - variant.before)
        high = min(self.stations - 1, station + variant.after)
        near = (low <= base) & (base <= high)
        first = np.where(near, np.maximum(self.first, low), base)
        last = np.where(near, np.minimum(self.last, high), base)
        start = base.copy()
        here = base == station
        if variant.empties:
            if (first == last)[here].any() or self.graph.visited[station]:
                return base
            start[here] += np.where(first[here] < station, -1, 1)
        costs = self.costs / self.cycle(base)
        costs[:, :low] = costs[:, high + 1 :] = 0
        costs[:, station] = np.inf if variant.empties else variant.weight * costs[:, station]
        plan = self.search(costs, first, last, start, base, variant.move_penalty)
        return plan if (plan[here] != station).any() else base

    def search(
        self,
        costs: Array,
        first: Array,
        last: Array,
        start: Array,
        origin: Array,
        move_penalty: float,
    ) -> Array:
        """Return the plan `start` improved by annealing, with a penalty for moves from `origin`."""
        if (first == last).all():
            return start
        from assembly_sim.sim.core.annealing import anneal  # numba is slow to import

        return anneal(costs, self.neighbours, first, last, start, origin, move_penalty)

    def cycle(self, plan: Array) -> float:
        """Return a plan's cycle time, as a multiple of that at home."""
        return float(np.bincount(plan, self.costs[np.arange(len(plan)), plan]).max())
