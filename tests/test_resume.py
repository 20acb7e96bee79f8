"""Stopping a run and going on; the files that this rests on; the device."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from conftest import TINY_RUN
from inputs import EXAMPLES, refused, written
from runs import (
    QUICK,
    QUICK_ARGUMENTS,
    assert_same_run,
    command,
    logged_steps,
    signal_at,
    skip_reports,
)
from simulation import keys, play

from assembly_sim.api import train_policy
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import builtin_line, load_line
from assembly_sim.io.runs import checkpoints
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.formats import POLICY, RESUME
from assembly_sim.sim.engines import make_engine
from assembly_sim.support.progress import Progress
from assembly_sim.training import run
from assembly_sim.training.devices import chosen_device
from assembly_sim.training.roles import LearnedPolicy
from assembly_sim.training.run import complete_run
from assembly_sim.training.settings import train_settings
from assembly_sim.training.validation import Validator

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def complete(folder, spec, settings):
    return complete_run(RunFolder(folder), spec, settings, Progress())


@pytest.fixture
def stopped(tmp_path, monkeypatch):
    """The folder of a run that Ctrl-C has stopped."""
    folder = tmp_path / "a ${b}, c"
    skip_reports(monkeypatch)
    signal_at(monkeypatch, 12, signal.SIGINT)
    assert command("train", *QUICK_ARGUMENTS, f"hydra.run.dir={tmp_path / 'run'}") == 130
    return (tmp_path / "run").rename(folder)


def test_a_killed_and_moved_run_ends_as_an_unbroken_one(trained_run, tmp_path):
    first, moved = tmp_path / "first", tmp_path / "moved"
    arguments = [*TINY_RUN, "train.checkpoint_seconds=0.5", f"hydra.run.dir={first}"]
    with subprocess.Popen([sys.executable, "-m", "assembly_sim.train", *arguments]) as process:
        while process.poll() is None and not (first / "resume.pt").exists():
            time.sleep(0.005)
        time.sleep(0.3)
        process.kill()
    assert process.returncode == -signal.SIGKILL and not (first / "results.json").exists()
    assert command("train", f"resume={first.rename(moved)}") == 0
    assert_same_run(moved, trained_run)
    assert logged_steps(moved) == logged_steps(trained_run)
    assert set(logged_steps(moved).values()) == {1}
    assert not [*moved.glob("resume.pt"), *moved.glob(".*.draft")]
    (moved / "report.html").unlink()
    assert command("train", f"resume={moved}") == 0 and (moved / "report.html").exists()


@pytest.mark.parametrize(
    ("learner", "more"),
    [
        ("dqn", {"learner.network.norm": "batch", "learner.replay_size": 200}),
        ("reinforce", {"learner.episode_decisions": 8, "train.steps": 1000}),
        ("dqn", {"engine": "simpy", "train.steps": 200, "learner.lines": 2}),
    ],
    ids=["batch norm", "reinforce", "simpy"],
)
def test_every_learner_and_engine_goes_on_exactly(learner, more, tmp_path, monkeypatch):
    spec, settings = builtin_line("pumps"), train_settings("both", learner, QUICK | more)
    complete(tmp_path / "whole", spec, settings)
    signal_at(monkeypatch, 13)
    with pytest.raises(KeyboardInterrupt, match="and saved"):
        complete(tmp_path / "broken", spec, settings)
    complete(tmp_path / "broken", spec, settings)
    assert_same_run(tmp_path / "broken", tmp_path / "whole")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_figures_logged_after_the_last_save_are_shown_once(stopped, monkeypatch):
    early = (stopped / "resume.pt").read_bytes()
    signal_at(monkeypatch, 16)
    assert command("train", f"resume={stopped}") == 130
    written(stopped, "resume.pt", early)
    signal_at(monkeypatch, 17)
    assert command("train", f"resume={stopped}") == 130
    assert set(logged_steps(stopped).values()) == {1}


def test_a_job_that_slurm_requeues_repeats_no_finished_stage(tmp_path, monkeypatch):
    skip_reports(monkeypatch)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    with monkeypatch.context() as killed:  # at the first step, with no chance to save
        killed.setattr("assembly_sim.training.loop.Trainer.take_step", lambda _: sys.exit(137))
        assert command("train", *QUICK_ARGUMENTS) == 137
    (folder,) = (tmp_path / "outputs").iterdir()
    folder = folder.rename(folder.with_name(f"2000{folder.name[4:]}"))
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    monkeypatch.delattr(run, "tune_rules")
    assert command("train", *QUICK_ARGUMENTS) == 0
    monkeypatch.delattr("assembly_sim.training.loop.Trainer.take_step")
    results = (folder / "results.json").read_bytes()
    assert command("train", *QUICK_ARGUMENTS) == 0
    assert list(folder.parent.iterdir()) == [folder]
    assert (folder / "results.json").read_bytes() == results


def test_a_signal_outside_training_also_says_how_to_go_on(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(run, "tune_rules", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    assert command("train", *QUICK_ARGUMENTS, f"hydra.run.dir={tmp_path}") == 130
    assert f"To go on: python -m assembly_sim.train resume={tmp_path}" in capsys.readouterr().err


def test_an_unfinished_run_is_neither_replaced_nor_changed(stopped, capsys):
    saved = (stopped / "resume.pt").read_bytes()
    assert "unfinished" in refused(train_policy, "pumps", stopped)
    for change in ("seed=1", "change.crews=2"):
        assert command("train", f"resume={stopped}", change) == 2
        assert f"{change.partition('=')[0]}: differs from the run" in capsys.readouterr().err
    config = stopped / "config.yaml"
    config.write_text(config.read_text().replace("seed: 0", "seed: 1"))
    assert command("train", f"resume={stopped}") == 2
    assert "resume.pt: belongs to another line or other settings" in capsys.readouterr().err
    assert (stopped / "resume.pt").read_bytes() == saved


def test_a_run_may_go_on_with_another_device_and_be_copied_elsewhere(stopped, tmp_path):
    copy = tmp_path / "copy"
    written(tmp_path, "line.yaml", "# my own")
    assert command("train", f"resume={stopped}", f"hydra.run.dir={tmp_path}") == 2
    assert command("train", f"resume={stopped}", "device=auto", f"hydra.run.dir={copy}") == 0
    assert_same_run(stopped, copy)


def test_a_damaged_or_mismatched_file_is_named(trained_run, tmp_path):
    whole = (trained_run / "policy.pt").read_bytes()
    weight = next(iter(torch.load(trained_run / "policy.pt")["content"]["weights"].values()))
    flipped = bytearray(whole)
    flipped[whole.index(max(weight.values(), key=torch.numel).numpy().tobytes())] ^= 1
    for content, kind, cause in [
        (whole[: len(whole) // 2], POLICY, "damaged"),
        (b"", POLICY, "damaged"),
        (bytes(flipped), POLICY, "checksum"),
        (whole, RESUME, "a policy file, not a resume file"),
    ]:
        path = written(tmp_path, "x.pt", content)
        message = refused(checkpoints.load, path, kind, "Do this")
        assert message.startswith(str(path)) and cause in message and message.endswith("Do this")
    torch.save({"format": 9, "payload": 1}, path)
    assert "in format 9" in refused(checkpoints.load, path, POLICY, "")


def test_loading_a_file_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save({"format": 1, "content": MakesAFolder()}, tmp_path / "x.pt")
    assert "not a policy file" in refused(checkpoints.load, tmp_path / "x.pt", POLICY, "")
    assert not (tmp_path / "made").exists()


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    checkpoints.save(tmp_path / "x.pt", RESUME, {"step": 1})
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space" in refused(checkpoints.save, tmp_path / "x.pt", RESUME, {"step": 2})
    assert checkpoints.load(tmp_path / "x.pt", RESUME, "") == {"step": 1}


def test_cuda_without_a_gpu_is_refused_before_a_run_is_replaced(
    trained_run, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    folder = shutil.copytree(trained_run, tmp_path / "run")
    assert command("train", "device=cuda", f"hydra.run.dir={folder}") == 2
    assert "no GPU" in capsys.readouterr().err and chosen_device("auto") == "cpu"
    assert_same_run(folder, trained_run)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [chosen_device(name) for name in ("cpu", "auto", "cuda")] == ["cpu", "cuda", "cuda"]


def test_a_run_keeps_the_users_file_apart_from_the_changed_line(tmp_path, monkeypatch, capsys):
    mine = shutil.copytree(EXAMPLES, tmp_path / "mine") / "line.yaml"
    assert command("train", f"line_file={mine}", f"hydra.run.dir={mine.parent}") == 2
    assert command("train", f"hydra.run.dir={mine.parent}") == 2
    assert capsys.readouterr().err.count("train would overwrite it") == 2
    monkeypatch.setattr(run, "planned_arrays", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    command("train", f"line_file={mine}", "change.crews=7", f"hydra.run.dir={tmp_path}")
    assert load_line(tmp_path / "line.yaml").crews == 7
    original = (EXAMPLES / "line.yaml").read_bytes()
    assert mine.read_bytes() == (tmp_path / "input" / "line.yaml").read_bytes() == original


def test_a_stop_cuts_a_point_of_the_learning_curve_short_and_loses_nothing(tmp_path, monkeypatch):
    spec, settings, scores = (
        builtin_line("markov3"),
        train_settings(overrides=QUICK),
        Validator.scores,
    )
    complete(tmp_path / "whole", spec, settings)

    def interrupted(selection, policy):
        if isinstance(policy, LearnedPolicy):
            os.kill(os.getpid(), signal.SIGINT)
            pytest.fail("the evaluation went on")
        return scores(selection, policy)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="and saved"):
        patch.setattr(Validator, "scores", interrupted)
        complete(tmp_path / "broken", spec, settings)
    complete(tmp_path / "broken", spec, settings)
    assert_same_run(tmp_path / "broken", tmp_path / "whole")


def test_a_launchers_own_handler_of_sigterm_stays(tmp_path, monkeypatch):
    """submitit ignores the SIGTERM of a preemption, and queues the job again later."""
    heard = []
    usual = signal.signal(signal.SIGTERM, lambda number, _: heard.append(number))
    skip_reports(monkeypatch)
    signal_at(monkeypatch, 12)
    try:
        assert command("train", *QUICK_ARGUMENTS, f"hydra.run.dir={tmp_path}") == 0
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert heard == [signal.SIGTERM]


def test_large_tensors_are_stored_small_and_exact(tmp_path):
    line = planned_arrays(builtin_line("gearmotor"))
    engine = make_engine("fast", line, 64)
    engine.reset(keys(64))
    rows = torch.from_numpy(np.array([first.rows for first, _ in play(engine, 60)]))
    checkpoints.save(tmp_path / "x.pt", RESUME, {"replay": {"rows": rows}})
    assert (tmp_path / "x.pt").stat().st_size < rows.nbytes / 3
    assert torch.equal(checkpoints.load(tmp_path / "x.pt", RESUME, "")["replay"]["rows"], rows)
