"""Tell the failures that are only short stops, and the breakdowns that are not over yet."""

import math
from collections.abc import Sequence
from statistics import median

from assembly_sim.calibration.logs.history import JOBS, History, Meaning, Row, by_machine, by_start
from assembly_sim.calibration.logs.members import Names
from assembly_sim.calibration.logs.options import Purpose
from assembly_sim.calibration.logs.repeats import DAY, SHORT
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.units import conversion, unit_of

FEWEST, WIDEST_GAP, LONGEST = 10, 100 * 60, 60
"""Short stops are so many on a machine, within so many minutes of each other, and never longer."""
JAM = 0.1
"""For a list, a short failure is a jam if it took this share of its machine's shortest repair."""


def mark_short_stops(
    history: History, rows: Sequence[Row], stated: float | None, purpose: Purpose
) -> None:
    """Mark the failures of up to `stated` minutes as short stops, or else those that look so."""
    if not unit_of(history.time_unit or ""):
        return
    names = Names(purpose.line) if purpose.line and purpose.list_from else None
    minute, limits = history.minute * (1 + 1e-9), []
    most = max(LONGEST, stated or 0) * minute
    brief = (row for row in rows if 0 < (row.duration or 0) <= most)
    for machine, failures in by_machine(r for r in brief if r.meaning is Meaning.FAILURE).items():
        longest = stated if stated is not None else _longest_short_stop(failures, minute, names)
        stops = [row for row in failures if (row.duration or 0) <= longest * minute]
        for row in stops:
            row.meaning, row.why = Meaning.STOP, "too short for a repair"
        limits += [f"{longest:.3g} min at {machine or 'the station'}"] if stops else []
    if limits:
        note = f"Failures count as short stops up to {abridged_list(limits)}."
        history.notes.append(f"{note} Change that with short_stop=MINUTES.")


def _longest_short_stop(failures: Sequence[Row], minute: float, names: Names | None) -> float:
    """Return the minutes up to which one machine's failures are short stops, which may be 0."""
    short = [row for row in failures if (row.duration or 0) <= SHORT * minute]
    starts = [row.start / minute for row in short]
    if len(short) >= FEWEST and max(starts) - min(starts) <= WIDEST_GAP * len(short):
        usual = median(row.duration or 0 for row in short) / minute
        return min(LONGEST, max(SHORT, 15 * usual))  # which takes in the tail of the short ones
    if not names:
        return 0
    repairs = [names.members[c].spec.corrective for c in names.called(failures[0].machine)]
    shortest = min((repair.time.expected for repair in repairs if repair), default=0)
    return min(SHORT, JAM * shortest * conversion(names.line.time_unit, "min"))


def mark_open_orders(history: History, rows: Sequence[Row], purpose: Purpose) -> None:
    """Leave a start only to those open orders that are breakdowns still going on.

    Such a breakdown has begun, has no end, and is its machine's last job. Where there is no status,
    a missing end shows that it is open, if most other failures have an end.
    """
    now = history.time(purpose.list_from) if purpose.list_from else math.inf
    jobs = [row for row in rows if row.meaning in JOBS and not row.is_open]
    failures = [row for row in jobs if row.meaning is Meaning.FAILURE]
    alike = failures if len(failures) > 1 else jobs
    have_ends = 2 * sum(bool(row.end or row.duration) for row in alike) >= len(alike)
    unended = [row for row in failures if have_ends and not (row.end or row.duration or row.status)]
    candidates = [row for row in rows if row.is_open] + unended
    jobs = by_start(jobs if candidates else ())
    on_component = {(job.machine, job.component): job.start for job in jobs}
    # Other components may get their jobs while the machine stands, so a day is allowed for those.
    on_machine = {job.machine: job.start - DAY * history.minute for job in jobs}
    for row in candidates:
        last_start = on_component.get((row.machine, row.component), -math.inf)
        last_start = max(last_start, on_machine.get(row.machine, -math.inf))
        is_breakdown = history.dated and row.meaning is Meaning.FAILURE and not row.end
        if is_breakdown and last_start <= row.start <= now:
            row.is_open, row.why = True, "it has begun and has no end, so the machine is down"
        elif row.is_open:
            row.due = row.due or (row.start if row.has_start else None)
            row.start, row.end = math.nan, None
