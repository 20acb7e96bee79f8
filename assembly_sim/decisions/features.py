"""The versions of what the agents see. A stored policy names the one that it was trained on."""

from collections.abc import Callable
from typing import NamedTuple

from assembly_sim.decisions import features_v1
from assembly_sim.decisions.known import Known
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array


class Features(NamedTuple):
    """`observe(line, known, row)` fills a row of `row_width(line)`, which begins with a block of
    `names` for each station.
    """

    names: tuple[str, ...]
    row_width: Callable[[LineArrays], int]
    observe: Callable[[LineArrays, Known, Array], None]


FEATURES = {1: Features(features_v1.STATION_FEATURES, features_v1.row_width, features_v1.observe)}
NEWEST_FEATURES = max(FEATURES)
