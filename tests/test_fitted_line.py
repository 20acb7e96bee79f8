"""From an export to a line file: each figure against a truth that the test knows."""

import math
from datetime import datetime, timedelta

import numpy as np
import pytest
from inputs import EXAMPLES, refused, written
from runs import command, read_results

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.calibration.failure_model import failure_model
from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.lives.on_line import LineLog
from assembly_sim.calibration.lives.records import LifeData, records_of
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.calibration.posterior import Guess, posteriors
from assembly_sim.calibration.weibull import fit_weibull
from assembly_sim.io.lines.line_file import load_line, parse_line
from assembly_sim.operations.advice.from_history import state_from_log

MONDAY = datetime(2027, 1, 4)
CALENDAR = {
    "shifts": ["Mon-Fri 06:00-22:00"],
    "breaks": ["10:00-11:00"],
    "windows": [{"when": "Sat 06:00-14:00", "cost_factor": 1.5}],
}
WEARS = {
    "wear": {"model": "weibull", "shape": 2, "scale": 400},
    "preventive": {"time": 1, "cost": 100},
    "corrective": {"time": 4, "cost": 900},
}
LINE = """\
# The saw is the bottleneck.
time_unit: h   # of bare numbers
calendar: {shifts: [Mon-Fri 06:00-22:00]}
station_defaults:
  wear: &guess {model: weibull, shape: 2, scale: 30, slowdown: 0}  # a guess
  preventive: {time: 1, cost: 100}
  corrective: {time: 0.5, cost: 900}
stations:
  - {name: saw, time: 0.5, buffer: 7, wear: null}  # never fails
  # Two of them.
  - {name: "010", time: 0.12, machines: 2, wear: *guess}  # mostly idle

# The end.
part_value: 1e1
"""


def one_station(**keys):
    station = {"name": "A", "time": 0.1, **WEARS, **keys.pop("station", {})}
    return parse_line({"time_unit": "h", "stations": [station], **keys})


@pytest.fixture
def export(tmp_path):
    def read(text, **options):
        options = LogOptions(**{"time_unit": "h", **options})
        return read_history([written(tmp_path, "log.csv", text)], options)

    return read


@pytest.fixture
def history(export):
    def on_line(text, line, **options):
        return LineLog(export(text, **options), line).records([1]).owners["A", ""]

    return on_line


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.setattr("assembly_sim.reports.pages.page.get_plotlyjs", str)

    def fitted(log, line=None, *more):
        given = [f"line_file={written(tmp_path, 'known.yaml', line)}"] if line else []
        log, out = written(tmp_path, "log.csv", log), tmp_path / "out" / "fit"
        assert command("fit", f"log={log}", *given, *more, f"hydra.run.dir={out}") == 0
        return out / "line.yaml"

    return fitted


