"""Sweeps under each launcher and sweeper, the ready studies, and the summary."""

import csv
import html
from datetime import datetime
from unittest import mock

import pytest
import yaml
from conftest import TINY_RUN
from hydra import compose, initialize_config_module
from hydra.errors import MissingConfigException
from inputs import written
from runs import (
    QUICK_ARGUMENTS,
    assert_same_run,
    command,
    read_results,
    signal_at,
    skip_reports,
    timeless,
    write_results,
)
from scipy import stats
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

from assembly_sim.cli import app
from assembly_sim.io.lines.line_file import builtin_line, load_line, save_line
from assembly_sim.reports.sweeps.jobs import read_jobs, record_job
from assembly_sim.reports.sweeps.summary import write_summary
from assembly_sim.training.monitor import _flattened_settings

IN_TURN = "hydra/launcher=basic"
QUICK_RULE = ["policy=run_to_failure", "eval.replications=3", "eval.horizon=200"]


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    skip_reports(monkeypatch)


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_training_under_submitit_gives_the_same_result_as_alone(trained_run, tmp_path):
    arguments = ["study=seeds", "seed=0", "hydra/launcher=submitit_local", *TINY_RUN]
    assert command("train", *arguments, f"hydra.sweep.dir={tmp_path}") == 0
    assert_same_run(tmp_path / "0", trained_run)
    (row,) = rows(tmp_path / "summary.csv")
    assert float(row["gain"]) == read_results(trained_run)["gain"]["mean"]


def test_a_job_under_joblib_outlives_a_failed_one_and_gives_the_same_result(tmp_path, capsys):
    """.ci/wheel compares training under joblib too."""
    sweep = ["study=seeds", "seed=-1,3", "hydra.launcher.n_jobs=2", f"hydra.sweep.dir={tmp_path}"]
    assert command("evaluate", "line=markov3", *QUICK_RULE, *sweep) == 2
    assert "Error: job 0: seed: must be at least 0" in capsys.readouterr().err
    command("evaluate", "line=markov3", *QUICK_RULE, "seed=3", f"hydra.run.dir={tmp_path / 'a'}")
    assert timeless(tmp_path / "1") == timeless(tmp_path / "a")
    (row,) = rows(tmp_path / "summary.csv")
    assert (row["seeds"], row["failed"]) == ("1", "1")


def test_the_search_maximises_the_validation_score_and_outlives_a_failed_trial(tmp_path):
    arguments = ["study=search", IN_TURN, "hydra.sweeper.n_trials=3", "hydra.sweeper.n_jobs=1"]
    (tmp_path / "0").mkdir()
    written(tmp_path / "0", "line.yaml", "# makes trial 0 fail")
    assert command("train", *arguments, *QUICK_ARGUMENTS, f"hydra.sweep.dir={tmp_path}") == 2
    scores = [read_results(tmp_path / job)["validation"]["profit_rate"] for job in "12"]
    found = yaml.safe_load((tmp_path / "optimization_results.yaml").read_bytes())
    assert found["best_value"] == max(scores)
    page = (tmp_path / "summary.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert (
        "2 of 3 jobs" in page and f"<code>learner.lr={found['best_params']['learner.lr']}" in page
    )


def test_a_what_if_changes_a_line_file(tmp_path):
    path = tmp_path / "my line, 2.yaml"
    save_line(builtin_line("markov3"), path)
    arguments = ["study=what_if", IN_TURN, f"line_file={path}", "change.crews=2"]
    arguments.append("change.failure_cost_factor=1")
    assert command("evaluate", *arguments, *QUICK_RULE, f"hydra.sweep.dir={tmp_path}") == 0
    _, small, large = table = rows(tmp_path / "summary.csv")
    assert [row["change.buffer"] for row in table] == ["null", "1", "8"]
    assert float(large["profit_rate"]) > float(small["profit_rate"]) and "line_file" not in large
    last = load_line(tmp_path / "2" / "line.yaml")
    assert (last.crews, last.stations[0].buffer) == (2, 8)


def test_a_repeated_sweep_goes_on_where_it_was_cut_short(tmp_path, monkeypatch, capsys):
    arguments = ["-m", "seed=0", *QUICK_ARGUMENTS, f"hydra.sweep.dir={tmp_path}"]
    signal_at(monkeypatch, 12)
    assert command("train", *arguments) == 130
    assert f"repeat it with out={tmp_path}" in capsys.readouterr().err
    assert rows(tmp_path / "jobs.csv")[0]["problem"] == "did not finish"
    assert command("train", *arguments) == 0  # from the start, the signal would come again
    assert rows(tmp_path / "jobs.csv")[0]["problem"] == ""


def test_runs_started_in_the_same_second_get_separate_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch("hydra.core.utils.datetime", now=lambda: datetime(2030, 1, 1)):
        statuses = [command("evaluate", "line=markov3", *QUICK_RULE) for _ in range(2)]
    assert statuses == [0, 0] and len(list(tmp_path.glob("outputs/2030-01-01_00-00-00*"))) == 2


def test_the_slurm_launcher_replaces_a_studys_own():
    with initialize_config_module("assembly_sim.conf", version_base="1.3"):
        config = compose("train", ["study=seeds", "hydra/launcher=slurm"], return_hydra_config=True)
    launcher = config.hydra.launcher
    assert launcher._target_.endswith("SlurmLauncher") and launcher.max_num_timeout > 0


def test_a_missing_plugin_names_its_extra(monkeypatch):
    monkeypatch.setattr(app, "find_spec", lambda _: None)
    error = MissingConfigException("Could not find it", "hydra/sweeper/optuna", ["basic"])
    assert app._in_plain_words(error, "train").endswith('pip install ".[search]"')


def test_the_summary_takes_each_setting_over_its_seeds_and_keeps_text_as_text(tmp_path):
    name, values = "=</script><b>", [4.0, 5.0, 9.0]
    jobs = [(name, seed, value) for seed, value in enumerate(values)]
    for number, (line, seed, value) in enumerate([*jobs, jobs[0], ("other", 0, 1.0)]):
        record_job(tmp_path / str(number), {"line": line, "seed": str(seed), "engine": "fast"}, "")
        write_results(tmp_path / str(number), {"optimum": value})
    record_job(tmp_path / "10", {"line": "other", "seed": "1", "engine": "fast"}, "")
    write_summary(tmp_path, read_jobs(tmp_path))
    first, second = rows(tmp_path / "summary.csv")
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert (first["line"], first["seeds"], "engine" in first) == (f"'{name}", "3", False)
    found = [float(first[f"optimum{part}"]) for part in ("", "_low", "_high")]
    assert found == pytest.approx([6, low, high])
    assert (second["seeds"], second["failed"], second["optimum_low"]) == ("1", "1", "")
    body = (tmp_path / "summary.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert "</script><b>" not in body and html.escape(name) in body


def test_a_run_is_a_row_of_the_hparams_tab(trained_run):
    events = EventAccumulator(str(trained_run / "tensorboard")).Reload()
    content = events.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    row = metadata.parse_session_start_info_plugin_data(content).hparams
    assert (row["line.name"].string_value, row["line.crews"].number_value) == ("pumps", 2)
    assert row["train.steps"].number_value == 2000
    assert len(events.Tensors("result/validation_profit_rate")) == 1


def test_a_setting_left_open_is_not_logged_as_text():
    assert _flattened_settings({"train": {"steps": None, "evaluations": 2}}) == {
        "train.evaluations": 2
    }
