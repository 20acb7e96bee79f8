"""When the jobs of a log began and ended."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.row import Export, Row
from assembly_sim.calibration.logs.stops import with_stops
from assembly_sim.io.tables.table import abridged_list

WHOLE_MACHINE = ("all", "*", "alle")


def jobs_of(export: Export, short_stop: float | None = None) -> list[Row]:
    """The rows of a log, with their ends, and with short stops told from failures."""
    return with_ends(with_stops(export, short_stop), export)


def with_ends(rows: list[Row], export: Export) -> list[Row]:
    """By dates, a job ends after its duration, or else after the mean of its kind."""
    if all(row.end and row.duration and _is_late(row, row.duration) for row in rows):
        return rows
    known = defaultdict[tuple[str | None, Event], list[float]](list)
    for row in rows if export.dated else ():
        if row.duration is not None:
            known[row.station, row.event].append(row.duration)
            known[None, row.event].append(row.duration)
    means, ended, filled = {key: fmean(own) for key, own in known.items()}, [], []
    for row in rows if means else ():
        if (time := row.duration) is None:
            time = means.get((row.station, row.event), means.get((None, row.event), 0.0))
            filled += [row.number] if time else []
        ended.append(row if _is_late(row, time) else row._replace(end=row.time + time))
    if filled:
        export.warnings.append(
            f"{len(filled):,} job(s) have no duration, so the mean of their kind is put in: row "
            f"{abridged_list(filled)}."
        )
    return ended or rows


def _is_late(row: Row, time: float) -> bool:
    return row.end is not None and row.end >= row.time + time * (1 - 1e-8)


def for_each_component(rows: list[Row]) -> Iterator[Row]:
    """A job on `all` is one on each component that the log shows of its station. They share
    its duration and its cost.
    """
    if not any(part.casefold() in WHOLE_MACHINE for part in {row.component for row in rows}):
        yield from rows
        return
    parts = defaultdict[str, dict[str, None]](dict)
    for row in rows:
        if row.component.casefold() not in WHOLE_MACHINE:
            parts[row.station][row.component] = None
            yield row
    for row in (row for row in rows if row.component.casefold() in WHOLE_MACHINE):
        own = parts[row.station] or [row.component]
        time, cost = (value and value / len(own) for value in (row.duration, row.cost))
        yield from (row._replace(component=part, duration=time, cost=cost) for part in own)
