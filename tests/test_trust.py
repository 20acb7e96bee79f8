"""What a run promises, how sure it is, and what its advice earns on another line."""

import copy
import json
import math

import numpy as np
import pytest
from inputs import ROOT, written
from runs import QUICK, command, read_results
from scipy.special import gamma, gammainc
from simulation import keys
from untrained import untrained

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.io.lines.line_file import builtin_line
from assembly_sim.model.changes import changed_line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import budget
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import simulate

YEAR = 8766
PART = {
    "wear": {"model": "weibull", "shape": 3, "scale": 300, "clock": "calendar"},
    "preventive": {"time": 0, "cost": 100},
    "corrective": {"time": 0, "cost": 1000},
}
ADVICE = "policy=age", "policy.ages=120"


def line(*parts, **keys):
    """Jobs take no time, so renewal theory gives every figure."""
    components = [
        {"name": name, **copy.deepcopy(PART), **own} for name, own in zip("ab", parts, strict=False)
    ]
    return {
        "time_unit": "h",
        "review_interval": 1,
        "practice": [{"service": "all", "after": 250}],
        "stations": [{"name": "S", "time": 10, "components": components}],
        **keys,
    }


def a_year(age, scale=300, shape=3):
    """The failures and the services."""
    hazard = (age / scale) ** shape
    length = scale * gamma(1 + 1 / shape) * gammainc(1 / shape, hazard)
    return np.array([-np.expm1(-hazard), np.exp(-hazard)]) * YEAR / length


def gain(scale=300, costs=(1000, 100)):
    return np.dot(costs, a_year(250, scale) - a_year(120, scale))


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "PARAMETER_DRAW", budget.Budget(0.015, 2, 8))

    def run(name, content, *arguments):
        path, folder = written(tmp_path, f"{name}.yaml", json.dumps(content)), tmp_path / name
        size = "eval.replications=40", "eval.horizon=20000", "threads=1"
        assert (
            command("evaluate", f"line_file={path}", *size, *arguments, f"hydra.run.dir={folder}")
            == 0
        )
        return read_results(folder) | {
            "page": (folder / "report.html").read_text(),
            "folder": folder,
        }

    return run


def margin(money):
    return money["high"] - money["mean"]


def test_a_run_of_rules_states_its_money_and_what_wrong_figures_leave_of_it(evaluate):
    results = evaluate("run", line({}), *ADVICE)
    money = results["money_a_year"]
    assert money["mean"] == pytest.approx(gain(), abs=2 * margin(money)) and money["low"] > 0
    cases = json.loads((results["folder"] / "analysis.json").read_text())["what_if"]
    theory = [gain(225), gain(375), 0.75 * gain(), 1.25 * gain()]
    for case, expected in zip(cases, theory, strict=True):
        found = case["over_practice"]
        assert found["mean"] == pytest.approx(expected / YEAR, abs=2 * margin(found))
    assert "are off by 25%, the advice still beats today" in results["page"]


def test_the_interval_has_the_uncertainty_of_the_data_and_names_its_source(evaluate):
    unsure = {"wear": PART["wear"] | {"uncertainty": {"rate": 0.5}}}
    sure = {"wear": PART["wear"] | {"uncertainty": {"rate": 0.1}}}
    results, rng = evaluate("run", line(sure, unsure), *ADVICE), np.random.default_rng(0)
    scales = (300 * rng.gamma(cv**-2, cv**2, 20_000) ** (-1 / 3) for cv in (0.1, 0.5))
    variances = [gain(scale).var() for scale in scales]
    assert margin(results["money_a_year"]) == pytest.approx(
        2.2 * math.sqrt(sum(variances)), rel=0.2
    )
    assert results["doubts"]["S/b"] == pytest.approx(variances[1] / sum(variances), abs=0.05)
    assert "Those of S/b matter most" in results["page"]


@pytest.mark.parametrize("wrong", [None, "failures", "services"])
def test_no_gain_is_promised_where_the_simulation_is_unlike_the_log(wrong, evaluate, capsys):
    truth = dict(zip(("failures", "services"), a_year(250), strict=True))
    logged = {kind: round(3 * count * (2 if kind == wrong else 1)) for kind, count in truth.items()}
    results = evaluate("run", line({"logged": logged | {"over": "3 years"}}), *ADVICE)
    (check,) = results["log_check"]
    for kind, count in truth.items():
        expected = {"logged": logged[kind] / 3, "simulated": count, "agree": kind != wrong}
        assert check[kind] == pytest.approx(expected, rel=0.1)
    assert ("money_a_year" in results, "gain_over_practice" in results) == (not wrong, not wrong)
    lead = "The simulation disagrees with the log" if wrong else "Change 1 job"
    assert capsys.readouterr().out.startswith(lead) and f'"headline">{lead}' in results["page"]


