"""Lines that are not as their policies assume.

Policies read a line's plain parameters. The dynamics read those named `actual`, which are the same
unless a function here has changed one of the two.
"""

from copy import deepcopy
from typing import Any

import numpy as np

from assembly_sim.model.arrays import arrays_of
from assembly_sim.model.equipment import equipment_of, spares_of
from assembly_sim.model.parameters import LifeParameters, LineArrays
from assembly_sim.model.records import Array, dtype_of
from assembly_sim.model.spec import Line


def arrays_as_told(line: Line, told: Line, plans: Array) -> LineArrays:
    """Return the arrays of `line` for policies made for `told`, a line of the same shape.

    The policies go on assuming the parameters of `told` for wear, what repairs restore, the faults
    that jobs plant, and the times and costs of jobs, access and spares. Unless `line` states a time
    between decisions, that of `told` holds too.
    """
    arrays = arrays_of(line, plans)
    if line == told:
        return arrays
    quantum = arrays.parameters.quantum
    _, _, machines, components, jobs, _ = equipment_of(told, quantum)
    for records, told_records, names in (
        (arrays.components, components, dtype_of(LifeParameters).names or ()),
        (arrays.components, components, ("counts_from_service", "is_fitted")),
        (arrays.jobs, jobs, ("time", "cost", "fault")),
        (arrays.machines, machines, ("access", "access_cost")),
        (arrays.spares, spares_of(told, components, quantum), ("lead_time",)),
    ):
        for name in names:
            records[name][:] = told_records[name]
    if not line.review_interval:
        told_parameters = arrays_of(told, plans).parameters
        interval = told_parameters.review_interval * told_parameters.quantum / quantum
        arrays.parameters.review_interval = max(1, round(interval))
    return arrays


def with_scaled_actuals(
    line: LineArrays, lives: Any = 1, times: Any = 1, costs: Any = 1
) -> LineArrays:
    """Return a copy of the line with its actual lives, job times and job costs multiplied.

    No policy can see the change. `lives` may have a factor for each component, and `times` and
    `costs` one for each job.
    """
    scaled: Any = deepcopy(line)
    life = scaled.components["actual"]
    time = scaled.jobs["actual_time"]
    for name in ("life", "scale"):
        life[name] *= lives
    life["stays"] *= np.reshape(lives, (-1, 1))
    life["shock"] /= lives
    life["random_rate"] /= lives
    for name in ("mean", "scale"):
        time[name] *= times
    scaled.jobs["actual_cost"] *= costs
    return scaled  # type: ignore[no-any-return]
