"""A `Rule` in the form that both engines read, with times in quanta. `Rule` explains the fields."""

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
"""The priorities by which jobs are ranked, in the order of the `Rule`'s `PRIORITIES`."""


class LineRule:
    """A LineRule holds the settings of a `Rule` that apply to the whole line."""

    plans: bool
    """Whether the rule is a planner, which has a threshold for each occasion."""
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
    """Whether the rule ever moves tasks."""
    base: int
    relief: int
    bypass: int
    """The station that is covered even while it is up, or NONE."""
    greedy: bool
    greedy_gain: float
    greedy_by_model: float
    greedy_heeds_wear: bool


class StationRule:
    """A StationRule holds the variant of the plan that covers a station for each kind of job."""

    cover_repairs: int
    cover_services: int


class ComponentRule:
    """A ComponentRule holds the settings of a `Rule` for one component.

    The fields from `due` to `when_idle` are the planner's thresholds, one for each occasion.
    """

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
    """RuleArrays hold the rule of one replication, and its scratch space."""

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
    """A RuleBatch holds rules that the replications take in turn, and the prices that all share."""

    lines: Rows[LineRule]
    stations: Rows[Rows[StationRule]]
    components: Rows[Rows[ComponentRule]]
    stretches: Rows[Rows[float]]
    prices: PriceArrays
    surveys: Rows[Rows[Survey]]  # from here on, one for each replication
    line_tallies: Rows[Rows[LineTally]]
    job_tallies: Rows[Rows[JobTally]]
    price_counts: Rows[Rows[Rows[PriceCounts]]]
    best_moves: Array  # [replications, 1], like `best_gains`: scratch space of the greedy rule
    best_gains: Array


def rules_at(batch: RuleBatch, i: int) -> RuleArrays:
    """Return the rule that replication i follows, with that replication's scratch space."""
    turn = i % len(batch.lines)
    return RuleArrays(
        batch.lines[turn],
        batch.stations[turn],
        batch.components[turn],
        batch.stretches[turn],
        batch.prices,
        batch.surveys[i],
        batch.line_tallies[i],
        batch.job_tallies[i],
        batch.price_counts[i],
    )
