"""How a component wears: it steps through levels, or ages towards a hidden Weibull life.

Shocks, failures that ignore age and planted faults compete with that wear, and the first one ends
the life. A job that does not renew leaves a share of the age (Kijima's second model).

Throughout, `clock` is the present reading of the component's wear clock.
"""

import math

from assembly_sim.model.parameters import NEVER, ComponentParameters, FaultParameters, LineArrays
from assembly_sim.model.wear_laws import (
    MAX_AGED_RATE,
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
    positive_quanta,
    uniform,
    whole_quanta,
)
from assembly_sim.sim.core.dynamics.state import ComponentState, State


def age_at(component: ComponentState, clock: float) -> float:
    """Return the component's effective age when its wear clock reads `clock`."""
    return component.base_age + component.wear_rate * (clock - component.age_from)


def next_level_age(parameters: ComponentParameters, component: ComponentState) -> float:
    """Return the age at which a Weibull component reaches its next level short of failure."""
    if component.level + 1 >= parameters.levels:
        return NEVER
    share = (component.level + 1) / parameters.levels
    return parameters.scale * (-math.log1p(-share)) ** (1 / parameters.shape)


def mean_step(parameters: ComponentParameters, component: ComponentState) -> float:
    """Return the mean time on the wear clock at the present Markov level, ageing included."""
    return max(parameters.tick, stay_at(parameters.actual, component.level) / component.wear_rate)


def begin_step(parameters: ComponentParameters, component: ComponentState, clock: float) -> None:
    """Draw how far the wear clock has to run to the next level, or to failure."""
    if parameters.weibull:
        end = min(component.life, next_level_age(parameters, component))
        length = (end - age_at(component, clock)) / component.wear_rate
    elif parameters.tick:
        chance = parameters.tick / mean_step(parameters, component)
        length = parameters.tick * geometric(component.wear_stream, chance)
    else:
        length = mean_step(parameters, component) * exponential(component.wear_stream)
    component.step_from = clock
    component.step_at = clock + positive_quanta(length)


def draw_life(parameters: ComponentParameters, component: ComponentState, clock: float) -> None:
    """Draw what is left of a life, given that the component has come this far.

    It starts a random stream for this life, and draws the time to the next level too.
    """
    # A stream for each life keeps two policies on common numbers when their jobs differ in time.
    component.wear_stream.position = branch(component.wear_key.position, component.jobs)
    if parameters.weibull:
        hazard_so_far = hazard(parameters.actual, age_at(component, clock))
        total = hazard_so_far + exponential(component.wear_stream)
        component.life = parameters.actual.scale * total ** (1 / parameters.actual.shape)
    begin_step(parameters, component, clock)


def await_shock(parameters: ComponentParameters, component: ComponentState, clock: float) -> None:
    """Draw the next shock. Shocks come at the full rate, and `next_level` thins them.

    Each breaks the component with a chance that is the square of its worn share.
    """
    component.shock_at = NEVER
    if parameters.actual.shock:
        gap = exponential(component.shock_stream) / parameters.actual.shock
        component.shock_at = clock + positive_quanta(gap)


def await_sudden_failure(
    parameters: ComponentParameters, component: ComponentState, fault: FaultParameters, clock: float
) -> None:
    """Draw the next failure that ignores age, and any `fault` that its last job has planted.

    Whether the fault was planted is booked in the control variates.
    """
    component.random_at = component.fault_at = NEVER
    if parameters.actual.random_rate:
        gap = exponential(component.wear_stream) / parameters.actual.random_rate
        component.random_at = clock + positive_quanta(gap)
    if fault.chance:
        chance = fault_left(fault, clock - component.looked_at)
        is_planted = uniform(component.wear_stream) < chance
        component.ledger.failure_control += is_planted - chance
        if is_planted:
            component.fault_at = clock + positive_quanta(
                fault.life * exponential(component.wear_stream)
            )


def remove_wear(
    parameters: ComponentParameters, component: ComponentState, restores: float, clock: float
) -> None:
    """Take away the share `restores` of the component's age and of its level."""
    component.base_age = float(int(age_at(component, clock) * (1 - restores)))
    component.age_from = clock
    component.level = level_after(component.level, restores)
    if parameters.weibull:
        component.level = level_at_age(parameters, component.base_age)


