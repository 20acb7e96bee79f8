"""The true state of a line, with its drawn future and its ledgers. Times are in quanta.

A field named `*_due` holds the time of an event, or NEVER if none is planned. Stored states go by
these fields' names: to add or rename one, see `io/runs/migrations.py`.
"""

from typing import Annotated, NamedTuple

import numpy as np

from assembly_sim.model.activities import ACTIVITIES
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Batch, Rows, blank
from assembly_sim.sim.core.decisions.known import blank_beliefs


class Stream:
    """A Stream is the position in one sequence of random numbers; see `draws`."""

    position: Annotated[int, np.uint64]


class Part:
    """A Part is the record of one part on the line, or of one lot on the coarse line."""

    model: int
    launched: float
    work_had: float
    """The home time of the operations that the part has had."""
    spoiled: bool
    loss: float
    """The share of a lot that is spoiled; see `coarse`."""
    sorted_out: float
    """The share of a lot that has left the line."""
    behind: int
    """The next part in its buffer, or the next unused record."""


class StationLedger:
    moves: int
    """The number of tasks that have been moved to the station."""


class Card:
    """A Card tells a station when to pass its shared task on, by the parts that wait after it."""

    pass_below: int
    """With fewer parts waiting than this, the station passes the task on."""
    keep_from: int
    """With at least this many, it does the task. In between it goes on as it did last."""
    pace: float
    """On the coarse line, the factor by which sharing changes the station's times. Elsewhere 1."""
    lot_moves: float
    """On the coarse line, the moves that sharing costs the station for each lot. Elsewhere 0."""


class StationState:
    tasks: int
    """The number of its tasks under the plan, plus one if the station is never bypassed."""
    variant: int
    """How the plan treats the station: a key of `VARIANTS`, or NORMAL."""
    finished: int
    """The number of the station's machines that hold a finished part."""
    card: Card
    ledger: StationLedger


class BufferState:
    """A BufferState is a queue of parts, linked from `head` to `tail` by `Part.behind`."""

    parts: int
    backlog: float
    """The work that the waiting parts lack against the home plan; negative if they are ahead."""
    head: int
    tail: int


class MachineLedger:
    """A MachineLedger holds one machine's running totals."""

    time_in: Annotated[list[float], (np.float64, len(ACTIVITIES))]
    operations: int
    spoiled: int
    ideal_time: float
    """The home time of the machine's finished operations."""
    lost: int
    """The parts that were scrapped because the machine went down."""
    stops: int
    setups: int
    reworked: int
    rejected: int
    """The parts that rework could not mend, and that were taken off the line."""
    rework_cost: float
    watched: float
    """The time that crews have spent on jobs which did not stop the machine."""


class MachineState:
    """A MachineState holds one machine's activity, part, wear clocks, job and random streams."""

    activity: int
    since: float
    """When `ledger.time_in` and the two wear clocks were last brought up to date."""
    idle_since: float
    """When the machine last finished a part, handed one on or came up."""
    part: int
    finished: bool
    spoiling: bool
    ideal_time: float
    work_time: float
    work_left: float
    work_due: float
    """When the present operation, set-up, rework, changeover or short stop ends."""
    stage: int
    """What an unfinished part is in the middle of: SETUP, WORKING or REWORK."""
    model: int
    """The model that the machine is set up for, or NONE."""
    setup_end: float
    """The reading of the line's open time at which the set-up ends."""
    changeover_owed: float
    stop_left: float
    """The time left of a short stop that the line's closing has paused."""

    operating_clock: float
    """The wear clock that runs while the machine is WORKING."""
    calendar_clock: float
    """The wear clock that runs whenever the machine is up."""
    operating_alarm: float
    """The reading of `operating_clock` at its next step, shock, reminder or stop."""
    calendar_alarm: float
    """The reading of `calendar_clock` at its next step, shock, reminder or stop."""
    remind_count: float
    """The count of operations at the next reminder."""
    wear_due: float
    slowness: float
    """The time factor from `wear_effects`; 0 if it and `spoil_chance` are out of date."""
    spoil_chance: float

    job: int
    """The job under way, or WAIT."""
    job_number: float
    """The job's rank: of two jobs under way, the one that began later has the higher."""
    job_due: float
    job_access: float
    """The mean time of the access that the job includes."""
    job_left: float
    """The time that the job still needed when it began or last lost its crew."""
    job_worked: float
    """The time that crews had spent on the job at `job_resumed`."""
    job_resumed: float
    job_ended: float
    """When the last job that stopped the machine ended."""

    time_stream: Stream
    scrap_stream: Stream
    access_stream: Stream
    rework_stream: Stream
    ledger: MachineLedger


