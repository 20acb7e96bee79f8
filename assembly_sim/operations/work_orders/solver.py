"""The solver gives a set of job requests the starts that cost least together.

Each request first takes its cheapest free slot, the most urgent first. Jobs then move one at a
time for as long as that saves. If they still cost more than they would alone, CP-SAT shares out the
crews, machines and spares, within a fixed effort. Within a shutdown, a job leans towards the
emptiest day.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER, NONE
from assembly_sim.model.records import Array
from assembly_sim.operations.work_orders.resources import Booking, ResourceCalendar, stretches_of

Costs = dict[tuple[int, bool], Array]
"""A cost for each slot, by the job and by whether it joins a stop of its machine."""
Bookings = dict[int, Booking | None]
"""The booking of each request, by its key. None leaves the job without a date."""
SLIGHT = 0.01
"""A saving of less than this share of a request's scale is not worth a search."""
LEVELLING = 0.05
"""What a full day of a shutdown costs more than an empty one, as a share of a request's scale."""
BLOCK = 1024
"""The slots that are looked at together in the search for the cheapest free one."""
COARSENESS = 0.15
"""CP-SAT takes slots to be alike if their excess costs differ by less than this share."""
MOST_PIECES = 14
"""CP-SAT gets a job's cheapest so many runs of alike slots, and the cheapest of so many days."""
MOST_PASSES = 8
EFFORT = 1.5
"""CP-SAT's time for a whole list, in deterministic seconds, so every computer finds the same."""


class Start(NamedTuple):
    """A start is a job at a slot, with its cost."""

    cost: float
    slot: int
    job: int


@dataclass(frozen=True)
class JobRequest:
    """A request asks for one of some jobs, at a cost for each slot from `first` on.

    A cost is infinite where the job may not start.
    """

    key: int
    """The component whose next job this is or, for other work, a number that no component has."""
    first: int
    costs: Costs
    undated: float = NEVER
    """The cost if it gets no date."""
    scale: float = 1.0
    """The size of a cost that matters, such as the job's price."""

    @property
    def end(self) -> int:
        """The slot after the last that has a cost."""
        return self.first + len(next(iter(self.costs.values())))

    @cached_property
    def ideal(self) -> Start:
        """The cheapest start if nothing else were booked."""
        return min(
            Start(float(costs.min()), self.first + int(costs.argmin()), j)
            for (j, joins), costs in self.costs.items()
            if not joins
        )

    @cached_property
    def _block_minima(self) -> Array:
        """The lowest cost in each block of slots."""
        firsts = np.arange(0, self.end - self.first, BLOCK)
        return np.min([np.minimum.reduceat(costs, firsts) for costs in self.costs.values()], axis=0)

    def cost(self, booking: Booking | None, calendar: ResourceCalendar) -> float:
        """Return the cost of a booking. One past the request's slots counts as no date."""
        if booking is None or booking.first >= self.end:
            return self.undated
        joins = booking.length < calendar.jobs[booking.job].duration
        costs = self.costs.get((booking.job, joins))
        return self.undated if costs is None else float(costs[max(0, booking.first - self.first)])

    def between(self, first: float, end: float, jobs: Iterable[int] | None = None) -> Self:
        """Return the request with `jobs`, or all of its jobs, kept to the slots of a range."""
        slots = np.arange(self.first, self.end)
        is_inside = (first <= slots) & (slots < end)
        costs = {
            (j, joins): np.where(is_inside, costs, NEVER) if jobs is None or j in jobs else costs
            for (j, joins), costs in self.costs.items()
        }
        return replace(self, costs=costs)

    def only(self, jobs: Sequence[int]) -> Self:
        """Return the request without its other jobs."""
        return replace(self, costs={key: self.costs[key] for key in self.costs if key[0] in jobs})

    def slots_up_to(self, cost: float) -> tuple[int, int]:
        """Return a range of slots outside which every start is dearer than this."""
        blocks = np.flatnonzero(self._block_minima <= cost)
        if not len(blocks):
            return self.first, self.first
        return self.first + BLOCK * blocks[0], min(self.end, self.first + BLOCK * (blocks[-1] + 1))

    def free_costs(
        self, calendar: ResourceCalendar, first: int, end: int
    ) -> Iterator[tuple[int, int, Array]]:
        """Yield each job, its length, and its costs in a range, infinite where it does not fit."""
        for (j, joins), costs in self.costs.items():
            length = calendar.jobs[j].length(joins)
            if joins:
                fits = np.zeros(end - first, bool)
                for slot in calendar.joining_slots(j, first, end):
                    fits[slot - first] = calendar.fits(j, slot, slot + 1, length)[0]
            else:
                fits = calendar.fits(j, first, end, length)
            yield j, length, np.where(fits, costs[first - self.first : end - self.first], NEVER)

    def cheapest(self, calendar: ResourceCalendar) -> Booking | None:
        """Return the cheapest free booking, or None if leaving the job undated costs less."""
        best, lowest = None, self.undated
        for block in np.argsort(self._block_minima, kind="stable"):
            if self._block_minima[block] >= lowest:
                break
            first = self.first + BLOCK * int(block)
            end = min(self.end, first + BLOCK)
            levelling = LEVELLING * self.scale * calendar.crowding(first, end)
            for j, length, costs in self.free_costs(calendar, first, end):
                costs = costs + levelling
                if costs[offset := int(costs.argmin())] < lowest:
                    best, lowest = (j, first + offset, length), costs[offset]
        return calendar.booking(*best) if best else None


