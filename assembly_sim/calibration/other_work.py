"""A log shows how much work the crews do on a line besides its components' jobs."""

import math

from assembly_sim.calibration.logs.history import History, Meaning
from assembly_sim.calibration.logs.members import Names
from assembly_sim.model.crews import routine_time
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion, unit_of


def other_work_in(history: History, line: Line) -> float:
    """Return the crews' weekly time for the logged work that the line file does not describe.

    That is the routine rows, and the groups that are ignored as a whole, less the line's routines.
    It is in the line's unit, and 0 for a history without dates.
    """
    starts = [row.start for row in history.done if not math.isnan(row.start)]
    if not (history.dated and starts and unit_of(line.time_unit)):
        return 0.0
    weeks = max(1, (max(starts) - min(starts)) * conversion(history.time_unit, "week"))
    names, counted_groups = Names(line), {row.group for row in history.done}
    time = sum(
        row.duration or 0
        for row in history.rows
        if row.meaning is Meaning.ROUTINE or row.group not in counted_groups
        if not row.is_open and (row.machine in history.machine_lists or names.called(row.machine))
    )
    return max(
        0.0, time * conversion(history.time_unit, line.time_unit) / weeks - routine_time(line)
    )
