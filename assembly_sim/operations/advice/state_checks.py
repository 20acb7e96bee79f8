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
from assembly_sim.model.segments import segments_of
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Station
from assembly_sim.model.variants import VARIANTS
from assembly_sim.operations.advice.history import history_problems, is_patched, missing_history
from assembly_sim.operations.advice.moments import time_problems
from assembly_sim.operations.advice.readings import hidden_problems
from assembly_sim.operations.advice.stock import spare_problems
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import KnownState
from assembly_sim.support.errors import suggestion
from assembly_sim.support.settings import Problem

JOBS = {ACTIVITY_NAMES[kind]: key for kind, key in JOB_KEYS.items()}
BROKEN = ("failed", "repair")
VARIANT_NUMBERS = {variant.name: number for number, variant in VARIANTS.items()}
PARTS = dict.fromkeys(("working", "stopped", "setup", "rework"), "unfinished")
PARTS["blocked"] = "finished"
NEEDED = {"stopped": "stops", "closed": "calendar", "setup": "setup", "rework": "rework"}

Finding = tuple[str, str]
"""A station's key, and what is wrong with it."""


def problems_of(spec: Line, now: LineNow, rule: Rule) -> Iterator[Problem]:
    """Yield what is wrong with a state, as far as that can be told without working out the plan.

    The state must give all that `rule` goes by.
    """
    owners = _keys_by_name(spec)
    for name, given in now.stations.items():
        if name not in owners:
            yield Problem(("stations", name), f"unknown station. {suggestion(name, owners)}")
        for key in sorted(
            given.model_dump(exclude_none=True).keys() - owners.get(name, StationNow.model_fields)
        ):
            yield Problem(
                ("stations", name, key), f"belongs under {_owner(spec, name, key)!r}. Move it"
            )
    findings = [(name, list(found)) for name, found in _findings(spec, now, rule)]
    for name in dict.fromkeys(
        name for name, found in findings if found and name not in now.stations
    ):
        yield Problem(
            ("stations", name),
            "is missing. List every station of the line, with any machines and components",
        )
    for name, found in findings:
        yield from (
            Problem(("stations", name, key), text) for key, text in found if name in now.stations
        )
    busy = [name for name, station in now.stations.items() if station.job]
    once = sum(one.crews for one in spec.calendar.windows if one.only_on) if spec.calendar else 0
    if len(busy) > (crews := segments_of(spec)["crews"].max() + once):
        text = f"{len(busy)} jobs are under way ({', '.join(busy)}), but `crews` is {crews}"
        yield Problem(("stations",), f"{text}. A station that waits for a crew is `failed`")
    if (now.orders or 0) > (
        most := spec.release.backlog if spec.release and spec.release.every else 0
    ) + 1:
        yield Problem(("orders",), f"is {now.orders}, but at most {most} may wait. Correct it")
    yield from time_problems(spec, now)
    yield from spare_problems(spec, now)
    yield from _mix(spec, now)
    yield from _moved_names(spec, now)


def plan_problems(spec: Line, now: LineNow, known: KnownState) -> Iterator[Problem]:
    """What is wrong with the plan that the file adds up to."""
    names = [station.name for station in spec.stations]
    for name, s in {one.machine_name: one.station for one in members_of(spec)}.items():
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


def concerned(members: Sequence[Member], machine: StationNow) -> Member | None:
    """Of a machine's components, the one that has failed or has a job, if that is clear."""
    if machine.component is None:
        wearing = [one for one in members if one.spec.wear] or members[:1]
        return wearing[0] if len(wearing) == 1 else None
    typed = machine.component.casefold()
    named = (
        m for m in members if typed in (n.casefold() for n in (m.spec.name, m.name, m.type_name))
    )
    return next(named, None)


def _keys_by_name(spec: Line) -> dict[str, set[str]]:
    keys: dict[str, set[str]] = {}
    for one in members_of(spec):
        for name, own in _levels(one):
            keys.setdefault(name, set()).update(own)
    return keys


def _levels(one: Member) -> tuple[tuple[str, tuple[str, ...]], ...]:
    return (one.station_name, STATION_KEYS), (one.machine_name, MACHINE_KEYS), (one.name, WEAR_KEYS)


def _owner(spec: Line, name: str, key: str) -> str:
    member = next(one for one in members_of(spec) if name in one.answers_to)
    return next(owner for owner, keys in _levels(member) if key in keys)


def _findings(spec: Line, now: LineNow, rule: Rule) -> Iterator[tuple[str, Iterator[Finding]]]:
    for station in spec.stations:
        yield station.name, _buffer(station, now.of(station.name), station is spec.stations[-1])
    for members in members_by_machine(spec):
        name, station = members[0].machine_name, spec.stations[members[0].station]
        machine = now.of(name)
        yield name, _work(spec, station, members, machine, now.of(station.name).buffer or 0)
        down = concerned(members, machine) if machine.job or machine.status in BROKEN else None
        for one in members:
            yield one.name, _wear(one, now.of(one.name), one is down and machine.status in BROKEN)
            yield one.name, history_problems(one.spec, now.of(one.name))
            is_mending = one is down and machine.job != "inspection"
            mending = (machine.job or "repair") if is_mending else None
            if one.spec.wear:
                yield one.name, missing_history(spec, one, now.of(one.name), rule, mending)


