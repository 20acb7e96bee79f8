"""Running a policy over a warm-up and a horizon, and reading the ledger in between."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.lib import recfunctions

from assembly_sim.engines.engine import Engine
from assembly_sim.line.records import Array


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

    def run(self, engine: Engine) -> None:
        """Make every decision up to the engine's stop."""
        while engine.asking().any():
            engine.maintain(self.jobs(engine))
            engine.advance(self.plans(engine))


@dataclass(frozen=True)
class Sample:
    """What the ledger gained over the horizon in each replication. Its times are in quanta."""

    horizon: float
    """In the time unit of the line file."""
    profit: Array
    luck: Array
    """[replications, S, LUCKS]"""
    line: Array
    """[replications] LineLedger"""
    stations: Array
    """With the next three, [replications, their number] of their ledgers."""
    machines: Array
    components: Array
    jobs: Array

    @property
    def profit_rate(self) -> Array:
        return self.profit / self.horizon

    @property
    def ledgers(self) -> tuple[Array, ...]:
        return self.line, self.stations, self.machines, self.components, self.jobs

    @classmethod
    def joined(cls, samples: list["Sample"]) -> "Sample":
        fields = zip(*((s.profit, s.luck, *s.ledgers) for s in samples), strict=True)
        return cls(samples[0].horizon, *map(np.concatenate, fields))


def roll_out(engine: Engine, policy: Policy, keys: Array, warmup: float, horizon: float) -> Sample:
    engine.reset(keys)
    start, end = (_books_at(engine, policy, time) for time in (warmup, warmup + horizon))
    return Sample(
        horizon, *(_minus(after, before) for after, before in zip(end, start, strict=True))
    )


def _books_at(engine: Engine, policy: Policy, time: float) -> tuple[Array, ...]:
    if engine.quanta(time):
        engine.stop_at(time)
        policy.run(engine)
    engine.close_books()
    totals, state = engine.totals(), engine.snapshot()
    records = state.floor, state.stations, state.machines, state.components, state.jobs
    return totals.profit, totals.luck, *(array["ledger"] for array in records)


def _minus(after: Array, before: Array) -> Array:
    if after.dtype.names is None:
        return after - before
    flat = recfunctions.structured_to_unstructured
    return recfunctions.unstructured_to_structured(flat(after) - flat(before), after.dtype)
