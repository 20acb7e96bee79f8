"""Weighing a changed line against the line as it is, on common random numbers."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import cycle_time, default_warmup, whole_rounds
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.trials import seconds_of
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import Sample, controls_by_type, simulate
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.intervals import Interval, mean_interval

REPLICATIONS = 16, 400
WARMUPS_A_HORIZON = 5


class LineUnderRule(NamedTuple):
    """A line under its rule."""

    line: LineArrays
    rule: Rule
    control_coefficients: Array
    """[K, LUCKS] what luck is worth under it, from replications of their own."""


class PairedComparison:
    """Each weighing takes about so many `seconds`. With a `lot` above 1 it is on the coarse line.

    Scales with another `number` meet other random numbers.
    """

    def __init__(
        self, base: LineUnderRule, seconds: float, lot: int, number: int, seed: int, threads: int
    ) -> None:
        self.base, self.lot, self.threads = base, lot, threads
        line, first = coarse(base.line, lot), (number + 1) * 10**7
        self.keys, self.warmup = keys_for(seed, Use.TEST, [first - 1]), 0.0
        self.horizon = whole_rounds(line, 1000 * cycle_time(line))
        a_time = seconds_of(line, self.sample(base), bool(base.rule.prices)) / self.horizon
        affordable = seconds / a_time / (1 + WARMUPS_A_HORIZON)
        self.warmup = min(default_warmup(line), affordable / REPLICATIONS[0])
        self.horizon = whole_rounds(line, WARMUPS_A_HORIZON * self.warmup)
        count = np.clip(seconds / a_time / (self.warmup + self.horizon), *REPLICATIONS)
        self.keys = keys_for(seed, Use.TEST, range(first, first + int(count)))

    def sample(self, running: LineUnderRule) -> Sample:
        line, span = coarse(running.line, self.lot), (self.warmup, self.horizon, "worn")
        return simulate(line, RulePolicy(line, running.rule), self.keys, span, self.threads)  # type: ignore[arg-type]

    @cached_property
    def base_sample(self) -> Sample:
        return self.sample(self.base)

    @cached_property
    def base_rates(self) -> Array:
        return _rates(self.base, self.base_sample)

    def gain(self, other: LineUnderRule, stretch: float) -> Interval:
        """What `other` earns more in a stretch of time."""
        return mean_interval((_rates(other, self.sample(other)) - self.base_rates) * stretch)


def _rates(running: LineUnderRule, sample: Sample) -> Array:
    """Of profit, less luck."""
    control_term = (controls_by_type(running.line, sample) * running.control_coefficients).sum(
        axis=(1, 2)
    )
    return (sample.profit - control_term) / sample.horizon
