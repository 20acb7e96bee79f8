"""The parallel PettingZoo environment: a maintenance agent for each station."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from pettingzoo import ParallelEnv

from assembly_sim.envs.actions import BOUND, checked_actions
from assembly_sim.envs.episodes import refuse_rendering
from assembly_sim.envs.partnered import Partnered
from assembly_sim.io.lines.line_file import LineSource
from assembly_sim.model.records import Array


class StationsEnv(ParallelEnv):
    """All have the same spaces, padded with zeros, and earn the line's profit. A rule reassigns.

    Claims on crews are met in turn: repairs, then the most worn component, then in flow order.
    """

    def __init__(
        self, line: LineSource = "gearmotor", *, render_mode: None = None, **options: Any
    ) -> None:
        refuse_rendering(render_mode)
        self._lines = lines = Partnered("maintenance", 1, line=line, **options)
        self.metadata = {"name": "assembly_sim_stations_v1", "render_modes": []}
        self.render_mode, (self._generator, _) = None, np_random()
        arrays, view = lines.episodes.line, lines.episodes.views["maintenance"]
        self.possible_agents = [station.name for station in lines.episodes.spec.stations]
        count, width = len(arrays.components), len(view.features.names)
        owned = [
            np.flatnonzero(arrays.components["station"] == s) for s in range(len(arrays.stations))
        ]
        most = max(map(len, owned))
        # Each station's places in the whole line's row and choices. -1 is the padding.
        slots = np.array([np.pad(own, (0, most - len(own)), constant_values=-1) for own in owned])
        blocks = np.where(slots[..., None] < 0, -1, slots[..., None] * width + np.arange(width))
        context = np.tile(np.arange(count * width, view.width), (len(slots), 1))
        self._features = np.hstack([blocks.reshape(len(slots), -1), context])
        kinds = (np.where(slots < 0, -1, first + slots) for first in range(1, view.choices, count))
        self._choices = np.hstack([np.zeros((len(slots), 1), int), *kinds])
        names = np.array([*lines.action_names, "unused"], object)[self._choices]
        self.action_names = dict(zip(self.possible_agents, map(tuple, names), strict=True))
        self.state_space = lines.observation_space
        self.observation_spaces = {name: self._observation_space() for name in self.possible_agents}
        self.action_spaces = {
            name: spaces.Discrete(names.shape[1]) for name in self.possible_agents
        }

    def _observation_space(self) -> spaces.Dict:
        return spaces.Dict(
            observation=spaces.Box(-BOUND, BOUND, self._features.shape[1:], np.float32),
            action_mask=spaces.Box(0, 1, self._choices.shape[1:], np.int8),
        )

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """`options` changes the original line's figures, until a reset gives other options."""
        if seed is not None:
            self._generator, _ = np_random(seed)
        if options is not None:  # PettingZoo's API test passes a dummy key, "options"
            self._lines.change({key: options[key] for key in options if key != "options"})
        self._lines.start(self._generator)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos(0.0, set(), set())

    def step(self, actions: dict[str, Any]) -> tuple[Any, ...]:
        lines, began, masks = self._lines, self._lines.episodes.time.item(), self._masks()
        claims, illegal = {}, set()
        for s, name in enumerate(self.agents):
            (own,) = checked_actions(actions.get(name, 0), 1, masks.shape[1])
            if not masks[s, own]:
                illegal.add(name)
            elif own:
                claims[name] = int(self._choices[s, own])
        profit, served = 0.0, set()
        for name in self._in_turn(claims):
            if lines.episodes.time.item() == began and lines.sight.legal[0, claims[name]]:
                profit += lines.step(claims[name])[1].profit.item()
                served.add(name)
        if not served:
            profit += lines.step(0)[1].profit.item()
        time, agents = lines.episodes.time.item(), self.agents
        over = time >= lines.episodes.horizon
        self.agents = [] if over else agents
        shared = (dict.fromkeys(agents, value) for value in (profit, False, over))
        return (
            self._observations(),
            *shared,
            self._infos(time - began, illegal, claims.keys() - served),
        )

    def state(self) -> Array:
        """The whole line, as Maintenance-v1 shows it."""
        return self._lines.sight.rows[0].copy()

    def _in_turn(self, claims: dict[str, int]) -> list[str]:
        if len(claims) < 2:
            return list(claims)
        engine = self._lines.episodes.engine
        worn = engine.known().components["expected"][0] / engine.line.components["levels"]
        return sorted(claims, key=lambda name: -worn[(claims[name] - 1) % len(worn)])

    def _masks(self) -> Array:
        masks = np.append(self._lines.sight.legal[0], False)[self._choices]
        masks[:, 0] = True
        return masks

    def _observations(self) -> dict[str, dict[str, Array]]:
        rows = np.append(self._lines.sight.rows[0], np.float32(0))[self._features]
        own = zip(self.possible_agents, rows, self._masks().astype(np.int8), strict=True)
        return {name: {"observation": row, "action_mask": mask} for name, row, mask in own}

    def _infos(self, elapsed: float, illegal: set[str], refused: set[str]) -> dict[str, Any]:
        times = {"time": self._lines.episodes.time.item(), "elapsed": elapsed}
        return {
            name: times | {"illegal_action": name in illegal, "no_crew": name in refused}
            for name in self.possible_agents
        }
