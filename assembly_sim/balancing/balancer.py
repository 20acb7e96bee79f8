"""Gives one model's tasks to stations so that the cycle time is as short as possible."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import NamedTuple

from assembly_sim.balancing.packing import Packer, Puzzle
from assembly_sim.model.graph import TaskGraph
from assembly_sim.support.cache import cached, source_digest
from assembly_sim.support.errors import InputError

RESOLUTION = 1_000_000  # the longest task is at most this many whole units
MOST_SCALE = 27_720  # which every number of machines up to 12 divides
SEARCH_STEPS = 600_000  # of the beam search, per unit of effort
SOLVER_TIME = 0.5  # CP-SAT's deterministic seconds, per unit of effort
SOLVER_CHOICES = 2_000  # the most (task, station) pairs worth giving CP-SAT, per unit of effort


class Balance(NamedTuple):
    """Each task's station, the largest load, and whether no plan has a smaller one."""

    stations: tuple[int, ...]
    cycle_time: float
    proven: bool


def balance(
    times: Sequence[float],
    arcs: Sequence[tuple[int, int]],
    stations: int,
    first: Sequence[int] | None = None,
    last: Sequence[int] | None = None,
    effort: float = 1.0,
    machines: Sequence[int] | None = None,
) -> Balance:
    """The best plan found within `effort`, of which one unit is a few seconds at most.

    Tasks and stations count from 0. Arc (i, j) puts i no later than j; `first` and `last` bound
    each task's station. A station's `machines` share its load. The answer repeats, and does not
    depend on the unit of time. Raises InputError if the bounds leave no plan.
    """
    whole, exact = _whole_times([float(time) for time in times])
    machines = [int(count) for count in machines or [1] * stations]
    scale = min(math.lcm(*machines), MOST_SCALE)
    whole, exact = [time * scale for time in whole], exact and scale == math.lcm(*machines)
    puzzle = Puzzle(
        whole,
        sorted({(int(earlier), int(later)) for earlier, later in arcs}),
        int(stations),
        [0] * len(whole) if first is None else [int(station) for station in first],
        [int(stations) - 1] * len(whole) if last is None else [int(station) for station in last],
        machines,
    )
    if any(early > late for early, late in zip(puzzle.earliest, puzzle.latest, strict=True)):
        raise InputError(
            "no plan keeps both the precedence and the stations that tasks are tied to"
        )
    code = source_digest("balancing/*.py")
    key = [code, whole, puzzle.arcs, machines, puzzle.first, puzzle.last, float(effort)]
    plan, proven = cached("balance", key, lambda: _solve(puzzle, effort))
    cycle_time = max(
        math.fsum(time for time, home in zip(times, plan, strict=True) if home == station)
        / machines[station]
        for station in range(stations)
    )
    forced = puzzle.earliest == puzzle.latest or cycle_time == max(times) / max(machines)
    return Balance(tuple(plan), cycle_time, bool((proven and exact) or forced))


def _whole_times(times: list[float]) -> tuple[list[int], bool]:
    """Times in their largest common unit, and whether they have one. If not, they are rounded."""
    longest = max(times, default=0.0) or 1.0
    ratios = [time / longest for time in times]
    units = math.lcm(*(Fraction(r).limit_denominator(RESOLUTION).denominator for r in ratios))
    exact = units <= RESOLUTION and all(abs(r * units - round(r * units)) < 1e-7 for r in ratios)
    units = units if exact else RESOLUTION
    return [max(round(round(ratio * units, 4)), int(ratio > 0)) for ratio in ratios], exact


def _solve(puzzle: Puzzle, effort: float) -> tuple[list[int], bool]:
    if not any(puzzle.times) or puzzle.earliest == puzzle.latest:
        return puzzle.earliest, True
    bound = _lower_bound(puzzle)
    plan = _search(puzzle, bound, SEARCH_STEPS * effort)
    proven = max(puzzle.loads(plan)) == bound
    if not proven:
        plan, proven = _improve(puzzle, plan, bound, effort)
    return _variance_reduced(puzzle, plan), proven


