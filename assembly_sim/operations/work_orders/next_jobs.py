"""From where a component stands to the wish for its next job, and to where that job leaves it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from assembly_sim.model.activities import ACTIVITY_NAMES, INSPECTION, OVERHAUL, REPAIR
from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.courses import Course, by_age, by_level
from assembly_sim.operations.work_orders.deadlines import Deadline, deadlines_of, wish_to_meet
from assembly_sim.operations.work_orders.diary import Booking, Diary
from assembly_sim.operations.work_orders.limits import Limit, allows, due_at, job_of
from assembly_sim.operations.work_orders.outlook import Outlook
from assembly_sim.operations.work_orders.pinning import Pin
from assembly_sim.operations.work_orders.planning import Planning
from assembly_sim.operations.work_orders.standing import SURE, Standing
from assembly_sim.operations.work_orders.wishes import Costs, Wish

HASTE = 2e-8
"""Of a job's price, for each minute: of two that cost the same, the earlier is taken."""
WORTHWHILE = 1e-4
"""Of its price, the least that a date must save."""
LEAST_WEAR = 0.02
"""Of its life, between two of a component's jobs."""


@dataclass(frozen=True)
class Next:
    """What is known of a component's next job."""

    standing: Standing
    course: Course | None = None
    money: Wish | None = None
    aim: Wish | None = None
    """What placing goes by: the money or, under a rule, the lateness."""
    dues: Sequence[tuple[float, int, Limit]] = ()
    deadlines: Sequence[Deadline] = ()
    binding: Wish | None = None
    """The wish to meet the first of them."""

    @property
    def is_bound(self) -> bool:
        """Whether a deadline places the job, in place of the policy."""
        return self.binding is not None and self.aim is self.binding

    def bound(self) -> "Next":
        return replace(self, aim=self.binding)

    def keeps_deadlines(self, diary: Diary, j: int, place: int) -> bool:
        """Return whether job j at this place meets each deadline, or leaves time to meet it."""
        if not self.binding:
            return True
        best, kind = self.binding.lowest()[1], diary.jobs["kind"][j]
        for number, deadline in enumerate(self.deadlines):
            latest = max(best, diary.table.place_at(deadline.minute + 1) - 1)
            if not deadline.is_met_by(kind):
                latest = (latest if number else best) - diary.duration(j)
            if place > latest:
                return False
        return True


