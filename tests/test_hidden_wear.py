"""Wear that is hard to see, and spares: the belief, what it hides, and state files."""

from dataclasses import replace

import numpy as np
import pytest
from inputs import refused, written
from references import REFERENCE, mean_and_error, simulate
from scipy.linalg import expm
from simulation import keys
from untrained import untrained

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import builtin_line, load_line, parse_line
from assembly_sim.io.states.spec import Reading
from assembly_sim.io.states.state_file import read_state
from assembly_sim.io.states.table import write_state_table
from assembly_sim.model.records import named_fields
from assembly_sim.operations.advice.from_file import engine_at
from assembly_sim.operations.advice.recommendation import recommend
from assembly_sim.policies.features.versions import DETAILED_FEATURES
from assembly_sim.policies.features.views import JobView
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_family
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.simpy_engine import SimPyEngine
from assembly_sim.training.sizing import features_for

STAYS = [30, 12, 6]


def line_with(sensor, **station):
    station = {
        "name": "A",
        "time": 1,
        "wear": {"levels": 3, "life": STAYS, "shock": 0.02, "sensor": sensor},
        "preventive": {"time": 1, "cost": 5},
        "corrective": {"time": 8, "cost": 60},
    } | station
    return parse_line({"stations": [station], "part_value": 3, "review_interval": 0.5})


