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
from assembly_sim.model.routes import meeting, on_one_branch
from assembly_sim.model.wear_laws import aged_rate
from assembly_sim.sim.core.decisions.known import FINISHED, NO_PART, KnownMachine, KnownState
from assembly_sim.sim.core.dynamics.activity import become, idleness
from assembly_sim.sim.core.dynamics.draws import draw, draw_rest, lasting, uniform
from assembly_sim.sim.core.dynamics.moves import replan
from assembly_sim.sim.core.dynamics.parts import launch, send_on
from assembly_sim.sim.core.dynamics.start import start_running
from assembly_sim.sim.core.dynamics.state import MachineState, State, open_time
from assembly_sim.sim.core.dynamics.trace import note
from assembly_sim.sim.core.dynamics.wear import (
    await_shock,
    await_sudden_failure,
    draw_life,
    follow_wear,
    set_reminder,
    wear_effects,
)
from assembly_sim.sim.core.dynamics.work import claim_tasks, has_worked, mark_finished


def sample_state(line: LineArrays, known: KnownState, key: int, state: State) -> None:
    """Turn a prepared state into one that `known` describes, on the random streams of `key`.

    It waits at a decision, and its ledger starts at zero.
    """
    floor, seen = state.floor, known.floor
    floor.now = floor.counted = floor.mix_since = seen.now
    floor.free_crews, floor.base, floor.mix = seen.free_crews, seen.base, seen.mix
    floor.orders, floor.held_until = seen.orders, seen.now + seen.hold_left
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
        note(floor, "level", c, state.components[c].level, 0)
    for k in range(len(line.spares)):
        sample_spare(line, known, state, k)
    sound = state.draft_loads  # as room for the chance that a part reaches each station unspoiled
    for s in range(len(state.stations)):
        sound[s] = 1.0
    for s in range(len(state.stations)):
        leaving = sample_station(line, known, state, s, sound[s])
        if line.stations[s].next != NONE:
            sound[line.stations[s].next] *= leaving
    floor.first_touched, floor.last_touched = 0, len(state.stations) - 1


def sample_spare(line: LineArrays, known: KnownState, state: State, k: int) -> None:
    parameters, spare, floor = line.spares[k], state.spares[k], state.floor
    spare.on_hand, spare.wanted, spare.counted = (
        known.spares[k].on_hand,
        known.spares[k].wanted,
        floor.now,
    )
    for place in range(parameters.first_order, parameters.end_order):
        delivery, ordered = state.deliveries[place], known.ordered[place]
        if ordered < NEVER:
            rest = draw_rest(parameters.actual_lead_time, spare.stream, 1.0, floor.now - ordered)
            delivery.ordered, delivery.due = ordered, floor.now + max(1.0, rest)
            floor.delivery_due = min(floor.delivery_due, delivery.due)


def sample_level(line: LineArrays, known: KnownState, state: State, c: int) -> int:
    """Of hidden wear. Where no belief is given, it is that of a new one, unread since."""
    parameters, component, belief, total = (
        line.components[c],
        state.components[c],
        state.beliefs[c],
        0.0,
    )
    for level in range(parameters.levels):
        belief[level] = known.beliefs[c][level]
        total += belief[level]
    if not total:
        belief[0], room = 1.0, state.beliefs[len(state.components)]
        age_belief(parameters, component.wear_rate, belief, room, known.components[c].run_time)
    left = uniform(component.reading_stream)
    for level in range(parameters.levels):
        left -= belief[level]
        if left < 0:
            return level if component.shown < parameters.levels else parameters.levels
    return max(component.shown, parameters.levels - 1)


def sample_component(line: LineArrays, known: KnownState, state: State, c: int) -> None:
    """Its wear clock reads 0."""
    parameters, seen, component = line.components[c], known.components[c], state.components[c]
    component.level, component.services, component.jobs = seen.level, seen.services, seen.jobs
    component.wear_rate = aged_rate(parameters, seen.services)
    component.age_from, component.parts_from = -seen.run_time, -seen.parts
    component.serviced, component.overhauled = seen.serviced, seen.overhauled
    component.shown, component.inspected = seen.level, seen.inspected
    component.read_at, component.looked_at = -seen.since_reading, -seen.since_look
    component.parts_looked, component.last_job = -seen.parts_since_look, seen.last_job
    component.service_from = -max(seen.run_since_service, seen.run_time)
    component.level_at_failure = component.shown_at_failure = seen.level_at_failure
    component.sense_at = min(seen.to_sensing or NEVER, parameters.sense_every)
    set_reminder(parameters, component, 0.0)
    if parameters.hidden:
        component.level = sample_level(line, known, state, c)
    component.base_age = seen.effective_age - component.wear_rate * seen.run_time
    if not parameters.wears:
        return
    await_shock(parameters, component, 0.0)
    if component.level < parameters.levels:
        draw_life(
            parameters, component, -(seen.run_time % parameters.tick) if parameters.tick else 0.0
        )
        await_sudden_failure(parameters, component, line.jobs[seen.last_job].actual_fault, 0.0)


