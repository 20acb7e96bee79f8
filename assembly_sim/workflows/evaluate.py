"""The work of `evaluate`, which the command and `evaluate_line` share."""

from collections.abc import Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.log_check import types_unlike_log
from assembly_sim.evaluation.protocol import asked_protocol
from assembly_sim.evaluation.rescoring import policies_of_rule_run
from assembly_sim.evaluation.run_warnings import PlannedWork, log_warnings, warnings_before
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


class EvaluateSettings(SimulationSettings):
    """The keys of conf/evaluate.yaml that name neither the line nor the run."""

    policy: PolicySettings
    trace: bool


class StoredRun:
    """The policies of an earlier run, which is given by its folder or its policy file."""

    def __init__(self, path: Path) -> None:
        """Load the run's agents or, if it has none, its rules. Raise InputError if that fails."""
        folder = RunFolder(path.parent if path.is_file() else path)
        self.files = [path, folder.policy_file, folder.results_file]
        is_whole_run = not path.is_file() or path.name == folder.policy_file.name
        self.results = folder.read_scores() if is_whole_run and folder.is_finished else None
        if self.results and LEARNED not in self.results["policies"]:
            self.trained = None
            self.policies = policies_of_rule_run(folder, self.results)
        else:
            from assembly_sim.training.trained import Trained

            self.trained = Trained.load(path)
            self.policies = self.trained.policies

    def matched(self, line: Line, source: str) -> Line:
        """Return another line, ready for these policies. Raises InputError if its shape differs."""
        return matched_line(self.policies.spec, self.policies.plans, line, source)


def evaluate_rule(
    spec: Line,
    settings: EvaluateSettings,
    folder: RunFolder,
    inputs: Sequence[Path],
    progress: Progress,
) -> Scores:
    """Test the policy that the settings name, after any tuning, and write the run into `folder`.

    It replaces the last run there. Raises InputError if anything else would be lost.
    """
    with folder.claimed("evaluate", inputs):
        score = _score_optimum if settings.policy.name == "optimal" else _score_rule
        scored, policy = score(spec, settings, progress)
        folder.clear()
        return _write_run(scored, policy if settings.trace else None, folder, progress)


def evaluate_run(
    run: StoredRun,
    spec: Line,
    settings: EvaluateSettings,
    folder: RunFolder,
    inputs: Sequence[Path],
    progress: Progress,
) -> Scores:
    """Test a run's policies on a line of its shape, and write that into `folder`.

    Nothing is trained or tuned again. On a line that differs, or that comes from the user's
    `inputs`, the run's choice of the best rule and of the advice stands. The last run in `folder`
    is replaced, and any agents are copied there.
    """
    policies, trained = run.policies, run.trained
    _check_trace(policies.arrays(spec), settings)
    with folder.claimed("evaluate", [*run.files, *inputs]), ExitStack() as stack:
        if trained:
            from assembly_sim.training.devices import torch_threads

            stack.enter_context(torch_threads(trained.settings.train.torch_threads))
        is_elsewhere = bool(inputs) or spec != policies.spec
        selection = selection_of(run.results) if run.results and is_elsewhere else None
        scored = policies.scored(spec, settings, progress, selection)
        folder.clear()
        if trained:
            trained.save(folder)
        elif spec != policies.spec:
            save_line(policies.spec, folder.tuned_on_file)
        line = scored.experiment.line
        policy = trained.policy(line) if trained else RulePolicy(line, policies.best)
        return _write_run(scored, policy if settings.trace else None, folder, progress)


