"""A rule that a person could follow, read off the agents' decisions.

Quantiles of the wear levels at which the agents start jobs give the thresholds of a few candidate
rules. The plans that the agents use most of the time give their base plan and covers. The candidate
that earns most in a simulation is the short rule.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from assembly_sim.evaluation.decision_log import DecisionLog
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.model.activities import OVERHAUL, REPAIR, SERVICE
from assembly_sim.model.equipment import component_types, first_of_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.variants import BALANCE
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.policy import COVERS, RulePolicy
from assembly_sim.policies.rules.rule import OFF, Rule
from assembly_sim.sim.engines.coarse import is_coarse
from assembly_sim.sim.engines.rollout import simulate
from assembly_sim.sim.engines.seeds import Use, keys_for

INHERITED_FIELDS = ("inspect_every", "inspect_doubt", "spares_kept", "stretch")
"""The fields of a threshold rule that are not read off the decisions, but kept from the partner."""
PLAN_FIELDS = (
    "balance",
    "cover_repairs",
    "cover_services",
    "relieve_levels",
    "relieve_by",
    "bypass",
    "greedy_gain",
    "greedy_by_model",
    "greedy_heeds_wear",
)


def short_rule(
    experiment: Experiment, log: DecisionLog, partner: Rule, roles: Collection[str], by_moves: bool
) -> Rule:
    """Return the best of a few rules read off the log, chosen on other replications than the test.

    The `partner` rule decides whatever is not among the agents' `roles`. `by_moves` says that the
    agents reassign by single moves, and not by whole plans. The partner's cards are kept.
    """
    line = experiment.line
    if "reassignment" in roles:
        plan_fields = _observed_plan_fields(line, log, by_moves)
    else:
        plan_fields = {field: getattr(partner, field) for field in PLAN_FIELDS}
    candidates = [partner]
    if "maintenance" in roles:
        planner = as_planner(partner)
        candidates = [*_threshold_rules(line, log, planner), *_planner_rules(line, log, planner)]
    with_plans = (replace(rule.on_home_plan(), **plan_fields) for rule in candidates)
    distinct = dict.fromkeys(rule.with_sharing_of(partner) for rule in with_plans)
    return max(distinct, key=lambda rule: _mean_profit(experiment, rule))


def _threshold_rules(line: LineArrays, log: DecisionLog, partner: Rule) -> Iterator[Rule]:
    """Yield rules with thresholds at the levels where the agents typically start jobs.

    Plain thresholds come first. On a line of several stations, rules follow that add a lower
    threshold, for a station that is idle or can join another job.
    """
    started = log.started(SERVICE, OVERHAUL, REPAIR)
    failure_levels = component_types(line)["levels"]

    def levels_at(quantile: float) -> tuple[int, ...]:
        levels = _quantiles_by_type(line, log.level, started, quantile, failure_levels)
        return tuple(max(1, level) for level in levels)

    base = Rule(priority="worn", **{field: getattr(partner, field) for field in INHERITED_FIELDS})
    if (overhauls := log.started(OVERHAUL)).any():
        never = np.full(len(first_of_types(line)), OFF)
        services = _quantiles_by_type(line, log.services, overhauls, 0.5, never)
        base = replace(base, overhaul_after=services)
    for quantile in (0.5, 0.25):
        yield replace(base, levels=levels_at(quantile))
    if len(line.stations) == 1:
        return

    early = levels_at(0.15)
    for quantile in (0.5, 0.8):
        if (late := levels_at(quantile)) == early:
            continue
        if not is_coarse(line):
            opportunistic = replace(base, levels=late, early_levels=early)
            yield replace(opportunistic, full_after=1.0, empty_before=-1.0)
            yield replace(opportunistic, full_after=0.8, empty_before=0.2)
        if line.parameters.crews > 1:
            yield replace(base, levels=late, group_levels=early)


def _planner_rules(line: LineArrays, log: DecisionLog, partner: Rule) -> Iterator[Rule]:
    """Yield the `partner` rule with the agents' levels for production, windows and breaks.

    Nothing is yielded unless it is a planner, which has a threshold for each such occasion. A type
    keeps its tuned threshold if its wear is Weibull or hidden, or the log gives no level.
    """
    if not partner.due:
        return
    types = component_types(line)
    keeps_tuned = types["weibull"] | types["hidden"]
    no_levels = np.zeros(len(types), int)
    started = log.started(SERVICE, OVERHAUL)
    segments = line.segments[log.segment[:, None]]
    occasions = {
        "due": segments["open"],
        "in_window": segments["window"],
        "in_break": ~segments["open"] & ~segments["window"],
    }
    for quantile in (0.25, 0.5):
        thresholds: dict[str, Any] = {}
        for field, when in occasions.items():
            if tuned := getattr(partner, field):
                observed = _quantiles_by_type(line, log.level, started & when, quantile, no_levels)
                thresholds[field] = tuple(
                    old if keeps or not new else new
                    for old, new, keeps in zip(tuned, observed, keeps_tuned, strict=True)
                )
        yield replace(partner, **thresholds)


def _quantiles_by_type(
    line: LineArrays, values: Array, counted: Array, quantile: float, fallbacks: Array
) -> tuple[int, ...]:
    """Return a quantile of the `counted` values for each type of component, or else its fallback.

    `values` and `counted` are [decisions, components].
    """
    decisions, components = np.nonzero(counted)
    counted_values = values[decisions, components]
    types = line.components["type"][components]
    quantiles = []
    for k, fallback in enumerate(fallbacks):
        of_type = counted_values[types == k]
        value = np.quantile(of_type, quantile, method="lower") if len(of_type) else fallback
        quantiles.append(int(value))
    return tuple(quantiles)


def _observed_plan_fields(line: LineArrays, log: DecisionLog, by_moves: bool) -> dict[str, Any]:
    """Return the agents' usual base plan and covers, as fields of a rule.

    Single moves are too many to list, so the balance stands in for them.
    """
    if by_moves:
        return {"balance": bool(line.parameters.has_balance)}
    return {
        "balance": bool(np.average(log.base == BALANCE, weights=log.duration) > 0.5),
        "cover_repairs": _usual_covers(log, "failed"),
        "cover_services": _usual_covers(log, "planned"),
    }


def _usual_covers(log: DecisionLog, situation: str) -> tuple[str, ...] | None:
    """Return the cover that each station has longest in a situation, or None if none is covered.

    A station counts as covered only if it has no tasks for most of that time.
    """
    time = log.time_in(situation)
    names = [name for name in COVERS if name != "none"]
    time_by_cover = [(time * (log.variant == COVERS[name])).sum(axis=0) for name in names]
    time_emptied = (time * (log.load == 0) * (log.variant > 0)).sum(axis=0)
    covered = 2 * time_emptied > time.sum(axis=0)
    covers = np.where(covered, np.take(names, np.argmax(time_by_cover, axis=0)), "none")
    return tuple(covers.tolist()) if covered.any() else None


def _mean_profit(experiment: Experiment, rule: Rule) -> float:
    """Return a rule's mean profit on the random numbers that are set aside for selection."""
    protocol, settings = experiment.protocol, experiment.settings
    keys = keys_for(settings.seed, Use.SELECTION, range(protocol.replications))
    policy = RulePolicy(experiment.line, rule)
    sample = simulate(experiment.line, policy, keys, protocol.span, settings.threads)
    return float(sample.profit.mean())
