"""Quick balances without a proof: a beam search that fills one station after another.

It follows Hoffmann's rule (give each station the fullest load that precedence allows), but keeps
several partial plans. Budgets count steps, never seconds, so the answer repeats.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple


@dataclass(frozen=True)
class Instance:
    """An Instance is a balancing problem: one model's tasks with whole times, and the stations.

    Stations count from 0, and arc (i, j) puts i before j. `first` and `last` bound each task's
    station. A station's load is its work divided by its machines.
    """

    times: Sequence[int]
    arcs: Sequence[tuple[int, int]]
    stations: int
    first: Sequence[int]
    last: Sequence[int]
    machines: Sequence[int]

    @cached_property
    def before(self) -> list[list[int]]:
        """Each task's direct predecessors."""
        before: list[list[int]] = [[] for _ in self.times]
        for earlier, later in self.arcs:
            before[later].append(earlier)
        return before

    @cached_property
    def order(self) -> list[int]:
        """The tasks in an order that respects precedence."""
        return list(TopologicalSorter(dict(enumerate(self.before))).static_order())

    @cached_property
    def heads(self) -> list[int]:
        """Each task's time plus that of all tasks which must come before it."""
        ancestors = [1 << task for task in range(len(self.times))]
        for task in self.order:
            for predecessor in self.before[task]:
                ancestors[task] |= ancestors[predecessor]
        return [sum(self.times[task] for task in _tasks_in(mask)) for mask in ancestors]

    @cached_property
    def earliest(self) -> list[int]:
        """Each task's first station, given those of its predecessors."""
        earliest = list(self.first)
        for task in self.order:
            earliest[task] = max([earliest[task], *(earliest[i] for i in self.before[task])])
        return earliest

    @cached_property
    def latest(self) -> list[int]:
        """Each task's last station, given those of its successors."""
        return self.flip(self.mirror.earliest)

    @cached_property
    def mirror(self) -> "Instance":
        """The same instance with the flow reversed."""
        arcs = [(later, earlier) for earlier, later in self.arcs]
        ends = self.flip(self.last), self.flip(self.first)
        return Instance(self.times, arcs, self.stations, *ends, self.machines[::-1])

    def flip(self, plan: Sequence[int]) -> list[int]:
        """Return the stations of a plan as counted from the other end of the line."""
        return [self.stations - 1 - station for station in plan]

    def loads(self, plan: Sequence[int]) -> list[int]:
        """Return each station's load under a plan, rounded up."""
        work = [0] * self.stations
        for time, station in zip(self.times, plan, strict=True):
            work[station] += time
        return [-(-total // count) for total, count in zip(work, self.machines, strict=True)]

    def share(self, task: int, station: int) -> int:
        """Return what a task adds to a station's load."""
        return self.times[task] // self.machines[station]

    def reached(self, cycle: int) -> list[int]:
        """Return the first station by which each task and all before it fit at this cycle time."""
        room = [cycle * count for count in accumulate(self.machines)]
        return [bisect_left(room, head) for head in self.heads]

    def windows(self, cycle: int) -> list[range]:
        """Return the range of stations that each task can have in a plan of this cycle time."""
        firsts = map(max, self.reached(cycle), self.earliest)
        lasts = map(min, self.flip(self.mirror.reached(cycle)), self.latest)
        return [range(first, last + 1) for first, last in zip(firsts, lasts, strict=True)]


def _tasks_in(mask: int) -> Iterator[int]:
    """Yield the tasks in a set that is held as bits."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class _PartialPlan(NamedTuple):
    """A _PartialPlan has filled the first stations of the line, and is an entry of the beam."""

    work: int
    merit: float  # among equal work, prefer to have placed long tasks with many successors
    done: int  # tasks as bits
    ready: list[int]  # the tasks left whose predecessors are all done
    history: tuple[int, ...]  # `done` after each station


class Packer:
    """A Packer searches for plans of a given cycle time, from the first station on."""

    def __init__(self, instance: Instance) -> None:
        """Rank the tasks, so that long ones with much work after them are placed first."""
        self.instance = instance
        self.steps = 0
        self._needs = [sum(1 << task for task in before) for before in instance.before]
        longest, total = max(instance.times), sum(instance.times)
        self._merits = [
            time / longest * (time / longest + tail / total)
            for time, tail in zip(instance.times, instance.mirror.heads, strict=True)
        ]

    def pack(self, cycle: int, width: int, tries: int) -> list[int] | None:
        """Return each task's station in a plan of this cycle time, or None if none is found.

        The beam keeps `width` partial plans, and tries `tries` loads of the next station for each.
        The work done is added to `steps`.
        """
        instance = self.instance
        windows = instance.windows(cycle)
        if not all(windows):
            return None
        total = sum(instance.times)
        ready = [task for task, needs in enumerate(self._needs) if not needs]
        beam = [_PartialPlan(work=0, merit=0.0, done=0, ready=ready, history=())]
        for station in range(instance.stations):
            due = sum(1 << task for task, window in enumerate(windows) if window[-1] <= station)
            least_work = total - cycle * sum(instance.machines[station + 1 :])
            capacity = cycle * instance.machines[station]
            candidates = {}
            for partial in beam:
                for filled in self._fillings(partial, station, capacity, due, tries):
                    if filled.work >= least_work and not due & ~filled.done:
                        candidates[filled.done] = filled
            ranked = sorted(
                candidates.values(), key=attrgetter("work", "merit", "done"), reverse=True
            )
            beam = ranked[:width]
            if not beam:
                return None
        # A task's station is the number of stations after which it was not yet done.
        history = beam[0].history
        return [sum(not done >> task & 1 for done in history) for task in range(len(windows))]

    def _fillings(
        self, start: _PartialPlan, station: int, capacity: int, due: int, tries: int
    ) -> Iterator[_PartialPlan]:
        """Yield `start` extended by each load of the station to which no further task fits.

        The search is depth first, and ends after `tries` leaves. It never passes over a task in the
        bit set `due`, which no later station can take.
        """
        times = self.instance.times
        after = self.instance.mirror.before
        earliest = self.instance.earliest
        needs = self._needs
        merits = self._merits
        ready = sorted(start.ready, key=lambda task: (not due >> task & 1, -merits[task]))
        stack = [(capacity, start.merit, start.done, ready, 0)]
        while stack and tries:
            room, merit, done, ready, position = stack.pop()
            self.steps += 1 + len(ready) // 16
            for index in range(position, len(ready)):
                task = ready[index]
                if times[task] <= room and earliest[task] <= station:
                    if not due >> task & 1:  # come back later to try the load without this task
                        stack.append((room, merit, done, ready, index + 1))
                    done |= 1 << task
                    freed = [later for later in after[task] if not needs[later] & ~done]
                    urgent = [later for later in freed if due >> later & 1]
                    rest = [later for later in freed if not due >> later & 1]
                    ready = ready[:index] + urgent + ready[index + 1 :] + rest
                    stack.append((room - times[task], merit + merits[task], done, ready, index))
                    break
            else:
                tries -= 1
                if not any(times[task] <= room and earliest[task] <= station for task in ready):
                    work = start.work + capacity - room
                    yield _PartialPlan(work, merit, done, ready, (*start.history, done))
