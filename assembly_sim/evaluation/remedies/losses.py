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
JOBS_BY_LOSS = {"failures": ("repair",), "services": ("service", "overhaul", "inspection")}
UP = [activity for activity in range(len(ACTIVITIES)) if not is_down(activity)]
OPEN_CLOCK = [activity for activity in UP if activity not in (CLOSED, STOPPED)]
"""The activities during which a short stop can come that does not go by operating time."""
PATTERNS = ("planted faults", "random failures", "repairs that do not renew")
"""The losses that are each a part of a component's `failures`."""
ENDLESS = 1000
"""What a life is multiplied by so that it hardly ever ends."""
GUESSED_SQUARED_WEAR = 0.2
"""A high guess at the square of the worn share, to tell how much slowdown and scrap could lose."""


class Cause(NamedTuple):
    """A Cause is one source of loss at one place, with a copy of the line that is free of it."""

    kind: str
    place: str
    station: int | None
    spent: float
    """The money that the cause costs outright in one unit of time."""
    time: float
    """The time that the cause takes from machines in one unit of time."""
    without: LineUnderRule
    is_brief: bool = False
    """Whether the cause acts within a few parts, which the coarse line cannot show."""


def causes_of(spec: Line, base: LineUnderRule, sample: Sample) -> list[Cause]:
    """Return the causes of loss that occur in `sample`, of the real line or the coarse one."""
    per_time = 1 / len(sample.profit) / sample.horizon
    time_shares = sample.machines["time_in"].sum(axis=0) * base.line.parameters.quantum * per_time
    job_rates = sample.jobs["started"].sum(axis=0) * per_time
    rework_costs = sample.machines["rework_cost"].sum(axis=0) * per_time
    causes = (
        *_job_causes(spec, base, job_rates),
        *_failure_pattern_causes(spec, base, time_shares, job_rates),
        *_wear_causes(spec, base, time_shares),
        *_station_causes(spec, base, time_shares, job_rates, rework_costs),
        *_waiting_causes(spec, base, time_shares),
    )
    return [cause for cause in causes if cause.spent or cause.time]


def _editable_copy(base: LineUnderRule) -> Any:
    """Return `base` with a deep copy of its line, under the same rule."""
    return base._replace(line=deepcopy(base.line))


def _make_instant(distributions: Array, rows: Any) -> None:
    """Make these rows of a table of time distributions take no time."""
    distributions["mean"][rows] = 0
    distributions["scale"][rows] = 0


def _job_causes(spec: Line, base: LineUnderRule, job_rates: Array) -> Iterator[Cause]:
    """Yield the failures, and the planned jobs, of each type of component.

    A required job is no loss, since the plant cannot do without it.
    """
    line = base.line
    required = line.practice["job"][line.practice["required"]]
    for member in types_of(spec):
        components = line.components[line.components["type"] == member.type]
        for kind, job_kinds in JOBS_BY_LOSS.items():
            rows = np.setdiff1d([components[job_kind] for job_kind in job_kinds], required)
            without = _editable_copy(base)
            _make_instant(without.line.jobs["actual_time"], rows)
            without.line.jobs["actual_cost"][rows] = 0
            if kind == "failures":
                # Once its failures are free, this type's control variates explain no profit.
                coefficients = base.control_coefficients
                other_types = np.arange(len(coefficients))[:, None] != member.type
                without = without._replace(control_coefficients=coefficients * other_types)
            jobs = line.jobs[rows]
            spent = job_rates[rows] @ jobs["cost"]
            stop_quanta = jobs["time"]["mean"] * jobs["stops"]
            time = job_rates[rows] @ stop_quanta * line.parameters.quantum
            yield Cause(kind, member.type_name, member.station, spent, time, without)


def _failure_pattern_causes(
    spec: Line, base: LineUnderRule, time_shares: Array, job_rates: Array
) -> Iterator[Cause]:
    """Yield the failures that no interval prevents. Their money and time are first guesses."""
    line = base.line
    for member in types_of(spec):
        if not (wear := member.spec.wear):
            continue
        of_type = line.components["type"] == member.type
        components = line.components[of_type]
        jobs = of_type[line.jobs["component"]] & line.jobs["offered"]
        is_ageless = wear.shape == 1

        no_faults = _editable_copy(base)
        no_faults.line.jobs["actual_fault"]["chance"][jobs] = 0
        planted = job_rates[jobs] @ line.jobs["fault"]["chance"][jobs]

        no_random = _editable_copy(base)
        no_random.line.components["actual"]["random_rate"][of_type] = 0
        wearing = UP if wear.clock == "calendar" else WORKING
        wear_time = time_shares[components["machine"]][:, wearing].sum()
        at_random = wear_time / wear.random if wear.random else 0
        if is_ageless:
            no_random.line.components["actual"]["scale"][of_type] *= ENDLESS
            at_random += wear_time / wear.mean_life

        renewing = _editable_copy(base)
        renewing.line.components["actual"]["repair_restores"][of_type] = 1
        failures = job_rates[components["repair"]].sum()
        repeated = 0 if is_ageless else failures * (1 - components["repair_restores"][0]) / 2

        repair = line.jobs[components["repair"][0]]
        cases = (planted, no_faults), (at_random, no_random), (repeated, renewing)
        for kind, (rate, without) in zip(PATTERNS, cases, strict=True):
            spent = rate * repair["cost"]
            time = rate * repair["time"]["mean"] * line.parameters.quantum
            yield Cause(kind, member.type_name, member.station, spent, time, without)


