"""A rule as a policy for the engines."""

from typing import Any, get_args

import numpy as np

from assembly_sim.engines.engine import Engine
from assembly_sim.engines.rollout import Policy
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table, blank
from assembly_sim.line.variants import COVER, EASE, NORMAL, RELIEVE, VARIANTS
from assembly_sim.rules.choices import StationRule, decide_by_rule, jobs_by_rule, plans_by_rule
from assembly_sim.rules.rule import Cover, Priority, Rule

OFF = 10**9
"""A level or count that is never reached."""
COVERS = {"none": NORMAL} | {v.name: number for number, v in VARIANTS.items() if v.empties}


class RulePolicy(Policy):
    def __init__(self, line: LineArrays, rule: Rule) -> None:
        self.rule = rule
        self.records = _records(line, rule)

    def jobs(self, engine: Engine) -> Table:
        jobs = np.empty(engine.count, np.int64)
        engine.each(jobs_by_rule, engine.readable(self.records), jobs)
        return jobs

    def plans(self, engine: Engine) -> Table:
        actions, gains = _room(engine)
        engine.each(plans_by_rule, engine.readable(self.records), actions, gains)
        return actions.ravel()

    def run(self, engine: Engine) -> None:
        engine.follow(decide_by_rule, engine.readable(self.records), *_room(engine))


def halfway(line: LineArrays) -> tuple[int, ...]:
    """Thresholds that are fair on most lines without tuning."""
    return tuple(((line.stations["levels"] + 1) // 2).tolist())


def _room(engine: Engine) -> tuple[Table, Table]:
    return np.empty((engine.count, 1), np.int64), np.empty((engine.count, 1))


def _records(line: LineArrays, rule: Rule) -> Table:
    levels, quantum = line.stations["levels"], line.figures.quantum
    records = blank(StationRule, len(levels))
    fields: dict[str, Any] = {
        "level": np.minimum(rule.levels or OFF, levels),
        "age": np.rint(np.divide(rule.ages or np.inf, quantum)),
        "interval": np.rint(np.divide(rule.intervals or np.inf, quantum)),
        "early_level": rule.early_levels or OFF,
        "full_after": rule.full_after,
        "empty_before": rule.empty_before,
        "overhaul_after": rule.overhaul_after or OFF,
        "priority": get_args(Priority).index(rule.priority),
        "base": rule.balance and line.figures.has_balance,
        "relieve_level": rule.relieve_levels or OFF,
        "relief": EASE if rule.relieve_by == "ease" else RELIEVE,
        "replans": rule != rule.on_home_plan(),
        "greedy": rule.greedy_gain is not None,
        "greedy_gain": rule.greedy_gain or 0,
        "greedy_by_model": rule.greedy_by_model,
        "greedy_heeds_wear": rule.greedy_heeds_wear,
    }
    for name, value in fields.items():
        records[name] = value
    offered = line.offered[records["base"][0]]
    records["cover_repairs"] = _variants(rule.cover_repairs, offered)
    records["cover_services"] = _variants(rule.cover_services, offered)
    return records


def _variants(covers: tuple[Cover, ...] | None, offered: Table) -> Table:
    """A cover that is not on offer, as when it equals the full one, becomes the full one."""
    stations = np.arange(offered.shape[1])
    variants = np.array([COVERS[cover] for cover in covers or ("none",) * len(stations)])
    return np.where((variants == NORMAL) | offered[variants, stations], variants, COVER)
