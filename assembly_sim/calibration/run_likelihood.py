"""The likelihood of a component's runs when wear, random failures and planted faults compete.

The three cumulative hazards add up. Wear goes by the age, and the other two by the time since the
last job. Every failure is taken to lie within an interval, which is tiny if its time is known. So
each run adds the log of the chance to last until that interval, and each failure the log of the
chance to fail within it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammaln

from assembly_sim.calibration.logs.ages import Life
from assembly_sim.calibration.logs.lives import History
from assembly_sim.model.failure_counts import Fault, weibull_hazard
from assembly_sim.model.records import Array

JOBS = ("new", "corrective", "preventive", "overhaul")
NEW, REPAIR, SERVICE, OVERHAUL = range(len(JOBS))
EXACT = 1e-6
"""The width of the interval of a failure whose time is known, as a share of its run."""
MANY_RUNS, LENGTH_STEP, ENTRY_STEP = 400, 0.01, 0.15
"""With so many runs, those whose logarithms agree within these steps are counted together."""
FAULT_REACH = 12
"""A failure so many mean lives of a fault after its job is not put down to the fault."""


class Runs(NamedTuple):
    """Each field has an entry for each run. A run lasted between `low` and `high`."""

    low: Array
    high: Array
    failed: Array
    after: Array
    """The index in `JOBS` of the job that began it."""
    entry: Array
    """The age at which it began."""
    rate: Array
    weight: Array

    @classmethod
    def of(cls, history: History, repair_restores: float) -> "Runs":
        """Return the runs of a log or, for a table of lifetimes, a run for each life."""
        rows = [
            (*run.bounds, run.failed, JOBS.index(run.after), entry, rate, 1.0)
            for timeline in history.timelines
            for run, entry, rate in timeline.starts(repair_restores)
            if run.is_seen
        ]
        for time, failed, entry, weight, lower in () if history.timelines else history.lives:
            low = time if lower < 0 else max(lower, entry)
            rows.append((low - entry, time - entry, failed, NEW, entry, 1.0, weight))
        low, high, *others = np.reshape(rows, (-1, len(cls._fields))).T
        return cls(np.minimum(low, high * (1 - EXACT * others[0])), high, *others)

    @property
    def ages(self) -> Array:
        """The age at which each run ended, at the latest."""
        return np.asarray(self.entry + self.rate * self.high)

    def where(self, chosen: Array) -> "Runs":
        return Runs(*(field[chosen] for field in self))

    def grouped(self) -> "Runs":
        """Replace runs that are nearly alike by their mean, so that a long log costs little."""
        if len(self.low) <= MANY_RUNS:
            return self
        sizes = np.array([self.low, self.high, self.ages, self.rate, self.entry])
        length_step = np.where(self.entry > self.high, ENTRY_STEP, LENGTH_STEP)
        steps = np.broadcast_arrays(length_step, length_step, 2 * LENGTH_STEP, 0.1, ENTRY_STEP)
        cells = (np.log(sizes.clip(1e-300)) / steps).round()
        keys = np.vstack([cells, self.failed, self.after])
        groups = np.unique(keys, axis=1, return_inverse=True)[1].ravel()
        weight = np.bincount(groups, self.weight)
        low, high, failed, after, entry, rate = (
            np.bincount(groups, field * self.weight) / weight for field in self[:-1]
        )
        return Runs(low, high, failed.round(), after.round(), entry, rate, weight)

    def fault_hazards(self, faults: Mapping[str, Fault], times: Array) -> Array:
        """Return the cumulative hazard of each run's fault, by the key of the job that began it."""
        hazards = np.zeros(times.shape)
        for job, fault in faults.items():
            planted = -np.log1p(-fault.failed_by(times).clip(max=1 - 1e-12))
            hazards += planted * (self.after == JOBS.index(job))
        return hazards


