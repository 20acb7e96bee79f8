"""The two forms of `evaluate`: of a rule, and of an earlier run."""

from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from omegaconf import DictConfig

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.cli.app import chosen_line, input_files, run_folder, validated, with_changes
from assembly_sim.cli.overrides import overridden_keys, without
from assembly_sim.cli.terminal import show_results
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.log_check import types_unlike_log
from assembly_sim.evaluation.protocol import asked_protocol
from assembly_sim.evaluation.rescoring import Policies, rules_of
from assembly_sim.evaluation.run_warnings import Work, announced, warnings_before
from assembly_sim.evaluation.scoring import Scored, score_policies
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.evaluation.tracing import record_events, trace_rows
from assembly_sim.io.lines.line_file import save_line
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import LEARNED, Scores, selection_of
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.model import limits
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.same_shape import matched_line
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import cycle_time
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.settings import PolicySettings
from assembly_sim.policies.rules.tuning import tune_family, tune_rules
from assembly_sim.reports.analysis import finish
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import Progress
from assembly_sim.support.progress_bar import watching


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
    if asked.name == "optimal":
        return _evaluate_optimum(spec, settings, folder, progress)
    stated = None if asked.needs_tuning else asked.stated_rule(spec)
    progress.begin("Checking the line")
    line = home_arrays(spec)
    _check_trace(line, settings)
    warnings = announced(warnings_before(spec, line, settings, Work(tunes=asked.needs_tuning)))
    if asked.moves_tasks:
        line = planned_arrays(spec, progress)
    as_today = types_unlike_log(spec, line, settings) if asked.needs_tuning else []
    tuning = settings.tuning.effort, settings.threads, progress, as_today
    rules: dict[str, Rule]
    if asked.name == "best":
        tuned = tune_rules(line, *tuning)
        fixed, rules = asked.fixed_fields(spec), {tuned.best.name: tuned.best} | tuned.rules
        rules = {name: replace(rule, **fixed) for name, rule in rules.items()}
    else:
        rules = {
            asked.name: stated or tune_family(line, asked.name, asked.fixed_fields(spec), *tuning)
        }
    first = RulePolicy(line, next(iter(rules.values())))
    scored = score_policies(
        Experiment.set_up(spec, line, settings, first), None, rules, warnings, progress
    )
    folder.clear()
    return _written(scored, first if settings.trace else None, folder, progress)


def _evaluate_optimum(
    spec: Line, settings: EvaluateSettings, folder: RunFolder, progress: Progress
) -> Scores:
    """Beside the tuned rules, none of which may move a task."""
    from assembly_sim.policies.exact.iteration import solve
    from assembly_sim.policies.exact.policy import LOOKS_A_CYCLE, OptimalPolicy

    progress.begin("Solving the line")
    solution, line = solve(spec), home_arrays(spec)
    _check_trace(line, settings)
    warnings = announced(warnings_before(spec, line, settings, Work(tunes=True)))
    tuned = tune_rules(line, settings.tuning.effort, settings.threads, progress)
    rules = {name: rule for name, rule in tuned.rules.items() if rule == rule.on_home_plan()}
    like = RulePolicy(line, tuned.best.on_home_plan())
    experiment, policy = (
        Experiment.set_up(spec, line, settings, like),
        OptimalPolicy(spec, line, solution, like),
    )
    scored = score_policies(experiment, None, rules, warnings, progress)
    often = replace(scored.experiment, line=deepcopy(line))
    often.line.parameters.review_interval = round(line.parameters.cycle / LOOKS_A_CYCLE)
    progress.begin("Testing the optimum")
    scored = scored.led_by("optimal", often.test(policy))
    scored.results["optimum"] = solution.optimum
    folder.clear()
    return _written(scored, policy if settings.trace else None, folder, progress)


def _evaluate_run(
    cfg: DictConfig, settings: EvaluateSettings, folder: RunFolder, progress: Progress
) -> Scores:
    """On the run's own line, or on another of its shape. Nothing is trained or tuned again."""
    if any(key.startswith("policy") for key in overridden_keys()):
        raise InputError("run= and policy= each name a policy. Give one of them")
    run = Path(str(cfg.run)).expanduser()
    source = RunFolder(run.parent if run.is_file() else run)
    is_whole = source.is_finished and (not run.is_file() or run.name == source.policy_file.name)
    results = source.read_scores() if is_whole else None
    inputs = [run, source.policy_file, source.results_file, *input_files(cfg)]
    if results and LEARNED not in results["policies"]:
        policies, trained = rules_of(source, results), None
    else:
        from assembly_sim.training.trained import Trained

        trained = Trained.load(run)
        policies = trained.policies
    spec = _line_for(cfg, policies)
    _check_trace(policies.arrays(spec), settings)
    with folder.claimed("evaluate", inputs), ExitStack() as stack:
        if trained:
            from assembly_sim.training.devices import torch_threads

            stack.enter_context(torch_threads(trained.settings.train.torch_threads))
        is_elsewhere = cfg.line_file is not None or spec != policies.spec
        choice = selection_of(results) if results and is_elsewhere else None
        scored = policies.scored(spec, settings, progress, choice)
        folder.clear()
        if trained:
            trained.save(folder)
        elif spec != policies.spec:
            save_line(policies.spec, folder.tuned_on_file)
        line = scored.experiment.line
        traced = trained.policy(line) if trained else RulePolicy(line, policies.best)
        return _written(scored, traced if settings.trace else None, folder, progress)


def _check_trace(line: LineArrays, settings: EvaluateSettings) -> None:
    protocol = asked_protocol(line, settings.eval)
    longest = limits.TRACED_OPERATIONS / len(line.stations) * cycle_time(line)
    if settings.trace and protocol.warmup + protocol.horizon > longest:
        raise InputError(
            f"trace: covers at most {longest:.3g} here. Lower eval.warmup and eval.horizon"
        )


def _line_for(cfg: DictConfig, policies: Policies) -> Line:
    keys = [key for key in overridden_keys() if key.startswith("line")]
    if cfg.line_file is None and "line" not in keys:
        if edits := [key for key in keys if key != "line_file"]:
            raise InputError(f"{edits[0]}: with run=, add line=NAME, or use a change.* key")
        return with_changes(cfg, policies.spec)
    other = chosen_line(cfg)
    source = str(cfg.line_file or f"line={other.name}")
    return matched_line(policies.spec, policies.plans, other, source)


def _written(
    scored: Scored, traced: Policy | None, folder: RunFolder, progress: Progress
) -> Scores:
    experiment = scored.experiment
    folder.write_line(experiment.spec)
    scored.write_replications(folder.replications_file)
    if traced:
        progress.begin("Writing the trace")
        warmup, horizon, start = experiment.protocol.span
        events = record_events(experiment.line, traced, experiment.keys(1), horizon, warmup, start)
        write_csv(
            folder / "trace.csv", trace_rows(experiment.spec, experiment.line, events), alike=True
        )
    folder.write_scores(scored.results)
    finish.finish_run(folder, progress)
    return scored.results
