"""Version 1 of what the agents see, scaled to be about 1 whatever the line.

It is frozen: stored networks depend on every number here. It describes a
station by its first machine and component. A row holds `STATION_FEATURES` for each station, then
the line's features.
"""

import math

from assembly_sim.model.actions import WAIT, move_of
from assembly_sim.model.activities import (
    BLOCKED,
    OVERHAUL,
    REPAIR,
    SERVICE,
    WAITING,
    WORKING,
    has_crew,
)
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.routes import time_at
from assembly_sim.model.variants import COVER, COVER_UPSTREAM, EASE, QUICK_COVER, RELIEVE
from assembly_sim.sim.core.decisions.known import (
    NO_PART,
    KnownMachine,
    KnownState,
    counted_age,
    fill,
    fill_before,
    known_wear,
    slowness,
)
from assembly_sim.sim.core.decisions.legal import is_mending
from assembly_sim.sim.core.decisions.move_gains import move_gains

WEAR_FEATURES = (
    "worn share",
    "worn share squared",
    "past a quarter",
    "past three eighths",
    "past half",
    "one level left",
    "two levels left",
    "Weibull distribution function",
    "services",
)
STATUS_FEATURES = (
    "failed",
    "in service",
    "in repair",
    "job left",
    "job just begun",
    "working",
    "blocked",
    "holding a part",
    "operation done",
    "buffer before",
    "buffer after",
)
PLAN_FEATURES = (
    "bypassed",
    "changeover owed",
    "covered",
    "quickly covered",
    "covered upstream",
    "relieved",
    "eased",
    "backlog before",
    "backlog after",
    "load",
    "spread of the models' loads",
    "pace",
)
SIDE_FEATURES = ("fill upstream", "slowest upstream", "fill downstream", "slowest downstream")
STATION_FEATURES = WEAR_FEATURES + STATUS_FEATURES + PLAN_FEATURES + SIDE_FEATURES
STATION_WIDTH = len(STATION_FEATURES)
STATUS, PLAN, PACE, UPSTREAM = map(
    STATION_FEATURES.index, ("failed", "bypassed", "pace", "fill upstream")
)
FADING = 0.9
LINE_FEATURES = ("free crews", "no crew free", "best balance")
"""Followed by each model's share of the current mix."""


MOVE_FEATURES = (
    "source",
    "target",
    "gain on mean loads",
    "gain on the model's loads",
    "work moved",
    "work added",
    "model's load at the source",
    "model's load at the target",
)


def line_width(line: LineArrays) -> int:
    return len(LINE_FEATURES) + len(line.models)


def first_machine(line: LineArrays, known: KnownState, s: int) -> KnownMachine:
    return known.machines[line.stations[s].first_machine]


def load_spread(line: LineArrays, known: KnownState, s: int, mean: float) -> float:
    """The standard deviation of the load from part to part."""
    total, mix = 0.0, line.mixes[known.floor.mix]
    for model in range(len(line.models)):
        total += mix[model] * (known.loads[model][s] / line.stations[s].machines - mean) ** 2
    return math.sqrt(total)


def job_left(line: LineArrays, machine: KnownMachine) -> float:
    """The share of the job's mean time that has not passed yet."""
    if machine.job == WAIT:
        return 0.0
    return max(0.0, 1 - machine.time_in_job / max(1.0, line.jobs[machine.job].time.mean))


def put(row: Array, start: int, values: tuple[float, ...]) -> None:
    for place in range(len(values)):
        row[start + place] = values[place]


def wear_values(line: LineArrays, known: KnownState, c: int) -> tuple[float, ...]:
    """A component that has failed or is in a job shows the wear that its job will leave.

    Weibull wear is shown by age, since it is best serviced while its distribution function is low.
    """
    parameters, component = line.components[c], known.components[c]
    x, risk, levels_left = known_wear(line, known, c), 0.0, parameters.levels - component.level
    last, next_last = 1.0 * (levels_left == 1), 1.0 * (levels_left == 2)
    if parameters.hidden:
        last = known.beliefs[c][parameters.levels - 1]
        next_last = known.beliefs[c][parameters.levels - 2] if parameters.levels > 1 else 0.0
    if parameters.weibull:
        x, risk = min(1.5, 0.8 * counted_age(line, known, c) / parameters.life), 3 * x
    if is_mending(line, known, c):
        restores = parameters.repair_restores if levels_left == 0 else 1.0
        if known.machines[parameters.machine].job == parameters.service:
            restores = parameters.restores
        if levels_left == 0 and not parameters.weibull:
            x = component.level_at_failure / parameters.levels
        x *= 1 - restores
        risk = last = next_last = 0.0
    return (
        2 * x,
        3 * x * x,
        ramp(8 * x - 2),
        ramp(8 * x - 3),
        ramp(8 * x - 4),
        2 * last,
        next_last,
        risk,
        min(3.0, component.services / 4) if parameters.aging > 1 else 0.0,
    )


def see_status(line: LineArrays, known: KnownState, s: int, row: Array) -> None:
    machine = first_machine(line, known, s)
    activity = machine.activity
    values = (
        1.0 * (activity == WAITING),
        1.0 * (activity == SERVICE) + 0.5 * (activity == OVERHAUL),
        1.0 * (activity == REPAIR) + 0.5 * (activity == OVERHAUL),
        job_left(line, machine),
        1.0 * (has_crew(activity) and machine.time_in_job == 0),
        1.0 * (activity == WORKING),
        1.0 * (activity == BLOCKED),
        1.0 * (machine.content != NO_PART),
        min(2.0, machine.time_on_part / line.parameters.cycle),
        2 * fill_before(line, known, s) - 1,
        2 * fill(line, known, s) - 1,
    )
    put(row, s * STATION_WIDTH + STATUS, values)


