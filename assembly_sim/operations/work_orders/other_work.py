"""The crews' other work comes from the line's routines and from the export's open orders.

An export seldom calls a routine by one name. So a machine's rows of routine work are first sorted
by their text, and then go to a routine in four steps:

1. A text goes to the routine that has most of its name in it.
2. Other texts of the same group join them, if that brings the rhythm nearer to the routine's.
3. What is left goes to a routine that has no rows yet, if it keeps that routine's rhythm.
4. What is still left, and is regular and current, is a routine that the line file lacks.

An open order belongs to the next job of its routine or its component. Any other is backlog.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, time, timedelta
from statistics import fmean, median, median_low
from typing import NamedTuple

import numpy as np

from assembly_sim.calibration.logs.history import WHOLE_MACHINE, History, Meaning, Row, by_start
from assembly_sim.calibration.logs.members import Names, is_called
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.io.tables.titles import words
from assembly_sim.model.crews import job_specs, machines_by_name, machines_of, trades_of
from assembly_sim.model.hours import DAY, WEEK
from assembly_sim.model.members import machine_names
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.plant_spec import Routine
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion
from assembly_sim.operations.work_orders.problem import OtherWork
from assembly_sim.support.errors import InputError

WITHIN = 0.1
"""By default a routine may be done this share of its interval early."""
ALIKE = 0.25
"""Two intervals keep the same rhythm if they differ by less than this share."""
LAPSED = 2.5
"""A routine that is only in the log has ended if it has no row for so many intervals."""
UNKNOWN_MINUTES = 60
"""The duration of an open order, if the log has no job like it."""
Rows = list[Row]


class Order(NamedTuple):
    """An open order is a row of the export, with the jobs that may stand for it."""

    row: Row
    jobs: Sequence[int]
    date: datetime | None


class Workload:
    """The workload is what a line file and an export add to the components' own jobs."""

    def __init__(
        self,
        spec: Line,
        line: LineArrays,
        first: datetime,
        history: History | None,
        last_planned: Mapping[tuple[str, str], datetime],
    ) -> None:
        """Gather the work for a list that begins at `first`.

        `last_planned` has the last past date of each machine's routine on the earlier lists.
        """
        self.spec, self.line, self.first = spec, line, first
        self.history = history or History("log", True, "min", [])
        self.names, self.now = Names(spec), self.history.time(first)
        self.machine_names = dict(enumerate(machine_names(spec))) | {NONE: ""}
        self.other_work: list[OtherWork] = []
        self.ordered_for: dict[int, float] = {}
        self.trades = {j: job.trade for j, job in enumerate(job_specs(spec)) if job and job.trade}
        self.descriptions: dict[int, str] = {}
        """The export's description of each machine that has one."""
        self.routines_done: dict[tuple[str, str], list[datetime]] = {}
        """The starts of each machine's routine, for those that the log would show."""
        self.notes: list[str] = []
        self._orders: dict[Row, Order] = {}
        self._line_trades = trades_of(spec)
        self._read_descriptions_and_trades()
        self._add_routines(last_planned)
        for row in self.history.open_orders:
            if row not in self._orders:
                self._add_open_order(row)
        self.open_orders = sorted(self._orders.values(), key=lambda order: order.date or first)
        self._note_unknown_trades()

    def _components(self, row: Row) -> list[int]:
        """Return all the components of the machines that a row names."""
        names = self.history.machine_lists.get(row.machine, [row.machine])
        return [c for name in names for c in self.names.called(name)]

    def _machines(self, row: Row) -> list[int]:
        return list(dict.fromkeys(self.names.members[c].machine for c in self._components(row)))

    def _jobs(self, row: Row) -> list[int]:
        """Return the components' jobs that a failure, a service or an overhaul stands for."""
        members, line = self.names.members, self.line
        wearing = [c for c in self._components(row) if members[c].spec.wear]
        named = [c for c in wearing if is_called(members[c], row.component)]
        is_whole = row.component.casefold() in WHOLE_MACHINE or len(wearing) == 1
        kinds = {
            Meaning.FAILURE: ("repair",),
            Meaning.SERVICE: ("service", "overhaul"),
            Meaning.OVERHAUL: ("overhaul", "service"),
        }.get(row.meaning, ())
        jobs = []
        for c in named or (wearing if is_whole else ()):
            rows = (int(line.components[kind][c]) for kind in kinds)
            jobs += [j for j in rows if line.jobs["offered"][j]][:1]
        return jobs

    def _read_descriptions_and_trades(self) -> None:
        """Note each machine's description, and the usual trade of each job that states none."""
        rows = [*self.history.done, *self.history.open_orders]
        for row in {row.machine: row for row in rows if row.description}.values():
            if len(machines := self._machines(row)) == 1:
                self.descriptions[machines[0]] = row.description
        by_kind = defaultdict(list)
        for row in rows:
            by_kind[row.machine, row.component, row.meaning].append(row)
        logged: dict[int, str] = {}
        for alike in by_kind.values():
            if trade := self._trade(alike):
                logged |= dict.fromkeys(self._jobs(alike[0]), trade)
        self.trades = logged | self.trades
        # A job that the log has never seen goes to whoever repairs its component.
        for parameters in self.line.components[:]:
            if parameters["repair"] in logged:
                for kind in ("service", "overhaul", "inspection"):
                    self.trades.setdefault(int(parameters[kind]), logged[parameters["repair"]])

    def _trade(self, rows: Iterable[Row]) -> str:
        """Return the trade that an open one or most of these rows name, by the line's name for it.

        A work centre such as MECH is the one trade whose name begins as it does.
        """
        with_trade = [row for row in rows if row.trade]
        counts = Counter(
            row.trade for row in [row for row in with_trade if row.is_open] or with_trade
        )
        if not counts:
            return ""
        trade = counts.most_common(1)[0][0]
        same = [name for name in self._line_trades if words(name) == words(trade)]
        alike = same or [name for name in self._line_trades if _share_in(name, trade) == 1]
        return alike[0] if len(alike) == 1 else trade

    def _note_unknown_trades(self) -> None:
        """Warn of the export's trades that the line's crews do not have."""
        used = {*self.trades.values(), *(work.trade for work in self.other_work)} - {""}
        if self._line_trades and (unknown := sorted(used.difference(self._line_trades))):
            self.notes.append(
                f"Warning: `crews` has no trade like {abridged_list(unknown)}, so that work takes "
                "whoever is free. Call the trades as the export does."
            )

    def _add_routines(self, last_planned: Mapping[tuple[str, str], datetime]) -> None:
        """Add the routines: those of the whole line, and then each machine's."""
        rows = [*self.history.done, *self.history.open_orders]
        rows = [row for row in rows if row.meaning is Meaning.ROUTINE]
        self._logs_routines = any(not row.is_open for row in rows)
        stated, named = defaultdict[int, list[OtherWork]](list), machines_by_name(self.spec)
        for routine in self.spec.routines:
            for machine in [member.machine for member in machines_of(routine, named)] or [NONE]:
                planned = last_planned.get((self.machine_names[machine], routine.name))
                stated[machine].append(self._stated_work(routine, machine, planned))

        shares, _ = _share_by_name(rows, stated[NONE])
        for work, share in zip(stated.pop(NONE), shares, strict=True):
            self._add_routine(work, share)
        taken = {row for share in shares for row in share}
        rows_by_machine = defaultdict[int, Rows](list)
        for row in rows:
            for machine in self._machines(row) if row not in taken else ():
                rows_by_machine[machine].append(row)
        found = []
        for machine in sorted({*stated, *rows_by_machine}):
            shares, unnamed = _share_by_name(rows_by_machine[machine], stated[machine])
            left = _share_by_rhythm(shares, unnamed, stated[machine])
            for work, share in zip(stated[machine], shares, strict=True):
                self._add_routine(work, share)
            for series in filter(self._is_current_routine, left):
                self._add_routine(_logged_work(series, machine), series)
                found.append(self.other_work[-1].text)
        self._note_routines(found, is_assumed=bool(last_planned) and not self._logs_routines)

    def _note_routines(self, found: list[str], is_assumed: bool) -> None:
        """Say which routines were `found` in the log alone, and which have no known last date."""
        if found:
            self.notes.append(
                "These routines are not in the line file, and keep the rhythm that they have in "
                f"the log: {abridged_list(list(dict.fromkeys(found)))}."
            )
        undated = [
            f"{work.text} on {self.machine_names[work.machine] or 'the line'}"
            for work in self.other_work
            if work.last_start is None
        ]
        if undated:
            self.notes.append(
                f"Warning: no last date is known for {abridged_list(undated)}, so each is wanted "
                "within the first week. Give the routine a `last` date, or a name that its orders "
                "have in the log."
            )
        if is_assumed:
            self.notes.append("The routines of the last list are taken to have been done on time.")

    def _stated_work(self, routine: Routine, machine: int, planned: datetime | None) -> OtherWork:
        """Return one machine's share of a routine of the line file, in minutes.

        Its last `planned` date counts as done, unless the log would have shown that. Raise
        InputError if its `last` date is yet to come, which would keep it off the list unnoticed.
        """
        if routine.last and routine.last > self.first.date():
            raise InputError(
                f"{self.spec.name}: routine {routine.name!r:.60}: last: {routine.last} is after "
                f"the list begins on {self.first:%Y-%m-%d}. Give the date on which it was last "
                "done, in a copy of the line file as line_file=, or check from="
            )
        minutes = conversion(self.spec.time_unit, "min")
        within = WITHIN * routine.every if routine.within is None else routine.within
        dates = [datetime.combine(routine.last, time(23, 59))] if routine.last else []
        if planned and not self._logs_routines:
            dates.append(planned)
        last_start = (max(dates) - self.first) / timedelta(minutes=1) if dates else None
        return OtherWork(
            text=routine.name,
            machine=machine,
            minutes=routine.time * minutes,
            cost=routine.cost,
            trade=routine.trade or "",
            people=routine.people or 1,
            stops=routine.stops,
            every=round(routine.every * minutes, 3),
            within=within * minutes,
            last_start=last_start,
        )

    def _is_current_routine(self, rows: Rows) -> bool:
        """Return whether some rows are regular, and have not lapsed. A shutdown may intervene."""
        if not _is_regular(rows):
            return False
        silence = self.now - max(row.start for row in rows if not row.is_open)
        return silence < LAPSED * median_low(_gaps(rows)) + 3 * WEEK

    def _add_routine(self, work: OtherWork, rows: Rows) -> None:
        """Add a routine, with its last date, its trade and its open orders from its rows."""
        j = len(self.line.jobs) + len(self.other_work)
        starts = [row.start for row in rows if not row.is_open]
        if self._logs_routines:
            key = self.machine_names[work.machine], work.text
            self.routines_done[key] = list(map(self.history.date, starts))
        # A job that the log dates by its day alone may have begun at any hour of that day.
        lasts = [start - self.now + (0 if start % DAY else DAY - 1) for start in starts]
        if work.last_start is not None:
            lasts.append(work.last_start)
        orders = [row for row in rows if row.is_open]
        work = work._replace(
            trade=work.trade or self._trade(rows),
            last_start=max(lasts, default=None),
            ordered_for=min(map(self._minute_asked, orders), default=None),
        )
        self.other_work.append(work)
        for row in orders:  # an order for several machines goes to the first
            self._orders.setdefault(row, self._order(row, [j]))

    def _minute_asked(self, row: Row) -> float:
        """Return the minute of the list for which an open order is planned, or else 0."""
        return 0.0 if row.due is None else row.due - self.now

    def _order(self, row: Row, jobs: Sequence[int]) -> Order:
        date = row.start if row.due is None else row.due
        return Order(row, jobs, None if math.isnan(date) else self.history.date(date))

    def _add_open_order(self, row: Row) -> None:
        """Give an open order to a component's repair or service, or else add it as backlog."""
        jobs = self._jobs(row)
        if jobs and (row.is_down or row.is_service):
            for j in jobs if row.is_service else ():
                self.ordered_for[j] = min(
                    self._minute_asked(row), self.ordered_for.get(j, math.inf)
                )
            self._orders[row] = self._order(row, jobs)
            return
        machines = self._machines(row)
        work = OtherWork(
            text=row.text or row.component or row.group,
            machine=machines[0] if len(machines) == 1 else NONE,
            minutes=row.duration or self._expected_duration(row, jobs),
            trade=self._trade([row]),
            ordered_for=self._minute_asked(row),
        )
        self._orders[row] = self._order(row, [len(self.line.jobs) + len(self.other_work)])
        self.other_work.append(work)

    def _expected_duration(self, order: Row, jobs: Sequence[int]) -> float:
        """Return the minutes of an order's own job on the line, or else of those like it."""
        if jobs:
            quanta = self.line.jobs["time"]["mean"][jobs[0]]
            return float(
                quanta * self.line.parameters.quantum * conversion(self.spec.time_unit, "min")
            )
        in_group = [row for row in self.history.done if row.group == order.group]
        same_text = [row for row in in_group if row.text == order.text]
        return _usual_duration(same_text) or _usual_duration(in_group) or UNKNOWN_MINUTES


