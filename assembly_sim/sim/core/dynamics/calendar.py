"""The calendar: the line opens and closes, and crews come and go."""

from assembly_sim.model.activities import CLOSED, INSPECTION, OVERHAUL, STOPPED, is_down
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.segments import segment_at
from assembly_sim.sim.core.dynamics.activity import become, idleness
from assembly_sim.sim.core.dynamics.crews import share_crews
from assembly_sim.sim.core.dynamics.state import Floor, State, touch
from assembly_sim.sim.core.dynamics.trace import note
from assembly_sim.sim.core.dynamics.work import interrupt, start_open_clock


def count_hours(line: LineArrays, floor: Floor) -> None:
    segment, span = line.segments[floor.segment], floor.now - floor.hours_counted
    floor.hours_counted = floor.now
    floor.ledger.open_time += span * segment.open
    floor.ledger.duty_time += span * segment.crews


def find_segment(line: LineArrays, floor: Floor) -> None:
    """Put a line that has not run yet at its place in the calendar."""
    floor.hours_counted = floor.now
    floor.segment, left = segment_at(line, floor.now)
    floor.segment_due, floor.closed = floor.now + left, not line.segments[floor.segment].open
    note(floor, "calendar", 0, floor.segment, 0)


def next_segment(line: LineArrays, state: State) -> None:
    floor = state.floor
    count_hours(line, floor)
    old = line.segments[floor.segment]
    floor.segment = (floor.segment + 1) % len(line.segments)
    new = line.segments[floor.segment]
    floor.segment_due, floor.closed = floor.now + new.length, not new.open
    note(floor, "calendar", 0, floor.segment, 0)
    if old.open and not new.open:
        close_line(state)
    elif new.open and not old.open:
        open_line(line, state)
    floor.free_crews += new.crews - old.crews
    share_crews(line, state)
    if new.open != old.open or new.crews > old.crews or (new.window and not old.window):
        floor.at_decision = True
    touch(floor, 0)
    touch(floor, len(state.stations) - 1)


def close_line(state: State) -> None:
    floor = state.floor
    floor.order_left, floor.order_due = floor.order_due - floor.now, NEVER
    for m in range(len(state.machines)):
        if not is_down(state.machines[m].activity):
            interrupt(state.machines[m], floor.now)
            become(state, m, CLOSED)


def open_line(line: LineArrays, state: State) -> None:
    floor = state.floor
    floor.order_due = floor.now + floor.order_left
    for m in range(len(state.machines)):
        machine, station = state.machines[m], state.stations[line.machines[m].station]
        if machine.stop_left:
            machine.work_due, machine.stop_left = floor.now + machine.stop_left, 0.0
            become(state, m, STOPPED)
        elif machine.activity == CLOSED:
            become(state, m, idleness(floor, station, machine))
            start_open_clock(line, state, m)


def next_review(line: LineArrays, state: State) -> float:
    """When the agents are asked again, if nothing else happens first."""
    floor = state.floor
    if floor.closed and not line.segments[floor.segment].crews:
        return NEVER
    due = floor.now + line.parameters.review_interval
    if floor.held_until > floor.now:
        due = min(due, floor.held_until)
    for habit in line.practice:
        if habit.every < NEVER and not habit.in_window:
            due = min(due, floor.now - floor.now % habit.every + habit.every)
            job = line.jobs[habit.job]
            component = state.components[job.component]
            last = component.overhauled if job.kind == OVERHAUL else component.serviced
            deadline = habit.every + (component.inspected if job.kind == INSPECTION else last)
            if habit.required and deadline > floor.now:
                due = min(due, deadline)
    return due
