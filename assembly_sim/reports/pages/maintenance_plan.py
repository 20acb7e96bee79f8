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
from assembly_sim.model.practice import PRACTISED, practised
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
"""It has keys of `COLUMNS`. Its times are in the line's unit, though their keys say hours."""
REQUIRED = "required"
STRETCHED = "stretched as far as the records allow; fit again before going further"


def write_plan(path: Path, spec: Line, rule: Rule) -> None:
    """Times are in the line's own unit if that is not a known one, and the titles then say so."""
    hour, rows = conversion(spec.time_unit, "h"), []
    titles = {
        key: key if unit_of(spec.time_unit) else key.replace("hours", "time") for key in COLUMNS
    }
    for member, jobs in planned_jobs(spec, rule):
        component = member.spec.name if member.name != member.machine_name else None
        names = {"asset": member.asset, "machine": member.machine_name, "component": component}
        for job in jobs:
            hours = {k: float(f"{v * hour:.4g}") for k, v in job.items() if "hours" in k and v}
            row = names | {"spare": member.spec.spare} | job | hours
            rows.append({titles[key]: value for key, value in row.items()})
    write_csv(path, rows, header=list(titles.values()))


def planned_jobs(spec: Line, rule: Rule) -> Iterator[tuple[Member, list[Row]]]:
    """Yield each component that wears, with the rows that the plan has for it."""
    for member, busy_share in zip(members_of(spec), busy_shares(home_arrays(spec)), strict=True):
        if not member.spec.wear:
            continue
        if rule.keeps_practice(member.type):
            rows = [_by_habit(member, job, habit, 1) for job, habit in _habits(spec, member)]
        else:
            rows = _within_limits(spec, rule, member, busy_share)
        yield member, rows or [{"job": "repair", "details": FAILURE_ONLY}]


def _habits(spec: Line, member: Member) -> Iterator[tuple[str, PracticeEntry]]:
    """Yield each kind of job that today's practice gives the component, with its entry."""
    for habit, (job, key) in product(spec.practice, PRACTISED.items()):
        if practised([member], getattr(habit, job), key):
            yield job, habit


def _within_limits(spec: Line, rule: Rule, member: Member, busy_share: float) -> list[Row]:
    """Return the rule's own job, and the jobs of the practice that bind it.

    Of a limit and the rule's interval for the same job, only the one that comes first is listed.
    A required job is always listed.
    """
    stretch = rule.stretch[member.type] if rule.stretch else None
    ruled, limits = _by_rule(spec, rule, member), []
    for job, habit in _habits(spec, member):
        if not (habit.required or stretch):
            continue
        limit = _by_habit(member, job, habit, 1 if habit.required else stretch or 1)
        if ruled and ruled["job"] == job:
            interval, longest = _interval(ruled, busy_share), _interval(limit, busy_share)
            if longest <= interval < math.inf:
                ruled = None
            elif interval < longest < math.inf and not habit.required:
                continue
        limits.append(limit)
    return [ruled, *limits] if ruled else limits


def _interval(row: Row, busy_share: float) -> float:
    """Return about how much calendar time a row lets pass; it is infinite if it has no time."""
    running, calendar = (row.get(key) or math.inf for key in ("running_hours", "calendar_hours"))
    return float(min(running / busy_share, calendar))


def _by_clock(member: Member, age: float | None, interval: float | None) -> Row:
    """An age on the calendar clock is in calendar hours too, and the first of the two counts."""
    if member.spec.wear and member.spec.wear.clock == "calendar":
        return {"calendar_hours": min(filter(None, (age, interval)), default=None)}
    return {"running_hours": age, "calendar_hours": interval}


def _by_habit(member: Member, job: str, habit: PracticeEntry, stretch: float) -> Row:
    """Return a job of the practice, at so many times its interval."""
    after, every = (time and time * stretch for time in (habit.after, habit.every))
    parts, level = (count and int(count * stretch) for count in (habit.after_parts, habit.level))
    is_patched = member.spec.corrective and member.spec.corrective.restores < 1
    restarts = (after or parts or level) and not is_patched
    return _by_clock(member, after, every) | {
        "job": job,
        "parts": parts,
        "level": level,
        "wait_for_window": "yes" if habit.in_ else "no",
        "details": REQUIRED if habit.required else STRETCHED if stretch > 1 else None,
        "counted_from": "any job" if restarts else "service",
    }


def _by_rule(spec: Line, rule: Rule, member: Member) -> Row | None:
    """Return the job that the rule's thresholds give the component, if they give it any."""

    def entry(entries: Sequence[float | None] | None) -> float | None:
        return entries[member.type] if entries else None

    details, rule = rule_row(spec, rule, member), as_planner(rule)
    wear, repair = member.spec.wear, member.spec.corrective
    assert wear and repair
    due, early = entry(rule.due), entry(rule.in_window)
    keys: Row = {"running_hours": entry(rule.ages), "calendar_hours": entry(rule.intervals)}
    waits = bool(early and early < (due or math.inf))
    for prefix, reading in (("", early if waits else due), ("latest_", due if waits else None)):
        if reading and is_aged(member.spec):
            keys[f"{prefix}running_hours"] = reading
        elif reading and reading < wear.levels:
            keys[f"{prefix}level"] = reading
    # A level falls with whatever a repair restores, while a rule's times may run on through it.
    has_time = any(time for key, time in keys.items() if "hours" in key)
    restarts = repair.surely_renews if has_time else repair.restores == 1
    if (level := entry(rule.levels)) and level < wear.levels:
        if age := age_at_level(wear, level):
            keys["running_hours"] = min(age, keys["running_hours"] or age)
        else:
            keys["level"] = level
    for prefix in ("", "latest_"):
        times = (keys.pop(f"{prefix}{clock}_hours", None) for clock in ("running", "calendar"))
        keys |= {prefix + key: time for key, time in _by_clock(member, *times).items()}
    if not (any(keys.values()) and (member.spec.preventive or member.spec.overhaul)):
        return None
    serviced = member.spec.preventive and entry(rule.overhaul_after) != 0
    card = (f"{title}: {text}" for title, text in details.items() if text != NOTHING)
    return keys | {
        "job": "overhaul" if member.spec.overhaul and not serviced else "service",
        "wait_for_window": "yes" if waits else "no",
        "inspect_running_hours": entry(rule.inspect_every) if member.spec.inspection else None,
        "details": "; ".join(card),
        "counted_from": "any job" if restarts else "service",
    }
