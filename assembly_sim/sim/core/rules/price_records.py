"""`Prices` in the form that both engines read, with room for them to work in."""

from dataclasses import astuple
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

BINS, BINS_TO_DEAREST = 32, 24
"""A pilot counts prices in bins that are even in their square root."""


class PhaseParameters:
    start: float
    """With `period` and `slot`, in quanta."""
    period: float
    slot: float
    """A pilot notes the best price in each stretch of this length,"""
    group: int
    """and pools the phases of one group."""


class TableParameters:
    """Where one `Worths` lies in the flat arrays."""

    block: int
    """Its job's place in `JOBS`."""
    usual: float
    first_reading: int
    readings: int
    column_step: float
    columns: int
    first_phase: int


class PriceArrays(NamedTuple):
    line: Rows[LineTerms]  # one row
    stations: Rows[StationTerms]
    jobs: Rows[Rows[JobTerms]]  # [K, JOBS]
    spares: Rows[SpareTerms]
    phases: Rows[PhaseParameters]
    tables: Rows[TableParameters]
    first_table: Rows[int]  # [K + 1]
    numbers: Rows[float]  # the readings and the worths of all tables
    rows: Rows[int]  # for each table and phase, where its worths begin in `numbers`


class Survey:
    """What the prices of one decision share, for one station."""

    parts: float
    """With `holes`, in its own buffer and in all those on the way from it to the exit."""
    holes: float
    up: int
    """Its machines that are."""
    back: float
    """The open time until the first of the others is up again."""
    stop: int
    """The station whose stop takes most from this one, were this one the bottleneck."""
    stop_share: float
    stop_time: float
    stop_cushion: float


class JobTally:
    """What a pilot has seen of the price of one row in the table of jobs."""

    dearest: float
    """About the highest that the price can be."""
    best: float
    """In the present slot."""
    closed: bool
    """Its component has had a job in this slot, so later prices do not count."""
    total: float
    """With `count`, of a repair's price in each open slot."""
    count: float


class PriceCounts:
    counts: Annotated[list[float], (np.float64, BINS + 1)]
    """Of slots by their best price. The last is of those in which the job was not possible."""
    totals: Annotated[list[float], (np.float64, BINS + 1)]


class LineTally:
    """What a pilot has seen of one replication. Times are open times, in quanta."""

    slot: float
    group: int
    now: float
    is_open: bool
    waiting: int
    """Machines that wait for a crew which is on duty."""
    has_orders: bool
    time: float
    waited: float
    without_orders: float
    bid_share: float
    """See `Beliefs`."""


def price_arrays(line: LineArrays, prices: Prices | None) -> PriceArrays:
    """Without prices the arrays are blank, and of the same types."""
    market, worths = (prices.market, prices.worths) if prices else (None, ())
    tables = [one for own in worths for one in own]
    parameters = blank(TableParameters, len(tables))
    numbers: list[Array] = [np.zeros(0)]
    rows: list[Array] = [np.zeros(0, np.int64)]
    used = 0
    for number, (record, one) in enumerate(zip(parameters, tables, strict=True)):
        set_fields(record, block=JOBS.index(one.job), usual=one.usual, first_reading=used)
        set_fields(record, readings=len(one.readings), columns=one.values.shape[1])
        set_fields(record, column_step=one.column_step, first_phase=number * len(one.row_numbers))
        rows.append(used + len(one.readings) + one.row_numbers * one.values[0].size)
        numbers += [np.array(one.readings, float), one.values.ravel()]
        used += len(one.readings) + one.values.size
    jobs = [one for own in market.jobs for one in own] if market else []
    arrays: Any = (
        _records(LineTerms, [market.line] if market else []),
        _records(StationTerms, market.stations if market else []),
        _records(JobTerms, jobs).reshape(-1, len(JOBS)),
        _records(SpareTerms, market.spares if market else []),
        _phases(line, prices),
        parameters,
        np.cumsum([0, *map(len, worths)]),
        np.concatenate(numbers),
        np.concatenate(rows),
    )
    return PriceArrays(*arrays)


def _records(kind: Any, terms: Any) -> Array:
    return np.array([astuple(one) for one in terms], dtype_of(kind))


def _phases(line: LineArrays, prices: Prices | None) -> Array:
    phases = blank(PhaseParameters, len(prices.phases) if prices else 0)
    if prices:
        period, own = prices.period / line.parameters.quantum or NEVER, line.parameters.period
        starts = np.array([one.start for one in prices.phases]) / line.parameters.quantum
        period = own if np.isclose(period, own, rtol=1e-9) else period
        set_fields(phases, start=np.floor(starts * (1 - 1e-12)), period=period)
    return phases
