"""The learner of a run, and the trial of a user's own parts before any long work."""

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


def learner_of(settings: TrainSettings) -> type[Agent]:
    usual = DQN if settings.learner.method == "dqn" else Reinforce
    kind = plugin_class(settings.plugin, "Learner") or usual
    if not (isinstance(kind, type) and issubclass(kind, usual)):
        raise InputError(
            f"plugin: {settings.plugin}'s Learner must derive from "
            f"{usual.__module__}.{usual.__name__}"
        )
    return kind


def try_plugin(settings: TrainSettings, shape: Shape) -> None:
    """Makes an agent, and lets it act and learn on noise. Raises InputError if that fails."""
    kind, network = learner_of(settings), plugin_class(settings.plugin, "Network")
    learner = settings.learner.model_copy(update={"replay_size": 100, "batch_size": 4})
    rows = np.random.default_rng(0).random((ROWS, shape.width), np.float32)
    legal, ones, never = (
        np.ones((ROWS, shape.actions), bool),
        np.ones(ROWS, np.float32),
        np.zeros(ROWS, bool),
    )
    controls = np.zeros((ROWS, shape.units, shape.control_count), np.float32)
    try:
        agent = kind(shape, learner, ROWS, 0, "cpu", network)
        scores, _ = agent.network(torch.from_numpy(rows))
        if (found := getattr(scores, "shape", type(scores).__name__)) != legal.shape:
            raise ValueError(f"it returned {found}")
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
