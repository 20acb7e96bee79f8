"""The scheduler dates all the jobs of a list, on a rolling horizon.

Repairs are booked first, and then the pins. The rest goes in rounds. Each round places the next job
of every component, routine and open order, in the order of their `Priority`. It keeps the earliest
of them, up to where one of their successors is wanted. Those successors join the next round, in
which all that was not kept may move again. The rounds end when no job falls within the list.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import REPAIR
from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER
from assembly_sim.operations.work_orders.forecast import Forecaster, NextJob, Priority
from assembly_sim.operations.work_orders.pins import book_pin
from assembly_sim.operations.work_orders.policy import ListPolicy
from assembly_sim.operations.work_orders.problem import (
    ComponentState,
    Deadline,
    InitialState,
    OtherWork,
    Pin,
    ScheduledJob,
)
from assembly_sim.operations.work_orders.resources import Booking, ResourceCalendar
from assembly_sim.operations.work_orders.solver import (
    SLIGHT,
    Bookings,
    JobRequest,
    Solver,
    book_in_turn,
    cancel_all,
    improve,
)
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import SILENT, Progress

MOST_OTHER_WORK, MOST_ROUTINE_JOBS = 2_000, 10_000
STRIP_DAYS = 7
"""A job's cost on other days is given for so many days on either side of it."""


class Solution(NamedTuple):
    """A solution holds the rows of a list, and the resources that they take."""

    jobs: list[ScheduledJob]
    calendar: ResourceCalendar


def solve_list(
    policy: ListPolicy,
    initial: InitialState,
    days: float,
    pins: Sequence[Pin] = (),
    progress: Progress = SILENT,
) -> Solution:
    """Return the list for so many days. Raise InputError if it is too long, or a pin is unmet."""
    _check_size(initial.other_work, days)
    calendar = ResourceCalendar(policy.spec, initial, math.ceil(days * DAY))
    jobs = _Scheduler(policy, calendar, pins).solve(progress)
    jobs = [replace(job, is_required=bool(job.state) and policy.requires(job.job)) for job in jobs]
    return Solution(jobs, calendar)


def _check_size(other_work: Sequence[OtherWork], days: float) -> None:
    """Raise InputError if there are too many routines and open orders, or too many jobs of them."""
    if len(other_work) > MOST_OTHER_WORK:
        raise InputError(
            f"the machines have {len(other_work):,} routines and open orders, and the limit is "
            f"{MOST_OTHER_WORK:,}. Merge routines into rounds, or export fewer open orders"
        )
    routine_jobs = sum(days * DAY / work.every for work in other_work if work.every)
    if routine_jobs > MOST_ROUTINE_JOBS:
        most_days = days * MOST_ROUTINE_JOBS / routine_jobs
        raise InputError(
            f"days: the routines would make {routine_jobs:,.0f} jobs, and the limit is "
            f"{MOST_ROUTINE_JOBS:,}. List at most {math.floor(most_days)} days"
        )


