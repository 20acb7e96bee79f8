"""A rule as a policy for the engines."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.model.activities import INSPECTION
from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array, blank, set_fields
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import busy_shares
from assembly_sim.model.variants import BALANCE, COVER, EASE, HOME, NORMAL, RELIEVE, VARIANTS
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.cards import card_batch
from assembly_sim.policies.rules.rule import (
    OCCASIONS,
    OFF,
    PRICE_ADJUSTMENTS,
    PRIORITIES,
    Cover,
    Rule,
)
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY
from assembly_sim.sim.core.dynamics.sharing import CardBatch, post_cards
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
from assembly_sim.sim.core.switching import NO_NETWORK, SwitchWeights
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.worn_start import WearLimits

COVERS = {"none": NORMAL} | {v.name: number for number, v in VARIANTS.items() if v.empties}
"""The number of the plan's variant for each kind of `Cover`."""


class RulePolicy(Policy):
    """A RulePolicy makes an engine's decisions by a rule.

    With `more_rules`, which must share the first rule's prices, the replications take the rules in
    turn.
    """

    switch_network = NO_NETWORK

    def __init__(self, line: LineArrays, rule: Rule, *more_rules: Rule) -> None:
        """Convert the rules, and the first one's prices, to the records that the engines read."""
        self.line = line
        self.rule = rule
        rules = (rule, *more_rules)
        self.line_records = _line_records(line, rules)
        self.station_records = _station_records(line, rules, self.line_records["base"])
        self.component_records = _component_records(line, rules)
        self.stretches = np.array([stretches_of(line, each) for each in rules])
        self.prices = price_arrays(line, rule.prices)
        self.cards = card_batch(line, rules)
        self._batches: dict[tuple[type, int], RuleBatch] = {}

    @property
    def decider(self) -> Hashable:
        """The rule, so that policies with equal rules are simulated only once."""
        return self.rule if self.switch_network is NO_NETWORK else id(self)

    def jobs(self, engine: Engine) -> Array:
        """Return the job that the rule starts now in each replication, or WAIT."""
        return engine.choices(choose_job, self._batch_for(engine))

    def plans(self, engine: Engine) -> Array:
        """Post the rule's cards, by which the stations share tasks, and return its plans."""
        self.post_cards(engine)
        return self.advised_plans(engine)

    def advised_plans(self, engine: Engine) -> Array:
        """Return the plan or the move that the rule would choose in each replication, or KEEP."""
        return engine.choices(choose_reassignment, self._batch_for(engine))

    def run(self, engine: Engine) -> None:
        """Let the engine follow the rule by itself up to its stop."""
        self.post_cards(engine)
        engine.follow(choose_job, choose_reassignment, self._batch_for(engine))

    def post_cards(self, engine: Engine) -> None:
        """Hand the stations the rule's cards, if it shares any task."""
        if self.cards:
            engine.answer_by(self.switch_network)
            engine.each(post_cards, CardBatch(*map(engine.readable, self.cards)))

    def with_switch_network(self, network: SwitchWeights) -> "RulePolicy":
        """Return a copy in which this network answers the stations, with the cards as advice."""
        policy = copy.copy(self)
        policy.switch_network = network
        return policy

    def quotes(self, engine: Engine) -> tuple[Array, Array]:
        """Return the worth and the price of each planned job, if a crew began it now.

        Each is [replications, jobs], with NaN for a job that cannot begin, and throughout under a
        rule that has no prices.
        """
        worths, prices = np.full((2, engine.count, len(self.line.jobs)), np.nan)
        if self.rule.prices:
            engine.read(quote, self._batch_for(engine), worths, prices)
        return worths, prices

    def wear_limits(self, line: LineArrays) -> WearLimits:
        """Return about how far the first rule lets each component wear before it gets a job."""
        components = line.components
        offered = line.jobs["offered"]
        rules = self.component_records[0]
        if self.line_records["priced"][0]:
            rules = component_rules(self.line, as_planner(self.rule))
        # A planner is taken to start a job midway between its two lowest thresholds.
        two_lowest = np.sort([rules[occasion] for occasion in OCCASIONS], axis=0)[:2]
        reading = np.minimum(np.mean(two_lowest, axis=0), rules["due"])
        level = np.minimum(rules["level"], np.where(components["weibull"], OFF, reading))
        level = np.where(components["hidden"], np.ceil(level), level)
        run_time = np.minimum(rules["run_time"], rules["interval"] * busy_shares(line))
        run_time = np.minimum(run_time, np.where(components["weibull"], reading, np.inf))

        as_today = self.stretches[0] == AS_TODAY
        bound_level, bound_time = _practice_limits(line, self.stretches[0])
        level = np.where(as_today, bound_level, np.minimum(level, bound_level))
        run_time = np.where(as_today, bound_time, np.minimum(run_time, bound_time))
        is_mendable = offered[components["service"]] | offered[components["overhaul"]]
        return WearLimits(
            np.where(is_mendable, level, components["levels"]),
            np.where(is_mendable, np.maximum(1, run_time), np.inf),
            np.where(offered[components["overhaul"]], rules["overhaul_after"], OFF),
        )

    def _batch_for(self, engine: Engine) -> RuleBatch:
        """Return the rules as this engine reads them, cached by the kind and size of engine."""
        key = (type(engine), engine.count)
        if key not in self._batches:
            self._batches[key] = self._new_batch(engine)
        return self._batches[key]

    def _new_batch(self, engine: Engine) -> RuleBatch:
        """Convert the rules for this engine, and add scratch space for each replication."""
        count = engine.count
        records = (self.line_records, self.station_records, self.component_records, self.stretches)
        scratch = (blank(Survey, count, len(self.line.stations)), *self.tallies(count))
        prices: Any = self.prices
        arrays: Any = (
            *map(engine.readable, records),
            PriceArrays(*map(engine.readable, prices)),
            *map(engine.readable, scratch),
            np.empty((count, 1), np.int64),  # best_moves
            np.empty((count, 1)),  # best_gains
        )
        return RuleBatch(*arrays)

    def tallies(self, count: int) -> tuple[Array, Array, Array]:
        """Return empty records for noting prices. A run that measures prices supplies real ones."""
        return (
            blank(LineTally, count, 0),
            blank(JobTally, count, 0),
            blank(PriceCounts, count, 0, 0),
        )


