"""Running a policy over a warm-up and a horizon, and reading the ledger in between."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.lib import recfunctions

from assembly_sim.engines.engine import Engine
from assembly_sim.line.records import Table


class Policy(ABC):
    """Both decisions, as the engine's actions, for every replication of a batch."""

    @abstractmethod
    def jobs(self, engine: Engine) -> Table:
        """Maintenance's actions."""

    @abstractmethod
    def plans(self, engine: Engine) -> Table:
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
    profit: Table
    luck: Table
    """[replications, S, LUCKS]"""
    line: Table
    """[replications] LineLedger"""
    stations: Table
    """[replications, S] StationLedger"""

    @property
    def profit_rate(self) -> Table:
        return self.profit / self.horizon

    @classmethod
    def joined(cls, samples: list["Sample"]) -> "Sample":
        fields = zip(*((s.profit, s.luck, s.line, s.stations) for s in samples), strict=True)
        return cls(samples[0].horizon, *map(np.concatenate, fields))


def roll_out(engine: Engine, policy: Policy, keys: Table, warmup: float, horizon: float) -> Sample:
    engine.reset(keys)
    start, end = (_books_at(engine, policy, time) for time in (warmup, warmup + horizon))
    return Sample(
        horizon, *(_minus(after, before) for after, before in zip(end, start, strict=True))
    )


def _books_at(engine: Engine, policy: Policy, time: float) -> tuple[Table, ...]:
    if engine.quanta(time):
        engine.stop_at(time)
        policy.run(engine)
    engine.close_books()
    totals, state = engine.totals(), engine.snapshot()
    return totals.profit, totals.luck, np.asarray(state.floor)["ledger"], state.stations["ledger"]


def _minus(after: Table, before: Table) -> Table:
    if after.dtype.names is None:
        return after - before
    flat = recfunctions.structured_to_unstructured
    return recfunctions.unstructured_to_structured(flat(after) - flat(before), after.dtype)
