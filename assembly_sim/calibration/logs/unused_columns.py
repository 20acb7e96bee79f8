"""Ask about a column that has no role, if its cells could fill a role that is still open.

The cells decide that, whatever the language of the title. A title can only add to the suspicion,
or show that the column is a bystander, such as the shift.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from statistics import median

import numpy as np

from assembly_sim.calibration.logs.columns import SAMPLE, splits
from assembly_sim.calibration.logs.export import Export
from assembly_sim.calibration.logs.history import COUNTED, Meaning
from assembly_sim.calibration.logs.kinds import are_totals
from assembly_sim.calibration.logs.vocabulary import code_of, is_flag
from assembly_sim.io.tables.cells import holds_numbers, read_numbers
from assembly_sim.io.tables.dates import looks_like_clock, looks_like_dates
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import is_numbering
from assembly_sim.io.tables.table import MOST_LISTED, Column
from assembly_sim.io.tables.titles import is_titled, mentions

FEW_CODES = 6
_BYSTANDERS = "shift schicht team crew technician operator priorit by plan cost kosten site vendor"
_MACHINES = "id device tag serial mach equip asset robot"
_COUNTS = "count qty quantit freq fail suspensions units weight events"
_TIMES = ("meter", "life", "any time")


def ask_about_unused_columns(export: Export) -> None:
    """Ask which column is the component, which the machine, and what any other suspect is."""
    roles, columns = export.roles, export.columns
    # A user who names a role's column has passed over the others with such titles.
    passed = [*roles.named.keys() & {"end", "duration", "station", "entry", "count"}]
    passed += _TIMES if "time" in roles.named else ()
    free = [c for c in roles.free if not (is_numbering(c) or is_titled(c.title, *passed))]
    free = [column for column in free if not mentions(column.title, _BYSTANDERS.split())]
    suspects = [Suspect(export, c) for c in free if c.unit or len(set(c.cells)) > 1]

    labels = [Suspect(export, column) for column in columns.labels]
    components = [suspect for suspect in labels + suspects if suspect.may_name_components()]
    if choices := [suspect.as_component() for suspect in components[:MOST_LISTED]]:
        none = Answer({"columns.component": "none"}, "no, each machine has one life")
        export.table.ask("does a column name components or failure modes?", *choices, none)

    suspects = [suspect for suspect in suspects if suspect not in components]
    machines = [suspect for suspect in suspects if suspect.may_name_machines()]
    machines.sort(key=lambda suspect: not suspect.hints(_MACHINES))
    keys = {} if export.kind == "log" else {"kind": "log"}
    if choices := [roles.choice("station", s.column, s.column.shown, **keys) for s in machines]:
        as_now = Answer({"columns.station": "none"}, "none of them")
        if columns.station:
            as_now = roles.choice("station", columns.station, columns.station.shown)
        export.table.ask("which column names the machine?", *choices[:MOST_LISTED], as_now)

    for suspect in suspects:
        if choices := suspect.other_roles():
            roles.ask(suspect.column, "is not used, and could change the result", *choices)


class Suspect:
    """A Suspect is a column of an export, judged by its first cells."""

    def __init__(self, export: Export, column: Column) -> None:
        self.export, self.column = export, column
        self.columns, self.times = export.columns, export.columns.times
        self.cells = column.cells[:SAMPLE]
        self.rows = export.rows[: len(self.cells)]
        self.values = set(self.cells) - {""}
        self.is_clock, self.is_date = looks_like_clock(column), looks_like_dates(column)
        self.is_numeric = holds_numbers(column) and not (self.is_clock or is_flag(column))
        self.numbers = np.array(read_numbers(*export.table.apart(column, SAMPLE)), float)
        self.is_whole = self.is_numeric and not (self.numbers % 1 > 0).any() and not column.unit
        self.repeats = len(self.values) < len(self.cells) - self.cells.count("")
        self.choices: list[Answer] = []

    def hints(self, stems: str) -> bool:
        return mentions(self.column.title, stems.split())

    @property
    def is_id(self) -> bool:
        """Whether it holds whole numbers that only tell the rows apart."""
        are_long = np.fmin.reduce(self.numbers) >= 1000 and len(set(map(len, self.values))) == 1
        is_key = are_long or self.hints("id no nr number #")
        return self.is_whole and is_key and not (self.repeats or self.hints(_COUNTS))

    @property
    def is_label(self) -> bool:
        """Whether it holds short words or whole numbers that recur."""
        if self.is_clock or self.is_date or self.column.unit or not self.repeats:
            return False
        if self.is_numeric:
            are_few = 2 * len(self.values) <= len(self.cells)
            return self.is_whole and (are_few or self.hints(_MACHINES))
        return median(cell.count(" ") for cell in self.values) < 4

    def may_name_components(self) -> bool:
        """Tell whether it holds failure modes, or labels under which the jobs keep a rhythm."""
        line, is_for_list = self.export.purpose.line, self.export.purpose.list_from
        has_components = line and any(station.components for station in line.stations)
        is_wanted = self._is_open("component") and (has_components or not is_for_list)
        if not (is_wanted and self.is_label):
            return False
        pairs = list(zip(self.rows, self.cells, strict=True))
        beside_services = [cell for row, cell in pairs if row.is_service]
        is_for_failures = len(beside_services) >= 3 and not any(beside_services)
        is_hinted = is_for_failures or self.hints("compon part fail fault defect cause problem")
        is_titled_so = is_titled(self.column.title, "failure mode", "reason")
        if is_titled_so or (is_hinted and not self.is_numeric):
            modes = Counter(cell for row, cell in pairs if cell and row.meaning is Meaning.FAILURE)
            return sum(count >= 3 for count in modes.values()) > 1
        knows_events = self.columns.labels or self.export.usual  # or else this may tell them
        if self.column.role or not (self.times.dated and self.columns.station and knows_events):
            return False
        whole, apart = (
            [b - a for starts in self._starts_by(labels) for a, b in pairwise(sorted(starts))]
            for labels in ([""] * len(self.cells), self.cells)
        )
        if len(apart) < 10 or not any(apart) or self.hints(_MACHINES):
            return False
        before, after = (np.std(gaps) / np.mean(gaps) for gaps in (whole, apart))
        return bool(before > 0.6 and after < 0.75 * before)

    def as_component(self) -> Answer:
        roles, column = self.export.roles, self.column
        keys = roles.choice("failed", column).keys if column is self.columns.failed else {}
        return roles.choice("component", column, column.shown, **keys)

    def may_name_machines(self) -> bool:
        """Tell whether its labels divide the stations of a log, or make lives into totals."""
        column, station = self.column, self.columns.station
        if "station" in self.export.roles.named or is_flag(column) or not self.is_label:
            return False
        if self.export.kind != "log":
            is_sure = self.export.options.kind or is_titled(self.times.start.title, "life")
            return (
                not is_sure and self._is_open("count") and are_totals(self._starts_by(self.cells))
            )
        if not station:
            return len(self.values) > 1
        is_one_machine = len(set(station.cells)) == 1 and not mentions(station.title, ["loc"])
        are_few = 2 * len(self.values) <= len(self.cells)  # unlike the orders in rows pasted twice
        is_finer = are_few and not (is_one_machine or splits(station, column))
        return (is_finer or self.hints(_MACHINES)) and splits(column, station)

    def other_roles(self) -> list[Answer]:
        """Return the answers that would give it a role besides the machine and the component."""
        codes = sorted(set(map(code_of, self.cells)))
        has_codes = len(codes) <= FEW_CODES and (self.is_label or is_flag(self.column))
        if has_codes and not (self.columns.labels or self.export.usual or self.columns.survivors):
            for code in codes:
                self._offer("failed", f"only {code} is a failure", failure=code)
        if self.export.kind == "log":
            self._offer_in_a_log()
            for code in codes if has_codes and self._may_be_a_status() else ():
                rest = f"[{','.join(other for other in codes if other != code)}]"
                self._offer(
                    "status", f"only {code} is a job that was done", done=code, not_done=rest
                )
        elif self.is_numeric and not self.is_id:
            self._offer_beside_lives()
        return self.choices

    def _offer_beside_lives(self) -> None:
        least = np.fmin.reduce(self.numbers)
        if self.is_whole and (least <= 10 or self.hints(_COUNTS)):
            self._offer("count", "it counts the lives that end at each time")
            if not (self.times.lower or self.columns.failed or self.times.dated):
                self._offer(
                    "count", "it counts the failures since the time before", kind="intervals"
                )
        is_time = self.column.unit or is_titled(self.column.title, *_TIMES) or self.hints("time")
        is_earlier = not (
            self.times.dated or (self.numbers > self.export.times.starts[:SAMPLE]).any()
        )
        if is_earlier and self._is_open("entry") and (is_time or not self.is_label or least == 0):
            self._offer("entry", "it is the age from which each life was watched")
            self._offer("lower", "it is the age at which each last worked")
        if is_time and not self.times.dated:
            self._offer("time", "it is the length of each life")

    def _offer_in_a_log(self) -> None:
        by_day = self.export.times.by_day
        is_untimed = self._is_open("duration") and (self._is_open("end") or by_day)
        is_time = self.is_numeric and is_titled(self.column.title, *_TIMES)
        if self.is_date and self.times.dated:
            self._offer_dates(is_untimed)
        if self.is_clock and by_day:
            self._offer("time_of_day", "it is when the job began")
        if is_time and is_untimed and not self.export.purpose.list_from:
            self._offer("time", "it is the running total of a meter", kind="log")
            self._offer("time", "it is the length of each life", kind="lifetimes")
        is_money = self.hints("labo material part total price amount") and not self.column.unit
        is_amount = (
            is_time
            or self.hints("dur down outage")
            or not (self.is_id or self.is_label or is_money)
        )
        if is_untimed and self.is_clock and not self.hints("start begin"):
            self._offer("duration", "it is the job's duration")
            self._offer("end_time_of_day", "it is when the job ended")
        elif is_untimed and self.is_numeric and is_amount:
            for unit in [self.column.unit] if self.column.unit else ["h", "min"]:
                self._offer("duration", f"it is the duration in {unit}", **{"units.duration": unit})

    def _offer_dates(self, is_untimed: bool) -> None:
        times, start = self.export.times, self.times.start
        offsets = times.dates_in(self.column, SAMPLE) - times.starts[:SAMPLE]
        is_plan = is_titled(self.column.title, "planned start", "planned end", "reported", "due")
        if is_plan or not (abs(offsets) > 0).any():
            return
        if is_untimed and (offsets < 0).sum() <= len(offsets) // 20:
            self._offer("end", "it is when the job ended")
        if not (offsets > 0).any() and len({row.machine for row in self.rows}) in (1, len(offsets)):
            end = self.export.roles.choice("end", start).keys
            self._offer("time", "it is when each life began", **end, kind="lifetimes")
        if not (self.times.end or mentions(start.title, ("act", "malf", "fail", "aus", "stör"))):
            self._offer("time", "it is when the job began")

    def _may_be_a_status(self) -> bool:
        """Tell whether its title speaks of a status, or its labels mark the untimed jobs."""
        timed = {
            *zip(self.cells, (bool(row.end or row.duration) for row in self.rows), strict=True)
        }
        marks_them = len(timed) == len(self.values) and len({flag for _, flag in timed}) == 2
        is_its_own = all(splits(self.column, label) for label in self.columns.labels[:1])
        is_hinted = self.hints("stat void cancel delet done complet closed")
        return not self.columns.statuses and (is_hinted or (marks_them and is_its_own))

    def _offer(self, role: str, meaning: str, **keys: str) -> None:
        if self._is_open(role):
            self.choices.append(self.export.roles.choice(role, self.column, meaning, **keys))

    def _is_open(self, role: str) -> bool:
        column = getattr(self.columns, role, None) or getattr(self.times, role, None)
        return role not in self.export.roles.named and column is None

    def _starts_by(self, labels: Iterable[str]) -> list[list[float]]:
        """Return the starts of each machine and label, in the order of the rows."""
        series = defaultdict(list)
        for row, label in zip(self.rows, labels, strict=True):
            if row.meaning in COUNTED and row.has_start:
                series[row.machine, label].append(row.start)
        return list(series.values())
