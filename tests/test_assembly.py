"""Feeders and joins, rework, batches and set-ups, and stops on the open clock."""

import numpy as np
import pytest
from references import REFERENCE, mean_and_error, reference_rows, simulate
from simulation import generated_arrays, keys, play

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.kpis import kpis, with_intervals
from assembly_sim.evaluation.tracing import record_events, trace_rows
from assembly_sim.io.lines.line_file import builtin_line, load_line, parse_line
from assembly_sim.model.activities import SERVICE, SETUP, STOPPED
from assembly_sim.model.topology import Tree, tree_of
from assembly_sim.model.variants import EMPTYING
from assembly_sim.policies.exact.iteration import solve
from assembly_sim.policies.prices.market import station_rates
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_family
from assembly_sim.reports.pages.diagram import diagram_of
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import roll_out
from assembly_sim.support.errors import InputError

TREES = [seed for seed in range(2020, 2045) if seed % 5 != 3]
FORK = [{"name": "A", "feeds": "J"}, {"name": "F1"}, {"name": "F2"}, {"name": "J"}, {"name": "Z"}]
WEARING = {
    "wear": {"levels": 6, "life": 600},
    "preventive": {"time": 10, "cost": 1},
    "corrective": {"time": 60, "cost": 30},
}


def fork(**keys):
    return {"stations": FORK, "station_defaults": {"time": 1}} | keys


def fork_with(*tasks):
    usual = [{"name": f"at {one['name']}", "time": 1, "station": one["name"]} for one in FORK]
    return {"stations": FORK, "tasks": [*usual, *({"name": "x", "time": 1} | t for t in tasks)]}


def sample_of(line, horizon, count=1, rule=None, engine="fast"):
    policy = RulePolicy(line, rule or Rule())
    return roll_out(make_engine(engine, line, count), policy, keys(count), horizon / 20, horizon)


@pytest.mark.parametrize(("engine", "horizon"), [("fast", 40_000), ("simpy", 500)])
@pytest.mark.parametrize("row", reference_rows("flow/answers.csv"), ids=lambda row: row["line"])
def test_throughput_is_the_exact_one(row, engine, horizon):
    line = planned_arrays(load_line(REFERENCE / "flow" / row["line"]))
    mean, error = mean_and_error(sample_of(line, horizon, 12, engine=engine).line["good"] / horizon)
    assert abs(mean - float(row["value"])) < 4 * error


@pytest.mark.parametrize("seed", TREES)
def test_no_part_is_lost_or_made_and_no_line_deadlocks(seed):
    line = generated_arrays(seed)
    engine = make_engine("fast", line, 6)
    engine.reset(keys(6))
    list(play(engine, 150))
    state = engine.snapshot()
    ledger, machines = state.floor["ledger"], state.machines["ledger"]
    inside = state.buffers["parts"] + np.add.reduceat(
        1 * (state.machines["part"] >= 0), line.stations["first_machine"], axis=1
    )
    gone = np.add.reduceat(
        machines["lost"] + machines["rejected"], line.stations["first_machine"], axis=1
    )
    main = line.stations["branch"] == 0
    rejected = machines["rejected"][:, main[line.machines["station"]]].sum(axis=1)
    at_exit = ledger["good"] + ledger["spoiled"] - rejected
    assert (ledger["launched"] == at_exit + (inside + gone)[:, main].sum(axis=1)).all()
    assert (ledger["fed"] == ledger["joined"] + (inside + gone)[:, ~main].sum(axis=1)).all()
    assert (state.floor["in_process"] == inside[:, main].sum(axis=1)).all()

    def has_emptied_after(cycles):
        engine.stop_at(
            (state.floor["now"] + cycles * line.parameters.pace) * line.parameters.quantum
        )
        RulePolicy(line, Rule()).run(engine)
        launched = engine.snapshot().floor["ledger"]["launched"] - ledger["launched"]
        return (launched > inside.sum(axis=1) + 2).all()

    assert has_emptied_after(3000) or has_emptied_after(15_000)  # some are down most of the time


def test_a_joined_part_is_spoiled_if_any_input_was_and_earns_once():
    stations = [FORK[0] | {"yield": 0.9}, FORK[1] | {"yield": 0.8}, *FORK[2:]]
    sample = simulate(parse_line(fork(stations=stations, part_value=5)), Rule(), 8, 50, 20_000)
    assert sample.profit_rate.mean() == pytest.approx(5 * 0.9 * 0.8, rel=0.01)


def test_pallets_and_orders_belong_to_the_main_line():
    line = planned_arrays(parse_line(fork(release={"pallets": 1})))
    assert sample_of(line, 3000).line["good"] == 1000  # A, J and Z in turn, while F works ahead
    line = planned_arrays(parse_line(fork(release={"every": 4})))
    assert sample_of(line, 4000).line["good"] == 1000


