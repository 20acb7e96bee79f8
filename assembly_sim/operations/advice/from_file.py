"""From a state file to the known state. This is the inverse of `to_file`."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from assembly_sim.io.states.spec import LineNow, StationNow
from assembly_sim.io.states.state_file import StateFile
from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import CHANGEOVER, CLOSED, SETUP, STARVED, is_down
from assembly_sim.model.beliefs import set_certain_level
from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import Member, machine_names, members_by_machine, members_of
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.real_calendar import on_real_calendar
from assembly_sim.model.records import Batch, plain_row, to_batch
from assembly_sim.model.segments import segment_at
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import busy_shares
from assembly_sim.model.variants import BALANCE, HOME
from assembly_sim.model.wear_laws import level_at_age
from assembly_sim.operations.advice.history import assumed_history, last_job_of, wear_times
from assembly_sim.operations.advice.moments import date_of, time_of
from assembly_sim.operations.advice.readings import set_belief
from assembly_sim.operations.advice.state_checks import (
    BROKEN,
    PART_BY_STATUS,
    VARIANT_NUMBERS,
    affected_component,
    plan_problems,
    problems_of,
)
from assembly_sim.operations.advice.stock import set_spares
from assembly_sim.operations.advice.to_file import STATUSES
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import CONTENTS, UNFINISHED, KnownState
from assembly_sim.sim.core.dynamics.crews import share_crews
from assembly_sim.sim.core.dynamics.draws import whole_quanta
from assembly_sim.sim.core.dynamics.moves import move_task
from assembly_sim.sim.core.dynamics.plans import follow_variants
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.engines.simpy_engine import SimPyEngine
from assembly_sim.support.settings import Problem
from assembly_sim.training.trained import Trained

OLDEST = 1000
"""The greatest age, in Weibull scales. Any greater one looks the same, and might overflow."""


def engine_at(trained: Trained, file: StateFile, date: datetime | None = None) -> SimPyEngine:
    """Return an engine with one replication, which waits at the decision that the file describes.

    The `date` is by default the file's. Raises InputError if the state is impossible. What is
    assumed about spares is added to the file's notes.
    """
    line, known = _known_state(trained, file, date)
    engine = SimPyEngine(line, 1)
    engine.sample_state(known, np.zeros(1, np.uint64))
    share_crews(engine.plain_line, engine.replications[0].state)
    return engine


def _known_state(
    trained: Trained, file: StateFile, date: datetime | None
) -> tuple[LineArrays, Batch]:
    """Return the line with today's mix and dates, and the known state as a batch of one.

    What is assumed about spares joins the file's notes. Raises InputError for an impossible state.
    """
    spec, now = trained.spec, file.now
    # Agents that consult no rule still keep to its limits on the intervals.
    rule = trained.consulted_rule or Rule(stretch=trained.baselines.best.stretch)
    if problems := list(problems_of(spec, now, rule)):
        raise file.refuse(problems)
    line = _with_mix(trained.arrays(), spec, now)
    if date := date or date_of(spec, now):
        line = on_real_calendar(line, spec, date, time_of(spec, now))
    if problems := list(_plans_not_offered(line, spec, now)):
        raise file.refuse(problems)
    engine = SimPyEngine(line, 1)
    engine.reset(np.zeros(1, np.uint64))
    engine.each(_set_plan, spec, now)
    plain_line = engine.plain_line
    known = plain_row(engine.known(), 0)
    if problems := list(plan_problems(spec, now, known)):
        raise file.refuse(problems)
    _set_floor(plain_line, known, now, time_of(spec, now))
    for s, station in enumerate(spec.stations):
        stated = now.of(station.name)
        buffer = known.buffers[s]
        buffer.parts = stated.buffer or 0
        buffer.backlog = _quanta(line, stated.work_behind) - _quanta(line, stated.work_ahead)
    shares = busy_shares(line).tolist()
    for m, members in enumerate(members_by_machine(spec)):
        stated = now.of(members[0].machine_name)
        first = plain_line.machines[m].first_component
        affected = first + members.index(affected_component(members, stated) or members[0])
        for c, member in enumerate(members, first):
            broken = c == affected and stated.status in BROKEN
            _set_history(plain_line, known, c, member, now.of(member.name), shares[c])
            _set_wear(plain_line, known, c, member, now.of(member.name), broken)
        _set_job(plain_line, known, affected, stated)
        _set_work(plain_line, known, m, stated)
    spare_notes = set_spares(plain_line, known, spec, now)
    file.notes[:] = dict.fromkeys([*file.notes, *spare_notes])
    return line, to_batch([known], engine.blank_known)


def assumptions(line: LineArrays, spec: Line, now: LineNow) -> Iterator[str]:
    """Yield a note for each default that fills a gap in the state, if it may sway the advice."""
    if spec.campaigns and now.mix is None:
        yield "No `mix` is given, so the line's usual mix of models is assumed."
    if line.parameters.has_balance and now.plan is None:
        yield "No `plan` is given, so the line is taken to be on its home plan."
    if spec.release and spec.release.every and now.orders is None:
        yield "No `orders` are given, so none is taken to be waiting."
    for name in machine_names(spec):
        if now.of(name).job and now.of(name).time_in_job is None:
            yield f"{name} has no `time_in_job`, so its job is taken to be half done."
    for member in members_of(spec):
        name, service, wear = member.name, member.spec.preventive, member.spec.wear
        stated = now.of(name)
        if stated.services is None and service and service.aging > 1:
            yield f"{name} has no `services`, so it is taken to have had none since new."
        if service and service.restores < 1 and wear and wear.is_hidden and not stated.belief:
            yield f"{name} has no `belief`, so its last job is taken to have left it as new."
        yield from assumed_history(member, stated)


def _with_mix(line: LineArrays, spec: Line, now: LineNow) -> LineArrays:
    """Return the line with today's mix in place of the usual one, on which replications start."""
    mixes = line.mixes.copy()
    if now.mix:
        shares = [now.mix.get(model, 0) for model in spec.models]
        mixes[0] = np.divide(shares, sum(now.mix.values()))
    return line._replace(mixes=mixes)


