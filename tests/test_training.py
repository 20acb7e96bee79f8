import json
import threading
from unittest import mock

import numpy as np
import pytest
import torch
from conftest import TINY_RUN
from runs import QUICK, command, read_results, skip_reports
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from untrained import untrained

from assembly_sim import train_policy
from assembly_sim.agents import dqn
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.io.runs import checkpoints
from assembly_sim.io.runs.formats import POLICY
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.engine import Totals
from assembly_sim.sim.engines.rollout import roll_out
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.sim.engines.worn_start import WornStart
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import gain_interval
from assembly_sim.support.settings import validated
from assembly_sim.training.gradients import TOLERANCE, check_agents
from assembly_sim.training.loop import Trainer
from assembly_sim.training.monitor import Monitor
from assembly_sim.training.rewards import Rewards
from assembly_sim.training.settings import GradcheckSettings, train_settings
from assembly_sim.training.sizing import in_force
from assembly_sim.training.trained import Trained
from assembly_sim.training.validation import Validator

SET_UPS = [("dqn", "plans"), ("dqn", "moves"), ("classic", "moves"), ("reinforce", "plans")]


@pytest.fixture(scope="module")
def pumps():
    return planned_arrays(builtin_line("pumps"))


def trainer_for(line, agent="both", learner="dqn", **overrides):
    rule = RulePolicy(line, Rule(levels=(2,) * len(line.stations)))
    return Trainer(line, train_settings(agent, learner, overrides), rule)


def finished(trainer):
    while trainer.step < trainer.steps:
        trainer.take_step()
    return trainer


@mock.patch("assembly_sim.training.gradients.STEPS", 100)
def gradient_checks(line, learner, actions):
    settings = train_settings("both", learner, {"agent.actions": actions, "learner.batch_size": 64})
    given = {"agent": settings.agent.model_dump(), "learner": settings.learner.model_dump()}
    checks = check_agents(line, validated(GradcheckSettings, given | {"seed": 0, "entries": 2}))
    assert list(checks) == ["maintenance", "reassignment"]
    return {(role, name): c for role, layers in checks.items() for name, c in layers.items()}


@pytest.mark.parametrize("learner, actions", SET_UPS)
def test_every_layer_gets_a_gradient_that_central_differences_confirm(pumps, learner, actions):
    for (role, name), check in gradient_checks(pumps, learner, actions).items():
        assert check.error < TOLERANCE, (role, name)
        assert check.norm > 0 or learner == "reinforce", (role, name)  # a softmax ignores the value


def test_the_gradient_check_catches_a_detached_q_value(pumps, monkeypatch):
    gather = dqn.chosen
    monkeypatch.setattr(dqn, "chosen", lambda scores, actions: gather(scores, actions).detach())
    checks = gradient_checks(pumps, "dqn", "plans")
    assert checks["maintenance", "unit_input.weight"].error > 10 * TOLERANCE


def test_every_stored_action_has_its_own_reward_and_next_state(pumps):
    """Each line's episodes are replayed alone, with the stored actions."""
    trainer = trainer_for(
        pumps, **{"train.steps": 600, "learner.lines": 3, "learner.shaping": False}
    )
    trainer.episode_time = 400.0
    trainer.ends[:] = [150, 275, 400]
    steps = finished(trainer).steps
    jobs, plans = (agent.replay.ring for agent in trainer.agents.values())
    ends = np.argwhere(jobs.last[:steps])
    assert len({step for step, _ in ends}) > 10 and np.array_equal(jobs.last, plans.last)
    episode_after = {tuple(end): 3 + number for number, end in enumerate(ends)}
    engine = make_engine("fast", pumps, 1)
    starter = WornStart(engine, trainer.partner.wear_limits(pumps))
    for i in range(3):
        starter.start(keys_for(0, Use.TRAINING, [i]))
        for step in range(steps):
            before = engine.totals()
            acts = engine.maintain, engine.advance
            for view, ring, act in zip(trainer.views.values(), (jobs, plans), acts, strict=True):
                sight = view.look(engine)
                assert np.array_equal(sight.rows[0], ring.rows[step, i])
                assert np.array_equal(sight.legal[0], ring.legal[step, i])
                assert sight.legal[0, ring.actions[step, i]]
                act(sight.actions(ring.actions[step, i : i + 1]))
            after = engine.totals()
            profit, elapsed = (after.profit - before.profit)[0], (after.time - before.time)[0]
            for ring in (jobs, plans):
                assert ring.rewards[step, i] == pytest.approx(profit / trainer.rewards.scale)
                discount = np.exp(-elapsed / trainer.rewards.horizon)
                assert ring.discounts[step, i] == pytest.approx(discount)
            if jobs.last[step, i]:
                starter.start(keys_for(0, Use.TRAINING, [episode_after[step, i]]))


