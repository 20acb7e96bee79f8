"""Choose a run's class of agent, and try out a user's plug-in before any long work."""

import numpy as np
import torch

from assembly_sim.agents.agent import Agent
from assembly_sim.agents.dqn import DQN
from assembly_sim.agents.reinforce import Reinforce
from assembly_sim.agents.replay import Step
from assembly_sim.agents.shape import Shape
from assembly_sim.support.errors import InputError
from assembly_sim.support.plugins import plugin_class
from assembly_sim.training.settings import TrainSettings

ROWS = 3
"""The number of rows of noise on which a plug-in is tried."""


def agent_class_for(settings: TrainSettings) -> type[Agent]:
    """Return the plug-in's `Learner` class if there is one, and else the method's built-in class.

    Raise InputError if the plug-in's class does not derive from the built-in one.
    """
    built_in = DQN if settings.learner.method == "dqn" else Reinforce
    agent_class = plugin_class(settings.plugin, "Learner") or built_in
    if not (isinstance(agent_class, type) and issubclass(agent_class, built_in)):
        raise InputError(
            f"plugin: {settings.plugin}'s Learner must derive from "
            f"{built_in.__module__}.{built_in.__name__}"
        )
    return agent_class


def try_plugin(settings: TrainSettings, shape: Shape) -> None:
    """Make the plug-in's agent, and let it act and learn on noise. Raise InputError if it fails."""
    agent_class = agent_class_for(settings)
    network_class = plugin_class(settings.plugin, "Network")
    learner = settings.learner.model_copy(update={"replay_size": 100, "batch_size": 4})
    rows = np.random.default_rng(0).random((ROWS, shape.width), np.float32)
    legal = np.ones((ROWS, shape.actions), bool)
    ones = np.ones(ROWS, np.float32)
    never = np.zeros(ROWS, bool)
    controls = np.zeros((ROWS, shape.units, shape.control_count), np.float32)
    try:
        agent = agent_class(shape, learner, ROWS, 0, "cpu", network_class)
        scores, _ = agent.network(torch.from_numpy(rows))
        returned = getattr(scores, "shape", type(scores).__name__)
        if returned != legal.shape:
            raise ValueError(f"it returned {returned}")
        for _ in range(learner.n_steps + 3):
            actions = agent.act(rows, legal, 0.0)
            agent.remember(Step(rows, legal, actions, ones, ones / 2, controls, never, never))
        agent.learn(0.0)
    except Exception as error:  # the code is the user's, and may raise anything
        raise InputError(
            f"plugin: {settings.plugin} fails a trial "
            f"({type(error).__name__}: {str(error)[:200]}). "
            f"Network(shape) must take [{ROWS}, shape.width = {shape.width}] rows to [{ROWS}, "
            f"shape.actions = {shape.actions}] scores, and a Learner's loss must be one number"
        ) from None
