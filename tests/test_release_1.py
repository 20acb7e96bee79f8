"""What users wrote and stored against release 1 keeps working. See released/README.md."""

import hashlib
import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import release_1
from inputs import python
from references import mean_and_error
from release_1 import RELEASE, recorded, unpacked
from runs import command, read_results, skip_reports
from simulation import keys

import assembly_sim
from assembly_sim.envs.both import BothRolesEnv
from assembly_sim.io.lines.line_file import load_line
from assembly_sim.sim.core.decisions import features_v1
from assembly_sim.sim.core.dynamics import maintenance
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.rollout import roll_out
from assembly_sim.training.loop import Trainer
from assembly_sim.training.trained import Trained

assert_close = partial(np.testing.assert_allclose, rtol=1e-5, atol=1e-5)
INTERFACE = recorded("interface.json")


def stored(file, prefix):
    arrays = recorded(file).items()
    return {name[len(prefix) :]: array for name, array in arrays if name.startswith(prefix)}


def check_episode(line, environment, engine):
    then = stored("episodes.npz", f"{line}.{environment}.")
    actions = then["actions"]
    now = release_1.episode(environment, line, lambda n, _: actions[n], len(actions), engine)
    for field, values in then.items():
        assert_close(now[field], values, err_msg=field)


def check_q_values(run, engine):
    then = stored("q_values.npz", f"{run.name}.")
    steps = len(then["maintenance.choices"])
    now = release_1.q_values(run, lambda role, n, _: then[f"{role}.choices"][n], steps, engine)
    for field, values in then.items():
        assert_close(now[field], values, err_msg=field)


def check_advice(run):
    for case in recorded("advice.json")[run.name]:
        assert_holds(release_1.advice(run, case["state"])["decisions"], case["advice"]["decisions"])


def assert_holds(now, then):
    """`now` says all that `then` does."""
    if isinstance(then, dict):
        for key in then:
            assert key in now
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        assert len(now) == len(then)
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, rel=1e-3, abs=0.01) if type(then) is float else then)


def check_resume(run, monkeypatch):
    """The first step shows whether every part of the stored state went to its place."""
    take_step, first = Trainer.take_step, {}

    def watched(trainer):
        take_step(trainer)
        if not first:
            first.update(trainer.totals._asdict(), luck=trainer.totals.controls)
            first["rows"] = trainer.views["maintenance"].look(trainer.engine).rows
            for role, agent in trainer.agents.items():
                first[role] = np.concatenate([one.data.ravel() for one in agent.parameters])

    monkeypatch.setattr(Trainer, "take_step", watched)
    skip_reports(monkeypatch)
    assert command("train", f"resume={run}") == 0
    for field, values in stored("resumed.npz", f"{run.name}.").items():
        assert_close(first[field], values, atol=1e-3, err_msg=field)
    assert read_results(run)["training"]["decisions"] == 402


def check_keys(typed):
    kept = set(INTERFACE["commands"][typed]) - {"learner.grow"}  # see the changelog
    assert set(release_1.command_keys(*typed.split())) >= kept


def check_name(path):
    then, now = INTERFACE["names"][path], release_1.outline(release_1.public(path))
    assert set(now["attributes"]) >= set(then["attributes"])
    today = {name: (kind, default) for name, kind, default in now["parameters"]}
    for place, (name, kind, default) in enumerate(then["parameters"]):
        assert name in today and today[name][0] == kind
        assert default in (None, "...", today[name][1])
        assert "POSITIONAL" not in kind or now["parameters"][place][0] == name
        del today[name]
    added = [default or "VAR" in kind for kind, default in today.values()]
    assert all(added) or not then["parameters"], "a new parameter needs a default"


def test_the_stored_files_are_as_they_were_recorded():
    listed = dict(
        row.split()[::-1] for row in (RELEASE.parent / "1.sha256").read_text().splitlines()
    )
    files = {f"1/{file.name}": file.read_bytes() for file in RELEASE.iterdir()}
    assert {name: hashlib.sha256(content).hexdigest() for name, content in files.items()} == listed


@pytest.mark.parametrize("engine", ["fast", "simpy"])
@pytest.mark.parametrize("environment", release_1.ENVIRONMENTS)
@pytest.mark.parametrize("line", release_1.LINES)
def test_the_line_and_the_old_features_answer_the_same_actions_alike(line, environment, engine):
    check_episode(line, environment, engine)


def test_the_episodes_exercise_every_feature():
    varied = np.zeros(36, bool)
    for line, count in zip(release_1.LINES, (6, 4), strict=True):
        for environment in release_1.ENVIRONMENTS:
            rows = recorded("episodes.npz")[f"{line}.{environment}.observations"]
            varied |= rows[:, : 36 * count].reshape(-1, 36).std(axis=0) > 0
    assert varied.all()


@pytest.mark.parametrize("line", release_1.LINES)
def test_actions_keep_their_names_and_numbers(line):
    assert json.loads(json.dumps(BothRolesEnv(line).action_names)) == INTERFACE["actions"][line]


@pytest.mark.parametrize("run", release_1.POLICIES)
def test_stored_networks_give_the_same_q_values(run, tmp_path):
    check_q_values(unpacked(run, tmp_path), "fast")


@pytest.mark.parametrize("run", recorded("advice.json"))
def test_stored_policies_give_the_same_advice(run, tmp_path):
    check_advice(unpacked(run, tmp_path))


