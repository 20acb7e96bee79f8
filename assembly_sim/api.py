"""The Python API. It needs no Hydra, and imports torch only for trained policies."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.envs.functions import Batched as Batched
from assembly_sim.envs.functions import Decider, FunctionPolicy, deciders_of
from assembly_sim.envs.line_view import LineView as LineView
from assembly_sim.envs.line_view import StationView as StationView
from assembly_sim.envs.simulation import Simulation as Simulation
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.log_check import types_unlike_log
from assembly_sim.evaluation.run_warnings import PlannedWork, log_warnings, warnings_before
from assembly_sim.evaluation.scoring import Scored, score_policies
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.io.lines.line_file import LineSource, files_of_line, line_from
from assembly_sim.io.output import plain_json
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.formats import RESULTS
from assembly_sim.io.runs.results import LEARNED
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.changes import changed_line
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.settings import Family
from assembly_sim.policies.rules.tuning import Baselines, tune_family, tune_rules
from assembly_sim.support.defaults import composed, merge
from assembly_sim.support.errors import InputError, suggestion
from assembly_sim.support.plugins import load_plugin
from assembly_sim.support.progress import SILENT, Progress
from assembly_sim.support.progress_bar import showing_progress
from assembly_sim.support.settings import Checked, validated
from assembly_sim.training.settings import nested, train_settings

if TYPE_CHECKING:
    from assembly_sim.operations.advice.recommendation import Recommendation
    from assembly_sim.training.trained import Trained

Overrides = Mapping[str, Any] | None
"""Settings under the command line's dotted keys, as in `{"eval.replications": 50}`."""
USER_POLICY = "own"
"""The name under which `evaluate_policy` reports the user's functions."""
RULE_FAMILIES = get_args(Family)
RULE_NAMES = ("best", "run_to_failure", *RULE_FAMILIES)


def load_line(line: LineSource, **changes: Any) -> Line:
    """Load a built-in line by name, a line file by path, or a line file's content as a mapping.

    `changes` are the command line's `change.*` keys, as in `crews=2`.
    """
    return changed_line(line_from(line), changes)


def balance_line(
    tasks: str | os.PathLike[str], folder: str | os.PathLike[str], **keys: Any
) -> dict[str, Any]:
    """Do what the `balance` command does, into `folder`, with its keys, as in `stations=5`.

    Return its results.json, with the `line_file` to start from and the `notes` on the tables.
    """
    from assembly_sim.workflows.balance import BalanceSettings, balance

    run = RunFolder(folder)
    notes: list[str] = []
    settings = _command_settings(BalanceSettings, "balance", {"tasks": tasks, **keys})
    balanced = balance(settings, run, lambda *new_notes: notes.extend(new_notes))
    return run.read_results() | {"line_file": str(balanced.line_file), "notes": notes}


def fit_line(
    folder: str | os.PathLike[str], *, progress: bool = True, **keys: Any
) -> dict[str, Any]:
    """Do what the `fit` command does, into `folder`, with its keys, as in `log="export.csv"`.

    Return its results.json, with the fitted `line_file`, or for readings the `wear_file`. A
    question that the command would ask is raised as an InputError.
    """
    from assembly_sim.workflows.fit import FitSettings, fit

    run = RunFolder(folder)
    _, paths = fit(_command_settings(FitSettings, "fit", keys), run, None, progress)
    kind = "line" if "line.yaml" in paths else "wear"
    return run.read_results() | {f"{kind}_file": str(paths[f"{kind}.yaml"])}


def schedule_jobs(
    run: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    progress: bool = True,
    **keys: Any,
) -> dict[str, Any]:
    """Do what the `schedule` command does, into `folder`, with its keys.

    The key `from` is written `from_`. Return its results.json, whose `jobs` are the work orders. A
    `plugin` key imports that module first.
    """
    from assembly_sim.workflows.schedule import ScheduleSettings, schedule

    if plugin := keys.pop("plugin", None):
        load_plugin(str(plugin))
    output = RunFolder(folder)
    settings = _command_settings(ScheduleSettings, "schedule", {"run": run, **keys})
    schedule(settings, output, None, progress)
    return output.read_results()


def _command_settings(schema: type[Checked], command: str, keys: Mapping[str, Any]) -> Checked:
    """Return a command's default settings with `keys`. Raise InputError if they are invalid."""
    defaults = composed(command, {"line": None})
    settings = {key: value for key, value in defaults.items() if key in schema.model_fields}
    merge(settings, {key.removesuffix("_"): _as_setting(value) for key, value in keys.items()})
    return validated(schema, settings)


def _as_setting(value: Any) -> Any:
    """Return a path or a date as the text that a setting takes, and any other value as it is."""
    if isinstance(value, os.PathLike):
        return os.path.expanduser(value)
    return str(value) if isinstance(value, date) else value


