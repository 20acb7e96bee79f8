"""The learning signal: profit between decisions, scaled and discounted to suit the line."""

from typing import NamedTuple

import numpy as np

from assembly_sim.engines.engine import Totals
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table

RATE_MEMORY = 0.01
"""The weight of one step of the batch in the running profit rate."""


class Signal(NamedTuple):
    rewards: Table
    discounts: Table
    luck: Table


def money_scale(line: LineArrays) -> float:
    """About what a service costs, lost production included, and at least a few parts."""
    stations, figures = line.stations[line.stations["wears"]], line.figures
    jobs = np.where(stations["service"]["offered"], stations["service"], stations["repair"])
    costs = jobs["cost"] + figures.value * jobs["time"]["mean"] / figures.cycle
    return float(max(costs.mean() if len(costs) else 0, 3 * figures.value)) or 1.0


class Rewards:
    """With `shaping`, a reward is less the running profit rate times the time that has passed, and
    plus the change in the value of the work in process. Neither changes the best policy.
    """

    def __init__(self, line: LineArrays, horizon: float, shaping: bool) -> None:
        self.horizon, self.shaping, self.scale = horizon, shaping, money_scale(line)
        self.running = [0.0, 0.0]
        """Profit and time, each a running mean over steps."""

    def between(self, before: Totals, after: Totals) -> Signal:
        elapsed, rewards = after.time - before.time, after.profit - before.profit
        discounts = np.exp(-elapsed / self.horizon)
        if self.shaping:
            for place, gained in enumerate((rewards, elapsed)):
                self.running[place] += RATE_MEMORY * (float(gained.mean()) - self.running[place])
            rate = self.running[0] / self.running[1] if self.running[1] else 0.0
            rewards = rewards - rate * elapsed + discounts * after.stock - before.stock
        return Signal(rewards / self.scale, discounts, after.luck - before.luck)
