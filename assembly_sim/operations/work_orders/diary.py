"""What crews, machines and spares are taken in the coming days."""

import math
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, REPAIR
from assembly_sim.model.hours import WEEK
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.timetable import Timetable
from assembly_sim.sim.core.decisions.known import KnownState

LOOK_AHEAD = 2 * WEEK, 9 * WEEK
"""The least and the most past the list's end, to see two more windows."""
MARGIN = 2 * WEEK
"""Past that, for jobs to end in."""


class Booking(NamedTuple):
    """A job in the places from `first` up to `end`, of which it works in `length`."""

    job: int
    first: int
    end: int
    length: int


class Diary:
    """Minutes and places are those of its timetable. Jobs and lead times take their mean."""

    def __init__(self, line: LineArrays, known: KnownState, minute: float, length: int) -> None:
        self.line, self.now, self.minute, self.length = line, known.floor.now, minute, length
        self.jobs, self.components = line.jobs[:], line.components[:]
        segment, left = known.floor.segment, known.floor.segment_left
        first = line.segments["length"][: segment + 1].sum() - left if left < NEVER else 0
        self.table = table = Timetable(
            line.segments, first, minute, length + LOOK_AHEAD[1] + MARGIN
        )
        ends = [end for start, end in table.windows if start >= length][:2]
        self.horizon = length + int(np.clip(max(ends, default=0) - length, *LOOK_AHEAD))
        self.free = table.crews[table.duty]
        self.stock = [np.full(len(table.open), stock) for stock in line.spares["stock"]]
        self.kept = np.zeros(len(line.spares), int)
        """The spares that a planned job must leave."""
        self.visits: list[list[Booking]] = [[] for _ in line.machines]
        self._enter_what_is_under_way(known)

    def _enter_what_is_under_way(self, known: KnownState) -> None:
        for k, spare in enumerate(self.line.spares[:]):
            self.stock[k] += known.spares[k].wanted
            for ordered in known.ordered[spare["first_order"] : spare["end_order"]]:
                if ordered < NEVER:
                    wait = ordered + spare["lead_time"]["mean"] - self.now
                    self.stock[k][: self.minutes(wait)] -= 1
        self.stock_today = [int(one[0]) for one in self.stock]
        self.under_way = [machine.job for machine in known.machines if machine.job != WAIT]
        for machine in known.machines:
            if machine.job != WAIT:
                whole = self.jobs["time"]["mean"][machine.job] + machine.job_access
                self._work_through(machine.job, 0, self.minutes(whole - machine.time_in_job))

    def copy(self) -> Self:
        other = copy(self)
        other.free, other.stock = self.free.copy(), [one.copy() for one in self.stock]
        other.visits = [own.copy() for own in self.visits]
        return other

    def minutes(self, time: float) -> int:
        return max(1, math.ceil(time / self.minute - 1e-6))

    def span(self, booking: Booking) -> tuple[int, int]:
        """The minutes at which it starts and ends."""
        return int(self.table.duty[booking.first]), int(self.table.duty[booking.end - 1]) + 1

    def duration(self, j: int, joins: bool = False) -> int:
        """With access, unless it `joins` the job before it on its machine."""
        job = self.jobs[j]
        access = self.line.machines["access"]["mean"][job["machine"]] * job["stops"] * (not joins)
        return self.minutes(job["time"]["mean"] + access)

    def joining_places(self, j: int) -> list[int]:
        """Those that come straight after a job on its machine."""
        duty, ends = self.table.duty, (one.end for one in self.visits[self.jobs["machine"][j]])
        return [end for end in ends if end < len(duty) and duty[end] == duty[end - 1] + 1]

    def followers(self, booking: Booking) -> list[Booking]:
        """The jobs that count on its access, one after another."""
        for one in self.visits[self.jobs["machine"][booking.job]]:
            if one.first == booking.end and 0 < one.length < self.duration(one.job):
                return [one, *self.followers(one)]
        return []

    def spare_of(self, j: int) -> int:
        job = self.jobs[j]
        return NONE if job["kind"] == INSPECTION else self.components["spare"][job["component"]]

    def lead_time(self, k: int) -> int:
        return self.minutes(self.line.spares["lead_time"]["mean"][k])

    def has_crew(self, first: int, end: int, length: int) -> Array:
        """Whether a job of this length would have it throughout, from each of these places."""
        return _clear_for(self.free[first : end + length] > 0, end - first, length)

    def has_machine(self, j: int, first: int, end: int, length: int) -> Array:
        clear = np.ones(end - first, bool)
        for one in self.visits[self.jobs["machine"][j]]:
            begins = 0 if self.jobs["kind"][one.job] == REPAIR else one.first - length + 1
            clear[max(0, begins - first) : max(0, one.end - first)] = False
        return clear

    def has_spare(self, j: int, first: int, end: int) -> Array:
        """Whether one can be taken without robbing a job that is booked."""
        if (k := self.spare_of(j)) == NONE or first >= end:
            return np.ones(end - first, bool)
        minutes, lead = self.table.duty[first:end], self.lead_time(k)
        kept = self.kept[k] * (self.jobs["kind"][j] != REPAIR)
        lacks = np.append(0, (self.stock[k][minutes[0] : minutes[-1] + lead] <= kept).cumsum())
        return (
            lacks[(minutes - minutes[0] + lead).clip(max=len(lacks) - 1)]
            == lacks[minutes - minutes[0]]
        )

    def fits(self, j: int, first: int, end: int, length: int) -> Array:
        """Whether a planned job can begin at each of these places, and needs no pause."""
        clear = self.has_crew(first, end, length) & self.has_machine(j, first, end, length)
        unbroken = self.table.is_unbroken(np.arange(first, end), length)
        return clear & unbroken & self.has_spare(j, first, end)

    def book(self, booking: Booking) -> None:
        self._take(booking, 1)
        self.visits[self.jobs["machine"][booking.job]].append(booking)

    def cancel(self, booking: Booking) -> None:
        self._take(booking, -1)
        self.visits[self.jobs["machine"][booking.job]].remove(booking)

    def book_repair(self, j: int, earliest: int) -> Booking | None:
        """At the first place with a crew and a spare. It pauses whenever no crew is there.

        Without such a place, the machine is closed to other jobs.
        """
        first, end = self.table.place_at(earliest), len(self.free)
        ready = np.flatnonzero((self.free[first:] > 0) & self.has_spare(j, first, end))
        if not len(ready):
            self.visits[self.jobs["machine"][j]].append(Booking(j, end, end, 0))
            return None
        if (k := self.spare_of(j)) != NONE:  # the failure has ordered its successor
            self.stock[k][self.table.duty[first + ready[0]] :] -= 1
        return self._work_through(j, int(first + ready[0]), self.duration(j))

    def _work_through(self, j: int, first: int, length: int) -> Booking | None:
        places = first + np.flatnonzero(self.free[first:] > 0)[:length]
        if not len(places):
            return None
        self.free[places] -= 1
        booking = Booking(j, int(places[0]), int(places[-1]) + 1, length)
        self.visits[self.jobs["machine"][j]].append(booking)
        return booking

    def _take(self, booking: Booking, count: int) -> None:
        self.free[booking.first : booking.end] -= count
        if (k := self.spare_of(booking.job)) != NONE:
            start = self.table.duty[booking.first]
            self.stock[k][start : start + self.lead_time(k)] -= count


def _clear_for(marked: Array, count: int, length: int) -> Array:
    """For the first so many entries, whether `length` in a row are marked from there on."""
    gaps = np.append(0, (~np.pad(marked, (0, count + length - len(marked)))).cumsum())
    return gaps[length : length + count] == gaps[:count]
