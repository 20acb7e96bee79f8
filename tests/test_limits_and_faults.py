"""Large lines, long waits, damaged caches, full disks, closed pipes and odd names."""

import errno
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest
import yaml
from inputs import EXAMPLES, refused, written
from runs import QUICK_ARGUMENTS, command
from simulation import keys

from assembly_sim import train_policy
from assembly_sim.balancing import plans
from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.calibration.estimates import estimate
from assembly_sim.calibration.lives.records import records_of
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.evaluation.tracing import record_events
from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.sim.core.dynamics.state import state_bytes
from assembly_sim.sim.engines import rollout
from assembly_sim.sim.engines.rollout import simulate
from assembly_sim.support import cache
from assembly_sim.support.progress import Progress
from assembly_sim.training import monitor
from assembly_sim.training.settings import train_settings
from assembly_sim.training.sizing import sizes_for

WEARING = {"time": 1, "wear": {"levels": 4, "life": 40}, "corrective": {"time": 9}}
BRIEF = ["policy=run_to_failure", "eval.replications=2", "eval.horizon=50"]


class Recorder(Progress):
    def __init__(self):
        self.reached = []

    def reach(self, done):
        self.reached.append(done)


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_largest_buffers_and_levels_are_simulated_in_bounded_memory():
    defaults = WEARING | {"buffer": 10_000, "wear": {"levels": 1000, "life": 4000}}
    line = home_arrays(parse_line({"stations": 200, "station_defaults": defaults}))
    policy, settings = RulePolicy(line, Rule()), train_settings()
    assert peak_of(lambda: simulate(line, policy, keys(20), (1, 1, "worn"), 1)) < 1e9
    assert peak_of(lambda: record_events(line, policy, keys(1), 2)) < 0.3e9
    assert sizes_for(line, settings).lines * state_bytes(line) < 1e9


def test_batches_change_no_result(monkeypatch):
    line = planned_arrays(builtin_line("pumps"))
    run = partial(simulate, line, RulePolicy(line, Rule()), keys(7), (100, 500, "worn"), 2)
    whole = run()
    monkeypatch.setattr(rollout, "BATCH_BYTES", 1)
    assert np.array_equal(run().machines, whole.machines)


def test_what_cannot_fit_is_refused_at_once(tmp_path, capsys):
    models = dict.fromkeys(map(str, range(50)), 1)
    tasks = [{"name": f"t{t}", "time": 1, "station": f"S{1 + t // 2}"} for t in range(400)]
    line = {"stations": 200, "tasks": tasks, "models": models}
    assert "the limit for a simulation" in refused(train_policy, line, tmp_path / "a")
    line["models"] = dict.fromkeys("abc", 1)
    assert "too many for 4 GB" in refused(train_policy, line, tmp_path / "b", learner="classic")
    for typed, words in (("eval.replications=100000", "at most"), ("trace=true", "trace: covers")):
        path = written(tmp_path, "l.yaml", "stations: 20\nstation_defaults: {time: 1}")
        asked = [*BRIEF, f"line_file={path}", typed, "eval.horizon=1e6"]
        assert command("evaluate", *asked, f"hydra.run.dir={tmp_path / 'c'}") == 2
        assert words in capsys.readouterr().err


@pytest.mark.parametrize("review_interval", [1e-6, 1e9])
def test_ctrl_c_stops_compiled_code(review_interval):
    line = planned_arrays(
        parse_line({"stations": [{"time": 1}], "review_interval": review_interval})
    )
    run = partial(simulate, line, RulePolicy(line, Rule()), keys(2))
    run((0, 1e-3, "new"), 1)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run((0, 2e9, "new"), 1)  # hours, if it went on


def test_long_work_shows_progress_and_a_rule_without_plans_finds_none(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSEMBLY_SIM_CACHE", str(tmp_path / "cache"))
    assert command("evaluate", "line=pumps", *BRIEF, f"hydra.run.dir={tmp_path}") == 0
    assert not (tmp_path / "cache" / "plans").exists()
    planning, tuning, fitting = Recorder(), Recorder(), Recorder()
    planned_arrays(builtin_line("pumps"), planning)
    tune_rules(planned_arrays(builtin_line("markov3")), 0.002, 1, tuning)
    estimate(records_of(read_history([EXAMPLES / "log.csv"], LogOptions())), {}, "log", fitting)
    assert min(len(set(one.reached)) for one in (planning, tuning, fitting)) >= 3


@pytest.mark.parametrize("damage", [lambda _: "[1, 2]", lambda text: text.replace("7", "8")])
def test_a_cache_entry_of_the_wrong_shape_is_found_again(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("ASSEMBLY_SIM_CACHE", str(tmp_path))
    cache.cached("kind", 1, lambda: {"a": 7})
    assert cache.cached("kind", 1, pytest.fail) == {"a": 7}
    (entry,) = (tmp_path / "kind").iterdir()
    entry.write_text(damage(entry.read_text()))
    assert cache.cached("kind", 1, lambda: {"a": 7}) == {"a": 7}


def test_the_plan_caches_key_covers_all_the_planning_code():
    covered = {file for pattern in plans.SOURCES for file in cache.PACKAGE.glob(pattern)}
    assert cache.PACKAGE / "balancing" / "packing.py" in covered


def test_a_full_disk_is_a_short_error(tmp_path, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(monitor.Monitor, "flush", full)
    assert command("train", *QUICK_ARGUMENTS, f"hydra.run.dir={tmp_path}") == 2
    assert f"{tmp_path}: No space left on device. Make room" in capsys.readouterr().err


def test_a_reader_who_leaves_does_not_stop_the_run(tmp_path):
    arguments = ["-m", "assembly_sim.evaluate", "line=markov3", *BRIEF, f"hydra.run.dir={tmp_path}"]
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, *arguments], **piped) as process:
        process.stdout.close()
    assert process.returncode == 0 and (tmp_path / "report.html").exists()


def test_odd_names_spoil_neither_the_terminal_nor_the_example(tmp_path, capsys):
    names = ["two\nlines", "\x1b[2Jwiped", "odd\x85\u2028x"]
    line = {"name": names[1], "stations": [WEARING | {"name": name} for name in names]}
    path, run = written(tmp_path, "l.yaml", yaml.safe_dump(line)), tmp_path / "run"
    assert command("evaluate", f"line_file={path}", *BRIEF, f"hydra.run.dir={run}") == 0
    assert list(yaml.safe_load((run / "example_state.yaml").read_bytes())["stations"]) == names
    state = written(tmp_path, "now.yaml", "stations: {}")
    assert command("recommend", f"run={run}", f"state={state}", f"hydra.run.dir={tmp_path}") == 2
    for shown in capsys.readouterr():
        assert "\\x1b[2Jwiped" in shown and "\x1b" not in shown


@pytest.mark.parametrize("key", ["time", "task_time"])
def test_an_unknown_distribution_is_named_with_the_known_ones(key):
    station = {"time": 1} | {key: {"dist": "normal", "mean": 1, "cv": 0.1}}
    message = refused(parse_line, {"stations": [station]})
    assert "'normal'" in message and "lognormal" in message and "must be a number" not in message
