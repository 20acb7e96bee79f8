"""Find the single dates, durations and costs that would move a result far, and ask about each row.

The answers name a row by its order, or else by its machine and its start, so that they still hold
in next week's export. They apply only to a row that stands out, so a corrected one counts in full.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from assembly_sim.calibration.logs.history import JOBS, History, Meaning, Row, by_start, counted
from assembly_sim.calibration.logs.hours import Hours
from assembly_sim.calibration.logs.options import VERDICTS, LogOptions, Purpose, pairs_in
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.table import MOST_LISTED
from assembly_sim.io.tables.titles import words
from assembly_sim.model.records import Array

FEWEST_ROWS, MOST_SLIPS = 8, 3
"""So many rows show what is usual. More than so many that stand out together are no slips."""
FAR = 1 / 3
"""A figure moves a result far if it alone raises its component's mean by this share."""
MONTH, YEAR = 25, 300
"""The days by which a date with a wrong month, or a wrong year, is out at least."""


class Verdicts:
    """Verdicts holds what the user has said about single rows, under `rows`."""

    def __init__(self, options: LogOptions) -> None:
        self.by_name = defaultdict(list)
        for name, verdict in pairs_in(options.rows):
            self.by_name[words(name)].append(verdict)

    def on(self, name: str) -> list[str]:
        return self.by_name.get(words(name), [])

    def answer(self, name: str, verdict: str, meaning: str) -> Answer:
        return Answer({"rows": f"{words(name)}:{verdict}"}, meaning)


class Slip(NamedTuple):
    """A Slip is a row that stands out, with the remedies that fit it, the likeliest first."""

    row: Row
    finding: str
    remedies: list[str]
    """Each is a verdict, or a day on which the job may truly have begun."""