def test_a_stored_policy_still_earns_what_its_results_say():
    trained = Trained.load(RELEASE)
    assert trained.spec == load_line(RELEASE / "line.yaml")
    line = trained.arrays()
    sample = roll_out(make_engine("fast", line, 400), trained.policy(line), keys(400), 100, 600)
    mean, error = mean_and_error(sample.profit_rate)
    earned = read_results(RELEASE)["policies"]["learned"]["profit_rate"]["mean"]
    assert abs(mean - earned) < 4 * error < 0.012


def test_agents_of_release_1_decide_every_four_cycles_however_long_the_lives():
    trained = Trained.load(RELEASE)
    spec = assembly_sim.load_line(trained.spec, life_factor=1000)
    old = replace(trained, spec=spec.model_copy(update={"review_interval": None}))
    then, now = old.arrays().parameters, replace(old, features=2).arrays().parameters
    assert then.review_interval == 4 * then.cycle < now.review_interval


@pytest.mark.parametrize("run", ["stopped", "stopped_reinforce"])
def test_a_stopped_run_goes_on_from_where_it_was(run, tmp_path, monkeypatch):
    check_resume(unpacked(run, tmp_path), monkeypatch)


@pytest.mark.parametrize("run", ["pumps", "evaluated"])
def test_a_finished_run_gets_its_report_again(run, tmp_path):
    folder = unpacked(run, tmp_path)
    results = (folder / "results.json").read_bytes()
    assert command("report", f"run={folder}", f"hydra.run.dir={tmp_path / 'out'}") == 0
    assert "Policies side by side" in (folder / "report.html").read_text("utf-8")
    assert (folder / "results.json").read_bytes() == results


def test_a_finished_run_scores_as_it_did_and_reads_its_examples(tmp_path):
    folder = unpacked("pumps", tmp_path)
    policy = assembly_sim.load_policy(folder)
    then = policy.results
    now = policy.evaluate({f"eval.{key}": value for key, value in then["eval"].items()})
    for name, old in then["policies"].items():  # the changelog says how OEE is now defined
        del old["oee"]
        for station, figures in old["stations"].items():
            was, oee = figures.pop("oee"), now["policies"][name]["stations"][station]["oee"]
            for key in ("oee", "availability"):
                as_then = oee[key]["mean"] * oee["utilisation"]["mean"]
                assert as_then == pytest.approx(was[key]["mean"], rel=1e-3)
    assert_holds(now, {key: then[key] for key in ("eval", "policies")})
    for example in folder.glob("example_state.*"):
        assert policy.recommend(example).maintenance.text


@pytest.mark.parametrize("typed", INTERFACE["commands"])
def test_every_command_keeps_its_keys(typed):
    check_keys(typed)


@pytest.mark.parametrize("path", INTERFACE["names"])
def test_every_public_name_keeps_its_parameters_and_attributes(path):
    check_name(path)


def test_the_schema_command_lists_every_key_of_a_line_file(tmp_path):
    schema = json.loads(python(tmp_path, "-m", "assembly_sim", "schema").stdout)
    parts = {"line": schema, **schema["$defs"]}
    for name, then in INTERFACE["line_keys"].items():
        assert set(parts[name].get("properties") or parts[name]["anyOf"][1]["properties"]) >= {
            *then
        }


# Each check must notice the kind of change that it guards against. Python cannot patch compiled
# code, so these run on the SimPy engine.


@pytest.mark.parametrize("run", ["pumps", "pumps_moves"])
def test_a_changed_feature_is_noticed(run, tmp_path, monkeypatch):
    monkeypatch.setattr(features_v1, "FADING", 0.89)
    with pytest.raises(AssertionError, match="observations"):
        check_episode("pumps", "Maintenance-v0", "simpy")
    with pytest.raises(AssertionError, match="values"):
        check_q_values(unpacked(run, tmp_path), "simpy")
    with pytest.raises(AssertionError):
        check_advice(tmp_path / run)


def test_changed_dynamics_are_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(maintenance, "whole_quanta", lambda time: float(int(1.01 * time)))
    with pytest.raises(AssertionError):
        check_episode("gearmotor", "both", "simpy")
    with pytest.raises(AssertionError, match="values"):
        check_q_values(unpacked("pumps_classic", tmp_path), "simpy")


def test_stored_state_in_the_wrong_place_is_noticed(tmp_path, monkeypatch):
    load = Trainer.load_state_dict

    def swapping(trainer, saved):
        load(trainer, saved)
        batch = trainer.engine.snapshot()
        trainer.engine.restore(batch._replace(loads=batch.ideal_loads, ideal_loads=batch.loads))

    monkeypatch.setattr(Trainer, "load_state_dict", swapping)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        check_resume(unpacked("stopped", tmp_path), monkeypatch)


def test_a_lost_key_or_parameter_is_noticed(monkeypatch):
    found = release_1.command_keys("train")
    monkeypatch.setattr(release_1, "command_keys", lambda _: set(found) - {"learner.tau"})
    with pytest.raises(AssertionError):
        check_keys("train")
    for changed in (lambda source, **changes: None, lambda line, more, **changes: None):
        monkeypatch.setattr("assembly_sim.api.load_line", changed)
        with pytest.raises(AssertionError):
            check_name("assembly_sim:load_line")
