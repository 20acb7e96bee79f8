"""SimPy's environment with the line's order of events, and alarms whose due times may move."""

from collections.abc import Generator
from functools import lru_cache
from heapq import heappush
from typing import Any

import simpy
from simpy.events import NORMAL

from assembly_sim.model.parameters import NEVER
from assembly_sim.sim.core.dynamics.state import Floor

Process = Generator[simpy.Event, Any, None]
MACHINES_A_PHASE = 2**20


@lru_cache(64)
def _rounded(time: float) -> float:
    """So that ten million quanta of 1e-6 tie with a timeout of 10."""
    return float(f"{time:.15g}")


class Clock(simpy.Environment):
    """An ordinary SimPy environment, in the line's time unit, that keeps `floor.now` in step.

    Within an instant, ordinary events come before the line's own.
    """

    def __init__(self, floor: Floor, quantum: float) -> None:
        self.floor, self.quantum = floor, quantum
        super().__init__(self.time_of(floor.now))

    def time_of(self, quanta: float) -> float:
        return _rounded(quanta * self.quantum)

    def step(self) -> None:
        if self._now < (time := self.peek()) < NEVER:
            self.floor.now = float(round(time / self.quantum))
        super().step()

    def schedule(self, event: simpy.Event, priority: Any = NORMAL, delay: Any = 0) -> None:
        if type(event) is _Ring:  # a delay added to now would blur ties
            time = self.time_of(event.due)
            heappush(self._queue, (max(time, self._now), event.priority, next(self._eid), event))
        else:
            super().schedule(event, priority, delay)


class _Ring(simpy.Event):
    """`succeed` makes it happen at `due`, which is in quanta."""

    due = NEVER
    priority: Any


class Alarm:
    """What a process of the line waits for. It may be set again, earlier or later, meanwhile."""

    def __init__(self, clock: Clock) -> None:
        self.clock, self.ring = clock, _Ring(clock)

    def set(self, due: float, phase: int, machine: int = 0) -> None:
        """NEVER turns it off."""
        ring, priority = self.ring, NORMAL + 1 + phase * MACHINES_A_PHASE + machine
        if ring.due == due and (due == NEVER or ring.priority == priority):
            return
        if ring.triggered:  # SimPy cannot withdraw an event, so it is left with nobody waiting
            self.ring = _Ring(self.clock)
            self.ring.callbacks, ring.callbacks = ring.callbacks, []
        if due < NEVER:
            self.ring.due, self.ring.priority = due, priority
            self.ring.succeed(phase)

    def rings(self) -> Generator[simpy.Event, Any, int]:
        """For `yield from`: waits, and gives the phase that it was set to."""
        phase = yield self.ring
        self.ring = _Ring(self.clock)
        return phase