def _logged_work(rows: Rows, machine: int) -> OtherWork:
    """Return the routine that a regular series of rows shows, named as its first row is."""
    first = by_start(row for row in rows if not row.is_open)[0]
    every = DAY * max(1, round(median_low(_gaps(rows)) / DAY))
    text = first.text or first.component or first.group or "routine"
    minutes = _usual_duration(rows) or UNKNOWN_MINUTES
    return OtherWork(text, machine, minutes, every=every, within=WITHIN * every)


def _share_by_name(
    rows: Rows, routines: Sequence[OtherWork]
) -> tuple[list[Rows], dict[str, list[Rows]]]:
    """Take step 1. Return each routine's rows, and by group the rows of each text that is left."""
    by_text = defaultdict[tuple[str, str], Rows](list)
    for row in rows:
        # A bare number is a date or a counter, and says nothing of the work.
        text = [word for word in words(f"{row.text} {row.component}").split() if not word.isdigit()]
        by_text[row.group, " ".join(text)].append(row)
    shares: list[Rows] = [[] for _ in routines]
    unnamed = defaultdict[str, list[Rows]](list)
    for (group, name), series in by_text.items():
        fits = [_fit(f"{name} {group}", series, work) for work in routines]
        if fits and max(fits)[0] > 0.5:
            shares[fits.index(max(fits))] += series
        else:
            unnamed[group].append(series)
    return shares, unnamed