class StopState:
    """A StopState says when one kind of short stop next comes on one machine."""

    at: float
    """The reading of the machine's operating clock, or of its open clock, at the next stop."""
    stream: Stream


class ComponentLedger:
    """A ComponentLedger holds a component's count of failures and its `control_variates`."""

    failures: int
    step_control: float
    failure_control: float
    job_control: float


class ComponentState:
    """A ComponentState holds one component's wear, its drawn future and its history of jobs.

    Fields named `*_at` and `*_from` are readings of its wear clock, which never goes back. The
    exception is `parts_from`.
    """

    level: int
    shown: int
    """The level that the plant sees: of hidden wear, the nearest to its last reading."""
    level_at_failure: int
    """The level from which the component last failed."""
    shown_at_failure: int
    """The level that the plant saw just before the last failure."""
    age_from: float
    service_from: float
    """The wear clock at the end of the last service or overhaul."""
    step_from: float
    step_at: float
    shock_at: float
    random_at: float
    """The wear clock at the next failure that ignores age."""
    fault_at: float
    """The wear clock at which a planted fault makes the component fail."""
    remind_at: float
    sense_at: float
    belief_at: float
    """The wear clock up to which the component's row of `beliefs` has been aged."""
    read_at: float
    """The wear clock at the last reading or job."""
    looked_at: float
    """The wear clock at the last inspection or job."""
    wear_rate: float
    services: int
    """The number of services since the component was last as new."""
    jobs: int
    """The number of services, overhauls and repairs that the component has had."""
    last_job: int
    """The row of its last job or inspection, or WAIT."""
    parts_from: int
    """Its machine's count of operations at its last job, leaving out repairs that do not renew."""
    parts_looked: int
    serviced: float
    """When the last service or overhaul began."""
    overhauled: float
    """When the last overhaul began."""
    inspected: float
    """When the last inspection began."""
    base_age: float
    """The age that the last job left."""
    life: float
    """The age at which a Weibull component will fail."""
    wear_key: Stream
    wear_stream: Stream
    shock_stream: Stream
    reading_stream: Stream
    ledger: ComponentLedger


class JobLedger:
    started: int
    surcharge: float
    """What access and windows have added to the cost of these jobs."""


class JobState:
    """A JobState holds the random stream and the totals of one row in the table of jobs."""

    time_stream: Stream
    ledger: JobLedger


class SpareLedger:
    used: int
    ordered: int
    stock_time: float
    """The integral over time of the spares on hand, up to `SpareState.counted`."""


class SpareState:
    on_hand: int
    wanted: int
    """The number of spares needed by failures whose repair has not begun."""
    counted: float
    stream: Stream
    ledger: SpareLedger


class Delivery:
    """A Delivery is a place for one order of a spare. It is free while `due` is NEVER."""

    ordered: float
    due: float


class LineLedger:
    """A LineLedger holds the line's totals. Only `fed` and `joined` count feeders' parts."""

    launched: int
    fed: int
    """Parts that feeders have launched."""
    joined: int
    """The feeders' parts that a join has taken in."""
    good: int
    spoiled: int
    revenue: float
    lead_time: float
    """The sum of the lead times of the parts that have left, good or not."""
    part_time: float
    """The integral of work in process, up to `Floor.counted`."""
    decisions: int
    open_time: float
    """The time for which the line has been open, up to `Floor.hours_counted`."""
    duty_time: float
    """The time on duty, summed over the crews, up to `Floor.hours_counted`."""
    orders: int
    lost_orders: int


