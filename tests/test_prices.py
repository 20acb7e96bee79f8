"""The priced rule: prices worked out on paper, worths against known optima, and both engines."""

import csv
import json
import re
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest
from references import BEST_AGE, BEST_AGE_COST, weibull_line
from runs import command, read_results
from simulation import generated_line, keys, rough_plans

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.first_answer import first_answer
from assembly_sim.evaluation.protocol import default_protocol
from assembly_sim.evaluation.sequential_test import settled_test
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.model.changes import changed_line
from assembly_sim.operations.advice.followed import followed
from assembly_sim.operations.advice.recommendation import recommend
from assembly_sim.policies.prices.market import PricingAssumptions
from assembly_sim.policies.prices.pricing import Pricer, mendable_components, why_unpriceable
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.presets import Presets
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import known_when_new
from assembly_sim.sim.core.programme import Programme, solve
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.budget import Protocol
from assembly_sim.sim.engines.rollout import roll_out, simulate
from assembly_sim.support.intervals import mean_interval
from assembly_sim.support.progress import SILENT
from assembly_sim.training.settings import train_settings

HOUR, DAY = 60, 1440


def priced(spec, beliefs=None):
    line = planned_arrays(spec)
    return line, Pricer(line).priced(next(Presets(line).plain()), beliefs or PricingAssumptions())


def cost_of(line, rule, horizon, count=100):
    sample = simulate(line, RulePolicy(line, rule), keys(count), (horizon / 5, horizon, "worn"), 1)
    return mean_interval(-sample.profit_rate)


@pytest.mark.parametrize("is_long", [False, True])
def test_the_programme_gives_the_cost_and_worths_of_a_chain_solved_on_paper(is_long):
    # Half of the steps wear it. From level 1 that is a failure for 10, and a service costs 2.
    moves = np.array([[[0.5, 0.5], [0.5, 0.5]]])
    renewal, steps = np.array([[[1.0, 0], [1, 0]]]), np.zeros(4, int)
    offers = np.ones((4, 1)), np.full((4, 1, 1), 2.0)
    found = solve(Programme(moves, np.array([[0, 5.0]]), renewal, steps, *offers), None, is_long)
    assert found.cost == pytest.approx(4 * 0.5 * 2)
    assert found.values == pytest.approx([0, 2])
    assert found.worths[:, 0, 1] == pytest.approx(5)


def test_the_priced_age_and_its_cost_are_those_of_renewal_theory():
    line, rule = priced(weibull_line(cycle=10).model_copy(update={"review_interval": 10}))
    assert as_planner(rule).due[0] == pytest.approx(BEST_AGE, rel=0.05)
    cost = cost_of(line, rule, 40_000)
    assert cost["low"] < BEST_AGE_COST < cost["high"] < 1.08 * BEST_AGE_COST


@pytest.mark.parametrize(
    "name, period, least, horizon",
    [("seasons", 168, 10.085, 50_400), ("periodic", 12, 40.098, 840)],
)
def test_the_cost_is_within_two_percent_of_a_published_optimum(name, period, least, horizon):
    cost = cost_of(*priced(builtin_line(f"{name}-v1")), horizon, 400)
    assert 0.98 * least < period * cost["mean"] < 1.02 * least


@cache
def paper_line():
    """Three stations of one part a minute, with no buffers. The second has two machines."""
    jobs = {"preventive": {"time": 30, "cost": 100}, "corrective": {"time": 200, "cost": 900}}
    defaults = {"time": 1, "buffer": 0, "access": {"time": 10, "cost": 20}}
    defaults |= {"wear": {"levels": 4, "life": 2000}, **jobs}
    stations = [{"name": "A"}, {"name": "B", "machines": 2, "time": 2}, {"name": "C"}]
    window = {"when": "Sat 06:00-08:00", "cost_factor": 1.5}
    calendar = {"shifts": "Mon-Fri 06:00-14:00", "breaks": "10:00-10:30", "windows": [window]}
    keys = {"station_defaults": defaults, "calendar": calendar, "crews": 2, "part_value": 10}
    spec = parse_line({"stations": stations, **keys})
    return spec, *priced(spec, PricingAssumptions(sure_loss=1))


