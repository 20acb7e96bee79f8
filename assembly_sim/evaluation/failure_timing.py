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

AGE_STEPS = 100
"""The steps into which the time after a service is divided, to compute M(T)."""
LEAST_GAP = 0.2
"""Two shares of the failures that differ by less are never called clearly unlike."""
STRAY_SHARE = 0.05
"""The share of failures that may come at any time, so that one odd row raises no alarm."""


def timing_counts(component: Component) -> Array:
    """Return the failures between the `TIMING_EDGES`: a row of the logged, and one of the expected.

    Both are 0 where the log has no timing, or where no formula gives the line's.
    """
    wear = component.wear
    repair, service = component.corrective, component.preventive
    timing = component.logged and component.logged.timing
    no_counts = np.zeros((2, 4))
    if not (wear and repair and service and timing):
        return no_counts
    is_weibull = wear.model == "weibull"
    has_formula = repair.restores == 1 or (repair.restores == 0 and is_weibull)
    if not has_formula or service.restores < 1 or service.aging > 1 or wear.shock or wear.tick:
        return no_counts

    ages = half_steps(timing.within, AGE_STEPS)
    counts = failures_by(_cumulative_hazards(wear, ages), renews=repair.restores == 1)
    counts = with_faults(counts, ages[1::2], _planted_fault(service), _planted_fault(repair))
    by_edge = np.interp(TIMING_EDGES, np.linspace(0, 1, AGE_STEPS + 1), np.append(0, counts))
    shares = (1 - STRAY_SHARE) * np.diff(by_edge) / max(by_edge[-1], 1e-300)
    shares += STRAY_SHARE * np.diff(TIMING_EDGES)
    return np.array([timing.failures, shares / shares.sum() * sum(timing.failures)])


def compared_timing(counts: Array, chance: float) -> FailureTiming | None:
    """Test whether the two rows of `timing_counts` agree, and report where they differ most.

    `chance` is that of a false alarm. The result is None if no failure is logged.
    """
    logged, expected = counts
    if not logged.any():
        return None
    g_statistic = 2 * xlogy(logged, logged / expected).sum()
    could_be_chance = chdtrc(len(logged) - 1, g_statistic) >= chance
    logged_shares, expected_shares = counts.cumsum(axis=1)[:, :-1] / logged.sum()
    gaps = abs(logged_shares - expected_shares)
    edge = int(gaps.argmax())
    return FailureTiming(
        part=TIMING_EDGES[edge + 1],
        logged=float(logged_shares[edge]),
        simulated=float(expected_shares[edge]),
        agree=bool(could_be_chance or gaps.max() <= LEAST_GAP),
    )


def _cumulative_hazards(wear: Wear, ages: Array) -> Array:
    """Return the cumulative hazard at these ages. The time through levels is taken to be gamma."""
    if wear.shape and wear.scale:
        from_wear = weibull_hazard(ages, wear.shape, math.log(wear.scale))
    else:
        order = wear.gamma_order
        from_wear = -np.log(gammaincc(order, order * ages / wear.mean_life).clip(1e-300))
    return np.asarray(from_wear + ages / (wear.random or math.inf))


def _planted_fault(job: Job) -> Fault:
    """Return the fault that a job may plant, which has a chance of 0 if it plants none."""
    return Fault(job.infant.chance, job.infant.life) if job.infant else Fault()
