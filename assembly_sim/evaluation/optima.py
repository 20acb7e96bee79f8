"""The suite: built-in lines whose best profit rate is known.

A line under one of these names never changes. A changed line gets the next version in its name.
"""

from typing import NamedTuple


class Optimum(NamedTuple):
    profit_rate: float
    """It is negative on a line that only has costs."""
    is_bound: bool = False
    """Whether it is only a limit, which no policy may be able to reach."""


OPTIMA = {
    "markov3-v1": Optimum(0.908345),
    "seasons-v1": Optimum(-10.085 / 168),
    "periodic-v1": Optimum(-40.098 / 12),
    "turbine-v1": Optimum(-4.870, is_bound=True),
    "alike4-v1": Optimum(3.33670),
    "crew4-v1": Optimum(-0.421691),
    "inspect1-v1": Optimum(-3.32200),
    "setup4-v1": Optimum(-6.3591),
    "share2-v1": Optimum(0.855106),
}