def _score_rule(
    spec: Line, settings: EvaluateSettings, progress: Progress
) -> tuple[Scored, Policy]:
    """Return the test of the rule that is asked for, and that rule as a policy."""
    asked = settings.policy
    stated = None if asked.needs_tuning else asked.stated_rule(spec)
    progress.begin("Checking the line")
    line = home_arrays(spec)
    _check_trace(line, settings)
    warnings = log_warnings(
        warnings_before(spec, line, settings, PlannedWork(tunes=asked.needs_tuning))
    )
    if asked.moves_tasks:
        line = planned_arrays(spec, progress)

    rules = {str(asked.name): stated} if stated else _tuned_rules(spec, line, settings, progress)
    policy = RulePolicy(line, next(iter(rules.values())))
    experiment = Experiment.set_up(spec, line, settings, policy)
    return score_policies(experiment, None, rules, warnings, progress), policy


def _tuned_rules(
    spec: Line, line: LineArrays, settings: EvaluateSettings, progress: Progress
) -> dict[str, Rule]:
    """Return the best rule of the family that is asked for, or the best of all and its rivals."""
    family = settings.policy.name
    fixed = settings.policy.fixed_fields(spec)
    effort, threads = settings.tuning.effort, settings.threads
    as_today = types_unlike_log(spec, line, settings)
    if family != "best":
        return {family: tune_family(line, family, fixed, effort, threads, progress, as_today)}
    baselines = tune_rules(line, effort, threads, progress, as_today)
    best_first = {baselines.best.name: baselines.best} | baselines.rules
    return {name: replace(rule, **fixed) for name, rule in best_first.items()}


def _score_optimum(
    spec: Line, settings: EvaluateSettings, progress: Progress
) -> tuple[Scored, Policy]:
    """Return the test of the optimal policy beside rules that move no task, and that policy."""
    from assembly_sim.policies.exact.iteration import solve
    from assembly_sim.policies.exact.policy import DECISIONS_A_CYCLE, OptimalPolicy

    progress.begin("Solving the line")
    solution = solve(spec)
    line = home_arrays(spec)
    _check_trace(line, settings)
    warnings = log_warnings(warnings_before(spec, line, settings, PlannedWork(tunes=True)))
    baselines = tune_rules(line, settings.tuning.effort, settings.threads, progress)
    rules = {name: rule for name, rule in baselines.rules.items() if rule == rule.on_home_plan()}
    best_rule = RulePolicy(line, baselines.best.on_home_plan())
    experiment = Experiment.set_up(spec, line, settings, best_rule)
    scored = score_policies(experiment, None, rules, warnings, progress)

    # The optimum may act at any event, so it is asked far more often than a rule.
    progress.begin("Testing the optimum")
    policy = OptimalPolicy(spec, line, solution, best_rule)
    watchful = replace(scored.experiment, line=deepcopy(line))
    watchful.line.parameters.review_interval = round(line.parameters.cycle / DECISIONS_A_CYCLE)
    scored = scored.with_first_policy("optimal", watchful.test(policy))
    scored.results["optimum"] = solution.optimum
    return scored, policy


def _check_trace(line: LineArrays, settings: EvaluateSettings) -> None:
    """Raise InputError if a trace is asked for and would be too long."""
    protocol = asked_protocol(line, settings.eval)
    longest = limits.TRACED_OPERATIONS / len(line.stations) * cycle_time(line)
    if settings.trace and protocol.warmup + protocol.horizon > longest:
        raise InputError(
            f"trace: covers at most {longest:.3g} here. Lower eval.warmup and eval.horizon"
        )


def _write_run(
    scored: Scored, traced: Policy | None, folder: RunFolder, progress: Progress
) -> Scores:
    """Write the line, replications, results and report, and any `traced` policy's trace."""
    experiment = scored.experiment
    folder.write_line(experiment.spec)
    scored.write_replications(folder.replications_file)
    if traced:
        progress.begin("Writing the trace")
        warmup, horizon, start = experiment.protocol.span
        events = record_events(experiment.line, traced, experiment.keys(1), horizon, warmup, start)
        rows = trace_rows(experiment.spec, experiment.line, events)
        write_csv(folder / "trace.csv", rows, alike=True)
    folder.write_scores(scored.results)
    finish.finish_run(folder, progress)
    return scored.results
