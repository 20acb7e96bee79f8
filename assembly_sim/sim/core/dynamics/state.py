"""What is true of a line, the drawn future and the ledger included. Times are in quanta.

Stored states go by these fields' names: to add or rename one, see `io/runs/migrations.py`.
"""

from typing import Annotated, NamedTuple

import numpy as np

from assembly_sim.model.activities import ACTIVITIES
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Batch, Rows, blank
from assembly_sim.sim.core.decisions.known import blank_beliefs


class Stream:
    """A source of random numbers."""

    position: Annotated[int, np.uint64]


class Part:
    model: int
    launched: float
    work_had: float
    """The home time of the operations that it has had."""
    spoiled: bool
    loss: float
    """The share of a lot that is spoiled; see `coarse`."""
    sorted_out: float
    """The share of a lot that has left the line."""
    behind: int
    """The next part in its buffer, or the next unused record."""


class StationLedger:
    moves: int
    """Tasks gained."""


class StationState:
    tasks: int
    """Under the plan, and one more if it is never bypassed."""
    variant: int
    """How the plan treats it: a key of `VARIANTS`, or NORMAL."""
    finished: int
    """Its machines that hold a finished part."""
    ledger: StationLedger


class BufferState:
    parts: int
    backlog: float
    """The work that they lack, against the home plan. Negative if they are ahead."""
    head: int
    tail: int


class MachineLedger:
    time_in: Annotated[list[float], (np.float64, len(ACTIVITIES))]
    operations: int
    spoiled: int
    ideal_time: float
    """The home time of its finished operations."""
    lost: int
    """Parts scrapped because it went down."""
    stops: int
    setups: int
    reworked: int
    rejected: int
    """Parts that it could not mend, and took off the line."""
    rework_cost: float
    watched: float
    """The time that crews have spent on jobs which did not stop it."""


class MachineState:
    activity: int
    since: float
    """When `ledger.time_in` and the two wear clocks were last brought up to date."""
    idle_since: float
    """When it last finished a part, handed one on or came up."""
    part: int
    finished: bool
    spoiling: bool
    ideal_time: float
    work_time: float
    work_left: float
    work_due: float
    """Also when a set-up, a rework, a changeover or a short stop ends."""
    stage: int
    """What an unfinished part is in the middle of: SETUP, WORKING or REWORK."""
    model: int
    """That it is set up for, or NONE."""
    setup_end: float
    """A reading of the line's open time."""
    changeover_owed: float
    stop_left: float
    """Of a short stop that the line's closing has paused."""

    operating_clock: float
    """With `calendar_clock`, which runs whenever it is up, what its components wear by."""
    calendar_clock: float
    operating_alarm: float
    """With `calendar_alarm`, that clock's reading at the next step, shock, reminder or stop."""
    calendar_alarm: float
    remind_count: float
    """The count of operations at the next reminder."""
    wear_due: float
    slowness: float
    """With `spoil_chance`, its `wear_effects`; 0 once wear has changed."""
    spoil_chance: float

    job: int
    """The job under way, or WAIT."""
    job_number: float
    """Of two jobs under way, the one that began later has the higher."""
    job_due: float
    job_access: float
    """The mean time of the access that the job includes."""
    job_left: float
    """Of a job that has lost its crew."""
    job_worked: float
    """The time that a crew had spent on it at `job_resumed`."""
    job_resumed: float
    job_ended: float
    """When its last one did."""

    time_stream: Stream
    scrap_stream: Stream
    access_stream: Stream
    rework_stream: Stream
    ledger: MachineLedger


class StopState:
    at: float
    """A reading of its clock, which is its machine's operating clock or its open clock."""
    stream: Stream


class ComponentLedger:
    failures: int
    step_control: float
    """With the other two, see `controls`."""
    failure_control: float
    job_control: float


class ComponentState:
    """`*_at` and `*_from` are readings of its wear clock, which never goes back."""

    level: int
    shown: int
    """The level that the plant sees: of hidden wear, the nearest to its last reading."""
    level_at_failure: int
    """The level from which it last failed; `shown_at_failure` is the one that the plant saw."""
    shown_at_failure: int
    age_from: float
    service_from: float
    """The end of its last service or overhaul."""
    step_from: float
    step_at: float
    shock_at: float
    random_at: float
    """When it fails whatever its age; with `fault_at`, when a planted fault makes it fail."""
    fault_at: float
    remind_at: float
    sense_at: float
    belief_at: float
    """Up to which its row of `beliefs` has been aged."""
    read_at: float
    """Of its last reading or job; and with `looked_at`, of its last inspection or job."""
    looked_at: float
    wear_rate: float
    services: int
    """Since it was last as new."""
    jobs: int
    """All that it has had."""
    last_job: int
    """The row of its last job or inspection, or WAIT."""
    parts_from: int
    """Its machine's count of operations at its last job, leaving out repairs that do not renew."""
    parts_looked: int
    serviced: float
    """When its last service or overhaul began; and likewise the next two."""
    overhauled: float
    inspected: float
    base_age: float
    """The age that the last job left."""
    life: float
    """Weibull only: the age at which it will fail."""
    wear_key: Stream
    wear_stream: Stream
    shock_stream: Stream
    reading_stream: Stream
    ledger: ComponentLedger


class JobLedger:
    started: int
    surcharge: float
    """What access and windows have added to their cost."""


class JobState:
    """Of a row in the table of jobs."""

    time_stream: Stream
    ledger: JobLedger


