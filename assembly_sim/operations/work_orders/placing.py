"""Dates for a set of wishes that cost least together, under crews, machines and spares.

Each first takes its cheapest free place, the most urgent first. If that costs more than they would
alone, CP-SAT shares out the places. Last, jobs move alone or in pairs wherever that saves.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER, NONE
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.diary import Booking, Diary
from assembly_sim.operations.work_orders.timetable import stretches_of
from assembly_sim.operations.work_orders.wishes import Wish

Bookings = dict[int, Booking | None]
"""By component."""
SLIGHT = 0.01
"""Of a wish's scale."""
COARSENESS = 0.15
"""For the solver, places whose excess costs differ by less than this share are alike."""
MOST_PIECES = 14
"""Of such places: the cheapest so many, and those of so many days."""
MOST_PASSES, MOST_RIVALS = 8, 2
EFFORT = 1.5
"""For all of a list, in the solver's deterministic seconds, so every machine finds the same."""


def in_turn(diary: Diary, wishes: Sequence[Wish]) -> Bookings:
    bookings: Bookings = {}
    for wish in wishes:
        if booking := bookings.setdefault(wish.c, wish.cheapest(diary)):
            diary.book(booking)
    return bookings


def improve(
    diary: Diary, wishes: Sequence[Wish], bookings: Bookings, in_pairs: bool = False
) -> None:
    """Moves one job at a time, or two that bear on each other, for as long as that saves.

    Any that count on a job's access are placed again after it.
    """
    for _ in range(MOST_PASSES):
        moved = False
        for wish in wishes:
            others = _rivals(diary, wish, wishes, bookings) if in_pairs else []
            for own in ([wish], *([wish, other] for other in others)):
                olds = filter(None, (bookings[one.c] for one in own))
                followers = {after for old in olds for after in diary.followers(old)}
                group = {one.c: one for one in (*own, *wishes) if bookings[one.c] in followers}
                if len(group) == len(followers):
                    group = {one.c: one for one in own} | group
                    moved |= _placed_again(diary, list(group.values()), bookings)
        if not moved:
            return


def _rivals(diary: Diary, wish: Wish, wishes: Sequence[Wish], bookings: Bookings) -> list[Wish]:
    """Those on its machine, and the nearest that stand between it and its cheapest place."""
    machines, (lowest, place, j) = diary.components["machine"], wish.lowest()
    others = [one for one in wishes if one.c != wish.c]
    found = {one.c: one for one in others if machines[one.c] == machines[wish.c]}
    if wish.cost(own := bookings[wish.c], diary) > lowest + SLIGHT * wish.scale:
        first, last = sorted((place, own.first if own else place + DAY))
        near = [
            (booking.first, one.c, one)
            for one in others
            if (booking := bookings[one.c]) and first < booking.end <= last + diary.duration(j)
        ]
        near.sort(key=lambda entry: entry[:2])
        found |= {c: one for _, c, one in (*near[:MOST_RIVALS], *near[-MOST_RIVALS:])}
    return list(found.values())


def _placed_again(diary: Diary, group: Sequence[Wish], bookings: Bookings) -> bool:
    olds = list(filter(None, (bookings[wish.c] for wish in group)))
    for one in olds:
        diary.cancel(one)
    choices = [{wish.c: bookings[wish.c] for wish in group}]
    for start in ({}, *_one_visit(diary, group)):
        for one in filter(None, start.values()):
            diary.book(one)
        choices.append(start | in_turn(diary, group[len(start) :]))
        for one in filter(None, choices[-1].values()):
            diary.cancel(one)
    bookings |= (best := min(choices, key=lambda own: _total(diary, group, own)))
    for one in filter(None, best.values()):
        diary.book(one)
    return best is not choices[0]


def _one_visit(diary: Diary, group: Sequence[Wish]) -> Iterator[Bookings]:
    """The cheapest places at which the second wish joins the first, for each pair of their jobs."""
    if len(group) < 2 or len(set(diary.components["machine"][[one.c for one in group[:2]]])) > 1:
        return
    first, second = group[:2]
    for j, length, costs in first.free_costs(diary):
        for (then, joins), own in second.costs.items():
            short, begins = diary.duration(then, True), max(first.first + length, second.first)
            end = min(first.first + length + len(costs), second.first + len(own))
            if joins and begins < end:
                places = np.arange(begins, end)
                fits = diary.fits(then, begins, end, short) & diary.table.is_unbroken(places - 1, 2)
                both = costs[places - length - first.first] + own[places - second.first]
                place = begins + int(np.where(fits, both, NEVER).argmin())
                diary.book(lead := Booking(j, place - length, place, length))
                is_free = diary.fits(then, place, place + 1, short)[0]  # they may share a spare
                diary.cancel(lead)
                if is_free and fits[place - begins] and both[place - begins] < NEVER:
                    yield {first.c: lead, second.c: Booking(then, place, place + short, short)}


