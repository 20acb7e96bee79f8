"""The forecaster turns the next job of each component and of each routine into a request.

A request has a cost for each start, and that cost is one of four:

- Under prices it is the money of the component's cost curve.
- Under a rule it is the lateness, so the job takes the first free slot once it is due.
- Before a deadline it is the job's price there, plus the share of its interval that an early date
  throws away times its lowest price. Any start in time is cheaper than a late one.
- For an open order it is the job's price, plus a little for each day from the order's own date.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from assembly_sim.model.activities import ACTIVITY_NAMES, INSPECTION, OVERHAUL, SERVICE
from assembly_sim.model.hours import DAY, WEEK
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.costs import CostCurve, curve_by_age, curve_by_level
from assembly_sim.operations.work_orders.policy import ListPolicy
from assembly_sim.operations.work_orders.problem import (
    ROUTINE,
    SURE,
    ComponentState,
    Deadline,
    Limit,
    OtherWork,
    Pin,
)
from assembly_sim.operations.work_orders.resources import Booking, ResourceCalendar
from assembly_sim.operations.work_orders.solver import Costs, JobRequest
from assembly_sim.policies.prices.beliefs import nearest_cells

HASTE = 2e-8
"""Each minute costs this share of a job's price, so that the earlier of two like starts wins."""
WORTHWHILE = 1e-4
"""The least share of its price that a date must save."""
LEAST_WEAR = 0.02
"""The least share of a component's life between two of its jobs."""
WEEKEND = 3 * DAY
"""A short routine that fell due less than so long before the list is not late."""
PATIENCE = 2 * WEEK
"""An open order moves this far from its own date to save its lowest price."""


class Priority(IntEnum):
    """Requests are placed in this order."""

    REQUIRED = 0
    DEADLINE = 1
    RULED = 2
    PRICED = 3
    ORDERED = 4


class Due(NamedTuple):
    """A rule's limit calls for a job from this minute on."""

    minute: float
    job: int
    limit: Limit


@dataclass(frozen=True)
class NextJob:
    """This is what is known of the next job of a component, a routine or an open order."""

    state: ComponentState | None
    request: JobRequest | None = None
    """The request that the job is placed by, or None if no job is wanted."""
    priority: Priority = Priority.PRICED
    curve: CostCurve | None = None
    money: JobRequest | None = None
    """The request by the cost curve, which prices a date even where it does not choose it."""
    dues: Sequence[Due] = ()
    deadlines: Sequence[Deadline] = ()
    in_time: JobRequest | None = None
    """The request that meets the first of the deadlines."""
    is_ordered: bool = False

    @property
    def is_bound(self) -> bool:
        """Whether a deadline places the job, in place of the policy."""
        return self.in_time is not None and self.request is self.in_time

    def bound(self) -> "NextJob":
        """Return the job as its first deadline would place it."""
        priority = Priority.REQUIRED if self.deadlines[0].limit.required else Priority.DEADLINE
        return replace(self, request=self.in_time, priority=priority)

    def keeps_deadlines(self, calendar: ResourceCalendar, j: int, slot: int) -> bool:
        """Return whether job j at this slot meets each deadline, or leaves time to meet it."""
        if not self.in_time:
            return True
        best, job = self.in_time.ideal.slot, calendar.jobs[j]
        for number, deadline in enumerate(self.deadlines):
            latest = max(best, calendar.timeline.slot_at(deadline.minute + 1) - 1)
            if not deadline.is_met_by(job.kind):
                latest = (latest if number else best) - job.duration
            if slot > latest:
                return False
        return True


