"""The line in SimPy: the reference engine, for one replication.

Stations work and wear, crews take jobs from a queue, and a conveyor moves parts. What each event
does is in `rules/`; the times at which events are due are in the state, so a line can be rebuilt
from a state alone.
"""

from collections.abc import Generator
from enum import IntEnum
from typing import Any

import simpy
from simpy.events import NORMAL

from assembly_sim.dynamics.flow import NOWHERE, move_at, next_staffed
from assembly_sim.dynamics.maintenance import end_job, wear_on
from assembly_sim.dynamics.parts import change_campaign
from assembly_sim.dynamics.state import NEVER, State, untouch
from assembly_sim.dynamics.work import finish_work
from assembly_sim.line.figures import LineArrays

Process = Generator[simpy.Event, Any, None]


class Phase(IntEnum):
    """The order within one instant. SimPy's own events, of priority 0 and 1, come first."""

    FINISH = 2
    JOB_END = 3
    WEAR = 4
    CALENDAR = 5
    CLOSE = 6
    """The agents decide, if they are asked; then parts move."""


class Clock(simpy.Environment):
    """An environment in which timeouts at one instant come in the order of their phases."""

    def until(self, time: float, phase: Phase) -> simpy.Event:
        return self.event() if time == NEVER else simpy.Timeout(self, time - self.now, phase)

    def schedule(self, event: simpy.Event, priority: Any = NORMAL, delay: Any = 0) -> None:
        if type(event) is simpy.Timeout:
            priority = event.value
        super().schedule(event, priority, delay)


class Station:
    """Two processes: one finishes the work that the conveyor starts, the other wears."""

    def __init__(self, shop: "SimPyLine", number: int) -> None:
        self.shop, self.clock, self.number = shop, shop.clock, number
        self.state = shop.state.stations[number]
        self.loaded = self.clock.event()
        self.work_due, self.wear_due, self.job_due = NEVER, self.state.wear_due, NEVER
        self.working = self.clock.process(self.work())
        self.wearing = self.clock.process(self.wear())

    def work(self) -> Process:
        while True:
            yield self.loaded
            self.loaded = self.clock.event()
            try:
                yield self.clock.until(self.work_due, Phase.FINISH)
            except simpy.Interrupt:  # by a failure or a crew
                continue
            self.work_due = NEVER
            finish_work(self.shop.line, self.shop.state, self.number)
            self.report()

    def wear(self) -> Process:
        while True:
            try:
                yield self.clock.until(self.wear_due, Phase.WEAR)
            except simpy.Interrupt:  # the wear clock has started or stopped
                continue
            wear_on(self.shop.line, self.shop.state, self.number)
            self.wear_due = self.state.wear_due
            self.report()

    def report(self) -> None:
        self.catch_up()
        self.shop.stir()

    def catch_up(self) -> None:
        """Wake or interrupt each process whose due time the rules have changed."""
        state = self.state
        if state.work_due != self.work_due:
            self.work_due = state.work_due
            if self.work_due == NEVER:
                self.working.interrupt()
            else:
                self.loaded.succeed()
        if state.wear_due != self.wear_due:
            self.wear_due = state.wear_due
            self.wearing.interrupt()
        if state.job_due != self.job_due:
            self.job_due = state.job_due
            if self.job_due != NEVER:
                self.shop.jobs.put(self)


class SimPyLine:
    """`line` and `state` are in their plain-Python form."""

    def __init__(self, line: LineArrays, state: State) -> None:
        self.line, self.state, self.floor = line, state, state.floor
        self.clock = Clock(self.floor.now)
        self.jobs = simpy.Store(self.clock)
        self.stations = [Station(self, s) for s in range(len(state.stations))]
        self.stirred, self.deciding = False, self.floor.asking
        for _ in range(min(line.figures.crews, len(self.stations))):
            self.clock.process(self.crew())
        self.clock.process(self.campaigns())
        self.clock.process(self.reviews())

    def crew(self) -> Process:
        while True:
            station = yield self.jobs.get()
            yield self.clock.until(station.job_due, Phase.JOB_END)
            end_job(self.line, self.state, station.number)
            station.report()

    def campaigns(self) -> Process:
        while True:
            yield self.clock.until(self.floor.campaign_due, Phase.CALENDAR)
            change_campaign(self.line, self.floor)

    def reviews(self) -> Process:
        """Ask the agents when nothing else has for a review interval."""
        floor = self.floor
        while True:
            due = min(floor.review_due, self.clock.now + self.line.figures.review_interval)
            yield self.clock.until(due, Phase.CALENDAR)
            if floor.review_due == self.clock.now:
                floor.asking, floor.review_due = True, NEVER
                self.stir()

    def stir(self) -> None:
        """Something has happened, so this instant must end with a decision or with moves."""
        if not self.stirred:
            self.stirred = True
            self.clock.until(self.clock.now, Phase.CLOSE).callbacks.append(self.close_instant)

    def close_instant(self, _: simpy.Event) -> None:
        self.stirred, self.deciding = False, self.floor.asking
        if not self.deciding:
            self.convey()

    def convey(self) -> None:
        """Move parts as far as they can go, last station first."""
        s = len(self.stations) - 1
        while s >= 0:
            if move_at(self.line, self.state, s) == NOWHERE:
                s -= 1
            else:
                self.stations[s].catch_up()
                s = next_staffed(self.state, s)

    def run_on(self) -> None:
        """Simulate to the next decision, or to the stop."""
        clock, floor = self.clock, self.floor
        if floor.now >= floor.stop:
            return
        for station in self.stations:
            station.catch_up()
        untouch(self.state)
        if self.deciding:
            self.deciding = False
            self.stir()
        while not self.deciding:
            floor.now = min(clock.peek(), floor.stop)
            if floor.now == floor.stop:
                return
            clock.step()
