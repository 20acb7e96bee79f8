"""The families of rules, as presets of the one rule from which the search can start."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from assembly_sim.model.equipment import component_types, first_of_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import busy_shares
from assembly_sim.model.wear_laws import stays_of
from assembly_sim.policies.rules.economics import Thresholds, economic_start, economic_starts
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.search_space import window_gap
from assembly_sim.sim.engines.coarse import has_coarse_form

OPEN_SHARES = {"due": 1, "in_break": 0.4, "on_visit": 0.7, "in_stop": 0.3, "when_idle": 0.5}
OPEN_SHARES |= {"in_setup": 0.3}
"""About what share of a job's time loses output, at each of the planner's occasions."""
SHARES_OF_LIFE = (0.2, 0.35, 0.5, 0.7, 1.0)
SHARES_OF_WARNING = (0.5, 2.0)
"""Intervals between inspections, against the mean time at the last level."""
DOUBTS = (0.25, 0.6)
"""In levels."""


class Presets:
    """Each method gives the rules of one family that are worth a first trial."""

    def __init__(self, line: LineArrays) -> None:
        self.line, self.types = line, component_types(line)
        types, offered = self.types, line.jobs["offered"]
        self.top, self.aged, self.hidden = types["levels"], types["weibull"], types["hidden"]
        self.lives = np.where(types["wears"], types["life"], 0) * line.parameters.quantum
        self.inspected = self.hidden & offered[types["inspection"]]
        self.blank = Rule(
            overhaul_after=(3,) * len(types) if line.parameters.has_overhaul else None,
            spares_kept=(0,) * len(line.spares) or None,
        )

    @cached_property
    def starts(self) -> list[Thresholds]:
        return economic_starts(self.line)

    def threshold(self) -> Iterator[Rule]:
        for levels in (*(start.levels for start in self.starts), self.top / 2):
            yield replace(self.blank, levels=self.levels(levels))

    def plain(self) -> Iterator[Rule]:
        """By level where that is known or can be looked at, and else by age."""
        by_age = self.aged | (self.hidden & np.isinf(self.types["sense_every"]) & ~self.inspected)
        for start in self.starts:
            levels = self.levels(np.where(by_age, self.top, start.levels))
            ages = _times(np.where(by_age, start.ages, np.nan))
            by_level = (self.types["wears"] & ~by_age).any() or not by_age.any()
            yield replace(
                self.blank, levels=levels if by_level else None, ages=ages if by_age.any() else None
            )

    def age(self) -> Iterator[Rule]:
        times = [*(one.ages for one in self.starts), *(f * self.lives for f in SHARES_OF_LIFE)]
        return (replace(self.blank, ages=_times(own)) for own in times)

    def interval(self) -> Iterator[Rule]:
        busy = busy_shares(self.line)[first_of_types(self.line)]
        for rule in self.age():
            yield replace(rule, ages=None, intervals=_times(np.array(rule.ages) / busy))

    def opportunistic(self, base: Rule) -> Iterator[Rule]:
        rules = self._with_earlier(base, "early_levels", [(0, 1), (1, 0), (1, 1)])
        for rule, (full, empty) in product(rules, [(1, -1), (0.8, 0.2)]):
            yield replace(rule, full_after=full, empty_before=empty)

    def grouping(self, base: Rule) -> Iterator[Rule]:
        rules = self._with_earlier(base, "group_levels", [(0, 1), (0, 2), (1, 1), (0, 4)])
        for rule, reach in product(rules, (None, 2) if len(self.line.stations) > 5 else (None,)):
            yield replace(rule, group_reach=reach)

    def staggered(self, base: Rule) -> Iterator[Rule]:
        """Yield rules that may wait longer than `base`, but start early when jobs would collide."""
        step = np.maximum(1, self.top // 16)
        for later in (0, 1, 2):
            due = np.minimum(np.array(base.levels) + later * step, self.top - 1)
            queue = self.levels(due - step)
            yield replace(base, levels=self.levels(due), queue_levels=queue, priority="soonest")

    def planner(self) -> Iterator[Rule]:
        line, segments = self.line, self.line.segments
        has = {
            "due": True,
            "in_break": (~segments["open"] & ~segments["window"] & (segments["crews"] > 0)).any(),
            "on_visit": np.bincount(line.components["machine"], line.components["wears"]).max() > 1,
            "in_stop": segments["crews"][segments["open"]].max() > 1 and len(line.stations) > 1,
            "in_setup": line.setups.any(),
            "when_idle": not has_coarse_form(line),
        }
        for weight in (1.0, 0.5, 0.2):
            found = {key: self._economic(weight, OPEN_SHARES[key]) for key in has if has[key]}
            if segments["window"].any():  # on average, a window comes half a gap too early
                gap = window_gap(line) * np.where(self.aged, 1, self.top / self.lives.clip(1e-300))
                free = self._economic(weight, 0)
                found["in_window"] = np.maximum(free - gap / 2, free / 4)
            fields: Any = {k: self.readings(np.minimum(v, found["due"])) for k, v in found.items()}
            yield replace(
                self.blank, **fields, keep_last_machine=len(line.machines) > len(line.stations)
            )

    def inspecting(self, base: Rule) -> Iterator[Rule]:
        """With and without inspections, at fixed intervals or when the belief calls for them."""
        yield base
        if self.inspected.any():
            last = stays_of(self.types)[np.arange(len(self.top)), self.top - 1]
            only = np.where(self.inspected, 1, np.nan)
            for share in SHARES_OF_WARNING:
                every = _times(share * last * self.line.parameters.quantum * only)
                yield replace(base, inspect_every=every)
            yield from (replace(base, inspect_doubt=_times(doubt * only)) for doubt in DOUBTS)

    def levels(self, levels: Any) -> tuple[int, ...]:
        return tuple(np.clip(np.rint(levels), 1, self.top).astype(int).tolist())

    def readings(self, readings: Array) -> tuple[float | None, ...]:
        triples = zip(_times(readings), self.levels(readings), self.aged | self.hidden, strict=True)
        return tuple(exact if is_smooth else level for exact, level, is_smooth in triples)

    def _economic(self, weight: float, open_share: float) -> Array:
        """A hidden level is taken as reached once that is about as likely as not."""
        levels, ages = economic_start(self.line, weight, open_share)
        return np.where(self.aged, ages, levels - 0.5 * (self.hidden & (levels < self.top)))

    def _with_earlier(self, base: Rule, field: str, steps: list[tuple[int, int]]) -> Iterator[Rule]:
        """For each pair of steps, the rule with its levels so far up and `field` so far down."""
        levels, step = np.array(base.levels), np.maximum(1, self.top // 16)
        for up, down in steps:
            earlier: Any = {field: self.levels(levels - down * step)}
            yield replace(base, levels=self.levels(levels + up * step), **earlier)


def _times(times: Any) -> tuple[float | None, ...]:
    """Of three figures. NaN is no time; 0, of a station that never wears, means nothing."""
    return tuple(None if np.isnan(time) else float(f"{time:.3g}") or 1.0 for time in times)
