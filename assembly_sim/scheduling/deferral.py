"""What it costs to put a job off, for its component alone: Dekker's penalty function.

The risk of a failure and the losses of wear in the meantime, less what the longer life saves.
"""

from typing import Any

import numpy as np
from scipy.sparse import diags
from scipy.sparse.linalg import expm_multiply

from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.line.wear_laws import stays_of
from assembly_sim.rules.economics import cost_rates, prices_of

STEPS = 33
LONGEST = 5
"""In lives. By then it has failed."""


def deferral_cost(line: LineArrays, c: int, level: float, age: float, wait: float) -> float:
    """Of a wait of so much wear time, from a level or, under Weibull wear, an age."""
    figures = line.components[:][c]
    prices = prices_of(line, figures, 1.0, float(not line.spells["window"].any()))
    times = np.linspace(0, min(max(1.0, wait), LONGEST * figures["life"]), STEPS)
    alive, worn = (
        _by_age(figures, age, times) if figures["weibull"] else _by_level(figures, level, times)
    )
    risk = (1 - alive[-1]) * (prices.failed - prices.planned)
    saved = cost_rates(figures, prices).min() * np.trapezoid(alive, times)
    return float(risk + prices.losing * np.trapezoid(worn, times) - saved)


def _by_age(figures: Any, age: float, times: Array) -> tuple[Array, Array]:
    """At each time, the chance that it lives; and the mean square of its worn share, or else 0."""
    hazards = ((min(age, 10 * figures["scale"]) + times) / figures["scale"]) ** figures["shape"]
    squares = np.expm1(-hazards) ** 2
    alive = np.exp(
        hazards[0] - hazards - figures["shock"] * times[1] * (squares.cumsum() - squares)
    )
    return alive, alive * squares


def _by_level(figures: Any, level: float, times: Array) -> tuple[Array, Array]:
    levels = np.arange(figures["levels"])
    rates, squares = 1 / stays_of(figures[None])[0], (levels / len(levels)) ** 2
    flow = diags([-rates - figures["shock"] * squares, rates[:-1]], [0, -1], format="csr")
    start = np.maximum(0, 1 - abs(levels - min(level, levels[-1])))
    chances = expm_multiply(flow * times[-1], start, 0, 1, len(times), endpoint=True)
    return chances.sum(axis=1), chances @ squares
