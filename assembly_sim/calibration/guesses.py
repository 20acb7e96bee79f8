"""The prior of each component's life, from the engineer's guess and from the other components.

A guess is a weak prior with heavy tails, so records overrule even a placeholder:

    log scale ~ log guess + offset + spread t(5)

The offset and the spread are shared by the line's components, and are integrated out on a grid. So
where the guesses prove to be all too long, a component with no failures learns that from the
others. The guesses are first shrunk towards their mean (James and Stein, 1961), since the longest
of them is likely to be too long.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from assembly_sim.model.records import Array

OFFSET_SPREAD, OFFSET_FREEDOM = 0.4, 3  # of the offset's prior, which is Student's t
OFFSETS = 0.4 * np.sinh(np.linspace(-3.7, 3.7, 29))
SPREADS = (0.45, 0.7, 1.1)
MOST_SHRINKAGE = 0.5
"""The largest share of its distance from the mean by which a log guess is moved."""
ERRORS = 0.5 * np.sinh(np.linspace(-5, 5, 201))
"""The errors of a guess's logarithm at which a prior is tabulated."""


class ScalePrior(NamedTuple):
    """A ScalePrior tabulates a log density of the log scale, at the `ERRORS` from a log guess."""

    log_guess: float
    log_densities: Array

    @classmethod
    def vague(cls, log_guess: float) -> "ScalePrior":
        """Return a prior to start from, before the other components' records are taken in."""
        return cls(log_guess, log_t(ERRORS / 1.1, 3))

    def at(self, log_scales: Array) -> Array:
        """Return the log of the prior density at these log scales."""
        return np.asarray(np.interp(log_scales - self.log_guess, ERRORS, self.log_densities))


def scale_priors(
    log_guesses: Sequence[float], likelihoods: Sequence[tuple[Array, Array]]
) -> list[ScalePrior]:
    """Return the prior of each component's scale, given the records of all the others.

    A likelihood is a set of log scales and their weights.
    """
    guesses = _shrunk(np.array(log_guesses))
    offsets, spreads = np.array(list(product(OFFSETS, SPREADS))).T
    log_hyperprior = log_t(offsets / OFFSET_SPREAD, OFFSET_FREEDOM)
    log_hyperprior += np.log(np.repeat(np.gradient(OFFSETS), len(SPREADS)))  # the grid is uneven
    densities = np.exp(log_t((ERRORS[:, None] - offsets) / spreads, 5)) / spreads
    log_evidences = []
    for guess, (log_scales, weights) in zip(guesses, likelihoods, strict=True):
        bins = np.interp(log_scales - guess, ERRORS, np.arange(len(ERRORS))).round().astype(int)
        log_evidences.append(np.log(np.bincount(bins, weights, len(ERRORS)) @ densities))
    total = log_hyperprior + sum(log_evidences)
    return [
        ScalePrior(float(guess), np.log(densities @ softmax(total - log_evidence)))
        for guess, log_evidence in zip(guesses, log_evidences, strict=True)
    ]


def _shrunk(guesses: Array) -> Array:
    """Shrink log guesses towards their mean by James and Stein's rule: little if far apart."""
    if len(guesses) <= 3 or not np.ptp(guesses):
        return guesses
    gaps = guesses - guesses.mean()
    share = (len(guesses) - 3) * np.median(SPREADS) ** 2 / (gaps @ gaps)
    return np.asarray(guesses - min(share, MOST_SHRINKAGE) * gaps)


def log_t(errors: Array | float, freedom: int) -> Array:
    """Return the log of Student's density, up to a constant."""
    return np.asarray(-(freedom + 1) / 2 * np.log1p(np.square(errors) / freedom))
