"""Whether a table holds the length of each life, or a job in each row."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from assembly_sim.calibration.logs.columns import LifeColumns
from assembly_sim.calibration.logs.events import Event, is_flag
from assembly_sim.calibration.logs.options import Kind
from assembly_sim.calibration.logs.row import Row, by_owner
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.table import Table
from assembly_sim.io.tables.titles import is_titled, mentions, title_key

BY_CHANCE = 100
"""An order is no accident if the rows could stand in more orders than this."""


def kind_of(table: Table, columns: LifeColumns, rows: Sequence[Row]) -> Kind:
    """Where both are plausible it asks, and takes a log meanwhile."""
    time = columns.time
    if columns.lower:
        return "intervals"
    if columns.dated:
        if columns.end and _mostly_between_its_dates(by_owner(rows).values()):
            table.ask(
                f"{time.shown} and {columns.end.shown} may bound each life, or each job.",
                Answer({"kind": "lifetimes"}),
                Answer({"kind": "log"}),
            )
        return "log"
    if (
        columns.entry
        or columns.count
        or is_titled(time.title, "life")
        or title_key(time.title) == "age"
    ):
        return "lifetimes"
    owners, metered = list(by_owner(rows).values()), is_titled(time.title, "meter")
    events, series = {row.event for row in rows}, [[row.time for row in own] for own in owners]
    serviced = Event.SERVICE in events and not (columns.failed and is_flag(columns.failed))
    ordered = _are_ordered(series)
    early_ends = any(row.event is Event.RUNNING for own in owners for row in own[1:-1])
    all_end = len(owners) > 1 and all(own[-1].event is Event.RUNNING for own in owners)
    if (metered and (ordered or columns.date)) or (serviced and ordered and columns.station):
        return "log"
    if all_end and not early_ends and are_totals(series):
        return "log"
    if columns.station and len(owners) > 1:
        like_totals = ordered and not early_ends
    else:
        like_totals = are_totals(series) and not early_ends and _is_even(series[0])
    if metered or serviced or like_totals or mentions(time.title, ("cum", "total")):
        table.ask(
            f"{time.shown} may hold the length of each life, or the running total at each job.",
            Answer({"kind": "lifetimes"}),
            Answer({"kind": "log"}),
        )
        return "log" if metered or serviced else "lifetimes"
    return "lifetimes"


def are_totals(series: Sequence[Sequence[float]]) -> bool:
    """Whether each is in order, and they are too long for that to be chance."""
    orders = sum(math.lgamma(len(set(own)) + 1) for own in series)
    return orders > math.log(BY_CHANCE) and _are_ordered(series)


def _are_ordered(series: Iterable[Sequence[float]]) -> bool:
    steps = [b - a for own in series for a, b in pairwise(own)]
    return bool(steps) and (min(steps) >= 0 or max(steps) <= 0)


def _is_even(times: Sequence[float]) -> bool:
    """Totals start near 0, rise by uneven steps, and do not thin out as sorted lives do."""
    ordered, count = sorted(times), len(times)
    ahead = max((n + 1) / count - time / (ordered[-1] or 1) for n, time in enumerate(ordered))
    soon = ordered[0] * count <= 4 * ordered[-1]
    steps = {round(b - a, 9) for a, b in pairwise(ordered)}
    return 0 not in steps and 2 * len(steps) > count and soon and ahead < 1.2 / math.sqrt(count)


def _mostly_between_its_dates(owners: Iterable[list[Row]]) -> bool:
    """A machine spends less time in jobs than between them."""
    inside = whole = 0.0
    for rows in owners:
        inside += sum(row.end - row.time for row in rows if row.end)
        whole += max(row.end or row.time for row in rows) - min(row.time for row in rows)
    return 2 * inside > whole
