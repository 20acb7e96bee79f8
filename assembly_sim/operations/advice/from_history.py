"""Work out today's state from a history: each component's age, and assumptions for the rest."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaincc

from assembly_sim.calibration.lives.ages import Clock, course_of, in_order
from assembly_sim.calibration.lives.on_line import LineLog
from assembly_sim.calibration.logs.history import History, Meaning, Row, counted
from assembly_sim.calibration.usage import working_shares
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


class Logged(NamedTuple):
    """Logged holds the state that a history gives, and what is unsure in it."""

    state: dict[str, Any]
    """The state as a state file would have it, but without its time."""
    doubts: dict[int, list[float]]
    """The chance of each wear level, for the components whose level the history cannot show."""
    notes: list[str]


def state_from_log(
    spec: Line, line: LineArrays, history: History, first: datetime, rule: Rule | None = None
) -> Logged:
    """Return the state at `first`. A job that binds `rule`, and is not in the log, is due.

    `history` is dated and in minutes. Raise InputError for a row that fits nothing, or is too late.
    """
    now, minute = history.time(first), conversion("min", spec.time_unit)
    _check_before(history, first)
    log = LineLog(history, spec)
    since = log.since if log.rows else now
    plain, shares = SimPyEngine(line, 1).plain_line, working_shares(spec)
    quantum, down = line.parameters.quantum, _still_down(log)
    stations: dict[str, dict[str, Any]] = defaultdict(dict)
    doubts, absent, undated = {}, list[str](), list[str]()
    for c, member in enumerate(log.members):
        station = spec.stations[member.station]
        is_last = station is spec.stations[-1]
        stations[member.station_name]["buffer"] = 0 if is_last else station.buffer // 2
        stations[member.machine_name]["status"] = "starved"
        if (wear := member.spec.wear) is None:
            continue
        jobs = in_order([row for row in log.jobs[c] if row.meaning is not Meaning.RUNNING])
        absent += [] if jobs else [member.name]
        until, done = now, jobs
        if c in down and repair_leaves_wear(
            member.spec
        ):  # the repair starts from the failure's age
            until, done = down[c].start, [row for row in jobs if row.start < down[c].start]
        clock = log.clock(c, shares)
        as_new = replace(history.rows[0], meaning=Meaning.FAILURE, start=since, end=None)
        course = course_of(done or [as_new], until, clock, member.spec, log.unit)
        unseen = 0.0 if jobs else _likely_age(wear, course.age * minute) - course.age * minute
        age, run = course.age * minute + unseen, course.run_time * minute + unseen
        run_since_service = max(run, _run_since_service(done, since, until, clock) * minute)
        load = quantum * max(1, line.stations["home_load"][member.station])
        parts = int((run_since_service if repair_leaves_wear(member.spec) else run) / load)
        last_end = max((row.finish for row in jobs if not row.is_down), default=since)
        keys: dict[str, Any] = {
            "age": age,
            "run_time": run,
            "run_since_inspection": run,
            "run_since_service": run_since_service,
            "last_job": _last_job(member, done),
            "since_job": max(0, now - last_end) * minute + unseen,
            "services": course.services,
            "parts": min(parts, 10**9),
            "parts_since_inspection": min(int(run / load), 10**9),
        }
        planned = [row for row in jobs if row.is_service]
        overhauls = [row for row in planned if row.meaning is Meaning.OVERHAUL] or planned
        for kind, rows in (("service", planned), ("overhaul", overhauls), ("inspection", planned)):
            keys[f"since_{kind}"] = (now - (rows[-1].start if rows else since)) * minute + unseen
        if wear.model == "markov" and not wear.is_hidden:
            spans = (run, run_since_service - run) if keys["last_job"] == "repair" else (age, 0)
            doubts[c] = _levels(plain.components[c], spans[0] / quantum, spans[1] / quantum)
            keys["level"] = int(np.argmax(doubts[c]))
        undated += _make_due(keys, spec, member, rule or Rule(), jobs)
        stations[member.name] |= keys
    for c, row in down.items():
        member = log.members[c]
        stations[member.machine_name]["status"] = "failed"
        stations[member.name]["waited"] = (now - row.start) * minute
        if spec.stations[member.station].components:
            stations[member.machine_name]["component"] = member.spec.name
        if doubts.pop(c, None) and member.spec.wear:
            stations[member.name]["level"] = member.spec.wear.levels
    failed = [f"{log.members[c].name} (row {row.number})" for c, row in down.items()]
    notes = [*history.notes, *(f"Warning: {text}" for text in history.warnings + log.warnings)]
    notes += _assumptions(failed, bool(doubts), absent, undated)
    return Logged({"stations": dict(stations)}, doubts, notes)


def _assumptions(
    failed: list[str], draws_levels: bool, absent: list[str], undated: list[str]
) -> Iterator[str]:
    """Yield sentences on what the history leaves open, and on what was assumed in its place."""
    but = f", but for a breakdown that is still open: {abridged_list(failed)}" if failed else ""
    yield (
        "Ages follow from each component's jobs. The buffers are taken to be half full, and the "
        f"machines to be up{but}."
    )
    if draws_levels:
        yield "The log has no wear levels, so each future draws them from the ages."
    if absent:
        yield (
            f"Warning: the log has no job for {abridged_list(absent)}. Their ages are unknown, and "
            "are taken to be the mean of those that are older than the log. Add each one's last "
            "job."
        )
    if undated:
        yield (
            f"Warning: the log does not date {abridged_list(undated)}, which may not be put off. "
            "Each is taken to be due now. Add its last job to the log, or give state= in place of "
            "the log."
        )


def _run_since_service(jobs: list[Row], since: float, until: float, clock: Clock) -> float:
    """Return the wear time from the last service, or else from `since`, leaving out repairs."""
    services = [n for n, row in enumerate(jobs) if row.is_service]
    later = jobs[services[-1] :] if services else jobs
    starts = [since] * (not services) + [row.finish for row in later]
    stops = [row.start for row in later[bool(services) :]] + [until]
    runs = zip(clock(starts), clock(stops), strict=True)
    return sum(max(0.0, stop - start) for start, stop in runs)


def _last_job(member: Member, jobs: list[Row]) -> str:
    """Return the kind of a component's last job, as a state file names it."""
    if not jobs:
        return "none"
    if jobs[-1].meaning is Meaning.FAILURE:
        return "repair"
    if member.spec.overhaul and (
        jobs[-1].meaning is Meaning.OVERHAUL or not member.spec.preventive
    ):
        return "overhaul"
    return "service" if member.spec.preventive else "none"


