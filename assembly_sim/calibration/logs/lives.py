"""A plant's records as lives: from a table of lifetimes, or from a maintenance log."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from statistics import fmean
from typing import Literal, NamedTuple, Self

from assembly_sim.calibration.logs.ages import Clock, Life, Timeline, Watch, course_of, in_order
from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.job_times import for_each_component, jobs_of
from assembly_sim.calibration.logs.options import Kind
from assembly_sim.calibration.logs.row import Export, Row, by_owner
from assembly_sim.calibration.logs.silences import about_silences, silence_of
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import refusal

Owner = tuple[str, str]
"""A station and a component. Each is empty if the table has no column for it."""
FEWEST_FOR_A_SPAN = 10
"""Rows, to tell that the last one lies far beyond the others."""


@dataclass
class History:
    """One owner's lives, and the durations and costs of its jobs."""

    lives: list[Life] = field(default_factory=list)
    repairs: list[float] = field(default_factory=list)
    services: list[float] = field(default_factory=list)
    overhauls: list[float] = field(default_factory=list)
    repair_costs: list[float] = field(default_factory=list)
    service_costs: list[float] = field(default_factory=list)
    overhaul_costs: list[float] = field(default_factory=list)
    openings: list[Life] = field(default_factory=list, compare=False)
    """From the start of a dated log to the first failure or to its end, at an unknown age."""
    events: list[Event] = field(default_factory=list, compare=False)
    """Of each job."""
    silences: list[float] = field(default_factory=list, compare=False)
    """For each machine, the time at the log's end for which it was no longer watched."""
    timelines: list[Timeline] = field(default_factory=list, compare=False)
    """For each machine of a log, the runs that `lives` were made from."""

    def add_jobs(self, rows: Iterable[Row], has_overhaul: bool = False) -> None:
        for row in rows:
            if row.event is Event.FAILURE:
                times, costs = self.repairs, self.repair_costs
            elif row.event is not Event.SERVICE:
                continue
            elif row.overhaul and has_overhaul:
                times, costs = self.overhauls, self.overhaul_costs
            else:
                times, costs = self.services, self.service_costs
            self.events.append(row.event)
            times += [row.duration] if row.duration is not None else []
            costs += [row.cost] if row.cost is not None else []

    @classmethod
    def pooled(cls, histories: Iterable["History"]) -> Self:
        whole = cls()
        for one in histories:
            for name in _LISTS:
                getattr(whole, name).extend(getattr(one, name))
        return whole


_LISTS = [one.name for one in fields(History)]


class Stops(NamedTuple):
    """A station's short stops."""

    number: int
    mtbf: float
    mttr: float | None
    working_share: float = 1.0
    """Of the open time for which the machines are up. `mtbf` is in their operating time."""

    @classmethod
    def pooled(cls, machines: Sequence["Stops"]) -> "Stops":
        number = sum(one.number for one in machines)
        timed = [one for one in machines if one.mttr is not None]
        mttr = (
            fmean([one.mttr or 0 for one in timed], [one.number for one in timed])
            if timed
            else None
        )
        mtbf = sum(one.mtbf * one.number for one in machines) / number
        return cls(number, mtbf, mttr, fmean(one.working_share for one in machines))


@dataclass
class Records:
    kind: Kind
    time_unit: str | None
    clock: Literal["operating", "calendar"] | None
    """None where each component's lives are on the clock that the line gives it."""
    owners: dict[Owner, History] = field(default_factory=dict)
    stops: dict[str, Stops] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # how the tables were read
    warnings: list[str] = field(default_factory=list)
    span: float | None = None
    """Of a dated log, from its first job to its end."""


def records_of(
    export: Export, short_stop: float | None = None, until: float | None = None
) -> Records:
    """Without a line, so that all the time between two dates counts. `until` ends a dated log."""
    records = Records(export.kind, export.time_unit, "calendar" if export.dated else "operating")
    rows = jobs_of(export, short_stop) if export.kind == "log" else export.rows
    records.notes, records.warnings = export.notes, export.warnings
    if export.kind == "log":
        stopping = {row.station for row in rows if row.event is Event.STOP}
        whole = (row._replace(component="") for row in rows if row.station in stopping)
        stops = {station: stops_in(own) for (station, _), own in by_owner(whole).items()}
        records.stops = {station: one for station, one in stops.items() if one}
        _add_log(records, rows, end_of(rows, until) if export.dated else None, export.day)
    else:
        owners = by_owner(rows)
        for owner, lives in lifetimes(owners, export.dated).items():
            records.owners[owner] = History(lives)
            records.owners[owner].add_jobs(owners[owner])
    return records


def end_of(rows: Sequence[Row], until: float | None) -> float:
    """Up to when a dated log was kept: by default its last date. Raises InputError if unfit."""
    *others, last = sorted(rows, key=lambda row: row.end or row.time)
    end = last.end or last.time
    if until is not None:
        if last.time > until:
            raise InputError(f"{last.place}: is later than `until`. Correct one of them")
        return max(until, end)
    if len(others) >= FEWEST_FOR_A_SPAN and last.event is not Event.RUNNING:
        span = others[-1].time - others[0].time
        if end - others[-1].time > span > 0:
            raise InputError(
                f"{last.place}: is far later than all other rows, and would lengthen every running "
                "life. Correct its date, or give the log's last day: until=DATE"
            )
    return end


