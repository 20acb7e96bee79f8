"""Check the gradients of each agent's real loss, on transitions from a short training."""

import numpy as np

from assembly_sim.agents.gradients import LayerCheck, check_gradients
from assembly_sim.model.parameters import LineArrays
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy, simple_rule
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.training.loop import Trainer
from assembly_sim.training.settings import GradcheckSettings, train_settings

TOLERANCE = 1e-4
"""The largest relative error with which a gradient passes the check."""
LINES = 8
"""The number of lines that the short training simulates side by side."""
STEPS = 400
"""Enough steps of training for the weights and transitions to be like real ones."""


def check_agents(line: LineArrays, asked: GradcheckSettings) -> dict[Role, dict[str, LayerCheck]]:
    """Train briefly, then compare autograd with central differences in each agent's layers."""
    overrides = {
        "agent": asked.agent.model_dump(),
        "learner": asked.learner.model_dump(),
        "seed": asked.seed,
        "learner.lines": LINES,
    }
    settings = train_settings(overrides=overrides)
    line = coarse(line)
    trainer = Trainer(line, settings, RulePolicy(line, simple_rule(line)))
    agents = trainer.agents
    while trainer.step < STEPS or not all(agent.has_experience for agent in agents.values()):
        trainer.take_step()
    generator = np.random.default_rng(settings.seed)
    return {
        role: check_gradients(agent.network, agent.exact_loss(), asked.entries, generator)
        for role, agent in agents.items()
    }