def book_in_turn(calendar: ResourceCalendar, requests: Iterable[JobRequest]) -> Bookings:
    """Book each request at its cheapest slot among those that the earlier ones have left."""
    bookings: Bookings = {}
    for request in requests:
        bookings[request.key] = booking = request.cheapest(calendar)
        if booking:
            calendar.book(booking)
    return bookings


def book_all(calendar: ResourceCalendar, bookings: Iterable[Booking | None]) -> None:
    for booking in filter(None, bookings):
        calendar.book(booking)


def cancel_all(calendar: ResourceCalendar, bookings: Iterable[Booking | None]) -> None:
    for booking in filter(None, bookings):
        calendar.cancel(booking)


def improve(calendar: ResourceCalendar, requests: Sequence[JobRequest], bookings: Bookings) -> None:
    """Move one job at a time for as long as that saves, and update `bookings`.

    The jobs that count on a job's access are placed again after it. If one of them is not among
    the requests, the job stays.
    """
    for _ in range(MOST_PASSES):
        has_moved = False
        for request in requests:
            booking = bookings[request.key]
            followers = calendar.followers(booking) if booking else []
            group = [request]
            for follower in followers:
                group += [other for other in requests if bookings[other.key] == follower]
            if len(group) > len(followers):
                has_moved |= _move(calendar, group, bookings)
        if not has_moved:
            return


def _move(calendar: ResourceCalendar, group: Sequence[JobRequest], bookings: Bookings) -> bool:
    """Place a group of requests again, and return whether that saved. If not, undo it."""
    old = {request.key: bookings[request.key] for request in group}
    cancel_all(calendar, old.values())
    new = book_in_turn(calendar, group)
    if new == old:
        return False
    cancel_all(calendar, new.values())

    def levelled_cost(choice: Bookings) -> float:
        levelling = sum(
            request.scale * calendar.crowding(booking.first, booking.first + 1)[0]
            for request in group
            if (booking := choice[request.key])
        )
        return _total_cost(calendar, group, choice) + LEVELLING * levelling

    best = min(old, new, key=levelled_cost)
    book_all(calendar, best.values())
    bookings |= best
    return best is new


def _total_cost(
    calendar: ResourceCalendar, requests: Sequence[JobRequest], bookings: Bookings
) -> float:
    return sum(request.cost(bookings[request.key], calendar) for request in requests)


