"""What the answer says to change, and what each change is worth, against renewal theory."""

import csv
import html
import json

import pytest
from inputs import written
from runs import command, read_results
from test_trust import ADVICE, PART, YEAR, a_year, gain, line

from assembly_sim.cli.terminal import MAX_CHANGE_ROWS
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.reports.pages.change_list import changes_of
from assembly_sim.reports.pages.job_timing import calendar_time_words
from assembly_sim.reports.pages.opening import change_rows, opening_of
from assembly_sim.reports.pages.units import results_for_display
from assembly_sim.reports.pages.wording import period
from assembly_sim.sim.engines import budget

SOURCES = ("cash_saved", "extra_output", "moved_tasks")
TUNED = "policy=age", "tuning.effort=0.05"
STATUTORY = {
    "wear": {"model": "weibull", "shape": 1, "scale": 50_000, "clock": "calendar"},
    "preventive": {"time": 0, "cost": 380},
    "corrective": {"time": 0, "cost": 380},
}


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Return a function that gives a run's results, its changes.csv, and what it says."""
    monkeypatch.setattr(budget, "PARAMETER_DRAW", budget.Budget(3e-4, 2, 8))
    monkeypatch.setattr("assembly_sim.reports.analysis.what_if.FACTORS", ())
    monkeypatch.setattr("assembly_sim.reports.analysis.timeline.PLANT_OPERATIONS", 500)

    def run(content, *arguments):
        path, folder = written(tmp_path, "given.yaml", json.dumps(content)), tmp_path / "run"
        size = "eval.replications=20", "eval.horizon=10000", "threads=1"
        assert command("evaluate", f"line_file={path}", *size, *arguments, f"out={folder}") == 0
        with (folder / "changes.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        printed, page = capsys.readouterr().out, (folder / "report.html").read_text("utf-8")
        results = read_results(folder)
        if len(results["policies"]) > 1:
            assert f'"headline">{printed.splitlines()[0]}<' in html.unescape(page)
        return results, rows, printed

    return run


def total(rows, column):
    return sum(float(row[column]) for row in rows)


def assert_adds_up(rows, money, period="a_year"):
    assert total(rows, f"worth_{period}") == pytest.approx(money)
    assert sum(total(rows, f"{source}_{period}") for source in SOURCES) == pytest.approx(money)


def test_each_change_is_worth_what_renewal_theory_says(evaluate):
    dear = {"name": "=b", "corrective": {"time": 0, "cost": 3000}}
    results, rows, printed = evaluate(line({}, dear), *ADVICE)
    assert [(row["machine"], row["component"]) for row in rows] == [("S", "a"), ("S", "'=b")]
    for row, costs in zip(rows, [(1000, 100), (3000, 100)], strict=True):
        assert (float(row["today_hours"]), float(row["advised_hours"])) == (250, 120)
        assert (row["today"], row["advised"]) == ("every 1.5 weeks", "every 5 days")
        assert row["change"] == "shortened"
        assert float(row["cash_saved_a_year"]) == pytest.approx(gain(costs=costs), rel=0.15)
    assert_adds_up(rows, results["money_a_year"]["mean"])
    assert printed.startswith("Change 2 jobs: +") and "the advice of the rule age" in printed
    assert "fit again" not in printed and "required" not in printed


def test_extra_output_goes_to_the_component_whose_stops_were_saved(evaluate):
    slow = {"corrective": {"time": 10, "cost": 0}, "preventive": {"time": 0, "cost": 0}}
    content = line({}, slow, part_value=1000)
    results, (quick, stopping), _ = evaluate(content, *ADVICE)
    assert float(stopping["extra_output_a_year"]) == pytest.approx(gain(costs=(1000, 0)), rel=0.2)
    assert float(stopping["cash_saved_a_year"]) == float(quick["extra_output_a_year"]) == 0
    assert_adds_up([quick, stopping], results["money_a_year"]["mean"])


def test_a_better_balance_and_a_shared_task_count_as_moved_tasks(evaluate):
    """At home the cycle is 10. With y at B it is 6, and with y shared it is 5.5."""
    tasks = [{"name": name, "time": 5, "station": "A", "eligible": ["A", "B"]} for name in "xy"]
    tasks += [{"name": "z", "time": 1, "station": "B"}]
    content = {"time_unit": "h", "part_value": 100, "stations": [{"name": "A"}, {"name": "B"}]}
    results, rows, printed = evaluate(content | {"tasks": tasks}, "tuning.effort=0.05")
    assert [row["job"] for row in rows] == ["moved tasks"]
    assert total(rows, "moved_tasks_a_year") == pytest.approx(100 * YEAR * (1 / 5.5 - 1 / 10), 0.01)
    assert printed.startswith("Move tasks: +71,") and "running to failure" in printed
    assert "money_a_year" not in results


@pytest.mark.parametrize("required", [False, True])
def test_a_statutory_test_is_dropped_in_plain_words_unless_it_is_required(required, evaluate):
    practice = [{"service": "S/a", "after": 250}]
    practice += [{"service": "S/test", "every": "4 weeks", "required": required}]
    content = line({}, STATUTORY | {"name": "test"}, practice=practice)
    results, rows, printed = evaluate(content, *TUNED)
    test = rows[1]
    assert test["change"] == ("kept" if required else "dropped")
    assert (test["advised_hours"] == "672.0") == required
    saved = 0 if required else 380 * YEAR / 672
    assert float(test["worth_a_year"]) == pytest.approx(saved, abs=300)
    assert ("drops S/test" in printed, "`required: true`" in printed) == (not required,) * 2
    assert_adds_up(rows, results["money_a_year"]["mean"])


def test_a_fitted_line_is_stretched_to_twice_today_and_told_to_fit_again(evaluate):
    fitted = STATUTORY | {"wear": STATUTORY["wear"] | {"uncertainty": {"rate": 0.1}}}
    _, (row,), printed = evaluate(line(fitted), *TUNED)
    assert (row["change"], float(row["advised_hours"])) == ("stretched", 500)
    assert "stretches S/a" in printed
    assert "past twice today's" in printed and "fit again" in printed


def test_a_component_that_is_unlike_its_log_keeps_its_practice_and_the_rest_is_promised(evaluate):
    failures, services = a_year(250)
    logged = {"failures": round(9 * failures), "services": round(3 * services), "over": "3 years"}
    results, (free, doubted), printed = evaluate(line({}, {"logged": logged}), *TUNED)
    assert (doubted["change"], doubted["unlike_log"]) == ("kept", "yes")
    assert (free["change"], float(doubted["worth_a_year"])) == ("shortened", 0)
    assert printed.startswith("Change 1 job: +") and "Keep today's practice for S/b" in printed
    assert total([free], "worth_a_year") == pytest.approx(results["money_a_year"]["mean"], 0.05)


def test_where_today_is_best_nothing_is_to_change(evaluate):
    _, rows, printed = evaluate(line({}), "policy=age", "policy.ages=2000")
    assert [(row["change"], row["worth_a_year"]) for row in rows] == [("kept", "0.0")]
    assert printed.startswith("Keep today's practice: no policy")


def test_a_long_line_in_abstract_time_is_summed_up_without_losing_money(evaluate, tmp_path):
    worn = {"time": 50, "wear": {"levels": 4, "life": 400}}
    worn |= {key: PART[key] for key in ("preventive", "corrective")}
    content = {"time_unit": "step", "stations": MAX_CHANGE_ROWS + 3, "station_defaults": worn}
    content |= {"practice": [{"service": "all", "every": 2000}]}
    results, rows, printed = evaluate(content, "policy=threshold", "policy.levels=3")
    rates = [policy["profit_rate"]["mean"] for policy in results["policies"].values()]
    assert_adds_up(rows, 1000 * (rates[0] - rates[1]), "per_1000")
    first = results["policies"]["threshold"]["stations"]["S1"]["service_rate"]["mean"]
    assert float(rows[0]["advised_time"]) == pytest.approx(1 / first, 1e-3)
    assert rows[0]["advised"].endswith("step (at level 3)")
    assert " in 1,000 step over" in printed and "3 more in" in printed


def test_the_agents_are_advised_by_their_measured_intervals_only_if_they_won(trained_run):
    run = RunFolder(trained_run)
    spec, results = run.read_line(), run.read_scores()
    for advice, words in (("learned", "of the agents"), (results["best_rule"], "of the rule")):
        results["recommended"] = advice
        changes, readable = changes_of(spec, results), results_for_display(spec, results)
        assert words in " ".join(opening_of(spec, readable, changes).points)
        in_francs = spec.model_copy(update={"currency": "CHF"})
        assert " CHF a year over" in opening_of(in_francs, readable, changes).headline
        own, today = (results["policies"][name] for name in (advice, "run_to_failure"))
        lead = own["profit_rate"]["mean"] - today["profit_rate"]["mean"]
        assert changes.gain.total == pytest.approx(lead * YEAR * 60)
        assert len(change_rows(readable, changes)) >= len(changes.changed)
        for job in changes.changed if advice == "learned" else ():
            rate = own["components"][job.member.name][f"{job.job}_rate"]["mean"]
            assert job.advised.interval == pytest.approx(1 / rate)


def test_the_report_and_improve_mean_the_same_by_a_year(evaluate, tmp_path):
    calendar = {"start": "2027-01-04", "shifts": ["Mon-Fri 06:00-22:00"]}
    calendar |= {"closed": ["2027-07-05 to 2027-08-08"]}
    content = {"time_unit": "h", "part_value": 10, "calendar": calendar, "stations": [{"time": 1}]}
    results, *_ = evaluate(content, "eval.horizon=16800")
    given, improved = tmp_path / "given.yaml", tmp_path / "improved"
    assert command("improve", f"line_file={given}", "effort=0.01", f"out={improved}") == 0
    profit = read_results(improved)["profit_a_year"]["mean"]
    assert profit == pytest.approx(10 * 80 * 47 / 52 * YEAR / 168, rel=0.002)
    del results["working_year"]  # as release 3 stored it
    readable = results_for_display(RunFolder(tmp_path / "run").read_line(), results)
    rate = readable["policies"]["run_to_failure"]["profit_rate"]["mean"]
    assert (rate * period(readable)[0], period(readable)[1]) == (
        pytest.approx(profit, 0.002),
        "year",
    )


def test_report_leaves_a_list_that_the_user_has_edited(evaluate, tmp_path):
    evaluate(line({}), *ADVICE)
    listed = tmp_path / "run" / "changes.csv"
    listed.write_text("mine")
    assert command("report", f"run={tmp_path / 'run'}", f"out={tmp_path / 'again'}") == 0
    assert listed.read_text() == "mine"


@pytest.mark.parametrize(
    ("time", "unit", "words"),
    [
        (168, "h", "week"),
        (40, "h", "40 hours"),
        (20, "min", "20 min"),
        (156, "week", "3 years"),
        (730.5, "h", "month"),
        (2191.5, "h", "3 months"),
        (13, "week", "13 weeks"),
    ],
)
def test_an_interval_is_said_in_a_unit_that_suits_it(time, unit, words):
    assert calendar_time_words(time, unit) == words
