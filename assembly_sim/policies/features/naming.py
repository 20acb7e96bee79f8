"""The name of each number that a view shows, and of each of its choices."""

from itertools import product

from assembly_sim.model.actions import FIRST_VARIANT, move_of, variant_of
from assembly_sim.model.activities import INSPECTION, OVERHAUL, SERVICE
from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import members_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import BASES, VARIANT_NAMES
from assembly_sim.policies.features import views
from assembly_sim.sim.core.decisions import features_v1, features_v2

VERBS = {SERVICE: "maintain", OVERHAUL: "overhaul", INSPECTION: "inspect"}
"""To maintain a component is to service it if it is up, and to repair it if it has failed."""


def feature_names(view: views.View, spec: Line, line: LineArrays) -> tuple[str, ...]:
    """Return the name of each number in a view's row, those of the rule's advice included."""
    is_textbook = view.observe is features_v1.observe_textbook
    names = _textbook_names(spec, line) if is_textbook else _observed_names(view, spec)
    if view.adviser:
        notes = product(view.shown_notes, choice_names(view, spec, line))
        names += [f"{choice}: {note}" for note, choice in notes]
    return tuple(names)


def _textbook_names(spec: Line, line: LineArrays) -> list[str]:
    """Return the names of the unprocessed state: the plan, then health, then counts of jobs."""
    tasks = _task_names(spec, line)
    names = [
        f"{station.name}: has {task} of {model}"
        for model, station in product(spec.models, spec.stations)
        for task in tasks[model]
    ]
    members = members_of(spec)
    return names + [f"{member.name}: {name}" for name in ("health", "jobs") for member in members]


def _observed_names(view: views.View, spec: Line) -> list[str]:
    """Return the names of a view's features of each unit, of the line, and of each listed move."""
    units = members_of(spec) if view.features.by_component else spec.stations
    version = features_v1 if view.features.line_width is features_v1.line_width else features_v2
    names = [f"{unit.name}: {name}" for unit in units for name in view.features.names]
    names += version.LINE_FEATURES
    names += [f"share of {model}" for model in spec.models]
    for number in range(1, view.listed + 1):
        names += [f"move {number}: {name}" for name in features_v1.MOVE_FEATURES]
    return names


def choice_names(view: views.View, spec: Line, line: LineArrays) -> tuple[str, ...]:
    """Return the name of each of a view's choices, such as `wait` or `cover Press`."""
    stations = [station.name for station in spec.stations]
    if isinstance(view, views.JobView):
        members = members_of(spec)
        jobs = line.jobs[view.columns[1:]]
        return ("wait", *(f"{VERBS[job['kind']]} {members[job['component']].name}" for job in jobs))
    if isinstance(view, views.PlanView):
        variants = (variant_of(line, action) for action in view.columns[FIRST_VARIANT:])
        plans = [f"{VARIANT_NAMES[variant]} {stations[s]}" for variant, s in variants]
        return ("keep", *BASES, *plans)
    if view.listed:
        return ("keep", *(f"move {number + 1}" for number in range(view.listed)))
    models, tasks = list(spec.models), _task_names(spec, line)
    names = ["keep"]
    for action in view.columns[1:]:
        m, t, s = move_of(line, action)
        names.append(f"move {tasks[models[m]][t]} of {models[m]} to {stations[s]}")
    return tuple(names)


def _task_names(spec: Line, line: LineArrays) -> dict[str, list[str]]:
    """Return the names of each model's tasks, padded with `no task` to the width of a plan."""
    names = {model: list(graph_of(spec, model).names) for model in spec.models}
    for tasks in names.values():
        tasks += ["no task"] * (line.tasks.shape[1] - len(tasks))
    return names