def stretches_of(line: LineArrays, rule: Rule) -> Array:
    """Return by what factor the rule may lengthen the practice's intervals, for each component.

    The factor is infinite where there is no limit, and 1 under a rule that follows the practice.
    """
    if rule.practice:
        return np.full(len(line.components), AS_TODAY, float)
    by_type = rule.stretch or (None,) * len(component_types(line))
    return np.array([stretch or np.inf for stretch in by_type], float)[line.components["type"]]


def _practice_limits(line: LineArrays, stretches: Array) -> tuple[Array, Array]:
    """Return the level and the running time at which each component is bound to a job."""
    entries = line.practice[line.jobs["kind"][line.practice["job"]] != INSPECTION]
    c = line.jobs["component"][entries["job"]]
    stretch = np.where(entries["required"], 1, stretches[c])
    level = line.components["levels"].copy()
    np.minimum.at(level, c, np.minimum(entries["level"] * stretch, OFF).astype(int))

    time_per_part = np.maximum(1, line.stations["home_load"][line.components["station"][c]])
    by_calendar = entries["every"] * busy_shares(line)[c]
    run_time = np.full(len(line.components), np.inf)
    for time in (by_calendar, entries["after"], entries["parts"] * time_per_part):
        np.minimum.at(run_time, c, time * stretch)
    return level, run_time


def arrays_for(spec: Line, rule: Rule) -> LineArrays:
    """Return the line's arrays, with plans only if the rule moves tasks: they can take minutes."""
    return planned_arrays(spec) if rule.moves_tasks else home_arrays(spec)


