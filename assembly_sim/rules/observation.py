"""What the agents see: only what a plant knows, scaled to be about 1 whatever the line.

A row holds `STATION_FEATURES` for each station, then the line's features.
"""

from assembly_sim.line.figures import LineArrays, StationFigures
from assembly_sim.line.plans import COVER, QUICK_COVER, RELIEVE
from assembly_sim.line.records import Table
from assembly_sim.rules.activity import run_now
from assembly_sim.rules.state import (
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
from assembly_sim.rules.wear import weibull_age, worn_share
from assembly_sim.rules.work import time_worked

STATION_FEATURES = (
    "worn share",
    "worn share squared",
    "age",
    "services",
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
    "bypassed",
    "load",
    "changeover owed",
    "covered",
    "quickly covered",
    "relieved",
)
STATION_WIDTH = len(STATION_FEATURES)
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


def see_station(line: LineArrays, state: State, s: int, row: Table) -> None:
    figures, station, now = line.stations[s], state.stations[s], state.floor.now
    cycle, activity = line.figures.cycle, station.activity
    x = worn_share(figures, station, now) if not is_down(station) or activity == SERVICE else 0.0
    if activity == SERVICE:
        x *= 1 - figures.restores
    age = 0.0
    if figures.weibull and not is_down(station):
        age = min(3.0, weibull_age(station, run_now(figures, station, now)) / figures.life)
    values = (
        2 * x,
        3 * x * x,
        age,
        min(3.0, station.services / 4) if figures.aging > 1 else 0.0,
        1.0 * (activity == WAITING),
        1.0 * (activity == SERVICE) + 0.5 * (activity == OVERHAUL),
        1.0 * (activity == REPAIR) + 0.5 * (activity == OVERHAUL),
        job_left(figures, station, now),
        1.0 * (activity > WAITING and station.job_started == now),
        1.0 * (activity == WORKING),
        1.0 * (activity == BLOCKED),
        1.0 * (station.part != NONE),
        min(2.0, time_worked(station, now) / cycle),
        2 * fill(line, state, s - 1) - 1,
        2 * fill(line, state, s) - 1,
        1.0 * (station.tasks == 0),
        min(3.0, mean_load(line, state, s) / cycle) - 1,
        min(3.0, station.changeover_owed / cycle),
        1.0 * (station.variant == COVER),
        1.0 * (station.variant == QUICK_COVER),
        1.0 * (station.variant == RELIEVE),
    )
    for feature in range(STATION_WIDTH):
        row[s * STATION_WIDTH + feature] = values[feature]


def observe(line: LineArrays, state: State, row: Table) -> None:
    for s in range(len(state.stations)):
        see_station(line, state, s, row)
    floor, start = state.floor, len(state.stations) * STATION_WIDTH
    row[start] = floor.free_crews / line.figures.crews
    row[start + 1] = floor.free_crews == 0
    row[start + 2] = floor.base
    for m in range(len(line.models)):
        row[start + len(LINE_FEATURES) + m] = line.mixes[floor.mix][m]
