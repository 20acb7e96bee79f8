"""The learning signal: profit between decisions, scaled and discounted to suit the line."""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.rules.economics import money_scale
from assembly_sim.sim.engines.engine import Totals

RATE_MEMORY = 0.01
"""The weight of one step of the batch in the running profit rate."""


class Signal(NamedTuple):
    rewards: Array
    discounts: Array
    controls: Array


class Rewards:
    """With `shaping`, a reward is less the running profit rate times the time that has passed, and
    plus the change in the value of the work in process. Neither changes the best policy.

    Only open time counts, or every weekend would look like a loss.
    """

    def __init__(self, line: LineArrays, horizon: float, shaping: bool) -> None:
        self.horizon, self.shaping, self.scale = horizon, shaping, money_scale(line)
        self.running = {"profit": 0.0, "time": 0.0}
        """Each a running mean over steps."""

    def between(self, before: Totals, after: Totals) -> Signal:
        elapsed, rewards = after.open_time - before.open_time, after.profit - before.profit
        discounts = np.exp(-elapsed / self.horizon)
        if self.shaping:
            for name, gained in (("profit", rewards), ("time", elapsed)):
                self.running[name] += RATE_MEMORY * (float(gained.mean()) - self.running[name])
            rate = self.running["profit"] / self.running["time"] if self.running["time"] else 0.0
            rewards = rewards - rate * elapsed + discounts * after.stock - before.stock
        return Signal(rewards / self.scale, discounts, after.controls - before.controls)
