"""Failures, and the jobs that crews do."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, OVERHAUL, REPAIR, SERVICE
from assembly_sim.model.parameters import JobParameters, LineArrays
from assembly_sim.model.wear_laws import level_after
from assembly_sim.sim.core.dynamics.activity import (
    become_idle,
    is_station_down,
    schedule_wear,
    set_activity,
    settle,
    wear_clock,
)
from assembly_sim.sim.core.dynamics.calendar import next_review
from assembly_sim.sim.core.dynamics.control_variates import book_exposure
from assembly_sim.sim.core.dynamics.crews import leave_job, put_crew_on_job
from assembly_sim.sim.core.dynamics.draws import draw, whole_quanta
from assembly_sim.sim.core.dynamics.readings import (
    mend_belief,
    show_level,
    take_reading,
    update_beliefs,
)
from assembly_sim.sim.core.dynamics.spares import use_spare, want_spare
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.trace import trace_event
from assembly_sim.sim.core.dynamics.wear import (
    apply_imperfect_repair,
    apply_service,
    await_sudden_failure,
    begin_step,
    draw_life,
    next_alarm,
    next_change,
    next_level,
    renew,
    reset_after_wear,
    set_reminder,
)
from assembly_sim.sim.core.dynamics.work import go_down


def due_component(line: LineArrays, state: State, m: int) -> int:
    """Return the first component of machine m that has an event due, or else its last."""
    last = line.machines[m].end_component - 1
    for c in range(line.machines[m].first_component, last):
        clock = wear_clock(line.components[c], state.machines[m], state.floor.now)
        if next_alarm(state.components[c]) <= clock:
            return c
    return last


def take_wear_event(line: LineArrays, state: State, m: int) -> None:
    """Carry out the event that is due by a wear clock of machine m, and schedule the next.

    It is a step of wear, a shock, a sensor's reading, or a job of the practice falling due. Each
    may call for a decision. The machine's clocks must be up to date.
    """
    machine = state.machines[m]
    floor = state.floor
    c = due_component(line, state, m)
    parameters, component = line.components[c], state.components[c]
    clock = wear_clock(parameters, machine, floor.now)
    if component.remind_at <= clock:
        set_reminder(parameters, component, clock)
        floor.at_decision = True
    elif next_change(component) <= clock:
        take_step(line, state, c, clock)
    else:
        component.sense_at += parameters.sense_every
        take_reading(line, state, c, parameters.sensor_noise, False)
        floor.at_decision |= floor.free_crews > 0
    reset_after_wear(line, state, m)
    schedule_wear(machine, floor.now)


def take_step(line: LineArrays, state: State, c: int, clock: float) -> None:
    """Apply the wear step, shock or sudden failure that is due on component c.

    A failure takes the machine down, orders any spare and calls for a decision. A step calls for
    one if a crew is free, unless it is hidden: then it leaves no trace in what is known.
    """
    parameters = line.components[c]
    component = state.components[c]
    floor = state.floor
    level = next_level(parameters, component, clock)
    if level == component.level:
        return
    book_exposure(parameters, component, clock)
    failed = level == parameters.levels
    if failed:
        component.level_at_failure = component.level
        component.shown_at_failure = component.shown
    component.level = level
    trace_event(floor, "level", c, level, 0)
    if failed or not parameters.hidden:
        show_level(state, c, level, component.shown + 1)
        floor.at_decision |= failed or floor.free_crews > 0
    if not failed:
        begin_step(parameters, component, clock)
        return
    component.ledger.failures += 1
    go_down(line, state, parameters.machine)
    set_activity(state, parameters.machine, want_spare(line, state, c))
    if state.machines[parameters.machine].job != WAIT:  # an inspection that let it work on
        leave_job(line, state, parameters.machine)
    end_hold_if_down(line, state, parameters.station)


def start_job(line: LineArrays, state: State, j: int) -> None:
    """Carry out the legal maintenance action j: send a crew to that job, unless it is WAIT.

    It draws the job's time, books its cost, takes any spare, and stops the machine if the job needs
    that. If the whole station is then down for a planned job, the plan may change at once.
    """
    if j == WAIT:
        return
    job, floor = line.jobs[j], state.floor
    parameters, component = line.components[job.component], state.components[job.component]
    machine = state.machines[job.machine]
    state.jobs[j].ledger.started += 1
    time = whole_quanta(draw(job.actual_time, state.jobs[j].time_stream))
    longest = max(1.0, line.jobs[parameters.repair].time.mean, job.time.mean)
    if job.stops:
        component.ledger.job_control += (time - whole_quanta(job.actual_time.mean)) / longest
    machine.job = j
    machine.job_number = floor.ledger.decisions
    machine.job_left = time + book_surcharge(line, state, j)
    machine.job_worked = 0.0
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
    put_crew_on_job(line, state, job.machine)
    use_spare(line, state, job)
    if job.kind != REPAIR:
        end_hold_if_down(line, state, parameters.station)
    floor.crew_sent = True
    trace_event(floor, "job", job.component, job.kind, 0)


def book_surcharge(line: LineArrays, state: State, j: int) -> float:
    """Book what access and a window add to a job's cost, and return the time drawn for access.

    Access is the work of getting at a stopped machine. Its mean time is noted in `job_access`.
    """
    job, floor = line.jobs[j], state.floor
    parameters, machine = line.machines[job.machine], state.machines[job.machine]
    time = 0.0
    cost = 0.0
    machine.job_access = 0.0
    # A job that follows another on the machine at the same instant needs no access.
    if job.stops and machine.job_ended != floor.now:
        time = whole_quanta(draw(parameters.actual_access, machine.access_stream))
        cost = parameters.actual_access_cost
        machine.job_access = whole_quanta(parameters.access.mean)
    factor = 1.0 if job.kind == REPAIR else line.segments[floor.segment].cost_factor
    state.jobs[j].ledger.surcharge += cost * factor + job.actual_cost * (factor - 1)
    return time


def end_hold_if_down(line: LineArrays, state: State, s: int) -> None:
    """Let the plan change at once if station s is down, as it goes down or comes back up."""
    if is_station_down(line, state, s):
        state.floor.held_until = 0.0


def end_job(line: LineArrays, state: State, m: int) -> None:
    """End the job on machine m: apply its effect, free its crew and call for a decision."""
    machine, job = state.machines[m], line.jobs[state.machines[m].job]
    parameters, component = line.components[job.component], state.components[job.component]
    settle(machine, state.floor.now)
    clock = wear_clock(parameters, machine, state.floor.now)
    if job.kind == INSPECTION:
        take_reading(line, state, job.component, parameters.inspection_noise, True)
    else:
        apply_job_effect(line, state, job, clock)
    component.parts_looked = machine.ledger.operations
    component.looked_at = clock
    component.last_job = machine.job
    await_sudden_failure(parameters, component, job.actual_fault, clock)
    set_reminder(parameters, component, clock)
    reset_after_wear(line, state, m)
    if job.stops:
        machine.job_ended = state.floor.now
        end_hold_if_down(line, state, parameters.station)
        become_idle(state, parameters.station, m)
    schedule_wear(machine, state.floor.now)
    leave_job(line, state, m)
    state.floor.at_decision = True


def apply_job_effect(line: LineArrays, state: State, job: JobParameters, clock: float) -> None:
    """Remove the wear that a service, an overhaul or a repair removes as it ends.

    It also draws the component's next life, and updates what the plant knows of it.
    """
    c = job.component
    parameters, component = line.components[c], state.components[c]
    if parameters.hidden:
        mend_belief(line, state, c, job.kind)
    shown_after = 0  # of hidden wear, the level that the plant takes the job to leave
    if job.kind == SERVICE:
        shown_after = level_after(component.shown, parameters.restores)
        apply_service(parameters, component, clock)
    elif job.kind == REPAIR and parameters.actual.repair_restores < 1:
        shown_after = level_after(component.shown_at_failure, parameters.repair_restores)
        apply_imperfect_repair(parameters, component, clock)
    else:
        renew(component, clock)
    draw_life(parameters, component, clock)
    component.read_at = clock
    if job.kind != REPAIR:
        component.service_from = clock
    if job.kind != REPAIR or parameters.repair_restores == 1:
        component.parts_from = state.machines[job.machine].ledger.operations
    show_level(state, c, shown_after if parameters.hidden else component.level, 0)
    trace_event(state.floor, "level", c, component.level, 0)


def close_decision(line: LineArrays, state: State) -> None:
    """End a decision, age any beliefs up to now, and set the time of the next review.

    The agents are asked again at once if a job has started and another crew is free.
    """
    floor = state.floor
    floor.ledger.decisions += 1
    floor.at_decision = floor.crew_sent and floor.free_crews > 0
    floor.crew_sent = False
    if line.parameters.has_hidden:  # so that `observe_state` has little left to work out
        update_beliefs(line, state)
    floor.review_due = next_review(line, state)
