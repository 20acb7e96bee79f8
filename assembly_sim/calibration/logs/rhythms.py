"""Measure what the dates, durations and costs of a group of rows say about its kind of work."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from assembly_sim.calibration.logs.history import Meaning, Row, by_owner, by_start
from assembly_sim.calibration.logs.vocabulary import BY_TOPIC, RENEWAL, topic_of

REGULAR, UNLIKE_CHANCE = 0.08, 0.4
"""These are limits for the `irregularity`, which is 0.69 for jobs that come by chance."""
BRIEF = 30
"""A round usually takes at most so many minutes."""
SAMPLE = 5_000


def irregularity(rows: Sequence[Row], group: str) -> float:
    """Return the usual share by which a group's jobs miss a fixed interval, or infinity if few.

    The interval may run from the group's last job, or from the last of any of the rows.
    """
    by_date, by_age = list[float](), list[float]()
    for pairs in _successive(rows):
        ages = [row.start - before.start for before, row in pairs if row.group == group]
        intervals = np.diff([row.start for _, row in pairs if row.group == group]).tolist()
        for misses, gaps in ((by_age, ages), (by_date, intervals)):
            if len(gaps) >= 3 and (usual := median(gaps)) > 0:
                misses += sorted(abs(gap / usual - 1) for gap in gaps)[1:]
    return min(median(misses) if len(misses) >= 4 else math.inf for misses in (by_date, by_age))


def follows_the_others(rows: Sequence[Row], group: str) -> bool:
    """Tell whether a group's rows alternate with the others, and come soon after them."""
    pairs = [pair for pairs in _successive(rows) for pair in pairs]
    before = [b.start - a.start for a, b in pairs if a.group != group == b.group]
    after = [b.start - a.start for a, b in pairs if a.group == group != b.group]
    alternates = min(len(before), len(after)) >= max(3, 0.42 * len(pairs))
    return alternates and median(before) < median(after) / 4


def _successive(rows: Sequence[Row]) -> list[list[tuple[Row, Row]]]:
    """Return for each component the pairs of its rows that follow one another."""
    owners = by_owner(row for row in rows if row.has_start).values()
    return [list(pairwise(by_start(jobs))) for jobs in owners]


class Rounds:
    """Rounds finds the supposed services that are routine work, by their words or their size.

    A round is far shorter and more frequent than the other services of its machine. Where the jobs
    have no durations, their costs stand in.
    """

    def __init__(self, services: Sequence[Row], minute: float) -> None:
        self.minute, self.is_timed = minute, any(row.duration for row in services[:SAMPLE])
        self.found: dict[Row, int] = {}
        """Each round, with a size that parts the rounds of its machine from the services."""
        for jobs in by_owner(filter(self._size, services[:SAMPLE])).values():
            jobs.sort(key=self._size)
            sizes = list(map(self._size, jobs))
            count = _smaller_kind(sizes)
            usual = sizes[count // 2]
            group = jobs[0].group
            is_frequent = count >= 15 or (count and irregularity(jobs[:count], group) < 2 * REGULAR)
            if is_frequent and (usual <= BRIEF or not self.is_timed):
                limit = max(
                    sizes[count - 1], min(2.4 * usual, math.sqrt(usual * median(sizes[count:])))
                )
                self.found |= dict.fromkeys(jobs[:count], math.ceil(limit))

    def traits(self, rows: Sequence[Row], stated: Sequence[str]) -> dict[Row, str]:
        """Return the topic or the size that marks each round among the rows of one group.

        A size among the `stated` traits goes before one that was found.
        """
        topics = {row: topic_of(row.text) for row in rows if row.text}
        traits = {
            row: topic for row, topic in topics.items() if BY_TOPIC.get(topic) is Meaning.ROUTINE
        }
        unit = "min" if self.is_timed else "in cost"
        limits = list(map(int, re.findall(rf"up to (\d{{1,9}}) {unit}", " ".join(stated))))
        limits = limits or [self.found[r] for r in self.found.keys() & rows if r not in traits]
        if limit := max(limits, default=0):
            for row in (row for row in rows if 0 < self._size(row) <= limit):
                if row in self.found or topics.get(row) != RENEWAL:
                    traits.setdefault(row, f"up to {limit} {unit}")
        return traits

    def _size(self, row: Row) -> float:
        return round((row.duration or 0) / self.minute if self.is_timed else row.cost or 0, 3)


def _smaller_kind(sizes: list[float]) -> int:
    """Count the first of these sorted sizes if they are a kind apart and at least half; else 0.

    The cut is that of Otsu's method, on their logarithms.
    """
    if len(sizes) < 8:
        return 0
    logs, counts = np.log(sizes), np.arange(1, len(sizes))
    lower = logs.cumsum()[:-1] / counts
    upper = (logs.sum() - lower * counts) / counts[::-1]
    between = counts * counts[::-1] * (upper - lower) ** 2 / len(logs) ** 2
    cut = int(between.argmax())
    spread = math.sqrt(max(0, logs.var() - between[cut]))  # within the two kinds
    is_apart = upper[cut] - lower[cut] > max(4.5 * spread, math.log(2.4))
    return cut + 1 if is_apart and 2 * (cut + 1) >= len(logs) > cut + 2 else 0
