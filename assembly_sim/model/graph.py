"""Each model's own precedence graph: the tasks it has, in an order that respects precedence."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from assembly_sim.model.spec import Line, Task
from assembly_sim.model.topology import Tree, never_bypassed, tree_of


@dataclass(frozen=True)
class TaskGraph:
    """One model's tasks. Predecessors come first; stations are numbered from 0."""

    names: tuple[str, ...]
    times: tuple[float, ...]
    arcs: tuple[tuple[int, int], ...]
    first: tuple[int, ...]
    """With `last`, the stretch of stations that eligibility and precedence leave each task."""
    last: tuple[int, ...]
    pins: tuple[int | None, ...]
    """The home station that the line file states, if it does."""
    machines: tuple[int, ...]
    """Of each station, which share its load."""
    branches: tuple[int, ...]
    """Of each station. A task stays on one, and `arcs` link tasks of the same one only."""
    visited: tuple[bool, ...]
    """Of each station, whether it is never bypassed."""

    def by_branch(self) -> Iterator[tuple[list[int], list[int], "TaskGraph"]]:
        """For each branch that has tasks: those, its stations, and its graph as a line alone."""
        for branch in sorted({self.branches[s] for s in self.first}):
            tasks = [t for t, s in enumerate(self.first) if self.branches[s] == branch]
            stations = [s for s, own in enumerate(self.branches) if own == branch]
            yield tasks, stations, self._part(tasks, stations)

    def _part(self, tasks: list[int], stations: list[int]) -> "TaskGraph":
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
        """`first` and `last`, narrowed to one station where a home is stated."""
        first, last = (
            [end if pin is None else pin for end, pin in zip(ends, self.pins, strict=True)]
            for ends in (self.first, self.last)
        )
        return first, last

    def neighbours(self) -> list[list[int]]:
        """Each task's direct predecessors and successors."""
        linked: list[list[int]] = [[] for _ in self.times]
        for before, after in self.arcs:
            linked[before].append(after)
            linked[after].append(before)
        return linked


def graph_of(line: Line, model: str) -> TaskGraph:
    """The graph of one model. Order through a task that the model skips still holds."""
    if not line.tasks:
        return _fixed_graph(line, model)
    number = {station.name: s for s, station in enumerate(line.stations)}
    by_name = {task.name: task for task in line.tasks}
    index: dict[str, int] = {}
    stands_for: dict[str, set[int]] = {}
    arcs: list[tuple[int, int]] = []
    for name in TopologicalSorter({task.name: task.after for task in line.tasks}).static_order():
        stands_for[name] = set().union(*(stands_for[other] for other in by_name[name].after))
        if for_model(by_name[name].time, model) is not None:
            index[name] = len(index)
            arcs += [(before, index[name]) for before in sorted(stands_for[name])]
            stands_for[name] = {index[name]}
    tasks = [by_name[name] for name in index]
    tree = tree_of(line)
    ends = [stretch_of(task, model, number, tree) for task in tasks]
    first, last = [one for one, _ in ends], [one for _, one in ends]
    crossing = {(a, b) for a, b in arcs if tree.branch[first[a]] != tree.branch[first[b]]}
    for before, after in crossing:  # the join itself keeps their order
        first[after] = max(first[after], tree.arrival(last[before], tree.branch[last[after]]) or 0)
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
        pins=tuple(number.get(for_model(task.station, model)) for task in tasks),
        machines=tuple(station.machines for station in line.stations),
        branches=tree_of(line).branch,
        visited=never_bypassed(line),
    )


def stretch_of(task: Task, model: str, number: dict[str, int], tree: Tree) -> tuple[int, int]:
    """The ends of its `eligible` stations; by default those of its home's branch."""
    if task.eligible:
        return number[task.eligible[0]], number[task.eligible[1]]
    return tree.ends[tree.branch[number.get(for_model(task.station, model), 0)]]


def for_model(value: Any, model: str) -> Any:
    """One model's share of a value that is either common to all or a mapping by model."""
    return value.get(model) if isinstance(value, dict) else value


def _fixed_graph(line: Line, model: str) -> TaskGraph:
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