class Forecaster:
    """`vetoes` are by component. See `due_at` for `anchored`, and `wish_to_meet` for `into_day`."""

    def __init__(
        self,
        planning: Planning,
        diary: Diary,
        vetoes: Mapping[int, Pin],
        anchored: bool,
        into_day: int,
    ) -> None:
        self.planning, self.diary, self.table = planning, diary, diary.table
        self.vetoes, self.anchored, self.into_day = vetoes, anchored, into_day
        self.outlook, self.clock = cache(self._outlook), cache(self._clock)

    def _clock(self, k: int) -> Array:
        return self.planning.tariff.wear_clock(k, self.table)

    def _outlook(self, k: int) -> Outlook | None:
        planning = self.planning
        if not planning.tariff.is_priceable or k in planning.routines:
            return None
        return planning.outlook(k, self.diary) if planning.tariff.valuer(k).jobs else None

    def wear(self, standing: Standing, minute: int) -> float:
        clock = self.clock(self.diary.components["type"][standing.c])
        return float(max(0, clock[minute] - clock[standing.minute]))

    def next_job(self, standing: Standing, earliest: int = 0) -> Next:
        """Return the job that the policy wants, unless a deadline comes before that."""
        wanted = self._policys_job(standing, earliest)
        if not (deadlines := deadlines_of(self.planning, self.diary, standing)):
            return wanted
        binding = wish_to_meet(self.planning, self.diary, standing, deadlines, self.into_day)
        wanted = replace(wanted, deadlines=deadlines, binding=binding)
        if wanted.aim:
            _, place, j = wanted.aim.lowest()
            if wanted.keeps_deadlines(self.diary, j, place):
                return wanted
        return wanted.bound()

    def _policys_job(self, standing: Standing, earliest: int) -> Next:
        diary, planning, c = self.diary, self.planning, standing.c
        parameters = diary.components[c]
        outlook = self.outlook(parameters["type"])
        first = self.table.place_at(max(earliest, standing.minute))
        if outlook and standing.minute:
            clock = outlook.clock
            worn = clock[standing.minute] + LEAST_WEAR * outlook.life * planning.is_priced(c)
            first = max(first, self.table.place_at(np.searchsorted(clock, worn)))
        if first >= (end := self.table.place_at(diary.horizon)):
            return Next(standing)
        course = money = None
        if outlook:
            down = (one.end for one in diary.visits[parameters["machine"]] if self._is_repair(one))
            free = int(self.table.duty[min(end - 1, max([first, *down]))])
            if parameters["weibull"]:
                pace, counted = standing.pace(diary), standing.counted_age(diary)
                course = by_age(outlook, standing, free, pace, counted)
            else:
                course = by_level(outlook, standing, free, planning.at_once(c))
            money = self._money(c, course)
        if money and course and planning.is_priced(c):
            return Next(standing, course, money, self._wanted(money, course))
        dues = [] if parameters["type"] in planning.routines else self.dues(standing)
        return Next(standing, course, money, self._lateness(c, first, end, dues), dues)

    def _is_repair(self, booking: Booking) -> bool:
        return bool(self.diary.jobs["kind"][booking.job] == REPAIR)

    def _money(self, c: int, course: Course) -> Wish:
        """Its places go on past its course as far as any veto, at the cost of no date."""
        diary, table, tariff = self.diary, self.table, self.planning.tariff
        last = max(course.minutes[-1], self.vetoes[c].first + 7 * DAY if c in self.vetoes else 0)
        first = table.place_at(course.minutes[0])
        places = np.arange(first, max(first + 1, table.place_at(min(last, diary.horizon))))
        minutes, costs, scale = table.duty[places], Costs(), NEVER
        alive = np.interp(minutes, course.minutes, course.alive)
        for name, own in course.costs.items():
            j, rest = int(diary.components[name][c]), np.interp(minutes, course.minutes, own)
            for joins in {False, diary.duration(j, True) < diary.duration(j)}:
                prices = tariff.prices(j, table, places, joins)
                scale = min(scale, float(prices.min()) or float(prices.max()) or 1.0)
                costs[j, joins] = rest + alive * prices
        haste = HASTE * scale * (minutes - minutes[0])
        costs = {key: own + haste for key, own in costs.items()}
        return Wish(c, first, costs, course.undated + float(haste[-1]), scale)

    def _wanted(self, money: Wish, course: Course) -> Wish | None:
        """With only the jobs that pay, and that its wear will surely call for."""
        costs, read = Costs(), self.planning.is_read(money.c)
        for j in (j for j, joins in money.costs if not joins):
            lowest, place, _ = replace(money, costs={(j, False): money.costs[j, False]}).lowest()
            wanted = course.wanted[
                np.searchsorted(course.minutes, self.table.duty[place], "right") - 1
            ]
            is_sure = wanted >= SURE or not read or self.diary.jobs["kind"][j] == INSPECTION
            if is_sure and lowest < course.undated - WORTHWHILE * money.scale:
                costs |= {key: own for key, own in money.costs.items() if key[0] == j}
        return replace(money, costs=costs) if costs else None

    def dues(self, standing: Standing) -> list[tuple[float, int, Limit]]:
        """The minute and the job of each limit that it will reach."""
        diary, clock = self.diary, self.clock(self.diary.components["type"][standing.c])
        dues = [
            (due, job_of(diary, standing, limit, self.planning.rule), limit)
            for limit in self.planning.limits[standing.c]
            if (due := due_at(diary, standing, limit, clock, self.anchored)) < diary.horizon
        ]
        return sorted(dues, key=lambda one: one[0])

    def _lateness(
        self, c: int, first: int, end: int, dues: Sequence[tuple[float, int, Limit]]
    ) -> Wish | None:
        """An overhaul goes before a service that is due as well, and an inspection after both."""
        diary, places, costs = self.diary, np.arange(first, end), Costs()
        minutes = self.table.duty[places]
        for due, j, limit in dues:
            rank = {OVERHAUL: 0.0, INSPECTION: 0.4}.get(diary.jobs["kind"][j], 0.2)
            for joins in {False, diary.duration(j, True) < diary.duration(j)}:
                fit = allows(diary, limit.occasion, places, diary.duration(j, joins))
                fit |= joins and limit.occasion == "on_visit"
                own = np.where(fit & (minutes >= due), minutes + rank - 0.1 * joins, NEVER)
                costs[j, joins] = np.minimum(own, costs.get((j, joins), NEVER))
        wish = Wish(c, first, costs)
        return wish if costs and wish.lowest()[0] < NEVER else None

    def outlived(self, one: Next) -> int | None:
        """The minute by which an aged component that got no job has surely failed, as in a long
        shutdown. If the list goes on after that, so does its course, in case it has lasted.
        """
        c = one.standing.c
        is_aged = self.planning.is_priced(c) and self.diary.components["weibull"][c]
        end = int(one.course.minutes[-1]) if one.course and is_aged else NEVER
        return int(end) if end < self.diary.length else None

    def after(self, one: Next, booking: Booking) -> Standing:
        diary, standing, span = self.diary, one.standing, self.diary.span(booking)
        chances, outlook = standing.chances, self.outlook(diary.components["type"][standing.c])
        if chances is not None and outlook:
            if one.course and one.course.chances is not None:
                held = one.course.chances[np.searchsorted(one.course.minutes[:-1], span[0])]
                chances = held / held.sum() if held.sum() > 0 else chances
            name = ACTIVITY_NAMES[diary.jobs["kind"][booking.job]]
            if name in outlook.chain.jobs:
                chances = chances @ outlook.chain.jobs[name]
        return standing.after(diary, booking.job, span, self.wear(standing, span[0]), chances)
