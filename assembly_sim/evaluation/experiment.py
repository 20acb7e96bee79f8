"""The final test: policies scored on the same random numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from assembly_sim.evaluation import protocol
from assembly_sim.evaluation.kpis import Tree, kpis
from assembly_sim.evaluation.protocol import default_protocol
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.io.runs.results import Agreement
from assembly_sim.model.arrays import arrays_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import cycle_time, whole_rounds
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import (
    Policy,
    Sample,
    control_coefficients_under,
    roll_out,
    simulate,
)
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.intervals import subtract_controls

PILOT_REPLICATIONS = 120
SIMPY_REPLICATIONS = 5
"""By default. The usual number would take the SimPy engine hours."""
COARSE_REPLICATIONS = 64
REPLAYED_OPERATIONS = 10_000
"""In each of two replications that the other engine repeats."""


@dataclass(frozen=True)
class Experiment:
    """A line, and how policies are tested on it."""

    spec: Line
    line: LineArrays
    settings: SimulationSettings
    protocol: protocol.Protocol
    prices: dict[Rule, Array] = field(default_factory=dict, init=False, compare=False)
    """Of luck, under each rule for which they have been found."""

    @classmethod
    def set_up(
        cls, spec: Line, line: LineArrays, settings: SimulationSettings, pilot: Policy
    ) -> "Experiment":
        """What the settings leave open follows from the line, and from how noisy `pilot` is."""
        asked = protocol.asked_protocol(line, settings.eval)
        if settings.eval.replications is not None:
            return cls(spec, line, settings, asked)
        count = SIMPY_REPLICATIONS
        if settings.engine == "fast" and asked.less_luck:
            return cls(spec, line, settings, asked)
        if settings.engine == "fast":
            usual = protocol.default_protocol(line)
            operations = protocol.MOST_OPERATIONS / PILOT_REPLICATIONS / len(line.stations)
            brief = replace(usual, horizon=usual.horizon / 3).within(operations * cycle_time(line))
            keys = keys_for(0, Use.TUNING, range(PILOT_REPLICATIONS))
            brief = replace(brief, horizon=whole_rounds(line, brief.horizon))
            rates = simulate(line, pilot, keys, brief.span, settings.threads).profit_rate
            count = protocol.replications_for(line, rates, brief.horizon, asked.horizon)
        return cls(spec, line, settings, replace(asked, replications=count))

    def keys(self, count: int) -> Array:
        return keys_for(self.settings.seed, Use.TEST, range(count))

    def with_replications(self, count: int) -> "Experiment":
        other = replace(self, protocol=replace(self.protocol, replications=count))
        other.prices.update(self.prices)
        return other

    def test(self, policy: Policy, replications: range | None = None) -> Sample:
        """By default in all of them."""
        settings = self.settings
        keys = keys_for(settings.seed, Use.TEST, replications or range(self.protocol.replications))
        return simulate(
            self.line, policy, keys, self.protocol.span, settings.threads, settings.engine
        )

    def variance_reduced(self, sample: Sample, like: Rule) -> Sample:
        """Less luck, if the protocol says so, at what that is worth under a rule `like` the
        policy. The prices come from other replications, so the mean is not biased.
        """
        if not self.protocol.less_luck:
            return sample
        prices = self.control_coefficients(like)
        profit = subtract_controls(sample.profit, sample.controls, prices)
        return replace(sample, profit=profit, control_term=(sample.controls * prices).sum(axis=2))

    def control_coefficients(self, like: Rule) -> Array:
        if like not in self.prices:
            line, start = coarse(self.line), self.protocol.start
            self.prices[like] = control_coefficients_under(
                line, RulePolicy(line, like), start, self.settings.threads
            )
        return self.prices[like]

    def on_coarse_line(self) -> "Experiment":
        """Itself, unless lives are so long that the line has one."""
        if (line := coarse(self.line)) is self.line:
            return self
        count = self.settings.eval.replications or COARSE_REPLICATIONS
        return replace(self, line=line, protocol=replace(self.protocol, replications=count))

    def changed(self, spec: Line) -> "Experiment":
        """The same test, on a line with the same tasks and as many decisions."""
        old, line = self.line.parameters, arrays_of(spec, self.line.plans)
        line.parameters.review_interval = round(
            old.review_interval * old.quantum / line.parameters.quantum
        )
        return replace(self, spec=spec, line=coarse(line, old.lot))

    def agreement(self, policies: Mapping[str, Policy]) -> Agreement:
        """Whether both engines keep the same ledger over the start of the test."""
        cycles = REPLAYED_OPERATIONS / len(self.line.stations)
        whole = self.protocol.warmup + self.protocol.horizon
        time, keys = min(whole, cycles * cycle_time(self.line)), self.keys(2)
        agree, decisions = True, 0
        for policy in {policy.decider: policy for policy in policies.values()}.values():
            fast, simpy = (
                roll_out(
                    make_engine(name, self.line, len(keys)),
                    policy,
                    keys,
                    0,
                    time,
                    self.protocol.start,
                )
                for name in ("fast", "simpy")
            )
            agree &= all(map(np.array_equal, fast.ledgers, simpy.ledgers))
            decisions += int(simpy.line["decisions"].sum())
        return {"agree": agree, "policies": list(policies), "time": time, "decisions": decisions}

    def kpis(self, sample: Sample) -> Tree:
        return kpis(self.spec, self.line, sample)


def rough_test(
    experiment: Experiment, operations: float, replications: tuple[int, int]
) -> Experiment:
    """Return a test within so many operations, and between so many replications."""
    line, (fewest, most) = coarse(experiment.line), replications
    time = operations / len(line.stations) * cycle_time(line)
    usual = default_protocol(line)
    protocol = replace(usual, less_luck=experiment.protocol.less_luck).within(time / fewest)
    count = int(np.clip(time // (protocol.warmup + protocol.horizon), fewest, most))
    protocol = replace(protocol, horizon=whole_rounds(line, protocol.horizon), replications=count)
    settings = experiment.settings.model_copy(update={"engine": "fast"})
    return replace(experiment, line=line, settings=settings, protocol=protocol)
