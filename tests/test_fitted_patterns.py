"""`fit` tells the patterns of failure apart, on logs whose truth the test knows."""

import math
from datetime import datetime, timedelta

import numpy as np
import pytest
from inputs import OUTSIDE_DATA, ROOT, needs_outside_data, written
from runs import command, read_results

from assembly_sim.calibration.failure_model import CLEAR, failure_model
from assembly_sim.calibration.lives.ages import Run, Timeline
from assembly_sim.calibration.lives.records import LifeData
from assembly_sim.calibration.mean_cumulative import (
    mean_cumulative_over_log,
    mean_cumulative_since_service,
)
from assembly_sim.calibration.posterior import Guess, posteriors
from assembly_sim.calibration.trends import trend_of
from assembly_sim.evaluation.failure_timing import compared_timing, timing_counts
from assembly_sim.io.lines.line_file import load_line, parse_line

CASES = ROOT / "tests/reference/patterns"
SHAPE, SCALE, INTERVAL, FAULT_LIFE = 3, 1000, 1100, 20
LINE = """\
time_unit: h
practice: [{service: all, every: 1100}]
stations:
  - name: A
    time: 0.1
    wear: {model: weibull, shape: 2, scale: 1500, clock: calendar%s}
    preventive: {time: 0.01, cost: 100%s}
    corrective: {time: 0.01, cost: 900%s}
"""


def runs_of(seed, services, minimal=False, random=math.inf, infant=0, repeat=0, scale=SCALE):
    """Return the runs of a machine that is serviced every `INTERVAL` hours, whatever fails."""
    rng, runs = np.random.default_rng(seed), []
    for _ in range(services):
        clock, age, after = 0, 0, "preventive"
        while clock < INTERVAL:
            worn = scale * ((age / scale) ** SHAPE + rng.exponential()) ** (1 / SHAPE) - age
            is_faulty = rng.random() < (infant if after == "preventive" else repeat)
            fault = rng.exponential(FAULT_LIFE) if is_faulty else math.inf
            life = min(worn, random * rng.exponential(), fault)
            runs.append(Run(min(life, INTERVAL - clock), clock + life < INTERVAL, after))
            clock, age, after = clock + life, (age + life) * minimal, "corrective"
    return runs


def history_of(runs):
    timeline = Timeline(runs)
    return LifeData(timeline.lives(1), timelines=[timeline])


def models_of(*machines):
    found = posteriors([history_of(runs) for runs in machines], [Guess(2, 1500)] * len(machines))
    return [failure_model(posterior, has_practice=True) for posterior in found]


def log_of(runs, lost=()):
    """Return the runs as an export, without the services whose numbers are `lost`."""
    rows, time = ["Machine,Event,Start"], datetime(2001, 1, 1)
    services = 0
    for run in runs:
        services += run.after == "preventive"
        if run.after == "corrective" or services not in lost:
            event = "failure" if run.after == "corrective" else "service"
            rows.append(f"A,{event},{time:%Y-%m-%d %H:%M}")
        time += timedelta(hours=run.length)
    return "\n".join(rows)


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.setattr("assembly_sim.reports.pages.page.get_plotlyjs", str)

    def fitted(log, line=None):
        log = written(tmp_path, "log.csv", log) if isinstance(log, str) else log
        given = (
            [f"line_file={written(tmp_path, 'known.yaml', line)}", "same_stop=0"] if line else []
        )
        out = tmp_path / f"fit{len(list(tmp_path.glob('fit*')))}"
        assert command("fit", f"log={log}", *given, f"out={out}") == 0
        return out

    return fitted


def station_in(folder):
    return load_line(folder / "line.yaml").stations[0]


def test_plain_wear_gets_no_other_mechanism():
    (model,) = models_of(runs_of(0, 300))
    assert (model.shape, model.scale) == pytest.approx((SHAPE, SCALE), rel=0.12)
    assert (model.repair_restores, model.random_rate, model.faults) == (1, 0, {})


def test_repairs_that_do_not_renew_are_found():
    (model,) = models_of(runs_of(0, 150, minimal=True))
    assert model.repair_restores == 0 and model.chances.minimal_repair > CLEAR
    assert (model.shape, model.scale) == pytest.approx((SHAPE, SCALE), rel=0.15)


def test_failures_that_ignore_age_are_told_from_wear():
    (model,) = models_of(runs_of(0, 1000, random=1200))
    assert (1 / model.random_rate, model.shape) == pytest.approx((1200, SHAPE), rel=0.25)


def test_where_nothing_wears_that_is_found():
    (model,) = models_of(runs_of(0, 300, random=500, scale=1e9))
    assert model.chances.no_wear > 0.5


@pytest.mark.parametrize(("key", "job"), [("infant", "preventive"), ("repeat", "corrective")])
def test_planted_faults_are_put_down_to_their_job_and_hide_no_wear(key, job):
    (model,) = models_of(runs_of(0, 400, **{key: 0.2}))
    assert model.faults.keys() - {"overhaul"} == {job}
    assert model.faults[job] == pytest.approx((0.2, FAULT_LIFE), rel=0.35)
    assert model.shape == pytest.approx(SHAPE, rel=0.15)


def test_a_machine_with_no_failure_learns_its_pattern_from_the_others():
    unfailed = runs_of(0, 5, scale=1e6)
    others = [runs_of(seed, 40, minimal=True) for seed in range(1, 6)]
    alone, pooled = models_of(unfailed)[0], models_of(unfailed, *others)[0]
    assert alone.repair_restores == 1 and pooled.repair_restores == 0


