"""Whether a component's failures come ever faster, or ever more slowly, over its log.

The test is Laplace's, pooled over the component's machines. Failures that come in bursts would
mislead it, so its score is divided by the cv of the gaps where that is above 1 (Lewis and Robinson,
1974).
"""

import math
from typing import Literal

import numpy as np

from assembly_sim.calibration.lives.records import LifeData

Trend = Literal["rising", "falling", "none", "unknown"]
FEWEST_FAILURES = 5
CLEAR_SCORE = 1.96
"""A steady component has a score further from 0 one time in twenty."""


def trend_of(history: LifeData) -> Trend:
    """Return the trend of the failures, which is unknown with few or with a table of lifetimes."""
    excess = variance = 0.0
    gaps = []
    for timeline in history.timelines:
        ends = np.cumsum([run.length for run in timeline.runs])
        failed = np.array([run.failed for run in timeline.runs])
        # A failure that ends the log says nothing, since it could not have come elsewhere.
        times = ends[failed & (ends < ends[-1])]
        excess += (times - ends[-1] / 2).sum()
        variance += len(times) * ends[-1] ** 2 / 12
        gaps += np.diff(times, prepend=0).tolist()
    if len(gaps) < FEWEST_FAILURES or not any(gaps):
        return "unknown"
    burstiness = max(1.0, float(np.std(gaps, ddof=1) / np.mean(gaps)))
    score = excess / math.sqrt(variance) / burstiness
    if abs(score) < CLEAR_SCORE:
        return "none"
    return "rising" if score > 0 else "falling"
