"""The losses of a line: each is a copy of the line from which one cause has been taken away.

The rule is not told, and goes on as before. Otherwise it would stop servicing a component whose
failures had become free, and the failures would be credited with the services too.
"""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.evaluation.remedies.comparison import LineUnderRule
from assembly_sim.model.activities import (
    ACTIVITIES,
    CLOSED,
    NO_SPARE,
    REWORK,
    SETUP,
    STOPPED,
    WAITING,
    WORKING,
    is_down,
)
from assembly_sim.model.members import types_of
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array, set_fields
from assembly_sim.model.spec import Line
from assembly_sim.sim.engines.rollout import Sample

WHOLE_LINE = "the line"
JOBS = {"failures": ("repair",), "services": ("service", "overhaul", "inspection")}
UP = [a for a in range(len(ACTIVITIES)) if not is_down(a)]
OPEN_CLOCK = [a for a in UP if a not in (CLOSED, STOPPED)]
PATTERNS = ("planted faults", "random failures", "repairs that do not renew")
"""The losses that are each a part of a component's `failures`."""
ENDLESS = 1000
"""What a life is multiplied by so that it hardly ever ends."""
LARGE_SQUARE = 0.2
"""Of the worn share, for guessing how much slowdown and scrap could lose."""


class Cause(NamedTuple):
    kind: str
    place: str
    station: int | None
    spent: float
    """The money that it costs outright. With `time`, in one unit of time."""
    time: float
    """That it takes from machines."""
    without: LineUnderRule
    is_brief: bool = False
    """It acts within a few parts, which the coarse line cannot show."""


def causes_of(spec: Line, base: LineUnderRule, sample: Sample) -> Iterator[Cause]:
    """Those that occur in `sample`, which is of the real line or the coarse one."""
    line = base.line
    rate = 1 / len(sample.profit) / sample.horizon
    times = sample.machines["time_in"].sum(axis=0) * line.parameters.quantum * rate
    started = sample.jobs["started"].sum(axis=0) * rate
    causes = (
        *_of_jobs(spec, base, started),
        *_of_failure_patterns(spec, base, times, started),
        *_of_wear(spec, base, times),
        *_of_stations(
            spec, base, times, started, sample.machines["rework_cost"].sum(axis=0) * rate
        ),
        *_of_waiting(spec, base, times),
    )
    return (cause for cause in causes if cause.spent or cause.time)


def _copy(base: LineUnderRule) -> Any:
    return base._replace(line=deepcopy(base.line))


def _to_nothing(times: Array, rows: Any) -> None:
    times["mean"][rows] = times["scale"][rows] = 0


def _of_jobs(spec: Line, base: LineUnderRule, started: Array) -> Iterator[Cause]:
    """A required job is no loss, since the plant cannot do without it."""
    line = base.line
    required = line.practice["job"][line.practice["required"]]
    for one in types_of(spec):
        own = line.components[line.components["type"] == one.type]
        for kind, jobs in JOBS.items():
            rows, other = np.setdiff1d([own[job] for job in jobs], required), _copy(base)
            parameters = line.jobs[rows]
            _to_nothing(other.line.jobs["actual_time"], rows)
            other.line.jobs["actual_cost"][rows] = 0
            if kind == "failures":  # the luck of them no longer matters
                kept = np.arange(len(base.control_coefficients))[:, None] != one.type
                other = other._replace(control_coefficients=base.control_coefficients * kept)
            time = (
                started[rows]
                @ (parameters["time"]["mean"] * parameters["stops"])
                * line.parameters.quantum
            )
            yield Cause(
                kind, one.type_name, one.station, started[rows] @ parameters["cost"], time, other
            )


