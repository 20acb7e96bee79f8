"""A `Rule` in the form that both engines read."""

from typing import NamedTuple

from assembly_sim.model.records import Array, Rows
from assembly_sim.sim.core.rules.price_records import (
    JobTally,
    LineTally,
    PriceArrays,
    PriceCounts,
    Survey,
)

OLDEST, BOTTLENECK, WORN, SOONEST = range(4)


class LineRule:
    """With the next two, a `Rule` as records, with times in quanta."""

    plans: bool
    """It has thresholds for each occasion."""
    priced: bool
    is_pilot: bool
    window_overlap: float
    wait_within: float
    few_orders: float
    keep_last_machine: bool
    one_at_a_time: bool
    full_after: float
    empty_before: float
    group_reach: int
    group_overlap: float
    priority: int
    replans: bool
    base: int
    relief: int
    greedy: bool
    greedy_gain: float
    greedy_by_model: float
    greedy_heeds_wear: bool


class StationRule:
    cover_repairs: int
    cover_services: int


class ComponentRule:
    level: int
    run_time: float
    interval: float
    early_level: int
    group_level: int
    queue_level: int
    overhaul_after: int
    relieve_level: int
    inspect_every: float
    inspect_doubt: float
    spares_kept: int
    due: float
    """With the next six, the planner's readings."""
    in_window: float
    in_break: float
    on_visit: float
    in_setup: float
    in_stop: float
    when_idle: float
    haste: float
    thrift: float
    curiosity: float


class RuleArrays(NamedTuple):
    """The rule of one replication, with its room to work in."""

    line: LineRule
    stations: Rows[StationRule]
    components: Rows[ComponentRule]
    stretches: Rows[float]  # for each component; see `deadlines`
    prices: PriceArrays
    survey: Rows[Survey]
    line_tally: Rows[LineTally]  # one row
    job_tallies: Rows[JobTally]
    price_counts: Rows[Rows[PriceCounts]]  # [groups of phases, jobs]


class RuleBatch(NamedTuple):
    """The rules of a batch. The replications take them in turn, and all share the prices."""

    lines: Rows[LineRule]
    stations: Rows[Rows[StationRule]]
    components: Rows[Rows[ComponentRule]]
    stretches: Rows[Rows[float]]
    prices: PriceArrays
    surveys: Rows[Rows[Survey]]  # from here on, one for each replication
    line_tallies: Rows[Rows[LineTally]]
    job_tallies: Rows[Rows[JobTally]]
    price_counts: Rows[Rows[Rows[PriceCounts]]]
    best_moves: Array  # [replications, 1] with `best_gains`, room for the greedy rule's ranking
    best_gains: Array


def rules_at(batch: RuleBatch, i: int) -> RuleArrays:
    own = i % len(batch.lines)
    return RuleArrays(
        batch.lines[own],
        batch.stations[own],
        batch.components[own],
        batch.stretches[own],
        batch.prices,
        batch.surveys[i],
        batch.line_tallies[i],
        batch.job_tallies[i],
        batch.price_counts[i],
    )