class RunLikelihood:
    """The log-likelihood, up to a constant, for many values of the parameters at once.

    `faults` are those that are known, by the key of their job.
    """

    def __init__(self, runs: Runs, faults: Mapping[str, Fault]) -> None:
        self.runs, self.failures = runs, runs.where(runs.failed > 0)
        self.time = float(runs.weight @ runs.low)
        self.oldest = float(runs.ages.max(initial=1e-300))
        ends = np.append(runs.entry + runs.rate * runs.low, runs.entry)
        ages, places = np.unique(ends, return_inverse=True)
        signs = np.bincount(places, np.append(runs.weight, -runs.weight))
        self._log_ages, self._signs = np.log(ages[ages > 0] / self.oldest), signs[ages > 0]
        failures = self.failures
        self._widths = failures.high - failures.low
        with np.errstate(divide="ignore"):
            self._log_shares = np.log1p(-(failures.rate * self._widths / failures.ages).clip(max=1))
        self._known = failures.fault_hazards(faults, failures.high)
        self._known -= failures.fault_hazards(faults, failures.low)

    def log_exposure(self, shapes: Array) -> Array:
        """Return the log of the cumulative hazard of wear over all runs, at a scale of 1."""
        total = np.exp(shapes[:, None] * self._log_ages) @ self._signs
        return np.asarray(np.log(total.clip(1e-300)) + shapes * np.log(self.oldest))

    def wear_within(self, shapes: Array, log_scales: Array) -> Array:
        """Return the hazard of wear within each failure's interval, as [parameters, failures]."""
        at_end = weibull_hazard(self.failures.ages, shapes[:, None], log_scales[:, None])
        return np.asarray(-at_end * np.expm1(shapes[:, None] * self._log_shares))

    def hazards_within(self, shapes: Array, log_scales: Array, random_rates: Array) -> Array:
        """Return the same for all the known causes together."""
        sudden = random_rates[:, None] * self._widths + self._known
        return np.asarray((self.wear_within(shapes, log_scales) + sudden).clip(1e-200, 500))


class FaultLikelihood:
    """What each of several possible faults of one kind of job adds to the log-likelihood.

    The first is no fault at all. Then come all of the `chances` for each of the `lives`.
    """

    def __init__(
        self, likelihood: RunLikelihood, jobs: Sequence[int], chances: Array, lives: Array
    ) -> None:
        runs = likelihood.runs.where(np.isin(likelihood.runs.after, jobs))
        failures, self._by_life = likelihood.failures, []
        for life in lives:
            lasted = np.log1p(chances[:, None] * np.expm1(-runs.low / life)) @ runs.weight
            early = np.isin(failures.after, jobs) & (failures.low < FAULT_REACH * life)
            low, high = failures.low[early], failures.high[early]
            latent = chances[:, None] * np.exp(-low / life)
            fails = -latent * np.expm1((low - high) / life) / (1 - chances[:, None] + latent)
            self._by_life.append((lasted, early, fails, failures.weight[early]))

    def given(self, odds: Array) -> Array:
        """`odds` are those against each failure by other causes, as [parameters, failures]."""
        columns = [np.zeros((len(odds), 1))]
        for lasted, early, fails, weights in self._by_life:
            columns.append(lasted + np.log1p(odds[:, None, early] * fails) @ weights)
        return np.hstack(columns)


def opening_likelihood(
    life: Life, shapes: Array, log_scales: Array, random_rates: Array, renews: bool
) -> Array:
    """Return the log-likelihood of the time from the log's start, at which the age is unknown.

    As likely as not the component was new. Otherwise it had long been run to failure. With a shape
    under 1 it counts as new, or a long silence would be put down to the shape alone.
    """
    hazard = weibull_hazard(np.array(life.time), shapes, log_scales).clip(1e-300)
    lasts, density = np.exp(-hazard), np.exp(-hazard) * hazard * shapes / life.time
    if renews:
        met_at_random = gammaincc(1 / shapes, hazard)
        old_density = np.exp(-log_scales - gammaln(1 + 1 / shapes) - hazard)
        lasts = np.where(shapes > 1, (lasts + met_at_random) / 2, lasts)
        density = np.where(shapes > 1, (density + old_density) / 2, density)
    chance = (density + random_rates * lasts) * life.time if life.failed else lasts
    return np.asarray(np.log(chance.clip(1e-300)) - random_rates * life.time)
