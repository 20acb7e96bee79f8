"""The fast engine: the compiled event loop, over a batch of replications."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, Batch
from assembly_sim.sim.core.decisions.known import blank_known, known_at
from assembly_sim.sim.core.dynamics.maintenance import close_decision
from assembly_sim.sim.core.dynamics.observing import observe_state
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.core.dynamics.snapshots import copy_states, without_unused_parts
from assembly_sim.sim.core.dynamics.start import prepare, start_new
from assembly_sim.sim.core.dynamics.state import PART_FIELDS, State, blank_states
from assembly_sim.sim.core.dynamics.state_sampling import sample_state
from assembly_sim.sim.core.event_loop import blank_event_queues, reschedule_all, run_on
from assembly_sim.sim.engines.compiler import kernel
from assembly_sim.sim.engines.engine import Chooser, Engine, Step, decider

NO_DECISION = -1
SHARES_A_THREAD = 16
"""Small shares, taken in turn, let a core that is slowed do fewer."""
QUICK_OPERATIONS = 1e7
"""So many take about a second, for which Ctrl-C can wait."""
OPERATIONS_A_SHARE = 2e4
"""Fewer are not worth handing to a thread."""


class FastEngine(Engine):
    """`threads` share the replications of a run under a rule, or of a long step.

    They change no result.
    """

    def __init__(self, line: LineArrays, count: int, threads: int = 1) -> None:
        super().__init__(line, count)
        self.threads = min(threads, count)
        self.batch = blank_states(line, count)
        self.knowns = blank_known(line, count, self.batch)
        self.event_queues = blank_event_queues(line, count)
        self.template = blank_states(line, 1)
        kernel(_prepare)(line, self.template, 0, 1, ())

    def reset(self, keys: Array, which: Array | None = None) -> None:
        self.each(_start_new, keys, self._cleared(which))

    def sample_state(self, known: Batch, keys: Array, which: Array | None = None) -> None:
        self.each(_sample_state, known, keys, self._cleared(which))

    def _cleared(self, which: Array | None) -> Array:
        """Makes these replications prepared states, and returns them as a mask."""
        which = np.ones(self.count, bool) if which is None else which
        for name, array in self.batch._asdict().items():
            if name not in PART_FIELDS:  # a part's record is cleared when it is launched
                array.view(np.uint8).reshape(self.count, -1)[which] = (
                    getattr(self.template, name).view(np.uint8).ravel()
                )
        return which

    def each(self, step: Step, *arguments: Any) -> None:
        kernel(step)(self.line, self.batch, 0, self.count, arguments)

    def _observe_all(self) -> None:
        self.each(_observe_state, self.knowns)

    def read(self, step: Step, *arguments: Any) -> None:
        self.update_known()
        kernel(step, known_at)(self.line, self.knowns, 0, self.count, arguments)

    def known(self) -> Batch:
        self.update_known()
        return deepcopy(self.knowns)

    def advance(self, plans: Array) -> None:
        parameters, arguments = self.line.parameters, (plans, self.event_queues)
        operations = parameters.review_interval / parameters.cycle * self.batch.machines.size
        shares = int(operations / OPERATIONS_A_SHARE)
        if operations < QUICK_OPERATIONS and min(shares, self.threads) < 2:
            self.each(_advance, *arguments)
        else:
            self._in_threads(_advance, arguments, min(shares, self.count))

    def follow(self, choose_job: Chooser, choose_plan: Chooser, *arguments: Any) -> None:
        follow = _follower(decider(choose_job, choose_plan))
        self._in_threads(follow, (self.knowns, self.event_queues, arguments), self.count)

    def _in_threads(self, step: Step, arguments: tuple[Any, ...], most_shares: int) -> None:
        """Compiled code cannot be interrupted, so the main thread only waits for it."""
        run = partial(kernel(step), self.line, self.batch)
        run(0, 0, arguments)  # any compiling is done here
        shares = 1 if self.threads == 1 else min(most_shares, SHARES_A_THREAD * self.threads)
        ends = [self.count * number // shares for number in range(shares + 1)]
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                list(pool.map(lambda span: run(*span, arguments), pairwise(ends)))
            except BaseException:
                self.batch.floor["stop"] = 0  # which every thread sees at its next event
                raise

    def stop_at(self, time: float | Array) -> None:
        self.batch.floor["stop"] = self.quanta(time)
        self.advance(np.full(self.count, NO_DECISION))

    def at_decision(self) -> Array:
        return self.batch.floor["at_decision"].copy()

    def arrays(self) -> Batch:
        return self.batch

    def snapshot(self) -> Batch:
        return deepcopy(without_unused_parts(self.batch))

    def restore(self, snapshot: Batch) -> None:
        copy_states(snapshot, self.batch)
        self.each(_rebuild_event_queue, self.event_queues)


def _prepare(line: LineArrays, state: State, i: int) -> None:
    prepare(line, state)


def _start_new(line: LineArrays, state: State, i: int, keys: Array, which: Array) -> None:
    if which[i]:
        start_new(line, state, keys[i])


def _sample_state(
    line: LineArrays, state: State, i: int, knowns: Batch, keys: Array, which: Array
) -> None:
    if which[i]:
        sample_state(line, known_at(knowns, i), keys[i], state)


def _observe_state(line: LineArrays, state: State, i: int, knowns: Batch) -> None:
    observe_state(line, state, known_at(knowns, i))


def _rebuild_event_queue(line: LineArrays, state: State, i: int, event_queues: Array) -> None:
    reschedule_all(state, event_queues[i])


def _advance(line: LineArrays, state: State, i: int, plans: Array, event_queues: Array) -> None:
    if state.floor.at_decision:
        if plans[i] == NO_DECISION:
            return
        change_plan(line, state, plans[i])
        close_decision(line, state)
    run_on(line, state, event_queues[i])


@cache
def _follower(decide: Callable[..., None]) -> Step:
    def follow(
        line: LineArrays, state: State, i: int, knowns: Batch, event_queues: Array, arguments: Any
    ) -> None:
        known, event_queue = known_at(knowns, i), event_queues[i]
        while state.floor.at_decision:
            decide(line, state, known, i, arguments)
            run_on(line, state, event_queue)

    return follow
