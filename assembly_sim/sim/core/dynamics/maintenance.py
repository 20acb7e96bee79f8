"""Failures, and the jobs that crews do."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, OVERHAUL, REPAIR, SERVICE
from assembly_sim.model.figures import JobFigures, LineArrays
from assembly_sim.model.wear_laws import level_after
from assembly_sim.sim.core.dynamics.activity import (
    become,
    become_idle,
    is_station_down,
    schedule_wear,
    settle,
    wear_clock,
)
from assembly_sim.sim.core.dynamics.calendar import next_review
from assembly_sim.sim.core.dynamics.crews import leave_job, work_on_job
from assembly_sim.sim.core.dynamics.draws import draw, whole
from assembly_sim.sim.core.dynamics.luck import book_exposure
from assembly_sim.sim.core.dynamics.readings import mend_belief, show, take_reading, update_beliefs
from assembly_sim.sim.core.dynamics.spares import use_spare, want_spare
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.trace import note
from assembly_sim.sim.core.dynamics.wear import (
    await_sudden_failure,
    begin_step,
    draw_life,
    follow_wear,
    next_alarm,
    next_change,
    next_level,
    patch,
    renew,
    restore,
    set_reminder,
)
from assembly_sim.sim.core.dynamics.work import go_down


def due_component(line: LineArrays, state: State, m: int) -> int:
    """The first of the machine's components whose step, shock or reminder has come."""
    last = line.machines[m].end_component - 1
    for c in range(line.machines[m].first_component, last):
        run = wear_clock(line.components[c], state.machines[m], state.floor.now)
        if next_alarm(state.components[c]) <= run:
            return c
    return last


def wear_on(line: LineArrays, state: State, m: int) -> None:
    """Take the reminder, wear step, shock or reading that is due on a settled machine."""
    machine, floor, c = state.machines[m], state.floor, due_component(line, state, m)
    figures, component = line.components[c], state.components[c]
    run = wear_clock(figures, machine, floor.now)
    if component.remind_at <= run:
        set_reminder(figures, component, run)
        floor.asking = True
    elif next_change(component) <= run:
        take_step(line, state, c, run)
    else:
        component.sense_at += figures.sense_every
        take_reading(line, state, c, figures.sensor_noise, False)
        floor.asking |= floor.free_crews > 0
    follow_wear(line, state, m)
    schedule_wear(machine, floor.now)


def take_step(line: LineArrays, state: State, c: int, run: float) -> None:
    """A step that is hidden calls for no decision, and leaves no trace in what is known."""
    figures, component, floor = line.components[c], state.components[c], state.floor
    new = next_level(figures, component, run)
    if new == component.level:
        return
    book_exposure(figures, component, run)
    failed = new == figures.levels
    if failed:
        component.level_at_failure, component.shown_at_failure = component.level, component.shown
    component.level = new
    note(floor, "level", c, new, 0)
    if failed or not figures.hidden:
        show(state, c, new, component.shown + 1)
        floor.asking |= failed or floor.free_crews > 0
    if not failed:
        begin_step(figures, component, run)
        return
    component.ledger.failures += 1
    go_down(line, state, figures.machine)
    become(state, figures.machine, want_spare(line, state, c))
    if state.machines[figures.machine].job != WAIT:  # an inspection that let it work on
        leave_job(line, state, figures.machine)
    release_plan(line, state, figures.station)


