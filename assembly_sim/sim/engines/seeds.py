"""Keys to the random streams. Each use of a seed gets replications of its own."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, cast

import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.sim.core.dynamics.draws import branch


class Use(IntEnum):
    """A Use is a purpose of simulation, which shares no random stream with any other."""

    TRAINING = 0
    TUNING = 1
    SELECTION = 2
    TEST = 3
    LEARNER = 4
    """The learner's draws: first weights, exploration and the sampling of replay."""
    SCENARIOS = 5


def keys_for(seed: int, use: Use, replications: Iterable[int]) -> Array:
    """Return the key to the random streams of each of these numbered replications."""
    root = branch(branch(seed, 0), use)
    return np.array([branch(root, int(number)) for number in replications], np.uint64)


def uniforms(keys: Array, stream: int, count: int) -> Array:
    """Draw numbers between 0 and 1 from the numbered stream of each key, as [keys, count]."""
    numbers: Any = np.arange(count, dtype=np.uint64)
    roots: Any = branch(cast(Any, keys[:, None]), stream * np.ones_like(numbers))
    top_52_bits = np.asarray(branch(roots, numbers)) >> 12
    return (top_52_bits + 0.5) * 2.0**-52
