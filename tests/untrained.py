"""A policy file's content without the cost of training."""

import torch

from assembly_sim.agents.networks import make_network
from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import Baselines
from assembly_sim.training.roles import shape_of, view_for
from assembly_sim.training.settings import train_settings
from assembly_sim.training.sizing import learning_roles, sizes_for
from assembly_sim.training.trained import Trained


def untrained(spec, agent="both", learner="dqn", partner=None, **overrides):
    """Random networks: they take more kinds of action than trained ones."""
    line, settings, weights = planned_arrays(spec), train_settings(agent, learner, overrides), {}
    features = sizes_for(line, settings).features
    for role in learning_roles(line, settings):
        shape = shape_of(view_for(role, line, settings, features, RulePolicy(line, Rule())), line)
        generator = torch.Generator().manual_seed(3)
        weights[role] = make_network(shape, settings.learner.network, generator).state_dict()
    rule = partner or Rule()
    return Trained(
        spec, line.plans, settings, Baselines({rule.name: rule}, rule), weights, features
    )
