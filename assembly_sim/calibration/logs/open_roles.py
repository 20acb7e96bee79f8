"""The columns of a plant's records that have no role, and the roles that their cells would fit.

A column is asked about if it could fill a role that is still open. Its cells decide that, whatever
the language of its title. A title can only add to the suspicion.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from statistics import StatisticsError, correlation, median

import numpy as np

from assembly_sim.calibration.logs.columns import LifeColumns, splits
from assembly_sim.calibration.logs.events import code_of, is_flag
from assembly_sim.calibration.logs.kinds import are_totals
from assembly_sim.calibration.logs.leftover import COUNTS, MACHINES, SAMPLE, Leftover
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.times import Times
from assembly_sim.io.tables.dates import read_dates
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles, is_numbering
from assembly_sim.io.tables.table import MOST_LISTED, Column
from assembly_sim.io.tables.titles import is_titled, mentions, title_key
from assembly_sim.support.errors import InputError

FEW_CODES, SMALL_COUNT = 6, 10
_COMPONENTS = ("compon", "part", "assembly", "subassembly")
_DURATIONS = ("duration", "down", "outage", "repair", "dauer")
_PASSED_OVER: dict[str, tuple[str, ...]] = {
    "time": ("meter", "life"),
    "end": ("end", "planned end"),
}
_PASSED_OVER |= {role: (role,) for role in ("duration", "station", "component", "entry", "count")}
"""A user who names a role's column has passed over the others with such titles."""


