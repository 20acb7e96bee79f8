"""Find the components whose rows stop long before the log does, as when a machine was taken out."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from assembly_sim.calibration.lives.ages import Clock
from assembly_sim.calibration.logs.history import Meaning, Row

FEWEST_GAPS, STEEPEST, CHANCE = 5, 4.0, 0.002


def silence_of(jobs: Sequence[Row], until: float, clock: Clock = list) -> float:
    """Return the time from the last job to `until` if it cannot have run so long, and else 0.

    That is so where the time is longer than any between two of its jobs, and has less than
    `CHANCE` under the Weibull distribution that those gaps predict.
    """
    if len(jobs) <= FEWEST_GAPS or jobs[-1].meaning is Meaning.RUNNING:
        return 0.0
    for recent in (jobs[-30:], jobs):  # the last few spare most components the rest
        starts = clock([row.finish for row in recent])
        stops = clock([*(row.start for row in recent[1:]), until])
        *gaps, last = (stop - start for start, stop in zip(starts, stops, strict=True))
        if last <= max(gaps):
            return 0.0
    gaps = [gap for gap in gaps if gap > 0]
    if len(gaps) < FEWEST_GAPS:
        return 0.0
    shape = fmean(gaps) / max(float(np.std(gaps)), fmean(gaps) / STEEPEST)
    chance = (1 + 1 / sum((gap / last) ** shape for gap in gaps)) ** -len(gaps)
    return until - jobs[-1].finish if chance < CHANCE else 0.0
