"""What the future costs from each state of one type of component, on the real calendar.

The priced rule's chain is solved backwards from the end of the look-ahead, with each slot's lowest
price. The values at that end come from the weekly pattern, on which the plant is taken to go on.
"""

import math
from functools import cache

import numpy as np

from assembly_sim.model.hours import DAY, WEEK
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.diary import Diary
from assembly_sim.operations.work_orders.tariff import Tariff
from assembly_sim.operations.work_orders.timetable import Timetable
from assembly_sim.policies.prices.worths import LONG_ROUND
from assembly_sim.sim.core.programme import Programme, solve

SLOTS_A_LIFE = 80
SLOT = 30, 4 * 60
"""The shortest and the longest, in minutes."""


class Outlook:
    """Slot n runs from knot n to the next, and a job in it counts as done at its start."""

    def __init__(self, tariff: Tariff, diary: Diary, k: int) -> None:
        self.tariff, self.k, valuer = tariff, k, tariff.valuer(k)
        self.parameters, self.chain, self.life = valuer.parameters, valuer.chain, valuer.life
        self.jobs = valuer.jobs
        failure = valuer.failure_price(tariff.market, tariff.seen, tariff.running)
        self.failure = failure * (1 + valuer.planted["repair"])
        """The cost of a failure, with that of the faults which its repair may plant."""
        self.planted = {job: failure * valuer.planted[job] for job in self.jobs}
        """For each planned job, the cost of the faults that it may plant."""
        self.running = valuer.running_costs(tariff.market, tariff.running)
        self.moves = np.array([self.chain.jobs[job] for job in self.jobs])
        self.clock, self.step = tariff.wear_clock(k, diary.table), cache(self._step)
        self.knots, wears, prices = self._slots(diary.table, diary.horizon)
        self.values = np.empty((len(self.knots), len(self.running)))
        """[knots, states] with the best choice in this slot and all later ones;"""
        self.waited = self.values.copy()
        """and with no job in this slot."""
        self.mends = np.zeros(self.values.shape, bool)
        """Whether a service or an overhaul is better than to wait."""
        self.values[-1] = self.waited[-1] = self._final_values(diary)
        mending = np.array(self.jobs) != "inspection"
        for n in range(len(wears) - 1, -1, -1):
            _, moves, costs = self.step(wears[n])
            waited = costs + moves @ self.values[n + 1]
            self.values[n] = self.waited[n] = waited
            if prices[n, 0] < NEVER:
                done = prices[n, :, None] + self.moves @ waited
                self.values[n] = np.minimum(waited, done.min(axis=0))
                self.mends[n] = done[mending].min(axis=0) < waited

    def _step(self, wear: float) -> tuple[Array, Array, Array]:
        """Return the moves with no failure, all moves with any failure repaired, and the costs."""
        count = 1 if self.parameters["weibull"] else math.ceil(wear / self.chain.longest_step) or 1
        lasts, failed = self.chain.outcomes(wear / count)
        if count > 1:  # with a copy of the states in which a failed component stays
            size = len(lasts)
            whole = np.block([[lasts, failed], [np.zeros((size, size)), np.eye(size)]])
            lasts, failed = np.hsplit(np.linalg.matrix_power(whole, count)[:size], 2)
        costs = failed.sum(axis=1) * self.failure + wear * self.running
        return lasts, lasts + failed @ self.chain.jobs["repair"], costs

    def _slots(self, table: Timetable, end: int) -> tuple[Array, Array, Array]:
        """The knots; each slot's wear; and [slots, jobs] its lowest price."""
        share = self.tariff.running.wear_shares[self.k]
        longest = int(np.clip(self.life / share / self.tariff.minute / SLOTS_A_LIFE, *SLOT))
        knots = table.knots(end, longest, self.parameters["calendar"])
        places, by_minute = np.arange(table.place_at(end)), np.full((end, len(self.jobs)), NEVER)
        for a, job in enumerate(self.jobs):
            prices = self.tariff.prices(self.parameters[job], table, places)
            by_minute[table.duty[places], a] = prices + self.planted[job]
        wears = rounded(np.diff(self.tariff.wear_clock(self.k, table)[knots]))
        return knots, wears, np.minimum.reduceat(by_minute, knots[:-1])

    def _final_values(self, diary: Diary) -> Array:
        line, minute = self.tariff.line, diary.minute
        period = DAY if line.parameters.period == NEVER else round(line.parameters.period / minute)
        table = Timetable(line.segments, diary.now + diary.horizon * minute, minute, period + WEEK)
        _, wears, prices = self._slots(table, period)
        spans, kinds = np.unique(wears, return_inverse=True)
        _, moves, costs = map(np.array, zip(*map(self.step, spans), strict=True))
        offered = 1.0 * (prices[:, :1] < NEVER)
        programme = Programme(moves, costs, self.moves, kinds, offered, prices[:, :, None].copy())
        return solve(programme, is_long=wears.sum() > LONG_ROUND * self.life).values

    def at(self, table: Array, minutes: Array) -> Array:
        """The rows of `values` or `waited`, between the knots."""
        places = np.interp(minutes, self.knots, np.arange(len(self.knots)))
        low = places.astype(int).clip(max=len(self.knots) - 2)
        return table[low] + (places - low)[:, None] * (table[low + 1] - table[low])


def rounded(wears: Array) -> Array:
    """So that slots of one length share a step."""
    return wears.astype(np.float32).astype(float)
