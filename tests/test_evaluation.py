import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from references import simulate
from scipy import stats

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation import protocol
from assembly_sim.evaluation.kpis import kpis, with_intervals
from assembly_sim.evaluation.verdict import verdict
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.model.timescales import default_horizon, default_warmup
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.settings import PolicySettings
from assembly_sim.policies.rules.tuning import tune_family, tune_rules
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import gain_interval, mean_interval, ratio_interval


def test_the_interval_of_a_mean_is_students():
    values = np.array([1.0, 4, 2, 8])
    interval = mean_interval(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (interval["low"], interval["high"]) == pytest.approx(expected)
    assert mean_interval(values[:1]) == {"mean": 1, "low": None, "high": None}
    assert ratio_interval(values, 0 * values)["mean"] is None


def test_the_paired_interval_of_the_gain_covers_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    rules = rng.normal(10, 1, (2000, 20))
    intervals = [gain_interval(rule + rng.normal(0.2, 0.1, 20), rule) for rule in rules]
    covered = np.mean([one["low"] < 0.02 < one["high"] for one in intervals])
    assert covered == pytest.approx(0.95, abs=0.02)


def test_a_smaller_loss_is_a_gain():
    assert gain_interval(np.array([-8.0, -10]), np.array([-9.0, -11]))["mean"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    "gain, words",
    [
        ((0.012, 0.009, 0.015), "earn 1.2% more than the best tuned rule, age"),
        ((-0.02, -0.03, -0.01), "earn 2.0% less than the best tuned rule, age"),
        ((0.002, -0.001, 0.005), "no clear difference"),
        ((0.002, None, None), "One replication cannot tell"),
    ],
)
def test_the_verdict_is_plain(gain, words):
    interval = dict(zip(("mean", "low", "high"), gain, strict=True))
    assert words in verdict({"gain": interval, "best_rule": "age", "policies": {"learned": {}}})


def test_kpis_equal_those_worked_out_on_paper():
    # Every 10: two operations of 3, a failure, and a repair of 4.
    wear = {"levels": 2, "life": 6, "tick": 3}
    station = {"name": "A", "time": 3, "wear": wear, "corrective": {"time": 4, "cost": 5}}
    spec = parse_line({"stations": [station], "part_value": 7, "crews": 2})
    figures = with_intervals(kpis(spec, planned_arrays(spec), simulate(spec, None, 2, 10, 100)))
    expected = {
        "profit_rate": 0.9,
        "throughput": 0.2,
        "failure_rate": 0.1,
        "mtbf": 6,
        "mttr": 4,
        "work_in_process": 0.6,
        "lead_time": 3,
        "crew_utilisation": 0.2,
    }
    assert {name: figures[name]["mean"] for name in expected} == pytest.approx(expected)
    assert figures["stations"]["A"]["oee"]["oee"]["mean"] == pytest.approx(0.6)
    assert figures["profit"]["failures"]["mean"] == pytest.approx(-0.5)


def test_default_replications_give_the_gain_to_about_three_in_a_thousand():
    spec = builtin_line("flow_even")
    line = planned_arrays(spec)
    times = default_warmup(line), default_horizon(line)
    count = protocol.replications_needed(line, RulePolicy(line, Rule(levels=(5,) * 5)), times[1], 1)
    one, other = (simulate(spec, Rule(levels=(level,) * 5), count, *times) for level in (4, 5))
    gain = gain_interval(one.profit, other.profit)
    assert 0.0015 < gain["high"] - gain["mean"] < 0.004


def test_tuning_finds_the_best_threshold_and_age_where_they_are_known():
    # Ten sure steps of 5: the last safe level is 9, and any age from 45 to just under 50.
    wear = {"levels": 10, "life": 50, "tick": 5}
    station = {"name": "A", "time": 1, "wear": wear, "preventive": {"time": 5}}
    spec = parse_line({"stations": [station | {"corrective": {"time": 50}}], "review_interval": 1})
    tuned = tune_rules(planned_arrays(spec), effort=0.02)
    assert tuned.rules["threshold"].levels == (9,)
    assert 40 < tune_family(planned_arrays(spec), "age", {}, 0.05, 1).ages[0] < 50
    assert tuned.rules["run_to_failure"] == Rule() != tuned.best


@pytest.mark.parametrize(
    "levels, words", [((3, 3), "2 entries for 3 stations"), (5, "above the 4 levels of 'A'")]
)
def test_levels_that_do_not_fit_the_line_are_refused(levels, words):
    with pytest.raises(InputError, match=words):
        PolicySettings(name="threshold", levels=levels).stated_rule(builtin_line("markov3"))


def run(command, folder, *arguments):
    arguments = [f"assembly_sim.{command}", *arguments, f"hydra.run.dir={folder}"]
    subprocess.run([sys.executable, "-m", *arguments], check=True)
    return json.loads((folder / "results.json").read_text())


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_evaluate_writes_results_replications_and_a_trace_that_agree(tmp_path):
    rule = "line=markov3", "policy=threshold", "policy.levels=[3,2,3]", "trace=true"
    results = run(
        "evaluate", tmp_path, *rule, "eval.replications=3", "eval.warmup=0", "eval.horizon=200"
    )
    throughputs = [float(row["throughput"]) for row in rows_of(tmp_path / "replications.csv")]
    assert results["policies"]["threshold"]["throughput"]["mean"] == pytest.approx(
        np.mean(throughputs)
    )
    good = sum(row["value"] == "good" for row in rows_of(tmp_path / "trace.csv"))
    assert len(throughputs) == 3 and good == round(throughputs[0] * 200)


def test_solve_writes_the_optimum_and_the_policy(tmp_path):
    small = ["line.station_defaults.buffer=0", "line.station_defaults.wear.levels=2"]
    results = run("solve", tmp_path, *small)
    assert results["run_to_failure"] < results["optimum"] < 0.908345
    assert "service" in {row["A.start"] for row in rows_of(tmp_path / "policy.csv")}
