"""The two forms of `evaluate`: of a rule, and of a training run."""

import logging
from pathlib import Path

from omegaconf import DictConfig

from assembly_sim.analysis import finish
from assembly_sim.cli.app import chosen_line, input_files, run_folder, validated, with_changes
from assembly_sim.cli.overrides import overridden_keys, without
from assembly_sim.cli.terminal import show_results, watching
from assembly_sim.engines.rollout import Policy
from assembly_sim.errors import InputError
from assembly_sim.evaluation.bench import Bench
from assembly_sim.evaluation.scoring import Scored, score_policies
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.evaluation.tracing import record_events, trace_rows
from assembly_sim.files.tables.writing import write_csv
from assembly_sim.line.records import Array
from assembly_sim.line.same_shape import fitted_line
from assembly_sim.line.spec import Line
from assembly_sim.planning.plans import planned_arrays
from assembly_sim.progress import Progress
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule
from assembly_sim.rules.settings import PolicySettings
from assembly_sim.rules.tuning import tune_rules
from assembly_sim.runs.folder import RunFolder
from assembly_sim.runs.results import Scores

log = logging.getLogger(__name__)


class EvaluateSettings(SimulationSettings):
    policy: PolicySettings
    trace: bool


def run_evaluation(cfg: DictConfig) -> Scores:
    """Of the `run` or else the `policy`, with all its files."""
    settings, folder = validated(EvaluateSettings, without(cfg, "run")), run_folder()
    with watching() as progress:
        if cfg.run is None:
            spec = chosen_line(cfg)
            with folder.claimed("evaluate", input_files(cfg)):
                results = _evaluate_rule(spec, settings, folder, progress)
        else:
            results = _evaluate_run(cfg, settings, folder, progress)
    show_results(results, folder)
    return results


def _evaluate_rule(
    spec: Line, settings: EvaluateSettings, folder: RunFolder, progress: Progress
) -> Scores:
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
    first = RulePolicy(line, next(iter(rules.values())))
    scored = score_policies(Bench.set_up(spec, line, settings, first), None, rules, progress)
    folder.clear()
    return _written(scored, first if settings.trace else None, folder, progress)


def _evaluate_run(
    cfg: DictConfig, settings: EvaluateSettings, folder: RunFolder, progress: Progress
) -> Scores:
    """On the run's own line, or on another of its shape. Nothing is trained or tuned again."""
    if any(key.startswith("policy") for key in overridden_keys()):
        raise InputError("run= and policy= each name a policy. Give one of them")
    from assembly_sim.training.devices import torch_threads
    from assembly_sim.training.trained import Trained

    run = Path(str(cfg.run))
    trained = Trained.load(run)
    spec = _line_for(cfg, trained.spec, trained.plans)
    if spec != trained.spec:
        log.info("The agents and the rules are those of the run, made for its own figures.")
    inputs = [run, RunFolder(run).policy_file, *input_files(cfg)]
    with folder.claimed("evaluate", inputs), torch_threads(trained.settings.train.torch_threads):
        scored = trained.scored(spec, settings, progress)
        folder.clear()
        trained.save(folder)
        traced = trained.policy(scored.bench.line) if settings.trace else None
        return _written(scored, traced, folder, progress)


def _line_for(cfg: DictConfig, trained: Line, plans: Array) -> Line:
    keys = [key for key in overridden_keys() if key.startswith("line")]
    if cfg.line_file is None and "line" not in keys:
        if edits := [key for key in keys if key != "line_file"]:
            raise InputError(f"{edits[0]}: with run=, add line=NAME, or use a change.* key")
        return with_changes(cfg, trained)
    other = chosen_line(cfg)
    return fitted_line(trained, plans, other, str(cfg.line_file or f"line={other.name}"))


def _written(
    scored: Scored, traced: Policy | None, folder: RunFolder, progress: Progress
) -> Scores:
    bench = scored.bench
    folder.write_line(bench.spec)
    scored.write_replications(folder.replications_file)
    if traced:
        progress.begin("Writing the trace")
        until = bench.protocol.warmup + bench.protocol.horizon
        events = record_events(bench.line, traced, bench.keys(1), until)
        write_csv(folder / "trace.csv", trace_rows(bench.spec, bench.line, events))
    folder.write_results(scored.results)
    finish.finish_run(folder, progress)
    return scored.results