def start_job(line: LineArrays, state: State, j: int) -> None:
    """Carry out a legal maintenance action."""
    if j == WAIT:
        return
    job, floor = line.jobs[j], state.floor
    figures, component = line.components[job.component], state.components[job.component]
    machine = state.machines[job.machine]
    state.jobs[j].ledger.started += 1
    time = whole(draw(job.actual_time, state.jobs[j].time_stream))
    longest = max(1.0, line.jobs[figures.repair].time.mean, job.time.mean)
    component.ledger.job_luck += job.stops * (time - whole(job.actual_time.mean)) / longest
    machine.job, machine.job_number = j, floor.ledger.decisions
    machine.job_left, machine.job_worked = time + pay_for_visit(line, state, j), 0.0
    if job.kind == INSPECTION:
        component.inspected = floor.now
    else:
        book_exposure(figures, component, wear_clock(figures, machine, floor.now))
        component.jobs += 1
    if job.kind in (SERVICE, OVERHAUL):
        component.serviced = floor.now
    if job.kind == OVERHAUL:
        component.overhauled = floor.now
    if job.stops:
        go_down(line, state, job.machine)
    work_on_job(line, state, job.machine)
    use_spare(line, state, job)
    if job.kind != REPAIR:
        release_plan(line, state, figures.station)
    floor.crew_sent = True
    note(floor, "job", job.component, job.kind, 0)


def pay_for_visit(line: LineArrays, state: State, j: int) -> float:
    """Book what access and a window add to a job's cost, and return what they add to its time."""
    job, floor = line.jobs[j], state.floor
    figures, machine = line.machines[job.machine], state.machines[job.machine]
    time, cost, machine.job_access = 0.0, 0.0, 0.0
    if job.stops and machine.job_ended != floor.now:
        time = whole(draw(figures.actual_access, machine.access_stream))
        cost = figures.actual_access_cost
        machine.job_access = whole(figures.access.mean)
    factor = 1.0 if job.kind == REPAIR else line.spells[floor.spell].cost_factor
    state.jobs[j].ledger.surcharge += cost * factor + job.actual_cost * (factor - 1)
    return time


def release_plan(line: LineArrays, state: State, s: int) -> None:
    """End the hold on the plan if station s is down: it has just gone so, or is about to be up."""
    if is_station_down(line, state, s):
        state.floor.held_until = 0.0


def end_job(line: LineArrays, state: State, m: int) -> None:
    machine, job = state.machines[m], line.jobs[state.machines[m].job]
    figures, component = line.components[job.component], state.components[job.component]
    settle(machine, state.floor.now)
    run = wear_clock(figures, machine, state.floor.now)
    if job.kind == INSPECTION:
        take_reading(line, state, job.component, figures.inspection_noise, True)
    else:
        mend(line, state, job, run)
    component.parts_looked, component.looked_at = machine.ledger.operations, run
    component.last_job = machine.job
    await_sudden_failure(figures, component, job.actual_fault, run)
    set_reminder(figures, component, run)
    follow_wear(line, state, m)
    if job.stops:
        machine.job_ended = state.floor.now
        release_plan(line, state, figures.station)
        become_idle(state, figures.station, m)
    schedule_wear(machine, state.floor.now)
    leave_job(line, state, m)
    state.floor.asking = True


def mend(line: LineArrays, state: State, job: JobFigures, run: float) -> None:
    """What a service, an overhaul or a repair does as it ends."""
    c = job.component
    figures, component = line.components[c], state.components[c]
    if figures.hidden:
        mend_belief(line, state, c, job.kind)
    kept = 0
    if job.kind == SERVICE:
        kept = level_after(component.shown, figures.restores)
        restore(figures, component, run)
    elif job.kind == REPAIR and figures.actual.repair_restores < 1:
        kept = level_after(component.shown_at_failure, figures.repair_restores)
        patch(figures, component, run)
    else:
        renew(component, run)
    draw_life(figures, component, run)
    component.read_at = run
    if job.kind != REPAIR:
        component.service_from = run
    if job.kind != REPAIR or figures.repair_restores == 1:
        component.parts_from = state.machines[job.machine].ledger.operations
    show(state, c, kept if figures.hidden else component.level, 0)
    note(state.floor, "level", c, component.level, 0)


def close_decision(line: LineArrays, state: State) -> None:
    """The agents are asked again at once if a job has started and another crew is free."""
    floor = state.floor
    floor.ledger.decisions += 1
    floor.asking = floor.crew_sent and floor.free_crews > 0
    floor.crew_sent = False
    if line.figures.has_hidden:  # so that `know` has little left to work out
        update_beliefs(line, state)
    floor.review_due = next_review(line, state)
