"""Telling which of two rules earns more, with as little simulation as that takes."""

import numpy as np

from assembly_sim.engines.rollout import Sample, priced_luck, pricing_count, simulate
from assembly_sim.engines.seeds import Use, keys_for
from assembly_sim.intervals import without_luck
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.line.timescales import cycle_time, default_horizon, default_warmup, whole_rounds
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule

HEAT_REPLICATIONS = 10
HEAT_OPERATIONS = 4e5, 2e6
"""The least and most in one heat."""
HEATS = 6
TUNING_SEED = 0
"""Tuning ignores the run's seed, so every run on a line has the same yardstick."""


class Race:
    """Rules run heats on the same random numbers, and a challenger that trails drops out."""

    def __init__(self, line: LineArrays, effort: float, threads: int) -> None:
        self.line, self.effort, self.threads = line, effort, threads
        self.warmup, horizon = default_warmup(line), default_horizon(line)
        operations = HEAT_REPLICATIONS * horizon / cycle_time(line) * len(line.stations)
        stretch = effort * np.clip(operations, *HEAT_OPERATIONS) / operations
        self.replications = max(2, round(HEAT_REPLICATIONS * min(1, stretch)))
        self.horizon = whole_rounds(line, horizon * stretch * HEAT_REPLICATIONS / self.replications)
        self.warmup = min(self.warmup, self.horizon)
        self.prices = np.zeros(())
        self.samples: dict[tuple[Rule, int], tuple[Array, Array]] = {}
        """The profits and the luck of each rule in each heat."""

    def with_effort(self, factor: float) -> "Race":
        return Race(self.line, self.effort * factor, self.threads)

    def sample(self, rule: Rule, first: int, count: int, horizon: float) -> Sample:
        keys = keys_for(TUNING_SEED, Use.TUNING, range(first, first + count))
        policy, horizon = RulePolicy(self.line, rule), whole_rounds(self.line, horizon)
        return simulate(
            self.line, policy, keys, (min(self.warmup, 2 * horizon), horizon, "worn"), self.threads
        )

    def price_luck(self, rule: Rule) -> None:
        """Learn, on replications of their own, what luck is worth under rules like this one."""
        sample = self.sample(rule, 10**6, pricing_count(self.line), self.horizon / 6)
        self.prices = priced_luck(self.line, sample)

    def scores(self, rule: Rule, heats: range) -> Array:
        """Profit rates, less luck."""
        count = self.replications
        for heat in heats:
            if (rule, heat) not in self.samples:
                sample = self.sample(rule, heat * count, count, self.horizon)
                self.samples[rule, heat] = sample.profit, sample.luck
        samples = [self.samples[rule, heat] for heat in heats]
        profits = [without_luck(*sample, self.prices) for sample in samples]
        return np.concatenate(profits) / self.horizon

    def beats(self, challenger: Rule, holder: Rule) -> bool:
        for heats in range(1, HEATS + 1):
            lead = self.scores(challenger, range(heats)) - self.scores(holder, range(heats))
            error = lead.std(ddof=1) / np.sqrt(len(lead))
            if lead.mean() > 4 * error:
                return True
            if lead.mean() <= error * (0.5 - 0.35 * (HEATS - heats)):
                return False
        return True

    def final(self, rules: list[Rule]) -> Rule:
        """The best on fresh replications, where a lucky run of heats counts for nothing."""
        fresh = range(HEATS, 3 * HEATS)
        return max(rules, key=lambda rule: self.scores(rule, fresh).mean())