@pytest.mark.parametrize("sensor", ["none", {"noise": 0.8, "every": 3}])
def test_levels_occur_as_often_as_the_belief_says(sensor):
    service = {"time": 1, "restores": 0.5, "aging": 1.2}
    spec = line_with(sensor, inspection={"time": 1, "noise": 0.4}, preventive=service)
    line = planned_arrays(spec)
    engine = FastEngine(line, 20_000)
    engine.reset(keys(engine.count))
    engine.stop_at(150)
    rule = Rule(ages=(25,), inspect_every=(10,), overhaul_after=(3,))
    RulePolicy(line, rule).run(engine)
    levels, beliefs = engine.batch.components["level"][:, 0], engine.known().beliefs[:, 0]
    up, tested = levels < 3, 0
    for level in range(3):
        chances, occurred = beliefs[up, level], levels[up] == level
        for band in range(5):
            said = chances[within := np.minimum(chances // 0.2, 4) == band]
            spread = np.sqrt((said * (1 - said)).sum())
            assert abs(occurred[within].sum() - said.sum()) <= 4 * spread + 1
            tested += spread > 5
    assert tested >= 10


def test_no_noise_earns_what_an_exact_sensor_does_and_huge_noise_what_none_does():
    def profits(sensor, due):
        return simulate(line_with(sensor), Rule(due=(due,)), 60, 50, 3000).profit_rate

    exact, blind = profits("exact", 2), profits("none", 0.6)
    assert exact.mean() > 1.1 * blind.mean()
    for own, like in (
        (profits({"noise": 0, "every": 0.05}, 1.5), exact),
        (profits({"noise": 1000, "every": 2}, 0.6), blind),
    ):
        assert own.mean() == pytest.approx(like.mean(), rel=0.015)


@pytest.mark.parametrize("kind", [FastEngine, SimPyEngine])
def test_a_hidden_level_shows_in_nothing_until_a_reading_or_a_failure(kind):
    line = planned_arrays(line_with("none", inspection={"time": 1}))
    view, engine = JobView(line, features_for(line, DETAILED_FEATURES)), kind(line, 40)
    engine.reset(keys(engine.count))
    hidden_apart = 0
    for _ in range(40):
        engine.advance(np.zeros(engine.count, np.int64))
        sight, state, known = view.look(engine), engine.snapshot(), engine.known()
        alike = np.flatnonzero(state.components["ledger"]["failures"][:, 0] == 0)
        for seen in (sight.rows, sight.legal, *known):
            assert all(seen[i].tolist() == seen[alike[0]].tolist() for i in alike)
        hidden_apart += len(set(state.components["level"][alike, 0])) == 3
    assert hidden_apart > 10


def test_inspecting_at_the_best_interval_costs_what_the_delay_time_model_says():
    spec = load_line(REFERENCE / "plant" / "delay_time.yaml")
    best = tune_family(planned_arrays(spec), "threshold", {}, 1, 1)
    mean, error = mean_and_error(simulate(spec, best, 100, 1000, 60_000).profit_rate)
    assert best.name.endswith("+inspect") and error < 0.008
    assert mean == pytest.approx(-0.658749, abs=0.02 + 3 * error)


def test_the_last_spare_can_be_kept_for_a_failure():
    spare = {"stock": 1, "lead_time": 5}
    spec = line_with("exact").model_dump(exclude_none=True) | {"spares": {"x": spare}}
    spec["stations"][0]["spare"] = "x"
    for kept, services in ((0, True), (1, False)):
        sample = simulate(parse_line(spec), Rule(levels=(1,), spares_kept=(kept,)), 2, 0, 300)
        assert sample.jobs["started"][:, 1].any() == services


def today(spindle, **more):
    stations = {}
    for name in ("turn", "mill", "drill", "grind"):
        stations[name] = {"status": "working", "buffer": 0}
        stations |= {f"{name}/{part}": {"age": "20 h"} for part in ("spindle", "belt")}
    return {"stations": stations | {"turn/spindle": spindle}, **more}


@pytest.fixture(scope="module")
def sensed():
    return replace(untrained(builtin_line("sensed"), partner=Rule(due=(1.5, 0.5) * 4)), weights={})


def known_at_state(trained, state):
    return engine_at(trained, read_state(state, trained.spec)).known()


def test_readings_give_the_belief_that_the_matrix_exponential_does(sensed):
    readings = [{"at": "96 h", "value": 0.4}, {"at": "99 h", "value": 2.1, "by": "inspection"}]
    state = today({"age": "100 h", "readings": readings})
    rates = 1 / np.array([150, 60, 25, 10])
    moves, belief = np.diag(-rates) + np.diag(rates[:-1], 1), np.eye(4)[0]
    for hours, value, noise in ((96, 0.4, 1.2), (3, 2.1, 0.3), (1, 0, np.inf)):
        belief = belief @ expm(moves * hours) * np.exp(-(((np.arange(4) - value) / noise) ** 2) / 2)
    assert known_at_state(sensed, state).beliefs[0, 0] == pytest.approx(belief / belief.sum())
    assert recommend(sensed, state).maintenance.text == "service turn/spindle"
    none_left = {"spindle": {"on_hand": 0, "ordered": ["3 h"]}}
    assert recommend(sensed, state | {"spares": none_left}).maintenance.action == "wait"


def test_a_table_holds_the_same_readings_and_spares(sensed, tmp_path):
    readings = [
        {"at": 60, "value": -0.4, "by": "sensor"},
        {"at": 90, "value": 1, "by": "inspection"},
    ]
    spares = {"spindle": {"on_hand": 0, "on_order": 1}, "belt": {"on_hand": 2, "on_order": 0}}
    state = today({"age": "2 h", "readings": readings}, spares=spares)
    write_state_table(tmp_path / "state.csv", state)
    given, read = (known_at_state(sensed, s) for s in (state, tmp_path / "state.csv"))
    np.testing.assert_equal(named_fields(read._asdict()), named_fields(given._asdict()))


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        (today({"age": 50, "readings": "20: 1; 10: 1"}), "number 2 is earlier than the one"),
        (today({"age": 50, "readings": "60: 1"}), "number 1 is later than its `age`"),
        (today({"age": 50, "readings": "20: 70"}), "Give it in levels, 0 to 3"),
        (today({"age": 50, "readings": "20: 1, 30: 2"}), "with ; between them"),
        (today({"age": 50, "level": 2}), "turn/spindle: level: is hidden"),
        (today({"age": 50, "belief": [1, 0]}), "each of the levels 0 to 3"),
        (today({"readings": "20: 1"}), "age: is missing"),
        (today({"age": 5}, spares={"spindel": {"on_hand": 1}}), "Did you mean 'spindle'?"),
    ],
)
def test_a_wrong_state_is_refused_with_its_place_and_remedy(state, cause, sensed):
    assert cause in refused(recommend, sensed, state)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("spare: belt", "spare: blet", "unknown spare 'blet'. Did you mean 'belt'?"),
        ("[180 h, 30 h]", "[180 h]", "life lists 1 times for 2 levels"),
        ("sensor: none", "sensor: none, tick: 1", "a sensor needs markov wear without a tick"),
        ("noise: 1.2, every: 4 h", "noise: 1.2", "every"),
        ("stock: 1", "stock: -1", "stock"),
    ],
)
def test_a_wrong_line_is_refused_with_its_place_and_remedy(old, new, cause, tmp_path):
    text = (REFERENCE.parents[1] / "conf/line/sensed.yaml").read_text().replace(old, new)
    message = refused(load_line, written(tmp_path, "line.yaml", text))
    assert cause in message and "line.yaml, line " in message


def test_a_reading_with_an_exponent_is_read_from_a_cell():
    assert Reading.model_validate("3: -2.5e-05 sensor") == Reading(at=3, value=-2.5e-5, by="sensor")
