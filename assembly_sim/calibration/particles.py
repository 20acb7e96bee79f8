"""Weighted draws of a component's shape, scale and rate of random failures, for one kind of wear.

They come from adaptive importance sampling (Oh and Berger, 1992): a fixed quasi-random design with
heavy tails is moved to the weighted mean and stretched to the weighted covariance, until its
effective sample size shows that it covers the posterior. Its coordinates are nearly independent
there. They are the log of the expected number of failures on record, the log of the shape, and the
log odds that such a failure ignores age. The weights add up to the marginal likelihood. The priors
are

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
from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.run_likelihood import (
    FaultLikelihood,
    RunLikelihood,
    Runs,
    opening_likelihood,
)
from assembly_sim.model.failure_counts import Fault
from assembly_sim.model.records import Array

SHAPE_SPREAD = 0.45
RANDOM_SPREAD = 0.7
PRIOR_FREEDOM = 6
DESIGN_FREEDOM = 4
WIDENING = 1.15
"""The factor by which the design is wider than the posterior seems to be."""
TRIAL_DRAWS = (24, 64, 96)
"""The draws of a trial that adapts the design, for one, two and three coordinates."""
FINAL_DRAWS = (48, 256, 448)
"""The draws that are kept, for one, two and three coordinates."""
MOST_TRIALS = 12
SETTLED_SHARE = 0.3
"""The effective share of the draws at which the design has settled."""
LEAST_SHARE = 0.12
"""The least effective share of the draws by which the design is moved."""


class WearKind(NamedTuple):
    """A WearKind has a range of shapes, a guess of the shape, and perhaps random failures."""

    lowest: float
    highest: float
    guess: float
    has_random: bool = False


class FaultMenu(NamedTuple):
    """A FaultMenu lists the faults that some kinds of job may plant.

    `prior` has an entry for no fault, then one for each of the `chances` at each of the `lives`.
    """

    jobs: tuple[int, ...]
    chances: Array
    lives: Array
    prior: Array

    @property
    def options(self) -> tuple[Array, Array]:
        """The chance and the mean life of each possible fault, beginning with no fault."""
        chances = np.append(0, np.tile(self.chances, len(self.lives)))
        return chances, np.append(1, np.repeat(self.lives, len(self.chances)))


class Particles(NamedTuple):
    """Particles are weighted draws of a component's wear. Each field has a row for each draw."""

    shapes: Array
    log_scales: Array
    random_rates: Array
    log_weights: Array
    """The log weights without the prior of the scale, which the components share."""
    service_faults: Array
    """The factor on the weight for each fault that a service may plant, as [draws, faults]."""
    repair_faults: Array
    """The factor on the weight for each fault that a repair may plant, as [draws, faults]."""