class Solver:
    """A solver places the priced requests of one list, round after round, on one budget."""

    def __init__(self, calendar: ResourceCalendar) -> None:
        self.calendar = calendar
        self.effort = EFFORT

    def solve(self, requests: Sequence[JobRequest]) -> Bookings:
        """Book the requests where they cost least together."""
        calendar = self.calendar
        requests = sorted(requests, key=lambda request: (request.ideal.slot, -_urgency(request)))
        alone = [request.cost(request.cheapest(calendar), calendar) for request in requests]
        greedy = book_in_turn(calendar, requests)
        improve(calendar, requests, greedy)
        excess = _total_cost(calendar, requests, greedy) - sum(alone)
        scale = min((request.scale for request in requests), default=1)
        if excess <= SLIGHT * scale or self.effort <= 0:
            return greedy

        cancel_all(calendar, greedy.values())
        model = _Model(calendar, SLIGHT * scale / 10, excess)
        for request, least in zip(requests, alone, strict=True):
            model.add_request(request, least, greedy[request.key])
        starts, effort = model.solve(max(0.02, self.effort / 3))
        self.effort -= effort
        solved: Bookings = {}
        for key, (j, slot, length) in starts.items():
            # The model knows nothing of pauses between a trade's shifts, so each start is checked.
            if calendar.fits(j, slot, slot + 1, length)[0]:
                solved[key] = booking = calendar.booking(j, slot, length)
                calendar.book(booking)
        solved |= book_in_turn(calendar, [left for left in requests if left.key not in solved])
        improve(calendar, requests, solved)
        if _total_cost(calendar, requests, solved) < _total_cost(calendar, requests, greedy):
            return solved
        cancel_all(calendar, solved.values())
        book_all(calendar, greedy.values())
        return greedy


def _urgency(request: JobRequest) -> float:
    """Return what it costs to start a job an hour after its ideal slot."""
    ideal = request.ideal
    costs = request.costs[ideal.job, False]
    return float(costs[min(len(costs) - 1, ideal.slot - request.first + 60)] - ideal.cost)


