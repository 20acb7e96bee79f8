"""Ask about a column that has no role, if its cells could fill a role that is still open.

The cells decide that, whatever the language of the title. A title can only add to the suspicion,
or show that the column is a bystander, such as the shift.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from assembly_sim.calibration.logs.columns import SAMPLE, splits
from assembly_sim.calibration.logs.export import Export
from assembly_sim.calibration.logs.history import Meaning
from assembly_sim.calibration.logs.kinds import are_totals
from assembly_sim.calibration.logs.times import DAY
from assembly_sim.calibration.logs.vocabulary import code_of, is_flag
from assembly_sim.io.tables.cells import holds_numbers, read_numbers
from assembly_sim.io.tables.dates import looks_like_clock, looks_like_dates
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import is_numbering
from assembly_sim.io.tables.table import MOST_LISTED, Column
from assembly_sim.io.tables.titles import is_titled, mentions, title_key

FEW_CODES = 6
_BYSTANDERS: tuple[str, ...] = (
    "shift",
    "schicht",
    "team",
    "crew",
    "technician",
    "operator",
    "priorit",
    "by",
    "plan",
)
_BYSTANDERS += ("cost", "kosten", "price", "site", "depart", "vendor", "weekday", "employee")
_MACHINES = ("device", "tag", "serial", "mach", "equip", "asset", "robot")
_COUNTS = ("count", "qty", "quantit", "freq", "fail", "suspensions", "units", "weight", "events")
_STATUSES = ("stat", "void", "cancel", "delet", "done", "complet", "closed")
_TIMES = ("meter", "life", "any time")


class Unused:
    """An Unused column knows what its first cells are like."""

    def __init__(self, export: Export, column: Column) -> None:
        self.column, self.title = column, column.title
        self.cells = column.cells[:SAMPLE]
        self.values = [cell for cell in dict.fromkeys(self.cells) if cell]
        self.is_clock, self.is_date = looks_like_clock(column), looks_like_dates(column)
        is_numeric = holds_numbers(column) and not self.is_clock
        self.numbers = np.array(
            read_numbers(*export.table.apart(column, SAMPLE)) if is_numeric else [], float
        )
        self.given = self.numbers[np.isfinite(self.numbers)]
        self.is_whole = len(self.given) > 0 and not (self.given % 1).any() and not column.unit
        self.repeats = len(self.values) < len(self.cells) - self.cells.count("")
        self.is_key = mentions(self.title, _MACHINES) or title_key(self.title).endswith(" id")

    @property
    def is_id(self) -> bool:
        """Whether it holds whole numbers that only tell the rows apart."""
        if self.repeats or not self.is_whole or mentions(self.title, _COUNTS):
            return False
        are_long = self.given.min() >= 1000 and len(set(map(len, self.values))) == 1
        are_dense = len(self.given) >= 10 and np.ptp(self.given) < 1.5 * len(self.cells)
        return are_long or are_dense or mentions(self.title, ("id", "no", "nr", "number", "#"))

    @property
    def is_label(self) -> bool:
        """Whether it holds short words or whole numbers that recur."""
        if self.is_clock or self.is_date or self.column.unit or not self.repeats:
            return False
        if len(self.given):
            return self.is_whole and (2 * len(self.values) <= len(self.cells) or self.is_key)
        return median(cell.count(" ") for cell in self.values) < 4


class UnusedColumns:
    """UnusedColumns asks about the columns of one export that could change the result."""

    def __init__(self, export: Export) -> None:
        self.export, self.roles, self.columns = export, export.roles, export.columns
        self.times, self.is_log = export.columns.times, export.kind == "log"
        self.rows = export.rows[: min(SAMPLE, len(export.table.rows))]
        # A user who names a role's column has passed over the others with such titles.
        passed: list[str] = [
            role
            for role in ("end", "duration", "station", "entry", "count")
            if role in self.roles.named
        ]
        passed += _TIMES if "time" in self.roles.named else ()
        self.unused = [
            Unused(export, column)
            for column in self.roles.free
            if not (
                is_numbering(column)
                or is_titled(column.title, *passed)
                or mentions(column.title, _BYSTANDERS)
            )
            and (column.unit or len(set(column.cells)) > 1)
        ]

    def ask(self) -> None:
        offered = self._offer_components()
        unused = [candidate for candidate in self.unused if candidate.column not in offered]
        self._ask_for_the_machine(list(filter(self._may_name_machines, unused)))
        for candidate in unused:
            choices = list(self._as_events(candidate))
            choices += self._in_a_log(candidate) if self.is_log else self._beside_lives(candidate)
            if choices:
                self.roles.ask(
                    candidate.column, "is not used, and could change the result", *choices
                )

    def _is_open(self, role: str) -> bool:
        column = getattr(self.columns, role, None) or getattr(self.times, role, None)
        return role not in self.roles.named and column is None

    def _series(self, values: Sequence[float], labels: Sequence[str] = ()) -> list[list[float]]:
        """Return the values of each machine and label, in the order of the rows."""
        series = defaultdict(list)
        for row, value, label in zip(self.rows, values, labels or [""] * len(values), strict=False):
            if value == value and row.meaning not in (Meaning.IGNORED, Meaning.ROUTINE):
                series[row.machine, label].append(value)
        return list(series.values())

    def _offer_components(self) -> list[Column]:
        """Offer as components the failure modes, and any column under which jobs keep a rhythm."""
        line, is_for_list = self.export.purpose.line, self.export.purpose.list_from
        has_components = bool(line and any(station.components for station in line.stations))
        if not self._is_open("component") or (is_for_list and not has_components):
            return []

        def holds_modes(column: Column) -> bool:
            rows = zip(self.rows, column.cells, strict=False)
            modes = Counter(cell for row, cell in rows if cell and row.meaning is Meaning.FAILURE)
            is_named = is_titled(column.title, "failure mode", "reason") or mentions(
                column.title, ("compon", "part", "assembl", "subassembl")
            )
            return is_named and sum(count >= 3 for count in modes.values()) > 1

        offered = [column for column in self.columns.labels if holds_modes(column) and self.is_log]
        for candidate in self.unused:
            is_inner = self.is_log and self.columns.station and not candidate.is_key
            if candidate.is_label and (
                holds_modes(candidate.column) or (is_inner and self._has_rhythm(candidate))
            ):
                offered.append(candidate.column)
        choices = []
        for column in offered[:MOST_LISTED]:
            keys = self.roles.choice("failed", column).keys if column is self.columns.failed else {}
            choices.append(self.roles.choice("component", column, column.shown, **keys))
        if choices:
            none = Answer({"columns.component": "none"}, "no, each machine has one life")
            self.export.table.ask(
                "does a column name components or failure modes, each with a life of its own?",
                *choices,
                none,
            )
        return offered

    def _has_rhythm(self, candidate: Unused) -> bool:
        """Tell whether jobs that come at random on a machine are regular under each label."""
        starts = [row.start for row in self.rows]
        whole, apart = (
            [b - a for times in self._series(starts, labels) for a, b in pairwise(sorted(times))]
            for labels in ((), candidate.cells)
        )
        if len(apart) < 10 or not any(apart):
            return False
        before, after = (np.std(gaps) / np.mean(gaps) for gaps in (whole, apart))
        return bool(before > 0.6 and after < 0.75 * before)

    def _may_name_machines(self, candidate: Unused) -> bool:
        column, station = candidate.column, self.columns.station
        if (
            "station" in self.roles.named
            or not candidate.is_label
            or len(candidate.values) < 2
            or is_flag(column)
        ):
            return False
        if station and len(set(station.cells)) > 1:
            is_finer = self.is_log and splits(column, station)
            return is_finer and (candidate.is_key or not splits(station, column))
        if station and mentions(station.title, (*_MACHINES, "stat")):
            return self.is_log and candidate.is_key
        is_plain = not (
            self.columns.count or self.times.entry or self.times.lower or self.export.options.kind
        )
        starts = self._series([row.start for row in self.rows], candidate.cells)
        return self.is_log or (
            is_plain and not is_titled(self.times.start.title, "life") and are_totals(starts)
        )

    def _ask_for_the_machine(self, candidates: list[Unused]) -> None:
        roles, station = self.roles, self.columns.station
        keys, remark = (
            ({}, "") if self.is_log else ({"kind": "log"}, ", whose times are running totals")
        )
        candidates.sort(key=lambda candidate: not candidate.is_key)
        choices = [
            roles.choice("station", c.column, c.column.shown + remark, **keys)
            for c in candidates[:MOST_LISTED]
        ]
        none = Answer({"columns.station": "none"}, "none of them")
        if choices:
            as_now = roles.choice("station", station, station.shown) if station else none
            self.export.table.ask("which column names the machine?", *choices, as_now)

    def _as_events(self, candidate: Unused) -> Iterator[Answer]:
        codes = sorted(set(map(code_of, candidate.column.cells[:SAMPLE])))
        has_codes = (candidate.is_label and len(codes) <= FEW_CODES) or is_flag(candidate.column)
        if has_codes and not (self.columns.labels or self.export.usual or self.columns.survivors):
            for code in codes:
                yield self.roles.choice(
                    "failed", candidate.column, f"only {code} is a failure", failure=code
                )

    def _beside_lives(self, candidate: Unused) -> Iterator[Answer]:
        column, given, choice = candidate.column, candidate.given, self.roles.choice
        if not len(given) or candidate.is_id or is_flag(column):
            return
        if (
            self._is_open("count")
            and candidate.is_whole
            and (given.min() <= 10 or mentions(column.title, _COUNTS))
        ):
            yield choice("count", column, "it counts the lives that end at each time")
            if not (self.times.lower or self.columns.failed or self.times.dated):
                yield choice(
                    "count",
                    column,
                    "it counts the failures since the time before",
                    kind="intervals",
                )
        is_time = (
            column.unit
            or is_titled(column.title, *_TIMES, "lower")
            or mentions(column.title, ("time", "suspen", "censor"))
        )
        is_earlier = not (candidate.numbers > self.export.times.starts[:SAMPLE]).any()
        if (
            is_earlier
            and not self.times.dated
            and self._is_open("entry")
            and (is_time or given.min() == 0 or len(set(given)) > FEW_CODES)
        ):
            yield choice("entry", column, "it is the age from which each life was watched")
            if self._is_open("lower"):
                yield choice("lower", column, "it is the age at which each last worked")
        if is_time and not self.times.dated and "time" not in self.roles.named:
            yield choice("time", column, "it is the length of each life")

    def _in_a_log(self, candidate: Unused) -> Iterator[Answer]:
        column, choice = candidate.column, self.roles.choice
        is_untimed = self._is_open("duration") and (
            self._is_open("end") or self.export.times.by_day
        )
        if candidate.is_date:
            yield from (
                self._as_date(column, is_untimed and self._is_open("end"))
                if self.times.dated
                else ()
            )
        elif candidate.is_clock:
            if (
                self.times.dated
                and self._is_open("time_of_day")
                and not (self.export.times.starts % DAY > 0).any()
            ):
                yield choice("time_of_day", column, "it is when the job began")
            if is_untimed and not mentions(column.title, ("start", "begin")):
                yield choice("duration", column, "it is the job's duration")
                yield choice("end_time_of_day", column, "it is when the job ended")
        elif self._may_be_a_status(candidate):
            codes = sorted(set(map(code_of, candidate.cells)))
            for code in codes:
                others = f"[{','.join(other for other in codes if other != code)}]"
                yield choice(
                    "status",
                    column,
                    f"only {code} is a job that was done",
                    done=code,
                    not_done=others,
                )
        elif len(candidate.given) and not is_flag(column):
            yield from self._as_number(candidate, is_untimed)

    def _may_be_a_status(self, candidate: Unused) -> bool:
        """Tell whether its title speaks of a status, or its labels mark the untimed jobs."""
        if (
            self.columns.statuses
            or "status" in self.roles.named
            or len(candidate.values) > FEW_CODES
        ):
            return False
        timed = {
            (cell, bool(row.end or row.duration))
            for row, cell in zip(self.rows, candidate.cells, strict=True)
        }
        tells_timing = len(timed) == len(dict(timed)) and len(set(dict(timed).values())) == 2
        is_its_own = all(splits(candidate.column, label) for label in self.columns.labels[:1])
        return mentions(candidate.title, _STATUSES) or (
            tells_timing and is_its_own and candidate.is_label and "" not in candidate.cells
        )

    def _as_number(self, candidate: Unused, is_untimed: bool) -> Iterator[Answer]:
        column, choice = candidate.column, self.roles.choice
        is_time = is_titled(column.title, *_TIMES)
        by_date = np.argsort(self.export.times.starts[:SAMPLE], kind="stable")
        readings = defaultdict(list)
        for index in by_date[np.isfinite(candidate.numbers[by_date])]:
            readings[self.rows[index].machine].append(candidate.numbers[index])
        rises = are_totals(list(readings.values()))
        if "time" not in self.roles.named and not self.export.purpose.list_from:
            if (is_time and not self.times.duration and is_untimed) or (
                rises and (is_time or not candidate.is_id)
            ):
                yield choice("time", column, "it is the running total of a meter", kind="log")
            if is_time and is_untimed and not rises:
                yield choice("time", column, "it is the length of each life", kind="lifetimes")
        is_amount = is_time or column.unit or not (candidate.is_id or candidate.is_label)
        if is_untimed and (
            is_amount or mentions(column.title, ("dur", "down", "outage", "repair", "dauer"))
        ):
            for keys in (
                [{}] if column.unit else [{"units.duration": unit} for unit in ("h", "min")]
            ):
                yield choice("duration", column, "it is the job's duration", **keys)
        if (
            self._is_open("count")
            and candidate.is_whole
            and mentions(column.title, ("count", "failures"))
        ):
            yield choice("count", column, "it counts the lives of a row", kind="lifetimes")

    def _as_date(self, column: Column, may_be_end: bool) -> Iterator[Answer]:
        start, station, choice = self.times.start, self.columns.station, self.roles.choice
        offsets = self.export.times.dates_in(column, SAMPLE) - self.export.times.starts[:SAMPLE]
        if not (abs(offsets) > 0).any() or is_titled(
            column.title, "planned start", "planned end", "reported", "due"
        ):
            return
        if may_be_end and (offsets < 0).sum() <= len(offsets) // 20:
            yield choice("end", column, "it is when the job ended")
        if "time" in self.roles.named:
            return
        if not (offsets > 0).any() and not (
            station and len(set(station.cells)) < len(station.cells)
        ):
            yield choice(
                "time",
                column,
                "it is when each life began",
                **choice("end", start).keys,
                kind="lifetimes",
            )
        is_sure = mentions(start.title, ("act", "malf", "fail", "aus", "stör")) or (
            self.times.end and is_titled(start.title, "start")
        )
        if not is_sure:
            yield choice("time", column, "it is when the job began")
