"""How a component wears: it steps through levels, or ages towards a hidden Weibull life.

Shocks, failures that ignore age and planted faults compete with that wear, and the first one ends
the life. A job that does not renew leaves a share of the age (Kijima's second model).

`run` is the reading of its wear clock.
"""

import math

from assembly_sim.model.parameters import NEVER, ComponentParameters, FaultParameters, LineArrays
from assembly_sim.model.wear_laws import (
    FASTEST,
    fault_left,
    hazard,
    level_after,
    level_at_age,
    stay_at,
    worn_share,
)
from assembly_sim.sim.core.dynamics.activity import open_clock_lag, open_clock_runs, wear_clock
from assembly_sim.sim.core.dynamics.draws import (
    branch,
    exponential,
    geometric,
    lasting,
    uniform,
    whole,
)
from assembly_sim.sim.core.dynamics.state import ComponentState, State


def age_at(component: ComponentState, run: float) -> float:
    return component.base_age + component.wear_rate * (run - component.age_from)


def next_level_age(parameters: ComponentParameters, component: ComponentState) -> float:
    """The age at which a Weibull component is shown at the next level short of failure."""
    if component.level + 1 >= parameters.levels:
        return NEVER
    share = (component.level + 1) / parameters.levels
    return parameters.scale * (-math.log1p(-share)) ** (1 / parameters.shape)


def mean_step(parameters: ComponentParameters, component: ComponentState) -> float:
    return max(parameters.tick, stay_at(parameters.actual, component.level) / component.wear_rate)


def begin_step(parameters: ComponentParameters, component: ComponentState, run: float) -> None:
    """Draw how far the wear clock has to run to the next level, or to failure."""
    if parameters.weibull:
        end = min(component.life, next_level_age(parameters, component))
        length = (end - age_at(component, run)) / component.wear_rate
    elif parameters.tick:
        chance = parameters.tick / mean_step(parameters, component)
        length = parameters.tick * geometric(component.wear_stream, chance)
    else:
        length = mean_step(parameters, component) * exponential(component.wear_stream)
    component.step_from = run
    component.step_at = run + lasting(length)


def draw_life(parameters: ComponentParameters, component: ComponentState, run: float) -> None:
    """Draw what is left of a life, given that the component has come this far."""
    # A stream for each life keeps two policies on common numbers when their jobs differ in time.
    component.wear_stream.position = branch(component.wear_key.position, component.jobs)
    if parameters.weibull:
        total = hazard(parameters.actual, age_at(component, run)) + exponential(
            component.wear_stream
        )
        component.life = parameters.actual.scale * total ** (1 / parameters.actual.shape)
    begin_step(parameters, component, run)


def await_shock(parameters: ComponentParameters, component: ComponentState, run: float) -> None:
    """Shocks come at the full rate, and each breaks the component with chance x²."""
    component.shock_at = NEVER
    if parameters.actual.shock:
        component.shock_at = run + lasting(
            exponential(component.shock_stream) / parameters.actual.shock
        )


def await_sudden_failure(
    parameters: ComponentParameters, component: ComponentState, fault: FaultParameters, run: float
) -> None:
    """Draw the next failure that ignores age, and any `fault` that its last job has planted."""
    component.random_at = component.fault_at = NEVER
    if parameters.actual.random_rate:
        gap = exponential(component.wear_stream) / parameters.actual.random_rate
        component.random_at = run + lasting(gap)
    if fault.chance:
        chance = fault_left(fault, run - component.looked_at)
        is_planted = uniform(component.wear_stream) < chance
        component.ledger.failure_control += is_planted - chance
        if is_planted:
            component.fault_at = run + lasting(fault.life * exponential(component.wear_stream))


def remove_wear(
    parameters: ComponentParameters, component: ComponentState, restores: float, run: float
) -> None:
    """Take away the share `restores` of the component's age and of its level."""
    component.base_age = float(int(age_at(component, run) * (1 - restores)))
    component.age_from = run
    component.level = level_after(component.level, restores)
    if parameters.weibull:
        component.level = level_at_age(parameters, component.base_age)


def restore(parameters: ComponentParameters, component: ComponentState, run: float) -> None:
    """What a service does."""
    remove_wear(parameters, component, parameters.restores, run)
    component.wear_rate = min(FASTEST, component.wear_rate * parameters.aging)
    component.services += 1


