"""From a state file to what is known. The inverse of `to_file`."""

from collections.abc import Iterator

import numpy as np

from assembly_sim.decisions.known import CONTENTS, UNFINISHED, Known
from assembly_sim.dynamics.draws import whole
from assembly_sim.dynamics.moves import move_task
from assembly_sim.dynamics.plans import follow_variants
from assembly_sim.dynamics.state import State
from assembly_sim.engines.simpy_engine import SimPyEngine
from assembly_sim.files.states.spec import LineNow, StationNow
from assembly_sim.files.states.state_file import StateFile
from assembly_sim.line.activities import CHANGEOVER, is_down
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.graph import graph_of
from assembly_sim.line.records import Batch, plain_row, to_batch
from assembly_sim.line.spec import Line
from assembly_sim.line.variants import BALANCE, HOME
from assembly_sim.line.wear_laws import level_at_age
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


def known_from(trained: Trained, file: StateFile) -> tuple[LineArrays, Batch]:
    """The line with today's mix, and a batch of one at time 0.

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
    engine.each(_set_plan, spec, now)
    line_figures, known = engine.plain_line, plain_row(engine.known(), 0)
    if problems := list(plan_problems(spec, now, known)):
        raise file.refuse(problems)
    for s, station in enumerate(spec.stations):
        for set_part in (_set_wear, _set_job, _set_work):
            set_part(line_figures, known, s, now.stations[station.name])
    return line, to_batch([known], engine.blank_known)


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


def _set_plan(line: LineArrays, state: State, i: int, spec: Line, now: LineNow) -> None:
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


def _set_wear(line: LineArrays, known: Known, s: int, now: StationNow) -> None:
    c = line.stations[s].first_component
    figures, component = line.components[c], known.components[c]
    component.services, component.jobs = now.services or 0, now.jobs or 0
    component.run_time = _quanta(line, now.run_time, _quanta(line, now.age))
    if now.status in BROKEN:
        component.level = figures.levels
    elif figures.weibull:
        age = min((now.age or 0) / line.figures.quantum, OLDEST * figures.scale)
        component.effective_age = age
        component.level = level_at_age(
            figures, age * (1 + 1e-9)
        )  # as typed, it may fall just short
    else:
        component.level = now.level or 0
    for level in range(component.level + 1):
        known.reached[c][level] = -_quanta(line, now.waited if level else now.since_job)


def _set_job(line: LineArrays, known: Known, s: int, now: StationNow) -> None:
    machine = known.machines[line.stations[s].first_machine]
    machine.activity = STATUSES.index(now.status)
    known.stations[s].down = is_down(machine.activity)
    if now.status in JOBS:
        machine.job = getattr(line.components[line.stations[s].first_component], now.status)
        machine.time_in_job = _quanta(
            line, now.time_in_job, whole(line.jobs[machine.job].time.mean / 2)
        )
        known.floor.free_crews -= 1


def _set_work(line: LineArrays, known: Known, s: int, now: StationNow) -> None:
    station, machine = known.stations[s], known.machines[line.stations[s].first_machine]
    part = now.part or PARTS.get(now.status)
    if part is None:
        kept = station.down and station.tasks and not line.figures.scrap_interrupted
        part = "unfinished" if kept else "none"
    machine.content, station.finished = CONTENTS.index(part), int(part == "finished")
    if machine.content == UNFINISHED:
        machine.time_on_part = _quanta(line, now.time_on_part, whole(station.load / 2))
    if machine.activity == CHANGEOVER:
        machine.changeover_left = whole(line.figures.changeover / 2)
    machine.changeover_owed = _quanta(line, now.changeover_left)
    known.buffers[s].parts = now.buffer or 0
    known.buffers[s].backlog = _quanta(line, now.work_behind) - _quanta(line, now.work_ahead)
