"""What both engines offer: a batch of replications, each waiting at a decision or at its stop."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.dynamics.ledger import Account, close_books, read_account
from assembly_sim.dynamics.luck import LUCKS
from assembly_sim.dynamics.maintenance import start_job
from assembly_sim.dynamics.state import State
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table, blank

Step = Callable[..., None]
"""`step(line, state, i, *arguments)`, in the Python that the rules are written in."""


class Totals(NamedTuple):
    """Each replication's running totals; see `ledger.Account` and `luck`."""

    time: Table
    profit: Table
    stock: Table
    luck: Table


class Engine(ABC):
    """A decision is `maintain`, then `advance`. Both trust their actions to be legal."""

    def __init__(self, line: LineArrays, count: int) -> None:
        self.line = line
        self.count = count

    @abstractmethod
    def reset(self, keys: Table, which: Table | None = None) -> None:
        """Start the replications `which` (default: all) afresh, on the random streams `keys`."""

    @abstractmethod
    def each(self, step: Step, *arguments: Any) -> None:
        """Call `step` on every replication."""

    @abstractmethod
    def advance(self, plans: Table) -> None:
        """Carry out reassignment's actions, and simulate to the next decision or the stop."""

    @abstractmethod
    def follow(self, decide: Step, *arguments: Any) -> None:
        """Simulate to the stop. `decide`, a step, carries out both actions of every decision."""

    @abstractmethod
    def stop_at(self, time: float) -> None:
        """Move the stop to a later time, and let replications that had stopped go on."""

    @abstractmethod
    def asking(self) -> Table:
        """Which replications wait at a decision. The others have stopped and ignore actions."""

    @abstractmethod
    def snapshot(self) -> State:
        """A copy of the whole batch, as arrays."""

    @abstractmethod
    def restore(self, snapshot: State) -> None:
        """Go on from a snapshot of either engine."""

    def maintain(self, jobs: Table) -> None:
        """Carry out maintenance's actions."""
        self.each(_maintain, jobs)

    def readable(self, records: Table) -> Any:
        """Records in the form in which this engine's steps read them, as `record.field`."""
        return records

    def totals(self) -> Totals:
        accounts = blank(Account, self.count)
        luck = np.empty((self.count, len(self.line.stations), len(LUCKS)))
        self.each(read_account, accounts, luck)
        return Totals(accounts["time"], accounts["profit"], accounts["stock"], luck)

    def close_books(self) -> None:
        self.each(close_books)

    def quanta(self, time: float) -> float:
        return float(np.rint(time / self.line.figures.quantum))


def _maintain(line: LineArrays, state: State, i: int, jobs: Table) -> None:
    if state.floor.asking:
        start_job(line, state, jobs[i])
