"""What a test's results say about shared tasks: the room, their worth, and what they assume."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from assembly_sim.balancing.room import PlacedTasks, shortest_shared_cycle
from assembly_sim.balancing.sharing import candidates_of
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.io.runs.results import Sharing
from assembly_sim.model.arrays import mean_mix
from assembly_sim.model.graph import TaskGraph, graph_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.variants import BALANCE, COVER, HOME, NORMAL
from assembly_sim.policies.rules.cards import shared_tasks_of
from assembly_sim.policies.rules.policy import (
    RulePolicy,
    base_plan_of,
    cover_variants,
    relief_variant_of,
)
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.sharing import for_short_runs
from assembly_sim.support.intervals import Interval, gain_interval

MOST_VALUED = 12
"""The most shared tasks whose worths are measured one by one."""


def sharing_of(experiment: Experiment, rule: Rule) -> Sharing:
    """Return the line's room for sharing, and what the tasks that `rule` moves earn and assume."""
    spec, line = experiment.spec, experiment.line
    graphs = [graph_of(spec, model) for model in spec.models]
    cycle = float(line.parameters.best_cycle * line.parameters.quantum)
    can_share = bool(candidates_of(line, base_plan_of(line, rule)))
    shortest = cycle
    if can_share:
        homes, stations = line.plans[[HOME, BALANCE], NORMAL, 0].tolist()
        models = list(map(PlacedTasks, graphs, homes, stations, mean_mix(line.mixes)))
        shortest = min(cycle, shortest_shared_cycle(models, spec.reassignment.away_factor))
    moved = {graphs[model].names[t] for model, t in _moved_tasks(line, rule)}
    return Sharing(
        can_share=can_share,
        cycle=cycle,
        shortest_cycle=shortest,
        worths=_worths(experiment, rule, graphs),
        assumed=[task.name for task in spec.tasks if task.name in moved and not task.eligible],
    )


def _moved_tasks(line: LineArrays, rule: Rule) -> Iterator[tuple[int, int]]:
    """Yield the model and the number of each task that the rule's plans or cards take from home."""
    base = base_plan_of(line, rule)
    stations = np.arange(len(line.stations))
    is_used = np.zeros_like(line.offered[base])
    for covers in (rule.cover_repairs, rule.cover_services):
        is_used[cover_variants(covers, line.offered[base]), stations] = True
    if rule.relieve_levels:
        is_relieved = (
            np.take(rule.relieve_levels, line.components["type"]) < line.components["levels"]
        )
        relief = relief_variant_of(rule)
        is_used[relief, line.components["station"][is_relieved]] = True
    if rule.bypass is not None:
        is_used[COVER, rule.bypass] = True
    is_used &= line.offered[base]
    is_used[NORMAL] = True
    is_moved = (line.plans[base][is_used] != line.plans[HOME, NORMAL, 0]).any(axis=0)
    if rule.greedy_gain is not None:
        is_moved |= line.tasks["first"] < line.tasks["last"]
    yield from zip(*np.nonzero(is_moved), strict=True)
    yield from ((shared.model, shared.task) for shared in shared_tasks_of(rule))


def _worths(test: Experiment, rule: Rule, graphs: list[TaskGraph]) -> dict[str, Interval]:
    """Return the gain of the rule over the same rule with each shared task left unshared.

    The other cards stay as they are, so the worths need not add up to the gain of all.
    """
    places: dict[str, list[int]] = {}
    for model, t, s in shared_tasks_of(rule):
        places.setdefault(graphs[model].names[t], []).append(model * len(test.line.stations) + s)
    if not 0 < len(places) <= MOST_VALUED:
        return {}
    experiment = test.in_short_runs()
    rule = for_short_runs(rule)
    profits = experiment.test(RulePolicy(experiment.line, rule)).profit
    worths = {}
    for name, its_places in places.items():
        entries = enumerate(rule.shared_tasks or ())
        others = tuple(None if place in its_places else task for place, task in entries)
        without = experiment.test(RulePolicy(experiment.line, replace(rule, shared_tasks=others)))
        worths[name] = gain_interval(profits, without.profit)
    return worths
