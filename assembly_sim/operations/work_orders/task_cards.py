"""A rule's task plan on paper: the standing assignment, and a card for each station."""

from collections import defaultdict
from collections.abc import Iterator

from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import types_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import EASE, HOME, NORMAL, RELIEVE
from assembly_sim.operations.work_orders.orders import Assigned, Card, Handover
from assembly_sim.policies.rules.policy import base_plan_of, cover_variants
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.rule_cards import age_at_level
from assembly_sim.reports.pages.wording import duration


def assignment(spec: Line, line: LineArrays, rule: Rule) -> list[Assigned]:
    """Empty if the rule moves no task."""
    plans = line.plans[HOME, NORMAL, 0], line.plans[base_plan_of(line, rule), NORMAL, 0]
    return [
        Assigned(task=one["task"], models=one["models"], station=one["target"], home=one["source"])
        for one in (_ways(spec, *plans) if rule.moves_tasks and spec.tasks else ())
    ]


def cards(spec: Line, line: LineArrays, rule: Rule) -> Iterator[Card]:
    base = base_plan_of(line, rule)
    plans, offered = line.plans[base], line.offered[base]
    repairs, services = (
        cover_variants(own, offered) for own in (rule.cover_repairs, rule.cover_services)
    )
    relief = EASE if rule.relieve_by == "ease" else RELIEVE
    for s, station in enumerate(spec.stations):
        whole = "all its machines are" if station.machines > 1 else "it is"
        cases = [(repairs[s], f"{whole} down after a failure")]
        cases += [(services[s], f"{whole} down for a planned job")]
        cases = [(repairs[s], f"{whole} down")] if repairs[s] == services[s] else cases
        cases += [(relief, when) for when in _worn(spec, rule, s)]
        for variant, when in cases:
            if variant != NORMAL and offered[variant, s]:
                ways = _ways(spec, plans[NORMAL, 0], plans[variant, s])
                moves = [one for one in ways if one["source"] != one["target"]]
                yield Card(station=station.name, when=when, moves=moves)


def _worn(spec: Line, rule: Rule, s: int) -> Iterator[str]:
    for one, level in zip(types_of(spec), rule.relieve_levels or (), strict=False):
        if one.station == s and one.spec.wear and level < one.spec.wear.levels:
            age = age_at_level(one.spec.wear, level)
            state = f"is over {duration(age, spec)} old" if age else f"reads {level} or more"
            yield f"{one.type_name} {state}, and no other card is in force"


def _ways(spec: Line, before: Array, after: Array) -> list[Handover]:
    """Each task's station under two [M, T] plans, in the order of the second."""
    ways, counts = defaultdict[tuple[int, str, int], list[str]](list), defaultdict[str, int](int)
    for m, model in enumerate(spec.models):
        for t, task in enumerate(graph_of(spec, model).names):
            ways[after[m, t], task, before[m, t]].append(model)
            counts[task] += 1
    return [
        Handover(
            task=task,
            models=models if len(models) < counts[task] else [],
            source=spec.stations[source].name,
            target=spec.stations[target].name,
        )
        for (target, task, source), models in sorted(ways.items(), key=lambda one: one[0][0])
    ]
