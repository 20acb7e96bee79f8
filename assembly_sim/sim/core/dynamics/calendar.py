"""The calendar: the line opens and closes, and crews come and go."""

from assembly_sim.model.activities import CLOSED, INSPECTION, OVERHAUL, STOPPED, is_down
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.segments import segment_at
from assembly_sim.sim.core.dynamics.activity import idle_activity, set_activity
from assembly_sim.sim.core.dynamics.crews import share_crews
from assembly_sim.sim.core.dynamics.state import Floor, State, touch
from assembly_sim.sim.core.dynamics.trace import trace_event
from assembly_sim.sim.core.dynamics.work import interrupt, start_open_clock


def count_hours(line: LineArrays, floor: Floor) -> None:
    """Bring the ledger's open time and the crews' duty time up to now."""
    segment = line.segments[floor.segment]
    span = floor.now - floor.hours_counted
    floor.hours_counted = floor.now
    floor.ledger.open_time += span * segment.open
    floor.ledger.duty_time += span * segment.crews


def find_segment(line: LineArrays, floor: Floor) -> None:
    """Put a line that has not run yet at its place in the calendar."""
    floor.hours_counted = floor.now
    floor.segment, left = segment_at(line, floor.now)
    floor.segment_due = floor.now + left
    floor.closed = not line.segments[floor.segment].open
    trace_event(floor, "calendar", 0, floor.segment, 0)


def next_segment(line: LineArrays, state: State) -> None:
    """Enter the next calendar segment: open or close the line, and change the crews on duty.

    It calls for a decision if the line opens or closes, more crews come, or a window begins.
    """
    floor = state.floor
    count_hours(line, floor)
    old = line.segments[floor.segment]
    floor.segment = (floor.segment + 1) % len(line.segments)
    new = line.segments[floor.segment]
    floor.segment_due = floor.now + new.length
    floor.closed = not new.open
    trace_event(floor, "calendar", 0, floor.segment, 0)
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
    """Pause the arrival of orders, and the work of every machine that is up."""
    floor = state.floor
    floor.order_left = floor.order_due - floor.now
    floor.order_due = NEVER
    for m in range(len(state.machines)):
        if not is_down(state.machines[m].activity):
            interrupt(state.machines[m], floor.now)
            set_activity(state, m, CLOSED)


def open_line(line: LineArrays, state: State) -> None:
    """Resume orders and paused short stops, and make the other closed machines idle."""
    floor = state.floor
    floor.order_due = floor.now + floor.order_left
    for m in range(len(state.machines)):
        machine, station = state.machines[m], state.stations[line.machines[m].station]
        if machine.stop_left:
            machine.work_due = floor.now + machine.stop_left
            machine.stop_left = 0.0
            set_activity(state, m, STOPPED)
        elif machine.activity == CLOSED:
            set_activity(state, m, idle_activity(floor, station, machine))
            start_open_clock(line, state, m)


def next_review(line: LineArrays, state: State) -> float:
    """Return when the agents are asked again, if nothing else happens first.

    That is after the review interval, or sooner if the hold on the plan ends or a dated job of the
    practice falls due. It is NEVER while the line is closed with no crew on duty.
    """
    floor = state.floor
    if floor.closed and not line.segments[floor.segment].crews:
        return NEVER
    due = floor.now + line.parameters.review_interval
    if floor.held_until > floor.now:
        due = min(due, floor.held_until)
    for entry in line.practice:
        if entry.every < NEVER and not entry.in_window:
            due = min(due, floor.now - floor.now % entry.every + entry.every)
            job = line.jobs[entry.job]
            component = state.components[job.component]
            if job.kind == INSPECTION:
                last_begun = component.inspected
            else:
                last_begun = component.overhauled if job.kind == OVERHAUL else component.serviced
            deadline = entry.every + last_begun
            if entry.required and deadline > floor.now:
                due = min(due, deadline)
    return due
