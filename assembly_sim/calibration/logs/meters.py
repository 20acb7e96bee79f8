"""Check a log of running hours: a meter must rise with its dates, and no faster than the clock."""

import math
from collections.abc import Sequence
from itertools import pairwise

from assembly_sim.calibration.logs.history import Row, by_machine
from assembly_sim.calibration.logs.times import DAY, Times
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.units import conversion, unit_of

MOST_RESTARTS = 0.2
"""The share of its steps in which a meter can go back, and still be a meter."""


def continue_meters(times: Times, rows: Sequence[Row]) -> None:
    """Where a meter was replaced, let the new one's readings go on from the old one's."""
    table, column, row_order = times.table, times.columns.meter_dates, times.options.row_order
    dates = {}
    if column and column.role is None:
        seconds = times.dates_in(times.roles.use(column, "a check of the meter")).tolist()
        pairs = zip(table.rows, seconds, strict=True)
        dates = {number: time for number, time in pairs if not math.isnan(time)}
    restarts, has_asked = [], False
    for jobs in by_machine(rows).values():
        if is_dated := all(row.number in dates for row in jobs):
            jobs.sort(key=lambda row: (dates[row.number], row.start))
        elif 2 * sum(later.start < earlier.start for earlier, later in pairwise(jobs)) > len(jobs):
            jobs.reverse()
        drops = _drops(jobs)
        if is_dated and not has_asked:
            has_asked = _ask_if_dates_disagree(times, jobs, drops, dates)
        elif not (row_order or has_asked) and 0 < len(drops) <= MOST_RESTARTS * len(jobs):
            has_asked = True
            table.ask(
                f"{times.columns.start.shown} rises, but goes back in row {jobs[drops[0]].number}.",
                Answer({"row_order": "time"}, "the rows are in order, and the meter began again"),
                Answer({"row_order": "any"}, "the rows are in no order"),
            )
        if drops and (is_dated or row_order == "time"):
            restarts += [jobs[index].number for index in drops]
            _shift_readings(jobs, set(drops), dates if is_dated else {})
    if restarts:
        how = "its dates, at the machine's usual pace" if dates else "the new meter alone"
        where = abridged_list(restarts)
        table.notes.append(f"The meter begins again in row {where}. That life is counted by {how}.")


def _drops(rows: Sequence[Row]) -> list[int]:
    """Return where a machine's meter goes back, unless each component has one that does not."""
    last: dict[str, float] = {}
    for row in rows:
        if row.start < last.get(row.component, 0):
            return [i for i in range(1, len(rows)) if rows[i].start < rows[i - 1].start]
        last[row.component] = row.start
    return []


def _ask_if_dates_disagree(
    times: Times, rows: Sequence[Row], drops: Sequence[int], dates: dict[int, float]
) -> bool:
    """Ask about a meter that its dates belie, and tell whether that was so."""
    second = conversion("s", times.unit) if unit_of(times.unit or "") else math.inf
    readings = [row.start for row in rows]
    # One reading that is out of line is a slip, and not a new meter.
    slips = [
        i
        for i in drops
        if readings[i + 1 : i + 2] >= [readings[i - 1]]
        or (i > 1 and readings[i] >= readings[i - 2])
    ]
    too_fast = [
        b.number
        for a, b in pairwise(rows)
        if a.component == b.component
        and b.start - a.start > (dates[b.number] - dates[a.number] + DAY) * second * 1.01
    ]
    if slips or len(drops) > max(1, MOST_RESTARTS * len(rows)):
        doubt = f"goes back in row {abridged_list([rows[i].number for i in slips or drops], 5)}"
        other_reading = Answer({"kind": "lifetimes"}, "it is the length of each life")
    elif too_fast:
        doubt = f"runs faster than the clock in row {abridged_list(too_fast, 5)}"
        other_reading = Answer({"units.time": "min"}, "it counts minutes, or another time")
    else:
        return False
    column = times.columns.meter_dates
    assert column
    times.table.ask(
        f"by {column.shown}, {times.columns.start.shown} {doubt}. Correct the meter, or",
        other_reading,
        times.roles.choice("time", column, "go by the dates"),
        times.roles.choice("ignore", column, "go by the meter"),
    )
    return True


def _shift_readings(rows: list[Row], restarts: set[int], dates: dict[int, float]) -> None:
    """Add to each reading what the meters before it had counted."""
    runs = [later.start - earlier.start for earlier, later in pairwise(rows)]
    waits = [dates.get(b.number, 0) - dates.get(a.number, 0) for a, b in pairwise(rows)]
    steady = [index for index in range(len(runs)) if index + 1 not in restarts]
    elapsed = sum(waits[index] for index in steady)
    pace = sum(runs[index] for index in steady) / elapsed if elapsed else 0
    offset = 0.0
    for index, row in enumerate(rows[1:]):
        if index + 1 in restarts:
            offset += (pace * waits[index] if pace else row.start) - runs[index]
        row.start += offset
        row.end = row.end and row.end + offset
