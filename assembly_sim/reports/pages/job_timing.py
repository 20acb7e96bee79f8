"""How often a policy does a job, in calendar time, so that any two policies can be compared."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from assembly_sim.model.members import Member
from assembly_sim.model.segments import segments_of, weeks_of
from assembly_sim.model.spec import Line
from assembly_sim.model.units import MONTH, conversion, unit_of
from assembly_sim.reports.pages.attribution import Ledger
from assembly_sim.reports.pages.maintenance_plan import Row
from assembly_sim.reports.pages.wording import duration

CLEARLY_SOONER = 0.9
"""A job that came after less than this share of its plan's interval is given as it was measured."""
CALENDAR_UNITS = (("year", "years", 2), ("week", "weeks", 1), ("d", "days", 2), ("h", "hours", 1))
"""The units of `calendar_time_words`, each with its plural and its smallest count."""


class JobTiming(NamedTuple):
    """A JobTiming says when one job is done under one policy."""

    interval: float | None = None
    """The time between jobs in the line's unit; None if it is never done, or wasn't in the test."""
    words: str = "none planned"
    in_window: bool = False

    @property
    def is_done(self) -> bool:
        """Whether the policy plans the job at all."""
        return self.words != JobTiming().words


def timing_of(
    spec: Line, member: Member, rows: Sequence[Row], rate: float, run: Ledger
) -> JobTiming:
    """Return a job's timing from its `rows` in the plan, and from its measured `rate`.

    The measured mean stands where the plan gives no time, as with a level or with the agents, and
    where cheap occasions bring the job clearly sooner than the plan says.
    """
    measured = 1 / rate if rate else math.inf
    planned = [(_planned_interval(spec, member, row, run), row) for row in rows]
    interval, row = min(planned, key=lambda pair: pair[0], default=(math.inf, {}))
    in_window = row.get("wait_for_window") == "yes"
    trigger = _trigger_words(spec, member, row)
    if measured < CLEARLY_SOONER * interval:
        if interval != math.inf:  # the plan's trigger is then not what brings the job about
            trigger = None
        interval = measured
    if interval == math.inf:
        return JobTiming(None, trigger, in_window) if trigger else JobTiming()
    every = f"every {calendar_time_words(interval, spec.time_unit)}"
    if interval != row.get("calendar_hours"):
        every = f"about {every}" + (f" ({trigger})" if trigger else "")
    return JobTiming(interval, every + (", in a window" if in_window else ""), in_window)


def calendar_time_words(time: float, time_unit: str) -> str:
    """Say a calendar time in the largest unit that suits it, to follow the word `every`.

    A whole number of months is said in months, since the line file will have stated it so.
    """
    if unit_of(time_unit):
        months = round(time * conversion(time_unit, "s") / MONTH, 4)
        if 1 <= months < 24 and not months % 1:
            return "month" if months == 1 else f"{months:g} months"
        for unit, plural, least in CALENDAR_UNITS:
            count = _rounded(time * conversion(time_unit, unit))
            if count >= least:
                return plural.removesuffix("s") if count == 1 else f"{count:,.10g} {plural}"
    return f"{_rounded(time):,.10g} {time_unit}"


def _rounded(count: float) -> float:
    """Round to a whole number from 10 on, and below that to two significant digits."""
    return round(count) if count >= 10 else float(f"{count:.2g}")


def _trigger_words(spec: Line, member: Member, row: Row) -> str | None:
    """Say what makes the job due, unless that is a calendar time."""
    triggers = []
    if running := row.get("running_hours"):
        triggers.append(f"after {duration(running, spec)} of running")
    if parts := row.get("parts"):
        triggers.append(f"after {parts:,} parts")
    if level := row.get("level"):
        is_hidden = member.spec.wear and member.spec.wear.is_hidden
        triggers.append(f"at expected level {level:.2g}" if is_hidden else f"at level {level:g}")
    return " or ".join(triggers) or None


def _planned_interval(spec: Line, member: Member, row: Row, run: Ledger) -> float:
    """Return the calendar time after which a row's job comes, at the machine's pace in `run`."""
    working = run.time_share(member, "working")
    operations = run.machine(member).get("operation_rate", run.kpis["throughput"])["mean"]

    def time_to(key: str, pace: float = 1) -> float:
        return row[key] / pace if row.get(key) and pace else math.inf

    by_use = min(time_to("running_hours", working), time_to("parts", operations))
    by_date = time_to("calendar_hours")
    if row.get("wait_for_window") == "yes":
        by_use = _next_window(spec, by_use)
        is_threshold = "latest_calendar_hours" in row  # and not a date of the practice
        if is_threshold:
            by_date = _next_window(spec, by_date)
    latest = time_to("latest_running_hours", working), time_to("latest_calendar_hours")
    return min(by_use, by_date, *latest)


def _next_window(spec: Line, time: float) -> float:
    """Round a time up to a whole number of the mean gaps between windows."""
    windows = segments_of(spec)["window"]
    count = (windows & ~np.roll(windows, 1)).sum()
    if not count or time == math.inf:
        return time
    gap = weeks_of(spec) * conversion("week", spec.time_unit) / int(count)
    return math.ceil(time / gap) * gap
