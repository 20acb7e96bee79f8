"""Each mechanism on a line small enough to follow on paper, through the SimPy engine's trace."""

import numpy as np
import pytest
from references import mean_and_error, simulate
from scipy import stats
from simulation import keys

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.tracing import record_events, trace_rows
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.model.actions import GO_HOME, variant_action
from assembly_sim.model.records import blank, to_plain
from assembly_sim.model.variants import COVER, VARIANTS
from assembly_sim.policies.features.views import JobView, PlanView
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.features_v1 import STATION_FEATURES, squash
from assembly_sim.sim.core.dynamics.draws import draw
from assembly_sim.sim.core.dynamics.state import Stream
from assembly_sim.sim.engines import make_engine


def clockwork(levels, step, **more):
    """Wear that takes a step after exactly `step` of running."""
    return {"levels": levels, "life": levels * step, "tick": step, **more}


def trace(line, until, rule=None):
    spec = parse_line(line)
    arrays = planned_arrays(spec)
    events = record_events(arrays, RulePolicy(arrays, rule or Rule()), keys(1), until)
    return list(trace_rows(spec, arrays, events))


def times(rows, event, value, station=None):
    return [
        row["time"]
        for row in rows
        if (row["event"], row["value"]) == (event, value) and station in (None, row["station"])
    ]


def one_station(time, wear, **more):
    station = {"name": "A", "time": time, "wear": wear, "corrective": {"time": 5}}
    return {"stations": [station | more]}


def test_an_operation_that_ends_as_the_station_fails_is_finished():
    rows = trace(one_station(2, clockwork(1, 4)) | {"interrupted_part": "scrap"}, 14)
    assert times(rows, "leave", "good") == [2, 4, 11, 13]
    assert not times(rows, "leave", "lost")


@pytest.mark.parametrize(
    "fate, good, lost", [("resume", [2, 9, 11], []), ("scrap", [2, 10], [3, 11])]
)
def test_an_interrupted_part_resumes_or_is_lost(fate, good, lost):
    rows = trace(one_station(2, clockwork(1, 3)) | {"interrupted_part": fate}, 12)
    assert (times(rows, "leave", "good"), times(rows, "leave", "lost")) == (good, lost)


@pytest.mark.parametrize("clock, failure", [("operating", 13), ("calendar", 3)])
def test_a_starved_station_wears_only_on_the_calendar_clock(clock, failure):
    line = one_station(1, clockwork(1, 3, clock=clock))
    line["stations"].insert(0, {"name": "slow", "time": 4})
    assert times(trace(line, 14), "level", 1)[0] == failure


def test_a_blocked_station_that_is_down_still_hands_on_its_part():
    line = one_station(1, clockwork(1, 3, clock="calendar"), buffer=0)
    line["stations"].append({"name": "slow", "time": 4})
    rows = trace(line, 10)
    assert times(rows, "activity", "repair") == [3]
    assert times(rows, "operation", None, "slow") == [1, 5, 9]


def test_slowdown_is_fixed_when_the_operation_starts():
    rows = trace(one_station(2, clockwork(4, 3, slowdown=4)), 9)
    assert times(rows, "leave", "good") == [2, 4, 6.5]  # the third starts at x = 1/4


def test_services_leave_wear_and_age_the_station_until_an_overhaul():
    service = {"time": 1, "restores": 0.5, "aging": 2}
    line = one_station(1, clockwork(8, 1), preventive=service, overhaul={"time": 3})
    rows = trace(line, 13, Rule(levels=(5,), overhaul_after=(1,)))
    assert (times(rows, "activity", "service"), times(rows, "activity", "overhaul")) == ([5], [9])
    assert 6 in times(rows, "level", 2) and times(rows, "level", 0) == [12]


def test_each_service_multiplies_the_wear_rate():
    station = {"preventive": {"time": 0, "aging": 2}, "overhaul": {"time": 0}}
    spec = parse_line(one_station(10, {"levels": 2, "life": 140}, **station))
    sample = simulate(spec, Rule(levels=(1,), overhaul_after=(2,)), 30, 500, 50_000)
    mean, error = mean_and_error(sample.jobs["started"][:, 3] / sample.horizon)
    assert mean == pytest.approx(1 / (70 + 35 + 17.5), abs=4 * error)


