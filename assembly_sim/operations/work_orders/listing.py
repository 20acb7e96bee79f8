"""The dated jobs: repairs, then pins, then each component's next job, round after round.

In each round the jobs that a deadline binds are placed first.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import REPAIR
from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER
from assembly_sim.operations.work_orders.deadlines import Deadline, deadlines_of
from assembly_sim.operations.work_orders.diary import Booking, Diary
from assembly_sim.operations.work_orders.entries import Entry
from assembly_sim.operations.work_orders.limits import allows
from assembly_sim.operations.work_orders.next_jobs import Forecaster, Next
from assembly_sim.operations.work_orders.other_dates import other_dates
from assembly_sim.operations.work_orders.pinning import Pin, book_pin
from assembly_sim.operations.work_orders.placing import Bookings, Placer, improve, in_turn
from assembly_sim.operations.work_orders.planning import Planning
from assembly_sim.operations.work_orders.standing import Standing
from assembly_sim.operations.work_orders.wishes import Wish
from assembly_sim.sim.core.decisions.known import KnownState
from assembly_sim.support.errors import InputError


class Lister:
    """Fills the diary. The list's first day began `into_day` minutes ago."""

    def __init__(
        self, planning: Planning, diary: Diary, pins: Sequence[Pin], into_day: int, anchored: bool
    ) -> None:
        self.planning, self.diary, self.table = planning, diary, diary.table
        self.into_day, self.placer = into_day, Placer()
        self.pins, self.vetoes = [pin for pin in pins if pin.end], dict[int, Pin]()
        for pin in sorted((pin for pin in pins if not pin.end), key=lambda pin: pin.first):
            self.vetoes[self._component(pin.job)] = pin
        self.pinned = defaultdict[int, list[tuple[Pin, Booking]]](list)
        self.forecaster = Forecaster(planning, diary, self.vetoes, anchored, into_day)
        diary.kept[:] = planning.rule.spares_kept or 0

    def entries(self, known: KnownState, doubts: Mapping[int, Sequence[float]]) -> list[Entry]:
        """Raises InputError for a pin that cannot be met."""
        diary, standings = self.diary, {}
        for c in np.flatnonzero(diary.components["wears"]).tolist():
            outlook = self.forecaster.outlook(diary.components["type"][c])
            standings[c] = Standing.today(
                diary, known, c, outlook.chain if outlook else None, doubts.get(c)
            )
        for own in diary.visits:
            for one in own:
                c = self._component(one.job)
                standings[c] = self.forecaster.after(Next(standings[c]), one)
                so_far = known.machines[diary.jobs["machine"][one.job]].time_in_job / diary.minute
                start, begun = diary.span(one)[0], standings[c].begun
                begun = {kind: -so_far if at == start else at for kind, at in begun.items()}
                standings[c] = replace(standings[c], begun=begun)
        today = dict(standings)
        entries = list(self._repairs(known, standings))
        self._book_pins()
        nexts = {c: self.forecaster.next_job(standing) for c, standing in standings.items()}
        while True:
            found, following = self._round(nexts)
            entries += found
            nexts |= following
            if not following:
                break
        for c, standing in today.items():
            entries += self._missed(nexts[c].standing if c in nexts else standing, entries)
        return sorted(entries, key=lambda one: (one.start is None, one.start or 0, one.job))

    def _component(self, j: int) -> int:
        return int(self.diary.jobs["component"][j])

    def _repairs(self, known: KnownState, standings: dict[int, Standing]) -> Iterator[Entry]:
        """Of what has failed already, the oldest failure first."""
        diary, levels = self.diary, self.diary.components["levels"]
        waiting = [
            c
            for c in standings
            if known.components[c].level == levels[c]
            and known.machines[diary.components["machine"][c]].job == WAIT
        ]
        pins = {self._component(pin.job): pin for pin in (*self.vetoes.values(), *self.pins)}
        pins = {c: pin for c, pin in pins.items() if diary.jobs["kind"][pin.job] == REPAIR}
        self.pins = [pin for pin in self.pins if pin not in pins.values()]
        for c in sorted(waiting, key=lambda c: (c in pins, known.reached[c][levels[c]])):
            j, pin = int(diary.components["repair"][c]), pins.get(c)
            entry = Entry(j, diary.duration(j), standing=standings[c], pin=pin, failure_chance=0.0)
            cause = self._lack(j, 0, self.table.place_at(diary.length))
            booking = diary.book_repair(j, max(0, pin.first) if pin else 0)
            start, end = diary.span(booking) if booking else (None, None)
            if pin:
                waits = self.table.open_before[[self.table.duty[:1].sum(), start or -1]]
                lost = self.planning.tariff.loss(j, waits - waits[0] + entry.duration)
                entry = replace(entry, pin_cost=float(lost[1] - lost[0]) * (start != 0))
            if pin and pin.end and (start is None or start >= pin.end):
                raise InputError(
                    f"{pin.place}: cannot {pin.asked}: it has no crew or no spare then. "
                    "Give it `not_before` in place of `start`, or remove the pin"
                )
            if booking and start is not None and start < diary.length:
                yield replace(entry, start=start, end=end)
                standings[c] = self.forecaster.after(Next(standings[c]), booking)
            else:
                yield replace(entry, waits_for="pin" if pin else cause or "spare", until=start)
                del standings[c]

    def _lack(self, j: int, first: int, end: int) -> str:
        """What a job has at none of these places."""
        end = max(first, end)
        if end > first and not self.diary.has_spare(j, first, end).any():
            return "spare"
        return "" if self.diary.fits(j, first, end, self.diary.duration(j)).any() else "crew"

    def _book_pins(self) -> None:
        """Those with a time of day first."""
        ends: dict[tuple[str, int], int] = {}
        for pin in sorted(self.pins, key=lambda pin: ((pin.end or 0) - pin.first > 1, pin.first)):
            c, row = self._component(pin.job), (pin.place, self.diary.jobs["machine"][pin.job])
            booking = book_pin(self.diary, self.planning.tariff, pin, ends.get(row, 0))
            start, ends[row] = self.diary.span(booking)
            if (veto := self.vetoes.get(c)) and start < veto.first:
                raise InputError(f"{pin.place}: contradicts {veto.place}. Remove one of them")
            self.pinned[c] = sorted([*self.pinned[c], (pin, booking)], key=lambda one: one[1].first)

    def _round(self, nexts: dict[int, Next]) -> tuple[list[Entry], dict[int, Next]]:
        """Places every component's next job, and keeps those that come before any of their
        successors is wanted. Returns them, and their successors.

        Once no job falls within the list, it gives those that should have.
        """
        diary, (pins, wishes, bookings) = self.diary, self._placed_in_time(nexts)
        booked = sorted((one.first, c, one) for c, one in bookings.items() if one)
        entries, following, until = [], {}, self.table.place_at(diary.length)
        for first, c, booking in booked:
            if first < until:
                cost = self._pin_cost(c, nexts, wishes, bookings) if c in pins else None
                entry = self._dated(nexts[c], booking)
                entries.append(replace(entry, pin=pins.get(c), pin_cost=cost))
                following[c] = self.forecaster.next_job(self.forecaster.after(nexts[c], booking))
                if aim := following[c].aim:
                    wanted = aim.lowest()[1] - booking.length
                    if binding := following[c].binding:
                        wanted = min(wanted, self._start_of_chance(binding))
                    until = min(until, max(booking.end, wanted))
        kept, last = set(following), self.table.place_at(diary.length)
        for c, one in nexts.items():
            own = bookings.get(c)
            has_no_job = not own or (one.is_bound and c in wishes and own.first >= last)
            if has_no_job and (end := self.forecaster.outlived(one)):
                following[c] = self.forecaster.next_job(one.standing, end)
        for c, one in () if following else nexts.items():
            if late := self._overdue(one, bookings.get(c), pins.get(c)):
                cost = self._pin_cost(c, nexts, wishes, bookings) if c in pins else None
                entries.append(replace(late, pin_cost=cost))
        for _, c, booking in booked:
            if c in kept and c not in wishes:
                del self.pinned[c][:1]
            elif c not in kept and c in wishes:
                diary.cancel(booking)
        return entries, following

    def _start_of_chance(self, binding: Wish) -> int:
        """Return the first place that other jobs must leave free until this wish is placed."""
        minute = self.table.duty[binding.lowest()[1]]
        return self.table.place_at((self.table.window_at(minute) or [minute - DAY])[0])

    def _placed_in_time(
        self, nexts: dict[int, Next]
    ) -> tuple[dict[int, Pin], dict[int, Wish], Bookings]:
        """Place the jobs again, for as long as one of the policy's own loses its deadline.

        Such a job becomes bound in `nexts`, so that it goes before the others.
        """
        while True:
            pins, wishes, bookings = self._placed(nexts)
            late = [
                c
                for c in wishes
                if nexts[c].binding
                and not nexts[c].is_bound
                and not (
                    (own := bookings[c])
                    and nexts[c].keeps_deadlines(self.diary, own.job, own.first)
                )
            ]
            if not late:
                return pins, wishes, bookings
            for booking in filter(None, (bookings[c] for c in wishes)):
                self.diary.cancel(booking)
            nexts |= {c: nexts[c].bound() for c in late}

    def _before_pin(self, one: Next) -> Wish | None:
        """Return the wish for a deadline that comes before a pin for another kind of job."""
        _, pinned = self.pinned[one.standing.c][0]
        if not one.binding or one.deadlines[0].is_met_by(self.diary.jobs["kind"][pinned.job]):
            return None
        if one.keeps_deadlines(self.diary, pinned.job, pinned.first):
            return None
        wish = one.binding.before(pinned.first)
        return wish if wish.cheapest(self.diary) else None

    def _placed(self, nexts: dict[int, Next]) -> tuple[dict[int, Pin], dict[int, Wish], Bookings]:
        """By component: the pin that bears on its job, its wish if it is free, and its booking."""
        pins, wishes, bookings = dict[int, Pin](), dict[int, Wish](), Bookings()
        for c, one in nexts.items():
            if self.pinned[c] and (wish := self._before_pin(one)):
                nexts[c], wishes[c] = one.bound(), wish
            elif self.pinned[c]:
                pins[c], bookings[c] = self.pinned[c][0]
            elif one.aim:
                wishes[c] = one.aim
                if (veto := self.vetoes.get(c)) and one.standing.minute < veto.first:
                    pins[c], wishes[c] = veto, one.aim.not_before(self.table.place_at(veto.first))
                    wishes[c] = replace(wishes[c], undated=one.aim.undated + 10 * one.aim.scale)
                    if wishes[c].lowest()[0] == NEVER:
                        bookings[c] = None
                        del wishes[c]
        firsts = {c: nexts[c].deadlines[0] for c in wishes if nexts[c].is_bound}
        bound = sorted(firsts, key=lambda c: (not firsts[c].limit.required, firsts[c].minute))
        kept, self.diary.kept = self.diary.kept, np.zeros_like(self.diary.kept)
        bookings |= in_turn(self.diary, [wishes[c] for c in bound])  # they may take any spare
        self.diary.kept = kept
        free = {c: wish for c, wish in wishes.items() if c not in firsts}
        ruled = [wish for c, wish in free.items() if nexts[c].dues]
        ruled.sort(key=lambda wish: (wish.lowest()[1], nexts[wish.c].dues[0][0]))
        bookings |= in_turn(self.diary, ruled)
        priced = [wish for c, wish in free.items() if not nexts[c].dues]
        return pins, wishes, bookings | self.placer.cheapest(self.diary, priced)

    def _pin_cost(
        self, c: int, nexts: Mapping[int, Next], wishes: Mapping[int, Wish], bookings: Bookings
    ) -> float | None:
        """What the round would save without it, for its own job and those that it displaces."""
        if not (money := nexts[c].money):
            return None
        trial, freed = self.diary.copy(), dict(bookings)
        if own := bookings[c]:
            trial.cancel(own)
        freed[c], aim = None, nexts[c].aim
        freed |= in_turn(trial, [aim] if aim else [])
        improve(trial, [wish for other, wish in wishes.items() if other != c], freed)
        saved = money.cost(own, trial) - money.cost(freed[c], trial)
        return saved + sum(
            wish.cost(bookings[other], trial) - wish.cost(freed[other], trial)
            for other in wishes
            if other != c and (wish := nexts[other].money)
        )

    def _dated(self, one: Next, booking: Booking) -> Entry:
        diary, standing, (start, end) = self.diary, one.standing, self.diary.span(booking)
        place = np.array([booking.first])
        limits = [
            limit
            for due, j, limit in one.dues
            if j == booking.job and due <= start and allows(diary, limit.occasion, place, 1)[0]
        ]
        age = standing.age + self.forecaster.wear(standing, start) * standing.pace(diary)
        entry = Entry(booking.job, booking.length, start, end, standing, age, tuple(limits[:1]))
        deadline = self._deadline_met(one.deadlines, booking.job, start)
        is_bound = one.is_bound and deadline is not None
        entry = replace(entry, deadline=deadline, is_bound=is_bound)
        if not (one.money and one.course):
            return entry
        risk = float(np.interp(start, one.course.minutes, one.course.risks))
        if is_bound:
            return replace(entry, failure_chance=risk)
        money = one.money
        if one.deadlines:
            latest = max(booking.first + 1, self.table.place_at(one.deadlines[0].minute + 1))
            money = replace(money.before(latest), undated=NEVER)
        prices, shared = self.planning.tariff.prices, 0.0
        for after in diary.followers(booking)[:1]:
            at = after.job, self.table, np.array([after.first])
            shared = float((prices(*at) - prices(*at, joins=True))[0])
        deferral, strip = other_dates(diary, money, booking, self.into_day, shared)
        deferral = None if deferral == NEVER else deferral
        return replace(entry, failure_chance=risk, deferral_cost=deferral, other_days=strip)

    def _deadline_met(self, deadlines: Sequence[Deadline], j: int, start: float) -> Deadline | None:
        """Return the deadline that job j stands for: one that it misses, or else a required one."""
        own = [deadline for deadline in deadlines if deadline.is_met_by(self.diary.jobs["kind"][j])]
        return min(own, key=lambda one: (one.minute >= start, not one.limit.required), default=None)

    def _missed(self, standing: Standing, entries: Sequence[Entry]) -> Iterator[Entry]:
        """Yield the jobs whose deadlines within the list are left after a component's last job."""
        diary, end = self.diary, self.table.place_at(self.diary.length)
        deadlines = deadlines_of(self.planning, diary, standing)
        deadlines = [deadline for deadline in deadlines if deadline.minute < diary.length]
        listed = {entry.job for entry in entries if entry.start is None and entry.deadline}
        for j in sorted({deadline.job for deadline in deadlines} - listed):
            yield Entry(
                job=j,
                duration=diary.duration(j),
                standing=standing,
                age=standing.age,
                waits_for=self._lack(j, self.table.place_at(standing.minute), end) or "slot",
                deadline=self._deadline_met(deadlines, j, diary.length),
                is_bound=True,
            )

    def _overdue(self, one: Next, booking: Booking | None, pin: Pin | None) -> Entry | None:
        """A job that is wanted within the list, or is past the policy's limit, and has no date."""
        diary, standing = self.diary, one.standing
        end = self.table.place_at(diary.length)
        past = [due for due in self.forecaster.dues(standing) if due[0] <= 0 == standing.minute]
        is_priced = self.planning.is_priced(standing.c)
        past = [due for due in past if due[2].occasion == "due" or not is_priced]
        past = [due for due in past if due[2].measure != "level"]
        is_due = one.is_bound and one.deadlines[0].minute < diary.length
        if one.aim and (one.aim.lowest()[1] < end or is_due):
            _, first, j = one.aim.lowest()
        elif past and diary.components["type"][standing.c] not in self.planning.routines:
            first, j = 0, past[0][1]
        else:
            return None
        lack = self._lack(j, first, end) if first < end or not is_due else ""
        vetoed = pin and pin.first > self.table.duty[:end][first:].min(initial=0)
        return Entry(
            job=booking.job if booking else j,
            duration=diary.duration(booking.job if booking else j),
            standing=standing,
            age=standing.age,
            waits_for="pin"
            if vetoed
            else lack
            if lack == "spare" or (lack and not booking)
            else "slot",
            until=diary.span(booking)[0] if booking else None,
            pin=pin,
            deadline=self._deadline_met(one.deadlines, booking.job if booking else j, diary.length),
            is_bound=one.is_bound,
        )
