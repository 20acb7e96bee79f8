"""The list for the coming days: its dated jobs and conditions, and the risks of following it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from assembly_sim.model.activities import INSPECTION, REPAIR
from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Array, Batch, plain_row
from assembly_sim.operations.work_orders.diary import Diary
from assembly_sim.operations.work_orders.entries import Entry
from assembly_sim.operations.work_orders.following import Following, planned
from assembly_sim.operations.work_orders.futures import Futures, simulate_futures
from assembly_sim.operations.work_orders.limits import job_of
from assembly_sim.operations.work_orders.listing import Lister
from assembly_sim.operations.work_orders.pinning import Pin
from assembly_sim.operations.work_orders.planning import GLANCE, Planning
from assembly_sim.operations.work_orders.standing import Standing
from assembly_sim.sim.core.dynamics.start import WORN_START_STREAM
from assembly_sim.sim.core.dynamics.state import state_bytes
from assembly_sim.sim.engines.budget import expected_workload
from assembly_sim.sim.engines.rollout import BATCH_BYTES
from assembly_sim.sim.engines.seeds import Use, keys_for, uniforms
from assembly_sim.support.errors import InputError

FEWEST, MOST = 30, 400
"""Futures, by default."""
EFFORT, MOST_EFFORT = 2e7, 2e9
"""In operations, with each component's part in a decision as `A_DECISION` of them."""
A_DECISION, A_BATCH = 1, 4000
"""The second is what a decision costs however few the futures."""


class Outset(NamedTuple):
    """Where the list begins."""

    line: LineArrays
    """On its real calendar."""
    known: Batch
    """Of one."""
    doubts: Mapping[int, Sequence[float]] = {}
    """For components whose level could be read but is not known, the chance of each."""
    into_day: int = 0
    """The minutes since midnight."""
    anchored: bool = True
    """Whether time 0 is a true date."""


class WorkList(NamedTuple):
    entries: list[Entry]
    diary: Diary
    futures: int = 0
    failing_first: Array = np.zeros(0)
    """[C] the share of futures in which each fails before it has had a planned job."""
    failures: Array = np.zeros(0)
    """The mean number in each day."""


def work_list(
    planning: Planning, outset: Outset, days: float, pins: Sequence[Pin] = ()
) -> WorkList:
    """Without the risks that take simulation. Raises InputError for a pin that cannot be met."""
    known, minute = plain_row(outset.known, 0), planning.minute / outset.line.parameters.quantum
    diary = Diary(outset.line, known, minute, math.ceil(days * DAY))
    lister = Lister(planning, diary, pins, outset.into_day, outset.anchored)
    entries = lister.entries(known, outset.doubts)
    for c in np.flatnonzero(diary.components["wears"]).tolist():
        standing = Standing.today(diary, known, c, None, outset.doubts.get(c))
        entries += _undated(planning, diary, standing, lister.vetoes.get(c))
    marked = [replace(entry, is_required=planning.requires(entry.job)) for entry in entries]
    return WorkList(marked, diary)


def _undated(
    planning: Planning, diary: Diary, standing: Standing, veto: Pin | None
) -> Iterator[Entry]:
    """A component's conditions and routines."""
    c, jobs = standing.c, dict[int, Entry]()
    is_routine = diary.components["type"][c] in planning.routines
    conditions = planning.conditions(c) + planning.conditions(c, inspects=True)
    if planning.is_priced(c) and not (planning.is_read(c) or is_routine):
        conditions = ()
    for limit in planning.limits[c]:
        every = planning.interval(c, limit) if is_routine or limit.binds else NEVER
        if limit in conditions or (every < NEVER and limit.occasion in ("due", "in_window")):
            j = job_of(diary, standing, limit, planning.rule)
            one = jobs.get(j, Entry(j, diary.duration(j), standing=standing, age=standing.age))
            limits = one.limits + (limit,) * (limit in conditions and limit not in one.limits)
            every = min(every, one.every or NEVER)
            jobs[j] = replace(one, limits=limits, every=every if every < NEVER else None, pin=veto)
    yield from jobs.values()


