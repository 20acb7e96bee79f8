"""What a booked job would cost more on other dates."""

from dataclasses import replace

import numpy as np

from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER
from assembly_sim.operations.work_orders.diary import Booking, Diary
from assembly_sim.operations.work_orders.wishes import Wish

STRIP_DAYS = 7
"""On either side of a job."""


def other_dates(
    diary: Diary, money: Wish, booking: Booking, into_day: int, shared: float
) -> tuple[float | None, dict[int, float | None]]:
    """In the next window with room or, if there are none, on the next day with a free crew; and
    on each day near it, counted from the list's first. Each is at its cheapest free place.

    Elsewhere it would also lose the `shared` access that it saves the job after it.
    """
    same = {key: own for key, own in money.costs.items() if key[0] == booking.job}
    if not same:
        return None, {}
    diary.cancel(booking)
    free = [costs for *_, costs in replace(money, costs=same).free_costs(diary)]
    diary.book(booking)
    own, start = money.cost(booking, diary), diary.span(booking)[0]
    extra = np.min(free, axis=0) - own + shared
    extra[booking.first - money.first :][: booking.first >= money.first] = 0
    minutes = diary.table.duty[money.first :][: len(extra)]
    days, day = (minutes + into_day) // DAY, (start + into_day) // DAY
    firsts = np.flatnonzero(np.diff(days, prepend=-1))
    lowest = dict(zip(days[firsts].tolist(), np.minimum.reduceat(extra, firsts), strict=True))
    near = range(max(days[0], day - STRIP_DAYS), min(days[-1], day + STRIP_DAYS) + 1)
    strip = {n: float(lowest[n]) if lowest.get(n, NEVER) < NEVER else None for n in near}
    later = [
        extra[slice(*np.searchsorted(minutes, window))].min(initial=NEVER)
        for window in diary.table.windows
        if start < window[0] < diary.horizon
    ] or [cost for n, cost in lowest.items() if n > day]
    return float(
        next((cost for cost in later if cost < NEVER), money.undated - own + shared)
    ), strip
