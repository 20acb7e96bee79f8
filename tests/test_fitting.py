"""Records become the right lives, and lives the right Weibull fit."""

import numpy as np
import pytest
from inputs import OUTSIDE_DATA, needs_outside_data, refused, written
from scipy import stats

from assembly_sim.calibration.estimates import estimate
from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.lives.records import LifeData, Records, records_of
from assembly_sim.calibration.logs.options import LogOptions, Titles
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.calibration.start import start_line
from assembly_sim.calibration.weibull import cumulative_hazard, fit_weibull

LOG = """\
station,date,event,duration (h)
A,{0},preventive,1
B,{0},failure,2
A,{2},Preventive,3
A,{1},failure,5
"""
DATES = {
    "iso": ("2025-01-02 00:00", "2025-01-03T06:00", "2025-01-13"),
    "day first": ("02/01/2025", "03/01/2025 06:00", "13/01/2025"),
    "month first": ("1/2/25", "1/3/25 6:00 AM", "1/13/25"),
    "dots": ("2.1.2025", "03.01.2025 06:00", "13.01.2025"),
    "named": ("2 Jan 2025", "3 Jan 2025 06:00", "13 January 2025"),
    "serial": ("45659", "45660.25", "45670"),
    "zones": ("2025-01-02T00:00Z", "2025-01-03T07:00+01:00", "2025-01-13T00:00Z"),
}


def read_records(path, **options):
    return records_of(read_history([path], LogOptions(**options)))


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: read_records(written(tmp_path, "log.csv", text), **options)


def sample(rng, shape, count, watched_until=np.inf):
    drawn = 100 * rng.weibull(shape, count)
    return [Life(min(life, watched_until), life < watched_until) for life in drawn]


def warnings_for(lives):
    records = Records("lifetimes", "h", "operating", {("A", ""): LifeData(lives)})
    return " ".join(estimate(records, start_line(records).models, "").warnings)


@pytest.mark.parametrize("style", DATES)
def test_a_life_runs_from_the_end_of_a_job_to_the_next_and_a_service_censors_it(style, read):
    records = read(LOG.format(*DATES[style]))
    assert (records.kind, records.time_unit, records.clock) == ("log", "h", "calendar")
    assert records.owners == {
        ("A", ""): LifeData([Life(29, True), Life(229, False)], repairs=[5], services=[1, 3]),
        ("B", ""): LifeData([Life(265, False)], repairs=[2]),
    }


def test_times_are_converted_to_the_unit_asked_for(read):
    history = read(LOG.format(*DATES["iso"]), time_unit="min").owners["A", ""]
    assert (history.lives[0].time, history.repairs) == (29 * 60, [300])


def test_a_date_and_a_time_of_day_may_have_a_column_each(read):
    text = "Date;Time;Type;Downtime\n2.1.2025;06:00;PM;0:30\n3.1.2025;18:00;CM;1:15\n"
    assert read(text).owners == {("", ""): LifeData([Life(35.5, True)], [1.25], [0.5])}


def test_running_hours_count_from_new_and_do_not_run_during_a_job(read):
    text = "machine,running hours,type,duration (min)\nA,40,pm,30\na,100,cm,90\nA,120,end,\n"
    lives = [Life(40, False), Life(60, True), Life(20, False)]
    assert read(text).owners == {("A", ""): LifeData(lives, [1.5], [0.5])}


def test_a_log_that_begins_late_does_not_invent_a_long_first_life(read):
    records = read("station,meter,event\nA,9000,failure\nA,9100,failure\n")
    assert records.owners["A", ""].lives == [Life(100, True)]
    assert "not counted as a life" in records.warnings[0]


def test_own_titles_and_codes_can_be_named(read):
    titles = Titles(time="Laufzeit", failed="Art", entry="Beginn")
    text = "Laufzeit;Art;Beginn\n5,5;ZM01;1\n7;ZM02;\n"
    records = read(text, columns=titles, failure=["zm01"], kind="lifetimes")
    assert records.owners["", ""].lives == [Life(5.5, True, 1), Life(7, False)]


