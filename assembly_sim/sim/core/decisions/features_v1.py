"""Version 1 of what the agents see, scaled to be about 1 whatever the line.

It is frozen: stored networks depend on every number here. It describes a station by its first
machine and component. A row holds `STATION_FEATURES` for each station, then the line's features.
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
STATUS_START = STATION_FEATURES.index("failed")
PLAN_START = STATION_FEATURES.index("bypassed")
PACE_PLACE = STATION_FEATURES.index("pace")
SIDES_START = STATION_FEATURES.index("fill upstream")
FADING = 0.9
"""How much a station counts in `SIDE_FEATURES`, against the one that is a step nearer."""
LINE_FEATURES = ("free crews", "no crew free", "best balance")
"""The line's features. In a row, each model's share of the current mix follows them."""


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
    """Return the number of features of the whole line, the models' shares included."""
    return len(LINE_FEATURES) + len(line.models)


def first_machine(line: LineArrays, known: KnownState, s: int) -> KnownMachine:
    """Return what is known of the first machine of station s."""
    return known.machines[line.stations[s].first_machine]


def load_spread(line: LineArrays, known: KnownState, s: int, mean: float) -> float:
    """Return the standard deviation of the load on a machine of station s, over the model mix.

    `mean` is that machine's mean load.
    """
    total = 0.0
    mix = line.mixes[known.floor.mix]
    for model in range(len(line.models)):
        total += mix[model] * (known.loads[model][s] / line.stations[s].machines - mean) ** 2
    return math.sqrt(total)


def job_left(line: LineArrays, machine: KnownMachine) -> float:
    """Return the share of the mean time of the machine's job that has not passed yet, or 0."""
    if machine.job == WAIT:
        return 0.0
    return max(0.0, 1 - machine.time_in_job / max(1.0, line.jobs[machine.job].time.mean))


def write_values(row: Array, start: int, values: tuple[float, ...]) -> None:
    """Write `values` into `row`, from the place `start` on."""
    for place in range(len(values)):
        row[start + place] = values[place]


def wear_values(line: LineArrays, known: KnownState, c: int) -> tuple[float, ...]:
    """Return the `WEAR_FEATURES` of component c.

    A component that has failed or is in a job shows the wear that its job will leave. Weibull wear
    is shown by age, since it is best serviced while its distribution function is low.
    """
    parameters, component = line.components[c], known.components[c]
    worn = known_wear(line, known, c)
    risk = 0.0
    levels_left = parameters.levels - component.level
    at_last_level = 1.0 * (levels_left == 1)
    at_level_before = 1.0 * (levels_left == 2)
    if parameters.hidden:
        at_last_level = known.beliefs[c][parameters.levels - 1]
        at_level_before = known.beliefs[c][parameters.levels - 2] if parameters.levels > 1 else 0.0
    if parameters.weibull:
        risk = 3 * worn
        worn = min(1.5, 0.8 * counted_age(line, known, c) / parameters.life)
    if is_mending(line, known, c):
        restores = parameters.repair_restores if levels_left == 0 else 1.0
        if known.machines[parameters.machine].job == parameters.service:
            restores = parameters.restores
        if levels_left == 0 and not parameters.weibull:
            worn = component.level_at_failure / parameters.levels
        worn *= 1 - restores
        risk = at_last_level = at_level_before = 0.0
    return (
        2 * worn,
        3 * worn * worn,
        ramp(8 * worn - 2),
        ramp(8 * worn - 3),
        ramp(8 * worn - 4),
        2 * at_last_level,
        at_level_before,
        risk,
        min(3.0, component.services / 4) if parameters.aging > 1 else 0.0,
    )


def write_status(line: LineArrays, known: KnownState, s: int, row: Array) -> None:
    """Write the `STATUS_FEATURES` of station s into its block of `row`."""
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
    write_values(row, s * STATION_WIDTH + STATUS_START, values)


def plan_values(line: LineArrays, known: KnownState, s: int) -> tuple[float, ...]:
    """Return the `PLAN_FEATURES` of station s."""
    station, cycle = known.stations[s], line.parameters.best_cycle
    load = station.load / cycle
    previous = line.stations[s].previous
    pace = 2.0 if station.down and load else load * slowness(line, known, s)
    return (
        1.0 * (station.tasks == 0),
        min(3.0, first_machine(line, known, s).changeover_owed / cycle),
        1.0 * (station.variant == COVER),
        1.0 * (station.variant == QUICK_COVER),
        1.0 * (station.variant == COVER_UPSTREAM),
        1.0 * (station.variant == RELIEVE),
        1.0 * (station.variant == EASE),
        squash(known.buffers[previous].backlog / cycle / 4) if previous != NONE else 0.0,
        squash(known.buffers[s].backlog / cycle / 4),
        min(3.0, load) - 1,
        squash(4 * load_spread(line, known, s, load * cycle) / cycle),
        squash(8 * (pace - 1)),
    )


