"""Short runs of many rules at once, within a budget."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import cycle_time, life_in_cycles, whole_rounds
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.dynamics.control_variates import LEAST_CONTROL_VARIATION
from assembly_sim.sim.core.dynamics.state import state_bytes
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import BATCH, BATCH_BYTES, Sample, controls_by_type, roll_out
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.intervals import control_coefficients

TUNING_SEED = 0
"""Tuning ignores the run's seed, so every run on a line has the same yardstick."""
WARMUP_LIVES, FEWEST_CYCLES = 0.5, 150
"""A warm-up is never cut short, since a brief trial favours a rule that puts its jobs off."""
WARMUPS_A_HORIZON, WANTED_TRIALS = (3, 5), 400
"""The horizon is the shorter where the budget would not pay for so many trials."""
LEAST_SECONDS = 0.02
TRIALS_PER_CONTROL = 4
"""With fewer for each kind of luck, what it is worth is not known well enough to use."""
OPERATION_SECONDS, STOP_SECONDS, RULE_SECONDS = 9e-8, 4e-7, 2e-4
"""About what an operation takes, a short stop or an order, and setting a rule up. A budget is
counted in these and not by the clock, so that every machine finds the same rule."""
KNOWING_SECONDS, BELIEF_SECONDS, PRICING_SECONDS = 5e-8, 1.4e-7, 1e-7
"""In a decision: for each machine and component, each hidden level, and each priced component."""


class Outcomes(NamedTuple):
    """Of a number of trials."""

    profits: Array
    controls: Array
    """[trials, kinds of luck]"""
    keys: Array
    """Trials with the same number met the same random numbers."""

    def then(self, later: "Outcomes") -> "Outcomes":
        return Outcomes(*map(np.concatenate, zip(self, later, strict=True)))


class Trials:
    """`seconds` is the whole budget, and `like` a rule like those that will be tried.

    `each` is the seconds that a trial has lately taken, by whether its rule had prices.
    """

    def __init__(self, line: LineArrays, like: Rule, seconds: float, threads: int) -> None:
        self.line, self.threads, self.keys_used = line, threads, 0
        self.history: Outcomes | None = None
        places = float(line.buffers["places"].sum()) + 2 * line.parameters.backlog
        cycles = max(FEWEST_CYCLES, WARMUP_LIVES * life_in_cycles(line), min(2000, 3 * places))
        self.budget, self.warmup = seconds, 0.0
        self.horizon = whole_rounds(line, min(cycles, 2e4 / len(line.stations)) * cycle_time(line))
        first = self._sample([like] * 2, np.arange(2))
        affordable = seconds / WANTED_TRIALS / seconds_of(line, first, True) * self.horizon
        self.warmup = cycles * cycle_time(line)
        warmups = np.clip(affordable / self.warmup - 1, *WARMUPS_A_HORIZON)
        self.horizon = whole_rounds(line, warmups * self.warmup)
        self._note(first)

    def count(self, share: float, like: Rule) -> float:
        """The trials of such a rule that this share of the budget pays for."""
        return max(share * self.budget, LEAST_SECONDS) / self.each[bool(like.prices)]

    def run(self, rules: Sequence[Rule], together: int, are_alike: bool) -> Outcomes:
        """A trial of each. So many neighbours in the list meet the same random numbers.

        Rules that `are_alike` share their prices, and all start as worn as the first leaves a line.
        """
        numbers = self.keys_used + np.arange(len(rules)) // together
        self.keys_used = numbers[-1] + 1
        kinds = [0 if are_alike else place % together for place in range(len(rules))]
        order, samples = np.argsort(kinds, kind="stable"), []
        size = int(np.clip(BATCH_BYTES // state_bytes(self.line), 2, BATCH))
        for _, alike in groupby(order, kinds.__getitem__):
            places = np.array(list(alike))
            for batch in np.array_split(places, -(-len(places) // size)):
                samples.append(self._sample([rules[place] for place in batch], numbers[batch]))
        sample, back = Sample.joined(samples), np.argsort(order)
        self._note(sample)
        controls = controls_by_type(self.line, sample).reshape(len(rules), -1)
        if (
            self.line.parameters.backlog > 1
        ):  # orders that still wait at the end are mostly not lost
            queued = sample.line["orders"] - sample.line["lost_orders"] - sample.line["launched"]
            controls = np.column_stack([controls, queued * sample.line["orders"].any()])
        new = Outcomes(sample.profit[back], controls[back], numbers)
        self.history = self.history.then(new) if self.history else new
        return new

    def subtract_controls(self, outcomes: Outcomes) -> Outcomes:
        """At what luck has been worth in all trials so far, since a few cannot tell that."""
        profits, past = outcomes.profits, self.history
        if past and len(past.profits) >= TRIALS_PER_CONTROL * past.controls.any(axis=0).sum():
            least = np.resize(LEAST_CONTROL_VARIATION, past.controls.shape[1])
            profits = profits - outcomes.controls @ control_coefficients(
                past.profits, past.controls, least
            )
        return Outcomes(profits, outcomes.controls[:, :0], outcomes.keys)

    def _sample(self, rules: Sequence[Rule], numbers: Array) -> Sample:
        engine = FastEngine(self.line, len(rules), self.threads)
        keys = keys_for(TUNING_SEED, Use.TUNING, numbers)
        policy = RulePolicy(self.line, *rules)
        return roll_out(engine, policy, keys, self.warmup, self.horizon, "worn")

    def _note(self, sample: Sample) -> None:
        longer = (self.warmup + self.horizon) / sample.horizon
        self.each = {
            has: RULE_SECONDS + longer * seconds_of(self.line, sample, has) for has in (False, True)
        }


def seconds_of(line: LineArrays, sample: Sample, has_prices: bool) -> float:
    """About how long the horizon of one replication took to simulate."""
    components, machines, ledger = line.components, sample.machines, sample.line
    deciding = KNOWING_SECONDS * (len(line.machines) + len(components))
    deciding += BELIEF_SECONDS * components["levels"][components["hidden"]].sum()
    deciding += PRICING_SECONDS * len(components) * has_prices
    total = OPERATION_SECONDS * machines["operations"].sum() + deciding * ledger["decisions"].sum()
    total += STOP_SECONDS * (1 + machines["stops"].sum() + ledger["orders"].sum())
    return float(total / len(ledger))
