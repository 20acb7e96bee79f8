"""When each job of a log began and ended, where dates and times of day may have a column each."""

import re
from itertools import product
from typing import NamedTuple

from assembly_sim.calibration.logs.columns import LifeColumns
from assembly_sim.io.tables.dates import DateStyle, looks_like_clock, read_clocks, read_dates
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Column, Table
from assembly_sim.io.tables.titles import is_titled, mentions
from assembly_sim.model.units import SECONDS

DAY, SAMPLE, MOST_CLOCKS = SECONDS["d"], 500, 8
ROLES = ("time_of_day", "end_time_of_day")
_HINTS = (("start", "begin", "from"), ("end", "fin", "stop", "to"))

Seconds = list[float | None]


class Moments(NamedTuple):
    starts: Seconds
    ends: Seconds


def read_moments(roles: Roles, columns: LifeColumns, style: DateStyle, local: bool) -> Moments:
    """In seconds. A column with the time of day at which jobs end becomes `columns.end`."""
    table, given = roles.table, [one for one in (columns.time, columns.end) if one]
    if columns.end and looks_like_clock(columns.end):
        roles.named[ROLES[1]] = [given.pop()]
    days = read_dates(table, *given, style=style, local=local)
    clocks = _paired(roles, given, days)
    for clock, role in zip(clocks, ("time of day", "the end's time of day"), strict=True):
        if clock:
            roles.use(clock, role)
    columns.end = columns.end or clocks[1]
    return _joined(days, [read_clocks(table, clock) if clock else None for clock in clocks])


def is_by_day(times: Seconds) -> bool:
    return not any(time and time % DAY for time in times)


def _joined(days: list[Seconds], clocks: list[Seconds | None]) -> Moments:
    """With no date of its own, an end is on the day of its start, or just past midnight."""
    starts = days[0]
    ends: Seconds = days[1] if days[1:] else [None] * len(starts)
    if clocks[0]:
        starts = _at(starts, clocks[0])
    if clocks[1] and days[1:]:
        ends = _at(ends, clocks[1])
    elif clocks[1]:
        pairs = zip(starts, clocks[1], strict=True)
        ends = [None if a is None or b is None else a + (b - a) % DAY for a, b in pairs]
    return Moments(starts, ends)


def _at(days: Seconds, clocks: Seconds) -> Seconds:
    pairs = zip(days, clocks, strict=True)
    return [day if day is None or time is None else day // DAY * DAY + time for day, time in pairs]


def _paired(roles: Roles, dates: list[Column], days: list[Seconds]) -> tuple[Column | None, ...]:
    """The times of day of the start and of the end.

    The best pair leaves the fewest jobs ending before they start; titles and places come second.
    Where two pairs are as good, none is taken, and the columns are left to be asked about.
    """
    table, heads = roles.table, [own[:SAMPLE] for own in days]
    named = [one for role in ROLES for one in roles.named.get(role, ())]
    free = [one for one in roles.free if _may_be_clock(one) and not one.unit][:MOST_CLOCKS]
    times = {one: _sampled(table, one) for one in [*free, *named]}
    for clock, own in product(free, heads):
        if not is_by_day(own) and _are_alike(_at(own, times[clock]), own):
            clock.role = ""  # it repeats what a date says
    slots: list[list[Column | None]] = []
    for slot, role in enumerate(ROLES):
        if role in roles.named:
            slots.append([roles.take(role, [])])
        elif slot < len(days):
            slots.append([None, *(c for c in free if c.role is None and is_by_day(days[slot]))])
        else:
            titled = (c for c in free if c.role is None and mentions(c.title, _HINTS[1]))
            slots.append([None, *(titled if "end" not in roles.named else ())])

    def merit(pair: tuple[Column | None, ...]) -> tuple[bool, int, int, int]:
        starts, ends = _joined(heads, [times[clock] if clock else None for clock in pair])
        slack = DAY * is_by_day(ends)
        backward = sum(b + slack < a for a, b in zip(starts, ends, strict=True) if a and b)
        both = all(pair) and len(days) > 1  # so that the spans have tested the pair
        signs = [
            _sign(table, clock, slot, dates, times[clock]) or both
            for slot, clock in enumerate(pair)
            if clock and clock not in named
        ]
        return min(signs, default=1) > 0, -(50 * backward // len(starts)), len(signs), sum(signs)

    pairs = [pair for pair in product(*slots) if pair[0] is None or pair[0] is not pair[1]]
    (top, best), *rest = sorted(((merit(one), one) for one in pairs), key=lambda one: one[0])[::-1]
    return pairs[0] if rest and rest[0][0] == top else best


def _may_be_clock(column: Column) -> bool:
    """Also 143000, as a database holds it, and a spreadsheet's share of a day."""
    cells = [cell for cell in column.cells[:SAMPLE] if cell]
    if cells and all(re.fullmatch(r"([01]\d|2[0-4])[0-5]\d[0-5]\d", cell) for cell in cells):
        return min(cells) < "1" and max(cells) > "12"
    shares = all(re.fullmatch(r"0([.,]\d+)?", cell) for cell in cells)
    titled = is_titled(column.title, "time of day", "end")
    return bool(cells and shares and titled) or looks_like_clock(column)


def _sign(table: Table, clock: Column, slot: int, dates: list[Column], times: Seconds) -> int:
    """How much speaks for a column being the time of day of a start (0) or an end (1)."""
    titled = mentions(clock.title, _HINTS[slot]) or (
        not slot and is_titled(clock.title, "time of day")
    )
    if not titled and (
        mentions(clock.title, _HINTS[1 - slot]) or is_titled(clock.title, "duration")
    ):
        return -1
    place = table.columns.index(clock)
    beside = slot < len(dates) and place > 0 and table.columns[place - 1] is dates[slot]
    daylong = max(filter(None, times), default=0) >= DAY / 2  # which durations seldom are
    return 3 * titled + 2 * (beside and (daylong or mentions(clock.title, ("time", "zeit"))))


def _sampled(table: Table, column: Column) -> Seconds:
    head = Column("", column.cells[:SAMPLE])
    return read_clocks(Table("", [head], table.rows[:SAMPLE], table.separator), head)


def _are_alike(times: Seconds, others: Seconds) -> bool:
    return all(abs(a - b) < 60 for a, b in zip(times, others, strict=True) if a and b)
