"""What must be asked about the columns of a plant's records that have no role."""

from contextlib import suppress
from functools import partial

from assembly_sim.errors import InputError
from assembly_sim.files.logs.columns import LifeColumns
from assembly_sim.files.logs.events import is_flag
from assembly_sim.files.tables.cells import holds_counts, holds_numbers
from assembly_sim.files.tables.dates import looks_like_dates, read_dates
from assembly_sim.files.tables.roles import Roles, is_numbering
from assembly_sim.files.tables.table import Column, Table
from assembly_sim.files.tables.titles import is_titled, mentions, title_key

_COUNTS = (
    "count",
    "qty",
    "quantit",
    "freq",
    "number",
    "failures",
    "suspensions",
    "units",
    "weight",
)
_STATIONS = ("line", "device", "tag", "serial", "mach", "equip", "asset", "plant", "robot")
_BIRTHS = ("install", "commission", "manufact")
_COMPONENTS = ("compon", "part", "assembly", "subassembly")
_DURATIONS = ("duration", "downtime", "down", "outage", "repair", "dauer")


def ask_about_the_rest(roles: Roles, columns: LifeColumns, is_log: bool) -> None:
    def is_open(role: str) -> bool:
        return role not in roles.named and getattr(columns, role) is None

    for column in roles.free:
        title, distinct = column.title, len(set(column.filled))
        if distinct < 2 or is_numbering(column):
            continue
        numeric, key = holds_numbers(column), partial(roles.key, column=column)
        if is_open("failed") and is_flag(column):
            keys = [f"{key('failed')} failure={code}" for code in sorted(set(column.filled))]
            roles.ask(column, "may tell failures from other events", *keys)
        elif not is_log and holds_counts(column) and mentions(title, _COUNTS):
            roles.ask(column, "may count the lives of a row", key("count"))
        elif not is_log and numeric and is_open("lower") and is_titled(title, "lower"):
            roles.ask(column, "may be when each was last seen working", key("lower"), key("entry"))
        elif (
            is_log
            and is_open("station")
            and mentions(title, _STATIONS)
            and distinct < len(column.cells)
        ):
            roles.ask(column, "may name the machine", key("station"))
        elif is_log and mentions(title, _BIRTHS) and _has_one_row_each(columns):
            ends = f"{key('time')} {roles.key('end', columns.time)} kind=lifetimes"
            roles.ask(column, "may be when each life began", ends)
        elif is_open("component") and _may_name_parts(column):
            roles.ask(column, "may name the component of a job", key("component"))
        elif is_log and is_open("duration") and numeric and mentions(title, _DURATIONS):
            roles.ask(column, "may be a job's duration", key("duration"))
        elif is_log and is_open("end") and is_open("duration") and _may_end(roles, columns, column):
            roles.ask(column, "may be when a job ended", key("end"))
        elif (
            numeric and "time" not in roles.named and is_titled(title, "meter", "life", "any time")
        ):
            keys = [key("time")] + [key("duration")] * (is_log and is_open("duration"))
            roles.ask(column, "is a second time", *keys)
        elif is_log and is_open("station") and not numeric and 2 * distinct <= len(column.cells):
            roles.table.warnings.append(
                f"All rows are taken for one machine's. If {column.name!r} names several, add "
                f"{key('station')}."
            )
        elif not is_log and is_open("count") and holds_counts(column) and "1" in column.cells:
            roles.table.warnings.append(
                f"Each row is taken for one life. If {column.name!r} counts them, "
                f"add {key('count')}."
            )
    for column in roles.untitled():
        roles.ask(column, "has cells but no title", roles.key("ROLE", column))


def _may_name_parts(column: Column) -> bool:
    hinted = mentions(column.title, _COMPONENTS) or title_key(column.title) == "comp"
    return hinted and not holds_numbers(column)


def _has_one_row_each(columns: LifeColumns) -> bool:
    return not columns.station or len(set(columns.station.cells)) == len(columns.station.cells)


def _may_end(roles: Roles, columns: LifeColumns, column: Column) -> bool:
    """Whether its first dates come no earlier than their rows' times, and some later."""
    if not (columns.dated and looks_like_dates(column)) or is_titled(column.title, "start"):
        return False
    pair = [Column("", one.cells[:200]) for one in (columns.time, column)]
    with suppress(InputError):
        dates = read_dates(Table("", pair, roles.table.rows[:200], ""), *pair)
        spans = [end - start for start, end in zip(*dates, strict=True) if start and end]
        return min(spans, default=0) >= 0 and max(spans, default=0) > 0
    return True
