"""The start of a replication: its random streams, and a new, empty line."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import BYPASSED
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.sim.core.dynamics.activity import become_idle
from assembly_sim.sim.core.dynamics.calendar import find_segment
from assembly_sim.sim.core.dynamics.draws import branch, wrap
from assembly_sim.sim.core.dynamics.moves import book_task
from assembly_sim.sim.core.dynamics.orders import await_order
from assembly_sim.sim.core.dynamics.parts import campaign_length
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.stops import await_stop
from assembly_sim.sim.core.dynamics.wear import (
    await_shock,
    await_sudden_failure,
    draw_life,
    renew,
    reset_after_wear,
    set_reminder,
)

(
    WEAR_STREAM,
    SHOCK_STREAM,
    TIME_STREAM,
    SCRAP_STREAM,
    SERVICE_STREAM,
    REPAIR_STREAM,
    OVERHAUL_STREAM,
    ACCESS_STREAM,
    STOP_STREAMS,
    INSPECTION_STREAM,
    READING_STREAM,
    REWORK_STREAM,
) = range(12)
"""The branches of a machine's or a component's key. They fix what a seed means, so only add."""
FURTHER_MACHINES, FURTHER_COMPONENTS = 1000, 1001
"""The branches under which a station's later machines and a machine's later components get keys."""
MODEL_STREAM, CAMPAIGN_STREAM, FIRST_STATION = range(3)
"""Branches of a replication's key. Station s has the branch FIRST_STATION + s."""
WORN_START_STREAM, WARMUP_STREAM, ORDER_STREAM, SPARE_STREAMS, FEEDER_STREAM = range(
    10**6, 10**6 + 5
)
"""More branches of a replication's key, beyond those of any station. Never renumber them."""


def prepare(line: LineArrays, state: State) -> None:
    """Turn a zeroed state into an empty line of new machines on the home plan, at a decision."""
    floor = state.floor
    floor.stop = NEVER
    floor.at_decision = True
    floor.review_due = NEVER
    floor.free_crews = line.segments[0].crews
    floor.unused_part = floor.asker = NONE
    floor.delivery_due = NEVER
    for delivery in state.deliveries:
        delivery.due = NEVER
    for machine in state.machines:
        machine.activity = BYPASSED
        machine.part = machine.model = NONE
        machine.work_due = machine.job_due = NEVER
        machine.job_ended = -NEVER
    for component in state.components:
        component.step_at = component.shock_at = component.random_at = component.fault_at = NEVER
        component.serviced = component.overhauled = component.inspected = -NEVER
        renew(component, 0.0)
    for s in range(len(state.stations)):
        state.stations[s].tasks = int(line.stations[s].always_visited)
        state.stations[s].card.pace = 1.0
        for model in range(len(line.models)):
            state.shared[model][s] = NONE
    for model in range(len(line.models)):
        for t in range(line.models[model].tasks):
            state.plan[model][t] = line.tasks[model][t].home
            book_task(line, state, model, t, state.plan[model][t], 1)


def member_key(key: int, further: int, number: int) -> int:
    """Return the key of the machine or component with this `number` among its owner's.

    The first takes its owner's `key`, so adding others leaves its draws alone. The rest get theirs
    under the branch `further`.
    """
    return branch(branch(key, further), number) if number else wrap(key)


def seed_streams(line: LineArrays, state: State, key: int) -> None:
    """Seed every random stream from the replication's key, by its place and its purpose."""
    state.floor.model_stream.position = branch(key, MODEL_STREAM)
    state.floor.campaign_stream.position = branch(key, CAMPAIGN_STREAM)
    state.floor.feeder_stream.position = branch(key, FEEDER_STREAM)
    state.floor.order_stream.position = branch(key, ORDER_STREAM)
    for k in range(len(line.spares)):
        state.spares[k].stream.position = branch(branch(key, SPARE_STREAMS), k)
    for m in range(len(state.machines)):
        s, first = line.machines[m].station, line.machines[m].first_component
        number = m - line.stations[s].first_machine
        machine_key = member_key(branch(key, FIRST_STATION + s), FURTHER_MACHINES, number)
        state.machines[m].time_stream.position = branch(machine_key, TIME_STREAM)
        state.machines[m].scrap_stream.position = branch(machine_key, SCRAP_STREAM)
        state.machines[m].access_stream.position = branch(machine_key, ACCESS_STREAM)
        state.machines[m].rework_stream.position = branch(machine_key, REWORK_STREAM)
        for row in range(line.machines[m].first_stop, line.machines[m].end_stop):
            kind = row - line.machines[m].first_stop
            state.stops[row].stream.position = branch(branch(machine_key, STOP_STREAMS), kind)
        for c in range(first, line.machines[m].end_component):
            component_key = member_key(machine_key, FURTHER_COMPONENTS, c - first)
            seed_component(line, state, c, component_key)


def seed_component(line: LineArrays, state: State, c: int, key: int) -> None:
    """Seed the random streams of component c and of its jobs from the component's key."""
    parameters = line.components[c]
    state.components[c].wear_key.position = branch(key, WEAR_STREAM)
    state.components[c].shock_stream.position = branch(key, SHOCK_STREAM)
    state.jobs[parameters.service].time_stream.position = branch(key, SERVICE_STREAM)
    state.jobs[parameters.repair].time_stream.position = branch(key, REPAIR_STREAM)
    state.jobs[parameters.overhaul].time_stream.position = branch(key, OVERHAUL_STREAM)
    state.jobs[parameters.inspection].time_stream.position = branch(key, INSPECTION_STREAM)
    state.components[c].reading_stream.position = branch(key, READING_STREAM)


def start_running(line: LineArrays, state: State, key: int) -> None:
    """Seed the streams, find the place in the calendar, and draw what is to come besides wear."""
    floor = state.floor
    seed_streams(line, state, key)
    find_segment(line, floor)
    floor.campaign_due = floor.now + campaign_length(line, floor)
    await_order(line, floor)
    for row in range(len(line.stops)):
        await_stop(line, state, row, 0.0)


def start_new(line: LineArrays, state: State, key: int) -> None:
    """Give a prepared state the random streams of `key`, its first lives and its spares."""
    start_running(line, state, key)
    for k in range(len(line.spares)):
        state.spares[k].on_hand = line.spares[k].stock
    for c in range(len(state.components)):
        parameters, component = line.components[c], state.components[c]
        set_reminder(parameters, component, 0.0)
        component.sense_at = parameters.sense_every
        state.beliefs[c][0] = 1.0
        if parameters.wears:
            draw_life(parameters, component, 0.0)
            await_shock(parameters, component, 0.0)
            no_fault = line.jobs[WAIT].actual_fault
            await_sudden_failure(parameters, component, no_fault, 0.0)
    for m in range(len(state.machines)):
        reset_after_wear(line, state, m)
        become_idle(state, line.machines[m].station, m)
    state.floor.first_touched, state.floor.last_touched = 0, len(state.stations) - 1