def sample_station(
    line: LineArrays, known: KnownState, state: State, s: int, sound: float
) -> float:
    """`sound` is the chance that a part arrives unspoiled. Returns that of one that leaves."""
    state.stations[s].variant = known.stations[s].variant
    first, end, leaving = line.stations[s].first_machine, line.stations[s].end_machine, 0.0
    for m in range(first, end):
        leaving += sound * (1 - sample_machine(line, known.machines[m], state, m, sound))
    leaving = 1.0 if line.stations[s].reworks else leaving / (end - first)
    buffer, seen = state.buffers[s], known.buffers[s]
    for left in range(seen.parts, 0, -1):
        p = sample_part(line, state, s, True, leaving)
        behind = math.floor((seen.backlog - buffer.backlog) / left)
        match_work(line, state, s, p, line.work_by[state.parts[p].model][s] - behind)
        send_on(line, state, s, p)
    buffer.backlog = seen.backlog
    return leaving


def sample_machine(
    line: LineArrays, seen: KnownMachine, state: State, m: int, sound: float
) -> float:
    """Returns the chance that it spoils a part."""
    machine, s, now = state.machines[m], line.machines[m].station, state.floor.now
    factor, chance = wear_effects(line, state, m)
    if seen.content != NO_PART:
        finished, mending = seen.content == FINISHED, seen.activity == REWORK
        sound = 1.0 if finished and line.stations[s].reworks else sound * (1 - finished * chance)
        machine.part = sample_part(line, state, s, finished or mending, sound * (not mending))
        machine.model = state.parts[machine.part].model
        if finished:
            mark_finished(state, s, m)
        elif mending:
            sample_rework(line, seen, state, m)
        elif seen.setup_left:
            machine.stage, machine.setup_end = SETUP, open_time(state.floor) + seen.setup_left
        else:
            machine.spoiling = uniform(machine.scrap_stream) < chance * (line.parameters.lot == 1)
            sample_operation(line, seen, state, m, factor)
    if seen.activity == STOPPED:
        row = line.machines[m].first_stop
        machine.work_due = now + lasting(draw(line.stops[row].lasts, state.stops[row].stream))
    elif has_worked(seen.activity):
        machine.work_due = now + machine.work_left
    elif seen.activity == SETUP:
        machine.work_due = now + seen.setup_left
    elif seen.activity == CHANGEOVER:
        machine.work_due = now + seen.changeover_left
    if seen.job != WAIT:
        sample_job(line, seen, state, machine)
    machine.job_ended = now if seen.visited else -NEVER
    machine.changeover_owed = seen.changeover_owed
    follow_wear(line, state, m)
    why = idleness(state.floor, state.stations[s], machine)
    become(state, m, why if is_idle(seen.activity) else seen.activity)
    return chance


def sample_job(line: LineArrays, seen: KnownMachine, state: State, machine: MachineState) -> None:
    """Access is taken to come first, and to last its mean time."""
    passed, stream = seen.time_in_job - seen.job_access, state.jobs[seen.job].time_stream
    rest = draw_rest(line.jobs[seen.job].actual_time, stream, 1.0, max(0.0, passed))
    machine.job, machine.job_access = seen.job, seen.job_access
    machine.job_left, machine.job_worked = rest + max(0.0, -passed), seen.time_in_job
    machine.job_number, machine.job_resumed = -1 - seen.time_in_job, state.floor.now
    if not seen.paused:
        machine.job_due = state.floor.now + machine.job_left


def sample_operation(
    line: LineArrays, seen: KnownMachine, state: State, m: int, factor: float
) -> None:
    machine, s = state.machines[m], line.machines[m].station
    time, machine.ideal_time = claim_tasks(line, state, s, machine.part)
    time = factor * (time or line.stations[s].home_load)  # its tasks may have left since it began
    rest = draw_rest(line.stations[s].task_time, machine.time_stream, time, seen.time_on_part)
    machine.work_left = max(1.0, rest)
    machine.work_time = seen.time_on_part + machine.work_left


def sample_rework(line: LineArrays, seen: KnownMachine, state: State, m: int) -> None:
    machine, time = state.machines[m], line.stations[line.machines[m].station].rework_time
    machine.stage = REWORK
    machine.work_left = max(1.0, draw_rest(time, machine.rework_stream, 1.0, seen.time_on_part))
    machine.work_time = seen.time_on_part + machine.work_left


def sample_part(line: LineArrays, state: State, s: int, finished: bool, sound: float) -> int:
    """A part that has had the plan's tasks upstream of station s, and if `finished` there too."""
    p = launch(line, state, s)
    part = state.parts[p]
    part.spoiled = uniform(state.floor.model_stream) > sound
    had = state.before[part.model][(s if finished else line.stations[s].previous) + 1]
    for word in range(len(had)):
        state.done[p][word] = had[word]
    for other in range(s + finished):
        if meeting(line, s, other) == s:
            part.work_had += state.ideal_loads[part.model][other]
    state.floor.work_in_process += part.work_had
    return p


def match_work(line: LineArrays, state: State, s: int, p: int, work: float) -> None:
    """Give or take whole tasks until a part after station s has had about so much `work`.

    Taking the latest tasks, or giving the earliest, respects precedence.
    """
    part, done = state.parts[p], state.done[p]
    count, excess = line.models[part.model].tasks, part.work_had - work
    state.floor.work_in_process -= excess
    part.work_had, giving = work, excess < 0
    for place in range(count if excess else 0):
        t = place if giving else count - 1 - place
        task, bit = line.tasks[part.model][t], 1 << (t % WORD)
        if giving == (done[t // WORD] & bit != 0) or not on_one_branch(line, s, task.home):
            continue
        if (task.first > s if giving else task.last <= s) or task.time > 2 * abs(excess):
            return
        done[t // WORD] ^= bit
        excess += task.time if giving else -task.time
