"""Checks across the parts of a line: names, references, precedence and homes."""

from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from assembly_sim.model.graph import for_model
from assembly_sim.model.plant_checks import plant_problems
from assembly_sim.model.spec import Line, Task
from assembly_sim.model.station_spec import Station
from assembly_sim.model.tree_checks import branch_problems, feed_problems
from assembly_sim.support.errors import suggestion
from assembly_sim.support.settings import MOST_SHOWN, Location, Problem

MOST_CYCLES = 5
"""The most precedence cycles that are reported at once."""


def check_line(line: Line) -> list[Problem]:
    """Return everything that is wrong between values of a line which are each valid alone.

    The work on a line's branches is checked only if nothing else is wrong.
    """
    stations = [station.name for station in line.stations]
    order, cycles = _precedence_order(line.tasks)
    problems = [
        *_duplicate_names("stations", stations),
        *_duplicate_names("tasks", [task.name for task in line.tasks]),
        *_unknown_names("task", _task_references(line), [task.name for task in line.tasks]),
        *_unknown_names("station", _station_references(line), stations),
        *_unknown_names("model", _model_references(line), list(line.models)),
        *cycles,
        *feed_problems(line),
        *_mix_problems(line),
        *_time_problems(line),
        *plant_problems(line),
    ]
    if any(task.station or task.eligible for task in line.tasks):
        for model in line.models:
            problems += _placement_problems(line.tasks, order, stations, model)
    return problems or list(branch_problems(line))


def _duplicate_names(key: str, names: Sequence[str]) -> Iterator[Problem]:
    """Yield a problem for each name that repeats an earlier one in the list under `key`."""
    earlier_names = set()
    for index, name in enumerate(names):
        if name in earlier_names:
            yield Problem((key, index, "name"), f"duplicate name {name!r}. Rename one of them")
        earlier_names.add(name)


def _unknown_names(
    kind: str, references: Iterable[tuple[Location, str]], known: Sequence[str]
) -> Iterator[Problem]:
    """Yield a problem for each of the first `MOST_SHOWN` references to a name not in `known`."""
    names = set(known)
    wrong = [(location, name) for location, name in references if name not in names]
    for location, name in wrong[:MOST_SHOWN]:  # a suggestion is slow among thousands of names
        remedy = suggestion(name, known)
        if kind == "model" and names == {"part"}:
            remedy = "List the models and their shares under `models` in the line file"
        yield Problem(location, f"unknown {kind} {name!r}. {remedy}")


def _task_references(line: Line) -> Iterator[tuple[Location, str]]:
    """Yield the location and the name of each task that another task comes `after`."""
    for index, task in enumerate(line.tasks):
        for name in task.after:
            yield ("tasks", index, "after"), name


def _station_references(line: Line) -> Iterator[tuple[Location, str]]:
    """Yield the location and the name of each station in a `feeds`, `station` or `eligible`."""
    for index, station in enumerate(line.stations):
        if station.feeds:
            yield ("stations", index, "feeds"), station.feeds
    for index, task in enumerate(line.tasks):
        for name in task.stated_homes:
            yield ("tasks", index, "station"), name
        for name in task.eligible or ():
            yield ("tasks", index, "eligible"), name


def _model_references(line: Line) -> Iterator[tuple[Location, str]]:
    """Return the location and the name of the first use of each model as a key of a mapping."""
    values: dict[Location, object] = {("part_value",): line.part_value}
    for index, mix in enumerate(line.campaigns.mixes if line.campaigns else ()):
        values["campaigns", "mixes", index] = mix
    for index, station in enumerate(line.stations):
        values["stations", index, "time"] = station.time
        values["stations", index, "setup"] = station.setup
        if isinstance(station.setup, dict):
            for model, row in station.setup.items():
                values["stations", index, "setup", model] = row
    for index, task in enumerate(line.tasks):
        values["tasks", index, "time"] = task.time
        values["tasks", index, "station"] = task.station
    first_use: dict[str, Location] = {}
    for location, value in values.items():
        if isinstance(value, dict):
            for model in value:
                first_use.setdefault(model, location)
    return ((location, model) for model, location in first_use.items())


