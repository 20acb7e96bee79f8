"""Find the single dates, durations and costs that would move a result far, and ask about each row.

The answers name a row by its order, or else by its machine and its start, so that they still hold
in next week's export. They apply only to a row that stands out, so a corrected one counts in full.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime
from string import digits

import numpy as np
from dateutil.relativedelta import relativedelta
from scipy.special import stdtrit

from assembly_sim.calibration.logs.history import JOBS, History, Meaning, Row, counted
from assembly_sim.calibration.logs.hours import Hours
from assembly_sim.calibration.logs.options import VERDICTS, LogOptions, Purpose, verdict_answer
from assembly_sim.calibration.logs.repeats import UNLIKELY
from assembly_sim.calibration.logs.rhythms import SAMPLE
from assembly_sim.io.tables.questions import Question
from assembly_sim.io.tables.table import MOST_LISTED, abridged_list
from assembly_sim.model.records import Array

FEWEST_ROWS, MOST_SLIPS = 8, 3
"""So many rows show what is usual. More than so many that stand out together are no slips."""
FAR = 1 / 3
"""A figure moves a result far if it alone raises its component's mean by this share."""
MONTH, YEAR = 25, 300
"""A date with a wrong month, or a wrong year, is out by at least so many days."""
Slip = tuple[Row, str, list[str]]
"""A Slip is a row, what stands out in it, and the verdicts or true days that would mend it."""


