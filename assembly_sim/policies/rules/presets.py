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

OPEN_SHARES = {
    "due": 1,
    "in_break": 0.4,
    "on_visit": 0.7,
    "in_stop": 0.3,
    "when_idle": 0.5,
    "in_setup": 0.3,
}
"""About what share of a job's time loses output, at each of the planner's occasions."""
SHARES_OF_LIFE = (0.2, 0.35, 0.5, 0.7, 1.0)
"""The ages at which to try a service, as shares of the mean life."""
INSPECTION_INTERVALS = (0.5, 2.0)
"""The intervals between inspections to try, as multiples of the mean time at the last level."""
INSPECTION_DEVIATIONS = (0.25, 0.6)
"""The standard deviations of the belief, in levels, at which to try an inspection."""


class Presets:
    """Presets give the rules of each family that are worth a first trial on one line.

    The tuner finds a family's method by its name. Arrays have an entry for each type of component.
    """

    def __init__(self, line: LineArrays) -> None:
        """Note each type's kind of wear and its life, and the defaults that all presets share."""
        self.line = line
        self.types = types = component_types(line)
        self.failure_levels = types["levels"]
        self.level_step = np.maximum(1, self.failure_levels // 16)
        self.is_weibull = types["weibull"]
        self.is_hidden = types["hidden"]
        self.is_inspectable = self.is_hidden & line.jobs["offered"][types["inspection"]]
        self.lives = np.where(types["wears"], types["life"], 0) * line.parameters.quantum
        self.template = Rule(
            overhaul_after=(3,) * len(types) if line.parameters.has_overhaul else None,
            spares_kept=(0,) * len(line.spares) or None,
        )

    @cached_property
    def starts(self) -> list[Thresholds]:
        """The thresholds that would be best for each component alone, at several costs of stops."""
        return economic_starts(self.line)

    def threshold(self) -> Iterator[Rule]:
        """Yield rules that service at a level: those of the `starts`, and half way to failure."""
        for levels in (*(start.levels for start in self.starts), self.failure_levels / 2):
            yield replace(self.template, levels=self.as_levels(levels))

    def plain(self) -> Iterator[Rule]:
        """Yield rules that go by level where that is known or can be read, and otherwise by age."""
        is_unreadable = self.is_hidden & np.isinf(self.types["sense_every"]) & ~self.is_inspectable
        by_age = self.is_weibull | is_unreadable
        uses_ages = by_age.any()
        uses_levels = (self.types["wears"] & ~by_age).any() or not uses_ages
        for start in self.starts:
            levels = self.as_levels(np.where(by_age, self.failure_levels, start.levels))
            ages = _rounded_entries(np.where(by_age, start.ages, np.nan))
            yield replace(
                self.template,
                levels=levels if uses_levels else None,
                ages=ages if uses_ages else None,
            )

    def age(self) -> Iterator[Rule]:
        """Yield rules that service at an age: those of the `starts`, and shares of the life."""
        all_ages = [start.ages for start in self.starts]
        all_ages += [share * self.lives for share in SHARES_OF_LIFE]
        return (replace(self.template, ages=_rounded_entries(ages)) for ages in all_ages)

    def interval(self) -> Iterator[Rule]:
        """Yield the age rules, with each age turned into the calendar time that it takes."""
        busy = busy_shares(self.line)[first_of_types(self.line)]
        for rule in self.age():
            yield replace(rule, ages=None, intervals=_rounded_entries(np.array(rule.ages) / busy))

    def opportunistic(self, base: Rule) -> Iterator[Rule]:
        """Yield variations of `base` that start a job early when the buffers make a stop cheap."""
        rules = self._with_earlier_levels(base, "early_levels", [(0, 1), (1, 0), (1, 1)])
        for rule, (full, empty) in product(rules, [(1, -1), (0.8, 0.2)]):
            yield replace(rule, full_after=full, empty_before=empty)

    def grouping(self, base: Rule) -> Iterator[Rule]:
        """Yield variations of `base` that start a job early to join one that is under way."""
        rules = self._with_earlier_levels(base, "group_levels", [(0, 1), (0, 2), (1, 1), (0, 4)])
        reaches = (None, 2) if len(self.line.stations) > 5 else (None,)
        for rule, reach in product(rules, reaches):
            yield replace(rule, group_reach=reach)

    def staggered(self, base: Rule) -> Iterator[Rule]:
        """Yield rules that may wait longer than `base`, but start early when jobs would collide."""
        step = self.level_step
        for later in (0, 1, 2):
            due = np.minimum(np.array(base.levels) + later * step, self.failure_levels - 1)
            queue = self.as_levels(due - step)
            yield replace(base, levels=self.as_levels(due), queue_levels=queue, priority="soonest")

    def planner(self) -> Iterator[Rule]:
        """Yield rules with a threshold for each occasion, such as a window, at three stop costs."""
        line = self.line
        occasions = self._occasions_outside_windows()
        for stop_weight in (1.0, 0.5, 0.2):
            readings = {
                occasion: self._economic_readings(stop_weight, OPEN_SHARES[occasion])
                for occasion in occasions
            }
            if line.segments["window"].any():
                # On average, a window comes half a gap too early.
                levels_per_time = self.failure_levels / self.lives.clip(1e-300)
                gap = window_gap(line) * np.where(self.is_weibull, 1, levels_per_time)
                if_free = self._economic_readings(stop_weight, 0)
                readings["in_window"] = np.maximum(if_free - gap / 2, if_free / 4)
            fields: Any = {
                occasion: self._as_readings(np.minimum(values, readings["due"]))
                for occasion, values in readings.items()
            }
            has_parallel_machines = len(line.machines) > len(line.stations)
            yield replace(self.template, **fields, keep_last_machine=has_parallel_machines)

    def inspecting(self, base: Rule) -> Iterator[Rule]:
        """Yield `base`, then `base` with inspections at intervals or when the belief is vague."""
        yield base
        if not self.is_inspectable.any():
            return
        last_stays = stays_of(self.types)[np.arange(len(self.types)), self.failure_levels - 1]
        mask = np.where(self.is_inspectable, 1, np.nan)
        for multiple in INSPECTION_INTERVALS:
            every = _rounded_entries(multiple * last_stays * self.line.parameters.quantum * mask)
            yield replace(base, inspect_every=every)
        for deviation in INSPECTION_DEVIATIONS:
            yield replace(base, inspect_doubt=_rounded_entries(deviation * mask))

    def as_levels(self, levels: Any) -> tuple[int, ...]:
        """Return the values as a rule's levels: whole numbers from 1 to the level of failure."""
        return tuple(np.clip(np.rint(levels), 1, self.failure_levels).astype(int).tolist())

    def _as_readings(self, readings: Array) -> tuple[float | None, ...]:
        """Return the values as a planner's thresholds: whole levels, but for Weibull or hidden."""
        entries = zip(
            _rounded_entries(readings),
            self.as_levels(readings),
            self.is_weibull | self.is_hidden,
            strict=True,
        )
        return tuple(value if is_continuous else level for value, level, is_continuous in entries)

    def _occasions_outside_windows(self) -> list[str]:
        """Return the planner's occasions that can arise on this line, apart from `in_window`."""
        line, segments = self.line, self.line.segments
        arises = {
            "due": True,
            "in_break": (~segments["open"] & ~segments["window"] & (segments["crews"] > 0)).any(),
            "on_visit": np.bincount(line.components["machine"], line.components["wears"]).max() > 1,
            "in_stop": segments["crews"][segments["open"]].max() > 1 and len(line.stations) > 1,
            "in_setup": line.setups.any(),
            "when_idle": not has_coarse_form(line),
        }
        return [occasion for occasion in arises if arises[occasion]]

    def _economic_readings(self, stop_weight: float, open_share: float) -> Array:
        """Return each type's `economic_start` as a reading: an age for Weibull wear, else a level.

        A hidden level is taken as reached once that is about as likely as not.
        """
        levels, ages = economic_start(self.line, stop_weight, open_share)
        is_estimated = self.is_hidden & (levels < self.failure_levels)
        return np.where(self.is_weibull, ages, np.where(is_estimated, levels - 0.5, levels))

    def _with_earlier_levels(
        self, base: Rule, field: str, steps: list[tuple[int, int]]
    ) -> Iterator[Rule]:
        """For each (up, down) in `steps`, yield `base` with its levels raised by `up` steps.

        `field` is set `down` steps below the levels of `base`.
        """
        levels = np.array(base.levels)
        for up, down in steps:
            earlier: Any = {field: self.as_levels(levels - down * self.level_step)}
            yield replace(base, levels=self.as_levels(levels + up * self.level_step), **earlier)


def _rounded_entries(values: Any) -> tuple[float | None, ...]:
    """Return the values to three significant digits, with None for NaN.

    A component that never wears has a time of 0, which means nothing and becomes 1.
    """
    return tuple(None if np.isnan(value) else float(f"{value:.3g}") or 1.0 for value in values)
