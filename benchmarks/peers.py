"""Profit for equal CPU time, beside Stable-Baselines3: docs/results.md.

All learn maintenance on one core, while the best tuned rule reassigns.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from measuring import Measurement, kept
from pages import percent, table
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecNormalize

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.envs.functions import Batched, FunctionPolicy
from assembly_sim.envs.sb3 import SB3VecEnv
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.io.lines.line_file import builtin_line
from assembly_sim.model.records import Array
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.support.intervals import gain_interval
from assembly_sim.training.loop import Trainer
from assembly_sim.training.roles import LearnedPolicy, view_for
from assembly_sim.training.settings import train_settings

LINE, CPU_SECONDS = "gearmotor", 60
Trained = tuple[Policy, int]
"""A policy, and the decisions that it has learned from."""


class Contest:
    """A line, its best rule, and each learner's way of training on it."""

    def __init__(self, name: str) -> None:
        self.spec = builtin_line(name)
        self.environment = "assembly_sim.envs:AssemblySim/Maintenance-v1"
        self.line = planned_arrays(self.spec)
        self.rule = RulePolicy(self.line, tune_rules(self.line, threads=1).best)

    def ours(self) -> Trained:
        """Train with schedules that stretch to the steps which fit into the time."""
        started, rough = time.process_time(), coarse(self.line)
        settings = train_settings("maintenance", overrides={"train.stop_early": False})
        trainer = Trainer(rough, settings, RulePolicy(rough, self.rule.rule))
        while (spent := time.process_time() - started) < CPU_SECONDS:
            if trainer.step > 100:
                trainer.steps = int(trainer.step * CPU_SECONDS / spent) + 1
            trainer.take_step()
        ((role, role_network),) = trainer.policy.role_networks.items()
        view = view_for(role, self.line, settings, trainer.sizes.features, self.rule)
        policy = LearnedPolicy({role: replace(role_network, view=view)}, self.rule)
        return policy, trainer.decisions

    def theirs(self, learner: Any, act: Callable[[Array, Array], Array]) -> Trained:
        end = time.process_time() + CPU_SECONDS
        learner.learn(10**8, lambda *_: time.process_time() < end)
        policy = FunctionPolicy(self.spec, self.line, {"maintenance": Batched(act)}, self.rule)
        return policy, learner.num_timesteps

    def many_lines(self) -> VecNormalize:
        lines = gymnasium.make_vec(self.environment, 64, line=self.spec)
        return VecNormalize(SB3VecEnv(lines), norm_obs=False)

    def their_dqn(self) -> Trained:
        learner = DQN(
            "MlpPolicy",
            self.many_lines(),
            learning_rate=5e-4,
            buffer_size=250_000,
            batch_size=256,
            exploration_fraction=0.003,  # 300,000 decisions
            exploration_final_eps=0.01,
            seed=0,
        )

        def act(observations: Array, masks: Array) -> Array:
            with torch.no_grad():
                values = learner.q_net(torch.as_tensor(observations)).numpy()
            return np.where(masks, values, -np.inf).argmax(axis=1)

        return self.theirs(learner, act)

    def their_ppo(self) -> Trained:
        learner = MaskablePPO(
            "MlpPolicy", self.many_lines(), n_steps=128, batch_size=1024, n_epochs=4, seed=0
        )
        return self.theirs(
            learner,
            lambda rows, masks: learner.predict(rows, action_masks=masks, deterministic=True)[0],
        )

    def gain_over_rule(self, policy: Policy) -> str:
        experiment = Experiment.set_up(self.spec, self.line, train_settings(), self.rule)
        profits, rule_profits = (
            experiment.variance_reduced(experiment.test(one), self.rule.rule).profit
            for one in (policy, self.rule)
        )
        return percent(gain_interval(profits, rule_profits))


LEARNERS = {
    "assembly-sim": Contest.ours,
    "SB3 DQN": Contest.their_dqn,
    "MaskablePPO": Contest.their_ppo,
}


@kept
def row_of(learner: str) -> list[str]:
    torch.set_num_threads(1)
    contest = Contest(LINE)
    policy, decisions = LEARNERS[learner](contest)
    return [learner, contest.gain_over_rule(policy), f"{decisions / CPU_SECONDS:,.0f}"]


def measurements() -> list[Measurement]:
    return [partial(row_of, learner) for learner in LEARNERS]


def figures() -> dict[str, str]:
    headings = ["learner", "gain after one CPU minute, %", "decisions a second"]
    return {"peers": table(headings, map(row_of, LEARNERS))}