def apply_service(parameters: ComponentParameters, component: ComponentState, clock: float) -> None:
    """Remove the wear that a service removes, and speed up later wear by `aging`."""
    remove_wear(parameters, component, parameters.restores, clock)
    component.wear_rate = min(MAX_AGED_RATE, component.wear_rate * parameters.aging)
    component.services += 1


def apply_imperfect_repair(
    parameters: ComponentParameters, component: ComponentState, clock: float
) -> None:
    """Do a repair that does not renew. Any ageing that services have caused goes on."""
    component.level = component.level_at_failure
    remove_wear(parameters, component, parameters.actual.repair_restores, clock)
    if parameters.weibull and hazard(parameters.actual, component.base_age) > MAX_AGED_RATE:
        # Failures would otherwise come ever faster, until time no longer moved on.
        component.base_age = whole_quanta(
            parameters.actual.scale * MAX_AGED_RATE ** (1 / parameters.actual.shape)
        )


def renew(component: ComponentState, clock: float) -> None:
    """Leave the component as new, as an overhaul does and by default a repair."""
    component.level = component.services = 0
    component.base_age = 0.0
    component.age_from = clock
    component.wear_rate = 1.0


def next_level(parameters: ComponentParameters, component: ComponentState, clock: float) -> int:
    """Return the level after the step, shock or sudden failure that is due.

    This books the event in the control variates, and after a shock draws the next one.
    """
    level, ledger = component.level, component.ledger
    if component.fault_at <= clock:  # its control variate was booked when it was planted
        return parameters.levels
    if component.random_at <= clock:
        ledger.failure_control += 1
        return parameters.levels
    if component.step_at <= clock:
        if not parameters.weibull:
            ledger.step_control += 1
        elif component.life <= next_level_age(parameters, component):
            ledger.failure_control += 1
            return parameters.levels
        return level + 1
    worn = worn_share(parameters.actual, level, age_at(component, clock))
    breaks = uniform(component.shock_stream) < worn**2
    await_shock(parameters, component, clock)
    if breaks and not parameters.weibull:
        ledger.failure_control += 1
    return parameters.levels if breaks else level


def next_change(component: ComponentState) -> float:
    """Return the reading of the wear clock at which the component's level may next change."""
    sudden = min(component.random_at, component.fault_at)
    return min(min(component.step_at, component.shock_at), sudden)


def next_alarm(component: ComponentState) -> float:
    """Return the wear clock at the component's next change, due job or sensor reading."""
    return min(next_change(component), min(component.remind_at, component.sense_at))


def set_reminder(parameters: ComponentParameters, component: ComponentState, clock: float) -> None:
    """Set `remind_at` to when a job of the practice next falls due by the wear clock."""
    component.remind_at = NEVER
    counted_from = component.age_from if parameters.repair_restores == 1 else component.service_from
    for due in (
        counted_from + parameters.remind_after,
        component.looked_at + parameters.look_after,
    ):
        if due > clock:
            component.remind_at = min(component.remind_at, due)


def set_alarms(line: LineArrays, state: State, m: int) -> None:
    """Set the readings of machine m's clocks, and its count of parts, at which it next has events.

    Those are its short stops, its components' wear and sensors, and the practice's jobs falling
    due.
    """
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


def reset_after_wear(line: LineArrays, state: State, m: int) -> None:
    """Find machine m's next events after its wear has changed, and mark its slowness as stale."""
    state.machines[m].slowness = 0.0
    set_alarms(line, state, m)


def wear_effects(line: LineArrays, state: State, m: int) -> tuple[float, float]:
    """Return what wear now multiplies machine m's times by, and its chance to spoil a part."""
    factor = 1.0
    chance = line.machines[m].waste
    for c in range(line.machines[m].first_component, line.machines[m].end_component):
        parameters, component = line.components[c], state.components[c]
        clock = 0.0  # only Weibull wear depends on it
        if parameters.weibull:
            clock = wear_clock(parameters, state.machines[m], state.floor.now)
        worn = worn_share(parameters.actual, component.level, age_at(component, clock))
        factor *= 1 + parameters.actual.slowdown * worn * worn
        chance += (1 - chance) * parameters.actual.scrap * worn * worn
    return factor, chance
