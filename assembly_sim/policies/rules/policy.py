"""A rule as a policy for the engines."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.model.activities import INSPECTION
from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, blank, set_fields
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import busy_shares
from assembly_sim.model.variants import BALANCE, COVER, EASE, HOME, NORMAL, RELIEVE, VARIANTS
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.rule import OCCASIONS, OFF, PRIORITIES, Cover, Rule
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY
from assembly_sim.sim.core.rules.choices import choose_job, choose_reassignment
from assembly_sim.sim.core.rules.offers import quote
from assembly_sim.sim.core.rules.price_records import (
    JobTally,
    LineTally,
    PriceArrays,
    PriceCounts,
    Survey,
    price_arrays,
)
from assembly_sim.sim.core.rules.records import ComponentRule, LineRule, RuleBatch, StationRule
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.worn_start import WearLimits

COVERS = {"none": NORMAL} | {v.name: number for number, v in VARIANTS.items() if v.empties}


class RulePolicy(Policy):
    """With `others`, which must share its prices, the replications take the rules in turn."""

    def __init__(self, line: LineArrays, rule: Rule, *others: Rule) -> None:
        self.rule, self.line = rule, line
        lines = _line_records(line, (rule, *others))
        self.records = (
            lines,
            _station_records(line, (rule, *others), lines["base"]),
            _component_records(line, (rule, *others)),
        )
        self.stretches = np.array([stretches_of(line, each) for each in (rule, *others)])
        self.prices = price_arrays(line, rule.prices)
        self._readable: dict[tuple[type, int], RuleBatch] = {}

    @property
    def decider(self) -> Hashable:
        return self.rule

    def jobs(self, engine: Engine) -> Array:
        return engine.choices(choose_job, self._arrays(engine))

    def plans(self, engine: Engine) -> Array:
        return engine.choices(choose_reassignment, self._arrays(engine))

    def run(self, engine: Engine) -> None:
        engine.follow(choose_job, choose_reassignment, self._arrays(engine))

    def quotes(self, engine: Engine) -> tuple[Array, Array]:
        """[replications, jobs] twice: the worth and the price of each planned job, if a crew began
        it now. Both are NaN for a job that cannot begin, and under a rule that has no prices.
        """
        worths, prices = np.full((2, engine.count, len(self.line.jobs)), np.nan)
        if self.rule.prices:
            engine.read(quote, self._arrays(engine), worths, prices)
        return worths, prices

    def wear_limits(self, line: LineArrays) -> WearLimits:
        rules, parameters, offered = self.records[-1][0], line.components, line.jobs["offered"]
        if self.records[0]["priced"][0]:
            rules = component_rules(self.line, as_planner(self.rule))
        planned = offered[parameters["service"]] | offered[parameters["overhaul"]]
        usual = np.mean(np.sort([rules[name] for name in OCCASIONS], axis=0)[:2], axis=0)
        usual = np.minimum(usual, rules["due"])
        level = np.minimum(rules["level"], np.where(parameters["weibull"], OFF, usual))
        run_time = np.minimum(rules["run_time"], rules["interval"] * busy_shares(line))
        run_time = np.minimum(run_time, np.where(parameters["weibull"], usual, np.inf))
        level = np.where(parameters["hidden"], np.ceil(level), level)
        stretches = self.stretches[0]
        bound_level, bound_time = _practice_limits(line, stretches)
        level = np.where(stretches == AS_TODAY, bound_level, np.minimum(level, bound_level))
        run_time = np.where(stretches == AS_TODAY, bound_time, np.minimum(run_time, bound_time))
        return WearLimits(
            np.where(planned, level, parameters["levels"]),
            np.where(planned, np.maximum(1, run_time), np.inf),
            np.where(offered[parameters["overhaul"]], rules["overhaul_after"], OFF),
        )

    def _arrays(self, engine: Engine) -> RuleBatch:
        if (key := (type(engine), engine.count)) not in self._readable:
            self._readable[key] = self._batch_for(engine)
        return self._readable[key]

    def _batch_for(self, engine: Engine) -> RuleBatch:
        count, stations = engine.count, len(self.line.stations)
        room = blank(Survey, count, stations), *self.tallies(count)
        prices: Any = self.prices
        arrays: Any = (
            *map(engine.readable, self.records),
            engine.readable(self.stretches),
            PriceArrays(*map(engine.readable, prices)),
            *map(engine.readable, room),
            np.empty((count, 1), np.int64),
            np.empty((count, 1)),
        )
        return RuleBatch(*arrays)

    def tallies(self, count: int) -> tuple[Array, Array, Array]:
        """Only a pilot has any use for them."""
        return (
            blank(LineTally, count, 0),
            blank(JobTally, count, 0),
            blank(PriceCounts, count, 0, 0),
        )


def stretches_of(line: LineArrays, rule: Rule) -> Array:
    """Return the rule's `stretch` for each component, which is infinite where it has none."""
    if rule.practice:
        return np.full(len(line.components), AS_TODAY)
    by_type = rule.stretch or (None,) * len(component_types(line))
    return np.array([stretch or np.inf for stretch in by_type])[line.components["type"]]


