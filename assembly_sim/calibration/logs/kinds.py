"""Tell whether a table holds the length of each life, or a job in each row."""

import math
from collections.abc import Sequence
from itertools import pairwise

from assembly_sim.calibration.logs.columns import Columns
from assembly_sim.calibration.logs.history import Kind, Meaning, Row, by_owner, counted
from assembly_sim.calibration.logs.vocabulary import is_flag
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.table import Table
from assembly_sim.io.tables.titles import is_titled, mentions, title_key

BY_CHANCE = 100
"""An order is no accident if the rows could stand in more orders than this."""
_CHOICES = Answer({"kind": "lifetimes"}), Answer({"kind": "log"})


def kind_of(table: Table, columns: Columns, rows: Sequence[Row], minute: float) -> Kind:
    """Return the kind of table that the rows make. Where both are plausible, ask."""
    times = columns.times
    start, rows = times.start, [row for row in counted(rows[:20_000]) if row.has_start] or rows
    if times.lower:
        return "intervals"
    if times.dated:
        if times.end and _is_mostly_within_rows(rows, 24 * 60 * minute):
            table.ask(
                f"{start.shown} and {times.end.shown} may bound each life, or each job.", *_CHOICES
            )
        return "log"
    if (
        times.entry
        or columns.count
        or is_titled(start.title, "life")
        or title_key(start.title) == "age"
    ):
        return "lifetimes"
    owners = list(by_owner(rows).values())
    series = [[row.start for row in jobs] for jobs in owners]
    is_ordered = _are_ordered(series)
    is_flagged = columns.failed and is_flag(columns.failed)
    has_services = any(row.is_service for row in rows) and not is_flagged
    ends_early = any(row.meaning is Meaning.RUNNING for jobs in owners for row in jobs[1:-1])
    all_end = len(owners) > 1 and all(jobs[-1].meaning is Meaning.RUNNING for jobs in owners)
    if (
        (times.is_meter and (is_ordered or times.meter_dates))
        or (has_services and is_ordered and columns.station)
        or (all_end and not ends_early and are_totals(series))
    ):
        return "log"
    like_totals = is_ordered if len(owners) > 1 else are_totals(series)
    like_totals = like_totals and not ends_early and bool(columns.station or _is_even(series[0]))
    if times.is_meter or has_services or like_totals or mentions(start.title, ("cum", "total")):
        doubt = "may hold the length of each life, or the running total at each job"
        table.ask(f"{start.shown} {doubt}.", *_CHOICES)
    return "log" if times.is_meter or has_services else "lifetimes"


def are_totals(series: Sequence[Sequence[float]]) -> bool:
    """Tell whether each series is in order, and they are too long for that to be chance."""
    orders = sum(math.lgamma(len(set(times)) + 1) for times in series)
    return orders > math.log(BY_CHANCE) and _are_ordered(series)


def _are_ordered(series: Sequence[Sequence[float]]) -> bool:
    steps = [later - earlier for times in series for earlier, later in pairwise(times)]
    return bool(steps) and (min(steps) >= 0 or max(steps) <= 0)


def _is_even(times: Sequence[float]) -> bool:
    """Tell whether times start near 0, rise by uneven steps, and do not thin out as lives do."""
    ordered, count = sorted(times), len(times)
    ahead = max((n + 1) / count - time / (ordered[-1] or 1) for n, time in enumerate(ordered))
    starts_soon = ordered[0] * count <= 4 * ordered[-1]
    steps = {round(later - earlier, 9) for earlier, later in pairwise(ordered)}
    return 2 * len(steps) > count and starts_soon and ahead < 1.2 / math.sqrt(count)


def _is_mostly_within_rows(rows: Sequence[Row], day: float) -> bool:
    """Tell whether a usual row lasts longer than the time to the next, which jobs do not."""
    within = whole = 0.0
    for jobs in by_owner(rows).values():
        spans = sorted(row.finish - row.start for row in jobs)
        within += spans[(len(spans) - 1) // 2] * len(spans)
        span = max(row.finish for row in jobs) - min(row.start for row in jobs)
        whole += span if jobs[1:] else max(span, 4 * day)  # a lone row of hours is a job
    return 2 * within > whole
