"""Turn a line's spec into the records of its stations, buffers, machines, components and jobs."""

import math
from collections.abc import Sequence
from itertools import compress, product
from typing import Any

import numpy as np

from assembly_sim.model import parameters as kinds
from assembly_sim.model.activities import ACTIVITY_NAMES, INSPECTION, OVERHAUL, REPAIR, SERVICE
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.parameters import NONE
from assembly_sim.model.practice import REMINDERS
from assembly_sim.model.records import Array, blank, set_fields
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Access, Component, Rework, Sensor, Station
from assembly_sim.model.topology import MAIN, Tree, never_bypassed, tree_of
from assembly_sim.model.values import Distribution

JOB_KEYS = {
    SERVICE: "preventive",
    REPAIR: "corrective",
    OVERHAUL: "overhaul",
    INSPECTION: "inspection",
}
"""The line file's key for each kind of job. A new kind goes last, so that stored rows hold."""
ALARMS = (*REMINDERS, "sense_every")
"""The parameters of a component that are infinite unless the line file sets them."""
LONG_SETUP = 0.1
"""The share of a machine's shortest planned job from which a set-up counts as long."""


def equipment_of(line: Line, quantum: float) -> tuple[Any, ...]:
    """Return the records of the stations, buffers, machines, components, jobs and stops.

    Their times are multiples of `quantum`, which is in the line's time unit.
    """
    machine_specs = [station for station in line.stations for _ in range(station.machines)]
    members = members_of(line)
    buffers = blank(kinds.BufferParameters, len(line.stations))
    buffers["places"][:-1] = [station.buffer for station in line.stations[:-1]]
    components = _component_records(line, members, quantum)
    jobs = _job_records(components, [member.spec for member in members], quantum)
    machines = _machine_records(machine_specs, components, jobs, quantum)
    stations = _station_records(line, machines, quantum)
    return stations, buffers, machines, components, jobs, _stop_records(machine_specs, quantum)


def _station_records(line: Line, machines: Array, quantum: float) -> Array:
    """Return the `StationParameters` of each station, with `home_load` left at 0."""
    stations = blank(kinds.StationParameters, len(line.stations))
    stations["machines"] = [station.machines for station in line.stations]
    stations["first_machine"], stations["end_machine"] = _index_ranges(stations["machines"])
    stations["first_component"] = machines["first_component"][stations["first_machine"]]
    _fill_tree(stations, tree_of(line))
    for record, station in zip(stations, line.stations, strict=True):
        fill_distribution(record["task_time"], station.task_time, 1.0)
        rework = station.rework or Rework()
        set_fields(record, rework_cost=rework.cost, rework_success=rework.success)
        fill_distribution(record["rework_time"], rework.time, quantum)
    stations["reworks"] = [station.rework is not None for station in line.stations]
    stations["always_visited"] = never_bypassed(line)
    has_setups = _has_setups(line)
    stations["setups"] = np.where(has_setups, np.cumsum(has_setups) - 1, NONE)
    return stations


def _machine_records(
    specs: Sequence[Station], components: Array, jobs: Array, quantum: float
) -> Array:
    """Return the `MachineParameters` of each machine. `specs` holds each machine's station."""
    machines = blank(kinds.MachineParameters, len(specs))
    firsts, ends = _index_ranges([len(spec.fitted) for spec in specs])
    set_fields(machines, first_component=firsts, end_component=ends)
    stop_counts = [len(spec.stops) for spec in specs]
    machines["first_stop"], machines["end_stop"] = _index_ranges(stop_counts)
    for record, spec in zip(machines, specs, strict=True):
        access = spec.access or Access()
        set_fields(record, waste=1 - spec.yield_, access_cost=access.cost)
        fill_distribution(record["access"], access.time, quantum)
        record["stops_while_idle"] = any(stop.clock == "open" for stop in spec.stops)
    machines["station"] = components["station"][firsts]
    effects = components["slowdown"] + components["scrap"]
    machines["drifts"] = np.add.reduceat(effects * components["weibull"], firsts) > 0
    machines["spoils"] = np.add.reduceat(components["scrap"], firsts) + machines["waste"] > 0
    machines["actual_access"] = machines["access"]
    machines["actual_access_cost"] = machines["access_cost"]
    planned = jobs[jobs["offered"] & jobs["stops"] & (jobs["kind"] != REPAIR)]
    machines["long_setup"] = np.inf
    np.minimum.at(machines["long_setup"], planned["machine"], LONG_SETUP * planned["time"]["mean"])
    return machines