def date(open_hours):
    """Under two shifts from Monday to Friday."""
    days, hours = divmod(open_hours, 16)
    return MONDAY + timedelta(weeks=days // 5, days=days % 5, hours=6 + hours)


@pytest.fixture(scope="module")
def idle_log():
    """Lives of shape 3 and scale 20 working hours, on machines that work 12% of the open time."""
    rng, rows = np.random.default_rng(0), ["machine,start,end,event,cost (EUR)"]
    for machine in ("010 1", "010 2"):
        time = 0
        while (time := time + 20 * rng.weibull(3) / 0.12) < 20_000:
            rows.append(f"{machine},{date(time):%F %R},{date(time := time + 2):%F %R},failure,€700")
    return "\n".join(rows)


def test_the_fitted_line_is_the_users_own_with_the_true_figures(fit, idle_log, tmp_path):
    path = fit(idle_log, LINE)
    text, line, known = path.read_text(), load_line(path), load_line(tmp_path / "known.yaml")
    saw, idle = line.stations
    error = 1 / math.sqrt(idle.logged.failures)
    assert (idle.wear.clock, idle.logged.failures) == ("operating", idle_log.count("failure"))
    assert idle.wear.scale == pytest.approx(20, rel=3 * error * 1.1 / 3)
    assert idle.wear.shape == pytest.approx(3, rel=3 * error * 0.78)
    assert idle.wear.uncertainty.rate == pytest.approx(error, rel=0.15)
    assert (idle.corrective.time.mean, idle.corrective.cost) == pytest.approx((2, 700), rel=0.01)
    assert "time: 120 min" in text

    assert (saw, idle.name, idle.machines, idle.time) == (known.stations[0], "010", 2, 0.12)
    assert line.model_copy(update={"stations": known.stations}) == known
    comments = [
        [row.partition("#")[2] for row in one.splitlines() if "#" in row] for one in (text, LINE)
    ]
    assert comments[0] == comments[1] and text.endswith("\n# The end.\npart_value: 1e1\n")


def test_without_a_line_the_start_runs_and_has_the_machines_side_by_side(fit, idle_log):
    (station,) = load_line(fit(idle_log)).stations
    assert (station.name, station.machines, station.wear.clock) == ("010", 2, "calendar")
    assert station.wear.scale == pytest.approx(20 / 0.12 * 168 / 80, rel=0.1)


def test_the_fitted_line_finds_its_tasks_and_takes_the_logs_components(fit, tmp_path):
    written(tmp_path, "tasks.csv", (EXAMPLES / "tasks.csv").read_text())
    line = "tasks: tasks.csv\nstations: 2\nstation_defaults:\n  corrective: {time: 9, cost: 5}\n"
    rows = [
        f"S1,{part},{life * n},failure"
        for n in range(1, 9)
        for part, life in (("a", 100), ("no", 31))
    ]
    fitted = load_line(fit("station,component,meter (min),event\n" + "\n".join(rows), line))
    assert fitted.tasks == load_line(tmp_path / "known.yaml").tasks and fitted.name == "known"
    parts = fitted.stations[0].components
    assert [(one.name, one.corrective.cost) for one in parts] == [("a", 5), ("no", 5)]
    assert parts[0].wear.scale == pytest.approx(100, rel=0.1)


def test_wear_by_levels_stays_so_and_gets_its_mean_life(fit):
    lives = np.random.default_rng(1).gamma(4, 500 / 4, 400)
    rows = [f"{min(life, 300):.1f},{int(life < 300)}" for life in lives]
    line = "stations: [{time: 1, wear: {levels: 4, life: 90, scrap: 0.1}, corrective: {time: 1}}]"
    wear = load_line(fit("life (min),failed\n" + "\n".join(rows), line)).stations[0].wear
    assert (wear.model, wear.levels, wear.scrap) == ("markov", 4, 0.1)
    assert (
        wear.life == pytest.approx(500, rel=3 * wear.uncertainty.rate)
        and wear.uncertainty.rate < 0.06
    )


def test_short_stops_are_counted_in_working_time(fit):
    rng, time, rows = np.random.default_rng(2), 0, ["machine,start,event,duration (min)"]
    for _ in range(400):
        time += rng.exponential(1) + 0.25
        rows.append(f"A,{date(time):%F %T},jam,15")
    line = "calendar: {shifts: [Mon-Fri 06:00-22:00]}\nstations: [{name: A, time: 1}]"
    (stop,) = load_line(fit("\n".join(rows), line)).stations[0].stops
    assert (stop.mtbf.mean, stop.mttr.mean) == pytest.approx(
        (60 * (time / 400 - 0.25), 15), rel=0.04
    )


def test_a_life_counts_open_hours_and_a_job_only_those_of_its_crew(history):
    jobs = {
        "2027-01-08 18:00,2027-01-08 20:00,pm": 2,
        "2027-01-12 21:00,2027-01-13 08:00,cm": 3,  # over a night
        "2027-01-15 21:00,2027-01-18 07:00,cm": 2,  # over a weekend
        "2027-01-19 21:00,2027-01-19 23:30,cm": 2.5,  # overtime
        "2027-01-23 13:00,2027-01-25 07:00,pm": 2,  # from a window into Monday
        "2027-01-31 09:00,2027-01-31 13:00,pm": 4,  # called out on a Sunday
        "2027-02-02 04:00,2027-02-02 07:00,cm": 3,  # and before a shift
        "2027-02-02 23:00,2027-02-03 07:00,cm": 1,  # reported at night
    }
    found = history("start,end,event\n" + "\n".join(jobs), one_station(calendar=CALENDAR))
    assert found.lives[0] == Life(2 + 15 + 14, True)
    assert (found.repairs, found.services) == ([3, 2, 2.5, 3, 1], [2, 2, 4])


def test_access_and_a_windows_factor_are_not_counted_twice(history):
    line = one_station(calendar=CALENDAR, station={"access": {"time": 0.5, "cost": 40}})
    text = "start,end,event,total cost\n2027-01-09 07:00,2027-01-09 09:00,pm,360\n"
    found = history(text + '2027-01-12 07:00,2027-01-12 10:00,cm,"1,040.00"', line)
    assert (found.services, found.service_costs) == ([1.5], [200])
    assert (found.repairs, found.repair_costs) == ([2.5], [1000])


def test_fit_and_schedule_agree_on_what_a_service_leaves(export, history):
    service = {"time": 0, "restores": 0.25, "aging": 2}
    line = one_station(station={"preventive": service, "overhaul": {"time": 0}})
    text = "date,event\n2027-01-04,overhaul\n2027-01-05,pm\n2027-01-06,pm\n2027-01-07,end\n"
    lives = [Life(24, False), Life(18 + 48, False, 18), Life(49.5 + 96, False, 49.5)]
    assert history(text, line).lives == lives
    log, today = export(text, time_unit="min"), MONDAY + timedelta(3)
    state = state_from_log(line, home_arrays(line), log, today).state["stations"]["A"]
    assert [state[key] for key in ("age", "run_time", "services")] == pytest.approx([145.5, 24, 2])


def orders(status):
    rows = f"2027-01-01,pm,TECO CNF\n2027-01-03,pm,{status}\n2027-01-05,cm,Closed"
    return f"date,type,Sys status\n{rows}"


@pytest.mark.parametrize(
    "status", ["CRTD MANC", "REL", "WAPPR", "Open", "Overdue", "Not done", "CRTD DLFL"]
)
def test_an_order_that_was_not_done_renews_nothing(status, export):
    assert records_of(export(orders(status))).owners["", ""].lives == [Life(96, True)]


@pytest.mark.parametrize("status", ["Z7", "Closed unworked", ""])
def test_an_unknown_status_is_a_question_that_a_key_settles(status, export):
    assert f"row 3: was a job done whose status is {status or 'empty'!r}" in refused(
        export, orders(status)
    )
    for key, lives in (("done", 2), ("not_done", 1)):
        records = records_of(export(orders(status), **{key: status or "empty"}))
        assert len(records.owners["", ""].lives) == lives


def test_a_log_ends_at_its_last_job_or_when_it_is_said_to(fit, export):
    log = "machine,date\nA,2027-01-01\nA,2027-01-11\nB,2027-01-02\nB,2027-01-20\nB,2027-01-31\n"
    assert records_of(export(log)).owners["A", ""].lives == [Life(240, True), Life(480, False)]
    assert read_results(fit(log, None, "until=2027-02-09").parent)["lives"] == 5
    typo = log + "".join(f"C,2027-01-1{day}\n" for day in range(7)) + "C,2072-01-20\n"
    assert "row 14: the failure (C) has a date, 2072-01-20" in refused(export, typo)


def test_a_machine_whose_rows_stop_early_was_no_longer_running(export):
    days = {"A": range(0, 100, 10), "B": range(3, 300, 9)}
    log = "machine,date,event\n" + "".join(
        f"{name},{MONDAY + timedelta(day):%F},cm\n" for name in days for day in days[name]
    )
    records = records_of(export(log))
    assert (
        records.owners["A", ""].lives == [Life(240, True)] * 9
        and "rows of A" in records.warnings[0]
    )
    stated = records_of(export(f"{log}A,{MONDAY + timedelta(200):%F},end"))
    assert stated.owners["A", ""].lives[-1] == Life(110 * 24, False)


@pytest.mark.parametrize(("machines", "days"), [(8, 730), (60, 240)])
def test_without_end_rows_the_interval_of_the_scale_covers_the_truth(machines, days, export):
    rng, runs, covered = np.random.default_rng(3), 40, 0
    for _ in range(runs):
        rows = ["machine,date,event"]
        for machine in range(machines):
            time, event = 0, "service"
            while time < days:
                rows.append(f"M{machine},{MONDAY + timedelta(time):%F %R},{event}")
                time, event = time + 365 * rng.weibull(2.5), "failure"
        lives = LifeData.pooled(records_of(export("\n".join(rows))).owners.values()).lives
        scale = fit_weibull(lives).scale
        covered += scale.low < 365 * 24 < scale.high
    assert covered >= runs * 0.95 - 3 * math.sqrt(runs * 0.95 * 0.05)


def beliefs(histories, guess):
    found = posteriors(histories, [Guess(2, guess)] * len(histories))
    return [failure_model(posterior, has_practice=False) for posterior in found]


def test_the_posterior_is_that_of_plain_integration():
    lives = [Life(50, True), Life(80, True), Life(90, True), *[Life(100, False)] * 20]
    (posterior,) = posteriors([LifeData(lives)], [Guess(2, 100)], weighs=False)
    k, scale = np.meshgrid(np.geomspace(0.1, 100, 500), np.geomspace(10, 1e9, 2000))
    logs = sum(
        life.failed * np.log(k / scale * (life.time / scale) ** (k - 1) + 1e-300)
        - (life.time / scale) ** k
        for life in lives
    )
    weights = np.exp(logs) * (1 + (np.log(k / 2) / 0.45) ** 2 / 6) ** -3.5
    weights *= np.exp(posterior.scale_prior.at(np.log(scale)))
    draws = posterior.draws()
    assert draws.weights @ np.log(draws.shapes) == pytest.approx(
        np.average(np.log(k), weights=weights), abs=0.01
    )
    assert draws.weights @ draws.log_scales == pytest.approx(
        np.average(np.log(scale), weights=weights), abs=0.02
    )


def test_few_failures_give_a_sound_life_and_say_how_unsure_it_is():
    survived = [Life(100, False)] * 20
    failed = [Life(time, True) for time in (50, 80, 90)]
    (unseen,), (none,), (three,) = (
        beliefs([LifeData(one)], 100) for one in ([], survived, survived + failed)
    )
    assert 40 < unseen.scale < 100 and unseen.shape < 2
    share = [-math.expm1(-((100 / one.scale) ** one.shape)) for one in (none, three)]
    assert 0.002 < share[0] < 1 / 20 and share[1] == pytest.approx(3 / 23, rel=0.25)
    assert none.errors.rate > 1 and three.errors.rate == pytest.approx(3**-0.5, rel=0.2)


@pytest.mark.parametrize("guess", [1, 50, 200, 10_000])
def test_records_overrule_any_guess_and_correct_the_guesses_of_the_others(guess):
    rng = np.random.default_rng(4)
    seen = [LifeData([Life(time, True) for time in 100 * rng.weibull(3, 30)]) for _ in range(6)]
    *fits, unseen = beliefs([*seen, LifeData()], guess)
    assert [one.scale for one in fits] == pytest.approx([100] * 6, rel=3 / 3 / math.sqrt(30))
    assert 70 < unseen.scale < 145


def test_a_component_with_no_row_outlived_the_log(fit):
    line = f"time_unit: h\nstations: [A, B]\nstation_defaults: {WEARS | {'time': 1}}"
    log = "machine,date\n" + "".join(
        f"A,{MONDAY + timedelta(17 * n + n % 3):%F}\n" for n in range(22)
    )
    a, b = load_line(fit(log, line)).stations
    assert a.wear.scale < 500 and b.wear.scale > 357 * 24 and b.logged.failures == 0


def test_a_repair_that_was_never_timed_learns_how_far_off_the_other_guesses_were(fit):
    line = f"time_unit: h\nstations: [A, B, C]\nstation_defaults: {WEARS | {'time': 1}}"
    rows = [f"{name},{meter},failure,8" for name in "AB" for meter in (300, 700, 950, 1500)]
    fitted = load_line(fit("\n".join(["machine,meter (h),event,duration (h)", *rows]), line))
    assert [one.corrective.time.mean for one in fitted.stations] == [8, 8, 8]
    assert (fitted.stations[2].wear.shape, fitted.stations[2].wear.scale) == (2, 400)
    assert fitted.stations[2].corrective.uncertainty.time > 0.3


def test_the_longest_of_many_like_guesses_is_taken_to_be_too_long():
    def longest(guesses):
        found = posteriors([LifeData()] * len(guesses), [Guess(2, guess) for guess in guesses])
        draws = found[-1].draws()
        return math.exp(draws.weights @ draws.log_scales)

    like = [50, 70, 100, 100, 140, 200]
    assert longest(like) == pytest.approx(math.sqrt(200 * math.prod(like) ** (1 / 6)), rel=0.05)
    assert longest([1, 10, 100, 1000, 10_000]) == pytest.approx(10_000, rel=0.1)