@pytest.mark.parametrize(
    "priority, order", [("oldest", "AC"), ("bottleneck", "AB"), ("worn", "AD")]
)
def test_requests_are_served_by_priority(priority, order):
    figures = [("A", 1, 1, 50), ("B", 9, 4, 50), ("C", 2, 3, 50), ("D", 1, 5, 3)]
    stations = [
        {"name": name, "time": time, "wear": clockwork(levels, step, clock="calendar")}
        for name, time, step, levels in figures
    ]
    defaults = {"preventive": {"time": 10}, "corrective": {"time": 10}}
    line = {"stations": stations, "station_defaults": defaults}
    rule = Rule(levels=(1, 1, 1, 1), priority=priority)
    jobs = [row for row in trace(line, 13, rule) if row["event"] == "job"]
    served = [row["station"] for row in jobs if row["value"] == "service"]
    assert served == list(order)


def three_tasks(**changes):
    """B fails at time 5 and takes 20 to repair."""
    tasks = [
        {"name": "a", "time": 2, "station": "A"},
        {"name": "b", "time": 2, "station": "B", "after": ["a"], "eligible": ["B", "C"]},
        {"name": "c", "time": 1, "station": "C", "after": ["b"]},
    ]
    broken = {"name": "B", "wear": clockwork(1, 3), "corrective": {"time": 20}}
    return {"stations": [{"name": "A"}, broken, {"name": "C"}], "tasks": tasks} | changes


COVERING = Rule(cover_repairs=("cover",) * 3)


def test_parts_bypass_a_covered_station_while_the_part_inside_waits():
    rows = trace(three_tasks(reassignment={"away_factor": 1.5}), 27, COVERING)
    left = [(row["part"], row["time"]) for row in rows if row["event"] == "leave"]
    assert left[:4] == [(1, 5), (3, 10), (4, 14), (5, 18)]
    assert [(r["time"], r["source"], r["station"]) for r in rows if r["event"] == "move"] == [
        (5, "B", "C"),
        (25, "C", "B"),
    ]


def test_the_receiving_station_changes_over_before_its_next_operation():
    rows = trace(three_tasks(reassignment={"time": 4}), 13, COVERING)
    assert times(rows, "activity", "changeover", "C") == [5]
    assert times(rows, "leave", "good") == [5, 12]


def test_a_part_that_no_later_station_can_finish_waits_for_the_covered_one():
    line = three_tasks()
    line["tasks"][1]["eligible"] = ["A", "B"]
    assert times(trace(line, 25, COVERING), "leave", "good") == [5]


def test_moves_are_charged():
    spec = parse_line(three_tasks(reassignment={"cost": 0.25}, part_value=0))
    assert simulate(spec, COVERING, 1, 0, 26).profit == [-0.5]


def test_waiting_is_illegal_only_with_a_failure_and_a_free_crew_and_agents_are_asked_again():
    defaults = {"time": 1, "wear": clockwork(1, 2, clock="calendar"), "corrective": {"time": 5}}
    line = planned_arrays(parse_line({"stations": 3, "crews": 2, "station_defaults": defaults}))
    engine, seen = make_engine("fast", line, 1), []
    engine.reset(keys(1))
    for action in (0, 2, 3, 0, 1):
        sight = JobView(line, 1).look(engine)
        seen.append((engine.totals().time[0], *sight.legal[0]))
        engine.maintain(sight.actions(np.array([action])))
        engine.advance(np.array([0]))
    expected = [(0, 1, 0, 0, 0), (2, 0, 1, 1, 1), (2, 0, 1, 0, 1), (6, 1, 0, 0, 0), (7, 0, 1, 0, 0)]
    assert np.allclose(seen, expected)


