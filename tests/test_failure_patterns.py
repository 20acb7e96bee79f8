"""Repairs that do not renew, failures that ignore age, and planted faults, against formulas."""

import numpy as np
import pytest
from references import mean_and_error, simulate
from scipy.integrate import quad
from simulation import keys

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import plain_row, to_plain
from assembly_sim.policies.exact.iteration import solve
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_family
from assembly_sim.sim.core.decisions.known import known_when_new
from assembly_sim.sim.core.decisions.outlook import failure_chance
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import roll_out
from assembly_sim.support.errors import InputError

SHAPE, SCALE, SERVICE_COST, REPAIR_COST = 2.5, 1000, 100, 500
ENGINES = pytest.mark.parametrize("engine, horizon", [("fast", 1e6), ("simpy", 3e4)])


def machine(wear=(), preventive=(), corrective=(), time=1000, **keys):
    """Its jobs take no time, and its parts earn nothing."""
    weibull = {"model": "weibull", "shape": SHAPE, "scale": SCALE, "levels": 2}
    station = {
        "name": "pump",
        "time": time,
        "wear": dict(wear) if "life" in dict(wear) else weibull | dict(wear),
        "preventive": {"time": 0, "cost": SERVICE_COST, **dict(preventive)},
        "corrective": {"time": 0, "cost": REPAIR_COST, **dict(corrective)},
    }
    return parse_line({"part_value": 0, "stations": [station], **keys})


def every(time):
    return {"practice": [{"service": "all", "every": time}]}


def assert_costs(line, rule, expected, engine="fast", horizon=1e6):
    mean, error = mean_and_error(-simulate(line, rule, 30, 6000, horizon, engine).profit_rate)
    assert 4 * error < (0.03 if engine == "fast" else 0.2) * expected, "too noisy to show anything"
    assert abs(mean - expected) < 4 * error


def periodic_cost(interval, failures):
    return (SERVICE_COST + REPAIR_COST * failures) / interval


@ENGINES
@pytest.mark.parametrize("rule", [Rule(practice=True), Rule(intervals=(600,))])
def test_periodic_service_with_minimal_repair_costs_what_barlow_and_hunter_say(
    rule, engine, horizon
):
    line = machine(corrective={"restores": 0}, review_interval=100, **every(600))
    if not rule.practice:  # the rule's dates are met at reviews, which failures would shift
        line = machine(corrective={"restores": 0}, practice=[{"service": "all", "after": 600}])
    assert_costs(line, rule, periodic_cost(600, 0.6**SHAPE), engine, horizon)


@ENGINES
def test_wear_and_failures_that_ignore_age_compete(engine, horizon):
    mean_life = quad(lambda age: np.exp(-((age / SCALE) ** SHAPE) - age / 700), 0, np.inf)[0]
    assert_costs(machine({"random": 700}), Rule(), REPAIR_COST / mean_life, engine, horizon)


@ENGINES
def test_a_service_plants_a_fault_that_the_next_service_removes(engine, horizon):
    infant = {"infant": {"chance": 0.4, "life": 400}}
    line = machine({"scale": 1e9}, infant, **every(500))
    failures = 0.4 * -np.expm1(-500 / 400)
    assert_costs(line, Rule(practice=True), periodic_cost(500, failures), engine, horizon)


@ENGINES
def test_a_repair_plants_a_fault_that_competes_with_wear(engine, horizon):
    def survival(age):
        return np.exp(-((age / SCALE) ** SHAPE)) * (0.7 + 0.3 * np.exp(-age / 50))

    line = machine(corrective={"infant": {"chance": 0.3, "life": 50}})
    assert_costs(line, Rule(), REPAIR_COST / quad(survival, 0, 1e4)[0], engine, horizon)


def test_a_repair_that_removes_half_the_age_follows_kijimas_model():
    rng, ages, lived = np.random.default_rng(0), np.zeros(40_000), 0
    for _ in range(30):
        failed_at = SCALE * ((ages / SCALE) ** SHAPE + rng.exponential(size=len(ages))) ** 0.4
        lived, ages = (failed_at - ages).mean(), failed_at / 2
    assert_costs(machine(corrective={"restores": 0.5}), Rule(), REPAIR_COST / lived, horizon=1e5)


