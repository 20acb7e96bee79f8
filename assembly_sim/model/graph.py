"""Each model's own precedence graph: the tasks it has, in an order that respects precedence."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from assembly_sim.model.spec import Line, Task
from assembly_sim.model.topology import Tree, never_bypassed, tree_of


@dataclass(frozen=True)
class TaskGraph:
    """A TaskGraph holds one model's tasks, predecessors first. Stations count from 0."""

    names: tuple[str, ...]
    times: tuple[float, ...]
    arcs: tuple[tuple[int, int], ...]
    first: tuple[int, ...]
    """The earliest station that eligibility and precedence leave each task."""
    last: tuple[int, ...]
    """The latest station that eligibility and precedence leave each task."""
    pins: tuple[int | None, ...]
    """Each task's home station, if the line file states one."""
    machines: tuple[int, ...]
    """The number of machines at each station, which share its load."""
    branches: tuple[int, ...]
    """Each station's branch. A task stays on one, and `arcs` never link two branches."""
    visited: tuple[bool, ...]
    """Whether each station is one that is never bypassed."""

    def by_branch(self) -> Iterator[tuple[list[int], list[int], "TaskGraph"]]:
        """Yield the tasks, the stations and the subgraph of each branch that has tasks."""
        for branch in sorted({self.branches[s] for s in self.first}):
            tasks = [t for t, s in enumerate(self.first) if self.branches[s] == branch]
            stations = [s for s, its_branch in enumerate(self.branches) if its_branch == branch]
            yield tasks, stations, self._subgraph(tasks, stations)

    def _subgraph(self, tasks: list[int], stations: list[int]) -> "TaskGraph":
        """Return the graph of these tasks and stations, renumbered as a line of their own."""
        task = {t: number for number, t in enumerate(tasks)}
        station: dict[int | None, int] = {s: number for number, s in enumerate(stations)}
        return TaskGraph(
            names=tuple(self.names[t] for t in tasks),
            times=tuple(self.times[t] for t in tasks),
            arcs=tuple((task[a], task[b]) for a, b in self.arcs if a in task),
            first=tuple(station[self.first[t]] for t in tasks),
            last=tuple(station[self.last[t]] for t in tasks),
            pins=tuple(station.get(self.pins[t]) for t in tasks),
            machines=tuple(self.machines[s] for s in stations),
            branches=(0,) * len(stations),
            visited=tuple(self.visited[s] for s in stations),
        )

    def stretches_at_home(self) -> tuple[list[int], list[int]]:
        """Return each task's first and last station, which are both its home if one is stated."""
        first, last = list(self.first), list(self.last)
        for t, pin in enumerate(self.pins):
            if pin is not None:
                first[t] = last[t] = pin
        return first, last

    def neighbours(self) -> list[list[int]]:
        """Return each task's direct predecessors and successors."""
        linked: list[list[int]] = [[] for _ in self.times]
        for before, after in self.arcs:
            linked[before].append(after)
            linked[after].append(before)
        return linked


def graph_of(line: Line, model: str) -> TaskGraph:
    """Return one model's task graph. Order through a task that the model skips still holds.

    On a line without tasks, each station gets one task that cannot move.
    """
    if not line.tasks:
        return _fixed_graph(line, model)
    station_numbers = {station.name: s for s, station in enumerate(line.stations)}
    by_name = {task.name: task for task in line.tasks}
    index: dict[str, int] = {}
    # A task that the model has stands for itself, and a skipped one for its predecessors.
    stands_for: dict[str, set[int]] = {}
    arcs: list[tuple[int, int]] = []
    for name in TopologicalSorter({task.name: task.after for task in line.tasks}).static_order():
        stands_for[name] = set().union(*(stands_for[earlier] for earlier in by_name[name].after))
        if for_model(by_name[name].time, model) is not None:
            index[name] = len(index)
            arcs += [(before, index[name]) for before in sorted(stands_for[name])]
            stands_for[name] = {index[name]}
    tasks = [by_name[name] for name in index]
    tree = tree_of(line)
    ends = [stretch_of(task, model, station_numbers, tree) for task in tasks]
    first = [start for start, _ in ends]
    last = [end for _, end in ends]
    crossing = {(a, b) for a, b in arcs if tree.branch[first[a]] != tree.branch[first[b]]}
    for before, after in crossing:  # the join itself keeps their order
        join = tree.arrival(last[before], tree.branch[last[after]])
        first[after] = max(first[after], join or 0)
    arcs = [arc for arc in arcs if arc not in crossing]
    for before, after in arcs:
        first[after] = max(first[after], first[before])
    for before, after in reversed(arcs):
        last[before] = min(last[before], last[after])
    return TaskGraph(
        names=tuple(index),
        times=tuple(for_model(task.time, model) for task in tasks),
        arcs=tuple(arcs),
        first=tuple(first),
        last=tuple(last),
        pins=tuple(station_numbers.get(for_model(task.station, model)) for task in tasks),
        machines=tuple(station.machines for station in line.stations),
        branches=tree.branch,
        visited=never_bypassed(line),
    )


def stretch_of(
    task: Task, model: str, station_numbers: dict[str, int], tree: Tree
) -> tuple[int, int]:
    """Return a task's first and last `eligible` station, by default those of its home's branch."""
    if task.eligible:
        return station_numbers[task.eligible[0]], station_numbers[task.eligible[1]]
    home = station_numbers.get(for_model(task.station, model), 0)
    return tree.ends[tree.branch[home]]


def for_model(value: Any, model: str) -> Any:
    """Return one model's entry in a mapping by model, or the value itself if it is no mapping."""
    return value.get(model) if isinstance(value, dict) else value


def _fixed_graph(line: Line, model: str) -> TaskGraph:
    """Return the graph of a line without tasks: each station gets one task that cannot move."""
    places = tuple(range(len(line.stations)))
    return TaskGraph(
        names=tuple(station.name for station in line.stations),
        times=tuple(for_model(station.time, model) or 0.0 for station in line.stations),
        arcs=(),
        first=places,
        last=places,
        pins=places,
        machines=tuple(station.machines for station in line.stations),
        branches=tree_of(line).branch,
        visited=never_bypassed(line),
    )
