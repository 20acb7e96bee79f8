"""Turn a history into records: each component's lives, and the durations and costs of its jobs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from itertools import pairwise
from statistics import fmean
from typing import Literal, NamedTuple, Self

from assembly_sim.calibration.lives.ages import Clock, Life, Timeline, Watch, course_of, in_order
from assembly_sim.calibration.lives.jobs import for_each_component, jobs_of
from assembly_sim.calibration.lives.silences import silence_of
from assembly_sim.calibration.logs.history import (
    History,
    Kind,
    Meaning,
    Owner,
    Row,
    by_machine,
    by_owner,
)
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.station_spec import Component
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import refusal


@dataclass
class LifeData:
    """LifeData holds one owner's lives, and the durations and costs of its jobs."""

    lives: list[Life] = field(default_factory=list)
    repairs: list[float] = field(default_factory=list)
    services: list[float] = field(default_factory=list)
    overhauls: list[float] = field(default_factory=list)
    repair_costs: list[float] = field(default_factory=list)
    service_costs: list[float] = field(default_factory=list)
    overhaul_costs: list[float] = field(default_factory=list)
    openings: list[Life] = field(default_factory=list, compare=False)
    """The times, at an unknown age, from a dated log's start to the first failure or its end."""
    events: list[Meaning] = field(default_factory=list, compare=False)
    """Whether each job was a failure or a service. An overhaul counts as a service."""
    silences: list[float] = field(default_factory=list, compare=False)
    """For each machine, the time at the log's end for which it was no longer watched."""
    timelines: list[Timeline] = field(default_factory=list, compare=False)
    """For each machine of a log, the runs that `lives` were made from."""

    def add_jobs(self, rows: Iterable[Row], has_overhaul: bool = False) -> None:
        """Add the rows' durations and costs. An overhaul is a service unless the line has both."""
        repairs = Meaning.FAILURE, self.repairs, self.repair_costs
        services = Meaning.SERVICE, self.services, self.service_costs
        overhauls = Meaning.SERVICE, self.overhauls, self.overhaul_costs
        kinds = {Meaning.FAILURE: repairs, Meaning.SERVICE: services}
        kinds[Meaning.OVERHAUL] = overhauls if has_overhaul else services
        for row in rows:
            if row.meaning in kinds:
                event, durations, costs = kinds[row.meaning]
                self.events.append(event)
                if row.duration is not None:
                    durations.append(row.duration)
                if row.cost is not None:
                    costs.append(row.cost)

    @classmethod
    def pooled(cls, parts: Iterable["LifeData"]) -> Self:
        whole = cls()
        for part in parts:
            for name in _LISTS:
                getattr(whole, name).extend(getattr(part, name))
        return whole


_LISTS = [entry.name for entry in fields(LifeData)]


class Stops(NamedTuple):
    """Stops sums up a station's short stops."""

    number: int
    mtbf: float
    mttr: float | None
    working_share: float = 1.0
    """The share of their open time up in which the machines work. `mtbf` counts only that time."""

    @classmethod
    def pooled(cls, machines: Sequence["Stops"]) -> "Stops":
        number = sum(stops.number for stops in machines)
        timed = [(stops.mttr, stops.number) for stops in machines if stops.mttr is not None]
        mttr = fmean(*zip(*timed, strict=True)) if timed else None
        mtbf = sum(stops.mtbf * stops.number for stops in machines) / number
        return cls(number, mtbf, mttr, fmean(stops.working_share for stops in machines))


@dataclass
class Records:
    """Records holds all that a history says about lives, jobs and short stops."""

    kind: Kind
    time_unit: str | None
    clock: Literal["operating", "calendar"] | None
    """The clock of the lives, or None where each component has the one that the line gives it."""
    owners: dict[Owner, LifeData] = field(default_factory=dict)
    stops: dict[str, Stops] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # how the tables were read
    warnings: list[str] = field(default_factory=list)
    span: float | None = None
    """The time from a dated log's first job to its end."""


class Watched(NamedTuple):
    """Watched holds the jobs of one component in a log, and how its age is counted."""

    name: str
    jobs: list[Row]
    """The jobs, `in_order`."""
    until: float
    """The log's last date, or the last reading of the machine's meter."""
    clock: Clock = list
    spec: Component | None = None


def records_of(history: History, until: datetime | None = None) -> Records:
    """Return the records with no line, so that all the time between two dates counts.

    `until` ends a dated log. Raise InputError for a row that gives no possible life.
    """
    rows, warnings = jobs_of(history)
    records = Records(history.kind, history.time_unit, "calendar" if history.dated else "operating")
    records.notes, records.warnings = [*history.notes], history.warnings + warnings
    if history.kind != "log":
        for owner, jobs in by_owner(rows).items():
            records.owners[owner] = LifeData(lifetimes(jobs, history.dated))
            records.owners[owner].add_jobs(jobs)
        return records
    has_stops = any(row.meaning is Meaning.STOP for row in rows)
    machines = by_machine(rows if has_stops or not history.dated else ())
    found = {machine: stops_in(jobs) for machine, jobs in machines.items()}
    records.stops = {machine: stops for machine, stops in found.items() if stops}
    since, end = 0.0, None
    if history.dated:
        since, end = min(row.start for row in rows), end_of(history, rows, until)
        records.span = end - since
    owners = by_owner(for_each_component([row for row in rows if row.meaning is not Meaning.STOP]))
    components = []
    for (machine, component), jobs in owners.items():
        last = max(row.start for row in machines[machine]) if end is None else end
        name = "/".join(filter(None, (machine, component))) or "the station"
        components.append(Watched(name, in_order(jobs), last))
    life_data = lives_in_log(history, components, since, 1, records.warnings)
    for owner, watched, data in zip(owners, components, life_data, strict=True):
        data.add_jobs(watched.jobs)
        records.owners[owner] = data
    return records


