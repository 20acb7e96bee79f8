"""A list of jobs in the plant's names and dates, as its files hold it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TypedDict

import numpy as np

from assembly_sim.files.tables.table import some
from assembly_sim.line.activities import ACTIVITY_NAMES
from assembly_sim.line.members import Member, members_of
from assembly_sim.line.records import Array
from assembly_sim.line.spec import Line
from assembly_sim.reporting.wording import number
from assembly_sim.scheduling.futures import OCCASIONS, is_noisy
from assembly_sim.scheduling.listing import Entry
from assembly_sim.scheduling.work_list import WorkList


class Order(TypedDict):
    """A row of schedule.csv. docs/schedule.md says what each key means."""

    start: str | None
    end: str | None
    asset: str
    machine: str
    component: str
    job: str
    condition: str
    duration_minutes: int
    window: str | None
    spare: str
    done_share: float
    failure_chance: float
    deferral_cost: float | None


class WindowHours(TypedDict):
    start: str
    end: str
    crew_hours_used: float
    crew_hours_available: float


class Schedule(TypedDict):
    """What results.json holds."""

    line: str
    policy: str
    start: str
    end: str
    futures: int
    jobs: list[Order]
    windows: list[WindowHours]
    notes: list[str]


def schedule_of(
    spec: Line, listed: WorkList, first: datetime, policy: str, notes: list[str]
) -> Schedule:
    diary, members = listed.diary, members_of(spec)

    def dated(minute: int) -> str:
        return (first + timedelta(minutes=minute)).isoformat()

    def order(entry: Entry) -> Order:
        job = diary.line.jobs[:][entry.job]
        one, kind = members[job["component"]], ACTIVITY_NAMES[job["kind"]]
        window = None if entry.start is None else diary.window_at(entry.start)
        return Order(
            start=None if entry.start is None else dated(entry.start),
            end=None if entry.end is None else dated(entry.end),
            asset=one.asset,
            machine=one.machine_name,
            component=one.spec.name if one.name != one.machine_name else "",
            job=kind,
            condition=_condition(entry, is_noisy(diary.line.components[:][job["component"]])),
            duration_minutes=entry.duration,
            window=dated(window[0]) if window else None,
            spare=one.spec.spare or "" if kind != "inspection" else "",
            done_share=round(entry.done_share, 3),
            failure_chance=round(entry.failure_chance, 3),
            deferral_cost=entry.deferral_cost and float(f"{entry.deferral_cost:.2g}"),
        )

    windows = [
        WindowHours(
            start=dated(start),
            end=dated(end),
            crew_hours_used=round(float((diary.on_duty - diary.free)[start:end].sum()) / 60, 2),
            crew_hours_available=round(float(diary.on_duty[start:end].sum()) / 60, 2),
        )
        for start, end in diary.windows
        if start < diary.length
    ]
    return Schedule(
        line=spec.name,
        policy=policy,
        start=dated(0),
        end=dated(diary.length),
        futures=listed.futures,
        jobs=list(map(order, listed.entries)),
        windows=windows,
        notes=[*notes, *_likely_failures(members, listed.failing_first)],
    )


def _likely_failures(members: list[Member], chances: Array) -> Iterator[str]:
    """They may have no entry in the list at all."""
    likely = [f"{members[c].name} ({chances[c]:.0%})" for c in np.flatnonzero(chances > 0.5)]
    if likely:
        yield (
            f"Warning: likely to fail before any planned job: {some(likely)}. Check that the age "
            "is right, and that no recent job is missing from the log or the state."
        )


def _condition(entry: Entry, noisy: bool) -> str:
    if entry.every:
        return f"about every {number(entry.every / 60, 2)} h"
    cheapest_first = sorted(entry.levels.items(), reverse=True)
    when = "from an expected level of" if noisy else "when it reads"
    return "; ".join(f"{OCCASIONS[key]} {when} {level:g}" for key, level in cheapest_first)


def name_of(order: Order) -> str:
    return "/".join(filter(None, (order["machine"], order["component"])))
