"""`Prices` in the form that both engines read, with the records of surveys and pilots."""

from dataclasses import astuple
from itertools import chain
from typing import Annotated, Any, NamedTuple

import numpy as np

from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Array, Rows, blank, dtype_of, set_fields
from assembly_sim.sim.core.rules.price_tables import (
    JOBS,
    JobTerms,
    LineTerms,
    Prices,
    SpareTerms,
    StationTerms,
)

BINS = 32
"""The number of bins in which a pilot counts prices. They are even in the price's square root."""
BINS_TO_DEAREST = 24
"""The number of bins that lie below a job's `dearest` price."""


class PhaseParameters:
    """PhaseParameters place a phase in the calendar. Times are in quanta."""

    start: float
    period: float
    slot: float
    """The length of the stretches in each of which a pilot notes the best price."""
    group: int
    """The group of like phases whose prices a pilot pools."""


class TableParameters:
    """TableParameters say where one table of `Worths` lies in the flat arrays."""

    block: int
    """The place of the table's job in `JOBS`."""
    usual: float
    first_reading: int
    readings: int
    column_step: float
    columns: int
    first_phase: int


class PriceArrays(NamedTuple):
    """PriceArrays hold a rule's `Prices` as flat arrays."""

    line: Rows[LineTerms]  # one row
    stations: Rows[StationTerms]
    jobs: Rows[Rows[JobTerms]]  # [types of component, JOBS]
    spares: Rows[SpareTerms]
    phases: Rows[PhaseParameters]
    tables: Rows[TableParameters]
    first_table: Rows[int]  # [types of component + 1] where each type's tables begin
    numbers: Rows[float]  # the readings and the worths of all tables
    rows: Rows[int]  # for each table and phase, where its worths begin in `numbers`


class Survey:
    """A Survey holds the state of one station, as all the prices of one decision need it."""

    parts: float
    """The parts in the station's buffer, and in all buffers on the way from it to the exit."""
    holes: float
    """The free places in the station's buffer, and in all buffers on the way to the exit."""
    up: int
    """The number of the station's machines that are up."""
    back: float
    """The open time until the first of the station's machines that are down is up again."""
    stop: int
    """The station whose stop would take most from this one as the bottleneck, or NONE."""
    stop_share: float
    """The share of this station's rate that the worst stop takes away."""
    stop_time: float
    stop_cushion: float


class JobTally:
    """A JobTally holds what a pilot has seen of the price of one row in the table of jobs."""

    dearest: float
    """About the highest that the job's price can be."""
    best: float
    """The job's lowest price in the present slot, or NEVER."""
    closed: bool
    """Whether the component has had a job in this slot, so that later prices do not count."""
    total: float
    """The sum of a repair's prices over `count` open slots."""
    count: float


class PriceCounts:
    """PriceCounts are a pilot's histogram of one job's best price in each slot."""

    counts: Annotated[list[float], (np.float64, BINS + 1)]
    """The slots in each bin. The last bin has those in which the job was not possible."""
    totals: Annotated[list[float], (np.float64, BINS + 1)]
    """The sum of the prices in each bin."""


class LineTally:
    """A LineTally holds what a pilot has seen of one replication.

    The fields up to `has_orders` describe the last decision. `time`, `waited` and `without_orders`
    are sums of open time, in quanta.
    """

    slot: float
    group: int
    now: float
    is_open: bool
    waiting: int
    """The number of machines that wait for a crew which is on duty."""
    has_orders: bool
    time: float
    waited: float
    without_orders: float
    bid_share: float
    """The share of a rival's bid that a job expects to pay; see `PricingAssumptions`."""


def price_arrays(line: LineArrays, prices: Prices | None) -> PriceArrays:
    """Return the prices as flat arrays. Without prices the arrays are empty, of the same types."""
    market, worths = (prices.market, prices.worths) if prices else (None, ())
    tables = list(chain.from_iterable(worths))
    records = blank(TableParameters, len(tables))
    numbers: list[Array] = [np.zeros(0)]
    rows: list[Array] = [np.zeros(0, np.int64)]
    start = 0
    for t, (record, table) in enumerate(zip(records, tables, strict=True)):
        set_fields(record, block=JOBS.index(table.job), usual=table.usual, first_reading=start)
        set_fields(record, readings=len(table.readings), columns=table.values.shape[1])
        set_fields(record, column_step=table.column_step, first_phase=t * len(table.row_numbers))
        rows.append(start + len(table.readings) + table.row_numbers * table.values[0].size)
        numbers += [np.array(table.readings, float), table.values.ravel()]
        start += len(table.readings) + table.values.size
    jobs = chain.from_iterable(market.jobs if market else [])
    arrays: Any = (
        _as_records(LineTerms, [market.line] if market else []),
        _as_records(StationTerms, market.stations if market else []),
        _as_records(JobTerms, jobs).reshape(-1, len(JOBS)),
        _as_records(SpareTerms, market.spares if market else []),
        _phase_records(line, prices),
        records,
        np.cumsum([0, *map(len, worths)]),
        np.concatenate(numbers),
        np.concatenate(rows),
    )
    return PriceArrays(*arrays)


def _as_records(kind: Any, instances: Any) -> Array:
    """Return instances of the dataclass `kind` as a structured array."""
    return np.array([astuple(instance) for instance in instances], dtype_of(kind))


def _phase_records(line: LineArrays, prices: Prices | None) -> Array:
    """Return the `PhaseParameters` of each phase, with only the start and the period filled in."""
    phases = blank(PhaseParameters, len(prices.phases) if prices else 0)
    if prices:
        # Rounding must neither shift the period nor start a phase after its calendar segment.
        period = prices.period / line.parameters.quantum or NEVER
        if np.isclose(period, line.parameters.period, rtol=1e-9):
            period = line.parameters.period
        starts = np.array([phase.start for phase in prices.phases]) / line.parameters.quantum
        set_fields(phases, start=np.floor(starts * (1 - 1e-12)), period=period)
    return phases
