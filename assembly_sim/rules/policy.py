"""A rule as a policy for the engines."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from assembly_sim.engines.engine import Engine
from assembly_sim.engines.rollout import Policy
from assembly_sim.engines.worn_start import WearLimits
from assembly_sim.line.activities import INSPECTION
from assembly_sim.line.equipment import component_types
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array, blank, set_fields
from assembly_sim.line.spec import Line
from assembly_sim.line.timescales import busy_shares
from assembly_sim.line.variants import BALANCE, COVER, EASE, HOME, NORMAL, RELIEVE, VARIANTS
from assembly_sim.planning.plans import home_arrays, planned_arrays
from assembly_sim.rules.choices import choose_job, choose_reassignment
from assembly_sim.rules.records import (
    BY_THRESHOLDS,
    PLANNER,
    PRACTICE,
    ComponentRule,
    LineRule,
    RuleArrays,
    StationRule,
)
from assembly_sim.rules.rule import OCCASIONS, Cover, Priority, Rule

OFF = 10**9
"""A level or count that is never reached."""
COVERS = {"none": NORMAL} | {v.name: number for number, v in VARIANTS.items() if v.empties}


class RulePolicy(Policy):
    def __init__(self, line: LineArrays, rule: Rule) -> None:
        self.rule = rule
        whole = _line_record(line, rule)
        self.records = (
            whole,
            _station_records(line, rule, whole["base"]),
            component_rules(line, rule),
        )

    def jobs(self, engine: Engine) -> Array:
        return engine.choices(choose_job, self._arrays(engine))

    def plans(self, engine: Engine) -> Array:
        return engine.choices(choose_reassignment, self._arrays(engine))

    def run(self, engine: Engine) -> None:
        engine.follow(choose_job, choose_reassignment, self._arrays(engine))

    def wear_limits(self, line: LineArrays) -> WearLimits:
        rules, figures, offered = self.records[-1], line.components, line.jobs["offered"]
        planned = offered[figures["service"]] | offered[figures["overhaul"]]
        usual = np.mean(np.sort([rules[name] for name in OCCASIONS], axis=0)[:2], axis=0)
        usual = np.minimum(usual, rules["due"])
        level = np.minimum(rules["level"], np.where(figures["weibull"], OFF, usual))
        run_time = np.minimum(rules["run_time"], rules["interval"] * busy_shares(line))
        run_time = np.minimum(run_time, np.where(figures["weibull"], usual, np.inf))
        level = np.where(figures["hidden"], np.ceil(level), level)
        if self.rule.practice:
            level, run_time = _practice_limits(line)
        return WearLimits(
            np.where(planned, level, figures["levels"]),
            np.where(planned, np.maximum(1, run_time), np.inf),
            np.where(offered[figures["overhaul"]], rules["overhaul_after"], OFF),
        )

    def _arrays(self, engine: Engine) -> RuleArrays:
        whole, stations, components = map(engine.readable, self.records)
        room = np.empty((engine.count, 1), np.int64), np.empty((engine.count, 1))
        return RuleArrays(whole, stations, components, *room)


def _practice_limits(line: LineArrays) -> tuple[Array, Array]:
    habits = line.practice[line.jobs["kind"][line.practice["job"]] != INSPECTION]
    c = line.jobs["component"][habits["job"]]
    level, run_time = line.components["levels"].copy(), np.full(len(line.components), np.inf)
    loads = np.maximum(1, line.stations["home_load"][line.components["station"][c]])
    np.minimum.at(level, c, habits["level"])
    for time in (habits["every"] * busy_shares(line)[c], habits["after"], habits["parts"] * loads):
        np.minimum.at(run_time, c, time)
    return level, run_time


def arrays_for(spec: Line, rule: Rule) -> LineArrays:
    """With the line's plans only if the rule moves tasks: they can take minutes to find."""
    return home_arrays(spec) if rule == rule.on_home_plan() else planned_arrays(spec)


def halfway(line: LineArrays) -> tuple[int, ...]:
    """Thresholds that are fair on most lines without tuning."""
    return tuple(((component_types(line)["levels"] + 1) // 2).tolist())


def component_rules(line: LineArrays, rule: Rule) -> Array:
    """A `ComponentRule` for each component, from the entries for its type."""
    figures, types, quantum = line.components, line.components["type"], line.figures.quantum

    def spread(entries: Sequence[float | None] | None, otherwise: float) -> Array:
        given = [otherwise if entry is None else entry for entry in entries or ()]
        return np.take(given, types) if given else np.array(otherwise)

    records = blank(ComponentRule, len(types))
    set_fields(
        records,
        level=np.minimum(spread(rule.levels, OFF), line.components["levels"]),
        run_time=np.rint(spread(rule.ages, np.inf) * figures["stretch"] / quantum),
        interval=np.rint(spread(rule.intervals, np.inf) / quantum),
        early_level=spread(rule.early_levels, OFF),
        group_level=spread(rule.group_levels, OFF),
        overhaul_after=spread(rule.overhaul_after, OFF),
        relieve_level=spread(rule.relieve_levels, OFF),
    )
    unit = np.where(figures["weibull"], figures["stretch"] / quantum, 1)
    for name in OCCASIONS:
        readings = spread(getattr(rule, name), np.inf) * unit
        records[name] = np.where(figures["hidden"], readings, np.rint(readings).clip(1))
    every = spread(rule.inspect_every, np.inf) * figures["stretch"] / quantum
    set_fields(
        records,
        inspect_every=np.rint(every).clip(1),
        inspect_doubt=spread(rule.inspect_doubt, np.inf),
    )
    records["spares_kept"] = np.take(
        [*(rule.spares_kept or [0] * len(line.spares)), 0], figures["spare"]
    )
    return records


def _line_record(line: LineArrays, rule: Rule) -> Any:
    record = blank(LineRule, 1).view(np.recarray)[0]
    set_fields(
        record,
        kind=PRACTICE if rule.practice else PLANNER if rule.due else BY_THRESHOLDS,
        window_overlap=rule.window_overlap,
        wait_within=rule.wait_within / line.figures.quantum,
        few_orders=-1 if rule.few_orders is None else rule.few_orders / line.figures.lot,
        keep_last_machine=rule.keep_last_machine,
        one_at_a_time=rule.one_at_a_time,
        full_after=rule.full_after,
        empty_before=rule.empty_before,
        group_reach=rule.group_reach or len(line.stations),
        group_overlap=rule.group_overlap,
        priority=get_args(Priority).index(rule.priority),
        replans=rule != rule.on_home_plan(),
        base=BALANCE if rule.balance and line.figures.has_balance else HOME,
        relief=EASE if rule.relieve_by == "ease" else RELIEVE,
        greedy=rule.greedy_gain is not None,
        greedy_gain=rule.greedy_gain or 0,
        greedy_by_model=rule.greedy_by_model,
        greedy_heeds_wear=rule.greedy_heeds_wear,
    )
    return record


def _station_records(line: LineArrays, rule: Rule, base: int) -> Array:
    records = blank(StationRule, len(line.stations))
    set_fields(
        records,
        cover_repairs=_variants(rule.cover_repairs, line.offered[base]),
        cover_services=_variants(rule.cover_services, line.offered[base]),
    )
    return records


def _variants(covers: tuple[Cover, ...] | None, offered: Array) -> Array:
    """A cover that is not on offer, as when it equals the full one, becomes the full one."""
    stations = np.arange(offered.shape[1])
    variants = np.array([COVERS[cover] for cover in covers or ("none",) * len(stations)])
    return np.where((variants == NORMAL) | offered[variants, stations], variants, COVER)
