"""Tuning the planner, from what each occasion is likely to cost."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from assembly_sim.line.activities import OVERHAUL, SERVICE
from assembly_sim.line.equipment import component_types
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.line.timescales import has_long_lives
from assembly_sim.rules.climbing import Climber
from assembly_sim.rules.economics import economic_start
from assembly_sim.rules.inspection_tuning import tune_inspections
from assembly_sim.rules.neighbours import Change, Neighbours, with_field
from assembly_sim.rules.rule import Rule

OPEN_SHARES = {"due": 1, "in_break": 0.4, "on_visit": 0.7, "in_stop": 0.3, "when_idle": 0.5}
"""About what share of a job's time loses output, at each occasion."""
STOP_WEIGHTS_TRIED = (1.0, 0.5, 0.2)


def suits_planner(line: LineArrays) -> bool:
    plans_jobs = line.jobs["offered"][np.isin(line.jobs["kind"], (SERVICE, OVERHAUL))].any()
    return bool(plans_jobs and (line.figures.is_plant or has_long_lives(line)))


def tune_planner(climber: Climber, base: Rule) -> Rule:
    """It keeps the plans, the priority and the overhauls of `base`."""
    near, line = climber.near, climber.line
    rule = replace(base, levels=None, ages=None, early_levels=None, group_levels=None)
    rule = replace(rule, keep_last_machine=bool(line.stations["machines"].max() > 1))
    starts = [_starts(climber, weight) for weight in STOP_WEIGHTS_TRIED]
    rules = [near.with_readings(rule, start) for start in starts]
    fields = list(starts[0])
    rules.append(near.with_readings(rule, _like(base, near, fields)))
    climber.race.price_luck(rules[0])
    kinds = [group for group in (near.aged, near.hidden, near.wears & ~near.smooth) if group.any()]
    common = [near.nudges(group, field) for field in fields for group in kinds]
    options = list(_options(climber, fields))
    rule = climber.climb(
        rules[0], lambda _: rules, near.deferrals(near.everyone), *options, *common
    )
    climber.race.price_luck(rule)
    rule = climber.climb(rule, *(near.nudges(group, *fields) for group in near.groups))
    rule = climber.climb(
        rule, *(near.rescales(g, *fields) for g in near.groups if near.hidden[g].all())
    )
    rule = climber.climb(tune_inspections(climber, rule), *map(near.deferrals, near.groups))
    rule = climber.by_station(rule, *fields, rounds=1)
    return climber.climb(rule, *options, near.priorities, near.overhauls, near.reserves, *common)


def _starts(climber: Climber, weight: float) -> dict[str, Array]:
    """The readings to begin with, for each occasion that the line has."""
    line, near, spells = climber.line, climber.near, climber.line.spells

    def economic(open_share: float) -> Array:
        start = economic_start(line, weight, open_share)
        return np.where(near.aged, start.ages, _believed(near, start.levels))

    wearing = np.bincount(line.components["machine"], line.components["wears"])
    has = {
        "due": True,
        "in_break": (~spells["open"] & ~spells["window"] & (spells["crews"] > 0)).any(),
        "on_visit": wearing.max() > 1,
        "in_stop": spells["crews"][spells["open"]].max() > 1 and len(line.stations) > 1,
        "when_idle": line.figures.lot == 1,
    }
    starts = {field: economic(share) for field, share in OPEN_SHARES.items() if has[field]}
    if spells["window"].any():  # on average, a window comes half a gap too early
        early = _window_gap(line) / 2 * np.where(near.aged, 1, near.top / near.lives.clip(1e-300))
        starts["in_window"] = np.maximum(economic(0) - early, economic(0) / 4)
    return starts


def _believed(near: Neighbours, levels: Array) -> Array:
    """A hidden level is taken as reached once that is about as likely as not."""
    return levels - 0.5 * (near.hidden & (levels < near.top))


def _like(base: Rule, near: Neighbours, fields: list[str]) -> dict[str, Array]:
    """The readings that do about what a rule of thresholds does."""
    types, own = (
        component_types(near.line),
        {"in_stop": base.group_levels, "when_idle": base.early_levels},
    )
    scales = types["scale"] / types["stretch"] * near.line.figures.quantum
    readings = {}
    for field in fields:
        levels = np.array(own.get(field) or base.levels)
        hazards = -np.log1p(-np.minimum(levels / near.top, 0.999))
        ages = np.fmin(
            scales * hazards ** (1 / types["shape"].clip(0.1)), np.array(base.ages, float)
        )
        readings[field] = np.where(near.aged, ages, _believed(near, levels))
    return readings


def _window_gap(line: LineArrays) -> float:
    """The mean open time between two windows."""
    window = line.spells["window"]
    count = max(1, (window & ~np.roll(window, 1)).sum())
    return float(line.spells["length"][line.spells["open"]].sum() * line.figures.quantum / count)


def _options(climber: Climber, occasions: Collection[str]) -> Iterator[Change]:
    line, near = climber.line, climber.near

    def trying(field: str, *values: Any) -> Change:
        return lambda rule: (with_field(rule, field, value) for value in values)

    if line.stations["machines"].max() > 1:
        yield trying("one_at_a_time", True, False)
        yield trying("keep_last_machine", True, False)
    if "in_window" in occasions:
        yield trying("window_overlap", 1.0, 0.75, 0.5, 0.25)
        waits = near.times(_window_gap(line) * np.array([0.02, 0.05, 0.1, 0.2]))
        yield trying("wait_within", 0.0, *waits)
    if "in_stop" in occasions:
        yield near.joinings
    if "when_idle" in occasions:
        yield near.opportunities
    if "when_idle" in occasions and line.figures.order_gap.mean:
        counts = (int(share * line.figures.backlog) for share in (0.5, 0.25, 0.75, 0.1, 0))
        yield trying("few_orders", *counts, None)
