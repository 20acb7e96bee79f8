"""Why a state file cannot describe a moment on a line."""

from collections.abc import Iterator, Sequence
from typing import Any

from assembly_sim.io.states.spec import (
    MACHINE_KEYS,
    STATION_KEYS,
    WEAR_KEYS,
    LineNow,
    StationNow,
)
from assembly_sim.model.activities import ACTIVITY_NAMES
from assembly_sim.model.equipment import JOB_KEYS
from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import Member, members_by_machine, members_of
from assembly_sim.model.segments import most_on_duty
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Station
from assembly_sim.model.variants import VARIANTS
from assembly_sim.operations.advice.history import (
    history_problems,
    missing_history,
    repair_leaves_wear,
)
from assembly_sim.operations.advice.moments import time_problems
from assembly_sim.operations.advice.readings import hidden_problems
from assembly_sim.operations.advice.stock import spare_problems
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import KnownState
from assembly_sim.support.errors import suggestion
from assembly_sim.support.settings import Problem

JOB_KEY_BY_STATUS = {ACTIVITY_NAMES[kind]: key for kind, key in JOB_KEYS.items()}
BROKEN = ("failed", "repair")
DOWN = (*BROKEN, *JOB_KEY_BY_STATUS)
VARIANT_NUMBERS = {variant.name: number for number, variant in VARIANTS.items()}
PART_BY_STATUS = dict.fromkeys(("working", "stopped", "setup", "rework"), "unfinished")
PART_BY_STATUS["blocked"] = "finished"
NEEDED_KEYS = {"stopped": "stops", "closed": "calendar", "setup": "setup", "rework": "rework"}
"""The key that the line file must have for a status to be possible."""

Finding = tuple[str, str]
"""A key of a station, machine or component, and what is wrong with it."""


def problems_of(spec: Line, now: LineNow, rule: Rule) -> Iterator[Problem]:
    """Yield what is wrong with a state, as far as that can be told without working out the plan.

    The state must give all that `rule` goes by.
    """
    yield from _misplaced_keys(spec, now)
    problems = [
        (name, key, text) for name, findings in _findings(spec, now, rule) for key, text in findings
    ]
    for name in dict.fromkeys(name for name, _, _ in problems if name not in now.stations):
        text = "is missing. List every station of the line, with any machines and components"
        yield Problem(("stations", name), text)
    for name, key, text in problems:
        if name in now.stations:
            yield Problem(("stations", name, key), text)

    busy = [name for name, station in now.stations.items() if station.job]
    crews = most_on_duty(spec)
    if len(busy) > crews:
        text = f"{len(busy)} jobs are under way ({', '.join(busy)}), but `crews` is {crews}"
        yield Problem(("stations",), f"{text}. A station that waits for a crew is `failed`")
    backlog = spec.release.backlog if spec.release and spec.release.every else 0
    if (now.orders or 0) > backlog + 1:
        yield Problem(("orders",), f"is {now.orders}, but at most {backlog} may wait. Correct it")
    yield from time_problems(spec, now)
    yield from spare_problems(spec, now)
    yield from _mix_problems(spec, now)
    yield from _unknown_names_in_moved(spec, now)


def plan_problems(spec: Line, now: LineNow, known: KnownState) -> Iterator[Problem]:
    """Yield what is wrong with the plan of `known`, which the state's plans and moves add up to."""
    names = [station.name for station in spec.stations]
    for name, s in {member.machine_name: member.station for member in members_of(spec)}.items():
        if now.of(name).status == "bypassed" and known.stations[s].tasks:
            text = "bypassed, but the plan gives it tasks. Add its `plan`, such as cover"
            yield Problem(("stations", name, "status"), text)
    for m, model in enumerate(spec.models):
        if model not in (now.moved or {}):
            continue
        graph, plan = graph_of(spec, model), known.plan[m]
        for t, task in enumerate(graph.names):
            if not graph.first[t] <= plan[t] <= graph.last[t]:
                text = f"can be done only from {names[graph.first[t]]} to {names[graph.last[t]]}"
                yield Problem(("moved", model, task), text)
        for before, after in graph.arcs:
            if plan[before] > plan[after]:
                text = f"would come before {graph.names[before]!r}, which it needs. Move that too"
                yield Problem(("moved", model, graph.names[after]), text)


