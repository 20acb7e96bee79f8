"""Checks of a line's shape: that it is a tree, and that each task stays on one branch of it."""

from collections.abc import Iterator

from assembly_sim.model.graph import for_model, graph_of, stretch_of
from assembly_sim.model.spec import Line, Task
from assembly_sim.model.station_spec import Station
from assembly_sim.model.topology import MAIN, Tree, tree_of
from assembly_sim.support.settings import Location, Problem


def feed_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem for each `feeds` that would make a loop or a second exit."""
    station_numbers = {station.name: s for s, station in enumerate(line.stations)}
    for s, station in enumerate(line.stations):
        at = ("stations", s, "feeds")
        fed = station_numbers.get(station.feeds or "", len(line.stations))
        is_emptied = station.feeds is None and "feeds" in station.model_fields_set
        if is_emptied and station is not line.stations[-1]:
            text = "is empty, but a line has one exit: its last station. Name a later station"
            yield Problem(at, text)
        elif fed == s:
            yield Problem(at, "a station cannot feed itself. Name a later one, or use `rework`")
        elif fed < s:
            yield Problem(
                at,
                f"{station.feeds!r} comes earlier in the list, and loops are not supported. "
                "List each station before the one that it feeds, with the exit last",
            )


def branch_problems(line: Line) -> Iterator[Problem]:
    """Yield the problems of work on a line's branches. The line must have no other problem."""
    if not (tree := tree_of(line)).has_joins:
        return
    station_numbers = {station.name: s for s, station in enumerate(line.stations)}
    for s, station in enumerate(line.stations):
        if tree.branch[s] != MAIN and not line.tasks:
            yield from _feeder_time_problems(line, station, ("stations", s, "time"))
    strays = [
        problem
        for t, task in enumerate(line.tasks)
        for problem in _crossing_problems(t, _named_stations(task), station_numbers, tree)
    ]
    if strays:
        yield from strays
        return
    station_of = {task.name: station_numbers[_named_stations(task)[0]] for task in line.tasks}
    for t, task in enumerate(line.tasks):
        branch = tree.branch[station_of[task.name]]
        if branch != MAIN:
            yield from _feeder_time_problems(line, task, ("tasks", t, "time"))
        for predecessor in task.after:
            if tree.arrival(station_of[predecessor], branch) is None:
                text = f"{predecessor!r} is done on a branch whose parts never get here. Remove it"
                yield Problem(("tasks", t, "after"), text)
    yield from _join_problems(line, station_numbers, tree)


def _named_stations(task: Task) -> list[str]:
    """Return the stations that a task names: the ends of `eligible`, and then its homes."""
    return [*(task.eligible or ()), *task.stated_homes]


def _crossing_problems(
    t: int, places: list[str], station_numbers: dict[str, int], tree: Tree
) -> Iterator[Problem]:
    """Yield a problem unless the stations that task t names, `places`, tie it to one branch."""
    if not places:
        yield Problem(("tasks", t), "could be done on any branch. Give it a `station`")
    for name in places:
        if tree.branch[station_numbers[name]] != tree.branch[station_numbers[places[0]]]:
            yield Problem(
                ("tasks", t),
                f"{places[0]!r} and {name!r} are on different branches, and a task stays on one. "
                "Change its `eligible` or its `station`",
            )
            return


def _feeder_time_problems(line: Line, timed: Task | Station, at: Location) -> Iterator[Problem]:
    """Yield a problem if a task or a station on a feeder has different times for the models."""
    if len({for_model(timed.time, model) for model in line.models}) > 1:
        yield Problem(at, "a feeder makes the same part for every model. Give one time")


def _join_problems(line: Line, station_numbers: dict[str, int], tree: Tree) -> list[Problem]:
    """Return a problem for each task that must be done before the join whose part it needs.

    A task that names a station for some models and not for others is reported too.
    """
    if not line.tasks:
        return []
    index = {task.name: t for t, task in enumerate(line.tasks)}
    names = list(station_numbers)
    messages = {}
    for model in line.models:
        graph = graph_of(line, model)
        for name, first, pin in zip(graph.names, graph.first, graph.pins, strict=True):
            task = line.tasks[index[name]]
            last = stretch_of(task, model, station_numbers, tree)[1] if pin is None else pin
            if isinstance(task.station, dict) and pin is None and not task.eligible:
                messages[name] = f"has no station for the model {model!r}. Add one"
            elif first > last:
                messages[name] = (
                    f"needs a part from a feeder, so it cannot be done before {names[first]!r}. "
                    "Move it there or later"
                )
    return [Problem(("tasks", index[name]), text) for name, text in messages.items()]
