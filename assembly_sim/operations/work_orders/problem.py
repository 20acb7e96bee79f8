"""These records describe the scheduling problem, and the jobs of its solution.

A *minute* is counted from the beginning of the list, so a past one is negative. Times on a wear
clock are in the line's time unit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

import numpy as np
from dateutil.relativedelta import relativedelta

from assembly_sim.model.activities import INSPECTION, OVERHAUL, REPAIR, SERVICE
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array, Batch
from assembly_sim.model.units import MONTH
from assembly_sim.model.wear_laws import MAX_AGED_RATE
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY

ROUTINE, BACKLOG = -1, -2
"""The kinds of job that renew nothing. A component's jobs have their activities as kinds."""
SURE = 0.8
"""A job that waits on a reading gets a date if it is so likely to be wanted then."""


class Job(NamedTuple):
    """A job is a piece of work, with the resources that it takes. Durations are in minutes."""

    kind: int
    machine: int
    """NONE for work that is on no one machine."""
    component: int
    duration: int
    joined_duration: int
    """The duration straight after another job on the machine, which has paid for the access."""
    stops: bool
    spare: int
    trade: str | None
    """One of the line's trades, or None if anyone can do the job."""
    people: int

    def length(self, joins: bool) -> int:
        """Return the duration of the job if it `joins` a stop, or else with its own access."""
        return self.joined_duration if joins else self.duration

    @property
    def ways_to_start(self) -> tuple[bool, ...]:
        """The values that `joins` may take: True is among them if joining a stop saves time."""
        return (False, True) if self.joined_duration < self.duration else (False,)


class OtherWork(NamedTuple):
    """Other work is one machine's routine, or an open order that renews nothing."""

    text: str
    machine: int
    minutes: float
    cost: float = 0.0
    trade: str = ""
    people: int = 1
    stops: bool = True
    every: float | None = None
    """The minutes between two jobs of a routine. An open order has None."""
    within: float = 0.0
    """How many minutes before its due date a routine should start at the earliest."""
    last_start: float | None = None
    ordered_for: float | None = None
    """The minute for which an open order asks for the work."""


class InitialState(NamedTuple):
    """The initial state is all that is known of the plant as the list begins."""

    line: LineArrays
    """The line on its real calendar."""
    known: Batch
    """What is known of the line, as a batch with a single replication."""
    date: datetime | None = None
    level_chances: Mapping[int, Sequence[float]] = {}
    """The chance of each level, for the components whose level could be read but was not."""
    is_anchored: bool = True
    """Whether time 0 is a true date, and not just this week's Monday."""
    other_work: Sequence[OtherWork] = ()
    """These jobs are numbered on from the last row of the line's table of jobs."""
    ordered_for: Mapping[int, float] = {}
    """The minute for which an open order asks, for each component's job that has one."""
    trades: Mapping[int, str] = {}
    """The trade of each component's job that has one, from the line file or else from the log."""

    @property
    def minutes_into_day(self) -> int:
        return 60 * self.date.hour + self.date.minute if self.date else 0

    def interval_after(self, minute: float, interval: float) -> float:
        """Return the minute that is an interval later. Whole months go by the calendar."""
        months = interval * 60 / MONTH
        is_whole = abs(months - round(months)) < 1e-4 and 1 <= round(months) <= 1200
        if not (self.date and is_whole and abs(minute) < 1e8):
            return minute + interval
        due = self.date + timedelta(minutes=minute) + relativedelta(months=round(months))
        return (due - self.date) / timedelta(minutes=1)


class Pin(NamedTuple):
    """A pin starts a job between the minutes `first` and `end`.

    A pin with no end is a veto, which only rules out the minutes before `first`.
    """

    job: int
    first: int
    end: int | None
    source: str
    """The file and the row of the pin."""
    asked: str
    """What the pin asks for, in words."""


class Limit(NamedTuple):
    """A limit is the value of a measure from which a policy does a job, at some occasion."""

    measure: str
    """`age` or `run` on the wear clock, `interval` since the last job or `every` on fixed dates,
    all in the line's time unit; or `parts`, `level` or `doubt`."""
    value: float
    occasion: str = "due"
    kind: int | None = None
    """The kind of job. None means a service or, after so many of them, an overhaul."""
    required: bool = False
    stretch: float = AS_TODAY
    """For a job of the practice, `value` is so many times today's."""

    @property
    def binds(self) -> bool:
        """Whether the job may come no later, whatever it costs."""
        return self.required or self.stretch > AS_TODAY


class Deadline(NamedTuple):
    """A job must start by this minute, which may be past."""

    minute: float
    job: int
    limit: Limit

    def is_met_by(self, kind: int) -> bool:
        """Return whether a job of this kind counts as the one that is due."""
        return bool(kind == self.limit.kind or (kind, self.limit.kind) == (OVERHAUL, SERVICE))


