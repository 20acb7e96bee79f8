"""Intervals that hold, `saving`, and warnings that come early and are kept."""

from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from inputs import refused, written
from release_1 import unpacked
from runs import QUICK, command, read_results
from simulation import keys

from assembly_sim import train_policy
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation import protocol
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.run_warnings import PlannedWork, skewness_warnings, warnings_before
from assembly_sim.evaluation.scoring import score_policies
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.rollout import simulate, start_replications
from assembly_sim.support.intervals import control_coefficients, mean_interval
from assembly_sim.support.progress import SILENT
from assembly_sim.training import run
from assembly_sim.training.settings import train_settings


def punctual_line(stretch=1):
    """Run to failure it earns 7.6968, and its lives are so alike that it keeps its rhythm."""
    wear = {"model": "weibull", "shape": 7, "scale": 200 * stretch}
    station = {"time": 1, "wear": wear, "corrective": {"time": 30 * stretch, "cost": 200 * stretch}}
    return parse_line({"stations": [station], "part_value": 10})


def settings(**given):
    return train_settings(overrides={key.replace("_", "."): value for key, value in given.items()})


def test_default_intervals_hold_the_true_rate_95_times_in_100():
    spec, seeds = punctual_line(), 500
    line = planned_arrays(spec)
    policy = RulePolicy(line, Rule())
    one = Experiment.set_up(spec, line, settings(eval_replications=30), policy).protocol
    rates = simulate(line, policy, keys(seeds * one.replications), one.span, 1).profit_rate
    intervals = [mean_interval(part) for part in np.split(rates, seeds)]
    assert np.mean([each["low"] < 7.6968 < each["high"] for each in intervals]) >= 0.92
    assert abs(rates.mean() - 7.6968) < 4 * rates.std() / len(rates) ** 0.5


def test_a_life_of_115_000_cycles_is_tested_in_full():
    spec = punctual_line(615)
    line = planned_arrays(spec)
    experiment = Experiment.set_up(spec, line, settings(), None)
    rates = experiment.variance_reduced(
        experiment.test(RulePolicy(line, Rule())), Rule()
    ).profit_rate
    assert abs(rates.mean() - 7.6968) < 4 * rates.std(ddof=1) / len(rates) ** 0.5 < 0.15
    assert not warnings_before(spec, line, settings(), PlannedWork(tunes=True))


def test_a_worn_start_is_as_the_rule_keeps_the_line():
    line, levels = planned_arrays(builtin_line("pumps")), (4, 6, 3, 4)
    engine = make_engine("fast", line, 400)
    start_replications(engine, RulePolicy(line, Rule(levels=levels)), keys(400), 1, "worn")
    found = engine.known().components["level"]
    assert [set(column) for column in found.T] == [set(range(level)) for level in levels]
    assert abs(np.corrcoef(found.T)[np.triu_indices(4, 1)]).max() < 0.2


def test_a_stated_warmup_starts_new_unless_told_otherwise():
    line = planned_arrays(punctual_line())
    asked = (settings(), settings(eval_warmup=5), settings(eval_warmup=5, eval_start="worn"))
    assert [protocol.asked_protocol(line, one.eval).start for one in asked] == [
        "worn",
        "new",
        "worn",
    ]


def test_saving_is_the_lead_over_what_wear_costs_the_rule():
    # A part a minute without wear. Two steps of 10 and a repair of 20, or one and a service of 2.5.
    wear = {"levels": 2, "life": 20, "tick": 10}
    station = {"time": 1, "wear": wear, "preventive": {"time": 2.5}, "corrective": {"time": 20}}
    spec = parse_line({"stations": [station]})
    line = planned_arrays(spec)
    brief = settings(eval_replications=2, eval_warmup=200, eval_horizon=200)
    experiment, careful = Experiment.set_up(spec, line, brief, None), Rule(levels=(1,))
    results = score_policies(
        experiment, RulePolicy(line, careful), {"rule": Rule()}, [], SILENT
    ).results
    assert (results["gain"]["mean"], results["saving"]["mean"]) == pytest.approx((0.6, 0.6))
    assert results["recommended"] == "learned"
    results = score_policies(
        experiment, RulePolicy(line, Rule()), {"rule": careful}, [], SILENT
    ).results
    assert (results["gain"]["mean"], results["saving"]["mean"]) == pytest.approx((-0.375, -1.5))
    assert results["recommended"] == "rule"


