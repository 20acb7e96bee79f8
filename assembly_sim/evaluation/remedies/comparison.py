"""Comparing a changed line with the line as it is, on common random numbers."""

from functools import cached_property
from typing import NamedTuple

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import default_warmup
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.budget import Budget, Protocol, affordable
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import Sample, controls_by_type, simulate
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.intervals import Interval, mean_interval

FEWEST_REPLICATIONS, MOST_REPLICATIONS = 16, 400
WARMUPS_PER_HORIZON = 5


class LineUnderRule(NamedTuple):
    """A line, and the rule that runs it."""

    line: LineArrays
    rule: Rule
    control_coefficients: Array
    """The coefficients under that rule, as [types, controls], from replications of their own."""


class PairedComparison:
    """Measures what other lines earn over `base`, with about so many `seconds` for each.

    Unless it is `on_real_line`, it runs them all as coarse as the base's coarse line. Comparisons
    with another `number` meet other random numbers.
    """

    def __init__(
        self,
        base: LineUnderRule,
        seconds: float,
        on_real_line: bool,
        number: int,
        seed: int,
        threads: int,
    ) -> None:
        """Choose as many replications as the `seconds` pay for, and their random numbers."""
        self.base = base
        self.threads = threads
        line = base.line if on_real_line else coarse(base.line)
        self.lot = int(line.parameters.lot)

        warmup = default_warmup(line)
        wanted = Protocol(warmup, WARMUPS_PER_HORIZON * warmup, MOST_REPLICATIONS, "worn")
        allowance = Budget(seconds, FEWEST_REPLICATIONS)
        self.protocol = affordable(line, wanted, allowance, base.rule.decided_by)
        first = (number + 1) * 10**7
        self.keys = keys_for(seed, Use.TEST, range(first, first + self.protocol.replications))

    def sample(self, case: LineUnderRule) -> Sample:
        """Simulate a line under its rule."""
        line = coarse(case.line, self.lot)
        policy = RulePolicy(line, case.rule)
        return simulate(line, policy, self.keys, self.protocol.span, self.threads)

    @cached_property
    def base_sample(self) -> Sample:
        """The sample of the line as it is."""
        return self.sample(self.base)

    @cached_property
    def base_rates(self) -> Array:
        """The profit rate of the line as it is, in each replication."""
        return _profit_rates(self.base, self.base_sample)

    def gain(self, case: LineUnderRule, duration: float) -> Interval:
        """Return what `case` earns over the base in so much time."""
        leads = _profit_rates(case, self.sample(case)) - self.base_rates
        return mean_interval(leads * duration)


def _profit_rates(case: LineUnderRule, sample: Sample) -> Array:
    """Return each replication's profit rate, with the control variates subtracted."""
    control_terms = controls_by_type(case.line, sample) * case.control_coefficients
    return (sample.profit - control_terms.sum(axis=(1, 2))) / sample.horizon