class Slips:
    """Slips checks the rows of a log, applies the user's verdicts, and asks for the rest."""

    def __init__(
        self, history: History, options: LogOptions, purpose: Purpose, exports: Collection[str]
    ) -> None:
        """Prepare the checks. `exports` names the files that are no histories."""
        self.exports = exports
        self.history, self.options, self.purpose = history, options, purpose
        self.day = 24 * 60 * history.minute
        self.questions: dict[Row, Question] = {}
        self.names: dict[Row, str] = {}

    def settle(self) -> list[Question]:
        dates = [self._stray_dates, self._backward_ends] if self.history.dated else []
        costs = [] if self.purpose.list_from else [self._dear_jobs]
        rows = [row for row in counted(self.history.rows) if row.meaning is not Meaning.RUNNING]
        for check in (*dates, self._long_jobs, *costs):
            if slips := list(check(rows)):
                for slip in slips:
                    self._settle(*slip)
                rows = [row for row in counted(rows) if row not in self.questions]
        routines = [
            row for row in self.history.rows if row.meaning is Meaning.ROUTINE and row.has_start
        ]
        for row, _, _ in self._long_jobs(routines):  # only a crew's hours rest on these
            self._apply(row, "right" if row.is_confirmed else "no end")
        return list(self.questions.values())[: 2 * MOST_LISTED]

    def _settle(self, row: Row, finding: str, remedies: list[str]) -> None:
        start = f"{self.history.date(row.start):%Y%m%d %H%M}" if self.history.dated else row.start
        name = self.names.setdefault(row, row.order or f"{row.asset} {start}")
        choices = [*remedies, "right", "ignored"]
        takes_days = self.history.dated and "no cost" not in remedies
        stated = ["right"] if row.is_confirmed else self.options.verdicts_on(name)
        if fitting := [v for v in stated if v in choices or (takes_days and v not in VERDICTS)]:
            self._apply(row, fitting[-1])
            return
        names = row.order and f"order {row.order}", row.machine, row.component
        about = f" ({', '.join(filter(None, names))[:100]})" if any(names) else ""
        text = f"{row.place}: the {row.meaning}{about} {finding}."
        answers = [verdict_answer(name, verdict) for verdict in choices]
        self.questions[row] = Question(f"{text} Correct it, or", answers)

    def _apply(self, row: Row, verdict: str) -> None:
        if verdict == "right":
            row.is_confirmed = True
            return
        row.why += f", corrected: {verdict}"
        if verdict == "ignored":
            row.ignore("a slip: you said so")
        elif verdict == "no cost":
            row.cost = None
        elif verdict == "no end":
            row.end = row.duration = None
        else:
            start = datetime.combine(
                date.fromisoformat(verdict), self.history.date(row.start).time()
            )
            before, row.start = row.start, self.history.time(start)
            if row.end and abs(row.end - before) < abs(row.end - row.start):  # it had the same slip
                row.end += row.start - before
            elif row.end:
                row.set_end(row.end)

    def _stray_dates(self, rows: Sequence[Row]) -> Iterator[Slip]:
        """Yield the rows whose date is far from all others, or from those of the rows around it."""
        if len(rows) < FEWEST_ROWS:
            return
        days = np.array([row.start for row in rows]) / self.day
        # A date that was corrected in a history leaves its row where the slip had put it.
        in_file = np.flatnonzero([row.source in self.exports for row in rows])
        by_order = _by_order_number(rows)
        beyond = _beyond_a_gap(days, self.purpose.has_last_day)
        # An order may wait for months, so among the orders only a wrong year stands out.
        findings = [
            ("the rows around it", in_file, _out_of_order(days[in_file], MONTH)),
            ("the orders around it", by_order, _out_of_order(days[by_order], YEAR)),
            ("all the others", np.arange(len(rows)), beyond),
        ]
        strays = {
            rows[sequence[place]]: (others, days[sequence[max(0, place - 2) : place + 3]])
            for others, sequence, places in findings
            for place in places
        }
        for row, (others, around) in strays.items():
            start = self.history.date(row.start)
            usual = self.history.date(np.median(around) * self.day)
            guesses = [
                start + relativedelta(years=round((usual - start).days / 365)),
                start + relativedelta(month=usual.month),
            ]
            guesses[:0] = [self.history.date(row.end)] if row.end else []
            likely = [
                day
                for day in guesses
                if abs(day - usual).days < 2 * MONTH < 2 * abs(day - start).days
            ]
            finding = f"has a date, {start.date()}, that is far from {others}"
            yield row, finding, [str(day.date()) for day in likely[:1]]

    def _backward_ends(self, rows: Sequence[Row]) -> Iterator[Slip]:
        """Yield the rows that end days before they start. A lesser slip only costs a duration."""
        lesser = []
        for row in (row for row in rows if row.end is not None and row.end < row.start):
            if row.finish < row.start - 2 * self.day:
                day = self._day_of(row.finish)
                yield row, f"has an end, {day}, that is before its start", ["no end", day]
            else:
                row.end = None
                lesser.append(row.number)
        if lesser:
            warning = f"An end before its start is taken as empty: row {abridged_list(lesser)}."
            self.history.warnings.append(warning)

    def _day_of(self, time: float) -> str:
        return str(self.history.date(time).date())

    def _long_jobs(self, rows: Sequence[Row]) -> Iterator[Slip]:
        jobs = [row for row in rows if row.duration and row.meaning is not Meaning.STOP]
        durations = np.array([row.duration for row in jobs], float)
        line, dated = self.purpose.line, self.history.dated
        if jobs and line and line.calendar and dated:  # a job may lie still overnight
            hours = Hours(line, self.history.time_unit, min(row.start for row in jobs))
            worked = np.array(hours.worked(jobs))
            durations = np.where(worked > 0, np.minimum(durations, worked), durations)
        for row, ratio in _far_above(jobs, durations):
            days = (row.duration or 0) / self.day
            took = f"{days:.0f} days" if days > 2 else f"{24 * days:.3g} h"
            remedies = ["no end", self._day_of(row.finish)] if dated and days > 1 else ["no end"]
            yield row, f"has a duration of {took}, {ratio:.0f} times the usual", remedies

    def _dear_jobs(self, rows: Sequence[Row]) -> Iterator[Slip]:
        jobs = [row for row in rows if row.cost and row.meaning in JOBS]
        for row, ratio in _far_above(jobs, np.array([row.cost for row in jobs], float)):
            yield row, f"has a cost of {row.cost:,.0f}, {ratio:.0f} times the usual", ["no cost"]