def _lower_bound(puzzle: Puzzle) -> int:
    """No plan has a shorter cycle time."""
    longest, count, machines = sorted(puzzle.times, reverse=True), puzzle.stations, puzzle.machines
    # Of the k * count + 1 longest tasks, some station has k + 1.
    crowded = (
        sum(longest[k * count - k : k * count + 1]) // max(machines)
        for k in range((len(longest) - 1) // count + 1)
    )
    pinned = [0] * count
    for time, early, late in zip(puzzle.times, puzzle.earliest, puzzle.latest, strict=True):
        pinned[early] += time // machines[early] * (early == late)
    low, high = max(-(-sum(longest) // sum(machines)), *crowded, *pinned), sum(longest)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if all(puzzle.windows(middle)) else (middle + 1, high)
    return low


def _search(puzzle: Puzzle, bound: int, budget: float) -> list[int]:
    """Bisects on the cycle time with ever wider beams, from both ends of the line."""
    forward, backward = Packer(puzzle), Packer(puzzle.mirror)
    best = puzzle.earliest
    for width, tries in ((1, 4), (1, 40), (4, 40), (16, 60), (64, 100), (256, 200), (1024, 400)):
        low, high = bound, max(puzzle.loads(best))
        while low < high and (tries == 4 or forward.steps + backward.steps < budget):
            cycle = (low + high) // 2
            plan = forward.pack(cycle, width, tries)
            if plan is None and (mirrored := backward.pack(cycle, width, tries)):
                plan = puzzle.flip(mirrored)
            if plan is None:
                low = cycle + 1
            else:
                best, high = plan, max(puzzle.loads(plan))
        if width >= 16 and len(puzzle.times) <= 40:  # CP-SAT settles these sooner
            break
    return best


def _improve(puzzle: Puzzle, plan: list[int], bound: int, effort: float) -> tuple[list[int], bool]:
    """Asks CP-SAT for a shorter cycle time than the plan's, or for proof that there is none."""
    limit = max(puzzle.loads(plan)) - 1
    windows = puzzle.windows(limit)
    if sum(map(len, windows)) > SOLVER_CHOICES * effort:
        return plan, False
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    cycle = model.new_int_var(bound, limit, "cycle")
    homes = [model.new_int_var(window[0], window[-1], "") for window in windows]
    at = [{station: model.new_bool_var("") for station in window} for window in windows]
    for home, choices in zip(homes, at, strict=True):
        model.add_exactly_one(choices.values())
        model.add(home == sum(station * chosen for station, chosen in choices.items()))
    for earlier, later in puzzle.arcs:
        model.add(homes[earlier] <= homes[later])
    spare = limit * sum(puzzle.machines) - sum(puzzle.times)
    for station, count in enumerate(puzzle.machines):
        load = sum(t * on[station] for t, on in zip(puzzle.times, at, strict=True) if station in on)
        model.add(load <= cycle * count)
        model.add(load >= limit * count - spare)
    model.minimize(cycle)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 0
    solver.parameters.max_deterministic_time = SOLVER_TIME * effort
    solver.parameters.catch_sigint_signal = False  # it would pass a search cut short as its answer
    with ThreadPoolExecutor(1) as pool:
        try:
            status = pool.submit(solver.solve, model).result()
        finally:
            solver.stop_search()
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        plan = [solver.value(home) for home in homes]
    return plan, status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)


def _variance_reduced(puzzle: Puzzle, plan: list[int]) -> list[int]:
    """Shifts and swaps tasks while that evens the loads. The largest load never grows."""
    plan = list(plan)
    for _ in range(20 * puzzle.stations):
        if not (_shift_tasks(puzzle, plan) or _swap_tasks(puzzle, plan) or _fill_gap(puzzle, plan)):
            break
    return plan


def _reach(puzzle: Puzzle, plan: list[int], task: int) -> range:
    """The stations to which a task can go while all others stay."""
    first = max([puzzle.earliest[task], *(plan[other] for other in puzzle.before[task])])
    last = min([puzzle.latest[task], *(plan[other] for other in puzzle.mirror.before[task])])
    return range(first, last + 1)


def _shift_tasks(puzzle: Puzzle, plan: list[int]) -> bool:
    loads, changed = puzzle.loads(plan), False
    for task in puzzle.order[::-1] + puzzle.order:
        share, source = partial(puzzle.share, task), plan[task]
        load, target = min((loads[s] + share(s), s) for s in _reach(puzzle, plan, task))
        if load < loads[source]:
            plan[task], changed = target, changed or share(source) > 0
            loads[source] -= share(source)
            loads[target] = load
    return changed


def _swap_tasks(puzzle: Puzzle, plan: list[int]) -> bool:
    if len(plan) > 300:  # pairs are many, and so many tasks even out by shifts alone
        return False
    loads, times, changed = puzzle.loads(plan), puzzle.times, False
    for long, short in combinations(sorted(range(len(plan)), key=lambda task: -times[task]), 2):
        source, target, gain = plan[long], plan[short], times[long] - times[short]
        if 0 < gain < (loads[source] - loads[target]) * puzzle.machines[target]:
            plan[long], plan[short] = target, source
            if target in _reach(puzzle, plan, long) and source in _reach(puzzle, plan, short):
                loads[source] -= gain // puzzle.machines[source]
                loads[target] += gain // puzzle.machines[target]
                changed = True
            else:
                plan[long], plan[short] = source, target
    return changed


def _fill_gap(puzzle: Puzzle, plan: list[int]) -> bool:
    """Splits a station's tasks in two, and slides the stations between it and an empty one."""
    loads = puzzle.loads(plan)
    for gap in (station for station, load in enumerate(loads) if not load):
        for source in sorted(range(puzzle.stations), key=lambda station: -loads[station]):
            step = 1 if gap > source else -1
            own = [task for task in puzzle.order[::-step] if plan[task] == source]
            working = [task for task in own if puzzle.times[task]]
            if len(working) < 2:
                continue
            between = range(source + step, gap, step)
            moved = set(own[: own.index(working[0]) + 1])
            moved |= {task for task, station in enumerate(plan) if station in between}
            slid = [home + step * (task in moved) for task, home in enumerate(plan)]
            allowed = all(puzzle.earliest[i] <= slid[i] <= puzzle.latest[i] for i in moved)
            if allowed and max(puzzle.loads(slid)) <= max(loads):
                plan[:] = slid
                return True
    return False


def home_of(graph: TaskGraph) -> tuple[int, ...]:
    """Each task's home: the stated one, or else the balancer's."""
    return balanced(graph, 1.0)[0]


def balanced(graph: TaskGraph, effort: float) -> tuple[tuple[int, ...], bool]:
    """Each task's station, found branch by branch, and whether no balance is better."""
    homes, proven = list(graph.first), True
    for tasks, stations, part in graph.by_branch():
        first, last = part.stretches_at_home()
        if first != last:
            found = balance(
                part.times, part.arcs, len(stations), first, last, effort, part.machines
            )
            first, proven = list(found.stations), proven and found.proven
        for t, s in zip(tasks, first, strict=True):
            homes[t] = stations[s]
    return tuple(homes), proven
