"""Luck: running totals of what chance did, less what it was expected to do.

Each has mean zero under any policy, so it can take noise out of an estimate without shifting it.
Luck is never part of an observation or of reported profit.
"""

from assembly_sim.model.figures import ComponentFigures, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import hazard
from assembly_sim.sim.core.dynamics.activity import wear_clock
from assembly_sim.sim.core.dynamics.state import ComponentState, Floor, State
from assembly_sim.sim.core.dynamics.wear import age_at, mean_step

LUCKS = ("wear steps", "sudden failures", "job times", "mix")
"""Of each component. They share the luck of the mix equally."""
LEAST_LUCKS = (0.3, 0.3, 0.3, 0.0)
"""Of each, how much must be seen to tell what it is worth. One step or failure is 1."""


def exposure(
    figures: ComponentFigures, component: ComponentState, run: float
) -> tuple[float, float]:
    """The expected numbers of steps and of sudden failures that are not booked yet."""
    if not figures.wears:
        return 0.0, 0.0
    span = run - component.step_from
    at_random = span * figures.actual.random_rate
    if figures.weibull:
        before = hazard(figures.actual, age_at(component, component.step_from))
        return 0.0, hazard(figures.actual, age_at(component, run)) - before + at_random
    ticked = span - span % figures.tick if figures.tick else span
    shock_rate = figures.actual.shock * (component.level / figures.levels) ** 2
    return ticked / mean_step(figures, component), span * shock_rate + at_random


def book_exposure(figures: ComponentFigures, component: ComponentState, run: float) -> None:
    """Close the present step's account."""
    steps, failures = exposure(figures, component, run)
    component.ledger.step_luck -= steps
    component.ledger.failure_luck -= failures
    component.step_from = run


def mix_luck(line: LineArrays, floor: Floor) -> float:
    """The changes in the mix's yield, less its expected drift towards the mean."""
    if not line.figures.campaign_length:
        return 0.0
    campaigns = (floor.now - floor.mix_since) / line.figures.campaign_length
    return floor.mix_luck + line.mix_yields[floor.mix] * campaigns


def read_luck(line: LineArrays, state: State, lucks: Array) -> None:
    """Fill a row of `LUCKS` for each component."""
    shared = mix_luck(line, state.floor) / len(state.components)
    for c in range(len(state.components)):
        figures, component = line.components[c], state.components[c]
        run = wear_clock(figures, state.machines[figures.machine], state.floor.now)
        steps, failures = exposure(figures, component, run)
        lucks[c, 0] = component.ledger.step_luck - steps
        lucks[c, 1] = component.ledger.failure_luck - failures
        lucks[c, 2], lucks[c, 3] = component.ledger.job_luck, shared
