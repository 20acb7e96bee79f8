"""Make one job of the rows that tell of the same one.

That happens where exports overlap, where a stop is cut at midnight or entered twice, where one row
has a machine go down and another has it run again, and where a service raises a repair order.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from scipy.special import gammainc

from assembly_sim.calibration.logs.history import (
    JOBS,
    History,
    Meaning,
    Row,
    by_machine,
    by_owner,
    by_start,
    counted,
)
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.records import Array

SHORT, ADJOINING, SHIFT, LONGEST_BREAK, DAY = 10, 1.001, 8 * 60, 12 * 60, 24 * 60
"""These are times in minutes. `SHORT` is the longest that a short stop usually lasts."""
MOST_TWINS = 50
TINY, UNLIKELY = 0.02, 0.002
"""A life is tiny at this share of the mean. A coincidence is asked about below this chance."""


def merge_overlaps(histories: list[list[Row]], exports: list[list[Row]], minute: float) -> None:
    """Keep one of the rows that several files have, and ignore the others.

    A finished order wins over an open one. Next a history wins, since it may have been corrected,
    and then the latest export.
    """

    def keys(row: Row, with_group: bool) -> Iterator[Hashable]:
        start = round(row.start / minute, 3) // 1 if row.has_start else None
        if row.order:
            yield row.machine, row.component, row.order
        if row.has_start:
            yield row.machine, row.component, start, row.meaning
        if row.due:
            yield row.machine, row.component, round(row.due / minute), row.group
        if with_group and start:  # since the user may have changed the meaning or the component
            yield row.machine, start, row.group, row.asset

    def are_one(row: Row, twin: Row) -> bool:
        """Tell whether dates allow it, since order numbers may recur. A slip keeps the hour."""
        if row.is_open or twin.is_open or not (row.has_start and twin.has_start):
            return True
        apart = round(abs(row.start - twin.start) / minute)
        return apart <= 3 * DAY or (apart % DAY == 0 and round(row.start / minute) % 60 != 0)

    if len(histories + exports) < 2:
        return
    exports = sorted(exports, key=lambda rows: -max((r.start for r in counted(rows)), default=0))
    earlier = defaultdict[Hashable, list[Row]](list)
    by_order: dict[str, Row] = {}
    for number, rows in enumerate(histories + exports):
        counts = Counter(row.order for row in rows)
        sole = {row.order: row for row in rows if row.order and counts[row.order] == 1}
        same_orders = _same_orders(sole, by_order, minute)
        matched, fresh = set(same_orders.values()), []
        for row in rows:
            twins = (twin for key in keys(row, True) for twin in earlier.get(key, [])[:MOST_TWINS])
            twins = (twin for twin in twins if twin not in matched and are_one(row, twin))
            if twin := same_orders.get(row) or next(twins, None):
                matched.add(twin)
                kept, dropped = (row, twin) if twin.is_open and not row.is_open else (twin, row)
                dropped.ignore(f"repeated: it is also in {kept.place}")
            else:
                fresh.append(row)
        for row in fresh:
            for key in keys(row, with_group=number < len(histories)):
                earlier[key].append(row)
        by_order |= {row.order: row for row in fresh if row.order in sole}


def _same_orders(rows: dict[str, Row], earlier: dict[str, Row], minute: float) -> dict[Row, Row]:
    """Pair the rows of two files by their orders, even if a machine or a date was corrected.

    Order numbers may recur, so they are trusted only if most of those pairs begin together.
    """
    pairs = [(row, earlier[order]) for order, row in rows.items() if order in earlier]
    together = {row for row, twin in pairs if abs(row.start - twin.start) <= minute}
    if 2 * len(together) <= len(pairs):
        return {}
    return {row: twin for row, twin in pairs if row in together or row.machine == twin.machine}


def end_stops_at_restarts(rows: Sequence[Row]) -> None:
    """Make each row that says `running again` the end of the job before it."""
    has_restarts = Meaning.RESTART in {row.meaning for row in rows}
    for jobs in by_machine(row for row in rows if row.has_start).values() if has_restarts else ():
        stop = None
        for row in sorted(jobs, key=lambda row: (row.start, row.meaning is Meaning.RESTART)):
            if row.meaning is not Meaning.RESTART:
                stop = row
                continue
            row.ignore(f"a restart: it ends the stop in row {stop.number}" if stop else "a restart")
            if stop and stop.end is None:
                stop.set_end(row.start)
            stop = None


class Repeats:
    """Repeats joins the rows of one job, and asks about jobs that are improbably close."""

    def __init__(self, history: History, options: LogOptions) -> None:
        self.options, self.minute, self.dated = options, history.minute, history.dated
        self.day = history.day_if_coarse(history.rows)
        self.at_services: list[tuple[Row, Row]] = []
        """Each failure that began during a service or within a shift of it, with that service."""
        self.services = self.expected_at_services = self.failures = 0.0
        self.tiny_lives: list[tuple[float, float, Row]] = []
        """The chance of so short a life, its length and its failure, for each that is tiny."""

    def settle(self, rows: Sequence[Row]) -> list[Question]:
        for jobs in by_owner(row for row in rows if row.meaning in JOBS).values():
            jobs = self._joined(by_start(jobs))
            if self.dated:
                times = [(row.start, row.finish, row.duration or 0, row.is_service) for row in jobs]
                starts, ends, durations, is_service = np.array(times).T
                self._find_at_services(jobs, starts, ends, is_service > 0)
                long = np.flatnonzero((durations == 0) | (durations > SHORT * self.minute))
                long_jobs = [jobs[index] for index in long.tolist()]
                self._find_tiny_lives(long_jobs, starts[long], ends[long], is_service[long] == 0)
        return [*self._ask_about_visits(), *self._ask_about_tiny_lives()]

    def _joined(self, rows: list[Row]) -> list[Row]:
        """Return one component's jobs without those that repeat or continue the one before."""
        reach = self.minute * max(ADJOINING, (self.options.same_stop or 0) + 1e-3)
        kept = rows[:1]
        for row in rows[1:]:
            last = kept[-1]
            if row.start - last.finish <= reach and self.options.same_stop != 0:
                if last.start == row.start and last.meaning is not row.meaning and kept[1:]:
                    last = kept[-2]
                if last.meaning is row.meaning and self._is_same_job(last, row):
                    self._join(last, row)
                    continue
            kept.append(row)
        return kept

    def _is_same_job(self, last: Row, row: Row) -> bool:
        """Tell whether two close rows are one job. Two short stops, or two on a day, may not be."""
        if row.start == last.start:
            is_one_order = bool(row.order) and row.order == last.order
            is_stated = (self.options.same_stop or 0) >= DAY
            return not self.day or row.is_service or is_one_order or is_stated
        gap = (row.start - last.finish) / self.minute
        is_cut = round(row.start / self.minute) % 60 == 0  # on the hour
        has_short = any(0 < (job.duration or 0) <= SHORT * self.minute for job in (last, row))
        adjoins = -ADJOINING <= gap <= max(ADJOINING, self.options.same_stop or 0) + 1e-3
        return self.dated and not self.day and adjoins and (is_cut or not has_short)

    def _join(self, first: Row, row: Row) -> None:
        is_twice = row.start == first.start
        durations = [first.duration or 0, row.duration or 0]
        if all(durations) and not is_twice:
            gap = row.start - first.finish
            durations.append(sum(durations) + (gap if gap <= self.minute * ADJOINING else 0))
        if not (is_twice and row.cost == first.cost):
            first.cost = (first.cost or 0) + (row.cost or 0) or None
        if first.end or row.end:
            first.set_end(max(first.finish, row.finish))
        if any(durations) or self.day:
            first.duration = float(f"{max(durations):.9g}") or None
        first.is_open = row.is_open
        row.ignore(f"repeated: it is the job of row {first.number}")

    def _find_at_services(
        self, jobs: list[Row], starts: Array, ends: Array, is_service: Array
    ) -> None:
        services, failures = np.flatnonzero(is_service), np.flatnonzero(~is_service)
        if len(services):
            leaves = ends[services] + (self.day / 2 or SHIFT * self.minute)
            latest = np.searchsorted(starts[services], starts[failures], "right") - 1
            inside = (latest >= 0) & (starts[failures] <= leaves[latest])
            pairs = zip(failures[inside], services[latest[inside]], strict=True)
            self.at_services += [(jobs[failure], jobs[service]) for failure, service in pairs]
            visits = (leaves - starts[services] + self.day / 2).sum()
            self.expected_at_services += len(failures) * visits / max(np.ptp(starts), visits)
            self.services += len(services)

    def _ask_about_visits(self) -> Iterator[Question]:
        """Ask if failures begin during services improbably often, or apply the answer."""
        found, stated = self.at_services, self.options.same_visit
        for failure, service in found if stated == "service" else ():
            failure.meaning = Meaning.ROUTINE
            failure.why = f"found at a service: that of row {service.number}"
        at_once = sum(row.start <= service.finish + 60 * self.minute for row, service in found)
        are_many = len(found) >= 3 and max(10 * at_once, 4 * len(found)) >= self.services
        if are_many and gammainc(len(found), self.expected_at_services) < UNLIKELY and not stated:
            numbers = abridged_list(sorted(failure.number for failure, _ in found), 5)
            text = (
                f"a repair comes at the same time as a service in row {numbers}. What came first?"
            )
            service_first = Answer({"same_visit": "service"}, "the service, which found a defect")
            failure_first = Answer({"same_visit": "failure"}, "the failure")
            yield Question(f"{found[0][0].source}: {text}", [service_first, failure_first])

    def _find_tiny_lives(self, jobs: list[Row], starts: Array, ends: Array, failed: Array) -> None:
        """Note the tiny lives between two failures. Those of one day count as half a day."""
        gaps = np.diff(starts).clip(self.day / 2) if self.day else starts[1:] - ends[:-1]
        if len(lives := gaps[failed[1:] & (gaps > 0)]) < 3:
            return
        self.failures += len(lives)
        mean, shape = gaps.clip(0).sum() / len(lives), 1.0
        if len(lives) >= 8:  # well under the Weibull shape that the upper half of the lives shows
            middle, high = np.quantile(lives, (0.5, 0.9))
            shape = float(np.clip(0.6 / max(math.log(high / middle), 1e-9), 1, 2))
        longest = 0.6 * self.day or min(TINY * mean, LONGEST_BREAK * self.minute)
        places = np.flatnonzero((gaps > 0) & (gaps <= longest) & failed[1:] & failed[:-1])
        self.tiny_lives += [((gaps[i] / mean) ** shape, gaps[i], jobs[i + 1]) for i in places]

    def _ask_about_tiny_lives(self) -> Iterator[Question]:
        """Ask if the k-th shortest life is far shorter than the spread of the others suggests."""
        tiny = sorted(self.tiny_lives, key=lambda life: life[0])
        chances = gammainc(np.arange(len(tiny)) + 1, [self.failures * life[0] for life in tiny])
        if self.options.same_stop is None and (chances < UNLIKELY).any():
            _, gaps, rows = zip(*tiny[: np.flatnonzero(chances < UNLIKELY)[-1] + 1], strict=True)
            minutes = DAY if self.day else math.ceil(max(gaps) / self.minute - 1e-3)
            when = "on the day" if self.day else f"within {minutes} min of the end"
            numbers = abridged_list(sorted(row.number for row in rows), 5)
            text = (
                f"a failure begins {when} of the one before it, in row {numbers}. Are these the "
                "same stop?"
            )
            choices = Answer({"same_stop": str(minutes)}, "yes"), Answer({"same_stop": "1"}, "no")
            yield Question(f"{rows[0].source}: {text}", choices)
