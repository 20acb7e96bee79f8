"""Turn a line's spec into the arrays that the dynamics read."""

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
"""The least number of quanta in a cycle. There are fewer than ten times as many."""
CYCLES_PER_REVIEW = 4
"""The shortest review interval, in cycles, of a line that states none."""
NO_LIMIT = 2**62
"""A count that is never reached, such as the pallets of a line that does not limit them."""


def arrays_of(line: Line, plans: Array) -> kinds.LineArrays:
    """Return the line's arrays, given the plans found for it or for a line with its tasks.

    Their times are in quanta, each about a millionth of a cycle.
    """
    graphs = [graph_of(line, model) for model in line.models]
    homes = plans[HOME, NORMAL, 0]
    mixes = _mix_shares(line)
    usual_mix = mean_mix(mixes)
    model_loads = [
        np.bincount(home[: len(graph.times)], graph.times, len(line.stations))
        for graph, home in zip(graphs, homes, strict=True)
    ]
    loads = usual_mix @ model_loads
    machine_counts = np.array([station.machines for station in line.stations])
    home_cycle = (loads / machine_counts).max()
    quantum = _quantum(line, graphs, home_cycle)

    stations, buffers, machines, components, jobs, stops = equipment_of(line, quantum)
    stations["home_load"] = (loads / quantum).round()
    models = blank(kinds.ModelParameters, len(graphs))
    models["value"] = [for_model(line.part_value, model) or 0.0 for model in line.models]
    models["tasks"] = [len(graph.times) for graph in graphs]
    tasks, links = _task_records(graphs, homes, line.reassignment.away_factor, quantum)

    review_interval = line.review_interval or CYCLES_PER_REVIEW * home_cycle
    base_cycles = [
        (usual_mix @ plan_loads(tasks, plan, len(stations)) / machine_counts).max()
        for plan in plans[:, NORMAL, 0]
    ]
    parameters = blank(kinds.LineParameters, 1).view(np.recarray)[0]
    set_fields(
        parameters,
        quantum=quantum,
        cycle=(stations["home_load"] / machine_counts).max().round(),
        best_cycle=min(base_cycles).round(),
        work=stations["home_load"].sum(),
        value=usual_mix @ models["value"],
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
    _fill_orders_and_calendar(parameters, line.release or Release(), segments)
    last_chance = _last_chance(graphs, stations["branch"], tasks.shape[1])
    mix_cycles = (mixes @ model_loads / machine_counts).max(axis=1)
    yields = _relative_yields(mixes @ models["value"] / mix_cycles)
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
        offered=_offered_variants(plans),
    )
    if not line.review_interval:
        parameters["review_interval"] = max(parameters["review_interval"], review_for_lives(arrays))
    return arrays


def can_reassign(line: kinds.LineArrays) -> bool:
    """Return whether any task may go to more than one station."""
    return bool(line.parameters.can_reassign)


def digest_of(line: kinds.LineArrays) -> str:
    """Return a hash of everything that affects how the line runs."""
    # Field by field, since the padding of a copied record holds anything.
    fields = named_fields({name: np.asarray(array) for name, array in line._asdict().items()})
    return hashlib.sha256(b"".join(field.tobytes() for field in fields.values())).hexdigest()


def _fill_orders_and_calendar(parameters: Any, release: Release, segments: Array) -> None:
    """Set the line's parameters that follow from its release of orders and its calendar."""
    fill_distribution(parameters["order_gap"], release.every or NO_TIME, parameters["quantum"])
    open_pace = max(parameters["cycle"], parameters["order_gap"]["mean"])
    set_fields(
        parameters,
        crews=segments["crews"].max(),
        period=segments["length"].sum(),
        backlog=release.backlog,
        pallets=release.pallets or NO_LIMIT,
        pace=open_pace / time_share(segments, "open"),
    )


def _offered_variants(plans: Array) -> Array:
    """Return which plans are on offer, as [bases, variants, stations].

    A base is home or the best balance, and a variant covers or relieves one station. A variant is
    offered if it differs from those before it. A cover must also empty its station.
    """
    offered = np.zeros(plans.shape[:3], bool)
    stations = np.arange(plans.shape[2])[:, None, None]
    for number, variant in VARIANTS.items():
        is_new = (plans[:, :number] != plans[:, number, None]).any(axis=(-1, -2)).all(axis=1)
        empties = (plans[:, number] != stations).all(axis=(-1, -2))
        offered[:, number] = is_new & (empties | (not variant.empties))
    return offered