def _make_due(
    keys: dict[str, Any], spec: Line, member: Member, rule: Rule, jobs: list[Row]
) -> list[str]:
    """Raise a component's `keys` so that each binding job which the log does not date is due.

    Return those jobs in words. A log has no inspections, so it never dates one by the calendar.
    """
    planned = [row for row in jobs if row.is_service]
    overhauls = [
        row for row in planned if row.meaning is Meaning.OVERHAUL or not member.spec.preventive
    ]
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


def _likely_age(wear: Wear, least: float) -> float:
    """Return the mean age of a component that is met at random, and is at least so old."""
    shape = wear.shape or math.sqrt(wear.levels)
    scale = wear.mean_life / math.gamma(1 + 1 / shape)
    hazard = min(least / scale, 30 ** (1 / shape)) ** shape
    first, second = (math.gamma(n / shape) * gammaincc(n / shape, hazard) for n in (1, 2))
    return max(least, float(scale * second / first))


def _still_down(log: LineLog) -> dict[int, Row]:
    """Return by component the latest breakdown of each machine that is still open."""
    down: dict[int, Row] = {}
    for claimed in log.machines.values():
        breakdowns = [(row, chosen[0]) for row, chosen in claimed if row.is_down]
        for row, c in sorted(breakdowns, key=lambda pair: pair[0].start)[-1:]:
            down |= {c: row} if log.members[c].spec.wear else {}
    return down


def _check_before(history: History, first: datetime) -> None:
    """Raise InputError if a job ends after the list begins."""
    if late := [row for row in counted(history.rows) if row.finish > history.time(first) + 1e-6]:
        row = max(late, key=lambda row: row.finish)
        raise InputError(
            f"{row.place}: the log ends after from={first:%Y-%m-%dT%H:%M}. Remove the "
            f"{len(late):,} "
            f"later row(s), or use from={history.date(math.ceil(row.finish)):%Y-%m-%dT%H:%M}"
        )


def _levels(parameters: ComponentParameters, age: float, before: float) -> list[float]:
    """Return the chance of each level, `age` after a job that came `before` after a service."""
    belief: Any = [0.0] * parameters.levels
    belief_after_last_job(parameters, 1.0, belief, belief.copy(), before)
    age_belief(parameters, 1.0, belief, belief.copy(), min(age, 3 * parameters.life))
    return belief
