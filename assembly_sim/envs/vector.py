"""The Gymnasium vector environment: one role on many lines, stepped together in compiled code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from pydantic import Field

from assembly_sim.envs.actions import checked_actions
from assembly_sim.envs.episodes import refuse_rendering
from assembly_sim.envs.partnered import Partnered
from assembly_sim.model.records import Array
from assembly_sim.policies.features.views import Role
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Settings, validated

SEQUENCE_TYPES = list, tuple, np.ndarray


class _Limit(Settings):
    steps: int | None = Field(alias="max_episode_steps", ge=1)


class RoleVectorEnv(VectorEnv):
    """A RoleVectorEnv lets the caller play one role on many lines. See docs/python.md.

    Lines with the same parameters form a group, which one engine steps.
    """

    def __init__(
        self,
        role: Role,
        num_envs: int = 1,
        render_mode: None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        _lines: Partnered | None = None,
        **options: Any,
    ) -> None:
        refuse_rendering(render_mode)
        self._most_steps = validated(_Limit, {"max_episode_steps": max_episode_steps}).steps
        lines = _lines or Partnered(role, num_envs, **options)
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.num_envs = num_envs
        self._groups = [(np.arange(num_envs), lines)]
        self.action_names, self.feature_names = lines.action_names, lines.feature_names
        self.single_observation_space = lines.observation_space
        self.single_action_space = lines.action_space
        self.observation_space = batch_space(lines.observation_space, num_envs)
        self.action_space = batch_space(lines.action_space, num_envs)
        self._generators: list[np.random.Generator] = []
        self._awaits_restart = np.zeros(num_envs, bool)
        self._steps = np.zeros(num_envs, int)

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return self.metadata["autoreset_mode"]

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Start new episodes: on all lines, or on those of the option `reset_mask`.

        Other `options` change the lines' parameters, until a reset gives others. A list has a value
        for each line. Raises InputError if parameters are to change while only some lines are
        reset.
        """
        changes = None if options is None else dict(options)
        which = np.ones(self.num_envs, bool)
        if changes and "reset_mask" in changes:
            which = np.array(self._value_per_line("reset_mask", changes.pop("reset_mask")), bool)
            if changes and not which.all():
                raise InputError("options: figures change only when all lines are reset")
            changes = changes or None
        self._seed(seed, which)
        if changes is not None:
            self._change(changes)
        self._start(which)
        observations = self._observations()
        return observations, self._info(np.zeros(self.num_envs), np.zeros_like(which), which)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Make one decision on each line, and restart lines as `autoreset_mode` says."""
        actions = checked_actions(actions, self.num_envs, len(self.action_names))
        steps = [lines.step(actions[rows]) for rows, lines in self._groups]
        columns = zip(*((*outcome, illegal) for _, outcome, illegal in steps), strict=True)
        profit, elapsed, truncated, illegal = map(self._in_line_order, columns)
        self._steps += 1
        if self._most_steps:
            truncated |= self._steps >= self._most_steps
        final: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            # Lines that ended in the last step were stepped too, and that step does not count.
            for array in (profit, elapsed, truncated, illegal):
                array[self._awaits_restart] = 0
            self._start(self._awaits_restart.copy())
            self._awaits_restart = truncated.copy()
        elif self.autoreset_mode is AutoresetMode.SAME_STEP and truncated.any():
            observations = self._observations()
            last = np.full(self.num_envs, None, object)
            for number in np.flatnonzero(truncated):
                last[number] = observations[number]
            final = {"final_obs": last, "final_info": self._info(elapsed, illegal, truncated)}
            self._start(truncated)
        info = self._info(elapsed, illegal, np.ones(self.num_envs, bool))
        info |= _with_masks(final, truncated)
        return self._observations(), profit, np.zeros(self.num_envs, bool), truncated, info

    def action_masks(self) -> Array:
        """Return which actions are legal now, with a row for each line."""
        return self._gather(lambda lines: lines.sight.legal)

    def _seed(self, seed: Any, which: Array) -> None:
        """Seed one generator for all lines or, from a list, one for each line in `which`.

        A list gives each line the episodes of a single environment with that seed.
        """
        if not isinstance(seed, SEQUENCE_TYPES):
            super().reset(seed=seed)
            if seed is not None:
                self._generators = []
            return
        self._generators = self._generators or self.np_random.spawn(self.num_envs)
        for number, line_seed in enumerate(self._value_per_line("seed", seed)):
            if line_seed is not None and which[number]:
                self._generators[number], _ = np_random(int(line_seed))

    def _change(self, changes: Mapping[str, Any]) -> None:
        """Apply changes of parameters, and regroup the lines so that alike ones share an engine."""
        varying = {
            key: self._value_per_line(key, value)
            for key, value in changes.items()
            if isinstance(value, SEQUENCE_TYPES)
        }
        alike: dict[str, tuple[dict[str, Any], list[int]]] = {}
        for number in range(self.num_envs):
            line_changes = {**changes, **{key: values[number] for key, values in varying.items()}}
            alike.setdefault(repr(line_changes), (line_changes, []))[1].append(number)
        _, first = self._groups[0]
        groups = []
        for line_changes, rows in alike.values():
            if len(alike) == len(self._groups) == 1:
                lines = first
            else:
                lines = first.with_episodes(first.episodes.resized(len(rows)))
            lines.change(line_changes)
            groups.append((np.array(rows), lines))
        self._groups = groups

    def _value_per_line(self, name: str, values: Any) -> list[Any]:
        """Return the values as a list, or raise InputError unless each line has one."""
        listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
        if len(listed) != self.num_envs:
            raise InputError(f"{name}: give {self.num_envs} values, one for each line")
        return listed

    def _start(self, which: Array) -> None:
        """Start new episodes on the lines that `which` masks."""
        self._awaits_restart[which] = False
        self._steps[which] = 0
        for rows, lines in self._groups:
            if which[rows].any():
                generators = [self._generators[row] for row in rows] if self._generators else None
                lines.start(generators or self.np_random, which[rows])

    def _observations(self) -> Array:
        return self._gather(lambda lines: lines.sight.rows)

    def _gather(self, read: Callable[[Partnered], Array]) -> Array:
        """Read an array from each group, and join them with a row for each line."""
        return self._in_line_order(read(lines) for _, lines in self._groups)

    def _in_line_order(self, parts: Iterable[Array]) -> Array:
        """Join an array from each group, and put the rows in the order of the lines."""
        joined = np.concatenate(list(parts))
        if len(self._groups) == 1:
            return joined
        return joined[np.argsort(np.concatenate([rows for rows, _ in self._groups]))]

    def _info(self, elapsed: Array, illegal: Array, which: Array) -> dict[str, Any]:
        """Return Gymnasium's `info`, marked as valid for the lines that `which` masks."""
        info = {
            "action_mask": self.action_masks().astype(np.int8),
            "time": self._gather(lambda lines: lines.episodes.time),
            "elapsed": elapsed,
            "illegal_action": illegal,
        }
        return _with_masks(info, which)


def _with_masks(info: dict[str, Any], which: Array) -> dict[str, Any]:
    """Add Gymnasium's `_key` for each `key`, which tells which lines have a value for it."""
    return info | {f"_{key}": which.copy() for key in info}
