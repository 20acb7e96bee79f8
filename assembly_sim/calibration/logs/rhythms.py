"""Measure what the dates, durations and costs of a group of rows say about its kind of work."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from statistics import median

import numpy as np

from assembly_sim.calibration.logs.history import Meaning, Row, by_owner, by_start
from assembly_sim.calibration.logs.vocabulary import BY_TOPIC, RENEWAL, code_of, topic_of
from assembly_sim.model.records import Array

REGULAR, UNLIKE_CHANCE = 0.08, 0.4
"""These are limits for the `irregularity`, which is 0.69 for jobs that come by chance."""
BRIEF = 30
"""A round usually takes at most so many minutes."""
FEWEST, MANY = 8, 15
"""So many jobs show what is usual, and so many are frequent."""
PLAY = 0.0002
"""A job on a fixed beat may always miss it by this share of the period."""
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
    """Rounds finds the supposed services that are routine work, by their words, size or rhythm.

    A round is far shorter and more frequent than the other services of its machine. Where the jobs
    have no durations, their costs stand in. Where sizes do not part them, a round is a job that
    recurs under one text or on a fixed beat, with other services in between.
    """

    def __init__(self, services: Sequence[Row], minute: float) -> None:
        self.minute, self.is_timed = minute, any(row.duration for row in services[:SAMPLE])
        self.limits: dict[Row, int] = {}
        """Each round, with a size that parts the rounds of its machine from the services."""
        self.recurring: dict[Row, str] = {}
        """Each of the other rounds, with its text or its beat."""
        self._find(services[:SAMPLE])
        if self.recurring and len(services) > SAMPLE:
            self.recurring.clear()
            self._find(services)

    def _find(self, services: Sequence[Row]) -> None:
        for jobs in by_owner(row for row in services if row.has_start).values():
            sized = sorted(filter(self._size, jobs), key=self._size)
            count = _smaller_kind(list(map(self._size, sized)))
            is_regular = count and irregularity(sized[:count], sized[0].group) < 2 * REGULAR
            if (count >= MANY or is_regular) and self._are_slight(sized[:count], sized[count:]):
                usual = self._usual(sized[:count])
                limit = min(3 * usual, math.sqrt(usual * self._usual(sized[count:])))
                self.limits |= dict.fromkeys(sized[:count], math.ceil(limit))
            elif len(jobs) > MANY:
                for trait, rounds in _recurring(by_start(jobs), 24 * 60 * self.minute):
                    others = list(set(jobs) - set(rounds))
                    if len(rounds) >= MANY and self._are_slight(rounds, others):
                        self.recurring |= dict.fromkeys(rounds, trait)
                        break

    def _are_slight(self, rounds: Sequence[Row], others: Sequence[Row]) -> bool:
        """Tell whether jobs are smaller than the others, and are brief or outnumber them."""
        usual = self._usual(rounds)
        are_most = len(rounds) >= len(others)
        longest = 2 * BRIEF if are_most else BRIEF
        is_slight = usual <= longest if self.is_timed else are_most
        return is_slight and 1.5 * usual <= self._usual(others) and len(others) > 2

    def traits(self, rows: Sequence[Row], stated: Sequence[str]) -> dict[Row, str]:
        """Return the topic, size, text or beat that marks each round among the rows of one group.

        A size among the `stated` traits goes before one that was found.
        """
        topics = {row: topic_of(row.text) for row in rows if row.text}
        traits = {
            row: topic for row, topic in topics.items() if BY_TOPIC.get(topic) is Meaning.ROUTINE
        }
        unit = "min" if self.is_timed else "in cost"
        limits = list(map(int, re.findall(rf"up to (\d{{1,9}}) {unit}", " ".join(stated))))
        limits = limits or [self.limits[r] for r in self.limits.keys() & rows if r not in traits]
        if limit := max(limits, default=0):
            texts = {row.text for row in self.limits}
            for jobs in by_owner(row for row in rows if self._size(row)).values():
                for row in self._up_to(limit, by_start(jobs)):
                    if row.text in texts or topics.get(row) != RENEWAL:
                        traits.setdefault(row, f"up to {limit} {unit}")
        recurring = {row: self.recurring[row] for row in self.recurring.keys() & rows}
        if names := {*stated, *recurring.values()}:
            recurring |= {row: _text_of(row) for row in topics if _text_of(row) in names}
        return recurring | traits

    def _up_to(self, limit: int, jobs: Sequence[Row]) -> Iterator[Row]:
        """Return one component's jobs up to a size. Near that size, their rhythm decides."""
        shares = np.array(list(map(self._size, jobs))) / limit
        starts, is_round = np.array([row.start for row in jobs]), shares <= 1
        if is_round.sum() >= FEWEST:
            gaps = np.diff(starts[is_round])
            period = float(np.median(gaps))
            play = max(period / 200, 3 * float(np.median(abs(gaps - period))))
            is_on_beat = _is_on_beat(starts, starts[is_round], period, play)
            fills_a_gap = is_on_beat & ~_is_near(starts, starts[is_round], period / 2)
            if 2 * fills_a_gap.sum() < (~is_round).sum():  # or else services replace the rounds
                is_round |= fills_a_gap & (shares < 1.7)
            is_round &= is_on_beat | (shares < 0.8)
        elif is_round.sum() <= min(2, len(jobs) / 4):  # this component has no rounds
            is_round = shares < 0.6
        return compress(jobs, is_round)

    def _usual(self, rows: Sequence[Row]) -> float:
        return median(list(filter(None, map(self._size, rows))) or [0])

    def _size(self, row: Row) -> float:
        return round((row.duration or 0) / self.minute if self.is_timed else row.cost or 0, 3)


