"""The final test: policies scored on the same random numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from assembly_sim.engines import make_engine
from assembly_sim.engines.rollout import Policy, Sample, roll_out, simulate
from assembly_sim.engines.seeds import Use, keys_for
from assembly_sim.evaluation import protocol
from assembly_sim.evaluation.kpis import Tree, kpis
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.line.arrays import arrays_of
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.line.spec import Line
from assembly_sim.line.timescales import cycle_time
from assembly_sim.runs.results import Agreement

PILOT_REPLICATIONS = 120
SIMPY_REPLICATIONS = 5
"""By default. The usual number would take the SimPy engine hours."""
REPLAYED_OPERATIONS = 10_000
"""In each of two replications that the other engine repeats."""


@dataclass(frozen=True)
class Bench:
    """A line, and how policies are tested on it."""

    spec: Line
    line: LineArrays
    settings: SimulationSettings
    protocol: protocol.Protocol

    @classmethod
    def set_up(
        cls, spec: Line, line: LineArrays, settings: SimulationSettings, pilot: Policy
    ) -> "Bench":
        """What the settings leave open follows from the line, and from how noisy `pilot` is."""
        asked = protocol.asked_protocol(line, settings.eval)
        if settings.eval.replications is not None:
            return cls(spec, line, settings, asked)
        count = SIMPY_REPLICATIONS
        if settings.engine == "fast":
            usual = protocol.default_protocol(line)
            operations = protocol.MOST_OPERATIONS / PILOT_REPLICATIONS / len(line.stations)
            brief = replace(usual, horizon=usual.horizon / 3).within(operations * cycle_time(line))
            keys = keys_for(0, Use.TUNING, range(PILOT_REPLICATIONS))
            rates = simulate(line, pilot, keys, brief.span, settings.threads).profit_rate
            count = protocol.replications_for(line, rates, brief.horizon, asked.horizon)
        return cls(spec, line, settings, replace(asked, replications=count))

    def keys(self, count: int) -> Array:
        return keys_for(self.settings.seed, Use.TEST, range(count))

    def test(self, policy: Policy) -> Sample:
        keys, settings = self.keys(self.protocol.replications), self.settings
        return simulate(
            self.line, policy, keys, self.protocol.span, settings.threads, settings.engine
        )

    def changed(self, spec: Line) -> "Bench":
        """The same test, on a line with the same tasks."""
        return replace(self, spec=spec, line=arrays_of(spec, self.line.plans))

    def agreement(self, policies: Mapping[str, Policy]) -> Agreement:
        """Whether both engines keep the same ledger over the start of the test."""
        cycles = REPLAYED_OPERATIONS / len(self.line.stations)
        whole = self.protocol.warmup + self.protocol.horizon
        time, keys = min(whole, cycles * cycle_time(self.line)), self.keys(2)
        agree, decisions = True, 0
        for policy in policies.values():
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
        return kpis(self.line, sample, [station.name for station in self.spec.stations])
