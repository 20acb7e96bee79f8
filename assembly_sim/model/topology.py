"""The shape of a line: a tree of stations, whose root is the last one in the list.

A *branch* runs from an entrance to the join that takes its parts in, and is known by its entrance.
At a join the input with the earliest entrance goes on, and the others end. Branch 0 therefore runs
from the first station to the exit: it is the *main line*, and the other branches are *feeders*.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assembly_sim.model.parameters import NONE
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line

MAIN = 0


@dataclass(frozen=True)
class Tree:
    """A Tree says which station supplies which.

    Stations are numbered from 0, and each comes before the one that it supplies.
    """

    next: tuple[int, ...]
    """The station that each station's buffer supplies, or NONE at the exit."""

    @cached_property
    def branch(self) -> tuple[int, ...]:
        """The entrance of each station's branch."""
        entrances = list(range(len(self.next)))
        for s, after in enumerate(self.next[:-1]):
            entrances[after] = min(entrances[after], entrances[s])
        return tuple(entrances)

    @cached_property
    def ends(self) -> dict[int, tuple[int, int]]:
        """The first and the last station of each branch."""
        return {branch: (branch, s) for s, branch in enumerate(self.branch)}

    @property
    def has_joins(self) -> bool:
        return any(self.branch)

    def inputs(self, s: int) -> list[int]:
        """Return the stations that supply station s, with that on its own branch first."""
        suppliers = (earlier for earlier in range(s) if self.next[earlier] == s)
        return sorted(suppliers, key=self.branch.__getitem__)

    def stations_on(self, branch: int) -> list[int]:
        """Return the stations on a branch, in the order of the flow."""
        return [s for s, its_branch in enumerate(self.branch) if its_branch == branch]

    def way_from(self, s: int) -> list[int]:
        """Return station s, and the stations through which its parts go on to the exit."""
        way = [s]
        while self.next[way[-1]] != NONE:
            way.append(self.next[way[-1]])
        return way

    def arrival(self, s: int, branch: int) -> int | None:
        """Return the first station on a branch that the parts of station s reach, or None."""
        return next((later for later in self.way_from(s) if self.branch[later] == branch), None)

    def steps(self) -> Array:
        """Return the number of buffers between any two stations, as [stations, stations].

        An entry is negative if the second station is upstream of the first.
        """
        reaches = np.eye(len(self.next), dtype=int)
        for s in reversed(range(len(self.next) - 1)):
            reaches[s] += reaches[self.next[s]]
        depth = reaches.sum(axis=1)
        apart = depth[:, None] + depth - 2 * reaches @ reaches.T
        return np.where(reaches.T, -apart, apart)


def tree_of(line: Line) -> Tree:
    """Return the line's tree. A station without `feeds` supplies the next one in the list."""
    number = {station.name: s for s, station in enumerate(line.stations)}
    supplied = [
        number.get(station.feeds or "", s + 1) for s, station in enumerate(line.stations[:-1])
    ]
    return Tree((*supplied, NONE))


def never_bypassed(line: Line) -> tuple[bool, ...]:
    """Return whether every part must visit each station, to be joined or to be tested."""
    supplies = Counter(tree_of(line).next)
    return tuple(supplies[s] > 1 or bool(station.rework) for s, station in enumerate(line.stations))
