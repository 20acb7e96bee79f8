"""The SimPy engine: a batch of SimPy lines, run one after another."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, Batch, plain_row, to_batch, to_plain
from assembly_sim.sim.core.decisions.known import KnownState, blank_known
from assembly_sim.sim.core.dynamics.maintenance import close_decision
from assembly_sim.sim.core.dynamics.observing import observe_state
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.core.dynamics.snapshots import without_unused_parts
from assembly_sim.sim.core.dynamics.start import prepare, start_new
from assembly_sim.sim.core.dynamics.state import PART_FIELDS, State, blank_states
from assembly_sim.sim.core.dynamics.state_sampling import sample_state
from assembly_sim.sim.core.dynamics.trace import Event
from assembly_sim.sim.engines.engine import Chooser, Engine, Step, decider
from assembly_sim.sim.engines.simpy_line import SimPyLine


class SimPyEngine(Engine):
    """`listener`, if given, hears every event of the first replication."""

    def __init__(
        self, line: LineArrays, count: int, listener: Callable[[Event], None] | None = None
    ) -> None:
        super().__init__(line, count)
        self.listener = listener
        self.plain_line = LineArrays(*map(to_plain, line))
        self.blank = without_unused_parts(blank_states(line, 1))
        self.blank_known = blank_known(line, 1, self.blank)
        self.replications: dict[int, SimPyLine] = {}
        self.knowns: dict[int, KnownState] = {}

    def reset(self, keys: Array, which: Array | None = None) -> None:
        for i, state in self._prepared(which):
            start_new(self.plain_line, state, int(keys[i]))
            self._adopt(i, state)

    def sample_state(self, known: Batch, keys: Array, which: Array | None = None) -> None:
        for i, state in self._prepared(which):
            sample_state(self.plain_line, plain_row(known, i), int(keys[i]), state)
            self._adopt(i, state)

    def each(self, step: Step, *arguments: Any) -> None:
        for i, one in self.replications.items():
            step(one.line, one.state, i, *arguments)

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
        for i, one in self.replications.items():
            if one.floor.at_decision:
                change_plan(one.line, one.state, int(plans[i]))
                close_decision(one.line, one.state)
                one.run_on()

    def follow(self, choose_job: Chooser, choose_plan: Chooser, *arguments: Any) -> None:
        decide = decider(choose_job, choose_plan)
        for i, one in self.replications.items():
            while one.floor.at_decision:
                decide(one.line, one.state, self.knowns[i], i, arguments)
                one.run_on()

    def readable(self, records: Array) -> Any:
        return to_plain(records)

    def stop_at(self, time: float | Array) -> None:
        stops = self.quanta(np.broadcast_to(time, self.count))
        for i, one in self.replications.items():
            one.floor.stop = stops[i]
            if not one.floor.at_decision:
                one.run_on()

    def at_decision(self) -> Array:
        return np.array([one.floor.at_decision for one in self.replications.values()])

    def snapshot(self) -> Batch:
        states: list[Any] = [one.state for one in self.replications.values()]
        used = range(max(1, *(state.floor.parts_used for state in states)))
        listed = (
            state._replace(
                **{name: [getattr(state, name)[p] for p in used] for name in PART_FIELDS}
            )
            for state in states
        )
        return to_batch(listed, self.blank)

    def restore(self, snapshot: Batch) -> None:
        for i in range(self.count):
            state = self._plain_state(without_unused_parts(snapshot), i)
            state.floor.listener = self.listener if i == 0 else None
            self._adopt(i, state)

    def _prepared(self, which: Array | None) -> Iterator[tuple[int, State]]:
        for i in range(self.count) if which is None else np.flatnonzero(which).tolist():
            state = self._plain_state(self.blank, 0)
            state.floor.listener = None
            prepare(self.plain_line, state)
            state.floor.listener = self.listener if i == 0 else None
            yield i, state

    def _plain_state(self, batch: Batch, i: int) -> Any:
        """A part's record is made when it is first needed: large buffers seldom fill."""
        state, blank = plain_row(batch, i), plain_row(self.blank, 0)
        parts = {
            name: defaultdict(
                partial(copy.copy, getattr(blank, name)[0]), enumerate(getattr(state, name))
            )
            for name in PART_FIELDS
        }
        return state._replace(**parts)

    def _adopt(self, i: int, state: State) -> None:
        self.replications[i] = SimPyLine(self.plain_line, state)
        shared = {"reached": state.reached, "plan": state.plan, "loads": state.loads}
        self.knowns[i] = plain_row(self.blank_known, 0)._replace(**shared)

    def _observe_all(self) -> None:
        for i, one in self.replications.items():
            observe_state(one.line, one.state, self.knowns[i])
