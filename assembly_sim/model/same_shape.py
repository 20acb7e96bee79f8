"""Whether agents and rules made for one line can run another."""

from collections.abc import Collection, Iterator

from assembly_sim.model.graph import TaskGraph, graph_of
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Station
from assembly_sim.model.topology import tree_of
from assembly_sim.model.variants import HOME, NORMAL
from assembly_sim.support.errors import InputError

MOST_SHOWN = 8
"""The most differences that an error lists."""


def matched_line(trained: Line, plans: Array, candidate: Line, source: str) -> Line:
    """Return `candidate` with its models and tasks in the order of `trained`, so `plans` apply.

    Raise an InputError that names each difference in shape, such as in the stations, components or
    tasks. Times, lives, costs, mixes, buffers and crews may differ.
    """
    differences = list(_name_differences(trained, candidate))
    if not differences:
        candidate = _reordered(trained, candidate)
        differences = [
            *_station_differences(trained, candidate),
            *_task_differences(trained, plans, candidate),
        ]
    if not differences:
        return candidate
    distinct = list(dict.fromkeys(differences))
    shown = distinct[:MOST_SHOWN]
    if len(distinct) > MOST_SHOWN:
        shown.append("...")
    raise InputError(
        f"{source}: differs in shape from the line that the run was made for\n  "
        + "\n  ".join(shown)
        + "\nTimes, lives, costs, mixes, buffers and crews may differ. Otherwise make a new run"
    )


def _name_differences(trained: Line, candidate: Line) -> Iterator[str]:
    """Describe how two lines differ in time unit and in names of stations, models and tasks."""
    if candidate.time_unit != trained.time_unit:
        yield f"its time_unit is {candidate.time_unit!r}, not {trained.time_unit!r}"
    if len(candidate.stations) != len(trained.stations):
        yield f"it has {len(candidate.stations)} stations, not {len(trained.stations)}"
    else:
        pairs = zip(trained.stations, candidate.stations, strict=True)
        for number, (old, new) in enumerate(pairs, 1):
            if new.name != old.name:
                yield f"station {number} is {new.name!r}, not {old.name!r}"
    yield from _missing_and_added("model", trained.models, candidate.models)
    old_tasks = [task.name for task in trained.tasks]
    new_tasks = [task.name for task in candidate.tasks]
    yield from _missing_and_added("task", old_tasks, new_tasks)


def _missing_and_added(kind: str, old: Collection[str], new: Collection[str]) -> Iterator[str]:
    """Describe each name that is in only one of `old` and `new`."""
    yield from (f"it lacks the {kind} {name!r}" for name in old if name not in new)
    yield from (f"it adds the {kind} {name!r}" for name in new if name not in old)


def _reordered(trained: Line, candidate: Line) -> Line:
    """Return `candidate` with its models, tasks and predecessors listed as in `trained`."""
    by_name = {task.name: task for task in candidate.tasks}
    tasks = []
    for old in trained.tasks:
        new = by_name[old.name]
        same = set(new.after) == set(old.after)
        tasks.append(new.model_copy(update={"after": old.after}) if same else new)
    models = {model: candidate.models[model] for model in trained.models}
    return candidate.model_copy(update={"tasks": tuple(tasks), "models": models})


def _station_differences(trained: Line, candidate: Line) -> Iterator[str]:
    """Describe how two lines differ in their spares, their tree and their stations' traits."""
    if list(candidate.spares) != list(trained.spares):
        yield f"its spares are {list(candidate.spares)}, not {list(trained.spares)}"
    if tree_of(candidate) != tree_of(trained):
        yield "its stations feed one another in another way"
    for old, new in zip(trained.stations, candidate.stations, strict=True):
        for had, has in zip(_traits(old), _traits(new), strict=False):
            if had != has:
                yield f"station {new.name!r} has {has}, but had {had}"


def _traits(station: Station) -> Iterator[str]:
    """Yield a phrase for each trait of a station that a policy needs to stay the same."""
    yield f"{station.machines} machines" if station.machines > 1 else "1 machine"
    yield f"the components {[spec.name for spec in station.components]}"
    yield "rework" if station.rework else "no rework"
    for spec in station.fitted:
        yield f"{spec.wear.model} wear in {spec.wear.levels} levels" if spec.wear else "no wear"
        yield f"wear on the {spec.wear.clock} clock" if spec.wear else "no wear"
        yield "a service" if spec.preventive else "no service"
        yield "an overhaul" if spec.overhaul else "no overhaul"
        yield "an inspection" if spec.inspection else "no inspection"
        yield "hidden wear" if spec.wear and spec.wear.is_hidden else "no hidden wear"


def _task_differences(trained: Line, plans: Array, candidate: Line) -> Iterator[str]:
    """Describe how two lines differ in their tasks' precedence, models and stations."""
    for old, new in zip(trained.tasks, candidate.tasks, strict=True):
        if old.after != new.after:
            yield f"task {new.name!r} comes after {list(new.after)}, not {list(old.after)}"
            return  # the graphs are then numbered differently
    for m, model in enumerate(trained.models):
        had, has = graph_of(trained, model), graph_of(candidate, model)
        if had.names != has.names:
            yield from _missing_and_added(f"time of {model!r} for the task", had.names, has.names)
        else:
            yield from _placement_differences(candidate, had, has, plans[HOME, NORMAL, 0, m])


def _placement_differences(
    line: Line, had: TaskGraph, has: TaskGraph, homes: Array
) -> Iterator[str]:
    """Describe each task whose home or eligible stations differ between two graphs of a model."""
    names = [station.name for station in line.stations]
    for t, task in enumerate(has.names):
        if (pin := has.pins[t]) is not None and pin != homes[t]:
            yield f"task {task!r} is at home in {names[pin]!r}, not {names[homes[t]]!r}"
        old = [names[had.first[t]], names[had.last[t]]]
        new = [names[has.first[t]], names[has.last[t]]]
        if old != new:
            yield f"task {task!r} is eligible for {new}, not {old}"
