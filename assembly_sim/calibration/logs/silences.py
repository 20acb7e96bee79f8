"""Components whose rows stop long before the log does, as when a machine was taken out."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from assembly_sim.calibration.logs.ages import Clock
from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.row import Row
from assembly_sim.io.tables.table import abridged_list

FEWEST_GAPS, STEEPEST, CHANCE = 5, 4.0, 0.002


def silence_of(jobs: Sequence[Row], until: float, clock: Clock = list) -> float:
    """The time from the last job to `until`, if it cannot have been running so long; else 0.

    That is so where the time is longer than any between two of its jobs, and has less than
    `CHANCE` under the Weibull distribution that those gaps predict.
    """
    end = jobs[-1].end or jobs[-1].time
    if len(jobs) <= FEWEST_GAPS or jobs[-1].event is Event.RUNNING:
        return 0.0
    starts, stops = (
        clock([r.end or r.time for r in jobs]),
        clock([*(r.time for r in jobs[1:]), until]),
    )
    *gaps, last = (stop - start for start, stop in zip(starts, stops, strict=True))
    gaps = [gap for gap in gaps if gap > 0]
    if len(gaps) < FEWEST_GAPS or last <= max(gaps):
        return 0.0
    shape = fmean(gaps) / max(float(np.std(gaps)), fmean(gaps) / STEEPEST)
    chance = (1 + 1 / sum((gap / last) ** shape for gap in gaps)) ** -len(gaps)
    return until - end if chance < CHANCE else 0.0


def about_silences(names: Sequence[str]) -> list[str]:
    """A warning, if there are any."""
    text = (
        f"The rows of {abridged_list(names)} stop long before the log ends, "
        "so the time since is not "
        "counted as a life. If it ran without a job, add a last row with the event `end`."
    )
    return [text] * bool(names)
