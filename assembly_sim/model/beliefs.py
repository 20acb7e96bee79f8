"""The belief about a hidden level: the chance of each, given the readings and survival so far.

This is the exact Bayesian filter for a continuous-time Markov chain. Between readings the belief
follows the chain's forward equations, given that no failure came. A reading or a failure multiplies
it by a likelihood. Like the dynamics, these functions allocate nothing.
"""

import math

from assembly_sim.model.parameters import NEVER, ComponentParameters
from assembly_sim.model.records import Rows
from assembly_sim.model.wear_laws import level_after, stay_at

LARGEST_STEP = 1.0
"""The most events that one step of `age_belief` may expect."""
NEGLIGIBLE = 1e-13


def leaving_rate(parameters: ComponentParameters, wear_rate: float, level: int) -> float:
    """Return the rate at which a component leaves a level, by wearing on or by a shock.

    A shock is a sudden failure, which grows likelier with wear.
    """
    return (
        wear_rate / stay_at(parameters, level) + parameters.shock * (level / parameters.levels) ** 2
    )


def age_belief(
    parameters: ComponentParameters,
    wear_rate: float,
    belief: Rows[float],
    room: Rows[float],
    span: float,
) -> None:
    """Advance the chances of the levels, in place, over a `span` of wearing without a failure.

    The matrix exponential is summed as a Taylor series, in short steps. `room` is scratch space
    with an entry for each level.
    """
    fastest = 0.0
    for level in range(parameters.levels):
        fastest = max(fastest, leaving_rate(parameters, wear_rate, level))
    steps = math.ceil(fastest * span / LARGEST_STEP)
    for _ in range(steps):
        time = span / steps
        term_bound = 1.0
        order = 0
        for level in range(parameters.levels):
            room[level] = belief[level]
        while term_bound > NEGLIGIBLE:
            order += 1
            term_bound *= 2 * fastest * time / order
            # `room` holds the last term. Going downwards reads each entry before it is replaced.
            for level in range(parameters.levels - 1, -1, -1):
                flow = -room[level] * leaving_rate(parameters, wear_rate, level)
                if level:
                    flow += room[level - 1] * wear_rate / stay_at(parameters, level - 1)
                room[level] = flow * time / order
                belief[level] += room[level]
        normalise(parameters, belief)


def normalise(parameters: ComponentParameters, belief: Rows[float]) -> None:
    """Scale the belief in place to sum to 1, after raising any negative chance to 0."""
    total = 0.0
    for level in range(parameters.levels):
        belief[level] = max(0.0, belief[level])
        total += belief[level]
    for level in range(parameters.levels):
        belief[level] /= total


def set_certain_level(
    parameters: ComponentParameters, belief: Rows[float], certain_level: int
) -> None:
    """Put the whole belief on one level, or set it all to 0 if that level is NONE."""
    for level in range(parameters.levels):
        belief[level] = 1.0 if level == certain_level else 0.0


def nearest_level(parameters: ComponentParameters, reading: float) -> int:
    """Return the level before failure that lies nearest to a reading."""
    return int(min(max(reading + 0.5, 0.0), parameters.levels - 1.0))


def weigh_reading(
    parameters: ComponentParameters, belief: Rows[float], reading: float, noise: float
) -> None:
    """Update the belief in place with a reading whose normal error has deviation `noise`."""
    if noise < NEGLIGIBLE:
        set_certain_level(parameters, belief, nearest_level(parameters, reading))
        return
    # Likelihoods are relative to the closest possible level, so that they cannot all underflow.
    closest = NEVER
    for level in range(parameters.levels):
        if belief[level] > 0:
            closest = min(closest, (reading - level) ** 2)
    for level in range(parameters.levels):
        if belief[level] > 0:
            belief[level] *= math.exp((closest - (reading - level) ** 2) / (2 * noise * noise))
    normalise(parameters, belief)


def weigh_failure(
    parameters: ComponentParameters, wear_rate: float, belief: Rows[float], sudden_rate: float
) -> None:
    """Update the belief in place with a failure, which is likelier from some levels.

    `sudden_rate` is the rate of the failures that come at any level alike.
    """
    last = parameters.levels - 1
    worn_out = wear_rate / stay_at(parameters, last)
    for level in range(parameters.levels):
        rate = sudden_rate + parameters.shock * (level / parameters.levels) ** 2
        belief[level] *= rate + worn_out * (1.0 if level == last else NEGLIGIBLE)
    normalise(parameters, belief)


def restore_belief(parameters: ComponentParameters, belief: Rows[float], restores: float) -> None:
    """Update the belief in place for a job that removes the share `restores` of the wear."""
    for level in range(parameters.levels):
        chance = belief[level]
        belief[level] = 0.0
        belief[level_after(level, restores)] += chance


def mean_and_deviation(parameters: ComponentParameters, belief: Rows[float]) -> tuple[float, float]:
    """Return the expected level under the belief, and its standard deviation."""
    mean = variance = 0.0
    for level in range(parameters.levels):
        mean += belief[level] * level
    for level in range(parameters.levels):
        variance += belief[level] * (level - mean) ** 2
    return mean, math.sqrt(variance)
