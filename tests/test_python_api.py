"""The Python API, what-if changes, the examples, and Stable-Baselines3 on the environments."""

import re
import runpy

import gymnasium
import numpy as np
import pytest
import torch
from inputs import EXAMPLES, ROOT, python, refused
from runs import (
    QUICK,
    QUICK_ARGUMENTS,
    assert_same_run,
    command,
    read_results,
    signal_at,
    skip_reports,
)

import assembly_sim
from assembly_sim import (
    Batched,
    evaluate_line,
    evaluate_policy,
    improve_line,
    load_line,
    load_policy,
    train_policy,
)
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.envs.functions import FunctionPolicy
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.model.changes import Changes
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.training.settings import train_settings

SHORT = {"tuning.effort": 0.02, "eval.replications": 3, "eval.warmup": 20, "eval.horizon": 300}
LONGER = SHORT | {"eval.horizon": 1500}


def test_the_package_offers_few_names_and_loads_neither_torch_nor_hydra(tmp_path):
    script = "from assembly_sim import *; import sys; print({'torch', 'hydra'} & set(sys.modules))"
    assert python(tmp_path, "-c", script).stdout.strip() == "set()"
    assert len(assembly_sim.__all__) <= 16 and set(assembly_sim.__all__) <= set(dir(assembly_sim))


def test_an_export_becomes_work_orders_in_python_with_no_torch_and_no_hydra(tmp_path):
    scoring = ["policy=practice", "eval.replications=2", "eval.warmup=0", "eval.horizon=100"]
    export, guesses = EXAMPLES / "export.csv", EXAMPLES / "guesses.yaml"
    fitted = assembly_sim.fit_line(
        tmp_path / "fit", log=export, line_file=guesses, failure="PM01", preventive="PM02"
    )
    assert fitted["failures"] > 0 and load_line(fitted["line_file"]) != load_line(guesses)
    assert (
        command("evaluate", f"line_file={fitted['line_file']}", *scoring, f"out={tmp_path / 'run'}")
        == 0
    )
    script = f"""
import sys, datetime, assembly_sim
keys = dict(log={str(export)!r}, failure="PM01", preventive="PM02", days=60, futures=10)
found = assembly_sim.schedule_jobs("run", "list", from_=datetime.date(2025, 4, 21), **keys)
print(found["start"][:10], bool(found["jobs"]), {{"torch", "hydra"}} & set(sys.modules))
"""
    done = python(tmp_path, "-c", script)
    assert done.stdout.strip() == "2025-04-21 True set()", done.stderr
    assert "Did you mean 'log'" in refused(assembly_sim.fit_line, tmp_path / "x", logs=export)


def test_the_rule_of_a_trained_run_is_followed_on_its_plans_with_no_torch(trained_run, tmp_path):
    script = f"""
import sys, pathlib, assembly_sim.workflows.schedule as workflow
run = pathlib.Path({str(trained_run)!r})
trained = workflow.followed(run, "best_rule")
print("torch" in sys.modules, (trained.plans == trained.load(run).plans).all())
"""
    done = python(tmp_path, "-c", script)
    assert done.stdout.strip() == "False True", done.stderr


def test_tasks_are_balanced_in_python_without_a_word(tmp_path, capsys):
    found = assembly_sim.balance_line(EXAMPLES / "tasks.csv", tmp_path, stations=3, effort=0.1)
    assert len(load_line(found["line_file"]).stations) == found["stations"] == 3
    assert not capsys.readouterr().out


def test_a_line_is_a_name_a_path_or_a_mapping():
    assert load_line("pumps") == load_line(ROOT / "conf/line/pumps.yaml")
    assert load_line({"stations": [{"time": 2}]}, crews=3).crews == 3


def test_changes_scale_what_they_name_and_nothing_else():
    old = load_line("pumps")
    factors = {"life_factor": 0.01, "repair_time_factor": 2, "service_time_factor": 1.5}
    new = load_line(old, buffer={"rotor": 9}, cost_factor=2, failure_cost_factor=3, **factors)
    assert [station.buffer for station in new.stations] == [3, 9, 0, 3]
    assert (new.tasks, new.crews, new.reassignment.cost) == (old.tasks, old.crews, 1)
    for before, after in zip(old.stations, new.stations, strict=True):
        assert after.wear.mean_life == pytest.approx(0.01 * before.wear.mean_life)
        assert after.wear.shock == pytest.approx(100 * before.wear.shock)
        for job, stretch, price in (("corrective", 2, 6), ("preventive", 1.5, 2)):
            was, now = getattr(before, job), getattr(after, job)
            assert now.time.expected == pytest.approx(stretch * was.time.expected)
            assert now.cost == price * was.cost
    assert "change.buffer: unknown station 'roto'" in refused(load_line, old, buffer={"roto": 1})
    assert "change: goes too far" in refused(load_line, old, life_factor=1e12)
    keys = re.findall(r"^  (\w+):", (ROOT / "conf/change.yaml").read_text(), re.MULTILINE)
    assert keys == list(Changes.model_fields)


