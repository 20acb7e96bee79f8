"""The dials of a rule: what the search may change, and in what steps."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, get_args

import numpy as np

from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.variants import EASE, RELIEVE
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.policy import COVERS, base_of
from assembly_sim.policies.rules.rule import OCCASIONS, PRIORITIES, Cover, Rule
from assembly_sim.policies.rules.search import SearchParameter

STEPS = 8
"""The most that a dial turns either way."""
FACTORS = {"haste": 1.12, "thrift": 1.4, "curiosity": 1.4, "inspect_every": 1.3}
"""Of one step. A time or an expected level has `READING_FACTOR`."""
READING_FACTOR = 1.17
LEVELS = ("levels", "early_levels", "group_levels", "queue_levels", "relieve_levels")
TIMES = ("ages", "intervals", "inspect_every", "inspect_doubt")
OVERHAULS_AFTER = (0, 1, 2, 3, 5, 8, 13)


def search_space_of(line: LineArrays, rule: Rule, fixed: Collection[str]) -> list[SearchParameter]:
    """One for each figure that the rule uses and that can matter on this line."""
    search_space = [*_of_components(line, rule), *_of_covers(line, rule), *_of_line(line, rule)]
    return [parameter for parameter in search_space if parameter.field not in fixed]


def _of_components(line: LineArrays, rule: Rule) -> Iterator[SearchParameter]:
    types, offered = component_types(line), line.jobs["offered"]
    usual = as_planner(rule).due if rule.prices else None
    reliefs: Any = line.offered[base_of(line, rule), [RELIEVE, EASE]].any(axis=0)
    for k, one in enumerate(types):
        is_smooth, top = one["weibull"] or one["hidden"], int(one["levels"])
        is_mended = offered[one["service"]] or offered[one["overhaul"]]
        matters = {
            "relieve_levels": one["wears"] and reliefs[one["station"]],
            "curiosity": one["hidden"] and offered[one["inspection"]] and is_mended,
        }
        for field in (*LEVELS, *TIMES, *OCCASIONS, "haste", "thrift", "curiosity"):
            entries = getattr(rule, field)
            if not (entries and entries[k] and matters.get(field, is_mended)):
                continue
            if field in LEVELS or (field in OCCASIONS and not is_smooth):
                step = max(1, top // 16)
                levels = np.clip(entries[k] + step * np.arange(-STEPS, STEPS + 1), 1, top)
                yield _search_parameter(field, k, np.unique(levels).tolist(), entries[k])
                continue
            factor = FACTORS.get(field, READING_FACTOR)
            if field == "haste" and usual and not is_smooth:  # about half a level
                factor = max(factor, 1 + 0.5 / (usual[k] or top))
            values = entries[k] * factor ** np.arange(-STEPS, STEPS + 1)
            rounded = [float(f"{value:.3g}") for value in values]
            rounded[STEPS] = entries[k]
            yield SearchParameter(field, k, tuple(rounded), STEPS)
        if rule.overhaul_after and offered[one["overhaul"]] and offered[one["service"]]:
            yield _search_parameter("overhaul_after", k, OVERHAULS_AFTER, rule.overhaul_after[k])


def _of_covers(line: LineArrays, rule: Rule) -> Iterator[SearchParameter]:
    offered = line.offered[base_of(line, rule)]
    for field in ("cover_repairs", "cover_services"):
        for s, cover in enumerate(getattr(rule, field) or ()):
            covers = [one for one in get_args(Cover) if one == "none" or offered[COVERS[one], s]]
            yield _search_parameter(
                field, s, covers, cover if cover in covers else covers[-1], False
            )


def _of_line(line: LineArrays, rule: Rule) -> Iterator[SearchParameter]:
    options: dict[str, Sequence[Any]] = {}
    if line.components["wears"].sum() > 1:
        yield _search_parameter("priority", None, PRIORITIES, rule.priority, False)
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
    for k, kept in enumerate(rule.spares_kept or ()):
        yield _search_parameter("spares_kept", k, (0, 1), kept)


def window_gap(line: LineArrays) -> float:
    """The mean open time between two windows."""
    window = line.segments["window"]
    count = max(1, (window & ~np.roll(window, 1)).sum())
    return float(
        line.segments["length"][line.segments["open"]].sum() * line.parameters.quantum / count
    )


def _search_parameter(
    field: str, place: int | None, settings: Sequence[Any], own: Any, is_ordered: bool = True
) -> SearchParameter:
    """A setting that the user has fixed may be none of those on offer."""
    settings = tuple(settings) if own in settings else (own,)
    return SearchParameter(field, place, settings, settings.index(own), is_ordered)
