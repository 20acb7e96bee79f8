"""A solution becomes work orders here, in the plant's names and dates and each with its reason.

The records are what results.json holds. docs/schedule.md says what each key means.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NotRequired

import numpy as np
from typing_extensions import TypedDict

from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.activities import ACTIVITY_NAMES, REPAIR
from assembly_sim.model.hours import DAY
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.parameters import NONE
from assembly_sim.model.real_calendar import closed_days
from assembly_sim.model.units import MONTH
from assembly_sim.operations.advice.choices import stretch_in_words
from assembly_sim.operations.work_orders import other_work
from assembly_sim.operations.work_orders.policy import ListPolicy
from assembly_sim.operations.work_orders.problem import (
    BACKLOG,
    ROUTINE,
    ComponentState,
    Limit,
    OtherWork,
    ScheduledJob,
)
from assembly_sim.operations.work_orders.resources import ResourceCalendar, true_time
from assembly_sim.operations.work_orders.simulation import Risks
from assembly_sim.operations.work_orders.today import Today
from assembly_sim.reports.pages.wording import number

KINDS = dict(enumerate(ACTIVITY_NAMES)) | {ROUTINE: "routine", BACKLOG: "backlog"}
OCCASIONS = {
    "in_window": "in a window",
    "in_break": "in a break",
    "on_visit": "after another job on the machine",
    "in_setup": "as a set-up begins",
    "in_stop": "during a job at another station",
    "when_idle": "while it can be spared",
    "due": "at once",
}
LIKELY = 0.5
NOT_IN_TIME = "Warning: cannot be done in time: "
CENTURY = 100 * 365 * DAY


class Order(TypedDict):
    """An Order is a row of schedule.csv."""

    start: str | None
    end: str | None
    asset: str
    machine: str
    component: str
    job: str
    condition: str
    duration_minutes: int
    window: str | None
    spare: str
    done_share: float
    failure_chance: float
    deferral_cost: float | None
    id: str
    reason: str
    last_done: str | None
    pin_cost: float | None
    open_order: str
    required: bool
    due: str | None
    order: str
    trade: str
    people: int
    description: str
    text: str


class WindowHours(TypedDict):
    start: str
    end: str
    crew_hours_used: float
    crew_hours_available: float


class TradeHours(TypedDict):
    """These are the crew hours of a whole list, for one trade or under None for all the crews."""

    trade: str | None
    used: float
    available: float


class ListedRoutine(TypedDict):
    """This is one machine's routine, whether or not it falls due within the list."""

    machine: str
    text: str
    every_days: float
    last_done: str | None


class Assigned(TypedDict):
    """This is a task in the standing assignment."""

    task: str
    models: list[str]
    """The list is empty if the entry is for all the models that have the task."""
    station: str
    home: str


class Handover(TypedDict):
    task: str
    models: list[str]
    source: str
    target: str


class Card(TypedDict):
    station: str
    when: str
    moves: list[Handover]


class SharedTaskCard(TypedDict):
    """This is a station's instruction on when to pass a shared task on to the next."""

    station: str
    task: str
    instruction: str


class OpenOrder(TypedDict):
    machine: str
    component: str
    order: str
    date: str
    status: str
    place: str


class Reviewed(TypedDict):
    """This is a job of the last list whose date has passed, or that was done."""

    id: str
    machine: str
    component: str
    job: str
    text: NotRequired[str]
    start: str
    outcome: str


class Failures(TypedDict):
    since: str
    logged: int
    expected: float


class Review(TypedDict):
    start: str
    jobs: list[Reviewed]
    failures: Failures | None
    """The failures in the last list's time."""
    all_failures: Failures | None
    """The failures in the time of all the lists that were chained so far."""
    fit_again: bool


class Dropped(TypedDict):
    id: str
    title: str
    start: str
    end: str


