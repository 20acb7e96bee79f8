"""Everything that changes on a line, the ledger included. Times are in quanta."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table, blank

ACTIVITIES = (
    "working",
    "starved",
    "blocked",
    "bypassed",
    "changeover",
    "waiting_for_crew",
    "service",
    "repair",
    "overhaul",
)
WORKING, STARVED, BLOCKED, BYPASSED, CHANGEOVER, WAITING, SERVICE, REPAIR, OVERHAUL = range(9)
"""A station is down from WAITING on."""
NEVER = math.inf
NONE = -1


class Stream:
    """A source of random numbers."""

    position: Annotated[int, np.uint64]


class Part:
    model: int
    launched: float
    work_had: float
    """The home time of the operations that it has had."""
    spoiled: bool
    behind: int
    """The next part in its buffer, or the next unused record."""


class StationLedger:
    time_in: Annotated[list[float], (np.float64, len(ACTIVITIES))]
    operations: int
    spoiled: int
    ideal_time: float
    """The home time of its finished operations."""
    failures: int
    services: int
    repairs: int
    overhauls: int
    lost: int
    """Parts scrapped because it stopped."""
    moves: int
    """Tasks gained."""
    step_luck: float
    """With the other two, see `luck`."""
    failure_luck: float
    job_luck: float


class StationState:
    activity: int
    since: float
    """When `ledger.time_in` and `run` were last brought up to date."""
    part: int
    finished: bool
    spoiling: bool
    ideal_time: float
    work_time: float
    work_left: float
    work_due: float
    changeover_owed: float

    queue: int
    """Parts in the buffer after it."""
    backlog: float
    """The work that those parts lack, against the home plan. Negative if they are ahead."""
    head: int
    tail: int

    level: int
    run: float
    """Time on its wear clock, which never goes back. `*_at` and `*_from` are readings of it."""
    age_from: float
    step_from: float
    step_at: float
    shock_at: float
    wear_due: float
    wear_rate: float
    services: int
    """Since it was last as new."""
    base_age: float
    """Weibull only: the age that the last job left."""
    life: float
    """Weibull only: the age at which it will fail."""
    job_started: float
    job_due: float

    tasks: int
    variant: int
    """How the plan treats it: a key of `plans.VARIANTS`, or NORMAL."""

    wear_key: Stream
    wear_stream: Stream
    shock_stream: Stream
    time_stream: Stream
    scrap_stream: Stream
    service_stream: Stream
    repair_stream: Stream
    overhaul_stream: Stream
    ledger: StationLedger


class LineLedger:
    launched: int
    good: int
    spoiled: int
    revenue: float
    lead_time: float
    """Summed over the parts that have left, good or not."""
    part_time: float
    """The integral of work in process, up to `Floor.counted`."""
    decisions: int


class Floor:
    """What belongs to no one station."""

    now: float
    stop: float
    """An engine simulates the instants before this one."""
    asking: bool
    """The agents are to decide at this instant."""
    job_started: bool
    review_due: float
    campaign_due: float
    mix: int
    mix_since: float
    mix_luck: float
    base: int
    free_crews: int
    in_process: int
    work_in_process: float
    counted: float
    unused_part: int
    parts_used: int
    first_touched: int
    """With `last_touched`, the stations that have changed since the engine last looked."""
    last_touched: int
    model_stream: Stream
    campaign_stream: Stream
    ledger: LineLedger


class State(NamedTuple):
    """One replication. A batch has the same fields, each with a leading axis."""

    floor: Floor
    stations: Table  # [S] StationState
    reached: Table  # [S, levels + 1] when the station reached each level up to its own
    parts: Table  # [P] Part
    done: Table  # [P, W] the tasks that each part has had
    plan: Table  # [M, T] -> station
    before: Table  # [M, S + 1, W] the tasks that the plan puts before each station
    loads: Table  # [M, S] under the plan
    ideal_loads: Table  # [M, S] the same, had every task its home time
    draft: Table  # [T] room to work out a plan
    draft_loads: Table  # [S]


def blank_states(line: LineArrays, count: int) -> State:
    """Room for a batch of replications, still to be reset."""
    models, stations, words = line.last_chance.shape
    tasks = line.tasks.shape[1]
    places = int(line.stations["buffer"].sum()) + stations + 1
    return State(
        floor=blank(Floor, count),
        stations=blank(StationState, count, stations),
        reached=blank(float, count, stations, line.stations["levels"].max() + 1),
        parts=blank(Part, count, places),
        done=blank(int, count, places, words),
        plan=blank(int, count, models, tasks),
        before=blank(int, count, models, stations + 1, words),
        loads=blank(float, count, models, stations),
        ideal_loads=blank(float, count, models, stations),
        draft=blank(int, count, tasks),
        draft_loads=blank(float, count, stations),
    )


def without_unused_parts(batch: Any) -> State:
    """A view of a batch that leaves out the room for parts that no replication has needed."""
    used = batch.floor["parts_used"].max()
    return batch._replace(parts=batch.parts[:, :used], done=batch.done[:, :used])


def copy_states(source: Any, target: Any) -> None:
    """Copy a batch, which may lack its unused parts, into a whole one."""
    for saved, array in zip(source, target, strict=True):
        array[tuple(map(slice, saved.shape))] = saved


def is_down(station: StationState) -> bool:
    return station.activity >= WAITING


def touch(floor: Floor, s: int) -> None:
    """Tell the engine that a station's due times, or what can move there, may have changed."""
    floor.first_touched = min(floor.first_touched, s)
    floor.last_touched = max(floor.last_touched, s)


def untouch(state: State) -> None:
    state.floor.first_touched = len(state.stations)
    state.floor.last_touched = NONE