def quotes_at(line, rule, minute, begun=None):
    """The worths and prices of the four services, each at level 3, with perhaps one under way."""
    known, engine = known_when_new(line, 1), make_engine("simpy", line, 1)
    known.components["level"], known.floor["now"] = 3, round(minute / line.parameters.quantum)
    known.floor["free_crews"] = 2
    engine.sample_state(known, keys(1))
    if begun is not None:
        engine.maintain(line.components["service"][[begun]])
    return [one[0, line.components["service"]] for one in RulePolicy(line, rule).quotes(engine)]


@pytest.mark.parametrize(
    "minute, begun, component, money, minutes_lost",
    [
        (7 * HOUR, None, 0, 120, 40),
        (7 * HOUR, None, 1, 120, 20),  # one of two machines
        (7 * HOUR, 0, 3, 120, 0),  # the line has stopped anyway
        (7 * HOUR, 1, 2, 120, 20),  # the other half
        (7 * HOUR, 1, 3, 120, 20),
        (10 * HOUR, None, 0, 120, 10),  # a break holds 30 of its 40 minutes
        (13.75 * HOUR, None, 0, 120, 40),  # the rest is done next morning
        (5 * DAY + 6 * HOUR, None, 0, 180, 0),
        (5 * DAY + 7.5 * HOUR, None, 0, 180, 10),  # it overruns into Monday
    ],
)
def test_a_price_is_the_money_and_the_output_lost(minute, begun, component, money, minutes_lost):
    _, line, rule = paper_line()
    terms = rule.prices.market.line
    assert 7 < terms.value * terms.rate < 10
    price = quotes_at(line, rule, minute, begun)[1][component]
    assert price == pytest.approx(money + minutes_lost * terms.value * terms.rate)


def test_a_cheaper_occasion_is_taken_no_later():
    planner = as_planner(paper_line()[2])
    assert planner.in_window[0] < planner.due[0] and planner.in_break[0] <= planner.due[0] == 3


def test_the_rule_learns_nothing_from_a_changed_line():
    spec, line, rule = paper_line()
    factors = dict.fromkeys(("life_factor", "service_time_factor", "cost_factor"), 2)
    other = planned_arrays(changed_line(spec, factors))
    assert np.allclose(*(quotes_at(one, rule, 7 * HOUR) for one in (line, other)))


@pytest.mark.parametrize("seed", [1, 3, 1001, 1006, 1007, "sensed"])
def test_a_stored_priced_rule_decides_alike_in_both_engines(seed, monkeypatch):
    monkeypatch.setattr("assembly_sim.policies.prices.pilot.OPERATION_LIMITS", (2e3, 1e3))
    spec = builtin_line(seed) if seed == "sensed" else generated_line(seed)
    with rough_plans():
        line = planned_arrays(spec)
    assert len(mendable_components(line)) and not why_unpriceable(line)
    rule = Pricer(line).priced(next(Presets(line).plain()), PricingAssumptions(), 2, covers=True)
    stored = Rule.from_dict(json.loads(json.dumps(asdict(rule), allow_nan=False)))
    assert stored == rule
    horizon = 150 * line.parameters.pace * line.parameters.quantum
    fast, simpy = (
        roll_out(make_engine(name, line, 2), RulePolicy(line, one), keys(2), 0, horizon, "worn")
        for name, one in (("fast", rule), ("simpy", stored))
    )
    assert all(map(np.array_equal, fast.ledgers, simpy.ledgers))


def test_an_inspection_is_bought_only_while_it_is_cheap():
    def inspections(cost):
        wear = {"levels": 2, "life": [900, 100], "sensor": "none"}
        jobs = {"preventive": {"time": 0, "cost": 100}, "corrective": {"time": 0, "cost": 1000}}
        look = {"time": 0, "cost": cost, "stops": False}
        station = {"name": "A", "time": 5, "wear": wear, "inspection": look, **jobs}
        line, rule = priced(parse_line({"stations": [station], "part_value": 0}))
        sample = simulate(line, RulePolicy(line, rule), keys(20), (2e3, 2e4, "worn"), 1)
        return sample.jobs["started"][:, line.components["inspection"][0]].mean(), rule

    (cheap, rule), (dear, _) = inspections(5), inspections(500)
    assert cheap > 100 and dear == 0
    assert 0 < as_planner(rule).inspect_doubt[0] < 0.4


