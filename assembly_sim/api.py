"""The Python API. It needs no Hydra, and imports torch only for trained policies."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assembly_sim.decisions.views import Role
from assembly_sim.engines.rollout import Policy
from assembly_sim.envs.functions import Batched, Decider, FunctionPolicy
from assembly_sim.envs.line_view import LineView as LineView
from assembly_sim.envs.line_view import StationView as StationView
from assembly_sim.errors import InputError
from assembly_sim.evaluation.bench import Bench
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.files.lines.source import LineSource, line_from
from assembly_sim.line.arrays import can_reassign
from assembly_sim.line.changes import changed_line
from assembly_sim.line.spec import Line
from assembly_sim.planning.plans import planned_arrays
from assembly_sim.progress import Progress
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.tuning import Yardstick, tune_rules
from assembly_sim.runs.folder import holds_run, is_finished, open_run
from assembly_sim.runs.results import LEARNED, read_results
from assembly_sim.settings import suggestion
from assembly_sim.training.settings import train_settings

if TYPE_CHECKING:
    from assembly_sim.recommending.recommendation import Recommendation
    from assembly_sim.training.trained import Trained

Overrides = Mapping[str, Any] | None
"""Settings under the command line's dotted keys, as in `{"eval.replications": 50}`."""
OWN = "own"


def load_line(line: LineSource, **changes: Any) -> Line:
    """A built-in line by name, a line file by path, or a line file's content as a mapping.

    `changes` are the command line's `change.*` keys, as in `crews=2`.
    """
    return changed_line(line_from(line), changes)


def train_policy(
    line: LineSource,
    folder: str | os.PathLike[str],
    *,
    agent: str = "both",
    learner: str = "dqn",
    settings: Overrides = None,
) -> TrainedPolicy:
    """What the `train` command does, into `folder`. The same call resumes an unfinished run."""
    spec, checked = line_from(line), train_settings(agent, learner, settings)
    run = Path(folder).expanduser()
    from assembly_sim.analysis.finish import finish_run
    from assembly_sim.training.run import chosen_device, complete_run

    chosen_device(checked.device)
    if is_finished(run) or not holds_run(run, spec, checked):
        open_run(run, spec, checked)
    complete_run(run, spec, checked, Progress())
    finish_run(run, Progress())
    return load_policy(run)


def load_policy(run: str | os.PathLike[str]) -> TrainedPolicy:
    """The agents of a finished run, from its folder or its policy.pt."""
    from assembly_sim.training.trained import Trained

    path = Path(run).expanduser()
    return TrainedPolicy(Trained.load(path), path.parent if path.is_file() else path)


def evaluate_policy(
    line: LineSource,
    *,
    maintenance: Decider | None = None,
    reassignment: Decider | None = None,
    settings: Overrides = None,
) -> dict[str, Any]:
    """Score your own functions, as the policy `own`, beside every tuned rule.

    A function takes a `LineView` and returns one of `view.legal` or None; see also `Batched`.
    The best tuned rule plays a role that is left out. The result is shaped like results.json.
    """
    given: dict[Role, Decider | None] = {"maintenance": maintenance, "reassignment": reassignment}
    deciders = {role: decide for role, decide in given.items() if decide is not None}
    if not deciders or not all(callable(d) or isinstance(d, Batched) for d in deciders.values()):
        raise InputError("evaluate_policy: give a function as maintenance=, reassignment= or both")
    spec, checked = line_from(line), _simulation_settings(settings)
    arrays = planned_arrays(spec)
    if maintenance is None and not can_reassign(arrays):
        raise InputError(f"{spec.name}: no task can move on this line. Give maintenance= instead")
    yardstick = tune_rules(arrays, checked.tuning.effort, checked.threads)
    partner = RulePolicy(arrays, yardstick.best)
    bench = Bench.set_up(spec, arrays, checked, partner)
    results = _compared(FunctionPolicy(spec, arrays, deciders, partner), yardstick, bench)
    policies = results["policies"]
    return results | {"policies": {OWN: policies.pop(LEARNED)} | policies}


class TrainedPolicy:
    """What `train_policy` and `load_policy` return."""

    def __init__(self, trained: Trained, folder: Path) -> None:
        self._trained, self._folder = trained, folder

    @property
    def line(self) -> Line:
        """The line that it was trained on."""
        return self._trained.spec

    @property
    def results(self) -> dict[str, Any]:
        """The run's results.json."""
        return read_results(self._folder)

    def recommend(self, state: str | os.PathLike[str] | Mapping[str, Any]) -> Recommendation:
        """What to do now, for a state file or a mapping laid out like one. `print` it for words."""
        from assembly_sim.recommending.recommendation import recommend

        return recommend(self._trained, state)

    def evaluate(self, settings: Overrides = None) -> dict[str, Any]:
        """Score it beside the run's tuned rules, as `evaluate run=DIR` does."""
        from assembly_sim.training.run import torch_threads

        trained, arrays = self._trained, self._trained.arrays()
        rule = RulePolicy(arrays, trained.yardstick.best)
        bench = Bench.set_up(trained.spec, arrays, _simulation_settings(settings), rule)
        with torch_threads(trained.settings.train.torch_threads):
            return _compared(trained.policy(arrays), trained.yardstick, bench)


def _simulation_settings(overrides: Overrides) -> SimulationSettings:
    for key in overrides or ():
        if key.partition(".")[0] not in SimulationSettings.model_fields:
            remedy = suggestion(key, SimulationSettings.model_fields)
            raise InputError(f"{key}: not a setting of an evaluation. {remedy}")
    return train_settings(overrides=overrides)


def _compared(policy: Policy, yardstick: Yardstick, bench: Bench) -> dict[str, Any]:
    rules = {name: RulePolicy(bench.line, rule) for name, rule in yardstick.rules.items()}
    policies = {LEARNED: policy, **rules}
    return bench.results({name: bench.test(one) for name, one in policies.items()})
