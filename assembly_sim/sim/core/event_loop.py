"""The fast engine's event loop, for one replication.

The event queue is a tournament tree of times. Leaf `len(event_queue) // 2 + m` holds the time of
machine m's next event, and each node above holds the earlier of its two children, so node 1 has the
earliest. The few events of the whole line are not in it: see `line_due`.
"""

import numpy as np

from assembly_sim.model.activities import WORKING
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.sim.core.dynamics.calendar import next_segment
from assembly_sim.sim.core.dynamics.events import (
    CLOSE,
    FINISH,
    call_review,
    next_due,
    next_phase,
    take_event,
)
from assembly_sim.sim.core.dynamics.flow import NOWHERE, furthest_affected, move_at, next_with_tasks
from assembly_sim.sim.core.dynamics.orders import lose_excess_order, take_order
from assembly_sim.sim.core.dynamics.parts import change_campaign
from assembly_sim.sim.core.dynamics.spares import take_deliveries
from assembly_sim.sim.core.dynamics.state import Floor, State, clear_touched, touch


def blank_event_queues(line: LineArrays, count: int) -> Array:
    """Return `count` empty event queues, each with a leaf for every machine."""
    return np.full((count, 2 << (len(line.machines) - 1).bit_length()), NEVER)


def reschedule(state: State, event_queue: Array, m: int) -> None:
    """Put the time of machine m's next event in its leaf, and update the nodes above."""
    due = next_due(state.machines[m])
    node = len(event_queue) // 2 + m
    event_queue[node] = due
    while node > 1:
        due = min(due, event_queue[node ^ 1])
        node >>= 1
        event_queue[node] = due


def reschedule_all(state: State, event_queue: Array) -> None:
    """Bring the event queue up to date for every machine."""
    for m in range(len(state.machines)):
        reschedule(state, event_queue, m)


def reschedule_station(line: LineArrays, state: State, event_queue: Array, s: int) -> bool:
    """Update the event queue for station s, and return whether all its machines are working."""
    working = True
    for m in range(line.stations[s].first_machine, line.stations[s].end_machine):
        reschedule(state, event_queue, m)
        working &= state.machines[m].activity == WORKING
    return working


def first_event(state: State, event_queue: Array) -> tuple[int, int]:
    """Return the machine and the phase of the first of the earliest events.

    This walks the leaves that hold the earliest time from left to right. It stops at a FINISH,
    since no phase comes before that.
    """
    node = 1
    leaves = len(event_queue) // 2
    first, first_phase = NONE, CLOSE
    while True:
        while node < leaves:
            node = 2 * node + (event_queue[2 * node] > event_queue[1])
        phase = next_phase(state.machines[node - leaves], event_queue[1])
        if phase == FINISH:
            return node - leaves, phase
        if phase < first_phase:
            first, first_phase = node - leaves, phase
        # Climb to a left child whose right sibling also holds the earliest time.
        while node and (node & 1 or event_queue[node + 1] > event_queue[1]):
            node >>= 1
        if not node:
            return first, first_phase
        node += 1


def line_due(floor: Floor) -> float:
    """Return when the next event of the whole line is. Moving parts does not change that."""
    due = min(min(floor.review_due, floor.campaign_due), min(floor.segment_due, floor.order_due))
    return min(due, floor.delivery_due)


def take_next(line: LineArrays, state: State, event_queue: Array) -> None:
    """Take the first of the events that are due now."""
    floor = state.floor
    if event_queue[1] == floor.now:
        m, phase = first_event(state, event_queue)
        take_event(line, state, m, phase)
        reschedule(state, event_queue, m)
        if len(line.segments) > 1 and floor.at_decision:  # a crew may have gone on to a paused job
            reschedule_all(state, event_queue)
    elif floor.campaign_due == floor.now:
        change_campaign(line, floor)
    elif floor.segment_due == floor.now:
        next_segment(line, state)
        reschedule_all(state, event_queue)
    elif floor.order_due == floor.now:
        take_order(line, floor)
    elif floor.delivery_due == floor.now:
        take_deliveries(line, state)
    else:
        call_review(floor)


def move_parts(line: LineArrays, state: State, event_queue: Array) -> None:
    """Move parts as far as they can go, last station first, looking only near what changed.

    An order beyond the backlog is then lost, and the marks of change are cleared. Nothing happens
    while the line is closed. If a machine asks about a shared task, the rest of the moves wait, and
    their stations stay marked.
    """
    floor = state.floor
    if floor.last_touched < 0 or floor.closed:
        return
    lowest = floor.first_touched
    s = furthest_affected(line, state)
    while s >= lowest:
        affected = move_at(line, state, s)
        if affected == NOWHERE:
            s -= 1
            continue
        lowest = max(0, min(lowest, affected, floor.first_touched))
        if floor.asker != NONE:
            touch(floor, lowest)
            return
        is_busy = reschedule_station(line, state, event_queue, s) and state.stations[s].tasks > 0
        s = s - 1 if is_busy else next_with_tasks(line, state, s)
    lose_excess_order(line, floor)
    clear_touched(state)


def run_on(line: LineArrays, state: State, event_queue: Array) -> None:
    """Simulate to the next decision, to a machine that asks, or to the time `floor.stop`."""
    floor = state.floor
    if floor.now >= floor.stop or floor.asker != NONE:
        return
    for s in range(floor.first_touched, floor.last_touched + 1):
        reschedule_station(line, state, event_queue, s)
    while True:
        due = line_due(floor)
        if min(due, event_queue[1]) > floor.now:
            if floor.at_decision:
                return
            move_parts(line, state, event_queue)
            if floor.at_decision or floor.asker != NONE:  # a set-up or a part has begun
                return
            floor.now = min(event_queue[1], min(due, floor.stop))
            if floor.now == floor.stop:
                return
        take_next(line, state, event_queue)