def _plans_not_offered(line: LineArrays, spec: Line, now: LineNow) -> Iterator[Problem]:
    """Yield a problem for each `plan` in the state that the line or station does not offer."""
    if now.plan == "balance" and not line.parameters.has_balance:
        yield Problem(("plan",), "this line has no better balance than its home plan. Write home")
    for s, station in enumerate(spec.stations):
        offered = [name for name, n in VARIANT_NUMBERS.items() if line.offered[:, n, s].any()]
        if (plan := now.of(station.name).plan) and plan not in offered:
            remedy = f"Choose from: {', '.join(offered)}" if offered else "Remove it"
            text = f"{plan!r} is not on offer for this station. {remedy}"
            yield Problem(("stations", station.name, "plan"), text)


def _set_plan(line: LineArrays, state: State, i: int, spec: Line, now: LineNow) -> None:
    """Put a replication on the stated base plan and stations' plans, then move the stated tasks."""
    names = [station.name for station in spec.stations]
    state.floor.base = BALANCE if now.plan == "balance" else HOME
    for name, station in zip(names, state.stations, strict=True):
        station.variant = VARIANT_NUMBERS.get(now.of(name).plan or "", station.variant)
    follow_variants(line, state)
    for model, targets in (now.moved or {}).items():
        model_index = list(spec.models).index(model)
        tasks = graph_of(spec, model).names
        for task, target in targets.items():
            move_task(line, state, model_index, tasks.index(task), names.index(target))


def _quanta(line: LineArrays, time: float | None, default: float = 0.0) -> float:
    """Return a time in whole ticks of the engine's clock, or `default` ticks if it is None."""
    return default if time is None else float(round(time / line.parameters.quantum))


def _set_floor(line: LineArrays, known: KnownState, now: LineNow, time: float) -> None:
    """Set the time, the calendar segment, the orders and the hold, with every crew still free."""
    floor = known.floor
    floor.now = _quanta(line, time)
    floor.orders = now.orders or 0
    floor.segment, floor.segment_left = segment_at(line, floor.now)
    floor.free_crews = line.segments[floor.segment].crews
    floor.hold_left = _quanta(line, now.hold_left)


