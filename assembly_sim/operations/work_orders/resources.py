"""The resource calendar says which crews, machines and spares are free at each time.

A *slot* is one of the minutes in which any crew is on duty, counted among those. A job thus takes
consecutive slots even if it pauses overnight. Every job takes its people from the pool of all the
crews, and also from its trade's pool if it has a trade. Jobs and lead times take their mean.
"""

import math
from bisect import bisect_right, insort
from collections.abc import Iterable, Iterator
from copy import copy
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple, Self
from zoneinfo import ZoneInfo

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, REPAIR
from assembly_sim.model.crews import job_specs, trades_of
from assembly_sim.model.dates import SOME_MONDAY
from assembly_sim.model.hours import DAY, WEEK
from assembly_sim.model.parameters import NEVER, NONE
from assembly_sim.model.real_calendar import segments_ahead
from assembly_sim.model.records import Array, plain_row
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion
from assembly_sim.operations.work_orders.problem import BACKLOG, ROUTINE, InitialState, Job

LEAST_LOOK_AHEAD, MOST_LOOK_AHEAD = 2 * WEEK, 9 * WEEK
"""How far the horizon lies past the list's end. Within these bounds it sees two more windows."""
MARGIN = 2 * WEEK
"""The time past the horizon in which jobs may end."""


