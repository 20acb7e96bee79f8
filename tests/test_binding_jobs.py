"""Required and capped jobs, and the three patterns of failure, in advice and in work orders."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from inputs import refused, written
from runs import command, read_results
from test_recommend import assert_recommends_what_it_did
from test_work_list import initial_at, one_machine
from untrained import untrained

from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.io.states.state_file import read_state
from assembly_sim.io.states.table import write_state_table
from assembly_sim.model.hours import DAY
from assembly_sim.operations.advice.from_file import engine_at
from assembly_sim.operations.advice.recommendation import recommend
from assembly_sim.operations.work_orders.problem import Pin
from assembly_sim.operations.work_orders.scheduler import solve_list
from assembly_sim.operations.work_orders.simulation import risks_of
from assembly_sim.policies.rules.rule import Rule

FAULT = {"infant": {"chance": 0.3, "life": 20}}
AGED = {"model": "weibull", "shape": 2.5, "scale": 200, "clock": "calendar"}
WEEKDAYS = {"shifts": ["Mon-Fri 06:00-22:00"], "windows": ["Sat 06:00-09:00"]}


@cache
def plant(required=True):
    """Return a line with all three patterns, on a Weibull life and on levels."""
    jobs = {"preventive": {"time": 1, "cost": 100} | FAULT}
    jobs["corrective"] = {"time": 3, "cost": 500, "restores": 0.2} | FAULT
    stations = [
        {"name": "pump", "wear": AGED | {"random": 300}} | jobs,
        {"name": "fan", "wear": {"levels": 4, "life": 150, "random": 300}} | jobs,
    ]
    practice = [
        {"service": "pump", "every": 120, "required": required},
        {"service": "fan", "after": 90},
    ]
    line = {"time_unit": "h", "station_defaults": {"time": 1, "buffer": 0}, "practice": practice}
    return parse_line(line | {"stations": stations})


def state(pump=(), fan=()):
    stations = {
        "pump": {"status": "working", "age": 30, "since_service": 30} | dict(pump),
        "fan": {"status": "working", "level": 1, "run_since_service": 30} | dict(fan),
    }
    return {"time": 1000, "stations": stations}


def ruled(spec, rule):
    return replace(untrained(spec, partner=rule), weights={})


@pytest.mark.parametrize(
    "agent, rule",
    [
        ("both", Rule(stretch=(None, 2))),
        ("reassignment", Rule(intervals=(80, 70))),
    ],
)
def test_a_written_state_gives_the_policy_all_that_it_saw(agent, rule):
    spec = plant()
    actions = assert_recommends_what_it_did(untrained(spec, agent, partner=rule), 90, 6)
    assert "service" in actions


@pytest.mark.parametrize("has_agents", [True, False])
@pytest.mark.parametrize(
    "stretch, changes, job, reason",
    [
        (None, {"pump": {"since_service": 120}}, "service pump", "it is required"),
        (2, {"fan": {"run_since_service": 180}}, "service fan", "twice today's interval"),
        (1, {"fan": {"run_since_service": 90}}, "service fan", "keeps today's practice"),
    ],
)
def test_the_advice_keeps_a_binding_job_and_says_why(has_agents, stretch, changes, job, reason):
    trained = untrained(plant(), partner=Rule(stretch=(None, stretch)))
    advice = recommend(trained if has_agents else replace(trained, weights={}), state(**changes))
    assert [choice.text for choice in advice.decisions[0].maintenance] == [job]
    assert reason in advice.maintenance.reason and reason in str(advice)


def test_the_advice_warns_of_a_required_job_that_has_no_crew():
    busy = state({"since_service": 130}, {"status": "service"})
    assert "required service of pump is due" in str(recommend(ruled(plant(), Rule()), busy))


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"pump": {"since_service": None}}, "pump: since_service: is missing. A required job"),
        ({"pump": {"status": "failed", "since_service": None}}, "pump: since_service: is missing"),
        ({"pump": {"status": "failed", "age": None}}, "give its age when it failed"),
        ({"fan": {"run_since_service": None}}, "fan: run_since_service: is missing"),
        ({"fan": {"run_since_service": -1}}, "fan: run_since_service"),
        ({"fan": {"run_time": 40}}, "fan: run_since_service: is less than `run_time`"),
        ({"fan": {"last_job": "overhaul"}}, "fan: last_job: cannot be overhaul"),
        ({"fan": {"last_job": "paint"}}, "fan: last_job"),
    ],
)
def test_a_state_that_would_put_a_job_off_or_cannot_be_is_refused(changes, message):
    agents = untrained(plant(), partner=Rule(stretch=(None, 2)), **{"learner.advice": False})
    assert message in refused(recommend, agents, state(**changes))


def test_a_table_holds_the_last_job_and_the_level_at_a_failure(tmp_path):
    given = state({"last_job": "none"}, {"status": "failed", "level": 2, "last_job": "repair"})
    write_state_table(tmp_path / "now.csv", given)
    engine = engine_at(ruled(plant(), Rule()), read_state(tmp_path / "now.csv", plant()))
    known, line = engine.known().components[0], engine.line
    assert known["last_job"].tolist() == [0, line.components["repair"][1]]
    assert (known["level"][1], known["level_at_failure"][1]) == (4, 2)
    assert known["run_since_service"][1] * line.parameters.quantum == pytest.approx(30)


def patterned(wear, restores, rule, by_prices=False, **keys):
    station = {"wear": wear, "preventive": {"time": 0, "cost": 100} | FAULT}
    station["corrective"] = {"time": 0, "cost": 500, "restores": restores}
    return one_machine(rule, by_prices, station=station, **keys)


@pytest.mark.parametrize("wear", [AGED, {"levels": 4, "life": 300, "clock": "calendar"}])
def test_the_lists_chance_of_a_failure_is_the_engines(wear):
    policy = patterned(wear | {"random": 400}, 0, Rule(ages=(70,)))
    initial = initial_at(policy.line, 0, [10], [0])
    components = initial.known.components
    components["last_job"] = policy.line.components["service"]
    components["since_look"] = components["run_since_service"] = components["run_time"]
    listed = risks_of(policy, solve_list(policy, initial, 3), 2000, 0)
    assert listed.jobs[0].failure_chance > 0.3
    assert listed.jobs[0].failure_chance == pytest.approx(listed.failing_first[0], abs=0.035)
    assert listed.jobs[0].done_share > 0.99  # no repair strikes it off


def test_with_minimal_repair_the_dates_are_barlow_and_hunters():
    """A planted fault adds its failure to the price of a service; random ones move no date."""
    policy = patterned(AGED | {"random": 60}, 0, Rule(), True)
    best = 200 * ((100 + 0.3 * 500) / 500 / 1.5) ** 0.4
    first, second = solve_list(policy, initial_at(policy.line, 0, [40]), 11).jobs
    assert 40 + first.start / 60 == pytest.approx(best, rel=0.06)
    assert (second.start - first.end) / 60 == pytest.approx(best, rel=0.06)


@pytest.mark.parametrize("by_prices", [True, False])
def test_an_interval_counts_from_the_last_service_if_repairs_may_not_renew(by_prices):
    repair = {"time": 0, "cost": 500, "uncertainty": {"restores": 0.2}}
    policy = one_machine(Rule(ages=(98,)), by_prices, station={"corrective": repair})
    initial = initial_at(policy.line, 0, [5])
    initial.known.components["run_since_service"] = round(60 / policy.line.parameters.quantum)
    assert solve_list(policy, initial, 3).jobs[0].start / 60 == pytest.approx(38, abs=3)


def statutory(rule, by_prices, count=1, **habit):
    """Return the policy of machines whose service is dear and prevents nothing."""
    wear = {"model": "weibull", "shape": 1, "scale": 900}
    station = {"wear": wear, "preventive": {"time": 1, "cost": 380}}
    station["corrective"] = {"time": 1, "cost": 380}
    keys = {"calendar": WEEKDAYS, "part_value": 100, "practice": [{"service": "all"} | habit]}
    return one_machine(rule, by_prices, count, station=station, **keys)


def served_days_ago(policy, days):
    initial = initial_at(policy.line, 7 * 24 * 10)
    ago = round(days * 24 / policy.line.parameters.quantum)
    initial.known.components["serviced"] = initial.known.floor["now"] - ago
    return initial


@pytest.mark.parametrize(
    "rule, by_prices, habit",
    [
        (Rule(), True, {"every": "10 d", "required": True}),
        (Rule(), False, {"every": "10 d", "required": True, "in": "window"}),
        (Rule(practice=True), False, {"every": "10 d", "required": True}),
        (Rule(stretch=(2.0, 2.0)), True, {"every": "5 d"}),
    ],
)
def test_following_the_list_keeps_every_deadline_and_wastes_no_job(rule, by_prices, habit):
    """The stretches are floats, since whole numbers would compile the simulator once more."""
    policy = statutory(rule, by_prices, 2, **habit)
    initial, days = served_days_ago(policy, 3), 21
    listed = solve_list(policy, initial, days)
    assert not any(entry.is_late(days * DAY) for entry in listed.jobs)
    assert {entry.is_required for entry in listed.jobs} == {"required" in habit}
    events, calendar = risks_of(policy, listed, 8, 0).scenarios.events, listed.calendar
    for scenario in range(8):
        for job in policy.line.components["service"]:
            times = events["time"][(events["scenario"] == scenario) & (events["job"] == job)]
            gaps = np.diff([-3, *(times - calendar.now) / calendar.quanta / DAY, days])
            assert gaps.max() < 10.1 and gaps[:-1].min() > 5  # a repair may take the crew first


def test_a_required_job_by_running_time_is_dated_before_that_time():
    policy = statutory(Rule(), False, after="100 h", required=True)
    listed = solve_list(policy, served_days_ago(policy, 0), 21)
    clock = policy.cost_table.wear_clock(0, listed.calendar.timeline)
    runs = np.diff(clock[[0, *(entry.start for entry in listed.jobs)]])
    assert len(runs) == 2 and ((runs > 80) & (runs < 101.1)).all()


def test_a_component_that_keeps_todays_practice_gets_its_dates_on_a_priced_list():
    practice = [{"service": "all", "after": 30}]
    policy = one_machine(Rule(stretch=(1.0,)), True, practice=practice)
    entries = solve_list(policy, initial_at(policy.line, 0, [10]), 3).jobs
    assert [entry.start for entry in entries] == pytest.approx([20 * 60, 50 * 60], abs=2)


@pytest.mark.parametrize("pins", [[], [Pin(1, 30 * DAY, None, "", "")]])
def test_a_required_job_that_cannot_be_in_time_is_listed_as_late(pins):
    policy = statutory(Rule(), True, every="10 d", required=True, **{"in": "window"})
    (entry,) = solve_list(policy, served_days_ago(policy, 8), 4, pins).jobs
    assert entry.start is None and entry.is_required and entry.is_late(4 * DAY)


LEGAL = """
time_unit: min
part_value: 38
calendar: {start: 2026-07-06, shifts: [Mon-Fri 06:00-22:00], windows: [Sat 06:00-14:00]}
practice:
  - {service: press/test, every: 4 weeks, required: true}
