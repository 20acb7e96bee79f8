"""A list's entries as orders, in the plant's names and dates, each with its reason."""

import math
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

import numpy as np

from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.activities import ACTIVITY_NAMES, INSPECTION, REPAIR
from assembly_sim.model.hours import DAY
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.real_calendar import closed_days
from assembly_sim.operations.advice.choices import stretch_in_words
from assembly_sim.operations.work_orders.entries import Entry
from assembly_sim.operations.work_orders.limits import Limit
from assembly_sim.operations.work_orders.orders import Order, WindowHours
from assembly_sim.operations.work_orders.pinning import AGENTS
from assembly_sim.operations.work_orders.planning import Planning
from assembly_sim.operations.work_orders.work_list import WorkList
from assembly_sim.reports.pages.wording import number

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


def component_of(member: Member) -> str:
    return member.spec.name if member.name != member.machine_name else ""


class Wording:
    """`dated` are the components whose last job has a known time, and `guessed` those whose level
    was not read.
    """

    def __init__(
        self,
        planning: Planning,
        listed: WorkList,
        first: datetime,
        dated: Collection[int],
        guessed: Collection[int],
    ) -> None:
        self.planning, self.listed, self.diary, self.first = planning, listed, listed.diary, first
        self.members, self.dated, self.guessed = members_of(planning.spec), dated, guessed

    def date(self, minute: float) -> datetime:
        return self.first + timedelta(minutes=round(minute))

    def orders(self) -> list[Order]:
        """Their ids are yet to be given."""
        last: dict[int, str | None] = {}
        for one in self.listed.entries:
            assert one.standing
            c, renewed = one.standing.c, one.standing.renewed
            known = c in self.dated and -1e8 < renewed <= 0
            last[c] = last.get(c) or (self.date(renewed).isoformat() if known else None)
        return [self._order(one, last[self._component(one)]) for one in self.listed.entries]

    def _component(self, entry: Entry) -> int:
        return int(self.diary.jobs["component"][entry.job])

    def _order(self, entry: Entry, last_done: str | None) -> Order:
        one, kind = self.members[self._component(entry)], self.diary.jobs["kind"][entry.job]
        window = None if entry.start is None else self.diary.table.window_at(entry.start)
        start, end, opens = (
            None if minute is None else self.date(minute).isoformat()
            for minute in (entry.start, entry.end, window[0] if window else None)
        )
        return Order(
            start=start,
            end=end,
            asset=one.asset,
            machine=one.machine_name,
            component=component_of(one),
            job=ACTIVITY_NAMES[kind],
            condition="" if start else self._condition(entry),
            duration_minutes=entry.duration,
            window=opens,
            spare=one.spec.spare or "" if kind != INSPECTION else "",
            done_share=round(entry.done_share, 3),
            failure_chance=round(entry.failure_chance or 0, 3),
            deferral_cost=_money(entry.deferral_cost),
            id="",
            reason=" ".join(self._reason(entry, last_done)),
            last_done=last_done,
            pin_cost=_money(entry.pin_cost) if entry.pin and entry.pin.asked != AGENTS else None,
            open_order="",
            required=entry.is_required,
            due=self._due(entry).isoformat() if entry.deadline else None,
        )

    def _due(self, entry: Entry) -> datetime:
        """Return its deadline. One that is past for over a century is given as that old."""
        assert entry.deadline
        return self.date(max(entry.deadline.minute, -100 * 365 * DAY))

    def _condition(self, entry: Entry) -> str:
        c = self._component(entry)
        if entry.waits_for:
            wait = {
                "spare": f"when the spare {self.members[c].spec.spare} is in stock",
                "crew": "when a crew is free",
                "pin": "when its pin allows",
                "slot": "at the first good time after this list",
            }[entry.waits_for]
            return wait + (f", about {self.date(entry.until):%a %d %b}" if entry.until else "")
        rule = self.planning.rule
        is_expected = self.diary.components["hidden"][c] and bool(rule.prices or rule.due)
        limits = sorted(entry.limits, key=lambda one: list(OCCASIONS).index(one.occasion))
        parts = [f"{OCCASIONS[one.occasion]} {_reading(one, is_expected)}" for one in limits]
        parts += [f"about every {number(entry.every / 60, 2)} h"] if entry.every else []
        if entry.pin and entry.pin.first > 0:
            parts.append(f"not before {self.date(entry.pin.first):%a %d %b %H:%M}")
        return "; ".join(parts)

    def _hours(self, time: float) -> str:
        return f"{number(time / self.planning.minute / 60, 2)} h"

    def _reason(self, entry: Entry, last_done: str | None) -> Iterator[str]:
        standing, kind = entry.standing, self.diary.jobs["kind"][entry.job]
        assert standing
        c, parameters = standing.c, self.diary.components[standing.c]
        yield from self._about_deadline(entry)
        if standing.renewed > 0:
            yield f"Follows its job of {self.date(standing.renewed):%d %b}."
        elif last_done:
            yield f"Last done {datetime.fromisoformat(last_done):%d %b %Y}."
        else:
            yield "Its last job has no date."
        if kind == REPAIR:
            yield "It has failed, and its machine is down."
            return
        life = self._hours(parameters["life"] * self.diary.line.parameters.quantum)
        clock = "" if parameters["calendar"] else " of running"
        if parameters["weibull"]:
            when = "now" if entry.start is None else "by then"
            yield f"Age {self._hours(entry.age)}{clock} {when}; the mean life is {life}."
        elif standing.minute:
            yield f"Its mean life is {life}{clock}."
        elif c in self.guessed:
            yield f"Not read; after {self._hours(standing.run[0])}{clock} it is likely at level"
            yield f"{standing.level:g} or more, and it fails at {parameters['levels']}."
        else:
            reads = "Expected level" if parameters["hidden"] else "Reads"
            yield f"{reads} {round(standing.level, 1):g} now; it fails at {parameters['levels']}."
        by = "in this list's time" if entry.waits_for else "first"
        yield f"Risk that it fails {by}: {chance(entry.failure_chance or 0)}."
        cost = _money(entry.pin_cost)
        if entry.pin and entry.pin.asked == AGENTS:
            yield "The date is the agents', whose dates earned more in simulation."
        elif entry.pin and not entry.pin.end and cost == 0:
            yield "Its pin costs nothing."
        elif entry.pin and (entry.start is not None or entry.waits_for):
            what = "Pinned" if entry.pin.end else "Held back by a pin"
            verb = "saves" if cost and cost < 0 else "costs"
            yield what + ("." if cost is None else f", which {verb} {number(abs(cost), 2)}.")
        elif entry.start is not None and entry.limits and not entry.is_bound:
            keeps_practice = self.planning.rule.keeps_practice(parameters["type"])
            whose = "Today's practice" if keeps_practice else "The rule"
            yield f"{whose} calls for it {self._limit(entry.limits[0])}."

    def _about_deadline(self, entry: Entry) -> Iterator[str]:
        """Yield whether the job is required or has reached its cap, and by when it is due."""
        deadline, is_late = entry.deadline, entry.is_late(self.diary.length)
        if entry.is_required and not (deadline and deadline.limit.required):
            yield "Required."
        if not (deadline and (deadline.limit.required or entry.is_bound or is_late)):
            return
        limit, due = deadline.limit, f"{self._due(entry):%a %d %b %Y %H:%M}"
        if limit.required:
            yield f"Required {self._limit(limit)}, so due by {due}."
        else:
            yield f"It reaches {stretch_in_words(limit.stretch)} today's interval on {due}."
        if is_late:
            yield "It cannot be done in time."

    def _late_jobs(self) -> Iterator[str]:
        """Yield a warning for each job that misses a deadline, with its first such date."""
        late: dict[int, list[Entry]] = {}
        for entry in self.listed.entries:
            if entry.is_late(self.diary.length):
                late.setdefault(entry.job, []).append(entry)
        for j, (entry, *more) in sorted(late.items(), key=lambda pair: not pair[1][0].is_required):
            assert entry.deadline
            limit, name = entry.deadline.limit, self.members[self._component(entry)].name
            job = f"{ACTIVITY_NAMES[self.diary.jobs['kind'][j]]} of {name}"
            if limit.required:
                job = f"the required {job}, due"
            else:
                job = f"the {job}, at {stretch_in_words(limit.stretch)} today's interval on"
            if entry.start is None:
                comes = self._condition(entry)
            else:
                comes = f"on {self.date(entry.start):%a %d %b %H:%M}"
                comes += ", as its pin asks" if entry.pin else ""
            again = f" It is late {len(more)} more time(s) in this list." if more else ""
            due = f"{self._due(entry):%a %d %b %Y %H:%M}"
            yield f"{NOT_IN_TIME}{job} {due}. It comes {comes}.{again}"

    def _limit(self, limit: Limit) -> str:
        if limit.measure in ("level", "parts"):
            count = number(limit.value, 1)
            return (
                f"at level {limit.value:g}" if limit.measure == "level" else f"after {count} parts"
            )
        if limit.measure in ("every", "interval"):
            return f"every {limit.value / self.planning.minute / 60 / 24:.3g} days"
        return f"after {self._hours(limit.value)}"

    def other_days(self, entry: Entry) -> dict[str, float | None]:
        day = self.first.date()
        return {str(day + timedelta(n)): _money(cost) for n, cost in entry.other_days.items()}

    def windows(self) -> list[WindowHours]:
        diary, table = self.diary, self.diary.table
        used = np.zeros(len(table.crews))
        used[table.duty] = table.crews[table.duty] - diary.free
        return [
            WindowHours(
                start=self.date(start).isoformat(),
                end=self.date(end).isoformat(),
                crew_hours_used=round(float(used[start:end].sum()) / 60, 2),
                crew_hours_available=round(float(table.crews[start:end].sum()) / 60, 2),
            )
            for start, end in table.windows
            if start < diary.length
        ]

    def closed(self) -> list[str]:
        calendar, last = self.planning.spec.calendar, self.date(self.diary.length - 1).date()
        return sorted(map(str, closed_days(calendar, self.first.date(), last))) if calendar else []

    def warnings(self) -> Iterator[str]:
        """About late jobs, machines that are down, and failures that the list does not prevent."""
        yield from self._late_jobs()
        diary, listed, failed = self.diary, self.listed, set[int]()
        repairs = {one.job: one for one in listed.entries if diary.jobs["kind"][one.job] == REPAIR}
        for j, entry in repairs.items():
            failed.add(c := self._component(entry))
            spare, name = self.members[c].spec.spare, self.members[c].name
            if entry.waits_for == "spare" or (spare and diary.stock_today[diary.spare_of(j)] <= 0):
                yield f"Warning: {name} is down, and waits for the spare {spare}."
            elif entry.start is None:
                yield f"Warning: {name} is down, and its repair comes {self._condition(entry)}."
        for one in diary.under_way:
            name = self.members[diary.jobs["component"][one]].name
            yield f"The {ACTIVITY_NAMES[diary.jobs['kind'][one]]} of {name} is under way."
        likely = [
            f"{self.members[c].name} ({listed.failing_first[c]:.0%})"
            for c in np.flatnonzero(listed.failing_first > LIKELY)
            if c not in failed
        ]
        if likely:
            yield (
                "Warning: likely to fail before any planned job: "
                f"{abridged_list(likely)}. Check that the "
                "age is right, and that no recent job is missing from the log or the state."
            )


def chance(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def _reading(limit: Limit, is_expected: bool) -> str:
    if limit.measure == "doubt":
        return f"when its level is in doubt by {limit.value:g}"
    if is_expected:
        return f"from an expected level of {number(limit.value, 2)}"
    return f"when it reads {math.ceil(limit.value)}"


def _money(cost: float | None) -> float | None:
    return None if cost is None else float(f"{round(cost, 2):.2g}") + 0.0
