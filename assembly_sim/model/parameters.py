"""The records in which the dynamics read a line.

An index is s for a station, m for a machine, c for a component, b for a buffer, j for a job, t for
a task, k for a type of component and p for a part. Buffer s comes after station s.

Policies read the plain figures. Where there is an `actual` one, the dynamics read that: see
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
"""Tasks to a word in a set of tasks: few enough that no word is ever negative."""


class DistributionParameters:
    """A draw is `scale` times a variate of this kind."""

    kind: int
    mean: float
    scale: float
    shape: float
    low: float
    high: float
    mode: float


class StationParameters:
    """A place in the flow. Its machines, and their components, run from `first_` up to `end_`."""

    first_machine: int
    end_machine: int
    first_component: int
    task_time: DistributionParameters
    machines: int
    home_load: float
    """A part's mean time in one of its machines."""
    next: int
    """The station that its buffer supplies, or NONE at the exit. See `topology` for the rest."""
    previous: int
    """Its input on its own branch, or NONE at an entrance."""
    first_feeder: int
    """Its first input from another branch, or NONE unless it is a join."""
    next_feeder: int
    """The input that follows it among those of its next station, or NONE."""
    branch: int
    outlet: int
    """The join that takes in the parts of its branch, or NONE on the main line."""
    to_exit: int
    """The number of stations that its parts have yet to reach."""
    always_visited: bool
    """It joins parts or tests them, so it is never bypassed."""
    setups: int
    """Its row in the line's `setups`, or NONE."""
    reworks: bool
    rework_time: DistributionParameters
    rework_cost: float
    rework_success: float


class BufferParameters:
    places: int
    """0 after the last station, which is never blocked."""


class MachineParameters:
    """What holds a part and works on it."""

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
    """The chance that it spoils a part when new."""
    spoils: bool
    """Whether it ever does."""
    drifts: bool
    """Whether the effects of its wear change between two levels, as with Weibull wear."""
    stops_while_idle: bool
    """One of its stops is on the open clock."""
    long_setup: float
    """One that lasts so long calls for a decision, since a job could run beside it."""


class StopParameters:
    """A kind of short stop, on one machine."""

    between: DistributionParameters
    lasts: DistributionParameters
    on_open_clock: bool


class LifeParameters:
    """Those of a component's figures that say how fast it wears, and what that does."""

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
    """What wears and gets jobs. A machine that never wears has one all the same."""

    station: int
    machine: int
    type: int
    """Shared with the same component on its station's other machines."""
    wears: bool
    weibull: bool
    calendar: bool
    levels: int
    life: float
    """The mean life, also of a Weibull component."""
    shape: float
    scale: float
    tick: float
    """0 where wear is continuous."""
    slowdown: float
    scrap: float
    shock: float
    random_rate: float
    """The rate, on its wear clock, of failures that ignore age."""
    restores: float
    """The share of its wear that a service removes; `repair_restores` is that for a repair."""
    repair_restores: float
    aging: float
    counts_from_service: bool
    """A repair may not renew it, so a rule's interval runs on through repairs."""
    is_fitted: bool
    """Its life comes from records, so tuned rules limit how far its jobs are stretched."""
    remind_after: float
    """With `remind_parts`, how long after a job today's practice calls for a decision."""
    remind_parts: float
    look_after: float
    """With `look_parts`, the same after a job or an inspection."""
    look_parts: float
    spare: int
    """Or NONE."""
    hidden: bool
    """Its level is known only by readings."""
    sense_every: float
    sensor_noise: float
    inspection_noise: float
    uneven: bool
    """Its levels take the times in `stays`, and not equal shares of its life."""
    stretch: float
    """The time on its wear clock that stands for one unit on the real line's; see `coarse`."""
    service: int
    """With the next three, its rows in the table of jobs."""
    repair: int
    overhaul: int
    inspection: int
    actual: LifeParameters
    stays: Annotated[list[float], (np.float64, FINE_LEVELS + 1)]


class FaultParameters:
    """The chance that a job plants a fault, and the fault's mean life on the wear clock."""

    chance: float
    life: float


class JobParameters:
    """Something that a crew can do. Maintenance's action is a job's row; row 0 is to wait."""

    machine: int
    component: int
    kind: int
    """The machine's activity meanwhile."""
    offered: bool
    stops: bool
    """Or else the machine works on, and keeps its own activity."""
    time: DistributionParameters
    cost: float
    """Paid at the start; for a repair, at the failure."""
    fault: FaultParameters
    actual_time: DistributionParameters
    actual_cost: float
    actual_fault: FaultParameters


class SpareParameters:
    stock: int
    lead_time: DistributionParameters
    actual_lead_time: DistributionParameters
    holding: float
    """Of one, for a quantum."""
    first_order: int
    """With `end_order`, its places among the orders that can be open at once."""
    end_order: int


class PracticeParameters:
    """A job of today's practice. It falls due at the first of `every` to `level` to be reached."""

    job: int
    every: float
    after: float
    parts: float
    level: int
    in_window: bool
    required: bool


class SegmentParameters:
    """A stretch of the calendar in which nothing changes. The last four count from its end."""

    length: float
    shift: bool
    open: bool
    window: bool
    crews: int
    cost_factor: float
    window_passed: float
    """How long its window had lasted when the segment began."""
    goes_on: float
    """How long the line stays open, or closed."""
    window_goes_on: float
    to_window: float
    """Until the next one begins."""
    open_to_window: float


class ModelParameters:
    value: float
    tasks: int


class TaskParameters:
    time: float
    away_time: float
    home: int
    first: int
    last: int
    links_from: int
    """`links[links_from:links_to]` are its predecessors and successors. Predecessors are lower."""
    links_to: int


class LineParameters:
    quantum: float
    """In the time unit of the line file."""
    cycle: float
    """The heaviest mean load on a machine, at home."""
    pace: float
    """The least mean time between two parts, given the orders and counting closed hours."""
    best_cycle: float
    """The same on the best balance."""
    work: float
    """A part's mean work content."""
    value: float
    """A part's mean value."""
    review_interval: float
    campaign_length: float
    """0 without campaigns."""
    move_cost: float
    changeover: float
    hold: float
    crews: int
    """The most that are ever on duty."""
    period: float
    """After which the calendar repeats; NEVER without one."""
    order_gap: DistributionParameters
    """Of mean 0 where there is always an order."""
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
    """A line of S stations and M models of up to T tasks. A set of tasks takes W words."""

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
    mixes: Array  # [mixes, M] shares; row 0 is the line's `models`
    mix_yields: Array  # [mixes] how far each mix's value per time lies above the campaigns' mean
    tasks: Rows[Rows[TaskParameters]]  # [M, T] each model's own tasks in precedence order
    links: Rows[int]
    setups: Array  # [stations that have any, M, M] the time from one model to another
    work_by: Array  # [M, S] the home time of the tasks whose home is this station or upstream
    last_chance: Array  # [M, S, W] the tasks of its branch that no later station may do
    plans: Array  # [base, variant, S, M, T] -> station
    offered: Array  # [base, variant, S]
