"""The likelihood of a component's runs when wear, random failures and planted faults compete.

A run is the time from one job to the next. The three cumulative hazards add up. Wear goes by the
virtual age that the jobs have left (Kijima, 1989), and the other two by the time since the last
job. Every failure is taken to lie within an interval, which is tiny if its time is known. So each
run adds the log of the chance to last until that interval, and each failure the log of the chance
to fail within it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammaln

from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.lives.records import LifeData
from assembly_sim.model.failure_counts import Fault, weibull_hazard
from assembly_sim.model.records import Array

JOBS = ("new", "corrective", "preventive", "overhaul")
NEW, REPAIR, SERVICE, OVERHAUL = range(len(JOBS))
EXACT_WIDTH = 1e-6
"""The width of the interval of a failure whose time is known, as a share of its run."""
MANY_RUNS = 400
"""With more runs than this, those that are nearly alike are counted together."""
LENGTH_STEP, ENTRY_STEP = 0.01, 0.15  # within which the logs of runs that are alike agree
COARSENESS = (1, 2, 4, 8)
"""The steps are widened by these factors in turn, until at most `MANY_RUNS` groups are left."""
FAULT_REACH = 12
"""A failure so many mean lives of a fault after its job is not put down to the fault."""


class Runs(NamedTuple):
    """Runs has, in each field, an entry for each run from a job to the next job or the log's end.

    A run lasted between `low` and `high`.
    """

    low: Array
    high: Array
    failed: Array
    after: Array
    """The index in `JOBS` of the job that began the run."""
    entry: Array
    """The age at which the run began."""
    rate: Array
    """The age that is gained in a unit of the run's time."""
    weight: Array

    @classmethod
    def of(cls, history: LifeData, repair_restores: float) -> "Runs":
        """Return the runs of a log or, for a table of lifetimes, a run for each life."""
        rows = [
            (*run.bounds, run.failed, JOBS.index(run.after), entry, rate, 1.0)
            for timeline in history.timelines
            for run, entry, rate in timeline.starts(repair_restores)
            if run.is_seen
        ]
        if not history.timelines:
            for time, failed, entry, weight, lower in history.lives:
                low = time if lower < 0 else max(lower, entry)
                rows.append((low - entry, time - entry, failed, NEW, entry, 1.0, weight))
        runs = cls(*np.reshape(rows, (-1, len(cls._fields))).T)
        return runs._replace(low=np.minimum(runs.low, runs.high * (1 - EXACT_WIDTH * runs.failed)))

    @property
    def ages(self) -> Array:
        """The age at which each run ended, at the latest."""
        return np.asarray(self.entry + self.rate * self.high)

    def where(self, chosen: Array) -> "Runs":
        """Return the runs that a mask or an array of indices picks."""
        return Runs(*(field[chosen] for field in self))

    def grouped(self) -> "Runs":
        """Replace runs that are nearly alike by their mean, so that a long log costs little."""
        if len(self.low) <= MANY_RUNS:
            return self
        sizes = np.array([self.low, self.high, self.ages, self.rate, self.entry])
        length_step = np.where(self.entry > self.high, ENTRY_STEP, LENGTH_STEP)
        steps = np.broadcast_arrays(length_step, length_step, 2 * LENGTH_STEP, 0.1, ENTRY_STEP)
        places = np.log(sizes.clip(1e-300)) / steps
        for coarseness in COARSENESS:
            keys = np.vstack([(places / coarseness).round(), self.failed, self.after])
            order = np.lexsort(keys)
            is_new = np.diff(keys[:, order], prepend=np.inf).any(axis=0)
            if is_new.sum() <= MANY_RUNS:
                break
        groups = (is_new.cumsum() - 1)[order.argsort()]
        weight = np.bincount(groups, self.weight)
        low, high, failed, after, entry, rate = (
            np.bincount(groups, field * self.weight) / weight for field in self[:-1]
        )
        return Runs(low, high, failed.round(), after.round(), entry, rate, weight)

    def fault_hazards(self, faults: Mapping[str, Fault], times: Array) -> Array:
        """Return each run's cumulative hazard by `times` from the fault of its opening job."""
        hazards = np.zeros(times.shape)
        for job, fault in faults.items():
            planted = -np.log1p(-fault.failed_by(times).clip(max=1 - 1e-12))
            hazards += planted * (self.after == JOBS.index(job))
        return hazards


