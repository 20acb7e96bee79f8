"""A rule as a maintenance plan: rows for each component, to enter in a maintenance system."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.plant_spec import PracticeEntry
from assembly_sim.model.practice import PRACTICE_JOB_KEYS, practised
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import busy_shares
from assembly_sim.model.units import conversion, unit_of
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.rule_cards import FAILURE_ONLY, age_at_level, is_aged, rule_row
from assembly_sim.reports.pages.wording import NOTHING

COLUMNS = (
    *("asset", "machine", "component", "job", "running_hours", "calendar_hours", "parts", "level"),
    *("wait_for_window", "latest_running_hours", "latest_calendar_hours", "latest_level"),
    *("inspect_running_hours", "spare", "details", "counted_from"),
)
Row = dict[str, Any]
"""A row of the plan, keyed by `COLUMNS`. Times are in the line's unit, though keys say hours."""
REQUIRED = "required"
STRETCHED = "stretched as far as the records allow; fit again before going further"


def write_plan(path: Path, spec: Line, rule: Rule) -> None:
    """Write the rule's maintenance plan as a CSV file, with times in hours.

    If the line's time unit is not a known one, times stay in it and the titles say `time`.
    """
    hour = conversion(spec.time_unit, "h")
    rows = []
    titles = {
        key: key if unit_of(spec.time_unit) else key.replace("hours", "time") for key in COLUMNS
    }
    for member, jobs in planned_jobs(spec, rule):
        component = member.spec.name if member.name != member.machine_name else None
        names = {"asset": member.asset, "machine": member.machine_name, "component": component}
        for job in jobs:
            hours = {
                key: float(f"{time * hour:.4g}")
                for key, time in job.items()
                if "hours" in key and time
            }
            row = names | {"spare": member.spec.spare} | job | hours
            rows.append({titles[key]: value for key, value in row.items()})
    write_csv(path, rows, header=list(titles.values()))


def planned_jobs(spec: Line, rule: Rule) -> Iterator[tuple[Member, list[Row]]]:
    """Yield each component that wears, with the rows that the plan has for it.

    One with no planned job gets a single row, for its repair.
    """
    for member, busy_share in zip(members_of(spec), busy_shares(home_arrays(spec)), strict=True):
        if not member.spec.wear:
            continue
        if rule.keeps_practice(member.type):
            rows = [
                _practice_row(member, job, entry, 1) for job, entry in _practice_jobs(spec, member)
            ]
        else:
            rows = _within_limits(spec, rule, member, busy_share)
        yield member, rows or [{"job": "repair", "details": FAILURE_ONLY}]


def _practice_jobs(spec: Line, member: Member) -> Iterator[tuple[str, PracticeEntry]]:
    """Yield each kind of job that today's practice gives the component, with its entry."""
    for entry, (job, key) in product(spec.practice, PRACTICE_JOB_KEYS.items()):
        if practised([member], getattr(entry, job), key):
            yield job, entry


def _within_limits(spec: Line, rule: Rule, member: Member, busy_share: float) -> list[Row]:
    """Return the rule's own job, and the jobs of the practice that bind it.

    Of a limit and the rule's interval for the same job, only the one that comes first is listed.
    A required job is always listed.
    """
    stretch = rule.stretch[member.type] if rule.stretch else None
    rule_job = _rule_job_row(spec, rule, member)
    limits = []
    for job, entry in _practice_jobs(spec, member):
        if not (entry.required or stretch):
            continue
        limit = _practice_row(member, job, entry, 1 if entry.required else stretch or 1)
        if rule_job and rule_job["job"] == job:
            interval = _calendar_interval(rule_job, busy_share)
            longest = _calendar_interval(limit, busy_share)
            if longest <= interval < math.inf:
                rule_job = None
            elif interval < longest < math.inf and not entry.required:
                continue
        limits.append(limit)
    return [rule_job, *limits] if rule_job else limits


def _calendar_interval(row: Row, busy_share: float) -> float:
    """Return about how much calendar time a row lets pass; it is infinite if it has no time."""
    running, calendar = (row.get(key) or math.inf for key in ("running_hours", "calendar_hours"))
    return float(min(running / busy_share, calendar))


def _time_cells(member: Member, age: float | None, interval: float | None) -> Row:
    """Return a row's running and calendar hours for a job due at this age or interval.

    Where wear runs on the calendar clock, the age is calendar time too, and the sooner one counts.
    """
    if member.spec.wear and member.spec.wear.clock == "calendar":
        return {"calendar_hours": min(filter(None, (age, interval)), default=None)}
    return {"running_hours": age, "calendar_hours": interval}


def _practice_row(member: Member, job: str, entry: PracticeEntry, stretch: float) -> Row:
    """Return a job of the practice, at so many times its interval."""
    after, every = (time and time * stretch for time in (entry.after, entry.every))
    parts, level = (count and int(count * stretch) for count in (entry.after_parts, entry.level))
    repair_leaves_wear = member.spec.corrective and member.spec.corrective.restores < 1
    restarts = (after or parts or level) and not repair_leaves_wear
    return _time_cells(member, after, every) | {
        "job": job,
        "parts": parts,
        "level": level,
        "wait_for_window": "yes" if entry.in_ else "no",
        "details": REQUIRED if entry.required else STRETCHED if stretch > 1 else None,
        "counted_from": "any job" if restarts else "service",
    }


def _rule_job_row(spec: Line, rule: Rule, member: Member) -> Row | None:
    """Return the job that the rule's thresholds give the component, if they give it any."""

    def of_type(by_type: Sequence[float | None] | None) -> float | None:
        return by_type[member.type] if by_type else None

    details = rule_row(spec, rule, member)
    rule = as_planner(rule)
    wear, repair = member.spec.wear, member.spec.corrective
    assert wear and repair
    due, early = of_type(rule.due), of_type(rule.in_window)
    cells: Row = {"running_hours": of_type(rule.ages), "calendar_hours": of_type(rule.intervals)}
    waits = bool(early and early < (due or math.inf))
    readings = {"": early, "latest_": due} if waits else {"": due}
    for prefix, reading in readings.items():
        if reading and is_aged(member.spec):
            cells[f"{prefix}running_hours"] = reading
        elif reading and reading < wear.levels:
            cells[f"{prefix}level"] = reading
    # A level falls with whatever a repair restores, while a rule's times may run on through it.
    has_time = any(time for key, time in cells.items() if "hours" in key)
    restarts = repair.surely_renews if has_time else repair.restores == 1
    if (level := of_type(rule.levels)) and level < wear.levels:
        if age := age_at_level(wear, level):
            cells["running_hours"] = min(age, cells["running_hours"] or age)
        else:
            cells["level"] = level
    for prefix in ("", "latest_"):
        times = (cells.pop(f"{prefix}{clock}_hours", None) for clock in ("running", "calendar"))
        cells |= {prefix + key: time for key, time in _time_cells(member, *times).items()}
    if not (any(cells.values()) and (member.spec.preventive or member.spec.overhaul)):
        return None
    serviced = member.spec.preventive and of_type(rule.overhaul_after) != 0
    card = (f"{title}: {text}" for title, text in details.items() if text != NOTHING)
    return cells | {
        "job": "overhaul" if member.spec.overhaul and not serviced else "service",
        "wait_for_window": "yes" if waits else "no",
        "inspect_running_hours": of_type(rule.inspect_every) if member.spec.inspection else None,
        "details": "; ".join(card),
        "counted_from": "any job" if restarts else "service",
    }