def test_a_shaped_reward_equals_the_one_worked_out_on_paper(pumps):
    rewards = Rewards(pumps, horizon=2 / np.log(2), shaping=True)
    before = Totals(*np.array([[0.0, 0], [0, 0], [0, 0], [4, 0], [0, 0]]))
    after = Totals(*np.array([[2.0, 9], [2, 4], [10, 2], [6, 0], [0, 0]]))
    signal = rewards.between(before, after)  # the running rate is 12 / 6
    assert signal.discounts == pytest.approx([0.5, 0.25])
    assert signal.rewards * rewards.scale == pytest.approx([10 - 4 + 3 - 4, 2 - 8])


def test_training_gives_the_same_weights_on_either_engine_and_any_threads(pumps):
    options = {"train.steps": 400, "learner.batch_size": 16}
    fast = finished(trainer_for(pumps, engine="fast", threads=2, **options))
    simpy = finished(trainer_for(pumps, engine="simpy", threads=1, **options))
    assert fast.update_thread and not simpy.update_thread
    for role, agent in fast.agents.items():
        assert agent.updates > 10
        weights = simpy.agents[role].network.state_dict()
        torch.testing.assert_close(agent.network.state_dict(), weights, rtol=0, atol=0)


def test_a_short_training_far_outdoes_running_to_failure():
    line = planned_arrays(builtin_line("markov3"))
    options = {"train.steps": 20_000, "learner.advice": False, "learner.batch_size": 64}
    policy = finished(trainer_for(line, "maintenance", **options)).policy
    learned, neglected = (
        roll_out(make_engine("fast", line, 30), one, keys_for(0, Use.TEST, range(30)), 100, 1000)
        for one in (policy, RulePolicy(line, Rule()))
    )
    assert learned.profit.mean() > 1.1 * neglected.profit.mean()


def test_the_default_learner_outdoes_the_rule_that_advises_it():
    """The rule services only at the last level, which is too late when jobs share one crew."""
    line = planned_arrays(builtin_line("crew4-v1"))
    rule = RulePolicy(line, Rule(levels=(3, 3, 3, 3)))
    trainer = finished(Trainer(line, train_settings(overrides={"train.steps": 20_000}), rule))
    learned, advised = (
        roll_out(make_engine("fast", line, 30), one, keys_for(0, Use.TEST, range(30)), 50, 300)
        for one in (trainer.policy, rule)
    )
    assert -learned.profit.mean() < 0.8 * -advised.profit.mean()


def test_networks_read_the_advice_only_where_lives_are_long_unless_told():
    def reads(name, **typed):
        settings = in_force(train_settings(overrides=typed), builtin_line(name))
        return settings.learner.network.reads_advice

    assert reads("two_shifts") and not reads("pumps")
    assert reads("pumps", **{"learner.network.reads_advice": True})


def test_a_short_training_teaches_reassignment_to_cover_with_no_advice():
    line = planned_arrays(builtin_line("gearmotor"))
    options = {"train.steps": 40_000, "learner.batch_size": 64, "learner.advice": False}
    trainer = finished(trainer_for(line, "reassignment", **options))
    learned, at_home = (
        roll_out(make_engine("fast", line, 30), one, keys_for(0, Use.TEST, range(30)), 2000, 8000)
        for one in (trainer.policy, trainer.partner)
    )
    assert gain_interval(learned.profit, at_home.profit)["low"] > 0.01


