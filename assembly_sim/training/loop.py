"""The training loop, which simulates many copies of a line side by side.

A step makes one decision on every copy, first for maintenance and then for reassignment. Both
agents remember the same reward, and every few steps each learns from its own experience. An episode
starts worn and is cut off after a set length. The policy that is scored is a moving average of the
agents' weights.
"""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from assembly_sim.agents.agent import Agent, Weights
from assembly_sim.agents.replay import Step
from assembly_sim.agents.targets import soft_update
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.core.dynamics.snapshots import by_name, from_names
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.sim.engines.worn_start import WornStart
from assembly_sim.support.plugins import plugin_class
from assembly_sim.training.plugin_parts import agent_class_for
from assembly_sim.training.rewards import Rewards
from assembly_sim.training.roles import LearnedPolicy, RoleNetwork, shape_of, view_for
from assembly_sim.training.settings import Learner, TrainSettings
from assembly_sim.training.sizing import Sizes, learning_roles, sizes_for

AVERAGED_SHARE = 0.025
"""The share of training over which the weights are averaged. An average has little of the noise of
a high learning rate, so it shows early what the agents would earn if training ended."""


class Trainer:
    """A Trainer holds the agents and the simulated lines, and trains them one step at a time.

    `partner`, a rule, gives the advice and plays any role that does not learn.
    """

    def __init__(
        self,
        line: LineArrays,
        settings: TrainSettings,
        partner: RulePolicy,
        device: str = "cpu",
        sizes: Sizes | None = None,
    ) -> None:
        """Make an agent for each role that learns, and start an episode on each line."""
        self.sizes = sizes = sizes or sizes_for(line, settings)
        learner = settings.learner
        if sizes.section_decisions:
            learner = _for_fine_tuning(learner)
        self.seed = settings.seed
        self.learner = learner
        self.partner = partner
        self.lines = sizes.lines
        self.steps = sizes.steps
        """The step at which training ends. An early stop brings it forward."""
        self.step = 0

        self.views = {
            role: view_for(role, line, settings, sizes.features, partner)
            for role in learning_roles(line, settings, sizes.switch_steps > 0)
        }
        agent_class = agent_class_for(settings)
        network_class = plugin_class(settings.plugin, "Network")
        seeds = keys_for(self.seed, Use.LEARNER, range(len(self.views))).tolist()
        # If reassignment put its changes off too, maintenance would learn to expect no cover.
        learners = {
            "maintenance": learner,
            "reassignment": learner.model_copy(update={"dawdlers": 0}),
        }
        self.agents: dict[Role, Agent] = {}
        for (role, view), seed in zip(self.views.items(), seeds, strict=True):
            self.agents[role] = agent_class(
                shape_of(view, line), learners[role], self.lines, seed, device, network_class
            )
        self.averages = {role: copy.deepcopy(agent.network) for role, agent in self.agents.items()}

        # A plug-in may draw from PyTorch's global generator, in an order that threads would upset.
        is_parallel = len(self.agents) == 2 and settings.threads > 1 and not settings.plugin
        self.update_thread = ThreadPoolExecutor(1) if is_parallel else None
        self.rewards = Rewards(line, sizes.discount_time, learner.shaping)
        self.first_components = line.stations["first_component"]
        self.episode_time = sizes.episode_time
        self.episodes = self.lines
        """The number of episodes started so far. An episode's number picks its random streams."""
        self.engine = make_engine(settings.engine, line, self.lines, settings.threads)
        self.starter = WornStart(self.engine, partner.wear_limits(line), sizes.any_date)
        self.starter.start(keys_for(self.seed, Use.TRAINING, range(self.lines)))
        self.totals = self.engine.totals()
        # The first episodes differ in length, so that the lines do not all start anew together.
        self.ends = self.totals.time + self.episode_time * np.linspace(1, 0.1, self.lines)

    @property
    def decisions(self) -> int:
        """Return the number of decisions made so far, on all the lines together."""
        return self.step * self.lines

    @property
    def policy(self) -> LearnedPolicy:
        """Return the policy of the averaged networks, with the first of the learner's `margins`.

        A margin is the lead in Q-value that an action needs over the one that the rule advises.
        """
        role_networks = {
            role: RoleNetwork(
                self.views[role], agent.shape, self.averages[role], self.learner.margins[0]
            )
            for role, agent in self.agents.items()
        }
        return LearnedPolicy(role_networks, self.partner)

    def begin_with(self, weights: dict[Role, Weights]) -> None:
        """Load another run's weights into the agents that they are for, and their averages."""
        for role in weights.keys() & self.agents.keys():
            self.agents[role].begin_with(weights[role])
            self.averages[role].load_state_dict(weights[role])

    @property
    def progress(self) -> float:
        """Return the share of training that is done."""
        return self.step / self.steps

    def stop(self) -> None:
        """End training at the current step."""
        self.steps = self.step

    def update_agents(self, progress: float) -> None:
        """Let each agent learn from one batch. They share nothing, so threads change no bit."""
        agents = list(self.agents.values())
        if self.update_thread is None:
            for agent in agents:
                agent.learn(progress)
            return
        second_update = self.update_thread.submit(agents[1].learn, progress)
        try:
            agents[0].learn(progress)
        finally:
            second_update.result()

    def update_averages(self) -> None:
        """Move each averaged network a little towards its agent's latest weights."""
        rate = min(1.0, self.learner.update_every / (AVERAGED_SHARE * self.sizes.steps))
        for role, agent in self.agents.items():
            average = self.averages[role].state_dict()
            latest = agent.network.state_dict()
            soft_update(average.values(), latest.values(), rate)

    def take_step(self) -> None:
        """Make one decision on every line, learn if that is due, and restart finished episodes."""
        engine = self.engine
        progress = self.progress
        is_last = self.at_episode_end()
        experience: dict[Role, tuple[Array, Array, Array]] = {}

        def decide(role: Role, by_rule: Callable[[Engine], Array]) -> Array:
            """Return the role's actions: its agent's, which are noted, or else the rule's."""
            if role not in self.agents:
                return by_rule(engine)
            sight = self.views[role].look(engine)
            choices = self.agents[role].act(sight.rows, sight.legal, progress)
            experience[role] = sight.rows, sight.legal, choices
            return sight.actions(choices)

        engine.maintain(decide("maintenance", self.partner.jobs))
        engine.advance(decide("reassignment", self.partner.plans))
        totals_before = self.totals
        self.totals = engine.totals()
        rewards, discounts, controls = self.rewards.between(totals_before, self.totals)
        explored = np.any([agent.explored for agent in self.agents.values()], axis=0)
        self.step += 1
        for role, agent in self.agents.items():
            if self.views[role].features.by_component:
                unit_controls = controls
            else:
                unit_controls = np.add.reduceat(controls, self.first_components, axis=1)
            agent.remember(
                Step(*experience[role], rewards, discounts, unit_controls, is_last, explored)
            )
            agent.imitation = self.learner.imitation.at(progress)
        if self.step % self.learner.update_every == 0:
            self.update_agents(progress)
            self.update_averages()
        if is_last.any():
            self.restart(is_last)

    def at_episode_end(self) -> Array:
        """Return, for each line, whether the coming decision is the last of its episode.

        An episode is always cut off, since a line never ends by itself.
        """
        if self.learner.episode_decisions:
            return np.full(self.lines, (self.step + 1) % self.learner.episode_decisions == 0)
        return self.totals.time >= self.ends

    def restart(self, which: Array) -> None:
        """Start a new episode on each line that the mask `which` marks."""
        keys = np.zeros(self.lines, np.uint64)
        first_episode = self.episodes
        self.episodes += int(which.sum())
        keys[which] = keys_for(self.seed, Use.TRAINING, range(first_episode, self.episodes))
        self.starter.start(keys, which)
        self.totals = self.engine.totals()
        self.ends[which] = self.totals.time[which] + self.episode_time

    def state_dict(self) -> dict[str, Any]:
        """Return all that is needed to go on training exactly as if there had been no stop."""
        lines = by_name(self.engine.snapshot())
        return {
            "sizes": self.sizes.model_dump(),
            "step": self.step,
            "steps": self.steps,
            "episodes": self.episodes,
            "ends": torch.from_numpy(self.ends),
            "running": self.rewards.step_means,
            "lines": {name: torch.from_numpy(array.copy()) for name, array in lines.items()},
            "agents": {role: agent.state_dict() for role, agent in self.agents.items()},
            "averages": {role: network.state_dict() for role, network in self.averages.items()},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the agents, the lines and the counters from what `state_dict` returned."""
        self.step, self.steps = state["step"], state["steps"]
        self.episodes = state["episodes"]
        self.ends = state["ends"].numpy()
        self.rewards.step_means = dict(state["running"])
        lines = {name: tensor.numpy() for name, tensor in state["lines"].items()}
        self.engine.restore(from_names(self.engine.line, lines))
        self.totals = self.engine.totals()
        for role, agent in self.agents.items():
            agent.load_state_dict(state["agents"][role])
            self.averages[role].load_state_dict(state["averages"][role])


def is_spread_step(step: int, steps: int, times: int) -> bool:
    """Return whether `step` is one of `times` that are evenly spread over so many `steps`."""
    return step * times // steps > max(0, step - 1) * times // steps


def _for_fine_tuning(learner: Learner) -> Learner:
    """Return the settings for agents that have learned already: small steps, little exploring."""
    changes = {
        "lr": 0.375 * learner.lr,
        "batch_size": max(2, round(0.75 * learner.batch_size)),
        "epsilon": learner.epsilon.model_copy(update={"start": learner.epsilon.end}),
        "imitation": learner.imitation.model_copy(update={"start": learner.imitation.end}),
        "dawdlers": 0,
        "centre_slowly": True,  # with so many units, the quicker centring makes the policy swing
    }
    return learner.model_copy(update=changes)