def lifetimes(
    owners: dict[Owner, list[Row]], dated: bool, clock: Clock = list
) -> dict[Owner, list[Life]]:
    """Each row as a life. Raises InputError for those that end before they begin."""
    problems, found = [], dict[Owner, list[Life]]()
    for owner, own in owners.items():
        lives, times = found.setdefault(owner, []), [row.time for row in own]
        if dated:
            ends = clock([row.end or row.time for row in own])
            times = [end - start for start, end in zip(clock(times), ends, strict=True)]
        for row, time in zip(own, times, strict=True):
            lower = -1.0 if row.lower in (None, time) else row.lower or 0.0
            life = Life(time, row.event is Event.FAILURE, row.entry, row.lives, lower)
            unended = dated and row.end is None
            if unended or time < life.entry or (time == life.entry and life.failed) or lower > time:
                text = f"a life must end after it is first observed, at {max(life.entry, lower):g}"
                text = f"{text} (found {time:g})" if not dated else "a life needs a later end date"
                problems.append(f"{row.place}: {text}. Correct or remove the row")
            elif time > life.entry:
                lives.append(life)
    if problems:
        raise refusal(problems)
    return found


def stops_in(rows: Sequence[Row], clock: Clock | None = None) -> Stops | None:
    """Over all that the log shows of one machine. Its `clock` already allows for short stops."""
    stops = [row for row in rows if row.event is Event.STOP]
    down = [row for row in rows if not (clock and row.event is Event.STOP)]
    read = clock or list
    first, last = read([min(r.time for r in rows), max(r.end or r.time for r in rows)])
    up = (
        last
        - first
        - sum(read([r.end or r.time for r in down]))
        + sum(read([r.time for r in down]))
    )
    if len(stops) < 2 or up <= 0:
        return None
    times = [row.duration for row in stops if row.duration is not None]
    mtbf = up / (len(stops) - (len(stops) == len(rows)))
    return Stops(len(stops), mtbf, fmean(times) if times else None)


def last_readings(rows: Iterable[Row]) -> dict[str, float]:
    """Of each machine's meter."""
    last = defaultdict[str, float](float)
    for row in rows:
        last[row.station] = max(last[row.station], row.time)
    return last


def first_lives(owners: Sequence[list[Row]]) -> list[Life | None]:
    """From a meter's zero to each owner's first job; None where the log seems to begin later."""
    gaps = [b.time - a.time for own in owners for a, b in pairwise(own)]
    longest = 2 * max(gaps, default=math.inf)
    firsts = (Life(own[0].time, own[0].event is Event.FAILURE) for own in owners)
    return [life if life.time <= longest else None for life in firsts]


def _add_log(records: Records, rows: list[Row], until: float | None, day: float) -> None:
    """`until` is None where the times are a meter's."""
    jobs = [row for row in rows if row.event is not Event.STOP]
    owners = {owner: in_order(own) for owner, own in by_owner(for_each_component(jobs)).items()}
    meters, overlaps, late = last_readings(rows if until is None else ()), [], []
    firsts = first_lives(list(owners.values())) if until is None else [Life(0, False)] * len(owners)
    since = 0.0 if until is None else min(row.time for row in rows)
    for (owner, own), first in zip(owners.items(), firsts, strict=True):
        end = meters[owner[0]] if until is None else until
        silence = silence_of(own, end)
        course = course_of(own, end - silence, watch=Watch(since, bool(first and first.time), day))
        records.owners[owner] = History(
            course.lives, silences=[silence], timelines=[course.timeline]
        )
        records.owners[owner].add_jobs(own)
        overlaps += course.overlaps
        late += [] if first else ["/".join(filter(None, owner)) or "the station"]
    if until is not None:
        records.span = until - since
    records.warnings += doubts_about(jobs, owners.values(), overlaps, late)
    silent = [owner for owner, one in records.owners.items() if any(one.silences)]
    records.warnings += about_silences(["/".join(filter(None, owner)) for owner in silent])


def doubts_about(
    rows: Iterable[Row], owners: Iterable[list[Row]], overlaps: list[int], late: list[str]
) -> list[str]:
    """Warnings of the rows that gave no life."""
    passed = sum(row.event is Event.RUNNING for row in rows)
    passed -= sum(own[-1].event is Event.RUNNING for own in owners)
    doubts = (
        late
        and "The log seems to begin long after the meter did for "
        f"{abridged_list(late)}, so the time before "
        "the first job is not counted as a life.",
        overlaps
        and f"{len(overlaps):,} job(s) begin before the one before them has ended, and give no "
        f"life: row {abridged_list(overlaps)}.",
        passed > 0
        and f"{passed:,} row(s) say only that it still ran, and renew nothing. If they are "
        "preventive jobs, name their code: preventive=CODE.",
    )
    return [str(doubt) for doubt in doubts if doubt]
