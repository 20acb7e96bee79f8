"""Training speed and profit for equal CPU time, beside Stable-Baselines3: docs/speed.md.

    pip install -e ".[benchmarks]"
    python benchmarks/peers.py

All learn maintenance on gearmotor on one core, while the best tuned rule reassigns.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
import torch
from pages import hardware, publish, table
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecNormalize

from assembly_sim.engines.rollout import Policy
from assembly_sim.envs.functions import Batched, FunctionPolicy
from assembly_sim.envs.sb3 import SB3VecEnv
from assembly_sim.evaluation.bench import Bench
from assembly_sim.files.lines.line_file import builtin_line
from assembly_sim.intervals import gain_interval
from assembly_sim.line.records import Array
from assembly_sim.planning.plans import planned_arrays
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.tuning import tune_rules
from assembly_sim.training.loop import Trainer
from assembly_sim.training.settings import train_settings

ENVIRONMENT = "assembly_sim.envs:AssemblySim/Maintenance-v0"
BUDGETS = (60, 180)
"""CPU seconds."""
Trained = Iterator[tuple[Policy, int]]
"""At each budget, the policy and the decisions that it has learned from."""

spec = builtin_line("gearmotor")
line = planned_arrays(spec)
rule = RulePolicy(line, tune_rules(line, threads=2).best)


def ours() -> Trained:
    """A run for each budget, since the schedules stretch to the length of a run."""
    for budget in BUDGETS:
        trainer, started = Trainer(line, train_settings("maintenance"), rule), time.process_time()
        while (spent := time.process_time() - started) < budget:
            if trainer.step > 100:
                trainer.steps = int(trainer.step * budget / spent) + 1
            trainer.take_step()
        yield trainer.policy, trainer.decisions


def theirs(learner: Any, act: Callable[[Array, Array], Array]) -> Trained:
    for seconds in np.diff(BUDGETS, prepend=0):
        end = time.process_time() + seconds
        learner.learn(
            10**8, lambda *_, end=end: time.process_time() < end, reset_num_timesteps=False
        )
        yield FunctionPolicy(spec, line, {"maintenance": Batched(act)}, rule), learner.num_timesteps


def many_lines() -> VecNormalize:
    return VecNormalize(SB3VecEnv(gymnasium.make_vec(ENVIRONMENT, 64, line=spec)), norm_obs=False)


def their_dqn() -> Trained:
    learner = DQN(
        "MlpPolicy",
        many_lines(),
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

    return theirs(learner, act)


def their_ppo() -> Trained:
    learner = MaskablePPO(
        "MlpPolicy", many_lines(), n_steps=128, batch_size=1024, n_epochs=4, seed=0
    )
    return theirs(
        learner,
        lambda rows, masks: learner.predict(rows, action_masks=masks, deterministic=True)[0],
    )


def single_line_speed() -> float:
    """Decisions a CPU second of Stable-Baselines3's DQN, with its default settings."""
    learner = DQN("MlpPolicy", gymnasium.make(ENVIRONMENT, line=spec), seed=0).learn(500)
    started = time.process_time()
    learner.learn(10_000, reset_num_timesteps=False)
    return 10_000 / (time.process_time() - started)


def main() -> None:
    torch.set_num_threads(1)
    bench = Bench.set_up(spec, line, train_settings(), rule)
    yardstick, rows, speeds = bench.test(rule).profit, [], []
    for name, learn in (("assembly-sim", ours), ("SB3 DQN", their_dqn), ("MaskablePPO", their_ppo)):
        cells = []
        for policy, decisions in learn():
            gain = gain_interval(bench.test(policy).profit, yardstick)
            cells.append(
                "{:+.1f}% ± {:.1f}".format(100 * gain["mean"], 100 * (gain["high"] - gain["mean"]))
            )
            speed = decisions / BUDGETS[len(cells) - 1]
        speeds.append(speed)
        rows.append([name, *cells, f"{speed:,.0f}"])
    single = single_line_speed()
    headings = ["learner", "after 1 CPU minute", "after 3", "decisions a second"]
    text = (
        f"{table(headings, rows)}\n\nOn the single environment, with its default settings, "
        f"SB3's DQN makes {single:,.0f} decisions a second; assembly-sim makes "
        f"**{speeds[0] / single:.0f} times** as many.\n\nHardware: {hardware()}."
    )
    publish("speed.md", "peers", text)


if __name__ == "__main__":
    main()