class Schedule(TypedDict):
    line: str
    policy: str
    by_prices: bool
    currency: str | None
    start: str
    end: str
    time_zone: str | None
    sequence: int
    futures: int
    jobs: list[Order]
    other_days: dict[str, dict[str, float | None]]
    """What a job would cost more, by its id and a date."""
    windows: list[WindowHours]
    crew_hours: list[TradeHours]
    closed: list[str]
    expected_failures: list[float]
    assignment: list[Assigned]
    cards: list[Card]
    shared_tasks: list[SharedTaskCard]
    routines: list[ListedRoutine]
    open_orders: list[OpenOrder]
    cancelled: list[Dropped]
    left_alone: list[dict[str, Any]]
    review: NotRequired[Review]
    reviewed_list: NotRequired[dict[str, Any]]
    """What a second edition of this list needs to make the review again."""
    notes: list[str]


def name_of(order: Order | Reviewed | OpenOrder) -> str:
    """Return the machine of a job, with its component if it names one."""
    return "/".join(filter(None, (order["machine"], order["component"])))


def title_of(order: Order | Reviewed) -> str:
    """Return a job in a few words, as in `service press/seals` or `lubrication round, press`."""
    if order["job"] in ("routine", "backlog") and order.get("text"):
        return ", ".join(filter(None, (order["text"], name_of(order))))
    return f"{order['job']} {name_of(order)}".strip()