def test_an_overhaul_follows_the_services_that_have_aged_a_component():
    wear = {"levels": 5, "life": 1000}
    jobs = {"preventive": {"time": 0, "cost": 100, "aging": 1.5}}
    jobs |= {"overhaul": {"time": 0, "cost": 300}, "corrective": {"time": 0, "cost": 5000}}
    station = {"name": "A", "time": 5, "wear": wear, **jobs}
    line, rule = priced(parse_line({"stations": [station], "part_value": 0}))
    # A round with n services costs 100 n + 300, and lasts 800 (1 + 1/1.5 + ... + 1/1.5^n).
    rates = [(100 * n + 300) / 800 / sum(1.5**-k for k in range(n + 1)) for n in range(6)]
    assert as_planner(rule).overhaul_after[0] in np.argsort(rates)[:2]
    assert cost_of(line, rule, 3e4)["mean"] == pytest.approx(min(rates), rel=0.02)


def test_a_priced_run_can_be_followed_by_hand_and_gives_each_choice_its_money(tmp_path):
    (file := tmp_path / "line.yaml").write_text(paper_line()[0].model_dump_json(exclude_none=True))
    run, quick = tmp_path / "run", ["tuning.effort=0.01", "eval.replications=2"]
    assert (
        command("evaluate", "policy=priced", f"line_file={file}", *quick, f"hydra.run.dir={run}")
        == 0
    )
    assert "In a window from" in (run / "report.html").read_text("utf-8")
    first = next(csv.DictReader((run / "maintenance_plan.csv").open(encoding="utf-8-sig")))
    assert (first["wait_for_window"], first["latest_level"]) == ("yes", "3")
    assert "at a price of" in first["details"] and int(first["level"]) < 3
    advice = recommend(followed(run, None), run / "example_state.yaml")
    quoted = [one for one in advice.decisions[0].maintenance if one.price]
    assert quoted and f"price {float(f'{quoted[0].price:.3g}'):,.10g})" in str(advice)


def test_a_line_that_prices_cannot_describe_is_searched_and_says_so(tmp_path):
    wear = {"levels": 4, "life": 200, "sensor": {"noise": 0.3, "every": 5}}
    jobs = {"preventive": {"time": 2, "aging": 1.05}, "corrective": {"time": 60}}
    (file := tmp_path / "line.yaml").write_text(
        json.dumps({"stations": [{"name": "A", "time": 1, "wear": wear, **jobs}]})
    )
    quick = ["tuning.effort=0.05", "eval.replications=8"]
    assert command("evaluate", f"line_file={file}", *quick, f"hydra.run.dir={tmp_path}/run") == 0
    results = read_results(tmp_path / "run")
    assert any("Prices cannot describe this line" in text for text in results["warnings"])
    rates = {name: one["profit_rate"]["mean"] for name, one in results["policies"].items()}
    assert rates[results["best_rule"]] > 1.05 * rates["run_to_failure"]


def test_haste_brings_a_job_forward():
    _, _, rule = paper_line()
    assert as_planner(replace(rule, haste=(1.6, 1, 1))).due[0] == 2


@pytest.mark.usefixtures("usual_budgets")
def test_the_first_answer_names_the_rule_and_about_what_it_earns():
    spec, line, rule = paper_line()
    experiment = Experiment(spec, line, train_settings(), default_protocol(line))
    lead = cost_of(line, Rule(), 28 * DAY)["mean"] - cost_of(line, rule, 28 * DAY)["mean"]
    said = re.fullmatch(
        r"First answer: the best rule is priced\. "
        r"It earns roughly ([\d,]+) a year more than running to failure\.",
        first_answer(experiment, rule),
    )
    assert float(said[1].replace(",", "")) == pytest.approx(lead * 365 * DAY, rel=0.15)


def test_a_test_goes_on_only_while_its_verdict_is_open():
    spec, line, rule = paper_line()
    experiment = Experiment(spec, line, train_settings(), Protocol(7 * DAY, 140 * DAY, 60, "worn"))
    rules = {"priced": rule, "run_to_failure": Rule()}

    def taken(contender):
        policies = {name: RulePolicy(line, one) for name, one in rules.items()}
        policies["learned"] = RulePolicy(line, contender)
        test, samples = settled_test(experiment, policies, rules, SILENT)
        assert np.array_equal(samples["priced"].profit, test.test(policies["priced"]).profit)
        return test.protocol.replications

    assert taken(Rule()) == 30
    assert taken(replace(rule, thrift=(1.2, 1, 1))) == 60