class Placer:
    def __init__(self) -> None:
        self.effort = EFFORT

    def cheapest(self, diary: Diary, wishes: Sequence[Wish]) -> Bookings:
        """Books them."""
        wishes = sorted(wishes, key=lambda wish: (wish.lowest()[1], -_urgency(wish)))
        trial = diary.copy()
        improve(trial, wishes, best := in_turn(trial, wishes))
        alone = [wish.cost(wish.cheapest(diary), diary) for wish in wishes]
        excess = _total(diary, wishes, best) - sum(alone)
        if excess > SLIGHT * min((wish.scale for wish in wishes), default=1):
            trial, found = diary.copy(), self._solved(diary, wishes, alone, best, excess)
            left = [wish for wish in wishes if not _book(trial, found.get(wish.c))]
            improve(trial, wishes, found := found | in_turn(trial, left))
            best = min(best, found, key=lambda one: _total(diary, wishes, one))
        for booking in filter(None, best.values()):
            diary.book(booking)
        improve(diary, wishes, best, in_pairs=True)
        return best

    def _solved(
        self, diary: Diary, wishes: Sequence[Wish], alone: list[float], hint: Bookings, most: float
    ) -> Bookings:
        """No wish need cost more than `most` above what it would `alone`."""
        from ortools.sat.python import cp_model  # slow to import, and not always needed

        model, terms, starts = cp_model.CpModel(), [], []
        uses = defaultdict[tuple[str, int], list[Any]](list)
        unit = SLIGHT * min(wish.scale for wish in wishes) / 10
        for wish, least in zip(wishes, alone, strict=True):
            choices = [undated := model.new_bool_var("")]
            terms.append(undated * round(min(wish.undated - least, 2 * most) / unit))
            for j, length, costs in wish.free_costs(diary):
                pieces = list(_pieces(diary, wish, costs - least, most))
                if not pieces or length < diary.duration(j):
                    continue
                domain = cp_model.Domain.from_intervals([piece[:2] for piece in pieces])
                start, is_done = model.new_int_var_from_domain(domain, ""), model.new_bool_var("")
                interval = model.new_optional_fixed_size_interval_var(start, length, is_done, "")
                uses["crew", 0].append(interval)
                uses["machine", diary.jobs["machine"][j]].append(interval)
                chosen = [model.new_bool_var("") for _ in pieces]
                model.add(sum(chosen) == is_done)
                for (first, last, cost), is_chosen in zip(pieces, chosen, strict=True):
                    model.add_linear_constraint(start, first, last).only_enforce_if(is_chosen)
                    terms.append(is_chosen * round(cost / unit))
                    if (k := diary.spare_of(j)) != NONE:
                        begins, ends = diary.table.duty[[first, last]] + (0, diary.lead_time(k))
                        uses["spare", k].append(
                            model.new_optional_fixed_size_interval_var(
                                begins, ends - begins, is_chosen, ""
                            )
                        )
                if (known := hint[wish.c]) and known.job == j and domain.contains(known.first):
                    model.add_hint(start, known.first)
                    model.add_hint(is_done, True)
                choices.append(is_done)
                starts.append((wish.c, j, length, start, is_done))
            model.add_exactly_one(choices)
        for (what, k), intervals in uses.items():
            if what == "machine":
                model.add_no_overlap(intervals)
            else:
                room = diary.free if what == "crew" else diary.stock[k] - diary.kept[k]
                _add_capacity(model, intervals, room.clip(0))
        model.minimize(sum(terms))
        solver = cp_model.CpSolver()
        solver.parameters.num_workers, solver.parameters.relative_gap_limit = 1, 0.02
        solver.parameters.max_deterministic_time = self.effort / 3
        status = solver.solve(model)
        self.effort = max(0.01, self.effort - solver.response_proto.deterministic_time)
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return {}
        return {
            c: Booking(j, solver.value(start), solver.value(start) + length, length)
            for c, j, length, start, is_done in starts
            if solver.value(is_done)
        }


def _urgency(wish: Wish) -> float:
    """What an hour's delay costs."""
    lowest, place, j = wish.lowest()
    return float(wish.costs[j, False][place - wish.first :][:61][-1] - lowest)


def _total(diary: Diary, wishes: Sequence[Wish], bookings: Bookings) -> float:
    return sum(wish.cost(bookings[wish.c], diary) for wish in wishes)


def _book(diary: Diary, one: Booking | None) -> bool:
    if fits := bool(one and diary.fits(one.job, one.first, one.first + 1, one.length)[0]):
        assert one
        diary.book(one)
    return fits


def _pieces(diary: Diary, wish: Wish, excess: Array, most: float) -> Iterator[tuple[int, int, Any]]:
    """The first and last place, and the mean cost, of runs of places that cost about the same."""
    grades = np.rint(np.arcsinh(excess / (SLIGHT * wish.scale * 3)) / COARSENESS)
    grades[~(excess <= most)] = NEVER
    days = diary.table.duty[wish.first : wish.first + len(excess)] // DAY
    firsts = np.flatnonzero(np.append(True, (grades[1:] != grades[:-1]) | (np.diff(days) != 0)))
    ends = np.append(firsts[1:], len(excess))
    costs = np.add.reduceat(np.where(grades < NEVER, excess, NEVER), firsts) / (ends - firsts)
    order = np.argsort(costs, kind="stable")[: (costs < NEVER).sum()]
    by_day = order[np.sort(np.unique(days[firsts[order]], return_index=True)[1])]
    for n in np.union1d(order[:MOST_PIECES], by_day[:MOST_PIECES]):
        yield wish.first + int(firsts[n]), wish.first + int(ends[n]) - 1, costs[n]


def _add_capacity(model: Any, intervals: list[Any], room: Array) -> None:
    """At each point, at most so many of the intervals."""
    most = min(int(room.max()), len(intervals))
    taken = [
        model.new_fixed_size_interval_var(first, end - first, "")
        for level in range(most)
        for first, end in stretches_of(room <= level).tolist()
    ]
    model.add_cumulative([*intervals, *taken], [1] * (len(intervals) + len(taken)), most)