def _wear(member: Member, now: StationNow, broken: bool) -> Iterator[Finding]:
    wear, it = member.spec.wear, "station" if member.name == member.station_name else "component"
    if wear is None:
        if now.level:
            yield "level", f"this {it} never wears. Leave it out"
        return
    if wear.is_hidden and not broken:
        yield from hidden_problems(member.spec, wear, now)
    if wear.is_hidden and not (broken and is_patched(member.spec) and now.level):
        return
    for given in ("readings", "belief"):
        if getattr(now, given) and not wear.is_hidden:
            yield given, f"this {it}'s wear is not hidden in the line file. Leave it out"
    key = "age" if wear.model == "weibull" else "level"
    if getattr(now, key) is None and not broken:
        meaning = "its wear time since new" if key == "age" else f"0 (new) to {wear.levels - 1}"
        yield key, f"is missing. Give this {it}'s {key}: {meaning}"
    elif key == "age" and now.age is None and is_patched(member.spec):
        yield key, "is missing. Its repair does not renew it, so give its age when it failed"
    elif key == "level" and (now.level or 0) > wear.levels:
        yield key, f"is {now.level}, but this {it} fails at level {wear.levels}"
    elif key == "level" and now.level == wear.levels and not broken:
        yield key, f"{now.level} is a failure, so the status must be failed or repair"


def _buffer(station: Station, now: StationNow, last: bool) -> Iterator[Finding]:
    places, parts = 0 if last else station.buffer, now.buffer or 0
    if now.buffer is None and places:
        yield "buffer", f"is missing. Give the parts waiting after this station: 0 to {places}"
    elif parts and last:
        yield "buffer", "counts the parts after a station, and the last has none. Leave it out"
    elif parts > places:
        yield "buffer", f"holds {parts} parts, but there are {places} places after this station"
    if now.plan and now.plan not in VARIANT_NUMBERS:
        yield "plan", f"unknown plan {now.plan!r}. {suggestion(now.plan, VARIANT_NUMBERS)}"


def _work(
    spec: Line, station: Station, members: Sequence[Member], now: StationNow, parts: int
) -> Iterator[Finding]:
    last, status = station is spec.stations[-1], now.status
    if status is None:
        yield "status", "is missing. Give one, such as working, failed or service"
    elif status in (*BROKEN, *JOBS):
        yield from _job(members, now, status)
    elif status == "blocked" and (last or parts < station.buffer):
        reason = (
            "the last never is" if last else f"its buffer has room ({parts} of {station.buffer})"
        )
        yield "status", f"cannot be blocked: {reason}"
    elif (key := NEEDED.get(status)) and not getattr(spec if key == "calendar" else station, key):
        yield "status", f"cannot be {status}: the line file has no `{key}` here"
    if now.inspecting and status not in (*BROKEN, *JOBS):
        yield from _job(members, now, "inspection")
    if now.time_in_job and not now.job and status != "failed":
        yield "time_in_job", f"is given, but a station that is {status} has no job. Remove it"
    if now.setup_left and not (station.setup and status not in ("working", "blocked", "rework")):
        yield "setup_left", "is given, but this machine is in no set-up. Remove it"
    any_part = status == "stopped" and any(stop.clock == "open" for stop in station.stops)
    if now.part and now.part != PARTS.get(status or "", now.part) and not any_part:
        yield "part", f"must be {PARTS[status or '']} in a station that is {status}"


def _job(members: Sequence[Member], now: StationNow, status: str) -> Iterator[Finding]:
    if (member := concerned(members, now)) is None:
        names = ", ".join(one.spec.name for one in members if one.spec.wear)
        wrong = "is missing" if now.component is None else f"unknown component {now.component!r}"
        yield "component", f"{wrong}. Say which has failed or has the job: {names}"
    elif member.spec.wear is None:
        yield "status", f"cannot be {status}: this station never wears"
    elif status in JOBS and getattr(member.spec, JOBS[status]) is None:
        yield "status", f"cannot be {status}: the line file has no `{JOBS[status]}` here"
    elif status == "inspection" and (look := member.spec.inspection):
        if look.stops and now.status != status:
            yield "inspecting", "this inspection stops the machine. Write status: inspection"
        elif now.status == status and not look.stops:
            yield (
                "status",
                "this inspection lets it work on. Say what it does, and inspecting: true",
            )


def _mix(spec: Line, now: LineNow) -> Iterator[Problem]:
    yield from _unknown(("mix",), "model", now.mix or {}, spec.models)
    if now.mix is not None and not sum(now.mix.values()):
        yield Problem(("mix",), "has no share above 0. Give one, or leave the mix out")


def _moved_names(spec: Line, now: LineNow) -> Iterator[Problem]:
    stations = [station.name for station in spec.stations]
    yield from _unknown(("moved",), "model", now.moved or {}, spec.models)
    for model, tasks in (now.moved or {}).items():
        if model in spec.models:
            yield from _unknown(("moved", model), "task", tasks, graph_of(spec, model).names)
            yield from _unknown(("moved", model), "station", tasks.values(), stations)


def _unknown(at: tuple[str, ...], kind: str, given: Any, known: Any) -> Iterator[Problem]:
    for name in given:
        if name not in known:
            yield Problem(at, f"unknown {kind} {name!r}. {suggestion(name, known)}")
