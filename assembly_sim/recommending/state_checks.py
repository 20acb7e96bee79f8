"""Why a state file cannot describe a moment on a line."""

from collections.abc import Iterator
from typing import Any

from assembly_sim.decisions.known import Known
from assembly_sim.errors import suggestion
from assembly_sim.files.states.spec import LineNow, StationNow
from assembly_sim.line.activities import ACTIVITY_NAMES
from assembly_sim.line.equipment import JOB_KEYS
from assembly_sim.line.graph import graph_of
from assembly_sim.line.spec import Line, Station
from assembly_sim.line.variants import VARIANTS
from assembly_sim.rules.rule import Rule
from assembly_sim.settings import Problem

JOBS = {ACTIVITY_NAMES[kind]: key for kind, key in JOB_KEYS.items()}
BROKEN = ("failed", "repair")
VARIANT_NUMBERS = {variant.name: number for number, variant in VARIANTS.items()}
PARTS = {"working": "unfinished", "blocked": "finished"}

Finding = tuple[str, str]
"""A station's key, and what is wrong with it."""


def problems_of(spec: Line, now: LineNow, rule: Rule | None) -> Iterator[Problem]:
    """What can be told without working out the plan. `rule` is in charge of maintenance, if any."""
    stations = {station.name: station for station in spec.stations}
    for name in now.stations:
        if name not in stations:
            yield Problem(("stations", name), f"unknown station. {suggestion(name, stations)}")
    for s, (name, station) in enumerate(stations.items()):
        if (given := now.stations.get(name)) is None:
            yield Problem(("stations", name), "is missing. List every station of the line")
            continue
        last = station is spec.stations[-1]
        findings = [*_wear(station, given), *_buffer(station, given, last), *_work(station, given)]
        findings += _history(station, given, rule, s) if rule else []
        yield from (Problem(("stations", name, key), text) for key, text in findings)
    busy = [name for name, station in now.stations.items() if station.status in JOBS]
    if len(busy) > spec.crews:
        text = f"{len(busy)} jobs are under way ({', '.join(busy)}), but `crews` is {spec.crews}"
        yield Problem(("stations",), f"{text}. A station that waits for a crew is `failed`")
    yield from _mix(spec, now)
    yield from _moved_names(spec, now)


def plan_problems(spec: Line, now: LineNow, known: Known) -> Iterator[Problem]:
    """What is wrong with the plan that the file adds up to."""
    names = [station.name for station in spec.stations]
    for name, station in zip(names, known.stations, strict=True):
        if now.stations[name].status == "bypassed" and station.tasks:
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


def _wear(station: Station, now: StationNow) -> Iterator[Finding]:
    wear, broken = station.wear, now.status in BROKEN
    if wear is None:
        if now.level:
            yield "level", "this station never wears. Leave it out"
        if broken or now.status in JOBS:
            yield "status", f"cannot be {now.status}: this station never wears"
        return
    key = "age" if wear.model == "weibull" else "level"
    if getattr(now, key) is None and not broken:
        meaning = "its wear time since new" if key == "age" else f"0 (new) to {wear.levels - 1}"
        yield key, f"is missing. Give this station's {key}: {meaning}"
    elif key == "level" and (now.level or 0) > wear.levels:
        yield key, f"is {now.level}, but this station fails at level {wear.levels}"
    elif key == "level" and now.level == wear.levels and not broken:
        yield key, f"{now.level} is a failure, so the status must be failed or repair"
    if now.status in JOBS and getattr(station, JOBS[now.status]) is None:
        yield "status", f"cannot be {now.status}: the line file has no `{JOBS[now.status]}` here"


def _buffer(station: Station, now: StationNow, last: bool) -> Iterator[Finding]:
    places, parts = 0 if last else station.buffer, now.buffer or 0
    if now.buffer is None and places:
        yield "buffer", f"is missing. Give the parts waiting after this station: 0 to {places}"
    elif parts and last:
        yield "buffer", "counts the parts after a station, and the last has none. Leave it out"
    elif parts > places:
        yield "buffer", f"holds {parts} parts, but there are {places} places after this station"
    elif now.status == "blocked" and (last or parts < places):
        reason = "the last never is" if last else f"its buffer has room ({parts} of {places})"
        yield "status", f"cannot be blocked: {reason}"


def _work(station: Station, now: StationNow) -> Iterator[Finding]:
    if now.time_in_job and now.status not in (*JOBS, "failed"):
        yield "time_in_job", f"is given, but a station that is {now.status} has no job. Remove it"
    if now.part and now.part != PARTS.get(now.status, now.part):
        yield "part", f"must be {PARTS[now.status]} in a station that is {now.status}"
    if now.plan and now.plan not in VARIANT_NUMBERS:
        yield "plan", f"unknown plan {now.plan!r}. {suggestion(now.plan, VARIANT_NUMBERS)}"


def _history(station: Station, now: StationNow, rule: Rule, s: int) -> Iterator[Finding]:
    if not station.wear or now.status in (*BROKEN, *JOBS):
        return
    if rule.ages and rule.ages[s] and now.run_time is None and now.age is None:
        yield "run_time", "is missing. This run's rule goes by the wear time since the last job"
    if rule.intervals and now.since_job is None:
        yield "since_job", "is missing. This run's rule goes by the time since the last job"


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
