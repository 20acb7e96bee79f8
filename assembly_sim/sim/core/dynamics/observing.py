"""From what is true to what the plant knows. Nothing else carries a fact across."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import CHANGEOVER
from assembly_sim.model.beliefs import age_belief, be_sure, mean_and_deviation
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.sim.core.decisions.known import (
    FINISHED,
    NO_PART,
    UNFINISHED,
    KnownMachine,
    KnownState,
    KnownStation,
)
from assembly_sim.sim.core.dynamics.activity import is_station_down, wear_clock
from assembly_sim.sim.core.dynamics.crews import time_in_job
from assembly_sim.sim.core.dynamics.state import MachineState, State
from assembly_sim.sim.core.dynamics.wear import age_at
from assembly_sim.sim.core.dynamics.work import setup_left, time_worked


def observe_state(line: LineArrays, state: State, known: KnownState) -> None:
    """Bring `known`, which shares its plan and its history of levels with `state`, up to now."""
    floor, seen = state.floor, known.floor
    seen.now, seen.free_crews = floor.now, floor.free_crews
    seen.base, seen.mix = floor.base, floor.mix
    seen.segment, seen.segment_left = floor.segment, floor.segment_due - floor.now
    seen.orders, seen.hold_left = floor.orders, max(0.0, floor.held_until - floor.now)
    for s in range(len(state.stations)):
        know_station(line, state, s, known.stations[s])
        known.buffers[s].parts = state.buffers[s].parts
        known.buffers[s].backlog = state.buffers[s].backlog
    for m in range(len(state.machines)):
        know_machine(state.machines[m], floor.now, known.machines[m])
        known.machines[m].setup_left = setup_left(state, m)
    for c in range(len(state.components)):
        know_component(line, state, known, c)
    for k in range(len(line.spares)):
        know_spare(line, state, known, k)


def know_spare(line: LineArrays, state: State, known: KnownState, k: int) -> None:
    known.spares[k].on_hand = state.spares[k].on_hand
    known.spares[k].wanted = state.spares[k].wanted
    for place in range(line.spares[k].first_order, line.spares[k].end_order):
        delivery = state.deliveries[place]
        known.ordered[place] = delivery.ordered if delivery.due < NEVER else NEVER


def know_belief(line: LineArrays, state: State, known: KnownState, c: int, span: float) -> None:
    """That of a component which has failed is all zeros."""
    parameters, seen, belief = line.components[c], known.components[c], known.beliefs[c]
    for level in range(parameters.levels):
        belief[level] = state.beliefs[c][level] * (seen.level < parameters.levels)
    seen.doubt = 0.0
    if seen.level < parameters.levels:
        room = known.beliefs[len(known.components)]
        age_belief(parameters, state.components[c].wear_rate, belief, room, span)
        seen.expected, seen.doubt = mean_and_deviation(parameters, belief)
        be_sure(parameters, room, NONE)


def know_station(line: LineArrays, state: State, s: int, seen: KnownStation) -> None:
    station, mix, load = state.stations[s], line.mixes[state.floor.mix], 0.0
    for model in range(len(line.models)):
        load += mix[model] * state.loads[model][s]
    seen.variant, seen.tasks = station.variant, station.tasks
    seen.load = load / line.stations[s].machines
    seen.finished, seen.down = station.finished, is_station_down(line, state, s)


def know_machine(machine: MachineState, now: float, seen: KnownMachine) -> None:
    seen.activity, seen.job = machine.activity, machine.job
    seen.time_in_job, seen.visited = time_in_job(machine, now), machine.job_ended == now
    seen.content = FINISHED if machine.finished else NO_PART if machine.part == NONE else UNFINISHED
    seen.time_on_part = time_worked(machine, now)
    seen.changeover_left = machine.work_due - now if machine.activity == CHANGEOVER else 0.0
    seen.changeover_owed = machine.changeover_owed
    seen.paused = machine.job != WAIT and machine.job_due == NEVER
    seen.job_access = 0.0 if machine.job == WAIT else machine.job_access


def know_component(line: LineArrays, state: State, known: KnownState, c: int) -> None:
    parameters, component, seen = line.components[c], state.components[c], known.components[c]
    machine = state.machines[parameters.machine]
    run = wear_clock(parameters, machine, state.floor.now)
    seen.expected = component.shown
    seen.level, seen.services, seen.jobs = component.shown, component.services, component.jobs
    seen.run_time, seen.effective_age = run - component.age_from, age_at(component, run)
    seen.run_since_service, seen.last_job = run - component.service_from, component.last_job
    seen.level_at_failure = component.shown_at_failure
    seen.parts = machine.ledger.operations - component.parts_from
    seen.parts_since_look = machine.ledger.operations - component.parts_looked
    seen.serviced, seen.overhauled = component.serviced, component.overhauled
    seen.inspected, seen.to_sensing = component.inspected, component.sense_at - run
    seen.since_reading, seen.since_look = run - component.read_at, run - component.looked_at
    if parameters.hidden:
        know_belief(line, state, known, c, run - component.belief_at)
