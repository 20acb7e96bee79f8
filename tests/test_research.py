"""Plug-ins, an agent for each station, forks, vector conventions, export and the optimum."""

import runpy
from dataclasses import replace

import gymnasium
import numpy as np
import onnxruntime
import pytest
import torch
from inputs import EXAMPLES, ROOT, refused, written
from pettingzoo.test import parallel_api_test, parallel_seed_test
from runs import QUICK_ARGUMENTS, assert_same_run, command, read_results, signal_at, skip_reports
from simulation import keys, play
from untrained import untrained

from assembly_sim import load_line, load_policy
from assembly_sim.agents.agent import best_actions, score
from assembly_sim.envs.stations import StationsEnv
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.policies.features.versions import DETAILED_FEATURES
from assembly_sim.policies.features.views import JobView
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.sweeps.comparisons import curves_chart, paired_difference
from assembly_sim.reports.sweeps.groups import JobGroup
from assembly_sim.reports.sweeps.jobs import SweepJob
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.support import plugins
from assembly_sim.training.actors import actors_of
from assembly_sim.training.trained import Trained

V1 = "AssemblySim/Maintenance-v1"


@pytest.mark.parametrize("name", ["small_network", "value_decomposition"])
def test_a_plugin_trains_resumes_and_is_imported_only_when_named(name, tmp_path, monkeypatch):
    skip_reports(monkeypatch)
    plugin, whole, stopped = f"plugin={EXAMPLES / name}.py", tmp_path / "a", tmp_path / "b"
    assert command("train", *QUICK_ARGUMENTS, plugin, f"hydra.run.dir={whole}") == 0
    assert read_results(whole)["training"]["agents"] == ["maintenance"]
    if name == "small_network":
        return
    signal_at(monkeypatch, 15)
    assert command("train", *QUICK_ARGUMENTS, plugin, f"hydra.run.dir={stopped}") == 130
    monkeypatch.setattr(plugins, "_LOADED", {})
    assert f"trained with '{name}'" in refused(load_policy(whole).evaluate)
    assert command("train", f"resume={stopped}") == 2
    assert command("train", f"resume={stopped}", plugin) == 0
    assert_same_run(whole, stopped)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import nothing_of_the_kind", "cannot be imported (ModuleNotFoundError"),
        ("x = 1", "neither a `Network` nor a `Learner`"),
        ("class Learner: pass", "must derive from assembly_sim.agents.dqn.DQN"),
        ("import torch\nNetwork = lambda s: torch.nn.Linear(s.width, 2)", "shape.actions = 4]"),
    ],
)
def test_a_wrong_plugin_is_refused_before_any_tuning(source, cause, tmp_path, capsys):
    plugin = f"plugin={written(tmp_path, 'own.py', source)}"
    assert command("train", "line=markov3", plugin, f"hydra.run.dir={tmp_path / 'run'}") == 2
    said = capsys.readouterr().err
    assert cause in said and "Tuning" not in said and "Traceback" not in said


@pytest.mark.parametrize("line", ["pumps", "two_shifts"])
def test_pettingzoos_parallel_tests_pass(line):
    def make():
        return StationsEnv(line, partner="simple", horizon=500 if line == "pumps" else 9000)

    parallel_api_test(make(), num_cycles=300)
    parallel_seed_test(make, num_cycles=100)


@pytest.mark.parametrize(("crews", "served"), [(1, "B"), (2, "BC")])
def test_crews_go_to_the_most_worn_of_the_stations_that_claim_one(crews, served):
    wear = [
        {"levels": levels, "life": levels, "tick": 1, "clock": "calendar"} for levels in (9, 3, 5)
    ]
    stations = [{"name": name, "wear": own} for name, own in zip("ABC", wear, strict=True)]
    jobs = {"time": 9, "preventive": {"time": 5, "cost": 1}, "corrective": {"time": 5}}
    environment = StationsEnv({"stations": stations, "station_defaults": jobs, "crews": crews})
    environment.reset(seed=0)
    seen, *_ = environment.step({})
    assert seen["B"]["action_mask"].all() and environment.state() in environment.state_space
    _, rewards, _, _, infos = environment.step(dict.fromkeys("ABC", 1))
    assert "".join(name for name in "ABC" if not infos[name]["no_crew"]) == served
    assert set(rewards.values()) == {-crews}


def profit_until(lines, end):
    """Of each, run to failure, over the steps that begin before `end`."""
    total, running = np.zeros(lines.num_envs), np.ones(lines.num_envs, bool)
    while running.any():
        _, profit, _, _, info = lines.step(lines.action_masks().argmax(axis=1))
        total, running = total + running * profit, running & (info["time"] < end)
    return total


