"""How busy the crews are, which decides whether the line can spare one.

The simulation has only the components' jobs. The crews also do the line's routines and its
`other_work`, so these are added to the simulated jobs, and set against the hours on duty.
"""

import numpy as np

from assembly_sim.io.runs.improvement import CrewLoad
from assembly_sim.model.crews import job_specs, routine_time, trades_of
from assembly_sim.model.parameters import NEVER
from assembly_sim.model.plant_spec import headcount
from assembly_sim.model.records import Array
from assembly_sim.model.segments import segments_of
from assembly_sim.model.spec import Line
from assembly_sim.model.units import conversion

FULL = 0.8
"""The largest share of their hours that crews can be booked for, and still answer breakdowns."""
IMPLAUSIBLE = 0.1
"""Crews that seem to be less busy than this have work of which the line file says nothing."""


def crew_loads(spec: Line, job_rates: Array) -> list[CrewLoad]:
    """Return the weekly hours of all the crews together, and then those of each trade.

    `job_rates` has how often each job starts in one unit of time. A trade's hours leave out the
    work that names no trade.
    """
    week = conversion("week", spec.time_unit)
    hours = conversion(spec.time_unit, "h")
    jobs = [(job, rate) for job, rate in zip(job_specs(spec), job_rates, strict=True) if job]
    loads = []
    for trade in (None, *trades_of(spec)):
        job_time = sum(
            rate * week * job.time.expected * (job.people or 1)
            for job, rate in jobs
            if trade in (None, job.trade)
        )
        load = CrewLoad(
            trade=trade,
            on_duty=_hours_on_duty(spec, trade),
            jobs=float(job_time * hours),
            routines=routine_time(spec, trade) * hours,
            other_work=0.0 if trade else (spec.other_work or 0) * hours,
        )
        loads.append(load)
    return [load for load in loads if load["on_duty"]]


def _hours_on_duty(spec: Line, trade: str | None) -> float:
    """Return the crew hours in a week of the pattern, of one trade or of all."""
    segments = segments_of(spec, trade=trade)
    if segments["length"][0] == NEVER:
        return headcount(spec.crews, trade) * conversion("week", "h")
    return float(np.average(segments["crews"], weights=segments["length"])) * conversion(
        "week", "h"
    )


def busy_share(load: CrewLoad) -> float:
    """Return the share of the hours on duty that all the work takes."""
    return (load["jobs"] + load["routines"] + load["other_work"]) / load["on_duty"]


def busiest_trade(loads: list[CrewLoad]) -> str | None:
    """Return the trade with the highest share of its hours booked, or None if there are none."""
    return max(loads[1:], key=busy_share, default=loads[0])["trade"]


def objection_to_fewer(spec: Line, reduced: Line, job_rates: Array) -> str | None:
    """Return why the line cannot be said to manage with the crews of `reduced`, or None."""
    share = busy_share(crew_loads(spec, job_rates)[0])
    if share < IMPLAUSIBLE and spec.other_work != 0:
        return (
            f"the known work fills only {share:.1%} of the crews' hours, so most of their work is "
            "unknown. State it under `routines` and `other_work`, or write `other_work: 0`"
        )
    share = max(map(busy_share, crew_loads(reduced, job_rates)))
    if share > FULL:
        return f"the work would fill {share:.0%} of the hours that are left"
    return None