class OrderWriter:
    """An order writer puts the jobs of one list into words."""

    def __init__(
        self, policy: ListPolicy, calendar: ResourceCalendar, risks: Risks, today: Today
    ) -> None:
        """Give each open order to a job. One that has none gets a row of its own in `rows`."""
        self.policy, self.calendar, self.risks, self.today = policy, calendar, risks, today
        self.spec, self.jobs, self.workload = policy.spec, calendar.jobs, today.workload
        self.time_zone = self.spec.calendar.time_zone if self.spec.calendar else None
        self.members = members_of(self.spec)
        self.machines = {member.machine: member for member in self.members}
        self.rows = list(risks.jobs)
        self.open_orders: dict[int, other_work.Order] = {}
        """The open order of each row that has one, by the row's position."""
        positions = defaultdict[int, list[int]](list)
        for position, row in enumerate(self.rows):
            if not row.is_condition:
                positions[self._stand_in(row.job)].append(position)
        for order in self.workload.open_orders:
            free = (n for j in order.jobs for n in positions[self._stand_in(j)])
            first = min((n for n in free if n not in self.open_orders), default=len(self.rows))
            if first == len(self.rows):
                j = order.jobs[0]
                self.rows.append(ScheduledJob(j, self.jobs[j].duration, waits_for="order"))
            self.open_orders[first] = order

    def _stand_in(self, j: int) -> int:
        """Return a component's service for its overhaul, and any other job as it is."""
        is_overhaul = KINDS[self.jobs[j].kind] == "overhaul"
        return (
            int(self.calendar.components["service"][self.jobs[j].component]) if is_overhaul else j
        )

    def date(self, minute: float) -> str:
        """Return a minute of the list as an ISO date and time on the plant's clock."""
        return self._said(minute, "%Y-%m-%dT%H:%M:%S")

    def _said(self, minute: float, form: str = "%a %d %b %Y %H:%M") -> str:
        """Return a minute in a date format. One that is past for over a century is that old."""
        date = self.today.date + timedelta(minutes=round(max(minute, -CENTURY)))
        return format(true_time(date, self.time_zone), form)

    def _work(self, j: int) -> OtherWork | None:
        """Return the routine or the backlog that job j stands for, if it is no component's."""
        position = j - len(self.calendar.line.jobs)
        return self.workload.other_work[position] if position >= 0 else None

    def orders(self) -> list[Order]:
        """Return an order for each of `rows`, with its id yet to be given."""
        last_done: dict[int, float] = {}
        for row in self.rows:
            if row.state and row.c in self.today.dated and -1e8 < row.state.last_end <= 0:
                last_done.setdefault(row.c, row.state.last_end)
        orders = []
        for position, row in enumerate(self.rows):
            work = self._work(row.job)
            last = work.last_start if work else last_done.get(row.c)
            orders.append(self._order(row, self.open_orders.get(position), last))
        return orders

    def _order(
        self, row: ScheduledJob, open_order: other_work.Order | None, last_done: float | None
    ) -> Order:
        """Return the order of a row, whose component or routine had its last job at that minute."""
        job, work = self.jobs[row.job], self._work(row.job)
        window = None if row.start is None else self.calendar.timeline.window_at(row.start)
        machine, component, asset = self._names(row.job, open_order)
        text = open_order.row.text if open_order else ""
        reason = list(self._reason(row, last_done))
        if status := _status(open_order):
            reason.append(f"Its open order: {status}.")
        return Order(
            start=None if row.start is None else self.date(row.start),
            end=None if row.end is None else self.date(row.end),
            asset=asset,
            machine=machine,
            component=component,
            job="backlog" if row.waits_for == "order" else KINDS[job.kind],
            condition=self._condition(row, open_order) if row.start is None else "",
            duration_minutes=row.duration,
            window=self.date(window[0]) if window else None,
            spare="" if job.spare == NONE else list(self.spec.spares)[job.spare],
            done_share=round(row.done_share, 3),
            failure_chance=round(row.failure_chance or 0, 3),
            deferral_cost=_money(row.deferral_cost),
            id="",
            reason=" ".join(reason),
            last_done=None if last_done is None else self.date(last_done),
            pin_cost=_money(row.pin_cost),
            open_order=status,
            required=row.is_required,
            due=self.date(row.deadline.minute) if row.deadline else None,
            order=open_order.row.order if open_order else "",
            trade=work.trade if work else self.workload.trades.get(row.job, ""),
            people=job.people,
            description=self.workload.descriptions.get(job.machine, ""),
            text=work.text if work else text,
        )

    def _names(self, j: int, open_order: other_work.Order | None = None) -> tuple[str, str, str]:
        """Return the machine, the component and the asset id of job j."""
        job = self.jobs[j]
        if job.component != NONE:
            member = self.members[job.component]
            return member.machine_name, _component_of(member), member.asset
        component = open_order.row.component if open_order and job.kind == BACKLOG else ""
        if job.machine == NONE:
            return (
                open_order.row.machine if open_order and job.kind == BACKLOG else "",
                component,
                "",
            )
        member = self.machines[job.machine]
        return member.machine_name, component, member.machine_asset

    def _condition(self, row: ScheduledJob, open_order: other_work.Order | None = None) -> str:
        """Return when a job that has no date is to be done."""
        if row.waits_for == "order":
            end = self.today.date + timedelta(minutes=self.calendar.length)
            if open_order and open_order.date and open_order.date >= end:
                return f"after this list, as planned for {open_order.date:%a %d %b %Y}"
            return "not needed again in this list, unless the order is for other work"
        if row.waits_for:
            job = self.jobs[row.job]
            wait = {
                "crew": f"when a crew{f' of the trade {job.trade}' if job.trade else ''} is free",
                "pin": "when its pin allows",
                "slot": "at the first good time after this list",
            }.get(row.waits_for) or f"when the spare {self.members[row.c].spec.spare} is in stock"
            later = row.later_start
            return f"{wait}, about {self._said(later, '%a %d %b')}" if later else wait
        rule = self.policy.rule
        is_expected = self.calendar.components["hidden"][row.c] and bool(rule.prices or rule.due)
        limits = sorted(row.limits, key=lambda limit: list(OCCASIONS).index(limit.occasion))
        parts = [f"{OCCASIONS[limit.occasion]} {_reading(limit, is_expected)}" for limit in limits]
        if row.every:
            # The rule can act no more often than it is asked.
            line = self.policy.line.parameters
            between_decisions = line.review_interval * line.quantum / self.policy.minute
            parts.append(f"about every {number(max(row.every, between_decisions) / 60, 2)} h")
        if row.pin and row.pin.first > 0:
            parts.append(f"not before {self._said(row.pin.first, '%a %d %b %H:%M')}")
        return "; ".join(parts)

    def _reason(self, row: ScheduledJob, last_done: float | None) -> Iterator[str]:
        """Yield the sentences that say why a job is on the list, and why on its date."""
        yield from self._about_deadline(row)
        state, work = row.state, self._work(row.job)
        if state and state.last_end > 0:
            yield f"Follows its job of {self._said(state.last_end, '%d %b')}."
        elif last_done is not None:
            yield f"Last done {self._said(last_done, '%d %b %Y')}."
        elif state or (work and work.every):
            yield "Its last job has no date."
        if not state:
            if row.start is not None and row.duration < self.jobs[row.job].duration:
                yield "It shares the stop of the job before it."
        elif self.jobs[row.job].kind == REPAIR:
            yield "It has failed, and its machine is down."
        else:
            yield self._about_wear(row, state)
            by = "in this list's time" if row.waits_for else "first"
            yield f"Risk that it fails {by}: {_chance(row.failure_chance or 0)}."
            yield from self._about_date(row, state)

    def _about_deadline(self, row: ScheduledJob) -> Iterator[str]:
        """Yield whether the job is required, a routine or at its cap, and by when it is due."""
        deadline, is_late = row.deadline, row.is_late(self.calendar.length)
        if row.is_required and not (deadline and deadline.limit.required):
            yield "Required."
        if not (deadline and (deadline.limit.required or row.is_bound or is_late)):
            return
        limit, due = deadline.limit, self._said(deadline.minute)
        if limit.kind == ROUTINE:
            yield f"It comes {self._limit(limit)}, so it is due by {due}."
        elif limit.required:
            yield f"Required {self._limit(limit)}, so due by {due}."
        else:
            yield f"It reaches {stretch_in_words(limit.stretch)} today's interval on {due}."
        if is_late:
            yield "It cannot be done in time."

    def _about_wear(self, row: ScheduledJob, state: ComponentState) -> str:
        """Return a sentence on a component's age or level."""
        parameters = state.parameters
        life = self._hours(parameters["life"] * self.calendar.line.parameters.quantum)
        clock = "" if parameters["calendar"] else " of running"
        if parameters["weibull"]:
            when = "now" if row.start is None else "by then"
            return f"Age {self._hours(row.age)}{clock} {when}; the mean life is {life}."
        if state.minute:
            return f"Its mean life is {life}{clock}."
        if state.c in self.today.initial.level_chances:
            return (
                f"Not read; after {self._hours(state.run_since_job)}{clock} it is likely at level "
                f"{state.level:g} or more, and it fails at {parameters['levels']}."
            )
        reads = "Expected level" if parameters["hidden"] else "Reads"
        return f"{reads} {round(state.level, 1):g} now; it fails at {parameters['levels']}."

    def _about_date(self, row: ScheduledJob, state: ComponentState) -> Iterator[str]:
        """Yield what set a component's date, if that was a pin, an open order or a rule."""
        cost = _money(row.pin_cost)
        if row.pin and not row.pin.end and cost == 0:
            yield "Its pin costs nothing."
        elif row.pin and not row.is_condition:
            what = "Pinned" if row.pin.end else "Held back by a pin"
            verb = "saves" if cost and cost < 0 else "costs"
            yield f"{what}." if cost is None else f"{what}, which {verb} {number(abs(cost), 2)}."
        elif row.is_ordered:
            yield "Only an open order asks for it now: for its wear alone, it could wait."
        elif row.start is not None and row.limits and not row.is_bound:
            keeps_practice = self.policy.rule.keeps_practice(state.parameters["type"])
            whose = "Today's practice" if keeps_practice else "The rule"
            yield f"{whose} calls for it {self._limit(row.limits[0])}."

    def _hours(self, time: float) -> str:
        return f"{number(time / self.policy.minute / 60, 2)} h"

    def _limit(self, limit: Limit) -> str:
        """Return a limit in words, as in `after 300 h` or `every 3 months`."""
        if limit.measure == "level":
            return f"at level {limit.value:g}"
        if limit.measure == "parts":
            return f"after {number(limit.value, 1)} parts"
        if limit.measure not in ("every", "interval"):
            return f"after {self._hours(limit.value)}"
        minutes = limit.value / self.policy.minute
        months = round(minutes * 60 / MONTH, 4)
        count, unit = (months, "month") if months and not months % 1 else (minutes / DAY, "day")
        if count < 1:
            count, unit = minutes / 60, "hour"
        return f"every {unit}" if round(count, 3) == 1 else f"every {count:.4g} {unit}s"

    def other_days(self, row: ScheduledJob) -> dict[str, float | None]:
        """Return what a job would cost more on each date near its own."""
        first = self.today.date.date()
        return {str(first + timedelta(day)): _money(cost) for day, cost in row.other_days.items()}

    def _crew_hours(self, trade: str | None, start: int, end: int) -> tuple[float, float]:
        """Return a trade's hours between two minutes: those that are booked, and all on duty."""
        slots = slice(self.calendar.timeline.slot_at(start), self.calendar.timeline.slot_at(end))
        on_duty = int(self.calendar.capacity[trade][slots].sum())
        used = on_duty - int(self.calendar.free[trade][slots].sum())
        return round(used / 60, 2), round(on_duty / 60, 2)

    def windows(self) -> Iterator[WindowHours]:
        """Yield the crew hours of each window that opens within the list."""
        for start, end in self.calendar.timeline.windows:
            if start < self.calendar.length:
                used, available = self._crew_hours(None, start, end)
                yield WindowHours(
                    start=self.date(start),
                    end=self.date(end),
                    crew_hours_used=used,
                    crew_hours_available=available,
                )

    def crew_hours(self) -> Iterator[TradeHours]:
        """Yield the crew hours of the whole list: those of all the crews, and then by trade."""
        for trade in self.calendar.capacity:
            used, available = self._crew_hours(trade, 0, self.calendar.length)
            yield TradeHours(trade=trade, used=used, available=available)

    def routines(self) -> Iterator[ListedRoutine]:
        """Yield each machine's routines."""
        for work in self.workload.other_work:
            if work.every:
                yield ListedRoutine(
                    machine=self.workload.machine_names[work.machine],
                    text=work.text,
                    every_days=round(work.every / DAY, 3),
                    last_done=None if work.last_start is None else self.date(work.last_start),
                )

    def listed_open_orders(self) -> Iterator[OpenOrder]:
        """Yield the export's open orders, as that has them."""
        for position, order in self.open_orders.items():
            machine, component, _ = self._names(self.rows[position].job, order)
            yield OpenOrder(
                machine=machine,
                component=component,
                order=order.row.order,
                date=f"{order.date:%Y-%m-%d %H:%M}" if order.date else "",
                status=order.row.status,
                place=order.row.place,
            )

    def closed(self) -> list[str]:
        """Return the dates of the list on which the plant is shut."""
        first = self.today.date
        last = first + timedelta(minutes=self.calendar.length - 1)
        calendar = self.spec.calendar
        return (
            sorted(map(str, closed_days(calendar, first.date(), last.date()))) if calendar else []
        )

    def warnings(self) -> Iterator[str]:
        """Yield sentences on late work, machines that are down, and failures that will come."""
        yield from self._late_jobs()
        repairs = [row for row in self.risks.jobs if self.jobs[row.job].kind == REPAIR]
        for row in repairs:
            member, spare = self.members[row.c], self.jobs[row.job].spare
            is_down = f"Warning: {member.name} is down"
            is_out_of_stock = spare != NONE and self.calendar.stock_today[spare] <= 0
            if row.waits_for == "spare" or is_out_of_stock:
                yield f"{is_down}, and waits for the spare {member.spec.spare}."
            elif row.start is None:
                yield f"{is_down}, and its repair comes {self._condition(row)}."
        for job in (self.jobs[j] for j in self.calendar.under_way):
            yield f"The {KINDS[job.kind]} of {self.members[job.component].name} is under way."
        failed = {row.c for row in repairs}
        likely = [
            f"{self.members[c].name} ({self.risks.failing_first[c]:.0%})"
            for c in np.flatnonzero(self.risks.failing_first > LIKELY)
            if c not in failed
        ]
        if likely:
            yield (
                f"Warning: likely to fail before any planned job: {abridged_list(likely)}. "
                "Check that the age is right, and that no recent job is missing from the log or "
                "the state."
            )

    def _late_jobs(self) -> Iterator[str]:
        """Yield a warning for each job that misses a deadline, or is ordered and finds no room."""
        late = defaultdict[int, list[int]](list)
        required_first = sorted(enumerate(self.rows), key=lambda pair: not pair[1].is_required)
        for position, row in required_first:
            if row.is_late(self.calendar.length) or (row.is_ordered and row.start is None):
                late[row.job].append(position)
        backlog = [j for j in late if self.jobs[j].kind == BACKLOG]
        for first, *more in (late[j] for j in late if self.jobs[j].kind != BACKLOG):
            row = self.rows[first]
            if row.start is None:
                comes = self._condition(row)
            else:
                comes = f"on {self._said(row.start, '%a %d %b %H:%M')}"
                comes += ", as its pin asks" if row.pin else ""
            again = f" It is late {len(more)} more time(s) in this list." if more else ""
            job = self._late_job(row, self.open_orders.get(first))
            yield f"{NOT_IN_TIME}{job}. It comes {comes}.{again}"
        if backlog:
            positions = (late[j][0] for j in backlog)
            names = [self._late_job(self.rows[n], self.open_orders.get(n)) for n in positions]
            count = f"{len(names)} open order(s)"
            yield f"{NOT_IN_TIME}this list has no room for {count}: {abridged_list(names)}."

    def _late_job(self, row: ScheduledJob, open_order: other_work.Order | None) -> str:
        """Return the name of a late job, with its order number and its due date."""
        machine, component, _ = self._names(row.job, open_order)
        place = "/".join(filter(None, (machine, component))) or "the line"
        work, deadline = self._work(row.job), row.deadline
        name = f"{KINDS[self.jobs[row.job].kind]} of {place}"
        if work:
            name = f"{work.text or 'work'} on {place}"
        if open_order and open_order.row.order:
            name += f" (order {open_order.row.order})"
        if not deadline:
            return f"the {name}"
        due = self._said(deadline.minute)
        if work:
            return f"the {name}, due {due}"
        if deadline.limit.required:
            return f"the required {name}, due {due}"
        stretch = stretch_in_words(deadline.limit.stretch)
        return f"the {name}, at {stretch} today's interval on {due}"


def _component_of(member: Member) -> str:
    """Return a component's own name, or nothing if it is its whole machine."""
    return member.spec.name if member.name != member.machine_name else ""


def _status(order: other_work.Order | None) -> str:
    """Return the status and the date of an open order, or nothing for None."""
    if order is None:
        return ""
    date = f"{order.date:%Y-%m-%d %H:%M}".removesuffix(" 00:00") if order.date else ""
    return ", ".join(filter(None, (order.row.status or "open", date)))


def _chance(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def _reading(limit: Limit, is_expected: bool) -> str:
    """Return the reading of a condition in words."""
    if limit.measure == "doubt":
        return f"when its level is in doubt by {limit.value:g}"
    if is_expected:
        return f"from an expected level of {number(limit.value, 2)}"
    return f"when it reads {math.ceil(limit.value)}"


def _money(cost: float | None) -> float | None:
    """Round a sum of money to two significant digits."""
    return None if cost is None else float(f"{round(cost, 2):.2g}") + 0.0
