"""The line in SimPy, for one replication.

Each machine has a process that finishes its work and its jobs, and wears it. Campaigns, calendar
segments, orders, deliveries of spares and reviews have a process each, and a last one closes each
instant. What an event does is in `dynamics/`. When it is due is in the state, so the line can be
rebuilt from a state alone.
"""

from collections.abc import Callable
from typing import Any

from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.sim.core.dynamics.calendar import next_segment
from assembly_sim.sim.core.dynamics.events import (
    CALENDAR,
    CAMPAIGN,
    CLOSE,
    DELIVERY,
    ORDER,
    REVIEW,
    call_review,
    next_due,
    next_phase,
    take_event,
)
from assembly_sim.sim.core.dynamics.flow import NOWHERE, move_at, next_with_tasks
from assembly_sim.sim.core.dynamics.orders import lose_excess_order, take_order
from assembly_sim.sim.core.dynamics.parts import change_campaign
from assembly_sim.sim.core.dynamics.spares import take_deliveries
from assembly_sim.sim.core.dynamics.state import State, clear_touched, touch
from assembly_sim.sim.engines.simpy_clock import Alarm, Clock, Process


class SimPyLine:
    """A SimPyLine runs one replication as SimPy processes, on a plain-Python `line` and `state`.

    If `decide` is set, it makes each decision while `clock` runs. Otherwise call `run_on`.
    """

    def __init__(self, line: LineArrays, state: State) -> None:
        """Start a clock at the state's time, with a process for each source of events."""
        self.line = line
        self.state = state
        self.floor = state.floor
        self.decide: Callable[[], None] | None = None
        self.decision_reached = False
        """Whether `run_on` is to return, for a decision or for a machine that asks."""
        self.clock = clock = Clock(self.floor, line.parameters.quantum)
        self.machine_alarms = [Alarm(clock) for _ in state.machines]
        self.campaign_alarm = Alarm(clock)
        self.segment_alarm = Alarm(clock)
        self.order_alarm = Alarm(clock)
        self.delivery_alarm = Alarm(clock)
        self.review_alarm = Alarm(clock)
        self.closing_alarm = Alarm(clock)
        for m in range(len(state.machines)):
            clock.process(self.machine(m))
        clock.process(self.campaigns())
        clock.process(self.segments())
        clock.process(self.orders())
        clock.process(self.deliveries())
        clock.process(self.reviews())
        clock.process(self.instants())

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy or pickle only the line and the state, since a running process cannot be copied."""
        return SimPyLine, (self.line, self.state)

    def machine(self, m: int) -> Process:
        """Carry out each event of machine m as it falls due."""
        machine = self.state.machines[m]
        while True:
            phase = yield from self.machine_alarms[m].wait()
            take_event(self.line, self.state, m, phase)
            if next_due(machine) == self.floor.now:  # a later one may yet change
                self.set_machine_alarm(m)
            if self.floor.at_decision:  # a spare may have been ordered, or a paused job taken up
                self.follow_state()
            self.closing_alarm.set(self.floor.now, CLOSE)

    def campaigns(self) -> Process:
        """Change the mix of models at the end of each campaign."""
        while True:
            yield from self.campaign_alarm.wait()
            change_campaign(self.line, self.floor)
            self.campaign_alarm.set(self.floor.campaign_due, CAMPAIGN)

    def segments(self) -> Process:
        """Move on to the next calendar segment at the end of each one."""
        while True:
            yield from self.segment_alarm.wait()
            next_segment(self.line, self.state)
            self.follow_state()

    def orders(self) -> Process:
        """Take each order as it arrives."""
        while True:
            yield from self.order_alarm.wait()
            take_order(self.line, self.floor)
            self.order_alarm.set(self.floor.order_due, ORDER)
            self.closing_alarm.set(self.floor.now, CLOSE)

    def deliveries(self) -> Process:
        """Take in spares as they are delivered."""
        while True:
            yield from self.delivery_alarm.wait()
            take_deliveries(self.line, self.state)
            self.follow_state()

    def reviews(self) -> Process:
        """Call for a decision whenever a review falls due."""
        while True:
            yield from self.review_alarm.wait()
            call_review(self.floor)
            self.closing_alarm.set(self.floor.now, CLOSE)

    def instants(self) -> Process:
        """End each instant at which something happened: with a decision, or else with moves."""
        while True:
            yield from self.closing_alarm.wait()
            if not self.floor.at_decision:
                self.move_parts()
                if self.floor.asker != NONE:
                    self.decision_reached = True
                elif self.floor.at_decision:  # a set-up has begun
                    self.closing_alarm.set(self.floor.now, CLOSE)
            elif self.decide:
                self.decide()
                self.follow_state()
            else:
                self.decision_reached = True

    def move_parts(self) -> None:
        """Move every part that can move, last station first, and set the machines' alarms anew.

        An order beyond the backlog is then lost. This looks at every station, and so checks the
        fast engine, which does not. If a machine asks about a shared task, the rest of the moves
        wait.
        """
        line, state = self.line, self.state
        s = len(line.stations) - 1
        while s >= 0 and not self.floor.closed:
            if move_at(line, state, s) == NOWHERE:
                s -= 1
            else:
                touch(self.floor, s)
                if self.floor.asker != NONE:
                    return
                s = next_with_tasks(line, state, s)
        for station in line.stations[self.floor.first_touched : self.floor.last_touched + 1]:
            for m in range(station.first_machine, station.end_machine):
                self.set_machine_alarm(m)
        lose_excess_order(line, self.floor)
        clear_touched(state)

    def set_machine_alarm(self, m: int) -> None:
        """Set the alarm of machine m for its next event."""
        machine = self.state.machines[m]
        due = next_due(machine)
        self.machine_alarms[m].set(due, next_phase(machine, due), m)

    def follow_state(self) -> None:
        """Set every alarm from the state, to take up changes that its own process did not make."""
        for m in range(len(self.machine_alarms)):
            self.set_machine_alarm(m)
        self.campaign_alarm.set(self.floor.campaign_due, CAMPAIGN)
        self.segment_alarm.set(self.floor.segment_due, CALENDAR)
        self.order_alarm.set(self.floor.order_due, ORDER)
        self.delivery_alarm.set(self.floor.delivery_due, DELIVERY)
        self.review_alarm.set(self.floor.review_due, REVIEW)
        self.closing_alarm.set(self.floor.now, CLOSE)

    def run_on(self) -> None:
        """Simulate to the next decision, to a machine that asks, or to the stop."""
        clock = self.clock
        floor = self.floor
        if floor.now >= floor.stop or floor.asker != NONE:
            return
        self.follow_state()
        self.decision_reached = False
        stop = clock.time_of(floor.stop)
        while not self.decision_reached:
            if clock.peek() >= stop:
                floor.now = floor.stop
                return
            clock.step()
