"""Control variates: running totals of what chance did, less what it was expected to do.

Each has mean zero under any policy, so it can take noise out of an estimate without shifting it.
They are never part of an observation or of reported profit.
"""

from assembly_sim.model.parameters import ComponentParameters, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import hazard
from assembly_sim.sim.core.dynamics.activity import wear_clock
from assembly_sim.sim.core.dynamics.state import ComponentState, Floor, State
from assembly_sim.sim.core.dynamics.wear import age_at, mean_step

CONTROLS = ("wear steps", "sudden failures", "job times", "mix")
"""The control variates of each component. The components share that of the mix equally."""
LEAST_CONTROL_VARIATION = (0.3, 0.3, 0.3, 0.0)
"""For each of `CONTROLS`, the variation below which its fitted coefficient shrinks towards 0.

One step or failure counts as 1.
"""


def exposure(
    parameters: ComponentParameters, component: ComponentState, clock: float
) -> tuple[float, float]:
    """Return the expected numbers of wear steps and sudden failures that are not booked yet."""
    if not parameters.wears:
        return 0.0, 0.0
    span = clock - component.step_from
    at_random = span * parameters.actual.random_rate
    if parameters.weibull:
        hazard_before = hazard(parameters.actual, age_at(component, component.step_from))
        return 0.0, hazard(parameters.actual, age_at(component, clock)) - hazard_before + at_random
    ticked = span - span % parameters.tick if parameters.tick else span
    shock_rate = parameters.actual.shock * (component.level / parameters.levels) ** 2
    return ticked / mean_step(parameters, component), span * shock_rate + at_random


def book_exposure(parameters: ComponentParameters, component: ComponentState, clock: float) -> None:
    """Subtract the steps and failures expected up to `clock` from the control variates."""
    steps, failures = exposure(parameters, component, clock)
    component.ledger.step_control -= steps
    component.ledger.failure_control -= failures
    component.step_from = clock


def mix_control(line: LineArrays, floor: Floor) -> float:
    """Return the control variate of the mix of models, which is 0 without campaigns.

    It is the sum of the changes in the mix's yield, less its expected drift to the mean.
    """
    if not line.parameters.campaign_length:
        return 0.0
    campaigns = (floor.now - floor.mix_since) / line.parameters.campaign_length
    return floor.mix_control + line.mix_yields[floor.mix] * campaigns


def read_controls(line: LineArrays, state: State, controls: Array) -> None:
    """Fill `controls`, which is [components, CONTROLS], with the totals up to now."""
    mix_share = mix_control(line, state.floor) / len(state.components)
    for c in range(len(state.components)):
        parameters, component = line.components[c], state.components[c]
        clock = wear_clock(parameters, state.machines[parameters.machine], state.floor.now)
        steps, failures = exposure(parameters, component, clock)
        controls[c, 0] = component.ledger.step_control - steps
        controls[c, 1] = component.ledger.failure_control - failures
        controls[c, 2] = component.ledger.job_control
        controls[c, 3] = mix_share
