import pickle
from copy import deepcopy

import numpy as np
import pytest
from simulation import assert_same_state, generated_arrays, keys, play

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.tracing import record_events
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.model.arrays import digest_of
from assembly_sim.model.records import named_fields, plain_row, to_batch
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.dynamics.activity import schedule_wear, settle, wear_clock
from assembly_sim.sim.core.dynamics.state import touch
from assembly_sim.sim.core.dynamics.wear import reset_after_wear
from assembly_sim.sim.core.dynamics.work import delay
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.rollout import roll_out


def started(name, line, count=2):
    engine = make_engine(name, line, count)
    engine.reset(keys(count))
    return engine


def assert_agree_at_every_decision(fast, reference, decisions, seed=0):
    plays = (play(engine, decisions, seed) for engine in (fast, reference))
    for seen, seen_too in zip(*plays, strict=True):
        for sight, sight_too in zip(seen, seen_too, strict=True):
            np.testing.assert_allclose(sight.rows, sight_too.rows, atol=1e-6)
            assert np.array_equal(sight.legal, sight_too.legal)
        assert np.array_equal(fast.totals().profit, reference.totals().profit)
        assert_same_state(fast, reference)


@pytest.mark.parametrize(
    "source",
    [
        *range(8),
        1000,
        1001,
        1002,
        *range(1004, 1008),
        *range(1009, 1013),
        *(seed for seed in range(2000, 2013) if seed % 5 != 3),
        "pump_unit",
        "two_shifts",
        "gearmotor",
        "pumps",
        "flow_even",
    ],
)
def test_engines_agree_at_every_decision(source):
    line = (
        planned_arrays(builtin_line(source))
        if isinstance(source, str)
        else generated_arrays(source)
    )
    fast, reference = started("fast", line), started("simpy", line)
    assert_agree_at_every_decision(fast, reference, 70)
    assert fast.snapshot().floor["ledger"]["launched"].min() > 0


@pytest.mark.parametrize("seed", [0, 1, 2, 1001, 1005])
def test_a_snapshot_goes_on_in_the_other_engine(seed):
    line = generated_arrays(seed)
    original = started("fast", line)
    list(play(original, 40))
    reference, fast = make_engine("simpy", line, 2), make_engine("fast", line, 2)
    reference.restore(original.snapshot())
    fast.restore(reference.snapshot())
    assert_agree_at_every_decision(fast, reference, 40)
    list(play(original, 40))
    assert_same_state(original, fast)


def busy_rule(line):
    covers, types = ("cover",) * len(line.stations), line.components["type"].max() + 1
    return RulePolicy(line, Rule((2,) * types, cover_repairs=covers, cover_services=covers))


@pytest.mark.parametrize("seed", [*range(7), 1001, 1002, 1004])
def test_batch_size_threads_and_engine_change_no_result(seed):
    line = generated_arrays(seed)
    policy = busy_rule(line)
    whole = roll_out(make_engine("fast", line, 5, threads=2), policy, keys(5), 10, 200)
    for name, i in [("fast", 0), ("fast", 4), ("simpy", 3)]:
        alone = roll_out(make_engine(name, line, 1), policy, keys(5)[i : i + 1], 10, 200)
        for ledger, among_others in zip(alone.ledgers, whole.ledgers, strict=True):
            assert np.array_equal(ledger[0], among_others[i])
    assert len(set(whole.line.tolist())) > 1


def test_a_step_shared_among_threads_ends_as_one_that_was_not(monkeypatch):
    monkeypatch.setattr("assembly_sim.sim.engines.fast.MIN_OPERATIONS_PER_SHARE", 1)
    line = generated_arrays(1001)
    engines = [make_engine("fast", line, 5, threads) for threads in (1, 2)]
    for engine in engines:
        engine.reset(keys(5))
        list(play(engine, 20))
    assert_same_state(*engines)


def test_the_padding_of_records_does_not_change_the_digest_of_a_line():
    line = generated_arrays(1001)
    littered = np.full(line.components.nbytes, 7, np.uint8).view(line.components.dtype)
    for name, field in named_fields({"": littered}).items():
        field[...] = named_fields({"": line.components})[name]
    other = line._replace(components=littered)
    assert littered.tobytes() != line.components.tobytes() and digest_of(other) == digest_of(line)
    littered["type"] += 1
    assert digest_of(other) != digest_of(line)


