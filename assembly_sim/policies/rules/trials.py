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
from assembly_sim.sim.engines.budget import RULE_SECONDS, DecidedBy, seconds_for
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
    """Runs trials of rules on a line, and says how many a share of the budget pays for.

    `seconds` is the whole budget, and `like` is a rule like those that will be tried.
    """

    def __init__(self, line: LineArrays, like: Rule, seconds: float, threads: int) -> None:
        self.line = line
        self.threads = threads
        self.budget = seconds
        self.keys_used = 0
        self.history: Outcomes | None = None

        places = float(line.buffers["places"].sum()) + 2 * line.parameters.backlog
        cycles = max(FEWEST_CYCLES, WARMUP_LIVES * life_in_cycles(line), min(2000, 3 * places))
        # Many trials hang on the workload, so two short ones count it in place of an estimate.
        self.warmup = 0.0
        self.horizon = whole_rounds(line, min(cycles, 2e4 / len(line.stations)) * cycle_time(line))
        self.workload = self._sample([like] * 2, np.arange(2)).workload

        self.warmup = cycles * cycle_time(line)
        length = seconds / WANTED_TRIALS / seconds_for(line, self.workload, "prices")
        warmups = np.clip(length / self.warmup - 1, *WARMUPS_A_HORIZON)
        self.horizon = whole_rounds(line, warmups * self.warmup)

    def count(self, share: float, like: Rule) -> float:
        """Return how many trials of such a rule this share of the budget pays for."""
        return max(share * self.budget, LEAST_SECONDS) / self._trial_seconds(like.decided_by)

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
        self.workload = sample.workload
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

    def _trial_seconds(self, decided_by: DecidedBy) -> float:
        """Return about how long one trial takes, going by the workload of the latest ones."""
        per_time = seconds_for(self.line, self.workload, decided_by)
        return RULE_SECONDS + per_time * (self.warmup + self.horizon)
