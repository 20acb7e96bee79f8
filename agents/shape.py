"""What a network is told of the rows that it reads and the actions that it scores."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class UnitGraph:
    """A UnitGraph says where the units lie: in order, in groups, with each group at a place."""

    groups: Array
    """The number of each unit's group, counting from 0."""
    places: Array
    """The number of each unit's place, counting from 0."""
    steps: Array
    """How far the second place lies ahead of the first, as [places, places]; negative if before."""
    static_features: Array
    """What never changes about each unit, as [units, features]."""
    kinds: tuple[int, ...] = ()
    """The kind of each block of actions, so that a kind has the same weights on every line."""
    lasting: tuple[int, ...] = ()
    """The features that add up to 1 while a unit's last action holds. Any action but 0 ends it,
    unless the unit is `pinned`."""
    pinned: tuple[int, ...] = ()
    """The features that add up to 1 while other actions do not end a unit's lasting action."""
    switch: int = 0
    """The feature of the context that shared action 1 sets to 0, and shared action 2 to 1."""


@dataclass(frozen=True)
class Shape:
    """A Shape gives the layout of a row of observations, and of the actions.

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
    """The number of blocks of advice. The first is 1 for the advised action, and a second has each
    action's expected gain."""
    control_count: int = 0
    """The number of control variates, for each unit, that come with each reward."""
    graph: UnitGraph | None = field(default=None, compare=False)

    @property
    def sections(self) -> list[int]:
        """The widths of a row's units, context, listed blocks and notes."""
        units = self.units * self.unit_width
        listed = self.listed * self.listed_width
        notes = self.notes * self.actions
        return [units, self.width - units - listed - notes, listed, notes]

    def favoured(self, scores: Any, rows: Any, margin: float) -> Any:
        """Return the [batch, actions] scores with `margin` added for each row's advised action."""
        return scores + margin * self.advised(rows) if self.notes else scores

    def advised(self, rows: Any) -> Any:
        """Return the part of the rows, [batch, actions], that is 1 at the advised actions."""
        start = self.width - self.notes * self.actions
        return rows[:, start : start + self.actions]