def halfway_levels(line: LineArrays) -> tuple[int, ...]:
    """Return each type's level half way to failure, a fair threshold on most lines."""
    return tuple(((component_types(line)["levels"] + 1) // 2).tolist())


def simple_rule(line: LineArrays) -> Rule:
    """Return the untuned rule that services at half wear, and covers a station that is down."""
    covers: Any = ("cover",) * len(line.stations)
    return Rule(levels=halfway_levels(line), cover_repairs=covers, cover_services=covers)


def component_rules(line: LineArrays, rule: Rule) -> Array:
    """Return a `ComponentRule` for each component, from the rule's entries for its type."""
    return _component_records(line, [rule])[0]


def _component_records(line: LineArrays, rules: Sequence[Rule]) -> Array:
    """Return the rules as `ComponentRule` records of [rules, components], with times in quanta."""
    components = line.components
    types = components["type"]
    quantum = line.parameters.quantum
    no_entries = (None,) * (types.max() + 1)

    def by_component(field: str, default: float) -> Array:
        """Return a field's entries as [rules, components], with `default` where there is none."""
        by_type = np.array([getattr(rule, field) or no_entries for rule in rules], float)
        return np.where(np.isnan(by_type), default, by_type)[:, types]

    records = blank(ComponentRule, len(rules), len(types))
    inspect_every = by_component("inspect_every", np.inf) * components["stretch"] / quantum
    # The last column is for components without a spare, whose index is -1.
    reserves = [[*(rule.spares_kept or [0] * len(line.spares)), 0] for rule in rules]
    set_fields(
        records,
        level=np.minimum(by_component("levels", OFF), components["levels"]),
        run_time=np.rint(by_component("ages", np.inf) * components["stretch"] / quantum),
        interval=np.rint(by_component("intervals", np.inf) / quantum),
        early_level=by_component("early_levels", OFF),
        group_level=by_component("group_levels", OFF),
        queue_level=by_component("queue_levels", OFF),
        overhaul_after=by_component("overhaul_after", OFF),
        relieve_level=by_component("relieve_levels", OFF),
        inspect_every=np.rint(inspect_every).clip(1),
        inspect_doubt=by_component("inspect_doubt", np.inf),
        spares_kept=np.take(reserves, components["spare"], axis=1),
        **{name: by_component(name, 1) for name in PRICE_ADJUSTMENTS},
    )
    unit = np.where(components["weibull"], components["stretch"] / quantum, 1)
    for name in OCCASIONS:
        readings = by_component(name, np.inf) * unit
        records[name] = np.where(components["hidden"], readings, np.rint(readings).clip(1))
    return records


def _line_records(line: LineArrays, rules: Sequence[Rule]) -> Array:
    """Return a `LineRule` record for each rule."""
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
            base=base_plan_of(line, rule),
            relief=relief_variant_of(rule),
            bypass=NONE if rule.bypass is None else rule.bypass,
            greedy=rule.greedy_gain is not None,
            greedy_gain=rule.greedy_gain or 0,
            greedy_by_model=rule.greedy_by_model,
            greedy_heeds_wear=rule.greedy_heeds_wear,
        )
    return records


def base_plan_of(line: LineArrays, rule: Rule) -> int:
    """Return the base plan on which the rule runs the line: BALANCE or HOME."""
    return BALANCE if rule.balance and line.parameters.has_balance else HOME


def relief_variant_of(rule: Rule) -> int:
    """Return the variant of the plan by which the rule relieves a station: EASE or RELIEVE."""
    return EASE if rule.relieve_by == "ease" else RELIEVE


def _station_records(line: LineArrays, rules: Sequence[Rule], bases: Array) -> Array:
    """Return the rules' covers as `StationRule` records of [rules, stations]."""
    records = blank(StationRule, len(rules), len(line.stations))
    for record, rule, base in zip(records, rules, bases, strict=True):
        for field in ("cover_repairs", "cover_services"):
            if covers := getattr(rule, field):
                record[field] = cover_variants(covers, line.offered[base])
    return records


def cover_variants(covers: tuple[Cover, ...] | None, offered: Array) -> Array:
    """Return the number of the variant that covers each station, or NORMAL for no cover.

    `offered` is [variants, stations]. A cover that is not on offer, as when it equals the full one,
    becomes the full one.
    """
    stations = np.arange(offered.shape[1])
    variants = np.array([COVERS[cover] for cover in covers or ("none",) * len(stations)])
    return np.where((variants == NORMAL) | offered[variants, stations], variants, COVER)
