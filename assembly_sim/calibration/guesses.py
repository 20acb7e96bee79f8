"""The prior of each component's life, from the engineer's guess and from the other components.

A guess is a weak prior with heavy tails, so records overrule even a placeholder:

    log scale ~ log guess + offset + spread t(5)

The offset and the spread are shared by the line's components, and are integrated out. So where the
guesses prove to be all too long, a component with no failures learns that from the others.
The guesses are first drawn towards their mean, since the longest of them is likely to be too long.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from assembly_sim.model.records import Array

OFFSET_SPREAD, OFFSET_FREEDOM = 0.4, 3
SPREADS, MOST_DRAWN = (0.45, 0.7, 1.1), 0.5
OFFSETS = 0.4 * np.sinh(np.linspace(-3.7, 3.7, 29))
ERRORS = 0.5 * np.sinh(np.linspace(-5, 5, 201))
"""The errors of a guess's logarithm at which a prior is tabulated."""


class ScalePrior(NamedTuple):
    """The log of a prior density, at each of the `ERRORS` from the log of a guess."""

    log_guess: float
    log_densities: Array

    @classmethod
    def vague(cls, log_guess: float) -> "ScalePrior":
        """Return a prior to start from, before the other components have been heard."""
        return cls(log_guess, log_t(ERRORS / 1.1, 3))

    def at(self, log_scales: Array) -> Array:
        return np.asarray(np.interp(log_scales - self.log_guess, ERRORS, self.log_densities))


def scale_priors(
    log_guesses: Sequence[float], likelihoods: Sequence[tuple[Array, Array]]
) -> list[ScalePrior]:
    """Return each component's prior, given the records of all the others.

    A likelihood is a set of log scales and their weights.
    """
    guesses = _drawn_together(np.array(log_guesses))
    offsets, spreads = np.array(list(product(OFFSETS, SPREADS))).T
    shared = log_t(offsets / OFFSET_SPREAD, OFFSET_FREEDOM)
    shared += np.log(np.repeat(np.gradient(OFFSETS), len(SPREADS)))
    densities = np.exp(log_t((ERRORS[:, None] - offsets) / spreads, 5)) / spreads
    evidence = []
    for guess, (log_scales, weights) in zip(guesses, likelihoods, strict=True):
        places = np.interp(log_scales - guess, ERRORS, np.arange(len(ERRORS))).round().astype(int)
        evidence.append(np.log(np.bincount(places, weights, len(ERRORS)) @ densities))
    total = shared + sum(evidence)
    return [
        ScalePrior(float(guess), np.log(densities @ softmax(total - own)))
        for guess, own in zip(guesses, evidence, strict=True)
    ]


def _drawn_together(guesses: Array) -> Array:
    """Shrink them by James and Stein's rule: hardly at all where they differ by much."""
    if len(guesses) <= 3 or not np.ptp(guesses):
        return guesses
    gaps = guesses - guesses.mean()
    share = (len(guesses) - 3) * np.median(SPREADS) ** 2 / (gaps @ gaps)
    return np.asarray(guesses - min(share, MOST_DRAWN) * gaps)


def log_t(errors: Array | float, freedom: int) -> Array:
    """Return the log of Student's density, up to a constant."""
    return np.asarray(-(freedom + 1) / 2 * np.log1p(np.square(errors) / freedom))