def _beyond_a_gap(days: Array, has_last_day: bool) -> list[int]:
    """Return the places of the few first or last days that lie beyond a gap far wider than any."""
    order, most = days.argsort(), max(1, min(MOST_SLIPS, len(days) // 20))
    gaps = np.diff(days[order])
    widest, span = gaps[most:-most].max(), gaps[most:-most].sum()
    early = np.flatnonzero(gaps[:most] > max(3 * widest, YEAR))
    late = np.flatnonzero(gaps[-most:] > max(3 * widest, np.clip(span / 4, MONTH, YEAR)))
    first = order[: early.max(initial=-1) + 1].tolist()
    return first + (order[late[0] - most :].tolist() if len(late) and not has_last_day else [])


def _by_order_number(rows: Sequence[Row]) -> Array:
    """Return the places of the rows by their order numbers, or none if these are not one series."""
    orders = [row.order for row in rows]
    if not all(orders) or len({order.rstrip(digits) for order in orders[:SAMPLE]}) > 1:
        return np.array([], int)
    return np.lexsort((orders, list(map(len, orders))))


def _out_of_order(days: Array, least: float) -> list[int]:
    """Return the places of the few days that lie far from both neighbours, if most are in order."""
    if len(days) < 2 * FEWEST_ROWS:
        return []
    days = days if (np.diff(days) < 0).mean() < 0.5 else -days
    if (np.diff(days) < 0).mean() > 0.2:
        return []
    before, middle, after = days[:-2], days[1:-1], days[2:]
    distances = np.maximum(before - middle, middle - after).clip(0) * (before <= after)
    limit = max(least, 5 * np.sort(distances)[-1 - MOST_SLIPS])
    is_far = distances > np.maximum(limit, 2 * (after - before))
    places = [int(place) + 1 for place in np.flatnonzero(is_far)]
    if not places and np.diff(middle).min() > -MONTH:  # the first and last have one neighbour
        places += [0] if days[0] > days[1] + YEAR else []
        places += [len(days) - 1] if days[-1] < days[-2] - YEAR else []
    return places


def _far_above(rows: Sequence[Row], values: Array) -> Iterator[tuple[Row, float]]:
    """Yield each row whose value alone moves its component's mean far, with its ratio to the usual.

    Jobs may vary widely, so the value must also be an outlier. That is Student's test on the
    logarithms, with the spread of the whole log and Bonferroni's correction. A component's only
    job is set against those of the others, which may be quite unlike it.
    """
    if len(rows) < 3:
        return
    numbers: dict[tuple[str, ...], int] = {}
    kinds = ((r.machine, r.component, r.meaning if r.meaning in JOBS else r.group) for r in rows)
    kind = np.array([numbers.setdefault(key, len(numbers)) for key in kinds])
    peers, logs = np.bincount(kind)[kind] - 1, np.log(values)

    def mean_of_peers(figures: Array) -> Array:
        means = (np.bincount(kind, figures)[kind] - figures) / peers.clip(1)
        return np.where(peers, means, np.median(figures))

    excesses, widening = logs - mean_of_peers(logs), np.sqrt(1 + 1 / peers.clip(1))
    # The most extreme are left out of the spread, since they may be slips or the peers of one.
    errors = np.sort(abs(excesses / widening)[peers > 0])
    errors = errors[: -max(2, len(errors) // 50)]
    freedom = max(2, len(errors) - len(np.unique(kind[peers > 0])))
    spread = math.sqrt((errors**2).sum() / max(1, len(errors)))
    limits = -stdtrit(freedom, UNLIKELY / len(rows)) * spread * widening
    limits = limits.clip(math.log(7 if len(rows) >= 20 else 10)) + math.log(10) * (peers == 0)
    rises = (values / mean_of_peers(values) - 1) / (peers + 1)
    # The more glaring the figure, the less it needs to move the mean.
    is_far = rises * (np.exp(excesses - limits) / 2).clip(1, 10) > FAR
    for index in np.flatnonzero((excesses > limits) & is_far).tolist():
        yield rows[index], math.exp(excesses[index])
