"""Failures, and the jobs that crews do.

Action 0 waits, 1 + s services or repairs station s, and 1 + S + s overhauls it.
"""

from assembly_sim.dynamics.activity import become, idleness, schedule_wear, settle
from assembly_sim.dynamics.draws import draw, whole
from assembly_sim.dynamics.luck import book_exposure
from assembly_sim.dynamics.state import (
    NEVER,
    OVERHAUL,
    REPAIR,
    SERVICE,
    WAITING,
    State,
    is_down,
    touch,
)
from assembly_sim.dynamics.trace import note
from assembly_sim.dynamics.wear import (
    begin_life,
    begin_step,
    is_worn,
    next_level,
    renew,
    restore,
)
from assembly_sim.dynamics.work import interrupt_work
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table

WAIT = 0


def job_count(line: LineArrays) -> int:
    """The number of maintenance actions."""
    return 1 + len(line.stations) * (2 if line.figures.has_overhaul else 1)


def mark_levels(state: State, s: int, first: int) -> None:
    """Record that the station reached its levels from `first` on at this instant."""
    level = state.stations[s].level
    for reached in range(first, level + 1):
        state.reached[s][reached] = state.floor.now
    note(state.floor, "level", s, level, 0)


def wear_on(line: LineArrays, state: State, s: int) -> None:
    """Take the wear step or shock that is due."""
    figures, station, floor = line.stations[s], state.stations[s], state.floor
    settle(figures, station, floor.now)
    old, new = station.level, next_level(figures, station, floor.now)
    if new != old:
        book_exposure(figures, station)
        station.level = new
        mark_levels(state, s, old + 1)
        if new == figures.levels:
            station.ledger.failures += 1
            interrupt_work(line, state, s)
            become(line, state, s, WAITING)
        else:
            begin_step(figures, station)
        if new == figures.levels or floor.free_crews:
            floor.asking = True
    schedule_wear(figures, station, floor.now)


def can_take_job(line: LineArrays, state: State, s: int, overhaul: bool) -> bool:
    """Whether a free crew may go to station s."""
    figures, station = line.stations[s], state.stations[s]
    if is_down(station):
        return station.activity == WAITING and not overhaul
    offered = figures.overhaul.offered if overhaul else figures.service.offered
    return offered and is_worn(figures, station, state.floor.now)


def mark_legal_jobs(line: LineArrays, state: State, legal: Table) -> None:
    count, free = len(state.stations), state.floor.free_crews > 0
    legal[WAIT] = True
    for s in range(count):
        legal[1 + s] = free and can_take_job(line, state, s, False)
        if line.figures.has_overhaul:
            legal[1 + count + s] = free and can_take_job(line, state, s, True)
        if free and state.stations[s].activity == WAITING:
            legal[WAIT] = False


def start_job(line: LineArrays, state: State, action: int) -> None:
    """Carry out a legal maintenance action."""
    if action == WAIT:
        return
    count = len(state.stations)
    s = (action - 1) % count
    figures, station, floor = line.stations[s], state.stations[s], state.floor
    settle(figures, station, floor.now)
    book_exposure(figures, station)
    if station.activity == WAITING:
        activity, job, stream = REPAIR, figures.repair, station.repair_stream
        station.ledger.repairs += 1
    elif action > count:
        activity, job, stream = OVERHAUL, figures.overhaul, station.overhaul_stream
        station.ledger.overhauls += 1
    else:
        activity, job, stream = SERVICE, figures.service, station.service_stream
        station.ledger.services += 1
    time, longest = whole(draw(job.time, stream)), max(figures.repair.time.mean, job.time.mean)
    station.ledger.job_luck += (time - whole(job.time.mean)) / max(1.0, longest)
    interrupt_work(line, state, s)
    become(line, state, s, activity)
    station.job_started = floor.now
    station.job_due = floor.now + time
    floor.free_crews -= 1
    floor.job_started = True
    touch(floor, s)


def end_job(line: LineArrays, state: State, s: int) -> None:
    figures, station = line.stations[s], state.stations[s]
    if station.activity == SERVICE:
        restore(figures, station)
    else:
        renew(station)
    begin_life(figures, station)
    mark_levels(state, s, 0)
    station.job_due = NEVER
    become(line, state, s, idleness(station))
    state.floor.free_crews += 1
    state.floor.asking = True