def patch(parameters: ComponentParameters, component: ComponentState, run: float) -> None:
    """Do a repair that does not renew. Any ageing that services have caused goes on."""
    component.level = component.level_at_failure
    remove_wear(parameters, component, parameters.actual.repair_restores, run)
    if parameters.weibull and hazard(parameters.actual, component.base_age) > FASTEST:
        # Failures would otherwise come ever faster, until time no longer moved on.
        component.base_age = whole(
            parameters.actual.scale * FASTEST ** (1 / parameters.actual.shape)
        )


def renew(component: ComponentState, run: float) -> None:
    """Leave the component as new, as an overhaul does and by default a repair."""
    component.level = component.services = 0
    component.base_age, component.age_from = 0.0, run
    component.wear_rate = 1.0


def next_level(parameters: ComponentParameters, component: ComponentState, run: float) -> int:
    """The level after the step, shock or sudden failure that is due, with its luck booked."""
    level, ledger = component.level, component.ledger
    if component.fault_at <= run:  # its luck was booked when it was planted
        return parameters.levels
    if component.random_at <= run:
        ledger.failure_control += 1
        return parameters.levels
    if component.step_at <= run:
        if not parameters.weibull:
            ledger.step_control += 1
        elif component.life <= next_level_age(parameters, component):
            ledger.failure_control += 1
            return parameters.levels
        return level + 1
    x = worn_share(parameters.actual, level, age_at(component, run))
    breaks = uniform(component.shock_stream) < x**2
    await_shock(parameters, component, run)
    if breaks and not parameters.weibull:
        ledger.failure_control += 1
    return parameters.levels if breaks else level


def next_change(component: ComponentState) -> float:
    """Return the reading of its wear clock at which its level may next change."""
    sudden = min(component.random_at, component.fault_at)
    return min(min(component.step_at, component.shock_at), sudden)


def next_alarm(component: ComponentState) -> float:
    return min(next_change(component), min(component.remind_at, component.sense_at))


def set_reminder(parameters: ComponentParameters, component: ComponentState, run: float) -> None:
    """To when the practice next falls due by the wear clock."""
    component.remind_at = NEVER
    counted_from = component.age_from if parameters.repair_restores == 1 else component.service_from
    for due in (
        counted_from + parameters.remind_after,
        component.looked_at + parameters.look_after,
    ):
        if due > run:
            component.remind_at = min(component.remind_at, due)


def set_alarms(line: LineArrays, state: State, m: int) -> None:
    machine = state.machines[m]
    machine.operating_alarm = machine.calendar_alarm = machine.remind_count = NEVER
    for row in range(line.machines[m].first_stop, line.machines[m].end_stop):
        at = state.stops[row].at
        if not line.stops[row].on_open_clock:
            machine.operating_alarm = min(machine.operating_alarm, at)
        elif open_clock_runs(machine):
            machine.calendar_alarm = min(machine.calendar_alarm, at + open_clock_lag(machine))
    for c in range(line.machines[m].first_component, line.machines[m].end_component):
        parameters, component = line.components[c], state.components[c]
        if parameters.calendar:
            machine.calendar_alarm = min(machine.calendar_alarm, next_alarm(component))
        else:
            machine.operating_alarm = min(machine.operating_alarm, next_alarm(component))
        for count in (
            component.parts_from + parameters.remind_parts,
            component.parts_looked + parameters.look_parts,
        ):
            if count > machine.ledger.operations:
                machine.remind_count = min(machine.remind_count, count)


def follow_wear(line: LineArrays, state: State, m: int) -> None:
    """Bring a machine in line with a change in the wear of its components."""
    state.machines[m].slowness = 0.0
    set_alarms(line, state, m)


def wear_effects(line: LineArrays, state: State, m: int) -> tuple[float, float]:
    """What wear now multiplies a machine's times by, and the chance that it spoils a part."""
    factor, chance = 1.0, line.machines[m].waste
    for c in range(line.machines[m].first_component, line.machines[m].end_component):
        parameters, component = line.components[c], state.components[c]
        run = (
            wear_clock(parameters, state.machines[m], state.floor.now)
            if parameters.weibull
            else 0.0
        )
        x = worn_share(parameters.actual, component.level, age_at(component, run))
        factor *= 1 + parameters.actual.slowdown * x * x
        chance += (1 - chance) * parameters.actual.scrap * x * x
    return factor, chance
