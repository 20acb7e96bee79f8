"""Training speed and profit for equal CPU time, beside Stable-Baselines3: docs/speed.md.

    pip install -e ".[benchmarks]"
    python benchmarks/peers.py [LINE ...]

All learn maintenance on one core, while the best tuned rule reassigns.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
import torch
from pages import hardware, publish, table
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

LINES = ("gearmotor", "two_shifts")
BUDGETS = (60,)
"""CPU seconds."""
Trained = Iterator[tuple[Policy, int]]
"""At each budget, the policy and the decisions that it has learned from."""


class Contest:
    """A line, its best rule, and each learner's way of training on it."""

    def __init__(self, name: str) -> None:
        self.spec = builtin_line(name)
        self.environment = "assembly_sim.envs:AssemblySim/Maintenance-v1"
        self.line = planned_arrays(self.spec)
        self.rule = RulePolicy(self.line, tune_rules(self.line, threads=2).best)

    def ours(self) -> Trained:
        """A run for each budget, since the schedules stretch to the length of a run."""
        for budget in BUDGETS:
            started, rough = time.process_time(), coarse(self.line)
            settings = train_settings("maintenance", overrides={"train.stop_early": False})
            trainer = Trainer(rough, settings, RulePolicy(rough, self.rule.rule))
            while (spent := time.process_time() - started) < budget:
                if trainer.step > 100:
                    trainer.steps = int(trainer.step * budget / spent) + 1
                trainer.take_step()
            ((role, role_network),) = trainer.policy.role_networks.items()
            view = view_for(role, self.line, settings, trainer.sizes.features, self.rule)
            yield (
                LearnedPolicy({role: replace(role_network, view=view)}, self.rule),
                trainer.decisions,
            )

    def theirs(self, learner: Any, act: Callable[[Array, Array], Array]) -> Trained:
        policy = FunctionPolicy(self.spec, self.line, {"maintenance": Batched(act)}, self.rule)
        for seconds in np.diff(BUDGETS, prepend=0):
            end = time.process_time() + seconds
            learner.learn(
                10**8, lambda *_, end=end: time.process_time() < end, reset_num_timesteps=False
            )
            yield policy, learner.num_timesteps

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

    def rows(self) -> Iterator[list[str]]:
        experiment = Experiment.set_up(self.spec, self.line, train_settings(), self.rule)

        def profits(policy: Policy) -> Array:
            return experiment.variance_reduced(experiment.test(policy), self.rule.rule).profit

        baselines = profits(self.rule)
        ways = {"assembly-sim": self.ours, "SB3 DQN": self.their_dqn, "MaskablePPO": self.their_ppo}
        for name, learn in ways.items():
            scored = [(gain_interval(profits(one), baselines), made) for one, made in learn()]
            cells = (f"{g['mean']:+.2%} ± {100 * (g['high'] - g['mean']):.2f}" for g, _ in scored)
            yield [name, *cells, f"{scored[-1][1] / BUDGETS[-1]:,.0f}"]


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:] or LINES:
        headings = [f"on {name}", "after 1 CPU minute", "decisions a second"]
        text = table(headings, Contest(name).rows())
        publish("speed.md", name, f"{text}\n\nHardware: {hardware()}.")
