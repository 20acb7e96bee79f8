"""What must hold on any line under any legal actions."""

from collections import defaultdict
from itertools import groupby

import numpy as np
import pytest
from references import mean_and_error, simulate
from simulation import generated_arrays, generated_line, keys, play

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.kpis import kpis, with_intervals
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.model.activities import CLOSED, INSPECTION, REPAIR, WORKING, has_crew, is_down
from assembly_sim.model.graph import for_model, graph_of
from assembly_sim.model.parameters import NEVER, WORD
from assembly_sim.model.records import named_fields
from assembly_sim.policies.features.versions import DETAILED_FEATURES
from assembly_sim.policies.features.views import JobView, MoveView, PlanView, ShortlistView
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.dynamics.snapshots import by_name
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.simpy_engine import SimPyEngine
from assembly_sim.training.sizing import features_for

SEEDS = range(100, 115)
WITH_SEVERAL_MACHINES = (*SEEDS, *(seed for seed in range(1020, 1040) if seed % 5 != 3))


def played(line, decisions=300, count=4):
    engine = make_engine("fast", line, count)
    engine.reset(keys(count))
    for _ in play(engine, decisions):
        pass
    return engine


@pytest.mark.parametrize("seed", WITH_SEVERAL_MACHINES)
def test_parts_time_crews_orders_and_spares_are_conserved(seed):
    line = generated_arrays(seed)
    engine = played(line)
    engine.update_ledgers()
    state = engine.snapshot()
    ledger, machines = state.floor["ledger"], state.machines
    inside = state.buffers["parts"].sum(axis=1) + (machines["part"] >= 0).sum(axis=1)
    left = ledger["good"] + ledger["spoiled"] + machines["ledger"]["lost"].sum(axis=1)
    assert np.array_equal(ledger["launched"], left + inside) and left.all()
    assert np.array_equal(state.floor["in_process"], inside)
    assert (state.buffers["parts"] <= line.buffers["places"]).all()
    assert (machines["ledger"]["time_in"].sum(axis=2) == state.floor["now"][:, None]).all()
    busy = (machines["job_due"] < NEVER).sum(axis=1)
    assert (machines["job_due"] < NEVER)[has_crew(machines["activity"])].all()
    assert (
        busy + state.floor["free_crews"] == line.segments["crews"][state.floor["segment"]]
    ).all()
    assert (state.floor["free_crews"] >= 0).all()
    if line.parameters.order_gap["mean"]:
        waiting = ledger["orders"] - ledger["launched"] - ledger["lost_orders"]
        assert np.array_equal(waiting, state.floor["orders"])
        assert (waiting <= line.parameters.backlog + 1).all()  # one may have come at this instant
    assert (inside <= line.parameters.pallets).all()
    for k, figures in enumerate(line.spares):
        spare, places = state.spares[:, k], slice(figures["first_order"], figures["end_order"])
        coming = (state.deliveries["due"][:, places] < NEVER).sum(axis=1)
        assert (spare["on_hand"] + coming - spare["wanted"] == figures["stock"]).all()
        assert np.array_equal(spare["ledger"]["ordered"], spare["ledger"]["used"] + spare["wanted"])
        theirs = line.jobs["component"] == np.flatnonzero(line.components["spare"] == k)[:, None]
        mending = theirs.any(axis=0) & line.jobs["offered"] & (line.jobs["kind"] != INSPECTION)
        assert np.array_equal(spare["ledger"]["used"], state.jobs["ledger"]["started"] @ mending)
        assert (spare["on_hand"] >= 0).all()


@pytest.mark.parametrize("seed", [seed for seed in range(1030, 1042) if seed % 3])
def test_nothing_is_made_while_closed_and_no_job_goes_on_without_a_crew(seed):
    line, events = generated_arrays(seed), []
    engine = SimPyEngine(line, 1, events.append)
    engine.reset(keys(1))
    list(play(engine, 300))
    segment, doing, closings = 0, {}, 0
    for _, instant in groupby(events, lambda event: event.time):
        for event in instant:
            segment = event.value if event.kind == "calendar" else segment
            doing |= {event.place: event.value} if event.kind == "activity" else {}
            assert event.kind != "operation" or line.segments["open"][segment]
        activities = np.array(list(doing.values()))
        assert has_crew(activities).sum() <= line.segments["crews"][segment]
        if not line.segments["open"][segment]:
            closings += 1
            assert (is_down(activities) | (activities == CLOSED)).all()
    assert closings


