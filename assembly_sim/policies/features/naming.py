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
    notes = product(view.shown_notes, choice_names(view, spec, line) if view.adviser else ())
    return (*_seen(view, spec, line), *(f"{choice}: {note}" for note, choice in notes))


def _seen(view: views.View, spec: Line, line: LineArrays) -> tuple[str, ...]:
    stations, members = [one.name for one in spec.stations], [one.name for one in members_of(spec)]
    if view.observe is features_v1.observe_textbook:
        places = product(spec.models, stations, range(line.tasks.shape[1]))
        tasks = {model: dict(enumerate(graph_of(spec, model).names)) for model in spec.models}
        plan = (f"{s}: has {tasks[model].get(t, 'no task')} of {model}" for model, s, t in places)
        return (*plan, *(f"{one}: {name}" for name in ("health", "jobs") for one in members))
    units = members if view.features.by_component else stations
    version = features_v1 if view.features.line_width is features_v1.line_width else features_v2
    return (
        *(f"{unit}: {name}" for unit in units for name in view.features.names),
        *version.LINE_FEATURES,
        *(f"share of {model}" for model in spec.models),
        *(
            f"move {n + 1}: {name}"
            for n in range(view.listed)
            for name in features_v1.MOVE_FEATURES
        ),
    )


def choice_names(view: views.View, spec: Line, line: LineArrays) -> tuple[str, ...]:
    names, actions = [station.name for station in spec.stations], view.columns
    if isinstance(view, views.JobView):
        jobs = line.jobs[actions[1:]]
        pairs, members = zip(jobs["kind"], jobs["component"], strict=True), members_of(spec)
        return ("wait", *(f"{VERBS[kind]} {members[c].name}" for kind, c in pairs))
    if isinstance(view, views.PlanView):
        variants = (variant_of(line, action) for action in actions[FIRST_VARIANT:])
        return (
            "keep",
            *BASES,
            *(f"{VARIANT_NAMES[variant]} {names[s]}" for variant, s in variants),
        )
    if view.listed:
        return ("keep", *(f"move {number + 1}" for number in range(view.listed)))
    tasks = [(model, dict(enumerate(graph_of(spec, model).names))) for model in spec.models]
    moves = ((*tasks[m], t, s) for m, t, s in (move_of(line, action) for action in actions[1:]))
    return (
        "keep",
        *(f"move {own.get(t, 'no task')} of {m} to {names[s]}" for m, own, t, s in moves),
    )