class Forecaster:
    """A forecaster follows the components and the routines through one list."""

    def __init__(
        self, policy: ListPolicy, calendar: ResourceCalendar, vetoes: Mapping[int, Pin]
    ) -> None:
        """`vetoes` has the latest veto on each component that has any."""
        self.policy, self.calendar, self.vetoes = policy, calendar, vetoes
        self.initial, self.timeline, self.jobs = calendar.initial, calendar.timeline, calendar.jobs
        self._wear_clock = lru_cache(32)(lambda k: policy.cost_table.wear_clock(k, self.timeline))

    def clock(self, state: ComponentState) -> Array:
        """Return the time on a component's wear clock from now until each minute."""
        return self._wear_clock(state.parameters["type"])

    def wear(self, state: ComponentState, minute: int) -> float:
        """Return the time for which a component wears from its state until a minute."""
        clock = self.clock(state)
        return float(max(0, clock[minute] - clock[state.minute]))

    def state_today(self, c: int) -> ComponentState:
        """Return the state of component c as the list begins."""
        calendar, quantum = self.calendar, self.calendar.line.parameters.quantum
        known, parameters = calendar.known.components[c], calendar.components[c]
        level = known.expected if parameters["hidden"] else known.level
        if level_chances := self.initial.level_chances.get(c):
            level = int((np.cumsum(level_chances)[:-1] <= 1 - SURE).sum())
        starts = {SERVICE: known.serviced, OVERHAUL: known.overhauled, INSPECTION: known.inspected}
        return ComponentState(
            c=c,
            parameters=parameters,
            time_per_part=self.policy.time_per_part(c),
            minute=0,
            age=known.effective_age * quantum,
            services=known.services,
            level=level,
            chances=self._chances_today(c, level),
            run_since_job=known.run_time * quantum,
            run_since_inspection=known.since_look * quantum,
            run_since_service=max(known.run_since_service, known.run_time) * quantum,
            parts_since_job=known.parts,
            parts_since_inspection=known.parts_since_look,
            last_end=(calendar.known.reached[c][0] - calendar.now) / calendar.quanta,
            last_starts={
                kind: (at - calendar.now) / calendar.quanta for kind, at in starts.items()
            },
            last_job=known.last_job,
        )

    def _chances_today(self, c: int, level: float) -> Array | None:
        """Return the chance of each state of a component's wear chain, if it goes by levels."""
        known, parameters = self.calendar.known.components[c], self.calendar.components[c]
        future = None if parameters["weibull"] else self.policy.value_function(c, self.calendar)
        if not future:
            return None
        chain, count = future.chain, len(future.chain.readings)
        chances = np.zeros(len(chain.cells))
        across = known.doubt if parameters["hidden"] else known.services
        first = count * min(chain.columns - 1, round(across / chain.column_step))
        if level_chances := self.initial.level_chances.get(c):
            chances[first : first + count] = level_chances
        else:
            worn = known.level_at_failure if known.level == parameters["levels"] else level
            cell = first + abs(chain.readings - worn).argmin()
            chances[nearest_cells(chain.cells, chain.columns, count)[cell]] = 1
        return chances

    def state_after(
        self, state: ComponentState, booking: Booking, curve: CostCurve | None = None
    ) -> ComponentState:
        """Return a component's state after a booked job, where `curve` leads up to that job."""
        span, kind = self.calendar.span(booking), self.jobs[booking.job].kind
        chances = state.chances
        if chances is not None and (future := self.policy.value_function(state.c, self.calendar)):
            if curve and curve.chances is not None:
                at_start = curve.chances[np.searchsorted(curve.minutes[:-1], span[0])]
                chances = at_start / at_start.sum() if at_start.sum() > 0 else chances
            if ACTIVITY_NAMES[kind] in future.chain.jobs:
                chances = chances @ future.chain.jobs[ACTIVITY_NAMES[kind]]
        return state.after(booking.job, kind, span, self.wear(state, span[0]), chances)

    def next_job(self, state: ComponentState, earliest: int = 0) -> NextJob:
        """Return the job that the policy or an open order wants, unless a deadline comes first."""
        wanted = self._with_open_order(self._policys_job(state, earliest), state)
        if not (deadlines := self.deadlines(state)):
            return wanted
        wanted = replace(wanted, deadlines=deadlines, in_time=self._in_time(state, deadlines))
        if not wanted.in_time:
            return wanted
        ideal = wanted.request and wanted.request.ideal
        if ideal and wanted.keeps_deadlines(self.calendar, ideal.job, ideal.slot):
            return wanted
        return wanted.bound()

    def _policys_job(self, state: ComponentState, earliest: int) -> NextJob:
        """Return the job that the prices or the rule want, from the minute `earliest` on."""
        calendar, policy, c = self.calendar, self.policy, state.c
        future, clock = policy.value_function(c, calendar), self.clock(state)
        first = self.timeline.slot_at(max(earliest, state.minute))
        if future and state.minute and policy.is_priced(c):
            first = max(first, self._slot_after_wear(state, LEAST_WEAR * future.life))
        if first >= (end := self.timeline.slot_at(calendar.horizon)):
            return NextJob(state)
        curve = money = None
        if future:
            repaired = calendar.down_until[state.parameters["machine"]]
            free = int(self.timeline.minutes[min(end - 1, max(first, repaired))])
            if state.parameters["weibull"]:
                curve = curve_by_age(future, state, clock, free)
            else:
                curve = curve_by_level(
                    future, state, clock, free, policy.reading_for_job_at_once(c)
                )
            money = self._money(c, curve)
        if money and curve and policy.is_priced(c):
            return NextJob(state, self._paying(state, money, curve), Priority.PRICED, curve, money)
        dues = [] if policy.is_frequent(c) else self.dues(state)
        request = self._lateness(c, first, end, dues)
        return NextJob(state, request, Priority.RULED, curve, money, dues)

    def _slot_after_wear(self, state: ComponentState, wear: float) -> int:
        """Return the first slot by which a component has worn for so much longer."""
        clock = self.clock(state)
        return self.timeline.slot_at(np.searchsorted(clock, clock[state.minute] + wear))

    def _money(self, c: int, curve: CostCurve) -> JobRequest:
        """Return the request by a cost curve. Its slots go on past that as far as any veto."""
        calendar, timeline = self.calendar, self.timeline
        last = max(curve.minutes[-1], self.vetoes[c].first + WEEK if c in self.vetoes else 0)
        first = timeline.slot_at(curve.minutes[0])
        slots = np.arange(first, max(first + 1, timeline.slot_at(min(last, calendar.horizon))))
        minutes = timeline.minutes[slots]
        alive = np.interp(minutes, curve.minutes, curve.alive)
        costs, scale = Costs(), NEVER
        for name, at_knots in curve.costs.items():
            j = int(calendar.components[name][c])
            without_price = np.interp(minutes, curve.minutes, at_knots)
            for joins in self.jobs[j].ways_to_start:
                prices = self.policy.cost_table.prices(j, timeline, slots, joins)
                scale = min(scale, _scale_of(prices))
                costs[j, joins] = without_price + alive * prices
        haste = HASTE * scale * (minutes - minutes[0])
        for by_slot in costs.values():
            by_slot += haste
        return JobRequest(c, first, costs, curve.undated + float(haste[-1]), scale)

    def _paying(
        self, state: ComponentState, money: JobRequest, curve: CostCurve
    ) -> JobRequest | None:
        """Return the request for just the jobs that pay, and that wear will surely call for."""
        jobs = [j for j, joins in money.costs if not joins]
        wear_left = self.policy.least_wear(state.c) - max(state.counted_age, state.run_since_job)
        if wear_left > 0 and (state.minute or state.parameters["weibull"]):
            mending = [j for j in jobs if self.jobs[j].kind != INSPECTION]
            earliest = self._slot_after_wear(state, wear_left)
            if money.ideal.slot < earliest:
                money = money.between(earliest, NEVER, mending)
        paying = []
        for j in jobs:
            ideal = money.only([j]).ideal
            knot = np.searchsorted(curve.minutes, self.timeline.minutes[ideal.slot], "right") - 1
            waits_on_reading = self.policy.is_read(state.c) and self.jobs[j].kind != INSPECTION
            is_sure = curve.wanted[knot] >= SURE or not waits_on_reading
            if is_sure and ideal.cost < curve.undated - WORTHWHILE * money.scale:
                paying.append(j)
        return money.only(paying) if paying else None

    def dues(self, state: ComponentState) -> list[Due]:
        """Return when the component reaches each of the rule's limits, the earliest first."""
        dues = [
            Due(self._due_at(state, limit), self.policy.job_for(state, limit), limit)
            for limit in self.policy.limits[state.c]
        ]
        within_horizon = [due for due in dues if due.minute < self.calendar.horizon]
        return sorted(within_horizon, key=lambda due: due.minute)

    def _due_at(self, state: ComponentState, limit: Limit) -> float:
        """Return the minute at which a component reaches a limit, which may be past or NEVER."""
        inspects = limit.kind == INSPECTION
        if limit.measure in ("level", "doubt"):
            is_reached = limit.measure == "level" and state.level >= limit.value
            is_fresh = inspects and state.run_since_inspection <= 0
            return state.minute if is_reached and not is_fresh else NEVER
        if limit.measure == "every":
            return self._next_fixed_date(state, limit)
        # A rule's count runs on through a repair that may leave wear; the practice's, if it does.
        is_rules = limit.kind is None
        from_service = state.parameters["repair_restores"] < 1
        if is_rules:
            from_service = state.parameters["counts_from_service"]
        if limit.measure == "interval":
            last = self._last_start(state, SERVICE) if from_service else state.last_end
            return last + limit.value / self.policy.minute
        run = state.run_since_service if from_service else state.run_since_job
        so_far = {
            "age": state.counted_age if is_rules else state.age,
            "run": state.run_since_inspection if inspects else run,
            "parts": state.parts_since_inspection if inspects else state.parts_since_job,
        }[limit.measure]
        wear_left = self.policy.wear_until(state.c, limit) * (1 - so_far / limit.value)
        if limit.measure == "age":
            wear_left /= state.pace
        if wear_left <= 0:
            return state.minute + wear_left / self.policy.minute
        clock = self.clock(state)
        minute = np.searchsorted(clock, clock[state.minute] + wear_left * (1 - 1e-9))
        return float(minute) if minute < len(clock) else NEVER

    def _next_fixed_date(self, state: ComponentState, limit: Limit) -> float:
        """Return the next of the practice's dates from time 0, or an interval after the last job.

        The second holds where the calendar has no start that would fix the dates.
        """
        every, now = limit.value / self.policy.minute, self.calendar.now / self.calendar.quanta
        last = state.last_starts[limit.kind or SERVICE]
        if last > -NEVER and not self.initial.is_anchored:
            return self.initial.interval_after(last, every)
        number = max(np.floor((now + last) / every + 1e-9) + 1, np.floor(now / every + 1e-9))
        first_number = 0 if limit.occasion == "in_window" else 1
        return float(round(max(number, first_number) * every - now))

    def _last_start(self, state: ComponentState, kind: int | None) -> float:
        """Return the minute at which the last job of this kind began, or else that of time 0."""
        start = state.last_starts[kind or SERVICE]
        return start if start > -NEVER else -self.calendar.now / self.calendar.quanta

    def _lateness(self, c: int, first: int, end: int, dues: Sequence[Due]) -> JobRequest | None:
        """Return the request of a rule, whose cost is the minute of the start.

        An overhaul goes before a service that is due as well, and an inspection after both. All the
        days of a shutdown count as its first, so that the jobs spread over them.
        """
        slots, costs = np.arange(first, end), Costs()
        minutes = self.timeline.minutes[slots]
        lateness = minutes.astype(float)
        for days in self.timeline.shutdowns:
            inside = (days[0, 0] <= slots) & (slots < days[-1, 1])
            lateness[inside] = self.timeline.minutes[days[0, 0]] + HASTE * minutes[inside]
        for due in dues:
            job, occasion = self.jobs[due.job], due.limit.occasion
            rank = {OVERHAUL: 0.0, INSPECTION: 0.4}.get(job.kind, 0.2)
            for joins in job.ways_to_start:
                is_allowed = self.timeline.is_occasion(occasion, slots, job.length(joins))
                is_allowed |= joins and occasion == "on_visit"
                is_allowed &= minutes >= due.minute
                cost = np.where(is_allowed, lateness + rank - 0.1 * joins, NEVER)
                costs[due.job, joins] = np.minimum(cost, costs.get((due.job, joins), NEVER))
        return _if_possible(JobRequest(c, first, costs))

    def end_of_life(self, next_job: NextJob) -> int | None:
        """Return the minute by which an aged component with no job has surely failed, if any.

        That happens in a long shutdown. The list then goes on from there, in case it has lasted.
        """
        state, curve = next_job.state, next_job.curve
        if not (state and curve and self.policy.is_priced(state.c) and state.parameters["weibull"]):
            return None
        return int(curve.minutes[-1]) if curve.minutes[-1] < self.calendar.length else None

    def deadlines(self, state: ComponentState) -> list[Deadline]:
        """Return a component's deadlines within the horizon, the earliest first."""
        deadlines = []
        for limit in self.policy.deadlines[state.c]:
            j = self.policy.job_for(state, limit)
            minute = self._latest_start(state, limit, self.jobs[j].duration)
            if minute < self.calendar.horizon:
                deadlines.append(Deadline(float(np.floor(minute + 1e-3)), j, limit))
        return sorted(
            deadlines, key=lambda deadline: (deadline.minute, not deadline.limit.required)
        )

    def _latest_start(self, state: ComponentState, limit: Limit, duration: int) -> float:
        """Return the last minute at which a job that a limit binds may start.

        A calendar interval counts from the job's last start. A job that falls due by wear and waits
        for a window has until the end of the next one, as it has in the simulation.
        """
        in_window = limit.occasion == "in_window"
        if limit.measure != "every":
            due = self._due_at(state, limit)
            starts = (end - duration for _, end in self.timeline.windows if in_window)
            return next((start for start in starts if start >= due), due)
        last = self._last_start(state, limit.kind)
        due = self.initial.interval_after(last, limit.value / self.policy.minute)
        if in_window and (window := self.timeline.window_at(int(due))):
            # Jobs that share a window cannot all begin at the very minute of their last start.
            return max(due, min(due + DAY / 2, window[1] - duration))
        return due

    def _in_time(self, state: ComponentState, deadlines: Sequence[Deadline]) -> JobRequest | None:
        """Return the request for the first of these jobs, or None if it has no occasion at all."""
        deadline = self._first_to_meet(deadlines)
        interval = self.policy.interval(state.c, deadline.limit)
        last_start = state.last_starts[deadline.limit.kind or SERVICE]
        earliest = min(deadline.minute, last_start + min(DAY, interval / 2))
        slots = self._slots(max(state.minute, earliest), self.calendar.horizon)
        return self._meeting(state.c, deadline, slots, interval, deadline.minute - interval / 2)

    def _first_to_meet(self, deadlines: Sequence[Deadline]) -> Deadline:
        """Return the first deadline, brought forward to leave room for any that follow it closely.

        An overhaul that is due within a day of a service stands in for that service.
        """
        first = deadlines[0]
        for later in deadlines[1:]:
            is_overhaul = later.limit.kind == OVERHAUL and first.limit.kind == SERVICE
            if is_overhaul and later.minute <= first.minute + DAY:
                first = later._replace(minute=first.minute)
        earliest_by_job = {later.job: later for later in reversed(deadlines)}.values()
        room = self.jobs[first.job].duration
        for later in sorted(earliest_by_job, key=lambda deadline: deadline.minute):
            if not later.is_met_by(self.jobs[first.job].kind):
                first = first._replace(minute=min(first.minute, later.minute - room))
                room += self.jobs[later.job].duration
        return first

    def _meeting(
        self, key: int, deadline: Deadline, slots: Array, interval: float, preferred: float
    ) -> JobRequest | None:
        """Return the request to meet a deadline, in which starts from `preferred` on come first."""
        if not len(slots):
            return None
        j, minutes = deadline.job, self.timeline.minutes[slots]
        # All the slots of one day count as equally early, so that jobs keep their weekday and hour.
        grain = DAY if interval >= WEEK else 60
        lost_share = (deadline.minute - self._rounded_down(minutes, grain)) / interval
        scale, by_joins = self._prices(j, slots)
        dearest = by_joins[False].max() / scale + 1
        early = lost_share + dearest * (minutes < preferred) + HASTE * (minutes - minutes[0]) / 20
        late = 3 * dearest + lost_share.max(initial=0) + (minutes - minutes[0])
        costs = {}
        for joins, prices in by_joins.items():
            length = self.jobs[j].length(joins)
            fits = self.timeline.is_occasion(deadline.limit.occasion, slots, length)
            fits &= self.calendar.is_unbroken(j, slots[0], slots[-1] + 1, length)
            cost = np.where(minutes <= deadline.minute, prices / scale + early, late)
            costs[j, joins] = np.where(fits, scale * cost, NEVER)
        return _if_possible(JobRequest(key, int(slots[0]), costs, scale=scale))

    def _with_open_order(self, wanted: NextJob, state: ComponentState) -> NextJob:
        """Return the job of an open order, if the policy wants none like it within the list."""
        list_end = self.timeline.slot_at(self.calendar.length)
        if wanted.request and wanted.request.ideal.slot < list_end:
            return wanted
        for name, kind in (("overhaul", OVERHAUL), ("service", SERVICE)):
            j = int(state.parameters[name])
            minute = self.initial.ordered_for.get(j, NEVER)
            if minute < self.calendar.length and state.last_starts[kind] < 0:
                request = self._near(state.c, j, minute, state.minute)
                return replace(wanted, request=request, priority=Priority.ORDERED, is_ordered=True)
        return wanted

    def _near(
        self, key: int, j: int, target: float, earliest: int = 0, latest: float = NEVER
    ) -> JobRequest | None:
        """Return the request for a start near the day of `target`.

        A start within the list and before the minute `latest` is better than any other.
        """
        end = min(self.calendar.horizon, max(earliest, target) + 6 * PATIENCE)
        slots = self._slots(max(earliest, target - 2 * PATIENCE), end)
        if not len(slots):
            return None
        minutes = self.timeline.minutes[slots]
        days_off = self._rounded_down(minutes, DAY) - self._rounded_down(max(0, target), DAY)
        scale, by_joins = self._prices(j, slots)
        distance = abs(days_off) / PATIENCE + HASTE * minutes
        dearest = by_joins[False].max() / scale + distance.max()
        distance += dearest * (minutes >= min(latest, self.calendar.length))
        costs = {}
        for joins, prices in by_joins.items():
            fits = self.calendar.is_unbroken(j, slots[0], slots[-1] + 1, self.jobs[j].length(joins))
            costs[j, joins] = np.where(fits, prices + scale * distance, NEVER)
        return _if_possible(JobRequest(key, int(slots[0]), costs, scale=scale))

    def other_work(self) -> Iterator[tuple[int, OtherWork]]:
        """Yield each routine and open order with the number of its job, which is also its key."""
        return enumerate(self.initial.other_work, len(self.calendar.line.jobs))

    def first_other_job(self, j: int, work: OtherWork) -> NextJob:
        """Return the first job of a routine, or the only one of an open order.

        A routine with no last date is wanted within a week, or within its interval if that is less.
        """
        target = work.ordered_for if work.ordered_for is not None else NEVER
        if work.every and work.last_start is None:
            target = max(0, target) if target < self.calendar.length else 0
            request = self._near(j, j, target, latest=target + min(work.every, WEEK))
            return NextJob(None, request, Priority.DEADLINE, is_ordered=True)
        wanted = NextJob(None)
        if work.last_start is not None:
            wanted = self.next_routine(j, work.last_start, 0)
        is_wanted = wanted.request and self._is_in_list(wanted.request.ideal.slot)
        is_due = any(deadline.minute < self.calendar.length for deadline in wanted.deadlines)
        if is_wanted or is_due or target >= self.calendar.length:
            return wanted
        request = self._near(j, j, target)
        return replace(wanted, request=request, priority=Priority.ORDERED, is_ordered=True)

    def next_routine(self, j: int, last_start: float, last_end: int) -> NextJob:
        """Return the job of a routine that follows the one in these minutes.

        A routine of under a week goes by working days: it is not due while its people are off duty.
        """
        work = self._work(j)
        if not work.every:
            return NextJob(None)
        staffed = self.calendar.duty(j).slots
        due = target = self.initial.interval_after(last_start, work.every)
        earliest = min(due - work.within, last_start + work.every / 2)
        if work.every < WEEK:
            on_duty = staffed[staffed.searchsorted(self.timeline.slot_at(due)) :]
            if due > -WEEKEND and len(on_duty):
                target = self.timeline.minutes[on_duty[0]]
            earliest, due = target - work.within, target + min(work.every, DAY) / 2
        if due >= self.calendar.horizon and earliest >= self.calendar.length:
            return NextJob(None)
        limit = Limit("every", work.every * self.policy.minute, kind=ROUTINE)
        deadline = Deadline(float(np.floor(due + 1e-3)), j, limit)
        # A late job looks only so far ahead, counted in its own people's time on duty.
        reach = int(min(4 * work.every, 4 * WEEK)) + 2 * DAY
        within_reach = staffed[: staffed.searchsorted(self.timeline.slot_at(due)) + reach]
        end = self.timeline.minutes[within_reach[-1]] if len(within_reach) else 0
        slots = self._slots(max(last_end, earliest), min(end, self.calendar.horizon))
        preferred = self._rounded_down(target - work.within, DAY if work.every >= WEEK else 1)
        aimed_at = deadline._replace(minute=min(target, deadline.minute))
        request = self._meeting(j, aimed_at, slots, work.every, float(preferred))
        return NextJob(None, request, Priority.DEADLINE, deadlines=[deadline], in_time=request)

    def _work(self, j: int) -> OtherWork:
        """Return the routine or the open order that job j stands for."""
        return self.initial.other_work[j - len(self.calendar.line.jobs)]

    def _is_in_list(self, slot: int) -> bool:
        return bool(self.timeline.minutes[slot] < self.calendar.length)

    def _slots(self, first: float, end: float) -> Array:
        """Return the slots from one minute up to another."""
        return np.arange(self.timeline.slot_at(first), self.timeline.slot_at(end))

    def _rounded_down(self, minutes: Array | float, grain: int) -> Array:
        """Round minutes down to the day or the hour on the plant's clock."""
        offset = self.initial.minutes_into_day
        return np.asarray((minutes + offset) // grain * grain - offset)

    def _prices(self, j: int, slots: Array) -> tuple[float, dict[bool, Array]]:
        """Return the scale of job j's prices, and its prices by whether it joins a stop.

        They are all 1 where dates do not go by prices.
        """
        job, table = self.jobs[j], self.policy.cost_table
        is_other_work = j >= len(self.calendar.line.jobs)
        by_joins = {}
        for joins in job.ways_to_start:
            if is_other_work:
                work, length = self._work(j), job.length(joins)
                by_joins[joins] = table.other_prices(work, self.timeline, slots, length, joins)
            elif self.policy.is_priced(job.component):
                by_joins[joins] = table.prices(j, self.timeline, slots, joins)
            else:
                by_joins[joins] = np.ones(len(slots))
        return _scale_of(by_joins[False]), by_joins


def _scale_of(prices: Array) -> float:
    """Return the lowest of some prices or, if that is 0, some other positive size."""
    return float(prices.min()) or float(prices.max()) or 1.0


def _if_possible(request: JobRequest) -> JobRequest | None:
    """Return a request, or None if it has no start at all."""
    return request if request.costs and request.ideal.cost < NEVER else None
