"""The method of `improve`: measure the losses, screen the remedies, and confirm the best.

Each loss and each remedy is a changed line, which is compared with the line as it is on common
random numbers. The three stages share one budget, and each meets fresh random numbers, so that
chance does not flatter the remedy that wins the screening.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from assembly_sim.evaluation.remedies.bottleneck import Bottlenecks, bottlenecks_of
from assembly_sim.evaluation.remedies.catalogue import BRIEF_KINDS, Remedy
from assembly_sim.evaluation.remedies.comparison import PairedComparison
from assembly_sim.evaluation.remedies.costs import Cost
from assembly_sim.evaluation.remedies.crew_load import objection_to_fewer
from assembly_sim.evaluation.remedies.losses import PATTERNS, Cause, causes_of
from assembly_sim.evaluation.remedies.repricing import Repricer
from assembly_sim.io.runs.improvement import Loss
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.units import KNOWN_UNITS, conversion, unit_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.coarse import has_coarse_form
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval, mean_interval
from assembly_sim.support.progress import Progress

SECONDS_A_STATION = 7
"""The budget of simulation for each station, at an effort of 1."""
FEWEST_SECONDS, MOST_SECONDS = 10, 200
BUDGET_SHARES = {"losses": 0.25, "screening": 0.25, "confirming": 0.5}
MOST_LOSSES = 40
"""The most losses that are measured."""
MOST_OF_A_KIND = 6
"""The most remedies of one kind that are tried. Those of stock and of windows are all tried."""
MOST_CONFIRMED = 7
PATTERN_REMEDIES = dict(zip(PATTERNS, ("faults", "random", "renewal"), strict=True))
"""The kind of remedy for each pattern of failure."""


@dataclass
class TriedRemedy:
    """A TriedRemedy holds a simulated remedy, with any stated cost and its gain a year."""

    remedy: Remedy
    cost: Cost | None
    gain: Interval
    confirmed: bool = False
    """Whether `gain` was measured again after the screening, on fresh random numbers."""


def check_has_money(spec: Line, line: LineArrays, source: str) -> None:
    """Raise InputError unless the line has a real time unit, and a part value or some cost."""
    if not unit_of(spec.time_unit):
        raise InputError(
            f"{source}: `improve` speaks in money a year, and cannot tell how long a "
            f"{spec.time_unit!r} is. Set time_unit to one of: {KNOWN_UNITS}"
        )
    if not (line.parameters.value or line.jobs["cost"].any() or line.machines["access_cost"].any()):
        raise InputError(f"{source}: has no money. Give it a part_value, and each job its cost")


class Study:
    """A Study measures the losses and the remedies of a line under `rule`, its best rule."""

    def __init__(
        self, spec: Line, line: LineArrays, rule: Rule, effort: float, seed: int, threads: int
    ) -> None:
        """Set the budget of simulation, reprice the rule, and simulate to find the bottlenecks."""
        self.spec = spec
        self.line = line
        self.seed = seed
        self.threads = threads
        self.year = working_year(spec)
        self.one_hour = conversion("h", spec.time_unit)
        seconds = SECONDS_A_STATION * len(spec.stations)
        self.seconds = effort * min(MOST_SECONDS, max(FEWEST_SECONDS, seconds))
        self.repricer = Repricer(spec, line, rule, min(1, effort), threads)
        # The line as it is gets repriced too, so that no difference is one of method.
        self.base = self.repricer.under_adapted_rule(spec, pilots=1)
        self.bottlenecks: Bottlenecks = bottlenecks_of(line, self.base.rule, seed, threads)
        self.notes: list[str] = []
        share = BUDGET_SHARES["confirming"] / (1 + MOST_CONFIRMED)
        self.confirming = self._comparison(share, number=2, on_real_line=True)

    def profit(self) -> Interval:
        """Return what the line earns in a year as it is."""
        return mean_interval(self.confirming.base_rates * self.year)

    def job_rates(self) -> Array:
        """Return how often each job starts in one unit of time, on the line as it is."""
        sample = self.confirming.base_sample
        return sample.jobs["started"].mean(axis=0) / sample.horizon

    def measure_losses(self, progress: Progress) -> list[Loss]:
        """Measure the losses, and return them with the largest first.

        Only the `MOST_LOSSES` that look largest are measured. A note counts the others.
        """
        causes = causes_of(self.spec, self.base, self.confirming.base_sample)
        causes.sort(key=self._guessed_loss)
        if left_out := causes[:-MOST_LOSSES]:
            self.notes.append(f"The {len(left_out)} losses that looked smallest were not measured.")
        causes = causes[-MOST_LOSSES:]

        comparison_for = self._comparisons(BUDGET_SHARES["losses"] / (2 + len(causes)), number=0)
        losses = []
        progress.begin("Measuring the losses", len(causes))
        for done, cause in enumerate(causes, 1):
            money = comparison_for(cause.is_brief).gain(cause.without, self.year)
            is_timed = cause.kind not in ("slowdown", "scrap", "yield", *PATTERNS)
            hours = float(cause.time * self.year / self.one_hour) if is_timed else None
            losses.append(
                Loss(kind=cause.kind, place=cause.place, money_a_year=money, hours_a_year=hours)
            )
            progress.reach(done)
        return sorted(losses, key=lambda loss: -loss["money_a_year"]["mean"])

    def promising_remedies(
        self, remedies: Sequence[Remedy], losses: Sequence[Loss]
    ) -> list[Remedy]:
        """Return the remedies to try: of each kind, those at the few places that matter most.

        For machines, equipment and buffers those are the most active stations, and for the other
        kinds the places that lose most. A note counts the remedies that are left out.
        """
        names = [station.name for station in self.spec.stations]
        active = dict(zip(names, self.bottlenecks.active, strict=True))
        next_stations = self.line.stations["next"][:-1]
        next_active = dict(zip(names[:-1], self.bottlenecks.active[next_stations], strict=True))
        at_stake = _money_at_stake(losses, names)

        def potential(remedy: Remedy) -> float:
            if remedy.kind in ("machine", "equip"):
                return float(max(active[remedy.place], 0))
            if remedy.kind == "buffer":
                return float(max(active[remedy.place], next_active.get(remedy.place, 0)))
            return at_stake[remedy.kind, remedy.place]

        remedies = [remedy for remedy in remedies if self._leaves_enough_crews(remedy)]
        chosen = []
        counts = Counter[str]()
        for remedy in sorted(remedies, key=potential, reverse=True):
            counts[remedy.kind] += 1
            if counts[remedy.kind] <= MOST_OF_A_KIND or remedy.kind in ("stock", "window"):
                chosen.append(remedy)
        if left_out := len(remedies) - len(chosen):
            self.notes.append(f"{left_out} remedies at places that lose less were not tried.")
        return chosen

    def try_remedies(
        self, remedies: Sequence[tuple[Remedy, Cost | None]], years: float, progress: Progress
    ) -> list[TriedRemedy]:
        """Screen the remedies and confirm the best. Return all, the highest net gain first.

        A cost that is paid once is spread over `years`.
        """
        share = BUDGET_SHARES["screening"] / (2 + len(remedies))
        comparison_for = self._comparisons(share, number=1)
        trials = []
        progress.begin("Screening the remedies", len(remedies))
        for done, (remedy, cost) in enumerate(remedies, 1):
            remedied = self.repricer.under_adapted_rule(remedy.line, pilots=1)
            gain = comparison_for(remedy.kind in BRIEF_KINDS).gain(remedied, self.year)
            trials.append(TriedRemedy(remedy, cost, gain))
            progress.reach(done)

        def net_gain(trial: TriedRemedy) -> float:
            gain = trial.cost.net(trial.gain, years) if trial.cost else trial.gain
            return float(gain["mean"])

        progress.begin("Confirming the best", MOST_CONFIRMED)
        for done in range(1, MOST_CONFIRMED + 1):
            trials.sort(key=net_gain, reverse=True)
            best = next((trial for trial in trials if not trial.confirmed), None)
            if best is None:
                break
            remedied = self.repricer.under_adapted_rule(best.remedy.line, pilots=2)
            best.gain = self.confirming.gain(remedied, self.year)
            best.confirmed = True
            progress.reach(done)
        return sorted(trials, key=net_gain, reverse=True)

    def _leaves_enough_crews(self, remedy: Remedy) -> bool:
        """Return whether the crews could do all their work under a remedy. If not, note why."""
        if remedy.kind != "crew" or remedy.units > 0:
            return True
        if objection := objection_to_fewer(self.spec, remedy.line, self.job_rates()):
            self.notes.append(f"{remedy.text} is not advised: {objection}.")
        return not objection

    def _guessed_loss(self, cause: Cause) -> float:
        """Guess what a cause loses in one unit of time, were there no buffers to absorb it."""
        parameters = self.line.parameters
        s = cause.station
        weight = 1
        if s is not None:
            # Time counts for little at a station that is far from being the bottleneck.
            weight = self.bottlenecks.active[s] ** 4 / self.line.stations["machines"][s]
        lost_output = cause.time * weight * parameters.value / parameters.cycle / parameters.quantum
        return float(cause.spent + lost_output)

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


def _money_at_stake(
    losses: Sequence[Loss], stations: Sequence[str]
) -> defaultdict[tuple[str, str], float]:
    """Return the yearly losses that a remedy could lessen, by its kind and its place."""
    at_stake = defaultdict[tuple[str, str], float](float)
    for loss in losses:
        kind, place = loss["kind"], loss["place"]
        money = loss["money_a_year"]["mean"]
        if kind == "short stops":
            for station in stations:
                if place == station or place.startswith(f"{station}/"):
                    at_stake["stops", station] += money
        elif kind == "set-ups":
            at_stake["setup", place] += money
        elif kind in PATTERNS:
            at_stake[PATTERN_REMEDIES[kind], place] += money
        else:
            at_stake["life", place] += money
            at_stake["sensor", place] += money
            if kind == "failures":
                at_stake["repair", place] += money
    return at_stake