def test_a_line_four_times_as_long_gets_half_the_decisions():
    short, usual, long = (
        in_force(
            train_settings(overrides={"learner.steps": 1000}),
            parse_line({"stations": count, "station_defaults": {"time": 1}}),
        ).train.steps
        for count in (2, 6, 24)
    )
    assert (short, usual, long) == (1000, 1000, 500)


def test_a_setting_that_is_given_is_in_force_and_the_others_are_filled_in():
    spec = builtin_line("two_shifts")
    usual = in_force(train_settings(), spec)
    assert usual.train.stop_early and usual.train.steps > 10**5 and usual.learner.lines > 30
    typed = {"train.steps": 900, "learner.lines": 300, "learner.lr": 0.1}
    settings = in_force(train_settings(overrides=typed), spec)
    assert not settings.train.stop_early and in_force(settings, spec) == settings
    trainer = trainer_for(planned_arrays(builtin_line("pumps")), **typed)
    assert (trainer.lines, trainer.steps) == (300, 3)
    assert trainer.agents["maintenance"].settings.lr == settings.learner.lr == 0.1


def test_practice_changes_no_policy(tmp_path, monkeypatch):
    skip_reports(monkeypatch)
    plain = builtin_line("flow_even").model_dump(mode="json", exclude_none=True)
    for name, keys in (("a", {}), ("b", {"practice": [{"service": "all", "after": 23}]})):
        train_policy(plain | keys, tmp_path / name, settings=QUICK, progress=False)
    one, other = (Trained.load(tmp_path / name) for name in "ab")
    assert (one.baselines.best, one.margins) == (other.baselines.best, other.margins)
    torch.testing.assert_close(one.weights, other.weights, rtol=0, atol=0)


def test_training_stops_and_defers_where_the_rule_cannot_be_beaten(tmp_path, monkeypatch, capsys):
    """Failures come at random, so a service is a pure loss."""
    skip_reports(monkeypatch)
    wear = {"model": "weibull", "shape": 1, "scale": 4000}
    station = {"time": 1, "wear": wear, "preventive": {"time": 99}, "corrective": {"time": 99}}
    (tmp_path / "line.yaml").write_text(json.dumps({"stations": [station]}))
    sizes = "learner.steps=6000", "learner.batch_size=16", "tuning.effort=0.02", "eval.horizon=9000"
    run = tmp_path / "run"
    assert command("train", f"line_file={tmp_path / 'line.yaml'}", f"out={run}", *sizes) == 0
    results, said = read_results(run), capsys.readouterr().out
    assert results["training"]["stopped_early"] and results["training"]["decisions"] < 2000
    assert results["gain"]["mean"] == 0 and results["recommended"] != "learned"
    assert "stopped by itself" in said and "found nothing better" in said
    assert "steps: 6000" in (run / "config.yaml").read_text()


@pytest.mark.parametrize(
    ("curve", "goes_on"),
    [
        ([-9], False),
        ([1], True),
        ([2, 1], True),
        ([-9, -3], True),
        ([-5, -3], False),
        ([-1, -1], False),
    ],
)
def test_training_goes_on_while_the_agents_lead_or_are_catching_up(curve, goes_on):
    selection = Validator.__new__(Validator)
    selection.rule_scores = np.array([-1, 1])
    selection.points = [{"scores": [level - 1, level + 1]} for level in curve]
    assert selection.is_promising(progress=0.2) == goes_on


def test_late_in_training_only_a_clear_lack_of_gain_stops_it():
    selection = Validator.__new__(Validator)
    selection.rule_scores = np.zeros(2)
    selection.points = [{"scores": [-2, 1]}]
    assert selection.is_promising(progress=0.6) and not selection.is_promising(progress=0.2)
    selection.points = [{"scores": [-2, -1.9]}]
    assert not selection.is_promising(progress=0.6)


def test_both_agents_imitate_only_at_first_and_their_advice_is_legal(pumps):
    trainer = trainer_for(pumps, **{"train.steps": 600, "learner.batch_size": 16})
    trainer.take_step()
    assert [agent.imitation for agent in trainer.agents.values()] == [0.02, 0.02]
    agent = finished(trainer).agents["reassignment"]
    assert agent.imitation == 0
    rows, legal = (one[: trainer.decisions] for one in agent.replay.flat[:2])
    advised = agent.shape.advised(rows)
    assert (advised.sum(axis=1) == 1).all() and legal[advised == 1].all()


