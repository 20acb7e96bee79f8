"""Tuning every family of rules for a line, by hill climbing from each station's economics."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from assembly_sim.cache import cached, source_digest
from assembly_sim.engines.coarse import coarse
from assembly_sim.line.arrays import can_reassign, digest_of
from assembly_sim.line.equipment import component_types, first_of_types
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.timescales import busy_shares, has_long_lives
from assembly_sim.progress import SILENT, Progress
from assembly_sim.rules.climbing import Climber
from assembly_sim.rules.inspection_tuning import tune_inspections
from assembly_sim.rules.neighbours import with_field
from assembly_sim.rules.planner_tuning import suits_planner, tune_planner
from assembly_sim.rules.race import Race
from assembly_sim.rules.rule import Rule

SOURCES = (
    "line/*.py",
    "decisions/*.py",
    "dynamics/*.py",
    "engines/*.py",
    "rules/*.py",
    "intervals.py",
)
BESIDE_PLANNER = 0.3
"""The effort for the other families, where lives are long."""
SHARES_OF_LIFE = (0.5, 0.3, 0.7, 0.2, 0.4, 0.1, 1.0)


@dataclass(frozen=True)
class Yardstick:
    rules: dict[str, Rule]
    """The tuned rule of each family, by name."""
    best: Rule


def tune_rules(
    line: LineArrays, effort: float = 1, threads: int = 1, progress: Progress = SILENT
) -> Yardstick:
    """On the coarse line, where there is one."""
    line = coarse(line)
    best, *rules = _cached(_Tuner(line, Race(line, effort, threads), {}, progress), effort, "")
    return Yardstick({rule.name: rule for rule in (*rules, best)}, best)


def tune_family(
    line: LineArrays,
    family: str,
    fixed: Mapping[str, Any],
    effort: float,
    threads: int,
    progress: Progress = SILENT,
) -> Rule:
    """The best rule of one family that has the `fixed` fields, and moves no task otherwise."""
    line = coarse(line)
    (rule,) = _cached(_Tuner(line, Race(line, effort, threads), fixed, progress), effort, family)
    return rule


def _cached(tuner: "_Tuner", effort: float, family: str) -> list[Rule]:
    def tune() -> list[dict[str, Any]]:
        return [asdict(rule) for rule in ([tuner.one(family)] if family else tuner.all())]

    key = [digest_of(tuner.line), float(effort), family, tuner.fixed, source_digest(*SOURCES)]
    return [Rule.from_dict(rule) for rule in cached("rules", key, tune)]


class _Tuner(Climber):
    def all(self) -> list[Rule]:
        """The best rule, then each family's."""
        self.progress.begin("Tuning the rules", 6)
        full = self.race
        if suits_planner(self.line) and has_long_lives(self.line):
            self.race = full.with_effort(BESIDE_PLANNER)
        rules = [self.tune_thresholds()]
        self.progress.reach(1)
        if can_reassign(self.line):
            rules += self.tune_reassignment(rules[0])
        pair = self.race.final(rules)
        self.progress.reach(2)
        self.race.price_luck(pair)
        clocks = [self.tune_clock(pair, "ages"), self.tune_clock(pair, "intervals")]
        pair = self.race.final([pair, *(mixed := self.tune_mixed(pair, clocks[0]))])
        self.progress.reach(3)
        refined = [self.tune_opportunities(pair)] if self.line.figures.lot == 1 else []
        self.progress.reach(4)
        if (
            self.line.spells["crews"][self.line.spells["open"]].max() > 1
            and self.near.wears.sum() > 1
        ):
            refined.append(self.tune_grouping(self.race.final([pair, *refined])))
        self.progress.reach(5)
        if suits_planner(self.line):
            base, self.race = self.race.final([pair, *refined]), full
            refined.append(tune_planner(self, base))
        best = self.polish(self.race.final([Rule(), pair, *clocks, *refined]))
        if has_long_lives(self.line):  # each one's test takes long
            rules = [rules[0], pair]
        return [best, Rule(), *rules, *clocks, *mixed, *refined]

    def one(self, family: str) -> Rule:
        self.progress.begin("Tuning the rule", 2)
        rule = self.tune_thresholds()
        self.progress.reach(1)
        if family in ("age", "interval"):
            rule = self.tune_clock(rule, f"{family}s", by_station=True)
            return self.climb(rule, self.near.priorities, self.near.overhauls)
        if family == "threshold":
            return rule
        if family == "planner":
            return tune_planner(self, rule)
        return self.tune_grouping(rule) if family == "grouping" else self.tune_opportunities(rule)

    def tune_thresholds(self) -> Rule:
        near = self.near
        starts = [Rule(levels=near.levels(start.levels), **self.fixed) for start in self.starts]
        self.race.price_luck(starts[0])
        starts.append(replace(starts[0], levels=near.levels(0.5 * near.top)))
        common = near.shifts(near.everyone, "levels")
        rule = self.climb(
            starts[0], lambda _: starts, common, near.overhauls, near.priorities, common
        )
        rule = self.by_station(tune_inspections(self, rule), "levels")
        if rule.inspect_every or rule.inspect_doubt:
            rule = tune_inspections(self, rule)
        return self.climb(rule, near.priorities, near.overhauls, near.reserves)

    def tune_reassignment(self, plain: Rule) -> list[Rule]:
        near = self.near
        rules = [replace(plain, balance=True)] if self.line.figures.has_balance else []
        base = self.climb(plain, lambda _: rules)
        repairs = self.climb(
            with_field(base, "cover_repairs", ("cover",) * near.count),
            near.covers(near.everywhere, "cover_repairs"),
            near.covers(near.cover_groups()[-1], "cover_repairs"),
        )
        cover = self.tune_covers(repairs)
        relieve = self.climb(base, lambda _: [cover])
        relieve = self.climb(
            replace(relieve, relieve_levels=near.levels(np.array(cover.levels) - near.step())),
            lambda rule: [replace(rule, relieve_by="relieve")],
            near.shifts(near.everyone, "relieve_levels"),
        )
        greedy = self.climb(replace(plain, greedy_gain=0.003, greedy_heeds_wear=True), near.greeds)
        greedy = self.climb(greedy, near.shifts(near.everyone, "levels"))
        return [*rules, repairs, cover, relieve, greedy]

    def tune_covers(self, repairs: Rule) -> Rule:
        """Covers of different stations interact, so the search starts from none and from all."""
        near = self.near
        each = [near.covers(group, "cover_services") for group in near.cover_groups()]
        bare, full = (
            with_field(repairs, "cover_services", (c,) * near.count) for c in ("none", "cover")
        )
        full = self.climb(full, near.covers(near.everywhere, "cover_services"))
        rule = self.race.final([self.climb(bare, *reversed(each)), self.climb(full, *each)])
        rule = self.screen(rule, "cover_services", near.cover_or_not)
        rule = self.climb(rule, near.shifts(near.everyone, "levels"))
        return self.climb(self.by_station(rule, "levels", rounds=1), near.priorities, *each)

    def tune_clock(self, pair: Rule, field: str, by_station: bool = False) -> Rule:
        """Service by age or by interval, without looking at levels."""
        near, blind = self.near, replace(pair, levels=None, inspect_every=None, inspect_doubt=None)
        busy = busy_shares(self.line)[first_of_types(self.line)]
        times = [share * near.lives for share in SHARES_OF_LIFE]
        times += [start.ages / (busy if field == "intervals" else 1) for start in self.starts]
        rules = [with_field(blind, field, near.times(time)) for time in times]
        rule = self.climb(rules[0], lambda _: rules, near.stretches(near.everyone, field))
        suits = near.smooth.any() and (field == "ages" or not near.is_long)
        if by_station or suits or self.race.beats(rule, pair):
            rule = self.by_station(rule, field)
        return rule

    def tune_mixed(self, pair: Rule, by_age: Rule) -> list[Rule]:
        """Levels where there is a sensor and ages where there is none, if the line has both."""
        near, types = self.near, component_types(self.line)
        looks = np.array(pair.inspect_every, float) > 0, np.array(pair.inspect_doubt, float) > 0
        blind = near.aged | (near.hidden & np.isinf(types["sense_every"]) & ~(looks[0] | looks[1]))
        if not blind.any() or (blind == near.wears).all():
            return []
        levels = near.levels(np.where(blind, near.top, np.array(pair.levels)))
        ages = near.times(np.where(blind, np.array(by_age.ages), np.nan))
        rule = replace(pair, levels=levels, ages=ages)
        return [self.climb(rule, near.stretches(near.everyone, "ages"))]

    def tune_opportunities(self, pair: Rule) -> Rule:
        near = self.near
        starts = [
            replace(rule, full_after=full, empty_before=empty)
            for rule in self.with_earlier(pair, "early_levels", [(0, 1), (1, 0), (1, 1)])
            for full, empty in [(1, -1), (0.8, 0.2)]
        ]
        rule = self.climb(starts[0], lambda _: starts, near.opportunities)
        rule = self.by_station(rule, "early_levels", "levels", rounds=1)
        return self.climb(rule, near.opportunities, near.priorities)

    def tune_grouping(self, base: Rule) -> Rule:
        near = self.near
        starts = [
            replace(rule, group_reach=reach)
            for rule in self.with_earlier(base, "group_levels", [(0, 1), (0, 2), (1, 1), (0, 4)])
            for reach in ((None, 2) if near.count > 5 else (None,))
        ]
        common = [near.shifts(near.everyone, field) for field in ("group_levels", "levels")]
        rule = self.climb(starts[0], lambda _: starts, near.joinings, *common)
        return self.climb(self.by_station(rule, "group_levels", "levels", rounds=1), near.joinings)

    def with_earlier(self, rule: Rule, field: str, steps: list[tuple[int, int]]) -> Iterator[Rule]:
        """For each pair of steps, the rule with its levels so far up and `field` so far down."""
        near, levels = self.near, np.array(rule.levels)
        for up, down in steps:
            later = replace(rule, levels=near.levels(levels + up * near.step()))
            yield with_field(later, field, near.levels(levels - down * near.step()))
