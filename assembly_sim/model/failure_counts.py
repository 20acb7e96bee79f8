"""The expected number of failures between two services, M(T).

Where a repair leaves the age as it was, M is the cumulative hazard (Barlow and Hunter, 1960). Where
it renews, M solves the renewal equation, here by the Riemann-Stieltjes method of Xie (1989).
Planted faults fail early, so they are added to M, and are taken not to disturb the wear.
"""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.records import Array

LARGEST_LOG_HAZARD = 30.0


class Fault(NamedTuple):
    """A Fault holds the `chance` that a job plants a fault, and the mean `life` of that fault."""

    chance: float = 0.0
    life: float = 1.0

    def failed_by(self, times: Array) -> Array:
        """Return the chance that the job has planted a fault which fails within these times."""
        return np.asarray(-self.chance * np.expm1(-times / self.life))


def weibull_hazard(ages: Array, shape: Array | float, log_scale: Array | float) -> Array:
    """Return the cumulative hazard at these ages, with a ceiling that spares an overflow."""
    logs = shape * (np.log(np.maximum(ages, 1e-300)) - log_scale)
    return np.asarray(np.exp(np.minimum(logs, LARGEST_LOG_HAZARD)))


def half_steps(reach: float, steps: int) -> Array:
    """Return the ages up to `reach` at which `failures_by` needs the hazard, two to a step."""
    return np.arange(1, 2 * steps + 1) * reach / (2 * steps)


def failures_by(hazards: Array, renews: bool) -> Array:
    """Return the expected failures by the end of each step.

    `hazards` [..., half steps] is the cumulative hazard at the ages of `half_steps`. `renews` says
    whether a repair leaves the component as new.
    """
    if not renews:
        return hazards[..., 1::2]
    failed = -np.expm1(-hazards)
    kernel = np.diff(failed[..., ::2].clip(max=1 - 1e-6), prepend=0)
    steps = np.arange(kernel.shape[-1])
    lags = steps[:, None] - steps
    # M(t) = F(t) + the sum over steps of F(t - the step's middle) times the step's rise in M.
    system = np.eye(len(steps)) - np.where(lags >= 0, kernel[..., lags], 0)
    return np.asarray(np.linalg.solve(system, failed[..., 1::2, None])[..., 0])


def with_faults(failures: Array, times: Array, service: Fault, repair: Fault) -> Array:
    """Return the expected `failures` by these `times`, with those of planted faults added.

    The service may plant a fault, and so may each repair, including the repair of a fault.
    """
    return np.asarray((failures + service.failed_by(times)) / max(1 - repair.chance, 1e-3))
