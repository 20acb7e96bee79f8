"""From many futures to one list: dated jobs that fit together, and conditions for the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.decisions.known import Known
from assembly_sim.line.activities import INSPECTION
from assembly_sim.line.figures import NEVER, LineArrays
from assembly_sim.line.hours import WEEK
from assembly_sim.line.records import Array
from assembly_sim.scheduling.deferral import deferral_cost
from assembly_sim.scheduling.diary import Diary
from assembly_sim.scheduling.futures import AT_ONCE, Futures

SURE = 0.8
"""A job that waits on a reading gets a date if this share of the futures agree on it,"""
NEAR = 4 * 60
"""by falling in one window or within so many minutes."""
RARE = 0.01
MOST_A_WEEK = 7
"""A job that comes more often is a routine, with an interval in place of dates."""


@dataclass(frozen=True)
class Entry:
    """Times are in minutes from now."""

    job: int
    duration: int
    done_share: float
    failure_chance: float
    deferral_cost: float | None
    start: int | None = None
    end: int | None = None
    levels: Mapping[int, float] = field(default_factory=dict)
    """Without a start: by occasion, the reading from which it is done;"""
    every: float | None = None
    """or else the mean time between two."""


class Course(NamedTuple):
    """A component's jobs of one sort, and its failures, as [futures, most] events."""

    jobs: Array
    failures: Array

    def failed_before(self, number: int, time: float) -> Array:
        """In which futures it fails after the job before this one, but before this and `time`."""
        starts = self.jobs["time"]
        last = starts[:, number - 1, None] if number else -NEVER
        until = np.minimum(starts[:, number, None], time)
        return ((self.failures["time"] > last) & (self.failures["time"] < until)).any(axis=1)

    def unbroken(self, number: int) -> Array:
        """The job in each future that has no failure before it."""
        own = self.jobs[:, number]
        return own[self.failures["time"][:, 0] >= own["time"]]


class Wish(NamedTuple):
    """The job of the middle future."""

    target: int
    job: int
    course: Course
    number: int
    level: float
    age: float


def entries_for(
    line: LineArrays, futures: Futures, diary: Diary, known: Known, reads: bool
) -> list[Entry]:
    """`reads` says whether the policy looks at levels."""
    lister, wishes, undated = _Lister(line, futures, diary), list[Wish](), list[Entry]()
    entries = [one for c in range(len(line.components)) for one in lister.repair(c, known)]
    for figures in line.components[:][line.components["wears"]]:
        failures = futures.of(figures["repair"])
        is_read = figures["sense_every"] < NEVER or line.jobs["offered"][figures["inspection"]]
        waits = reads and not figures["weibull"] and bool(is_read or not figures["hidden"])
        for rows in ((figures["service"], figures["overhaul"]), (figures["inspection"],)):
            course, by_reading = Course(futures.of(*rows), failures), waits and len(rows) > 1
            own = [] if lister.is_routine(course) else list(lister.wishes(course, by_reading))
            wishes += own
            undated += lister.undated(course, len(own), by_reading)
    wishes.sort(key=lambda wish: (wish.target, -(lister.put_off(wish, wish.target) or 0)))
    entries += filter(None, map(lister.dated, wishes))
    return sorted(entries, key=lambda entry: entry.start or 0) + undated