class Sampler:
    """A Sampler draws one component's particles, given what its repairs do and the known causes."""

    def __init__(
        self,
        runs: Runs,
        openings: Sequence[Life],
        renews: bool,
        known_rate: float,
        known_faults: Mapping[str, Fault],
        menus: Sequence[FaultMenu],
    ) -> None:
        """Prepare the likelihood of the `runs`, and of each fault that may be planted.

        `openings` are the times from the log's start, at which the age is unknown. `menus` lists
        the possible faults of services, and then those of repairs.
        """
        self.openings = openings
        self.renews = renews
        self.known_rate = known_rate
        self.menus = menus
        self.likelihood = RunLikelihood(runs.grouped(), known_faults)
        self.fault_likelihoods = [
            FaultLikelihood(self.likelihood, menu.jobs, menu.chances, menu.lives) for menu in menus
        ]
        self.failures = float(runs.weight @ runs.failed) + sum(life.failed for life in openings)

    def sample(self, kind: WearKind, prior: ScalePrior) -> Particles:
        """Return draws that cover the posterior under this prior of the scale."""
        size = 1 + (kind.lowest < kind.highest) + kind.has_random
        centre = np.array([math.log(self.failures + 0.3), math.log(kind.guess), 0.0])[:size]
        root = np.diag([0.15 + 1.3 / math.sqrt(self.failures + 0.3), 0.5, 1.5][:size])
        for _ in range(MOST_TRIALS):
            points, particles = self._draw(kind, prior, centre, root, TRIAL_DRAWS[size - 1])
            log_weights = particles.log_weights + prior.at(particles.log_scales)
            fault_factors = particles.service_faults, particles.repair_faults
            for factors, menu in zip(fault_factors, self.menus, strict=True):
                log_weights += np.log(factors @ menu.prior)
            weights = _tempered(log_weights)
            centre = weights @ points
            covariance = (points - centre).T * weights @ (points - centre)
            root = WIDENING * np.linalg.cholesky(covariance + 0.01 * root @ root.T)
            if _effective_share(softmax(log_weights)) >= SETTLED_SHARE:
                break
        return self._draw(kind, prior, centre, root, FINAL_DRAWS[size - 1])[1]

    def _draw(
        self, kind: WearKind, prior: ScalePrior, centre: Array, root: Array, count: int
    ) -> tuple[Array, Particles]:
        """Return the design's points, around `centre` with Cholesky factor `root`, and particles.

        Points whose shape is outside the kind's range are dropped.
        """
        design, log_volumes = _design(len(centre), count)
        points = centre + design @ root.T
        log_weights = log_volumes + np.log(np.diag(root)).sum()
        shapes = np.full(count, kind.lowest)
        if kind.lowest < kind.highest:
            ends = np.log([kind.lowest, kind.highest])
            allowed = (ends[0] <= points[:, 1]) & (points[:, 1] <= ends[1])
            points, log_weights = points[allowed], log_weights[allowed]
            shapes = np.exp(points[:, 1])
            log_guess = math.log(kind.guess)
            log_weights += _log_t_density(points[:, 1] - log_guess, SHAPE_SPREAD)
            prior_in_range = np.ptp(stdtr(PRIOR_FREEDOM, (ends - log_guess) / SHAPE_SPREAD))
            log_weights -= math.log(prior_in_range)

        log_exposure = self.likelihood.log_exposure(shapes)
        extra_times = [life.time for life in self.openings]
        if not (extra_times or self.likelihood.time):
            # With no time on record, the coordinates refer to a run as long as the guess.
            extra_times = [math.exp(prior.log_guess)]
        log_extras = [shapes * math.log(time) for time in extra_times]
        log_total_exposure = logsumexp([log_exposure, *log_extras], axis=0)
        log_wear_failures = points[:, 0]
        rates = np.zeros(len(points))
        if kind.has_random:
            log_wear_failures = log_wear_failures - np.logaddexp(0, points[:, 2])
            total_time = self.likelihood.time + sum(extra_times)
            log_rates = log_wear_failures + points[:, 2] - math.log(total_time)
            rates = np.exp(log_rates.clip(max=200))
        log_scales = (log_total_exposure - log_wear_failures) / shapes
        if kind.has_random:
            log_weights += _log_t_density(log_rates + log_scales, RANDOM_SPREAD)
        log_weights -= np.log(shapes)  # from the density of the log scale to that of the points
        log_weights -= np.exp((log_exposure - shapes * log_scales).clip(max=200))
        return points, self._weigh(shapes, log_scales, rates + self.known_rate, log_weights)

    def _weigh(
        self, shapes: Array, log_scales: Array, rates: Array, log_weights: Array
    ) -> Particles:
        """Complete log weights that already allow for the chance of outlasting the wear."""
        likelihood = self.likelihood
        hazards = likelihood.hazards_within(shapes, log_scales, rates)
        log_weights = log_weights + np.log(-np.expm1(-hazards)) @ likelihood.failures.weight
        log_weights -= rates * likelihood.time
        for life in self.openings:
            log_weights += opening_likelihood(life, shapes, log_scales, rates, self.renews)
        odds = 1 / np.expm1(hazards)
        factors = []
        for fault_likelihood in self.fault_likelihoods:
            log_factors = fault_likelihood.log_factors(odds)
            largest = log_factors.max(axis=1)
            log_weights += largest
            factors.append(np.exp(log_factors - largest[:, None]).astype(np.float32))
        return Particles(shapes, log_scales, rates, log_weights, *factors)


@cache
def _design(size: int, count: int) -> tuple[Array, Array]:
    """Return [count, size] points of Student's distribution, and the log of each one's volume."""
    strides = np.array([1 / count, 0.7548776662466927, 0.5698402909980532])  # Roberts' sequence
    if size == 2:
        strides[1] = (math.sqrt(5) - 1) / 2
    shares = (np.arange(count)[:, None] + 0.5) * strides[:size] % 1
    # Ranks spread each coordinate evenly, as in a Latin hypercube.
    shares = (shares.argsort(axis=0).argsort(axis=0) + 0.5) / count
    points = stdtrit(DESIGN_FREEDOM, shares)
    return points, -_log_t_density(points, 1, DESIGN_FREEDOM).sum(axis=1) - math.log(count)


def _log_t_density(errors: Array, spread: float, freedom: int = PRIOR_FREEDOM) -> Array:
    """Return the log of Student's density with this spread, including its constant."""
    constant = math.log(spread * math.sqrt(freedom)) + betaln(0.5, freedom / 2)
    return np.asarray(log_t(errors / spread, freedom) - constant)


def _effective_share(weights: Array) -> float:
    """Return the effective number of draws with these weights, as a share of them all."""
    return float(1 / (weights @ weights) / len(weights))


def _tempered(log_weights: Array) -> Array:
    """Return weights that add up to 1, flattened until enough draws count."""
    for power in 0.5 ** np.arange(40):
        weights = np.exp(power * (log_weights - log_weights.max()))
        weights /= weights.sum()
        if _effective_share(weights) >= LEAST_SHARE:
            break
    return np.asarray(weights)
