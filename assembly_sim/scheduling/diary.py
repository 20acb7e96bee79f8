"""The coming days minute by minute: the calendar, and what crews, machines and spares are taken."""

import math

import numpy as np

from assembly_sim.decisions.known import Known
from assembly_sim.line.actions import WAIT
from assembly_sim.line.activities import INSPECTION, REPAIR
from assembly_sim.line.figures import NEVER, NONE, LineArrays
from assembly_sim.line.hours import DAY, WEEK
from assembly_sim.line.records import Array
from assembly_sim.line.timescales import busy_shares, time_share
from assembly_sim.rules.economics import prices_of
from assembly_sim.scheduling.futures import IN_WINDOW, occasions_of

LOOK_AHEAD = 8 * WEEK
"""Past the list's end, for the next window."""


class Diary:
    """A minute is counted from now. Jobs and lead times take their mean."""

    def __init__(self, line: LineArrays, known: Known, minute: float, length: int) -> None:
        self.line, self.now, self.minute, self.length = line, known.floor.now, minute, length
        moments = (self.now + (np.arange(length + LOOK_AHEAD) + 0.5) * minute) % line.figures.period
        spells = line.spells[np.searchsorted(line.spells["length"].cumsum(), moments)]
        self.open, self.on_duty, self.factors = (
            spells["open"],
            spells["crews"],
            spells["cost_factor"],
        )
        self.in_window = occasions_of(spells) == IN_WINDOW
        edges = np.flatnonzero(np.diff(self.in_window, prepend=False, append=False))
        self.windows: list[list[int]] = edges.reshape(-1, 2).tolist()
        self.free = self.on_duty.copy()
        self.stock = [np.full(len(moments), stock) for stock in line.spares["stock"]]
        self.visits: list[list[tuple[int, int]]] = [[] for _ in line.machines]
        self._enter_what_is_under_way(known)

    def _enter_what_is_under_way(self, known: Known) -> None:
        line = self.line
        for k, spare in enumerate(line.spares[:]):
            self.stock[k] += known.spares[k].wanted
            for ordered in known.ordered[spare["first_order"] : spare["end_order"]]:
                if ordered < NEVER:
                    self.stock[k][
                        : self.minutes(ordered + spare["lead_time"]["mean"] - self.now)
                    ] -= 1
        for m, machine in enumerate(known.machines):
            if machine.job != WAIT:
                whole = line.jobs["time"]["mean"][machine.job] + machine.job_access
                if len(crewed := np.flatnonzero(self.free > 0)):
                    self._occupy(m, crewed[: self.minutes(whole - machine.time_in_job)])

    def minutes(self, time: float) -> int:
        return max(1, math.ceil(time / self.minute - 1e-6))

    def window_at(self, minute: int) -> list[int] | None:
        return next((one for one in self.windows if one[0] <= minute < one[1]), None)

    def next_window(self, minute: int) -> int:
        """When the next begins. Without one, a day later."""
        return next((start for start, _ in self.windows if start > minute), minute + DAY)

    def duration(self, j: int, start: int) -> int:
        """With access, unless another job ends on its machine just then."""
        job = self.line.jobs[:][j]
        visited = any(end == start for _, end in self.visits[job["machine"]])
        access = self.line.machines["access"]["mean"][job["machine"]] * job["stops"] * (not visited)
        return self.minutes(job["time"]["mean"] + access)

    def price(self, j: int, start: int) -> float:
        """Of the job then, with the output that it loses."""
        job, span = self.line.jobs[:][j], slice(start, start + self.duration(j, -1))
        prices = (
            prices_of(self.line, self.line.components[:][job["component"]], 1, share)
            for share in (0, 1)
        )
        closed, opened = (one.planned for one in prices)
        share = self.open[span].mean() if start < len(self.open) else 1.0
        return float(
            closed * self.factors[min(start, len(self.open) - 1)] + (opened - closed) * share
        )

    def wear_between(self, c: int, start: int, end: int) -> float:
        """In quanta, about how far its wear clock runs."""
        if self.line.components["calendar"][c]:
            return (end - start) * self.minute
        busy = busy_shares(self.line)[c] / time_share(self.line.spells, "open")
        return float(busy * self.open[start:end].sum() * self.minute)

    def first_fit(self, j: int, earliest: int, in_window: bool) -> int | None:
        """The first minute from which it has its machine, any spare and a crew: throughout, unless
        no crew stays for so long.
        """
        job = self.line.jobs[:][j]
        room = (self.free > 0) & (self.in_window | (not in_window))
        for start, end in self.visits[job["machine"]]:
            room[start:end] = False
        stocked, longest = self._stocked(j), _runs(self.on_duty > 0).max(initial=1)
        runs = np.where(stocked, _runs(room), 0)[: self.length]
        follow_on = [
            end
            for _, end in self.visits[job["machine"]]
            if earliest <= end < self.length and runs[end] >= self.duration(j, end)
        ]
        fits = earliest + np.flatnonzero(runs[earliest:] >= min(longest, self.duration(j, -1)))[:1]
        if follow_on and (
            not len(fits) or self.window_at(min(follow_on)) == self.window_at(fits[0]) is not None
        ):
            return min(follow_on)
        return min([*follow_on, *fits.tolist()], default=None)

    def book(self, j: int, start: int) -> tuple[int, int]:
        """Returns its minutes of work, and its end."""
        job, duration = self.line.jobs[:][j], self.duration(j, start)
        if (k := self._spare(j)) != NONE:
            lead = self.minutes(self.line.spares["lead_time"]["mean"][k])
            self.stock[k][start : None if job["kind"] == REPAIR else start + lead] -= 1
        return duration, self._occupy(
            job["machine"], start + np.flatnonzero(self.free[start:] > 0)[:duration]
        )

    def _occupy(self, m: int, minutes: Array) -> int:
        self.free[minutes] -= 1
        self.visits[m].append((int(minutes[0]), int(minutes[-1]) + 1))
        return self.visits[m][-1][1]

    def _spare(self, j: int) -> int:
        job = self.line.jobs[:][j]
        return (
            NONE if job["kind"] == INSPECTION else self.line.components["spare"][job["component"]]
        )

    def _stocked(self, j: int) -> Array:
        """When one can be taken without robbing a job that is booked."""
        if (k := self._spare(j)) == NONE:
            return np.array(True)
        return _runs(self.stock[k] > 0) >= self.minutes(self.line.spares["lead_time"]["mean"][k])


def _runs(marked: Array) -> Array:
    """From each place on, how many in a row are marked."""
    places = np.arange(len(marked))
    return np.minimum.accumulate(np.where(marked, len(marked), places)[::-1])[::-1] - places