def _practice_limits(line: LineArrays, stretches: Array) -> tuple[Array, Array]:
    """Return the level and the running time at which each component is bound to a job."""
    habits = line.practice[line.jobs["kind"][line.practice["job"]] != INSPECTION]
    c = line.jobs["component"][habits["job"]]
    level, run_time = line.components["levels"].copy(), np.full(len(line.components), np.inf)
    loads = np.maximum(1, line.stations["home_load"][line.components["station"][c]])
    stretch = np.where(habits["required"], 1, stretches[c])
    np.minimum.at(level, c, np.minimum(habits["level"] * stretch, OFF).astype(int))
    for time in (habits["every"] * busy_shares(line)[c], habits["after"], habits["parts"] * loads):
        np.minimum.at(run_time, c, time * stretch)
    return level, run_time


def arrays_for(spec: Line, rule: Rule) -> LineArrays:
    """With the line's plans only if the rule moves tasks: they can take minutes to find."""
    return planned_arrays(spec) if rule.moves_tasks else home_arrays(spec)


def halfway(line: LineArrays) -> tuple[int, ...]:
    """Thresholds that are fair on most lines without tuning."""
    return tuple(((component_types(line)["levels"] + 1) // 2).tolist())


def simple_rule(line: LineArrays) -> Rule:
    """Service at half wear, and cover a station that is down."""
    covers: Any = ("cover",) * len(line.stations)
    return Rule(levels=halfway(line), cover_repairs=covers, cover_services=covers)


def component_rules(line: LineArrays, rule: Rule) -> Array:
    """A `ComponentRule` for each component, from the entries for its type."""
    return _component_records(line, [rule])[0]


def _component_records(line: LineArrays, rules: Sequence[Rule]) -> Array:
    parameters, types, quantum = line.components, line.components["type"], line.parameters.quantum
    blanks = (None,) * (types.max() + 1)

    def spread(field: str, otherwise: float) -> Array:
        given = np.array([getattr(rule, field) or blanks for rule in rules], float)
        return np.where(np.isnan(given), otherwise, given)[:, types]

    records = blank(ComponentRule, len(rules), len(types))
    every = spread("inspect_every", np.inf) * parameters["stretch"] / quantum
    kept = [[*(rule.spares_kept or [0] * len(line.spares)), 0] for rule in rules]
    set_fields(
        records,
        level=np.minimum(spread("levels", OFF), parameters["levels"]),
        run_time=np.rint(spread("ages", np.inf) * parameters["stretch"] / quantum),
        interval=np.rint(spread("intervals", np.inf) / quantum),
        early_level=spread("early_levels", OFF),
        group_level=spread("group_levels", OFF),
        queue_level=spread("queue_levels", OFF),
        overhaul_after=spread("overhaul_after", OFF),
        relieve_level=spread("relieve_levels", OFF),
        inspect_every=np.rint(every).clip(1),
        inspect_doubt=spread("inspect_doubt", np.inf),
        spares_kept=np.take(kept, parameters["spare"], axis=1),
        **{name: spread(name, 1) for name in ("haste", "thrift", "curiosity")},
    )
    unit = np.where(parameters["weibull"], parameters["stretch"] / quantum, 1)
    for name in OCCASIONS:
        readings = spread(name, np.inf) * unit
        records[name] = np.where(parameters["hidden"], readings, np.rint(readings).clip(1))
    return records


def _line_records(line: LineArrays, rules: Sequence[Rule]) -> Array:
    records = blank(LineRule, len(rules))
    for record, rule in zip(records, rules, strict=True):
        set_fields(
            record,
            plans=bool(rule.due),
            priced=bool(rule.prices and rule.prices.worths),
            window_overlap=rule.window_overlap,
            wait_within=rule.wait_within / line.parameters.quantum,
            few_orders=-1 if rule.few_orders is None else rule.few_orders / line.parameters.lot,
            keep_last_machine=rule.keep_last_machine,
            one_at_a_time=rule.one_at_a_time,
            full_after=rule.full_after,
            empty_before=rule.empty_before,
            group_reach=rule.group_reach or len(line.stations),
            group_overlap=rule.group_overlap,
            priority=PRIORITIES.index(rule.priority),
            replans=rule.moves_tasks,
            base=base_of(line, rule),
            relief=EASE if rule.relieve_by == "ease" else RELIEVE,
            greedy=rule.greedy_gain is not None,
            greedy_gain=rule.greedy_gain or 0,
            greedy_by_model=rule.greedy_by_model,
            greedy_heeds_wear=rule.greedy_heeds_wear,
        )
    return records


def base_of(line: LineArrays, rule: Rule) -> int:
    return BALANCE if rule.balance and line.parameters.has_balance else HOME


def _station_records(line: LineArrays, rules: Sequence[Rule], bases: Array) -> Array:
    records = blank(StationRule, len(rules), len(line.stations))
    for record, rule, base in zip(records, rules, bases, strict=True):
        for field in ("cover_repairs", "cover_services"):
            if covers := getattr(rule, field):
                record[field] = cover_variants(covers, line.offered[base])
    return records


def cover_variants(covers: tuple[Cover, ...] | None, offered: Array) -> Array:
    """A cover that is not on offer, as when it equals the full one, becomes the full one."""
    stations = np.arange(offered.shape[1])
    variants = np.array([COVERS[cover] for cover in covers or ("none",) * len(stations)])
    return np.where((variants == NORMAL) | offered[variants, stations], variants, COVER)