def test_a_censored_column_means_the_opposite_of_a_failed_one(read):
    assert read("life,censored\n5,1\n7,0\n").owners["", ""].lives == [Life(5, False), Life(7, True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,event\n01/02/2025,pm\n03/04/2025,cm\n", "whether day or month comes first"),
        ("date,event\n2025-01-02,pm\nsoon,cm\n", "row 3: date: found 'soon'"),
        ("station,time,event\nA,9,failure\nA,2,pm\nA,5,pm\n", "kind=lifetimes or kind=log"),
        ("time,status\n5,1\n7,2\n", "only 2 is a failure: failure=2"),
        ("time,event,entry\n5,1,6\n", "row 2: a life must end after"),
        ("time,event\n-5,1\n", "row 2: time: found '-5'"),
        ("x,y\na,b\n", "columns.time=TITLE"),
    ],
)
def test_ambiguous_or_wrong_records_are_refused_with_the_cause(text, cause, read):
    assert cause in refused(read, text)


def test_a_censored_fit_agrees_with_scipys_own():
    lives = sample(np.random.default_rng(0), 2.5, 80, watched_until=110)
    times, failed, _ = np.array(lives).T[:3]
    data = stats.CensoredData.right_censored(times, failed == 0)
    shape, _, scale = stats.weibull_min.fit(data, floc=0)
    fit = fit_weibull(lives)
    assert (fit.shape.value, fit.scale.value) == pytest.approx((shape, scale), rel=1e-4)


def test_truncation_is_allowed_for():
    rng = np.random.default_rng(1)
    pairs = zip(100 * rng.weibull(2, 3000), rng.uniform(0, 120, 3000), strict=True)
    lives = [Life(time, True, entry) for time, entry in pairs if time > entry]
    fit, naive = fit_weibull(lives), fit_weibull([Life(life.time, True) for life in lives])
    assert fit.shape.low < 2 < fit.shape.high and fit.scale.low < 100 < fit.scale.high
    assert naive.scale.low > 100


def test_intervals_cover_the_truth_about_95_times_in_100():
    rng, runs = np.random.default_rng(2), 60
    fits = [fit_weibull(sample(rng, 3, 25, watched_until=110)) for _ in range(runs)]
    least = runs * 0.95 - 3 * (runs * 0.95 * 0.05) ** 0.5
    assert sum(fit.shape.low < 3 < fit.shape.high for fit in fits) >= least
    assert sum(fit.scale.low < 100 < fit.scale.high for fit in fits) >= least


def test_a_large_samples_interval_has_the_width_that_theory_gives():
    shape = fit_weibull(sample(np.random.default_rng(3), 2, 4000)).shape
    standard_error = shape.value * (6 / np.pi**2 / 4000) ** 0.5
    assert shape.high - shape.low == pytest.approx(2 * 1.96 * standard_error, rel=0.05)


def test_the_plotted_hazard_counts_only_lives_under_observation():
    ages, hazard = cumulative_hazard([Life(2, True), Life(3, False), Life(4, True, entry=2.5)])
    assert (list(ages), list(hazard)) == ([2, 4], [1 / 4, 1 / 2 + 1 / 2])


def test_few_failures_and_no_wear_out_are_warned_of():
    rng = np.random.default_rng(4)
    assert warnings_for(sample(rng, 3, 50)) == ""
    assert "servicing cannot pay: A" in warnings_for(sample(rng, 0.7, 50))
    assert "Too few failures (under 10)" in warnings_for(sample(rng, 3, 5))
    assert "too few failures" in refused(warnings_for, [Life(5, True), Life(9, False)])
    assert "no shape" in refused(warnings_for, [Life(5, True)] * 4)


@needs_outside_data
@pytest.mark.parametrize(
    ("name", "shape", "scale"),
    [("relife_circuit_breaker", 3.72675, 81.147), ("automotive_krivtsov", 1.15443, 134_651)],
)
def test_published_fits_are_reproduced(name, shape, scale):
    records = read_records(OUTSIDE_DATA / f"lifetimes/{name}.csv")
    fit = estimate(records, start_line(records).models, name).overall.life
    assert (fit.shape.value, fit.scale.value) == pytest.approx((shape, scale), rel=1e-5)


@needs_outside_data
def test_an_outside_log_of_running_hours_is_read_as_a_log():
    records = read_records(OUTSIDE_DATA / "lifetimes/offroad_engines.csv")
    assert records.owners["1", ""].lives == [
        Life(18315, False),
        Life(13818, True),
        Life(18801, True),
    ]
    assert sum(len(history.lives) for history in records.owners.values()) == 260