def test_a_machine_with_many_records_departs_from_the_others():
    others = [runs_of(seed, 40, minimal=True) for seed in range(1, 6)]
    assert [model.repair_restores for model in models_of(runs_of(0, 300), *others)] == [1] + [0] * 5


def test_what_the_user_states_stays_and_what_a_fit_wrote_is_fitted_again(fit):
    patched = log_of(runs_of(0, 100, minimal=True, infant=0.3))
    stated = ", random: 7777", ", infant: {chance: 0.01, life: 5}", ", restores: 1"
    kept = station_in(fit(patched, LINE % stated))
    assert (kept.wear.random, kept.corrective.restores) == (7777, 1)
    assert (kept.preventive.infant.chance, kept.preventive.infant.life) == (0.01, 5)

    first = fit(patched, LINE % ("", "", ""))
    assert station_in(first).corrective.restores == 0 and station_in(first).preventive.infant
    again = station_in(fit(log_of(runs_of(0, 100)), (first / "line.yaml").read_text()))
    assert again.corrective.restores == 1 and not again.preventive.infant


def test_services_that_were_done_but_not_recorded_claim_no_long_lives(fit):
    runs, line = runs_of(0, 60, scale=1800), LINE % ("", "", "")
    whole, gappy = (station_in(fit(log_of(runs, lost), line)) for lost in ((), range(3, 60, 4)))
    assert gappy.logged.services == whole.logged.services
    assert gappy.wear.scale == pytest.approx(whole.wear.scale, rel=0.01)


def test_lives_in_whole_days_do_not_make_wear_out_of_chance(fit):
    folder = fit(CASES / "whole_days_make_wear_out.csv")
    assert read_results(folder)["shape"] == pytest.approx(1, abs=0.13)
    assert station_in(folder).wear.shape == pytest.approx(1, abs=0.13)
    assert "do not grow likelier with age" in (folder / "fit.html").read_text()


def test_failures_that_come_ever_faster_are_named_and_fitted_as_minimal_repair(fit):
    folder = fit(CASES / "failures_come_ever_faster.csv")
    warnings, station = " ".join(read_results(folder)["warnings"]), station_in(folder)
    assert "rising trend" in warnings and "not pay" not in warnings
    assert station.corrective.restores == 0 and station.wear.shape > 1.5
    low, high = read_results(folder)["shape_interval"]
    assert 1 < low < 3 < high
    assert "A repair leaves it as worn as it was" in (folder / "fit.html").read_text()


def test_repeat_failures_do_not_hide_wear_out(fit):
    folder = fit(CASES / "repeat_failures_hide_wear_out.csv")
    assert read_results(folder)["shape"] == pytest.approx(4.76, abs=1.19)
    assert station_in(folder).corrective.infant.chance == pytest.approx(0.4, abs=0.1)
    assert "repairs plant a fault" in (folder / "fit.html").read_text()


@needs_outside_data
def test_the_offroad_engines_wear_out(fit):
    results = read_results(fit(OUTSIDE_DATA / "lifetimes/offroad_engines.csv"))
    assert results["shape_interval"][0] > 1.5
    assert "cannot pay" not in " ".join(results["warnings"])


def test_a_trend_is_found_and_bursts_are_not_taken_for_one():
    def trend(gaps):
        return trend_of(history_of([Run(gap, True, "corrective") for gap in gaps]))

    shrinking = np.diff(np.arange(41) ** (1 / 3))
    assert (trend(shrinking), trend(shrinking[::-1]), trend([1, 2])) == (
        "rising",
        "falling",
        "unknown",
    )
    rng = np.random.default_rng(0)
    bursts = rng.exponential(np.where(rng.random((300, 80)) < 0.6, 0.01, 1))
    assert np.mean([trend(gaps) != "none" for gaps in bursts]) < 0.07


def test_the_mean_cumulative_failures_are_barlow_and_hunters_and_the_model_follows_them():
    runs = runs_of(0, 400, minimal=True)
    history, (model,) = history_of(runs), models_of(runs)
    cycle, whole = (
        mean_cumulative_since_service(history, model),
        mean_cumulative_over_log(history, model),
    )
    expected = (cycle.times / SCALE) ** SHAPE
    three_errors = 3 * math.sqrt(expected[-1] / 400)
    assert cycle.logged == pytest.approx(expected, abs=three_errors)
    assert cycle.fitted == pytest.approx(expected, abs=three_errors)
    assert whole.logged[-1] == pytest.approx(sum(run.failed for run in runs))


@pytest.mark.parametrize(("infant", "agrees"), [(0, True), (0.4, False)])
def test_the_check_sees_failures_that_come_at_other_times(infant, agrees, fit):
    logged = station_in(fit(log_of(runs_of(0, 100, infant=infant)), LINE % ("", "", ""))).logged
    station = {
        "name": "A",
        "time": 0.1,
        "wear": {"model": "weibull", "shape": SHAPE, "scale": SCALE},
        "preventive": {"time": 1},
        "corrective": {"time": 1},
        "logged": logged.model_dump(),
    }
    counts = timing_counts(parse_line({"time_unit": "h", "stations": [station]}).stations[0])
    assert compared_timing(counts, 0.002)["agree"] == agrees
