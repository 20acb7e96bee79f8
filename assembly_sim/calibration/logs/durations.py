"""How long each job of a log took. A duration must agree with its start and its end."""

from collections.abc import Sequence

import numpy as np

from assembly_sim.calibration.logs.columns import LifeColumns
from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.moments import DAY
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.row import Row
from assembly_sim.calibration.logs.units import Size, ask_for_unit, size_of
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Column, abridged_list
from assembly_sim.model.records import Array
from assembly_sim.model.units import unit_of

UNITS = ("s", "min", "h", "d")
MOST_ROWS = 0.8
"""The share that must agree, for a unit to be settled."""
LONG_SERVICE = 2
"""Days."""


class Spans:
    """Beside the stated durations, the seconds from each start to its end. NaN where unknown."""

    def __init__(self, spans: Array, stated: Array, by_day: bool) -> None:
        self.places = np.flatnonzero((stated > 0) & (spans >= 0 if by_day else spans > 0))
        self.spans, self.stated, self.by_day = spans[self.places], stated[self.places], by_day
        steps = (one for one in (1, 0.5, 0.25, 0.1) if not any((self.stated / one).round(6) % 1))
        self.rounding = next(steps, 0.01) / 2

    def agree(self, size: Size) -> Array:
        """Up to rounding. A few may be out by the hour that summer time adds or takes."""
        slack = DAY - 1 if self.by_day else 60 + self.rounding * size.seconds + 0.02 * self.spans
        misses = abs(self.spans - self.stated * size.seconds)
        shifted = (misses > slack) & (abs(misses - 3600) <= slack)
        return (misses <= slack) | (shifted & (shifted.sum() <= len(misses) / 100))

    def fit(self, size: Size) -> bool:
        """By dates alone, jobs that are too short would not pass midnight so often."""
        enough = self.spans.sum() <= 3 * (self.stated.sum() * size.seconds + DAY * self.by_day)
        return len(self.spans) > 0 and self.agree(size).mean() >= MOST_ROWS and enough


def duration_size(
    roles: Roles, columns: LifeColumns, column: Column, spans: Spans, options: LogOptions
) -> Size:
    """Its unit, as stated or as the spans show it. Asks where that is open, or they disagree."""
    table, size = roles.table, size_of(column, "duration", options)
    fitting = [Size(one) for one in UNITS if spans.fit(Size(one))]
    typed = Size(unit) if (unit := unit_of(options.time_unit or "")) else None
    if size is None and len(fitting) == 1:
        size, table.settled["units.duration"] = fitting[0], fitting[0].unit
        table.notes.append(f"The starts and ends show that {column.name!r} is in {size.unit}.")
    elif size is None and typed and not column.unit and "(" not in column.title:
        time = None if columns.dated else size_of(columns.time, "time", options)
        size = typed if time in (None, typed) else None
    wrong = spans.places[~spans.agree(size)] if size else spans.places[: 0 if fitting else None]
    if len(wrong) and columns.end and not {"end", "duration"} <= roles.named.keys():
        both = {**roles.choice("end", columns.end).keys, **roles.choice("duration", column).keys}
        table.ask(
            f"{column.shown} is not the time from {columns.time.name[:60]!r} to "
            f"{columns.end.name[:60]!r} in row {abridged_list([table.rows[i] for i in wrong], 5)}. "
            "Which is right?",
            *(
                Answer({"units.duration": one.unit}, f"both, and it is in {one.unit}")
                for one in fitting
                if one != size
            ),
            Answer({"columns.duration": "none"}, "the start and the end"),
            Answer({"columns.end": "none"}, "the duration"),
            Answer(both, "both, since the machine stood from start to end and the work took less"),
        )
    elif size is None:
        ask_for_unit(table, column, "duration")
    return size or Size("h")


def ask_about_long_services(
    roles: Roles, columns: LifeColumns, rows: Sequence[Row], day: float
) -> None:
    """The time from the day on which an order was raised to its end is not that of the job."""
    spans = [row.duration for row in rows if row.event is Event.SERVICE and row.duration]
    usual = np.median(spans) / day if spans else 0
    if columns.end and not (columns.duration or "end" in roles.named) and usual > LONG_SERVICE:
        roles.table.ask(
            f"from {columns.time.shown} to {columns.end.shown}, a preventive job takes "
            f"{usual:.0f} days. Did the machine stand for so long?",
            roles.choice("end", columns.end, "yes"),
            roles.choice("time", columns.end, "no, the job was done at the second date"),
        )