def _wear_causes(spec: Line, base: LineUnderRule, time_shares: Array) -> Iterator[Cause]:
    """Yield the slowdown and the scrap from each type's wear. Their sizes are first guesses."""
    components = base.line.components
    for member in types_of(spec):
        of_type = components["type"] == member.type
        worked = time_shares[components["machine"][of_type], WORKING].sum()
        for kind in ("slowdown", "scrap"):
            if size := getattr(member.spec.wear, kind, 0) * GUESSED_SQUARED_WEAR:
                without = _editable_copy(base)
                without.line.components["actual"][kind][of_type] = 0
                spent = size * _full_revenue_rate(base.line) if kind == "scrap" else 0.0
                time = size * worked if kind == "slowdown" else 0.0
                yield Cause(kind, member.type_name, member.station, spent, time, without)


def _station_causes(
    spec: Line, base: LineUnderRule, time_shares: Array, job_rates: Array, rework_costs: Array
) -> Iterator[Cause]:
    """Yield the short stops, yield, set-ups, rework and access of each station that has them."""
    line = base.line
    for s, station in enumerate(spec.stations):
        name = station.name
        machines = line.machines["station"] == s
        for number, stop in enumerate(station.stops):
            without = _editable_copy(base)
            rows = line.machines["first_stop"][machines] + number
            _make_instant(without.line.stops["lasts"], rows)
            place = f"{name}/{stop.name}" if len(station.stops) > 1 else name
            exposed = WORKING if stop.clock == "operating" else OPEN_CLOCK
            time = time_shares[machines][:, exposed].sum() * stop.mttr.expected / stop.mtbf.expected
            yield Cause("short stops", place, s, 0.0, time, without, is_brief=True)
        if station.yield_ < 1:
            without = _editable_copy(base)
            without.line.machines["waste"][machines] = 0
            spent = (1 - station.yield_) * _full_revenue_rate(line)
            yield Cause("yield", name, s, spent, 0.0, without)
        if (row := line.stations["setups"][s]) != NONE:
            without = _editable_copy(base)
            without.line.setups[row] = 0
            time = time_shares[machines, SETUP].sum()
            yield Cause("set-ups", name, s, 0.0, time, without, is_brief=True)
        if station.rework:
            without = _editable_copy(base)
            _make_instant(without.line.stations["rework_time"], s)
            without.line.stations["rework_cost"][s] = 0
            time = time_shares[machines, REWORK].sum()
            yield Cause("rework", name, s, rework_costs[machines].sum(), time, without)
        if access := station.access:
            without = _editable_copy(base)
            _make_instant(without.line.machines["actual_access"], machines)
            without.line.machines["actual_access_cost"][machines] = 0
            visits = job_rates[machines[line.jobs["machine"]] & line.jobs["stops"]].sum()
            time = visits * access.time.expected
            yield Cause("access", name, s, visits * access.cost, time, without)


def _waiting_causes(spec: Line, base: LineUnderRule, time_shares: Array) -> Iterator[Cause]:
    """Yield the wait for a crew, if crews can run short, and the wait for each spare."""
    line = base.line
    crews = line.segments["crews"]
    if (crews < line.components["wears"].sum()).any():
        without = _editable_copy(base)
        staffed = line.segments["open"] | (crews > 0)
        without.line.segments["crews"] = np.where(staffed, np.maximum(len(line.machines), crews), 0)
        set_fields(without.line.parameters, crews=without.line.segments["crews"].max())
        time = time_shares[:, WAITING].sum()
        yield Cause("waiting for a crew", WHOLE_LINE, None, 0.0, time, without)
    for k, name in enumerate(spec.spares):
        without = _editable_copy(base)
        _make_instant(without.line.spares["actual_lead_time"], k)
        machines = np.unique(line.components["machine"][line.components["spare"] == k])
        time = time_shares[machines, NO_SPARE].sum()
        yield Cause("waiting for a spare", name, None, 0.0, time, without)


def _full_revenue_rate(line: LineArrays) -> float:
    """Return the revenue in one unit of time, were the line to run at its full pace."""
    return float(line.parameters.value / line.parameters.pace / line.parameters.quantum)
