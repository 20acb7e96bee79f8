"""Which of a run's policies the advice follows."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from assembly_sim.errors import InputError
from assembly_sim.rules.policy import arrays_for
from assembly_sim.rules.rule import Rule
from assembly_sim.rules.tuning import Yardstick
from assembly_sim.runs.folder import RunFolder
from assembly_sim.runs.results import LEARNED, best_rule_of, recommended_of
from assembly_sim.training.settings import train_settings
from assembly_sim.training.trained import Trained

Asked = Literal["learned", "best_rule"] | None


def followed(run: Path, asked: Asked) -> Trained:
    """The policy asked for, and by default the recommended one. A rule has no weights.

    `run` is a folder of `train` or `evaluate`, or a policy file. Without results, the default is
    the agents.
    """
    if asked not in (None, LEARNED, "best_rule"):
        raise InputError(f"policy: must be learned or best_rule (found {asked!r:.60})")
    folder = RunFolder(run.parent if run.is_file() else run)
    if not folder.is_finished or (run.is_file() and run.name != folder.policy_file.name):
        trained = Trained.load(run)
        return trained if asked != "best_rule" else replace(trained, weights={})
    results, spec = folder.read_scores(), folder.read_line()
    if asked == LEARNED or (asked is None and recommended_of(results) == LEARNED):
        if LEARNED not in results["policies"]:
            raise InputError(f"{run}: has no agents. Leave out policy=learned to follow its rule")
        return replace(Trained.load(run), spec=spec)
    name = best_rule_of(results)
    rule = Rule.from_dict(results["rules"][name])
    with_policy = folder.policy_file.exists()
    plans = Trained.load(run).plans if with_policy else arrays_for(spec, rule).plans
    return Trained(spec, plans, train_settings(), Yardstick({name: rule}, rule), {})
