"""Run a policy over a warm-up and a horizon, and measure what the ledgers gain in the horizon."""

import math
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
from assembly_sim.sim.engines import EngineName, budget, make_engine
from assembly_sim.sim.engines.budget import (
    Protocol,
    Start,
    Workload,
    affordable,
)
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.seeds import Use, keys_for, uniforms
from assembly_sim.sim.engines.worn_start import WearLimits, WornStart
from assembly_sim.support.intervals import control_coefficients

MAX_BATCH_REPLICATIONS = 1024
"""The most replications that `simulate` holds at once."""
BATCH_BYTES = 250e6
"""The most memory for the states that `simulate` holds at once."""
FIRST_REGRESSION_REPLICATION = 2 * 10**6
"""The first of the tuning replications that are set aside for fitting the control variates."""


class Policy(ABC):
    """A Policy makes both decisions, as the engine's actions, for every replication of a batch."""

    repeatable = True
    """Whether the same state always gets the same actions."""

    @abstractmethod
    def jobs(self, engine: Engine) -> Array:
        """Return maintenance's action for each replication."""

    @abstractmethod
    def plans(self, engine: Engine) -> Array:
        """Return reassignment's action for each replication, once maintenance's is carried out."""

    @abstractmethod
    def wear_limits(self, line: LineArrays) -> WearLimits:
        """Return about how far the policy lets each component wear, for a worn start."""

    @property
    def decider(self) -> Hashable:
        """Identify what makes the decisions. Policies with equal deciders share one simulation."""
        return id(self)

    def run(self, engine: Engine) -> None:
        """Make every decision up to the engine's stop."""
        while engine.at_decision().any():
            engine.maintain(self.jobs(engine))
            engine.advance(self.plans(engine))


@dataclass(frozen=True)
class Sample:
    """A Sample holds what each replication's ledgers gained in the horizon. They count quanta."""

    horizon: float
    """The measured time of each replication, in the time unit of the line file."""
    profit: Array
    controls: Array
    """The control variates, as [replications, components, CONTROLS]."""
    line: Array
    """The `LineLedger` of each replication."""
    stations: Array
    """The stations' ledgers, as [replications, stations]. The other ledgers are shaped alike."""
    machines: Array
    components: Array
    jobs: Array
    spares: Array
    control_term: Array | None = None
    """What control variates took out of `profit`, as [replications, components], if they did."""

    @property
    def profit_rate(self) -> Array:
        """Return each replication's profit in one unit of the line's time."""
        return self.profit / self.horizon

    @property
    def ledgers(self) -> tuple[Array, ...]:
        """Return the ledgers of the line, stations, machines, components, jobs and spares."""
        return self.line, self.stations, self.machines, self.components, self.jobs, self.spares

    @property
    def workload(self) -> Workload:
        """Return what the engine had to do in one unit of time, on average."""
        time = len(self.line) * self.horizon
        operations = self.machines["operations"].sum()
        interruptions = 1 + self.machines["stops"].sum() + self.line["orders"].sum()
        decisions = self.line["decisions"].sum()
        return Workload(*(float(count / time) for count in (operations, interruptions, decisions)))

    @classmethod
    def joined(cls, samples: list["Sample"]) -> "Sample":
        """Return the replications of samples with one horizon together, with no `control_term`."""
        arrays = [(sample.profit, sample.controls, *sample.ledgers) for sample in samples]
        by_field = zip(*arrays, strict=True)
        return cls(samples[0].horizon, *map(np.concatenate, by_field))


def start_replications(
    engine: Engine, policy: Policy, keys: Array, warmup: float, start: Start
) -> Array:
    """Start the replications, new or part-worn, and return when the warm-up of each ends.

    After a worn start a warm-up lasts from 0.5 to 1.5 times `warmup`, which scatters whatever
    rhythm the line has.
    """
    if start == "new":
        engine.reset(keys)
        return np.full(len(keys), warmup)
    WornStart(engine, policy.wear_limits(engine.line)).start(keys)
    return warmup * (0.5 + uniforms(keys, WARMUP_STREAM, 1)[:, 0])


