"""The SimPy engine: a batch of SimPy lines, run one after another."""

from collections.abc import Callable
from typing import Any

import numpy as np

from assembly_sim.dynamics.plans import change_plan
from assembly_sim.dynamics.start import close_decision, prepare, seed
from assembly_sim.dynamics.state import State, blank_states, copy_states, without_unused_parts
from assembly_sim.dynamics.trace import Event
from assembly_sim.engines.engine import Engine, Step
from assembly_sim.engines.simpy_line import SimPyLine
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table, to_array, to_plain


class SimPyEngine(Engine):
    """`listener`, if given, hears every event of the first replication."""

    def __init__(
        self, line: LineArrays, count: int, listener: Callable[[Event], None] | None = None
    ) -> None:
        super().__init__(line, count)
        self.listener = listener
        self.plain_line = LineArrays(*map(to_plain, line))
        self.blank = blank_states(line, 1)
        self.shops: dict[int, SimPyLine] = {}

    def reset(self, keys: Table, which: Table | None = None) -> None:
        for i in range(self.count) if which is None else np.flatnonzero(which).tolist():
            state = self._plain_state(self.blank, 0)
            prepare(self.plain_line, state)
            self._listen(state, i)
            seed(self.plain_line, state, int(keys[i]))
            self.shops[i] = SimPyLine(self.plain_line, state)

    def each(self, step: Step, *arguments: Any) -> None:
        for i, shop in self.shops.items():
            step(shop.line, shop.state, i, *arguments)

    def maintain(self, jobs: Table) -> None:
        super().maintain(jobs.tolist())

    def advance(self, plans: Table) -> None:
        for i, shop in self.shops.items():
            if shop.floor.asking:
                change_plan(shop.line, shop.state, int(plans[i]))
                close_decision(shop.line, shop.state)
                shop.run_on()

    def follow(self, decide: Step, *arguments: Any) -> None:
        for i, shop in self.shops.items():
            while shop.floor.asking:
                decide(shop.line, shop.state, i, *arguments)
                close_decision(shop.line, shop.state)
                shop.run_on()

    def readable(self, records: Table) -> Any:
        return to_plain(records)

    def stop_at(self, time: float) -> None:
        for shop in self.shops.values():
            shop.floor.stop = self.quanta(time)
            if not shop.floor.asking:
                shop.run_on()

    def asking(self) -> Table:
        return np.array([shop.floor.asking for shop in self.shops.values()])

    def snapshot(self) -> State:
        fields = zip(*(shop.state for shop in self.shops.values()), strict=True)
        blanks: Any = self.blank
        arrays = (to_array(list(f), b.dtype) for f, b in zip(fields, blanks, strict=True))
        return without_unused_parts(State(*arrays))

    def restore(self, snapshot: State) -> None:
        batch = blank_states(self.line, self.count)
        copy_states(snapshot, batch)
        for i in range(self.count):
            state = self._plain_state(batch, i)
            self._listen(state, i)
            self.shops[i] = SimPyLine(self.plain_line, state)

    def _listen(self, state: Any, i: int) -> None:
        state.floor.listener = self.listener if i == 0 else None

    @staticmethod
    def _plain_state(batch: Any, i: int) -> State:
        state: Any = State(*(to_plain(array[i]) for array in batch))
        state.floor.listener = None
        return state
