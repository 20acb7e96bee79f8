"""What is known of how each component fails, from the records of all and from their guesses.

Each component has weighted draws for every kind of repair and of wear (`particles`). The weights
give each pattern's marginal likelihood. Two things are then shared between the components: the
pattern (`patterns`), and the error of the guesses (`guesses`). Each is pooled in turn, given the
other.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from assembly_sim.calibration import patterns
from assembly_sim.calibration.guesses import ScalePrior, scale_priors
from assembly_sim.calibration.logs.lives import History
from assembly_sim.calibration.particles import FaultMenu, Particles, Sampler, WearKind
from assembly_sim.calibration.run_likelihood import JOBS, OVERHAUL, REPAIR, SERVICE, Runs
from assembly_sim.model.failure_counts import Fault
from assembly_sim.model.records import Array

USUAL_SHAPE, LEAST_WEARING_SHAPE, SHAPES = 2.0, 1.2, (0.1, 100.0)
TRUST_IN_NO_WEAR = 8.0
"""The factor on the odds of no wear, where the engineer guesses so."""
FEW_FAILURES = 3
"""With fewer, the draws are made again once the other components have corrected the guess."""
LEAST_PRIOR = 0.003
NO_FAULTS = FaultMenu((), np.zeros(0), np.zeros(0), np.ones(1))


@dataclass(frozen=True)
class Guess:
    """What the engineer says of a component. None leaves an aspect to the records."""

    shape: float
    scale: float
    repair_restores: float | None = None
    random_rate: float | None = None
    faults: Mapping[str, Fault] = field(default_factory=dict)
    """The faults that are stated, by the key of their job."""


class Draws(NamedTuple):
    """The posterior of the wear. Each field has an entry for each draw."""

    shapes: Array
    log_scales: Array
    random_rates: Array
    repair_restores: Array
    kinds: Array
    weights: Array


class Posterior:
    """What is known of one component. Without `weighs`, its life is taken to be plain wear."""

    def __init__(self, history: History, guess: Guess, weighs: bool) -> None:
        self.history, self.guess, self.weighs = history, guess, weighs
        stated = guess.repair_restores
        self.repairs = [1.0 if stated is None else stated]
        if weighs and stated is None and (history.timelines or not history.lives):
            self.repairs.append(0.0)
        self.runs = [Runs.of(history, restores) for restores in self.repairs]
        self.menus = [
            self._menu((SERVICE, OVERHAUL), patterns.PRIORS[2]),
            self._menu((REPAIR,), patterns.PRIORS[3]),
        ]
        self.scale_prior = ScalePrior.vague(math.log(guess.scale))
        self.pattern_prior = np.ones(1)
        self.sample()

    @property
    def failures(self) -> float:
        return float(self.runs[0].weight @ self.runs[0].failed)

    def sample(self) -> None:
        """Draw the particles of each kind of repair and of wear."""
        known = self.guess.random_rate or 0.0, self.guess.faults
        self.particles: dict[tuple[int, int], Particles] = {}
        for repair, (restores, runs) in enumerate(zip(self.repairs, self.runs, strict=True)):
            sampler = Sampler(runs, self.history.openings, restores > 0.5, known, self.menus)
            kinds = self._kinds()
            drawn = {kind: sampler.sample(kind, self.scale_prior) for kind in dict.fromkeys(kinds)}
            self.particles |= {(repair, n): drawn[kind] for n, kind in enumerate(kinds)}

    def evidence(self) -> Array:
        """Return the marginal likelihood of each pattern, up to a factor."""
        sizes = (len(menu.prior) for menu in self.menus)
        evidence = np.zeros((len(self.repairs), len(self._kinds()), *sizes))
        for place, weights in self._weights().items():
            particles = self.particles[place]
            evidence[place] = particles.service_faults.T * weights @ particles.repair_faults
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
            columns.append(np.broadcast_arrays(*particles[:3], self.repairs[repair], kind, weights))
        draws = Draws(*np.hstack(columns))
        return draws._replace(weights=draws.weights / draws.weights.sum())

    def scale_likelihood(self) -> tuple[Array, Array]:
        """Return log scales, and weights that leave out their prior."""
        draws = self.draws()
        # Far out the draws are sparse, and without a floor one of them could outweigh the rest.
        floor = self.scale_prior.log_densities.max() + math.log(LEAST_PRIOR)
        log_priors = self.scale_prior.at(draws.log_scales).clip(floor)
        return draws.log_scales, draws.weights * np.exp(-log_priors)

    def _weights(self) -> dict[tuple[int, int], Array]:
        logs = {
            place: particles.log_weights + self.scale_prior.at(particles.log_scales)
            for place, particles in self.particles.items()
        }
        for (_, kind), values in logs.items():
            if kind == patterns.NO_WEAR and self.guess.shape < LEAST_WEARING_SHAPE:
                values += math.log(TRUST_IN_NO_WEAR)
        largest = max(values.max() for values in logs.values())
        return {place: np.exp(values - largest) for place, values in logs.items()}

    def _kinds(self) -> list[WearKind]:
        """Return the kinds of wear, in the order of `patterns`."""
        if not self.weighs:
            return [WearKind(*SHAPES, self.guess.shape)]
        shape = self.guess.shape if self.guess.shape >= LEAST_WEARING_SHAPE else USUAL_SHAPE
        wear = WearKind(LEAST_WEARING_SHAPE, SHAPES[1], shape)
        mixed = wear._replace(has_random=self.guess.random_rate is None)
        if self.history.lives and not self.history.timelines:
            # A table of lifetimes has no jobs to put early failures down to, so the shape must.
            return [wear, mixed, WearKind(SHAPES[0], LEAST_WEARING_SHAPE, 1.0)]
        return [wear, mixed, WearKind(1.0, 1.0, 1.0)]

    def _menu(self, jobs: tuple[int, ...], prior: Array) -> FaultMenu:
        """Return the faults to weigh for those of these jobs whose faults are not stated."""
        runs = self.runs[0]
        if not self.weighs or not self.history.timelines or JOBS[jobs[0]] in self.guess.faults:
            return NO_FAULTS
        jobs = tuple(job for job in jobs if JOBS[job] not in self.guess.faults)
        if not len(runs.high) or (SERVICE in jobs and not np.isin(runs.after, jobs).any()):
            return NO_FAULTS
        lives = patterns.FAULT_LIVES * runs.high.mean()
        return FaultMenu(jobs, patterns.FAULT_CHANCES, lives, prior)


def posteriors(
    histories: Sequence[History], guesses: Sequence[Guess], weighs: bool = True
) -> list[Posterior]:
    """Return each component's posterior, given the records of all."""
    found = [Posterior(*pair, weighs) for pair in zip(histories, guesses, strict=True)]
    if not found:
        return []
    for is_first in (True, False):
        _pool_patterns(found)
        log_guesses = [math.log(guess.scale) for guess in guesses]
        priors = scale_priors(log_guesses, [posterior.scale_likelihood() for posterior in found])
        for posterior, prior in zip(found, priors, strict=True):
            posterior.scale_prior = prior
            if is_first and posterior.failures < FEW_FAILURES:
                posterior.sample()
    _pool_patterns(found)
    return found


def _pool_patterns(found: Sequence[Posterior]) -> None:
    priors = patterns.pooled_priors([posterior.evidence() for posterior in found])
    for posterior, prior in zip(found, priors, strict=True):
        posterior.pattern_prior = prior
