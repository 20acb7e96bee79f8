"""Failures, and the jobs that crews do."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, OVERHAUL, REPAIR, SERVICE
from assembly_sim.model.parameters import JobParameters, LineArrays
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
from assembly_sim.sim.core.dynamics.control_variates import book_exposure
from assembly_sim.sim.core.dynamics.crews import leave_job, work_on_job
from assembly_sim.sim.core.dynamics.draws import draw, whole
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
    parameters, component = line.components[c], state.components[c]
    run = wear_clock(parameters, machine, floor.now)
    if component.remind_at <= run:
        set_reminder(parameters, component, run)
        floor.at_decision = True
    elif next_change(component) <= run:
        take_step(line, state, c, run)
    else:
        component.sense_at += parameters.sense_every
        take_reading(line, state, c, parameters.sensor_noise, False)
        floor.at_decision |= floor.free_crews > 0
    follow_wear(line, state, m)
    schedule_wear(machine, floor.now)


def take_step(line: LineArrays, state: State, c: int, run: float) -> None:
    """A step that is hidden calls for no decision, and leaves no trace in what is known."""
    parameters, component, floor = line.components[c], state.components[c], state.floor
    new = next_level(parameters, component, run)
    if new == component.level:
        return
    book_exposure(parameters, component, run)
    failed = new == parameters.levels
    if failed:
        component.level_at_failure, component.shown_at_failure = component.level, component.shown
    component.level = new
    note(floor, "level", c, new, 0)
    if failed or not parameters.hidden:
        show(state, c, new, component.shown + 1)
        floor.at_decision |= failed or floor.free_crews > 0
    if not failed:
        begin_step(parameters, component, run)
        return
    component.ledger.failures += 1
    go_down(line, state, parameters.machine)
    become(state, parameters.machine, want_spare(line, state, c))
    if state.machines[parameters.machine].job != WAIT:  # an inspection that let it work on
        leave_job(line, state, parameters.machine)
    release_plan(line, state, parameters.station)


def start_job(line: LineArrays, state: State, j: int) -> None:
    """Carry out a legal maintenance action."""
    if j == WAIT:
        return
    job, floor = line.jobs[j], state.floor
    parameters, component = line.components[job.component], state.components[job.component]
    machine = state.machines[job.machine]
    state.jobs[j].ledger.started += 1
    time = whole(draw(job.actual_time, state.jobs[j].time_stream))
    longest = max(1.0, line.jobs[parameters.repair].time.mean, job.time.mean)
    component.ledger.job_control += job.stops * (time - whole(job.actual_time.mean)) / longest
    machine.job, machine.job_number = j, floor.ledger.decisions
    machine.job_left, machine.job_worked = time + pay_for_visit(line, state, j), 0.0
    if job.kind == INSPECTION:
        component.inspected = floor.now
    else:
        book_exposure(parameters, component, wear_clock(parameters, machine, floor.now))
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
        release_plan(line, state, parameters.station)
    floor.crew_sent = True
    note(floor, "job", job.component, job.kind, 0)


def pay_for_visit(line: LineArrays, state: State, j: int) -> float:
    """Book what access and a window add to a job's cost, and return what they add to its time."""
    job, floor = line.jobs[j], state.floor
    parameters, machine = line.machines[job.machine], state.machines[job.machine]
    time, cost, machine.job_access = 0.0, 0.0, 0.0
    if job.stops and machine.job_ended != floor.now:
        time = whole(draw(parameters.actual_access, machine.access_stream))
        cost = parameters.actual_access_cost
        machine.job_access = whole(parameters.access.mean)
    factor = 1.0 if job.kind == REPAIR else line.segments[floor.segment].cost_factor
    state.jobs[j].ledger.surcharge += cost * factor + job.actual_cost * (factor - 1)
    return time


def release_plan(line: LineArrays, state: State, s: int) -> None:
    """End the hold on the plan if station s is down: it has just gone so, or is about to be up."""
    if is_station_down(line, state, s):
        state.floor.held_until = 0.0


def end_job(line: LineArrays, state: State, m: int) -> None:
    machine, job = state.machines[m], line.jobs[state.machines[m].job]
    parameters, component = line.components[job.component], state.components[job.component]
    settle(machine, state.floor.now)
    run = wear_clock(parameters, machine, state.floor.now)
    if job.kind == INSPECTION:
        take_reading(line, state, job.component, parameters.inspection_noise, True)
    else:
        mend(line, state, job, run)
    component.parts_looked, component.looked_at = machine.ledger.operations, run
    component.last_job = machine.job
    await_sudden_failure(parameters, component, job.actual_fault, run)
    set_reminder(parameters, component, run)
    follow_wear(line, state, m)
    if job.stops:
        machine.job_ended = state.floor.now
        release_plan(line, state, parameters.station)
        become_idle(state, parameters.station, m)
    schedule_wear(machine, state.floor.now)
    leave_job(line, state, m)
    state.floor.at_decision = True


def mend(line: LineArrays, state: State, job: JobParameters, run: float) -> None:
    """What a service, an overhaul or a repair does as it ends."""
    c = job.component
    parameters, component = line.components[c], state.components[c]
    if parameters.hidden:
        mend_belief(line, state, c, job.kind)
    kept = 0
    if job.kind == SERVICE:
        kept = level_after(component.shown, parameters.restores)
        restore(parameters, component, run)
    elif job.kind == REPAIR and parameters.actual.repair_restores < 1:
        kept = level_after(component.shown_at_failure, parameters.repair_restores)
        patch(parameters, component, run)
    else:
        renew(component, run)
    draw_life(parameters, component, run)
    component.read_at = run
    if job.kind != REPAIR:
        component.service_from = run
    if job.kind != REPAIR or parameters.repair_restores == 1:
        component.parts_from = state.machines[job.machine].ledger.operations
    show(state, c, kept if parameters.hidden else component.level, 0)
    note(state.floor, "level", c, component.level, 0)


def close_decision(line: LineArrays, state: State) -> None:
    """The agents are asked again at once if a job has started and another crew is free."""
    floor = state.floor
    floor.ledger.decisions += 1
    floor.at_decision = floor.crew_sent and floor.free_crews > 0
    floor.crew_sent = False
    if line.parameters.has_hidden:  # so that `observe_state` has little left to work out
        update_beliefs(line, state)
    floor.review_due = next_review(line, state)
