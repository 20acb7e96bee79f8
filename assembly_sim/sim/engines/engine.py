"""What both engines offer: a batch of replications, each waiting at a decision or at its stop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array, Batch, blank
from assembly_sim.sim.core.decisions.known import KnownState
from assembly_sim.sim.core.dynamics.control_variates import CONTROLS
from assembly_sim.sim.core.dynamics.ledger import Account, read_account, update_ledgers
from assembly_sim.sim.core.dynamics.maintenance import close_decision, start_job
from assembly_sim.sim.core.dynamics.observing import observe_state
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.switching import NO_NETWORK, Answerers, SwitchWeights

Step = Callable[..., None]
"""A function `step(line, state, i, *arguments)` for replication i, which numba can compile."""
Chooser = Callable[..., int]
"""A function `choose(line, known, i, *arguments)` that returns an action. numba can compile it."""


class Totals(NamedTuple):
    """Totals holds each replication's running `ledger.Account` and its control variates."""

    time: Array
    open_time: Array
    profit: Array
    stock: Array
    controls: Array


class Engine(ABC):
    """An Engine simulates a batch of `count` replications of a line, from decision to decision.

    A decision is a call of `maintain` and then of `advance`. Both trust the actions to be legal.
    """

    def __init__(self, line: LineArrays, count: int) -> None:
        self.line = line
        self.count = count
        self._is_at_rest = False
        self.learners = np.full(count, NONE)
        """In each replication, the station whose asking pauses it until it is answered, or NONE."""
        self._network: SwitchWeights | None = None
        self.answer_by(NO_NETWORK)

    def answer_by(self, network: SwitchWeights) -> None:
        """Let this network answer stations that ask about shared tasks, or NO_NETWORK the cards."""
        if network is self._network:
            return
        self._network = network
        layers = network.first, network.second, network.last
        first, second, last = map(self.readable, layers)
        weights = SwitchWeights(first, second, last, network.margin)
        inputs = (self.readable(np.zeros((self.count, len(layer) - 1))) for layer in layers)
        self.answerers = Answerers(weights, self.learners, *inputs)

    @contextmanager
    def at_rest(self) -> Iterator[None]:
        """Work out the known states only once for a block, in which no replication may change."""
        self.update_known()
        was_at_rest = self._is_at_rest
        self._is_at_rest = True
        try:
            yield
        finally:
            self._is_at_rest = was_at_rest

    def update_known(self) -> None:
        """Bring the known states up to now, unless the engine is `at_rest`."""
        if not self._is_at_rest:
            self._observe_all()

    @abstractmethod
    def _observe_all(self) -> None:
        """Bring the known state of every replication up to now."""

    @abstractmethod
    def reset(self, keys: Array, which: Array | None = None) -> None:
        """Start the replications in the mask `which` (default: all) new, on the streams `keys`."""

    @abstractmethod
    def sample_state(self, known: Batch, keys: Array, which: Array | None = None) -> None:
        """Start the replications in the mask `which` (default: all) from the rows of `known`.

        All that a known state leaves open is drawn from the streams `keys`.
        """

    @abstractmethod
    def each(self, step: Step, *arguments: Any) -> None:
        """Call `step` on the state of every replication."""

    @abstractmethod
    def read(self, step: Step, *arguments: Any) -> None:
        """Call `step` on the known state of every replication."""

    @abstractmethod
    def known(self) -> Batch:
        """Return a copy of the known state of every replication, as arrays."""

    @abstractmethod
    def advance(self, plans: Array) -> None:
        """Carry out reassignment's actions, and simulate to the next decision or the stop."""

    @abstractmethod
    def follow(self, choose_job: Chooser, choose_plan: Chooser, *arguments: Any) -> None:
        """Simulate to the stop, with every decision made by `choose_job` and `choose_plan`."""

    @abstractmethod
    def stop_at(self, time: float | Array) -> None:
        """Move the stop to a later time, which may differ by replication.

        Those that had stopped go on to their next decision, or to the new stop.
        """

    @abstractmethod
    def at_decision(self) -> Array:
        """Return which replications wait at a decision. The rest are stopped and ignore actions."""

    @abstractmethod
    def snapshot(self) -> Batch:
        """Return a copy of the state of every replication, as arrays."""

    def ledgers(self) -> tuple[Array, ...]:
        """Return copies of the ledgers: floor, stations, machines, components, jobs and spares."""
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
        """Return the state of every replication as arrays, which need not be a copy."""
        return self.snapshot()

    @abstractmethod
    def restore(self, snapshot: Batch) -> None:
        """Go on from a snapshot of either engine."""

    def maintain(self, jobs: Array) -> None:
        """Carry out maintenance's action in each replication that waits at a decision."""
        self.each(_maintain, jobs)

    def choices(self, choose: Chooser, *arguments: Any) -> Array:
        """Return the action that `choose` picks in each replication."""
        actions = np.empty(self.count, np.int64)
        self.read(_recording_step(choose), actions, arguments)
        return actions

    def readable(self, records: Array) -> Any:
        """Return records in the form in which this engine's steps can read `record.field`."""
        return records

    def totals(self) -> Totals:
        """Return the running totals of every replication, up to now."""
        accounts = blank(Account, self.count)
        controls = np.empty((self.count, len(self.line.components), len(CONTROLS)))
        self.each(read_account, accounts, controls)
        return Totals(**{name: accounts[name] for name in accounts.dtype.names}, controls=controls)

    def update_ledgers(self) -> None:
        """Bring every ledger total that accrues with time up to now."""
        self.each(update_ledgers)

    def quanta(self, time: float | Array) -> Any:
        """Convert a time, or an array of times, from the line's unit to whole quanta."""
        return np.rint(time / self.line.parameters.quantum).tolist()


def _maintain(line: LineArrays, state: State, i: int, jobs: Array) -> None:
    """Start the job `jobs[i]`, if replication i waits at a decision."""
    if state.floor.at_decision:
        start_job(line, state, jobs[i])


@cache
def _recording_step(choose: Chooser) -> Step:
    """Return a step that writes the action which `choose` picks into `actions[i]`."""

    def record(line: LineArrays, known: KnownState, i: int, actions: Array, arguments: Any) -> None:
        actions[i] = choose(line, known, i, *arguments)

    return record


@cache
def decider(choose_job: Chooser, choose_plan: Chooser) -> Callable[..., None]:
    """Return a function that makes and carries out a whole decision: the job, then the plan."""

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
