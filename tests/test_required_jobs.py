"""Jobs that bind every policy: required ones, and today's on a fitted line."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from simulation import keys
from untrained import untrained

from assembly_sim import evaluate_policy
from assembly_sim.balancing.plans import home_arrays
from assembly_sim.evaluation.tracing import record_events, trace_rows
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.reports.pages.maintenance_plan import write_plan
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import roll_out

WEEK = 7 * 24 * 60
CALENDAR = {"shifts": ["Mon-Fri 06:00-22:00"], "windows": [{"when": "Sat 06:00-14:00"}]}
FITTED = {"uncertainty": {"rate": 0.2}}


def press(test, calendar=CALENDAR, wear=()):
    """Its statutory test earns nothing, since what it tests does not wear."""

    def component(name, shape, scale, service_cost):
        return {
            "name": name,
            "wear": {"model": "weibull", "shape": shape, "scale": scale, **dict(wear)},
            "preventive": {"time": 40, "cost": service_cost},
            "corrective": {"time": 120, "cost": 600},
        }

    components = [component("punch", 3, "500 h", 200), component("test", 1, "900 h", 380)]
    practice = [
        {"service": "press/punch", "every": "3 weeks"},
        {"service": "press/test", **test},
    ]
    line = {"time_unit": "min", "part_value": 400, "practice": practice}
    line |= {"calendar": calendar} if calendar else {}
    return parse_line(
        line | {"stations": [{"name": "press", "time": 160, "components": components}]}
    )


def weeks_between_tests(spec, policy, weeks=30):
    line = home_arrays(spec)
    rows = trace_rows(spec, line, record_events(line, policy, keys(1), weeks * WEEK))
    tests = (r for r in rows if r["event"] == "job" and r["component"] == "press/test")
    begun = [row["time"] for row in tests if row["value"] == "service"]
    return np.diff([0, *begun, weeks * WEEK]) / WEEK


def yearly_tests(spec, rule):
    line = home_arrays(spec)
    sample = roll_out(FastEngine(line, 8), RulePolicy(line, rule), keys(8), 0, 260 * WEEK, "new")
    return sample.jobs["started"][:, line.components["service"][1]].mean() / 5


def plan_of(spec, rule, folder):
    write_plan(folder / "plan.csv", spec, rule)
    rows = csv.DictReader(io.StringIO((folder / "plan.csv").read_text("utf-8-sig")))
    return {row["component"]: row for row in rows}


@pytest.mark.parametrize(
    "calendar, when", [(None, {}), (CALENDAR, {}), (CALENDAR, {"in": "window"})]
)
@pytest.mark.parametrize("rule", [Rule(), Rule(ages=(9000, None)), Rule(practice=True)])
def test_no_rule_lets_a_required_job_come_late(calendar, when, rule):
    """Only a job that is under way may hold it up."""
    spec = press({"every": "4 weeks", "required": True, **when}, calendar)
    gaps = weeks_between_tests(spec, RulePolicy(home_arrays(spec), rule))
    assert gaps[1:-1].min() > 3 and gaps[1:].max() <= 4 + 360 / WEEK


@pytest.mark.parametrize("due", [{"after": "320 h"}, {"after_parts": 120}])
def test_a_job_may_be_required_by_running_hours_or_by_parts(due):
    spec = press(due | {"required": True})
    today = yearly_tests(spec, Rule(practice=True))
    assert today > 8 and yearly_tests(spec, Rule()) == pytest.approx(today, rel=0.03)


def test_the_tuned_rule_drops_a_useless_job_unless_it_is_required(tmp_path):
    free, bound = (press({"every": "4 weeks", "required": flag}) for flag in (False, True))
    dropping, keeping = (tune_rules(home_arrays(spec), 1e-3).best for spec in (free, bound))
    assert yearly_tests(free, dropping) == 0
    assert yearly_tests(bound, keeping) == yearly_tests(bound, Rule(practice=True)) > 12
    assert plan_of(free, dropping, tmp_path)["test"]["job"] == "repair"
    row = plan_of(bound, keeping, tmp_path)["test"]
    assert (float(row["calendar_hours"]), row["details"]) == (4 * 168, "required")


def test_the_agents_keep_a_required_job_though_they_would_always_wait():
    spec = press({"every": "4 weeks", "required": True})
    trained = untrained(spec, "maintenance")
    for weights in trained.weights["maintenance"].values():
        weights.zero_()
    gaps = weeks_between_tests(spec, trained.policy(home_arrays(spec)))
    assert gaps[1:-1].min() > 3 and gaps.max() <= 4 + 360 / WEEK


def test_a_users_function_keeps_a_required_job():
    spec = press({"every": "4 weeks", "required": True})
    settings = {"tuning.effort": 1e-3, "eval.replications": 2, "eval.horizon": 20 * WEEK}
    results = evaluate_policy(
        spec, maintenance=lambda view: None, settings=settings, progress=False
    )
    own, today = (results["policies"][name] for name in ("own", "run_to_failure"))
    assert own["service_rate"]["mean"] == today["service_rate"]["mean"] > 0


def test_a_fitted_component_is_stretched_to_twice_todays_interval_and_no_further(tmp_path):
    spec = press({"every": "4 weeks", "in": "window"}, wear=FITTED)
    baselines = tune_rules(home_arrays(spec), 1e-3)
    for rule in baselines.rules.values():
        assert yearly_tests(spec, rule) == pytest.approx(6.5, abs=0.25)
    row = plan_of(spec, baselines.best, tmp_path)["test"]
    assert (float(row["calendar_hours"]), row["counted_from"]) == (8 * 168, "service")


def test_a_doubted_component_gets_todays_jobs_and_no_others(tmp_path):
    spec = press({"every": "4 weeks"}, wear=FITTED)
    best = tune_rules(home_arrays(spec), 1e-3, as_today=[1]).best
    eager = replace(Rule(ages=(600, 600)), stretch=best.stretch)
    today = yearly_tests(spec, Rule(practice=True))
    assert yearly_tests(spec, best) == yearly_tests(spec, eager) == today
    assert float(plan_of(spec, best, tmp_path)["test"]["calendar_hours"]) == 4 * 168
