"""All that a priced rule knows, as a run stores it.

The parameters are those of the line for which the rule was found, in its time unit and its real
parts. The rule therefore decides alike on the coarse line, and learns nothing from a changed one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from assembly_sim.model.records import Array

JOBS = ("service", "repair", "overhaul", "inspection")
"""The kinds of job, in the order of the blocks in the line's table of jobs."""


@dataclass(frozen=True)
class LineTerms:
    """LineTerms hold what the price of a stop needs to know of the line as a whole."""

    value: float
    """The profit that is lost with one part."""
    rate: float
    """The parts that the slowest station can make in one unit of open time."""
    sure_loss: float
    """The share of a stop that is lost however full the buffers are."""
    cushion: float
    """The share of the parts or holes in the buffers that a stop can use."""
    heeds_buffers: bool
    """Whether real fills count. If not, buffers are full before the bottleneck and empty after."""
    backlog: float
    """The orders that may wait, or 0 if the line does not work to orders."""
    demand: float
    """The orders that arrive while the line could make one part, and at most 1."""
    slack: float
    """The logarithm of the capacity that is left idle over the orders that are lost."""


@dataclass(frozen=True)
class StationTerms:
    """StationTerms hold what the price of a stop needs to know of one station."""

    rate: float
    """The parts that the station can make in one unit of open time."""
    weight: float
    """The share of the time for which the station is the bottleneck."""
    places: float
    """The places in the buffer after the station."""
    service_cover_rate: float
    """The parts that the line makes while the station is covered for a planned job, or else 0."""
    service_cover_cost: float
    """The cost of moving tasks to cover the station for a planned job, and of moving them back."""
    repair_cover_rate: float
    repair_cover_cost: float


@dataclass(frozen=True)
class JobTerms:
    """JobTerms hold the cost and the mean time of one kind of job on one type of component."""

    cost: float
    time: float
    spread: float
    """The coefficient of variation of the job's time."""
    access_cost: float
    access_time: float


@dataclass(frozen=True)
class SpareTerms:
    """SpareTerms hold what the price of taking one kind of spare depends on."""

    lead_time: float
    failure_rate: float
    """The rate of failures among the other components that use the spare."""
    loss_rate: float
    """The profit that is lost in each unit of time for which a failure waits for the spare."""
    toll: float
    """What using a spare costs the planned jobs that must then wait."""


@dataclass(frozen=True)
class Market:
    """A Market holds all that the price of a job depends on, besides the state of the line."""

    line: LineTerms
    stations: tuple[StationTerms, ...]
    jobs: tuple[tuple[JobTerms, ...], ...]
    """The terms of each of `JOBS`, for each type of component."""
    spares: tuple[SpareTerms, ...]


@dataclass(frozen=True)
class Phase:
    """A Phase is a stretch of the calendar in which no worth changes with the time."""

    start: float
    occasion: str
    """`due` while the line is open, `in_window`, `in_break`, or empty while no crew is on duty."""


@dataclass(frozen=True)
class Worths:
    """Worths tabulate what one kind of planned job is worth on one type of component."""

    job: str
    usual: float
    """The job's price at an ordinary moment."""
    occasions: dict[str, float]
    """The job's typical price at each occasion that the line offers."""
    reads: Literal["level", "belief", "age"]
    readings: tuple[float, ...]
    """The levels, expected levels or ages between which the worth is interpolated."""
    column_step: float
    """The step between columns: in services had or, for hidden wear, in the belief's deviation."""
    typical_columns: tuple[int, ...]
    """The column in which each reading is mostly met."""
    rows: tuple[str, ...]
    """The table's rows. Each holds a worth for every column and reading, with spaces between."""
    phase_rows: str
    """The number of each phase's row, with spaces between them."""

    def __hash__(self) -> int:
        return hash(self.rows)

    @cached_property
    def values(self) -> Array:
        """The worths as an array of [rows, columns, readings]."""
        numbers = np.array([row.split() for row in self.rows], float)
        return numbers.reshape(len(self.rows), -1, len(self.readings))

    @cached_property
    def row_numbers(self) -> Array:
        """The row of `values` that holds in each phase."""
        return np.array(self.phase_rows.split(), int)


@dataclass(frozen=True)
class Prices:
    """Prices hold the market from which a rule prices jobs, and the tables of their worths."""

    market: Market
    period: float
    """The time after which the phases repeat, or 0 without a calendar."""
    phases: tuple[Phase, ...]
    worths: tuple[tuple[Worths, ...], ...]
    """The tables of each type of component. An inspection comes before the jobs that mend."""

    def __hash__(self) -> int:
        return hash(self.worths)
