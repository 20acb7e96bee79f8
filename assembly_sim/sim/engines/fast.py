"""The fast engine: the compiled event loop, over a batch of replications."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array, Batch
from assembly_sim.sim.core.decisions.known import blank_known, known_at
from assembly_sim.sim.core.dynamics.maintenance import close_decision
from assembly_sim.sim.core.dynamics.observing import observe_state
from assembly_sim.sim.core.dynamics.plans import change_plan
from assembly_sim.sim.core.dynamics.snapshots import copy_states, without_unused_parts
from assembly_sim.sim.core.dynamics.start import prepare, start_new
from assembly_sim.sim.core.dynamics.state import (
    PART_FIELDS,
    State,
    blank_states,
    waits_for_decision,
)
from assembly_sim.sim.core.dynamics.state_sampling import sample_state
from assembly_sim.sim.core.event_loop import blank_event_queues, reschedule_all, run_on
from assembly_sim.sim.core.switching import Answerers, answer_asker
from assembly_sim.sim.engines.compiler import kernel
from assembly_sim.sim.engines.engine import Chooser, Engine, Step, decider

NO_DECISION = -1
"""The plan action that leaves a replication waiting at its decision."""
SHARES_PER_THREAD = 16
"""The most shares of a batch for each thread. Small shares let a core that is slowed do fewer."""
MAX_MAIN_THREAD_OPERATIONS = 1e7
"""The most operations for one call in the main thread, where Ctrl-C waits a second for them."""
MIN_OPERATIONS_PER_SHARE = 2e4
"""The fewest operations that are worth handing to a thread."""


class FastEngine(Engine):
    """A FastEngine simulates its replications in compiled code, on NumPy records.

    In `follow`, or in a long `advance`, `threads` share the replications. They change no result.
    """

    def __init__(self, line: LineArrays, count: int, threads: int = 1) -> None:
        """Allocate the batch, and prepare the empty state from which replications are reset."""
        super().__init__(line, count)
        self.threads = min(threads, count)
        self.batch = blank_states(line, count)
        self.knowns = blank_known(line, count, self.batch)
        self.event_queues = blank_event_queues(line, count)
        self.empty_state = blank_states(line, 1)
        kernel(_prepare)(line, self.empty_state, 0, 1, ())

    def reset(self, keys: Array, which: Array | None = None) -> None:
        self.each(_start_new, keys, self._clear(which))

    def sample_state(self, known: Batch, keys: Array, which: Array | None = None) -> None:
        self.each(_sample_state, known, keys, self._clear(which))

    def _clear(self, which: Array | None) -> Array:
        """Empty the replications in the mask `which` (default: all), and return that mask."""
        which = np.ones(self.count, bool) if which is None else which
        for name, array in self.batch._asdict().items():
            if name not in PART_FIELDS:  # a part's record is cleared when it is launched
                empty_bytes = getattr(self.empty_state, name).view(np.uint8).ravel()
                array.view(np.uint8).reshape(self.count, -1)[which] = empty_bytes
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
        parameters = self.line.parameters
        arguments = plans, self.event_queues, self.answerers
        # The next decision comes within a review interval, which bounds the work.
        operations = parameters.review_interval / parameters.cycle * self.batch.machines.size
        shares = int(operations / MIN_OPERATIONS_PER_SHARE)
        if operations < MAX_MAIN_THREAD_OPERATIONS and min(shares, self.threads) < 2:
            self.each(_advance, *arguments)
        else:
            self._run_in_threads(_advance, arguments, min(shares, self.count))

    def follow(self, choose_job: Chooser, choose_plan: Chooser, *arguments: Any) -> None:
        follow = _following_step(decider(choose_job, choose_plan))
        arguments = self.knowns, self.event_queues, self.answerers, arguments
        self._run_in_threads(follow, arguments, self.count)

    def _run_in_threads(self, step: Step, arguments: tuple[Any, ...], most_shares: int) -> None:
        """Call `step` on every replication, in worker threads that take shares of the batch.

        Compiled code cannot be interrupted, so the main thread only waits, and can take a Ctrl-C.
        On that or any error, every replication's stop is set to 0 to end the threads.
        """
        run = partial(kernel(step), self.line, self.batch)
        run(0, 0, arguments)  # any compiling is done here
        shares = 1 if self.threads == 1 else min(most_shares, SHARES_PER_THREAD * self.threads)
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
        return self.batch.floor["at_decision"] & (self.batch.floor["asker"] == NONE)

    def arrays(self) -> Batch:
        return self.batch

    def snapshot(self) -> Batch:
        return deepcopy(without_unused_parts(self.batch))

    def restore(self, snapshot: Batch) -> None:
        copy_states(snapshot, self.batch)
        self.each(_rebuild_event_queue, self.event_queues)


def _prepare(line: LineArrays, state: State, i: int) -> None:
    """Turn a zeroed state into an empty line of new machines, as a step of the engine."""
    prepare(line, state)


def _start_new(line: LineArrays, state: State, i: int, keys: Array, which: Array) -> None:
    """Start replication i new on the streams `keys[i]`, if the mask `which` has it."""
    if which[i]:
        start_new(line, state, keys[i])


def _sample_state(
    line: LineArrays, state: State, i: int, knowns: Batch, keys: Array, which: Array
) -> None:
    """Sample the state of replication i from its known state, if the mask `which` has it."""
    if which[i]:
        sample_state(line, known_at(knowns, i), keys[i], state)


def _observe_state(line: LineArrays, state: State, i: int, knowns: Batch) -> None:
    """Write what is known of replication i into its row of `knowns`."""
    observe_state(line, state, known_at(knowns, i))


def _rebuild_event_queue(line: LineArrays, state: State, i: int, event_queues: Array) -> None:
    reschedule_all(state, event_queues[i])


def _run_to_decision(
    line: LineArrays, state: State, i: int, event_queue: Array, answerers: Answerers
) -> None:
    """Simulate to the next decision or the stop, and answer the machines that ask on the way."""
    while True:
        run_on(line, state, event_queue)
        if state.floor.asker == NONE or not answer_asker(line, state, i, answerers):
            return


def _advance(
    line: LineArrays, state: State, i: int, plans: Array, event_queues: Array, answerers: Answerers
) -> None:
    """Close any open decision with the action `plans[i]`, and run to the next one or the stop."""
    if waits_for_decision(state.floor):
        if plans[i] == NO_DECISION:
            return
        change_plan(line, state, plans[i])
        close_decision(line, state)
    _run_to_decision(line, state, i, event_queues[i], answerers)


@cache
def _following_step(decide: Callable[..., None]) -> Step:
    """Return a step that simulates a replication to its stop, with `decide` at each decision."""

    def follow(
        line: LineArrays,
        state: State,
        i: int,
        knowns: Batch,
        event_queues: Array,
        answerers: Answerers,
        arguments: Any,
    ) -> None:
        known = known_at(knowns, i)
        while waits_for_decision(state.floor):
            decide(line, state, known, i, arguments)
            _run_to_decision(line, state, i, event_queues[i], answerers)

    return follow
