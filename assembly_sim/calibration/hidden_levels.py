"""Maximum likelihood for wear levels behind noisy readings: a continuous-time hidden Markov model.

A reading is scaled so that the limit is 1. At level k of L it is `new + (1 - new) * k / L`, plus a
normal error. Level L is failure, which a unit has reached if its last reading is at the limit.

The fit is by expectation-maximisation (Baum et al., 1970). A forward-backward pass gives the chance
of each level at each reading. The expected time at each level and the steps out of it come from one
matrix exponential for each gap between readings (Van Loan, 1978). The rounds stop once the
likelihood hardly rises.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import expm

from assembly_sim.calibration.logs.readings import Series
from assembly_sim.model.records import Array

MOST_GAPS = 16
"""The number of different times between readings that are told apart. More are grouped."""
MOST_ROUNDS = 60
LEAST_GAIN = 2e-5
"""The gain in log-likelihood per reading below which a round is the last."""
PRIOR_STEPS = 0.5
"""The steps that each level is taken to have shown, at the mean rate, so none lasts for ever."""


class Levels(NamedTuple):
    """Levels holds a fitted model of hidden wear, on the scale on which the limit reads 1."""

    stays: Array
    """The mean time at each level."""
    new: float
    """The reading of a new unit."""
    noise: float
    """The standard deviation of a reading, on the scale of the readings."""
    log_likelihood: float

    @property
    def step(self) -> float:
        """The rise in the reading from one level to the next."""
        return (1 - self.new) / len(self.stays)


class Paths:
    """Paths holds every unit's readings as [readings, units] arrays, and fits levels to them."""

    def __init__(self, units: Sequence[Series]) -> None:
        """Pad the readings into arrays, and put the times between them into `MOST_GAPS` groups.

        A unit counts as failed if its last reading is at the limit, which is 1.
        """
        shape = max(len(unit.times) for unit in units), len(units)
        self.values = np.zeros(shape)
        self.is_read = np.zeros(shape, bool)
        self.failed = np.zeros(shape, bool)
        gaps = np.zeros(shape)
        for column, (times, values) in enumerate(units):
            cells = slice(len(times)), column
            self.values[cells] = values
            self.is_read[cells] = True
            self.failed[len(times) - 1, column] = values[-1] >= 1 - 1e-9
            gaps[cells] = np.diff(times, prepend=0)
        distinct, groups = np.unique(gaps.astype(np.float32), return_inverse=True)
        if len(distinct) > MOST_GAPS:
            edges = np.geomspace(gaps[gaps > 0].min(), gaps.max() * 1.001, MOST_GAPS)
            groups = np.unique(np.searchsorted(edges, gaps, "right"), return_inverse=True)[1]
        self.gap_groups = groups.reshape(shape)
        self.gaps = np.bincount(groups.ravel(), gaps.ravel()) / np.bincount(groups.ravel())
        progress = sum(min(1.0, unit.values[-1]) for unit in units)
        self.life_guess = gaps.sum() / max(progress, 0.05 * len(units))

    def fit(self, count: int, noise: float) -> Levels:
        """Fit a model with `count` levels, starting from a guess of the `noise`."""
        stays = np.full(count, self.life_guess / count)
        levels = Levels(stays, 0.0, max(noise, 0.4 / count), -np.inf)
        for _ in range(MOST_ROUNDS):
            before = levels.log_likelihood
            levels = self._improved(levels)
            if levels.log_likelihood - before < LEAST_GAIN * self.is_read.sum():
                break
        return levels

    def _improved(self, levels: Levels) -> Levels:
        """Do one round of expectation-maximisation. The result has the likelihood of `levels`."""
        count = len(levels.stays)
        rates = 1 / levels.stays
        generator = np.diag(np.append(-rates, 0)) + np.diag(rates, 1)
        transitions = expm(generator * self.gaps[:, None, None]).clip(1e-200)
        worn_shares = np.arange(count + 1) / count
        readings = np.repeat(self.values[..., None], count + 1, axis=2)
        readings[..., -1] = readings[..., -1].clip(max=1)  # a failed unit may read past the limit
        errors = (readings - levels.new - (1 - levels.new) * worn_shares) / levels.noise
        density = (np.exp(-(errors**2) / 2) + 1e-9) / levels.noise
        density[self.failed] = np.eye(count + 1)[-1]
        density[~self.is_read] = 1
        chances, pairs, log_likelihood = self._forward_backward(transitions, density)

        time_spent = np.zeros(count + 1)
        steps = np.zeros(count)
        for gap, pair in zip(self.gaps, pairs, strict=True):  # Van Loan's integral
            size = pair.max() or 1
            block = np.block([[generator, pair.T / size], [0 * generator, generator]])
            integral = expm(block * gap)[: count + 1, count + 1 :] * size
            time_spent += np.diag(integral)
            steps += rates * np.diag(integral, -1)
        mean_stay = time_spent[:-1].sum() / max(steps.sum(), PRIOR_STEPS)
        stays = (time_spent[:-1].clip(0) + PRIOR_STEPS * mean_stay) / (steps.clip(0) + PRIOR_STEPS)

        # Regress a reading's distance from the limit on the share of the levels that is left.
        running = self.is_read & ~self.failed
        weights = chances[running]
        distances = 1 - readings[running]
        left = 1 - worn_shares
        span = (weights * distances * left).sum() / (weights * left**2).sum()
        noise = math.sqrt((weights * (distances - span * left) ** 2).sum() / running.sum())
        return Levels(stays, 1 - span, max(noise, 1e-3), log_likelihood)

    def _forward_backward(self, transitions: Array, density: Array) -> tuple[Array, Array, float]:
        """Return the smoothed chances of the levels, the weights of pairs, and the log-likelihood.

        `density` and the chances are [readings, units, levels]. `transitions` and the weights are
        [gaps, levels, levels], by the level at a gap's start and that at its end.
        """

        def across_gap(vectors: Array, reading: int, matrices: Array) -> Array:
            """Multiply each unit's vector by the matrix of its gap before this reading."""
            groups = self.gap_groups[reading]
            if len(matrices) * 4 > len(vectors):
                return (vectors[:, None] @ matrices[groups])[:, 0]
            return (vectors @ matrices)[groups, np.arange(len(vectors))]  # quicker for many units

        forward = np.zeros((len(density) + 1, *density.shape[1:]))
        forward[0, :, 0] = 1
        totals = np.ones((*density.shape[:2], 1))
        for reading in range(len(density)):
            joint = across_gap(forward[reading], reading, transitions) * density[reading]
            totals[reading] = joint.sum(axis=1, keepdims=True)
            forward[reading + 1] = joint / totals[reading]
        evidence = density / totals
        backward = np.ones_like(density)
        reverse = transitions.swapaxes(1, 2)
        for reading in range(len(density) - 1, 0, -1):
            later = evidence[reading] * backward[reading]
            backward[reading - 1] = across_gap(later, reading, reverse)
        ahead = evidence * backward
        masks = (self.gap_groups == group for group in range(len(transitions)))
        pairs = [forward[:-1][mask].T @ ahead[mask] for mask in masks]
        return forward[1:] * backward, np.array(pairs), float(np.log(totals).sum())
