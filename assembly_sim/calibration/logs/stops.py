"""Tell the failures that are only short stops, and the breakdowns that are not over yet."""

import math
from collections.abc import Sequence
from statistics import median

from assembly_sim.calibration.logs.history import JOBS, History, Meaning, Row, by_machine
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
    minute, limits = history.minute, []
    names = Names(purpose.line) if purpose.line and purpose.list_from else None
    most = max(LONGEST, stated or 0) * minute * (1 + 1e-9)
    failures = (
        row for row in rows if 0 < (row.duration or 0) <= most and row.meaning is Meaning.FAILURE
    )
    for machine, jobs in by_machine(failures).items():
        minutes = {row: (row.duration or 0) / minute * (1 - 1e-9) for row in jobs}
        short = [row for row in jobs if minutes[row] <= SHORT]
        starts = [row.start / minute for row in short]
        longest = stated or 0
        if (
            stated is None
            and len(short) >= FEWEST
            and max(starts) - min(starts) <= WIDEST_GAP * len(short)
        ):
            longest = min(LONGEST, max(SHORT, 15 * median(minutes[row] for row in short)))
        elif stated is None and names and short:
            repairs = filter(
                None, (names.members[c].spec.corrective for c in names.called(machine))
            )
            shortest = min((repair.time.expected for repair in repairs), default=0)
            longest = min(SHORT, JAM * shortest * conversion(names.line.time_unit, "min"))
        stops = [row for row in jobs if minutes[row] <= longest]
        for row in stops:
            row.meaning, row.why = Meaning.STOP, "too short for a repair"
        limits += [f"{longest:.3g} min at {machine or 'the station'}"] if stops else []
    if limits:
        history.notes.append(
            f"Failures count as short stops up to {abridged_list(limits)}. Change that with "
            "short_stop=MINUTES."
        )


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
    machines = by_machine(jobs if candidates else ())
    for row in candidates:
        may_be_down = (
            history.dated and row.meaning is Meaning.FAILURE and not row.end and row.start <= now
        )
        # Other components may get their jobs while the machine stands.
        has_run_since = may_be_down and any(
            job.start > row.start + (0 if job.component == row.component else DAY * history.minute)
            for job in machines.get(row.machine, ())
        )
        if may_be_down and not has_run_since:
            row.is_open, row.why = True, "it has begun and has no end, so the machine is down"
        elif row.is_open:
            row.due = row.due or (row.start if row.has_start else None)
            row.start, row.end = math.nan, None