def test_a_run_of_rules_is_scored_on_another_line_by_the_advice_that_it_gave(evaluate):
    run = evaluate("run", line({}), *ADVICE)
    other = evaluate("other", line({"wear": PART["wear"] | {"scale": 900}}), f"run={run['folder']}")
    money = other["money_a_year"]
    assert (other["recommended"], other["rules"]) == ("age", run["rules"])
    assert money["mean"] == pytest.approx(gain(900), abs=2 * margin(money)) and money["high"] < 0
    assert "On this line the run&#39;s advice, the rule age, earns -" in other["page"]


def test_a_rule_by_level_is_not_told_of_a_changed_life(evaluate):
    age = 300 * math.log(2) ** (1 / 3)  # at which level 10 of 20 begins
    run = evaluate("run", line({}), "policy=threshold", "policy.levels=10")
    longer = line({"wear": PART["wear"] | {"scale": 600}})
    first = evaluate("first", longer, f"run={run['folder']}")
    again = evaluate("again", longer, f"run={first['folder']}")
    for results in (first, again):
        rate = results["policies"]["threshold"]["service_rate"]
        assert rate["mean"] == pytest.approx(a_year(age, 600)[1] / YEAR, abs=2 * margin(rate))


@pytest.mark.parametrize("name", ["two_shifts", "sensed"])
def test_agents_see_the_same_on_a_changed_line_which_still_runs_as_it_is(name):
    trained = untrained(builtin_line(name), "maintenance")
    keys_changed = ("life_factor", "repair_time_factor", "service_time_factor", "cost_factor")
    other = changed_line(trained.spec, dict.fromkeys(keys_changed, 0.5))
    own, told = trained.arrays(), trained.arrays(other)
    running = FastEngine(own, 4)
    running.reset(keys(4))
    running.stop_at(9000)
    RulePolicy(own, Rule()).run(running)
    sights = []
    for arrays in (own, told):
        engine = FastEngine(arrays, 4)
        engine.restore(running.snapshot())
        sights.append(trained.policy(arrays).role_networks["maintenance"].view.look(engine).rows)
    assert told.parameters.quantum == own.parameters.quantum
    np.testing.assert_array_equal(*sights)

    plain = home_arrays(other)
    plain.parameters.review_interval = told.parameters.review_interval
    profits = [
        simulate(arrays, RulePolicy(arrays, Rule()), keys(4), (0, 30_000, "new"), 1).profit
        for arrays in (told, plain)
    ]
    assert profits[0] == pytest.approx(profits[1], rel=1e-3)


def test_a_trial_plant_goes_from_its_export_to_a_verdict_with_no_editing(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr("assembly_sim.reports.analysis.finish.finish_run", lambda *_: None)
    monkeypatch.setattr(budget, "PARAMETER_DRAW", budget.Budget(5e-4, 2, 8))
    monkeypatch.chdir(tmp_path)
    import trial_plants

    trial_plants.write(4, tmp_path)
    export = "log=export.csv", "failure=PM01", "preventive=PM02"
    assert command("fit", *export, "line_file=known.yaml", "hydra.run.dir=fit") == 0
    quick = QUICK | {"eval.horizon": 40_320, "train.steps": 200, "tuning.effort": 0.01}
    typed = [f"{key}={value}" for key, value in quick.items()]
    assert (
        command(
            "train", "agent=maintenance", "line_file=fit/line.yaml", *typed, "hydra.run.dir=run"
        )
        == 0
    )
    assert "the simulation agrees with the log" in capsys.readouterr().out
    assert (
        command("evaluate", "run=run", "line_file=true.yaml", *typed[-3:], "hydra.run.dir=true")
        == 0
    )
    promised, earned = read_results(tmp_path / "run"), read_results(tmp_path / "true")
    assert promised["recommended"] == earned["recommended"]
    assert "money_a_year" in promised.keys() & earned.keys()
