"""How worn a component is, from its level or its age."""

import math

from assembly_sim.line.figures import ComponentFigures

FASTEST = 1000.0
"""Ageing multiplies the wear rate by no more than this, so that time always moves on."""


def hazard(figures: ComponentFigures, age: float) -> float:
    """The Weibull cumulative hazard."""
    return (age / figures.scale) ** figures.shape


def worn_share(figures: ComponentFigures, level: int, age: float) -> float:
    """x: 0 when new, 1 when failed."""
    if figures.weibull and level < figures.levels:
        return -math.expm1(-hazard(figures, age))
    return level / figures.levels


def level_at_age(figures: ComponentFigures, age: float) -> int:
    """The level of a Weibull component that has not failed."""
    return min(figures.levels - 1, int(worn_share(figures, 0, age) * figures.levels))
