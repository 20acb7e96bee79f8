"""The dates by which required and capped jobs must begin, and the wish to meet one.

A job that is done early brings all its successors forward. So a date costs the job's price there,
plus the share of its interval that is thrown away times its lowest price.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from assembly_sim.model.activities import OVERHAUL, SERVICE
from assembly_sim.model.hours import DAY, WEEK
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.diary import Diary
from assembly_sim.operations.work_orders.limits import Limit, allows, due_at, job_of
from assembly_sim.operations.work_orders.planning import Planning
from assembly_sim.operations.work_orders.standing import Standing
from assembly_sim.operations.work_orders.wishes import Wish

HASTE = 1e-9
"""For each minute: of two places that cost the same, the earlier is taken."""


class Deadline(NamedTuple):
    """A job must begin by this minute, which may be past."""

    minute: float
    job: int
    limit: Limit

    def is_met_by(self, kind: int) -> bool:
        """Return whether a job of this kind counts as the one that is due."""
        return bool(kind == self.limit.kind or (kind, self.limit.kind) == (OVERHAUL, SERVICE))


def deadlines_of(planning: Planning, diary: Diary, standing: Standing) -> list[Deadline]:
    """Return a component's deadlines within the diary's horizon, the earliest first.

    A calendar interval counts from the job's last start. A job that falls due by wear and waits for
    a window has until the end of the next one, as it has in the simulation.
    """
    if not planning.deadlines[standing.c]:
        return []
    clock = planning.tariff.wear_clock(diary.components["type"][standing.c], diary.table)
    found = []
    for limit in planning.deadlines[standing.c]:
        j = job_of(diary, standing, limit, planning.rule)
        if limit.measure == "every":
            minute = standing.last_begun(diary, limit.kind) + limit.value / planning.minute
            if limit.occasion == "in_window" and (window := diary.table.window_at(int(minute))):
                # Jobs that share a window cannot all begin at the very minute of their last start.
                minute = max(minute, min(minute + DAY / 2, window[1] - diary.duration(j)))
        else:
            minute = due_at(diary, standing, limit, clock, anchored=True)
            if limit.occasion == "in_window":
                starts = (end - diary.duration(j) for _, end in diary.table.windows)
                minute = next((start for start in starts if start >= minute), minute)
        if minute < diary.horizon:
            found.append(Deadline(float(np.floor(minute + 1e-3)), j, limit))
    return sorted(found, key=lambda deadline: (deadline.minute, not deadline.limit.required))


def wish_to_meet(
    planning: Planning,
    diary: Diary,
    standing: Standing,
    deadlines: Sequence[Deadline],
    into_day: int,
) -> Wish | None:
    """Return the wish for the first of these jobs, or None if it has no occasion at all.

    Any place in time is better than a late one, and the second half of the interval is better than
    the first. The list's first day began `into_day` minutes ago.
    """
    table, deadline = diary.table, _first_to_meet(diary, deadlines)
    j, limit, first = deadline.job, deadline.limit, table.place_at(standing.minute)
    places = np.arange(first, table.place_at(diary.horizon))
    if not len(places):
        return None
    minutes, interval = table.duty[places], planning.interval(standing.c, limit)
    # All the places of one day count as equally early, so that jobs keep their weekday and hour.
    grain = DAY if interval >= WEEK else 60
    rounded = (minutes + into_day) // grain * grain - into_day
    lost = (deadline.minute - rounded) / interval
    just_done = minutes < standing.begun[limit.kind or SERVICE] + min(DAY, interval / 2)
    costs = {}
    for joins in {False, diary.duration(j, True) < diary.duration(j)}:
        prices = _relative_prices(planning, diary, j, places, joins)
        dearest = prices.max() + 1
        in_time = prices + lost + dearest * (deadline.minute - minutes > interval / 2)
        late = 3 * dearest + lost.max(initial=0) + (minutes - minutes[0])
        length = diary.duration(j, joins)
        fits = allows(diary, limit.occasion, places, length) & table.is_unbroken(places, length)
        cost = np.where(minutes <= deadline.minute, in_time + HASTE * minutes, late)
        costs[j, joins] = np.where(fits & ~(just_done & (minutes < deadline.minute)), cost, NEVER)
    wish = Wish(standing.c, first, costs)
    return wish if wish.lowest()[0] < NEVER else None


def _first_to_meet(diary: Diary, deadlines: Sequence[Deadline]) -> Deadline:
    """Return the first deadline, brought forward to leave room for any that follow it closely.

    An overhaul that is due within a day of a service stands in for that service.
    """
    first = deadlines[0]
    for later in deadlines[1:]:
        is_overhaul = later.limit.kind == OVERHAUL and first.limit.kind == SERVICE
        if is_overhaul and later.minute <= first.minute + DAY:
            first = later._replace(minute=first.minute)
    others = {later.job: later for later in reversed(deadlines)}.values()
    room = diary.duration(first.job)
    for later in sorted(others, key=lambda deadline: deadline.minute):
        if not later.is_met_by(diary.jobs["kind"][first.job]):
            first = first._replace(minute=min(first.minute, later.minute - room))
            room += diary.duration(later.job)
    return first


def _relative_prices(planning: Planning, diary: Diary, j: int, places: Array, joins: bool) -> Array:
    """Return the job's prices over its lowest, or ones if its dates do not go by prices."""
    if not planning.is_priced(diary.jobs["component"][j]):
        return np.ones(len(places))
    alone = planning.tariff.prices(j, diary.table, places)
    prices = planning.tariff.prices(j, diary.table, places, joins) if joins else alone
    return prices / (alone.min() or alone.max() or 1.0)
