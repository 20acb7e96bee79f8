"""What both engines offer: a batch of replications, each waiting at a decision or at its stop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, Batch, blank
from assembly_sim.sim.core.decisions.known import KnownState
from assembly_sim.sim.core.dynamics.control_variates import CONTROLS
from assembly_sim.sim.core.dynamics.ledger import Account, read_account, update_ledgers
from assembly_sim.sim.core.dynamics.maintenance import close_decision, start_job
from assembly_sim.sim.core.dynamics.observing import observe_state
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.core.dynamics.state import State

Step = Callable[..., None]
"""`step(line, state, i, *arguments)`, in the Python that the dynamics are written in."""
Chooser = Callable[..., int]
"""`choose(line, known, i, *arguments)`, in the same Python, gives an action."""


class Totals(NamedTuple):
    """Each replication's running totals; see `ledger.Account` and `controls`."""

    time: Array
    open_time: Array
    profit: Array
    stock: Array
    controls: Array


class Engine(ABC):
    """A decision is `maintain`, then `advance`. Both trust their actions to be legal."""

    def __init__(self, line: LineArrays, count: int) -> None:
        self.line = line
        self.count = count
        self._resting = False

    @contextmanager
    def at_rest(self) -> Iterator[None]:
        """Within this nothing may change the lines, so what is known is worked out only once."""
        self.update_known()
        before, self._resting = self._resting, True
        try:
            yield
        finally:
            self._resting = before

    def update_known(self) -> None:
        if not self._resting:
            self._observe_all()

    @abstractmethod
    def _observe_all(self) -> None:
        """Bring what is known of every replication up to now."""

    @abstractmethod
    def reset(self, keys: Array, which: Array | None = None) -> None:
        """Start the replications `which` (default: all) afresh, on the random streams `keys`."""

    @abstractmethod
    def sample_state(self, known: Batch, keys: Array, which: Array | None = None) -> None:
        """Start them from states that fit the rows of `known`, with all that is hidden drawn."""

    @abstractmethod
    def each(self, step: Step, *arguments: Any) -> None:
        """Call `step` on every replication."""

    @abstractmethod
    def read(self, step: Step, *arguments: Any) -> None:
        """The same, but `step` gets what is known in place of the state."""

    @abstractmethod
    def known(self) -> Batch:
        """A copy of what is known of every replication, as arrays."""

    @abstractmethod
    def advance(self, plans: Array) -> None:
        """Carry out reassignment's actions, and simulate to the next decision or the stop."""

    @abstractmethod
    def follow(self, choose_job: Chooser, choose_plan: Chooser, *arguments: Any) -> None:
        """Simulate to the stop, with every decision made by these two."""

    @abstractmethod
    def stop_at(self, time: float | Array) -> None:
        """Move the stop to a later time, or each to its own, and let the stopped ones go on."""

    @abstractmethod
    def at_decision(self) -> Array:
        """Which replications wait at a decision. The others have stopped and ignore actions."""

    @abstractmethod
    def snapshot(self) -> Batch:
        """A copy of the whole batch, as arrays."""

    def ledgers(self) -> tuple[Array, ...]:
        """A copy of those of the floor, the stations, machines, components, jobs and spares."""
        state = self.arrays()
        records = (
            state.floor,
            state.stations,
            state.machines,
            state.components,
            state.jobs,
            state.spares,
        )
        return tuple(array["ledger"].copy() for array in records)

    def arrays(self) -> Batch:
        """A snapshot that need not be a copy."""
        return self.snapshot()

    @abstractmethod
    def restore(self, snapshot: Batch) -> None:
        """Go on from a snapshot of either engine."""

    def maintain(self, jobs: Array) -> None:
        """Carry out maintenance's actions."""
        self.each(_maintain, jobs)

    def choices(self, choose: Chooser, *arguments: Any) -> Array:
        """What `choose` picks in each replication."""
        actions = np.empty(self.count, np.int64)
        self.read(_recording(choose), actions, arguments)
        return actions

    def readable(self, records: Array) -> Any:
        """Records in the form in which this engine's steps read them, as `record.field`."""
        return records

    def totals(self) -> Totals:
        accounts = blank(Account, self.count)
        controls = np.empty((self.count, len(self.line.components), len(CONTROLS)))
        self.each(read_account, accounts, controls)
        return Totals(**{name: accounts[name] for name in accounts.dtype.names}, controls=controls)

    def update_ledgers(self) -> None:
        self.each(update_ledgers)

    def quanta(self, time: float | Array) -> Any:
        return np.rint(time / self.line.parameters.quantum).tolist()


def _maintain(line: LineArrays, state: State, i: int, jobs: Array) -> None:
    if state.floor.at_decision:
        start_job(line, state, jobs[i])


@cache
def _recording(choose: Chooser) -> Step:
    def record(line: LineArrays, known: KnownState, i: int, actions: Array, arguments: Any) -> None:
        actions[i] = choose(line, known, i, *arguments)

    return record


@cache
def decider(choose_job: Chooser, choose_plan: Chooser) -> Callable[..., None]:
    """A function that makes and carries out one whole decision."""

    def decide(line: LineArrays, state: State, known: KnownState, i: int, arguments: Any) -> None:
        observe_state(line, state, known)
        job = choose_job(line, known, i, *arguments)
        if job != WAIT:
            start_job(line, state, job)
        if line.parameters.can_reassign:
            if job != WAIT:
                observe_state(line, state, known)
            change_plan(line, state, int(choose_plan(line, known, i, *arguments)))
        close_decision(line, state)

    return decide
