"""Episodes in which the caller plays one role and a rule plays the other."""

import copy
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from gymnasium.error import ResetNeeded
from pydantic import Field

from assembly_sim.envs.episodes import Episodes, Generators, Outcome
from assembly_sim.io.lines.line_file import LineSource
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.features.naming import feature_names
from assembly_sim.policies.features.views import Role, Sight
from assembly_sim.policies.rules.policy import RulePolicy, simple_rule
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.support.settings import Settings, validated


class _Options(Settings):
    role: Role
    num_envs: int = Field(ge=1)
    partner: Literal["tuned", "simple"]
    advice: bool
    tuning_effort: float = Field(gt=0, le=1000)


class _Count(Settings):
    count: int = Field(ge=1, le=1_000_000)


class Partnered:
    """A Partnered is a batch of lines on which the caller plays `role` and a rule the other role.

    The keywords are those of the Gymnasium environments; docs/python.md describes them.
    """

    def __init__(
        self,
        role: Role,
        num_envs: int,
        *,
        line: LineSource = "gearmotor",
        horizon: float | None = None,
        engine: str = "fast",
        partner: str = "tuned",
        advice: bool = False,
        tuning_effort: float = 1,
    ) -> None:
        """Set up the lines, and tune any rule that the partner or the `advice` needs."""
        keywords = {"partner": partner, "advice": advice, "tuning_effort": tuning_effort}
        options = validated(_Options, {"role": role, "num_envs": num_envs, **keywords})
        self.role = role
        self.episodes = Episodes(line, options.num_envs, horizon, engine)
        if options.advice:
            self.episodes.take_advice(tune_rules(self.episodes.line, options.tuning_effort).best)
        self.observation_space, self.action_space = self.episodes.spaces(role)
        self.action_names = self.episodes.action_names(role)
        self.feature_names = feature_names(
            self.episodes.views[role], self.episodes.spec, self.episodes.line
        )
        self.partner = RulePolicy(self.episodes.line, _partner_rule(self.episodes.line, options))
        self._sight: Sight | None = None

    @property
    def sight(self) -> Sight:
        """The role's current observations and masks. Reading it before a reset is an error."""
        if self._sight is None:
            raise ResetNeeded("Call reset() first")
        return self._sight

    def change(self, changes: Mapping[str, Any] | None) -> None:
        """Apply `changes` to the original line; None keeps the last. The partner keeps its rule."""
        if changes is not None and self.episodes.change(changes):
            self.partner = RulePolicy(self.episodes.engine.line, self.partner.rule)

    def with_episodes(self, episodes: Episodes) -> Self:
        """Return a copy with the same role and partner, on other lines."""
        copied = copy.copy(self)
        copied.episodes = episodes
        copied._sight = None
        return copied

    def forked(self, count: int, generator: np.random.Generator) -> Self:
        """Return `count` lines sampled from the first line's known state, with the same partner."""
        if self._sight is None:
            raise ResetNeeded("Call reset() first")
        options = validated(_Count, {"count": count})
        copied = self.with_episodes(self.episodes.forked(options.count, generator))
        copied._observe()
        return copied

    def start(self, generator: Generators, which: Array | None = None) -> Array:
        """Start new episodes on the lines that `which` masks, and return every line's observation.

        On a new line maintenance can only wait, so the partner needs no turn.
        """
        self.episodes.start(generator, which)
        return self._observe()

    def step(self, actions: Any) -> tuple[Array, Outcome, Array]:
        """Play both roles once. Return the observations, the outcome and what was illegal.

        An illegal action is replaced by the least that is allowed.
        """
        engine = self.episodes.engine
        actions, illegal = self.episodes.made_legal(self.role, actions, self.sight)
        if self.role == "maintenance":
            engine.maintain(actions)
            outcome = self.episodes.advance(self.partner.plans(engine))
        else:
            outcome = self.episodes.advance(actions)
            engine.maintain(self.partner.jobs(engine))
        return self._observe(), outcome, illegal

    def _observe(self) -> Array:
        """Refresh `sight`, and return its observations."""
        self._sight = self.episodes.look(self.role)
        return self._sight.rows


def _partner_rule(line: LineArrays, options: _Options) -> Rule:
    """Return the rule that plays the other role. It runs to failure if no task can move."""
    if not can_reassign(line):
        return Rule()
    if options.partner == "tuned":
        return tune_rules(line, options.tuning_effort).best
    return simple_rule(line)