def _mix_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem for each empty mix of models, and each model that `part_value` omits."""
    if not any(line.models.values()):
        yield Problem(("models",), "give at least one model a share above 0")
    if line.campaigns and not line.campaigns.mixes:
        yield Problem(("campaigns", "mixes"), "list at least one mix")
    for index, mix in enumerate(line.campaigns.mixes if line.campaigns else ()):
        if not any(mix.values()):
            yield Problem(("campaigns", "mixes", index), "give at least one model a share above 0")
    if isinstance(line.part_value, dict):
        for model in line.models:
            if model not in line.part_value:
                yield Problem(("part_value",), f"add a value for model {model!r}")


def _time_problems(line: Line) -> Iterator[Problem]:
    """Yield a problem for each misplaced or missing station time, and each model with no work."""
    for index, station in enumerate(line.stations):
        if line.tasks and station.time is not None:
            text = "a station has no time of its own in a line with tasks. Remove it"
            yield Problem(("stations", index, "time"), text)
        if not line.tasks and station.time is None:
            text = "is missing. Give each station a time, or give the line `tasks`"
            yield Problem(("stations", index, "time"), text)
    timed: Sequence[Task | Station] = line.tasks or line.stations
    times = [entry.time for entry in timed]
    if None in times:
        return
    for model in line.models:
        if not any(for_model(time, model) for time in times):
            yield Problem(("models", model), f"model {model!r} has no work. Give it a time above 0")


def _precedence_order(tasks: Sequence[Task]) -> tuple[dict[int, list[int]], list[Problem]]:
    """Return each task's predecessors, in precedence order, and a problem for each cycle.

    An arc of each cycle is cut to get an order. After `MOST_CYCLES` cycles the order is left empty.
    """
    index = {task.name: position for position, task in enumerate(tasks)}
    before = {
        position: [index[name] for name in dict.fromkeys(task.after) if name in index]
        for position, task in enumerate(tasks)
    }
    cycles: list[Problem] = []
    while len(cycles) < MOST_CYCLES:
        try:
            return {task: before[task] for task in TopologicalSorter(before).static_order()}, cycles
        except CycleError as error:
            cycle = error.args[1]
            spelled = " -> ".join(repr(tasks[task].name) for task in cycle)
            text = f"precedence cycle: {spelled}. Remove one of these links"
            cycles.append(Problem(("tasks", cycle[-1], "after"), text))
            before[cycle[-1]].remove(cycle[-2])
    return {}, cycles


def _placement_problems(
    tasks: Sequence[Task], order: dict[int, list[int]], stations: list[str], model: str
) -> Iterator[Problem]:
    """Yield the conflicts between one model's homes, eligible stations and precedence.

    Each task is put as early as it may go. A plan exists exactly if none is then too late.
    """
    position = {name: index for index, name in enumerate(stations)}
    by_model = any(isinstance(task.station, dict) for task in tasks)
    earliest: dict[int, tuple[int, int]] = {}  # task -> (station, the task that forces it)
    for index, predecessors in order.items():
        task = tasks[index]
        key = "eligible"
        first, last = 0, len(stations) - 1
        is_needed = for_model(task.time, model) is not None  # a skipped task only passes order on
        if is_needed and task.eligible and set(task.eligible) <= position.keys():
            first, last = (position[name] for name in task.eligible)
        if first > last:
            yield Problem(("tasks", index, key), "the ends are against the flow. Swap them")
            first, last = last, first
        if is_needed and (home := position.get(for_model(task.station, model))) is not None:
            key = "station"
            if not first <= home <= last:
                text = f"home {stations[home]!r} is outside the eligible stretch. Change either"
                yield Problem(("tasks", index, key), text)
            first = last = home
        forced, cause = max(
            [(first, index), *(earliest[predecessor] for predecessor in predecessors)]
        )
        earliest[index] = (forced, cause) if forced <= last else (first, index)
        if forced > last:
            which_model = f" for model {model!r}" if by_model else ""
            yield Problem(
                ("tasks", index, key),
                f"{task.name!r} must be done by {stations[last]!r}{which_model}, "
                f"but comes after {tasks[cause].name!r}, which is done at "
                f"{stations[forced]!r} or later. Move one of them",
            )
