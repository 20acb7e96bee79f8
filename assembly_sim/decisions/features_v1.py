"""What the agents see: only what a plant knows, scaled to be about 1 whatever the line.

A row holds `STATION_FEATURES` for each station, then the line's features.
"""

import math

from assembly_sim.dynamics.activity import run_now
from assembly_sim.dynamics.state import (
    BLOCKED,
    NONE,
    OVERHAUL,
    REPAIR,
    SERVICE,
    WAITING,
    WORKING,
    State,
    StationState,
    is_down,
)
from assembly_sim.dynamics.wear import weibull_age, worn_share
from assembly_sim.dynamics.work import time_worked
from assembly_sim.line.figures import LineArrays, StationFigures
from assembly_sim.line.records import Table
from assembly_sim.line.variants import COVER, COVER_UPSTREAM, EASE, QUICK_COVER, RELIEVE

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
STATUS, PLAN, PACE, UPSTREAM, DOWNSTREAM = map(
    STATION_FEATURES.index, ("failed", "bypassed", "pace", "fill upstream", "fill downstream")
)
FADING = 0.9
LINE_FEATURES = ("free crews", "no crew free", "best balance")
"""Followed by each model's share of the current mix."""


def line_width(line: LineArrays) -> int:
    return len(LINE_FEATURES) + len(line.models)


def row_width(line: LineArrays) -> int:
    return len(line.stations) * STATION_WIDTH + line_width(line)


def fill(line: LineArrays, state: State, s: int) -> float:
    """How full the buffer after station s is. One of no places is full when s is blocked."""
    if s < 0 or s == len(state.stations) - 1:
        return 1.0 if s < 0 else 0.0
    station = state.stations[s]
    return (station.queue + station.finished) / (line.stations[s].buffer + 1)


def mean_load(line: LineArrays, state: State, s: int) -> float:
    """A station's load under the plan and the current mix."""
    total, mix = 0.0, line.mixes[state.floor.mix]
    for m in range(len(line.models)):
        total += mix[m] * state.loads[m][s]
    return total


def load_spread(line: LineArrays, state: State, s: int, mean: float) -> float:
    """The standard deviation of the load from part to part."""
    total, mix = 0.0, line.mixes[state.floor.mix]
    for m in range(len(line.models)):
        total += mix[m] * (state.loads[m][s] - mean) ** 2
    return math.sqrt(total)


def job_left(figures: StationFigures, station: StationState, now: float) -> float:
    """The share of the job's mean time that has not passed yet."""
    if station.activity <= WAITING:
        return 0.0
    mean = figures.service.time.mean
    if station.activity != SERVICE:
        mean = (
            figures.repair.time.mean if station.activity == REPAIR else figures.overhaul.time.mean
        )
    return max(0.0, 1 - (now - station.job_started) / max(1.0, mean))


def put(row: Table, start: int, values: tuple[float, ...]) -> None:
    for place in range(len(values)):
        row[start + place] = values[place]


def see_wear(line: LineArrays, state: State, s: int, row: Table) -> None:
    """A station that is down shows the wear that its job will leave.

    Weibull wear is shown by age, since it is best serviced while its distribution function is low.
    """
    figures, station, now = line.stations[s], state.stations[s], state.floor.now
    x, risk, levels_left = worn_share(figures, station, now), 0.0, figures.levels - station.level
    if figures.weibull:
        age = weibull_age(station, run_now(figures, station, now))
        x, risk = min(1.5, 0.8 * age / figures.life), 3 * x
    if is_down(station):
        x *= 1 - figures.restores if station.activity == SERVICE else 0.0
        risk, levels_left = 0.0, 0
    values = (
        2 * x,
        3 * x * x,
        ramp(8 * x - 2),
        ramp(8 * x - 3),
        ramp(8 * x - 4),
        2.0 * (levels_left == 1),
        1.0 * (levels_left == 2),
        risk,
        min(3.0, station.services / 4) if figures.aging > 1 else 0.0,
    )
    put(row, s * STATION_WIDTH, values)


def see_status(line: LineArrays, state: State, s: int, row: Table) -> None:
    station, now = state.stations[s], state.floor.now
    activity = station.activity
    values = (
        1.0 * (activity == WAITING),
        1.0 * (activity == SERVICE) + 0.5 * (activity == OVERHAUL),
        1.0 * (activity == REPAIR) + 0.5 * (activity == OVERHAUL),
        job_left(line.stations[s], station, now),
        1.0 * (activity > WAITING and station.job_started == now),
        1.0 * (activity == WORKING),
        1.0 * (activity == BLOCKED),
        1.0 * (station.part != NONE),
        min(2.0, time_worked(station, now) / line.figures.cycle),
        2 * fill(line, state, s - 1) - 1,
        2 * fill(line, state, s) - 1,
    )
    put(row, s * STATION_WIDTH + STATUS, values)


def see_plan(line: LineArrays, state: State, s: int, row: Table) -> None:
    figures, station, cycle = line.stations[s], state.stations[s], line.figures.best_cycle
    load, x = mean_load(line, state, s) / cycle, worn_share(figures, station, state.floor.now)
    pace = 2.0 if is_down(station) and load else load * (1 + figures.slowdown * x * x)
    values = (
        1.0 * (station.tasks == 0),
        min(3.0, station.changeover_owed / cycle),
        1.0 * (station.variant == COVER),
        1.0 * (station.variant == QUICK_COVER),
        1.0 * (station.variant == COVER_UPSTREAM),
        1.0 * (station.variant == RELIEVE),
        1.0 * (station.variant == EASE),
        squash(state.stations[s - 1].backlog / cycle / 4) if s else 0.0,
        squash(station.backlog / cycle / 4),
        min(3.0, load) - 1,
        squash(4 * load_spread(line, state, s, load * cycle) / cycle),
        squash(8 * (pace - 1)),
    )
    put(row, s * STATION_WIDTH + PLAN, values)


def ramp(value: float) -> float:
    return min(1.0, max(0.0, value))


def squash(value: float) -> float:
    return 2 * value / (1 + abs(value))


def see_neighbours(line: LineArrays, state: State, row: Table, feature: int, step: int) -> None:
    """For each station, how full and how slow the line is on one side, the nearer counting more."""
    count = len(state.stations)
    s = 0 if step > 0 else count - 1
    surplus, slowest = 0.0, -2.0
    for _ in range(count):
        row[s * STATION_WIDTH + feature] = surplus
        row[s * STATION_WIDTH + feature + 1] = slowest
        surplus = FADING * surplus + fill(line, state, min(s, s + step)) - 0.5
        pace = float(row[s * STATION_WIDTH + PACE])  # or plain Python would go on in float32
        slowest = max(FADING * (slowest + 2) - 2, pace)
        s += step


def observe(line: LineArrays, state: State, row: Table) -> None:
    for s in range(len(state.stations)):
        see_wear(line, state, s, row)
        see_status(line, state, s, row)
        see_plan(line, state, s, row)
    see_neighbours(line, state, row, UPSTREAM, 1)
    see_neighbours(line, state, row, DOWNSTREAM, -1)
    floor, start = state.floor, len(state.stations) * STATION_WIDTH
    row[start] = floor.free_crews / line.figures.crews
    row[start + 1] = floor.free_crews == 0
    row[start + 2] = floor.base
    for m in range(len(line.models)):
        row[start + len(LINE_FEATURES) + m] = line.mixes[floor.mix][m]
