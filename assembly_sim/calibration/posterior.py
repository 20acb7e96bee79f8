"""The posterior of how each component fails, from the records of all and from their guesses.

The model is hierarchical (Gelman et al., 2013). Each component has importance-weighted draws for
every kind of repair and of wear (`particles`). The weights give each pattern's marginal likelihood,
so the patterns are averaged by their posterior probability (Hoeting et al., 1999). Two things are
shared between the components: the pattern (`patterns`), and the error of the guesses (`guesses`).
Each is pooled in turn, given the other, for two rounds. A component's prior rests on the other
components' records, so that its own count only once.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from assembly_sim.calibration import patterns
from assembly_sim.calibration.guesses import ScalePrior, scale_priors
from assembly_sim.calibration.lives.records import LifeData
from assembly_sim.calibration.particles import FaultMenu, Particles, Sampler, WearKind
from assembly_sim.calibration.run_likelihood import JOBS, OVERHAUL, REPAIR, SERVICE, Runs
from assembly_sim.model.failure_counts import Fault
from assembly_sim.model.records import Array

USUAL_SHAPE = 2.0
"""The guess of a Weibull shape where the engineer has none that shows wear."""
LEAST_WEARING_SHAPE = 1.2
SHAPE_LIMITS = (0.1, 100.0)
TRUST_IN_NO_WEAR = 8.0
"""The factor on the odds of no wear, where the engineer guesses so."""
FEW_FAILURES = 3
"""With fewer failures, the draws are made again once other components have corrected the guess."""
LEAST_PRIOR = 0.003
"""The floor on a prior density that is divided out of a weight, as a share of its peak."""
NO_FAULTS = FaultMenu((), np.zeros(0), np.zeros(0), np.ones(1))


@dataclass(frozen=True)
class Guess:
    """A Guess is what the engineer says of a component. None leaves an aspect to the records."""

    shape: float
    scale: float
    repair_restores: float | None = None
    random_rate: float | None = None
    faults: Mapping[str, Fault] = field(default_factory=dict)
    """The faults that are stated, by the key of their job."""


class Draws(NamedTuple):
    """Draws stand for the posterior of the wear. Each field has an entry for each draw."""

    shapes: Array
    log_scales: Array
    random_rates: Array
    repair_restores: Array
    kinds: Array
    """The kind of wear: `patterns.WEAR`, `MIXED` or `NO_WEAR`."""
    weights: Array


class Posterior:
    """A Posterior holds what is known of how one component fails.

    Unless it `weighs` the patterns of failure, the life is taken to be plain wear. Arrays over the
    patterns are [kinds of repair, kinds of wear, service faults, repair faults].
    """

    def __init__(self, history: LifeData, guess: Guess, weighs: bool) -> None:
        """Draw the first particles, under a vague prior of the scale.

        Both renewing and minimal repair are weighed, unless the guess states which it is or the
        records are a table of lifetimes.
        """
        self.history = history
        self.guess = guess
        self.weighs = weighs
        stated = guess.repair_restores
        self.repair_restores = [1.0 if stated is None else stated]  # for each kind of repair
        if weighs and stated is None and (history.timelines or not history.lives):
            self.repair_restores.append(0.0)
        self.runs = [Runs.of(history, restores) for restores in self.repair_restores]
        self.menus = [
            self._fault_menu((SERVICE, OVERHAUL), patterns.SERVICE_FAULT_PRIOR),
            self._fault_menu((REPAIR,), patterns.REPAIR_FAULT_PRIOR),
        ]
        self.scale_prior = ScalePrior.vague(math.log(guess.scale))
        self.pattern_prior = np.ones(1)
        self.sample()

    @property
    def failures(self) -> float:
        """The number of the component's runs that ended in a failure."""
        return float(self.runs[0].weight @ self.runs[0].failed)

    def sample(self) -> None:
        """Replace `particles` by new draws for each kind of repair and of wear."""
        rate, faults = self.guess.random_rate or 0.0, self.guess.faults
        kinds = self._wear_kinds()
        self.particles: dict[tuple[int, int], Particles] = {}
        for repair, runs in enumerate(self.runs):
            renews = self.repair_restores[repair] > 0.5
            sampler = Sampler(runs, self.history.openings, renews, rate, faults, self.menus)
            # Two kinds are the same where the random rate is stated.
            drawn = {kind: sampler.sample(kind, self.scale_prior) for kind in dict.fromkeys(kinds)}
            for number, kind in enumerate(kinds):
                self.particles[repair, number] = drawn[kind]

    def evidence(self) -> Array:
        """Return the marginal likelihood of each pattern, up to a factor."""
        sizes = (len(menu.prior) for menu in self.menus)
        evidence = np.zeros((len(self.repair_restores), len(self._wear_kinds()), *sizes))
        for (repair, kind), weights in self._weights().items():
            particles = self.particles[repair, kind]
            evidence[repair, kind] = particles.service_faults.T * weights @ particles.repair_faults
        return evidence

    def chances(self) -> Array:
        """Return the posterior probability of each pattern."""
        joint = self.evidence() * self.pattern_prior
        return np.asarray(joint / joint.sum())

    def draws(self) -> Draws:
        """Return all the particles, weighted by the posterior."""
        columns = []
        for (repair, kind), weights in self._weights().items():
            particles = self.particles[repair, kind]
            by_repair_fault = particles.service_faults @ self.pattern_prior[repair, kind]
            weights = weights * (by_repair_fault * particles.repair_faults).sum(axis=1)
            wear = particles.shapes, particles.log_scales, particles.random_rates
            columns.append(np.broadcast_arrays(*wear, self.repair_restores[repair], kind, weights))
        draws = Draws(*np.hstack(columns))
        return draws._replace(weights=draws.weights / draws.weights.sum())

    def scale_likelihood(self) -> tuple[Array, Array]:
        """Return the draws' log scales, and weights that leave out the prior of the scale."""
        draws = self.draws()
        # Far out the draws are sparse, and without a floor one of them could outweigh the rest.
        floor = self.scale_prior.log_densities.max() + math.log(LEAST_PRIOR)
        log_priors = self.scale_prior.at(draws.log_scales).clip(floor)
        return draws.log_scales, draws.weights * np.exp(-log_priors)

    def _weights(self) -> dict[tuple[int, int], Array]:
        """Return the particles' weights under the scale's prior, by kind of repair and of wear."""
        log_weights = {
            kinds: particles.log_weights + self.scale_prior.at(particles.log_scales)
            for kinds, particles in self.particles.items()
        }
        for (_, kind), logs in log_weights.items():
            if kind == patterns.NO_WEAR and self.guess.shape < LEAST_WEARING_SHAPE:
                logs += math.log(TRUST_IN_NO_WEAR)
        largest = max(logs.max() for logs in log_weights.values())
        return {kinds: np.exp(logs - largest) for kinds, logs in log_weights.items()}

    def _wear_kinds(self) -> list[WearKind]:
        """Return the kinds of wear to weigh, in the order of `patterns`."""
        lowest, highest = SHAPE_LIMITS
        if not self.weighs:
            return [WearKind(lowest, highest, self.guess.shape)]
        shape = self.guess.shape if self.guess.shape >= LEAST_WEARING_SHAPE else USUAL_SHAPE
        wear = WearKind(LEAST_WEARING_SHAPE, highest, shape)
        mixed = wear._replace(has_random=self.guess.random_rate is None)
        if self.history.lives and not self.history.timelines:
            # A table of lifetimes has no jobs to put early failures down to, so the shape must.
            return [wear, mixed, WearKind(lowest, LEAST_WEARING_SHAPE, 1.0)]
        return [wear, mixed, WearKind(1.0, 1.0, 1.0)]

    def _fault_menu(self, jobs: tuple[int, ...], prior: Array) -> FaultMenu:
        """Return the faults to weigh for those of these jobs whose faults are not stated.

        There are none if patterns are not weighed, or if the log cannot show such faults.
        """
        runs = self.runs[0]
        if not self.weighs or not self.history.timelines or JOBS[jobs[0]] in self.guess.faults:
            return NO_FAULTS
        jobs = tuple(job for job in jobs if JOBS[job] not in self.guess.faults)
        if not len(runs.high) or (SERVICE in jobs and not np.isin(runs.after, jobs).any()):
            return NO_FAULTS
        lives = patterns.FAULT_LIVES * runs.high.mean()
        return FaultMenu(jobs, patterns.FAULT_CHANCES, lives, prior)


def posteriors(
    histories: Sequence[LifeData], guesses: Sequence[Guess], weighs: bool = True
) -> list[Posterior]:
    """Return each component's posterior, given the records of all.

    Unless it `weighs` the patterns of failure, every life is taken to be plain wear.
    """
    components = [Posterior(*pair, weighs) for pair in zip(histories, guesses, strict=True)]
    if not components:
        return []
    log_guesses = [math.log(guess.scale) for guess in guesses]
    for is_first_round in (True, False):
        _pool_patterns(components)
        likelihoods = [posterior.scale_likelihood() for posterior in components]
        priors = scale_priors(log_guesses, likelihoods)
        for posterior, prior in zip(components, priors, strict=True):
            posterior.scale_prior = prior
            if is_first_round and posterior.failures < FEW_FAILURES:
                posterior.sample()
    _pool_patterns(components)
    return components


def _pool_patterns(components: Sequence[Posterior]) -> None:
    """Set each component's prior over the patterns from the evidence of the others."""
    priors = patterns.pooled_priors([posterior.evidence() for posterior in components])
    for posterior, prior in zip(components, priors, strict=True):
        posterior.pattern_prior = prior
