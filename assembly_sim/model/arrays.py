"""From a line's spec to the arrays that the dynamics read."""

import hashlib
import math
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from assembly_sim.model import parameters as kinds
from assembly_sim.model.equipment import equipment_of, fill_distribution, setups_of, spares_of
from assembly_sim.model.graph import TaskGraph, for_model, graph_of
from assembly_sim.model.plant_spec import Release
from assembly_sim.model.practice import practice_of
from assembly_sim.model.records import Array, blank, named_fields, set_fields
from assembly_sim.model.segments import segments_of
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import review_for_lives, time_share
from assembly_sim.model.units import conversion
from assembly_sim.model.values import NO_TIME
from assembly_sim.model.variants import BALANCE, HOME, NORMAL, VARIANTS

QUANTA_PER_CYCLE = 1_000_000
"""At least; and fewer than ten times as many."""
CYCLES_PER_REVIEW = 4
NO_LIMIT = 2**62


def arrays_of(line: Line, plans: Array) -> kinds.LineArrays:
    """The line's arrays, on the plans found for it or for a line with the same tasks."""
    graphs = [graph_of(line, model) for model in line.models]
    homes = plans[HOME, NORMAL, 0]
    mixes = _mixes(line)
    mean_mix = mixes[1:].mean(axis=0) if line.campaigns else mixes[0]
    model_loads = [
        np.bincount(home[: len(graph.times)], graph.times, len(line.stations))
        for graph, home in zip(graphs, homes, strict=True)
    ]
    loads = mean_mix @ model_loads
    counts = np.array([station.machines for station in line.stations])
    quantum = _quantum(line, graphs, (loads / counts).max())

    stations, buffers, machines, components, jobs, stops = equipment_of(line, quantum)
    stations["home_load"] = (loads / quantum).round()
    models = blank(kinds.ModelParameters, len(graphs))
    models["value"] = [for_model(line.part_value, model) or 0.0 for model in line.models]
    models["tasks"] = [len(graph.times) for graph in graphs]
    tasks, links = _tasks(graphs, homes, line.reassignment.away_factor, quantum)

    review_interval = line.review_interval or CYCLES_PER_REVIEW * (loads / counts).max()
    parameters = blank(kinds.LineParameters, 1).view(np.recarray)[0]
    set_fields(
        parameters,
        quantum=quantum,
        cycle=(stations["home_load"] / counts).max().round(),
        best_cycle=min(
            (mean_mix @ _loads(tasks, plan, len(stations)) / counts).max()
            for plan in plans[:, NORMAL, 0]
        ).round(),
        work=stations["home_load"].sum(),
        value=mean_mix @ models["value"],
        review_interval=max(1, round(review_interval / quantum)),
        campaign_length=line.campaigns.mean_length / quantum if line.campaigns else 0,
        move_cost=line.reassignment.cost,
        changeover=round(line.reassignment.time / quantum),
        hold=round(line.reassignment.hold / quantum),
        batch=line.batch,
        lot=1,
        scrap_interrupted=line.interrupted_part == "scrap",
        can_reassign=(tasks["first"] < tasks["last"]).any(),
        has_joins=stations["branch"].any(),
        has_rework=stations["reworks"].any(),
        has_balance=(plans[BALANCE, NORMAL, 0] != homes).any(),
        has_overhaul=jobs["offered"][components["overhaul"]].any(),
        has_inspection=jobs["offered"][components["inspection"]].any(),
        has_hidden=components["hidden"].any(),
    )
    segments = segments_of(line, conversion("min", line.time_unit) / quantum)
    _fill_running(parameters, line.release or Release(), segments)
    last_chance = _last_chance(graphs, stations["branch"], tasks.shape[1])
    yields = _relative(mixes @ models["value"] / (mixes @ model_loads / counts).max(axis=1))
    arrays = kinds.LineArrays(
        parameters=parameters,
        stations=stations,
        buffers=buffers,
        machines=machines,
        components=components,
        jobs=jobs,
        stops=stops,
        segments=segments,
        practice=practice_of(line, components, quantum),
        spares=spares_of(line, components, quantum),
        models=models,
        mixes=mixes,
        mix_yields=yields,
        tasks=tasks,
        links=links,
        setups=setups_of(line, quantum),
        work_by=_work_by(tasks, stations),
        last_chance=last_chance,
        plans=plans,
        offered=_offered(plans),
    )
    if not line.review_interval:
        parameters["review_interval"] = max(parameters["review_interval"], review_for_lives(arrays))
    return arrays


def can_reassign(line: kinds.LineArrays) -> bool:
    """Whether any task may go to more than one station."""
    return bool(line.parameters.can_reassign)


def digest_of(line: kinds.LineArrays) -> str:
    """A hash of everything that affects how the line runs."""
    # Field by field, since the padding of a copied record holds anything.
    fields = named_fields({name: np.asarray(array) for name, array in line._asdict().items()})
    return hashlib.sha256(b"".join(field.tobytes() for field in fields.values())).hexdigest()


