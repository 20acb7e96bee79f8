"""A component's next job, and how much it is wanted at each place."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.diary import Booking, Diary

Costs = dict[tuple[int, bool], Array]
"""For each job, and whether it joins the one before it on its machine: a cost for each place."""


@dataclass(frozen=True)
class Wish:
    """Its places begin at `first`. A cost is infinite where the job is not to be."""

    c: int
    first: int
    costs: Costs = field(default_factory=dict)
    undated: float = NEVER
    """The cost if it gets no date."""
    scale: float = 1.0
    """The size of a cost that matters, such as the job's price."""

    def cost(self, booking: Booking | None, diary: Diary) -> float:
        if booking is None:
            return self.undated
        costs = self.costs.get((booking.job, booking.length < diary.duration(booking.job)), ())
        at = booking.first - self.first
        return self.undated if at >= len(costs) else float(costs[max(0, at)])

    def lowest(self) -> tuple[float, int, int]:
        """The cost, the place and the job, if nothing else were booked."""
        return min(
            (float(own.min()), self.first + int(own.argmin()), j)
            for (j, joins), own in self.costs.items()
            if not joins
        )

    def not_before(self, place: int) -> Self:
        def vetoed(own: Array) -> Array:
            return np.where(self.first + np.arange(len(own)) < place, NEVER, own)

        return replace(self, costs={key: vetoed(own) for key, own in self.costs.items()})

    def before(self, place: int) -> Self:
        """Return the wish with none of the places from this one on."""

        def cut(own: Array) -> Array:
            return np.where(self.first + np.arange(len(own)) < place, own, NEVER)

        return replace(self, costs={key: cut(own) for key, own in self.costs.items()})

    def free_costs(self, diary: Diary) -> Iterator[tuple[int, int, Array]]:
        """For each job and length, the costs with those places left out that are taken."""
        for (j, joins), own in self.costs.items():
            length, free = diary.duration(j, joins), np.zeros(len(own), bool)
            if not joins:
                free = diary.fits(j, self.first, self.first + len(own), length)
            for place in diary.joining_places(j) if joins else ():
                if 0 <= place - self.first < len(own):
                    free[place - self.first] = diary.fits(j, place, place + 1, length)[0]
            yield j, length, np.where(free, own, NEVER)

    def cheapest(self, diary: Diary) -> Booking | None:
        """Of those that are free; None if it is cheaper to give no date."""
        best, lowest = None, self.undated
        for j, length, costs in self.free_costs(diary):
            if costs[at := int(costs.argmin())] < lowest:
                lowest, place = costs[at], self.first + at
                best = Booking(j, place, place + length, length)
        return best
