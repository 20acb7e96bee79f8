"""Short runs of many rules at once, within a budget."""

import math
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
from assembly_sim.sim.engines.budget import RULE_SECONDS, DecidedBy, seconds_for
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import (
    Sample,
    batch_size_for,
    controls_by_type,
    roll_out,
)
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.intervals import control_coefficients

TUNING_SEED = 0
"""Tuning ignores the run's seed, so every run on a line has the same baselines."""
WARMUP_LIVES = 0.5
"""The least warm-up, in the longest life. It is never cut short to save time, since a brief trial
favours a rule that puts its jobs off."""
FEWEST_WARMUP_CYCLES = 150
HORIZON_IN_WARMUPS = (3, 5)
"""The shortest and the longest horizon of a trial, as multiples of its warm-up."""
WANTED_TRIALS = 400
"""The horizon is shortened where the budget would not pay for this many trials."""
LEAST_SECONDS = 0.02
"""The least budget that any step of the tuning gets."""
TRIALS_PER_CONTROL = 4
"""The fewest trials for each control variate from which the coefficients are sure enough to use."""


class Outcomes(NamedTuple):
    """Outcomes hold what some trials earned, with a row for each trial."""

    profits: Array
    controls: Array
    """The control variates, as [trials, control variates]."""
    keys: Array
    """Trials with the same number met the same random numbers."""

    def followed_by(self, later: "Outcomes") -> "Outcomes":
        """Return these outcomes with the later ones appended."""
        return Outcomes(*map(np.concatenate, zip(self, later, strict=True)))


class Trials:
    """A Trials object runs short trials of rules on a line, and says how many a budget pays for.

    `seconds` is the whole budget, and `like` is a rule like those that will be tried. Trials that
    `span_lives` last long enough to judge maintenance. Others only let the buffers settle.
    """

    def __init__(
        self, line: LineArrays, like: Rule, seconds: float, threads: int, span_lives: bool = True
    ) -> None:
        """Choose the trials' warm-up and horizon, after two short runs that measure their cost."""
        self.line = line
        self.threads = threads
        self.budget = seconds
        self.keys_used = 0
        self.history: Outcomes | None = None

        places = float(line.buffers["places"].sum()) + 2 * line.parameters.backlog
        filling = min(2000, 3 * places)
        wearing = WARMUP_LIVES * life_in_cycles(line) if span_lives else 0
        cycles = max(FEWEST_WARMUP_CYCLES, wearing, filling)
        # Many trials hang on the workload, so two short ones count it in place of an estimate.
        self.warmup = 0.0
        self.horizon = whole_rounds(line, min(cycles, 2e4 / len(line.stations)) * cycle_time(line))
        self.workload = self.simulate([like] * 2, np.arange(2)).workload

        self.warmup = cycles * cycle_time(line)
        affordable_time = seconds / WANTED_TRIALS / seconds_for(line, self.workload, "prices")
        warmups = np.clip(affordable_time / self.warmup - 1, *HORIZON_IN_WARMUPS)
        self.horizon = whole_rounds(line, warmups * self.warmup)

    def count(self, share: float, like: Rule) -> float:
        """Return how many trials of such a rule this share of the budget pays for."""
        return max(share * self.budget, LEAST_SECONDS) / self._trial_seconds(like.decided_by)

    def run(self, rules: Sequence[Rule], group_size: int, are_alike: bool) -> Outcomes:
        """Run a trial of each rule. Each `group_size` rules in a row meet the same random numbers.

        Rules that `are_alike` share their prices, and all start as worn as the first leaves a line.
        Otherwise every group must list the same rules in the same order. The outcomes are also
        added to `history`, and later trials meet new random numbers.
        """
        keys = self.keys_used + np.arange(len(rules)) // group_size
        self.keys_used = keys[-1] + 1
        # Only rules of one kind can share a batch, so the trials are simulated kind by kind.
        kinds = [0 if are_alike else place % group_size for place in range(len(rules))]
        order = np.argsort(kinds, kind="stable")
        batch_size = batch_size_for(self.line)
        samples = []
        for _, alike in groupby(order, kinds.__getitem__):
            places = np.array(list(alike))
            for batch in np.array_split(places, math.ceil(len(places) / batch_size)):
                samples.append(self.simulate([rules[place] for place in batch], keys[batch]))
        sample = Sample.joined(samples)
        self.workload = sample.workload
        as_listed = np.argsort(order)
        outcomes = Outcomes(sample.profit[as_listed], self._controls(sample)[as_listed], keys)
        self.history = self.history.followed_by(outcomes) if self.history else outcomes
        return outcomes

    def subtract_controls(self, outcomes: Outcomes) -> Outcomes:
        """Return the outcomes with no control variates, and with their part taken off the profits.

        The coefficients are fitted to all trials so far, since a few cannot tell them. Until there
        are enough trials, the profits stay as they are.
        """
        profits = outcomes.profits
        past = self.history
        if past and len(past.profits) >= TRIALS_PER_CONTROL * past.controls.any(axis=0).sum():
            ridge_scales = np.resize(LEAST_CONTROL_VARIATION, past.controls.shape[1])
            coefficients = control_coefficients(past.profits, past.controls, ridge_scales)
            profits = profits - outcomes.controls @ coefficients
        return Outcomes(profits, outcomes.controls[:, :0], outcomes.keys)

    def _controls(self, sample: Sample) -> Array:
        """Return each trial's control variates by type of component, and its growth in backlog."""
        controls = controls_by_type(self.line, sample).reshape(len(sample.profit), -1)
        if self.line.parameters.backlog > 1:
            # Orders that still wait at the end are mostly not lost.
            ledger = sample.line
            queued = ledger["orders"] - ledger["lost_orders"] - ledger["launched"]
            controls = np.column_stack([controls, queued * ledger["orders"].any()])
        return controls

    def simulate(self, rules: Sequence[Rule], numbers: Array) -> Sample:
        """Simulate one batch of trials, each rule on the random numbers of its own number."""
        engine = FastEngine(self.line, len(rules), self.threads)
        keys = keys_for(TUNING_SEED, Use.TUNING, numbers)
        policy = RulePolicy(self.line, *rules)
        return roll_out(engine, policy, keys, self.warmup, self.horizon, "worn")

    def _trial_seconds(self, decided_by: DecidedBy) -> float:
        """Return about how long one trial takes, going by the workload of the latest ones."""
        per_time = seconds_for(self.line, self.workload, decided_by)
        return RULE_SECONDS + per_time * (self.warmup + self.horizon)
