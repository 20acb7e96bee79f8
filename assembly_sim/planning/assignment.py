"""The balance of a whole line: each model's tasks, given to named stations."""

import math
from dataclasses import dataclass

from assembly_sim.line.graph import graph_of
from assembly_sim.line.spec import Line
from assembly_sim.planning.balancing import balance


@dataclass(frozen=True)
class Assignment:
    """One model's balance. Tasks are in an order that respects precedence."""

    homes: dict[str, str]
    times: dict[str, float]
    loads: dict[str, float]
    proven: bool

    @property
    def cycle_time(self) -> float:
        """The largest load."""
        return max(self.loads.values())

    @property
    def efficiency(self) -> float:
        """The share of the stations' time that is work."""
        return sum(self.loads.values()) / (self.cycle_time * len(self.loads))

    def tasks_at(self, station: str) -> list[str]:
        """A station's tasks, in an order in which they can be done."""
        return [task for task, home in self.homes.items() if home == station]


def assign(line: Line, model: str, effort: float) -> Assignment:
    """The best balance found that keeps the homes and eligible stretches which the line states."""
    graph, names = graph_of(line, model), [station.name for station in line.stations]
    first, last = graph.stretches_at_home()
    found = balance(graph.times, graph.arcs, len(names), first, last, effort)
    homes = {task: names[home] for task, home in zip(graph.names, found.stations, strict=True)}
    times = dict(zip(graph.names, graph.times, strict=True))
    sums = (math.fsum(times[task] for task in homes if homes[task] == name) for name in names)
    loads = [float(f"{load:.12g}") for load in sums]  # so that 0.1 + 0.2 reads 0.3
    return Assignment(homes, times, dict(zip(names, loads, strict=True)), found.proven)
