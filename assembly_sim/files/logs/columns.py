"""Which column of a plant's records holds what."""

import re
from dataclasses import dataclass

from assembly_sim.errors import InputError
from assembly_sim.files.logs.events import failures_in, is_flag
from assembly_sim.files.logs.options import Kind, LogOptions
from assembly_sim.files.tables.cells import holds_counts, holds_numbers
from assembly_sim.files.tables.dates import looks_like_clock, looks_like_dates
from assembly_sim.files.tables.roles import Roles, is_numbering
from assembly_sim.files.tables.table import Column
from assembly_sim.files.tables.titles import is_titled, mentions, title_key

WANTED = "a column of times or dates, such as `time`. Name yours with columns.time=TITLE"
OPEN_ENDS = ("inf", "+inf", "infinity", "\N{INFINITY}", "")


@dataclass
class LifeColumns:
    """The columns by role."""

    time: Column
    dated: bool
    end: Column | None = None
    lower: Column | None = None
    failed: Column | None = None
    entry: Column | None = None
    count: Column | None = None
    survivors: Column | None = None
    station: Column | None = None
    component: Column | None = None
    duration: Column | None = None


def life_columns(roles: Roles, options: LogOptions) -> LifeColumns:
    """Raises InputError where a column is missing. Other doubts become the table's questions."""
    _take_both_counts(roles)
    failed = _event_column(roles, options)
    columns = _interval(roles, options.kind, failed) or _times(roles)
    columns.failed, columns.entry = failed, roles.take("entry", roles.known("entry"))
    columns.station = roles.prefer("station", roles.known("station"))
    columns.component = roles.prefer("component", roles.known("component"))
    columns.duration = roles.prefer("duration", roles.known("duration"))
    if not columns.dated:
        columns.count = roles.take(
            "count", [c for c in roles.known("count") if not is_numbering(c)]
        )
        columns.survivors = roles.take("survivors", [])
    return columns


def _take_both_counts(roles: Roles) -> None:
    """A life table counts the failures and the suspensions at each age."""
    whole = [one for one in roles.free if all(map(str.isdecimal, one.filled[:200]))]
    failures, survivors = (
        [one for one in whole if mentions(one.title, hints)]
        for hints in (("fail", "dead", "death"), ("suspen", "censor", "surviv"))
    )
    if len(failures) == len(survivors) == 1 and any(map(holds_counts, failures + survivors)):
        for role, (column,) in (("count", failures), ("survivors", survivors)):
            roles.named.setdefault(role, [roles.use(column, role)])
    if roles.named.get("survivors"):
        roles.named.setdefault("failed", [])


def _event_column(roles: Roles, options: LogOptions) -> Column | None:
    """A column is understood if its codes are: a `type` may be the type of machine."""
    if "failed" in roles.named:
        return roles.take("failed", [])
    titled = roles.known("event", "not failed")
    few = (one for one in roles.free if len(set(one.cells)) <= 50)
    for candidates in (titled, (one for one in few if not (is_flag(one) or holds_numbers(one)))):
        readings = {one: failed for one in candidates if (failed := failures_in(one, options))}
        if readings:
            first, *others = readings
            rivals = [one for one in others if readings[one] != readings[first]]
            return roles.take("failed", [first, *rivals])
    return roles.take("failed", titled[:1])


def _interval(roles: Roles, kind: Kind | None, failed: Column | None) -> LifeColumns | None:
    """Two columns of numbers, between which each failure came."""
    if "lower" not in roles.named:
        lows, highs = (list(filter(holds_numbers, roles.known(end))) for end in ("lower", "upper"))
        if not (lows and highs) or "time" in roles.named or kind == "log":
            return None
        is_open = any(cell.casefold() in OPEN_ENDS for cell in highs[0].cells)
        plain = not (is_titled(lows[0].title, "start") or failed)
        if not (kind == "intervals" or plain or (is_open and not failed)):
            raise InputError(
                f"{roles.table.source}: say what {lows[0].name!r} and {highs[0].name!r} are. "
                "If each failure came at some age between them (interval censoring), add "
                "kind=intervals. If a life was watched from one to the other, "
                f"{roles.key('entry', lows[0])} {roles.key('time', highs[0])}. "
                "If they are a job's start and end, kind=log"
            )
        roles.named["lower"] = [roles.use(lows[0], "lower")]
    if (lower := roles.take("lower", [])) is None:
        return None
    return LifeColumns(
        _required(roles, roles.take("time", roles.known("upper"))), False, lower=lower
    )


def _times(roles: Roles) -> LifeColumns:
    clocks = [one for one in roles.free if looks_like_clock(one)]
    ends = [one for one in roles.known("end") if one.filled]
    dates = [one for one in roles.known("start") if one not in clocks] or [
        one for one in roles.free if one not in ends and looks_like_dates(one)
    ]
    numbers = [one for one in roles.known("meter", "life", "any time") if holds_numbers(one)]
    numbers = [one for one in numbers if not (dates and one in clocks)]
    sure = [one for one in numbers if is_titled(one.title, "meter", "life")]
    if "time" in roles.named or not (dates or numbers):
        lone = ends[:1] or roles.known("meter", "life", "any time")
        lone = lone or [one for one in roles.free if title_key(one.title) in ("duration", "dauer")]
        time = roles.take("time", lone)
    elif dates and (sure or is_titled(dates[0].title, "start")):
        time = roles.prefer("time", sure[:1] + dates)
    else:
        time = roles.take("time", dates or numbers)
    time = _required(roles, time)
    dated = looks_like_dates(time) or (
        is_titled(time.title, "start") and (title_key(time.title) != "start" or _is_serial(time))
    )
    ends = [one for one in ends if one.role is None and (dated or holds_numbers(one))]
    end = roles.prefer("end", [one for one in ends if one not in clocks] or ends)
    if dated and end:
        _join_clock(roles, time, [end] if looks_like_clock(end) else [], end)
    if dated:
        _join_clock(roles, time, roles.known("time of day"), time)
    return LifeColumns(time, dated, end)


def _is_serial(column: Column) -> bool:
    return all(re.match(r"[34]\d{4}(\D|$)", cell) for cell in column.filled)


def _required(roles: Roles, time: Column | None) -> Column:
    if time is None:
        table = roles.table
        raise InputError(
            f"{table.source}: among {table.titles()}, name the time: columns.time=TITLE"
        )
    return time


def _join_clock(roles: Roles, start: Column, titled: list[Column], moment: Column) -> None:
    """Puts dates and times of day together in `moment`, where the table has them apart."""
    columns = roles.table.columns
    beside = [one for one in columns[columns.index(moment) + 1 :][:1] if one.role is None]
    beside = [one for one in beside if not (is_titled(one.title, "duration") or one.unit)]
    days = start if moment in titled else moment
    for clock in filter(looks_like_clock, titled + beside):
        dates = [re.sub(r"[ T]\d+:.*", "", cell) for cell in days.cells]
        if moment in titled or not any(re.search(r"[1-9]\d?:|:0?[1-9]", c) for c in days.cells):
            pairs = zip(dates, clock.cells, strict=True)
            roles.use(clock, "end, on the day of the start" if clock is moment else "time of day")
            moment.cells = [
                f"{day} {time}".strip() if day and (time or clock is not moment) else ""
                for day, time in pairs
            ]
        return