def _fit(text: str, rows: Rows, routine: OtherWork) -> tuple[float, float]:
    """Return how well the rows of one text fit a routine: first by name, and then by rhythm.

    Part of the name is not enough for rows that come far more often. A monthly check must not be
    taken for the yearly one.
    """
    share = _share_in(routine.text, text)
    is_more_frequent = _is_regular(rows) and 2 * median_low(_gaps(rows)) < (routine.every or 0)
    return 0 if share < 1 and is_more_frequent else share, -_mismatch(rows, routine)


def _share_by_rhythm(
    shares: list[Rows], unnamed: dict[str, list[Rows]], routines: Sequence[OtherWork]
) -> list[Rows]:
    """Take steps 2 and 3, which add to the routines' `shares`. Return the series that are left."""
    left: list[Rows] = []
    for group, texts in unnamed.items():
        texts = [series for series in texts if not all(row.is_open for row in series)]
        together = [row for series in texts for row in series]
        for work, share in zip(routines, shares, strict=True):
            is_nearer = _unevenness(share + together, work) < _unevenness(share, work)
            is_its_group = any(row.group == group for row in share)
            if is_its_group and is_nearer and _mismatch(share + together, work) < ALIKE:
                share += together
                break
        else:
            is_one_routine = _is_regular(together) and not all(map(_is_regular, texts))
            left += [together] if is_one_routine else texts
    for work, share in zip(routines, shares, strict=True):
        in_rhythm = [series for series in left if _mismatch(series, work) < ALIKE]
        if in_rhythm and all(row.is_open for row in share):
            nearest = min(in_rhythm, key=lambda series: _duration_gap(series, work))
            share += nearest
            left.remove(nearest)
    return left


