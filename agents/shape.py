"""What a network is told of the rows that it reads and the actions that it scores."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Chain:
    """Where the units lie. They come in order, in groups, and the groups at places in a row."""

    groups: Array
    """[units] with `places`, each unit's number for it, counting from 0."""
    places: Array
    figures: Array
    """[units, any] what never changes about each."""
    kinds: tuple[int, ...] = ()
    """Of each block of actions, so that one kind has the same weights wherever it is offered."""
    lasting: tuple[int, ...] = ()
    """The features that add up to 1 while a unit's last action holds. Any action but 0 ends it,"""
    pinned: tuple[int, ...] = ()
    """unless these add up to 1."""
    switch: int = 0
    """The feature of the context that shared action 1 sets to 0, and shared action 2 to 1."""


@dataclass(frozen=True)
class Shape:
    """The layout of a row and of the actions.

    A row is `units` blocks of `unit_width`, a context, then `listed` blocks of `listed_width` that
    each begin with the numbers of two units. The actions are `shared` ones, then either whole
    blocks of one a unit, or one for each listed block. A flat network needs only `width` and
    `actions`.
    """

    width: int
    actions: int
    units: int = 1
    unit_width: int = 0
    shared: int = 1
    listed: int = 0
    listed_width: int = 0
    lucks: int = 0
    """Zero-mean noise terms a unit that come with each reward."""
    chain: Chain | None = field(default=None, compare=False)