def affected_component(members: Sequence[Member], machine: StationNow) -> Member | None:
    """Return the component of a machine that has failed or has a job, or None if it is unclear."""
    if machine.component is None:
        wearing = [member for member in members if member.spec.wear] or members[:1]
        return wearing[0] if len(wearing) == 1 else None
    for member in members:
        names = member.spec.name, member.name, member.type_name
        if machine.component.casefold() in map(str.casefold, names):
            return member
    return None


def _misplaced_keys(spec: Line, now: LineNow) -> Iterator[Problem]:
    """Yield a problem for each unknown name, and each key that belongs under another name."""
    members = members_of(spec)
    allowed: dict[str, set[str]] = {}
    for member in members:
        for name, keys in _names_and_keys(member):
            allowed.setdefault(name, set()).update(keys)
    for name, stated in now.stations.items():
        if name not in allowed:
            yield Problem(("stations", name), f"unknown station. {suggestion(name, allowed)}")
            continue
        for key in sorted(stated.model_dump(exclude_none=True).keys() - allowed[name]):
            member = next(member for member in members if name in member.answers_to)
            owner = next(owner for owner, keys in _names_and_keys(member) if key in keys)
            yield Problem(("stations", name, key), f"belongs under {owner!r}. Move it")


def _names_and_keys(member: Member) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Return the names of a component's station, its machine and itself, each with its keys."""
    return (
        (member.station_name, STATION_KEYS),
        (member.machine_name, MACHINE_KEYS),
        (member.name, WEAR_KEYS),
    )


def _findings(spec: Line, now: LineNow, rule: Rule) -> Iterator[tuple[str, Iterator[Finding]]]:
    """Yield the name of each station, machine and component with its findings, once per check."""
    for station in spec.stations:
        is_last = station is spec.stations[-1]
        yield station.name, _station_findings(station, now.of(station.name), is_last)
    for members in members_by_machine(spec):
        name = members[0].machine_name
        station = spec.stations[members[0].station]
        machine = now.of(name)
        buffered = now.of(station.name).buffer or 0
        yield name, _machine_findings(spec, station, members, machine, buffered)
        is_broken = machine.status in BROKEN
        affected = affected_component(members, machine) if machine.job or is_broken else None
        for member in members:
            stated = now.of(member.name)
            yield member.name, _wear_findings(member, stated, member is affected and is_broken)
            yield member.name, history_problems(member.spec, stated)
            is_mending = member is affected and machine.job != "inspection"
            mending = (machine.job or "repair") if is_mending else None
            if member.spec.wear:
                yield member.name, missing_history(spec, member, stated, rule, mending)


def _wear_findings(member: Member, now: StationNow, broken: bool) -> Iterator[Finding]:
    """Yield what is wrong with a component's level, age, readings or belief."""
    wear = member.spec.wear
    noun = "station" if member.name == member.station_name else "component"
    if wear is None:
        if now.level:
            yield "level", f"this {noun} never wears. Leave it out"
        return
    if wear.is_hidden and not broken:
        yield from hidden_problems(member.spec, wear, now)
    if wear.is_hidden and not (broken and repair_leaves_wear(member.spec) and now.level):
        return
    for key in ("readings", "belief"):
        if getattr(now, key) and not wear.is_hidden:
            yield key, f"this {noun}'s wear is not hidden in the line file. Leave it out"
    key = "age" if wear.model == "weibull" else "level"
    if getattr(now, key) is None and not broken:
        meaning = "its wear time since new" if key == "age" else f"0 (new) to {wear.levels - 1}"
        yield key, f"is missing. Give this {noun}'s {key}: {meaning}"
    elif key == "age" and now.age is None and repair_leaves_wear(member.spec):
        yield key, "is missing. Its repair does not renew it, so give its age when it failed"
    elif key == "level" and (now.level or 0) > wear.levels:
        yield key, f"is {now.level}, but this {noun} fails at level {wear.levels}"
    elif key == "level" and now.level == wear.levels and not broken:
        yield key, f"{now.level} is a failure, so the status must be failed or repair"


