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


def matched_line(trained: Line, plans: Array, other: Line, source: str) -> Line:
    """`other`, with its models and tasks in the order of `trained`, so that `plans` apply.

    Raises an InputError that names each difference in shape.
    """
    differences = list(_in_names(trained, other))
    if not differences:
        other = _in_order(trained, other)
        differences = [*_in_stations(trained, other), *_in_tasks(trained, plans, other)]
    if not differences:
        return other
    distinct = list(dict.fromkeys(differences))
    shown = distinct[:MOST_SHOWN] + ["..."] * (len(distinct) > MOST_SHOWN)
    raise InputError(
        f"{source}: differs in shape from the line that the run was made for\n  "
        + "\n  ".join(shown)
        + "\nTimes, lives, costs, mixes, buffers and crews may differ. Otherwise make a new run"
    )


def _in_names(trained: Line, other: Line) -> Iterator[str]:
    if other.time_unit != trained.time_unit:
        yield f"its time_unit is {other.time_unit!r}, not {trained.time_unit!r}"
    old, new = ([station.name for station in line.stations] for line in (trained, other))
    if len(old) != len(new):
        yield f"it has {len(new)} stations, not {len(old)}"
    else:
        pairs = enumerate(zip(new, old, strict=True), 1)
        yield from (f"station {n} is {a!r}, not {b!r}" for n, (a, b) in pairs if a != b)
    yield from _in_members("model", trained.models, other.models)
    yield from _in_members("task", *([t.name for t in line.tasks] for line in (trained, other)))


def _in_members(kind: str, old: Collection[str], new: Collection[str]) -> Iterator[str]:
    yield from (f"it lacks the {kind} {name!r}" for name in old if name not in new)
    yield from (f"it adds the {kind} {name!r}" for name in new if name not in old)


def _in_order(trained: Line, other: Line) -> Line:
    by_name, tasks = {task.name: task for task in other.tasks}, []
    for old in trained.tasks:
        new = by_name[old.name]
        same = set(new.after) == set(old.after)
        tasks.append(new.model_copy(update={"after": old.after}) if same else new)
    models = {model: other.models[model] for model in trained.models}
    return other.model_copy(update={"tasks": tuple(tasks), "models": models})


def _in_stations(trained: Line, other: Line) -> Iterator[str]:
    if list(other.spares) != list(trained.spares):
        yield f"its spares are {list(other.spares)}, not {list(trained.spares)}"
    if tree_of(other) != tree_of(trained):
        yield "its stations feed one another in another way"
    for old, new in zip(trained.stations, other.stations, strict=True):
        for had, has in zip(_traits(old), _traits(new), strict=False):
            if had != has:
                yield f"station {new.name!r} has {has}, but had {had}"


def _traits(station: Station) -> Iterator[str]:
    yield f"{station.machines} machine{'s' * (station.machines > 1)}"
    yield f"the components {[one.name for one in station.components]}"
    yield "rework" if station.rework else "no rework"
    for one in station.fitted:
        yield f"{one.wear.model} wear in {one.wear.levels} levels" if one.wear else "no wear"
        yield f"wear on the {one.wear.clock} clock" if one.wear else "no wear"
        yield "a service" if one.preventive else "no service"
        yield "an overhaul" if one.overhaul else "no overhaul"
        yield "an inspection" if one.inspection else "no inspection"
        yield "hidden wear" if one.wear and one.wear.is_hidden else "no hidden wear"


def _in_tasks(trained: Line, plans: Array, other: Line) -> Iterator[str]:
    for old, new in zip(trained.tasks, other.tasks, strict=True):
        if old.after != new.after:
            yield f"task {new.name!r} comes after {list(new.after)}, not {list(old.after)}"
            return  # the graphs are then numbered differently
    for m, model in enumerate(trained.models):
        had, has = graph_of(trained, model), graph_of(other, model)
        if had.names != has.names:
            yield from _in_members(f"time of {model!r} for the task", had.names, has.names)
        else:
            yield from _in_places(other, had, has, plans[HOME, NORMAL, 0, m])


def _in_places(line: Line, had: TaskGraph, has: TaskGraph, homes: Array) -> Iterator[str]:
    names = [station.name for station in line.stations]
    for t, task in enumerate(has.names):
        if (pin := has.pins[t]) is not None and pin != homes[t]:
            yield f"task {task!r} is at home in {names[pin]!r}, not {names[homes[t]]!r}"
        old, new = ([names[graph.first[t]], names[graph.last[t]]] for graph in (had, has))
        if old != new:
            yield f"task {task!r} is eligible for {new}, not {old}"
