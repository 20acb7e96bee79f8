"""Finding the best rule of a line, or of one family: from the prices or a preset, by a search.

Tuning is a chain of two kinds of step: choosing the best of a few rules, and searching from one.
Each step gets a share of a budget of trials. The result is cached, since it depends on no seed.
"""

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
from assembly_sim.model.variants import COVER
from assembly_sim.policies.prices.market import PricingAssumptions
from assembly_sim.policies.prices.pricing import Pricer, mendable_components, why_unpriceable
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.prices.worths import STEEPENING
from assembly_sim.policies.rules.policy import base_plan_of
from assembly_sim.policies.rules.presets import Presets
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.search import best_of, search
from assembly_sim.policies.rules.search_space import search_space_of
from assembly_sim.policies.rules.sharing import with_sharing
from assembly_sim.policies.rules.trials import Trials
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY
from assembly_sim.sim.engines.coarse import SIMULATOR_SOURCES, coarse, has_coarse_form, lot_for
from assembly_sim.support.cache import cached, source_digest
from assembly_sim.support.progress import SILENT, Progress

SOURCES = (*SIMULATOR_SOURCES, "policies/rules/*.py", "policies/prices/*.py", "balancing/*.py")
"""The source files on which a cached rule depends."""
SECONDS_PER_TYPE = 1.2
"""The budget of trials for each type of component that wears."""
COVERS_FACTOR = 1.5
"""What the budget is multiplied by where tasks can move."""
FEWEST_SECONDS, MOST_SECONDS = 1.5, 55
BUFFER_ASSUMPTIONS = (PricingAssumptions(0.3, 0.3), PricingAssumptions(0.1, 0.9))
"""Assumptions that trust the buffers less, and more, than the default ones do."""
MODEST_BID_SHARE = 1 / (1 + STEEPENING)
"""The share of a bid that takes the steepening of its worth out again."""
SPARE_TOLLS = (0.15, 0.5)
MOST_STRETCH = 2.0
"""Records say nothing of ages that they never saw, so a fitted component's interval grows by no
more than this factor before it is fitted again."""


@dataclass(frozen=True)
class Baselines:
    """Baselines are the tuned rules of a line, against which other policies are measured."""

    rules: dict[str, Rule]
    """The rule that runs to failure, a plain rule, and the best rule with and without any shared
    tasks, each under its name."""
    best: Rule


def tune_rules(
    line: LineArrays,
    effort: float = 1,
    threads: int = 1,
    progress: Progress = SILENT,
    as_today: Collection[int] = (),
) -> Baselines:
    """Return the line's best rule and its plain ones. Trials run on any coarse form of the line.

    The types of component `as_today` keep today's practice under every rule. The result is cached
    on disk.
    """
    tuner = _Tuner(line, effort, threads, {}, progress, as_today)
    best, *rules = _cached_rules(tuner, "best", tuner.baselines)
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
    """Return the best rule of one family with the `fixed` fields. It moves no task otherwise.

    The result is cached on disk. The types of component `as_today` keep today's practice.
    """
    tuner = _Tuner(line, effort, threads, fixed, progress, as_today)
    return _cached_rules(tuner, family, lambda: [tuner.best_of_family(family)])[0]


def _cached_rules(tuner: "_Tuner", family: str, tune: Callable[[], list[Rule]]) -> list[Rule]:
    """Return the rules that `tune` finds, with the fixed fields set, and cache them on disk.

    If they are cached already, `tune` is not called.
    """

    def tune_as_dicts() -> list[dict[str, Any]]:
        rules = [replace(rule, **tuner.fixed) for rule in tune()]
        return [asdict(_without_idle_parts(rule, tuner.line)) for rule in rules]

    key = [digest_of(tuner.line), float(tuner.effort), family, tuner.fixed, source_digest(*SOURCES)]
    return [Rule.from_dict(fields) for fields in cached("rules", key, tune_as_dicts)]


