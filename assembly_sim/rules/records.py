"""A `Rule` in the form that both engines read."""

from typing import NamedTuple

from assembly_sim.line.records import Array, Rows

OLDEST, BOTTLENECK, WORN = range(3)
BY_THRESHOLDS, PLANNER, PRACTICE = range(3)


class LineRule:
    """With the next two, a `Rule` as records, with times in quanta."""

    kind: int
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
    overhaul_after: int
    relieve_level: int
    inspect_every: float
    inspect_doubt: float
    spares_kept: int
    due: float
    """With the next five, the planner's readings."""
    in_window: float
    in_break: float
    on_visit: float
    in_stop: float
    when_idle: float


class RuleArrays(NamedTuple):
    line: LineRule
    stations: Rows[StationRule]
    components: Rows[ComponentRule]
    best_moves: Array  # [replications, 1] with `best_gains`, room for the greedy rule's ranking
    best_gains: Array
