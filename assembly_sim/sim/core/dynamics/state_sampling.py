"""From what the plant knows to a full state: all that is hidden, drawn afresh.

Lives, job times and operation times are drawn given how long they have lasted. The plant does not
know its parts one by one, so they get models from the present mix, are spoiled as often as the
present wear upstream spoils them, and share their buffer's backlog equally.
"""

import math

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import CHANGEOVER, REWORK, SETUP, STOPPED, is_idle
from assembly_sim.model.beliefs import age_belief
from assembly_sim.model.parameters import NEVER, NONE, WORD, LineArrays
from assembly_sim.model.routes import first_common_station, on_one_branch
from assembly_sim.model.wear_laws import aged_rate
from assembly_sim.sim.core.decisions.known import FINISHED, NO_PART, KnownMachine, KnownState
from assembly_sim.sim.core.dynamics.activity import idle_activity, set_activity
from assembly_sim.sim.core.dynamics.draws import draw, draw_remaining, positive_quanta, uniform
from assembly_sim.sim.core.dynamics.moves import replan
from assembly_sim.sim.core.dynamics.parts import launch, send_on
from assembly_sim.sim.core.dynamics.start import start_running
from assembly_sim.sim.core.dynamics.state import MachineState, State, open_time
from assembly_sim.sim.core.dynamics.trace import trace_event
from assembly_sim.sim.core.dynamics.wear import (
    await_shock,
    await_sudden_failure,
    draw_life,
    reset_after_wear,
    set_reminder,
    wear_effects,
)
from assembly_sim.sim.core.dynamics.work import claim_tasks, is_work_on_part, mark_finished


def sample_state(line: LineArrays, known: KnownState, key: int, state: State) -> None:
    """Turn a prepared state into one that `known` describes, on the random streams of `key`.

    The state waits at a decision, and its ledger starts at zero.
    """
    floor, observed = state.floor, known.floor
    floor.now = floor.counted = floor.mix_since = observed.now
    floor.free_crews = observed.free_crews
    floor.base = observed.base
    floor.mix = observed.mix
    floor.orders = observed.orders
    floor.held_until = observed.now + observed.hold_left
    start_running(line, state, key)
    for machine in state.machines:
        machine.since = machine.idle_since = floor.now
    for model in range(len(line.models)):
        for t in range(line.models[model].tasks):
            if known.plan[model][t] != state.plan[model][t]:
                replan(line, state, model, t, known.plan[model][t])
    for c in range(len(state.components)):
        sample_component(line, known, state, c)
        for level in range(known.components[c].level + 1):
            state.reached[c][level] = known.reached[c][level]
        trace_event(floor, "level", c, state.components[c].level, 0)
    for k in range(len(line.spares)):
        sample_spare(line, known, state, k)
    sound = state.draft_loads  # borrowed, for the chance that a part reaches each station unspoiled
    for s in range(len(state.stations)):
        sound[s] = 1.0
    for s in range(len(state.stations)):
        leaving = sample_station(line, known, state, s, sound[s])
        if line.stations[s].next != NONE:
            sound[line.stations[s].next] *= leaving
    floor.first_touched, floor.last_touched = 0, len(state.stations) - 1


def sample_spare(line: LineArrays, known: KnownState, state: State, k: int) -> None:
    """Set the stock of spare k, and draw when each of its open orders is delivered."""
    parameters = line.spares[k]
    spare = state.spares[k]
    floor = state.floor
    spare.on_hand = known.spares[k].on_hand
    spare.wanted = known.spares[k].wanted
    spare.counted = floor.now
    for place in range(parameters.first_order, parameters.end_order):
        delivery, ordered = state.deliveries[place], known.ordered[place]
        if ordered < NEVER:
            rest = draw_remaining(
                parameters.actual_lead_time, spare.stream, 1.0, floor.now - ordered
            )
            delivery.ordered = ordered
            delivery.due = floor.now + max(1.0, rest)
            floor.delivery_due = min(floor.delivery_due, delivery.due)