@pytest.mark.parametrize("name", ["fast", "simpy"])
def test_a_reset_replication_is_as_new_and_leaves_the_others_alone(name):
    line = planned_arrays(builtin_line("pumps"))
    used, fresh = started(name, line), started(name, line)
    list(play(used, 60))
    before = used.totals().time
    used.reset(keys(2), np.array([True, False]))
    assert used.totals().time.tolist() == [0, before[1]]
    used.reset(keys(2))
    assert_agree_at_every_decision(used, fresh, 60)


def move_due_times(line, state, i, shifts):
    """Moves a machine's work or job, a component's next step, the review and the campaign."""
    floor, (place, *times) = state.floor, shifts[i]
    m, c = int(place) % len(state.machines), int(place) % len(state.components)
    delay(line, state, m, times[0])
    figures, component = line.components[c], state.components[c]
    machine = state.machines[figures.machine]
    settle(machine, floor.now)
    component.step_at = max(wear_clock(figures, machine, floor.now), component.step_at + times[1])
    reset_after_wear(line, state, figures.machine)
    schedule_wear(machine, floor.now)
    touch(floor, figures.station)
    floor.review_due = max(floor.now, floor.review_due + times[2])
    floor.campaign_due = max(floor.now, floor.campaign_due + times[3])


def move_them_in_both(fast, reference, rng):
    """By whole eighths of a cycle, so that they tie with other events."""
    eighth = fast.line.parameters.cycle // 8
    shifts = rng.integers(-12, 13, (fast.count, 5)) * eighth * (rng.random((fast.count, 5)) < 0.6)
    shifts[:, 0] = rng.integers(1000, size=fast.count)
    reference.each(move_due_times, shifts.tolist())
    batch = fast.snapshot()
    states = [plain_row(batch, i) for i in range(fast.count)]
    for i, state in enumerate(states):
        state.floor.listener = None
        move_due_times(reference.plain_line, state, i, shifts.tolist())
    fast.restore(to_batch(states, batch))


@pytest.mark.parametrize("seed", [30, 31, 32, 1010, 1011, 1012])
def test_engines_agree_when_due_times_move_at_random(seed):
    """Both at decisions and between them."""
    line, rng = generated_arrays(seed), np.random.default_rng(seed)
    fast, reference = started("fast", line), started("simpy", line)
    cycle = line.parameters.cycle * line.parameters.quantum
    for stop in np.arange(1, 40) * 1.25 * cycle:
        for engine in (fast, reference):
            engine.stop_at(stop)
        while fast.at_decision().any():
            move_them_in_both(fast, reference, rng)
            assert_agree_at_every_decision(fast, reference, 1, rng.integers(10**6))
        move_them_in_both(fast, reference, rng)
    ledgers = fast.snapshot().floor["ledger"]
    assert ledgers["decisions"].min() >= 5 and ledgers["launched"].min() > 0


def test_events_of_one_instant_come_by_phase_and_then_by_machine():
    wear = {"levels": 9, "life": 18, "tick": 2, "clock": "calendar"}
    defaults = {"time": 1, "wear": wear, "corrective": {"time": 1}}
    line = planned_arrays(parse_line({"stations": 3, "station_defaults": defaults}))
    events = record_events(line, RulePolicy(line, Rule()), keys(1), 4.5)
    last = [(e.kind, e.place) for e in events if e.time == events[-1].time]
    assert [event for event in last if event[0] in ("activity", "level", "operation")] == [
        *(("activity", m) for m in (0, 1, 2)),
        *(("level", c) for c in (0, 1, 2)),
        *((kind, m) for m in (2, 1, 0) for kind in ("operation", "activity")),
    ]


@pytest.mark.parametrize("name", ["fast", "simpy"])
def test_a_copy_of_an_engine_goes_on_alike_and_apart(name):
    original = started(name, planned_arrays(builtin_line("pumps")))
    list(play(original, 30))
    time = original.totals().time
    copies = deepcopy(original), pickle.loads(pickle.dumps(original))
    assert_agree_at_every_decision(*copies, 30)
    assert np.array_equal(original.totals().time, time)
    list(play(original, 30))
    assert_same_state(original, copies[0])
