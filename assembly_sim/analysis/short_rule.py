"""A rule that a person could follow, read off the agents' decisions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from assembly_sim.analysis.habits import Diary
from assembly_sim.dynamics.state import OVERHAUL, REPAIR, SERVICE
from assembly_sim.engines import make_engine
from assembly_sim.engines.rollout import roll_out
from assembly_sim.engines.seeds import Use, keys_for
from assembly_sim.evaluation.bench import Bench
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table
from assembly_sim.line.variants import BALANCE
from assembly_sim.rules.policy import COVERS, OFF, RulePolicy
from assembly_sim.rules.rule import Rule
from assembly_sim.training.trained import Trained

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


def short_rule(trained: Trained, bench: Bench, diary: Diary) -> Rule:
    """The best of a few readings of the diary, chosen on other random numbers than the test's.

    The partner rule keeps any role that it played.
    """
    line, partner = bench.line, trained.yardstick.best
    planning = {field: getattr(partner, field) for field in PLAN_FIELDS}
    if "reassignment" in trained.weights:
        planning = _planning(line, diary, trained.settings.actions == "moves")
    readings = _thresholds(line, diary) if "maintenance" in trained.weights else [partner]
    rules = dict.fromkeys(replace(rule.on_home_plan(), **planning) for rule in readings)
    return max(rules, key=lambda rule: _profit(bench, rule))


def _thresholds(line: LineArrays, diary: Diary) -> Iterator[Rule]:
    """Plain thresholds at typical levels, then pairs that span the levels and heed the buffers."""
    jobs = diary.started(SERVICE, OVERHAUL, REPAIR)

    def levels(share: float) -> tuple[int, ...]:
        found = _quantiles(diary.level, jobs, share, line.stations["levels"])
        return tuple(max(1, level) for level in found)

    base = Rule(priority="worn")
    if (overhauls := diary.started(OVERHAUL)).any():
        never = np.full(len(line.stations), OFF)
        base = replace(base, overhaul_after=_quantiles(diary.services, overhauls, 0.5, never))
    yield from (replace(base, levels=levels(share)) for share in (0.5, 0.25))
    for share in (0.5, 0.8) if len(line.stations) > 1 else ():
        if levels(share) != levels(0.15):
            spanning = replace(base, levels=levels(share), early_levels=levels(0.15))
            yield replace(spanning, full_after=1.0, empty_before=-1.0)
            yield replace(spanning, full_after=0.8, empty_before=0.2)


def _quantiles(values: Table, counted: Table, share: float, otherwise: Table) -> tuple[int, ...]:
    columns = (values[counted[:, s], s] for s in range(len(otherwise)))
    return tuple(
        int(np.quantile(column, share, method="lower") if len(column) else fallback)
        for column, fallback in zip(columns, otherwise, strict=True)
    )


def _planning(line: LineArrays, diary: Diary, by_moves: bool) -> dict[str, Any]:
    """The usual base plan and covers. The balance stands in for single moves, which are many."""
    if by_moves:
        return {"balance": bool(line.figures.has_balance)}
    return {
        "balance": bool(np.average(diary.base == BALANCE, weights=diary.lasted) > 0.5),
        "cover_repairs": _usual_covers(diary, "failed"),
        "cover_services": _usual_covers(diary, "planned"),
    }


def _usual_covers(diary: Diary, situation: str) -> tuple[str, ...] | None:
    """For each station the cover it has longest, if it is empty for most of the time."""
    time, names = diary.time_in(situation), [name for name in COVERS if name != "none"]
    spent = [(time * (diary.variant == COVERS[name])).sum(axis=0) for name in names]
    covered = 2 * (time * (diary.load == 0) * (diary.variant > 0)).sum(axis=0) > time.sum(axis=0)
    covers = np.where(covered, np.take(names, np.argmax(spent, axis=0)), "none")
    return tuple(covers.tolist()) if covered.any() else None


def _profit(bench: Bench, rule: Rule) -> float:
    protocol, settings = bench.protocol, bench.settings
    engine = make_engine("fast", bench.line, protocol.replications, settings.threads)
    keys = keys_for(settings.seed, Use.SELECTION, range(protocol.replications))
    policy = RulePolicy(bench.line, rule)
    return float(roll_out(engine, policy, keys, protocol.warmup, protocol.horizon).profit.mean())