def futures_for(line: LineArrays, minute: float, days: float, asked: int | None) -> int:
    """A `minute` is in the line's time unit. Raises InputError if they would take long."""
    span = days * DAY * minute
    decisions = max(span * expected_workload(line).decisions, days * DAY / GLANCE)
    each = span / line.parameters.quantum / line.parameters.pace * len(line.stations)
    each += decisions * A_DECISION * len(line.components)
    count = asked or int(np.clip(EFFORT // each, FEWEST, MOST))
    if (effort := count * each + decisions * A_BATCH) > MOST_EFFORT:
        most = days * MOST_EFFORT / effort
        raise InputError(f"days: at most {most:.2g} on this line with {count} futures. Lower one")
    return min(count, max(2, int(BATCH_BYTES // state_bytes(line))))


def many_of(outset: Outset, count: int, seed: int) -> Batch:
    """What is known, once for each future, with the doubtful levels drawn."""
    many = outset.known._make(np.repeat(array, count, axis=0) for array in outset.known)
    keys = keys_for(seed, Use.SCENARIOS, range(count))
    shares = uniforms(keys, WORN_START_STREAM, len(outset.line.components))
    for c, chances in outset.doubts.items():
        many.components["level"][:, c] = np.searchsorted(np.cumsum(chances)[:-1], shares[:, c])
        many.reached[:, c, 1:] = outset.known.floor["now"][0]
    return many


def with_risks(
    planning: Planning, outset: Outset, listed: WorkList, count: int, seed: int
) -> WorkList:
    """From so many futures in which the plant follows the list."""
    diary, plant = listed.diary, Following(planning, outset.line, count)
    plant.issue(slice(None), diary, listed.entries)
    for one in listed.entries:
        if one.pin and not one.pin.end and diary.jobs["kind"][one.job] != REPAIR:
            plant.vetoed[one.job] = diary.now + one.pin.first * diary.minute
    span = diary.length * diary.minute
    futures = simulate_futures(plant.line, plant, many_of(outset, count, seed), span, seed)
    begun = dict(zip(map(id, planned(plant.line, listed.entries)), plant.dated.T, strict=True))
    entries = [
        _risks_of(one, diary, futures, begun[id(one)]["begun"] if id(one) in begun else None)
        for one in listed.entries
    ]
    failing = [
        (futures.first(one["repair"]) < futures.first(one["service"], one["overhaul"])).mean()
        for one in diary.components
    ]
    times = futures.events["time"][diary.jobs["kind"][futures.events["job"]] == REPAIR]
    days = ((times - diary.now) / diary.minute // DAY).astype(int)
    failures = np.bincount(days, minlength=diary.length // DAY + 1)[: -(-diary.length // DAY)]
    return WorkList(entries, diary, count, np.array(failing), failures / count)


def _risks_of(entry: Entry, diary: Diary, futures: Futures, begun: Array | None) -> Entry:
    """`begun` has the time of a dated job in each future."""
    kind, parameters = (
        diary.jobs["kind"][entry.job],
        diary.components[diary.jobs["component"][entry.job]],
    )
    if kind == REPAIR:
        return replace(entry, done_share=float(entry.start is not None))
    assert entry.standing
    since, until = (diary.now + one * diary.minute for one in (entry.standing.minute, diary.length))
    if begun is None:
        jobs = (
            (entry.job,) if kind == INSPECTION else (parameters["service"], parameters["overhaul"])
        )
        begun = np.full(futures.size, NEVER) if entry.waits_for else futures.first(*jobs)
        since, by = (since if entry.waits_for else diary.now), until
    else:
        assert entry.start is not None and entry.end is not None
        until = diary.now + entry.start * diary.minute
        by = diary.now + (diary.table.window_at(entry.start) or [0, entry.end])[1] * diary.minute
    chance = entry.failure_chance
    if chance is None:
        failed = futures.first(parameters["repair"], after=since)
        chance = float((failed < np.minimum(begun, until)).mean())
    return replace(entry, done_share=float((begun < by).mean()), failure_chance=chance)
