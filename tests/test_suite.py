"""The lines whose optimum is known, and the command that trains a learner on them."""

import csv
import hashlib

import pytest
from inputs import EXAMPLES
from runs import command
from simulation import keys

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.io.lines.line_file import builtin_line, builtin_path
from assembly_sim.policies.exact.iteration import solve
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.rollout import simulate
from assembly_sim.training.loop import Trainer
from assembly_sim.workflows.suite import OPTIMA

BRIEF = "lines=periodic-v1", "seeds=2", "steps=600", "replications=20", "threads=1"


def test_no_line_of_the_suite_changes():
    """A changed line needs a new version in its name, or published results lose their meaning."""
    texts = "".join(builtin_path(name).read_text("utf-8") for name in OPTIMA)
    assert hashlib.sha256(texts.encode()).hexdigest()[:16] == "a38c7fbee4cd5757"


def test_the_stated_optimum_is_the_solvers():
    optimum = solve(builtin_line("markov3-v1")).optimum
    assert optimum == pytest.approx(OPTIMA["markov3-v1"].profit_rate, abs=1e-6)


def test_staggered_jobs_come_near_the_optimum_where_machines_compete_for_a_crew():
    line = planned_arrays(builtin_line("crew4-v1"))
    rule = Rule(levels=(3,) * 4, queue_levels=(2,) * 4, priority="soonest")
    sample = simulate(line, RulePolicy(line, rule), keys(40), (50, 3000, "worn"), 1)
    assert 1 < sample.profit_rate.mean() / OPTIMA["crew4-v1"].profit_rate < 1.04


def test_a_plug_in_gets_its_distances_and_finished_runs_are_not_repeated(
    tmp_path, monkeypatch, capsys
):
    arguments = *BRIEF, f"plugin={EXAMPLES / 'small_network.py'}", f"out={tmp_path}"
    assert command("suite", *arguments) == 0
    assert "periodic-v1" in capsys.readouterr().out
    table = (tmp_path / "suite.csv").read_text("utf-8-sig")
    rows = list(csv.DictReader(table.splitlines()))
    assert [(row["policy"], row["seed"]) for row in rows] == [
        (policy, seed) for seed in "01" for policy in ("learned", "best_rule")
    ]
    for row in rows:
        cost, least = -float(row["profit_rate"]), 40.098 / 12
        assert float(row["shortfall"]) == pytest.approx(cost / least - 1)

    monkeypatch.delattr(Trainer, "take_step")
    assert command("suite", *arguments) == 0
    assert (tmp_path / "suite.csv").read_text("utf-8-sig") == table
    assert command("suite", *arguments, "learner.lr=0.1") == 2
    assert "holds a run with other settings" in capsys.readouterr().err


def test_an_unknown_line_is_refused_with_the_nearest_name(tmp_path, capsys):
    assert command("suite", "lines=crew4", f"out={tmp_path}") == 2
    assert "crew4-v1" in capsys.readouterr().err
