"""A component's mean cumulative failures, beside those that its fitted model expects.

The estimate is Nelson's (1988): each failure adds 1 over the number of stretches that are still
watched at its time. The model's curve adds up its hazard along the same stretches in the same way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from assembly_sim.calibration.failure_model import FailureModel
from assembly_sim.calibration.lives.records import LifeData
from assembly_sim.calibration.run_likelihood import OVERHAUL, REPAIR, SERVICE, Runs
from assembly_sim.model.records import Array

POINTS = 200
FEWEST_SERVICES = 3


class MeanCumulative(NamedTuple):
    """MeanCumulative holds one machine's failures by each of the `times` on the wear clock."""

    times: Array
    logged: Array
    fitted: Array


def mean_cumulative_over_log(history: LifeData, model: FailureModel) -> MeanCumulative | None:
    """Return the mean failures since the first job on record, or None if the log shows no time."""
    machines = _runs_by_machine(history, model)
    return _mean_cumulative(machines, model) if machines else None


def mean_cumulative_since_service(history: LifeData, model: FailureModel) -> MeanCumulative | None:
    """Return the mean failures from a service to the next, or None with too few services."""
    cycles = []
    for runs in _runs_by_machine(history, model):
        starts = np.flatnonzero(runs.after != REPAIR)
        for cycle in np.split(np.arange(len(runs.after)), starts):
            if len(cycle) and runs.after[cycle[0]] in (SERVICE, OVERHAUL):
                cycles.append(runs.where(cycle))
    return _mean_cumulative(cycles, model) if len(cycles) >= FEWEST_SERVICES else None


def _runs_by_machine(history: LifeData, model: FailureModel) -> list[Runs]:
    machines = (LifeData(timelines=[timeline]) for timeline in history.timelines)
    all_runs = (Runs.of(machine, model.repair_restores) for machine in machines)
    return [runs for runs in all_runs if len(runs.high)]


def _mean_cumulative(stretches: Sequence[Runs], model: FailureModel) -> MeanCumulative:
    """Return the logged and the fitted mean failures along stretches, each a series of runs.

    The curves end where under a fifth of the stretches are still watched.
    """
    spans = np.array([_run_lengths(runs).sum() for runs in stretches])
    times = np.linspace(0, np.quantile(spans, 0.8, method="higher"), POINTS + 1)
    totals = sum(_failures_and_hazard(runs, model, times) for runs in stretches)
    watched = (spans[:, None] > times[:-1]).sum(axis=0)
    logged, fitted = np.pad((np.diff(totals) / watched).cumsum(axis=1), ((0, 0), (1, 0)))
    return MeanCumulative(times, logged, fitted)


def _failures_and_hazard(runs: Runs, model: FailureModel, times: Array) -> Array:
    """Return the failures and the cumulative hazard of consecutive runs, as [2, times]."""
    lengths = _run_lengths(runs)
    ends = lengths.cumsum()
    ended = np.searchsorted(ends, times * (1 + 1e-9), side="right")
    failures = np.append(0, runs.failed.cumsum())[ended]
    current = ended.clip(max=len(ends) - 1)
    elapsed = (times - (ends - lengths)[current]).clip(0, lengths[current])
    earlier_hazards = np.append(0, model.hazards(runs, lengths).cumsum())[current]
    return np.array([failures, earlier_hazards + model.hazards(runs.where(current), elapsed)])


def _run_lengths(runs: Runs) -> Array:
    """Return each run's length, with a failure put at the middle of its interval."""
    return np.asarray((runs.low + runs.high) / 2)
