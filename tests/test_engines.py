import numpy as np
import pytest
from simulation import assert_same_state, generated_line, keys, play

from assembly_sim.engines import make_engine
from assembly_sim.engines.rollout import roll_out
from assembly_sim.files.lines.line_file import builtin_line
from assembly_sim.planning.plans import planned_arrays
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule


def started(name, line, count=2):
    engine = make_engine(name, line, count)
    engine.reset(keys(count))
    return engine


def assert_agree_at_every_decision(fast, reference, decisions):
    for seen, seen_too in zip(play(fast, decisions), play(reference, decisions), strict=True):
        for sight, sight_too in zip(seen, seen_too, strict=True):
            np.testing.assert_allclose(sight.rows, sight_too.rows, atol=1e-6)
            assert np.array_equal(sight.legal, sight_too.legal)
        assert np.array_equal(fast.totals().profit, reference.totals().profit)
        assert_same_state(fast, reference)


@pytest.mark.parametrize("source", [*range(25), "gearmotor", "pumps", "flow_even"])
def test_engines_agree_at_every_decision(source):
    line = planned_arrays(
        builtin_line(source) if isinstance(source, str) else generated_line(source)
    )
    fast, reference = started("fast", line), started("simpy", line)
    assert_agree_at_every_decision(fast, reference, 150)
    assert fast.snapshot().floor["ledger"]["launched"].min() > 0


@pytest.mark.parametrize("seed", range(5))
def test_a_snapshot_goes_on_in_the_other_engine(seed):
    line = planned_arrays(generated_line(seed))
    original = started("fast", line)
    list(play(original, 40))
    reference, fast = make_engine("simpy", line, 2), make_engine("fast", line, 2)
    reference.restore(original.snapshot())
    fast.restore(reference.snapshot())
    assert_agree_at_every_decision(fast, reference, 40)
    list(play(original, 40))
    assert_same_state(original, fast)


def busy_rule(line):
    count = len(line.stations)
    covers = ("cover",) * count
    return RulePolicy(line, Rule((2,) * count, cover_repairs=covers, cover_services=covers))


@pytest.mark.parametrize("seed", range(10))
def test_batch_size_threads_and_engine_change_no_result(seed):
    line = planned_arrays(generated_line(seed))
    policy = busy_rule(line)
    whole = roll_out(make_engine("fast", line, 5, threads=2), policy, keys(5), 10, 200)
    for name, i in [("fast", 0), ("fast", 4), ("simpy", 3)]:
        alone = roll_out(make_engine(name, line, 1), policy, keys(5)[i : i + 1], 10, 200)
        assert alone.line[0] == whole.line[i]
        assert np.array_equal(alone.stations[0], whole.stations[i])
    assert len(set(whole.line.tolist())) > 1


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
