"""Failures, and the jobs that crews do."""

from assembly_sim.dynamics.activity import (
    become,
    become_idle,
    is_station_down,
    schedule_wear,
    wear_clock,
)
from assembly_sim.dynamics.calendar import next_review
from assembly_sim.dynamics.crews import share_crews, work_on_job
from assembly_sim.dynamics.draws import draw, whole
from assembly_sim.dynamics.luck import book_exposure
from assembly_sim.dynamics.state import State
from assembly_sim.dynamics.trace import note
from assembly_sim.dynamics.wear import (
    begin_step,
    draw_life,
    follow_wear,
    next_alarm,
    next_level,
    renew,
    restore,
)
from assembly_sim.dynamics.work import go_down
from assembly_sim.line.actions import WAIT
from assembly_sim.line.activities import OVERHAUL, REPAIR, SERVICE, WAITING
from assembly_sim.line.figures import NEVER, LineArrays


def mark_levels(state: State, c: int, first: int) -> None:
    """Record that the component reached its levels from `first` on at this instant."""
    level = state.components[c].level
    for reached in range(first, level + 1):
        state.reached[c][reached] = state.floor.now
    note(state.floor, "level", c, level, 0)


def due_component(line: LineArrays, state: State, m: int) -> int:
    """The first of the machine's components whose step, shock or reminder has come."""
    last = line.machines[m].end_component - 1
    for c in range(line.machines[m].first_component, last):
        run = wear_clock(line.components[c], state.machines[m], state.floor.now)
        if next_alarm(state.components[c]) <= run:
            return c
    return last


def wear_on(line: LineArrays, state: State, m: int) -> None:
    """Take the wear step, shock or reminder that is due on a settled machine."""
    machine, floor, c = state.machines[m], state.floor, due_component(line, state, m)
    figures, component = line.components[c], state.components[c]
    run = wear_clock(figures, machine, floor.now)
    old = new = component.level
    if component.remind_at <= run:
        component.remind_at, floor.asking = NEVER, True
    else:
        new = next_level(figures, component, run)
    if new != old:
        book_exposure(figures, component, run)
        component.level = new
        mark_levels(state, c, old + 1)
        if new == figures.levels:
            component.ledger.failures += 1
            go_down(line, state, m)
            become(state, m, WAITING)
            release_plan(line, state, figures.station)
        else:
            begin_step(figures, component, run)
        if new == figures.levels or floor.free_crews:
            floor.asking = True
    follow_wear(line, state, m)
    schedule_wear(machine, floor.now)


def start_job(line: LineArrays, state: State, j: int) -> None:
    """Carry out a legal maintenance action."""
    if j == WAIT:
        return
    job, floor = line.jobs[j], state.floor
    figures, component = line.components[job.component], state.components[job.component]
    machine = state.machines[job.machine]
    book_exposure(figures, component, wear_clock(figures, machine, floor.now))
    state.jobs[j].ledger.started += 1
    component.jobs += 1
    time = whole(draw(job.time, state.jobs[j].time_stream))
    longest = max(1.0, line.jobs[figures.repair].time.mean, job.time.mean)
    component.ledger.job_luck += (time - whole(job.time.mean)) / longest
    machine.job, machine.job_number = j, floor.ledger.decisions
    machine.job_left, machine.job_worked = time + pay_for_visit(line, state, j), 0.0
    if job.kind != REPAIR:
        component.serviced = floor.now
    if job.kind == OVERHAUL:
        component.overhauled = floor.now
    go_down(line, state, job.machine)
    work_on_job(line, state, job.machine)
    if job.kind != REPAIR:
        release_plan(line, state, figures.station)
    floor.crew_sent = True
    note(floor, "job", job.component, job.kind, 0)


def pay_for_visit(line: LineArrays, state: State, j: int) -> float:
    """Book what access and a window add to a job's cost, and return what they add to its time."""
    job, floor = line.jobs[j], state.floor
    figures, machine = line.machines[job.machine], state.machines[job.machine]
    time, cost, machine.job_access = 0.0, 0.0, 0.0
    if machine.job_ended != floor.now:
        time, cost = whole(draw(figures.access, machine.access_stream)), figures.access_cost
        machine.job_access = whole(figures.access.mean)
    factor = 1.0 if job.kind == REPAIR else line.spells[floor.spell].cost_factor
    state.jobs[j].ledger.surcharge += cost * factor + job.cost * (factor - 1)
    return time


def release_plan(line: LineArrays, state: State, s: int) -> None:
    """End the hold on the plan if station s is down: it has just gone so, or is about to be up."""
    if is_station_down(line, state, s):
        state.floor.held_until = 0.0


def end_job(line: LineArrays, state: State, m: int) -> None:
    machine = state.machines[m]
    c = line.jobs[machine.job].component
    figures, component = line.components[c], state.components[c]
    run = wear_clock(figures, machine, state.floor.now)
    if line.jobs[machine.job].kind == SERVICE:
        restore(figures, component, run)
    else:
        renew(component, run)
    draw_life(figures, component, run)
    component.parts_from, component.remind_at = (
        machine.ledger.operations,
        run + figures.remind_after,
    )
    mark_levels(state, c, 0)
    follow_wear(line, state, m)
    machine.job, machine.job_due, machine.job_ended = WAIT, NEVER, state.floor.now
    release_plan(line, state, figures.station)
    become_idle(state, figures.station, m)
    state.floor.free_crews += 1
    if len(line.spells) > 1:
        share_crews(line, state)
    state.floor.asking = True


def close_decision(line: LineArrays, state: State) -> None:
    """The agents are asked again at once if a job has started and another crew is free."""
    floor = state.floor
    floor.ledger.decisions += 1
    floor.asking = floor.crew_sent and floor.free_crews > 0
    floor.crew_sent = False
    floor.review_due = next_review(line, floor)