def roll_out(
    engine: Engine, policy: Policy, keys: Array, warmup: float, horizon: float, start: Start = "new"
) -> Sample:
    """Simulate a replication for each key on the engine, and measure it after its warm-up.

    The engine's replications are started afresh, whatever they held.
    """
    warmup_ends = start_replications(engine, policy, keys, warmup, start)
    before = _run_and_read_totals(engine, policy, warmup_ends)
    after = _run_and_read_totals(engine, policy, warmup_ends + horizon)
    return Sample(horizon, *(_difference(*pair) for pair in zip(after, before, strict=True)))


def batch_size_for(line: LineArrays) -> int:
    """Return how many replications of this line to hold in memory at once."""
    return int(np.clip(BATCH_BYTES // state_bytes(line), 2, MAX_BATCH_REPLICATIONS))


def simulate(
    line: LineArrays,
    policy: Policy,
    keys: Array,
    span: tuple[float, float, Start],
    threads: int,
    engine: EngineName = "fast",
) -> Sample:
    """Simulate a replication for each key, in batches that fit in memory, and measure them.

    `span` is the warm-up, the horizon and the start, as `roll_out` takes them.
    """
    batch_size = batch_size_for(line)
    samples = [
        roll_out(make_engine(engine, line, len(batch_keys), threads), policy, batch_keys, *span)
        for batch_keys in np.array_split(keys, math.ceil(len(keys) / batch_size))
    ]
    return Sample.joined(samples)


def _run_and_read_totals(engine: Engine, policy: Policy, times: Array) -> tuple[Array, ...]:
    """Run each replication to its time, and return the profits, control variates and ledgers."""
    if any(engine.quanta(times)):
        engine.stop_at(times)
        policy.run(engine)
    engine.update_ledgers()
    totals = engine.totals()
    return totals.profit, totals.controls, *engine.ledgers()


def _difference(after: Array, before: Array) -> Array:
    """Return `after - before`, field by field if they are arrays of records."""
    if after.dtype.names is None:
        return after - before
    flat = recfunctions.structured_to_unstructured
    return recfunctions.unstructured_to_structured(flat(after) - flat(before), after.dtype)


def regression_replications(line: LineArrays) -> int:
    """Return how many replications it takes to fit the coefficients of the control variates."""
    return 60 + 16 * len(first_of_types(line))


def controls_by_type(line: LineArrays, sample: Sample) -> Array:
    """Return the control variates summed by component type, as [replications, types, CONTROLS]."""
    types = line.components["type"]
    by_type = np.zeros((len(sample.controls), types.max() + 1, sample.controls.shape[2]))
    np.add.at(by_type.swapaxes(0, 1), types, sample.controls.swapaxes(0, 1))
    return by_type


def component_coefficients(line: LineArrays, sample: Sample) -> Array:
    """Fit the coefficients of the control variates to a sample, as [components, CONTROLS].

    Components of one type share their coefficients.
    """
    by_type = control_coefficients(
        sample.profit, controls_by_type(line, sample), np.array(LEAST_CONTROL_VARIATION)
    )
    return by_type[line.components["type"]]


def control_coefficients_under(
    line: LineArrays, policy: Policy, start: Start, threads: int
) -> Array:
    """Return the `component_coefficients` under a policy, from replications of their own."""
    count = regression_replications(line)
    life = max(1, life_in_cycles(line)) * cycle_time(line)
    wanted = Protocol(life / 4, life, count, start)
    protocol = affordable(line, wanted, budget.CONTROL_REGRESSION._replace(fewest=count))
    first = FIRST_REGRESSION_REPLICATION
    keys = keys_for(0, Use.TUNING, range(first, first + count))
    return component_coefficients(line, simulate(line, policy, keys, protocol.span, threads))
