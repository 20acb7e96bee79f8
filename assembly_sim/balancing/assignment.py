"""The balance of a whole line: each model's tasks, given to named stations."""

import math
from dataclasses import dataclass

from assembly_sim.balancing.balancer import balanced
from assembly_sim.model.graph import graph_of
from assembly_sim.model.spec import Line


@dataclass(frozen=True)
class Assignment:
    """One model's balance. Tasks are in an order that respects precedence."""

    homes: dict[str, str]
    times: dict[str, float]
    loads: dict[str, float]
    """On each of a station's machines."""
    proven: bool
    machines: dict[str, int]

    @property
    def cycle_time(self) -> float:
        """The largest load."""
        return max(self.loads.values())

    @property
    def efficiency(self) -> float:
        """The share of the machines' time that is work."""
        return sum(self.times.values()) / (self.cycle_time * sum(self.machines.values()))

    def tasks_at(self, station: str) -> list[str]:
        """A station's tasks, in an order in which they can be done."""
        return [task for task, home in self.homes.items() if home == station]


def assign(line: Line, model: str, effort: float) -> Assignment:
    """The best balance found that keeps the homes and eligible stretches which the line states."""
    graph, names = graph_of(line, model), [station.name for station in line.stations]
    places, proven = balanced(graph, effort)
    homes = {task: names[home] for task, home in zip(graph.names, places, strict=True)}
    times = dict(zip(graph.names, graph.times, strict=True))
    sums = (math.fsum(times[task] for task in homes if homes[task] == name) for name in names)
    shared = zip(names, sums, graph.machines, strict=True)
    loads = {
        name: float(f"{work / count:.12g}") for name, work, count in shared
    }  # 0.1 + 0.2 is 0.3
    return Assignment(homes, times, loads, proven, dict(zip(names, graph.machines, strict=True)))