class Floor:
    """The Floor holds the state that belongs to no one station, such as the time and crews."""

    now: float
    stop: float
    """The time at which the run pauses. An engine simulates only the instants before it."""
    at_decision: bool
    """Whether the agents are to decide at this instant."""
    asker: int
    """The machine that waits to hear whether to do its shared task, or NONE. No part moves until
    it has its answer."""
    crew_sent: bool
    """Whether a job has started in the decision under way."""
    review_due: float
    campaign_due: float
    segment: int
    segment_due: float
    """When the present calendar segment ends."""
    closed: bool
    hours_counted: float
    orders: int
    """The number of orders that wait."""
    order_due: float
    order_left: float
    """The open time until the next order, while the line is closed."""
    held_until: float
    """The time until which the plan may not change."""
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
    """The first of the stations that have changed since the engine last looked."""
    last_touched: int
    """The last of the stations that have changed since the engine last looked, or NONE."""
    model_stream: Stream
    feeder_stream: Stream
    campaign_stream: Stream
    order_stream: Stream
    ledger: LineLedger


class State(NamedTuple):
    """A State holds all that is true of one replication."""

    floor: Floor
    stations: Rows[StationState]
    buffers: Rows[BufferState]
    machines: Rows[MachineState]
    components: Rows[ComponentState]
    jobs: Rows[JobState]
    stops: Rows[StopState]
    spares: Rows[SpareState]
    deliveries: Rows[Delivery]
    beliefs: Rows[Rows[float]]  # [components + 1, hidden levels]; the last row is scratch
    parts: Rows[Part]
    done: Rows[Rows[int]]  # [parts, words] the tasks that each part has had
    reached: Rows[Rows[float]]  # [components, levels + 1] when each level so far was reached
    plan: Rows[Rows[int]]  # [models, tasks] the station of each task
    shared: Rows[Rows[int]]  # [models, stations] the task that each shares with the next, or NONE
    # [models, stations + 1, words] Row s + 1 has the tasks that the plan puts at station s or
    # earlier on its branch. Row 0, which is that of NONE, is empty.
    before: Rows[Rows[Rows[int]]]
    loads: Rows[Rows[float]]  # [models, stations] the time that a part takes under the plan
    ideal_loads: Rows[Rows[float]]  # [models, stations] the loads if every task took its home time
    draft: Rows[int]  # [tasks] scratch for working out one model's plan
    draft_loads: Rows[float]  # [stations] scratch for the loads under `draft`


PART_FIELDS = ("parts", "done")
"""The fields of `State` that have a row for each part."""


def state_bytes(line: LineArrays) -> int:
    """Return the size of one replication's state, with room for full buffers."""
    return sum(array.nbytes for array in blank_states(line, 1))


def blank_states(line: LineArrays, count: int) -> Batch:
    """Return a zeroed batch of `count` states, which are still to be reset."""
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
        shared=blank(int, count, models, stations),
        before=blank(int, count, models, stations + 1, words),
        loads=blank(float, count, models, stations),
        ideal_loads=blank(float, count, models, stations),
        draft=blank(int, count, tasks),
        draft_loads=blank(float, count, stations),
    )


def state_at(batch: Batch, i: int) -> State:
    """Return a view of replication i of a batch."""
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
        batch.shared[i],
        batch.before[i],
        batch.loads[i],
        batch.ideal_loads[i],
        batch.draft[i],
        batch.draft_loads[i],
    )


def open_time(floor: Floor) -> float:
    """Return for how long the line has been open."""
    return floor.ledger.open_time + (0.0 if floor.closed else floor.now - floor.hours_counted)


def waits_for_decision(floor: Floor) -> bool:
    """Return whether the agents are to decide now. A machine that asks is answered first."""
    return floor.at_decision and floor.asker == NONE


def touch(floor: Floor, s: int) -> None:
    """Tell the engine that a station's due times, or what can move there, may have changed."""
    floor.first_touched = min(floor.first_touched, s)
    floor.last_touched = max(floor.last_touched, s)


def clear_touched(state: State) -> None:
    """Record that the engine has dealt with every station that `touch` marked."""
    state.floor.first_touched = len(state.stations)
    state.floor.last_touched = NONE