class SpareLedger:
    used: int
    ordered: int
    stock_time: float
    """The integral of those on hand, up to `SpareState.counted`."""


class SpareState:
    on_hand: int
    wanted: int
    """By failures whose repair has not begun."""
    counted: float
    stream: Stream
    ledger: SpareLedger


class Delivery:
    """A place for an order of a spare. It is free while `due` is NEVER."""

    ordered: float
    due: float


class LineLedger:
    """Its parts are those of the main line, but for `fed` and `joined`."""

    launched: int
    fed: int
    """Parts that feeders have launched."""
    joined: int
    """Those that a join has taken in."""
    good: int
    spoiled: int
    revenue: float
    lead_time: float
    """Summed over the parts that have left, good or not."""
    part_time: float
    """The integral of work in process, up to `Floor.counted`."""
    decisions: int
    open_time: float
    """With `duty_time`, which is summed over the crews, up to `Floor.hours_counted`."""
    duty_time: float
    orders: int
    lost_orders: int


class Floor:
    """What belongs to no one station."""

    now: float
    stop: float
    """An engine simulates the instants before this one."""
    at_decision: bool
    """The agents are to decide at this instant."""
    crew_sent: bool
    """In the decision under way."""
    review_due: float
    campaign_due: float
    segment: int
    segment_due: float
    """When it ends."""
    closed: bool
    hours_counted: float
    orders: int
    """That wait."""
    order_due: float
    order_left: float
    """The open time until the next, while the line is closed."""
    held_until: float
    delivery_due: float
    mix: int
    mix_since: float
    mix_control: float
    batch_model: int
    batch_left: int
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
    feeder_stream: Stream
    campaign_stream: Stream
    order_stream: Stream
    ledger: LineLedger


class State(NamedTuple):
    """One replication."""

    floor: Floor
    stations: Rows[StationState]
    buffers: Rows[BufferState]
    machines: Rows[MachineState]
    components: Rows[ComponentState]
    jobs: Rows[JobState]
    stops: Rows[StopState]
    spares: Rows[SpareState]
    deliveries: Rows[Delivery]
    beliefs: Rows[Rows[float]]  # [C + 1, hidden levels]; the last row is room to work in
    parts: Rows[Part]
    done: Rows[Rows[int]]  # [parts, W] the tasks that each part has had
    reached: Rows[Rows[float]]  # [C, levels + 1] when each reached each level up to its own
    plan: Rows[Rows[int]]  # [M, T] -> station
    # [M, S + 1, W] Row s + 1 has the tasks that the plan puts at station s or earlier on its
    # branch. Row 0, which is that of NONE, is empty.
    before: Rows[Rows[Rows[int]]]
    loads: Rows[Rows[float]]  # [M, S] under the plan
    ideal_loads: Rows[Rows[float]]  # [M, S] the same, had every task its home time
    draft: Rows[int]  # [T] room to work out a plan
    draft_loads: Rows[float]  # [S]


PART_FIELDS = ("parts", "done")
"""Those with a row for each part."""


def state_bytes(line: LineArrays) -> int:
    """Of one replication, when its buffers are full."""
    return sum(array.nbytes for array in blank_states(line, 1))


def blank_states(line: LineArrays, count: int) -> Batch:
    """Room for a batch of replications, still to be reset."""
    models, stations, words = line.last_chance.shape
    tasks = line.tasks.shape[1]
    places = int(line.buffers["places"].sum()) + len(line.machines) + 1
    return State(
        floor=blank(Floor, count),
        stations=blank(StationState, count, stations),
        buffers=blank(BufferState, count, len(line.buffers)),
        machines=blank(MachineState, count, len(line.machines)),
        components=blank(ComponentState, count, len(line.components)),
        jobs=blank(JobState, count, len(line.jobs)),
        stops=blank(StopState, count, max(1, len(line.stops))),
        spares=blank(SpareState, count, max(1, len(line.spares))),
        deliveries=blank(Delivery, count, line.spares["end_order"].max(initial=1)),
        beliefs=blank_beliefs(line, count),
        parts=blank(Part, count, places),
        done=blank(int, count, places, words),
        reached=blank(float, count, len(line.components), line.components["levels"].max() + 1),
        plan=blank(int, count, models, tasks),
        before=blank(int, count, models, stations + 1, words),
        loads=blank(float, count, models, stations),
        ideal_loads=blank(float, count, models, stations),
        draft=blank(int, count, tasks),
        draft_loads=blank(float, count, stations),
    )


def state_at(batch: Batch, i: int) -> State:
    return State(
        batch.floor[i],
        batch.stations[i],
        batch.buffers[i],
        batch.machines[i],
        batch.components[i],
        batch.jobs[i],
        batch.stops[i],
        batch.spares[i],
        batch.deliveries[i],
        batch.beliefs[i],
        batch.parts[i],
        batch.done[i],
        batch.reached[i],
        batch.plan[i],
        batch.before[i],
        batch.loads[i],
        batch.ideal_loads[i],
        batch.draft[i],
        batch.draft_loads[i],
    )


def open_time(floor: Floor) -> float:
    """For how long the line has been open."""
    return floor.ledger.open_time + (0.0 if floor.closed else floor.now - floor.hours_counted)


def touch(floor: Floor, s: int) -> None:
    """Tell the engine that a station's due times, or what can move there, may have changed."""
    floor.first_touched = min(floor.first_touched, s)
    floor.last_touched = max(floor.last_touched, s)


def clear_touched(state: State) -> None:
    state.floor.first_touched = len(state.stations)
    state.floor.last_touched = NONE