def test_only_maintenance_explores_by_putting_its_actions_off(pumps):
    agents = trainer_for(pumps, **{"train.steps": 100, "learner.dawdlers": 0.5}).agents
    assert [agent.settings.dawdlers for agent in agents.values()] == [0.5, 0]


def test_a_policy_file_with_unknown_settings_is_refused_by_name(tmp_path):
    content = untrained(builtin_line("pumps")).content()
    content["settings"]["learner"]["novelty"] = 1
    checkpoints.save(tmp_path / "policy.pt", POLICY, content)
    with pytest.raises(InputError, match=r"policy\.pt: does not fit this version"):
        Trained.load(tmp_path)


def test_only_maintenance_learns_where_no_task_can_move():
    line = planned_arrays(builtin_line("flow_even"))
    assert list(trainer_for(line, "reassignment").agents) == ["maintenance"]


@pytest.mark.parametrize(
    "overrides, named",
    [
        ({"learner.lr": float("nan")}, "learner.lr"),
        ({"train.steps": 0}, "train.steps"),
        ({"learner.tua": 0.1}, "Did you mean 'tau'"),
        ({"learner.state": "textbook"}, "network.kind=flat"),
    ],
)
def test_a_wrong_setting_is_named(overrides, named):
    with pytest.raises(InputError, match=named):
        train_settings(overrides=overrides)


def test_a_run_leaves_its_files_and_says_how_it_went(trained_run):
    results = json.loads((trained_run / "results.json").read_text())
    policies, said = results["policies"], trained_run.with_suffix(".out").read_text()
    rules = {name: p["profit_rate"]["mean"] for name, p in policies.items() if name != "learned"}
    best = rules[results["best_rule"]]
    assert best == max(rules.values()) and "run_to_failure" in rules
    assert results["gain"]["mean"] == pytest.approx(
        policies["learned"]["profit_rate"]["mean"] / best - 1
    )
    assert results["engines"]["agree"] and results["engines"]["decisions"] > 100
    assert results["versions"]["torch"] == torch.__version__ and results["cpu_seconds"] > 1
    assert f"the best tuned rule, {results['best_rule']}" in said and str(trained_run) in said
    assert Trained.load(trained_run).spec == builtin_line("pumps")
    assert {"config.yaml", "line.yaml", "replications.csv"} < {
        f.name for f in trained_run.iterdir()
    }


def test_tensorboard_has_every_figure(trained_run):
    tags = set(EventAccumulator(str(trained_run / "tensorboard")).Reload().Tags()["scalars"])
    assert {"speed/decisions_per_second", "evaluation/learned", "evaluation/best_rule"} < tags
    for role, weights in Trained.load(trained_run).weights.items():
        assert {f"{role}/{name}" for name in ("loss", "q_value", "epsilon")} < tags
        assert {f"{role}_gradient_norm/{layer}" for layer in weights} < tags


def test_one_seed_repeats_in_another_process_and_another_seed_does_not(
    trained_run, tmp_path, monkeypatch
):
    skip_reports(monkeypatch)
    sweep = ["-m", *TINY_RUN, "seed=1,0", f"hydra.sweep.dir={tmp_path}"]
    assert command("train", *sweep) == 0
    other, same, first = (
        json.loads((folder / "results.json").read_text()) | {"cpu_seconds": None}
        for folder in (tmp_path / "0", tmp_path / "1", trained_run)
    )
    assert same == first
    assert other["policies"]["learned"] != first["policies"]["learned"]
    del other["rules"]["short_rule"], first["rules"]["short_rule"]  # read off each seed's agents
    assert other["rules"] == first["rules"]


def test_the_monitor_hides_no_error_of_the_users_threads(tmp_path, monkeypatch):
    reported = []
    monkeypatch.setattr(threading, "excepthook", reported.append)
    monitor = Monitor(tmp_path, 0, {})
    thread = threading.Thread(target=(tmp_path / "missing").read_text)
    thread.start()
    thread.join()
    monitor.close()
    assert [failure.exc_type for failure in reported] == [FileNotFoundError]
    assert threading.excepthook == reported.append
