"""The SimPy engine: a batch of SimPy lines, run one after another."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array, Batch, plain_row, to_batch, to_plain
from assembly_sim.sim.core.decisions.known import KnownState, blank_known
from assembly_sim.sim.core.dynamics.maintenance import close_decision
from assembly_sim.sim.core.dynamics.observing import observe_state
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.core.dynamics.snapshots import without_unused_parts
from assembly_sim.sim.core.dynamics.start import prepare, start_new
from assembly_sim.sim.core.dynamics.state import (
    PART_FIELDS,
    State,
    blank_states,
    waits_for_decision,
)
from assembly_sim.sim.core.dynamics.state_sampling import sample_state
from assembly_sim.sim.core.dynamics.trace import Event
from assembly_sim.sim.core.switching import answer_asker
from assembly_sim.sim.engines.engine import Chooser, Engine, Step, decider
from assembly_sim.sim.engines.simpy_line import SimPyLine


class SimPyEngine(Engine):
    """A SimPyEngine simulates each replication as a `SimPyLine`, on plain Python objects.

    `listener`, if it is given, is called with every event of the first replication.
    """

    def __init__(
        self, line: LineArrays, count: int, listener: Callable[[Event], None] | None = None
    ) -> None:
        super().__init__(line, count)
        self.listener = listener
        self.plain_line = LineArrays(*map(to_plain, line))
        self.blank_state = without_unused_parts(blank_states(line, 1))
        self.blank_known = blank_known(line, 1, self.blank_state)
        self.replications: dict[int, SimPyLine] = {}
        self.knowns: dict[int, KnownState] = {}

    def reset(self, keys: Array, which: Array | None = None) -> None:
        for i, state in self._empty_states(which):
            start_new(self.plain_line, state, int(keys[i]))
            self._install(i, state)

    def sample_state(self, known: Batch, keys: Array, which: Array | None = None) -> None:
        for i, state in self._empty_states(which):
            sample_state(self.plain_line, plain_row(known, i), int(keys[i]), state)
            self._install(i, state)

    def each(self, step: Step, *arguments: Any) -> None:
        for i, replication in self.replications.items():
            step(replication.line, replication.state, i, *arguments)

    def read(self, step: Step, *arguments: Any) -> None:
        self.update_known()
        for i, known in self.knowns.items():
            step(self.plain_line, known, i, *arguments)

    def known(self) -> Batch:
        self.update_known()
        return to_batch(self.knowns.values(), self.blank_known)

    def maintain(self, jobs: Array) -> None:
        super().maintain(jobs.tolist())

    def advance(self, plans: Array) -> None:
        for i, replication in self.replications.items():
            if waits_for_decision(replication.floor):
                change_plan(replication.line, replication.state, int(plans[i]))
                close_decision(replication.line, replication.state)
                self._run_to_decision(i)

    def follow(self, choose_job: Chooser, choose_plan: Chooser, *arguments: Any) -> None:
        decide = decider(choose_job, choose_plan)
        for i, replication in self.replications.items():
            while waits_for_decision(replication.floor):
                decide(replication.line, replication.state, self.knowns[i], i, arguments)
                self._run_to_decision(i)

    def readable(self, records: Array) -> Any:
        return to_plain(records)

    def stop_at(self, time: float | Array) -> None:
        stops = self.quanta(np.broadcast_to(time, self.count))
        for i, replication in self.replications.items():
            replication.floor.stop = stops[i]
            if not waits_for_decision(replication.floor):
                self._run_to_decision(i)

    def _run_to_decision(self, i: int) -> None:
        """Simulate to the next decision or the stop, and answer the machines that ask."""
        replication = self.replications[i]
        line, state = replication.line, replication.state
        replication.run_on()
        while state.floor.asker != NONE and answer_asker(line, state, i, self.answerers):
            replication.run_on()

    def at_decision(self) -> Array:
        floors = [replication.floor for replication in self.replications.values()]
        return np.array([waits_for_decision(floor) for floor in floors])

    def snapshot(self) -> Batch:
        states: list[Any] = [replication.state for replication in self.replications.values()]
        # The rows of a batch must be of equal length, so each state lists as many parts.
        used = range(max(1, *(state.floor.parts_used for state in states)))

        def with_listed_parts(state: Any) -> Any:
            parts = {name: [getattr(state, name)[p] for p in used] for name in PART_FIELDS}
            return state._replace(**parts)

        return to_batch(map(with_listed_parts, states), self.blank_state)

    def restore(self, snapshot: Batch) -> None:
        for i in range(self.count):
            state = self._plain_state(without_unused_parts(snapshot), i)
            state.floor.listener = self.listener if i == 0 else None
            self._install(i, state)

    def _empty_states(self, which: Array | None) -> Iterator[tuple[int, State]]:
        """Yield the index and a new, empty state for each replication in `which` (default: all)."""
        rows = range(self.count) if which is None else np.flatnonzero(which).tolist()
        for i in rows:
            state = self._plain_state(self.blank_state, 0)
            state.floor.listener = None  # preparing the line is no part of the trace
            prepare(self.plain_line, state)
            state.floor.listener = self.listener if i == 0 else None
            yield i, state

    def _plain_state(self, batch: Batch, i: int) -> Any:
        """Return row i of a batch as a state of plain Python objects.

        A part's record is made only when it is first needed, since large buffers seldom fill.
        """
        state = plain_row(batch, i)
        blank = plain_row(self.blank_state, 0)
        parts = {}
        for name in PART_FIELDS:
            new_record = partial(copy.copy, getattr(blank, name)[0])
            parts[name] = defaultdict(new_record, enumerate(getattr(state, name)))
        return state._replace(**parts)

    def _install(self, i: int, state: State) -> None:
        """Make `state` that of replication i, with a SimPy line and a known state to go with it."""
        self.replications[i] = SimPyLine(self.plain_line, state)
        shared = {"reached": state.reached, "plan": state.plan, "loads": state.loads}
        self.knowns[i] = plain_row(self.blank_known, 0)._replace(**shared)

    def _observe_all(self) -> None:
        for i, replication in self.replications.items():
            observe_state(replication.line, replication.state, self.knowns[i])
