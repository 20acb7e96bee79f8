"""The whole of `improve`: measure the losses, screen the remedies, and confirm the best."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from assembly_sim.evaluation.remedies.bottleneck import Bottlenecks, bottlenecks_of
from assembly_sim.evaluation.remedies.catalogue import BRIEF, Remedy
from assembly_sim.evaluation.remedies.comparison import PairedComparison
from assembly_sim.evaluation.remedies.costs import Cost
from assembly_sim.evaluation.remedies.losses import PATTERNS, Cause, causes_of
from assembly_sim.evaluation.remedies.repricing import Repricer
from assembly_sim.io.runs.improvement import Loss
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.spec import Line
from assembly_sim.model.units import KNOWN_UNITS, conversion, unit_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.coarse import has_coarse_form
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval, mean_interval
from assembly_sim.support.progress import Progress

SECONDS_A_STATION, FEWEST_SECONDS, MOST_SECONDS = 7, 10, 200
"""Of simulation, at an effort of 1."""
FOR_LOSSES, FOR_SCREENING, FOR_CONFIRMING = 0.25, 0.25, 0.5
MOST_LOSSES, MOST_OF_A_KIND = 40, 6
CONFIRMED, MOST_CONFIRMED = 3, 7
"""Remedies are confirmed until the best so many are."""
PATTERN_REMEDIES = dict(zip(PATTERNS, ("faults", "random", "renewal"), strict=True))


@dataclass
class Tried:
    remedy: Remedy
    cost: Cost | None
    gain: Interval
    confirmed: bool = False


def check_has_money(spec: Line, line: LineArrays, source: str) -> None:
    if not unit_of(spec.time_unit):
        raise InputError(
            f"{source}: `improve` speaks in money a year, and cannot tell how long a "
            f"{spec.time_unit!r} is. Set time_unit to one of: {KNOWN_UNITS}"
        )
    if not (line.parameters.value or line.jobs["cost"].any() or line.machines["access_cost"].any()):
        raise InputError(f"{source}: has no money. Give it a part_value, and each job its cost")


class Study:
    """Of a line under `rule`, its best."""

    def __init__(
        self, spec: Line, line: LineArrays, rule: Rule, effort: float, seed: int, threads: int
    ) -> None:
        self.spec, self.line, self.seed, self.threads = spec, line, seed, threads
        self.year, self.hours = working_year(spec), conversion("h", spec.time_unit)
        seconds = SECONDS_A_STATION * len(spec.stations)
        self.seconds = effort * min(MOST_SECONDS, max(FEWEST_SECONDS, seconds))
        self.repricer = Repricer(spec, line, rule, min(1, effort), threads)
        self.base = self.repricer.running(spec, 1)
        self.bottlenecks: Bottlenecks = bottlenecks_of(line, self.base.rule, seed, threads)
        self.notes: list[str] = []
        self.confirming = self._comparison(FOR_CONFIRMING / (1 + MOST_CONFIRMED), 2, True)

    def profit(self) -> Interval:
        return mean_interval(self.confirming.base_rates * self.year)

    def losses(self, progress: Progress) -> list[Loss]:
        """The largest first. On a long line those that cannot be large are not measured."""
        causes = sorted(
            causes_of(self.spec, self.base, self.confirming.base_sample), key=self._guess
        )
        if left_out := causes[:-MOST_LOSSES]:
            self.notes.append(f"The {len(left_out)} losses that looked smallest were not measured.")
        causes, losses = causes[-MOST_LOSSES:], []
        comparison_for = self._comparisons(FOR_LOSSES / (2 + len(causes)), 0)
        progress.begin("Measuring the losses", len(causes))
        for done, cause in enumerate(causes, 1):
            money = comparison_for(cause.is_brief).gain(cause.without, self.year)
            is_timed = cause.kind not in ("slowdown", "scrap", "yield", *PATTERNS)
            hours = float(cause.time * self.year / self.hours) if is_timed else None
            losses.append(
                Loss(kind=cause.kind, place=cause.place, money_a_year=money, hours_a_year=hours)
            )
            progress.reach(done)
        return sorted(losses, key=lambda loss: -loss["money_a_year"]["mean"])

    def promising(self, remedies: Sequence[Remedy], losses: Sequence[Loss]) -> list[Remedy]:
        """Of each kind, those at the few places that lose most or hold the line back most."""
        names = [station.name for station in self.spec.stations]
        active = dict(zip(names, self.bottlenecks.active, strict=True))
        after = dict(
            zip(names, self.bottlenecks.active[self.line.stations["next"][:-1]], strict=False)
        )
        lost = defaultdict[tuple[str, str], float](float)
        for loss in losses:
            money, place = loss["money_a_year"]["mean"], loss["place"]
            for name in names if loss["kind"] == "short stops" else ():
                lost["stops", name] += money * (place == name or place.startswith(f"{name}/"))
            lost["repair", place] += money * (loss["kind"] == "failures")
            if loss["kind"] in PATTERNS:
                lost[PATTERN_REMEDIES[loss["kind"]], place] += money
            elif loss["kind"] != "short stops":
                lost["life", place] += money
                lost["sensor", place] += money

        def promise(one: Remedy) -> float:
            if one.kind in ("machine", "buffer"):
                return max(
                    active[one.place],
                    after[one.place] * (one.kind == "buffer") if one.place in after else 0,
                )
            return lost[one.kind, one.place]

        kept, counts = [], Counter[str]()
        for one in sorted(remedies, key=promise, reverse=True):
            counts[one.kind] += 1
            kept += [one] * (counts[one.kind] <= MOST_OF_A_KIND or one.kind in ("stock", "window"))
        if left_out := len(remedies) - len(kept):
            self.notes.append(f"{left_out} remedies at places that lose less were not tried.")
        return kept

    def tried(
        self, remedies: Sequence[tuple[Remedy, Cost | None]], years: float, progress: Progress
    ) -> list[Tried]:
        """The best first, by their gain less any cost."""
        comparison_for, tried = self._comparisons(FOR_SCREENING / (2 + len(remedies)), 1), []
        progress.begin("Screening the remedies", len(remedies))
        for done, (remedy, cost) in enumerate(remedies, 1):
            other = self.repricer.running(remedy.line, 1)
            tried.append(
                Tried(remedy, cost, comparison_for(remedy.kind in BRIEF).gain(other, self.year))
            )
            progress.reach(done)

        def worth(one: Tried) -> float:
            return float((one.cost.net(one.gain, years) if one.cost else one.gain)["mean"])

        progress.begin("Confirming the best", MOST_CONFIRMED)
        for done in range(1, MOST_CONFIRMED + 1):
            tried.sort(key=worth, reverse=True)
            open_ones = [one for one in tried[:CONFIRMED] if not one.confirmed]
            if not (open_ones := open_ones or [one for one in tried if not one.confirmed]):
                break
            other = self.repricer.running(open_ones[0].remedy.line, 2)
            open_ones[0].gain, open_ones[0].confirmed = self.confirming.gain(other, self.year), True
            progress.reach(done)
        return sorted(tried, key=worth, reverse=True)

    def _guess(self, cause: Cause) -> float:
        """What it would lose if no buffer helped."""
        parameters, s = self.line.parameters, cause.station
        share = (
            1 if s is None else self.bottlenecks.active[s] ** 4 / self.line.stations["machines"][s]
        )
        return float(
            cause.spent
            + cause.time * share * parameters.value / parameters.cycle / parameters.quantum
        )

    def _comparison(self, share: float, number: int, on_real_line: bool) -> PairedComparison:
        """Return a comparison that spends this share of the budget on each line."""
        seconds = share * self.seconds
        return PairedComparison(self.base, seconds, on_real_line, number, self.seed, self.threads)

    def _comparisons(self, share: float, number: int) -> Callable[[bool], PairedComparison]:
        """Return a function that gives the comparison for an effect, by whether that is brief.

        A brief effect needs the real line. The others run on the coarse line, if there is one.
        """
        comparison = cache(lambda on_real_line: self._comparison(share, number, on_real_line))
        return lambda is_brief: comparison(is_brief or not has_coarse_form(self.line))
