"""What the plant gets to see of a level: all of it, or only readings."""

from assembly_sim.model.activities import REPAIR, SERVICE
from assembly_sim.model.beliefs import (
    age_belief,
    nearest_level,
    restore_belief,
    set_certain_level,
    weigh_failure,
    weigh_reading,
)
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.wear_laws import fault_left
from assembly_sim.sim.core.dynamics.activity import wear_clock
from assembly_sim.sim.core.dynamics.draws import normal
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.trace import trace_event


def show_level(state: State, c: int, level: int, first: int) -> None:
    """Let the plant see component c at `level`, with the levels from `first` on reached now."""
    state.components[c].shown = level
    for reached in range(first, level + 1):
        state.reached[c][reached] = state.floor.now


def update_belief(line: LineArrays, state: State, c: int) -> None:
    """Age the belief about component c up to now, given that it has not failed."""
    parameters, component = line.components[c], state.components[c]
    clock = wear_clock(parameters, state.machines[parameters.machine], state.floor.now)
    scratch = state.beliefs[len(state.components)]
    span = clock - component.belief_at
    age_belief(parameters, component.wear_rate, state.beliefs[c], scratch, span)
    component.belief_at = clock


def update_beliefs(line: LineArrays, state: State) -> None:
    """Age the belief about every hidden component up to now."""
    for c in range(len(state.components)):
        if line.components[c].hidden:
            update_belief(line, state, c)


def take_reading(line: LineArrays, state: State, c: int, noise: float, inspected: bool) -> None:
    """Read component c's level with a normal error, and update its belief and the level shown.

    `noise` is the error's standard deviation, and `inspected` tells the trace that no sensor took
    the reading. Nothing happens unless the wear is hidden.
    """
    parameters, component = line.components[c], state.components[c]
    if not parameters.hidden:
        return
    reading = component.level + noise * normal(component.reading_stream)
    update_belief(line, state, c)
    weigh_reading(parameters, state.beliefs[c], reading, noise)
    component.read_at = component.belief_at
    show_level(state, c, nearest_level(parameters, reading), component.shown + 1)
    trace_event(state.floor, "reading", c, reading, inspected)


def mend_belief(line: LineArrays, state: State, c: int, kind: int) -> None:
    """Change the belief about component c as a job of this kind changes its wear.

    Call this before the job's effect on the component itself.
    """
    parameters = line.components[c]
    component = state.components[c]
    belief = state.beliefs[c]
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
        set_certain_level(parameters, belief, 0)
