"""The final test: policies scored on the same random numbers."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from assembly_sim.engines import make_engine
from assembly_sim.engines.rollout import Policy, Sample, roll_out
from assembly_sim.engines.seeds import Use, keys_for
from assembly_sim.errors import InputError
from assembly_sim.evaluation import protocol
from assembly_sim.evaluation.kpis import Tree, kpis
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.line.spec import Line
from assembly_sim.line.timescales import cycle_time, default_horizon, default_warmup, life_in_cycles
from assembly_sim.runs.results import Agreement

log = logging.getLogger(__name__)

PILOT_REPLICATIONS = 120
SIMPY_REPLICATIONS = 5
"""By default. The usual number would take the SimPy engine hours."""
BATCH = 1024
REPLAYED_OPERATIONS = 10_000
"""In each of two replications that the other engine repeats."""
LONGEST_RUN = 2.0**52
"""In quanta: times up to here are exact."""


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
        asked, usual = settings.eval, default_horizon(line)
        warmup = default_warmup(line) if asked.warmup is None else asked.warmup
        horizon, count = asked.horizon or usual, asked.replications
        quantum = line.figures.quantum
        if not (quantum <= horizon and warmup + horizon <= LONGEST_RUN * quantum):
            raise InputError(
                f"eval.horizon: must be at least {quantum:g} on this line, and with eval.warmup "
                f"at most {LONGEST_RUN * quantum:.3g}"
            )
        life = life_in_cycles(line, np.inf) * cycle_time(line)
        if asked.horizon is None and life > warmup + horizon / 2:
            log.warning(
                f"A station lasts about {life:,.0f} {spec.time_unit}, and the test covers only the "
                f"first {warmup + horizon:,.0f} of a new line, so wear counts for too little. "
                "Describe a batch of parts as one part, or raise eval.warmup and eval.horizon."
            )
        if count is None:
            engine = make_engine("fast", line, PILOT_REPLICATIONS, settings.threads)
            keys = keys_for(0, Use.TUNING, range(PILOT_REPLICATIONS))
            sample = roll_out(engine, pilot, keys, default_warmup(line), usual / 3)
            count = protocol.replications_for(line, sample.profit_rate, usual / 3, horizon)
            count = count if settings.engine == "fast" else SIMPY_REPLICATIONS
        return cls(spec, line, settings, protocol.Protocol(warmup, horizon, count))

    def keys(self, count: int) -> Array:
        return keys_for(self.settings.seed, Use.TEST, range(count))

    def test(self, policy: Policy) -> Sample:
        keys, settings, samples = self.keys(self.protocol.replications), self.settings, []
        for share in np.array_split(keys, -(-len(keys) // BATCH)):
            engine = make_engine(settings.engine, self.line, len(share), settings.threads)
            samples += [
                roll_out(engine, policy, share, self.protocol.warmup, self.protocol.horizon)
            ]
        return Sample.joined(samples)

    def agreement(self, policies: Mapping[str, Policy]) -> Agreement:
        """Whether both engines keep the same ledger over the start of the test."""
        cycles = REPLAYED_OPERATIONS / len(self.line.stations)
        whole = self.protocol.warmup + self.protocol.horizon
        time, keys = min(whole, cycles * cycle_time(self.line)), self.keys(2)
        agree, decisions = True, 0
        for policy in policies.values():
            fast, simpy = (
                roll_out(make_engine(name, self.line, len(keys)), policy, keys, 0, time)
                for name in ("fast", "simpy")
            )
            agree &= all(map(np.array_equal, fast.ledgers, simpy.ledgers))
            decisions += int(simpy.line["decisions"].sum())
        return {"agree": agree, "policies": list(policies), "time": time, "decisions": decisions}

    def kpis(self, sample: Sample) -> Tree:
        return kpis(self.line, sample, [station.name for station in self.spec.stations])
