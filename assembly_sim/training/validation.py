"""Validation: the learning curve, when to stop, and which weights and margins to keep.

It has replications of its own, which the test does not use.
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
from assembly_sim.sim.engines.budget import VALIDATION, affordable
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
"""From weights and margins."""


class Validator:
    def __init__(self, experiment: Experiment, rule: RulePolicy) -> None:
        self.experiment, self.rule = experiment, rule
        test = experiment.protocol
        wanted = replace(
            test,
            warmup=test.warmup / 2 if test.less_luck else test.warmup,
            horizon=test.horizon / 4,
            replications=max(2, test.replications),
        )
        self.protocol = affordable(experiment.line, wanted, VALIDATION, "agents")
        self.count = self.protocol.replications
        others = self.sample(rule, self.count, regression_replications(experiment.line))
        self.prices = component_coefficients(experiment.line, others)
        self.rule_scores = self.scores(rule)
        self.rule_level = float(self.rule_scores.mean())
        self.points: list[dict[str, Any]] = []
        self.kept: dict[str, Any] = {}
        """The point that `settle` chose."""

    def sample(self, policy: Policy, first: int, count: int) -> Sample:
        experiment = self.experiment
        keys = keys_for(experiment.settings.seed, Use.SELECTION, range(first, first + count))
        return simulate(
            experiment.line, policy, keys, self.protocol.span, experiment.settings.threads
        )

    def scores(self, policy: Policy) -> Array:
        sample = self.sample(policy, 0, self.count)
        return subtract_controls(sample.profit, sample.controls, self.prices) / sample.horizon

    def add(self, decisions: int, policy: LearnedPolicy) -> float:
        """Score the policy and keep a copy of its weights. Returns its profit rate."""
        weights = {
            role: {
                name: value.cpu().clone()
                for name, value in role_network.network.state_dict().items()
            }
            for role, role_network in policy.role_networks.items()
        }
        scores = self.scores(policy)
        margins = {role: role_network.margin for role, role_network in policy.role_networks.items()}
        point = {"decisions": decisions, "weights": weights, "margins": margins}
        self.points.append(point | {"scores": scores.tolist()})
        return float(scores.mean())

    def state_dict(self) -> dict[str, Any]:
        return {"protocol": self.protocol.fields(), "points": self.points}

    def load_state_dict(self, state: dict[str, Any], policy_of: PolicyOf) -> None:
        """Points that were scored in another way are scored again, from their weights."""
        if state["protocol"] == self.protocol.fields():
            self.points = state["points"]
            return
        for point in state["points"]:
            self.add(point["decisions"], policy_of(point["weights"], point["margins"]))

    def is_promising(self, progress: float) -> bool:
        """Whether the latest point leads the rule, or has clearly risen by more than it lacks.

        Once half of training is done, a stop saves little, and any doubt counts for going on.
        """
        errors = CAUTION if progress < 0.5 else -CLEARLY
        latest, rise = np.array(self.points[-1]["scores"]), 0.0
        if len(self.points) > 1:
            rise = max(0.0, _least(latest - self.points[-2]["scores"], CLEARLY))
        return _least(latest - self.rule_scores, errors) + rise > 0

    def settle(self, policy_of: PolicyOf, margins: Sequence[float]) -> None:
        """Keep the last weights, unless earlier ones clearly did better. Then choose the margins
        under which they are surest to lead the rule. That may be to follow it.
        """
        last, best = self.points[-1], max(self.points, key=lambda point: np.mean(point["scores"]))
        point = best if _least(np.subtract(best["scores"], last["scores"]), CLEARLY) > 0 else last
        policy, options = policy_of(point["weights"], point["margins"]), [point]
        advised = [
            role for role, role_network in policy.role_networks.items() if role_network.shape.notes
        ]

        def best_with(trials: list[dict[Role, float]]) -> dict[str, Any]:
            for trial in trials:
                if all(trial != other["margins"] for other in options):
                    scores = self.scores(policy.with_margins(trial))
                    options.append(point | {"margins": trial, "scores": scores.tolist()})
            return self._preferred(options)

        # First one margin for both agents. Then each in turn takes the widest, beside the other.
        *narrower, widest = sorted(margins)
        both = best_with([point["margins"] | dict.fromkeys(advised, one) for one in narrower])
        changes = [{role: widest} for role in advised] + [dict.fromkeys(advised, widest)]
        self.kept = best_with([both["margins"] | change for change in changes])

    def _preferred(self, options: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """Return the option with the surest lead, unless that may be luck over the boldest.

        Where the agents clearly lead, a margin mostly holds them back.
        """
        surest = max(reversed(options), key=self._surest_lead)
        boldest = min(options, key=lambda option: sum(option["margins"].values()))
        is_ahead = _least(boldest["scores"] - self.rule_scores, CLEARLY) > 0
        is_beaten = _least(np.subtract(surest["scores"], boldest["scores"]), FAIRLY) > 0
        return boldest if is_ahead and not is_beaten else surest

    def _surest_lead(self, point: dict[str, Any]) -> float:
        return _least(point["scores"] - self.rule_scores, CAUTION)

    def lead(self) -> Interval:
        """The gain of the kept weights over the rule."""
        return gain_interval(np.array(self.kept["scores"]), self.rule_scores)

    def summary(self) -> Validation:
        kept = self.kept
        return {
            "profit_rate": float(np.mean(kept["scores"])),
            "best_rule_profit_rate": self.rule_level,
            "kept_decisions": kept["decisions"],
            "curve": [
                {
                    "decisions": point["decisions"],
                    "profit_rate": mean_interval(np.array(point["scores"])),
                }
                for point in self.points
            ],
        }


def _least(leads: Array, errors: float) -> float:
    """The mean of paired differences, less so many standard errors."""
    return float(leads.mean() - errors * leads.std(ddof=1) / np.sqrt(len(leads)))
