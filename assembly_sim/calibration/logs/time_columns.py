"""Which column of a plant's records is the time, and which is the end of a job."""

from assembly_sim.calibration.logs.units import is_plainly
from assembly_sim.io.tables.cells import holds_numbers
from assembly_sim.io.tables.dates import looks_like_clock, looks_like_dates, looks_like_serials
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles, is_numbering
from assembly_sim.io.tables.table import MOST_LISTED, Column
from assembly_sim.io.tables.titles import is_titled, mentions, title_key
from assembly_sim.support.errors import InputError

STARTS = ("start", "planned start", "reported")
"""What happened comes before what was planned or reported."""
MOSTLY_FILLED = 2 / 3


def time_columns(
    roles: Roles, needs_dates: bool
) -> tuple[Column, bool, Column | None, Column | None]:
    """The time, whether it holds dates, a job's end, and the dates beside a meter."""
    free = [one for one in roles.free if any(one.cells) and not looks_like_clock(one)]
    dates = _starts(roles, free)
    if needs_dates and dates and not all(map(_is_dated, roles.named.get("time", ()))):
        roles.named.pop("time")[0].role = ""  # the answers are those of `fit`, which took a meter
    numbers = [
        c for c in roles.known("meter", "life", "any time") if c in free and holds_numbers(c)
    ]
    sure = [one for one in numbers if is_titled(one.title, "meter", "life") and not needs_dates]
    if "time" in roles.named or sure or dates:
        time = roles.pick("time", sure or dates)
    else:
        time = _untitled_time(roles, free, numbers)
    if time is None:
        table = roles.table
        raise InputError(
            f"{table.source}: among {table.titles()}, name the time: columns.time=TITLE"
        )
    dated = _is_dated(time)
    planned = is_titled(time.title, "planned start")
    ends = [] if is_titled(time.title, "reported") else roles.known("planned " * planned + "end")
    fitting = [
        one for one in ends if one in free and (_is_dated(one) if dated else holds_numbers(one))
    ]
    if len(fitting) > 1:  # an actual start has an actual finish
        fitting = [one for one in fitting if one.title[:3] == time.title[:3]] or fitting
    end = roles.pick("end", _distinct(fitting))
    days = (one for one in [*dates, *free] if one.role is None and _is_dated(one))
    return time, dated, end, None if dated else next(days, None)


def _is_dated(column: Column) -> bool:
    titled = is_titled(column.title, *STARTS, "end", "planned end")
    if holds_numbers(column):
        return (titled or mentions(column.title, ["dat"])) and looks_like_serials(column)
    has_digits = any(map(str.isdigit, "".join(column.cells[:200])))
    return (titled and has_digits) or looks_like_dates(column)


def _starts(roles: Roles, free: list[Column]) -> list[Column]:
    """Those with the best kind of title. Where these are often empty, a fuller one is a rival."""
    kinds = [[one for one in roles.known(role) if one in free] for role in STARTS]
    best, *others = [own for own in kinds if own] or [[]]
    if others:
        most = max(len(one.filled) for one in best)
        best += [one for own in others for one in own if most < MOSTLY_FILLED * len(one.filled)]
    return _distinct(best)


def _distinct(columns: list[Column]) -> list[Column]:
    """Without those that only repeat the beginning of another's cells, such as its day."""
    kept: list[Column] = []
    for column in sorted(columns, key=lambda one: -sum(map(len, one.cells[:50]))):
        if any(all(map(str.startswith, other.cells, column.cells)) for other in kept):
            column.role = ""
        else:
            kept.append(column)
    return [one for one in columns if one in kept]


def _untitled_time(roles: Roles, free: list[Column], numbers: list[Column]) -> Column | None:
    """Where no title is that of a start. A guess stands in for the answer to a question."""
    ends = roles.known("end", "planned end")
    dates = [one for one in free if one not in ends and looks_like_dates(one)]
    if len(dates) > 1:
        return _ask_among_dates(roles, dates)
    figures = [one for one in free if holds_numbers(one) and not is_numbering(one)]
    plain = [one for one in figures if one.unit and is_plainly(one.title, "time")]
    spans = [one for one in figures if title_key(one.title) in ("duration", "dauer")]
    found = dates or numbers or plain or [one for one in ends if one in free][:1] or spans
    if found or not figures:
        return roles.pick("time", found or roles.known("meter", "life", "any time"))
    figures.sort(key=lambda one: (not one.unit, -len(set(one.cells))))
    untitled = "the table has no header. " * (not any(one.title for one in roles.table.columns))
    choices = (roles.choice("time", one, one.shown) for one in figures[:MOST_LISTED])
    roles.table.ask(f"{untitled}which column is the time?".replace(". w", ". W"), *choices)
    roles.named["time"] = [roles.use(figures[0], "time")]
    return figures[0]


def _ask_among_dates(roles: Roles, dates: list[Column]) -> Column:
    first, second = dates[:2]
    both = {**roles.choice("time", first).keys, **roles.choice("end", second).keys}
    between = f"from {first.name[:60]!r} to {second.name[:60]!r}"
    roles.table.ask(
        "which of its dates count?",
        Answer(both, f"each job lasted {between}"),
        Answer(both | {"kind": "lifetimes"}, f"each life lasted {between}"),
        *(
            roles.choice("time", one, f"each job began at {one.shown}")
            for one in dates[:MOST_LISTED]
        ),
    )
    for column in dates:
        column.role = ""
    roles.named["time"] = [roles.use(first, "time")]
    return first
