"""Make one job of the rows that tell of the same one.

That happens where exports overlap, where a stop is cut at midnight or entered twice, where one row
has a machine go down and another has it run again, and where a service raises a repair order.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import gammainc

from assembly_sim.calibration.logs.history import JOBS, History, Meaning, Row, by_machine
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.table import abridged_list

SHORT, ADJOINING, LONGEST_BREAK, DAY = 10, 1.001, 12 * 60, 24 * 60
"""Times in minutes. `SHORT` is the longest that a short stop usually lasts."""
TINY, UNLIKELY = 0.02, 0.002
"""A life is tiny at this share of the mean. A coincidence is asked about below this chance."""


def merge_overlaps(files: Sequence[Sequence[Row]], minute: float) -> None:
    """Ignore each row that a file before it has too, unless it has that order as still open."""

    def keys(row: Row) -> Iterator[Hashable]:
        if row.order:
            yield row.order, row.machine, row.component
        if row.start == row.start:
            start = round(row.start / minute, 3) // 1
            yield row.machine, row.component, start, row.meaning
            yield row.machine, start, row.group, row.asset

    earlier = defaultdict[Hashable, list[Row]](list)
    for rows in files:
        matched, fresh = set[Row](), []
        for row in rows:
            twins = (twin for key in keys(row) for twin in earlier.get(key, ()))
            if twin := next((twin for twin in twins if twin not in matched), None):
                matched.add(twin)
                is_news = twin.is_open and (not row.is_open or row.meaning is Meaning.IGNORED)
                kept, dropped = (row, twin) if is_news else (twin, row)
                dropped.ignore(f"repeated: it is also in {kept.place}")
            else:
                fresh.append(row)
        for row in fresh if rows is not files[-1] else ():
            for key in keys(row):
                earlier[key].append(row)


def end_stops_at_restarts(rows: Sequence[Row]) -> None:
    """Make each row that says `running again` the end of the job before it."""
    if not any(row.meaning is Meaning.RESTART for row in rows):
        return
    for jobs in by_machine(row for row in rows if row.start == row.start).values():
        stop = None
        for row in sorted(jobs, key=lambda row: (row.start, row.meaning is Meaning.RESTART)):
            if row.meaning is not Meaning.RESTART:
                stop = row
                continue
            row.ignore(f"a restart: it ends the stop in row {stop.number}" if stop else "a restart")
            if stop and stop.end is None:
                stop.end, stop.duration = row.start, float(f"{row.start - stop.start:.9g}") or None
            stop = None


class Repeats:
    """Repeats joins the rows of one job, and asks about jobs that are improbably close."""

    def __init__(self, history: History, owners: Sequence[list[Row]], options: LogOptions) -> None:
        """Take each component's rows, in order of time. Those that are joined leave the lists."""
        self.owners, self.options, self.minute = owners, options, history.minute
        self.day = history.day_if_coarse(row for rows in owners for row in rows) or (
            0.0 if history.dated else math.inf
        )
        """The time within which the log cannot tell two starts apart; infinite for a meter."""

    def settle(self) -> list[Question]:
        for rows in self.owners:
            kept = rows[:1]
            for row in rows[1:]:
                last = kept[-1]
                if last.start == row.start and last.meaning is not row.meaning and len(kept) > 1:
                    last = kept[-2]
                if last.meaning is row.meaning and self._is_same_job(last, row):
                    self._join(last, row)
                else:
                    kept.append(row)
            rows[:] = kept
        if self.day == math.inf:
            return []
        return [*self._repairs_at_services(), *self._failures_too_soon()]

    def _is_short(self, row: Row) -> bool:
        return 0 < (row.duration or 0) <= SHORT * self.minute

    def _is_same_job(self, last: Row, row: Row) -> bool:
        """Tell whether a row repeats or continues the last one of its kind.

        Short stops may well follow one another, and so may two failures on one day.
        """
        stated, gap = self.options.same_stop, (row.start - _end(last)) / self.minute
        if gap > max(ADJOINING, (stated or 0) + 1e-3) or stated == 0 or row.meaning not in JOBS:
            return False
        if self.day:
            is_vouched = (
                row.is_service or (stated or 0) >= DAY or (row.order and row.order == last.order)
            )
            return row.start == last.start and bool(is_vouched or self.day == math.inf)
        is_cut = round(row.start / self.minute) % 60 == 0  # on the hour
        adjoins = gap >= -ADJOINING and (
            is_cut or not (self._is_short(last) or self._is_short(row))
        )
        return adjoins or row.start == last.start

    def _join(self, first: Row, row: Row) -> None:
        is_twice = row.start == first.start
        durations = [first.duration or 0, row.duration or 0]
        if all(durations) and not is_twice:
            gap = row.start - _end(first)
            durations.append(sum(durations) + (gap if gap <= self.minute * ADJOINING else 0))
        if not (is_twice and row.cost == first.cost):
            first.cost = (first.cost or 0) + (row.cost or 0) or None
        if first.end or row.end or not is_twice:
            first.end = max(_end(first), _end(row))
        first.duration = float(f"{max(durations):.9g}") or None
        first.is_open = row.is_open
        row.ignore(f"repeated: it is the job of row {first.number}")

    def _repairs_at_services(self) -> list[Question]:
        """Ask if failures begin during services improbably often, or apply the answer."""
        found, services, expected = [], 0, 0.0
        for rows in self.owners:
            visits = [row for row in rows if row.is_service]
            failures = [row for row in rows if row.meaning is Meaning.FAILURE]
            if not (visits and failures):
                continue
            starts = np.array([row.start for row in visits])
            ends = np.array([_end(row) for row in visits]) + (self.day / 2 or 60 * self.minute)
            times = np.array([row.start for row in failures])
            last_visits = np.searchsorted(starts, times, "right") - 1
            inside = np.flatnonzero((last_visits >= 0) & (times <= ends[last_visits]))
            found += [(failures[index], visits[last_visits[index]]) for index in inside]
            length = max(rows[-1].start - rows[0].start, self.day, self.minute)
            expected += len(failures) * (ends - starts + self.day / 2).sum() / length
            services += len(visits)
        if self.options.same_visit == "service":
            for failure, visit in found:
                failure.meaning, failure.why = (
                    Meaning.ROUTINE,
                    f"found at the service in row {visit.number}",
                )
        is_unlikely = (
            len(found) >= max(3, services / 10) and gammainc(len(found), expected) < UNLIKELY
        )
        if self.options.same_visit or not is_unlikely:
            return []
        numbers = abridged_list(sorted(failure.number for failure, _ in found), 5)
        text = (
            f"{found[0][0].source}: a repair comes at the same time as a service in row "
            f"{numbers}. Which was the visit?"
        )
        choices = [
            Answer(
                {"same_visit": "service"},
                "a service, at which the fitter found something to repair",
            )
        ]
        return [
            Question(
                text,
                [
                    *choices,
                    Answer(
                        {"same_visit": "failure"}, "a failure, after which the service was done too"
                    ),
                ],
            )
        ]

    def _failures_too_soon(self) -> list[Question]:
        """Ask if the k-th shortest life is far shorter than the spread of the others suggests."""
        count, tiny = 0, []
        for rows in self.owners if self.options.same_stop is None else ():
            jobs = [row for row in rows if row.meaning in JOBS and not self._is_short(row)]
            failed = np.array([row.meaning is Meaning.FAILURE for row in jobs], bool)
            if self.day:  # failures of one day count as half a day apart
                gaps = np.diff([row.start for row in jobs]).clip(self.day / 2)
            else:
                gaps = np.array([later.start - _end(earlier) for earlier, later in pairwise(jobs)])
            if len(lives := gaps[failed[1:] & (gaps > 0)]) < 3:
                continue
            count += len(lives)
            mean, shape = gaps.clip(0).sum() / len(lives), 1.0
            if (
                len(lives) >= 8
            ):  # well under the Weibull shape that the upper half of the lives shows
                middle, high = np.quantile(lives, (0.5, 0.9))
                shape = float(np.clip(0.6 / max(math.log(high / middle), 1e-9), 1, 2))
            longest = 0.6 * self.day or min(TINY * mean, LONGEST_BREAK * self.minute)
            places = np.flatnonzero((gaps > 0) & (gaps <= longest) & failed[1:] & failed[:-1])
            tiny += [((gaps[i] / mean) ** shape, gaps[i], jobs[i + 1]) for i in places]
        tiny.sort(key=lambda life: life[0])
        ranks = [
            k for k, (chance, *_) in enumerate(tiny, 1) if gammainc(k, count * chance) < UNLIKELY
        ]
        if not ranks:
            return []
        _, doubted_gaps, doubted = zip(*tiny[: ranks[-1]], strict=True)
        minutes = DAY if self.day else math.ceil(max(doubted_gaps) / self.minute - 1e-3)
        when = "on the day" if self.day else f"within {minutes} min of the end"
        numbers = abridged_list(sorted(row.number for row in doubted), 5)
        text = (
            f"{doubted[0].source}: a failure begins {when} of the one before it, in row "
            f"{numbers}. Are these the same stop?"
        )
        return [
            Question(
                text,
                [
                    Answer({"same_stop": str(minutes)}, "yes"),
                    Answer({"same_stop": "1"}, "no, it failed again"),
                ],
            )
        ]


def _end(row: Row) -> float:
    return row.end or row.start + (row.duration or 0)