@pytest.mark.parametrize(
    "station, given, words",
    [
        ({"corrective": {"time": {"dist": "lognormal", "mean": 5, "cv": 8}}}, {}, "heavy tail"),
        ({"wear": {"model": "weibull", "shape": 0.3, "scale": 50}}, {}, "heavy tail"),
        ({}, {"eval_warmup": 10}, "wear counts for too little"),
        ({"wear": {"levels": 2, "life": 1e12}}, {}, "meets few failures"),
        ({}, {"eval_horizon": 1e9}, "hours. Lower eval.horizon"),
    ],
)
def test_what_makes_a_test_unsafe_or_slow_is_named(station, given, words):
    plain = {"time": 1, "wear": {"levels": 2, "life": 100}, "corrective": {"time": 5}}
    for changes, asked, expected in ((station, given, True), ({}, {}, False)):
        spec = parse_line({"stations": [plain | changes]})
        found = warnings_before(
            spec, planned_arrays(spec), settings(**asked), PlannedWork(tunes=True)
        )
        assert (words in " ".join(found)) == expected == bool(found)


def test_slow_tuning_is_foreseen_from_its_effort():
    plain = {"time": 1, "wear": {"levels": 2, "life": 100}, "corrective": {"time": 5}}
    for effort, expected in ((1, False), (100, True)):
        spec = parse_line({"stations": 200, "station_defaults": plain})
        asked = train_settings(overrides={"tuning.effort": effort})
        found = warnings_before(spec, planned_arrays(spec), asked, PlannedWork(tunes=True))
        assert ("Lower tuning.effort" in " ".join(found)) == expected


def test_a_profit_that_hangs_on_a_few_replications_is_warned_of():
    usual = np.random.default_rng(0).normal(100, 1, 40)
    samples = {"steady": usual, "rash": usual - 50 * (np.arange(40) == 0)}
    (warning,) = skewness_warnings({n: SimpleNamespace(profit=p) for n, p in samples.items()})
    assert "rash" in warning


def test_warnings_come_before_the_long_work_and_stay_in_the_files(tmp_path, monkeypatch, caplog):
    tune, heard = run.tune_rules, []
    monkeypatch.setattr(run, "tune_rules", lambda *more: heard.append(caplog.text) or tune(*more))
    wide = QUICK | {"learner.network.hidden": [300, 8], "train.steps": 200}
    warnings = train_policy("markov3", tmp_path, settings=wide, progress=False).results["warnings"]
    page = (tmp_path / "report.html").read_text("utf-8")
    for words in ("wear counts for too little", "only maintenance learns", "as Adam would"):
        assert words in heard[0] and words in " ".join(warnings) and words in page


def test_a_line_with_nothing_to_decide_is_evaluated_and_not_trained(tmp_path, capsys):
    path = written(tmp_path, "l.yaml", yaml.safe_dump(punctual_line().model_dump(mode="json")))
    quick = [f"line_file={path}", "tuning.effort=0.02", "eval.replications=30"]
    assert command("train", *quick, f"hydra.run.dir={tmp_path / 'run'}") == 0
    results = read_results(tmp_path / "run")
    assert (results["training"]["decisions"], results["recommended"]) == (0, "run_to_failure")
    assert results["policies"]["run_to_failure"]["profit_rate"]["mean"] == pytest.approx(
        7.7, abs=0.1
    )
    assert "nothing to decide" in capsys.readouterr().out
    assert "nothing to decide" in (tmp_path / "run" / "report.html").read_text("utf-8")


def test_work_that_would_never_end_is_refused_at_once_and_costs_no_earlier_run(tmp_path):
    line = builtin_line("gearmotor").model_copy(update={"review_interval": 1e-6})
    assert "Check review_interval" in refused(train_policy, line, tmp_path / "new")
    earlier = unpacked("pumps", tmp_path)
    assert "Check review_interval" in refused(train_policy, line, earlier)
    assert read_results(earlier)["line"] == "pumps"


def test_a_kind_of_luck_that_hardly_varied_gets_no_wild_price():
    common, rare, noise = np.random.default_rng(0).normal(size=(3, 200))
    controls = np.stack([common, 1e-5 * rare], axis=1)
    prices = control_coefficients(5 * common + noise, controls, np.array([0.3, 0.3]))
    assert prices == pytest.approx([5, 0], abs=0.2)
