"""When the logged failures came after a service, beside when the line file makes them come.

The line's side is the expected count M(T) of `model.failure_counts`. The two are compared by the
G-test, given the number of failures, since that number has a check of its own.
"""

import math

import numpy as np
from scipy.special import chdtrc, gammaincc, xlogy

from assembly_sim.io.runs.results import FailureTiming
from assembly_sim.model.failure_counts import (
    Fault,
    failures_by,
    half_steps,
    weibull_hazard,
    with_faults,
)
from assembly_sim.model.records import Array
from assembly_sim.model.station_spec import TIMING_EDGES, Component, Job, Wear

STEPS = 100
LEAST_GAP = 0.2
"""Two shares of the failures that differ by less are never called clearly unlike."""
STRAY = 0.05
"""The share of failures that may come at any time, so that one odd row raises no alarm."""


def timing_counts(component: Component) -> Array:
    """Return the failures between the `TIMING_EDGES`: the logged, and then the expected.

    Both are 0 where the log has no timing, or where no formula gives the line's.
    """
    wear, repair, service = component.wear, component.corrective, component.preventive
    timing, nothing = component.logged and component.logged.timing, np.zeros((2, 4))
    if not (wear and repair and service and timing):
        return nothing
    is_weibull = wear.model == "weibull"
    has_formula = repair.restores == 1 or (repair.restores == 0 and is_weibull)
    if not has_formula or service.restores < 1 or service.aging > 1 or wear.shock or wear.tick:
        return nothing
    ages = half_steps(timing.within, STEPS)
    counts = failures_by(_hazards(wear, ages), renews=repair.restores == 1)
    counts = with_faults(counts, ages[1::2], _fault(service), _fault(repair))
    by_edge = np.interp(TIMING_EDGES, np.linspace(0, 1, STEPS + 1), np.append(0, counts))
    shares = (1 - STRAY) * np.diff(by_edge) / max(by_edge[-1], 1e-300)
    shares += STRAY * np.diff(TIMING_EDGES)
    return np.array([timing.failures, shares / shares.sum() * sum(timing.failures)])


def compared_timing(counts: Array, chance: float) -> FailureTiming | None:
    """Compare `timing_counts` where they differ most. `chance` is that of a false alarm."""
    logged, expected = counts
    if not logged.any():
        return None
    is_chance = chdtrc(len(logged) - 1, 2 * xlogy(logged, logged / expected).sum()) >= chance
    real, model = counts.cumsum(axis=1)[:, :-1] / logged.sum()
    edge = int(abs(real - model).argmax())
    return FailureTiming(
        part=TIMING_EDGES[edge + 1],
        logged=float(real[edge]),
        simulated=float(model[edge]),
        agree=bool(is_chance or abs(real - model).max() <= LEAST_GAP),
    )


def _hazards(wear: Wear, ages: Array) -> Array:
    """Return the cumulative hazard. The time through wear levels is taken to be gamma."""
    if wear.shape and wear.scale:
        worn = weibull_hazard(ages, wear.shape, math.log(wear.scale))
    else:
        order = wear.gamma_order
        worn = -np.log(gammaincc(order, order * ages / wear.mean_life).clip(1e-300))
    return np.asarray(worn + ages / (wear.random or math.inf))


def _fault(job: Job) -> Fault:
    return Fault(job.infant.chance, job.infant.life) if job.infant else Fault()
