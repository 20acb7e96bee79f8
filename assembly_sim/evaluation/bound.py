"""A lower bound on what failures and jobs cost, where each component can be solved alone.

The bound is the least cost of an easier problem. Each component's wear is seen exactly; a crew and
a spare are always at hand; every planned job renews it, at the cheapest cost that the calendar ever
offers; and it pays only a share of its machine's access. Any shares give a bound, and those that
give the highest are taken.
"""

from typing import Any

import numpy as np

from assembly_sim.io.runs.results import CostBound
from assembly_sim.model.activities import ACTIVITIES, WORKING, is_down
from assembly_sim.model.figures import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import stays_of
from assembly_sim.sim.engines.rollout import Sample
from assembly_sim.support.intervals import mean_interval

AGES, OLDEST_HAZARD, SHARES = 4000, 30, 8
MARGIN = 1e-3
"""Taken off, since the best age is looked for on a grid."""


def is_separable(line: LineArrays) -> bool:
    """Whether money is all that wear costs, and the easier problem is truly easier."""
    wearing = line.components[line.components["wears"]]
    takes_time = line.jobs["time"]["mean"].any() or line.machines["access"]["mean"].any()
    waits = len(line.spares) or not line.spells["crews"].all()
    loses = takes_time or waits or wearing["slowdown"].any() or wearing["scrap"].any()
    improves = (wearing["weibull"] & (wearing["shape"] < 1)) | (wearing["aging"] < 1)
    is_odd = (improves | (wearing["tick"] > 0)).any()
    is_odd |= line.stations["rework_cost"].any() or line.jobs["fault"]["chance"].any()
    is_odd |= wearing["random_rate"].any() or (wearing["repair_restores"] < 1).any()
    return bool(len(wearing) and not is_odd and not (loses and line.figures.value))


def cost_bound(line: LineArrays, sample: Sample) -> CostBound:
    """For as much wear as in `sample`, on a line that `is_separable`."""
    times = sample.machines["time_in"].mean(axis=0)
    up = times[:, ~is_down(np.arange(len(ACTIVITIES)))].sum(axis=1)
    wearing, least = line.components[line.components["wears"]], 0.0
    for m in np.unique(wearing["machine"]):
        costs = np.array(
            [
                _least_rates(line, one) * (up[m] if one["calendar"] else times[m, WORKING])
                for one in wearing[wearing["machine"] == m]
            ]
        )
        least += costs[:, 0].sum() + np.sort(np.diff(costs), axis=None)[-SHARES:].sum()
    spent = mean_interval((sample.line["revenue"] - sample.profit) / sample.horizon)
    return {"least": float((1 - MARGIN) * least / sample.horizon), "spent": spent}


def _least_rates(line: LineArrays, figures: Any) -> Array:
    """For each quantum on the wear clock, by the renewal-reward theorem, with none to all of the
    `SHARES` of the access. Each further share adds no more than the one before.
    """
    machine, jobs = line.machines[:][figures["machine"]], line.jobs[:]
    factor = line.spells["cost_factor"][line.spells["crews"] > 0].min()
    shared = machine["access_cost"] * min(1, factor) * np.linspace(0, 1, SHARES + 1)[:, None]
    planned = jobs[[figures["service"], figures["overhaul"]]]
    survives, lasts = _by_age(figures) if figures["weibull"] else _by_level(figures)
    failure = jobs["cost"][figures["repair"]] + shared
    if not planned["offered"].any():
        return failure[:, 0] / lasts[-1]
    job = planned["cost"][planned["offered"]].min() * factor + shared
    return ((job * survives + failure * (1 - survives)) / lasts).min(axis=1)


def _by_age(figures: Any) -> tuple[Array, Array]:
    """For each age at which it may be renewed, the chance of reaching it and the mean life."""
    ages = figures["scale"] * OLDEST_HAZARD ** (1 / figures["shape"]) * np.linspace(0, 1, AGES) ** 2
    hazards = (ages / figures["scale"]) ** figures["shape"]
    survives = np.exp(-hazards - _integral(figures["shock"] * np.expm1(-hazards) ** 2, ages))
    return survives[1:], _integral(survives, ages)[1:]


def _by_level(figures: Any) -> tuple[Array, Array]:
    """The same for each level, of which the last is failure."""
    stays = stays_of(figures[None])[0]
    escapes = 1 / (1 + figures["shock"] * (np.arange(len(stays)) / len(stays)) ** 2 * stays)
    reaches = escapes.cumprod()
    return np.append(reaches[:-1], 0), (stays * reaches).cumsum()


def _integral(values: Array, ages: Array) -> Array:
    return np.append(0, (np.diff(ages) * (values[1:] + values[:-1]) / 2).cumsum())
