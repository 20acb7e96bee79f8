"""All that the report says about trained agents beyond their test, on a bounded budget."""

import csv
from dataclasses import asdict, replace

import numpy as np

from assembly_sim.analysis.example_state import write_examples
from assembly_sim.analysis.habits import Watcher, plan_habits, service_habits
from assembly_sim.analysis.short_rule import short_rule
from assembly_sim.analysis.timeline import timelines
from assembly_sim.analysis.what_if import what_ifs
from assembly_sim.engines.fast import FastEngine
from assembly_sim.engines.rollout import roll_out
from assembly_sim.evaluation.bench import Bench
from assembly_sim.evaluation.protocol import Protocol
from assembly_sim.intervals import gain_interval, mean_interval
from assembly_sim.line.arrays import arrays_of, can_reassign
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.line.spec import Line
from assembly_sim.line.timescales import cycle_time, default_warmup
from assembly_sim.progress import Progress
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule
from assembly_sim.runs.analysis import Analysis, ShortRule
from assembly_sim.runs.folder import RunFolder
from assembly_sim.runs.results import LEARNED, Scores
from assembly_sim.training.devices import torch_threads
from assembly_sim.training.trained import Trained

EFFORT = 0.5e6
"""For one run of the agents, in decisions times stations."""
OPERATION_EFFORT = 0.15
"""What simulating an operation costs beside a station's part in a decision."""
LONGEST = 550
"""Decisions in a replication, where the warm-up allows: a batch pays for each, however small."""
FEWEST = 8
"""Replications, unless the test itself had fewer."""


def study_agents(folder: RunFolder, spec: Line, results: Scores, progress: Progress) -> Analysis:
    """The content of analysis.json. Also writes the example state files."""
    trained = Trained.load(folder.policy_file)
    with torch_threads(trained.settings.train.torch_threads):
        return _study(trained, folder, spec, results, progress)


def _study(
    trained: Trained, folder: RunFolder, spec: Line, results: Scores, progress: Progress
) -> Analysis:
    line = arrays_of(spec, trained.plans)
    settings = trained.settings.model_copy(update={"seed": results["seed"], "engine": "fast"})
    test = Bench(spec, line, settings, Protocol(**results["eval"]))
    bench = replace(test, protocol=_affordable(line, test.protocol, results))
    policy, brief = trained.policy(line), bench.protocol

    progress.begin("Watching the agents")
    watcher, engine = Watcher(policy), FastEngine(line, brief.replications)
    roll_out(engine, watcher, bench.keys(brief.replications), 0, brief.warmup + brief.horizon)
    log = watcher.log()
    if spec == trained.spec:
        write_examples(folder, trained, engine)
    rule = Rule.from_dict(results["rules"][results["best_rule"]])
    return {
        "roles": list(trained.weights),
        "partner": trained.yardstick.best.name,
        "other_line": spec != trained.spec,
        "trained_with": trained.settings.model_dump(mode="json"),
        "eval": brief.fields(),
        "timeline": timelines(line, results, policy),
        "services": service_habits(line, log),
        "plans": plan_habits(line, log) if can_reassign(line) else None,
        "short_rule": _scored(short_rule(trained, bench, log), test, folder, results),
        "what_if": what_ifs(trained, rule, bench, progress),
    }


def _affordable(line: LineArrays, test: Protocol, results: Scores) -> Protocol:
    """The test's protocol, cut down to `EFFORT`. Counting work, not seconds, lets it repeat."""
    decision_rate = results["policies"][LEARNED]["decision_rate"]["mean"]
    decision_rate = max(decision_rate, 1 / (line.figures.review_interval * line.figures.quantum))
    warmup = min(test.warmup, default_warmup(line) / 2, test.horizon)
    horizon = min(test.horizon, max(2 * warmup, LONGEST / decision_rate - warmup))
    effort = len(line.stations) * (decision_rate + OPERATION_EFFORT / cycle_time(line))
    count = max(FEWEST, int(EFFORT / (effort * (warmup + horizon))))
    return Protocol(warmup, horizon, min(count, test.replications))


def _scored(rule: Rule, test: Bench, folder: RunFolder, results: Scores) -> ShortRule:
    """The short rule in the very test that the agents took."""
    rates = test.test(RulePolicy(test.line, rule)).profit_rate
    tested = _tested_rates(folder)
    return {
        "rule": asdict(rule),
        "profit_rate": mean_interval(rates),
        "against_agents": gain_interval(rates, tested[LEARNED]),
        "against_rule": gain_interval(rates, tested[results["best_rule"]]),
    }


def _tested_rates(folder: RunFolder) -> dict[str, Array]:
    rates: dict[str, list[float]] = {}
    with folder.replications_file.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            rates.setdefault(row["policy"], []).append(float(row["profit_rate"]))
    return {name: np.array(values) for name, values in rates.items()}
