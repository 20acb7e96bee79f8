"""Turn a history into the lives and jobs of a line's components, in the terms of its simulation.

A station's machines are pooled. Whatever the simulator adds by itself is left out: idle time from
a life, pauses and access from a job's time, and access and a window's factor from its cost.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from assembly_sim.calibration.lives.ages import Clock, Life, in_order
from assembly_sim.calibration.lives.jobs import jobs_of
from assembly_sim.calibration.lives.records import (
    LifeData,
    Records,
    Stops,
    Watched,
    end_of,
    lifetimes,
    lives_in_log,
    stops_in,
)
from assembly_sim.calibration.lives.unrecorded import unrecorded_services
from assembly_sim.calibration.logs.history import History, Meaning, Owner, Row
from assembly_sim.calibration.logs.hours import Hours
from assembly_sim.calibration.logs.members import Names
from assembly_sim.model.members import Member
from assembly_sim.model.practice import practised
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Access
from assembly_sim.model.units import conversion

SAME_VISIT = 5
"""A job that begins within so many minutes of the last on its machine needed no access."""


def owner_of(line: Line, member: Member) -> Owner:
    is_divided = line.stations[member.station].components
    return member.station_name, member.spec.name if is_divided else ""


class LineLog:
    """A LineLog is a history whose rows have been given to a line's components."""

    def __init__(self, history: History, line: Line, until: datetime | None = None) -> None:
        """Give out the rows of a log that was kept `until` then. Raise InputError for a misfit."""
        self.history, self.line = history, line
        self.is_log = history.kind == "log"
        self.rows, self.warnings = jobs_of(history)
        self.since = min((row.start for row in self.rows), default=0.0)
        self.until = None
        if self.is_log and history.dated and self.rows:
            self.until = end_of(history, self.rows, until)
        self.hours = Hours(line, history.time_unit, self.since if history.dated else None)
        self.unit = conversion(line.time_unit, history.time_unit)
        names = Names(line)
        self.members = names.members
        self.machines = defaultdict[int, list[tuple[Row, list[int]]]](list)
        """For each machine, its rows with the components that each is about."""
        for chosen, rows in names.claims(self.rows, any_machine=not self.is_log):
            for row in rows if chosen else ():
                self.machines[self.members[chosen[0]].machine].append((row, chosen))
        self.jobs = defaultdict[int, list[Row]](list)
        """For each component, its jobs with their share of the duration and the cost."""
        for claimed in self.machines.values():
            jobs = [(row, chosen) for row, chosen in claimed if row.meaning is not Meaning.STOP]
            for c, row in self._as_simulated(jobs):
                self.jobs[c].append(row)

    def clock(self, c: int, shares: Sequence[float]) -> Clock:
        """Return a component's wear clock. `shares` has each machine's working share."""
        member = self.members[c]
        if not self.history.dated:
            return list
        return self.hours.clock(member.spec.wear, shares[member.machine])

    def add_unrecorded_services(self) -> int:
        """Put in the services that seem to have been done but not recorded, and count them.

        None are put in if orders that are still open may account for half of them.
        """
        if self.until is None:
            return 0
        intervals = {
            c: habit.every * self.unit
            for habit in self.line.practice
            for c in practised(self.members, habit.service, "preventive")
            if habit.every
        }
        added = unrecorded_services(self.jobs, intervals, self.until)
        count = sum(map(len, added.values()))
        if count <= 2 * sum(row.is_service for row in self.history.open_orders):
            return 0
        for c, rows in added.items():
            self.jobs[c] += rows
        return count

    def records(self, shares: Sequence[float], whole_line: bool = True) -> Records:
        """Return the records. Unless they are of the `whole_line`, no row means not watched."""
        history = self.history
        is_metered = self.is_log and not history.dated
        records = Records(history.kind, history.time_unit, "operating" if is_metered else None)
        records.notes, records.warnings = [*history.notes], history.warnings + self.warnings
        life_data = self._life_data(shares, records.warnings)
        if self.until is not None:
            records.span = self.until - self.since
            self._add_openings(life_data, shares, whole_line)
        pools = defaultdict[Owner, list[LifeData]](list)
        for c in sorted(life_data):
            life_data[c].add_jobs(self.jobs.get(c, ()), bool(self.members[c].spec.overhaul))
            pools[owner_of(self.line, self.members[c])].append(life_data[c])
        records.owners = {owner: LifeData.pooled(pool) for owner, pool in pools.items()}
        records.stops = self._stops(shares) if self.is_log else {}
        return records

    def _life_data(self, shares: Sequence[float], warnings: list[str]) -> dict[int, LifeData]:
        """Return the lives of each component that has a job, and add to the `warnings`."""
        jobs = {c: rows for c, rows in sorted(self.jobs.items()) if rows}
        if not self.is_log:
            dated = self.history.dated
            return {c: LifeData(lifetimes(jobs[c], dated, self.clock(c, shares))) for c in jobs}
        components = []
        for c, rows in jobs.items():
            member, until = self.members[c], self.until
            if until is None:
                until = max(row.start for row, _ in self.machines[member.machine])
            clock = self.clock(c, shares)
            components.append(Watched(member.name, in_order(rows), until, clock, member.spec))
        since = self.since if self.history.dated else 0.0
        life_data = lives_in_log(self.history, components, since, self.unit, warnings)
        return dict(zip(jobs, life_data, strict=True))

    def _add_openings(
        self, life_data: dict[int, LifeData], shares: Sequence[float], whole_line: bool
    ) -> None:
        """Add the time before the first failure of each component that ran without a service.

        One that today's practice services, and whose machine has no row, is missing from the log.
        """
        serviced = {
            c
            for habit in self.line.practice
            for kind, key in (("service", "preventive"), ("overhaul", "overhaul"))
            for c in practised(self.members, getattr(habit, kind), key)
        }
        for c, member in enumerate(self.members):
            rows = in_order(self.jobs.get(c, ()))
            is_watched = member.machine in self.machines or (whole_line and c not in serviced)
            if is_watched and (rows or member.spec.wear) and not any(r.is_service for r in rows):
                end = rows[0].start if rows else self.until or 0
                first, last = self.clock(c, shares)([self.since, end])
                failed = bool(rows) and rows[0].meaning is Meaning.FAILURE
                openings = life_data.setdefault(c, LifeData()).openings
                openings += [Life(last - first, failed)] if last > first else []

    def _stops(self, shares: Sequence[float]) -> dict[str, Stops]:
        found = defaultdict[str, list[Stops]](list)
        for m, claimed in self.machines.items():
            clock = self.hours.clock(None, shares[m]) if self.history.dated else list
            if stops := stops_in([row for row, _ in claimed], clock):
                _, chosen = claimed[0]
                station = self.members[chosen[0]].station_name
                found[station].append(stops._replace(working_share=shares[m]))
        return {station: Stops.pooled(machines) for station, machines in found.items()}

    def _as_simulated(self, jobs: list[tuple[Row, list[int]]]) -> Iterator[tuple[int, Row]]:
        """Yield one machine's jobs for each component. Those of one row share its time and cost."""
        if not (self.is_log and jobs):
            yield from ((c, row) for row, chosen in jobs for c in chosen)
            return
        jobs = sorted(jobs, key=lambda job: job[0].start)
        rows = [row for row, _ in jobs]
        access = self.line.stations[self.members[jobs[0][1][0]].station].access or Access()
        dated = self.history.dated
        worked = self.hours.worked(rows) if dated else [row.duration or 0 for row in rows]
        factors = self.hours.cost_factors(rows) if dated else [1.0] * len(rows)
        crew_left = -math.inf
        for (row, chosen), spent, factor in zip(jobs, worked, factors, strict=True):
            arrives = row.start > crew_left + SAME_VISIT * self.hours.minute * dated
            crew_left = max(crew_left, row.finish)
            time, cost = row.duration, row.cost
            if time is not None:
                time = max(0.0, min(time, spent) - arrives * access.time.expected * self.unit)
            if cost is not None:
                cost /= (factor or 1) if row.is_service else 1
                cost = max(0.0, cost - arrives * access.cost)
            for c, time_share, cost_share in zip(chosen, *self._shares(row, chosen), strict=True):
                yield (
                    c,
                    replace(
                        row, duration=time and time * time_share, cost=cost and cost * cost_share
                    ),
                )

    def _shares(self, row: Row, chosen: list[int]) -> tuple[list[float], list[float]]:
        """Return each component's share of a row's time and of its cost, by the line's figures."""
        if len(chosen) == 1:
            return [1.0], [1.0]
        key = "corrective" if row.meaning is Meaning.FAILURE else "preventive"
        jobs = [getattr(self.members[c].spec, key) for c in chosen]
        times = [job.time.expected if job else 0 for job in jobs]
        return _as_shares(times), _as_shares([job.cost if job else 0 for job in jobs])


def _as_shares(sizes: Sequence[float]) -> list[float]:
    return [size / sum(sizes) if sum(sizes) else 1 / len(sizes) for size in sizes]
