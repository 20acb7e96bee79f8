"""The mean time or cost of a kind of job, from those on record and a guess.

The logs of the guess and of the recorded mean are averaged, each weighted by its precision.
"""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

GUESS_SPREAD = 0.4
"""The standard deviation of the log of a guess, unless the records put it further off."""
USUAL_CV = 0.3
ENOUGH_ALIKE = 3
"""The number of equal values that shows that they do not vary."""


class Mean(NamedTuple):
    """A Mean is the estimated mean time or cost of a kind of job."""

    value: float
    cv: float
    """The coefficient of variation from job to job."""
    error: float
    """The standard error of `value`, as a share of it."""


def mean_of(
    values: Sequence[float], guess: float = 0, guessed_cv: float | None = None
) -> Mean | None:
    """Return the values' mean, drawn towards any `guess` but 0, or None if none is above 0."""
    if not any(values):
        return None
    count = len(values)
    mean = statistics.fmean(values)
    squares = sum((value / mean - 1) ** 2 for value in values)
    are_alike = squares < 1e-9
    if are_alike and count >= ENOUGH_ALIKE:
        return Mean(mean, 0, 0)
    cv = math.sqrt((squares + (guessed_cv or USUAL_CV) ** 2) / count)
    error = cv / math.sqrt(count)
    if are_alike and not guessed_cv:
        cv = 0.0
    if not guess:
        return Mean(mean, cv, error)
    log_ratio = math.log(mean / guess)
    trust = 1 / (1 + (error / max(GUESS_SPREAD, abs(log_ratio))) ** 2)
    return Mean(guess * math.exp(trust * log_ratio), cv, error * math.sqrt(trust))


def shared_error(pairs: Iterable[tuple[Sequence[float], float]]) -> float:
    """Return the factor by which all guesses seem to be off, from pairs of values and their guess.

    It is the median, with one more guess that is right.
    """
    errors = [
        math.log(statistics.fmean(values) / guess)
        for values, guess in pairs
        if guess and any(values)
    ]
    return math.exp(statistics.median([0, *errors]))
