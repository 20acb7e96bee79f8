"""Training on a short section of a long line first, which is a curriculum.

On a long line one decision hardly shows in the whole line's profit, and agents that start from
nothing end far below the rule. All stations share the local network's weights, so the agents learn
on a section that runs as a line of its own. They are then fine-tuned on the whole line.
"""

import math
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.model.equipment import component_types
from assembly_sim.model.graph import graph_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.plant_spec import headcount
from assembly_sim.model.spec import Line, Task
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.sharing import for_short_runs
from assembly_sim.support.progress import Progress
from assembly_sim.training.loop import Trainer
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.sizing import section_stations


def pretrain_on_section(
    trainer: Trainer, spec: Line, settings: TrainSettings, device: str, progress: Progress
) -> None:
    """Train new agents on the line's section, and give `trainer` their weights."""
    whole_line = trainer.engine.line
    stations = section_stations(whole_line)
    line = planned_arrays(section_of(spec, whole_line, stations))
    rule = RulePolicy(line, _rule_on_section(trainer.partner.rule, whole_line, stations))
    loop = settings.train.model_copy(update={"steps": trainer.sizes.section_decisions})
    pupil = Trainer(line, settings.model_copy(update={"train": loop}), rule, device)

    progress.begin("Training on a section of the line", pupil.steps)
    while pupil.step < pupil.steps:
        pupil.take_step()
        progress.reach(pupil.step)
    trainer.begin_with({role: network.state_dict() for role, network in pupil.averages.items()})


def section_of(spec: Line, line: LineArrays, stations: range) -> Line:
    """Return these stations as a line, with their home tasks and a share of crews and pallets."""

    def with_share(owner: Any, key: str) -> Any:
        if not (whole := getattr(owner, key, None)):
            return owner
        share = math.ceil(headcount(whole) * len(stations) / len(spec.stations))
        return owner.model_copy(update={key: share})

    calendar = spec.calendar
    if calendar:
        windows = tuple(with_share(window, "crews") for window in calendar.windows)
        shifts = tuple(with_share(shift, "crews") for shift in calendar.shifts)
        calendar = calendar.model_copy(update={"shifts": shifts, "windows": windows})
    changes = {
        "stations": tuple(spec.stations[s].model_copy(update={"feeds": None}) for s in stations),
        "tasks": tuple(_tasks_at(spec, line, stations)),
        "calendar": calendar,
        "release": with_share(spec.release, "pallets"),
        "practice": (),
        "routines": (),
    }
    return with_share(spec, "crews").model_copy(update=changes)


def _tasks_at(spec: Line, line: LineArrays, stations: range) -> Iterator[Task]:
    """Yield the tasks whose home is among these stations, with the precedence between them.

    Each model gets tasks of its own, since a task's home may differ by model.
    """
    names = [station.name for station in spec.stations]
    for m, model in enumerate(spec.models):
        graph = graph_of(spec, model)
        homes = line.tasks["home"][m].tolist()
        for t, linked in enumerate(graph.neighbours()):
            if homes[t] not in stations:
                continue
            before = [other for other in linked if other < t and homes[other] in stations]
            first = max(graph.first[t], stations[0])
            last = min(graph.last[t], stations[-1])
            yield Task.model_construct(
                name=f"{m} {t}",
                time={model: graph.times[t]},
                after=tuple(f"{m} {other}" for other in before),
                station=names[homes[t]],
                eligible=(names[first], names[last]),
            )


def _rule_on_section(rule: Rule, line: LineArrays, stations: range) -> Rule:
    """Return the rule with only the entries for these stations, and thresholds for any prices."""
    rule = replace(for_short_runs(rule).without_sharing(), bypass=None)
    ends = stations.start, stations.stop
    types = slice(*np.searchsorted(component_types(line)["station"], ends))
    not_by_type = {"spares_kept": slice(None), "cover_repairs": slice(*ends)}
    not_by_type["cover_services"] = slice(*ends)
    entries: dict[str, Any] = {}
    for field in fields(rule):
        if isinstance(values := getattr(rule, field.name), tuple):
            entries[field.name] = values[not_by_type.get(field.name, types)]
    return replace(rule, **entries)
