"""Drawing a full state from what the plant knows."""

import numpy as np
import pytest
from references import mean_and_error
from scipy import stats
from simulation import assert_same_state, generated_arrays, keys, play

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.model.activities import REPAIR
from assembly_sim.model.records import named_fields
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine


def imagined(name, line, known, seed=1):
    engine = make_engine(name, line, len(known.floor))
    engine.sample_state(known, keys(engine.count, seed))
    return engine


def known_after_play(line, count, decisions=60):
    engine = make_engine("fast", line, count)
    engine.reset(keys(count))
    list(play(engine, decisions))
    return engine.known()


@pytest.mark.parametrize(
    "seed", [*range(200, 210), *range(1030, 1035), 2050, 2051, 2052, 2055, 2056, 2057, 2059]
)
def test_an_imagined_state_is_known_as_before_and_runs_on_alike_in_both_engines(seed):
    line = generated_arrays(seed)
    known = known_after_play(line, 3)
    fast, reference = imagined("fast", line, known), imagined("simpy", line, known)
    again = named_fields(fast.known()._asdict())
    for name, values in named_fields(known._asdict()).items():
        if name == "reached":  # only up to the present level does it mean anything
            so_far = np.arange(values.shape[2]) <= known.components["level"][..., None]
            values, again[name] = values * so_far, again[name] * so_far
        np.testing.assert_allclose(again[name], values, atol=1e-6, err_msg=name)
    assert not fast.totals().profit.any()
    for _ in zip(play(fast, 60), play(reference, 60), strict=True):
        assert_same_state(fast, reference)
    state = fast.snapshot()
    assert state.floor["ledger"]["lead_time"].any()
    assert not state.buffers["backlog"][state.buffers["parts"] == 0].any()


def one_station_known(wear, repair=1, count=4000):
    station = {"name": "A", "time": 1, "wear": wear, "corrective": {"time": repair}}
    line = planned_arrays(parse_line({"stations": [station]}))
    return line, known_after_play(line, count, 0)


def test_a_weibull_life_is_drawn_given_the_age():
    line, known = one_station_known({"model": "weibull", "shape": 3, "scale": 100})
    known.components["effective_age"] = 90 / line.parameters.quantum
    lives = imagined("fast", line, known).snapshot().components["life"] * line.parameters.quantum
    law = stats.truncweibull_min(3, 0.9, np.inf, scale=100)
    assert stats.kstest(lives.ravel(), law.cdf).pvalue > 0.001


def test_wear_in_ticks_keeps_its_beat():
    line, known = one_station_known({"levels": 3, "life": 90, "tick": 10}, count=50)
    known.components["run_time"] = round(13 / line.parameters.quantum)
    steps = imagined("fast", line, known).snapshot().components["step_at"] * line.parameters.quantum
    assert set((steps % 10).round(6).ravel()) == {7}


@pytest.mark.parametrize(
    "time, passed, rest",
    [
        (10, 4, 6),
        (10, 12, 0),
        ({"dist": "uniform", "low": 0, "high": 10}, 4, 3),
        ({"dist": "exponential", "mean": 5}, 4, 5),
        ({"dist": "exponential", "mean": 5}, 400, 5),
    ],
)
def test_the_rest_of_a_job_is_drawn_given_how_long_it_has_lasted(time, passed, rest):
    line, known = one_station_known({"levels": 1, "life": 50}, time, 1000)
    known.components["level"], known.floor["free_crews"] = 1, 0
    known.machines["activity"], known.machines["job"] = REPAIR, line.components["repair"]
    known.machines["time_in_job"] = round(passed / line.parameters.quantum)
    due = imagined("fast", line, known).snapshot().machines["job_due"] * line.parameters.quantum
    mean, error = mean_and_error(due.ravel())
    assert mean == pytest.approx(rest, abs=4 * error + 1e-5)


def test_imagined_futures_earn_what_the_true_ones_do_but_each_its_own():
    line, covers = planned_arrays(builtin_line("pumps")), ("cover",) * 4
    policy = RulePolicy(line, Rule((4, 6, 3, 4), cover_repairs=covers, cover_services=covers))
    true = make_engine("fast", line, 3000)
    true.reset(keys(true.count))
    for _ in range(150):
        true.maintain(policy.jobs(true))
        true.advance(policy.plans(true))
    earned = []
    for engine in (imagined("fast", line, true.known()), true):
        before = engine.totals().profit
        engine.batch.floor["stop"] = engine.batch.floor["now"] + engine.quanta(100)
        policy.run(engine)
        earned.append(engine.totals().profit - before)
    mean, error = mean_and_error(earned[0] - earned[1])
    assert abs(mean) < 4 * error < 0.04 * earned[1].mean()
    assert np.mean(earned[0] != earned[1]) > 0.7
