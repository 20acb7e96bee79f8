"""Scoring a run's policies again, unchanged, on their line or on another of the same shape."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from assembly_sim.balancing.plans import home_arrays, planned_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.run_warnings import PlannedWork, log_warnings, warnings_before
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
    """Policies holds a run's rules and any agents, with all that is needed to run them again."""

    spec: Line
    """The line that the policies were made for."""
    plans: Array
    rules: Mapping[str, Rule]
    best: Rule
    agents: Callable[[LineArrays], Policy] | None = None
    """A function that builds the agents' policy for a line, if the run has agents."""
    review_interval: float | None = None
    """The time between decisions that the agents are used to, if it is no longer the default."""

    def arrays(self, spec: Line) -> LineArrays:
        """Return the arrays of `spec`, on which the policies still assume their old parameters."""
        line = arrays_as_told(spec, self.spec, self.plans)
        if self.review_interval and not spec.review_interval:
            line.parameters.review_interval = round(self.review_interval / line.parameters.quantum)
        return line

    def scored(
        self,
        spec: Line,
        settings: SimulationSettings,
        progress: Progress,
        selection: PolicySelection | None = None,
    ) -> Scored:
        """Test the policies on the line `spec`, without telling them how it differs from theirs.

        The test is sized for `spec` as it is, so it is the one that a run on that line would take.
        Warnings are logged. Raises InputError if the test is beyond a limit.
        """
        actual = arrays_of(spec, self.plans)
        warnings = warnings_before(spec, actual, settings, PlannedWork(agents=bool(self.agents)))
        if spec != self.spec:
            warnings.append(OTHER_PARAMETERS if self.agents else OTHER_PARAMETERS_FOR_RULES)
        experiment = Experiment.set_up(spec, actual, settings, RulePolicy(actual, self.best))
        experiment = replace(experiment, line=self.arrays(spec))
        agents = self.agents(experiment.line) if self.agents else None
        warnings = log_warnings(warnings)
        return score_policies(experiment, agents, self.rules, warnings, progress, selection)


def policies_of_rule_run(run: RunFolder, results: Scores) -> Policies:
    """Return the policies of a run that has no policy file: the rules in its results."""
    spec = run.read_tuned_on()
    rules = {name: Rule.from_dict(fields) for name, fields in results["rules"].items()}
    stays_home = all(rule == rule.on_home_plan() for rule in rules.values())
    line = home_arrays(spec) if stays_home else planned_arrays(spec)
    return Policies(spec, line.plans, rules, rules[best_rule_of(results)])
