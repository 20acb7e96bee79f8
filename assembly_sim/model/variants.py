"""The kinds of plan: two bases, and the variants that take work off one station."""

from typing import NamedTuple

import numpy as np


class Variant(NamedTuple):
    """A Variant is a way to take work off a station."""

    name: str
    weight: float
    """How much more the station's load counts than another's. Infinite empties it."""
    move_penalty: float
    """The share of the cycle time that a move must save."""
    before: int = 5
    """How many stations before the lightened one may share its work."""
    after: int = 5
    """How many stations after the lightened one may share its work."""

    @property
    def empties(self) -> bool:
        """Whether the variant is a cover, which takes all the work off its station."""
        return self.weight == np.inf


NORMAL, COVER, QUICK_COVER, COVER_UPSTREAM, RELIEVE, EASE = range(6)
VARIANTS = {
    COVER: Variant("cover", np.inf, 0.004),
    QUICK_COVER: Variant("quick cover", np.inf, 0.05),
    COVER_UPSTREAM: Variant("cover upstream", np.inf, 0.05, after=0),
    RELIEVE: Variant("relieve", 1.35, 0.02),
    EASE: Variant("ease", 1.08, 0.004),
}
HOME, BALANCE = range(2)
BASES = ("home", "balance")
VARIANT_NAMES = ("normal", *(variant.name for variant in VARIANTS.values()))
EMPTYING = tuple(number for number, variant in VARIANTS.items() if variant.empties)
