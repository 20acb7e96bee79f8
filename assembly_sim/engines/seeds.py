"""Keys to the random streams. Each use of a seed gets replications of its own."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np

from assembly_sim.dynamics.draws import branch
from assembly_sim.line.records import Array


class Use(IntEnum):
    TRAINING = 0
    TUNING = 1
    SELECTION = 2
    TEST = 3
    LEARNER = 4
    """First weights, exploration and the sampling of replay."""


def keys_for(seed: int, use: Use, replications: Iterable[int]) -> Array:
    root = branch(branch(seed, 0), use)
    return np.array([branch(root, int(number)) for number in replications], np.uint64)
