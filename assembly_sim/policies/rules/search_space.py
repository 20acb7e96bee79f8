"""The search parameters of a rule: what the search may change, and in what steps."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, get_args

import numpy as np

from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.variants import EASE, RELIEVE
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.policy import COVERS, base_plan_of
from assembly_sim.policies.rules.rule import OCCASIONS, PRICE_ADJUSTMENTS, PRIORITIES, Cover, Rule
from assembly_sim.policies.rules.search import SearchParameter

MOST_STEPS = 8
"""The most steps that a component's search parameter can move either way."""
STEP_FACTORS = {"haste": 1.12, "thrift": 1.4, "curiosity": 1.4, "inspect_every": 1.3}
"""The factor by which one step changes each of these fields."""
READING_FACTOR = 1.17
"""The factor by which one step changes any other continuous field, such as an age."""
LEVEL_FIELDS = ("levels", "early_levels", "group_levels", "queue_levels", "relieve_levels")
CONTINUOUS_FIELDS = ("ages", "intervals", "inspect_every", "inspect_doubt")
OVERHAULS_AFTER = (0, 1, 2, 3, 5, 8, 13)


def search_space_of(line: LineArrays, rule: Rule, fixed: Collection[str]) -> list[SearchParameter]:
    """Return a search parameter for each value that the rule uses and that can matter on this line.

    Those of the `fixed` fields are left out.
    """
    search_space = [
        *_component_parameters(line, rule),
        *_cover_parameters(line, rule),
        *_line_wide_parameters(line, rule),
    ]
    return [parameter for parameter in search_space if parameter.field not in fixed]


def _component_parameters(line: LineArrays, rule: Rule) -> Iterator[SearchParameter]:
    """Yield the search parameters of each type of component: thresholds, factors and overhauls."""
    offered = line.jobs["offered"]
    priced_due = as_planner(rule).due if rule.prices else None
    can_relieve: Any = line.offered[base_plan_of(line, rule), [RELIEVE, EASE]].any(axis=0)
    steps = np.arange(-MOST_STEPS, MOST_STEPS + 1)
    for k, component in enumerate(component_types(line)):
        has_whole_readings = not (component["weibull"] or component["hidden"])
        failure_level = int(component["levels"])
        is_mendable = offered[component["service"]] or offered[component["overhaul"]]
        matters = {
            "relieve_levels": component["wears"] and can_relieve[component["station"]],
            "curiosity": component["hidden"] and offered[component["inspection"]] and is_mendable,
        }
        for field in (*LEVEL_FIELDS, *CONTINUOUS_FIELDS, *OCCASIONS, *PRICE_ADJUSTMENTS):
            entries = getattr(rule, field)
            if not (entries and entries[k] and matters.get(field, is_mendable)):
                continue
            current = entries[k]
            if field in LEVEL_FIELDS or (field in OCCASIONS and has_whole_readings):
                levels = np.clip(current + max(1, failure_level // 16) * steps, 1, failure_level)
                yield _search_parameter(field, k, np.unique(levels).tolist(), current)
                continue
            factor = STEP_FACTORS.get(field, READING_FACTOR)
            if field == "haste" and priced_due and has_whole_readings:
                factor = max(factor, 1 + 0.5 / (priced_due[k] or failure_level))  # half a level
            settings = [float(f"{value:.3g}") for value in current * factor**steps]
            settings[MOST_STEPS] = current  # not rounded
            yield SearchParameter(field, k, tuple(settings), MOST_STEPS)
        if rule.overhaul_after and offered[component["overhaul"]] and offered[component["service"]]:
            yield _search_parameter("overhaul_after", k, OVERHAULS_AFTER, rule.overhaul_after[k])


def _cover_parameters(line: LineArrays, rule: Rule) -> Iterator[SearchParameter]:
    """Yield a search parameter for each station's kind of cover, in repairs and in services."""
    offered = line.offered[base_plan_of(line, rule)]
    for field in ("cover_repairs", "cover_services"):
        for s, cover in enumerate(getattr(rule, field) or ()):
            kinds = [kind for kind in get_args(Cover) if kind == "none" or offered[COVERS[kind], s]]
            current = cover if cover in kinds else kinds[-1]
            yield _search_parameter(field, s, kinds, current, is_ordered=False)


def _line_wide_parameters(line: LineArrays, rule: Rule) -> Iterator[SearchParameter]:
    """Yield the search parameters that hold for the whole line, and those of its spares."""
    options: dict[str, Sequence[Any]] = {}
    if line.components["wears"].sum() > 1:
        yield _search_parameter("priority", None, PRIORITIES, rule.priority, is_ordered=False)
    if rule.relieve_levels:
        options["relieve_by"] = ("ease", "relieve")
    if rule.early_levels or rule.when_idle:
        options |= {"full_after": (2, 1, 0.8, 0.6, 0.4), "empty_before": (-1, 0, 0.2, 0.4)}
    if rule.group_levels or rule.in_stop:
        reaches = [reach for reach in (1, 2, 4, 8) if reach < len(line.stations) - 1]
        options |= {"group_overlap": (1, 0.75, 0.5, 0.25), "group_reach": (*reaches, None)}
    if rule.in_window:
        options["window_overlap"] = (1, 0.75, 0.5, 0.25)
        options["wait_within"] = [
            float(f"{share * window_gap(line):.3g}") for share in (0, 0.02, 0.05, 0.1, 0.2)
        ]
    if rule.due and line.stations["machines"].max() > 1:
        options |= dict.fromkeys(("one_at_a_time", "keep_last_machine"), (False, True))
    if rule.when_idle and line.parameters.order_gap["mean"]:  # type: ignore[index]
        counts = {int(share * line.parameters.backlog) for share in (0, 0.1, 0.25, 0.5, 0.75)}
        options["few_orders"] = (None, *sorted(counts))
    if rule.greedy_gain is not None:
        options["greedy_gain"] = (0.0003, 0.001, 0.003, 0.008, 0.02, 0.06)
        options |= {"greedy_by_model": (0, 0.5, 1), "greedy_heeds_wear": (False, True)}
    for field, settings in options.items():
        yield _search_parameter(field, None, settings, getattr(rule, field))
    for spare, reserve in enumerate(rule.spares_kept or ()):
        yield _search_parameter("spares_kept", spare, (0, 1), reserve)


def window_gap(line: LineArrays) -> float:
    """Return the mean open time between two windows."""
    is_window = line.segments["window"]
    window_count = max(1, (is_window & ~np.roll(is_window, 1)).sum())
    open_time = line.segments["length"][line.segments["open"]].sum() * line.parameters.quantum
    return float(open_time / window_count)


def _search_parameter(
    field: str, place: int | None, settings: Sequence[Any], current: Any, is_ordered: bool = True
) -> SearchParameter:
    """Return a search parameter that starts at the `current` value.

    A value that the user has fixed may be none of the `settings`. It is then the only one.
    """
    settings = tuple(settings) if current in settings else (current,)
    return SearchParameter(field, place, settings, settings.index(current), is_ordered)
