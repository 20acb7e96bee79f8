"""An experiment: a line and a protocol, on which all policies meet the same random numbers."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from assembly_sim.evaluation.kpis import KpiTree, kpis
from assembly_sim.evaluation.protocol import asked_protocol, default_protocol, replications_needed
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.io.runs.results import Agreement
from assembly_sim.model.arrays import arrays_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import cycle_time, default_warmup
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.sharing import held_open
from assembly_sim.sim.engines import budget
from assembly_sim.sim.engines.budget import (
    Budget,
    DecidedBy,
    Protocol,
    affordable,
    affordable_time,
    expected_workload,
)
from assembly_sim.sim.engines.coarse import coarse, has_coarse_form
from assembly_sim.sim.engines.rollout import Policy, Sample, control_coefficients_under, simulate
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.intervals import subtract_controls

SIMPY_REPLICATIONS = 5
"""The default on the SimPy engine, which would take hours for the usual number."""
COARSE_REPLICATIONS = 64
"""The default on the coarse line."""
SHORT_WARMUP = 100
"""The least warm-up of a short run, in cycles."""
SHORT_HORIZON = 20
"""The horizon of a short run, as a multiple of its warm-up."""
ANALYSED_DECISIONS = 550
"""The decisions in a replication of an analysis, where the warm-up allows so few. A network's
batch pays for each decision however small it is, so many short replications are cheapest."""


@dataclass(frozen=True)
class Experiment:
    """A line, and how policies are tested on it."""

    spec: Line
    line: LineArrays
    settings: SimulationSettings
    protocol: Protocol
    _coefficients: dict[Rule, Array] = field(default_factory=dict, init=False, compare=False)
    _samples: dict[Hashable, tuple[Policy, Sample]] = field(
        default_factory=dict, init=False, compare=False
    )

    @classmethod
    def set_up(
        cls, spec: Line, line: LineArrays, settings: SimulationSettings, pilot: Policy
    ) -> Self:
        """Return the final test. Raise InputError if the settings are beyond a limit.

        What they leave open follows from the line, and from how noisy the profit of the `pilot`
        policy is, which may take a short simulation.
        """
        protocol = asked_protocol(line, settings.eval)
        count = protocol.replications
        if settings.eval.replications is None and settings.engine == "simpy":
            count = SIMPY_REPLICATIONS
        elif settings.eval.replications is None and not protocol.less_luck:
            count = replications_needed(line, pilot, protocol.horizon, settings.threads)
        return cls(spec, line, settings, replace(protocol, replications=count))

    def keys(self, count: int) -> Array:
        """Return the keys to the random streams of the first `count` replications."""
        return keys_for(self.settings.seed, Use.TEST, range(count))

    def test(self, policy: Policy, replications: range | None = None) -> Sample:
        """Simulate a policy in these replications, or else in all. All are simulated only once."""
        if replications:
            settings = self.settings
            keys = keys_for(settings.seed, Use.TEST, replications)
            span = self.protocol.span
            return simulate(self.line, policy, keys, span, settings.threads, settings.engine)
        if policy.decider not in self._samples:
            # The policy is kept too, so that no later one can take over its id.
            sample = self.test(policy, range(self.protocol.replications))
            self._samples[policy.decider] = policy, sample
        return self._samples[policy.decider][1]

    def variance_reduced(self, sample: Sample, like: Rule) -> Sample:
        """Return the sample with the control variates subtracted, if the protocol says so.

        Their coefficients are those under a rule `like` the sample's policy. They come from other
        replications, so the mean is not biased.
        """
        if not self.protocol.less_luck:
            return sample
        coefficients = self.control_coefficients(like)
        profit = subtract_controls(sample.profit, sample.controls, coefficients)
        control_term = (sample.controls * coefficients).sum(axis=2)
        return replace(sample, profit=profit, control_term=control_term)

    def control_coefficients(self, rule: Rule) -> Array:
        """Return the coefficient of each component's control variates under a rule.

        The first call for a rule simulates it, and the result is kept.
        """
        if rule not in self._coefficients:
            line = coarse(self.line)
            self._coefficients[rule] = control_coefficients_under(
                line, RulePolicy(line, rule), self.protocol.start, self.settings.threads
            )
        return self._coefficients[rule]

    def kpis(self, sample: Sample) -> KpiTree:
        """Return the KPIs of a sample of this line."""
        return kpis(self.spec, self.line, sample)

    def agreement(self, policies: Mapping[str, Policy]) -> Agreement:
        """Return whether both engines keep the same ledgers over the start of the test."""
        keys = self.keys(budget.ENGINE_CHECK.most)
        time = affordable_time(self.line, budget.ENGINE_CHECK) / len(keys)
        time = min(time, self.protocol.warmup + self.protocol.horizon)
        span = 0, time, self.protocol.start
        agree, decisions = True, 0
        for policy in {policy.decider: policy for policy in policies.values()}.values():
            fast = simulate(self.line, policy, keys, span, 1, "fast")
            simpy = simulate(self.line, policy, keys, span, 1, "simpy")
            agree &= all(map(np.array_equal, fast.ledgers, simpy.ledgers))
            decisions += int(simpy.line["decisions"].sum())
        return {"agree": agree, "policies": list(policies), "time": time, "decisions": decisions}

    def with_replications(self, count: int) -> Self:
        """Return this experiment with another number of replications."""
        resized = replace(self, protocol=replace(self.protocol, replications=count))
        resized._coefficients.update(self._coefficients)
        return resized

    def with_line(self, spec: Line) -> Self:
        """Return this experiment on a line with the same tasks, and as long between decisions."""
        before = self.line.parameters
        line = arrays_of(spec, self.line.plans)
        review_time = before.review_interval * before.quantum
        line.parameters.review_interval = round(review_time / line.parameters.quantum)
        return replace(self, spec=spec, line=coarse(line, before.lot))

    def on_coarse_line(self) -> Self:
        """Return this experiment on the coarse line, or itself if the line has none."""
        if not has_coarse_form(self.line):
            return self
        count = self.settings.eval.replications or COARSE_REPLICATIONS
        protocol = replace(self.protocol, replications=count)
        return replace(self, line=coarse(self.line), protocol=protocol)

    def quick(self, allowance: Budget) -> Self:
        """Return a cheap test of rules, on the coarse line if there is one.

        It ignores the size that the user has asked for.
        """
        line = coarse(self.line)
        wanted = replace(
            default_protocol(line), replications=allowance.most, less_luck=self.protocol.less_luck
        )
        return replace(self, line=line)._within(wanted, allowance, "thresholds")

    def in_short_runs(self) -> Self:
        """Return a test in short runs of the real line, held open, which can judge shared tasks.

        Its policies need rules that are `for_short_runs`.
        """
        line = held_open(self.line)
        warmup = max(SHORT_WARMUP, 3 * int(line.buffers["places"].max())) * cycle_time(line)
        count = self.settings.eval.replications or budget.SHORT_RUNS.most
        wanted = Protocol(warmup, SHORT_HORIZON * warmup, max(2, count), "worn")
        return replace(self, line=line)._within(wanted, budget.SHORT_RUNS, "thresholds")

    def for_analysis(self) -> Self:
        """Return this experiment, cut down to the budget of one case in the report."""
        full = self.protocol
        warmup = min(full.warmup, default_warmup(self.line) / 2, full.horizon)
        length = ANALYSED_DECISIONS / expected_workload(self.line).decisions
        horizon = min(full.horizon, max(2 * warmup, length - warmup))
        wanted = replace(full, warmup=warmup, horizon=horizon)
        return self._within(wanted, budget.ANALYSIS, "agents")

    def _within(self, wanted: Protocol, allowance: Budget, decided_by: DecidedBy) -> Self:
        """Return this experiment on the fast engine, with as much of `wanted` as is affordable."""
        settings = self.settings.model_copy(update={"engine": "fast"})
        protocol = affordable(self.line, wanted, allowance, decided_by)
        return replace(self, settings=settings, protocol=protocol)