def _of_failure_patterns(
    spec: Line, base: LineUnderRule, times: Array, started: Array
) -> Iterator[Cause]:
    """Yield the failures that no interval prevents. Their money and time are first guesses."""
    line = base.line
    for member in types_of(spec):
        if not (wear := member.spec.wear):
            continue
        own = line.components["type"] == member.type
        components, is_ageless = line.components[own], wear.shape == 1
        repair, failures = line.jobs[components["repair"][0]], started[components["repair"]].sum()
        jobs = own[line.jobs["component"]] & line.jobs["offered"]
        worn = times[components["machine"]][:, UP if wear.clock == "calendar" else WORKING].sum()

        no_faults, no_random, renewing = (_copy(base) for _ in PATTERNS)
        no_faults.line.jobs["actual_fault"]["chance"][jobs] = 0
        no_random.line.components["actual"]["random_rate"][own] = 0
        no_random.line.components["actual"]["scale"][own] *= ENDLESS if is_ageless else 1
        renewing.line.components["actual"]["repair_restores"][own] = 1
        planted = started[jobs] @ line.jobs["fault"]["chance"][jobs]
        at_random = worn / wear.random if wear.random else 0
        at_random += worn / wear.mean_life if is_ageless else 0
        repeated = 0 if is_ageless else failures * (1 - components["repair_restores"][0]) / 2

        counts, lines = (planted, at_random, repeated), (no_faults, no_random, renewing)
        for kind, count, other in zip(PATTERNS, counts, lines, strict=True):
            time = count * repair["time"]["mean"] * line.parameters.quantum
            yield Cause(kind, member.type_name, member.station, count * repair["cost"], time, other)


def _of_wear(spec: Line, base: LineUnderRule, times: Array) -> Iterator[Cause]:
    for one in types_of(spec):
        own = base.line.components["type"] == one.type
        worked = times[base.line.components["machine"][own], WORKING].sum()
        for kind in ("slowdown", "scrap"):
            if size := getattr(one.spec.wear, kind, 0) * LARGE_SQUARE:
                other = _copy(base)
                other.line.components["actual"][kind][own] = 0
                spent = size * _revenue(base.line) * (kind == "scrap")
                time = size * worked * (kind == "slowdown")
                yield Cause(kind, one.type_name, one.station, spent, time, other)


def _of_stations(
    spec: Line, base: LineUnderRule, times: Array, started: Array, reworks: Array
) -> Iterator[Cause]:
    line = base.line
    for s, station in enumerate(spec.stations):
        own = line.machines["station"] == s
        for number, stop in enumerate(station.stops):
            other = _copy(base)
            _to_nothing(other.line.stops["lasts"], line.machines["first_stop"][own] + number)
            place = f"{station.name}/{stop.name}" if len(station.stops) > 1 else station.name
            run = times[own][:, WORKING if stop.clock == "operating" else OPEN_CLOCK].sum()
            time = run * stop.mttr.expected / stop.mtbf.expected
            yield Cause("short stops", place, s, 0.0, time, other, True)
        if station.yield_ < 1:
            other = _copy(base)
            other.line.machines["waste"][own] = 0
            yield Cause("yield", station.name, s, (1 - station.yield_) * _revenue(line), 0.0, other)
        if (row := line.stations["setups"][s]) != NONE:
            other = _copy(base)
            other.line.setups[row] = 0
            yield Cause("set-ups", station.name, s, 0.0, times[own, SETUP].sum(), other, True)
        if station.rework:
            other = _copy(base)
            _to_nothing(other.line.stations["rework_time"], s)
            other.line.stations["rework_cost"][s] = 0
            yield Cause(
                "rework", station.name, s, reworks[own].sum(), times[own, REWORK].sum(), other
            )
        if access := station.access:
            other, visits = (
                _copy(base),
                started[own[line.jobs["machine"]] & line.jobs["stops"]].sum(),
            )
            _to_nothing(other.line.machines["actual_access"], own)
            other.line.machines["actual_access_cost"][own] = 0
            yield Cause(
                "access",
                station.name,
                s,
                visits * access.cost,
                visits * access.time.expected,
                other,
            )


def _of_waiting(spec: Line, base: LineUnderRule, times: Array) -> Iterator[Cause]:
    line, other = base.line, _copy(base)
    if (line.segments["crews"] < line.components["wears"].sum()).any():
        other.line.segments["crews"] = np.maximum(len(line.machines), line.segments["crews"])
        other.line.segments["crews"] *= line.segments["open"] | (line.segments["crews"] > 0)
        set_fields(other.line.parameters, crews=other.line.segments["crews"].max())
        yield Cause("waiting for a crew", WHOLE_LINE, None, 0.0, times[:, WAITING].sum(), other)
    for k, name in enumerate(spec.spares):
        other, users = _copy(base), line.components["machine"][line.components["spare"] == k]
        _to_nothing(other.line.spares["actual_lead_time"], k)
        time = times[np.unique(users), NO_SPARE].sum()
        yield Cause("waiting for a spare", name, None, 0.0, time, other)


def _revenue(line: LineArrays) -> float:
    return float(line.parameters.value / line.parameters.pace / line.parameters.quantum)
