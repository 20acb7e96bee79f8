"""The line in SimPy, for one replication.

A process for each machine finishes its work and jobs and wears it, one each brings campaigns,
shifts, orders, spares and reviews, and one closes each instant. What an event does is in
`dynamics/`. When it is due is in the state, so the line can be rebuilt from a state alone.
"""

from collections.abc import Callable
from typing import Any

from assembly_sim.model.parameters import LineArrays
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
    """`line` and `state` are in their plain-Python form.

    `decide`, if it is set, makes each decision while `clock` runs. Otherwise use `run_on`.
    """

    def __init__(self, line: LineArrays, state: State) -> None:
        self.line, self.state, self.floor = line, state, state.floor
        self.decide: Callable[[], None] | None = None
        self.decision_reached = False
        self.clock = clock = Clock(self.floor, line.parameters.quantum)
        self.machine_alarms = [Alarm(clock) for _ in state.machines]
        self.campaign_alarm, self.review_alarm, self.closing = (Alarm(clock) for _ in range(3))
        self.segment_alarm, self.order_alarm, self.delivery_alarm = (Alarm(clock) for _ in range(3))
        own = (
            self.campaigns(),
            self.segments(),
            self.orders(),
            self.deliveries(),
            self.reviews(),
            self.instants(),
        )
        machines = map(self.machine, range(len(state.machines)))
        for process in (*machines, *own):
            clock.process(process)

    def __reduce__(self) -> tuple[Any, ...]:
        """A running process cannot be copied, so a copy starts its own."""
        return SimPyLine, (self.line, self.state)

    def machine(self, m: int) -> Process:
        machine = self.state.machines[m]
        while True:
            phase = yield from self.machine_alarms[m].rings()
            take_event(self.line, self.state, m, phase)
            if next_due(machine) == self.floor.now:  # a later one may yet change
                self.set_alarm(m)
            if self.floor.at_decision:  # a spare may have been ordered, or a paused job taken up
                self.follow_state()
            self.closing.set(self.floor.now, CLOSE)

    def campaigns(self) -> Process:
        while True:
            yield from self.campaign_alarm.rings()
            change_campaign(self.line, self.floor)
            self.campaign_alarm.set(self.floor.campaign_due, CAMPAIGN)

    def segments(self) -> Process:
        while True:
            yield from self.segment_alarm.rings()
            next_segment(self.line, self.state)
            self.follow_state()

    def orders(self) -> Process:
        while True:
            yield from self.order_alarm.rings()
            take_order(self.line, self.floor)
            self.order_alarm.set(self.floor.order_due, ORDER)
            self.closing.set(self.floor.now, CLOSE)

    def deliveries(self) -> Process:
        while True:
            yield from self.delivery_alarm.rings()
            take_deliveries(self.line, self.state)
            self.follow_state()

    def reviews(self) -> Process:
        while True:
            yield from self.review_alarm.rings()
            call_review(self.floor)
            self.closing.set(self.floor.now, CLOSE)

    def instants(self) -> Process:
        """End each instant at which something happened: with a decision, or else with moves."""
        while True:
            yield from self.closing.rings()
            if not self.floor.at_decision:
                self.move_parts()
                if self.floor.at_decision:  # a set-up has begun
                    self.closing.set(self.floor.now, CLOSE)
            elif self.decide:
                self.decide()
                self.follow_state()
            else:
                self.decision_reached = True

    def move_parts(self) -> None:
        """Last station first. Unlike the fast engine it looks everywhere, and so checks that."""
        line, state, s = self.line, self.state, len(self.line.stations) - 1
        while s >= 0 and not self.floor.closed:
            if move_at(line, state, s) == NOWHERE:
                s -= 1
            else:
                touch(self.floor, s)
                s = next_with_tasks(line, state, s)
        for station in line.stations[self.floor.first_touched : self.floor.last_touched + 1]:
            for m in range(station.first_machine, station.end_machine):
                self.set_alarm(m)
        lose_excess_order(line, self.floor)
        clear_touched(state)

    def set_alarm(self, m: int) -> None:
        machine = self.state.machines[m]
        due = next_due(machine)
        self.machine_alarms[m].set(due, next_phase(machine, due), m)

    def follow_state(self) -> None:
        """Take up whatever was changed in the state from outside the line's processes."""
        for m in range(len(self.machine_alarms)):
            self.set_alarm(m)
        self.campaign_alarm.set(self.floor.campaign_due, CAMPAIGN)
        self.segment_alarm.set(self.floor.segment_due, CALENDAR)
        self.order_alarm.set(self.floor.order_due, ORDER)
        self.delivery_alarm.set(self.floor.delivery_due, DELIVERY)
        self.review_alarm.set(self.floor.review_due, REVIEW)
        self.closing.set(self.floor.now, CLOSE)

    def run_on(self) -> None:
        """Simulate to the next decision, or to the stop."""
        clock, floor = self.clock, self.floor
        if floor.now >= floor.stop:
            return
        self.follow_state()
        self.decision_reached = False
        stop = clock.time_of(floor.stop)
        while not self.decision_reached:
            if clock.peek() >= stop:
                floor.now = floor.stop
                return
            clock.step()
