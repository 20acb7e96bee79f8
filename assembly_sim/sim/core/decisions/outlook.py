"""Approximate prices and risks, as a planner would work them out from the line's parameters."""

import math

from assembly_sim.model.parameters import ComponentParameters, LineArrays
from assembly_sim.model.wear_laws import fault_left, hazard
from assembly_sim.sim.core.decisions.known import KnownState, known_wear

TINY = 1e-9
"""Keeps a price above zero, since prices are compared by their ratios."""


def job_price(
    line: LineArrays, j: int, cost_factor: float, open_share: float, visited: bool
) -> float:
    """Return the `direct_price` of job j, plus the expected price of a failure that it plants."""
    job, parameters = line.jobs[j], line.components[line.jobs[j].component]
    price = direct_price(line, j, cost_factor, open_share, visited)
    if job.fault.chance:
        price += job.fault.chance * direct_price(line, parameters.repair, 1.0, 1.0, False)
    return price


def direct_price(
    line: LineArrays, j: int, cost_factor: float, open_share: float, visited: bool
) -> float:
    """Return the cost of job j times `cost_factor`, plus the output that it loses.

    Output is lost in the `open_share` of its time. Access is included unless the machine has just
    been `visited`.
    """
    job, machine = line.jobs[j], line.machines[line.jobs[j].machine]
    cost, time = job.cost, job.time.mean
    if not visited:
        cost = cost + machine.access_cost
        time = time + machine.access.mean
    income = line.parameters.value / line.parameters.cycle / line.stations[machine.station].machines
    return cost * cost_factor + income * time * open_share + TINY


def failure_chance(line: LineArrays, known: KnownState, c: int, time: float) -> float:
    """Return about how likely component c is to fail within so much time on its wear clock."""
    component = known.components[c]
    fault = line.jobs[component.last_job].fault
    sudden = -math.expm1(-line.components[c].random_rate * time)
    if fault.chance:
        planted = fault_left(fault, component.since_look) * -math.expm1(-time / fault.life)
        sudden += (1 - sudden) * planted
    return sudden + (1 - sudden) * wear_out_chance(line, known, c, time)


def wear_out_chance(line: LineArrays, known: KnownState, c: int, time: float) -> float:
    """Return about how likely wear or a shock is to end component c's life within `time`."""
    parameters, component = line.components[c], known.components[c]
    if not parameters.wears:
        return 0.0
    if parameters.weibull:
        age = min(component.effective_age, 10 * parameters.scale)
        shocks = parameters.shock * time
        worn = hazard(parameters, age + min(time, parameters.scale)) - hazard(parameters, age)
        return -math.expm1(-worn - shocks * known_wear(line, known, c) ** 2)
    if not parameters.hidden:
        return wear_out_chance_from(parameters, min(component.level, parameters.levels - 1), time)
    chance = 0.0
    for level in range(parameters.levels):
        if known.beliefs[c][level] > TINY:
            chance += known.beliefs[c][level] * wear_out_chance_from(parameters, level, time)
    return chance


def wear_out_chance_from(parameters: ComponentParameters, level: int, time: float) -> float:
    """Return about how likely Markov wear or a shock is to end a life at `level` within `time`."""
    levels_left = parameters.levels - level
    life_left = parameters.life * (1 - level / parameters.levels)
    if parameters.uneven:
        life_left = 0.0
        for later in range(level, parameters.levels):
            life_left += parameters.stays[later]
    steps = time * levels_left / life_left
    shocks = parameters.shock * (level / parameters.levels) ** 2 * time
    if levels_left == 1:
        return -math.expm1(-steps - shocks)
    early = (steps / (1 + steps)) ** levels_left  # what counts while the steps are few
    margin = (levels_left - 0.5 - steps) / math.sqrt(
        steps + 0.1
    )  # a logistic curve for Poisson's tail
    worn = min(1 / (1 + math.exp(min(30.0, 1.7 * margin))), early * (1 + steps))
    return 1 - math.exp(-shocks) * (1 - worn)
