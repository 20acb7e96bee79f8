"""The agents' changes to a priced list, which are kept only if they pay in simulation."""

from collections.abc import Iterator, Sequence

import numpy as np

from assembly_sim.model.hours import DAY
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.records import Array, plain_row
from assembly_sim.operations.work_orders.deadlines import deadlines_of
from assembly_sim.operations.work_orders.following import Following
from assembly_sim.operations.work_orders.futures import simulate_futures
from assembly_sim.operations.work_orders.pinning import AGENTS, Pin
from assembly_sim.operations.work_orders.planning import Planning
from assembly_sim.operations.work_orders.standing import Standing
from assembly_sim.operations.work_orders.work_list import Outset, WorkList, many_of, work_list
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import mean_interval

SCENARIOS = 20
"""In which the agents are watched."""
LEEWAY = 30
"""In minutes after their date."""


def with_agents_dates(
    planning: Planning,
    outset: Outset,
    listed: WorkList,
    pins: Sequence[Pin],
    agents: Policy,
    count: int,
    seed: int,
) -> WorkList:
    """The list with each component's next job where the agents do it, if that clearly earns more
    in so many paired futures; and else the list as it is.

    The changes are tried together, since the prices miss what jobs do for each other.
    """
    days, other = listed.diary.length / DAY, listed
    changes = list(_dates(planning, outset, listed, pins, agents, seed))
    while changes and other is listed:
        try:
            other = work_list(planning, outset, days, [*pins, *changes])
        except InputError as error:  # two of them, or one and a pin, need the same crew or spare
            named = [one for one in changes if str(error).startswith(f"{one.place}:")]
            changes.remove((named or changes)[-1])
    if other is listed or _late_jobs(other) > _late_jobs(listed):
        return listed
    old, new = (_profits(planning, outset, one, count, seed) for one in (listed, other))
    return other if (mean_interval(new - old)["low"] or 0) > 0 else listed


def _late_jobs(listed: WorkList) -> int:
    return sum(entry.is_late(listed.diary.length) for entry in listed.entries)


def _dates(
    planning: Planning,
    outset: Outset,
    listed: WorkList,
    pins: Sequence[Pin],
    agents: Policy,
    seed: int,
) -> Iterator[Pin]:
    """In the middle future of those with no failure first. What is read keeps its conditions."""
    diary, known = listed.diary, many_of(outset, SCENARIOS, seed)
    futures = simulate_futures(outset.line, agents, known, diary.length * diary.minute, seed)
    today = plain_row(outset.known, 0)
    fixed = {diary.jobs["component"][j] for j in (*diary.under_way, *(pin.job for pin in pins))}
    for c, parameters in enumerate(diary.components):
        failed = outset.known.components["level"][0, c] == parameters["levels"]
        if failed or c in fixed or planning.is_read(c) or parameters["type"] in planning.routines:
            continue
        if planning.rule.keeps_practice(parameters["type"]):
            continue
        deadlines = deadlines_of(planning, diary, Standing.today(diary, today, c, None, None))
        latest = min((diary.length, *(deadline.minute for deadline in deadlines)))
        jobs = int(parameters["service"]), int(parameters["overhaul"])
        times = np.array([futures.first(j) for j in jobs])
        times = times[:, times.min(axis=0) <= futures.first(parameters["repair"])]
        if 2 * (times.min(axis=0) < NEVER).sum() > times.shape[1]:
            middle = times[:, np.argsort(times.min(axis=0))[(times.shape[1] - 1) // 2]]
            minute = int((middle.min() - diary.now) / diary.minute)
            if minute + LEEWAY <= latest:
                yield Pin(jobs[middle.argmin()], minute, minute + LEEWAY, f"{AGENTS} {c}", AGENTS)


def _profits(planning: Planning, outset: Outset, listed: WorkList, count: int, seed: int) -> Array:
    """Of following the list, and then the rule for as long again, so that no wear is left free."""
    diary, plant = listed.diary, Following(planning, outset.line, count)
    plant.issue(slice(None), diary, listed.entries)
    engine, others = FastEngine(plant.line, count), range(SCENARIOS, SCENARIOS + count)
    engine.sample_state(many_of(outset, count, seed), keys_for(seed, Use.SCENARIOS, others))
    for spans, policy in enumerate((plant, plant.cards), 1):
        engine.stop_at(
            (diary.now + spans * diary.length * diary.minute) * plant.line.parameters.quantum
        )
        policy.run(engine)
    engine.update_ledgers()
    return engine.totals().profit