def test_covers_of_stations_that_are_down_combine():
    spec = builtin_line("gearmotor").model_copy(update={"crews": 3})
    line = planned_arrays(spec)
    engine = make_engine("fast", line, 1)
    engine.reset(keys(1))
    state = engine.snapshot()
    state.components["level"] = 1
    engine.restore(state)
    for s in (1, 2, 4):
        engine.maintain(np.array([1 + s]))
        assert PlanView(line, 1).look(engine).legal[0, variant_action(line, COVER, s)]
        engine.advance(np.array([variant_action(line, COVER, s)]))
    state = engine.snapshot()
    assert (state.stations["tasks"][0] == 0).tolist() == [False, True, True, False, True, False]
    assert state.loads.max() < 1.5 * state.loads.sum(axis=2).max() / 3
    for _ in range(20):
        engine.advance(np.array([GO_HOME]))
    assert np.array_equal(engine.snapshot().plan[0].clip(0), line.tasks["home"])


def test_loads_are_seen_against_the_best_balance_with_their_spread_over_the_models():
    tasks = [{"name": name, "time": {"small": 1, "big": 3}, "station": "S1"} for name in "ab"]
    line = planned_arrays(
        parse_line({"stations": 2, "models": {"small": 1, "big": 1}, "tasks": tasks})
    )
    engine = make_engine("simpy", line, 1)
    engine.reset(keys(1))
    seen = dict(zip(STATION_FEATURES, JobView(line, 1).look(engine).rows[0], strict=False))
    # S1 takes 2 or 6. Balanced, each station takes 2 on average.
    assert seen["load"] == 4 / 2 - 1
    assert seen["spread of the models' loads"] == pytest.approx(squash(4 * 2 / 2))


def test_each_cover_empties_its_station_and_keeps_the_line_near_balance():
    line = planned_arrays(builtin_line("gearmotor"))
    for s in range(6):
        for plan, tasks in zip(line.plans[0, COVER, s], line.tasks, strict=True):
            loads = np.bincount(plan[plan >= 0], tasks["away_time"][plan >= 0], 6)
            assert loads[s] == 0 and loads.max() < 1.15 * loads.sum() / 5
    moves = (line.plans[0] != line.plans[0, 0]).sum(axis=(1, 2, 3))
    assert list(moves[list(VARIANTS)]) == sorted(moves[list(VARIANTS)], reverse=True)


@pytest.mark.parametrize(
    "spec, law",
    [
        ({"dist": "exponential", "mean": 3}, stats.expon(scale=3)),
        (
            {"dist": "lognormal", "mean": 3, "cv": 0.75},
            stats.lognorm(np.log(1.5625) ** 0.5, scale=2.4),
        ),
        ({"dist": "gamma", "mean": 3, "cv": 0.5}, stats.gamma(4, scale=0.75)),
        ({"dist": "gamma", "mean": 3, "cv": 2}, stats.gamma(0.25, scale=12)),
        ({"dist": "weibull", "mean": 3, "cv": 5**0.5}, stats.weibull_min(0.5, scale=1.5)),
        ({"dist": "uniform", "low": 2, "high": 7}, stats.uniform(2, 5)),
        ({"dist": "triangular", "low": 2, "mode": 3, "high": 7}, stats.triang(0.2, 2, 5)),
        ({"dist": "integers", "low": 2, "high": 5}, stats.randint(2, 6)),
        ({"dist": "geometric", "mean": 4}, stats.geom(0.25)),
    ],
)
def test_draws_follow_their_distribution(spec, law):
    line = planned_arrays(parse_line(one_station(1, clockwork(1, 1), corrective={"time": spec})))
    figures, stream = (
        to_plain(line.jobs[line.components["repair"][0]]["time"]),
        to_plain(blank(Stream, 1)[0]),
    )
    drawn = np.array([draw(figures, stream) for _ in range(20_000)]) * line.parameters.quantum
    points = law.ppf([0.1, 0.3, 0.5, 0.7, 0.9]) + 1e-9
    assert (drawn[:, None] <= points).mean(axis=0) == pytest.approx(
        law.cdf(points), abs=4 * 0.5 / 141
    )
    assert figures.mean * line.parameters.quantum == pytest.approx(law.mean())
