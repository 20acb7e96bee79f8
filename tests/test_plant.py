"""A plant's mechanisms on cases worked out on paper, and its keys as people type them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from inputs import ROOT, written
from references import simulate
from simulation import keys

from assembly_sim.balancing.balancer import balance
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.kpis import kpis, with_intervals
from assembly_sim.evaluation.tracing import record_events, trace_rows
from assembly_sim.io.lines.line_file import builtin_line, load_line, parse_line
from assembly_sim.model.actions import GO_BALANCE, KEEP
from assembly_sim.model.activities import PAUSED
from assembly_sim.model.segments import segments_of
from assembly_sim.policies.features.views import PlanView
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import simulate as simulate_batches
from assembly_sim.support.errors import InputError

WEAR = {"levels": 2, "life": 1e9}
HOUR, DAY = 60, 1440
WEEKDAYS = {"shifts": "Mon-Fri 06:00-14:00"}


def plant(stations=None, **keys):
    defaults = {"wear": WEAR, "preventive": {"time": 30, "cost": 10}, "corrective": {"time": 60}}
    stations = stations or [{"name": "A"}]
    return parse_line({"stations": stations, "station_defaults": defaults | {"time": 1}} | keys)


def events_of(spec, rule, until, kind):
    line = planned_arrays(spec)
    events = record_events(line, RulePolicy(line, rule), keys(1), until)
    return [row for row in trace_rows(spec, line, events) if row["event"] == kind]


def jobs_of(spec, until, rule=None):
    rows = events_of(spec, rule or Rule(practice=True), until, "job")
    return [(row["time"], row["component"]) for row in rows]


def components(*names, **more):
    jobs = {"preventive": {"time": 30, "cost": 10}, "corrective": {"time": 60}}
    return [{"name": name, "wear": WEAR, **jobs, **more} for name in names]


def test_a_week_of_shifts_less_breaks_makes_its_open_minutes_in_parts():
    spec = plant(calendar=WEEKDAYS | {"breaks": "10:00-10:30"})
    sample = simulate(spec, None, 1, 0, 7 * DAY)
    assert sample.line["good"] == 5 * 450
    figures = with_intervals(kpis(spec, planned_arrays(spec), sample))
    assert figures["oee"]["oee"]["mean"] == pytest.approx(1)
    assert figures["time"]["closed"]["mean"] == pytest.approx(1 - 5 * 450 / (7 * DAY))


def test_a_window_that_overruns_costs_mondays_production():
    calendar = WEEKDAYS | {"windows": [{"when": "Sat 06:00-06:20", "cost_factor": 2}]}
    spec = plant(calendar=calendar, practice=[{"service": "A", "every": 5 * DAY + 6 * HOUR}])
    sample = simulate(spec, Rule(practice=True), 1, 0, 8 * DAY)
    assert sample.line["good"] == 6 * 480 - 10
    assert sample.profit == sample.line["good"] - 20
    assert sample.machines["time_in"][0, 0, PAUSED] * planned_arrays(
        spec
    ).parameters.quantum == pytest.approx(2 * DAY - 20)


def test_the_job_begun_last_loses_its_crew_first_and_resumes_before_any_new_one():
    calendar = {"windows": [{"when": "Mon 00:00-01:50"}]}
    practice = [{"service": "A", "every": 90}, {"service": ["B", "C"], "every": 100}]
    spec = plant([{"name": name} for name in "ABC"], calendar=calendar, practice=practice)
    rows = events_of(spec, Rule(practice=True), 140, "activity")
    jobs = [
        (r["time"], r["station"], r["value"]) for r in rows if r["value"] in ("service", "paused")
    ]
    assert jobs == [
        (90, "A", "service"),
        (100, "B", "service"),
        (110, "B", "paused"),
        (120, "B", "service"),
    ]


def test_one_visit_pays_for_access_once():
    station = {"name": "A", "components": components("x", "y"), "access": {"time": 15, "cost": 7}}
    spec = plant([station], practice=[{"service": "all", "every": 1000}])
    assert jobs_of(spec, 1500) == [(1000, "A/x"), (1045, "A/y")]
    assert simulate(spec, Rule(practice=True), 1, 0, 1500.5).profit == 1500 - 75 - 27


def test_a_job_waits_for_the_first_window_with_room_for_it():
    windows = [{"when": "Sat 06:00-07:10", "every": "2 weeks"}]
    practice = [{"service": "all", "every": "4 weeks", "in": "window"}]
    spec = plant(
        [{"name": n} for n in "ABC"],
        calendar={"shifts": "Mon 6-7", "windows": windows},
        practice=practice,
    )
    first = 5 * DAY + 6 * HOUR
    assert jobs_of(spec, 21 * DAY) == [(first, "A"), (first + 30, "B"), (first + 14 * DAY, "C")]


@pytest.mark.parametrize("after, times", [("50 parts", [100, 230]), ("1 h", [60, 150, 240])])
def test_a_practice_by_use_falls_due_on_the_dot(after, times):
    spec = plant([{"name": "A", "time": 2}], practice=[{"service": "A", "after": after}])
    assert [time for time, _ in jobs_of(spec, 250)] == times


def test_the_next_part_goes_to_the_machine_that_has_been_idle_longest():
    spec = plant([{"name": "A"}, {"name": "B", "machines": 3, "time": 1.5}])
    rows = [row for row in events_of(spec, Rule(), 7.5, "operation") if row["station"] == "B"]
    assert [row["machine"] for row in rows] == ["B 1", "B 2", "B 3", "B 1", "B 2", "B 3", "B 1"]


def test_orders_beyond_the_backlog_are_lost_and_counted():
    spec = plant([{"name": "A", "time": 3}], release={"every": 1, "backlog": 2})
    ledger = simulate(spec, None, 1, 30.5, 300).line[0]
    assert (ledger["orders"], ledger["good"], ledger["lost_orders"]) == (300, 100, 200)


def test_a_plan_is_held_until_its_time_is_up():
    tasks = [{"name": f"t{t}", "time": 1, "station": "A" if t < 3 else "B"} for t in range(4)]
    spec = parse_line({"stations": ["A", "B"], "tasks": tasks, "reassignment": {"hold": 50}})
    line = planned_arrays(spec)
    engine = make_engine("simpy", line, 1)
    engine.reset(keys(1))
    engine.advance(np.array([GO_BALANCE]))
    while PlanView(line, 2).look(engine).legal.sum() == 1:
        engine.advance(np.array([KEEP]))
    assert engine.totals().time[0] == pytest.approx(50)


def test_the_planner_waits_for_the_window_unless_past_its_higher_threshold():
    wear = {"model": "weibull", "shape": 20, "scale": 1e6}
    calendar = WEEKDAYS | {"windows": ["Sat 06:00-10:00"]}
    spec = plant([{"name": "A", "wear": wear}], calendar=calendar, review_interval=10)
    patient, hasty = (Rule(due=(due,), in_window=(1000.0,)) for due in (3000.0, 2000.0))
    assert jobs_of(spec, 7 * DAY, patient) == [(5 * DAY + 6 * HOUR, "A")]
    assert jobs_of(spec, 7 * DAY, hasty) == [(4 * DAY + 6 * HOUR + 80, "A")]
    waiting = replace(hasty, wait_within=480)
    assert jobs_of(spec, 7 * DAY, waiting) == jobs_of(spec, 7 * DAY, patient)


def test_the_planner_finishes_a_visit_and_keeps_a_stations_last_machine():
    wear = {"model": "weibull", "shape": 20, "scale": 1e6}
    station = {"name": "A", "machines": 2, "components": components("x", "y", wear=wear)}
    spec = plant([station], crews=2, review_interval=10)
    rule = Rule(due=(100.0, 900.0), on_visit=(100.0, 50.0), keep_last_machine=True)
    assert jobs_of(spec, 200, rule) == [
        (100, "A 1/x"),
        (130, "A 1/y"),
        (160, "A 2/x"),
        (190, "A 2/y"),
    ]
    assert jobs_of(spec, 101, replace(rule, keep_last_machine=False)) == [
        (100, "A 1/x"),
        (100, "A 2/x"),
    ]


def test_a_plant_restated_in_seconds_gives_the_same_results(tmp_path):
    text = (ROOT / "conf/line/two_shifts.yaml").read_text()
    restated = text.replace("time_unit: min", "time_unit: s").replace(
        "0.00002", f"{0.00002 / 60:.20f}"
    )
    one, two = (
        simulate(
            load_line(written(tmp_path, f"{factor}.yaml", own)),
            Rule(practice=True),
            2,
            0,
            30 * DAY * factor,
        )
        for own, factor in ((text, 1), (restated, 60))
    )
    assert np.array_equal(one.line["good"], two.line["good"]) and one.jobs["started"].any()
    assert one.profit == pytest.approx(two.profit)


def test_the_balancer_divides_a_load_by_its_machines():
    rng = np.random.default_rng(0)
    for _ in range(12):
        times, machines = rng.integers(1, 20, 7), rng.integers(1, 4, 3)
        arcs = [(t, t + 1) for t in range(6) if rng.random() < 0.5]
        plans = (p for p in product(range(3), repeat=7) if all(p[a] <= p[b] for a, b in arcs))
        best = min((np.bincount(plan, times, 3) / machines).max() for plan in plans)
        found = balance(times, arcs, 3, machines=machines.tolist())
        assert found.proven and found.cycle_time == pytest.approx(best)


def test_the_coarse_line_earns_what_the_real_one_does():
    line = planned_arrays(builtin_line("two_shifts"))
    rough, span = coarse(line), (28 * DAY, 56 * DAY, "worn")
    real, rough_rate = (
        simulate_batches(one, RulePolicy(one, Rule(practice=True)), keys(8), span, 1).profit.mean()
        for one in (line, rough)
    )
    assert rough.parameters.lot > 10 and rough_rate == pytest.approx(real, rel=0.02)


@pytest.mark.parametrize(
    "typed, clean",
    [
        ("[Mon\N{EN DASH}Fri 6:00\N{EN DASH}14:00]", "[Mon-Fri 06:00-14:00]"),
        ("[Sat, Sun 16:00-24:00]", "[Sat-Sun 16:00-00:00]"),
        ("Monday to Friday 10pm - 6am", "[Mon 22:00-06:00, Tue-Fri 22:00-06:00]"),
        ("[sun 22:00-6:00]", "[Sun 22:00-24:00, Mon 00:00-06:00]"),
    ],
)
def test_a_calendar_as_people_type_it_reads_as_a_clean_one(typed, clean, tmp_path):
    one, two = (
        segments_of(
            load_line(
                written(
                    tmp_path, "l.yaml", f"stations: [{{time: 1}}]\ncalendar:\n  shifts: {shifts}"
                )
            )
        )
        for shifts in (typed, clean)
    )
    assert one.tolist() == two.tolist() and len(one) > 1


@pytest.mark.parametrize(
    "text, message",
    [
        ("calendar: {shifts: [6:00-14:00, Mon 13:00-22:00]}", "overlaps 06:00-14:00. Let one end"),
        ("calendar: {shifts: [6:00-7:00], breaks: [5:00-8:00]}", "never open. Add a shift"),
        ("crews: 0", "no crew is ever on duty"),
        ("calendar: {shifts: [Mon 25:00-26:00]}", "no time of day"),
        (
            "calendar: {start: 2027-01-05}",
            "is a Tuesday, but weeks begin on Monday. Use 2027-01-04",
        ),
        ("calendar: {windows: [{when: Sat, every: 10 d}]}", "must be whole weeks"),
        ("review_interval: 2 h\ntime_unit: takt", "the line's own, 'takt', is unknown"),
        ("review_interval: 2 moons", "unknown unit 'moons'"),
        ("practice: [{every: 5}]", "names nothing"),
        ("practice: [{service: B, every: 5}]", "'B' names no station or component"),
        ("practice: [{service: A, every: 5}]", "nothing in 'A' has both"),
        ("practice: [{service: A, every: 5, in: window}]", "has no window"),
        ("station_defaults: {machines: 51}", "50"),
    ],
)
def test_a_plant_that_cannot_be_gets_an_error_with_the_place_and_the_remedy(
    text, message, tmp_path
):
    with pytest.raises(InputError) as raised:
        load_line(written(tmp_path, "l.yaml", f"stations: [{{name: A, time: 1}}]\n{text}\n"))
    assert message in str(raised.value) and "l.yaml, line 2" in str(raised.value)
