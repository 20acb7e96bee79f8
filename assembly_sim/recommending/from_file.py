"""From a state file to an engine that waits at that very decision. The inverse of `describing`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from assembly_sim.decisions.features_v1 import mean_load
from assembly_sim.dynamics.activity import idleness, is_idle
from assembly_sim.dynamics.moves import move_task
from assembly_sim.dynamics.plans import follow_variants
from assembly_sim.dynamics.state import NONE, State, is_down
from assembly_sim.dynamics.wear import FASTEST, worn_share
from assembly_sim.engines.simpy_engine import SimPyEngine
from assembly_sim.files.states.state_file import LineNow, StateFile, StationNow
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.graph import graph_of
from assembly_sim.line.spec import Line
from assembly_sim.line.variants import BALANCE, HOME
from assembly_sim.recommending.state_checks import (
    BROKEN,
    JOBS,
    PARTS,
    VARIANT_NUMBERS,
    plan_problems,
    problems_of,
)
from assembly_sim.recommending.to_file import STATUSES
from assembly_sim.settings import Problem
from assembly_sim.training.trained import Trained

OLDEST = 1000
"""In Weibull scales. Any greater age looks the same, and might overflow."""


def staged(trained: Trained, file: StateFile) -> SimPyEngine:
    """One replication at time 0, to be asked for decisions but never run on.

    Raises InputError if the state is impossible.
    """
    spec, now = trained.spec, file.now
    rule = None if "maintenance" in trained.weights else trained.yardstick.best
    if problems := list(problems_of(spec, now, rule)):
        raise file.refuse(problems)
    line = _with_mix(trained.arrays(), spec, now)
    if problems := list(_plans_not_offered(line, spec, now)):
        raise file.refuse(problems)
    engine = SimPyEngine(line, 1)
    engine.reset(np.zeros(1, np.uint64))
    shop = engine.shops[0]
    _set_plan(shop.line, shop.state, spec, now)
    if problems := list(plan_problems(spec, now, shop.state)):
        raise file.refuse(problems)
    for s, station in enumerate(spec.stations):
        for fill in (_set_wear, _set_job, _set_work):
            fill(shop.line, shop.state, s, now.stations[station.name])
    return engine


def assumptions(line: LineArrays, spec: Line, now: LineNow) -> Iterator[str]:
    """The defaults that stand in for what the file leaves out, where they may sway the advice."""
    if spec.campaigns and now.mix is None:
        yield "No `mix` is given, so the line's usual mix of models is assumed."
    if line.figures.has_balance and now.plan is None:
        yield "No `plan` is given, so the line is taken to be on its home plan."
    for station in spec.stations:
        given = now.stations[station.name]
        if given.status in JOBS and given.time_in_job is None:
            yield f"{station.name} has no `time_in_job`, so its job is taken to be half done."
        if given.services is None and station.preventive and station.preventive.aging > 1:
            yield f"{station.name} has no `services`, so it is taken to have had none since new."


def _with_mix(line: LineArrays, spec: Line, now: LineNow) -> LineArrays:
    """Today's mix takes the place of the usual one, with which a replication starts."""
    mixes = line.mixes.copy()
    if now.mix:
        mixes[0] = np.divide([now.mix.get(m, 0) for m in spec.models], sum(now.mix.values()))
    return line._replace(mixes=mixes)


def _plans_not_offered(line: LineArrays, spec: Line, now: LineNow) -> Iterator[Problem]:
    if now.plan == "balance" and not line.figures.has_balance:
        yield Problem(("plan",), "this line has no better balance than its home plan. Write home")
    for s, station in enumerate(spec.stations):
        offered = [name for name, n in VARIANT_NUMBERS.items() if line.offered[:, n, s].any()]
        if (plan := now.stations[station.name].plan) and plan not in offered:
            remedy = f"Choose from: {', '.join(offered)}" if offered else "Remove it"
            text = f"{plan!r} is not on offer for this station. {remedy}"
            yield Problem(("stations", station.name, "plan"), text)


def _set_plan(line: LineArrays, state: State, spec: Line, now: LineNow) -> None:
    names = [station.name for station in spec.stations]
    state.floor.base = BALANCE if now.plan == "balance" else HOME
    for name, station in zip(names, state.stations, strict=True):
        station.variant = VARIANT_NUMBERS.get(now.stations[name].plan or "", station.variant)
    follow_variants(line, state)
    for model, tasks in (now.moved or {}).items():
        m, known = list(spec.models).index(model), graph_of(spec, model).names
        for task, target in tasks.items():
            move_task(line, state, m, known.index(task), names.index(target))


def _quanta(line: LineArrays, time: float | None, otherwise: float = 0.0) -> float:
    return otherwise if time is None else float(round(time / line.figures.quantum))


def _set_wear(line: LineArrays, state: State, s: int, now: StationNow) -> None:
    figures, station = line.stations[s], state.stations[s]
    station.services = now.services or 0
    station.ledger.services = now.jobs or 0
    station.wear_rate = min(FASTEST, figures.aging ** min(station.services, 20))
    station.run = station.step_from = _quanta(line, now.run_time, _quanta(line, now.age))
    if now.status in BROKEN:
        station.level = figures.levels
    elif figures.weibull:
        age = min((now.age or 0) / line.figures.quantum, OLDEST * figures.scale)
        station.base_age = age - station.wear_rate * station.run
        reached = worn_share(figures, station, 0) * figures.levels
        station.level = min(figures.levels - 1, int(reached + 1e-9))
    else:
        station.level = now.level or 0
    state.reached[s][: station.level + 1] = [-_quanta(line, now.waited)] * (station.level + 1)
    state.reached[s][0] = -_quanta(line, now.since_job)


def _set_job(line: LineArrays, state: State, s: int, now: StationNow) -> None:
    station = state.stations[s]
    station.activity = STATUSES.index(now.status)
    if now.status in JOBS:
        job: Any = getattr(line.stations[s], now.status)
        station.job_started = -_quanta(line, now.time_in_job, job.time.mean / 2)
        state.floor.free_crews -= 1


def _set_work(line: LineArrays, state: State, s: int, now: StationNow) -> None:
    station, part = state.stations[s], now.part or PARTS.get(now.status)
    if part is None:
        kept = is_down(station) and station.tasks and not line.figures.scrap_interrupted
        part = "unfinished" if kept else "none"
    station.queue = now.buffer or 0
    station.backlog = _quanta(line, now.work_behind) - _quanta(line, now.work_ahead)
    station.part, station.finished = NONE if part == "none" else 0, part == "finished"
    # The work to come is hidden from every policy, so it may as well be nothing.
    station.work_time = _quanta(line, now.time_on_part, mean_load(line, state, s) / 2)
    station.work_left = station.work_due = 0.0
    station.changeover_owed = _quanta(line, now.changeover_left)
    if is_idle(station):
        station.activity = idleness(station)