@pytest.mark.parametrize("engine", ["fast", "simpy"])
@pytest.mark.parametrize(
    ("rule", "is_due"),
    [
        (Rule(levels=(2, 2, 2)), lambda station: station.level >= 2),
        (Rule(ages=(5.0, 5.0, 5.0)), lambda s: s.age >= 5 or s.level == s.failure_level),
    ],
)
def test_a_function_that_restates_a_rule_earns_exactly_the_same(rule, is_due, engine):
    def restated(view):
        wanted = (f"maintain {one.name}" for one in view.stations if is_due(one))
        return next((action for action in wanted if action in view.legal), None)

    spec = load_line("markov3", crews=3)  # no request waits, so their order does not matter
    line, settings = planned_arrays(spec), train_settings(overrides=SHORT | {"engine": engine})
    builtin = RulePolicy(line, rule)
    experiment = Experiment.set_up(spec, line, settings, builtin)
    own = experiment.test(FunctionPolicy(spec, line, {"maintenance": restated}, builtin))
    assert np.array_equal(own.profit, experiment.test(builtin).profit)
    assert own.jobs["started"][:, line.components["service"]].sum() > 0


def test_a_function_that_takes_every_bargain_earns_what_the_priced_rule_does(capsys):
    def bargain(view):
        failed = (f"maintain {c.name}" for c in view.components if c.level == c.failure_level)
        worth_it = (job.action for job in view.jobs if job.worth > job.price)
        return next((action for action in (*failed, *worth_it) if action in view.legal), None)

    wear = {"wear": {"levels": 5, "life": 60}, "time": 1}
    jobs = {"preventive": {"time": 1, "cost": 1}, "corrective": {"time": 8, "cost": 9}}
    results = evaluate_policy(
        {"stations": [wear | jobs]}, maintenance=bargain, rules=["priced"], settings=LONGER
    )
    own, priced = results["policies"].values()
    assert own == priced and own["service_rate"]["mean"] > 0
    assert "Your policy, 3 replications: test\n  [#" in capsys.readouterr().err


def test_both_roles_see_what_their_actions_name():
    seen = []

    def cover(view):
        seen.extend((station, view) for station in view.stations)
        down = (s for s in view.stations if s.status == "repair" and s.plan == "normal")
        return next((a for s in down if (a := f"cover {s.name}") in view.legal), None)

    results = evaluate_policy(
        "pumps", maintenance=lambda _: None, reassignment=cover, settings=LONGER
    )
    own = results["policies"]["own"]
    assert own["move_rate"]["mean"] > 0 == own["service_rate"]["mean"]
    assert results["gain"]["mean"] < 0 and results["best_rule"] in results["policies"]
    assert any(station.plan == "cover" and station.time_in_job > 0 for station, _ in seen)
    for station, view in seen:
        assert station.buffer <= station.buffer_places and station.time_in_job <= view.time <= 1520
        assert sum(view.mix.values()) == pytest.approx(1)


def test_a_batched_function_that_only_waits_runs_to_failure():
    waiting = Batched(lambda observations, masks: np.zeros(len(observations), int))
    policies = evaluate_policy("markov3", maintenance=waiting, settings=SHORT)["policies"]
    assert policies["own"] == policies["run_to_failure"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"maintenance": lambda _: "maintain Z"}, "returned 'maintain Z' at time"),
        ({"maintenance": Batched(lambda *_: [9])}, "from 0 to 3"),
        ({"maintenance": "threshold"}, "give a function"),
        ({"maintenance": print, "rules": ["treshold"]}, "Did you mean 'threshold'"),
        ({"reassignment": print}, "no task can move"),
        ({"maintenance": print, "settings": {"train.steps": 1}}, "not a setting of an evaluation"),
    ],
)
def test_a_wrong_function_or_setting_is_named(options, cause):
    assert cause in refused(evaluate_policy, "markov3", **{"settings": SHORT} | options)


def test_training_from_python_resumes_and_equals_the_command(tmp_path, monkeypatch):
    skip_reports(monkeypatch)
    assert command("train", *QUICK_ARGUMENTS, f"hydra.run.dir={tmp_path / 'command'}") == 0
    signal_at(monkeypatch, 12)
    with pytest.raises(KeyboardInterrupt):
        train_policy("markov3", tmp_path / "python", settings=QUICK)
    threads = torch.get_num_threads()
    policy = train_policy("markov3", tmp_path / "python", settings=QUICK)
    assert_same_run(tmp_path / "python", tmp_path / "command")
    assert policy.line == load_line("markov3") and torch.get_num_threads() == threads


