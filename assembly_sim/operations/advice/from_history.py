"""Today's state from a maintenance export: each component's age, and assumptions for the rest."""

import math
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaincc

from assembly_sim.calibration.logs.ages import Clock, course_of, in_order
from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.members import Names
from assembly_sim.calibration.logs.on_line import LineLog
from assembly_sim.calibration.logs.row import Export, Row
from assembly_sim.calibration.logs.stops import SHORT
from assembly_sim.calibration.usage import working_shares
from assembly_sim.io.tables.dates import ORIGIN
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.beliefs import age_belief
from assembly_sim.model.members import Member
from assembly_sim.model.parameters import ComponentParameters, LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Wear
from assembly_sim.model.units import conversion
from assembly_sim.operations.advice.history import (
    binding_entries,
    practice_entry_keys,
    repair_leaves_wear,
)
from assembly_sim.operations.advice.readings import belief_after_last_job
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.simpy_engine import SimPyEngine
from assembly_sim.support.errors import InputError

JAM = 0.1
"""Of the shortest repair on its machine."""


class Logged(NamedTuple):
    state: dict[str, Any]
    """As a state file would have it, but for its time."""
    doubts: dict[int, list[float]]
    notes: list[str]


def state_from_log(
    spec: Line, line: LineArrays, export: Export, first: datetime, rule: Rule | None = None
) -> Logged:
    """Return the state at `first`. A job that binds `rule`, and is not in the log, is due.

    `export` is in minutes. Raises InputError for a row that fits nothing, or is too late.
    """
    if not export.dated:
        raise InputError(f"{export.rows[0].source}: has no dates. Name them: columns.time=TITLE")
    now, minute = (first - ORIGIN).total_seconds() / 60, conversion("min", spec.time_unit)
    log = LineLog(export, spec, None, np.inf)
    _check_before(log.rows, now, first)
    stations: dict[str, dict[str, Any]] = defaultdict(dict)
    doubts, plain, shares = {}, SimPyEngine(line, 1).plain_line, working_shares(spec)
    absent, quantum, down = [], line.parameters.quantum, _still_down(log)
    undated: list[str] = []
    for c, one in enumerate(log.members):
        station = spec.stations[one.station]
        stations[one.station_name]["buffer"] = (
            station.buffer // 2 * (station is not spec.stations[-1])
        )
        stations[one.machine_name]["status"] = "starved"
        if (wear := one.spec.wear) is None:
            continue
        jobs = in_order([row for row in log.jobs[c] if row.event is not Event.RUNNING])
        absent += [] if jobs else [one.name]
        as_new = log.rows[0]._replace(event=Event.FAILURE, time=log.since, end=None)
        clock, until, done = log.clock(c, shares), now, jobs
        if c in down and repair_leaves_wear(
            one.spec
        ):  # its repair will start from the age at the failure
            until, done = down[c].time, [row for row in jobs if row.time < down[c].time]
        course = course_of(done or [as_new], until, clock, one.spec, log.unit)
        age, run = course.age * minute, course.run_time * minute
        unseen = 0.0 if jobs else _likely_age(wear, age) - age
        age, run = age + unseen, run + unseen
        run_since_service = max(run, _run_since_service(done, log.since, until, clock) * minute)
        load = quantum * max(1, line.stations["home_load"][one.station])
        parts = int((run_since_service if repair_leaves_wear(one.spec) else run) / load)
        since = max((row.end or row.time for row in jobs), default=log.since)
        own: dict[str, Any] = {"age": age, "run_time": run, "run_since_inspection": run}
        own |= {"run_since_service": run_since_service, "last_job": _last_job(one, done)}
        own |= {"since_job": max(0, now - since) * minute, "services": course.services}
        own |= {"parts": min(parts, 10**9), "parts_since_inspection": min(int(run / load), 10**9)}
        planned = [row for row in jobs if row.event is Event.SERVICE]
        overhauls = [row for row in planned if row.overhaul] or planned
        for key, rows in (("service", planned), ("overhaul", overhauls), ("inspection", planned)):
            own[f"since_{key}"] = (now - (rows[-1].time if rows else log.since)) * minute
        own |= {key: time + unseen for key, time in own.items() if key.startswith("since_")}
        if wear.model == "markov" and not wear.is_hidden:
            spans = (run, run_since_service - run) if own["last_job"] == "repair" else (age, 0)
            doubts[c] = _levels(plain.components[c], spans[0] / quantum, spans[1] / quantum)
            own["level"] = int(np.argmax(doubts[c]))
        undated += _make_due(own, spec, one, rule or Rule(), jobs)
        stations[one.name] |= own
    for c, row in down.items():
        one, wear = log.members[c], log.members[c].spec.wear
        stations[one.machine_name]["status"] = "failed"
        stations[one.name]["waited"] = (now - row.time) * minute
        if spec.stations[one.station].components:
            stations[one.machine_name]["component"] = one.spec.name
        if doubts.pop(c, None) and wear:
            stations[one.name]["level"] = wear.levels
    failed = [f"{log.members[c].name} (row {row.number})" for c, row in down.items()]
    notes = (
        "Ages follow from each component's jobs. The buffers are taken to be half full, and the "
        "machines to be up"
        + (f", but for a last failure that has no end: {abridged_list(failed)}." if down else "."),
        doubts and "The log has no wear levels, so each future draws them from the ages.",
        absent
        and f"Warning: the log has no job for {abridged_list(absent)}. Their ages "
        "are unknown, and are "
        "taken to be the mean of those that are older than the log. Add each one's last job.",
        undated
        and f"Warning: the log does not date {abridged_list(undated)}, which may "
        "not be put off. Each is "
        "taken to be due now. Add its last job to the log, or give state= in place of the log.",
    )
    said = [*export.notes, *(f"Warning: {one}" for one in export.warnings)]
    return Logged({"stations": dict(stations)}, doubts, said + [str(one) for one in notes if one])