def _station_findings(station: Station, now: StationNow, is_last: bool) -> Iterator[Finding]:
    """Yield what is wrong with a station's buffer or the name of its plan."""
    places = 0 if is_last else station.buffer
    parts = now.buffer or 0
    if now.buffer is None and places:
        yield "buffer", f"is missing. Give the parts waiting after this station: 0 to {places}"
    elif parts and is_last:
        yield "buffer", "counts the parts after a station, and the last has none. Leave it out"
    elif parts > places:
        yield "buffer", f"holds {parts} parts, but there are {places} places after this station"
    if now.plan and now.plan not in VARIANT_NUMBERS:
        yield "plan", f"unknown plan {now.plan!r}. {suggestion(now.plan, VARIANT_NUMBERS)}"


def _machine_findings(
    spec: Line, station: Station, members: Sequence[Member], now: StationNow, buffered: int
) -> Iterator[Finding]:
    """Yield what is wrong with a machine's status, job, set-up or part."""
    is_last = station is spec.stations[-1]
    status = now.status
    if status is None:
        yield "status", "is missing. Give one, such as working, failed or service"
    elif status in DOWN:
        yield from _job_findings(members, now, status)
    elif status == "blocked" and is_last:
        yield "status", "cannot be blocked: the last never is"
    elif status == "blocked" and buffered < station.buffer:
        yield "status", f"cannot be blocked: its buffer has room ({buffered} of {station.buffer})"
    elif key := NEEDED_KEYS.get(status):
        owner = spec if key == "calendar" else station
        if not getattr(owner, key):
            yield "status", f"cannot be {status}: the line file has no `{key}` here"
    if now.inspecting and status not in DOWN:
        yield from _job_findings(members, now, "inspection")
    if now.time_in_job and not now.job and status != "failed":
        yield "time_in_job", f"is given, but a station that is {status} has no job. Remove it"
    if now.setup_left and not (station.setup and status not in ("working", "blocked", "rework")):
        yield "setup_left", "is given, but this machine is in no set-up. Remove it"
    needed_part = PART_BY_STATUS.get(status or "")
    allows_any = status == "stopped" and any(stop.clock == "open" for stop in station.stops)
    if now.part and needed_part and now.part != needed_part and not allows_any:
        yield "part", f"must be {needed_part} in a station that is {status}"


def _job_findings(members: Sequence[Member], now: StationNow, status: str) -> Iterator[Finding]:
    """Yield why a machine cannot have the failure or the job that `status` names."""
    member = affected_component(members, now)
    key = JOB_KEY_BY_STATUS.get(status)
    if member is None:
        names = ", ".join(candidate.spec.name for candidate in members if candidate.spec.wear)
        wrong = "is missing" if now.component is None else f"unknown component {now.component!r}"
        yield "component", f"{wrong}. Say which has failed or has the job: {names}"
    elif member.spec.wear is None:
        yield "status", f"cannot be {status}: this station never wears"
    elif key and getattr(member.spec, key) is None:
        yield "status", f"cannot be {status}: the line file has no `{key}` here"
    elif status == "inspection" and (inspection := member.spec.inspection):
        if inspection.stops and now.status != status:
            yield "inspecting", "this inspection stops the machine. Write status: inspection"
        elif now.status == status and not inspection.stops:
            text = "this inspection lets it work on. Say what it does, and inspecting: true"
            yield "status", text


def _mix_problems(spec: Line, now: LineNow) -> Iterator[Problem]:
    yield from _unknown_names(("mix",), "model", now.mix or {}, spec.models)
    if now.mix is not None and not sum(now.mix.values()):
        yield Problem(("mix",), "has no share above 0. Give one, or leave the mix out")


def _unknown_names_in_moved(spec: Line, now: LineNow) -> Iterator[Problem]:
    stations = [station.name for station in spec.stations]
    yield from _unknown_names(("moved",), "model", now.moved or {}, spec.models)
    for model, tasks in (now.moved or {}).items():
        if model in spec.models:
            yield from _unknown_names(("moved", model), "task", tasks, graph_of(spec, model).names)
            yield from _unknown_names(("moved", model), "station", tasks.values(), stations)


def _unknown_names(at: tuple[str, ...], kind: str, names: Any, valid: Any) -> Iterator[Problem]:
    for name in names:
        if name not in valid:
            yield Problem(at, f"unknown {kind} {name!r}. {suggestion(name, valid)}")
