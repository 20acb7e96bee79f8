"""The learning signal: the profit between decisions, scaled and discounted to suit the line.

Decisions come at uneven times, so each has its own discount, exp(-open time / horizon). Shaping
subtracts the running profit rate times the time that has passed, and adds the discounted change in
the value of the work in process. Neither changes the best policy. Only open time counts, or every
weekend would look like a loss.
"""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.rules.economics import money_scale
from assembly_sim.sim.engines.engine import Totals

RATE_MEMORY = 0.01
"""The weight of one step of the batch in the running profit rate."""


class Signal(NamedTuple):
    """A Signal holds each line's reward, discount and control variates for one decision."""

    rewards: Array
    discounts: Array
    controls: Array


class Rewards:
    """Rewards turns the engine's totals into rewards, in units of about one service's cost.

    A reward is discounted to 1/e over `horizon` of open time. With `shaping` it is taken relative
    to the running profit rate, and includes the change in the value of the work in process.
    """

    def __init__(self, line: LineArrays, horizon: float, shaping: bool) -> None:
        self.horizon = horizon
        self.shaping = shaping
        self.scale = money_scale(line)
        self.step_means = {"profit": 0.0, "time": 0.0}
        """The moving averages of a step's profit and of its open time."""

    def between(self, before: Totals, after: Totals) -> Signal:
        """Return the signal for the step between two totals, and update the running profit rate."""
        elapsed = after.open_time - before.open_time
        rewards = after.profit - before.profit
        discounts = np.exp(-elapsed / self.horizon)
        if self.shaping:
            means = self.step_means
            for name, gained in (("profit", rewards), ("time", elapsed)):
                means[name] += RATE_MEMORY * (float(gained.mean()) - means[name])
            rate = means["profit"] / means["time"] if means["time"] else 0.0
            rewards = rewards - rate * elapsed + discounts * after.stock - before.stock
        return Signal(rewards / self.scale, discounts, after.controls - before.controls)