def sample_level(line: LineArrays, known: KnownState, state: State, c: int) -> int:
    """Set the belief about the hidden component c, and return a level drawn from it.

    Where `known` gives no belief, it is that of a new component which has run for its `run_time`
    without a reading.
    """
    parameters = line.components[c]
    component = state.components[c]
    belief = state.beliefs[c]
    total = 0.0
    for level in range(parameters.levels):
        belief[level] = known.beliefs[c][level]
        total += belief[level]
    if not total:
        belief[0] = 1.0
        scratch = state.beliefs[len(state.components)]
        age_belief(parameters, component.wear_rate, belief, scratch, known.components[c].run_time)
    left = uniform(component.reading_stream)
    for level in range(parameters.levels):
        left -= belief[level]
        if left < 0:
            return level if component.shown < parameters.levels else parameters.levels
    return max(component.shown, parameters.levels - 1)


def sample_component(line: LineArrays, known: KnownState, state: State, c: int) -> None:
    """Set component c as it is known, and draw its future. Its wear clock then reads 0."""
    parameters = line.components[c]
    observed = known.components[c]
    component = state.components[c]
    component.level = observed.level
    component.services = observed.services
    component.jobs = observed.jobs
    component.wear_rate = aged_rate(parameters, observed.services)
    component.age_from = -observed.run_time
    component.parts_from = -observed.parts
    component.serviced = observed.serviced
    component.overhauled = observed.overhauled
    component.shown = observed.level
    component.inspected = observed.inspected
    component.read_at = -observed.since_reading
    component.looked_at = -observed.since_look
    component.parts_looked = -observed.parts_since_look
    component.last_job = observed.last_job
    component.service_from = -max(observed.run_since_service, observed.run_time)
    component.level_at_failure = component.shown_at_failure = observed.level_at_failure
    component.sense_at = min(observed.to_sensing or NEVER, parameters.sense_every)
    set_reminder(parameters, component, 0.0)
    if parameters.hidden:
        component.level = sample_level(line, known, state, c)
    component.base_age = observed.effective_age - component.wear_rate * observed.run_time
    if not parameters.wears:
        return
    await_shock(parameters, component, 0.0)
    if component.level < parameters.levels:
        last_tick = -(observed.run_time % parameters.tick) if parameters.tick else 0.0
        draw_life(parameters, component, last_tick)
        await_sudden_failure(parameters, component, line.jobs[observed.last_job].actual_fault, 0.0)


def sample_station(
    line: LineArrays, known: KnownState, state: State, s: int, sound: float
) -> float:
    """Draw the machines of station s and the parts in its buffer.

    `sound` is the chance that a part arrives unspoiled. Return the chance that one leaves so.
    """
    state.stations[s].variant = known.stations[s].variant
    first, end = line.stations[s].first_machine, line.stations[s].end_machine
    leaving = 0.0
    for m in range(first, end):
        spoil_chance = sample_machine(line, known.machines[m], state, m, sound)
        leaving += sound * (1 - spoil_chance)
    leaving = 1.0 if line.stations[s].reworks else leaving / (end - first)
    buffer, observed = state.buffers[s], known.buffers[s]
    for left in range(observed.parts, 0, -1):
        p = sample_part(line, state, s, True, leaving)
        behind = math.floor((observed.backlog - buffer.backlog) / left)
        match_work(line, state, s, p, line.work_by[state.parts[p].model][s] - behind)
        send_on(line, state, s, p)
    buffer.backlog = observed.backlog
    return leaving


def sample_machine(
    line: LineArrays, observed: KnownMachine, state: State, m: int, sound: float
) -> float:
    """Draw the part, the work and the job of machine m, and return its chance to spoil a part.

    `sound` is the chance that a part arrives unspoiled.
    """
    machine = state.machines[m]
    s = line.machines[m].station
    now = state.floor.now
    slowness, spoil_chance = wear_effects(line, state, m)
    if observed.content != NO_PART:
        finished = observed.content == FINISHED
        in_rework = observed.activity == REWORK
        if in_rework:
            sound = 0.0
        elif finished:
            sound = 1.0 if line.stations[s].reworks else sound * (1 - spoil_chance)
        machine.part = sample_part(line, state, s, finished or in_rework, sound)
        machine.model = state.parts[machine.part].model
        if finished:
            mark_finished(state, s, m)
        elif in_rework:
            sample_rework(line, observed, state, m)
        elif observed.setup_left:
            machine.stage = SETUP
            machine.setup_end = open_time(state.floor) + observed.setup_left
        else:
            chance = (
                spoil_chance if line.parameters.lot == 1 else 0.0
            )  # a lot is never spoiled whole
            machine.spoiling = uniform(machine.scrap_stream) < chance
            sample_operation(line, observed, state, m, slowness)
    if observed.activity == STOPPED:
        row = line.machines[m].first_stop
        machine.work_due = now + positive_quanta(
            draw(line.stops[row].lasts, state.stops[row].stream)
        )
    elif is_work_on_part(observed.activity):
        machine.work_due = now + machine.work_left
    elif observed.activity == SETUP:
        machine.work_due = now + observed.setup_left
    elif observed.activity == CHANGEOVER:
        machine.work_due = now + observed.changeover_left
    if observed.job != WAIT:
        sample_job(line, observed, state, machine)
    machine.job_ended = now if observed.visited else -NEVER
    machine.changeover_owed = observed.changeover_owed
    reset_after_wear(line, state, m)
    idle = idle_activity(state.floor, state.stations[s], machine)
    set_activity(state, m, idle if is_idle(observed.activity) else observed.activity)
    return spoil_chance


