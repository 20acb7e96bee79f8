"""How worn a component is, from its level or its age."""

import math

import numpy as np

from assembly_sim.model.limits import FINE_LEVELS
from assembly_sim.model.parameters import ComponentParameters, FaultParameters, LifeParameters
from assembly_sim.model.records import Array

MAX_AGED_RATE = 1000.0
"""The most by which ageing multiplies the wear rate, so that time always moves on."""


def hazard(parameters: ComponentParameters | LifeParameters, age: float) -> float:
    """Return a Weibull component's cumulative hazard at this age."""
    return (age / parameters.scale) ** parameters.shape


def worn_share(parameters: ComponentParameters | LifeParameters, level: int, age: float) -> float:
    """Return how worn a component is, from 0 when new to 1 when failed. The docs call it x."""
    if parameters.weibull and level < parameters.levels:
        return -math.expm1(-hazard(parameters, age))
    return level / parameters.levels


def level_at_age(parameters: ComponentParameters, age: float) -> int:
    """Return the level at this age of a Weibull component that has not failed."""
    return min(parameters.levels - 1, int(worn_share(parameters, 0, age) * parameters.levels))


def level_after(level: int, restores: float) -> int:
    """Return the Markov level that is left by a job which removes this share of the wear."""
    return int(level * (1 - restores) + 1e-9)


def fault_left(fault: FaultParameters, time: float) -> float:
    """Return the chance that a job has planted a fault, given that none has failed in `time`."""
    if not 0 < fault.chance < 1:
        return fault.chance
    unseen = fault.chance * math.exp(-time / fault.life)
    return unseen / (1 - fault.chance + unseen)


def stay_at(parameters: ComponentParameters | LifeParameters, level: int) -> float:
    """Return a component's mean time at a Markov level, before ageing."""
    return parameters.stays[level] if parameters.uneven else parameters.life / parameters.levels


def stays_of(components: Array) -> Array:
    """Return each component's mean time at each level, before ageing, as [components, levels].

    The time is 1 for a component that does not wear.
    """
    even = np.where(components["wears"], components["life"] / components["levels"], 1)
    levels = np.arange(components["levels"].max()).clip(max=FINE_LEVELS)
    return np.where(components["uneven"][:, None], components["stays"][:, levels], even[:, None])


def aged_rate(parameters: ComponentParameters, services: int) -> float:
    """Return how many times faster than new a component wears after so many services.

    Each service multiplies the rate by `aging`, up to `MAX_AGED_RATE` in all.
    """
    return math.exp(min(math.log(MAX_AGED_RATE), services * math.log(parameters.aging)))