def _text_of(row: Row) -> str:
    return code_of(row.text[:40])


def _recurring(jobs: Sequence[Row], day: float) -> Iterator[tuple[str, list[Row]]]:
    """Yield the jobs that share the commonest text, and those on a beat, each with a name."""
    text, _ = Counter(row.text for row in jobs).most_common(1)[0]
    if topic_of(text):  # its words tell what it is
        return
    rounds = [row for row in jobs if row.text == text]
    if text and irregularity(rounds, rounds[0].group) < UNLIKE_CHANCE:
        yield _text_of(rounds[0]), rounds
    starts = np.array([row.start for row in jobs])
    period = float(np.quantile(np.diff(starts), 0.8))  # other jobs cut some of the gaps
    misses = abs(np.diff(starts) - period)
    play = min(period / 20, PLAY * period + 4 * float(np.quantile(misses, 0.2)))
    is_on_beat = _is_on_beat(starts, starts, period, play)
    # A job that is merely late leaves a gap in the beat, and another kind of job does not.
    gaps = np.diff(starts[is_on_beat], prepend=-math.inf, append=math.inf)
    around = gaps[np.searchsorted(starts[is_on_beat], starts[~is_on_beat])]
    if day / 2 < period < 32 * day and (around < 1.5 * period).sum() > max(3, len(around) / 2):
        yield f"every {period / day:.0f} days", list(compress(jobs, is_on_beat))


def _is_on_beat(starts: Array, beats: Array, period: float, play: float) -> Array:
    """Tell for each start whether two of the sorted beats lie one or two periods from it."""
    hits = [_is_near(starts + step * period, beats, play) for step in (-2, -1, 1, 2)]
    return np.asarray(np.sum(hits, axis=0) >= 2)


def _is_near(times: Array, beats: Array, play: float) -> Array:
    return np.searchsorted(beats, times + play, "right") > np.searchsorted(beats, times - play)


def _smaller_kind(sizes: list[float]) -> int:
    """Count the first of these sorted sizes if they are a kind apart; else return 0.

    The cut is that of Otsu's method, on their logarithms.
    """
    if len(sizes) < FEWEST:
        return 0
    logs, counts = np.log(sizes), np.arange(1, len(sizes))
    lower = logs.cumsum()[:-1] / counts
    upper = (logs.sum() - lower * counts) / counts[::-1]
    between = counts * counts[::-1] * (upper - lower) ** 2 / len(logs) ** 2
    cut = int(between.argmax())
    spread = math.sqrt(max(0, logs.var() - between[cut]))  # within the two kinds
    is_apart = upper[cut] - lower[cut] > max(4.5 * spread, math.log(2.4))
    return cut + 1 if is_apart else 0