@dataclass
class _Lister:
    line: LineArrays
    futures: Futures
    diary: Diary

    def minute_of(self, time: Any) -> Any:
        return np.floor((time - self.futures.now) / self.diary.minute + 1e-6)

    def is_routine(self, course: Course) -> bool:
        count = np.median((course.jobs["time"] < NEVER).sum(axis=1))
        return bool(count > max(4, MOST_A_WEEK * self.diary.length / WEEK))

    def repair(self, c: int, known: Known) -> Iterator[Entry]:
        """Of what has failed already."""
        figures = self.line.components[:][c]
        j, broken = int(figures["repair"]), known.components[c].level == figures["levels"]
        waits = broken and not known.machines[figures["machine"]].job
        if waits and (start := self.diary.first_fit(j, 0, False)) is not None:
            duration, end = self.diary.book(j, start)
            yield Entry(j, duration, 1.0, 0.0, None, start, end)

    def wishes(self, course: Course, by_reading: bool) -> Iterator[Wish]:
        for number in range(course.jobs.shape[1]):
            own = np.sort(course.unbroken(number), order="time")
            if (
                len(own) < self.futures.count / 10
                or (middle := own[(len(own) - 1) // 2])["time"] == NEVER
            ):
                return
            minutes, target = self.minute_of(own["time"]), int(self.minute_of(middle["time"]))
            first, last = (window := self.diary.window_at(target)) or (target - NEAR, target + NEAR)
            near = own[(first <= minutes) & (minutes < last)]
            if by_reading and len(near) < SURE * len(own):
                return
            job, wear = (
                int(np.bincount(near["job"]).argmax()),
                (near["level"].mean(), np.median(near["age"])),
            )
            yield Wish(first if window else target, job, course, number, *wear)

    def put_off(self, wish: Wish, start: int) -> float | None:
        """The cost of waiting for the next window. An inspection's is not worked out."""
        if self.line.jobs["kind"][wish.job] == INSPECTION:
            return None
        diary, c, later = (
            self.diary,
            self.line.jobs["component"][wish.job],
            self.diary.next_window(start),
        )
        age = wish.age + diary.wear_between(c, wish.target, start)
        wait = deferral_cost(self.line, c, wish.level, age, diary.wear_between(c, start, later))
        return wait + diary.price(wish.job, later) - diary.price(wish.job, start)

    def dated(self, wish: Wish) -> Entry | None:
        """With no room in its window, a job takes the first crew, or waits if that is cheaper."""
        diary, wanted = self.diary, self.diary.window_at(wish.target)
        start = diary.first_fit(wish.job, wish.target, bool(wanted))
        if wanted and (start is None or start >= wanted[1]):
            sooner = diary.first_fit(wish.job, wish.target, False)
            start = (
                sooner if sooner is not None and (self.put_off(wish, sooner) or 0) >= 0 else start
            )
        if start is None:
            return None
        cost, (duration, end) = self.put_off(wish, start), diary.book(wish.job, start)
        by = (diary.window_at(start) or [start, end])[1]
        done = self.minute_of(wish.course.jobs["time"][:, wish.number]) < by
        failed = wish.course.failed_before(wish.number, self.futures.now + start * diary.minute)
        return Entry(wish.job, duration, float(done.mean()), float(failed.mean()), cost, start, end)

    def undated(self, course: Course, dated: int, by_reading: bool) -> Iterator[Entry]:
        """What is left after so many dated jobs: one that waits on a reading, or a routine."""
        begun = course.jobs[course.jobs["time"] < NEVER]
        if len(begun) < RARE * self.futures.count or not (by_reading or self.is_routine(course)):
            return
        job, diary = int(np.bincount(begun["job"]).argmax()), self.diary
        done = float((course.jobs["time"][:, dated] < NEVER).mean())
        failed = float(course.failed_before(dated, self.futures.end).mean())
        entry = Entry(job, diary.duration(job, -1), done, failed, None)
        if not by_reading:
            yield replace(entry, every=diary.length * self.futures.count / len(begun))
            return
        levels = self.readings(self.line.jobs["component"][job])
        first = diary.next_window(-1) if diary.windows else 0
        cost = self.put_off(Wish(first, job, course, dated, min(levels.values()), 0), first)
        yield replace(entry, levels=levels, deferral_cost=cost)

    def readings(self, c: int) -> dict[int, float]:
        """For each occasion, the least reading at which the job is begun more often than not."""
        taken, passed = self.futures.taken[c], self.futures.passed[c]
        usual = (taken > 0) & (taken >= passed)
        levels = {
            occasion: int(row.argmax()) / 2 for occasion, row in enumerate(usual) if row.any()
        }
        if not levels:
            occasion, level = np.unravel_index(taken.argmax(), taken.shape)
            return {int(occasion): int(level) / 2}
        at_once = levels.get(AT_ONCE, NEVER)
        return {key: one for key, one in levels.items() if key == AT_ONCE or one < at_once}
