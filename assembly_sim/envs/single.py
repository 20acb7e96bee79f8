"""The Gymnasium environment: one role on one line."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode

from assembly_sim.envs.episodes import refuse_rendering
from assembly_sim.envs.partnered import Partnered
from assembly_sim.envs.vector import RoleVectorEnv
from assembly_sim.model.records import Array
from assembly_sim.policies.features.views import Role


class RoleEnv(gymnasium.Env):
    """A RoleEnv lets the caller play one role on one line. See docs/python.md.

    A step is a decision, and its reward is the profit up to the next.
    """

    def __init__(self, role: Role, render_mode: None = None, **options: Any) -> None:
        refuse_rendering(render_mode)
        self._lines = Partnered(role, 1, **options)
        self.observation_space = self._lines.observation_space
        self.action_space = self._lines.action_space
        self.action_names, self.feature_names = self._lines.action_names, self._lines.feature_names

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode. `options` changes the original line until a reset gives others."""
        super().reset(seed=seed)
        self._lines.change(options)
        return self._lines.start(self.np_random)[0], self._info(0.0, False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Make one decision. An illegal action is replaced by the least allowed, and flagged."""
        observations, outcome, illegal = self._lines.step(action)
        info = self._info(outcome.elapsed.item(), illegal.item())
        return observations[0], outcome.profit.item(), False, outcome.truncated.item(), info

    def fork(self, count: int, seed: int | None = None) -> tuple[RoleVectorEnv, Array]:
        """Return a vector environment of `count` copies of this moment, and their observations.

        All that the plant does not know is drawn afresh for each. One seed gives the same
        scenarios.
        """
        generator, _ = np_random(seed)
        lines = self._lines.forked(count, generator)
        copies = RoleVectorEnv(
            lines.role, count, autoreset_mode=AutoresetMode.DISABLED, _lines=lines
        )
        return copies, lines.sight.rows

    def action_masks(self) -> Array:
        """Return which actions are legal now, as sb3-contrib asks for it."""
        return self._lines.sight.legal[0].copy()

    def _info(self, elapsed: float, illegal: bool) -> dict[str, Any]:
        return {
            "action_mask": self._lines.sight.legal[0].astype(np.int8),
            "time": self._lines.episodes.time.item(),
            "elapsed": elapsed,
            "illegal_action": illegal,
        }