def _run_since_service(jobs: list[Row], since: float, until: float, clock: Clock) -> float:
    """Return the wear time from the last service, or else from `since`, leaving out repairs."""
    services = [n for n, row in enumerate(jobs) if row.event is Event.SERVICE]
    later = jobs[services[-1] :] if services else jobs
    starts = [since] * (not services) + [row.end or row.time for row in later]
    stops = [row.time for row in later[bool(services) :]] + [until]
    runs = zip(clock(starts), clock(stops), strict=True)
    return sum(max(0.0, stop - start) for start, stop in runs)


def _last_job(member: Member, jobs: list[Row]) -> str:
    """Return the kind of a component's last job, as a state file names it."""
    if not jobs:
        return "none"
    if jobs[-1].event is Event.FAILURE:
        return "repair"
    if member.spec.overhaul and (jobs[-1].overhaul or not member.spec.preventive):
        return "overhaul"
    return "service" if member.spec.preventive else "none"


def _make_due(
    keys: dict[str, Any], spec: Line, member: Member, rule: Rule, jobs: list[Row]
) -> list[str]:
    """Raise a component's `keys` so that each binding job which the log does not date is due.

    Return those jobs in words. A log has no inspections, so it never dates one by the calendar.
    """
    planned = [row for row in jobs if row.event is Event.SERVICE]
    overhauls = [row for row in planned if row.overhaul or not member.spec.preventive]
    undated = {}
    for kind, habit, stretch in binding_entries(spec, member, rule):
        if not (habit.required or stretch > 1):
            continue
        by_date = {"service": planned, "overhaul": overhauls}.get(kind)
        by_wear = planned if repair_leaves_wear(member.spec) and kind != "inspect" else jobs
        limits = (habit.every, by_date), (habit.after, by_wear), (habit.after_parts, by_wear)
        for key, (limit, rows) in zip(practice_entry_keys(member.spec, kind), limits, strict=True):
            if limit and not rows:
                least = math.ceil(limit * stretch) if "parts" in key else limit * stretch
                keys[key] = max(keys[key], min(least, 10**9))
                undated[f"the {'inspection' if kind == 'inspect' else kind} of {member.name}"] = 1
    keys["run_since_service"] = max(keys["run_since_service"], keys["run_time"])
    keys["since_overhaul"] = max(keys["since_overhaul"], keys["since_service"])
    return list(undated)


def without_jams(spec: Line, export: Export) -> Export:
    """A failure that was over in minutes, and far sooner than any repair there, renews nothing."""
    names, repairs = Names(spec), dict[str, float]()
    for station in {row.station for row in export.rows}:
        own = names.called(station)
        jobs = filter(None, (names.members[c].spec.corrective for c in own))
        shortest = min((job.time.expected for job in jobs), default=0)
        repairs[station] = shortest * conversion(spec.time_unit, "min")
    jams = {
        row: row._replace(event=Event.STOP)
        for row in export.rows
        if row.event is Event.FAILURE
        and 0 < (row.duration or 0) <= min(SHORT, JAM * repairs[row.station])
    }
    note = (
        "Too short for a repair, so taken as short stops: row "
        f"{abridged_list([r.number for r in jams])}."
    )
    rows = [jams.get(row, row) for row in export.rows]
    return replace(export, rows=rows, notes=export.notes + [note] * bool(jams))


def _likely_age(wear: Wear, least: float) -> float:
    """The mean age of a component that is met at random, and is known to be at least so old."""
    shape = wear.shape or math.sqrt(wear.levels)
    scale = wear.mean_life / math.gamma(1 + 1 / shape)
    hazard = min(least / scale, 30 ** (1 / shape)) ** shape
    first, second = (math.gamma(n / shape) * gammaincc(n / shape, hazard) for n in (1, 2))
    return max(least, float(scale * second / first))


def _still_down(log: LineLog) -> dict[int, Row]:
    """By component, a failure with no end that is its machine's last row, where most have one."""
    last = (max(own, key=lambda pair: pair[0].time) for own in log.machines.values())
    down = {
        chosen[0]: row
        for row, chosen in last
        if row.event is Event.FAILURE and row.unended and log.members[chosen[0]].spec.wear
    }
    others = [row for row in log.rows if row not in down.values()]
    alike = [row for row in others if row.event is Event.FAILURE] or others
    return down if 2 * sum(row.unended for row in alike) < len(alike) else {}


def _check_before(rows: list[Row], now: float, first: datetime) -> None:
    rows = [row._replace(end=None) if row.unended else row for row in rows]
    if late := [row for row in rows if (row.end or row.time) > now + 1e-6]:
        row = max(late, key=lambda row: row.end or row.time)
        ends = ORIGIN + timedelta(minutes=math.ceil(row.end or row.time))
        raise InputError(
            f"{row.place}: the log ends after from={first:%Y-%m-%dT%H:%M}. Remove the "
            f"{len(late):,} later row(s), or use from={ends:%Y-%m-%dT%H:%M}"
        )


def _levels(parameters: ComponentParameters, age: float, before: float) -> list[float]:
    """Return the chance of each level, `age` after a job that came `before` after a service."""
    belief: Any = [0.0] * parameters.levels
    belief_after_last_job(parameters, 1.0, belief, belief.copy(), before)
    age_belief(parameters, 1.0, belief, belief.copy(), min(age, 3 * parameters.life))
    return belief
