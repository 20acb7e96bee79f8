"""Whether a table holds the length of each life, or a job in each row."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from assembly_sim.errors import InputError
from assembly_sim.files.logs.columns import LifeColumns
from assembly_sim.files.logs.events import Event, is_flag
from assembly_sim.files.logs.options import Kind
from assembly_sim.files.logs.row import Row, by_owner
from assembly_sim.files.tables.table import Table
from assembly_sim.files.tables.titles import is_titled, title_key


def kind_of(table: Table, columns: LifeColumns, rows: Sequence[Row]) -> Kind:
    """Raises InputError where both are plausible."""
    title, owners = columns.time.title, by_owner(rows).values()
    if columns.lower:
        return "intervals"
    if columns.dated:
        if columns.end and _mostly_between_its_dates(owners):
            raise InputError(
                f"{table.source}: {title!r} and {columns.end.name!r} may be the ends of each life, "
                "or of each job. Say which: kind=lifetimes or kind=log"
            )
        return "log"
    if columns.entry or columns.count or is_titled(title, "life") or title_key(title) == "age":
        return "lifetimes"
    events, metered = {row.event for row in rows}, is_titled(title, "meter")
    steps = [b.time - a.time for own in owners for a, b in pairwise(own)]
    ordered = bool(steps) and (min(steps) >= 0 or max(steps) <= 0)  # as a meter's readings are
    like_log = metered or (
        Event.SERVICE in events and not (columns.failed and is_flag(columns.failed))
    )
    if like_log and ordered and (columns.station or metered):
        return "log"
    if like_log or (columns.station and Event.RUNNING not in events and ordered):
        raise InputError(
            f"{table.source}: {title!r} may hold the length of each life, or the running total at "
            "each job. Say which: kind=lifetimes or kind=log"
        )
    if columns.station and ordered:
        table.warnings.append("Times are in order. If they are running totals, add kind=log.")
    return "lifetimes"


def _mostly_between_its_dates(owners: Iterable[list[Row]]) -> bool:
    """A machine spends less time in jobs than between them."""
    inside = whole = 0.0
    for rows in owners:
        inside += sum(row.end - row.time for row in rows if row.end)
        whole += max(row.end or row.time for row in rows) - min(row.time for row in rows)
    return 2 * inside > whole