def ramp(value: float) -> float:
    """Clip a value to the range from 0 to 1."""
    return min(1.0, max(0.0, value))


def squash(value: float) -> float:
    """Map any value smoothly into the range from -2 to 2, with a slope of 2 at 0."""
    return 2 * value / (1 + abs(value))


def write_sides(
    line: LineArrays,
    known: KnownState,
    row: Array,
    width: int,
    by_component: bool,
    pace: int,
    side: int,
) -> None:
    """Write each station's `SIDE_FEATURES`: how full and how slow the line is on either side.

    Nearer stations count more, and a join goes by the emptiest and the slowest of its inputs. A
    station's features are in a block of `width`, which is its first component's if `by_component`.
    `pace` and `side` are the places in it of the pace, which must be written already, and of the
    first of `SIDE_FEATURES`.
    """
    count = len(known.stations)
    last = NONE
    last_values = (0.0, 0.0)
    # One pass down the line gives the upstream features, and one back up gives the downstream.
    for turn in range(2 * count):
        upstream = turn < count
        s = turn if upstream else 2 * count - 1 - turn
        place = side if upstream else side + 2
        near = line.stations[s].previous if upstream else line.stations[s].next
        surplus = 0.0 if near == NONE else NEVER
        slowest = -2.0
        while near != NONE:
            at = width * (line.stations[near].first_component if by_component else near)
            # The row is in float32, so the station just seen is taken as it was before rounding.
            if near == last:
                far_surplus, far_slowest = last_values
            else:
                far_surplus = float(row[at + place])
                far_slowest = float(row[at + place + 1])
            surplus = min(surplus, FADING * far_surplus + fill(line, known, min(s, near)) - 0.5)
            slowest = max(slowest, FADING * (far_slowest + 2) - 2, float(row[at + pace]))
            near = line.stations[near].next_feeder if upstream else NONE
        last = s
        last_values = (surplus, slowest)
        start = width * (line.stations[s].first_component if by_component else s)
        write_values(row, start + place, last_values)


def observe(line: LineArrays, known: KnownState, row: Array) -> None:
    """Fill `row` with the features of version 1: each station's, and then the line's."""
    for s in range(len(known.stations)):
        write_values(
            row, s * STATION_WIDTH, wear_values(line, known, line.stations[s].first_component)
        )
        write_status(line, known, s, row)
        write_values(row, s * STATION_WIDTH + PLAN_START, plan_values(line, known, s))
    write_sides(line, known, row, STATION_WIDTH, False, PACE_PLACE, SIDES_START)
    floor = known.floor
    start = len(known.stations) * STATION_WIDTH
    row[start] = floor.free_crews / line.parameters.crews
    row[start + 1] = floor.free_crews == 0
    row[start + 2] = floor.base
    for model in range(len(line.models)):
        row[start + len(LINE_FEATURES) + model] = line.mixes[floor.mix][model]


def textbook_width(line: LineArrays) -> int:
    """Return the length of the row that `observe_textbook` fills."""
    return len(line.tasks) * len(line.tasks[0]) * len(line.stations) + 2 * len(line.components)


def observe_textbook(line: LineArrays, known: KnownState, row: Array) -> None:
    """Fill a zeroed row with the unprocessed state, in place of the designed features.

    That is each model's station-by-task assignment matrix, then each component's health, and then
    each one's count of jobs, min-max-scaled.
    """
    count = len(line.stations)
    tasks = len(line.tasks[0])
    for model in range(len(line.models)):
        for t in range(line.models[model].tasks):
            row[(model * count + known.plan[model][t]) * tasks + t] = 1
    count = len(line.components)
    health, jobs = row[-2 * count : -count], row[-count:]
    for c in range(count):
        health[c] = 1 - known_wear(line, known, c)
        jobs[c] = known.components[c].jobs
    fewest, most = min(jobs), max(jobs)
    for c in range(count):
        jobs[c] = (jobs[c] - fewest) / max(1.0, most - fewest)


def write_move(line: LineArrays, known: KnownState, action: int, features: Array) -> None:
    """Fill `features` with the `MOVE_FEATURES` of a move that `rank_moves` has just listed."""
    model, t, target = move_of(line, action)
    task = line.tasks[model][t]
    source = known.plan[model][t]
    cycle = line.parameters.best_cycle
    share = line.mixes[known.floor.mix][model]
    mean_gain, model_gain = move_gains(line, known, model, t, target, True)
    features[0], features[1] = source, target
    features[2] = squash(30 * mean_gain)
    features[3] = squash(30 * model_gain)
    features[4] = 10 * share * task.time / cycle
    features[5] = 30 * share * (time_at(task, target) - time_at(task, source)) / cycle
    source_machines, target_machines = (
        line.stations[source].machines,
        line.stations[target].machines,
    )
    features[6] = min(3.0, known.loads[model][source] / source_machines / cycle) - 1
    target_load = known.loads[model][target] + time_at(task, target)
    features[7] = min(3.0, target_load / target_machines / cycle) - 1