class OpenRoles:
    """Of one table."""

    def __init__(
        self, roles: Roles, columns: LifeColumns, times: Times, options: LogOptions
    ) -> None:
        self.roles, self.columns, self.times, self.options = roles, columns, times, options
        passed = [title for role in roles.named for title in _PASSED_OVER.get(role, ())]
        kept = (
            one for one in roles.free if not (is_numbering(one) or is_titled(one.title, *passed))
        )
        free = (Leftover(roles.table, one) for one in kept)
        self.all = [one for one in free if len(one.counts) > 1 or one.column.unit]

    def ask(self, is_log: bool, needs_events: bool) -> None:
        """`needs_events` unless the file's kind of row is known in another way."""
        machines = [one for one in self.all if self.may_name_machines(one, is_log)]
        self.ask_for_the_machine(machines, is_log)
        for one in self.all:
            guesses = [*self.as_events(one, needs_events), *self.as_component(one, one in machines)]
            guesses += self.in_a_log(one) if is_log else self.beside_lives(one)
            if guesses:
                self.roles.ask(one.column, "is not used, and could change the result", *guesses)

    def is_open(self, role: str) -> bool:
        return role not in self.roles.named and getattr(self.columns, role, None) is None

    def choice(self, role: str, one: Leftover, meaning: str, **keys: str) -> Answer:
        return self.roles.choice(role, one.column, meaning, **keys)

    def may_name_machines(self, one: Leftover, is_log: bool) -> bool:
        if "station" in self.roles.named or not one.is_label or len(one.values) < 2:
            return False
        if is_flag(one.column):
            return False
        station = self.columns.station
        if station and (
            len(set(station.cells)) > 1 or mentions(station.title, (*MACHINES, "stat"))
        ):
            if not (is_log and splits(one.column, station)):
                return False
            within = len(set(station.cells)) > 1 and not splits(station, one.column)
            return within or one.is_key or self.makes_regular(one, station)
        plain = not (self.columns.count or self.columns.entry or self.columns.lower)
        plain &= not (self.options.kind or is_titled(self.columns.time.title, "life"))
        return is_log or (plain and are_totals(self.by(one.column, self.times.time)))

    def makes_regular(self, one: Leftover, station: Column) -> bool:
        """Whether jobs that come at random on a station keep a rhythm under each of its values."""
        both = Column("", list(map(" ".join, zip(station.cells, one.column.cells, strict=True))))
        whole, apart = (
            [b - a for own in self.by(owner, self.times.time) for a, b in pairwise(sorted(own))]
            for owner in (station, both)
        )
        if len(apart) < 10 or not any(apart):
            return False
        before, after = (np.std(gaps) / np.mean(gaps) for gaps in (whole, apart))
        return bool(before > 0.6 and after < 0.75 * before)

    def ask_for_the_machine(self, candidates: Sequence[Leftover], is_log: bool) -> None:
        if not candidates:
            return
        station, kind = self.columns.station, {} if is_log else {"kind": "log"}
        totals = "" if is_log else ", whose times are running totals"
        self.roles.table.ask(
            "which column names the machine?",
            *(
                self.choice("station", one, one.column.shown + totals, **kind)
                for one in sorted(candidates, key=lambda one: not one.is_key)[:MOST_LISTED]
            ),
            self.roles.choice("station", station, station.shown)
            if station
            else Answer({"columns.station": "none"}, "none of them"),
        )

    def as_events(self, one: Leftover, needs_events: bool) -> Iterator[Answer]:
        few = needs_events and one.is_label and len(one.counts) <= FEW_CODES
        if self.is_open("failed") and not self.columns.survivors and (few or is_flag(one.column)):
            for code in sorted({code_of(cell) for cell in one.counts}):
                yield self.choice("failed", one, f"only {code} is a failure", failure=code)

    def as_component(self, one: Leftover, may_be_machine: bool) -> Iterator[Answer]:
        hinted = one.hints(*_COMPONENTS) or title_key(one.column.title) == "comp"
        inner = may_be_machine and self.columns.station
        if self.is_open("component") and not one.is_numeric and (hinted or inner):
            yield self.choice("component", one, "it names the component")

    def beside_lives(self, one: Leftover) -> Iterator[Answer]:
        if not one.is_numeric or one.is_id or is_flag(one.column):
            return
        given = [number for number in one.numbers if number is not None]
        small = min(given, default=0) <= SMALL_COUNT or one.hints(*COUNTS)
        if self.is_open("count") and one.is_whole and small and not one.column.unit:
            yield self.choice("count", one, "it counts the lives that end at each time")
            if not (self.columns.lower or self.columns.failed or self.columns.dated):
                meaning = "it counts the failures since the time before"
                yield self.choice("count", one, meaning, kind="intervals")
        if self.columns.dated or not given:
            return
        timed = one.column.unit or is_titled(one.column.title, "meter", "life", "any time", "lower")
        timed = timed or one.hints("time", "suspen", "censor")
        pairs = zip(one.numbers, self.times.as_written, strict=False)
        earlier = all(a <= b for a, b in pairs if a is not None and b is not None)
        if earlier and (timed or min(given) == 0 or len(set(given)) > FEW_CODES):
            if self.is_open("entry"):
                yield self.choice("entry", one, "it is the age from which each life was watched")
            if self.is_open("lower") and self.is_open("entry"):
                yield self.choice("lower", one, "it is the age at which each last worked")
        if timed and "time" not in self.roles.named:
            yield self.choice("time", one, "it is the length of each life")

    def in_a_log(self, one: Leftover) -> Iterator[Answer]:
        untimed = self.is_open("duration") and (self.is_open("end") or self.times.by_day)
        if one.is_date:
            yield from self.as_date(one, untimed and self.is_open("end"))
        elif one.is_clock:
            yield from self.as_clock(one, untimed)
        elif self.may_be_a_status(one):
            for cell in one.counts:
                done = {"done": code_of(cell)}
                others = ",".join(code_of(other) for other in one.counts if other != cell)
                meaning = f"only {done['done']} is a job that was done"
                yield self.choice("status", one, meaning, **done, not_done=f"[{others}]")
        elif one.is_numeric and not is_flag(one.column):
            yield from self.as_number(one, untimed)

    def may_be_a_status(self, one: Leftover) -> bool:
        """Most orders were done, whatever their machine and their kind."""
        if not (self.is_open("status") and 1 < len(one.counts) <= FEW_CODES):
            return False
        if is_flag(one.column) or one.hints("stat"):
            return not self.is_open("failed") or one.hints("stat")
        ((usual, number),) = one.counts.most_common(1)
        given = filter(None, (self.columns.station, self.columns.failed))
        mostly = bool(usual) and number >= max(5, 2 / 3 * len(one.column.cells))
        return mostly and not one.is_numeric and all(splits(one.column, other) for other in given)

    def as_number(self, one: Leftover, untimed: bool) -> Iterator[Answer]:
        pairs = zip(one.numbers, self.times.duration, strict=False)
        ratios = [number / time for number, time in pairs if number and time]
        if len(ratios) > 2 and np.ptp(np.quantile(ratios, (0.1, 0.9))) < 0.1 * median(ratios):
            return  # it repeats the duration
        if (
            one.column.unit
            and self.is_open("duration")
            and (end := self.columns.end)
            and not untimed
        ):
            stood = self.roles.choice("end", end).keys
            yield self.choice("duration", one, "it is how long the work took", **stood)
        timed = is_titled(one.column.title, "meter", "life", "any time")
        rises = are_totals(self.by(self.columns.station, one.numbers, self.times.time))
        if "time" not in self.roles.named and (timed or (rises and self.keeps_pace(one))):
            yield self.choice("time", one, "it is the running total of a meter", kind="log")
            if not rises:
                yield self.choice("time", one, "it is the length of each life", kind="lifetimes")
        varies = one.column.unit or not (one.is_id or one.is_label)
        if untimed and (timed or varies or one.hints(*_DURATIONS)):
            if one.column.unit:
                yield self.choice("duration", one, "it is the job's duration")
            for unit in () if one.column.unit else ("h", "min"):
                meaning = f"it is the job's duration in {unit}"
                yield self.choice("duration", one, meaning, **{"units.duration": unit})
        if self.is_open("count") and one.is_whole and one.hints("count", "failures", "events"):
            yield self.choice("count", one, "it counts the lives of a row", kind="lifetimes")

    def keeps_pace(self, one: Leftover) -> bool:
        """Order numbers rise too, but alike on all machines, or whatever the time between jobs."""
        if not one.is_id:
            return True
        numbers = [number or 0 for number in one.numbers]
        times = [time or 0 for time in self.times.time[: len(numbers)]]
        rises, waits = (
            [
                b - a
                for own in self.by(self.columns.station, values, times)
                for a, b in pairwise(own)
            ]
            for values in (numbers, times)
        )
        with suppress(StatisticsError):
            return correlation(numbers, times) < 0.95 and correlation(rises, waits) > 0.7
        return False

    def as_date(self, one: Leftover, untimed: bool) -> Iterator[Answer]:
        title, own = one.column.title, self.columns.time.title
        if not self.columns.dated:
            return
        offsets = [
            b - a for a, b in zip(self.times.as_written, self.dates(one), strict=False) if a and b
        ]
        if not any(offsets):
            return
        if untimed and min(offsets) >= 0 and not is_titled(title, "planned start", "reported"):
            yield self.choice("end", one, "it is when the job ended")
        if "time" in self.roles.named:
            return
        station = self.columns.station
        if max(offsets) <= 0 and not (station and len(set(station.cells)) < len(station.cells)):
            end = self.roles.choice("end", self.columns.time).keys
            yield self.choice("time", one, "it is when each life began", **end, kind="lifetimes")
        planned = is_titled(title, "planned start", "planned end", "reported")
        if not (planned or mentions(own, ("act", "malf", "fail", "aus", "stör"))):
            yield self.choice("time", one, "it is when the job began")

    def as_clock(self, one: Leftover, untimed: bool) -> Iterator[Answer]:
        """Those that repeat the time of a date have been set aside."""
        if self.columns.dated and self.is_open("time_of_day"):
            by_day = not any((time or 0) % 86_400 for time in self.times.as_written)
            if by_day or is_titled(one.column.title, "time of day"):
                yield self.choice("time_of_day", one, "it is when the job began")
        if self.columns.dated and untimed:
            yield self.choice("end_time_of_day", one, "it is when the job ended")
        if untimed:
            yield self.choice("duration", one, "it is the job's duration")

    def dates(self, one: Leftover) -> list[float | None]:
        order = self.options.date_order or self.roles.table.settled.get("date_order")
        with suppress(InputError):
            style = self.options.model_copy(update={"date_order": order})
            return read_dates(*one.sample(), style=style)[0]
        return []

    def by(
        self,
        owner: Column | None,
        values: Sequence[float | None],
        order: Sequence[float | None] = (),
    ) -> list[list[float]]:
        """Each owner's values, in the order of the rows unless another is given."""
        found = defaultdict[str, list[float]](list)
        places = range(min(len(values), SAMPLE))
        for index in sorted(places, key=lambda i: order[i] or 0) if order else places:
            if (value := values[index]) is not None:
                found[owner.cells[index] if owner else ""].append(value)
        return list(found.values())