def test_forks_differ_and_earn_what_fresh_runs_from_the_same_known_state_do():
    """Forks of many moments of run to failure must earn, on average, what those runs go on to."""
    single, forked = gymnasium.make(V1, line="markov3"), []
    for seed in range(60):
        _, info = single.reset(seed=seed)
        while info["time"] < 20:
            observation, _, _, _, info = single.step(info["action_mask"].argmax())
        copies, observations = single.unwrapped.fork(40, seed)
        np.testing.assert_allclose(observations, np.tile(observation, (40, 1)), atol=1e-6)
        forked.append(profit_until(copies, 60))
    assert min(len(set(one)) for one in forked) > 5
    assert np.array_equal(profit_until(single.unwrapped.fork(40, 59)[0], 60), forked[-1])
    fresh = []
    for end in (20, 60):
        lines = gymnasium.make_vec(V1, 3000, line="markov3")
        lines.reset(seed=1)
        fresh.append(profit_until(lines, end).mean())
    error = np.std(np.mean(forked, axis=1), ddof=1) / np.sqrt(len(forked))
    assert np.mean(forked) == pytest.approx(fresh[1] - fresh[0], abs=4 * error) and error < 1


def test_rollouts_improve_the_rule():
    plain, improved = runpy.run_path(str(EXAMPLES / "rollouts.py"))["main"](120, 32)
    assert improved > plain


def test_the_v1_vector_environment_follows_gymnasiums_conventions():
    lines = gymnasium.make_vec(V1, 3, line="markov3", horizon=20, render_mode=None)
    wrapped = gymnasium.wrappers.vector.NormalizeObservation(lines)
    singles = [gymnasium.make(V1, line="markov3", horizon=20) for _ in range(3)]
    seeds, factors = [7, 8, 9], [1, 0.2, 1]
    wrapped.reset(seed=seeds, options={"life_factor": factors})
    for single, seed, factor in zip(singles, seeds, factors, strict=True):
        single.reset(seed=seed, options={"life_factor": factor})
    over, endings = [False] * 3, 0
    for _ in range(60):
        actions = lines.action_masks().argmax(axis=1)
        _, profits, _, truncated, info = wrapped.step(actions)
        for n, single in enumerate(singles):
            *own, told = (
                (None, 0, False, False, single.reset()[1]) if over[n] else single.step(actions[n])
            )
            assert (own[1], own[3], told["time"]) == (profits[n], truncated[n], info["time"][n])
        over, endings = truncated, endings + truncated.sum()
    before = lines.step(lines.action_masks().argmax(axis=1))[-1]["time"]
    _, info = lines.reset(options={"reset_mask": np.array([False, True, False])})
    assert endings > 3 and list(info["time"]) == [before[0], 0, before[2]]
    assert "give 3 values" in refused(lines.reset, seed=[1, 2])


def test_stable_baselines_gets_only_what_it_can_use():
    from assembly_sim.envs.sb3 import SB3VecEnv

    assert "cannot wrap" in refused(SB3VecEnv, gymnasium.make_vec(V1, 2, "sync", line="markov3"))
    lines = SB3VecEnv(gymnasium.make_vec(V1, 2, line="markov3", horizon=1e-3))
    lines.reset()
    assert "terminal_observation" in lines.step(np.zeros(2, int))[3][0]


def states_of(trained, role):
    """10,000 rows, masks and the policy's own choices for them."""
    line = trained.arrays()
    role_network, engine = trained.policy(line).role_networks[role], FastEngine(line, 250)
    engine.reset(keys(250))
    sights = [role_network.view.look(engine) for _ in play(engine, 40)]
    rows, legal = (np.concatenate([getattr(s, name) for s in sights]) for name in ("rows", "legal"))
    return rows, legal, best_actions(role_network.network, role_network.shape, rows, legal)


def test_onnx_runtime_picks_what_a_policy_of_release_1_does(tmp_path):
    run = ROOT / "tests/released/1/policy.pt"
    assert command("export", f"run={run}", f"hydra.run.dir={tmp_path}") == 0
    trained, agents = Trained.load(run), read_results(tmp_path)["agents"]
    assert set(agents) == set(trained.weights)
    for role, names in agents.items():
        rows, legal, expected = states_of(trained, role)
        assert b".py" not in (tmp_path / f"{role}.onnx").read_bytes()
        session = onnxruntime.InferenceSession(tmp_path / f"{role}.onnx")
        for count in (1, 10_000):
            (actions,) = session.run(
                ["actions"], {"observations": rows[:count], "masks": legal[:count]}
            )
            assert np.array_equal(actions, expected[:count])
        assert np.array_equal(load_policy(run).act(rows, legal, role), expected)
        assert (len(set(names["features"])), len(names["actions"])) == (
            rows.shape[1],
            legal.shape[1],
        )


