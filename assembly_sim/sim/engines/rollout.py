"""Running a policy over a warm-up and a horizon, and reading the ledger in between."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.lib import recfunctions

from assembly_sim.model.equipment import first_of_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import cycle_time, life_in_cycles
from assembly_sim.sim.core.dynamics.control_variates import LEAST_CONTROL_VARIATION
from assembly_sim.sim.core.dynamics.start import WARMUP_STREAM
from assembly_sim.sim.core.dynamics.state import state_bytes
from assembly_sim.sim.engines import EngineName, make_engine
from assembly_sim.sim.engines.budget import (
    CONTROL_REGRESSION,
    Protocol,
    Start,
    Workload,
    affordable,
)
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.seeds import Use, keys_for, uniforms
from assembly_sim.sim.engines.worn_start import WearLimits, WornStart
from assembly_sim.support.intervals import control_coefficients

BATCH, BATCH_BYTES = 1024, 250e6
"""The most replications that `simulate` holds at once, and the most memory for their states."""


class Policy(ABC):
    """Both decisions, as the engine's actions, for every replication of a batch."""

    repeatable = True
    """Whether the same state always gets the same actions."""

    @abstractmethod
    def jobs(self, engine: Engine) -> Array:
        """Maintenance's actions."""

    @abstractmethod
    def plans(self, engine: Engine) -> Array:
        """Reassignment's actions, once maintenance's have been carried out."""

    @abstractmethod
    def wear_limits(self, line: LineArrays) -> WearLimits:
        """About how far it lets wear go."""

    @property
    def decider(self) -> Hashable:
        """What makes the decisions. Policies with equal deciders need only one simulation."""
        return id(self)

    def run(self, engine: Engine) -> None:
        """Make every decision up to the engine's stop."""
        while engine.at_decision().any():
            engine.maintain(self.jobs(engine))
            engine.advance(self.plans(engine))


@dataclass(frozen=True)
class Sample:
    """What the ledger gained over the horizon in each replication. Its times are in quanta."""

    horizon: float
    """In the time unit of the line file."""
    profit: Array
    controls: Array
    """[replications, C, LUCKS]"""
    line: Array
    """[replications] LineLedger"""
    stations: Array
    """With the next four, [replications, their number] of their ledgers."""
    machines: Array
    components: Array
    jobs: Array
    spares: Array
    control_term: Array | None = None
    """[replications, C] what luck added, where that has been taken out of `profit`."""

    @property
    def profit_rate(self) -> Array:
        return self.profit / self.horizon

    @property
    def ledgers(self) -> tuple[Array, ...]:
        return self.line, self.stations, self.machines, self.components, self.jobs, self.spares

    @property
    def workload(self) -> Workload:
        """What the engine had to do in one unit of time, on average."""
        time = len(self.line) * self.horizon
        interruptions = 1 + self.machines["stops"].sum() + self.line["orders"].sum()
        counts = self.machines["operations"].sum(), interruptions, self.line["decisions"].sum()
        return Workload(*(float(count / time) for count in counts))

    @classmethod
    def joined(cls, samples: list["Sample"]) -> "Sample":
        fields = zip(*((s.profit, s.controls, *s.ledgers) for s in samples), strict=True)
        return cls(samples[0].horizon, *map(np.concatenate, fields))


def begin(engine: Engine, policy: Policy, keys: Array, warmup: float, start: Start) -> Array:
    """Start the replications, and return when the warm-up of each ends.

    After a worn start that is between a half and one and a half of `warmup`, which scatters
    whatever rhythm the line has.
    """
    if start == "new":
        engine.reset(keys)
        return np.full(len(keys), warmup)
    WornStart(engine, policy.wear_limits(engine.line)).start(keys)
    return warmup * (0.5 + uniforms(keys, WARMUP_STREAM, 1)[:, 0])


def roll_out(
    engine: Engine, policy: Policy, keys: Array, warmup: float, horizon: float, start: Start = "new"
) -> Sample:
    warmups = begin(engine, policy, keys, warmup, start)
    first, last = (_books_at(engine, policy, times) for times in (warmups, warmups + horizon))
    return Sample(horizon, *(_minus(a, b) for a, b in zip(last, first, strict=True)))


def simulate(
    line: LineArrays,
    policy: Policy,
    keys: Array,
    span: tuple[float, float, Start],
    threads: int,
    engine: EngineName = "fast",
) -> Sample:
    """`roll_out` over a `span` of warm-up, horizon and start, in batches that fit in memory."""
    size = int(np.clip(BATCH_BYTES // state_bytes(line), 2, BATCH))
    batches = np.array_split(keys, -(-len(keys) // size))
    return Sample.joined(
        [roll_out(make_engine(engine, line, len(b), threads), policy, b, *span) for b in batches]
    )


def _books_at(engine: Engine, policy: Policy, times: Array) -> tuple[Array, ...]:
    if any(engine.quanta(times)):
        engine.stop_at(times)
        policy.run(engine)
    engine.update_ledgers()
    totals = engine.totals()
    return totals.profit, totals.controls, *engine.ledgers()


def _minus(after: Array, before: Array) -> Array:
    if after.dtype.names is None:
        return after - before
    flat = recfunctions.structured_to_unstructured
    return recfunctions.unstructured_to_structured(flat(after) - flat(before), after.dtype)


def regression_replications(line: LineArrays) -> int:
    """The replications from which to learn what luck is worth."""
    return 60 + 16 * len(first_of_types(line))


def controls_by_type(line: LineArrays, sample: Sample) -> Array:
    """[replications, K, LUCKS]"""
    types = line.components["type"]
    by_type = np.zeros((len(sample.controls), types.max() + 1, sample.controls.shape[2]))
    np.add.at(by_type.swapaxes(0, 1), types, sample.controls.swapaxes(0, 1))
    return by_type


def component_coefficients(line: LineArrays, sample: Sample) -> Array:
    """[C, LUCKS] what each is worth. Components of one type share their prices."""
    prices = control_coefficients(
        sample.profit, controls_by_type(line, sample), np.array(LEAST_CONTROL_VARIATION)
    )
    return prices[line.components["type"]]


def control_coefficients_under(
    line: LineArrays, policy: Policy, start: Start, threads: int
) -> Array:
    """Return the `component_coefficients` under a policy, from replications of their own."""
    count = regression_replications(line)
    life = max(1, life_in_cycles(line)) * cycle_time(line)
    wanted = Protocol(life / 4, life, count, start)
    protocol = affordable(line, wanted, CONTROL_REGRESSION._replace(fewest=count))
    keys = keys_for(0, Use.TUNING, range(2 * 10**6, 2 * 10**6 + count))
    return component_coefficients(line, simulate(line, policy, keys, protocol.span, threads))
