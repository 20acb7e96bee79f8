"""Find the columns of an export that hold times: lives or a meter, or the dates of its jobs."""

from dataclasses import dataclass

from assembly_sim.calibration.logs.history import Kind
from assembly_sim.calibration.logs.units import is_plainly, take_unit_column
from assembly_sim.calibration.logs.vocabulary import is_flag
from assembly_sim.io.tables.cells import holds_numbers
from assembly_sim.io.tables.dates import looks_like_clock, looks_like_dates, looks_like_serials
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles, is_numbering
from assembly_sim.io.tables.table import MOST_LISTED, Column
from assembly_sim.io.tables.titles import is_titled, mentions, title_key
from assembly_sim.support.errors import InputError

STARTS = ("start", "planned start", "reported")
"""The kinds of start, in order of preference: what happened goes before what was planned."""
OPEN_ENDS = ("inf", "+inf", "infinity", "\N{INFINITY}", "")


@dataclass
class TimeColumns:
    """TimeColumns holds the columns of times by their roles."""

    start: Column
    """The start of each job, its meter's reading, or the age at which each life ended."""
    dated: bool = False
    end: Column | None = None
    lower: Column | None = None
    entry: Column | None = None
    duration: Column | None = None
    due: Column | None = None
    meter_dates: Column | None = None
    units: Column | None = None
    """Each row's unit of its duration, or else of its time."""

    @property
    def is_meter(self) -> bool:
        return is_titled(self.start.title, "meter")


def find_time_columns(
    roles: Roles, kind: Kind | None, has_events: bool, needs_dates: bool, has_open_orders: bool
) -> TimeColumns:
    """Give the columns of times their roles. Raise InputError if there are none."""
    units = take_unit_column(roles)
    if lower := _lower_end(roles, kind, has_events):
        upper = roles.pick("time", roles.known("upper")) or _start(roles, False)
        columns = TimeColumns(upper, lower=lower)
    else:
        start = _start(roles, needs_dates)
        columns = TimeColumns(start, is_dated(start))
        columns.end = _end(roles, columns)
    columns.units = units
    columns.entry = roles.pick("entry", roles.known("entry"))
    columns.duration = roles.pick("duration", [c for c in roles.known("duration") if c.filled])
    dates = [column for column in roles.known(*STARTS) + roles.free if is_dated(column)]
    if not columns.dated:
        columns.meter_dates = next(iter(dates), None)
    planned = [column for column in roles.known("due", *STARTS[1:]) if column in dates]
    columns.due = roles.take("due", planned[:1] if has_open_orders and columns.dated else [])
    return columns


def is_dated(column: Column) -> bool:
    titled = is_titled(column.title, *STARTS, "end", "planned end")
    if holds_numbers(column):
        return (titled or mentions(column.title, ["dat"])) and looks_like_serials(column)
    has_digits = any(map(str.isdigit, "".join(column.cells[:200])))
    return (titled and has_digits and not looks_like_clock(column)) or looks_like_dates(column)


def _start(roles: Roles, needs_dates: bool) -> Column:
    """Return the column of times. A meter or a life goes before dates, unless those are needed."""
    free = [column for column in roles.free if any(column.cells) and not looks_like_clock(column)]
    by_title = ([column for column in roles.known(role) if column in free] for role in STARTS)
    dates = _distinct(next(filter(None, by_title), []))
    if needs_dates and dates and not all(map(is_dated, roles.named.get("time", ()))):
        roles.named.pop("time")[0].role = ""  # the answers are those of `fit`, which took a meter
    sure = [] if needs_dates else roles.known("meter", "life")
    sure = [column for column in sure if holds_numbers(column) and not is_flag(column)]
    if "time" in roles.named or sure or dates:
        start = roles.pick("time", sure or dates)
    else:
        start = _untitled_start(roles, free)
    if start is None:
        table = roles.table
        raise InputError(
            f"{table.source}: among {table.titles()}, name the time: columns.time=TITLE"
        )
    return start


def _end(roles: Roles, columns: TimeColumns) -> Column | None:
    """Return the column in which jobs end. A planned start goes with a planned end."""
    start = columns.start
    titled = roles.known("planned end" if is_titled(start.title, "planned start") else "end")
    holds_ends = is_dated if columns.dated else holds_numbers
    fitting = [column for column in titled if holds_ends(column) and not looks_like_clock(column)]
    alike = [column for column in fitting if column.title[:3] == start.title[:3]]
    end = roles.pick("end", _distinct(alike or fitting))
    return None if end is start else end


def _distinct(columns: list[Column]) -> list[Column]:
    """Set aside the columns that only repeat the beginning of another's cells, such as its day."""
    kept: list[Column] = []
    for column in sorted(columns, key=lambda column: -sum(map(len, column.cells[:50]))):
        if any(all(map(str.startswith, other.cells, column.cells)) for other in kept):
            column.role = ""
        else:
            kept.append(column)
    return [column for column in columns if column in kept]


def _untitled_start(roles: Roles, free: list[Column]) -> Column | None:
    """Return the column of times where no title is that of a start, and ask if that is a guess."""
    ends = [column for column in roles.known("end", "planned end") if column in free]
    dates = [column for column in free if column not in ends and looks_like_dates(column)]
    figures = [column for column in free if holds_numbers(column) and not is_numbering(column)]
    titled = roles.known("meter", "life", "any time")
    found = (
        dates
        or [column for column in titled if column in free and holds_numbers(column)]
        or [column for column in figures if column.unit and is_plainly(column.title, "time")]
        or ends[:1]
        or [column for column in figures if title_key(column.title) in ("duration", "dauer")]
    )
    if len(dates) < 2 and (found or not figures):
        return roles.pick("time", found or titled)
    rivals = dates or sorted(figures, key=lambda column: (not column.unit, -len(set(column.cells))))
    choices = [roles.choice("time", column, column.shown) for column in rivals[:MOST_LISTED]]
    if dates:
        both = {**choices[0].keys, **roles.choice("end", dates[1]).keys}
        between = f"lasted from {dates[0].name[:60]!r} to {dates[1].name[:60]!r}"
        lives = Answer(both | {"kind": "lifetimes"}, f"each life {between}")
        choices = [Answer(both, f"each job {between}"), lives, *choices]
    has_header = any(column.title for column in roles.table.columns)
    opening = "which" if has_header else "the table has no header. Which"
    roles.table.ask(f"{opening} column is the time?", *choices)
    for column in dates:
        column.role = ""
    roles.named["time"] = [roles.use(rivals[0], "time")]
    return rivals[0]


def _lower_end(roles: Roles, kind: Kind | None, has_events: bool) -> Column | None:
    """Return the first of two columns of ages between which each failure came, if there are any."""
    lows, highs = (
        [c for c in roles.known(end) if holds_numbers(c) and not looks_like_clock(c)]
        for end in ("lower", "upper")
    )
    if not (lows and highs) or roles.named.keys() & {"lower", "time"} or kind == "log":
        return roles.take("lower", [])
    has_open_ends = any(cell.casefold() in OPEN_ENDS for cell in highs[0].cells)
    is_plain = not has_events and (has_open_ends or not is_titled(lows[0].title, "start"))
    if kind != "intervals" and not is_plain:
        upper = roles.choice("time", highs[0]).keys
        roles.table.ask(
            f"what are {lows[0].shown} and {highs[0].shown}?",
            Answer({"kind": "intervals"}, "each failure came at some age between them"),
            roles.choice("entry", lows[0], "each life was watched between them", **upper),
            Answer({"kind": "log"}, "a job's start and end"),
        )
    return roles.use(lows[0], "lower")
