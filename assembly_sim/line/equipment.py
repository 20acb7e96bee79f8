"""From a line's spec to its stations, buffers, machines, components and table of jobs."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from assembly_sim.line import figures as kinds
from assembly_sim.line.activities import ACTIVITY_NAMES, OVERHAUL, REPAIR, SERVICE
from assembly_sim.line.records import Array, blank, set_fields
from assembly_sim.line.spec import Distribution, Line, Station

Layout = Sequence[Sequence[Sequence[Station]]]
"""[station][machine][component]: where each component's wear and jobs are specified."""
JOB_KEYS = {SERVICE: "preventive", REPAIR: "corrective", OVERHAUL: "overhaul"}
"""The line file's key for each kind of job. A new kind goes last, so that stored rows hold."""


def equipment_of(line: Line, layout: Layout, quantum: float) -> tuple[Any, ...]:
    """The records of the stations, buffers, machines, components and jobs."""
    machine_specs = [machine for station in layout for machine in station]
    component_specs = [component for machine in machine_specs for component in machine]
    stations = blank(kinds.StationFigures, len(layout))
    buffers = blank(kinds.BufferFigures, len(layout))
    machines = blank(kinds.MachineFigures, len(machine_specs))
    components = blank(kinds.ComponentFigures, len(component_specs))

    stations["first_machine"], stations["end_machine"], machines["station"] = _nested(layout)
    firsts, machines["end_component"], components["machine"] = _nested(machine_specs)
    machines["first_component"] = firsts
    stations["first_component"] = firsts[stations["first_machine"]]
    components["station"] = machines["station"][components["machine"]]

    for record, station in zip(stations, line.stations, strict=True):
        _fill_distribution(record["task_time"], station.task_time, 1.0)
    buffers["places"][:-1] = [station.buffer for station in line.stations[:-1]]
    for record, spec in zip(components, component_specs, strict=True):
        _fill_component(record, spec, quantum)
    effects = components["slowdown"] + components["scrap"]
    machines["drifts"] = np.add.reduceat(effects * components["weibull"], firsts) > 0
    machines["spoils"] = np.add.reduceat(components["scrap"], firsts) > 0
    return stations, buffers, machines, components, _jobs(components, component_specs, quantum)


def first_components(line: kinds.LineArrays) -> Array:
    """[S] the figures of each station's first component, which is all that a line file gives it."""
    return line.components[line.stations["first_component"]]


def _nested(groups: Sequence[Sequence[object]]) -> tuple[Array, Array, Array]:
    """With the members numbered right through: each group's first and end, each member's group."""
    sizes = np.array([len(group) for group in groups])
    return sizes.cumsum() - sizes, sizes.cumsum(), np.arange(len(groups)).repeat(sizes)


def _fill_component(record: Any, spec: Station, quantum: float) -> None:
    set_fields(record, levels=1, life=np.inf, restores=1, aging=1)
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
    )
    if spec.preventive:
        set_fields(record, restores=spec.preventive.restores, aging=spec.preventive.aging)


def _jobs(components: Array, specs: Sequence[Station], quantum: float) -> Array:
    """A row to wait, then a block for each kind with a row for each component, which it is told."""
    jobs = blank(kinds.JobFigures, 1 + len(JOB_KEYS) * len(specs))
    for j, ((kind, key), (c, spec)) in enumerate(product(JOB_KEYS.items(), enumerate(specs)), 1):
        components[ACTIVITY_NAMES[kind]][c] = j
        set_fields(jobs[j], machine=components["machine"][c], component=c, kind=kind)
        if spec.wear and (job := getattr(spec, key)):
            set_fields(jobs[j], offered=True, cost=job.cost)
            _fill_distribution(jobs[j]["time"], job.time, quantum)
    return jobs


def _fill_distribution(record: Any, spec: Distribution, unit: float) -> None:
    kind, mean, cv = kinds.DISTRIBUTIONS.index(spec.dist), spec.expected, spec.cv or 0.0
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
    from scipy.optimize import brentq  # slow to import, and seldom needed

    def excess(inverse: float) -> float:
        return math.lgamma(1 + 2 * inverse) - 2 * math.lgamma(1 + inverse) - math.log1p(cv**2)

    return 1 / brentq(excess, 0, 100)
