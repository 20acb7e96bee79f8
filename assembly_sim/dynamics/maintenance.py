"""Failures, and the jobs that crews do."""

from assembly_sim.dynamics.activity import become_idle, schedule_wear, settle, wear_clock
from assembly_sim.dynamics.draws import draw, whole
from assembly_sim.dynamics.luck import book_exposure
from assembly_sim.dynamics.state import State, touch
from assembly_sim.dynamics.trace import note
from assembly_sim.dynamics.wear import (
    begin_step,
    draw_life,
    follow_wear,
    next_level,
    renew,
    restore,
)
from assembly_sim.dynamics.work import go_down
from assembly_sim.line.actions import WAIT
from assembly_sim.line.activities import SERVICE, WAITING
from assembly_sim.line.figures import NEVER, LineArrays


def mark_levels(state: State, c: int, first: int) -> None:
    """Record that the component reached its levels from `first` on at this instant."""
    level = state.components[c].level
    for reached in range(first, level + 1):
        state.reached[c][reached] = state.floor.now
    note(state.floor, "level", c, level, 0)


def due_component(line: LineArrays, state: State, m: int) -> int:
    """The first of the machine's components whose step or shock has come."""
    last = line.machines[m].end_component - 1
    for c in range(line.machines[m].first_component, last):
        run = wear_clock(line.components[c], state.machines[m], state.floor.now)
        if min(state.components[c].step_at, state.components[c].shock_at) <= run:
            return c
    return last


def wear_on(line: LineArrays, state: State, m: int) -> None:
    """Take the wear step or shock that is due on a machine."""
    machine, floor, c = state.machines[m], state.floor, due_component(line, state, m)
    figures, component = line.components[c], state.components[c]
    settle(machine, floor.now)
    run = wear_clock(figures, machine, floor.now)
    old, new = component.level, next_level(figures, component, run)
    if new != old:
        book_exposure(figures, component, run)
        component.level = new
        mark_levels(state, c, old + 1)
        if new == figures.levels:
            component.ledger.failures += 1
            go_down(line, state, m, WAITING)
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
    go_down(line, state, job.machine, job.kind)
    machine.job, machine.job_started, machine.job_due = j, floor.now, floor.now + time
    floor.free_crews -= 1
    floor.crew_sent = True
    touch(floor, figures.station)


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
    mark_levels(state, c, 0)
    follow_wear(line, state, m)
    machine.job, machine.job_due = WAIT, NEVER
    become_idle(state, figures.station, m)
    state.floor.free_crews += 1
    state.floor.asking = True


def close_decision(line: LineArrays, state: State) -> None:
    """The agents are asked again at once if a job has started and another crew is free."""
    floor = state.floor
    floor.ledger.decisions += 1
    floor.asking = floor.crew_sent and floor.free_crews > 0
    floor.crew_sent = False
    floor.review_due = floor.now + line.figures.review_interval
