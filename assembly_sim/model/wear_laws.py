"""How worn a component is, from its level or its age."""

import math

import numpy as np

from assembly_sim.model.figures import ComponentFigures, FaultFigures, LifeFigures
from assembly_sim.model.limits import FINE_LEVELS
from assembly_sim.model.records import Array

FASTEST = 1000.0
"""Ageing multiplies the wear rate by no more than this, so that time always moves on."""


def hazard(figures: ComponentFigures | LifeFigures, age: float) -> float:
    """The Weibull cumulative hazard."""
    return (age / figures.scale) ** figures.shape


def worn_share(figures: ComponentFigures | LifeFigures, level: int, age: float) -> float:
    """x: 0 when new, 1 when failed."""
    if figures.weibull and level < figures.levels:
        return -math.expm1(-hazard(figures, age))
    return level / figures.levels


def level_at_age(figures: ComponentFigures, age: float) -> int:
    """The level of a Weibull component that has not failed."""
    return min(figures.levels - 1, int(worn_share(figures, 0, age) * figures.levels))


def level_after(level: int, restores: float) -> int:
    """Return the Markov level that is left by a job which removes this share of the wear."""
    return int(level * (1 - restores) + 1e-9)


def fault_left(fault: FaultFigures, time: float) -> float:
    """Return the chance that a job has planted a fault, given that none has failed in `time`."""
    if not 0 < fault.chance < 1:
        return fault.chance
    unseen = fault.chance * math.exp(-time / fault.life)
    return unseen / (1 - fault.chance + unseen)


def stay_at(figures: ComponentFigures | LifeFigures, level: int) -> float:
    """The mean time at a Markov level, before ageing."""
    return figures.stays[level] if figures.uneven else figures.life / figures.levels


def stays_of(components: Array) -> Array:
    """[components, most levels] the same for each of an array of them; 1 where nothing wears."""
    even = np.where(components["wears"], components["life"] / components["levels"], 1)
    levels = np.arange(components["levels"].max()).clip(max=FINE_LEVELS)
    return np.where(components["uneven"][:, None], components["stays"][:, levels], even[:, None])


def aged_rate(figures: ComponentFigures, services: int) -> float:
    """How many times faster it wears after so many services."""
    return math.exp(min(math.log(FASTEST), services * math.log(figures.aging)))
