"""A log of running hours: a meter must rise with its dates, and no faster than the clock."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from assembly_sim.calibration.logs.columns import LifeColumns
from assembly_sim.calibration.logs.moments import DAY
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.row import Row
from assembly_sim.io.tables.dates import read_dates
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Table, abridged_list
from assembly_sim.model.units import conversion, unit_of

MOST_RESTARTS = 0.2
"""The share of its steps in which a meter can go back, and still be one."""


def with_one_meter(
    roles: Roles, columns: LifeColumns, rows: list[Row], options: LogOptions, unit: str | None
) -> list[Row]:
    """Where a meter was replaced, the new one's readings go on from the old one's."""
    table, dates = roles.table, _dates(roles, columns, options)
    machines, joined, restarts = defaultdict[str, list[Row]](list), [], list[int]()
    for row in rows:
        machines[row.station].append(row)
    for own in machines.values():
        if not (is_dated := all(row.number in dates for row in own)):
            falls = sum(b.time < a.time for a, b in pairwise(own))
            own = own[::-1] if 2 * falls > len(own) else own
        else:
            own = sorted(own, key=lambda row: (dates[row.number], row.time))
        drops = _drops(own)
        if is_dated:
            _check_dates(roles, columns, own, drops, dates, unit)
        elif options.row_order is None and 0 < len(drops) <= MOST_RESTARTS * len(own):
            table.ask(
                f"{columns.time.shown} rises, but goes back in row {own[drops[0]].number}.",
                Answer({"row_order": "time"}, "the rows are in order, and the meter began again"),
                Answer({"row_order": "any"}, "the rows are in no order"),
            )
            options = options.model_copy(update={"row_order": "any"})
        if drops and (is_dated or options.row_order == "time"):
            restarts += [own[index].number for index in drops]
            own = _continued(own, drops, dates if is_dated else {})
        joined += own
    if restarts:
        how = "its dates, at the machine's usual pace" if dates else "the new meter alone"
        table.notes.append(
            f"The meter begins again in row {abridged_list(restarts)}. That life "
            f"is counted by {how}."
        )
    return joined


def _dates(roles: Roles, columns: LifeColumns, options: LogOptions) -> dict[int, float]:
    """By row. A date that cannot be read leaves its machine's meter to speak for itself."""
    if not (column := columns.date):
        return {}
    table = roles.table
    apart = Table(table.source, [column], table.rows, table.separator, settled=table.settled)
    (seconds,) = read_dates(apart, roles.use(column, "a check of the meter"), style=options)
    table.questions += apart.questions
    pairs = zip(table.rows, seconds, strict=True)
    return {} if apart.questions else {row: time for row, time in pairs if time is not None}


def _drops(rows: Sequence[Row]) -> list[int]:
    """Where a machine's meter goes back, unless each of its components has one that does not."""
    last: dict[str, float] = {}
    for row in rows:
        if row.time < last.get(row.component, 0):
            return [
                index for index in range(1, len(rows)) if rows[index].time < rows[index - 1].time
            ]
        last[row.component] = row.time
    return []


def _check_dates(
    roles: Roles,
    columns: LifeColumns,
    rows: Sequence[Row],
    drops: Sequence[int],
    dates: dict[int, float],
    unit: str | None,
) -> None:
    """One reading out of line is a slip, and not a new meter."""
    assert columns.date
    table, second = roles.table, conversion("s", unit) if unit_of(unit or "") else float("inf")
    times = [row.time for row in rows]
    slips = [
        i
        for i in drops
        if times[i + 1 : i + 2] >= [times[i - 1]] or (i > 1 and times[i] >= times[i - 2])
    ]
    fast = [
        b.number
        for a, b in pairwise(rows)
        if a.component == b.component
        and b.time - a.time > (dates[b.number] - dates[a.number] + DAY) * second * 1.01
    ]
    if len(drops) > max(1, MOST_RESTARTS * len(rows)) or slips:
        doubt = f"goes back in row {abridged_list([rows[i].number for i in slips or drops], 5)}"
    elif fast:
        doubt = f"runs faster than the clock in row {abridged_list(fast, 5)}"
    else:
        return
    if not any("Correct the meter" in one.text for one in table.questions):
        table.ask(
            f"by {columns.date.shown}, {columns.time.shown} {doubt}. Correct the meter, or",
            *[Answer({"units.time": "min"}, "it counts minutes, or another time")] * (not drops),
            *[Answer({"kind": "lifetimes"}, "it is the length of each life")] * bool(drops),
            roles.choice("time", columns.date, "go by the dates"),
            roles.choice("ignore", columns.date, "go by the meter"),
        )


def _continued(rows: list[Row], drops: list[int], dates: dict[int, float]) -> list[Row]:
    restarts, offset, shifted = set(drops), 0.0, rows[:1]
    steady = [pair for index, pair in enumerate(pairwise(rows), 1) if index not in restarts]
    elapsed = sum(dates[b.number] - dates[a.number] for a, b in steady) if dates else 0
    pace = sum(b.time - a.time for a, b in steady) / elapsed if elapsed else 0
    for index, (a, b) in enumerate(pairwise(rows), 1):
        if index in restarts:
            run = pace * (dates[b.number] - dates[a.number]) if pace else b.time
            offset += a.time + run - b.time
        shifted.append(b._replace(time=b.time + offset, end=b.end and b.end + offset))
    return shifted
