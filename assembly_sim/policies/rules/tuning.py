"""Finding the best rule of a line, or of one family: from the prices or a preset, by a search."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from assembly_sim.model.arrays import can_reassign, digest_of
from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.practice import without_practice
from assembly_sim.model.timescales import has_long_lives
from assembly_sim.policies.prices.market import PricingAssumptions
from assembly_sim.policies.prices.pricing import Pricer, mendable, unpriceable
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.prices.worths import STEEPENING
from assembly_sim.policies.rules.presets import Presets
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.search import best_of, search
from assembly_sim.policies.rules.search_space import search_space_of
from assembly_sim.policies.rules.trials import Trials
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY
from assembly_sim.sim.engines.coarse import SIMULATOR, coarse, has_coarse_form, lot_for
from assembly_sim.support.cache import cached, source_digest
from assembly_sim.support.progress import SILENT, Progress

SOURCES = (*SIMULATOR, "policies/rules/*.py", "policies/prices/*.py")
SECONDS_PER_TYPE = 1.2
"""The budget of trials for each type of component that wears."""
COVERS_FACTOR = 1.5
"""What the budget is multiplied by where tasks can move."""
FEWEST_SECONDS, MOST_SECONDS = 1.5, 55
OTHER_BUFFERS = (PricingAssumptions(0.3, 0.3), PricingAssumptions(0.1, 0.9))
MODEST_BIDS = 1 / (1 + STEEPENING)
"""A share of a bid that takes the steepening of its worth out again."""
TOLLS = (0.15, 0.5)
MOST_STRETCH = 2.0
"""Records say nothing of ages that they never saw, so a fitted component's interval grows by no
more than this factor before it is fitted again."""


@dataclass(frozen=True)
class Baselines:
    rules: dict[str, Rule]
    """Running to failure, a plain rule and the best, by name."""
    best: Rule


def tune_rules(
    line: LineArrays,
    effort: float = 1,
    threads: int = 1,
    progress: Progress = SILENT,
    as_today: Collection[int] = (),
) -> Baselines:
    """Trials run on the coarse line, where there is one.

    The types of component `as_today` keep today's practice under every rule.
    """
    tuner = _Tuner(line, effort, threads, {}, progress, as_today)
    best, *rules = _cached(tuner, "best", tuner.baselines)
    return Baselines({rule.name: rule for rule in (*rules, best)}, best)


def tune_family(
    line: LineArrays,
    family: str,
    fixed: Mapping[str, Any],
    effort: float,
    threads: int,
    progress: Progress = SILENT,
    as_today: Collection[int] = (),
) -> Rule:
    """The best rule of one family that has the `fixed` fields, and moves no task otherwise."""
    tuner = _Tuner(line, effort, threads, fixed, progress, as_today)
    return _cached(tuner, family, lambda: [tuner.family(family)])[0]


def _cached(tuner: "_Tuner", family: str, tune: Callable[[], list[Rule]]) -> list[Rule]:
    def tuned() -> list[dict[str, Any]]:
        return [asdict(_tidied(replace(rule, **tuner.fixed), tuner.line)) for rule in tune()]

    key = [digest_of(tuner.line), float(tuner.effort), family, tuner.fixed, source_digest(*SOURCES)]
    return [Rule.from_dict(rule) for rule in cached("rules", key, tuned)]


def _tidied(rule: Rule, line: LineArrays) -> Rule:
    """Without the parts that the search has left switched off."""
    types = component_types(line)
    off = {"relieve_levels": types["levels"], "spares_kept": 0, "haste": 1, "thrift": 1}
    off |= {"curiosity": 1, "cover_repairs": "none", "cover_services": "none"}
    unused: Any = {
        field: None
        for field, value in off.items()
        if np.all(np.array(getattr(rule, field)) == value)
    }
    return replace(rule, **unused)


def safe_stretch(line: LineArrays, as_today: Collection[int]) -> tuple[float | None, ...] | None:
    """Return the `stretch` of every rule that is tuned for this line."""
    practised = line.components[line.jobs["component"][line.practice["job"]]]
    stretch = dict.fromkeys(practised["type"][practised["is_fitted"]].tolist(), MOST_STRETCH)
    stretch |= dict.fromkeys(as_today, AS_TODAY)
    return tuple(map(stretch.get, range(len(component_types(line))))) if stretch else None


def tuning_seconds(line: LineArrays) -> float:
    """Return the budget of trials at an effort of 1.

    On a coarse line a trial is cheaper by the size of a lot. That saving is split evenly between
    more trials and less time.
    """
    types = len(np.unique(line.components["type"][line.components["wears"]]))
    seconds = max(FEWEST_SECONDS, SECONDS_PER_TYPE * types / math.sqrt(lot_for(line)))
    return min(MOST_SECONDS, seconds * (COVERS_FACTOR if can_reassign(line) else 1))


def least_cycles(line: LineArrays) -> float:
    """About how many the pilots and the first trials take, whatever the effort."""
    return 1e6 / len(line.stations) + 1e5


def with_lighter_covers(rule: Rule) -> Iterator[Rule]:
    """With a kind that makes few moves in place of every full cover: of services, or of all."""
    for kind in ("quick cover", "cover upstream"):
        lighter: Any = {
            field: tuple(kind if one == "cover" else one for one in covers)
            for field in ("cover_services", "cover_repairs")
            if (covers := getattr(rule, field))
        }
        yield replace(rule, **lighter)
        yield replace(rule, **lighter | {"cover_repairs": rule.cover_repairs})


class _Tuner:
    """Every rule that it tries has the `fixed` fields. A `share` is of the budget."""

    def __init__(
        self,
        line: LineArrays,
        effort: float,
        threads: int,
        fixed: Mapping[str, Any],
        progress: Progress,
        as_today: Collection[int],
    ) -> None:
        line = without_practice(line)
        self.line, self.effort, self.threads = line, effort, threads
        self.fixed = {**fixed, "stretch": safe_stretch(line, as_today)}
        self.progress, self.spent = progress, 0.0
        self.presets = Presets(line)

    @cached_property
    def trials(self) -> Trials:
        self.progress.begin("Finding the rule", 100)
        like, seconds = next(self.presets.plain()), self.effort * tuning_seconds(self.line)
        return Trials(coarse(self.line), like, seconds, self.threads)

    @cached_property
    def pricer(self) -> Pricer:
        return Pricer(self.line)

    def baselines(self) -> list[Rule]:
        """The best rule, then the plain ones."""
        if not self.line.components["wears"].any():
            return [Rule(balance=bool(self.line.parameters.has_balance)), Rule()]
        plain = self.tuned(self.presets.plain(), 0.15)
        planned = self.with_plans(plain)
        if not len(mendable(self.line)):
            found = [self.tuned([planned], 0.5)]
        elif unpriceable(self.line):
            planners = (self.beside(one, planned) for one in self.presets.planner())
            found = [self.tuned(planners, 0.45), self.tuned([planned], 0.3)]
        else:
            found = self.priced(planned, 0.7)
        if plain.levels and not has_long_lives(self.line):
            base = self.beside(plain, found[0])
            starts = [*self.presets.opportunistic(base), *self.presets.staggered(base)]
            start = self.chosen(starts, 0.2)
            found += [self.tuned([start], 1), start]  # with few failures, the search can go astray
        if can_reassign(self.line) and not has_long_lives(self.line):
            found.append(replace(plain, greedy_gain=0.003, greedy_heeds_wear=True))
        rivals = [*found, planned, plain, Rule()]
        best = self.chosen(rivals, 0.1 * len(found), is_sure=bool(found[0].prices))
        return [best, Rule(), plain]

    def family(self, name: str) -> Rule:
        presets = self.presets
        if name == "priced" and len(mendable(self.line)) and not unpriceable(self.line):
            start = next(presets.plain())
            return self.chosen(self.priced(replace(start, **self.fixed), 0.9), 0.1)
        if name in ("opportunistic", "grouping", "staggered"):
            base = self.tuned(presets.threshold(), 0.3)
            return self.tuned(getattr(presets, name)(base), 0.7)
        starts = presets.planner() if name in ("planner", "priced") else getattr(presets, name)()
        return self.tuned(starts, 1, inspects=name not in ("age", "interval"))

    def tuned(self, starts: Iterable[Rule], share: float, inspects: bool = True) -> Rule:
        rule = self.chosen(starts, 0.2 * share)
        if inspects and not (rule.inspect_every or rule.inspect_doubt):
            rule = self.chosen(self.presets.inspecting(rule), 0.1 * share)
        return self.searched(rule, 0.75 * share)

    def priced(self, start: Rule, share: float) -> list[Rule]:
        """Priced rules, one of which is to be the best."""
        ones = (1.0,) * len(self.presets.top)
        start = replace(start, haste=ones, thrift=ones, curiosity=ones)
        covers = bool(start.cover_services) and "cover_services" not in self.fixed
        first = self.pricer.priced(start, PricingAssumptions())
        starts = {first: PricingAssumptions()}
        if covers and first.prices and first.prices.market.line.backlog:  # it may need fewer
            fewer = self.pricer.covered(first, PricingAssumptions())
            starts[self.pricer.priced(fewer, PricingAssumptions())] = PricingAssumptions()
        for beliefs in self.other_beliefs():
            starts[self.pricer.priced(first, beliefs, 2)] = beliefs
        rule = self.chosen(starts, 0.15 * share)
        beliefs = starts[rule]
        if not covers:
            return self.likeliest_first(rule, self.searched(rule, 0.85 * share))
        covered = self.chosen(self.with_covers(rule), 0.1 * share)
        covered = self.searched(self.with_reliefs(covered), 0.4 * share)
        again = self.pricer.priced(covered, beliefs, 2)
        return [self.searched(self.chosen([again, covered], 0.05 * share), 0.3 * share), rule]

    def likeliest_first(self, priced: Rule, searched: Rule) -> list[Rule]:
        """Where lives are very long the trials are few, and the prices are very nearly right."""
        return [priced, searched] if has_coarse_form(self.line) else [searched, priced]

    def other_beliefs(self) -> Iterator[PricingAssumptions]:
        if len(self.line.stations) > 1 and not has_long_lives(self.line):
            yield from OTHER_BUFFERS
            yield PricingAssumptions(bid_share=MODEST_BIDS)
        if (self.line.components["spare"] >= 0).sum() > 1:
            yield from (PricingAssumptions(toll=toll) for toll in TOLLS)

    def with_plans(self, rule: Rule) -> Rule:
        """On the best balance, and with the covers that the prices advise."""
        if not can_reassign(self.line):
            return rule
        balanced = replace(rule, balance=bool(self.line.parameters.has_balance))
        advised = self.pricer.covered(balanced, PricingAssumptions())
        # The prices value each cover alone, so where covers overlap they advise too many moves.
        return self.chosen([advised, *with_lighter_covers(advised)], 0.05)

    def with_covers(self, rule: Rule) -> Iterator[Rule]:
        """Changes to all the covers at once, whose effects may be too small to see one by one."""
        none: Any = ("none",) * len(self.line.stations)
        own = rule.cover_repairs or none
        every: Any = tuple("cover" if cover == "none" else cover for cover in own)
        for services, repairs in product((rule.cover_services, none), (own, every)):
            yield replace(rule, cover_services=services, cover_repairs=repairs)

    def with_reliefs(self, rule: Rule) -> Rule:
        """Where wear slows a station, it is relieved from the level at which it is due."""
        types = self.presets.types
        if has_coarse_form(self.line) or not types["slowdown"].any():
            return rule
        due = np.array(as_planner(rule).due, float)
        known = (types["slowdown"] > 0) & ~types["weibull"] & ~np.isnan(due)
        return replace(
            rule, relieve_levels=self.presets.levels(np.where(known, due, types["levels"]))
        )

    def beside(self, rule: Rule, planned: Rule) -> Rule:
        """With the plans of another."""
        fields: tuple[str, ...] = ("balance", "cover_repairs", "cover_services", "priority")
        fields += ("relieve_levels", "relieve_by")
        return replace(rule, **{field: getattr(planned, field) for field in fields})

    def chosen(self, rules: Iterable[Rule], share: float, is_sure: bool = False) -> Rule:
        """The first is harder to unseat if it `is_sure`, or if the trials are few, as on a coarse
        line.
        """
        rules = [replace(one, **self.fixed) for one in rules]
        lead = 2 if is_sure or has_coarse_form(self.line) else 1
        return best_of(self.trials, rules, self.count(share, rules[0]), lead)

    def searched(self, rule: Rule, share: float) -> Rule:
        return search(
            self.trials, rule, search_space_of(self.line, rule, self.fixed), self.count(share, rule)
        )

    def count(self, share: float, like: Rule) -> float:
        """The trials for this share, which are taken as spent."""
        count = self.trials.count(share, like)
        self.progress.reach(min(100, round(100 * self.spent)))
        self.spent += share
        return count
