"""The PettingZoo environment: both roles on one line, taking turns."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from pettingzoo import AECEnv

from assembly_sim.envs.episodes import Episodes, refuse_rendering
from assembly_sim.io.lines.line_file import LineSource
from assembly_sim.model.records import Array
from assembly_sim.policies.features.views import ROLES, Role


class BothRolesEnv(AECEnv):
    """A BothRolesEnv has an agent for each role on one line, and they take turns.

    Maintenance acts, reassignment sees that and acts, and both earn the profit that follows.
    """

    def __init__(
        self,
        line: LineSource = "gearmotor",
        *,
        horizon: float | None = None,
        engine: str = "fast",
        render_mode: None = None,
    ) -> None:
        refuse_rendering(render_mode)
        self.metadata = {"name": "assembly_sim_v1", "render_modes": [], "is_parallelizable": False}
        self.render_mode = None
        self._episodes = Episodes(line, 1, horizon, engine)
        self._generator, _ = np_random()
        self.possible_agents = list(ROLES)
        self.action_names = {role: self._episodes.action_names(role) for role in ROLES}
        self.observation_spaces, self.action_spaces = {}, {}
        for role in ROLES:
            rows, self.action_spaces[role] = self._episodes.spaces(role)
            mask = spaces.Box(0, 1, (len(self.action_names[role]),), np.int8)
            self.observation_spaces[role] = spaces.Dict(observation=rows, action_mask=mask)

    def observation_space(self, agent: Role) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: Role) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode. `options` changes the original line until a reset gives others."""
        if seed is not None:
            self._generator, _ = np_random(seed)
        if options is not None:  # PettingZoo's API test passes a dummy key, "options"
            self._episodes.change({key: options[key] for key in options if key != "options"})
        self._episodes.start(self._generator)
        self.agents = list(ROLES)
        self.agent_selection = "maintenance"
        self.rewards = dict.fromkeys(ROLES, 0.0)
        self._cumulative_rewards = dict.fromkeys(ROLES, 0.0)
        self.terminations = dict.fromkeys(ROLES, False)
        self.truncations = dict.fromkeys(ROLES, False)
        self.infos = {
            role: {"time": 0.0, "elapsed": 0.0, "illegal_action": False} for role in ROLES
        }

    def observe(self, agent: Role) -> dict[str, Array]:
        """Return the agent's observation and mask. The mask is all zeros out of its turn."""
        sight = self._episodes.look(agent)
        mask = sight.legal[0] & (agent == self.agent_selection)
        return {"observation": sight.rows[0], "action_mask": mask.astype(np.int8)}

    def step(self, action: Any) -> None:
        """Carry out the selected agent's action. Time passes only after reassignment's.

        An illegal action is replaced by the least that is allowed, and flagged in `infos`.
        """
        role: Any = self.agent_selection
        if self.truncations[role]:
            self._was_dead_step(action)
            return
        actions, illegal = self._episodes.made_legal(role, action, self._episodes.look(role))
        self.infos[role] = self.infos[role] | {"illegal_action": illegal.item()}
        self._cumulative_rewards[role] = 0.0
        if role == "maintenance":
            self._episodes.engine.maintain(actions)
            self._clear_rewards()
        else:
            self._advance(actions)
        self._accumulate_rewards()
        self.agent_selection = "reassignment" if role == "maintenance" else "maintenance"

    def _advance(self, plans: Array) -> None:
        """Run to the next decision under these plans, and record rewards, truncations and times."""
        outcome = self._episodes.advance(plans)
        times = {"time": self._episodes.time.item(), "elapsed": outcome.elapsed.item()}
        self.rewards = dict.fromkeys(ROLES, outcome.profit.item())
        self.truncations = dict.fromkeys(ROLES, outcome.truncated.item())
        self.infos = {role: self.infos[role] | times for role in ROLES}