def sample_job(
    line: LineArrays, observed: KnownMachine, state: State, machine: MachineState
) -> None:
    """Draw what is left of a machine's job. Access is taken to come first and last its mean."""
    passed = observed.time_in_job - observed.job_access
    stream = state.jobs[observed.job].time_stream
    rest = draw_remaining(line.jobs[observed.job].actual_time, stream, 1.0, max(0.0, passed))
    machine.job = observed.job
    machine.job_access = observed.job_access
    machine.job_left = rest + max(0.0, -passed)
    machine.job_worked = observed.time_in_job
    # Jobs that start from now on have numbers from 0, and so count as later than this one.
    machine.job_number = -1 - observed.time_in_job
    machine.job_resumed = state.floor.now
    if not observed.paused:
        machine.job_due = state.floor.now + machine.job_left


def sample_operation(
    line: LineArrays, observed: KnownMachine, state: State, m: int, factor: float
) -> None:
    """Draw what is left of the operation on machine m, whose wear slows it by `factor`.

    The part's tasks at this station are marked as done.
    """
    machine, s = state.machines[m], line.machines[m].station
    time, machine.ideal_time = claim_tasks(line, state, s, machine.part)
    time = factor * (time or line.stations[s].home_load)  # its tasks may have left since it began
    rest = draw_remaining(
        line.stations[s].task_time, machine.time_stream, time, observed.time_on_part
    )
    machine.work_left = max(1.0, rest)
    machine.work_time = observed.time_on_part + machine.work_left


def sample_rework(line: LineArrays, observed: KnownMachine, state: State, m: int) -> None:
    """Draw what is left of the rework on machine m."""
    machine, time = state.machines[m], line.stations[line.machines[m].station].rework_time
    machine.stage = REWORK
    machine.work_left = max(
        1.0, draw_remaining(time, machine.rework_stream, 1.0, observed.time_on_part)
    )
    machine.work_time = observed.time_on_part + machine.work_left


def sample_part(line: LineArrays, state: State, s: int, finished: bool, sound: float) -> int:
    """Launch and return a part with the plan's tasks before station s, and at s if `finished`.

    `sound` is the chance that it is not spoiled. Its work is added to the work in process.
    """
    p = launch(line, state, s)
    part = state.parts[p]
    part.spoiled = uniform(state.floor.model_stream) > sound
    had = state.before[part.model][(s if finished else line.stations[s].previous) + 1]
    for word in range(len(had)):
        state.done[p][word] = had[word]
    for upstream in range(s + finished):
        if first_common_station(line, s, upstream) == s:
            part.work_had += state.ideal_loads[part.model][upstream]
    state.floor.work_in_process += part.work_had
    return p


def match_work(line: LineArrays, state: State, s: int, p: int, work: float) -> None:
    """Set the `work` that part p has had after station s, and mark whole tasks to about match.

    The line's work in process follows. Taking the latest tasks, or giving the earliest, respects
    precedence.
    """
    part, done = state.parts[p], state.done[p]
    count = line.models[part.model].tasks
    excess = part.work_had - work
    state.floor.work_in_process -= excess
    part.work_had = work
    giving = excess < 0
    if not excess:
        return
    for place in range(count):
        t = place if giving else count - 1 - place
        task = line.tasks[part.model][t]
        bit = 1 << (t % WORD)
        is_done = done[t // WORD] & bit != 0
        if giving == is_done or not on_one_branch(line, s, task.home):
            continue
        is_ineligible = task.first > s if giving else task.last <= s
        if is_ineligible or task.time > 2 * abs(excess):
            return
        done[t // WORD] ^= bit
        excess += task.time if giving else -task.time