@dataclass(frozen=True)
class ComponentState:
    """This is the state of component c at a minute, provided that it has not failed by then."""

    c: int
    parameters: Any
    """The component's record among the line's arrays."""
    time_per_part: float
    minute: int
    age: float
    services: int
    level: float
    """The level that it has surely reached or, if its wear is hidden, the expected level."""
    chances: Array | None
    """The chance of each state of its wear chain, if it has levels and a chain."""
    run_since_job: float
    run_since_inspection: float
    """This count, like that of the parts, also restarts at any other job."""
    run_since_service: float
    parts_since_job: float
    parts_since_inspection: float
    last_end: float
    """The minute at which its last job ended."""
    last_starts: dict[int, float]
    """The minute at which its last planned job of each kind began, or -NEVER."""
    last_job: int
    """Its last job or inspection, which may have planted a fault."""

    @property
    def counted_age(self) -> float:
        """The age by which a rule times its jobs, which only a sure renewal puts back."""
        counts_from_service = self.parameters["counts_from_service"]
        return max(self.age, self.run_since_service) if counts_from_service else self.age

    @property
    def pace(self) -> float:
        """How much faster the component ages than when it was new."""
        return float(min(MAX_AGED_RATE, self.parameters["aging"] ** min(self.services, 200)))

    def after(
        self, j: int, kind: int, span: tuple[int, int], wear: float, chances: Array | None
    ) -> Self:
        """Return the state after job j, which takes the minutes of `span`.

        The component wears for the time `wear` until then, and the job leaves it with `chances`.
        """
        start, end = span
        age = self.age + wear * self.pace
        parts = self.parts_since_job + wear / (self.time_per_part or np.inf)
        visited = replace(
            self,
            minute=end,
            age=age,
            level=0,
            chances=chances,
            run_since_job=self.run_since_job + wear,
            run_since_inspection=0,
            run_since_service=self.run_since_service + wear,
            parts_since_job=parts,
            parts_since_inspection=0,
            last_starts=self.last_starts | {kind: start},
            last_job=j,
        )
        if kind == INSPECTION:
            return visited
        mended = replace(visited, run_since_job=0, last_end=end)
        if kind == REPAIR and self.parameters["repair_restores"] < 1:
            return replace(mended, age=age * (1 - self.parameters["repair_restores"]))
        renewed = replace(mended, age=0.0, services=0, parts_since_job=0)
        if kind == REPAIR:
            return renewed
        if kind == SERVICE:
            age_left = age * (1 - self.parameters["restores"])
            renewed = replace(renewed, age=age_left, services=self.services + 1)
        last_starts = renewed.last_starts | {SERVICE: start}
        return replace(renewed, run_since_service=0.0, last_starts=last_starts)


@dataclass(frozen=True)
class ScheduledJob:
    """A scheduled job is a row of the list, before it is put into names and dates."""

    job: int
    duration: int
    start: int | None = None
    end: int | None = None
    state: ComponentState | None = None
    """The state of its component today, or after its previous job. Other work has None."""
    age: float = 0.0
    """The age of its component at the start, or today if the job has no date."""
    limits: tuple[Limit, ...] = ()
    """The limit that made the job due or, if it has no start, its conditions."""
    waits_for: str = ""
    """What a job that is due but has no start waits for: `spare`, `crew`, `pin` or `slot`."""
    later_start: int | None = None
    """The start that such a job would have after the list, if any."""
    every: float | None = None
    """The mean minutes between two jobs that are too frequent for dates."""
    pin: Pin | None = None
    pin_cost: float | None = None
    done_share: float = 0.0
    failure_chance: float | None = None
    deferral_cost: float | None = None
    other_days: Mapping[int, float | None] = field(default_factory=dict)
    """How much more the cheapest free start costs on each day of the list."""
    deadline: Deadline | None = None
    """The deadline that the job meets or misses. Of several, a missed and required one counts."""
    is_bound: bool = False
    """Whether a deadline set its date, and not the policy."""
    is_required: bool = False
    """Whether the practice requires this kind of job of its component."""
    is_ordered: bool = False
    """Whether it is wanted in this list for an open order, or as a routine with no last date."""

    @property
    def c(self) -> int:
        """The job's component, or NONE."""
        return self.state.c if self.state else NONE

    @property
    def is_condition(self) -> bool:
        """Whether the job stands on the list for whenever a reading or an interval calls for it."""
        return self.start is None and not self.waits_for

    def is_late(self, length: int) -> bool:
        """Return whether it misses a deadline that falls within a list of so many minutes."""
        start = length if self.start is None else self.start
        return (self.deadline.minute if self.deadline else NEVER) < start
