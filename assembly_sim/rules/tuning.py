"""Tuning every family of rules for a line, by hill climbing."""

from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from assembly_sim.cache import cached, source_digest
from assembly_sim.line.arrays import can_reassign, digest_of
from assembly_sim.line.figures import LineArrays
from assembly_sim.rules.neighbours import Change, Neighbours, with_field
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
SHARES_OF_LIFE = (0.5, 0.3, 0.7, 0.2, 0.4, 0.1, 1.0)
CLIMBS = 6


@dataclass(frozen=True)
class Yardstick:
    rules: dict[str, Rule]
    """The tuned rule of each family, by name."""
    best: Rule


def tune_rules(line: LineArrays, effort: float = 1, threads: int = 1) -> Yardstick:
    def tune() -> list[dict[str, Any]]:
        return [asdict(rule) for rule in _Tuner(line, Race(line, effort, threads)).all()]

    found = cached("rules", [digest_of(line), float(effort), source_digest(*SOURCES)], tune)
    best, *rules = (Rule.from_dict(rule) for rule in found)
    return Yardstick({rule.name: rule for rule in (*rules, best)}, best)


class _Tuner:
    def __init__(self, line: LineArrays, race: Race) -> None:
        self.line, self.race, self.near = line, race, Neighbours(line)

    def all(self) -> list[Rule]:
        """The best rule, then each family's."""
        near = self.near
        start = Rule(levels=near.levels(0.5 * near.top))
        self.race.price_luck(start)
        rules = [self.tune_thresholds(start)]
        if can_reassign(self.line):
            rules += self.tune_reassignment(rules[0])
        pair = self.race.final(rules)
        self.race.price_luck(pair)
        rules += [self.tune_clock(pair, "ages"), self.tune_clock(pair, "intervals")]
        rules.append(self.tune_opportunities(pair))
        return [self.race.final([Rule(), pair, *rules[-3:]]), Rule(), *rules]

    def climb(self, rule: Rule, *changes: Change) -> Rule:
        """Follow each change in turn for as long as it pays."""
        for change in changes:
            for _ in range(CLIMBS):
                better = (r for r in change(rule) if r != rule and self.race.beats(r, rule))
                if (found := next(better, None)) is None:
                    break
                rule = found
        return rule

    def tune_thresholds(self, rule: Rule) -> Rule:
        near = self.near
        common = near.shifts(near.everyone, "levels")
        rule = self.climb(rule, common, near.overhauls, near.priorities, common)
        rule = self.climb(rule, *(near.shifts(group, "levels") for group in near.groups))
        return self.climb(rule, near.priorities, near.overhauls)

    def tune_reassignment(self, plain: Rule) -> list[Rule]:
        near = self.near
        rules = [replace(plain, balance=True)] if self.line.figures.has_balance else []
        base = self.climb(plain, lambda _: rules)
        repairs = self.climb(
            with_field(base, "cover_repairs", ("cover",) * near.count),
            near.covers(near.everyone, "cover_repairs"),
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
        full = self.climb(full, near.covers(near.everyone, "cover_services"))
        return self.climb(
            self.race.final([self.climb(bare, *reversed(each)), self.climb(full, *each)]),
            near.shifts(near.everyone, "levels"),
            *(near.shifts(group, "levels") for group in near.groups),
            near.priorities,
            *each,
        )

    def tune_clock(self, pair: Rule, field: str) -> Rule:
        """Service by age or by interval, without looking at levels."""
        near = self.near
        times = [near.times(share * near.lives) for share in SHARES_OF_LIFE]
        rules = [with_field(replace(pair, levels=None), field, time) for time in times]
        rule = self.climb(rules[0], lambda _: rules, near.stretches(near.everyone, field))
        if self.line.components["weibull"].any() or self.race.beats(rule, pair):
            rule = self.climb(rule, *(near.stretches(group, field) for group in near.groups))
        return rule

    def tune_opportunities(self, pair: Rule) -> Rule:
        near = self.near
        levels, step = np.array(pair.levels), near.step()
        starts = [
            replace(
                pair,
                levels=near.levels(levels + up * step),
                early_levels=near.levels(levels - down * step),
                full_after=full,
                empty_before=empty,
            )
            for (up, down), (full, empty) in product(
                [(0, 1), (1, 0), (1, 1)], [(1, -1), (0.8, 0.2)]
            )
        ]
        rule = self.climb(starts[0], lambda _: starts, near.opportunities)
        each = (near.shifts(g, field) for g in near.groups for field in ("early_levels", "levels"))
        return self.climb(rule, *each, near.opportunities, near.priorities)