def test_a_loaded_policy_scores_as_it_did_in_its_run_and_recommends(trained_run):
    policy = load_policy(trained_run / "policy.pt")
    again = policy.evaluate({f"eval.{key}": value for key, value in policy.results["eval"].items()})
    assert again["gain"] == policy.results["gain"]
    advice = policy.recommend(trained_run / "example_state.yaml")
    assert str(advice).startswith(f"Maintenance: {advice.maintenance.text}")


@pytest.mark.parametrize(("name", "options"), [("own_rule", {}), ("maskable_ppo", {"steps": 1})])
def test_the_examples_run(name, options, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"](settings=SHORT, **options)
    assert re.search(r"Gain over \w+: [+-]\d", capsys.readouterr().out)


@pytest.mark.parametrize("vector", [False, True])
@pytest.mark.parametrize("role", ["Maintenance", "Reassignment"])
def test_stable_baselines_trains_on_the_environments_unchanged(role, vector):
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import DQN

    from assembly_sim.envs.sb3 import SB3VecEnv

    name, options = f"AssemblySim/{role}-v1", {"line": "pumps", "partner": "simple", "horizon": 200}
    lines = (
        SB3VecEnv(gymnasium.make_vec(name, 2, **options))
        if vector
        else gymnasium.make(name, **options)
    )
    for kind, settings in (
        (DQN, {"buffer_size": 200, "learning_starts": 20}),
        (MaskablePPO, {"n_steps": 64, "n_epochs": 1}),
    ):
        infos = []
        learner = kind("MlpPolicy", lines, seed=0, device="cpu", **settings)
        before = learner.policy.parameters_to_vector()
        learner.learn(128, lambda step, _, infos=infos: infos.extend(step["infos"]) or True)
        assert not np.array_equal(before, learner.policy.parameters_to_vector())
        assert any(info.get("TimeLimit.truncated") for info in infos)
        assert any(info["illegal_action"] for info in infos) == (kind is DQN)


def test_the_code_in_the_docs_runs(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    code = re.sub(r'"train.steps": \w+', '"train.steps": 2_000', code)
    names = {"SHORT": SHORT}
    exec(re.sub(r"settings=(\{.*?\})", r"settings=\1 | SHORT", code), names)
    assert (tmp_path / "outputs/two-crews/report.html").exists()
    assert "Maintenance: " in capsys.readouterr().out
    assert (
        names["profits"].shape == (256,) and names["both"].agents == names["stations"].agents == []
    )


def test_evaluate_line_gives_what_the_command_does_for_a_rule_and_for_its_run(tmp_path):
    settings = SHORT | {"policy.levels": 2}
    arguments = [f"{key}={value}" for key, value in settings.items()]
    typed = tmp_path / "typed"
    assert command("evaluate", "line=markov3", "policy=threshold", *arguments, f"out={typed}") == 0
    results = evaluate_line("markov3", tmp_path / "called", policy="threshold", settings=settings)
    assert results["policies"] == read_results(typed)["policies"]
    assert (tmp_path / "called" / "report.html").exists()

    again = evaluate_line(None, tmp_path / "again", run=typed, settings=SHORT)
    assert again["policies"] == results["policies"]
    slower = load_line("markov3", life_factor=0.3)
    elsewhere = evaluate_line(slower, tmp_path / "elsewhere", run=typed, settings=SHORT)
    assert elsewhere["rescored"] and elsewhere["policies"] != results["policies"]
    assert "give a line" in refused(evaluate_line, None, tmp_path / "none")


def test_improve_line_gives_what_the_command_does(tmp_path, monkeypatch):
    monkeypatch.setattr("assembly_sim.policies.prices.pilot.OPERATION_LIMITS", (2e3, 1e3))
    monkeypatch.setenv("ASSEMBLY_SIM_CACHE", str(tmp_path / "cache"))  # for the rules so priced
    typed = tmp_path / "typed"
    assert command("improve", "line=markov3", "effort=0.01", "a_year.crew=9", f"out={typed}") == 0
    results = improve_line("markov3", tmp_path / "called", effort=0.01, a_year={"crew": 9})
    for remedy in (*results["remedies"], *(expected := read_results(typed))["remedies"]):
        del remedy["file"]
    assert results["remedies"] == expected["remedies"] and results["losses"] == expected["losses"]
    assert any("net_a_year" in remedy for remedy in results["remedies"])
