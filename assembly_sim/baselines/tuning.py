"""Tuning every family of rules for a line, by hill climbing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any, get_args

import numpy as np

from assembly_sim.baselines.race import Race
from assembly_sim.baselines.rule import Cover, Priority, Rule
from assembly_sim.cache import cached, source_digest
from assembly_sim.line.arrays import can_reassign, digest_of
from assembly_sim.line.figures import LineArrays

Change = Callable[[Rule], Iterable[Rule]]
"""The neighbours of a rule in one direction of search."""
SOURCES = ("baselines/*.py", "engines/*.py", "evaluation/*.py", "rules/*.py")
MOST_STATIONS_ALONE = 12
"""On a longer line one station's setting is lost in the noise, so they are tuned in groups."""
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
        self.line, self.race = line, race
        self.count = len(line.stations)
        self.top = line.stations["levels"]
        self.lives = np.where(line.stations["wears"], line.stations["life"], 0)
        self.lives = self.lives * line.figures.quantum
        wearing = np.flatnonzero(line.stations["wears"])
        by_load = wearing[
            np.argsort(line.stations["home_load"][wearing] / line.stations["life"][wearing])
        ]
        parts = len(wearing) if len(wearing) <= MOST_STATIONS_ALONE else 3
        self.groups = [np.isin(range(self.count), g) for g in np.array_split(by_load, parts or 1)]
        self.everyone = np.ones(self.count, bool)

    def all(self) -> list[Rule]:
        """The best rule, then each family's."""
        start = Rule(levels=self.levels(0.5 * self.top))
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
        common = self.shifts(self.everyone, "levels")
        rule = self.climb(rule, common, self.overhauls, self.priorities, common)
        rule = self.climb(rule, *(self.shifts(group, "levels") for group in self.groups))
        return self.climb(rule, self.priorities, self.overhauls)

    def tune_reassignment(self, plain: Rule) -> list[Rule]:
        rules = [replace(plain, balance=True)] if self.line.figures.has_balance else []
        base = self.climb(plain, lambda _: rules)
        repairs = self.climb(
            _with(base, "cover_repairs", ("cover",) * self.count),
            self.covers(self.everyone, "cover_repairs"),
            self.covers(self.cover_groups()[-1], "cover_repairs"),
        )
        cover = self.tune_covers(repairs)
        relieve = self.climb(base, lambda _: [cover])
        relieve = self.climb(
            replace(relieve, relieve_levels=self.levels(np.array(cover.levels) - self.step())),
            lambda rule: [replace(rule, relieve_by="relieve")],
            self.shifts(self.everyone, "relieve_levels"),
        )
        greedy = self.climb(replace(plain, greedy_gain=0.003, greedy_heeds_wear=True), self.greeds)
        greedy = self.climb(greedy, self.shifts(self.everyone, "levels"))
        return [*rules, repairs, cover, relieve, greedy]

    def tune_covers(self, repairs: Rule) -> Rule:
        """Covers of different stations interact, so the search starts from none and from all."""
        each = [self.covers(group, "cover_services") for group in self.cover_groups()]
        bare, full = (
            _with(repairs, "cover_services", (c,) * self.count) for c in ("none", "cover")
        )
        full = self.climb(full, self.covers(self.everyone, "cover_services"))
        return self.climb(
            self.race.final([self.climb(bare, *reversed(each)), self.climb(full, *each)]),
            self.shifts(self.everyone, "levels"),
            *(self.shifts(group, "levels") for group in self.groups),
            self.priorities,
            *each,
        )

    def tune_clock(self, pair: Rule, field: str) -> Rule:
        """Service by age or by interval, without looking at levels."""
        times = [self.times(share * self.lives) for share in SHARES_OF_LIFE]
        rules = [_with(replace(pair, levels=None), field, time) for time in times]
        rule = self.climb(rules[0], lambda _: rules, self.stretches(self.everyone, field))
        if self.line.stations["weibull"].any() or self.race.beats(rule, pair):
            rule = self.climb(rule, *(self.stretches(group, field) for group in self.groups))
        return rule

    def tune_opportunities(self, pair: Rule) -> Rule:
        levels, step = np.array(pair.levels), self.step()
        starts = [
            replace(
                pair,
                levels=self.levels(levels + up * step),
                early_levels=self.levels(levels - down * step),
                full_after=full,
                empty_before=empty,
            )
            for (up, down), (full, empty) in product(
                [(0, 1), (1, 0), (1, 1)], [(1, -1), (0.8, 0.2)]
            )
        ]
        rule = self.climb(starts[0], lambda _: starts, self.opportunities)
        each = (self.shifts(g, field) for g in self.groups for field in ("early_levels", "levels"))
        return self.climb(rule, *each, self.opportunities, self.priorities)

    def step(self) -> Any:
        return np.maximum(1, self.top // 16)

    def levels(self, levels: Any) -> tuple[int, ...]:
        return tuple(np.clip(np.rint(levels), 1, self.top).astype(int).tolist())

    def times(self, times: Any) -> tuple[float, ...]:
        """Of three figures. A station that never wears gets a time that means nothing."""
        return tuple(float(f"{time:.3g}") or 1.0 for time in times)

    def cover_groups(self) -> list[Any]:
        """In flow order. Parts wait for the last station, so it always stands alone."""
        places = np.arange(self.count)
        parts = self.count - 1 if self.count <= MOST_STATIONS_ALONE else 3
        return [
            np.isin(places, group) for group in (*np.array_split(places[:-1], parts), places[-1])
        ]

    def shifts(self, group: Any, field: str) -> Change:
        def change(rule: Rule) -> Iterator[Rule]:
            for sign in (-1, 1):
                levels = np.array(getattr(rule, field)) + sign * self.step() * group
                yield _with(rule, field, self.levels(levels))

        return change

    def stretches(self, group: Any, field: str) -> Change:
        def change(rule: Rule) -> Iterator[Rule]:
            for factor in (1 / 1.2, 1.2):
                yield _with(rule, field, self.times(getattr(rule, field) * factor**group))

        return change

    def covers(self, group: Any, field: str) -> Change:
        def change(rule: Rule) -> Iterator[Rule]:
            for cover in get_args(Cover):
                if cover != "none" or not group.all():
                    covers = np.where(group, cover, getattr(rule, field)).tolist()
                    yield _with(rule, field, tuple(covers))

        return change

    def priorities(self, rule: Rule) -> Iterator[Rule]:
        return (replace(rule, priority=priority) for priority in get_args(Priority))

    def overhauls(self, rule: Rule) -> Iterator[Rule]:
        for after in (0, 1, 2, 3, 5, 8, 13) if self.line.figures.has_overhaul else ():
            yield replace(rule, overhaul_after=(after,) * self.count)

    def opportunities(self, rule: Rule) -> Iterator[Rule]:
        yield from (replace(rule, full_after=full) for full in (2, 1, 0.8, 0.6, 0.4))
        yield from (replace(rule, empty_before=empty) for empty in (-1, 0, 0.2, 0.4))

    def greeds(self, rule: Rule) -> Iterator[Rule]:
        yield from (
            replace(rule, greedy_gain=gain) for gain in (0.0003, 0.001, 0.003, 0.008, 0.02, 0.06)
        )
        if len(self.line.models) > 1:
            yield from (replace(rule, greedy_by_model=weight) for weight in (0, 0.5, 1))
        yield replace(rule, greedy_heeds_wear=not rule.greedy_heeds_wear)


def _with(rule: Rule, field: str, value: Any) -> Rule:
    return replace(rule, **{field: value})
