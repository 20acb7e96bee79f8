"""Improve a rule by rollouts: try each legal action in many futures, and follow the rule after it.

python examples/rollouts.py
"""

import gymnasium
import numpy as np

import assembly_sim.envs  # noqa: F401

LOOK_AHEAD = 40
"""In the line's time unit."""


def rule(masks):
    """Run to failure: wait, unless a repair is due."""
    return masks.argmax(axis=-1)


def worth(environment, action, futures, seed):
    """The mean profit of the action and then the rule. One seed gives all actions one luck."""
    copies, _ = environment.unwrapped.fork(futures, seed)
    actions, profit, time = np.full(futures, action), np.zeros(futures), np.zeros(futures)
    while (running := time < LOOK_AHEAD).any():
        _, earned, _, _, info = copies.step(actions)
        profit, time = profit + running * earned, time + running * info["elapsed"]
        actions = rule(info["action_mask"])
    return (profit / time).mean()


def profit_rate(environment, futures):
    """Of one episode; under the rule alone if there are no `futures`."""
    _, info = environment.reset(seed=0)
    total, over, decisions = 0.0, False, 0
    while not over:
        legal, decisions = np.flatnonzero(info["action_mask"]), decisions + 1
        action = legal[0]
        if futures and len(legal) > 1:
            action = max(legal, key=lambda one: worth(environment, one, futures, decisions))
        _, profit, _, over, info = environment.step(action)
        total += profit
    return total / info["time"]


def main(horizon=1000, futures=256):
    environment = gymnasium.make("AssemblySim/Maintenance-v1", line="markov3", horizon=horizon)
    rates = profit_rate(environment, 0), profit_rate(environment, futures)
    print("The rule earns {:.3f}, and with rollouts {:.3f}".format(*rates))
    return rates


if __name__ == "__main__":
    main()