class _Model:
    """This is CP-SAT's model: an optional interval for each job, on cumulative resources.

    A job's cost is a step function of its start, in multiples of `unit`. No request need cost over
    `most` above what it would alone, since a known solution costs that much more in all.
    """

    def __init__(self, calendar: ResourceCalendar, unit: float, most: float) -> None:
        from ortools.sat.python import cp_model  # slow to import, and not always needed

        self.sat: Any = cp_model
        self.model = self.sat.CpModel()
        self.calendar, self.unit, self.most = calendar, unit, most
        self.objective: list[Any] = []
        self.choices: list[tuple[int, int, int, Any, Any]] = []
        """The key, the job and the length of each interval, and its start and its presence."""
        self.on_machines = defaultdict[int, list[Any]](list)
        self.on_crews = defaultdict[str | None, list[tuple[Any, int]]](list)
        self.on_spares = defaultdict[int, list[tuple[Any, int]]](list)

    def add_request(self, request: JobRequest, least: float, hint: Booking | None) -> None:
        """Add the choice among a request's jobs and no date. Alone, it would cost `least`."""
        is_undated = self.model.new_bool_var("")
        excess = min(request.undated - least, 2 * self.most)
        self.objective.append(is_undated * round(excess / self.unit))
        alternatives = [is_undated]
        first, end = request.slots_up_to(least + self.most)
        for j, length, costs in request.free_costs(self.calendar, first, end):
            if length == self.calendar.jobs[j].duration and (costs <= least + self.most).any():
                start, is_done = self._add_job(j, self._pieces(request, first, costs - least))
                if hint and (hint.job, hint.length) == (j, length):
                    self.model.add_hint(start, hint.first)
                    self.model.add_hint(is_done, True)
                alternatives.append(is_done)
                self.choices.append((request.key, j, length, start, is_done))
        self.model.add_exactly_one(alternatives)

    def _pieces(self, request: JobRequest, first: int, excess: Array) -> list[tuple[int, int, Any]]:
        """Return the first slot, last slot and mean cost of runs of slots that cost about alike."""
        grades = np.rint(np.arcsinh(excess / (3 * SLIGHT * request.scale)) / COARSENESS)
        grades[~(excess <= self.most)] = NEVER
        days = self.calendar.timeline.minutes[first : first + len(excess)] // DAY
        begins = np.flatnonzero(np.append(True, (grades[1:] != grades[:-1]) | (np.diff(days) != 0)))
        ends = np.append(begins[1:], len(excess))
        costs = np.add.reduceat(np.where(grades < NEVER, excess, NEVER), begins) / (ends - begins)
        by_cost = np.argsort(costs, kind="stable")[: (costs < NEVER).sum()]
        best_of_days = by_cost[np.sort(np.unique(days[begins[by_cost]], return_index=True)[1])]
        chosen = np.union1d(by_cost[:MOST_PIECES], best_of_days[:MOST_PIECES])
        return [(first + int(begins[n]), first + int(ends[n]) - 1, costs[n]) for n in chosen]

    def _add_job(self, j: int, pieces: list[tuple[int, int, Any]]) -> tuple[Any, Any]:
        """Add a job that starts in one of these pieces, and return its start and its presence."""
        model, calendar, job = self.model, self.calendar, self.calendar.jobs[j]
        domain = self.sat.Domain.from_intervals([piece[:2] for piece in pieces])
        start, is_done = model.new_int_var_from_domain(domain, ""), model.new_bool_var("")
        interval = model.new_optional_fixed_size_interval_var(start, job.duration, is_done, "")
        self.on_machines[job.machine].append(interval)
        for pool in dict.fromkeys((None, job.trade)):
            self.on_crews[pool].append((interval, job.people))
        in_piece = [model.new_bool_var("") for _ in pieces]
        model.add(sum(in_piece) == is_done)
        for (first, last, cost), is_chosen in zip(pieces, in_piece, strict=True):
            model.add_linear_constraint(start, first, last).only_enforce_if(is_chosen)
            self.objective.append(is_chosen * round(cost / self.unit))
            if job.spare != NONE:
                earliest, latest = calendar.timeline.minutes[[first, last]]
                size = latest - earliest + calendar.lead_time(job.spare)
                taken = model.new_optional_fixed_size_interval_var(earliest, size, is_chosen, "")
                self.on_spares[job.spare].append((taken, 1))
        return start, is_done

    def _add_capacity(self, uses: list[tuple[Any, int]], room: Array) -> None:
        """Keep the demands of these intervals within the room that is left at each point."""
        intervals, demands = map(list, zip(*uses, strict=True))
        most = min(max(0, int(room.max())), sum(demands))
        for level in range(most):
            for first, end in stretches_of(room <= level).tolist():
                intervals.append(self.model.new_fixed_size_interval_var(first, end - first, ""))
                demands.append(1)
        self.model.add_cumulative(intervals, demands, most)

    def solve(self, effort: float) -> tuple[dict[int, tuple[int, int, int]], float]:
        """Return the job, slot and length of each request that gets a date, and the effort used."""
        calendar = self.calendar
        for intervals in self.on_machines.values():
            self.model.add_no_overlap(intervals)
        for pool, uses in self.on_crews.items():
            self._add_capacity(uses, calendar.free[pool])
        for k, uses in self.on_spares.items():
            self._add_capacity(uses, calendar.stock[k] - calendar.reserved[k])
        self.model.minimize(sum(self.objective))
        solver = self.sat.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.relative_gap_limit = 0.02
        solver.parameters.max_deterministic_time = effort
        solver.parameters.catch_sigint_signal = False  # it would not hand Ctrl-C back to Python
        is_solved = solver.solve(self.model) in (self.sat.OPTIMAL, self.sat.FEASIBLE)
        starts = {
            key: (j, solver.value(start), length)
            for key, j, length, start, is_done in self.choices
            if is_solved and solver.value(is_done)
        }
        return starts, solver.response_proto.deterministic_time
