"""The two forms of `evaluate`: of a rule, and of a training run."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from assembly_sim.cli.app import chosen_line, validated, with_changes
from assembly_sim.cli.overrides import overridden_keys, without
from assembly_sim.engines.rollout import Policy
from assembly_sim.errors import InputError
from assembly_sim.evaluation.bench import Bench
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.evaluation.tracing import record_events, trace_rows
from assembly_sim.files.lines.line_file import save_line
from assembly_sim.files.tables.writing import write_csv
from assembly_sim.line.arrays import arrays_of
from assembly_sim.line.records import Table
from assembly_sim.line.same_shape import fitted_line
from assembly_sim.line.spec import Line
from assembly_sim.planning.plans import planned_arrays
from assembly_sim.progress import Progress
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule
from assembly_sim.rules.settings import PolicySettings
from assembly_sim.rules.tuning import tune_rules

log = logging.getLogger(__name__)


class EvaluateSettings(SimulationSettings):
    policy: PolicySettings
    trace: bool


def evaluate_rule(cfg: DictConfig, folder: Path, progress: Progress) -> dict[str, Any]:
    settings, spec = validated(EvaluateSettings, without(cfg, "run")), chosen_line(cfg)
    asked = settings.policy
    rule = Rule() if asked.needs_tuning else asked.stated_rule(spec)
    progress.begin("Finding plans")
    line = planned_arrays(spec)
    rules: dict[str, Rule] = {asked.name: rule}
    if asked.needs_tuning:
        progress.begin("Tuning the rules")
        tuned = tune_rules(line, settings.tuning.effort, settings.threads)
        rules = {tuned.best.name: tuned.best} | tuned.rules
        if asked.name != "best":
            family = (rule for name, rule in tuned.rules.items() if name.startswith(asked.name))
            rules = {asked.name: next(family).on_home_plan()}
    rules = {name: asked.adjust(rule, spec) for name, rule in rules.items()}
    policies: dict[str, Policy] = {name: RulePolicy(line, rule) for name, rule in rules.items()}
    first = next(iter(policies.values()))
    bench = Bench.set_up(spec, line, settings, first)
    results = bench.compare(policies, folder, progress)
    _finish(bench, first, folder, settings.trace, progress)
    return results | {"rules": {name: asdict(rule) for name, rule in rules.items()}}


def evaluate_run(cfg: DictConfig, folder: Path, progress: Progress) -> dict[str, Any]:
    """On the run's own line, or on another of its shape. Nothing is trained or tuned again."""
    settings, run = validated(EvaluateSettings, without(cfg, "run")), Path(str(cfg.run))
    if any(key.startswith("policy") for key in overridden_keys()):
        raise InputError("run= and policy= each name a policy. Give one of them")
    if run.exists() and run.samefile(folder):
        raise InputError(f"{run}: would lose its results. Choose another hydra.run.dir")
    from assembly_sim.training.run import score_trained, torch_threads
    from assembly_sim.training.trained import Trained

    trained = Trained.load(run)
    spec = _line_for(cfg, trained.spec, trained.plans)
    if spec != trained.spec:
        log.info("The agents and the rules are those of the run, made for its own figures.")
    line = arrays_of(spec, trained.plans)
    bench = Bench.set_up(spec, line, settings, RulePolicy(line, trained.yardstick.best))
    with torch_threads(trained.settings.train.torch_threads):
        results = score_trained(trained, bench, folder, progress)
        _finish(bench, trained.policy(line), folder, settings.trace, progress)
    trained.save(folder)
    return results


def check_folder(folder: Path) -> None:
    """An evaluation may replace another, but not a training run or the user's own line file."""
    if (folder / "config.yaml").exists() and (folder / "line.yaml").exists():
        raise InputError(f"{folder}: would lose its results. Choose another hydra.run.dir")
    if (folder / "line.yaml").exists() and not (folder / "replications.csv").exists():
        raise InputError(f"{folder / 'line.yaml'}: would be overwritten. Use another hydra.run.dir")


def _line_for(cfg: DictConfig, trained: Line, plans: Table) -> Line:
    keys = [key for key in overridden_keys() if key.startswith("line")]
    if cfg.line_file is None and "line" not in keys:
        if edits := [key for key in keys if key != "line_file"]:
            raise InputError(f"{edits[0]}: with run=, add line=NAME, or use a change.* key")
        return with_changes(cfg, trained)
    other = chosen_line(cfg)
    return fitted_line(trained, plans, other, str(cfg.line_file or f"line={other.name}"))


def _finish(bench: Bench, policy: Policy, folder: Path, trace: bool, progress: Progress) -> None:
    save_line(bench.spec, folder / "line.yaml")
    if trace:
        progress.begin("Writing the trace")
        until = bench.protocol.warmup + bench.protocol.horizon
        events = record_events(bench.line, policy, bench.keys(1), until)
        write_csv(folder / "trace.csv", trace_rows(bench.spec, bench.line, events))
