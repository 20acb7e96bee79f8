"""Telling the short stops of a downtime log from its failures."""

import statistics
from collections import defaultdict

from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.row import Export, Row
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.units import conversion, unit_of

SHORT, LONGEST = 10, 60
"""In minutes."""
FEWEST, WIDEST_GAP = 10, 100
"""Short ones are frequent if a station has so many, on average within so many hours."""


def with_stops(export: Export, stated: float | None) -> list[Row]:
    """The rows, with those failures as short stops that last no longer than `stated` minutes."""
    if not (export.time_unit and unit_of(export.time_unit)):
        return export.rows
    minute, failures = conversion("min", export.time_unit), defaultdict(list)
    for row in export.rows:
        if row.event is Event.FAILURE and row.duration:
            failures[row.station].append(row)
    longest = {
        station: _longest(rows, minute) if stated is None else stated * minute * (1 + 1e-9)
        for station, rows in failures.items()
    }
    if found := {station: time for station, time in longest.items() if time}:
        limits = abridged_list(
            [f"{time / minute:.3g} min at {name or 'the station'}" for name, time in found.items()]
        )
        export.notes.append(
            f"Failures count as short stops up to {limits}. Change that with short_stop=MINUTES."
        )
    return [
        row._replace(event=Event.STOP)
        if row.event is Event.FAILURE and 0 < (row.duration or 0) <= found.get(row.station, 0)
        else row
        for row in export.rows
    ]


def _longest(failures: list[Row], minute: float) -> float:
    """Fifteen times their median takes in the tail of the short ones."""
    short = [row for row in failures if (row.duration or 0) <= SHORT * minute * (1 + 1e-9)]
    times = [row.time for row in short]
    if len(short) < FEWEST or max(times) - min(times) > WIDEST_GAP * 60 * minute * len(short):
        return 0
    median = statistics.median(row.duration or 0 for row in short)
    return min(LONGEST * minute, max(SHORT * minute * (1 + 1e-9), 15 * median))
