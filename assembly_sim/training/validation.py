"""Validation: the learning curve, when to stop, and which weights and margins to keep.

Every policy is scored on the same replications, which the test does not use, with control variates
subtracted. Two policies are compared by the mean of their paired differences, less some standard
errors, so that a choice does not follow noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.io.runs.results import Validation
from assembly_sim.model.records import Array
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.engines.budget import VALIDATION, Protocol, affordable
from assembly_sim.sim.engines.rollout import (
    Policy,
    Sample,
    component_coefficients,
    regression_replications,
    simulate,
)
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.intervals import Interval, gain_interval, mean_interval, subtract_controls
from assembly_sim.training.roles import LearnedPolicy

CLEARLY = 2.5
"""Standard errors by which earlier weights must lead the last ones to be kept instead."""
FAIRLY = 1.5
"""Standard errors by which a wider margin must lead the narrowest, if that beats the rule."""
CAUTION = 0.5
"""Standard errors that are taken off a lead over the rule, in choosing margins or going on."""
PolicyOf = Callable[[Any, dict[Role, float]], LearnedPolicy]
"""A function that builds a policy from each role's weights and margin."""
Point = dict[str, Any]
"""A scored policy: its `decisions` of training, `weights`, `margins` and validation `scores`."""


class Validator:
    """A Validator scores the agents against `rule` as they train, and picks what to keep."""

    def __init__(
        self, experiment: Experiment, rule: RulePolicy, protocol: Protocol | None = None
    ) -> None:
        """Simulate the rule to get the scores to beat, by default in a cut-down `experiment`."""
        self.experiment = experiment
        self.rule = rule
        self.protocol = protocol or _cut_down(experiment)
        self.count = self.protocol.replications
        # The control variates' coefficients come from further replications, so they add no bias.
        regression_sample = self.sample(rule, self.count, regression_replications(experiment.line))
        self.coefficients = component_coefficients(experiment.line, regression_sample)
        self.rule_scores = self.scores(rule)
        self.rule_profit_rate = float(self.rule_scores.mean())
        """The rule's mean profit rate."""
        self.points: list[Point] = []
        """The points of the learning curve, in order."""
        self.chosen: Point = {}
        """The point that `choose_weights_and_margins` chose."""

    def sample(self, policy: Policy, first: int, count: int) -> Sample:
        """Simulate a policy on `count` validation replications, from number `first` on."""
        experiment = self.experiment
        keys = keys_for(experiment.settings.seed, Use.SELECTION, range(first, first + count))
        return simulate(
            experiment.line, policy, keys, self.protocol.span, experiment.settings.threads
        )

    def scores(self, policy: Policy) -> Array:
        """Return a policy's profit rate in each replication, with control variates subtracted."""
        sample = self.sample(policy, 0, self.count)
        return subtract_controls(sample.profit, sample.controls, self.coefficients) / sample.horizon

    def add(self, decisions: int, policy: LearnedPolicy) -> float:
        """Add a policy's scores and a copy of its weights to the curve. Return its profit rate."""
        weights = {
            role: {
                name: value.cpu().clone()
                for name, value in role_network.network.state_dict().items()
            }
            for role, role_network in policy.networks.items()
        }
        scores = self.scores(policy)
        margins = {role: role_network.margin for role, role_network in policy.networks.items()}
        point = {"decisions": decisions, "weights": weights, "margins": margins}
        self.points.append(point | {"scores": scores.tolist()})
        return float(scores.mean())

    def state_dict(self) -> dict[str, Any]:
        """Return the learning curve so far, and the protocol by which it was scored."""
        return {"protocol": self.protocol.fields(), "points": self.points}

    def load_state_dict(self, state: dict[str, Any], policy_of: PolicyOf) -> None:
        """Restore the learning curve. Points from another protocol are scored again."""
        if state["protocol"] == self.protocol.fields():
            self.points = state["points"]
            return
        for point in state["points"]:
            self.add(point["decisions"], policy_of(point["weights"], point["margins"]))

    def is_promising(self, progress: float, partner: RulePolicy | None = None) -> bool:
        """Return whether the latest point leads the rule, or clearly rose by more than it lacks.

        Agents that train without the rule's cards are held against their `partner`, which has none.
        Once half of training is done, a stop saves little, so any uncertainty counts for going on.
        """
        errors = CAUTION if progress < 0.5 else -CLEARLY
        latest = np.array(self.points[-1]["scores"])
        rise = 0.0
        if len(self.points) > 1:
            rise = max(0.0, _lower_bound(latest - self.points[-2]["scores"], CLEARLY))
        to_beat = self.rule_scores
        if partner and partner.rule != self.rule.rule:
            to_beat = self.scores(partner)
        return _lower_bound(latest - to_beat, errors) + rise > 0

    def choose_weights_and_margins(self, policy_of: PolicyOf, margins: Sequence[float]) -> None:
        """Set `chosen` to the weights and margins that the run keeps.

        Keep the last weights, unless earlier ones clearly did better. Then choose the margins under
        which they are surest to lead the rule, which may be those that always follow it. A margin
        is the lead in Q-value that an action needs over the one that the rule advises.
        """
        last = self.points[-1]
        best = max(self.points, key=lambda point: np.mean(point["scores"]))
        best_is_clear = _lower_bound(np.subtract(best["scores"], last["scores"]), CLEARLY) > 0
        point = best if best_is_clear else last
        policy = policy_of(point["weights"], point["margins"])
        options = [point]
        advised = [
            role for role, role_network in policy.networks.items() if role_network.shape.notes
        ]

        def add_option(trial: dict[Role, float]) -> None:
            """Score the weights under the margins `trial`, unless those have been tried."""
            if all(trial != option["margins"] for option in options):
                scores = self.scores(policy.with_margins(trial))
                options.append(point | {"margins": trial, "scores": scores.tolist()})

        # First one margin for both agents. Then each in turn takes the widest, and then both do.
        *narrower, widest = sorted(margins)
        for margin in narrower:
            add_option(point["margins"] | dict.fromkeys(advised, margin))
        common_margins = self._preferred(options)["margins"]
        for role in advised:
            add_option(common_margins | {role: widest})
        add_option(common_margins | dict.fromkeys(advised, widest))
        self.chosen = self._preferred(options)

    def prefers(self, variation: Policy) -> bool:
        """Return whether a variation of the chosen policy earns more, and if so take its scores."""
        scores = self.scores(variation)
        is_better = bool(scores.mean() > np.mean(self.chosen["scores"]))
        if is_better:
            self.chosen = self.chosen | {"scores": scores.tolist()}
        return is_better

    def _preferred(self, options: Sequence[Point]) -> Point:
        """Return the option with the surest lead over the rule, or that with the least margins.

        Where the agents clearly lead, a margin mostly holds them back. So if the least margins
        clearly beat the rule, they are kept unless the surest option fairly beats them.
        """
        surest = max(reversed(options), key=self._cautious_lead)
        boldest = min(options, key=lambda option: sum(option["margins"].values()))
        is_ahead = _lower_bound(boldest["scores"] - self.rule_scores, CLEARLY) > 0
        is_beaten = _lower_bound(np.subtract(surest["scores"], boldest["scores"]), FAIRLY) > 0
        return boldest if is_ahead and not is_beaten else surest

    def _cautious_lead(self, point: Point) -> float:
        """Return a point's mean lead over the rule, less `CAUTION` standard errors."""
        return _lower_bound(point["scores"] - self.rule_scores, CAUTION)

    def lead(self) -> Interval:
        """Return the gain of the chosen point over the rule, with its interval."""
        return gain_interval(np.array(self.chosen["scores"]), self.rule_scores)

    def summary(self) -> Validation:
        """Return the `validation` part of results.json: the chosen point and the curve."""
        return {
            "profit_rate": float(np.mean(self.chosen["scores"])),
            "best_rule_profit_rate": self.rule_profit_rate,
            "kept_decisions": self.chosen["decisions"],
            "curve": [
                {
                    "decisions": point["decisions"],
                    "profit_rate": mean_interval(np.array(point["scores"])),
                }
                for point in self.points
            ],
        }


def _cut_down(experiment: Experiment) -> Protocol:
    """Return the protocol of the experiment, shortened and sized to the budget of validation."""
    test = experiment.protocol
    wanted = replace(
        test,
        warmup=test.warmup / 2 if test.less_luck else test.warmup,
        horizon=test.horizon / 4,
        replications=max(2, test.replications),
    )
    return affordable(experiment.line, wanted, VALIDATION, "agents")


def _lower_bound(leads: Array, errors: float) -> float:
    """Return the mean of paired differences, less so many standard errors."""
    return float(leads.mean() - errors * leads.std(ddof=1) / np.sqrt(len(leads)))
