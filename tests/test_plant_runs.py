"""Whole runs on a plant's line: what they lead with, and how long lives change them."""

import json

import pytest
from inputs import ROOT, written
from runs import command, read_results

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.protocol import default_protocol
from assembly_sim.io.lines.line_file import builtin_line, load_line
from assembly_sim.model.changes import changed_line
from assembly_sim.model.timescales import cycle_time
from assembly_sim.policies.exact.iteration import solve
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.analysis.timeline import _calendar_spans
from assembly_sim.reports.pages.wording import signed_money
from assembly_sim.sim.engines import budget
from assembly_sim.support.errors import InputError
from assembly_sim.training.run_warnings import coarse_warnings

QUICK = ["tuning.effort=0.01", "eval.replications=3", "train.steps=600", "train.evaluations=1"]
QUICK += ["learner.lines=32"]


@pytest.mark.usefixtures("usual_budgets")
def test_a_run_leads_with_the_gain_over_practice_in_money_a_year(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("assembly_sim.reports.analysis.timeline.PLANT_OPERATIONS", 3_000)
    monkeypatch.setattr(budget, "LONG_LIVES_TEST", budget.Budget(0.3, 16, 100))
    monkeypatch.setattr(budget, "LONGEST_LONG_LIVES_TEST", budget.Budget(0.9, 16, 100))
    monkeypatch.setattr(budget, "CONTROL_REGRESSION", budget.Budget(0.15))
    monkeypatch.setattr("assembly_sim.reports.analysis.what_if.FACTORS", ())
    monkeypatch.setattr("assembly_sim.training.validation.VALIDATION", budget.Budget(0.3, 16, 192))
    text = (ROOT / "conf/line/two_shifts.yaml").read_text() + "measured: {good_per_hour: 70}\n"
    line, run = written(tmp_path, "plant.yaml", text), tmp_path / "run"
    assert command("train", f"line_file={line}", *QUICK, f"hydra.run.dir={run}") == 0
    results, printed = read_results(run), capsys.readouterr().out
    rates = {name: one["profit_rate"]["mean"] for name, one in results["policies"].items()}
    name, gain = results["recommended"], results["gain_over_practice"]
    assert gain["low"] > 0 and gain["mean"] == pytest.approx(rates[name] / rates["practice"] - 1)
    lead = (
        f" jobs and move tasks: {signed_money((rates[name] - rates['practice']) * 525_960)} a year"
    )
    assert lead in printed.splitlines()[0] and lead in (run / "report.html").read_text()

    own = results["policies"]["practice"]
    assert sum(one["mean"] for one in own["profit"].values()) == pytest.approx(rates["practice"])
    assert own["components"]["weld 2/tips"]["service_rate"]["mean"] == pytest.approx(
        1 / 20_160, 0.03
    )
    assert own["machines"]["weld 1"]["stop_rate"]["mean"] > 0
    hourly = own["throughput"]["mean"] * 60 * 168 / 80
    assert results["measured"]["simulated"]["mean"] == pytest.approx(hourly)
    assert any("against the 70 measured" in warning for warning in results["warnings"])
    assert results["validation"]["lot"] > 1 and results["engines"]["agree"]
    hours = json.loads((run / "analysis.json").read_text())["timeline"]["hours"]
    assert hours["closed"][0] == [0, 360]
    assert list(_calendar_spans(planned_arrays(load_line(line)), "window", 20_000)) == [
        (7560, 7800)
    ]
    for example in run.glob("example_state.*"):
        folder = tmp_path / example.suffix[1:]
        assert (
            command("recommend", f"run={run}", f"state={example}", f"hydra.run.dir={folder}") == 0
        )


def test_ten_times_the_lives_takes_at_most_three_times_the_simulation():
    def operations(factor):
        line = planned_arrays(changed_line(builtin_line("two_shifts"), {"life_factor": factor}))
        test = default_protocol(line)
        return test.replications * (test.warmup + test.horizon) / cycle_time(line)

    assert operations(1) < operations(10) < 3 * operations(1)


def test_a_coarse_line_that_disagrees_is_named():
    def results(level):
        rates = {"learned": 101, "run_to_failure": 100}
        return {
            "policies": {name: {"profit_rate": {"mean": rate}} for name, rate in rates.items()},
            "validation": {"best_rule_profit_rate": level},
            "gain": about(0.01),
            "saving": about(0.1),
        }

    def about(mean):
        return {"mean": mean, "low": mean - 0.001, "high": mean + 0.001}

    assert not coarse_warnings(results(101), about(0.012), Rule())
    assert "+2.00% there and +1.00% here" in coarse_warnings(results(101), about(0.02), Rule())[0]
    assert "earns +5.0% there" in coarse_warnings(results(105), about(0.01), Rule())[0]


def test_solve_says_what_it_does_not_take_and_what_it_does():
    with pytest.raises(
        InputError, match=r"(?s)it has machines, .*calendar, which .*The solver takes one"
    ):
        solve(builtin_line("two_shifts"))
