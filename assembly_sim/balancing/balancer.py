"""Give one model's tasks to stations so that the cycle time is as short as possible.

This is the simple assembly line balancing problem of type 2 (Scholl, 1999), with parallel machines
and bounds on each task's station. Times are made whole numbers, and a beam search bisects on the
cycle time. If its plan misses the lower bound, CP-SAT seeks a better one or a proof that there is
none. Last, local moves even out the loads.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from assembly_sim.balancing.packing import Instance, Packer
from assembly_sim.model.graph import TaskGraph
from assembly_sim.support.cache import cached, source_digest
from assembly_sim.support.errors import InputError

RESOLUTION = 1_000_000  # the longest task is at most this many whole units
MOST_SCALE = 27_720  # which every number of machines up to 12 divides
SEARCH_STEPS = 600_000  # of the beam search, per unit of effort
SOLVER_TIME = 0.5  # CP-SAT's deterministic seconds, per unit of effort
SOLVER_CHOICES = 2_000  # the most (task, station) pairs worth giving CP-SAT, per unit of effort
BEAMS = ((1, 4), (1, 40), (4, 40), (16, 60), (64, 100), (256, 200), (1024, 400))
"""The `width` and `tries` of each pass of the beam search. The first runs whatever the budget."""


class Balance(NamedTuple):
    """A Balance holds each task's station, the largest load, and whether that is proven least."""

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
    """Return the best plan found within `effort`, of which one unit is a few seconds at most.

    Tasks and stations count from 0. Arc (i, j) puts i no later than j; `first` and `last` bound
    each task's station. A station's `machines` share its load. The answer repeats, and does not
    depend on the unit of time. Raises InputError if the bounds leave no plan. The answer is cached
    on disk.
    """
    whole_times, exact = _whole_times([float(time) for time in times])
    machines = [int(count) for count in machines or [1] * stations]
    # Scaled so that a task's time divides evenly among the machines of any station.
    scale = min(math.lcm(*machines), MOST_SCALE)
    whole_times = [time * scale for time in whole_times]
    exact = exact and scale == math.lcm(*machines)
    instance = Instance(
        whole_times,
        sorted({(int(earlier), int(later)) for earlier, later in arcs}),
        int(stations),
        [0] * len(whole_times) if first is None else [int(station) for station in first],
        [int(stations) - 1] * len(whole_times)
        if last is None
        else [int(station) for station in last],
        machines,
    )
    if any(early > late for early, late in zip(instance.earliest, instance.latest, strict=True)):
        raise InputError(
            "no plan keeps both the precedence and the stations that tasks are tied to"
        )
    code = source_digest("balancing/*.py")
    key = [code, whole_times, instance.arcs, machines, instance.first, instance.last, float(effort)]
    plan, proven = cached("balance", key, lambda: _solve(instance, effort))
    cycle_time = max(
        math.fsum(time for time, home in zip(times, plan, strict=True) if home == station)
        / machines[station]
        for station in range(stations)
    )
    forced = instance.earliest == instance.latest or cycle_time == max(times) / max(machines)
    return Balance(tuple(plan), cycle_time, bool((proven and exact) or forced))


def _whole_times(times: list[float]) -> tuple[list[int], bool]:
    """Return the times as whole numbers of their largest common unit, and whether that is exact.

    Times that have no such unit are rounded, though never down to 0.
    """
    longest = max(times, default=0.0) or 1.0
    ratios = [time / longest for time in times]
    units = math.lcm(*(Fraction(r).limit_denominator(RESOLUTION).denominator for r in ratios))
    exact = units <= RESOLUTION and all(abs(r * units - round(r * units)) < 1e-7 for r in ratios)
    units = units if exact else RESOLUTION
    return [max(round(round(ratio * units, 4)), int(ratio > 0)) for ratio in ratios], exact