class Timeline:
    """A timeline is the plant's calendar, minute by minute."""

    def __init__(
        self, segments: Any, first: float, quanta: float, length: int, skipped: Iterable[int] = ()
    ) -> None:
        """Lay out `length` minutes of so many `quanta` each, from the time `first` on the segments.

        Nobody works in the `skipped` minutes.
        """
        self._times = first + (np.arange(length) + 0.5) * quanta
        self.open = self.by_minute(segments, "open")
        self.crews = self.by_minute(segments, "crews")
        self.crews[list(skipped)] = 0
        self.factors = self.by_minute(segments, "cost_factor")
        on_duty = self.crews > 0
        self.in_window = self.by_minute(segments, "window") & on_duty
        self.windows: list[list[int]] = stretches_of(self.in_window).tolist()
        self.minutes = np.flatnonzero(on_duty)
        """The minute of each slot."""
        self.open_before = np.append(0, self.open.cumsum())
        self._factors_before = np.append(0, self.factors[on_duty].cumsum())
        traits = np.array([self.open, on_duty, self.factors, self.in_window])
        self.changes = np.append(0, 1 + np.flatnonzero(np.diff(traits).any(axis=0)))
        """The minutes at which the price of a job may jump."""
        self.shutdowns = list(self._shutdowns())
        """The first and the end slot of each window, for each closure that has several."""

    def by_minute(self, segments: Any, trait: str) -> Array:
        """Return a trait of these segments for each minute of the timeline."""
        ends = segments["length"].cumsum()
        return segments[trait][np.searchsorted(ends, self._times % ends[-1])]

    def _shutdowns(self) -> Iterator[Array]:
        """Yield the slots of the windows between which the line never opens, day by day."""
        days = [
            (start, min(start + DAY, end))
            for first, end in self.windows
            for start in range(first, end, DAY)
            if not self.open[start : min(start + DAY, end)].any()
        ]
        for _, group in groupby(days, lambda day: self.open_before[day[0]]):
            if len(closure := list(group)) > 1:
                yield np.searchsorted(self.minutes, closure)

    def slot_at(self, minute: float) -> int:
        """Return the first slot from this minute on."""
        whole = math.ceil(min(max(minute, 0), len(self.open)))
        return int(self.minutes.searchsorted(whole))

    def window_at(self, minute: int) -> list[int] | None:
        """Return the first and the end minute of the window that holds a minute, if one does."""
        return next((window for window in self.windows if window[0] <= minute < window[1]), None)

    def open_during(self, slots: Array, length: int) -> Array:
        """Return the open minutes from each slot until a crew has worked for `length` minutes."""
        last = self.minutes[np.minimum(slots + max(1, length), len(self.minutes)) - 1]
        return self.open_before[last + 1] - self.open_before[self.minutes[slots]]

    def factor_during(self, slots: Array, length: int) -> Array:
        """Return the factor on the cost of a job that starts at each slot.

        It is the factor at the start or, if that is higher, the mean over the job. No job is thus
        dated a minute before a window to dodge the overtime.
        """
        ends = np.minimum(slots + max(1, length), len(self.minutes))
        mean = (self._factors_before[ends] - self._factors_before[slots]) / (ends - slots)
        return np.maximum(self.factors[self.minutes[slots]], mean.round(9))

    def is_occasion(self, occasion: str, slots: Array, length: int) -> Array:
        """Return whether each slot is such an occasion for a job of this length."""
        minutes = self.minutes[slots]
        if occasion == "in_window":
            last = self.minutes[(slots + length - 1).clip(max=len(self.minutes) - 1)]
            return self.in_window[minutes] & self.in_window[last]
        if occasion == "in_break":
            return ~self.open[minutes] & ~self.in_window[minutes] & np.isin(minutes, self.changes)
        return np.full(len(slots), occasion == "due")

    def knots(self, end: int, longest: int, on_calendar: bool) -> Array:
        """Return minutes that cut the time up to `end` into periods in which little changes.

        A closed stretch is one period, unless wear goes on `on_calendar`.
        """
        edges = np.append(self.changes[self.changes < end], end)
        lengths = np.diff(edges)
        cuts = np.where(self.open[edges[:-1]] | on_calendar, -(-lengths // longest), 1)
        numbers = np.arange(cuts.sum()) - np.repeat(cuts.cumsum() - cuts, cuts)
        return np.append(np.repeat(edges[:-1], cuts) + numbers * longest, end)


class Booking(NamedTuple):
    """A booking holds the slots from `first` up to `end`, and the job works in `length` of them."""

    job: int
    first: int
    end: int
    length: int


class Duty(NamedTuple):
    """A duty holds the slots in which enough people of a trade are at work for some job."""

    is_staffed: Array
    slots: Array
    longest: int
    """The most such minutes in a row. Only a longer job may pause."""


class ResourceCalendar:
    """The resource calendar holds the bookings of a list that is `length` minutes long."""

    def __init__(self, spec: Line, initial: InitialState, length: int) -> None:
        """Lay out the crews and the spares, and book the jobs that are under way."""
        self.initial, self.line, self.length = initial, initial.line, length
        self.known = plain_row(initial.known, 0)
        self.now = self.known.floor.now
        self.quanta = conversion("min", spec.time_unit) / self.line.parameters.quantum
        """The quanta in a minute. `now`, like every time in the line's arrays, is in quanta."""
        self.components = self.line.components[:]
        self.jobs = list(self._jobs(spec))
        self.timeline = self._timeline(spec)
        ends = [end for start, end in self.timeline.windows if start >= length][:2]
        look_ahead = max(ends, default=0) - length
        self.horizon = length + int(np.clip(look_ahead, LEAST_LOOK_AHEAD, MOST_LOOK_AHEAD))
        self.capacity = dict(self._capacities(spec))
        """The people on duty in each slot: in each trade, and under None in all."""
        self.free = {trade: people.copy() for trade, people in self.capacity.items()}
        self.stock = list(self._stocks())
        self.stock_today = [int(stock[0]) for stock in self.stock]
        self.reserved = np.zeros(len(self.stock), int)
        """The spares that a planned job must leave."""
        self.visits: list[list[Booking]] = [[] for _ in self.line.machines]
        """Each machine's bookings in order of time."""
        self.down_until = [0] * len(self.visits)
        """The slot at which each machine's repairs are over."""
        self._duty = cache(self._duty_of)
        self.under_way = [machine.job for machine in self.known.machines if machine.job != WAIT]
        for machine in self.known.machines:
            if machine.job != WAIT:
                whole = self.line.jobs["time"]["mean"][machine.job] + machine.job_access
                self._work_through(machine.job, 0, self.whole_minutes(whole - machine.time_in_job))

    def _jobs(self, spec: Line) -> Iterator[Job]:
        """Yield a job for each row of the line's table of jobs, and then for all other work."""
        trades = trades_of(spec)
        access = self.line.machines["access"]["mean"]
        for j, (row, stated) in enumerate(zip(self.line.jobs[:], job_specs(spec), strict=True)):
            trade = self.initial.trades.get(j) or (stated and stated.trade)
            spare = self.components["spare"][row["component"]]
            time = row["time"]["mean"]
            yield Job(
                kind=int(row["kind"]),
                machine=int(row["machine"]),
                component=int(row["component"]),
                duration=self.whole_minutes(time + access[row["machine"]] * row["stops"]),
                joined_duration=self.whole_minutes(time),
                stops=bool(row["stops"]),
                spare=NONE if row["kind"] == INSPECTION else int(spare),
                trade=trade if trade in trades else None,
                people=(stated and stated.people) or 1,
            )
        for work in self.initial.other_work:
            stops = work.stops and work.machine != NONE
            time = work.minutes * self.quanta
            yield Job(
                kind=ROUTINE if work.every else BACKLOG,
                machine=work.machine,
                component=NONE,
                duration=self.whole_minutes(time + access[work.machine] * stops),
                joined_duration=self.whole_minutes(time),
                stops=stops,
                spare=NONE,
                trade=work.trade if work.trade in trades else None,
                people=work.people,
            )

    def _timeline(self, spec: Line) -> Timeline:
        """Return the timeline from now until well past the furthest horizon."""
        floor, segments = self.known.floor, self.line.segments
        first = 0
        if floor.segment_left < NEVER:
            first = segments["length"][: floor.segment + 1].sum() - floor.segment_left
        length = self.length + MOST_LOOK_AHEAD + MARGIN
        zone = spec.calendar and spec.calendar.time_zone
        skipped = _skipped(self.initial.date, length, zone) if self.initial.date and zone else ()
        return Timeline(segments, first, self.quanta, length, skipped)

    def _capacities(self, spec: Line) -> Iterator[tuple[str | None, Array]]:
        """Yield the people on duty in each slot: first all of them, and then each trade's."""
        timeline, quantum = self.timeline, self.line.parameters.quantum
        yield None, timeline.crews[timeline.minutes].astype(np.int16)
        date = self.initial.date or datetime.combine(SOME_MONDAY, datetime.min.time())
        for trade in trades_of(spec):
            segments = segments_ahead(spec, date, self.now * quantum, quantum, trade)
            yield trade, timeline.by_minute(segments, "crews")[timeline.minutes].astype(np.int16)

    def _stocks(self) -> Iterator[Array]:
        """Yield each spare's stock in each minute, as today's orders for it arrive."""
        for k, spare in enumerate(self.line.spares[:]):
            in_the_end = spare["stock"] + self.known.spares[k].wanted
            stock = np.full(len(self.timeline.open), in_the_end, np.int16)
            for ordered in self.known.ordered[spare["first_order"] : spare["end_order"]]:
                if ordered < NEVER:
                    stock[
                        : self.whole_minutes(ordered + spare["lead_time"]["mean"] - self.now)
                    ] -= 1
            yield stock

    def copy(self) -> Self:
        """Return a calendar whose bookings can change without changing these."""
        other = copy(self)
        other.free = {trade: people.copy() for trade, people in self.free.items()}
        other.stock = [stock.copy() for stock in self.stock]
        other.visits = [bookings.copy() for bookings in self.visits]
        return other

    def whole_minutes(self, time: float) -> int:
        """Return a time in quanta as minutes, rounded up and at least one."""
        return max(1, math.ceil(time / self.quanta - 1e-6))

    def time_at(self, minute: float) -> float:
        """Return the time of a minute on the line's own clock, in quanta."""
        return float(self.now + minute * self.quanta)

    def span(self, booking: Booking) -> tuple[int, int]:
        """Return the minutes at which a booking starts and ends."""
        minutes = self.timeline.minutes
        return int(minutes[booking.first]), int(minutes[booking.end - 1]) + 1

    def lead_time(self, k: int) -> int:
        """Return the minutes that it takes to replace spare k."""
        return self.whole_minutes(self.line.spares["lead_time"]["mean"][k])

    def duty(self, j: int) -> Duty:
        """Return the slots in which the people that job j needs are on duty."""
        return self._duty(self.jobs[j].trade, self.jobs[j].people)

    def _duty_of(self, trade: str | None, people: int) -> Duty:
        """Return the slots in which so many people of a trade are on duty."""
        is_staffed = self.capacity[trade] >= people
        slots = np.flatnonzero(is_staffed)
        by_minute = np.zeros(len(self.timeline.open), bool)
        by_minute[self.timeline.minutes[slots]] = True
        return Duty(is_staffed, slots, int(np.diff(stretches_of(by_minute)).max(initial=0)))

    def _ends(self, j: int, first: int, end: int, length: int) -> Array:
        """Return the slot at which job j would end from each start, or 0 where it cannot."""
        duty = self.duty(j)
        ends = np.zeros(end - first, int)
        low, high = duty.slots.searchsorted([first, end])
        lasts = duty.slots[low + length - 1 : high + length - 1]
        ends[duty.slots[low : low + len(lasts)] - first] = lasts + 1
        return ends

    def booking(self, j: int, slot: int, length: int) -> Booking:
        """Return the booking of a job that starts at a slot, with any pauses that it needs."""
        return Booking(j, slot, int(self._ends(j, slot, slot + 1, length)[0]), length)

    def joining_slots(self, j: int, first: int, end: int) -> list[int]:
        """Return the slots in a range that come straight after a stop of job j's machine."""
        minutes = self.timeline.minutes
        return [
            visit.end
            for visit in self._visits_between(j, first - 1, end)
            if first <= visit.end < min(end, len(minutes))
            and minutes[visit.end] == minutes[visit.end - 1] + 1
            and self.jobs[visit.job].stops
        ]

    def followers(self, booking: Booking) -> list[Booking]:
        """Return the jobs that count on this one's access, one after another."""
        for visit in self._visits_between(booking.job, booking.end, booking.end + 1):
            if visit.first == booking.end and visit.length < self.jobs[visit.job].duration:
                return [visit, *self.followers(visit)]
        return []

    def _visits_between(self, j: int, first: int, end: int) -> list[Booking]:
        """Return the bookings on job j's machine that overlap the slots from `first` to `end`."""
        if (machine := self.jobs[j].machine) == NONE:
            return []
        visits = self.visits[machine]
        low = bisect_right(visits, first, key=lambda visit: visit.end)
        return visits[low : bisect_right(visits, end - 1, key=lambda visit: visit.first)]

    def _has_people(self, j: int, first: int, end: int) -> Array:
        """Return whether the people that job j needs are free in each of these slots."""
        job = self.jobs[j]
        return np.minimum(self.free[None][first:end], self.free[job.trade][first:end]) >= job.people

    def has_crew(self, j: int, first: int, end: int, length: int) -> Array:
        """Return whether job j would have its people throughout, from each of these slots."""
        ends = self._ends(j, first, end, length)
        last = max(end, ends.max(initial=0))
        taken = self.duty(j).is_staffed[first:last] & ~self._has_people(j, first, last)
        taken_before = np.concatenate(([0], taken.cumsum()))
        return (ends > 0) & (taken_before[(ends - first).clip(0)] == taken_before[: end - first])

    def has_machine(self, j: int, first: int, end: int, length: int) -> Array:
        """Return whether job j would have its machine throughout, from each of these slots."""
        starts, ends = np.arange(first, end), self._ends(j, first, end, length)
        machine = self.jobs[j].machine
        is_free = starts >= (0 if machine == NONE else self.down_until[machine])
        for visit in self._visits_between(j, first, ends.max(initial=0)):
            is_free &= (ends <= visit.first) | (starts >= visit.end)
        return is_free

    def has_spare(self, j: int, first: int, end: int) -> Array:
        """Return whether job j can take its spare at each slot, and rob no job that is booked."""
        if (k := self.jobs[j].spare) == NONE or first >= end:
            return np.ones(end - first, bool)
        minutes, lead_time = self.timeline.minutes[first:end], self.lead_time(k)
        reserved = 0 if self.jobs[j].kind == REPAIR else self.reserved[k]
        lacking = self.stock[k][minutes[0] : minutes[-1] + lead_time] <= reserved
        lacking_before = np.append(0, lacking.cumsum())
        taken_at = minutes - minutes[0]
        replaced_at = (taken_at + lead_time).clip(max=len(lacking))
        return lacking_before[replaced_at] == lacking_before[taken_at]

    def is_unbroken(self, j: int, first: int, end: int, length: int) -> Array:
        """Return whether job j needs no pause from each of these slots, or cannot avoid one."""
        ends, minutes = self._ends(j, first, end, length), self.timeline.minutes
        if length > self.duty(j).longest:
            return ends > 0
        return (ends > 0) & (minutes[ends - 1] - minutes[first:end] == length - 1)

    def fits(self, j: int, first: int, end: int, length: int) -> Array:
        """Return whether a planned job can start at each of these slots."""
        fits = self.has_crew(j, first, end, length) & self.is_unbroken(j, first, end, length)
        return fits & self.has_machine(j, first, end, length) & self.has_spare(j, first, end)

    def crowding(self, first: int, end: int) -> Array:
        """Return how much fuller each slot's day is than the emptiest day of its shutdown.

        It is a share of the day's crew hours, and 0 outside shutdowns.
        """
        crowding = np.zeros(end - first)
        for days in self.timeline.shutdowns:
            if days[0, 0] < end and first < days[-1, 1]:
                spans = [slice(*day) for day in days]
                free = np.array(
                    [self.free[None][s].sum() / self.capacity[None][s].sum() for s in spans]
                )
                for day, excess in zip((days - first).clip(0), free.max() - free, strict=True):
                    crowding[slice(*day)] = excess
        return crowding

    def book(self, booking: Booking) -> None:
        self._take(booking, 1)
        self._add_visit(booking)

    def cancel(self, booking: Booking) -> None:
        self._take(booking, -1)
        if (machine := self.jobs[booking.job].machine) != NONE:
            self.visits[machine].remove(booking)

    def book_repair(self, j: int, earliest: int) -> Booking | None:
        """Book a repair at the first slot with a crew and a spare, from the minute `earliest`.

        If there is no such slot, return None and close the machine to other jobs.
        """
        job, first, end = self.jobs[j], self.timeline.slot_at(earliest), len(self.timeline.minutes)
        first = max(first, self.down_until[job.machine])
        self.down_until[job.machine] = end
        ready = np.flatnonzero(self._has_people(j, first, end) & self.has_spare(j, first, end))
        if not len(ready):
            return None
        start = first + int(ready[0])
        if job.spare != NONE:  # the failure has already ordered the spare's successor
            self.stock[job.spare][self.timeline.minutes[start] :] -= 1
        return self._work_through(j, start, job.duration)

    def _work_through(self, j: int, first: int, length: int) -> Booking | None:
        """Book a job for good, in the next slots that have its people. It pauses in between."""
        job = self.jobs[j]
        slots = first + np.flatnonzero(self._has_people(j, first, len(self.timeline.minutes)))
        slots = slots[:length]
        if not len(slots):
            return None
        for pool in {None, job.trade}:
            self.free[pool][slots] -= job.people
        booking = Booking(j, int(slots[0]), int(slots[-1]) + 1, length)
        self._add_visit(booking)
        self.down_until[job.machine] = booking.end
        return booking

    def _add_visit(self, booking: Booking) -> None:
        if (machine := self.jobs[booking.job].machine) != NONE:
            insort(self.visits[machine], booking, key=lambda visit: visit.first)

    def _take(self, booking: Booking, count: int) -> None:
        """Take a booking's people and spare once, or with a `count` of -1 give them back."""
        job, slots = self.jobs[booking.job], slice(booking.first, booking.end)
        for pool in {None, job.trade}:
            self.free[pool][slots] -= count * job.people * self.duty(booking.job).is_staffed[slots]
        if job.spare != NONE:
            start = self.timeline.minutes[booking.first]
            self.stock[job.spare][start : start + self.lead_time(job.spare)] -= count


def stretches_of(marked: Array) -> Array:
    """Return the first and the end of each run of marked entries, as [runs, 2]."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def true_time(date: datetime, zone: str | None) -> datetime:
    """Return a time on the plant's clock, put forward if a change of the clocks skips it."""
    if zone is None:
        return date
    clock = ZoneInfo(zone)
    return date.replace(tzinfo=clock).astimezone(UTC).astimezone(clock).replace(tzinfo=None)


def _skipped(first: datetime, length: int, zone: str) -> Iterator[int]:
    """Yield those of so many minutes from `first` that the plant's clock skips in spring."""

    def is_skipped(minute: int) -> bool:
        date = first + timedelta(minutes=minute)
        return true_time(date, zone) != date

    for probe in filter(is_skipped, range(0, length, 30)):  # no clock skips less than that
        yield from filter(is_skipped, range(max(0, probe - 29), min(length, probe + 30)))
