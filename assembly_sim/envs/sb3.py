"""The vector environment as Stable-Baselines3's own kind. This module alone imports torch."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from assembly_sim.envs.vector import RoleVectorEnv
from assembly_sim.model.records import Array
from assembly_sim.support.errors import InputError


class SB3VecEnv(VecEnv):
    """An SB3VecEnv wraps what `gymnasium.make_vec` returns, for Stable-Baselines3.

    The lines share their attributes and methods, and restart in the step that ends an episode.
    """

    def __init__(self, lines: VectorEnv) -> None:
        """Switch `lines` to same-step autoreset. Raise InputError if it cannot be wrapped."""
        inner = getattr(lines, "unwrapped", None)
        if lines is inner and isinstance(inner, RoleVectorEnv):
            inner.metadata["autoreset_mode"] = AutoresetMode.SAME_STEP
        if (
            not isinstance(inner, RoleVectorEnv)
            or inner.autoreset_mode is not AutoresetMode.SAME_STEP
        ):
            raise InputError(
                f"SB3VecEnv: cannot wrap {lines!r:.80}. Give it gymnasium.make_vec(ID, N), with "
                "no vectorization_mode and no wrapper"
            )
        self.lines = lines
        super().__init__(lines.num_envs, lines.single_observation_space, lines.single_action_space)

    def reset(self) -> Array:
        observations, _ = self.lines.reset(seed=self._seeds[0], options=self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self.actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, profits, _, truncated, info = self.lines.step(self.actions)
        pairs = zip(info["elapsed"].tolist(), info["illegal_action"].tolist(), strict=True)
        infos = [{"elapsed": elapsed, "illegal_action": illegal} for elapsed, illegal in pairs]
        for number in np.flatnonzero(truncated):
            infos[number]["terminal_observation"] = info["final_obs"][number]
            infos[number]["TimeLimit.truncated"] = True
        return observations, profits.astype(np.float32), truncated, infos

    def close(self) -> None:
        self.lines.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.lines.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute for all the lines, whatever `indices` says, since they share it."""
        setattr(self.lines.unwrapped, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **options: Any
    ) -> list[Any]:
        """Call a method that returns a row for each line, as `action_masks` does, and pick rows."""
        rows = getattr(self.lines.unwrapped, method_name)(*arguments, **options)
        return [rows[number] for number in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