def plan_loads(tasks: Array, plan: Array, stations: int) -> Array:
    """Return the work that a plan gives to each station, as [models, stations]."""
    times = np.where(plan == tasks["home"], tasks["time"], tasks["away_time"])
    places = plan.clip(0)  # a model with fewer tasks is padded with station -1 and no time
    return np.array([np.bincount(*model, stations) for model in zip(places, times, strict=True)])


def _mix_shares(line: Line) -> Array:
    """Return the models' shares as [mixes, models]: the line's own mix, and then its campaigns'.

    A campaign is a period of random length with a mix of its own.
    """
    mixes = [line.models, *(line.campaigns.mixes if line.campaigns else ())]
    weights = np.array([[mix.get(model, 0.0) for model in line.models] for mix in mixes])
    return weights / weights.sum(axis=1, keepdims=True)


def mean_mix(mixes: Array) -> Array:
    """Return each model's share of all parts: the mean of any campaigns, or else the line's mix."""
    return mixes[1:].mean(axis=0) if len(mixes) > 1 else mixes[0]


def _relative_yields(yields: Array) -> Array:
    """Return how far each mix's value per time lies above the mean of the campaigns' mixes.

    The unit is the largest such difference. Entry 0 is the line's own mix, which is no campaign.
    """
    excess = yields - yields[1:].mean() if len(yields) > 1 else 0 * yields
    excess = excess / (yields.max() or 1)
    return excess.round(9) / (abs(excess).max().round(9) or 1)


def _quantum(line: Line, graphs: list[TaskGraph], cycle: float) -> float:
    """Return a time of about a millionth of a cycle that divides all fixed times, if one does."""
    task_times = {time for graph in graphs for time in graph.times}
    fixed = task_times | {line.review_interval or 0, line.reassignment.time}
    distributions = [line.release.every] if line.release and line.release.every else []
    for station in line.stations:
        for stop in station.stops:
            distributions += [stop.mtbf, stop.mttr]
        distributions += [step.time for step in (station.access, station.rework) if step]
        if station.setup:
            fixed |= {station.setup_time(*pair) for pair in product(line.models, repeat=2)}
        for spec in station.fitted:
            if spec.wear and spec.wear.tick:
                fixed.add(spec.wear.tick)
            jobs = (spec.preventive, spec.corrective, spec.overhaul, spec.inspection)
            distributions += [job.time for job in jobs if job]
    fixed |= {time.expected for time in distributions if time.dist == "constant"}
    if any(time.dist in ("integers", "geometric") for time in distributions):
        fixed.add(1)
    if line.calendar:
        fixed.add(conversion("min", line.time_unit))

    longest = max(task_times)
    ratios = [Fraction(time / longest).limit_denominator(10**6) for time in fixed]
    denominator = math.lcm(*(ratio.denominator for ratio in ratios))
    divisor = longest / denominator if denominator <= QUANTA_PER_CYCLE else longest
    decimals = math.ceil(math.log10(QUANTA_PER_CYCLE * divisor / cycle) - 1e-9)
    return divisor / 10**decimals


def _task_records(
    graphs: list[TaskGraph], homes: Array, away_factor: float, quantum: float
) -> tuple[Any, Any]:
    """Return the tasks' records, as [models, tasks], and the `links` into which they point."""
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
    """Return the work of the tasks at home in each station or upstream, as [models, stations]."""
    work = np.array([np.bincount(row["home"], row["time"], len(stations)) for row in tasks])
    for s, next_station in enumerate(stations["next"][:-1]):
        work[:, next_station] += work[:, s]
    return work


def _last_chance(graphs: list[TaskGraph], branches: Array, most_tasks: int) -> Array:
    """Return the tasks of each station's branch that no later station may do.

    They are sets of bits, as [models, stations, words].
    """
    words = math.ceil(most_tasks / kinds.WORD)
    sets = np.zeros((len(graphs), len(branches), words), np.int64)
    for m, graph in enumerate(graphs):
        for t, last in enumerate(graph.last):
            word, bit = divmod(t, kinds.WORD)
            on_branch = branches[last:] == branches[last]
            sets[m, last:, word] |= on_branch << bit
    return sets