stations:
  - name: press
    time: 15
    components:
      - name: punch
        wear: {model: weibull, shape: 3, scale: 500 h}
        preventive: {time: 40, cost: 200}
        corrective: {time: 2 h, cost: 600, restores: 0}
      - name: test
        wear: {model: weibull, shape: 1, scale: 5000 h}
        preventive: {time: 2 h, cost: 380}
        corrective: {time: 2 h, cost: 380}
"""
PUNCH = "press,punch,2026-07-20 06:00,pm\npress,punch,2026-07-29 10:00,failure\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("legal")
    line = written(folder, "legal.yaml", LEGAL)
    arguments = f"line_file={line}", "policy=run_to_failure", "eval.replications=2"
    assert command("evaluate", *arguments, f"hydra.run.dir={folder / 'run'}") == 0
    return folder / "run"


def listed_from(run, folder, rows):
    log = written(folder, "log.csv", f"asset,component,date,event\n{rows}")
    arguments = f"run={run}", f"log={log}", "from=2026-08-03", "days=42", "futures=10"
    assert command("schedule", *arguments, f"hydra.run.dir={folder / 'list'}") == 0
    return read_results(folder / "list")


def test_a_log_gives_a_required_job_each_time_that_it_falls_due(run, tmp_path):
    results = listed_from(run, tmp_path, PUNCH + "press,test,2026-07-15 08:00,pm\n")
    starts = [datetime.fromisoformat(job["start"]) for job in results["jobs"]]
    gaps = [b - a for a, b in pairwise([datetime(2026, 7, 15, 8), *starts])]
    assert len(gaps) == 2 and all(timedelta(27) < gap <= timedelta(28) for gap in gaps)
    assert all(job["required"] and job["start"] <= job["due"] for job in results["jobs"])
    assert not any("in time" in note for note in results["notes"])
    assert (tmp_path / "list/schedule.html").read_text("utf-8").count(">required<") == 2


def test_a_required_job_that_the_log_lacks_is_due_and_the_list_opens_with_that(
    run, tmp_path, capsys
):
    results = listed_from(run, tmp_path, PUNCH)
    assert results["jobs"][0]["start"] == "2026-08-03T06:00:00"
    assert "cannot be done in time: the required service of press/test" in results["notes"][0]
    printed = " ".join(capsys.readouterr().out.split())
    assert printed.index("cannot be done in time") < printed.index("Fails first")
    assert "the log does not date the service of press/test" in printed
