"""Follow a component's jobs to its ages: its lives for `fit`, and today's age for `schedule`."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress, takewhile
from statistics import median
from typing import Literal, NamedTuple

import numpy as np

from assembly_sim.calibration.logs.history import Meaning, Row, by_start, to_nine_digits
from assembly_sim.calibration.logs.hours import Clock
from assembly_sim.model.records import Array
from assembly_sim.model.station_spec import Component
from assembly_sim.model.wear_laws import MAX_AGED_RATE

INSTANT = 5e-7
"""A time up to this is an error of rounding."""
FEW_DAYS = 3.5
"""For a longer run, the density at the middle of a day is as good as the chance of that day."""
JobKey = Literal["new", "corrective", "preventive", "overhaul"]
_JOB_KEYS: dict[Meaning, JobKey] = {Meaning.SERVICE: "preventive", Meaning.OVERHAUL: "overhaul"}


class Life(NamedTuple):
    """A Life was watched from the age `entry` to the age `time`."""

    time: float
    failed: bool
    entry: float = 0.0
    weight: float = 1.0
    """How many lives went so."""
    lower: float = -1.0
    """Unless it is negative, the failure came at some age between this and `time`."""


class Run(NamedTuple):
    """A Run is the time on the wear clock from one job to the next."""

    length: float
    failed: bool
    after: JobKey
    """The kind of job that began it, as a line file names it."""
    blur: float = 0.0
    """Its failure may have come so much earlier or later, since the log has only the day."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that it can have lasted."""
        return max(0.0, self.length - self.blur), self.length + self.blur

    @property
    def is_seen(self) -> bool:
        """Whether any time passed in it."""
        return self.length + self.blur > INSTANT


class Timeline(NamedTuple):
    """A Timeline holds one component's runs in order, and what a service does to its age."""

    runs: list[Run]
    lead: float = 0.0
    """How long it is known to have run before the first of them."""
    service_keeps: float = 0.0
    aging: float = 1.0
    mean_life: float = math.inf

    def starts(self, repair_restores: float) -> Iterator[tuple[Run, float, float]]:
        """Yield each run, with the age at which it began and its rate of wear."""
        age = self._first_age() if self._keeps(self.runs[0], repair_restores) else 0.0
        rate, length = 1.0, 0.0
        for run in self.runs:
            keeps = self._keeps(run, repair_restores)
            age = float(f"{age + rate * length:.9g}") * keeps if keeps else 0.0
            if run.after == "preventive":
                rate = min(MAX_AGED_RATE, rate * self.aging)
            elif not keeps:
                rate = 1.0
            yield run, age, rate
            length = run.length

    def lives(self, repair_restores: float) -> list[Life]:
        """Return a life for each run in which time passed."""
        lives = []
        for run, entry, rate in self.starts(repair_restores):
            if not (entry or run.blur or rate != 1) and run.length > INSTANT:
                lives.append(Life(run.length, run.failed))
            elif run.is_seen:
                lower, time = (float(f"{entry + rate * end:.9g}") for end in run.bounds)
                lives.append(Life(time, run.failed, entry, lower=lower if run.blur else -1.0))
        return lives

    def _keeps(self, run: Run, repair_restores: float) -> float:
        """Return the share of the age that the job before a run left."""
        if run.after == "corrective":
            return 1 - repair_restores
        return self.service_keeps if run.after == "preventive" else 0.0

    def cycles(self) -> list[list[Run]]:
        """Split the runs at each service or overhaul."""
        cycles: list[list[Run]] = []
        for run in self.runs:
            if run.after != "corrective" or not cycles:
                cycles.append([])
            cycles[-1].append(run)
        return cycles

    def _first_age(self) -> float:
        """Estimate the age before the log's first job from the rhythm of the later services."""
        if self.runs[0].after == "preventive" and self.service_keeps:
            usual = median([run.length for run in self.runs[:-1] or self.runs])
            return min(self.mean_life, usual / (1 - self.service_keeps))
        first, *later = (sum(run.length for run in cycle) for cycle in self.cycles())
        return max(0.0, median(later[:-1]) - first) if later[:-1] else self.lead