def test_rework_is_paid_for_and_counted():
    rework = {"time": 2, "cost": 3, "success": 0.75}
    spec = parse_line({"stations": [{"time": 1, "yield": 0.8}, {"time": 0.1, "rework": rework}]})
    line = planned_arrays(spec)
    found = with_intervals(kpis(spec, line, sample_of(line, 20_000, 8)))
    reworks, rejects = (found[name]["mean"] for name in ("rework_rate", "reject_rate"))
    assert reworks / (found["throughput"]["mean"] + rejects) == pytest.approx(0.2, rel=0.02)
    assert rejects == pytest.approx(reworks / 4, rel=0.04) == found["scrap_rate"]["mean"]
    assert found["profit"]["rework"]["mean"] == pytest.approx(-3 * reworks)
    total = sum(one["mean"] for one in found["profit"].values())
    assert total == pytest.approx(found["profit_rate"]["mean"])


def test_a_setup_depends_on_both_models_and_causes_no_wear():
    station = {"time": 1, "setup": {"x": {"y": 8}, "y": {"x": 2}}} | WEARING
    spec = parse_line({"models": {"x": 1, "y": 1}, "batch": 10, "stations": [station]})
    sample = simulate(spec, Rule(), 40, 0, 60_000)
    quantum, machine = planned_arrays(spec).parameters.quantum, sample.machines
    assert machine["time_in"][..., SETUP].sum() * quantum / machine["setups"].sum() == (
        pytest.approx(5, rel=0.001)
    )
    parts_a_failure = machine["operations"].sum() / sample.components["failures"].sum()
    assert parts_a_failure == pytest.approx(600, rel=0.03)


@pytest.mark.parametrize(("service", "lost"), [(6, 0), (13, 3)])
def test_a_job_runs_beside_a_setup(service, lost):
    def first_parts(serviced):
        station = {"time": 1, "setup": 10} | WEARING | {"preventive": {"time": service}}
        station["wear"] = {"model": "weibull", "shape": 50, "scale": 1e4}
        spec = parse_line({"models": {"x": 1, "y": 1}, "batch": 5, "stations": [station]})
        line = planned_arrays(spec)
        engine = make_engine("fast", line, 1)
        engine.reset(keys(1))
        while engine.batch.machines["activity"][0, 0] != SETUP:
            engine.advance(np.array([0]))
        start = engine.batch.floor[0].copy()
        engine.maintain(np.array([line.components["service"][0] * serviced]))
        engine.stop_at(start["now"] * line.parameters.quantum + 0.5)
        engine.advance(np.array([0]))
        while engine.batch.floor["ledger"]["good"][0] == start["ledger"]["good"]:
            engine.stop_at((engine.batch.floor["now"][0] * line.parameters.quantum) + 0.5)
            RulePolicy(line, Rule()).run(engine)
        return (engine.batch.floor["now"][0] - start["now"]) * line.parameters.quantum

    assert first_parts(True) - first_parts(False) == pytest.approx(lost, abs=0.6)


def test_an_open_clock_runs_while_idle_and_not_while_closed():
    stop = {"availability": 0.75, "mttr": 10, "clock": "open"}
    data = {"stations": [{"time": 1, "stops": [stop]}], "release": {"every": 50}}
    line = planned_arrays(parse_line(data | {"calendar": {"shifts": ["Mon-Fri 06:00-14:00"]}}))
    sample = sample_of(line, 100 * 10_080, 4)
    stopped = sample.machines["time_in"][:, 0, STOPPED] / sample.line["open_time"]
    assert stopped.mean() == pytest.approx(0.25, rel=0.02)


def started_in(line, rule, state):
    """The share of services that begin in a state, and the share of time that it lasts."""
    engine, policy, begun, spent = make_engine("fast", line, 64), RulePolicy(line, rule), [], []
    engine.reset(keys(64))
    for _ in range(1500):
        known, jobs = engine.known(), policy.jobs(engine)
        begun += state(known)[line.jobs["kind"][jobs] == SERVICE].tolist()
        spent.append(state(known).mean())
        engine.maintain(jobs)
        engine.advance(policy.plans(engine))
    return np.mean(begun), np.mean(spent)


def test_the_prices_find_setups():
    station = {"time": 1, "setup": 10} | WEARING
    spec = parse_line({"models": {"x": 1, "y": 1}, "batch": 30, "stations": [station]})
    line = planned_arrays(spec)
    rule = tune_family(line, "priced", {}, 0.05, 1)
    begun, usual = started_in(line, rule, lambda known: known.machines["setup_left"][:, 0] > 5)
    assert begun > 0.8 and usual < 0.25
    by_hand = as_planner(rule)
    assert by_hand.in_setup[0] < by_hand.due[0]
    assert started_in(line, by_hand, lambda known: known.machines["setup_left"][:, 0] > 5)[0] > 0.8