class Slips:
    """Slips checks the rows of a log, applies the user's verdicts, and asks for the rest."""

    def __init__(self, history: History, options: LogOptions, purpose: Purpose) -> None:
        self.history, self.purpose = history, purpose
        self.verdicts, self.day = Verdicts(options), 24 * 60 * history.minute
        self.questions: dict[Row, Question] = {}
        self.names: dict[Row, str] = {}

    def settle(self) -> list[Question]:
        checks = (
            [self._far_dates, self._misplaced_dates, self._backward_ends]
            if self.history.dated
            else []
        )
        checks += (
            [self._long_jobs] if self.purpose.list_from else [self._long_jobs, self._dear_jobs]
        )
        rows = [row for row in counted(self.history.rows) if row.meaning is not Meaning.RUNNING]
        for check in checks:
            if slips := list(check(rows)):
                for slip in slips:
                    self._settle(slip)
                rows = [row for row in counted(rows) if row not in self.questions]
        return list(self.questions.values())[: 2 * MOST_LISTED]

    def _settle(self, slip: Slip) -> None:
        row = slip.row
        start = (
            f"{self.history.date(row.start):%Y%m%d %H%M}"
            if self.history.dated
            else f"{row.start:.0f}"
        )
        name = self.names.setdefault(row, row.order or f"{row.asset or row.machine} {start}")
        choices = [*slip.remedies, "right", "ignored"]
        fitting = [
            v
            for v in self.verdicts.on(name)
            if v in choices or (v not in VERDICTS and "no cost" not in choices)
        ]
        if row.is_confirmed or fitting[-1:] == ["right"]:
            row.is_confirmed = True
        elif fitting:
            self._apply(row, fitting[-1])
        else:
            meanings = {
                "right": "it is right",
                "ignored": "leave the row out",
                "no cost": "its cost is unknown",
                "no end": "its end is unknown",
            }
            answers = [
                self.verdicts.answer(name, v, meanings.get(v, f"it began on {v}")) for v in choices
            ]
            about = ", ".join(
                filter(None, (row.order and f"order {row.order}", row.machine, row.component))
            )
            text = (
                f"{row.place}{f' ({about[:100]})' if about else ''}: {slip.finding}. Correct it, or"
            )
            self.questions[row] = Question(text, answers)

    def _apply(self, row: Row, verdict: str) -> None:
        if verdict == "ignored":
            row.ignore("a slip: you said so")
            return
        if verdict == "no cost":
            row.cost = None
        elif verdict == "no end":
            row.end = row.duration = None
        elif self.history.dated:
            start = datetime.combine(
                date.fromisoformat(verdict), self.history.date(row.start).time()
            )
            before, row.start = row.start, self.history.time(start)
            if row.end and abs(row.end - before) < abs(row.end - row.start):  # it had the same slip
                row.end += row.start - before
            elif row.end:
                row.duration = float(f"{row.end - row.start:.9g}") if row.end > row.start else None
        row.why += f", corrected: {verdict}"

    def _date_slip(self, row: Row, finding: str, near: float) -> Slip:
        """Return a slip of a date, with the day near `near` that differs in year or month."""
        start, usual = self.history.date(row.start), self.history.date(near)
        days = []
        if row.end and abs(row.end - near) < MONTH * self.day < abs(row.end - row.start):
            days.append(self.history.date(row.end))
        for change in ({"year": usual.year}, {"month": usual.month}):
            with suppress(ValueError):
                days.append(start.replace(**change))  # type: ignore[arg-type]
        likely = [
            f"{day:%Y-%m-%d}"
            for day in days
            if abs((day - usual).days) < 2 * MONTH and day != start
        ]
        return Slip(row, f"its date, {start:%Y-%m-%d}, {finding}", likely[:1])

    def _far_dates(self, rows: Sequence[Row]) -> Iterator[Slip]:
        """Yield the few first or last rows that lie beyond a gap far wider than any other."""
        if len(rows) < FEWEST_ROWS:
            return
        ordered = by_start(rows)
        most = max(1, min(MOST_SLIPS, len(rows) // 20))
        gaps = np.diff([row.start for row in ordered]) / self.day
        inner = gaps[most:-most]
        early = np.flatnonzero(gaps[:most] > max(3 * inner.max(), YEAR))
        late = np.flatnonzero(
            gaps[-most:] > max(3 * inner.max(), min(YEAR, max(MONTH, inner.sum() / 4)))
        )
        far = ordered[: early[-1] + 1] if len(early) else []
        far += ordered[late[0] - most :] if len(late) and not self.purpose.has_last_day else []
        for row in far:
            index = rows.index(row)
            neighbours = [
                other.start for other in rows[max(0, index - 2) : index + 3] if other not in far
            ]
            yield self._date_slip(
                row, "is far from all the others", float(np.median(neighbours or [row.start]))
            )

    def _misplaced_dates(self, rows: Sequence[Row]) -> Iterator[Slip]:
        """Yield the few rows that lie far from both neighbours, in a file that is in order."""
        days = np.array([row.start for row in rows]) / self.day
        steps = np.diff(days)
        if len(rows) < 2 * FEWEST_ROWS or min((steps < 0).mean(), (steps > 0).mean()) > 0.2:
            return
        days *= 1 if (steps < 0).mean() <= 0.2 else -1
        before, middle, after = days[:-2], days[1:-1], days[2:]
        distances = np.maximum(before - middle, middle - after).clip(0) * (before <= after)
        limit = max(MONTH, 5 * np.sort(distances)[-1 - MOST_SLIPS])
        for index in np.flatnonzero(
            (distances > limit) & (distances > 2 * (after - before))
        ).tolist():
            earlier, row, later = rows[index : index + 3]
            if (
                earlier.source == later.source
                and row.meaning in {earlier.meaning, later.meaning} | JOBS
            ):
                yield self._date_slip(
                    row,
                    "is far from those of the rows around it",
                    (earlier.start + later.start) / 2,
                )

    def _backward_ends(self, rows: Sequence[Row]) -> Iterator[Slip]:
        """Yield the rows that end days before they start. A lesser slip only costs a duration."""
        for row in rows:
            if row.end is not None and row.end < row.start - 2 * self.day:
                day = f"{self.history.date(row.end):%Y-%m-%d}"
                yield Slip(row, f"it ends on {day}, before it starts", ["no end", day])
            elif row.end is not None and row.end < row.start:
                self.history.warnings.append(
                    f"An end before its start is taken as empty: {row.place}."
                )
                row.end = None

    def _long_jobs(self, rows: Sequence[Row]) -> Iterator[Slip]:
        jobs = [row for row in rows if row.duration and row.meaning in JOBS]
        durations = np.array([row.duration for row in jobs], float)
        line = self.purpose.line
        if jobs and line and line.calendar and self.history.dated:  # a job may lie still overnight
            worked = np.array(
                Hours(line, self.history.time_unit, min(row.start for row in jobs)).worked(jobs)
            )
            durations = np.where(worked > 0, np.minimum(durations, worked), durations)
        for row, ratio in _far_above(jobs, durations):
            hours = (row.duration or 0) / self.history.minute / 60
            took = f"{hours / 24:.0f} days" if hours > 48 else f"{hours:.3g} h"
            remedies = ["no end"]
            if row.end and hours > 24 and self.history.dated:
                remedies.append(f"{self.history.date(row.end):%Y-%m-%d}")
            yield Slip(
                row,
                f"its duration, {took}, is {ratio:.0f} times that of such a {row.meaning}",
                remedies,
            )

    def _dear_jobs(self, rows: Sequence[Row]) -> Iterator[Slip]:
        jobs = [row for row in rows if row.cost and row.meaning in JOBS]
        for row, ratio in _far_above(jobs, np.array([row.cost for row in jobs], float)):
            yield Slip(
                row,
                f"its cost, {row.cost:,.0f}, is {ratio:.0f} times that of such a {row.meaning}",
                ["no cost"],
            )


def _far_above(rows: Sequence[Row], values: Array) -> Iterator[tuple[Row, float]]:
    """Yield each row whose value alone moves its component's mean far, with its ratio to the usual.

    That ratio must also stand out among those of the whole log, since jobs may vary widely.
    A short log says little of how widely, and a component's only job has just the others' to go by.
    """
    peers = defaultdict(list)
    for index, row in enumerate(rows):
        peers[row.machine, row.component, row.meaning].append(index)
    ratios, rises, leeway = np.ones((3, len(rows)))
    for indices in peers.values():
        group = values[indices]
        if len(group) == 1:
            ratios[indices], leeway[indices] = group / np.median(values), 10
        else:
            ratios[indices] = group / np.sort(group)[(len(group) - 1) // 2]
            rises[indices] = group.mean() * (len(group) - 1) / (group.sum() - group).clip(1e-12) - 1
    possible_slips = max(1, min(MOST_SLIPS, len(rows) // 10), len(rows) // 50)
    widest = np.sort(ratios / leeway)[:-possible_slips].max(initial=1)
    excess = ratios / leeway / max(3 * widest, 5 if len(rows) >= 20 else 10)
    # The more glaring the figure, the less it needs to move the mean.
    for index in np.flatnonzero((excess > 1) & (rises * (excess / 2).clip(1, 10) > FAR)).tolist():
        yield rows[index], ratios[index]
