"""Which part may move where. The engines choose the order: last station first."""

from assembly_sim.dynamics.activity import become, idleness, is_idle
from assembly_sim.dynamics.parts import dequeue, has_room, launch, send_on
from assembly_sim.dynamics.state import BLOCKED, NONE, State
from assembly_sim.dynamics.work import release, resume_operation, start_changeover, start_operation
from assembly_sim.line.figures import LineArrays

ENTRANCE = -1
NOWHERE = -2


def may_pass(line: LineArrays, state: State, p: int, s: int) -> bool:
    """Whether stations after s may do every task that the part lacks."""
    needed, done = line.last_chance[state.parts[p].model][s], state.done[p]
    missing = 0
    for word in range(len(done)):
        missing |= needed[word] & ~done[word]
    return missing == 0


def source_for(state: State, s: int) -> int:
    """The station whose buffer or finished part is next in line for s, past any bypassed."""
    for source in range(s - 1, ENTRANCE, -1):
        station = state.stations[source]
        if station.queue or station.finished:
            return source
        if station.tasks:
            return NOWHERE
    return ENTRANCE


def can_get_past(line: LineArrays, state: State, source: int, s: int) -> bool:
    """Whether the next part from `source` may skip every station up to s."""
    if source in (ENTRANCE, s):  # bypassed stations at the start leave no task behind
        return True
    station = state.stations[source]
    return may_pass(line, state, station.head if station.queue else station.part, s)


def take_finished(line: LineArrays, state: State, s: int) -> int:
    station = state.stations[s]
    p = release(station)
    if station.activity == BLOCKED:
        become(line, state, s, idleness(station))
    return p


def take(line: LineArrays, state: State, source: int) -> int:
    if source == ENTRANCE:
        return launch(line, state)
    if state.stations[source].queue:
        return dequeue(line, state, source)
    return take_finished(line, state, source)


def next_staffed(state: State, s: int) -> int:
    """The furthest station that a part leaving s can reach at once."""
    last = len(state.stations) - 1
    s = min(s + 1, last)
    while s < last and not state.stations[s].tasks:
        s += 1
    return s


def move_at(line: LineArrays, state: State, s: int) -> int:
    """Make one move at station s, if any can be made.

    Returns the furthest station upstream that it affects (or ENTRANCE), else NOWHERE.
    """
    station = state.stations[s]
    if station.finished and has_room(line, state, s):
        send_on(line, state, s, take_finished(line, state, s))
        return s
    ready = is_idle(station) and not station.finished
    if ready and station.part != NONE:
        resume_operation(line, state, s)
        return s
    if ready and station.changeover_owed:
        start_changeover(line, state, s)
        return s
    bypassed = station.tasks == 0
    if not (ready or bypassed):
        return NOWHERE
    source = source_for(state, s)
    if source == NOWHERE or not can_get_past(line, state, source, s - 1):
        return NOWHERE
    passes = bypassed and can_get_past(line, state, source, s)
    if not (has_room(line, state, s) if passes else ready):
        return NOWHERE
    p = take(line, state, source)
    if passes:
        send_on(line, state, s, p)
    else:
        start_operation(line, state, s, p)
    return source
