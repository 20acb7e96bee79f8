"""The room for sharing: the shortest cycle that splitting tasks between stations could reach.

It comes from a linear programme. Each variable is the share of a model's parts that have had a task
once they leave a station. That share never falls along the line, and is at least as large for each
predecessor of the task. The programme ignores buffers, stops and the cost of moves, so no policy
reaches its cycle.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from assembly_sim.model.graph import TaskGraph

REACH = 3
"""The most stations by which a task may stray. It keeps the programme as small as the line."""
LEAST_ROOM = 0.0005
"""The least gain in output that counts as room."""


class PlacedTasks(NamedTuple):
    """PlacedTasks are one model's tasks, with their homes and their stations in a fixed balance."""

    graph: TaskGraph
    homes: Sequence[int]
    stations: Sequence[int]
    share: float = 1
    """The model's share of all parts."""


def shortest_shared_cycle(models: Sequence[PlacedTasks], away_factor: float = 1) -> float:
    """Return the shortest mean cycle with split tasks, which take longer by `away_factor` away."""
    machines = models[0].graph.machines
    unit = max(max(model.graph.times) for model in models) or 1.0
    # Variable 0 is the cycle, and the first rows hold each station's load below it.
    lowest = [0.0]
    entries = [(s, 0, -1.0) for s in range(len(machines))]
    orders: list[tuple[int, int]] = []  # the first variable of each pair is at most the second
    for graph, homes, stations, share in models:
        variable_of: dict[tuple[int, int], int] = {}
        for t, time in enumerate(graph.times):
            places = _places_near(graph, t, stations[t])
            for s in places:
                variable = variable_of[t, s] = len(lowest)
                lowest.append(float(s == places[-1]))
                load = share * time / unit * (1 if s == homes[t] else away_factor) / machines[s]
                entries.append((s, variable, load))
                if s != places[0]:
                    entries.append((s, variable - 1, -load))
                    orders.append((variable - 1, variable))
        for before, after in graph.arcs:
            for s in _places_near(graph, after, stations[after]):
                if (before, s) in variable_of:
                    orders.append((variable_of[after, s], variable_of[before, s]))
    for row, (smaller, larger) in enumerate(orders, len(machines)):
        entries += [(row, smaller, 1.0), (row, larger, -1.0)]

    rows, variables, values = zip(*entries, strict=True)
    shape = len(machines) + len(orders), len(lowest)
    matrix = sparse.coo_array((values, (rows, variables)), shape)
    bounds = [(0, None), *((low, 1) for low in lowest[1:])]
    costs = np.arange(len(lowest)) == 0
    solution = linprog(costs, matrix, np.zeros(shape[0]), bounds=bounds, method="highs-ipm")
    return float(solution.fun * unit)


def _places_near(graph: TaskGraph, t: int, station: int) -> list[int]:
    """Return the stations that may do task t, up to `REACH` from `station` along its branch."""
    eligible = range(graph.first[t], graph.last[t] + 1)
    places = [s for s in eligible if graph.branches[s] == graph.branches[station]]
    here = places.index(station)
    return places[max(0, here - REACH) : here + REACH + 1]
