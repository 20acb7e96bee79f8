"""The records in which the dynamics read a line.

An index is s for a station, m for a machine, c for a component, b for a buffer, j for a job, t for
a task, k for a type of component and p for a part. Buffer s comes after station s.

Policies read the plain parameters. Where there is an `actual` one, the dynamics read that: see
`model/actual.py`.

Times are whole numbers of a *quantum*, about a millionth of a cycle, held in floats. Their sums
are exact, so a tie stays a tie and the time unit of the line file changes nothing.
"""

import math
from typing import Annotated, NamedTuple, get_args

import numpy as np

from assembly_sim.model.limits import FINE_LEVELS
from assembly_sim.model.records import Array, Rows
from assembly_sim.model.values import DistributionName

DISTRIBUTIONS = get_args(DistributionName)
CONSTANT, EXPONENTIAL, LOGNORMAL, GAMMA, WEIBULL, UNIFORM, TRIANGULAR, INTEGERS, GEOMETRIC = range(
    len(DISTRIBUTIONS)
)
NEVER = math.inf
NONE = -1
WORD = 62
"""The number of tasks to a word in a set of tasks: few enough that no word is ever negative."""


class DistributionParameters:
    """This record describes a random time: a draw is `scale` times a variate of its `kind`."""

    kind: int
    mean: float
    scale: float
    shape: float
    low: float
    high: float
    mode: float


class StationParameters:
    """This record describes a station, which is a place in the flow.

    Its machines are those from `first_machine` up to `end_machine`, and their components start at
    `first_component`. `topology` explains branches, feeders and joins.
    """

    first_machine: int
    end_machine: int
    first_component: int
    task_time: DistributionParameters
    machines: int
    home_load: float
    """A part's mean time in one of the station's machines, with every task at home."""
    next: int
    """The station that this station's buffer supplies, or NONE at the exit."""
    previous: int
    """The station's input on its own branch, or NONE at an entrance."""
    first_feeder: int
    """The station's first input from another branch, or NONE unless it is a join."""
    next_feeder: int
    """The input that follows this station among the inputs of its `next`, or NONE."""
    branch: int
    outlet: int
    """The join that takes in the parts of the station's branch, or NONE on the main line."""
    to_exit: int
    """The number of stations that this station's parts have yet to reach."""
    always_visited: bool
    """Whether the station joins parts or tests them, so that it is never bypassed."""
    setups: int
    """The station's row in the line's `setups`, or NONE."""
    reworks: bool
    rework_time: DistributionParameters
    rework_cost: float
    rework_success: float


class BufferParameters:
    """This record describes the buffer after a station."""

    places: int
    """The parts that the buffer can hold; 0 after the last station, which is never blocked."""


class MachineParameters:
    """This record describes a machine, which holds a part and works on it."""

    station: int
    first_component: int
    end_component: int
    first_stop: int
    end_stop: int
    access: DistributionParameters
    access_cost: float
    actual_access: DistributionParameters
    actual_access_cost: float
    waste: float
    """The chance that the machine spoils a part when it is new."""
    spoils: bool
    """Whether the machine ever spoils a part, new or worn."""
    drifts: bool
    """Whether the effects of the machine's wear change between two levels, as with Weibull wear."""
    stops_while_idle: bool
    """Whether one of the machine's short stops is on the open clock."""
    long_setup: float
    """The length from which a set-up calls for a decision, since a job could run beside it."""


class StopParameters:
    """This record describes a kind of short stop, on one machine."""

    between: DistributionParameters
    lasts: DistributionParameters
    on_open_clock: bool


class LifeParameters:
    """This record holds the `ComponentParameters` that set how fast wear comes and what it does."""

    wears: bool
    weibull: bool
    levels: int
    life: float
    shape: float
    scale: float
    slowdown: float
    scrap: float
    shock: float
    random_rate: float
    repair_restores: float
    uneven: bool
    stays: Annotated[list[float], (np.float64, FINE_LEVELS + 1)]


class ComponentParameters:
    """This record describes a component, which wears and gets jobs.

    A machine that never wears has one all the same.
    """

    station: int
    machine: int
    type: int
    """The number that the component shares with the same one on its station's other machines."""
    wears: bool
    weibull: bool
    calendar: bool
    levels: int
    life: float
    """The mean life, also of a Weibull component."""
    shape: float
    scale: float
    tick: float
    """The step of time in which wear advances, or 0 where wear is continuous."""
    slowdown: float
    scrap: float
    shock: float
    random_rate: float
    """The rate, on its wear clock, of failures that ignore age."""
    restores: float
    """The share of the wear that a service removes."""
    repair_restores: float
    """The share of the wear that a repair removes."""
    aging: float
    counts_from_service: bool
    """Whether a repair may not renew the component, so a rule's interval runs on through it."""
    is_fitted: bool
    """Whether the life comes from records, so tuned rules limit how far its jobs are stretched."""
    remind_after: float
    """The time on the wear clock after a job at which today's practice calls for a decision."""
    remind_parts: float
    """The parts after a job at which today's practice calls for a decision."""
    look_after: float
    """The time on the wear clock after a job or inspection at which an inspection falls due."""
    look_parts: float
    """The parts after a job or an inspection at which the practice's inspection falls due."""
    spare: int
    """The component's row in the line's `spares`, or NONE."""
    hidden: bool
    """Whether the component's level is known only by readings."""
    sense_every: float
    sensor_noise: float
    inspection_noise: float
    uneven: bool
    """Whether the levels take the times in `stays`, and not equal shares of the life."""
    stretch: float
    """The time on the wear clock that stands for one unit on the real line's; see `coarse`."""
    service: int
    """The row of the service in the table of jobs, as are `repair`, `overhaul`, `inspection`."""
    repair: int
    overhaul: int
    inspection: int
    actual: LifeParameters
    stays: Annotated[list[float], (np.float64, FINE_LEVELS + 1)]


