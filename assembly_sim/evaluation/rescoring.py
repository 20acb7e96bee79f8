"""A run's policies, unchanged and told nothing, on their own line or another of its shape."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.run_warnings import Work, announced, warnings_before
from assembly_sim.evaluation.scoring import Scored, score_policies
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import (
    OTHER_PARAMETERS,
    OTHER_PARAMETERS_FOR_RULES,
    PolicySelection,
    Scores,
    best_rule_of,
)
from assembly_sim.model.actual import arrays_as_told
from assembly_sim.model.arrays import arrays_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.support.progress import Progress


class Policies(NamedTuple):
    spec: Line
    """The line that they were made for."""
    plans: Array
    rules: Mapping[str, Rule]
    best: Rule
    agents: Callable[[LineArrays], Policy] | None = None
    review_interval: float | None = None
    """The time between decisions that the agents are used to, if it is no longer the default."""

    def arrays(self, spec: Line) -> LineArrays:
        line = arrays_as_told(spec, self.spec, self.plans)
        if self.review_interval and not spec.review_interval:
            line.parameters.review_interval = round(self.review_interval / line.parameters.quantum)
        return line

    def scored(
        self,
        spec: Line,
        settings: SimulationSettings,
        progress: Progress,
        choice: PolicySelection | None = None,
    ) -> Scored:
        """The test is sized for the line as it is, so it is the one that a run on it would take."""
        actual, is_other = arrays_of(spec, self.plans), spec != self.spec
        warnings = warnings_before(spec, actual, settings, Work(agents=bool(self.agents)))
        warnings += [OTHER_PARAMETERS if self.agents else OTHER_PARAMETERS_FOR_RULES] * is_other
        experiment = Experiment.set_up(spec, actual, settings, RulePolicy(actual, self.best))
        experiment = replace(experiment, line=self.arrays(spec))
        agents = self.agents(experiment.line) if self.agents else None
        return score_policies(experiment, agents, self.rules, announced(warnings), progress, choice)


def rules_of(run: RunFolder, results: Scores) -> Policies:
    """Of a run that has no policy file."""
    spec, rules = (
        run.read_tuned_on(),
        {n: Rule.from_dict(one) for n, one in results["rules"].items()},
    )
    at_home = all(rule == rule.on_home_plan() for rule in rules.values())
    plans = (home_arrays if at_home else planned_arrays)(spec).plans
    return Policies(spec, plans, rules, rules[best_rule_of(results)])