class _Scheduler:
    """A scheduler fills one resource calendar. Its mappings go by the keys of the requests."""

    def __init__(self, policy: ListPolicy, calendar: ResourceCalendar, pins: Sequence[Pin]) -> None:
        """Sort the pins from the vetoes, and reserve the spares that the rule keeps back."""
        self.policy, self.calendar = policy, calendar
        self.timeline, self.jobs = calendar.timeline, calendar.jobs
        self.list_end = self.timeline.slot_at(calendar.length)
        self.pins = [pin for pin in pins if pin.end]
        vetoes = sorted((pin for pin in pins if not pin.end), key=lambda pin: pin.first)
        self.vetoes = {self.jobs[veto.job].component: veto for veto in vetoes}
        self.forecaster = Forecaster(policy, calendar, self.vetoes)
        self.solver = Solver(calendar)
        self.pinned = defaultdict[int, list[tuple[Pin, Booking]]](list)
        """Each component's pinned jobs that are still to come."""
        self.next_jobs: dict[int, NextJob] = {}
        self.requests: dict[int, JobRequest] = {}
        """The requests of this round. A pinned job has none."""
        self.bookings: Bookings = {}
        """The bookings of this round, which are tentative until they are kept."""
        self.pins_in_force: dict[int, Pin] = {}
        """The pin or the veto that bears on each job of this round."""
        calendar.reserved[:] = policy.rule.spares_kept or 0

    def solve(self, progress: Progress) -> list[ScheduledJob]:
        """Return the dated jobs in order, then those that wait, and then the conditions."""
        wearing = np.flatnonzero(self.calendar.components["wears"]).tolist()
        today = {c: self.forecaster.state_today(c) for c in wearing}
        states = today | dict(self._states_after_jobs_under_way(today))
        rows = list(self._book_repairs(states))
        self._book_pins()
        progress.begin("Costing the dates", len(states))
        for done, (c, state) in enumerate(states.items(), 1):
            if not any(row.c == c and row.start is None for row in rows):
                self.next_jobs[c] = self.forecaster.next_job(state)
            progress.reach(done)
        for j, work in self.forecaster.other_work():
            self.next_jobs[j] = self.forecaster.first_other_job(j, work)

        progress.begin("Dating the jobs", self.calendar.length)
        successors = self.next_jobs
        while successors:
            self._place_round(list(successors))
            kept, successors = self._keep_earliest()
            self.next_jobs |= successors
            rows += kept
            if kept:
                progress.reach(kept[-1].start or 0)

        rows += filter(None, map(self._waiting, self.next_jobs))
        self._release()
        for c, state in states.items():
            last = self.next_jobs[c].state if c in self.next_jobs else None
            rows += self._missed(last or state, rows)
        rows.sort(key=lambda row: (row.start is None, row.start or 0, row.job))
        return rows + [row for state in today.values() for row in self._conditions(state)]

    def _states_after_jobs_under_way(
        self, states: dict[int, ComponentState]
    ) -> Iterator[tuple[int, ComponentState]]:
        """Yield each component that has a job under way, with the state which that leaves."""
        calendar = self.calendar
        for machine, visits in zip(calendar.known.machines, calendar.visits, strict=True):
            for booking in visits:
                c, start = self.jobs[booking.job].component, calendar.span(booking)[0]
                state = self.forecaster.state_after(states[c], booking)
                began = -machine.time_in_job / calendar.quanta
                starts = {
                    kind: began if at == start else at for kind, at in state.last_starts.items()
                }
                yield c, replace(state, last_starts=starts)

    def _book_repairs(self, states: dict[int, ComponentState]) -> Iterator[ScheduledJob]:
        """Book the repair of all that has failed, the oldest failure first, and update `states`."""
        calendar, known = self.calendar, self.calendar.known
        levels, machines = calendar.components["levels"], calendar.components["machine"]
        failed = [
            c
            for c in states
            if known.components[c].level == levels[c] and known.machines[machines[c]].job == WAIT
        ]
        on_repairs = [pin for pin in (*self.vetoes.values(), *self.pins) if self._is_repair(pin)]
        pins = {self.jobs[pin.job].component: pin for pin in on_repairs}
        self.pins = [pin for pin in self.pins if not self._is_repair(pin)]
        for c in sorted(failed, key=lambda c: (c in pins, known.reached[c][levels[c]])):
            j, pin = int(calendar.components["repair"][c]), pins.get(c)
            has_spare = calendar.has_spare(j, 0, max(1, self.list_end)).any()
            booking = calendar.book_repair(j, pin.first if pin else 0)
            start, end = calendar.span(booking) if booking else (None, None)
            if pin and pin.end and (start is None or start >= pin.end):
                raise InputError(
                    f"{pin.source}: cannot {pin.asked}: it has no crew or no spare then. "
                    "Give it `not_before` in place of `start`, or remove the pin"
                )
            row = ScheduledJob(j, self.jobs[j].duration, state=states[c], failure_chance=0.0)
            if pin:
                row = replace(row, pin=pin, pin_cost=self._cost_of_waiting(j, start))
            if booking and booking.first < self.list_end:
                states[c] = self.forecaster.state_after(states[c], booking)
                yield replace(row, start=start, end=end)
            else:
                cause = "crew" if has_spare else "spare"
                yield replace(row, waits_for="pin" if pin else cause, later_start=start)

    def _is_repair(self, pin: Pin) -> bool:
        return self.jobs[pin.job].kind == REPAIR

    def _cost_of_waiting(self, j: int, start: int | None) -> float:
        """Return the output that is lost if repair j waits from the first slot until `start`."""
        open_before = self.timeline.open_before
        first = open_before[self.timeline.minutes[:1].sum()]
        waited = open_before[-1 if start is None else start] - first
        at_once, later = self.policy.cost_table.loss(
            j, self.jobs[j].duration + np.array([0, waited])
        )
        return float(later - at_once)

    def _book_pins(self) -> None:
        """Book the pinned jobs, those with a time of day first.

        The jobs of one row that names a whole machine follow each other.
        """
        ends: dict[tuple[str, int], int] = {}
        for pin in sorted(self.pins, key=lambda pin: ((pin.end or 0) - pin.first > 1, pin.first)):
            c, visit = self.jobs[pin.job].component, (pin.source, self.jobs[pin.job].machine)
            booking = book_pin(self.calendar, self.policy.cost_table, pin, ends.get(visit, 0))
            start, ends[visit] = self.calendar.span(booking)
            if (veto := self.vetoes.get(c)) and start < veto.first:
                raise InputError(f"{pin.source}: contradicts {veto.source}. Remove one of them")
            self.pinned[c].append((pin, booking))
            self.pinned[c].sort(key=lambda pair: pair[1].first)

    def _place_round(self, newcomers: list[int]) -> None:
        """Place every next job, again and again for as long as one of them loses its deadline.

        Such a job becomes bound, so that it goes before the others.
        """
        if self.bookings and all(map(self._fit_routine_in, newcomers)):
            return
        while True:
            self._release()
            self._gather_requests()
            self._place_requests()
            late = [key for key in self.requests if self._loses_deadline(key)]
            if not late:
                return
            self.next_jobs |= {key: self.next_jobs[key].bound() for key in late}

    def _fit_routine_in(self, key: int) -> bool:
        """Book a routine's next job if no other need move for it, and return whether that worked.

        A daily routine would otherwise have the whole line placed anew for every day.
        """
        state, request = self.next_jobs[key].state, self.next_jobs[key].request
        if state or not request:
            return not state
        booking = request.cheapest(self.calendar)
        if not booking or request.cost(booking, self.calendar) > (
            request.ideal.cost + SLIGHT * request.scale
        ):
            return False
        self.calendar.book(booking)
        self.requests[key], self.bookings[key] = request, booking
        return True

    def _release(self) -> None:
        """Cancel the tentative bookings, but for the pinned ones."""
        cancel_all(self.calendar, (self.bookings[key] for key in self.requests))
        self.requests, self.bookings, self.pins_in_force = {}, {}, {}

    def _gather_requests(self) -> None:
        """Note the request of each next job, or else its pinned booking."""
        for key, next_job in self.next_jobs.items():
            request, veto = next_job.request, self.vetoes.get(key)
            if self.pinned[key] and (before_pin := self._before_pin(key)):
                self.next_jobs[key], self.requests[key] = next_job.bound(), before_pin
            elif self.pinned[key]:
                self.pins_in_force[key], self.bookings[key] = self.pinned[key][0]
            elif request and veto and next_job.state and next_job.state.minute < veto.first:
                self.pins_in_force[key] = veto
                allowed = request.between(self.timeline.slot_at(veto.first), NEVER)
                if allowed.ideal.cost < NEVER:
                    # The job still gets a date, although that may now cost more than none.
                    undated = request.undated + 10 * request.scale
                    self.requests[key] = replace(allowed, undated=undated)
            elif request:
                self.requests[key] = request

    def _before_pin(self, c: int) -> JobRequest | None:
        """Return the request for a deadline that comes before a pin for another kind of job."""
        next_job, pinned = self.next_jobs[c], self.pinned[c][0][1]
        if not next_job.in_time or next_job.deadlines[0].is_met_by(self.jobs[pinned.job].kind):
            return None
        if next_job.keeps_deadlines(self.calendar, pinned.job, pinned.first):
            return None
        request = next_job.in_time.between(0, pinned.first)
        return request if request.cheapest(self.calendar) else None

    def _place_requests(self) -> None:
        """Book this round's requests by priority, and then let them move to share stops."""
        calendar = self.calendar
        groups = defaultdict[Priority, list[JobRequest]](list)
        for request in sorted(self.requests.values(), key=self._turn):
            groups[self.next_jobs[request.key].priority].append(request)
        bound = groups[Priority.REQUIRED] + groups[Priority.DEADLINE]
        reserved = calendar.reserved
        calendar.reserved = np.zeros_like(reserved)  # a bound job may take any spare
        self.bookings |= book_in_turn(calendar, bound)
        calendar.reserved = reserved
        self.bookings |= book_in_turn(calendar, groups[Priority.RULED])
        self.bookings |= self.solver.solve(groups[Priority.PRICED])
        self.bookings |= book_in_turn(calendar, groups[Priority.ORDERED])
        if others := bound + groups[Priority.ORDERED]:
            improve(calendar, others + groups[Priority.PRICED], self.bookings)

    def _turn(self, request: JobRequest) -> tuple[float, float]:
        """Return what orders the requests of one priority: the deadline, or else the ideal slot."""
        next_job = self.next_jobs[request.key]
        if next_job.priority <= Priority.DEADLINE:
            return (next_job.deadlines[0].minute if next_job.deadlines else NEVER), 0
        return request.ideal.slot, next_job.dues[0].minute if next_job.dues else 0

    def _loses_deadline(self, key: int) -> bool:
        """Return whether a job that no deadline has placed misses one where it is booked."""
        next_job, booking = self.next_jobs[key], self.bookings[key]
        if not next_job.in_time or next_job.is_bound:
            return False
        return not (booking and next_job.keeps_deadlines(self.calendar, booking.job, booking.first))

    def _keep_earliest(self) -> tuple[list[ScheduledJob], dict[int, NextJob]]:
        """Keep the jobs that come before any of their successors is wanted, and return both."""
        booked = sorted(
            (booking.first, key, booking) for key, booking in self.bookings.items() if booking
        )
        rows, successors, until = [], {}, self.list_end
        for first, key, booking in booked:
            if first >= until:
                break
            rows.append(self._dated(key, booking))
            successors[key] = successor = self._successor(key, booking)
            if successor.request:
                wanted = successor.request.ideal.slot - booking.length
                if successor.in_time and successor.state:
                    wanted = min(wanted, self._start_of_chance(successor.in_time))
                until = min(until, max(booking.end, wanted))
        for key in successors:
            del self.bookings[key]
            self.pins_in_force.pop(key, None)
            if not self.requests.pop(key, None):
                del self.pinned[key][0]
        for key, next_job in self.next_jobs.items():
            tentative = self.bookings.get(key)
            is_put_off = next_job.is_bound and key in self.requests
            has_no_job = not tentative or (is_put_off and tentative.first >= self.list_end)
            end = self.forecaster.end_of_life(next_job)
            if key not in successors and has_no_job and end and next_job.state:
                successors[key] = self.forecaster.next_job(next_job.state, end)
        return rows, successors

    def _successor(self, key: int, booking: Booking) -> NextJob:
        """Return the job that follows a booked one, on its component or in its routine."""
        state, curve = self.next_jobs[key].state, self.next_jobs[key].curve
        if state is None:
            return self.forecaster.next_routine(key, *self.calendar.span(booking))
        return self.forecaster.next_job(self.forecaster.state_after(state, booking, curve))

    def _start_of_chance(self, in_time: JobRequest) -> int:
        """Return the first slot that other jobs must leave free until this request is placed."""
        minute = self.timeline.minutes[in_time.ideal.slot]
        window = self.timeline.window_at(minute)
        return self.timeline.slot_at(window[0] if window else minute - DAY)

    def _dated(self, key: int, booking: Booking) -> ScheduledJob:
        """Return the row of a job that is kept, with its risk and its cost on other days."""
        next_job, (start, end) = self.next_jobs[key], self.calendar.span(booking)
        state, money, curve = next_job.state, next_job.money, next_job.curve
        deadline = self._deadline_met(next_job.deadlines, booking.job, start)
        limits = [
            due.limit
            for due in next_job.dues
            if due.job == booking.job
            and due.minute <= start
            and self.timeline.is_occasion(due.limit.occasion, np.array([booking.first]), 1)[0]
        ]
        row = ScheduledJob(
            job=booking.job,
            duration=booking.length,
            start=start,
            end=end,
            state=state,
            age=state.age + self.forecaster.wear(state, start) * state.pace if state else 0.0,
            limits=tuple(limits[:1]),
            pin=self.pins_in_force.get(key),
            pin_cost=self._pin_cost(key),
            deadline=deadline,
            is_bound=next_job.is_bound and deadline is not None,
            is_ordered=next_job.is_ordered and not next_job.is_bound,
        )
        if not (money and curve):
            return row
        row = replace(row, failure_chance=float(np.interp(start, curve.minutes, curve.risks)))
        if row.is_bound or not any(j == booking.job for j, _ in money.costs):
            return row
        money = money.only([booking.job])
        if next_job.deadlines:
            latest = self.timeline.slot_at(next_job.deadlines[0].minute + 1)
            money = replace(money.between(0, max(booking.first + 1, latest)), undated=NEVER)
        deferral_cost, other_days = self._costs_of_other_dates(money, booking)
        return replace(row, deferral_cost=deferral_cost, other_days=other_days)

    def _deadline_met(self, deadlines: Sequence[Deadline], j: int, start: float) -> Deadline | None:
        """Return the deadline that job j stands for: one that it misses, or else a required one."""
        return min(
            (deadline for deadline in deadlines if deadline.is_met_by(self.jobs[j].kind)),
            key=lambda deadline: (deadline.minute >= start, not deadline.limit.required),
            default=None,
        )

    def _costs_of_other_dates(
        self, money: JobRequest, booking: Booking
    ) -> tuple[float | None, dict[int, float | None]]:
        """Return what a booked job would cost more if it were put off, and on each day near it.

        It is put off to the next window with room or, without windows, to the next day with a free
        crew. Each figure is for the cheapest free slot.
        """
        calendar, timeline = self.calendar, self.timeline
        as_booked = money.cost(booking, calendar) - self._access_saved_by(booking)

        def extra_cost(first_minute: int, end_minute: int) -> float | None:
            first = max(money.first, timeline.slot_at(first_minute))
            end = min(money.end, timeline.slot_at(end_minute))
            costs = (
                [costs.min() for *_, costs in money.free_costs(calendar, first, end)]
                if first < end
                else []
            )
            extra = float(min(costs, default=NEVER) - as_booked)
            if first <= booking.first < end:
                return min(0.0, extra)
            return extra if abs(extra) < NEVER else None

        offset = calendar.initial.minutes_into_day
        start = calendar.span(booking)[0]
        booked_day = (start + offset) // DAY
        first_day, last_day = (timeline.minutes[[money.first, money.end - 1]] + offset) // DAY
        days = {
            day: (day * DAY - offset, (day + 1) * DAY - offset)
            for day in range(first_day, last_day + 1)
        }
        windows = [
            (first, end) for first, end in timeline.windows if start < first < calendar.horizon
        ]
        later = windows or [span for day, span in days.items() if day > booked_day]
        calendar.cancel(booking)
        strip = {day: extra_cost(*days[day]) for day in days if abs(day - booked_day) <= STRIP_DAYS}
        deferrals = (extra_cost(*span) for span in later)
        deferral = next((cost for cost in deferrals if cost is not None), money.undated - as_booked)
        calendar.book(booking)
        return (float(deferral) if abs(deferral) < NEVER else None), strip

    def _access_saved_by(self, booking: Booking) -> float:
        """Return what a job saves the component's job that joins its stop."""
        for follower in self.calendar.followers(booking)[:1]:
            if follower.job < len(self.calendar.line.jobs):
                prices = self.policy.cost_table.prices
                start = follower.job, self.timeline, np.array([follower.first])
                return float(prices(*start)[0] - prices(*start, joins=True)[0])
        return 0.0

    def _pin_cost(self, c: int) -> float | None:
        """Return what the round would save without a pin, for its job and those it displaces."""
        money, request = self.next_jobs[c].money, self.next_jobs[c].request
        if c not in self.pins_in_force or not money:
            return None
        trial, freed = self.calendar.copy(), self.bookings | {c: None}
        cancel_all(trial, [self.bookings.get(c)])
        freed |= book_in_turn(trial, [request] if request else [])
        others = [other for other in self.requests.values() if other.key != c]
        improve(trial, others, freed)
        priced = [money, *filter(None, (self.next_jobs[other.key].money for other in others))]
        return sum(
            costs.cost(self.bookings.get(costs.key), trial) - costs.cost(freed[costs.key], trial)
            for costs in priced
        )

    def _lack(self, j: int, first: int) -> str:
        """Return `spare` or `crew` if job j lacks that at every slot from `first` to the end."""
        end = max(first, self.list_end)
        if end > first and not self.calendar.has_spare(j, first, end).any():
            return "spare"
        return "" if self.calendar.fits(j, first, end, self.jobs[j].duration).any() else "crew"

    def _waiting(self, key: int) -> ScheduledJob | None:
        """Return the row of a job that is wanted within the list but has no date there, if any."""
        next_job, booking = self.next_jobs[key], self.bookings.get(key)
        state, pin = next_job.state, self.pins_in_force.get(key)
        if not (wanted := self._wanted_in_list(key)):
            return None
        first, j = wanted
        lack = self._lack(j, first) if first < self.list_end else ""
        if pin and pin.first > self.timeline.minutes[first : self.list_end].min(initial=0):
            waits_for = "pin"
        else:
            waits_for = lack if lack == "spare" or (lack and not booking) else "slot"
        j = booking.job if booking else j
        return ScheduledJob(
            job=j,
            duration=self.jobs[j].duration,
            state=state,
            age=state.age if state else 0.0,
            waits_for=waits_for,
            later_start=self.calendar.span(booking)[0] if booking else None,
            pin=pin,
            pin_cost=self._pin_cost(key),
            deadline=self._deadline_met(next_job.deadlines, j, self.calendar.length),
            is_bound=next_job.is_bound,
            is_ordered=next_job.is_ordered,
        )

    def _wanted_in_list(self, key: int) -> tuple[int, int] | None:
        """Return the slot and the job that are wanted within the list, or that are overdue."""
        next_job = self.next_jobs[key]
        state, request = next_job.state, next_job.request
        is_due = any(deadline.minute < self.calendar.length for deadline in next_job.deadlines)
        must_come = next_job.is_ordered or (is_due and (next_job.is_bound or not state))
        if request and (must_come or request.ideal.slot < self.list_end):
            return request.ideal.slot, request.ideal.job
        if not state:
            return (0, key) if must_come else None
        if state.minute or self.policy.is_frequent(key):
            return None
        for due in self.forecaster.dues(state):
            counts = due.limit.occasion == "due" or not self.policy.is_priced(key)
            if due.minute <= 0 and counts and due.limit.measure != "level":
                return 0, due.job
        return None

    def _missed(self, state: ComponentState, rows: Sequence[ScheduledJob]) -> list[ScheduledJob]:
        """Return the jobs whose deadlines within the list are left after a component's last job."""
        length = self.calendar.length
        deadlines = [due for due in self.forecaster.deadlines(state) if due.minute < length]
        listed = (
            {row.job for row in rows if row.start is None and row.deadline} if deadlines else ()
        )
        return [
            ScheduledJob(
                job=j,
                duration=self.jobs[j].duration,
                state=state,
                age=state.age,
                waits_for=self._lack(j, self.timeline.slot_at(state.minute)) or "slot",
                deadline=self._deadline_met(deadlines, j, length),
                is_bound=True,
            )
            for j in sorted({deadline.job for deadline in deadlines}.difference(listed))
        ]

    def _conditions(self, state: ComponentState) -> list[ScheduledJob]:
        """Return a component's jobs that wait for a reading, or are too frequent for dates."""
        policy, c = self.policy, state.c
        conditions = policy.conditions(c) + policy.conditions(c, inspects=True)
        if policy.is_priced(c) and not (policy.is_read(c) or policy.is_frequent(c)):
            conditions = ()
        rows: dict[int, ScheduledJob] = {}
        for limit in dict.fromkeys(policy.limits[c]):
            every = policy.interval(c, limit) if policy.is_frequent(c) or limit.binds else NEVER
            if limit in conditions or (every < NEVER and limit.occasion in ("due", "in_window")):
                j = policy.job_for(state, limit)
                row = rows.get(j) or ScheduledJob(
                    j, self.jobs[j].duration, state=state, age=state.age
                )
                if limit in conditions:
                    row = replace(row, limits=(*row.limits, limit))
                if every < (row.every or NEVER):
                    row = replace(row, every=every)
                rows[j] = replace(row, pin=self.vetoes.get(c))
        return list(rows.values())
