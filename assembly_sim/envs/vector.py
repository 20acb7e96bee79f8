"""The Gymnasium vector environment: one role on many lines, stepped together in compiled code."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from assembly_sim.decisions.views import Role
from assembly_sim.envs.partnered import Partnered
from assembly_sim.line.records import Array


class RoleVectorEnv(VectorEnv):
    """A line restarts in the step that truncates it, so that every transition is a real one."""

    def __init__(self, role: Role, num_envs: int = 1, **options: Any) -> None:
        self._lines = lines = Partnered(role, num_envs, **options)
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.num_envs, self.action_names = num_envs, lines.action_names
        self.single_observation_space = lines.observation_space
        self.single_action_space = lines.action_space
        self.observation_space = batch_space(lines.observation_space, num_envs)
        self.action_space = batch_space(lines.action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options` changes the figures of all the lines, until a reset gives other options."""
        super().reset(seed=seed)
        self._lines.change(options)
        observations, everyone = self._lines.start(self.np_random), np.ones(self.num_envs, bool)
        return observations, self._info(np.zeros(self.num_envs), ~everyone, everyone)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        observations, (profit, elapsed, truncated), illegal = self._lines.step(actions)
        final = {}
        if truncated.any():
            last = np.full(self.num_envs, None, object)
            for number in np.flatnonzero(truncated):
                last[number] = observations[number]
            final = {"final_obs": last, "final_info": self._info(elapsed, illegal, truncated)}
            observations = self._lines.start(self.np_random, truncated)
        info = self._info(elapsed, illegal, np.ones(self.num_envs, bool))
        terminated = np.zeros(self.num_envs, bool)
        return observations, profit, terminated, truncated, info | _marked(final, truncated)

    def action_masks(self) -> Array:
        """Which actions are legal now, a row for each line."""
        return self._lines.sight.legal.copy()

    def _info(self, elapsed: Array, illegal: Array, which: Array) -> dict[str, Any]:
        info = {
            "action_mask": self._lines.sight.legal.astype(np.int8),
            "time": self._lines.episodes.time.copy(),
            "elapsed": elapsed,
            "illegal_action": illegal,
        }
        return _marked(info, which)


def _marked(info: dict[str, Any], which: Array) -> dict[str, Any]:
    """By Gymnasium's convention `_key` tells which lines have a value for `key`."""
    return info | {f"_{key}": which.copy() for key in info}