class Watch(NamedTuple):
    """A Watch says how a log began, and how finely it tells the time."""

    since: float | None = None
    """The log's first date, or a meter's zero."""
    from_new: bool = False
    """Whether the component was new then, and all of its jobs since are on record."""
    day: float = 0.0
    """The length of a day, if failures are logged with no time of day."""


class Course(NamedTuple):
    """A Course is what a component has been through, and where that leaves it."""

    lives: list[Life]
    """The last is the one still running."""
    overlaps: list[int]
    """The rows that begin before the job before them has ended."""
    age: float
    run_time: float
    """The wear time since its last job."""
    services: int
    """The number of services since it was last as new."""
    timeline: Timeline


def in_order(rows: Sequence[Row]) -> list[Row]:
    """Sort jobs by time, with a failure first among equals. `Still running` counts only last."""
    failures_first = sorted(rows, key=lambda row: row.meaning is not Meaning.FAILURE)
    ordered = by_start(failures_first)
    return [row for row in ordered[:-1] if row.meaning is not Meaning.RUNNING] + ordered[-1:]


def course_of(
    jobs: Sequence[Row],
    until: float,
    clock: Clock = list,
    spec: Component | None = None,
    unit: float = 1,
    watch: Watch | None = None,
) -> Course:
    """Follow a component through `jobs` that are `in_order`, up to `until`.

    A job leaves the component as new, unless `spec` says that it restores less. `unit` is the
    line's unit of time, on the clock.
    """
    watch = watch or Watch()
    starts, ends = np.array([row.start for row in jobs]), np.array([row.finish for row in jobs])
    runs = _runs([row.meaning for row in jobs], starts, ends, until, clock, watch.day)
    start, first = clock([jobs[0].start if watch.since is None else watch.since, jobs[0].start])
    if watch.from_new:
        runs.insert(0, Run(first - start, jobs[0].meaning is Meaning.FAILURE, "new"))
    service, wear = spec and spec.preventive, spec and spec.wear
    timeline = Timeline(
        runs,
        lead=first - start,
        service_keeps=1 - service.restores if service else 0.0,
        aging=service.aging if service else 1.0,
        mean_life=wear.mean_life * unit if wear else math.inf,
    )
    restores = spec.corrective.restores if spec and spec.corrective else 1.0
    renewals = {"new", "overhaul", "corrective" if restores == 1 else "new"}
    since_new = list(takewhile(lambda run: run.after not in renewals, reversed(runs)))
    services = sum(run.after == "preventive" for run in since_new)
    recent = timeline._replace(runs=runs[-1 - len(since_new) :])
    *_, (last, entry, rate) = recent.starts(restores)
    age = float(f"{entry + rate * last.length:.9g}")
    too_soon = starts[1:] + watch.day - ends[:-1] <= INSTANT
    overlaps = [row.number for row in compress(jobs[1:], too_soon.tolist())]
    return Course(timeline.lives(restores), overlaps, age, runs[-1].length, services, timeline)


def _runs(
    meanings: list[Meaning], starts: Array, ends: Array, until: float, clock: Clock, day: float
) -> list[Run]:
    """Return the run after each job. A job that has only a date is put at the middle of its day."""

    def read(times: Array) -> Array:
        return np.array(clock(times.tolist()))

    dates = np.append(starts, ends[-1] if meanings[-1] is Meaning.RUNNING else max(until, ends[-1]))
    halves = (read(dates + day) - read(dates)) / 2 if day else np.zeros(len(dates))
    lengths = to_nine_digits((read(dates[1:]) - read(ends) + np.diff(halves)).clip(0))
    failed = [meaning is Meaning.FAILURE for meaning in meanings[1:]] + [False]
    is_blurred = np.array(failed) & (lengths < 2 * halves.max() * FEW_DAYS)
    blurs = np.where(halves[1:] > 0, halves[1:], halves.max()) * is_blurred
    after = (_JOB_KEYS.get(meaning, "corrective") for meaning in meanings)
    return list(map(Run, lengths.tolist(), failed, after, blurs.tolist()))
