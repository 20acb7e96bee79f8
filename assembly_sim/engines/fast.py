"""The fast engine: the compiled twin, over a batch of replications."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from assembly_sim.dynamics.plans import change_plan
from assembly_sim.dynamics.start import close_decision, prepare, seed
from assembly_sim.dynamics.state import (
    NEVER,
    State,
    blank_states,
    copy_states,
    without_unused_parts,
)
from assembly_sim.engines.compiler import kernel
from assembly_sim.engines.engine import Engine, Step
from assembly_sim.engines.event_loop import reschedule, run_on
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table

NO_DECISION = -1
SHARES_A_THREAD = 16
"""Small shares, taken in turn, let a core that is slowed do fewer."""


class FastEngine(Engine):
    """`threads` share the replications of a whole run under a rule. They change no result."""

    def __init__(self, line: LineArrays, count: int, threads: int = 1) -> None:
        super().__init__(line, count)
        self.threads = min(threads, count)
        self.batch = blank_states(line, count)
        self.floors: Table = self.batch.floor
        self.agendas = np.full((count, 2 << (len(line.stations) - 1).bit_length()), NEVER)
        self.template = blank_states(line, 1)
        kernel(_prepare)(line, self.template, 0, 1, ())

    def reset(self, keys: Table, which: Table | None = None) -> None:
        which = np.ones(self.count, bool) if which is None else which
        self.each(_reset, self.template, self.floors, keys, which)

    def each(self, step: Step, *arguments: Any) -> None:
        kernel(step)(self.line, self.batch, 0, self.count, arguments)

    def advance(self, plans: Table) -> None:
        self.each(_advance, plans, self.agendas)

    def follow(self, decide: Step, *arguments: Any) -> None:
        run = kernel(_follower(decide))

        def share(span: tuple[int, int]) -> None:
            run(self.line, self.batch, *span, (self.agendas, arguments))

        shares = 1 if self.threads == 1 else min(self.count, SHARES_A_THREAD * self.threads)
        ends = [self.count * number // shares for number in range(shares + 1)]
        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(share, pairwise(ends)))

    def stop_at(self, time: float) -> None:
        self.floors["stop"] = self.quanta(time)
        self.each(_advance, np.full(self.count, NO_DECISION), self.agendas)

    def asking(self) -> Table:
        return self.floors["asking"].copy()

    def snapshot(self) -> State:
        return deepcopy(without_unused_parts(self.batch))

    def restore(self, snapshot: State) -> None:
        copy_states(snapshot, self.batch)
        self.each(_rebuild_agenda, self.agendas)


def _prepare(line: LineArrays, state: State, i: int) -> None:
    prepare(line, state)


def _copy(target: Table, source: Table) -> None:
    for place in range(target.size):
        target.flat[place] = source.flat[place]


def _reset(
    line: LineArrays,
    state: State,
    i: int,
    template: State,
    floors: Table,
    keys: Table,
    which: Table,
) -> None:
    if not which[i]:
        return
    _copy(floors[i : i + 1], template.floor)
    _copy(state.stations, template.stations)
    _copy(state.reached, template.reached)
    _copy(state.plan, template.plan)
    _copy(state.before, template.before)
    _copy(state.loads, template.loads)
    _copy(state.ideal_loads, template.ideal_loads)
    seed(line, state, keys[i])


def _rebuild_agenda(line: LineArrays, state: State, i: int, agendas: Table) -> None:
    for s in range(len(state.stations)):
        reschedule(state, agendas[i], s)


def _advance(line: LineArrays, state: State, i: int, plans: Table, agendas: Table) -> None:
    if state.floor.asking:
        if plans[i] == NO_DECISION:
            return
        change_plan(line, state, plans[i])
        close_decision(line, state)
    run_on(line, state, agendas[i])


@cache
def _follower(decide: Step) -> Step:
    def follow(line: LineArrays, state: State, i: int, agendas: Table, arguments: Any) -> None:
        while state.floor.asking:
            decide(line, state, i, *arguments)
            close_decision(line, state)
            run_on(line, state, agendas[i])

    return follow
