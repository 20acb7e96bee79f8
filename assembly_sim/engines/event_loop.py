"""The compiled twin's event loop, for one replication.

The agenda is a tournament tree: leaf `len(agenda) // 2 + s` is station s's next due time, and each
node above is the earlier of its two children.
"""

from assembly_sim.dynamics.flow import NOWHERE, move_at, next_staffed
from assembly_sim.dynamics.maintenance import end_job, wear_on
from assembly_sim.dynamics.parts import change_campaign
from assembly_sim.dynamics.state import NEVER, WORKING, State, touch, untouch
from assembly_sim.dynamics.work import finish_work
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table


def reschedule(state: State, agenda: Table, s: int) -> None:
    station = state.stations[s]
    due = min(station.work_due, station.job_due, station.wear_due)
    node = len(agenda) // 2 + s
    agenda[node] = due
    while node > 1:
        due = min(due, agenda[node ^ 1])
        node >>= 1
        agenda[node] = due


def earliest_station(agenda: Table) -> int:
    node, leaves = 1, len(agenda) // 2
    while node < leaves:
        node = 2 * node + (agenda[2 * node] > agenda[1])
    return node - leaves


def next_due(state: State, agenda: Table) -> float:
    return min(agenda[1], state.floor.review_due, state.floor.campaign_due)


def take_event(line: LineArrays, state: State, agenda: Table) -> None:
    """Take something that is due now. Before a decision, stations do not affect each other."""
    floor = state.floor
    if agenda[1] == floor.now:
        s = earliest_station(agenda)
        station = state.stations[s]
        if station.work_due == floor.now:
            finish_work(line, state, s)
        elif station.job_due == floor.now:
            end_job(line, state, s)
        else:
            wear_on(line, state, s)
        touch(floor, s)
        reschedule(state, agenda, s)
    elif floor.campaign_due == floor.now:
        change_campaign(line, floor)
    else:
        floor.asking, floor.review_due = True, NEVER


def move_parts(line: LineArrays, state: State, agenda: Table) -> None:
    """Move parts as far as they can go, last station first, looking only near what changed."""
    floor = state.floor
    if floor.last_touched < 0:
        return
    lowest, s = floor.first_touched, next_staffed(state, floor.last_touched)
    while s >= lowest:
        affected = move_at(line, state, s)
        if affected == NOWHERE:
            s -= 1
            continue
        lowest = max(0, min(lowest, affected))
        reschedule(state, agenda, s)
        station = state.stations[s]
        s = s - 1 if station.activity == WORKING and station.tasks else next_staffed(state, s)
    untouch(state)


def run_on(line: LineArrays, state: State, agenda: Table) -> None:
    """Simulate to the next decision, or to the stop."""
    floor = state.floor
    if floor.now >= floor.stop:
        return
    for s in range(floor.first_touched, floor.last_touched + 1):
        reschedule(state, agenda, s)
    while True:
        if next_due(state, agenda) > floor.now:
            if floor.asking:
                return
            move_parts(line, state, agenda)
            floor.now = min(next_due(state, agenda), floor.stop)
            if floor.now == floor.stop:
                return
        take_event(line, state, agenda)
