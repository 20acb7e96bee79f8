"""Lines that are not as their policies believe.

Policies read a line's plain figures. The dynamics read those named `actual`, which are the same
unless something here has changed one of the two.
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
    """Of `line`, for policies that were made for `told`, which has the same shape.

    They go on believing its wear, what its repairs restore, its jobs' faults, and its times and
    costs of jobs, access and spares.
    """
    arrays = arrays_of(line, plans)
    if line == told:
        return arrays
    quantum = arrays.parameters.quantum
    _, _, machines, components, jobs, _ = equipment_of(told, quantum)
    for own, believed, names in (
        (arrays.components, components, dtype_of(LifeParameters).names or ()),
        (arrays.components, components, ("counts_from_service", "is_fitted")),
        (arrays.jobs, jobs, ("time", "cost", "fault")),
        (arrays.machines, machines, ("access", "access_cost")),
        (arrays.spares, spares_of(told, components, quantum), ("lead_time",)),
    ):
        for name in names:
            own[name][:] = believed[name]
    if not line.review_interval:
        usual = arrays_of(told, plans).parameters
        arrays.parameters.review_interval = max(
            1, round(usual.review_interval * usual.quantum / quantum)
        )
    return arrays


def off_by(line: LineArrays, lives: Any = 1, times: Any = 1, costs: Any = 1) -> LineArrays:
    """A copy whose actual figures are so many times these, unknown to any policy.

    `lives` may have an entry for each component, and the other two one for each job.
    """
    other: Any = deepcopy(line)
    life, time = other.components["actual"], other.jobs["actual_time"]
    for name in ("life", "scale"):
        life[name] *= lives
    life["stays"] *= np.reshape(lives, (-1, 1))
    life["shock"] /= lives
    life["random_rate"] /= lives
    for name in ("mean", "scale"):
        time[name] *= times
    other.jobs["actual_cost"] *= costs
    return other  # type: ignore[no-any-return]
