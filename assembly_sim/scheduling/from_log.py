"""Today's state from a maintenance export: each component's age, and assumptions for the rest."""

import math
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.engines.simpy_engine import SimPyEngine
from assembly_sim.errors import InputError, suggestion
from assembly_sim.files.logs.events import Event
from assembly_sim.files.logs.job_times import WHOLE_MACHINE, with_durations, with_ends
from assembly_sim.files.logs.row import Export, Row, by_owner
from assembly_sim.files.logs.stops import with_stops
from assembly_sim.files.tables.dates import ORIGIN
from assembly_sim.files.tables.table import some
from assembly_sim.files.tables.titles import words
from assembly_sim.line.beliefs import age_belief
from assembly_sim.line.figures import NEVER, ComponentFigures, LineArrays
from assembly_sim.line.members import Member, members_of
from assembly_sim.line.spec import Line
from assembly_sim.line.spells import minutes_until, spells_of
from assembly_sim.line.timescales import busy_shares, time_share
from assembly_sim.line.units import conversion
from assembly_sim.settings import refusal


class Logged(NamedTuple):
    state: dict[str, Any]
    """As a state file would have it, but for its time."""
    doubts: dict[int, list[float]]
    notes: list[str]


def state_from_log(spec: Line, line: LineArrays, export: Export, first: datetime) -> Logged:
    """`export` is in minutes. Raises InputError for a row that fits nothing, or is too late."""
    if not export.dated:
        raise InputError(f"{export.rows[0].source}: has no dates. Name them: columns.time=TITLE")
    members, now = members_of(spec), (first - ORIGIN).total_seconds() / 60
    rows = with_ends(with_stops(with_durations(export), None), export)
    _check_before(rows, now, first)
    jobs = [row for row in rows if row.event in (Event.FAILURE, Event.SERVICE)]
    last, planned = _last_jobs(members, jobs)
    oldest = min(row.time for row in rows)
    stations: dict[str, dict[str, Any]] = defaultdict(dict)
    doubts, plain, minute = {}, SimPyEngine(line, 1).plain_line, conversion("min", spec.time_unit)
    busy = busy_shares(line) / time_share(line.spells, "open")
    for c, one in enumerate(members):
        station = spec.stations[one.station]
        stations[one.station_name]["buffer"] = (
            station.buffer // 2 * (station is not spec.stations[-1])
        )
        stations[one.machine_name]["status"] = "starved"
        if (wear := one.spec.wear) is None:
            continue
        since = min(now, last.get(c, oldest))
        opened = np.diff(minutes_until(spells_of(spec), "open", np.array([since, now])))[0]
        age = minute * (now - since if wear.clock == "calendar" else opened * min(1, busy[c]))
        parts = int(
            age
            / max(
                line.figures.quantum, line.stations["home_load"][one.station] * line.figures.quantum
            )
        )
        own = {"age": age, "run_since_inspection": age, "since_job": (now - since) * minute}
        own |= dict.fromkeys(("parts", "parts_since_inspection"), min(parts, 10**9))
        for key in ("since_service", "since_overhaul", "since_inspection"):
            own[key] = (now - planned.get(c, oldest)) * minute
        if wear.model == "markov" and not wear.is_hidden:
            doubts[c] = _levels(plain.components[c], age / line.figures.quantum)
            own["level"] = int(np.argmax(doubts[c]))
        stations[one.name] |= own
    absent = [one.name for c, one in enumerate(members) if one.spec.wear and c not in last]
    notes = (
        "Ages run from each component's last job, which is taken to have left it as new. All "
        "machines are taken to be up, and the buffers half full.",
        doubts and "The log has no wear levels, so each future draws them from the ages.",
        absent
        and f"Warning: the log has no job for {some(absent)}. Each is taken to be as old as the "
        "log, and may be older. Add its last job.",
    )
    said = [*export.notes, *(f"Warning: {one}" for one in export.warnings)]
    return Logged({"stations": dict(stations)}, doubts, said + [str(one) for one in notes if one])


def _check_before(rows: list[Row], now: float, first: datetime) -> None:
    if late := [row for row in rows if (row.end or row.time) > now + 1e-6]:
        row = max(late, key=lambda row: row.end or row.time)
        ends = ORIGIN + timedelta(minutes=math.ceil(row.end or row.time))
        raise InputError(
            f"{row.place}: the log ends after from={first:%Y-%m-%dT%H:%M}. Remove the "
            f"{len(late):,} later row(s), or use from={ends:%Y-%m-%dT%H:%M}"
        )


def _last_jobs(members: list[Member], jobs: list[Row]) -> tuple[dict[int, float], dict[int, float]]:
    """By component, when its last job ended, and when its last planned one began."""
    named: dict[str, dict[int, None]] = defaultdict(dict)
    for c, one in enumerate(members):
        for name in {*one.answers_to, one.asset, one.machine_asset, ""}:
            named[words(name)][c] = None
    last: dict[int, float] = {}
    planned: dict[int, float] = {}
    problems = []
    for rows in by_owner(jobs).values():
        try:
            chosen = _meant(members, named, rows[0])
        except ValueError as error:
            problems.append(f"{rows[0].place}: {error}")
            if len(problems) > 20:
                break
            continue
        for c, row in product(chosen, rows):
            last[c] = max(last.get(c, -NEVER), row.end or row.time)
            if row.event is Event.SERVICE:
                planned[c] = max(planned.get(c, -NEVER), row.time)
    if problems:
        raise refusal(problems)
    return last, planned


def _meant(members: list[Member], named: dict[str, dict[int, None]], row: Row) -> list[int]:
    """The components of a row. Raises ValueError unless that is clear."""
    own = list(named.get(words(row.station), ()))
    machines = list(dict.fromkeys(members[c].machine_name for c in own))
    if not own:
        remedy = suggestion(row.station, dict.fromkeys(one.machine_name for one in members))
        raise ValueError(
            f"unknown machine {row.station[:60]!r}. Give it as an `asset` in the line file, "
            f"pick this line's rows with assets=[A,B], or correct it. {remedy}"
        )
    if len(machines) > 1:
        raise ValueError(f"does not say which machine. Write one of: {some(machines)}")
    own, part = [c for c in own if members[c].spec.wear], words(row.component)
    if row.component.casefold() in WHOLE_MACHINE or (len(own) < 2 and not part):
        return own
    chosen = [
        c
        for c in own
        if part and part in map(words, (members[c].spec.name, members[c].name, members[c].asset))
    ]
    if not chosen and own:
        wrong = f"unknown component {row.component[:60]!r}" if part else "names no component"
        listed = some([members[c].spec.name for c in own])
        raise ValueError(
            f"{wrong} of {machines[0]!r}. In a column `component`, write all or one of: {listed}"
        )
    return chosen


def _levels(figures: ComponentFigures, age: float) -> list[float]:
    """The chance of each, given that it has lasted so long."""
    belief: Any = [1.0] + [0.0] * (figures.levels - 1)
    age_belief(figures, 1.0, belief, belief.copy(), min(age, 3 * figures.life))
    return belief
