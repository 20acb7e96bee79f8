"""A plant's records as the lives and jobs of a line's components, in the terms of its simulation.

A station's machines are pooled. Whatever the simulator adds by itself is left out: idle time from
a life, pauses and access from a job's time, and access and a window's factor from its cost.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from assembly_sim.calibration.logs.ages import Clock, Life, Watch, course_of, in_order
from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.hours import Hours
from assembly_sim.calibration.logs.job_times import jobs_of
from assembly_sim.calibration.logs.lives import (
    History,
    Owner,
    Records,
    Stops,
    doubts_about,
    end_of,
    first_lives,
    lifetimes,
    stops_in,
)
from assembly_sim.calibration.logs.members import Names
from assembly_sim.calibration.logs.row import Export, Row
from assembly_sim.calibration.logs.silences import about_silences, silence_of
from assembly_sim.calibration.logs.unrecorded import unrecorded_services
from assembly_sim.model.members import Member
from assembly_sim.model.practice import practised
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Access
from assembly_sim.model.units import conversion

SAME_VISIT = 5
"""Minutes. A job that begins so soon after another on its machine needed no access."""


def owner_of(line: Line, member: Member) -> Owner:
    return member.station_name, member.spec.name * bool(line.stations[member.station].components)


class LineLog:
    """An export whose rows have been given to a line's components. Raises InputError if unfit."""

    def __init__(
        self, export: Export, line: Line, short_stop: float | None, until: float | None
    ) -> None:
        self.export, self.line, self.is_log = export, line, export.kind == "log"
        self.rows = jobs_of(export, short_stop) if self.is_log else export.rows
        self.since = min(row.time for row in self.rows)
        self.hours, self.unit = (
            Hours(line, export.time_unit, self.since if export.dated else None),
            conversion(line.time_unit, export.time_unit),
        )
        self.is_dated_log = self.is_log and export.dated
        self.until = end_of(self.rows, until) if self.is_dated_log else None
        names = Names(line)
        self.members = names.members
        self.machines = defaultdict[int, list[tuple[Row, list[int]]]](list)
        for chosen, rows in names.claims(self.rows, any_machine=not self.is_log):
            for row in rows if chosen else ():
                self.machines[self.members[chosen[0]].machine].append((row, chosen))
        self.jobs = defaultdict[int, list[Row]](list)
        for own in self.machines.values():
            for c, row in self._as_simulated(
                [pair for pair in own if pair[0].event is not Event.STOP]
            ):
                self.jobs[c].append(row)

    def clock(self, c: int, shares: Sequence[float]) -> Clock:
        """`shares` has, for each machine, how much it works while it is up and the line open."""
        one = self.members[c]
        return self.hours.clock(one.spec.wear, shares[one.machine]) if self.export.dated else list

    def add_unrecorded_services(self) -> int:
        """Put in the services that seem to have been done but not recorded, and count them.

        None are put in if orders that were not done may account for half of them.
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
        if count <= 2 * len(self.export.undone):
            return 0
        for c, rows in added.items():
            self.jobs[c] += rows
        return count

    def records(self, shares: Sequence[float], whole_line: bool = True) -> Records:
        """Unless the export is of the `whole_line`, a machine with no row was not watched."""
        export = self.export
        metered = self.is_log and not export.dated
        records = Records(export.kind, export.time_unit, "operating" if metered else None)
        records.notes, records.warnings = [*export.notes], [*export.warnings]
        histories = self._lives(shares, records) if self.is_log else self._lifetimes(shares)
        if self.until is not None:
            records.span = self.until - self.since
            self._add_openings(histories, shares, whole_line)
        pooled = defaultdict[Owner, list[History]](list)
        for c in sorted(histories):
            histories[c].add_jobs(self.jobs.get(c, ()), bool(self.members[c].spec.overhaul))
            pooled[owner_of(self.line, self.members[c])].append(histories[c])
        records.owners = {owner: History.pooled(own) for owner, own in pooled.items()}
        records.stops = self._stops(shares) if self.is_log else {}
        return records

    def _lifetimes(self, shares: Sequence[float]) -> dict[int, History]:
        dated, nobody = self.export.dated, ("", "")
        return {
            c: History(lifetimes({nobody: rows}, dated, self.clock(c, shares))[nobody])
            for c, rows in self.jobs.items()
        }

    def _lives(self, shares: Sequence[float], records: Records) -> dict[int, History]:
        owners = {c: in_order(rows) for c, rows in self.jobs.items()}
        meters = {m: max(row.time for row, _ in own) for m, own in self.machines.items()}
        firsts = first_lives(list(owners.values()))
        histories, overlaps, late, day = {}, [], [], self.export.day
        for (c, own), first in zip(owners.items(), firsts, strict=True):
            one = self.members[c]
            until = meters[one.machine] if self.until is None else self.until
            silence = silence_of(own, until, clock := self.clock(c, shares))
            watch = Watch(0.0, bool(first)) if self.until is None else Watch(self.since, day=day)
            course = course_of(own, until - silence, clock, one.spec, self.unit, watch)
            histories[c] = History(course.lives, silences=[silence], timelines=[course.timeline])
            overlaps += course.overlaps
            if self.until is None:
                late += [] if first else [one.name]
        rows = (row for own in self.jobs.values() for row in own)
        records.warnings += doubts_about(rows, owners.values(), sorted({*overlaps}), late)
        silent = [self.members[c].name for c in sorted(histories) if any(histories[c].silences)]
        records.warnings += about_silences(silent)
        return histories

    def _add_openings(
        self, histories: dict[int, History], shares: Sequence[float], whole_line: bool
    ) -> None:
        """Of the components that ran without a service. One that today's practice services, and
        whose machine has no row at all, is missing from the export.
        """
        serviced = {
            c
            for habit in self.line.practice
            for kind, key in (("service", "preventive"), ("overhaul", "overhaul"))
            for c in practised(self.members, getattr(habit, kind), key)
        }
        for c, one in enumerate(self.members):
            rows = in_order(self.jobs.get(c, ()))
            watched = one.machine in self.machines or (whole_line and c not in serviced)
            if (
                watched
                and (rows or one.spec.wear)
                and all(r.event is not Event.SERVICE for r in rows)
            ):
                end = rows[0].time if rows else self.until or 0
                first, last = self.clock(c, shares)([self.since, end])
                failed = bool(rows) and rows[0].event is Event.FAILURE
                opening = [Life(last - first, failed)] * (last > first)
                histories.setdefault(c, History()).openings += opening

    def _stops(self, shares: Sequence[float]) -> dict[str, Stops]:
        found = defaultdict[str, list[Stops]](list)
        for m, own in self.machines.items():
            clock = self.hours.clock(None, shares[m]) if self.export.dated else list
            if stops := stops_in([row for row, _ in own], clock):
                found[self.members[own[0][1][0]].station_name].append(
                    stops._replace(working_share=shares[m])
                )
        return {station: Stops.pooled(own) for station, own in found.items()}

    def _as_simulated(self, jobs: list[tuple[Row, list[int]]]) -> Iterator[tuple[int, Row]]:
        """One machine's jobs, for each component. Those of one row share its time and cost."""
        if not self.is_log:
            yield from ((c, row) for row, chosen in jobs for c in chosen)
        if not (self.is_log and jobs):
            return
        jobs = sorted(jobs, key=lambda pair: pair[0].time)
        rows = [row for row, _ in jobs]
        access = self.line.stations[self.members[jobs[0][1][0]].station].access or Access()
        dated, left = self.export.dated, -float("inf")
        worked = self.hours.worked(rows) if dated else [row.duration or 0 for row in rows]
        factors = self.hours.cost_factors(rows) if dated else [1.0] * len(rows)
        for (row, chosen), spent, factor in zip(jobs, worked, factors, strict=True):
            arrives = row.time > left + SAME_VISIT * self.hours.minute * dated
            left = max(left, row.end or row.time)
            time, cost = row.duration, row.cost
            if time is not None:
                time = max(0.0, min(time, spent) - arrives * access.time.expected * self.unit)
            if cost is not None:
                cost /= (factor or 1) if row.event is Event.SERVICE else 1
                cost = max(0.0, cost - arrives * access.cost)
            times, costs = self._portions(row, chosen)
            for c, of_time, of_cost in zip(chosen, times, costs, strict=True):
                yield (
                    c,
                    row._replace(duration=time and time * of_time, cost=cost and cost * of_cost),
                )

    def _portions(self, row: Row, chosen: list[int]) -> tuple[list[float], list[float]]:
        """Each component's share of a row's time and of its cost, by the line's own figures."""
        if len(chosen) == 1:
            return [1.0], [1.0]
        key = "corrective" if row.event is Event.FAILURE else "preventive"
        jobs = [getattr(self.members[c].spec, key) for c in chosen]
        times, costs = zip(
            *((job.time.expected, job.cost) if job else (0, 0) for job in jobs), strict=True
        )
        return _shares(times), _shares(costs)


def _shares(sizes: Sequence[float]) -> list[float]:
    return [size / sum(sizes) if sum(sizes) else 1 / len(sizes) for size in sizes]