def _without_idle_parts(rule: Rule, line: LineArrays) -> Rule:
    """Return the rule with None in each field that the search has left without any effect."""
    idle_values = {
        "relieve_levels": component_types(line)["levels"],
        "spares_kept": 0,
        "haste": 1,
        "thrift": 1,
        "curiosity": 1,
        "cover_repairs": "none",
        "cover_services": "none",
    }
    unused: Any = {
        field: None
        for field, value in idle_values.items()
        if np.all(np.array(getattr(rule, field)) == value)
    }
    return replace(rule, **unused)


def safe_stretch(line: LineArrays, as_today: Collection[int]) -> tuple[float | None, ...] | None:
    """Return by what factor a tuned rule may lengthen the practice's intervals, for each type.

    It is 1 for the types `as_today`, `MOST_STRETCH` for fitted ones with a practice, and else None
    for no limit. If no type has a limit, the result itself is None.
    """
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


def least_tuning_cycles(line: LineArrays) -> float:
    """Return about how many cycles the pilots and the first trials take, whatever the effort."""
    return 1e6 / len(line.stations) + 1e5


def _with_lighter_covers(rule: Rule) -> Iterator[Rule]:
    """Yield the rule with each lighter kind of cover, which makes fewer moves, for its full ones.

    Each kind is tried for all jobs, and for services alone.
    """
    for kind in ("quick cover", "cover upstream"):
        lighter: Any = {
            field: tuple(kind if cover == "cover" else cover for cover in covers)
            for field in ("cover_services", "cover_repairs")
            if (covers := getattr(rule, field))
        }
        yield replace(rule, **lighter)
        yield replace(rule, **lighter | {"cover_repairs": rule.cover_repairs})


def _with_plans_of(rule: Rule, source: Rule) -> Rule:
    """Return `rule` with the balance, the covers, the reliefs and the priority of `source`."""
    return replace(
        rule,
        balance=source.balance,
        cover_repairs=source.cover_repairs,
        cover_services=source.cover_services,
        relieve_levels=source.relieve_levels,
        relieve_by=source.relieve_by,
        priority=source.priority,
    )