def _solve(instance: Instance, effort: float) -> tuple[list[int], bool]:
    """Return each task's station in the best plan found, and whether it is proven optimal."""
    if not any(instance.times) or instance.earliest == instance.latest:
        return instance.earliest, True
    bound = _lower_bound(instance)
    plan = _beam_search(instance, bound, SEARCH_STEPS * effort)
    proven = max(instance.loads(plan)) == bound
    if not proven:
        plan, proven = _improve_with_solver(instance, plan, bound, effort)
    return _even_out(instance, plan), proven


def _lower_bound(instance: Instance) -> int:
    """Return a cycle time below which there is no plan."""
    descending = sorted(instance.times, reverse=True)
    count = instance.stations
    machines = instance.machines
    mean_load = -(-sum(descending) // sum(machines))  # rounded up
    # Of the k * count + 1 longest tasks, some station has k + 1.
    crowded = (
        sum(descending[k * count - k : k * count + 1]) // max(machines)
        for k in range((len(descending) - 1) // count + 1)
    )
    pinned = [0] * count
    for time, early, late in zip(instance.times, instance.earliest, instance.latest, strict=True):
        if early == late:
            pinned[early] += time // machines[early]
    # Bisect for the least cycle time that leaves every task a station.
    low = max(mean_load, *crowded, *pinned)
    high = sum(descending)
    while low < high:
        middle = (low + high) // 2
        if all(instance.windows(middle)):
            high = middle
        else:
            low = middle + 1
    return low


def _beam_search(instance: Instance, bound: int, budget: float) -> list[int]:
    """Return the best plan found in about `budget` steps, given a lower `bound` on its cycle.

    It bisects on the cycle time with ever wider beams, from both ends of the line.
    """
    forward, backward = Packer(instance), Packer(instance.mirror)
    best = instance.earliest
    for width, tries in BEAMS:
        is_first_pass = (width, tries) == BEAMS[0]
        low, high = bound, max(instance.loads(best))
        while low < high and (is_first_pass or forward.steps + backward.steps < budget):
            cycle = (low + high) // 2
            plan = forward.pack(cycle, width, tries)
            if plan is None and (mirrored := backward.pack(cycle, width, tries)):
                plan = instance.flip(mirrored)
            if plan is None:
                low = cycle + 1
            else:
                best = plan
                high = max(instance.loads(plan))
        if width >= 16 and len(instance.times) <= 40:  # CP-SAT settles these sooner
            break
    return best


def _improve_with_solver(
    instance: Instance, plan: list[int], bound: int, effort: float
) -> tuple[list[int], bool]:
    """Ask CP-SAT for a shorter cycle time. Return the best plan, and whether it is optimal.

    A problem too large for `effort` is not tried, and `plan` comes back unproven.
    """
    limit = max(instance.loads(plan)) - 1
    windows = instance.windows(limit)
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
    for earlier, later in instance.arcs:
        model.add(homes[earlier] <= homes[later])
    spare = limit * sum(instance.machines) - sum(instance.times)
    for station, count in enumerate(instance.machines):
        load = sum(
            time * choices[station]
            for time, choices in zip(instance.times, at, strict=True)
            if station in choices
        )
        model.add(load <= cycle * count)
        model.add(load >= limit * count - spare)
    model.minimize(cycle)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 0
    solver.parameters.max_deterministic_time = SOLVER_TIME * effort
    solver.parameters.catch_sigint_signal = False  # it would pass a search cut short as its answer
    # The solver runs in a thread of its own, so that Ctrl-C still reaches this one.
    with ThreadPoolExecutor(1) as pool:
        try:
            status = pool.submit(solver.solve, model).result()
        finally:
            solver.stop_search()
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        plan = [solver.value(home) for home in homes]
    return plan, status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)


def _even_out(instance: Instance, plan: list[int]) -> list[int]:
    """Return the plan with its loads evened by shifts and swaps. The largest never grows."""
    plan = list(plan)
    for _ in range(20 * instance.stations):
        if not (
            _shift_tasks(instance, plan) or _swap_tasks(instance, plan) or _fill_gap(instance, plan)
        ):
            break
    return plan


def _open_stations(instance: Instance, plan: list[int], task: int) -> range:
    """Return the stations to which a task can go while all other tasks stay."""
    predecessors = instance.before[task]
    successors = instance.mirror.before[task]
    first = max([instance.earliest[task], *(plan[earlier] for earlier in predecessors)])
    last = min([instance.latest[task], *(plan[later] for later in successors)])
    return range(first, last + 1)


def _shift_tasks(instance: Instance, plan: list[int]) -> bool:
    """Move tasks, in place, to stations that stay lighter, and return whether any work moved."""
    loads = instance.loads(plan)
    changed = False
    for task in instance.order[::-1] + instance.order:
        source = plan[task]
        stations = _open_stations(instance, plan, task)
        load, target = min((loads[s] + instance.share(task, s), s) for s in stations)
        if load < loads[source]:
            relief = instance.share(task, source)
            plan[task] = target
            loads[source] -= relief
            loads[target] = load
            changed = changed or relief > 0
    return changed


def _swap_tasks(instance: Instance, plan: list[int]) -> bool:
    """Swap pairs of tasks, in place, where that evens two loads, and return whether any did.

    With more than 300 tasks, nothing is swapped.
    """
    if len(plan) > 300:  # pairs are many, and so many tasks even out by shifts alone
        return False
    loads = instance.loads(plan)
    times = instance.times
    changed = False
    longest_first = sorted(range(len(plan)), key=lambda task: -times[task])
    for long, short in combinations(longest_first, 2):
        source, target = plan[long], plan[short]
        gain = times[long] - times[short]
        if 0 < gain < (loads[source] - loads[target]) * instance.machines[target]:
            plan[long], plan[short] = target, source
            long_fits = target in _open_stations(instance, plan, long)
            if long_fits and source in _open_stations(instance, plan, short):
                loads[source] -= gain // instance.machines[source]
                loads[target] += gain // instance.machines[target]
                changed = True
            else:
                plan[long], plan[short] = source, target
    return changed


def _fill_gap(instance: Instance, plan: list[int]) -> bool:
    """Put an empty station to use, in place, and return whether that was possible.

    One station's tasks are split in two, and the tasks between it and the empty one slide along.
    """
    loads = instance.loads(plan)
    gaps = [station for station, load in enumerate(loads) if not load]
    for gap in gaps:
        for source in sorted(range(instance.stations), key=lambda station: -loads[station]):
            step = 1 if gap > source else -1
            source_tasks = [task for task in instance.order[::-step] if plan[task] == source]
            working = [task for task in source_tasks if instance.times[task]]
            if len(working) < 2:
                continue
            between = range(source + step, gap, step)
            moved = set(source_tasks[: source_tasks.index(working[0]) + 1])
            moved |= {task for task, station in enumerate(plan) if station in between}
            slid = [home + step if task in moved else home for task, home in enumerate(plan)]
            allowed = all(instance.earliest[i] <= slid[i] <= instance.latest[i] for i in moved)
            if allowed and max(instance.loads(slid)) <= max(loads):
                plan[:] = slid
                return True
    return False


def home_of(graph: TaskGraph) -> tuple[int, ...]:
    """Return each task's home station: the stated one, or else the balancer's."""
    return balanced(graph, 1.0)[0]


def balanced(graph: TaskGraph, effort: float) -> tuple[tuple[int, ...], bool]:
    """Return each task's station, found branch by branch, and whether no balance is better.

    Stated homes are kept, and the search is cached on disk.
    """
    homes = list(graph.first)
    proven = True
    for tasks, stations, part in graph.by_branch():
        first, last = part.stretches_at_home()
        plan: Sequence[int] = first
        if first != last:
            best = balance(part.times, part.arcs, len(stations), first, last, effort, part.machines)
            plan = best.stations
            proven = proven and best.proven
        for t, s in zip(tasks, plan, strict=True):
            homes[t] = stations[s]
    return tuple(homes), proven
