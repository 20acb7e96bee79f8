"""What a user's own function sees of a line: only what a plant knows, in the line file's units."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from assembly_sim.dynamics.activity import run_now
from assembly_sim.dynamics.state import ACTIVITIES, WAITING, State
from assembly_sim.engines.engine import Engine
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table, blank
from assembly_sim.line.spec import Line
from assembly_sim.line.variants import BALANCE, NORMAL, VARIANTS

TREATMENTS = {NORMAL: "normal"} | {number: variant.name for number, variant in VARIANTS.items()}


class StationView(NamedTuple):
    """A station and the buffer after it."""

    name: str
    status: str
    """working, starved, blocked, bypassed, changeover, waiting_for_crew (it has failed), service,
    repair or overhaul."""
    plan: str
    """How the plan treats it: normal, or the verb of a reassignment action such as cover."""
    level: int
    """0 when new; `failure_level` when failed."""
    age: float
    """Time on its wear clock since its last job."""
    services: int
    """Since it was last as new."""
    time_in_job: float
    buffer: int
    """Parts waiting after it."""
    buffer_places: int
    failure_level: int


class LineView(NamedTuple):
    """A line at a decision."""

    time: float
    free_crews: int
    plan: str
    """home or balance: the plan that covers and reliefs start from."""
    mix: dict[str, float]
    """Each model's share of the parts now launched."""
    stations: tuple[StationView, ...]
    legal: tuple[str, ...]
    """The actions that the function may return."""


class _LineReading:
    time: float
    free_crews: int
    base: int
    mix: int


class _StationReading:
    activity: int
    variant: int
    level: int
    age: float
    services: int
    time_in_job: float
    buffer: int
    buffer_places: int
    failure_level: int


def line_views(
    spec: Line, engine: Engine, which: Table, actions: tuple[str, ...], legal: Table
) -> Iterator[LineView]:
    """The views of the replications `which`. `legal` masks `actions`, for the whole batch."""
    lines = blank(_LineReading, engine.count)
    stations = blank(_StationReading, engine.count, len(spec.stations))
    engine.each(_read, lines, stations)
    names = [station.name for station in spec.stations]
    readings = zip(*(array[which].tolist() for array in (lines, stations, legal)), strict=True)
    mixes = engine.line.mixes.tolist()
    for (time, free_crews, base, mix), rows, mask in readings:
        yield LineView(
            time,
            free_crews,
            "balance" if base == BALANCE else "home",
            dict(zip(spec.models, mixes[mix], strict=True)),
            tuple(map(_station_view, names, rows)),
            tuple(compress(actions, mask)),
        )


def _station_view(name: str, reading: tuple) -> StationView:
    activity, variant, *figures = reading
    return StationView(name, ACTIVITIES[activity], TREATMENTS[variant], *figures)


def _read(line: LineArrays, state: State, i: int, lines: Table, stations: Table) -> None:
    floor, quantum, whole = state.floor, line.figures.quantum, lines[i]
    whole["time"] = floor.now * quantum
    whole["free_crews"], whole["base"], whole["mix"] = floor.free_crews, floor.base, floor.mix
    for s in range(len(state.stations)):
        figures, station, reading = line.stations[s], state.stations[s], stations[i, s]
        reading["activity"], reading["variant"] = station.activity, station.variant
        reading["level"], reading["failure_level"] = station.level, figures.levels
        reading["age"] = (run_now(figures, station, floor.now) - station.age_from) * quantum
        reading["services"] = station.services
        if station.activity > WAITING:
            reading["time_in_job"] = (floor.now - station.job_started) * quantum
        reading["buffer"], reading["buffer_places"] = station.queue, figures.buffer
