"""Which part may move where. The engines choose the order: last station first."""

from assembly_sim.model.activities import BLOCKED, is_idle
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.sim.core.dynamics.activity import become_idle
from assembly_sim.sim.core.dynamics.orders import may_launch
from assembly_sim.sim.core.dynamics.parts import dequeue, has_room, join_parts, launch, send_on
from assembly_sim.sim.core.dynamics.state import State, StationState
from assembly_sim.sim.core.dynamics.work import (
    load_part,
    resume_part,
    start_changeover,
    unload,
)

ENTRANCE = NONE
"""The source of a part that is yet to be launched."""
NOWHERE = -2
"""In place of a station, the answer that no part can come or move."""


def may_pass(line: LineArrays, state: State, p: int, s: int) -> bool:
    """Return whether stations after s may do every task that part p lacks."""
    needed, done = line.last_chance[state.parts[p].model][s], state.done[p]
    missing = 0
    for word in range(len(done)):
        missing |= needed[word] & ~done[word]
    return missing == 0


def source_for(line: LineArrays, state: State, b: int) -> int:
    """Return the station whose buffer or finished part is next to come through buffer b.

    That is b itself unless it is bypassed. It is ENTRANCE if a new part is next, and NOWHERE if no
    part can come.
    """
    source = b
    while source != ENTRANCE:
        station = state.stations[source]
        if state.buffers[source].parts or station.finished:
            return source if can_get_past(line, state, source, b) else NOWHERE
        if station.tasks:
            return NOWHERE
        source = line.stations[source].previous
    return ENTRANCE


def can_get_past(line: LineArrays, state: State, source: int, s: int) -> bool:
    """Return whether the next part from `source` may skip every station up to s."""
    if source in (ENTRANCE, s):  # bypassed stations at the start leave no task behind
        return True
    if state.buffers[source].parts:
        return may_pass(line, state, state.buffers[source].head, s)
    return may_pass(line, state, state.machines[first_finished(line, state, source)].part, s)


def first_finished(line: LineArrays, state: State, s: int) -> int:
    """Return the machine of station s that has held a finished part for longest."""
    first = line.stations[s].first_machine
    for m in range(first + 1, line.stations[s].end_machine):
        machine, earliest = state.machines[m], state.machines[first]
        if machine.finished and (not earliest.finished or machine.idle_since < earliest.idle_since):
            first = m
    return first


def take_finished(line: LineArrays, state: State, s: int) -> int:
    """Unload and return the finished part that has waited longest at station s.

    Its machine is no longer blocked.
    """
    m = first_finished(line, state, s)
    p = unload(state, s, m)
    if state.machines[m].activity == BLOCKED:
        become_idle(state, s, m)
    return p


def take_part(line: LineArrays, state: State, source: int, s: int) -> int:
    """Take and return the next part from `source`, for the branch of station s.

    From ENTRANCE a new part is launched, which on the main line uses up any waiting order.
    """
    if source == ENTRANCE:
        if state.floor.orders > 0 and not line.stations[s].branch:
            state.floor.orders -= 1
        return launch(line, state, s)
    if state.buffers[source].parts:
        return dequeue(line, state, source)
    return take_finished(line, state, source)


def next_with_tasks(line: LineArrays, state: State, s: int) -> int:
    """Return the first station after s that is not bypassed, or else the last station."""
    while line.stations[s].next != NONE:
        s = line.stations[s].next
        if state.stations[s].tasks:
            break
    return s


def furthest_affected(line: LineArrays, state: State) -> int:
    """Return the last station at which a part may be able to move, given those that changed."""
    furthest = state.floor.last_touched
    for s in range(state.floor.first_touched, furthest + 1):
        if state.buffers[s].parts <= line.stations[s].machines:  # or parts were waiting already
            furthest = max(furthest, next_with_tasks(line, state, s))
    return furthest


def move_at(line: LineArrays, state: State, s: int) -> int:
    """Make one move at station s, if any can be made.

    A move hands on a finished part, resumes work, starts a changeover or pulls in a part. Return
    the furthest station upstream that it affects, or ENTRANCE; or NOWHERE if no move can be made.
    """
    station = state.stations[s]
    if station.finished and has_room(line, state, s):
        send_on(line, state, s, take_finished(line, state, s))
        return s
    free = NONE  # the machine that has been free longest
    for m in range(line.stations[s].first_machine, line.stations[s].end_machine):
        machine = state.machines[m]
        if machine.finished or not is_idle(machine.activity):
            continue
        if machine.part != NONE:
            resume_part(line, state, s, m)
            return s
        if machine.changeover_owed:
            start_changeover(state, m)
            return s
        if free == NONE or machine.idle_since < state.machines[free].idle_since:
            free = m
    return NOWHERE if free == NONE and station.tasks else pull_part(line, state, s, free)


def waits_for_room(station: StationState) -> bool:
    """Return whether a free place in the buffer after the station could let a part move."""
    return station.finished > 0 or station.tasks == 0


def pull_part(line: LineArrays, state: State, s: int, free: int) -> int:
    """Bring the next part past station s if that is bypassed, or else into its `free` machine.

    A join also takes a part from each feeder. Return the furthest station upstream that this
    affects, or ENTRANCE; or NOWHERE if no part moves.
    """
    previous = line.stations[s].previous
    source = source_for(line, state, previous)
    if source == NOWHERE:
        return NOWHERE
    if source == ENTRANCE and not (line.stations[s].branch or may_launch(line, state.floor)):
        return NOWHERE
    passes = state.stations[s].tasks == 0 and can_get_past(line, state, source, s)
    if not (has_room(line, state, s) if passes else free != NONE):
        return NOWHERE
    frees_nothing = source == previous != ENTRANCE and not waits_for_room(state.stations[source])
    is_join = line.stations[s].first_feeder != NONE
    if is_join and not are_feeders_ready(line, state, s):
        return NOWHERE
    p = take_part(line, state, source, s)
    affected = s if frees_nothing else source
    if is_join:
        affected = min(affected, take_from_feeders(line, state, s, p))
    if passes:
        send_on(line, state, s, p)
    else:
        load_part(line, state, s, free, p)
    return affected


def are_feeders_ready(line: LineArrays, state: State, s: int) -> bool:
    """Return whether every feeder of the join s can supply a part now."""
    b = line.stations[s].first_feeder
    while b != NONE and source_for(line, state, b) != NOWHERE:
        b = line.stations[b].next_feeder
    return b == NONE


def take_from_feeders(line: LineArrays, state: State, s: int, p: int) -> int:
    """Build one part from each feeder of station s into part p.

    Return the furthest station upstream that one of them comes from, or ENTRANCE.
    """
    b, furthest = line.stations[s].first_feeder, s
    while b != NONE:
        source = source_for(line, state, b)
        join_parts(state, s, p, take_part(line, state, source, b))
        b = line.stations[b].next_feeder
        furthest = min(furthest, source)
    return furthest