def test_the_prices_find_a_full_feeder():
    stations = [{"name": "A", "time": 1, "feeds": "J"}, {"time": 0.9, "buffer": 12} | WEARING]
    line = planned_arrays(parse_line({"stations": [*stations, {"name": "J", "time": 1}]}))
    policy = RulePolicy(line, tune_family(line, "priced", {}, 0.05, 1))
    engine = make_engine("fast", line, 2)
    engine.reset(keys(2))
    known = engine.known()
    known.components["level"][:, 1], known.buffers["parts"][:, 1] = 3, (0, 12)
    engine.sample_state(known, keys(2))
    empty, full = policy.quotes(engine)[1][:, line.components["service"][1]]
    assert full < empty / 2


def test_prices_and_the_coarse_line_allow_for_setups_and_rework():
    line = planned_arrays(builtin_line("pump_unit"))
    rule, weeks = Rule(levels=(4,) * 8), 20 * 10_080
    real, rough = (sample_of(one, weeks, 10, rule) for one in (line, coarse(line, 7)))
    assert rough.profit.mean() == pytest.approx(real.profit.mean(), rel=0.025)
    costs = [one.machines["rework_cost"].sum() for one in (rough, real)]
    assert costs[0] == pytest.approx(costs[1], rel=0.06)
    for name, rate in (("setups", 20 / 22.5), ("rework", 0.95 / 1.4), ("sorted_out", 0.7)):
        alone = planned_arrays(load_line(REFERENCE / "flow" / f"{name}.yaml"))
        assert station_rates(alone, alone.plans[0, 0, 0]).min() == pytest.approx(rate)


def test_tasks_stay_on_their_branch_and_a_join_is_never_bypassed():
    line = planned_arrays(parse_line(fork_with({"station": "Z", "after": ["at F1"]})))
    branches = line.stations["branch"]
    assert (branches[line.plans] == branches[line.tasks["home"]]).all()
    assert line.tasks["first"][0, -1] == 3  # it needs the feeder's part
    covers = line.offered[:, EMPTYING].any(axis=(0, 1))
    assert covers.tolist() == [True, True, True, False, True]


def test_neighbours_are_counted_along_the_tree():
    steps = Tree((3, 2, 3, 4, -1)).steps()
    assert steps[3].tolist() == [-1, -2, -1, 0, 1] and steps[0].tolist() == [0, 3, 2, 1, 2]


def test_the_diagram_gives_each_branch_a_row_that_ends_before_its_join():
    a, f1, f2, j, z = diagram_of(parse_line(fork()))["boxes"]
    assert f1["x"] < f2["x"] == a["x"] < j["x"] < z["x"]
    assert a["y"] == j["y"] == z["y"] == f2["y"] + f2["rise"] < f1["y"] == f2["y"]


def test_a_trace_shows_joins_setups_and_rework():
    spec = builtin_line("pump_unit")
    line = planned_arrays(spec)
    rows = list(
        trace_rows(spec, line, record_events(line, RulePolicy(line, Rule()), keys(1), 1200))
    )
    assert {"setup", "rework", "stopped"} <= {row["value"] for row in rows}
    assert {row["station"] for row in rows if row["event"] == "join"} == {"fit rotor", "fit cover"}


def test_a_station_may_be_fed_by_its_number():
    stations = [FORK[0] | {"feeds": 4}, *FORK[1:]]
    assert tree_of(parse_line(fork(stations=stations))) == tree_of(parse_line(fork()))


def changed(place, **keys):
    return fork(stations=[one | keys if s == place else one for s, one in enumerate(FORK)])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (changed(3, feeds="A"), r"J.*feeds.*comes earlier"),
        (changed(4, feeds="J"), r"Z.*feeds.*comes earlier"),
        (changed(1, feeds="F1"), r"F1.*feeds.*cannot feed itself"),
        (changed(1, feeds="exit"), r"F1.*feeds.*unknown station"),
        (changed(1, feeds=None), r"F1.*feeds.*one exit"),
        (changed(1, time={"a": 1, "b": 2}) | {"models": {"a": 1, "b": 1}}, r"F1.*every model"),
        (changed(0, setup={"part": {"prat": 1}}), r"A.*setup.*unknown model"),
        (changed(0, stops=[{"mttr": 1}]), "either mtbf or availability"),
        (changed(0, stops=[{"mttr": 1, "mtbf": 9, "availability": 0.9}]), "either mtbf"),
        (fork_with({}), r"x.*any branch"),
        (fork_with({"eligible": ["F2", "J"]}), r"x.*different branches"),
        (fork_with({"station": "F2", "after": ["at A"]}), r"x.*never get here"),
        (fork_with({"station": "A", "after": ["at F1"]}), r"x.*(comes after|before 'J')"),
    ],
)
def test_a_line_that_is_no_tree_is_refused_at_the_place(data, message):
    with pytest.raises(InputError, match=message):
        parse_line(data)


def test_the_solver_refuses_a_tree():
    with pytest.raises(InputError, match="feeds"):
        solve(load_line(REFERENCE / "flow" / "join.yaml"))
