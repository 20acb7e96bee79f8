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
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.features.views import View


def _station_indices(line: LineArrays, view: View) -> tuple[Array, Array]:
    """Return where each station's features and choices lie among those of the whole line.

    The arrays are [stations, features] and [stations, choices]. -1 is padding, and picks the
    filler that readers append to the whole line's row.
    """
    stations = len(line.stations)
    components = len(line.components)
    width = len(view.features.names)
    by_station = [np.flatnonzero(line.components["station"] == s) for s in range(stations)]
    most = max(map(len, by_station))
    slots = np.array([np.pad(row, (0, most - len(row)), constant_values=-1) for row in by_station])
    blocks = np.where(slots[..., None] < 0, -1, slots[..., None] * width + np.arange(width))
    line_features = np.tile(np.arange(components * width, view.width), (stations, 1))
    features = np.hstack([blocks.reshape(stations, -1), line_features])
    # Choice 0 is to wait. Then comes a block for each kind of job, with a choice per component.
    jobs = (np.where(slots < 0, -1, first + slots) for first in range(1, view.choices, components))
    return features, np.hstack([np.zeros((stations, 1), int), *jobs])


class StationsEnv(ParallelEnv):
    """A StationsEnv has a maintenance agent for each station, while a rule reassigns tasks.

    All agents have the same spaces, padded with zeros, and earn the line's profit. Claims on crews
    are met in turn: repairs, then the most worn component, then in flow order.
    """

    def __init__(
        self, line: LineSource = "gearmotor", *, render_mode: None = None, **options: Any
    ) -> None:
        refuse_rendering(render_mode)
        self._lines = lines = Partnered("maintenance", 1, line=line, **options)
        self.metadata = {"name": "assembly_sim_stations_v1", "render_modes": []}
        self.render_mode = None
        self._generator, _ = np_random()
        self.possible_agents = [station.name for station in lines.episodes.spec.stations]
        self._features, self._choices = _station_indices(
            lines.episodes.line, lines.episodes.views["maintenance"]
        )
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
        """Start an episode. `options` changes the original line until a reset gives others."""
        if seed is not None:
            self._generator, _ = np_random(seed)
        if options is not None:  # PettingZoo's API test passes a dummy key, "options"
            self._lines.change({key: options[key] for key in options if key != "options"})
        self._lines.start(self._generator)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos(0.0, set(), set())

    def step(self, actions: dict[str, Any]) -> tuple[Any, ...]:
        """Start the claimed jobs in turn while they stay legal and no time passes, or else wait."""
        lines = self._lines
        began = lines.episodes.time.item()
        masks = self._masks()
        claims = {}
        illegal = set()
        for s, name in enumerate(self.agents):
            (choice,) = checked_actions(actions.get(name, 0), 1, masks.shape[1])
            if not masks[s, choice]:
                illegal.add(name)
            elif choice:
                claims[name] = int(self._choices[s, choice])
        profit = 0.0
        served = set()
        for name in self._most_worn_first(claims):
            if lines.episodes.time.item() == began and lines.sight.legal[0, claims[name]]:
                profit += lines.step(claims[name])[1].profit.item()
                served.add(name)
        if not served:
            profit += lines.step(0)[1].profit.item()
        time = lines.episodes.time.item()
        agents = self.agents
        is_over = time >= lines.episodes.horizon
        self.agents = [] if is_over else agents
        return (
            self._observations(),
            dict.fromkeys(agents, profit),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, is_over),
            self._infos(time - began, illegal, claims.keys() - served),
        )

    def state(self) -> Array:
        """Return the observation of the whole line, as Maintenance-v1 shows it."""
        return self._lines.sight.rows[0].copy()

    def _most_worn_first(self, claims: dict[str, int]) -> list[str]:
        """Return the claiming agents, ordered by the wear of the component that each claims for."""
        if len(claims) < 2:
            return list(claims)
        engine = self._lines.episodes.engine
        worn = engine.known().components["expected"][0] / engine.line.components["levels"]
        return sorted(claims, key=lambda name: -worn[(claims[name] - 1) % len(worn)])

    def _masks(self) -> Array:
        """Return the legal choices as [stations, choices]. An agent may always wait."""
        masks = np.append(self._lines.sight.legal[0], False)[self._choices]
        masks[:, 0] = True
        return masks

    def _observations(self) -> dict[str, dict[str, Array]]:
        rows = np.append(self._lines.sight.rows[0], np.float32(0))[self._features]
        by_agent = zip(self.possible_agents, rows, self._masks().astype(np.int8), strict=True)
        return {name: {"observation": row, "action_mask": mask} for name, row, mask in by_agent}

    def _infos(self, elapsed: float, illegal: set[str], refused: set[str]) -> dict[str, Any]:
        """Return each agent's info. `refused` names those whose legal job did not get to start."""
        times = {"time": self._lines.episodes.time.item(), "elapsed": elapsed}
        return {
            name: times | {"illegal_action": name in illegal, "no_crew": name in refused}
            for name in self.possible_agents
        }