def _set_history(
    line: LineArrays, known: KnownState, c: int, member: Member, now: StationNow, busy_share: float
) -> None:
    """Set a component's counts of jobs and parts, and the times of and since its last jobs."""
    component = known.components[c]
    time = known.floor.now
    component.services = now.services or 0
    component.jobs = now.jobs or 0
    component.parts = component.parts_since_look = now.parts or 0
    if now.parts_since_inspection is not None:
        component.parts_since_look = now.parts_since_inspection
    run_time, run_since_service = wear_times(member.spec, now, busy_share)
    component.run_time = _quanta(line, run_time)
    component.run_since_service = _quanta(line, run_since_service)
    last_job = last_job_of(member.spec, now)
    component.last_job = WAIT if last_job == "none" else getattr(line.components[c], last_job)
    component.since_look = component.since_reading = component.run_time
    component.overhauled = time - _quanta(line, now.since_overhaul, NEVER)
    component.serviced = max(component.overhauled, time - _quanta(line, now.since_service, NEVER))
    component.inspected = time - _quanta(line, now.since_inspection, NEVER)


def _set_wear(
    line: LineArrays, known: KnownState, c: int, member: Member, now: StationNow, broken: bool
) -> None:
    """Set a component's age, level and belief, once its history has been set."""
    parameters, component = line.components[c], known.components[c]
    if parameters.weibull:
        age = min((now.age or 0) / line.parameters.quantum, OLDEST * parameters.scale)
        component.effective_age = age
    if broken:
        last_level = parameters.levels - 1
        component.level = parameters.levels
        component.level_at_failure = last_level if now.level is None else min(now.level, last_level)
        if parameters.hidden and parameters.repair_restores < 1:
            set_certain_level(parameters, known.beliefs[c], component.level_at_failure)
    elif parameters.weibull:
        component.level = level_at_age(parameters, age + 0.5)  # a step comes at the nearest quantum
    else:
        component.level = now.level or 0
        if parameters.hidden:
            set_belief(line, known, c, member.spec, now)
    component.since_reading = _quanta(line, now.since_reading, component.since_reading)
    component.since_look = _quanta(line, now.run_since_inspection, component.since_look)
    component.to_sensing = parameters.sense_every - component.since_reading % parameters.sense_every
    for level in range(component.level + 1):
        ago = now.waited if level else now.since_job
        known.reached[c][level] = known.floor.now - _quanta(line, ago)


def _set_job(line: LineArrays, known: KnownState, c: int, now: StationNow) -> None:
    """Set the activity of component `c`'s machine, and any job on `c`, which takes a crew."""
    m = line.components[c].machine
    machine = known.machines[m]
    machine.activity = STATUSES.index(now.status)
    machine.visited = bool(now.visited and not now.time_in_job)
    if not line.segments[known.floor.segment].open and not is_down(machine.activity):
        machine.activity = CLOSED
    elif machine.activity == CLOSED:
        machine.activity = STARVED
    if now.job:
        machine.job = getattr(line.components[c], now.job)
        needs_access = line.jobs[machine.job].stops and not now.visited
        machine.job_access = whole_quanta(line.machines[m].access.mean) if needs_access else 0.0
        length = line.jobs[machine.job].time.mean + machine.job_access
        machine.time_in_job = _quanta(line, now.time_in_job, whole_quanta(length / 2))
        # A job takes a crew even if none is free: `share_crews` then pauses the latest.
        known.floor.free_crews -= 1


def _set_work(line: LineArrays, known: KnownState, m: int, now: StationNow) -> None:
    """Set a machine's part, set-up and changeover. What has no stated time is half done."""
    s = line.machines[m].station
    station, machine = known.stations[s], known.machines[m]
    part = now.part or PART_BY_STATUS.get("setup" if now.setup_left else now.status or "")
    if part is None:
        was_interrupted = is_down(machine.activity) and station.tasks
        part = "unfinished" if was_interrupted and not line.parameters.scrap_interrupted else "none"
    machine.content = CONTENTS.index(part)
    row = line.stations[s].setups
    default_setup = 0.0
    if row != NONE and now.status == "setup":
        default_setup = whole_quanta(np.max(line.setups[row]) / 2)
    least_setup = 1.0 if machine.activity == SETUP else 0.0
    machine.setup_left = max(least_setup, _quanta(line, now.setup_left, default_setup))
    if machine.content == UNFINISHED and not machine.setup_left:
        part_time = station.load * line.stations[s].machines
        if now.status == "rework":
            part_time = line.stations[s].rework_time.mean
        machine.time_on_part = _quanta(line, now.time_on_part, whole_quanta(part_time / 2))
    if machine.activity == CHANGEOVER:
        machine.changeover_left = whole_quanta(line.parameters.changeover / 2)
    machine.changeover_owed = _quanta(line, now.changeover_left)