def plan_values(line: LineArrays, known: KnownState, s: int) -> tuple[float, ...]:
    station, cycle = known.stations[s], line.parameters.best_cycle
    load, before = station.load / cycle, line.stations[s].previous
    pace = 2.0 if station.down and load else load * slowness(line, known, s)
    return (
        1.0 * (station.tasks == 0),
        min(3.0, first_machine(line, known, s).changeover_owed / cycle),
        1.0 * (station.variant == COVER),
        1.0 * (station.variant == QUICK_COVER),
        1.0 * (station.variant == COVER_UPSTREAM),
        1.0 * (station.variant == RELIEVE),
        1.0 * (station.variant == EASE),
        squash(known.buffers[before].backlog / cycle / 4) if before != NONE else 0.0,
        squash(known.buffers[s].backlog / cycle / 4),
        min(3.0, load) - 1,
        squash(4 * load_spread(line, known, s, load * cycle) / cycle),
        squash(8 * (pace - 1)),
    )


def ramp(value: float) -> float:
    return min(1.0, max(0.0, value))


def squash(value: float) -> float:
    return 2 * value / (1 + abs(value))


def see_sides(
    line: LineArrays,
    known: KnownState,
    row: Array,
    width: int,
    by_component: bool,
    pace: int,
    side: int,
) -> None:
    """For each station, how full and how slow the line is on each side, the nearer counting more.

    A join goes by the emptiest and the slowest of its inputs. A station's features are in a block
    of `width`, which is its first component's if `by_component`. `pace` and `side` are the places
    in it of the pace and of the first of `SIDE_FEATURES`.
    """
    count, last, kept = len(known.stations), NONE, (0.0, 0.0)
    for turn in range(2 * count):
        upstream = turn < count
        s, place = (turn, side) if upstream else (2 * count - 1 - turn, side + 2)
        near = line.stations[s].previous if upstream else line.stations[s].next
        surplus, slowest = 0.0 if near == NONE else NEVER, -2.0
        while near != NONE:
            at = width * (line.stations[near].first_component if by_component else near)
            # The row is in float32, so the station just seen is taken as it was before rounding.
            far = kept if near == last else (float(row[at + place]), float(row[at + place + 1]))
            surplus = min(surplus, FADING * far[0] + fill(line, known, min(s, near)) - 0.5)
            slowest = max(slowest, FADING * (far[1] + 2) - 2, float(row[at + pace]))
            near = line.stations[near].next_feeder if upstream else NONE
        last, kept = s, (surplus, slowest)
        put(row, width * (line.stations[s].first_component if by_component else s) + place, kept)


def observe(line: LineArrays, known: KnownState, row: Array) -> None:
    for s in range(len(known.stations)):
        put(row, s * STATION_WIDTH, wear_values(line, known, line.stations[s].first_component))
        see_status(line, known, s, row)
        put(row, s * STATION_WIDTH + PLAN, plan_values(line, known, s))
    see_sides(line, known, row, STATION_WIDTH, False, PACE, UPSTREAM)
    floor, start = known.floor, len(known.stations) * STATION_WIDTH
    row[start] = floor.free_crews / line.parameters.crews
    row[start + 1] = floor.free_crews == 0
    row[start + 2] = floor.base
    for model in range(len(line.models)):
        row[start + len(LINE_FEATURES) + model] = line.mixes[floor.mix][model]


def textbook_width(line: LineArrays) -> int:
    return len(line.tasks) * len(line.tasks[0]) * len(line.stations) + 2 * len(line.components)


def observe_textbook(line: LineArrays, known: KnownState, row: Array) -> None:
    """Into a zeroed row: each model's station-by-task assignment matrix, then each component's
    health and its count of jobs, min-max-scaled.
    """
    count, tasks = len(line.stations), len(line.tasks[0])
    for model in range(len(line.models)):
        for t in range(line.models[model].tasks):
            row[(model * count + known.plan[model][t]) * tasks + t] = 1
    count = len(line.components)
    health, jobs = row[-2 * count : -count], row[-count:]
    for c in range(count):
        health[c], jobs[c] = 1 - known_wear(line, known, c), known.components[c].jobs
    fewest, most = min(jobs), max(jobs)
    for c in range(count):
        jobs[c] = (jobs[c] - fewest) / max(1.0, most - fewest)


def see_move(line: LineArrays, known: KnownState, action: int, features: Array) -> None:
    """Describe a move that `rank_moves` has just listed."""
    model, t, target = move_of(line, action)
    task, source, cycle = line.tasks[model][t], known.plan[model][t], line.parameters.best_cycle
    share = line.mixes[known.floor.mix][model]
    mean, own = move_gains(line, known, model, t, target, True)
    features[0], features[1] = source, target
    features[2], features[3] = squash(30 * mean), squash(30 * own)
    features[4] = 10 * share * task.time / cycle
    features[5] = 30 * share * (time_at(task, target) - time_at(task, source)) / cycle
    givers, takers = line.stations[source].machines, line.stations[target].machines
    features[6] = min(3.0, known.loads[model][source] / givers / cycle) - 1
    features[7] = (
        min(3.0, (known.loads[model][target] + time_at(task, target)) / takers / cycle) - 1
    )
