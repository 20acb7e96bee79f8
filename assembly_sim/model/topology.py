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
    """Stations are numbered from 0, and each comes before the one that it supplies."""

    next: tuple[int, ...]
    """The station that each one's buffer supplies, or NONE at the exit."""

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
        """The stations that supply station s, with that on its own branch first."""
        own = (other for other in range(s) if self.next[other] == s)
        return sorted(own, key=self.branch.__getitem__)

    def stations_on(self, branch: int) -> list[int]:
        return [s for s, own in enumerate(self.branch) if own == branch]

    def way_from(self, s: int) -> list[int]:
        """Station s, and those through which its parts go on to the exit."""
        way = [s]
        while self.next[way[-1]] != NONE:
            way.append(self.next[way[-1]])
        return way

    def arrival(self, s: int, branch: int) -> int | None:
        """The first station on a branch that the parts of station s reach, if they reach one."""
        return next((one for one in self.way_from(s) if self.branch[one] == branch), None)

    def steps(self) -> Array:
        """[S, S] the buffers between two stations: negative if the second is upstream."""
        reaches = np.eye(len(self.next), dtype=int)
        for s in reversed(range(len(self.next) - 1)):
            reaches[s] += reaches[self.next[s]]
        depth = reaches.sum(axis=1)
        apart = depth[:, None] + depth - 2 * reaches @ reaches.T
        return np.where(reaches.T, -apart, apart)


def tree_of(line: Line) -> Tree:
    number = {station.name: s for s, station in enumerate(line.stations)}
    supplied = (number.get(one.feeds or "", s) for s, one in enumerate(line.stations[:-1], 1))
    return Tree((*supplied, NONE))


def never_bypassed(line: Line) -> tuple[bool, ...]:
    """For each station, whether every part must visit it: to be joined, or to be tested."""
    supplies = Counter(tree_of(line).next)
    return tuple(supplies[s] > 1 or bool(one.rework) for s, one in enumerate(line.stations))
