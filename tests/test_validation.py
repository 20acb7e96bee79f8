"""The simulator against numbers from outside it. Tolerances are four standard errors."""

import numpy as np
import pytest
import references
from references import REFERENCE, exponential_line, mean_and_error, reference_rows, simulate

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import builtin_line, load_line, parse_line
from assembly_sim.model.timescales import cycle_time, whole_rounds
from assembly_sim.policies.exact.iteration import solve
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.support.errors import InputError


def assert_near(values, expected, expected_error=0.0, within=0.05):
    mean, error = mean_and_error(values)
    assert 4 * error < within * abs(expected), "too noisy to show anything"
    assert abs(mean - expected) < 4 * np.hypot(error, expected_error)


@pytest.mark.parametrize("engine, horizon", [("fast", 20_000), ("simpy", 300)])
@pytest.mark.parametrize("places", [0, 2])
def test_two_exponential_stations_make_what_queueing_theory_says(engine, horizon, places):
    sample = simulate(exponential_line("1 1", str(places)), None, 30, 20, horizon, engine)
    assert_near(sample.profit_rate, (places + 2) / (places + 3))


@pytest.mark.parametrize(
    "row", reference_rows("exponential_lines.csv"), ids=lambda r: r["throughput"]
)
def test_exponential_lines_match_their_markov_chains(row):
    sample = simulate(exponential_line(**row), None, 30, 500, 10_000)
    assert_near(sample.profit_rate, float(row["throughput"]), within=0.025)


@pytest.mark.parametrize("engine, count, share", [("fast", 100, 1), ("simpy", 6, 0.25)])
@pytest.mark.parametrize("row", reference_rows("peer_throughput.csv"), ids=lambda r: r["line"])
def test_throughput_matches_simantha(row, engine, count, share):
    rule = Rule(levels=tuple(map(int, row["threshold_levels"].split())))
    times = float(row["warmup"]) * share, float(row["horizon"]) * share
    sample = simulate(load_line(REFERENCE / row["line"]), rule, count, *times, engine)
    peer = float(row["throughput"]), float(row["ci95_half_width"]) / 2
    assert_near(sample.profit_rate, *peer, within=0.03 if engine == "fast" else 0.4)


@pytest.mark.parametrize("engine, horizon, within", [("fast", 4e6, 0.01), ("simpy", 5e4, 0.1)])
@pytest.mark.parametrize(
    "rule, cost",
    [
        (Rule(ages=(references.BEST_AGE,)), references.BEST_AGE_COST),
        (Rule(), references.RUN_TO_FAILURE_COST),
    ],
)
def test_age_replacement_costs_what_renewal_theory_says(rule, cost, engine, horizon, within):
    sample = simulate(references.weibull_line(cycle=1000), rule, 30, 5000, horizon, engine)
    assert_near(-sample.profit_rate, cost, within=within)


def test_the_solver_finds_the_known_optimum():
    solution = solve(builtin_line("markov3"))
    assert (round(solution.optimum, 6), round(solution.run_to_failure, 6)) == (0.908345, 0.604374)


@pytest.mark.parametrize("clock, part", [("operating", "resume"), ("calendar", "scrap")])
def test_engine_and_solver_agree_on_slowdown_scrap_shocks_and_costs(clock, part):
    defaults = {
        "task_time": {"dist": "exponential"},
        "wear": {"levels": 3, "life": 9, "slowdown": 1, "scrap": 0.5, "shock": 0.3, "clock": clock},
        "corrective": {"time": {"dist": "exponential", "mean": 2}, "cost": 1},
    }
    stations = [{"name": "A", "time": 0.8}, {"name": "B", "time": 1}]
    line = {"stations": stations, "station_defaults": defaults, "crews": 2, "part_value": 4}
    spec = parse_line(line | {"interrupted_part": part})
    sample = simulate(spec, None, 40, 100, 20_000)
    assert_near(sample.profit_rate, solve(spec).run_to_failure, within=0.015)


def test_a_partial_service_is_chosen_and_valued_as_on_paper():
    # Serviced from level 1, a station works 5 and stops 1; failures, at level 2, never come.
    station = {
        "name": "A",
        "time": {"dist": "exponential", "mean": 1},
        "wear": {"levels": 2, "life": 10},
        "preventive": {"time": {"dist": "exponential", "mean": 1}, "cost": 2, "restores": 0.5},
        "corrective": {"time": {"dist": "exponential", "mean": 30}},
    }
    spec = parse_line({"stations": [station]})
    solution = solve(spec)
    assert (solution.optimum, solution.run_to_failure) == pytest.approx(((5 - 2) / 6, 10 / 40))
    assert_near(simulate(spec, Rule(levels=(1,)), 30, 50, 20_000).profit_rate, 0.5)


@pytest.mark.parametrize(
    "name, change, reason",
    [
        ("flow_even", {}, "not Markov: S1: task_time is constant"),
        ("pumps", {}, "several models"),
        ("markov3", {"buffer": 500}, "too large"),
    ],
)
def test_the_solver_refuses_with_the_reason(name, change, reason):
    spec = builtin_line(name)
    stations = tuple(station.model_copy(update=change) for station in spec.stations)
    with pytest.raises(InputError, match=reason):
        solve(spec.model_copy(update={"stations": stations}))


@pytest.mark.parametrize("row", references.plant_rows(), ids=lambda row: row["line"])
def test_a_plants_mechanisms_match_their_exact_answers(row):
    share, within = (20, 0.04) if row["line"] == "block.yaml" else (6, 0.01)  # it is the noisiest
    assert_near(references.plant_figures(row, share), float(row["value"]), within=within)


@pytest.mark.parametrize("row", references.plant_rows(), ids=lambda row: row["line"])
def test_simpy_keeps_the_fast_engines_ledgers_on_the_lines_with_exact_answers(row):
    spec = load_line(REFERENCE / "plant" / row["line"])
    line, rule = planned_arrays(spec), Rule(practice=row["policy"] == "practice")
    horizon = whole_rounds(line, 700 * cycle_time(line))
    fast, simpy = (simulate(spec, rule, 3, 0, horizon, engine) for engine in ("fast", "simpy"))
    assert fast.line["good"].all()
    assert all(map(np.array_equal, fast.ledgers, simpy.ledgers))