def _component_records(line: Line, members: Sequence[Member], quantum: float) -> Array:
    """Return the `ComponentParameters` of each component, without its rows in the table of jobs."""
    components = blank(kinds.ComponentParameters, len(members))
    for record, member in zip(components, members, strict=True):
        set_fields(record, station=member.station, machine=member.machine, type=member.type)
        _fill_component(record, member.spec, quantum)
        record["spare"] = list(line.spares).index(member.spec.spare) if member.spec.spare else NONE
    actual = components["actual"]
    for name in actual.dtype.names:
        actual[name] = components[name]
    return components


def spares_of(line: Line, components: Array, quantum: float) -> Any:
    """Return the `SpareParameters` of each kind of spare."""
    spares = blank(kinds.SpareParameters, len(line.spares))
    for record, spec in zip(spares, line.spares.values(), strict=True):
        set_fields(record, stock=spec.stock, holding=spec.holding * quantum)
        fill_distribution(record["lead_time"], spec.lead_time, quantum)
    spares["actual_lead_time"] = spares["lead_time"]
    # Every spare in stock, and one for each component that has failed, can be on order at once.
    users = np.bincount(components["spare"] + 1, minlength=len(spares) + 1)[1:]
    spares["first_order"], spares["end_order"] = _index_ranges(spares["stock"] + users)
    return spares


def setups_of(line: Line, quantum: float) -> Array:
    """Return the set-up times over `quantum`, as [stations with set-ups, from model, to model]."""
    times = [
        [[station.setup_time(before, after) for after in line.models] for before in line.models]
        for station in compress(line.stations, _has_setups(line))
    ]
    return np.rint(np.reshape(times, (-1, len(line.models), len(line.models))) / quantum)


def _has_setups(line: Line) -> list[bool]:
    """Return whether each station sets up. A feeder never does, as it makes one kind of part."""
    return [
        bool(station.setup) and branch == MAIN and len(line.models) > 1
        for station, branch in zip(line.stations, tree_of(line).branch, strict=True)
    ]


def first_of_types(line: kinds.LineArrays) -> Array:
    """Return the number of the first component of each type.

    A type is the same component on every machine of a station.
    """
    return np.unique(line.components["type"], return_index=True)[1]


def component_types(line: kinds.LineArrays) -> Array:
    """Return the parameters of each type: the same component on every machine of a station."""
    return line.components[first_of_types(line)]


def _index_ranges(sizes: Sequence[int] | Array) -> tuple[Array, Array]:
    """Return the first index and the end of each of consecutive groups with these sizes."""
    return np.cumsum(sizes) - sizes, np.cumsum(sizes)


def _fill_tree(stations: Array, tree: Tree) -> None:
    """Set the fields of the stations' records that say how they are connected."""
    set_fields(stations, next=tree.next, branch=tree.branch, next_feeder=NONE)
    for s, record in enumerate(stations):
        inputs = tree.inputs(s)
        record["previous"], record["first_feeder"] = (*inputs, NONE, NONE)[:2]
        stations["next_feeder"][inputs[:-1]] = inputs[1:]
        outlet = tree.next[tree.stations_on(tree.branch[s])[-1]]
        set_fields(record, outlet=outlet, to_exit=len(tree.way_from(s)) - 1)


def _stop_records(machine_specs: Sequence[Station], quantum: float) -> Array:
    """Return the `StopParameters` of each kind of short stop, machine by machine."""
    specs = [stop for machine in machine_specs for stop in machine.stops]
    stops = blank(kinds.StopParameters, len(specs))
    for record, spec in zip(stops, specs, strict=True):
        fill_distribution(record["between"], spec.mtbf, quantum)
        fill_distribution(record["lasts"], spec.mttr, quantum)
        record["on_open_clock"] = spec.clock == "open"
    return stops


