"""What the best rule earns, and how long it takes to find: docs/prices.md.

    ASSEMBLY_SIM_DATA=FOLDER python benchmarks/rules.py [CASE ...]

Each case is found with an empty cache and then takes the test. Finished cases stay in
outputs/benchmarks/rules, and are not repeated: delete the folder to measure afresh.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from learning import FOLDER, MIXED, OWN_LINES, interval, write_line
from pages import hardware, publish, table

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.scoring import score_policies
from assembly_sim.io.lines.line_file import builtin_line, load_line
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.support.intervals import gain_interval
from assembly_sim.support.progress import SILENT
from assembly_sim.training.settings import train_settings

CASES = ("two_shifts", "cells", "long_lives", "sensed", "pump_unit", "mixed26", "mixed33")


@contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, ASSEMBLY_SIM_CACHE=folder):
        yield


def line_of(case: str) -> Line:
    if case in (*OWN_LINES, *MIXED):
        write_line(case)
        return load_line(FOLDER / f"{case}.yaml")
    return builtin_line(case)


def measured(case: str) -> dict[str, Any]:
    spec, settings = line_of(case), train_settings(overrides={"threads": 1})
    line = planned_arrays(spec)
    with empty_cache():
        started = time.process_time()
        found = tune_rules(line)
        seconds = time.process_time() - started
        rules = {name: rule for name, rule in found.rules.items() if rule != Rule()}
        experiment = Experiment.set_up(spec, line, settings, RulePolicy(line, found.best))
        samples = score_policies(experiment, None, rules, [], SILENT).samples
    best = samples[found.best.name]
    gains = {name: gain_interval(best.profit, one.profit) for name, one in samples.items()}
    return {
        "rule": found.best.name,
        "seconds": seconds,
        "practice": gains.get("practice"),
        "plain": gains[next(iter(rules))],
    }


def result_of(case: str) -> dict[str, Any]:
    path = FOLDER / "rules" / f"{case}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measured(case)))
        print(case, path.read_text(), flush=True)
    return dict(json.loads(path.read_text()))


def row(case: str) -> list[str]:
    one = result_of(case)
    gains = (interval(one[key]) if one[key] else "" for key in ("plain", "practice"))
    return [case.removeprefix("mixed"), one["rule"], f"{one['seconds']:.0f}", *gains]


if __name__ == "__main__":
    with empty_cache():  # so that no case pays for compiling
        tune_rules(planned_arrays(builtin_line("markov3")), 0.001)
    for asked in sys.argv[1:]:
        result_of(asked)
    if not sys.argv[1:]:
        headings = ["line", "best rule", "CPU s", "over the plain rule, %", "over practice, %"]
        publish(
            "prices.md", "rules", f"{table(headings, map(row, CASES))}\n\nHardware: {hardware()}."
        )
