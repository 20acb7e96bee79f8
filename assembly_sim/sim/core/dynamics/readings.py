"""What the plant gets to see of a level: all of it, or only readings."""

from assembly_sim.model.activities import REPAIR, SERVICE
from assembly_sim.model.beliefs import (
    age_belief,
    be_sure,
    nearest_level,
    restore_belief,
    weigh,
    weigh_failure,
)
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.wear_laws import fault_left
from assembly_sim.sim.core.dynamics.activity import wear_clock
from assembly_sim.sim.core.dynamics.draws import normal
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.trace import note


def show(state: State, c: int, level: int, first: int) -> None:
    """The plant now sees this level, and takes those from `first` on as reached at this instant."""
    state.components[c].shown = level
    for reached in range(first, level + 1):
        state.reached[c][reached] = state.floor.now


def update_belief(line: LineArrays, state: State, c: int) -> None:
    parameters, component = line.components[c], state.components[c]
    run = wear_clock(parameters, state.machines[parameters.machine], state.floor.now)
    room, span = state.beliefs[len(state.components)], run - component.belief_at
    age_belief(parameters, component.wear_rate, state.beliefs[c], room, span)
    component.belief_at = run


def update_beliefs(line: LineArrays, state: State) -> None:
    for c in range(len(state.components)):
        if line.components[c].hidden:
            update_belief(line, state, c)


def take_reading(line: LineArrays, state: State, c: int, noise: float, inspected: bool) -> None:
    parameters, component = line.components[c], state.components[c]
    if not parameters.hidden:
        return
    reading = component.level + noise * normal(component.reading_stream)
    update_belief(line, state, c)
    weigh(parameters, state.beliefs[c], reading, noise)
    component.read_at = component.belief_at
    show(state, c, nearest_level(parameters, reading), component.shown + 1)
    note(state.floor, "reading", c, reading, inspected)


def mend_belief(line: LineArrays, state: State, c: int, kind: int) -> None:
    """Before a job's effect on hidden wear."""
    parameters, component, belief = line.components[c], state.components[c], state.beliefs[c]
    update_belief(line, state, c)
    if kind == SERVICE:
        restore_belief(parameters, belief, parameters.restores)
    elif kind == REPAIR and parameters.repair_restores < 1:
        fault, sudden_rate = line.jobs[component.last_job].fault, parameters.random_rate
        if fault.chance:
            sudden_rate += fault_left(fault, component.belief_at - component.looked_at) / fault.life
        weigh_failure(parameters, component.wear_rate, belief, sudden_rate)
        restore_belief(parameters, belief, parameters.repair_restores)
    else:
        be_sure(parameters, belief, 0)
