"""From what is true to what the plant knows. Nothing else carries a fact across."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import CHANGEOVER
from assembly_sim.model.beliefs import age_belief, mean_and_deviation, set_certain_level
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
    floor, observed = state.floor, known.floor
    observed.now = floor.now
    observed.free_crews = floor.free_crews
    observed.base = floor.base
    observed.mix = floor.mix
    observed.segment = floor.segment
    observed.segment_left = floor.segment_due - floor.now
    observed.orders = floor.orders
    observed.hold_left = max(0.0, floor.held_until - floor.now)
    for s in range(len(state.stations)):
        observe_station(line, state, s, known.stations[s])
        known.buffers[s].parts = state.buffers[s].parts
        known.buffers[s].backlog = state.buffers[s].backlog
    for m in range(len(state.machines)):
        observe_machine(state.machines[m], floor.now, known.machines[m])
        known.machines[m].setup_left = setup_left(state, m)
    for c in range(len(state.components)):
        observe_component(line, state, known, c)
    for k in range(len(line.spares)):
        observe_spare(line, state, known, k)


def observe_spare(line: LineArrays, state: State, known: KnownState, k: int) -> None:
    """Copy the stock of spare k, and when its open orders were made, into `known`."""
    known.spares[k].on_hand = state.spares[k].on_hand
    known.spares[k].wanted = state.spares[k].wanted
    for place in range(line.spares[k].first_order, line.spares[k].end_order):
        delivery = state.deliveries[place]
        known.ordered[place] = delivery.ordered if delivery.due < NEVER else NEVER


def observe_belief(line: LineArrays, state: State, known: KnownState, c: int, span: float) -> None:
    """Write component c's belief into `known`, aged by a further `span` of its wear clock.

    Its mean and standard deviation are written too. A failed component's belief is all zeros.
    """
    parameters = line.components[c]
    observed = known.components[c]
    belief = known.beliefs[c]
    has_failed = observed.level >= parameters.levels
    for level in range(parameters.levels):
        belief[level] = 0.0 if has_failed else state.beliefs[c][level]
    observed.doubt = 0.0
    if not has_failed:
        scratch = known.beliefs[len(known.components)]
        age_belief(parameters, state.components[c].wear_rate, belief, scratch, span)
        observed.expected, observed.doubt = mean_and_deviation(parameters, belief)
        set_certain_level(parameters, scratch, NONE)


def observe_station(line: LineArrays, state: State, s: int, observed: KnownStation) -> None:
    """Write what the plant knows of station s into `observed`."""
    station = state.stations[s]
    mix = line.mixes[state.floor.mix]
    load = 0.0
    for model in range(len(line.models)):
        load += mix[model] * state.loads[model][s]
    observed.variant = station.variant
    observed.tasks = station.tasks
    observed.load = load / line.stations[s].machines
    observed.finished = station.finished
    observed.down = is_station_down(line, state, s)


def observe_machine(machine: MachineState, now: float, observed: KnownMachine) -> None:
    """Write what the plant knows of a machine, but for `setup_left`, into `observed`."""
    observed.activity = machine.activity
    observed.job = machine.job
    observed.time_in_job = time_in_job(machine, now)
    observed.visited = machine.job_ended == now
    if machine.finished:
        observed.content = FINISHED
    else:
        observed.content = NO_PART if machine.part == NONE else UNFINISHED
    observed.time_on_part = time_worked(machine, now)
    observed.changeover_left = machine.work_due - now if machine.activity == CHANGEOVER else 0.0
    observed.changeover_owed = machine.changeover_owed
    observed.paused = machine.job != WAIT and machine.job_due == NEVER
    observed.job_access = 0.0 if machine.job == WAIT else machine.job_access


def observe_component(line: LineArrays, state: State, known: KnownState, c: int) -> None:
    """Write what the plant knows of component c into `known`."""
    parameters = line.components[c]
    component = state.components[c]
    observed = known.components[c]
    machine = state.machines[parameters.machine]
    clock = wear_clock(parameters, machine, state.floor.now)
    observed.expected = component.shown
    observed.level = component.shown
    observed.services = component.services
    observed.jobs = component.jobs
    observed.run_time = clock - component.age_from
    observed.effective_age = age_at(component, clock)
    observed.run_since_service = clock - component.service_from
    observed.last_job = component.last_job
    observed.level_at_failure = component.shown_at_failure
    observed.parts = machine.ledger.operations - component.parts_from
    observed.parts_since_look = machine.ledger.operations - component.parts_looked
    observed.serviced = component.serviced
    observed.overhauled = component.overhauled
    observed.inspected = component.inspected
    observed.to_sensing = component.sense_at - clock
    observed.since_reading = clock - component.read_at
    observed.since_look = clock - component.looked_at
    if parameters.hidden:
        observe_belief(line, state, known, c, clock - component.belief_at)