class RunLikelihood:
    """A RunLikelihood gives the terms of the runs' log-likelihood for many draws at once.

    `faults` are those that are known, by the key of their job.
    """

    def __init__(self, runs: Runs, faults: Mapping[str, Fault]) -> None:
        self.runs = runs
        self.failures = failures = runs.where(runs.failed > 0)
        self.time = float(runs.weight @ runs.low)
        self._oldest = float(runs.ages.max(initial=1e-300))
        # A run adds the hazard at its end and takes off that at its start. Equal ages are joined.
        ends = np.append(runs.entry + runs.rate * runs.low, runs.entry)
        ages, places = np.unique(ends, return_inverse=True)
        net_weights = np.bincount(places, np.append(runs.weight, -runs.weight))
        self._log_ages = np.log(ages[ages > 0] / self._oldest)
        self._net_weights = net_weights[ages > 0]
        self._widths = failures.high - failures.low
        width_shares = (failures.rate * self._widths / failures.ages).clip(max=1)
        with np.errstate(divide="ignore"):
            self._log_age_ratios = np.log1p(-width_shares)  # an interval's start over its end
        self._fault_hazards = failures.fault_hazards(faults, failures.high)
        self._fault_hazards -= failures.fault_hazards(faults, failures.low)

    def log_exposure(self, shapes: Array) -> Array:
        """Return the log of the cumulative hazard of wear over all runs, at a scale of 1."""
        total = np.exp(shapes[:, None] * self._log_ages) @ self._net_weights
        return np.asarray(np.log(total.clip(1e-300)) + shapes * np.log(self._oldest))

    def hazards_within(self, shapes: Array, log_scales: Array, random_rates: Array) -> Array:
        """Return the hazard of all known causes in each failure's interval: [draws, failures]."""
        at_end = weibull_hazard(self.failures.ages, shapes[:, None], log_scales[:, None])
        wear = -at_end * np.expm1(shapes[:, None] * self._log_age_ratios)
        sudden = random_rates[:, None] * self._widths + self._fault_hazards
        return np.asarray((wear + sudden).clip(1e-200, 500))


class FaultLikelihood:
    """A FaultLikelihood gives what each possible fault of some jobs adds to the log-likelihood.

    The first is no fault at all. Then come all of the `chances` for each of the `lives`.
    """

    def __init__(
        self, likelihood: RunLikelihood, jobs: Sequence[int], chances: Array, lives: Array
    ) -> None:
        """Work out each fault's terms that do not depend on the draw of wear.

        `jobs` are the indices in `JOBS` of the jobs that may plant it.
        """
        runs = likelihood.runs.where(np.isin(likelihood.runs.after, jobs))
        failures = likelihood.failures
        self._by_life = []
        for life in lives:
            log_lasted = np.log1p(chances[:, None] * np.expm1(-runs.low / life)) @ runs.weight
            early = np.isin(failures.after, jobs) & (failures.low < FAULT_REACH * life)
            low, high = failures.low[early], failures.high[early]
            latent = chances[:, None] * np.exp(-low / life)
            fails = -latent * np.expm1((low - high) / life) / (1 - chances[:, None] + latent)
            self._by_life.append((log_lasted, early, fails, failures.weight[early]))

    def log_factors(self, odds: Array) -> Array:
        """Return what each fault adds to the log-likelihood, as [draws, faults].

        `odds` are those against each failure by other causes, as [draws, failures].
        """
        columns = [np.zeros((len(odds), 1))]
        for log_lasted, early, fails, weights in self._by_life:
            columns.append(log_lasted + np.log1p(odds[:, None, early] * fails) @ weights)
        return np.hstack(columns)


def opening_likelihood(
    life: Life, shapes: Array, log_scales: Array, random_rates: Array, renews: bool
) -> Array:
    """Return the log-likelihood of the time from the log's start, at which the age is unknown.

    As likely as not the component was new. Otherwise it had long been run to failure. With a shape
    under 1 it counts as new, or a long silence would be put down to the shape alone.
    """
    hazard = weibull_hazard(np.array(life.time), shapes, log_scales).clip(1e-300)
    survival = np.exp(-hazard)
    density = survival * hazard * shapes / life.time
    if renews:
        # The life that is left at a random moment of a long renewal process.
        old_survival = gammaincc(1 / shapes, hazard)
        old_density = np.exp(-log_scales - gammaln(1 + 1 / shapes) - hazard)
        survival = np.where(shapes > 1, (survival + old_survival) / 2, survival)
        density = np.where(shapes > 1, (density + old_density) / 2, density)
    chance = (density + random_rates * survival) * life.time if life.failed else survival
    return np.asarray(np.log(chance.clip(1e-300)) - random_rates * life.time)
