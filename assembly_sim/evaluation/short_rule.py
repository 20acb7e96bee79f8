"""A rule that a person could follow, read off the agents' decisions."""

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

UNREAD_FIELDS = ("inspect_every", "inspect_doubt", "spares_kept", "stretch")
PLAN_FIELDS = (
    "balance",
    "cover_repairs",
    "cover_services",
    "relieve_levels",
    "relieve_by",
    "greedy_gain",
    "greedy_by_model",
    "greedy_heeds_wear",
)


def short_rule(
    experiment: Experiment, log: DecisionLog, partner: Rule, roles: Collection[str], by_moves: bool
) -> Rule:
    """The best of a few readings of the decisions, chosen on other random numbers than the test's.

    The partner keeps what is not among the agents' `roles`.
    """
    line = experiment.line
    planning = {field: getattr(partner, field) for field in PLAN_FIELDS}
    if "reassignment" in roles:
        planning = _planning(line, log, by_moves)
    readings = [partner]
    if "maintenance" in roles:
        by_hand = as_planner(partner)
        readings = [*_thresholds(line, log, by_hand), *_planners(line, log, by_hand)]
    rules = dict.fromkeys(replace(rule.on_home_plan(), **planning) for rule in readings)
    return max(rules, key=lambda rule: _profit(experiment, rule))


def _thresholds(line: LineArrays, log: DecisionLog, partner: Rule) -> Iterator[Rule]:
    """Plain thresholds at typical levels, then pairs that span the levels and heed the line."""
    jobs = log.started(SERVICE, OVERHAUL, REPAIR)

    def levels(share: float) -> tuple[int, ...]:
        found = _quantiles(line, log.level, jobs, share, component_types(line)["levels"])
        return tuple(max(1, level) for level in found)

    base = Rule(priority="worn", **{field: getattr(partner, field) for field in UNREAD_FIELDS})
    if (overhauls := log.started(OVERHAUL)).any():
        never = np.full(len(first_of_types(line)), OFF)
        base = replace(base, overhaul_after=_quantiles(line, log.services, overhauls, 0.5, never))
    yield from (replace(base, levels=levels(share)) for share in (0.5, 0.25))
    for share in (0.5, 0.8) if len(line.stations) > 1 else ():
        if levels(share) != levels(0.15):
            spanning = replace(base, levels=levels(share), early_levels=levels(0.15))
            for full, empty in [(1.0, -1.0), (0.8, 0.2)] if not is_coarse(line) else ():
                yield replace(spanning, full_after=full, empty_before=empty)
            if line.parameters.crews > 1:
                yield replace(base, levels=levels(share), group_levels=levels(0.15))


def _planners(line: LineArrays, log: DecisionLog, partner: Rule) -> Iterator[Rule]:
    """The tuned planner, with the levels at which the agents service in and out of windows."""
    parameters, jobs = component_types(line), log.started(SERVICE, OVERHAUL)
    segments = line.segments[log.segment[:, None]]
    occasions = {"due": segments["open"], "in_window": segments["window"]}
    occasions["in_break"] = ~segments["open"] & ~segments["window"]
    for share in (0.25, 0.5) if partner.due else ():
        read: dict[str, Any] = {}
        for field, when in occasions.items():
            if tuned := getattr(partner, field):
                found = _quantiles(line, log.level, jobs & when, share, 0 * parameters["levels"])
                triples = zip(
                    tuned, found, parameters["weibull"] | parameters["hidden"], strict=True
                )
                read[field] = tuple(old if aged or not new else new for old, new, aged in triples)
        yield replace(partner, **read)


def _quantiles(
    line: LineArrays, values: Array, counted: Array, share: float, otherwise: Array
) -> tuple[int, ...]:
    """For each type of component."""
    places, types = np.nonzero(counted), line.components["type"]
    columns = (values[places][types[places[1]] == k] for k in range(len(otherwise)))
    return tuple(
        int(np.quantile(column, share, method="lower") if len(column) else fallback)
        for column, fallback in zip(columns, otherwise, strict=True)
    )


def _planning(line: LineArrays, log: DecisionLog, by_moves: bool) -> dict[str, Any]:
    """The usual base plan and covers. The balance stands in for single moves, which are many."""
    if by_moves:
        return {"balance": bool(line.parameters.has_balance)}
    return {
        "balance": bool(np.average(log.base == BALANCE, weights=log.lasted) > 0.5),
        "cover_repairs": _usual_covers(log, "failed"),
        "cover_services": _usual_covers(log, "planned"),
    }


def _usual_covers(log: DecisionLog, situation: str) -> tuple[str, ...] | None:
    """For each station the cover it has longest, if it is empty for most of the time."""
    time, names = log.time_in(situation), [name for name in COVERS if name != "none"]
    spent = [(time * (log.variant == COVERS[name])).sum(axis=0) for name in names]
    covered = 2 * (time * (log.load == 0) * (log.variant > 0)).sum(axis=0) > time.sum(axis=0)
    covers = np.where(covered, np.take(names, np.argmax(spent, axis=0)), "none")
    return tuple(covers.tolist()) if covered.any() else None


def _profit(experiment: Experiment, rule: Rule) -> float:
    protocol, settings = experiment.protocol, experiment.settings
    keys = keys_for(settings.seed, Use.SELECTION, range(protocol.replications))
    policy = RulePolicy(experiment.line, rule)
    return float(
        simulate(experiment.line, policy, keys, protocol.span, settings.threads).profit.mean()
    )