def _share_in(name: str, text: str) -> float:
    """Return the share of a name's words that a text has, whole or cut short as in `insp`."""

    def is_alike(word: str, other: str) -> bool:
        stem = max(3, min(len(word) - 1, len(other) - 1, 6))
        return word[:stem] == other[:stem]

    text_words = words(text).split() + re.findall(r"[^\W\d]+", words(text))
    found = [any(is_alike(word, other) for other in text_words) for word in words(name).split()]
    return sum(found) / max(1, len(found))


def _gaps(rows: Rows) -> list[float]:
    """Return the minutes between the starts of the finished rows."""
    return np.diff([row.start for row in by_start(row for row in rows if not row.is_open)]).tolist()


def _mismatch(rows: Rows, routine: OtherWork) -> float:
    """Return by what share the usual gap between some rows differs from a routine's interval."""
    gaps = _gaps(rows)
    return abs(median_low(gaps) / routine.every - 1) if gaps and routine.every else math.inf


def _unevenness(rows: Rows, routine: OtherWork) -> float:
    """Return by what share a gap between some rows differs from a routine's, on average."""
    shares = [min(1, abs(gap / routine.every - 1)) for gap in _gaps(rows) if routine.every]
    return fmean(shares) if shares else math.inf


def _duration_gap(rows: Rows, routine: OtherWork) -> float:
    """Return by how many minutes the usual duration of some rows differs from a routine's."""
    return abs((_usual_duration(rows) or routine.minutes) - routine.minutes)


def _is_regular(rows: Rows) -> bool:
    """Return whether three rows or more are finished, and most of their gaps are alike."""
    if len(gaps := _gaps(rows)) < 2 or (usual := median_low(gaps)) < DAY / 2:
        return False
    return sum(abs(gap / usual - 1) < ALIKE for gap in gaps) >= 0.6 * len(gaps)


def _usual_duration(rows: Iterable[Row]) -> float | None:
    """Return the median duration of the rows that have one."""
    durations = [row.duration for row in rows if row.duration]
    return median(durations) if durations else None
