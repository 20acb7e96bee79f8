"""The balance of a whole line: each model's tasks, given to named stations."""

import math
from dataclasses import dataclass

from assembly_sim.balancing.balancer import balanced
from assembly_sim.balancing.room import PlacedTasks, shortest_shared_cycle
from assembly_sim.model.graph import graph_of
from assembly_sim.model.spec import Line


@dataclass(frozen=True)
class Assignment:
    """An Assignment is one model's balance. Its tasks are in an order that respects precedence."""

    homes: dict[str, str]
    times: dict[str, float]
    loads: dict[str, float]
    """The work on each machine of a station, by the station's name."""
    proven: bool
    """Whether it is proven that no balance has a shorter cycle time."""
    machines: dict[str, int]
    shared_cycle_time: float
    """The shortest cycle that the stations could reach by taking turns at tasks."""

    @property
    def cycle_time(self) -> float:
        """The largest load on any machine."""
        return max(self.loads.values())

    @property
    def efficiency(self) -> float:
        """The share of the machines' time that is work."""
        return sum(self.times.values()) / (self.cycle_time * sum(self.machines.values()))

    def tasks_at(self, station: str) -> list[str]:
        """Return a station's tasks, in an order in which they can be done."""
        return [task for task, home in self.homes.items() if home == station]


def assign(line: Line, model: str, effort: float) -> Assignment:
    """Return a model's best balance found that keeps the stated homes and eligible stations.

    The search is cached on disk. Raise InputError if no balance keeps them.
    """
    graph = graph_of(line, model)
    names = [station.name for station in line.stations]
    places, proven = balanced(graph, effort)
    homes = {task: names[home] for task, home in zip(graph.names, places, strict=True)}
    times = dict(zip(graph.names, graph.times, strict=True))
    machines = dict(zip(names, graph.machines, strict=True))
    loads = {}
    for name, count in machines.items():
        work = math.fsum(times[task] for task in homes if homes[task] == name)
        loads[name] = float(f"{work / count:.12g}")  # so that 0.1 + 0.2 is 0.3
    shared_cycle = shortest_shared_cycle([PlacedTasks(graph, places, places)])
    return Assignment(homes, times, loads, proven, machines, float(f"{shared_cycle:.9g}"))
