"""Which of a run's policies the advice follows."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Literal

from assembly_sim.io.lines.line_file import load_line
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.ownership import read_record
from assembly_sim.io.runs.results import LEARNED, PRACTICE_RULE, best_rule_of, recommended_of
from assembly_sim.model.records import Array
from assembly_sim.model.same_shape import matched_line
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.policy import arrays_for
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import Baselines
from assembly_sim.support.errors import InputError
from assembly_sim.training.settings import train_settings
from assembly_sim.training.trained import Trained

PolicyChoice = Literal["learned", "best_rule", "practice"] | None


def followed(run: Path, asked: PolicyChoice, line_file: str | None = None) -> Trained:
    """Load the policy asked for, and by default the recommended one. A rule has no weights.

    `run` is a folder of `train` or `evaluate`, or a policy file. Without results, the default is
    the agents. The policy is put on the line of `line_file`, which must have the same shape. Raises
    InputError if the policy is unknown or missing, or the run's line.yaml was edited.
    """
    if asked not in (None, LEARNED, "best_rule", PRACTICE_RULE):
        raise InputError(f"policy: must be learned, best_rule or practice (found {asked!r:.60})")
    trained = _stored_policy(run, "best_rule" if asked == PRACTICE_RULE else asked)
    if line_file:
        line = load_line(Path(line_file).expanduser())
        trained = replace(trained, spec=matched_line(trained.spec, trained.plans, line, line_file))
    if asked != PRACTICE_RULE:
        return trained
    if not trained.spec.practice:
        raise InputError(
            f"policy: {trained.spec.name} has no `practice`. Add it to a copy of the line file, "
            "and give that as line_file="
        )
    rule = Rule(practice=True)
    return replace(trained, baselines=Baselines({PRACTICE_RULE: rule}, rule))


def _stored_policy(run: Path, asked: PolicyChoice) -> Trained:
    """Load a run's agents or its best rule, on the run's own line.

    Raises InputError if it lacks the agents that are asked for, or its line.yaml was edited.
    """
    folder = RunFolder(run.parent if run.is_file() else run)
    if not folder.is_finished or (run.is_file() and run.name != folder.policy_file.name):
        trained = Trained.load(run)
        return trained if asked != "best_rule" else replace(trained, weights={})
    results = folder.read_scores()
    _check_unedited(folder)
    spec = folder.read_line()
    if asked == LEARNED or (asked is None and recommended_of(results) == LEARNED):
        if LEARNED not in results["policies"]:
            raise InputError(f"{run}: has no agents. Leave out policy=learned to follow its rule")
        return replace(Trained.load(run), spec=spec)
    name = best_rule_of(results)
    rule = Rule.from_dict(results["rules"][name])
    plans = _plans_used(folder, spec, rule)
    return Trained(spec, plans, train_settings(), Baselines({name: rule}, rule), {})


def _plans_used(folder: RunFolder, spec: Line, rule: Rule) -> Array:
    """Return the plans that the run used. Only an earlier release's policy file needs torch."""
    if (plans := folder.read_plans(spec)) is not None:
        return plans
    with_policy = folder.policy_file.exists()
    return Trained.load(folder.path).plans if with_policy else arrays_for(spec, rule).plans


def _check_unedited(folder: RunFolder) -> None:
    """Raise InputError if the run's line file was edited in more than its line endings.

    A rule goes by the places of its line's components, which an edit may have changed.
    """
    written = read_record(folder.path).written.get(folder.line_file.name)
    if written and folder.line_file.is_file():
        content = folder.line_file.read_bytes().replace(b"\r\n", b"\n")
        if hashlib.sha256(content).hexdigest() != written:
            raise InputError(
                f"{folder.line_file}: was edited after the run, so its policies may not fit it. "
                "Restore it and give your changes as line_file=FILE, or make a new run"
            )
