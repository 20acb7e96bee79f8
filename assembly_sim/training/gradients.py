"""The gradient check of each agent's real loss, on transitions from a short training."""

import numpy as np

from assembly_sim.agents.gradients import LayerCheck, check_gradients
from assembly_sim.model.parameters import LineArrays
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy, simple_rule
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.training.loop import Trainer
from assembly_sim.training.settings import GradcheckSettings, train_settings

TOLERANCE = 1e-4
LINES, STEPS = 8, 400
"""Enough training for weights and transitions to be like real ones."""


def check_agents(line: LineArrays, asked: GradcheckSettings) -> dict[Role, dict[str, LayerCheck]]:
    given = {"agent": asked.agent.model_dump(), "learner": asked.learner.model_dump()}
    settings = train_settings(overrides=given | {"seed": asked.seed, "learner.lines": LINES})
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