def _fill_component(record: Any, spec: Component, quantum: float) -> None:
    """Set the parameters of a component's wear, its readings and what its jobs restore."""
    set_fields(record, levels=1, life=np.inf, restores=1, repair_restores=1, aging=1, stretch=1)
    set_fields(record, **dict.fromkeys(ALARMS, np.inf))
    if (wear := spec.wear) is None:
        return
    set_fields(
        record,
        wears=True,
        weibull=wear.model == "weibull",
        calendar=wear.clock == "calendar",
        levels=wear.levels,
        life=wear.mean_life / quantum,
        shape=wear.shape or 0,
        scale=(wear.scale or 0) / quantum,
        tick=max(1, round(wear.tick / quantum)) if wear.tick else 0,
        slowdown=wear.slowdown,
        scrap=wear.scrap,
        shock=wear.shock * quantum,
        random_rate=quantum / wear.random if wear.random else 0,
        is_fitted=spec.is_fitted,
    )
    set_fields(record, hidden=wear.is_hidden, uneven=isinstance(wear.life, tuple))
    if isinstance(wear.life, tuple):
        padding = len(record["stays"]) - wear.levels
        record["stays"] = np.pad(np.divide(wear.life, quantum), (0, padding), "edge")
    if isinstance(wear.sensor, Sensor):
        every = max(1, round(wear.sensor.every / quantum))
        set_fields(record, sense_every=every, sensor_noise=wear.sensor.noise)
    if spec.inspection:
        record["inspection_noise"] = spec.inspection.noise
    if spec.preventive:
        set_fields(record, restores=spec.preventive.restores, aging=spec.preventive.aging)
    if spec.corrective:
        record["repair_restores"] = spec.corrective.restores
        record["counts_from_service"] = not spec.corrective.surely_renews


def _job_records(components: Array, specs: Sequence[Component], quantum: float) -> Array:
    """Return the table of jobs, and write each component's rows in it into `components`.

    Row 0 is to wait. Then comes a block for each kind of job, with a row for each component.
    """
    jobs = blank(kinds.JobParameters, 1 + len(JOB_KEYS) * len(specs))
    for j, ((kind, key), (c, spec)) in enumerate(product(JOB_KEYS.items(), enumerate(specs)), 1):
        components[ACTIVITY_NAMES[kind]][c] = j
        set_fields(jobs[j], machine=components["machine"][c], component=c, kind=kind)
        if spec.wear and (job := getattr(spec, key)):
            set_fields(jobs[j], offered=True, cost=job.cost, stops=getattr(job, "stops", True))
            fill_distribution(jobs[j]["time"], job.time, quantum)
            if infant := job.infant:
                set_fields(jobs[j]["fault"], chance=infant.chance, life=infant.life / quantum)
    set_fields(jobs, actual_time=jobs["time"], actual_cost=jobs["cost"], actual_fault=jobs["fault"])
    return jobs


def fill_distribution(record: Any, spec: Distribution, unit: float) -> None:
    """Set a `DistributionParameters` record from its spec, so that draws are in units of `unit`."""
    kind = kinds.DISTRIBUTIONS.index(spec.dist)
    mean = spec.expected
    cv = spec.cv or 0.0
    scale, shape = mean, 0.0
    if mean == 0 or (kind in (kinds.LOGNORMAL, kinds.GAMMA, kinds.WEIBULL) and cv < 1e-6):
        kind = kinds.CONSTANT
    elif kind == kinds.LOGNORMAL:
        scale, shape = mean / math.sqrt(1 + cv**2), math.sqrt(math.log1p(cv**2))
    elif kind == kinds.GAMMA:
        scale, shape = mean * cv**2, cv**-2
    elif kind == kinds.WEIBULL:
        shape = _weibull_shape(cv)
        scale = mean / math.gamma(1 + 1 / shape)
    elif kind == kinds.GEOMETRIC:
        scale, shape = 1.0, 1 / mean
    elif kind in (kinds.UNIFORM, kinds.TRIANGULAR, kinds.INTEGERS):
        scale = 1.0
    set_fields(record, kind=kind, mean=mean / unit, scale=scale / unit, shape=shape)
    set_fields(record, low=spec.low or 0, high=spec.high or 0, mode=spec.mode or 0)


def _weibull_shape(cv: float) -> float:
    """Return the shape of the Weibull distribution with this coefficient of variation."""
    from scipy.optimize import brentq  # slow to import, and seldom needed

    def excess(inverse_shape: float) -> float:
        """Return how far log(1 + cv**2) at this inverse shape lies above the wanted one."""
        return (
            math.lgamma(1 + 2 * inverse_shape)
            - 2 * math.lgamma(1 + inverse_shape)
            - math.log1p(cv**2)
        )

    return 1 / brentq(excess, 0, 100)
