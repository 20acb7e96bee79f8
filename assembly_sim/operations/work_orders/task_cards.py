"""A rule's task plan on paper: the standing assignment, and the cards for each station."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import types_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import COVER, HOME, NORMAL
from assembly_sim.operations.work_orders.orders import Assigned, Card, Handover, SharedTaskCard
from assembly_sim.policies.rules.policy import base_plan_of, cover_variants, relief_variant_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.rule_cards import age_at_level
from assembly_sim.reports.pages.sharing import sharing_cards
from assembly_sim.reports.pages.wording import duration


def assignment(spec: Line, line: LineArrays, rule: Rule) -> list[Assigned]:
    """Return each task's standing station and its home, or nothing if the rule moves no task."""
    if not (rule.moves_tasks and spec.tasks):
        return []
    home_plan = line.plans[HOME, NORMAL, 0]
    standing_plan = line.plans[base_plan_of(line, rule), NORMAL, 0]
    return [
        Assigned(task=way["task"], models=way["models"], station=way["target"], home=way["source"])
        for way in _handovers(spec, home_plan, standing_plan)
    ]


def cards(spec: Line, line: LineArrays, rule: Rule) -> Iterator[Card]:
    """Yield a card for each station and each case in which the rule takes work off it."""
    base = base_plan_of(line, rule)
    plans, offered = line.plans[base], line.offered[base]
    in_repairs = cover_variants(rule.cover_repairs, offered)
    in_services = cover_variants(rule.cover_services, offered)
    relief = relief_variant_of(rule)
    for s, station in enumerate(spec.stations):
        is_down = "all its machines are down" if station.machines > 1 else "it is down"
        cases = [(in_repairs[s], is_down)]
        if in_repairs[s] != in_services[s]:
            cases = [
                (in_repairs[s], f"{is_down} after a failure"),
                (in_services[s], f"{is_down} for a planned job"),
            ]
        if rule.bypass == s:
            cases.append((COVER, "no other station is covered"))
        elif rule.bypass is None:
            cases += [(relief, when) for when in _cases_of_wear(spec, rule, s)]
        for variant, when in cases:
            if variant != NORMAL and offered[variant, s]:
                ways = _handovers(spec, plans[NORMAL, 0], plans[variant, s])
                moves = [way for way in ways if way["source"] != way["target"]]
                yield Card(station=station.name, when=when, moves=moves)


def shared_task_cards(spec: Line, rule: Rule) -> list[SharedTaskCard]:
    """Return a card for each station and each task that it shares with the next."""
    return [
        SharedTaskCard(station=card.station, task=card.task, instruction=card.instruction)
        for card in sharing_cards(spec, rule)
    ]


def _cases_of_wear(spec: Line, rule: Rule, s: int) -> Iterator[str]:
    """Yield in words each state of wear in which the rule relieves station s."""
    for member, level in zip(types_of(spec), rule.relieve_levels or (), strict=False):
        wear = member.spec.wear
        if member.station == s and wear and level < wear.levels:
            age = age_at_level(wear, level)
            state = f"is over {duration(age, spec)} old" if age else f"reads {level} or more"
            yield f"{member.type_name} {state}, and no other card is in force"


def _handovers(spec: Line, before: Array, after: Array) -> list[Handover]:
    """Return each task's station under two plans of [models, tasks], in the second's order."""
    models_by_way = defaultdict[tuple[int, str, int], list[str]](list)
    models_with_task = Counter[str]()
    for m, model in enumerate(spec.models):
        for t, task in enumerate(graph_of(spec, model).names):
            models_by_way[after[m, t], task, before[m, t]].append(model)
            models_with_task[task] += 1
    by_target = sorted(models_by_way.items(), key=lambda entry: entry[0][0])
    return [
        Handover(
            task=task,
            models=models if len(models) < models_with_task[task] else [],
            source=spec.stations[source].name,
            target=spec.stations[target].name,
        )
        for (target, task, source), models in by_target
    ]