class FaultParameters:
    """This record describes the fault that a job may plant. `life` is a mean on the wear clock."""

    chance: float
    life: float


class JobParameters:
    """This record describes a job, which is something that a crew can do.

    Maintenance's action is a job's row, and row 0 is to wait.
    """

    machine: int
    component: int
    kind: int
    """The machine's activity during the job."""
    offered: bool
    stops: bool
    """Whether the job stops the machine. If not, the machine works on and keeps its activity."""
    time: DistributionParameters
    cost: float
    """The cost that is paid at the job's start; for a repair, at the failure."""
    fault: FaultParameters
    actual_time: DistributionParameters
    actual_cost: float
    actual_fault: FaultParameters


class SpareParameters:
    """This record describes a kind of spare part: its stock, and how that is replenished."""

    stock: int
    lead_time: DistributionParameters
    actual_lead_time: DistributionParameters
    holding: float
    """The cost of holding one spare for one quantum."""
    first_order: int
    """The first of this spare's places, up to `end_order`, among the orders that can be open."""
    end_order: int


class PracticeParameters:
    """This record describes a job of today's practice.

    The job falls due at the first of `every`, `after`, `parts` and `level` to be reached.
    """

    job: int
    every: float
    after: float
    parts: float
    level: int
    in_window: bool
    required: bool


class SegmentParameters:
    """This record describes a calendar segment: a stretch of time in which nothing changes."""

    length: float
    shift: bool
    open: bool
    window: bool
    crews: int
    cost_factor: float
    window_passed: float
    """How long the segment's window had lasted when the segment began."""
    goes_on: float
    """How long the line stays open, or closed, after the segment's end."""
    window_goes_on: float
    """How long the segment's window lasts after the segment's end."""
    to_window: float
    """The time from the segment's end until the next window begins."""
    open_to_window: float
    """The open time from the segment's end until the next window begins."""


class ModelParameters:
    """This record holds the value of a part of one model, and the number of its tasks."""

    value: float
    tasks: int


class TaskParameters:
    """This record describes one model's task: its times, and the stations that may do it."""

    time: float
    away_time: float
    home: int
    first: int
    last: int
    links_from: int
    """`links[links_from:links_to]` are the task's predecessors (lower numbers) and successors."""
    links_to: int


class LineParameters:
    """This record holds the parameters of the line as a whole."""

    quantum: float
    """The length of a quantum, in the time unit of the line file."""
    cycle: float
    """The heaviest mean load on a machine, at home."""
    pace: float
    """The least mean time between two parts, given the orders and counting closed hours."""
    best_cycle: float
    """The heaviest mean load on a machine, at home or on the best balance, whichever is less."""
    work: float
    """A part's mean work content."""
    value: float
    """A part's mean value."""
    review_interval: float
    campaign_length: float
    """The mean length of a campaign, or 0 without campaigns."""
    move_cost: float
    changeover: float
    hold: float
    crews: int
    """The most crews that are ever on duty."""
    period: float
    """The time after which the calendar repeats, or NEVER without a calendar."""
    order_gap: DistributionParameters
    """The time between two orders. Its mean is 0 where there is always an order."""
    backlog: int
    pallets: int
    batch: int
    lot: int
    """The real parts that one part stands for; see `coarse`."""
    scrap_interrupted: bool
    can_reassign: bool
    """Whether any task may go to more than one station."""
    has_joins: bool
    has_rework: bool
    has_balance: bool
    has_overhaul: bool
    has_inspection: bool
    has_hidden: bool


class LineArrays(NamedTuple):
    """LineArrays holds all the fixed parameters of a line, as the dynamics read them."""

    parameters: LineParameters
    stations: Rows[StationParameters]
    buffers: Rows[BufferParameters]
    machines: Rows[MachineParameters]
    components: Rows[ComponentParameters]
    jobs: Rows[JobParameters]
    stops: Rows[StopParameters]
    segments: Rows[SegmentParameters]
    practice: Rows[PracticeParameters]
    spares: Rows[SpareParameters]
    models: Rows[ModelParameters]
    mixes: Array
    """The shares of the models, as [mixes, models]. Row 0 is the line's `models`."""
    mix_yields: Array
    """How far each mix's value per time lies above the campaigns' mean."""
    tasks: Rows[Rows[TaskParameters]]
    """Each model's own tasks in precedence order, as [models, tasks]."""
    links: Rows[int]
    setups: Array
    """The set-up times, as [stations that have any, from model, to model]."""
    work_by: Array
    """The home time of the tasks at home in a station or upstream, as [models, stations]."""
    last_chance: Array
    """The tasks of a station's branch that no later one may do, as [models, stations, words]."""
    plans: Array
    """Each task's station, as [bases, variants, lightened stations, models, tasks]."""
    offered: Array
    """Whether a plan is on offer, as [bases, variants, lightened stations]."""