def train_policy(
    line: LineSource,
    folder: str | os.PathLike[str],
    *,
    agent: str = "both",
    learner: str = "dqn",
    settings: Overrides = None,
    progress: bool = True,
) -> TrainedPolicy:
    """Do what the `train` command does, into `folder`. The same call resumes an unfinished run.

    A finished run in `folder` is replaced.
    """
    from assembly_sim.workflows.train import train

    spec = line_from(line)
    checked = train_settings(agent, learner, settings)
    _load_any_plugin(settings)
    typed_keys = list(settings or {})
    if learner != "dqn":
        typed_keys.append("learner")
    train(
        spec,
        checked,
        RunFolder(folder),
        partial(showing_progress, progress),
        inputs=_files_of(line),
        typed_keys=typed_keys,
        continues="unfinished",
    )
    return load_policy(folder)


def evaluate_line(
    line: LineSource | None,
    folder: str | os.PathLike[str],
    *,
    policy: str = "best",
    run: str | os.PathLike[str] | None = None,
    settings: Overrides = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Do what the `evaluate` command does, into `folder`, and return its results.json.

    With `run`, score that run's policies in place of `policy`. `line` may then be None, for the
    run's own line. An earlier evaluation in `folder` is replaced.
    """
    from assembly_sim.workflows import evaluate

    keys = composed("evaluate", {"policy": policy, "line": None})
    del keys["line_file"], keys["change"], keys["run"]
    merge(keys, nested(settings or {}))
    _load_any_plugin(settings)
    del keys["plugin"]
    checked = validated(evaluate.EvaluateSettings, keys)
    output = RunFolder(folder)
    with showing_progress(progress) as bar:
        if run is not None and policy != "best":
            raise InputError("run= and policy= each name a policy. Give one of them")
        if run is not None:
            stored = evaluate.StoredRun(Path(run).expanduser())
            spec = stored.policies.spec if line is None else stored.matched(line_from(line), "line")
            evaluate.evaluate_run(stored, spec, checked, output, _files_of(line), bar)
        elif line is not None:
            evaluate.evaluate_rule(line_from(line), checked, output, _files_of(line), bar)
        else:
            raise InputError("evaluate_line: give a line, a run or both")
    return output.read_results()


def improve_line(
    line: LineSource, folder: str | os.PathLike[str], *, progress: bool = True, **keys: Any
) -> dict[str, Any]:
    """Do what the `improve` command does, into `folder`, and return its results.json.

    `keys` are the command's, as in `effort=0.5`. `once` and `a_year` are mappings. An earlier run
    of `improve` in `folder` is replaced.
    """
    from assembly_sim.workflows.improve import ImproveSettings, improve

    spec = line_from(line)
    output = RunFolder(folder)
    settings = _command_settings(ImproveSettings, "improve", keys)
    with showing_progress(progress) as bar:
        improve(spec, spec.name, settings, output, _files_of(line), bar)
    return output.read_results()


def _files_of(line: LineSource | None) -> list[Path]:
    """Return the user's files that hold a line. A built-in line or a mapping has none."""
    if isinstance(line, str | os.PathLike) and Path(line).expanduser().is_file():
        return files_of_line(line)
    return []


def _load_any_plugin(settings: Overrides) -> None:
    if plugin := (settings or {}).get("plugin"):
        load_plugin(str(plugin))


def load_policy(run: str | os.PathLike[str], plugin: str | None = None) -> TrainedPolicy:
    """Load the agents of a finished run, from its folder or its policy.pt.

    `plugin` names the module to import for your own network, if they have one.
    """
    from assembly_sim.training.trained import Trained

    if plugin:
        load_plugin(str(plugin))
    path = Path(run).expanduser()
    return TrainedPolicy(Trained.load(path), path)


def evaluate_policy(
    line: LineSource,
    *,
    maintenance: Decider | None = None,
    reassignment: Decider | None = None,
    rules: Sequence[str] | None = None,
    settings: Overrides = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Score your own functions, as the policy `own`, beside the tuned rules.

    A function takes a `LineView` and returns one of `view.legal` or None; see also `Batched`. The
    best tuned rule plays a role that is left out. `rules` names those to score beside it, as
    `evaluate policy=` does. The result is shaped like results.json. Raises InputError if no
    function is given, or only `reassignment` where no task can move.
    """
    if not (deciders := deciders_of(maintenance, reassignment)):
        raise InputError("evaluate_policy: give a function as maintenance=, reassignment= or both")
    spec = line_from(line)
    checked = _simulation_settings(settings)
    arrays = planned_arrays(spec)
    if maintenance is None and not can_reassign(arrays):
        raise InputError(f"{spec.name}: no task can move on this line. Give maintenance= instead")
    names = _rule_names(rules)
    with showing_progress(progress) as bar:
        warnings = log_warnings(warnings_before(spec, arrays, checked, PlannedWork(tunes=True)))
        unlike_log = types_unlike_log(spec, arrays, checked)
        baselines = tune_rules(arrays, checked.tuning.effort, checked.threads, bar, unlike_log)
        rivals = [_rule_named(name, baselines, arrays, checked, bar, unlike_log) for name in names]
        partner = RulePolicy(arrays, baselines.best)
        experiment = Experiment.set_up(spec, arrays, checked, partner)
        policy = FunctionPolicy(spec, arrays, deciders, partner, checked.tuning.effort, bar)
        compared_rules = {rule.name: rule for rule in rivals} or baselines.rules
        scored = score_policies(experiment, policy, compared_rules, warnings, SILENT)
        results = _as_results_json(scored)
    # The scoring files any policy that is not a rule under the agents' name.
    policies = results["policies"]
    if results["recommended"] == LEARNED:
        results["recommended"] = USER_POLICY
    return results | {"policies": {USER_POLICY: policies.pop(LEARNED)} | policies}


def _rule_names(rules: Sequence[str] | None) -> list[str]:
    """Return the `rules` argument as a list of names, or raise InputError if it is not valid."""
    names = [rules] if isinstance(rules, str) else list(rules or ())
    if rules is not None and not names:
        raise InputError(f"rules: name at least one of {', '.join(RULE_NAMES)}")
    for name in names:
        if name not in RULE_NAMES:
            raise InputError(
                f"rules: unknown rule {name!r:.40}. {suggestion(str(name), RULE_NAMES)}"
            )
    return names


def _rule_named(
    name: str,
    tuned: Baselines,
    line: LineArrays,
    settings: SimulationSettings,
    progress: Progress,
    unlike_log: list[int],
) -> Rule:
    """Return the best rule, the run-to-failure rule, or a family's rule, which is tuned here.

    `unlike_log` lists the types of component whose simulation disagrees with the plant's log.
    """
    if name in RULE_FAMILIES:
        return tune_family(
            line, name, {}, settings.tuning.effort, settings.threads, progress, unlike_log
        )
    return tuned.best if name == "best" else Rule()


class TrainedPolicy:
    """A TrainedPolicy holds a run's agents. `train_policy` and `load_policy` return one."""

    def __init__(self, trained: Trained, source: Path) -> None:
        self._trained = trained
        self._source = source.absolute()

    @property
    def line(self) -> Line:
        """Return the line that the agents were trained on."""
        return self._trained.spec

    @property
    def results(self) -> dict[str, Any]:
        """Return the run's results.json."""
        folder = self._source.parent if self._source.is_file() else self._source
        return RunFolder(folder).read_results()

    def recommend(
        self,
        state: str | os.PathLike[str] | Mapping[str, Any],
        policy: Literal["learned", "best_rule"] | None = None,
    ) -> Recommendation:
        """Return what to do now, for a state file or a mapping laid out like one.

        `print` the result to get it in words. `policy` defaults to the one that the run recommends.
        """
        from assembly_sim.operations.advice.followed import followed
        from assembly_sim.operations.advice.recommendation import recommend

        return recommend(followed(self._source, policy), state)

    def act(self, observations: Any, masks: Any, role: str = "maintenance") -> Any:
        """Return the best legal action for each row of an environment's observations and masks.

        Raises InputError if the run has no agent for `role`, or if the arrays do not fit.
        """
        if role not in self._trained.weights:
            trained = " or ".join(self._trained.weights) or "none"
            raise InputError(f"role: this run has no agent for {role!r:.40}. It has {trained}")
        return self._actors[role].act(observations, masks)

    @cached_property
    def _actors(self) -> dict[Any, Any]:
        """Return the `Actor` of each role that has an agent."""
        from assembly_sim.training.actors import actors_of

        return actors_of(self._trained)

    def evaluate(self, settings: Overrides = None, progress: bool = True) -> dict[str, Any]:
        """Score the agents beside the run's tuned rules, as `evaluate run=DIR` does."""
        checked = _simulation_settings(settings)
        with showing_progress(progress) as bar:
            return _as_results_json(self._trained.scored(self.line, checked, bar))


def _simulation_settings(overrides: Overrides) -> SimulationSettings:
    """Return the defaults with `overrides`. Raise InputError for a key that evaluation lacks."""
    for key in overrides or ():
        if key.partition(".")[0] not in SimulationSettings.model_fields:
            remedy = suggestion(key, SimulationSettings.model_fields)
            raise InputError(f"{key}: not a setting of an evaluation. {remedy}")
    return train_settings(overrides=overrides)


def _as_results_json(scored: Scored) -> dict[str, Any]:
    """Return a test's results as results.json would hold them, without writing a file."""
    return plain_json(RESULTS.stamped(scored.results))