def end_of(history: History, rows: Sequence[Row], until: datetime | None) -> float:
    """Return the time up to which a dated log was kept. Raise InputError for a later job."""
    last = max(rows, key=lambda row: row.finish)
    if until and last.start > history.time(until):
        raise InputError(f"{last.place}: is later than `until`. Correct one of them")
    return max(history.time(until), last.finish) if until else last.finish


def lives_in_log(
    history: History, components: Sequence[Watched], since: float, unit: float, warnings: list[str]
) -> list[LifeData]:
    """Return the lives of each component, and add to `warnings` the rows that gave none.

    The log begins at `since`, and `unit` is the line's unit of time. By a meter, the time up to the
    first job is a life too, unless it is so long that the log must have begun later.
    """
    steps = (pairwise(watched.jobs) for watched in components if not history.dated)
    gaps = [later.start - earlier.start for pairs in steps for earlier, later in pairs]
    longest_first = 2 * max(gaps, default=math.inf)
    day = history.day_if_coarse(row for watched in components for row in watched.jobs)
    life_data, overlaps, late, silent = [], set[int](), [], []
    for name, jobs, until, clock, spec in components:
        is_late = not history.dated and jobs[0].start > longest_first
        from_new = not history.dated and not is_late and jobs[0].start > 0
        silence = silence_of(jobs, until, clock)
        course = course_of(jobs, until - silence, clock, spec, unit, Watch(since, from_new, day))
        life_data.append(LifeData(course.lives, silences=[silence], timelines=[course.timeline]))
        overlaps.update(course.overlaps)
        late += [name] if is_late else []
        silent += [name] if silence else []
    if late:
        warnings.append(
            f"The log seems to begin long after the meter did for {abridged_list(late)}, so the "
            "time before the first job is not counted as a life."
        )
    if overlaps:
        warnings.append(
            f"{len(overlaps):,} job(s) begin before the one before them has ended, and give no "
            f"life: row {abridged_list(sorted(overlaps))}."
        )
    passed = sum(row.meaning is Meaning.RUNNING for row in history.rows)
    passed -= sum(watched.jobs[-1].meaning is Meaning.RUNNING for watched in components)
    if passed > 0:
        warnings.append(
            f"{passed:,} row(s) say only that it still ran, and renew nothing. If they are "
            "preventive jobs, name their code: preventive=CODE."
        )
    if silent:
        warnings.append(
            f"The rows of {abridged_list(silent)} stop long before the log ends, so the time since "
            "is not counted as a life. If it ran without a job, add a last row with the event "
            "`end`."
        )
    return life_data


def lifetimes(rows: Sequence[Row], dated: bool, clock: Clock = list) -> list[Life]:
    """Return each row as a life. Raise InputError for those that end before they begin."""
    problems, lives = [], []
    times = [row.start for row in rows]
    if dated:
        ends = clock([row.finish for row in rows])
        times = [end - start for start, end in zip(clock(times), ends, strict=True)]
    for row, time in zip(rows, times, strict=True):
        lower = -1.0 if row.lower in (None, time) else row.lower or 0.0
        life = Life(time, row.meaning is Meaning.FAILURE, row.entry or 0.0, row.count, lower)
        is_unended = dated and row.end is None
        if is_unended or time < life.entry or (time == life.entry and life.failed) or lower > time:
            first = max(life.entry, lower)
            text = f"a life must end after it is first observed, at {first:g} (found {time:g})"
            text = "a life needs a later end date" if dated else text
            problems.append(f"{row.place}: {text}. Correct or remove the row")
        elif time > life.entry and life.weight:
            lives.append(life)
    if problems:
        raise refusal(problems)
    return lives


def stops_in(rows: Sequence[Row], clock: Clock | None = None) -> Stops | None:
    """Sum up the short stops in all the rows of one machine. A `clock` already allows for them."""
    stops = [row for row in rows if row.meaning is Meaning.STOP]
    if len(stops) < 2:
        return None
    down = [row for row in rows if not (clock and row.meaning is Meaning.STOP)]
    read = clock or list
    first, last = read([min(row.start for row in rows), max(row.finish for row in rows)])
    downtime = sum(read([row.finish for row in down])) - sum(read([row.start for row in down]))
    if (uptime := last - first - downtime) <= 0:
        return None
    durations = [row.duration for row in stops if row.duration is not None]
    mtbf = uptime / (len(stops) - (len(stops) == len(rows)))
    return Stops(len(stops), mtbf, fmean(durations) if durations else None)
