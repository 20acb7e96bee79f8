"""What a network is told of the rows that it reads and the actions that it scores."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class UnitGraph:
    """Where the units lie. They come in order, in groups, and the groups are at places."""

    groups: Array
    """[units] with `places`, each unit's number for it, counting from 0."""
    places: Array
    steps: Array
    """[places, places] how far the second lies from the first: negative if it comes before."""
    static_features: Array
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
    each begin with the numbers of two units. It ends with `notes` blocks of one number for each
    action. The actions are `shared` ones, then either whole blocks of one a unit, or one for each
    listed block. A flat network needs only `width` and `actions`.
    """

    width: int
    actions: int
    units: int = 1
    unit_width: int = 0
    shared: int = 1
    listed: int = 0
    listed_width: int = 0
    notes: int = 0
    """The first is 1 for the action that is advised. A second is each action's expected gain."""
    control_count: int = 0
    """Zero-mean noise terms a unit that come with each reward."""
    graph: UnitGraph | None = field(default=None, compare=False)

    @property
    def sections(self) -> list[int]:
        """The widths of a row's units, context, listed blocks and notes."""
        units, listed = self.units * self.unit_width, self.listed * self.listed_width
        notes = self.notes * self.actions
        return [units, self.width - units - listed - notes, listed, notes]

    def favoured(self, scores: Any, rows: Any, margin: float) -> Any:
        """[batch, actions] scores with `margin` added to that of each row's advised action."""
        return scores + margin * self.advised(rows) if self.notes else scores

    def advised(self, rows: Any) -> Any:
        """[batch, actions] the first block of notes."""
        start = self.width - self.notes * self.actions
        return rows[:, start : start + self.actions]