def test_the_generated_lines_use_every_key_of_a_plant():
    lines = [generated_line(seed) for seed in range(1000, 1015)]
    stated = str([line.model_dump(exclude_defaults=True, by_alias=True) for line in lines])
    for key in (
        *("machines", "components", "access", "stops", "yield", "hold", "release"),
        *("calendar", "practice", "measured", "spares", "sensor", "inspection"),
    ):
        assert f"'{key}':" in stated
    assert "'life': (" in stated


@pytest.mark.parametrize("seed", SEEDS)
def test_every_finished_part_had_each_task_once_in_order_at_an_eligible_station(seed):
    spec = generated_line(seed)
    line, names = generated_arrays(seed), [station.name for station in spec.stations]
    models = list(spec.models)
    tasks = [graph_of(spec, model).names for model in models]
    visits, finished = defaultdict(dict), []

    def hear(event):
        state = engine.replications[0].state if engine.replications else None
        if event.kind == "operation":
            done, visited = state.done[event.value], visits[event.value]
            had = {n for t, n in enumerate(tasks[event.other]) if done[t // WORD] >> t % WORD & 1}
            new = had - visited.keys()
            time = sum(
                for_model(task.time, models[event.other]) for task in spec.tasks if task.name in new
            )
            charged = state.machines[event.place].ideal_time * line.parameters.quantum
            assert had >= visited.keys() and charged == pytest.approx(time, abs=1e-4)
            visited |= dict.fromkeys(new, event.station(line))
        elif event.kind == "leave":
            visited = visits.pop(event.value)
            if event.other >= 0:
                finished.append((models[state.parts[event.value].model], visited))

    engine = SimPyEngine(line, 1, hear)
    engine.reset(keys(1))
    list(play(engine, 250))
    assert finished
    for model, where in finished:
        assert where.keys() == {task.name for task in spec.tasks if model in task.time}
        earliest = {}
        for task in spec.tasks:
            earliest[task.name] = max((earliest[name] for name in task.after), default=0)
            if task.name in where:
                first, last = map(names.index, task.eligible or (names[0], names[-1]))
                assert max(first, earliest[task.name]) <= where[task.name] <= last
                earliest[task.name] = where[task.name]


@pytest.mark.parametrize("seed", WITH_SEVERAL_MACHINES)
def test_no_sequence_of_plans_deadlocks_the_line(seed):
    """Whatever plan and parts random play has left, every part in the line gets out."""
    line = generated_arrays(seed)
    engine, jobs = played(line, 100 + seed % 200, count=16), JobView(line, 1)
    start = engine.snapshot().floor
    for _ in range(600):
        engine.maintain(repairs(engine, jobs))
        engine.advance(np.zeros(engine.count, int))
    state = engine.snapshot()
    for i, now in enumerate(start["now"]):
        inside, buffers = state.machines[i]["part"], state.buffers[i]
        held = [*inside[inside >= 0], *buffers["head"][buffers["parts"] > 0]]
        assert (state.parts[i, held]["launched"] > now).all()


def repairs(engine, jobs):
    """Of the oldest failure, where a crew may not wait."""
    sight, since = jobs.look(engine), engine.batch.machines["since"]
    machines, kinds = (engine.line.jobs[field][sight.meanings] for field in ("machine", "kind"))
    waited = -np.take_along_axis(since, machines, axis=1)
    oldest = np.where(sight.legal & (kinds == REPAIR), waited, -np.inf).argmax(axis=1)
    return sight.actions(oldest)


@pytest.mark.parametrize("source", [101, 103, 104, 1001, 1008, "pumps"])
def test_the_observation_reveals_no_drawn_time_or_hidden_life(source):
    line = planned_arrays(builtin_line(source)) if source == "pumps" else generated_arrays(source)
    engine, rng = played(line, 70, count=32), np.random.default_rng(0)
    views = [
        view(line, features_for(line, DETAILED_FEATURES))
        for view in (JobView, PlanView, MoveView, ShortlistView)
    ]
    views.append(views[0].textbook(line))
    seen, state = [view.look(engine) for view in views], engine.snapshot()
    known, fields = named_fields(engine.known()._asdict()), by_name(state)
    longer = rng.integers(1, 10**6, state.machines.shape)
    assert (state.machines["work_due"] < NEVER).any() and (state.machines["job_due"] < NEVER).any()
    state.machines["work_due"] += longer * (state.machines["activity"] == WORKING)
    for name, array in fields.items():
        if name.endswith(("belief_at", "read_at", "looked_at", "sense_at")):
            continue  # the plant knows when it reads
        if name.endswith(("work_time", "work_left", "job_due", "job_left", "wear_due", "_alarm")):
            array += longer
        elif name.endswith(
            (".position", "_control", "campaign_due", "_at", ".at", "life", "order_due", ".due")
        ):
            array += 12345
        elif name in ("machines.spoiling", "parts.spoiled"):
            array ^= True
    engine.restore(state)
    np.testing.assert_equal(named_fields(engine.known()._asdict()), known)
    for view, sight in zip(views, seen, strict=True):
        again = view.look(engine)
        assert np.array_equal(sight.rows, again.rows) and np.array_equal(sight.legal, again.legal)


@pytest.fixture(scope="module")
def pumps_sample():
    covers = ("cover",) * 4
    rule = Rule((3, 2, 3, 4), overhaul_after=(2,) * 4, cover_repairs=covers, cover_services=covers)
    return rule, simulate(builtin_line("pumps"), rule, 200, 2000, 10_000)


def test_luck_has_mean_zero(pumps_sample):
    controls = pumps_sample[1].controls
    errors = controls.std(axis=0) / np.sqrt(len(controls))
    assert (abs(controls.mean(axis=0)) <= 4 * errors).all() and errors.any(axis=0).all()


def test_kpis_add_up_and_obey_littles_law(pumps_sample):
    spec = builtin_line("pumps")
    line = with_intervals(kpis(spec, planned_arrays(spec), pumps_sample[1]))

    def mean(group):
        return {name: figure.get("mean") for name, figure in group.items()}

    figures = mean(line)
    leaving = figures["throughput"] + figures["scrap_rate"]
    assert figures["work_in_process"] == pytest.approx(leaving * figures["lead_time"], rel=1e-3)
    assert sum(mean(line["profit"]).values()) == pytest.approx(figures["profit_rate"])
    for part in (line, *line["stations"].values()):
        oee = mean(part["oee"])
        assert sum(mean(part["time"]).values()) == pytest.approx(1)
        assert oee["availability"] * oee["performance"] * oee["quality"] == pytest.approx(
            oee["oee"]
        )
        assert oee["oee"] + sum(v for name, v in oee.items() if "loss" in name) == pytest.approx(1)
    assert all(mean(line["time"])[name] for name in ("starved", "blocked", "service", "repair"))


TIMES = {
    "time",
    "life",
    "scale",
    "tick",
    "mean",
    "low",
    "high",
    "mode",
    "mean_length",
    "review_interval",
}


def restated(value, factor, is_time=False):
    if isinstance(value, list):
        return [restated(item, factor) for item in value]
    if not isinstance(value, dict):
        return value * factor if is_time and not isinstance(value, str) else value
    changed = {
        key: restated(item, factor, key in TIMES or (is_time and "dist" not in value))
        for key, item in value.items()
        if key != "task_time"
    }
    return value | changed | ({"shock": value["shock"] / factor} if "shock" in value else {})


@pytest.mark.parametrize(
    "name, factor", [("gearmotor", 60), ("flow_uneven", 1 / 60), ("markov3", 60)]
)
def test_a_line_restated_in_another_unit_gives_the_same_results(name, factor):
    spec = builtin_line(name)
    other = parse_line(restated(spec.model_dump(mode="json", exclude_none=True), factor))
    count = len(spec.stations)
    rule = Rule((3,) * count, cover_repairs=("cover",) * count)
    one, two = (
        simulate(spec, rule, 10, 100, 5000),
        simulate(other, rule, 10, 100 * factor, 5000 * factor),
    )
    assert np.array_equal(one.line["good"], two.line["good"])
    assert mean_and_error(one.profit) == pytest.approx(mean_and_error(two.profit))