class _Tuner:
    """A _Tuner finds good rules for one line. Every rule that it tries has the `fixed` fields.

    The `share` that a method takes is the share of the budget of trials that it may spend.
    """

    def __init__(
        self,
        line: LineArrays,
        effort: float,
        threads: int,
        fixed: Mapping[str, Any],
        progress: Progress,
        as_today: Collection[int],
    ) -> None:
        """Add to `fixed` the limits on lengthening the practice's intervals; see `safe_stretch`."""
        self.line = without_practice(line)
        self.effort = effort
        self.threads = threads
        self.fixed = {**fixed, "stretch": safe_stretch(self.line, as_today)}
        self.progress = progress
        self.spent_share = 0.0
        self.presets = Presets(self.line)

    @cached_property
    def trials(self) -> Trials:
        """The runner of the trials. Its first use starts the progress bar."""
        self.progress.begin("Finding the rule", 100)
        typical_rule = next(self.presets.plain())
        seconds = self.effort * tuning_seconds(self.line)
        return Trials(coarse(self.line), typical_rule, seconds, self.threads)

    @cached_property
    def pricer(self) -> Pricer:
        return Pricer(self.line)

    def baselines(self) -> list[Rule]:
        """Return the best rule, the rule that runs to failure and, if anything wears, a plain one.

        If the best rule shares tasks, it is also returned without them.
        """
        if self.line.components["wears"].any():
            plain = self.tune(self.presets.plain(), 0.15)
            best = self.best_maintenance(plain)
            simple_rules = [Rule(), plain]
        else:
            best = Rule(balance=bool(self.line.parameters.has_balance))
            simple_rules = [Rule()]
        unshared = self.with_bypass(best)
        best = with_sharing(self.line, unshared, self.effort, self.threads)
        return [best, *simple_rules, unshared]

    def best_maintenance(self, plain: Rule) -> Rule:
        """Return the best of the simple rules and a finalist of each family that suits the line."""
        with_plans = self.with_plans(plain)
        if not len(mendable_components(self.line)):
            finalists = [self.tune([with_plans], 0.5)]
        elif why_unpriceable(self.line):
            planners = (_with_plans_of(planner, with_plans) for planner in self.presets.planner())
            finalists = [self.tune(planners, 0.45), self.tune([with_plans], 0.3)]
        else:
            finalists = self.priced_finalists(with_plans, 0.7)
        if plain.levels and not has_long_lives(self.line):
            # Prices value each component alone, and miss what happens when several come due.
            base = _with_plans_of(plain, finalists[0])
            starts = [*self.presets.opportunistic(base), *self.presets.staggered(base)]
            start = self.choose(starts, 0.2)
            # The start stays in, since with few failures the search can go astray.
            finalists += [self.tune([start], 1), start]
        if can_reassign(self.line) and not has_long_lives(self.line):
            finalists.append(replace(plain, greedy_gain=0.003, greedy_heeds_wear=True))
        rivals = [*finalists, with_plans, plain, Rule()]
        return self.choose(rivals, 0.1 * len(finalists), trusts_first=bool(finalists[0].prices))

    def with_bypass(self, rule: Rule) -> Rule:
        """Return the rule with a station that spoils parts bypassed, if that clearly pays."""
        line = self.line
        spoils = line.machines["spoils"][line.stations["first_machine"]]
        can_be_covered = line.offered[base_plan_of(line, rule), COVER]
        stations = np.flatnonzero(spoils & can_be_covered).tolist()
        if not stations or rule.greedy_gain is not None:
            return rule
        bypassing = [replace(rule, bypass=s) for s in stations]
        return self.choose([rule, *bypassing], 0.05 * (1 + len(stations)), trusts_first=True)

    def best_of_family(self, name: str) -> Rule:
        """Return the best rule of a family. A planner stands in where prices cannot be used."""
        presets = self.presets
        if (
            name == "priced"
            and len(mendable_components(self.line))
            and not why_unpriceable(self.line)
        ):
            start = replace(next(presets.plain()), **self.fixed)
            return self.choose(self.priced_finalists(start, 0.9), 0.1)
        if name in ("opportunistic", "grouping", "staggered"):
            base = self.tune(presets.threshold(), 0.3)
            return self.tune(getattr(presets, name)(base), 0.7)
        starts = presets.planner() if name in ("planner", "priced") else getattr(presets, name)()
        return self.tune(starts, 1, may_inspect=name not in ("age", "interval"))

    def tune(self, starts: Iterable[Rule], share: float, may_inspect: bool = True) -> Rule:
        """Choose the best of the starts, try it with inspections, and search on from there."""
        rule = self.choose(starts, 0.2 * share)
        if may_inspect and not (rule.inspect_every or rule.inspect_doubt):
            rule = self.choose(self.presets.inspecting(rule), 0.1 * share)
        return self.search_from(rule, 0.75 * share)

    def priced_finalists(self, start: Rule, share: float) -> list[Rule]:
        """Return a priced rule before and after its search, with the likelier best one first."""
        neutral = (1.0,) * len(self.presets.types)
        start = replace(start, haste=neutral, thrift=neutral, curiosity=neutral)
        tunes_covers = bool(start.cover_services) and "cover_services" not in self.fixed
        # Pricing clears a rule's inspections and overhauls, which the user may have fixed.
        assumptions_by_rule = {
            replace(priced, **self.fixed): assumptions
            for priced, assumptions in self.priced_starts(start, tunes_covers).items()
        }
        rule = self.choose(assumptions_by_rule, 0.15 * share)
        assumptions = assumptions_by_rule[rule]
        if not tunes_covers:
            searched = self.search_from(rule, 0.85 * share)
            # Where lives are very long the trials are few, and the prices are very nearly right.
            return [rule, searched] if has_coarse_form(self.line) else [searched, rule]
        covered = self.choose(self.cover_variations(rule), 0.1 * share)
        covered = self.search_from(self.with_reliefs(covered), 0.4 * share)
        # Other covers change what a stop costs, so the prices are found again.
        repriced = self.pricer.priced(covered, assumptions, pilots=2)
        better = self.choose([repriced, covered], 0.05 * share)
        return [self.search_from(better, 0.3 * share), rule]

    def priced_starts(self, start: Rule, tunes_covers: bool) -> dict[Rule, PricingAssumptions]:
        """Price `start` in each way that is worth a trial, and map each rule to its assumptions."""
        default = PricingAssumptions()
        first = self.pricer.priced(start, default)
        starts = {first: default}
        # A line that works to orders may need fewer covers, now that pilots have measured it.
        if tunes_covers and first.prices and first.prices.market.line.backlog:
            fewer_covers = self.pricer.with_advised_covers(first, default)
            starts[self.pricer.priced(fewer_covers, default)] = default
        for assumptions in self.alternative_assumptions():
            starts[self.pricer.priced(first, assumptions, pilots=2)] = assumptions
        return starts

    def alternative_assumptions(self) -> Iterator[PricingAssumptions]:
        """Yield the assumptions on buffers, bids and spares to try beside the default ones."""
        if len(self.line.stations) > 1 and not has_long_lives(self.line):
            yield from BUFFER_ASSUMPTIONS
            yield PricingAssumptions(bid_share=MODEST_BID_SHARE)
        if (self.line.components["spare"] >= 0).sum() > 1:
            yield from (PricingAssumptions(toll=toll) for toll in SPARE_TOLLS)

    def with_plans(self, rule: Rule) -> Rule:
        """Return the rule on the best balance, with the covers that prices advise or lighter ones.

        Where no task can move, the rule stays as it is.
        """
        if not can_reassign(self.line):
            return rule
        balanced = replace(rule, balance=bool(self.line.parameters.has_balance))
        advised = self.pricer.with_advised_covers(balanced, PricingAssumptions())
        # The prices value each cover alone, so where covers overlap they advise too many moves.
        return self.choose([advised, *_with_lighter_covers(advised)], 0.05)

    def cover_variations(self, rule: Rule) -> Iterator[Rule]:
        """Yield the rule as it is, with every repair covered, with no service covered, and both.

        These change all stations at once, since the effects may be too small to see one by one.
        """
        nowhere: Any = ("none",) * len(self.line.stations)
        as_now = rule.cover_repairs or nowhere
        everywhere: Any = tuple("cover" if cover == "none" else cover for cover in as_now)
        for services, repairs in product((rule.cover_services, nowhere), (as_now, everywhere)):
            yield replace(rule, cover_services=services, cover_repairs=repairs)

    def with_reliefs(self, rule: Rule) -> Rule:
        """Return the rule with a relief wherever wear slows a station, from the level that is due.

        Lines that have a coarse form get no reliefs, nor do components with Weibull wear.
        """
        types = self.presets.types
        if has_coarse_form(self.line) or not types["slowdown"].any():
            return rule
        due = np.array(as_planner(rule).due, float)
        is_relieved = (types["slowdown"] > 0) & ~types["weibull"] & ~np.isnan(due)
        levels = np.where(is_relieved, due, types["levels"])
        return replace(rule, relieve_levels=self.presets.as_levels(levels))

    def choose(self, rules: Iterable[Rule], share: float, trusts_first: bool = False) -> Rule:
        """Return the best of the rules by trial. The first wins unless another clearly leads.

        That takes a longer lead with `trusts_first`, and on a coarse line, where trials are few.
        """
        rules = [replace(rule, **self.fixed) for rule in rules]
        lead = 2 if trusts_first or has_coarse_form(self.line) else 1
        return best_of(self.trials, rules, self.spend(share, rules[0]), lead)

    def search_from(self, rule: Rule, share: float) -> Rule:
        """Return the best rule that a search finds by changing the unfixed fields of `rule`."""
        search_space = search_space_of(self.line, rule, self.fixed)
        return search(self.trials, rule, search_space, self.spend(share, rule))

    def spend(self, share: float, like: Rule) -> float:
        """Book a share of the budget as spent, and return the trials of such a rule it pays for.

        It also moves the progress bar.
        """
        count = self.trials.count(share, like)
        self.progress.reach(min(100, round(100 * self.spent_share)))
        self.spent_share += share
        return count
