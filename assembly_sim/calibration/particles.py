"""Weighted draws of a component's shape, scale and rate of random failures, for one kind of wear.

They come from adaptive importance sampling: a fixed quasi-random design with heavy tails is moved
and stretched until it covers the posterior. Its coordinates are nearly independent there. They are
the log of the expected number of failures on record, the log of the shape, and the log odds that
such a failure ignores age. The weights add up to the marginal likelihood. The priors are

    log shape ~ log guess + 0.45 t(6), cut off at the ends of the kind's range
    log (random failures in one scale of running) ~ 0.7 t(6)
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, logsumexp, softmax, stdtr, stdtrit

from assembly_sim.calibration.guesses import ScalePrior, log_t
from assembly_sim.calibration.logs.ages import Life
from assembly_sim.calibration.run_likelihood import (
    FaultLikelihood,
    RunLikelihood,
    Runs,
    opening_likelihood,
)
from assembly_sim.model.failure_counts import Fault
from assembly_sim.model.records import Array

SHAPE_SPREAD, RANDOM_SPREAD, PRIOR_FREEDOM = 0.45, 0.7, 6
DESIGN_FREEDOM, WIDER = 4, 1.15
TRIAL_DRAWS, FINAL_DRAWS = (24, 64, 96), (48, 256, 448)
"""By the number of coordinates."""
MOST_TRIALS, COVERED, LEAST_COVERED = 12, 0.3, 0.12
"""The effective share of the draws at which the design has settled, and the least that moves it."""


class WearKind(NamedTuple):
    """The shapes that a kind of wear allows, and whether random failures go with it."""

    lowest: float
    highest: float
    guess: float
    has_random: bool = False


class FaultMenu(NamedTuple):
    """The faults that these kinds of job may plant, and their prior, with no fault first."""

    jobs: tuple[int, ...]
    chances: Array
    lives: Array
    prior: Array

    @property
    def options(self) -> tuple[Array, Array]:
        """The chance and the mean life of each entry of the prior."""
        chances = np.append(0, np.tile(self.chances, len(self.lives)))
        return chances, np.append(1, np.repeat(self.lives, len(self.chances)))


class Particles(NamedTuple):
    """Each field has a row for each draw."""

    shapes: Array
    log_scales: Array
    random_rates: Array
    log_weights: Array
    """They leave out the prior of the scale, which the components share."""
    service_faults: Array
    """The factor by which each fault of the menu multiplies the weight; and likewise the next."""
    repair_faults: Array


class Sampler:
    """Draws for one component, given what its repairs restore and the causes that are known."""

    def __init__(
        self,
        runs: Runs,
        openings: Sequence[Life],
        renews: bool,
        known: tuple[float, Mapping[str, Fault]],
        menus: Sequence[FaultMenu],
    ) -> None:
        self.openings, self.renews, self.menus = openings, renews, menus
        self.known_rate, known_faults = known
        self.likelihood = RunLikelihood(runs.grouped(), known_faults)
        self.faults = [
            FaultLikelihood(self.likelihood, menu.jobs, menu.chances, menu.lives) for menu in menus
        ]
        self.failures = float(runs.weight @ runs.failed) + sum(life.failed for life in openings)

    def sample(self, kind: WearKind, prior: ScalePrior) -> Particles:
        """Return draws that cover the posterior under this prior of the scale."""
        size = 1 + (kind.lowest < kind.highest) + kind.has_random
        centre = np.array([math.log(self.failures + 0.3), math.log(kind.guess), 0.0])[:size]
        root = np.diag([0.15 + 1.3 / math.sqrt(self.failures + 0.3), 0.5, 1.5][:size])
        for _ in range(MOST_TRIALS):
            points, particles = self._drawn(kind, prior, centre, root, TRIAL_DRAWS[size - 1])
            logs = particles.log_weights + prior.at(particles.log_scales)
            for factors, menu in zip(particles[-2:], self.menus, strict=True):
                logs += np.log(factors @ menu.prior)
            weights = _tempered(logs)
            centre = weights @ points
            spread = (points - centre).T * weights @ (points - centre)
            root = WIDER * np.linalg.cholesky(spread + 0.01 * root @ root.T)
            if _covered(softmax(logs)) >= COVERED:
                break
        return self._drawn(kind, prior, centre, root, FINAL_DRAWS[size - 1])[1]

    def _drawn(
        self, kind: WearKind, prior: ScalePrior, centre: Array, root: Array, count: int
    ) -> tuple[Array, Particles]:
        design, log_cells = _design(len(centre), count)
        points, logs = centre + design @ root.T, log_cells + np.log(np.diag(root)).sum()
        shapes = np.full(count, kind.lowest)
        if kind.lowest < kind.highest:
            ends = np.log([kind.lowest, kind.highest])
            allowed = (ends[0] <= points[:, 1]) & (points[:, 1] <= ends[1])
            points, logs = points[allowed], logs[allowed]
            shapes, log_guess = np.exp(points[:, 1]), math.log(kind.guess)
            logs += _log_density(points[:, 1] - log_guess, SHAPE_SPREAD)
            logs -= math.log(np.ptp(stdtr(PRIOR_FREEDOM, (ends - log_guess) / SHAPE_SPREAD)))
        log_exposure = self.likelihood.log_exposure(shapes)
        log_worn, rates = points[:, 0], np.zeros(len(points))
        # With no time on record, the coordinates refer to a run as long as the guess.
        others = [life.time for life in self.openings]
        others = others or ([] if self.likelihood.time else [math.exp(prior.log_guess)])
        reference = logsumexp([log_exposure, *(shapes * math.log(time) for time in others)], axis=0)
        if kind.has_random:
            log_worn = log_worn - np.logaddexp(0, points[:, 2])
            log_rates = log_worn + points[:, 2] - math.log(self.likelihood.time + sum(others))
            rates = np.exp(log_rates.clip(max=200))
        log_scales = (reference - log_worn) / shapes
        if kind.has_random:
            logs += _log_density(log_rates + log_scales, RANDOM_SPREAD)
        logs -= np.log(shapes)  # from the density of the log scale to that of the coordinates
        logs -= np.exp((log_exposure - shapes * log_scales).clip(max=200))
        return points, self._weighed(shapes, log_scales, rates + self.known_rate, logs)

    def _weighed(self, shapes: Array, log_scales: Array, rates: Array, logs: Array) -> Particles:
        """Complete log weights that already allow for the chance of outlasting the wear."""
        likelihood = self.likelihood
        hazards = likelihood.hazards_within(shapes, log_scales, rates)
        logs = logs + np.log(-np.expm1(-hazards)) @ likelihood.failures.weight
        logs -= rates * likelihood.time
        for life in self.openings:
            logs += opening_likelihood(life, shapes, log_scales, rates, self.renews)
        odds, factors = 1 / np.expm1(hazards), []
        for fault in self.faults:
            added = fault.given(odds)
            largest = added.max(axis=1)
            logs += largest
            factors.append(np.exp(added - largest[:, None]).astype(np.float32))
        return Particles(shapes, log_scales, rates, logs, *factors)


@cache
def _design(size: int, count: int) -> tuple[Array, Array]:
    """Return points of Student's distribution, and the log of the volume that each stands for."""
    strides = np.array([1 / count, 0.7548776662466927, 0.5698402909980532])  # Roberts' sequence
    if size == 2:
        strides[1] = (math.sqrt(5) - 1) / 2
    shares = (np.arange(count)[:, None] + 0.5) * strides[:size] % 1
    shares = (shares.argsort(axis=0).argsort(axis=0) + 0.5) / count
    points = stdtrit(DESIGN_FREEDOM, shares)
    return points, -_log_density(points, 1, DESIGN_FREEDOM).sum(axis=1) - math.log(count)


def _log_density(errors: Array, spread: float, freedom: int = PRIOR_FREEDOM) -> Array:
    constant = math.log(spread * math.sqrt(freedom)) + betaln(0.5, freedom / 2)
    return np.asarray(log_t(errors / spread, freedom) - constant)


def _covered(weights: Array) -> float:
    """Return the effective number of draws, as a share of them all."""
    return float(1 / (weights @ weights) / len(weights))


def _tempered(logs: Array) -> Array:
    """Return weights that are flattened until enough draws count."""
    for power in 0.5 ** np.arange(40):
        weights = np.exp(power * (logs - logs.max()))
        weights /= weights.sum()
        if _covered(weights) >= LEAST_COVERED:
            break
    return np.asarray(weights)
