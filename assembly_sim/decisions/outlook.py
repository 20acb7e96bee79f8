"""Rough prices and risks, as a planner would work them out from the line's figures."""

import math

from assembly_sim.decisions.known import Known, known_wear
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.wear_laws import hazard

TINY = 1e-9
"""Keeps a price above zero, since prices are compared by their ratios."""


def job_price(
    line: LineArrays, j: int, cost_factor: float, open_share: float, visited: bool
) -> float:
    """A job's cost, and what its machine fails to make in the `open_share` of its time."""
    job, machine = line.jobs[j], line.machines[line.jobs[j].machine]
    cost, time = job.cost, job.time.mean
    if not visited:
        cost, time = cost + machine.access_cost, time + machine.access.mean
    income = line.figures.value / line.figures.cycle / line.stations[machine.station].machines
    return cost * cost_factor + income * time * open_share + TINY


def failure_chance(line: LineArrays, known: Known, c: int, time: float) -> float:
    """About how likely a component is to fail within so much time on its wear clock."""
    figures, component = line.components[c], known.components[c]
    if not figures.wears:
        return 0.0
    shocks = figures.shock * known_wear(line, known, c) ** 2 * time
    if figures.weibull:
        age = min(component.effective_age, 10 * figures.scale)
        return -math.expm1(
            hazard(figures, age) - hazard(figures, age + min(time, figures.scale)) - shocks
        )
    steps, left = time * figures.levels / figures.life, figures.levels - component.level
    if left == 1:
        return -math.expm1(-steps - shocks)
    margin = (left - 0.5 - steps) / math.sqrt(steps + 0.1)  # a logistic curve for Poisson's tail
    return 1 - math.exp(-shocks) / (1 + math.exp(-1.7 * max(-30.0, margin)))
