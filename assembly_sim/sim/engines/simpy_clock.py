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
PRIORITIES_PER_PHASE = 2**20
"""The SimPy priorities that each phase of an instant takes up: one for every possible machine."""


@lru_cache(64)
def _to_15_digits(time: float) -> float:
    """Round a time, so that ten million quanta of 1e-6 tie with a timeout of 10."""
    return float(f"{time:.15g}")


class Clock(simpy.Environment):
    """A Clock is a SimPy environment, in the line's time unit, that keeps `floor.now` in step.

    Within an instant, ordinary events come before the line's own.
    """

    def __init__(self, floor: Floor, quantum: float) -> None:
        self.floor = floor
        self.quantum = quantum
        super().__init__(self.time_of(floor.now))

    def time_of(self, quanta: float) -> float:
        """Convert a time from quanta to the line's time unit."""
        return _to_15_digits(quanta * self.quantum)

    def step(self) -> None:
        """Move `floor.now` on to the next event, and process that event."""
        time = self.peek()
        if self._now < time < NEVER:
            self.floor.now = float(round(time / self.quantum))
        super().step()

    def schedule(self, event: simpy.Event, priority: Any = NORMAL, delay: Any = 0) -> None:
        """Queue an alarm's event at its due time and priority, and any other as SimPy does."""
        if type(event) is _AlarmEvent:  # a delay added to now would blur ties
            time = self.time_of(event.due)
            heappush(self._queue, (max(time, self._now), event.priority, next(self._eid), event))
        else:
            super().schedule(event, priority, delay)


class _AlarmEvent(simpy.Event):
    """An _AlarmEvent is an event that `succeed` schedules for `due`, in quanta, and not for now."""

    due = NEVER
    priority: Any


class Alarm:
    """An Alarm is what a process of the line waits for. It may be set again in the meantime."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.event = _AlarmEvent(clock)

    def set(self, due: float, phase: int, machine: int = 0) -> None:
        """Set the alarm for `due`, in quanta, or turn it off with NEVER.

        Alarms that are due together ring in the order of their phases, and then of their machines.
        """
        event = self.event
        priority = NORMAL + 1 + phase * PRIORITIES_PER_PHASE + machine
        if event.due == due and (due == NEVER or event.priority == priority):
            return
        if event.triggered:  # SimPy cannot withdraw an event, so it is left with nobody waiting
            self.event = _AlarmEvent(self.clock)
            self.event.callbacks = event.callbacks
            event.callbacks = []
        if due < NEVER:
            self.event.due = due
            self.event.priority = priority
            self.event.succeed(phase)

    def wait(self) -> Generator[simpy.Event, Any, int]:
        """Wait, under `yield from`, until the alarm rings, and return the phase it was set to."""
        phase = yield self.event
        self.event = _AlarmEvent(self.clock)
        return phase