@pytest.mark.parametrize("sensor", ["exact", "none"])
def test_a_minimal_repair_leaves_the_level_from_which_it_failed(sensor):
    """It comes to stay at its last level, which lasts for a quarter of its life."""
    wear = {"levels": 4, "life": 400, "random": 500, "sensor": sensor}
    line = machine(wear, corrective={"restores": 0})
    assert_costs(line, Rule(), REPAIR_COST * (1 / 100 + 1 / 500), horizon=1e5)


def test_a_component_that_is_never_renewed_does_not_stop_the_clock():
    line = machine({"shape": 30}, corrective={"restores": 0})
    assert simulate(line, Rule(), 2, 0, 3 * SCALE).components["failures"].max() < 1e5


def test_the_luck_of_sudden_failures_has_mean_zero_and_explains_them():
    infant = {"infant": {"chance": 0.2, "life": 20}}
    line = machine({"random": 900}, infant, infant | {"restores": 0}, **every(500))
    sample = simulate(line, Rule(practice=True), 400, 1000, 2e4)
    controls, failures = sample.controls[:, 0, 1], sample.components["failures"][:, 0]
    mean, error = mean_and_error(controls)
    assert abs(mean) < 4 * error
    assert (failures - controls).std() < 0.4 * failures.std()


def best_interval(line):
    return as_planner(tune_family(home_arrays(line), "priced", {}, 1e-3, 1)).due[0]


@pytest.mark.parametrize("chance, service_cost", [(0, 100), (0.3, 100), (0, 8000)])
def test_the_prices_find_barlow_and_hunters_interval(chance, service_cost):
    """A planted fault adds its failure to the price of a service."""
    service = {"cost": service_cost, "infant": {"chance": chance, "life": 5}}
    line = machine({"random": 800}, service, {"restores": 0}, time=10)
    ratio = (service_cost + chance * REPAIR_COST) / REPAIR_COST
    best = SCALE * (ratio / (SHAPE - 1)) ** (1 / SHAPE)
    assert best_interval(line) == pytest.approx(best, rel=0.12)


def test_the_agents_see_the_risk_of_a_fault_that_the_last_job_may_have_planted():
    line = home_arrays(machine({"random": 2000}, {"infant": {"chance": 0.3, "life": 100}}))
    known, quantum = known_when_new(line, 4000), line.parameters.quantum
    for field in ("run_time", "effective_age", "since_look"):
        known.components[field] = round(50 / quantum)
    known.components["last_job"] = line.components["service"][0]
    engine = FastEngine(line, 4000)
    engine.sample_state(known, keys(4000))
    engine.stop_at(100)
    RulePolicy(line, Rule()).run(engine)
    failed = engine.batch.components["ledger"]["failures"] > 0
    seen = failure_chance(LineArrays(*map(to_plain, line)), plain_row(known, 0), 0, 100 / quantum)
    assert seen > 0.15 and failed.mean() == pytest.approx(seen, abs=0.025)


def test_an_interval_runs_on_through_repairs_that_may_not_renew():
    def services(doubt):
        spec = machine(corrective={"uncertainty": {"restores": doubt}}, review_interval=5)
        line = home_arrays(spec)
        policy = RulePolicy(line, Rule(ages=(1500,)))
        sample = roll_out(FastEngine(line, 4), policy, keys(4), 0, 3e4 + 500, "new")
        return sample.jobs["started"][:, line.components["service"][0]]

    assert (services(0.05) == 20).all() and services(0).max() < 8


@pytest.mark.parametrize(
    "keys, place",
    [
        ({"wear": {"random": 0}}, "wear.random"),
        ({"corrective": {"restores": 1.2}}, "corrective.restores"),
        ({"corrective": {"restores": True}}, "corrective.restores"),
        ({"preventive": {"infant": {"chance": 10, "life": 5}}}, "preventive.infant.chance"),
        ({"corrective": {"infant": {"chance": 0.1, "life": -5}}}, "corrective.infant.life"),
        ({"corrective": {"infant": {"chance": 0.1}}}, "corrective.infant.life"),
        ({"practice": [{"service": "all", "every": 9, "required": "often"}]}, "required"),
    ],
)
def test_a_value_out_of_range_is_refused_by_its_place(keys, place):
    with pytest.raises(InputError, match=place) as refusal:
        machine(**keys)
    assert len(str(refusal.value)) < 200


def test_the_solver_names_the_patterns_that_it_does_not_take():
    infant = {"infant": {"chance": 0.1, "life": 5}}
    line = machine({"levels": 2, "life": 9, "random": 5}, infant, {"restores": 0})
    with pytest.raises(InputError, match=r"wear.random, corrective.restores, infant"):
        solve(line)