def _fill_running(parameters: Any, release: Release, segments: Array) -> None:
    """The figures of the orders and the calendar."""
    fill_distribution(parameters["order_gap"], release.every or NO_TIME, parameters["quantum"])
    set_fields(
        parameters,
        crews=segments["crews"].max(),
        period=segments["length"].sum(),
        backlog=release.backlog,
        pallets=release.pallets or NO_LIMIT,
        pace=max(parameters["cycle"], parameters["order_gap"]["mean"])
        / time_share(segments, "open"),
    )


def _offered(plans: Array) -> Array:
    """A variant is offered if it differs from those before it and, as a cover, does empty."""
    offered = np.zeros(plans.shape[:3], bool)
    own = np.arange(plans.shape[2])[:, None, None]
    for number, variant in VARIANTS.items():
        new = (plans[:, :number] != plans[:, number, None]).any(axis=(-1, -2)).all(axis=1)
        empties = (plans[:, number] != own).all(axis=(-1, -2))
        offered[:, number] = new & (empties | (not variant.empties))
    return offered


def _loads(tasks: Array, plan: Array, stations: int) -> Array:
    """[M, S] under a plan."""
    times = np.where(plan == tasks["home"], tasks["time"], tasks["away_time"])
    places = plan.clip(0)  # a model with fewer tasks is padded with station -1 and no time
    return np.array([np.bincount(*model, stations) for model in zip(places, times, strict=True)])


def _mixes(line: Line) -> Array:
    mixes = [line.models, *(line.campaigns.mixes if line.campaigns else ())]
    weights = np.array([[mix.get(model, 0.0) for model in line.models] for mix in mixes])
    return weights / weights.sum(axis=1, keepdims=True)


def _relative(yields: Array) -> Array:
    """Against the mean of the campaigns' mixes, in units of the largest difference."""
    excess = (yields - yields[1:].mean() if len(yields) > 1 else 0 * yields) / (yields.max() or 1)
    return excess.round(9) / (abs(excess).max().round(9) or 1)


def _quantum(line: Line, graphs: list[TaskGraph], cycle: float) -> float:
    """A time of about a millionth of a cycle that divides the line's fixed times, if one does."""
    fixed = {time for graph in graphs for time in graph.times}
    fixed |= {line.review_interval or 0, line.reassignment.time}
    times = [line.release.every] if line.release and line.release.every else []
    for station in line.stations:
        times += [time for stop in station.stops for time in (stop.mtbf, stop.mttr)]
        times += [station.access.time] if station.access else []
        times += [station.rework.time] if station.rework else []
        fixed |= {
            station.setup_time(*pair) for pair in product(line.models, repeat=2) if station.setup
        }
        for one in station.fitted:
            fixed.add((one.wear and one.wear.tick) or 0)
            times += [
                job.time
                for job in (one.preventive, one.corrective, one.overhaul, one.inspection)
                if job
            ]
    fixed |= {time.expected for time in times if time.dist == "constant"}
    fixed |= {1 for time in times if time.dist in ("integers", "geometric")}
    fixed |= {conversion("min", line.time_unit)} if line.calendar else set()
    longest = max(time for graph in graphs for time in graph.times)
    parts = math.lcm(*(Fraction(t / longest).limit_denominator(10**6).denominator for t in fixed))
    grain = longest / parts if parts <= QUANTA_PER_CYCLE else longest
    return grain / 10 ** math.ceil(math.log10(QUANTA_PER_CYCLE * grain / cycle) - 1e-9)


def _tasks(
    graphs: list[TaskGraph], homes: Array, away_factor: float, quantum: float
) -> tuple[Any, Any]:
    tasks = blank(kinds.TaskParameters, *homes.shape)
    links: list[int] = []
    for m, graph in enumerate(graphs):
        for t, (time, linked) in enumerate(zip(graph.times, graph.neighbours(), strict=True)):
            set_fields(
                tasks[m, t],
                time=round(time / quantum),
                away_time=round(time * away_factor / quantum),
                home=homes[m, t],
                first=graph.first[t],
                last=graph.last[t],
                links_from=len(links),
                links_to=len(links) + len(linked),
            )
            links += linked
    return tasks, np.array(links, np.int64)


def _work_by(tasks: Array, stations: Array) -> Array:
    work = np.array([np.bincount(row["home"], row["time"], len(stations)) for row in tasks])
    for s, after in enumerate(stations["next"][:-1]):
        work[:, after] += work[:, s]
    return work


def _last_chance(graphs: list[TaskGraph], branches: Array, longest: int) -> Array:
    sets = np.zeros((len(graphs), len(branches), -(-longest // kinds.WORD)), np.int64)
    for m, graph in enumerate(graphs):
        for t, last in enumerate(graph.last):
            own = branches[last:] == branches[last]
            sets[m, last:, t // kinds.WORD] |= own << t % kinds.WORD
    return sets
