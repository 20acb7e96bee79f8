"""A priced rule as thresholds that a person could follow: one for each occasion."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.policies.rules.rule import OCCASIONS, OFF, Rule
from assembly_sim.sim.core.rules.price_tables import Worths

OCCASIONS_WITH_PHASES = ("in_window", "in_break")
"""The occasions that have phases of their own. The others come while the line is open."""


def worth_table_of(rule: Rule, k: int, *jobs: str) -> Worths | None:
    """Return the first table of component type k that is for any of these jobs, or None."""
    tables = rule.prices.worths[k] if rule.prices else ()
    return next((table for table in tables if table.job in jobs), None)


@lru_cache(maxsize=16)
def as_planner(rule: Rule) -> Rule:
    """Return a priced rule as the nearest planner, and any other rule as it is.

    A planner has a threshold of wear for each occasion for a job, such as a window or a break.
    """
    if not rule.prices:
        return rule
    types = range(len(rule.prices.worths))
    limits = {
        occasion: tuple(_threshold(rule, k, occasion) for k in types) for occasion in OCCASIONS
    }
    limits["inspect_doubt"] = tuple(_inspection_threshold(rule, k) for k in types)
    # `due` stays even if it holds no threshold, since it marks the rule as a planner.
    fields: dict[str, Any] = {
        name: by_type if any(by_type) or name == "due" else None for name, by_type in limits.items()
    }
    if any(worth_table_of(rule, k, "overhaul") for k in types):
        fields["overhaul_after"] = tuple(_services_before_overhaul(rule, k) for k in types)
    return replace(rule, prices=None, haste=None, thrift=None, curiosity=None, **fields)


def _gains(rule: Rule, k: int, table: Worths, occasion: str) -> Array:
    """Return a job's worth less its typical price at an occasion, as [phases, columns, readings].

    Only the phases in which the occasion can come are there.
    """
    assert rule.prices
    kind = occasion if occasion in OCCASIONS_WITH_PHASES else "due"
    rows = table.row_numbers[[phase.occasion == kind for phase in rule.prices.phases]]
    price = table.occasions[occasion]
    if table.job == "inspection":
        return table.values[rows] * (rule.curiosity[k] if rule.curiosity else 1) - price
    # The rule raises the worth to the power `thrift`, which comes to taking that root of the price.
    thrift = rule.thrift[k] if rule.thrift else 1
    return table.values[rows] - table.usual * (price / table.usual) ** (1 / thrift)


def _threshold(rule: Rule, k: int, occasion: str) -> float | None:
    """Return the level or age from which a job on type k pays at an occasion, or None.

    It must pay in at least half of the calendar's phases in which the occasion can come.
    """
    candidates = [worth_table_of(rule, k, job) for job in ("service", "overhaul")]
    tables = [table for table in candidates if table and occasion in table.occasions]
    if not tables:
        return None
    readings, columns = np.array(tables[0].readings), tables[0].typical_columns
    gains = np.max([_gains(rule, k, table, occasion) for table in tables], axis=0)
    gains = np.quantile(gains[:, columns, np.arange(len(readings))], 0.5, axis=0, method="higher")
    paying = 1 + np.flatnonzero(gains[1:] > 0)
    if not len(paying):
        return None
    crossing = slice(paying[0] - 1, paying[0] + 1)
    haste = rule.haste[k] if rule.haste else 1
    reading = np.interp(0, gains[crossing], readings[crossing]) / haste
    if tables[0].reads != "level":
        return float(f"{max(reading, readings[1] / 100):.3g}")
    level = int(reading) + 1
    return level if level < len(readings) else None


def _inspection_threshold(rule: Rule, k: int) -> float | None:
    """Return the standard deviation of the belief from which an inspection mostly pays, if any.

    The price is that of an ordinary moment, or else that of the table's first occasion.
    """
    table = worth_table_of(rule, k, "inspection")
    if not (table and table.occasions):
        return None
    occasion = "due" if "due" in table.occasions else next(iter(table.occasions))
    gains = np.median(_gains(rule, k, table, occasion), axis=(0, 2))
    paying = 1 + np.flatnonzero(gains[1:] > 0)
    return float(f"{(paying[0] - 0.5) * table.column_step:.2g}") if len(paying) else None


def _services_before_overhaul(rule: Rule, k: int) -> int:
    """Return after how many services an overhaul is the better job, or OFF if it never is.

    The two are compared at the first reading at which either pays.
    """
    service, overhaul = worth_table_of(rule, k, "service"), worth_table_of(rule, k, "overhaul")
    if not (service and overhaul and (shared := service.occasions.keys() & overhaul.occasions)):
        return 0 if overhaul and not service else OFF
    occasion = min(shared, key=("in_window", *OCCASIONS).index)
    service_gains = np.median(_gains(rule, k, service, occasion), axis=0)
    overhaul_gains = np.median(_gains(rule, k, overhaul, occasion), axis=0)
    first_paying = (np.maximum(service_gains, overhaul_gains) > 0).argmax(axis=1)
    overhaul_wins = overhaul_gains > np.maximum(0, service_gains)
    wins_by_column = overhaul_wins[np.arange(len(first_paying)), first_paying]
    if service.reads == "belief":  # its columns do not count services
        return 0 if wins_by_column.mean() > 0.5 else OFF
    return int(wins_by_column.argmax()) if wins_by_column.any() else OFF