def test_an_exported_agent_acts_in_the_environment_that_its_names_give(trained_run, tmp_path):
    trained = replace(Trained.load(trained_run), margins={"maintenance": 0.03})
    trained = replace(trained, weights={"maintenance": trained.weights["maintenance"]})
    trained.save(RunFolder(tmp_path))
    assert command("export", f"run={tmp_path / 'policy.pt'}", f"out={tmp_path / 'out'}") == 0
    names = read_results(tmp_path / "out")["agents"]["maintenance"]
    lines = gymnasium.make_vec(names["environment"], 8, line=trained.spec, **names["keywords"])
    assert list(lines.feature_names) == names["features"]
    session = onnxruntime.InferenceSession(tmp_path / "out" / "maintenance.onnx")
    (rows, _), engine = lines.reset(seed=0), lines._groups[0][1].episodes.engine
    policy, started = trained.policy(engine.line), 0
    for _ in range(100):
        (actions,) = session.run(["actions"], {"observations": rows, "masks": lines.action_masks()})
        assert np.array_equal(lines._groups[0][1].sight.actions(actions), policy.jobs(engine))
        rows, started = lines.step(actions)[0], started + np.count_nonzero(actions)
    assert started > 3


def test_agents_of_a_coarse_line_act_on_the_v1_observations_as_on_their_own():
    trained = untrained(load_line("two_shifts"))
    line = trained.arrays()
    engine, actor = FastEngine(line, 64), actors_of(trained)["maintenance"]
    engine.reset(keys(64))
    list(play(engine, 30))
    sight = JobView(line, DETAILED_FEATURES).advised_by(RulePolicy(line, Rule())).look(engine)
    role_network = trained.policy(line).role_networks["maintenance"]
    own = role_network.view.look(engine).rows
    assert not np.array_equal(own, sight.rows)
    _, scores = actor(torch.from_numpy(sight.rows), torch.from_numpy(sight.legal))
    torch.testing.assert_close(scores, score(role_network.network, own, sight.legal))
    assert "as AssemblySim/Maintenance-v1 gives" in refused(
        actor.act, sight.rows[:, 1:], sight.legal
    )


def test_the_optimum_of_a_changed_line_is_earned_by_its_policy(tmp_path, monkeypatch):
    skip_reports(monkeypatch)
    changed = "line=markov3", "change.buffer=1", "change.crews=2"
    assert command("solve", *changed, f"hydra.run.dir={tmp_path / 'solve'}") == 0
    sizes = "tuning.effort=0.02", "eval.replications=400", "eval.horizon=80", "eval.warmup=30"
    assert (
        command("evaluate", "policy=optimal", *changed, *sizes, f"hydra.run.dir={tmp_path / 'e'}")
        == 0
    )
    optimum, results = read_results(tmp_path / "solve")["optimum"], read_results(tmp_path / "e")
    rate = results["policies"]["optimal"]["profit_rate"]
    assert results["optimum"] == optimum != pytest.approx(0.908345, rel=0.01)
    assert rate["mean"] == pytest.approx(optimum, abs=2 * (rate["high"] - rate["mean"]))
    assert rate["high"] - rate["mean"] < 0.02


def test_a_sweep_pairs_its_settings_by_seed_or_else_by_replication():
    def job(seed, rate, rates=()):
        figures = {"profit_rate": {"mean": rate, "low": None, "high": None}}
        return SweepJob("", {"seed": seed}, "", figures, [(0, 0), (10, rate)], list(rates))

    base, other = JobGroup({}, [job("0", 1), job("1", 5)]), JobGroup({}, [job("1", 6), job("0", 2)])
    assert paired_difference(other, base) == ({"mean": 1, "low": 1, "high": 1}, "2 seeds")
    lone = (JobGroup({}, [job("0", 0, rates)]) for rates in ([3, 9, 5], [1, 7]))
    assert paired_difference(*lone) == ({"mean": 2, "low": 2, "high": 2}, "2 replications")
    band, mean = curves_chart({"a": base}).data
    assert list(mean.y) == [0, 3] and max(band.y) == pytest.approx(3 + 2 * 12.706, rel=1e-3)
