"""The one model of a component's failures that a line file gets, from the whole posterior.

The cost of servicing every T is linear in M(T), the expected failures between two services (Barlow
and Hunter, 1960). So the best interval under the posterior is the best one for the posterior mean
of M. The model has the mechanisms that are likely, and the shape, scale and random rate that
reproduce that mean best, by least squares.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, least_squares
from scipy.special import gammaincinv, softmax

from assembly_sim.calibration.lives.records import LifeData
from assembly_sim.calibration.particles import FaultMenu
from assembly_sim.calibration.patterns import MINIMAL, MIXED, NO_WEAR, RENEWS
from assembly_sim.calibration.posterior import SHAPE_LIMITS, Draws, Posterior
from assembly_sim.calibration.run_likelihood import JOBS, REPAIR, Runs
from assembly_sim.calibration.trends import Trend, trend_of
from assembly_sim.model.failure_counts import (
    Fault,
    failures_by,
    half_steps,
    weibull_hazard,
)
from assembly_sim.model.records import Array

LIKELY = 0.5
"""The probability above which a mechanism is written to the line file."""
CLEAR = 0.95
"""The probability from which a mechanism is called clear."""
LEAST_SHARE = 0.1
"""The share of the failures that wear, or random failures, must cause in order to be written."""
STEEPEST_QUANTILE = 0.9
"""The posterior quantile that caps the shape, which is ill defined beside random failures."""
STEPS = 32
"""The number of service intervals at which the expected failures are matched."""
DRAWS = 200
"""The number of draws of equal weight that stand for the posterior."""
TRIM_QUANTILE = 0.98
"""The quantile that caps a draw's expected failures, since a few draws grow without bound."""
SERVICE_COST = 0.15
"""A service's cost in failures. An error in the failures counts against their number plus this."""
MOST_NO_WEAR = 0.8
"""The most weight that a plan gives to there being no wear, where there are services to stretch.
The log cannot show that wear does not begin at ages beyond them."""
STRETCH = 2.0
"""The expected failures are matched up to this multiple of today's interval."""
WELL_WORN = 0.3
"""With no practice, the expected failures are matched at least up to this cumulative hazard."""


class Chances(NamedTuple):
    """Chances holds each mechanism's posterior probability, or None where it was not weighed."""

    minimal_repair: float | None
    service_faults: float | None
    repair_faults: float | None
    random: float | None
    no_wear: float | None


class Errors(NamedTuple):
    """Errors says how unsure a failure model is, as a line file's `uncertainty` does."""

    rate: float
    shape: float
    age: float
    random: float
    faults: Mapping[str, float]
    """The relative error of the chance of each fitted fault, by the key of its job."""


@dataclass(frozen=True)
class FailureModel:
    """A FailureModel says how a component fails. Its times are those of the records."""

    shape: float
    scale: float
    random_rate: float
    repair_restores: float
    faults: Mapping[str, Fault]
    """The faults that jobs plant, by the key of the job."""
    chances: Chances
    errors: Errors
    trend: Trend

    def hazards(self, runs: Runs, times: Array) -> Array:
        """Return the cumulative hazard from the start of each run until these times in it."""
        ages = np.array(np.broadcast_arrays(runs.entry, runs.entry + runs.rate * times))
        before, after = weibull_hazard(ages, self.shape, math.log(self.scale))
        return np.asarray(after - before + self.sudden_hazards(runs, times))

    def sudden_hazards(self, runs: Runs, times: Array) -> Array:
        """Return each run's cumulative hazard of random failures and planted faults by `times`."""
        return np.asarray(self.random_rate * times + runs.fault_hazards(self.faults, times))

    def chance_of_fault(self, job: str) -> float | None:
        """Return the probability that this job plants faults, or None if the user stated that."""
        if job not in self.errors.faults:
            return None
        return self.chances.repair_faults if job == "corrective" else self.chances.service_faults

    def with_clear_mechanisms(self) -> "FailureModel":
        """Return the model without its doubtful random failures, planted faults and minimal repair.

        Each stays if the user stated it or its probability is at least `CLEAR`. A minimal repair
        also stays if the failures have a rising trend.
        """

        def is_sure(chance: float | None) -> bool:
            return chance is None or chance >= CLEAR

        repair_is_sure = is_sure(self.chances.minimal_repair) or self.trend == "rising"
        jobs = [job for job in self.faults if is_sure(self.chance_of_fault(job))]
        return replace(
            self,
            random_rate=self.random_rate if is_sure(self.chances.random) else 0.0,
            repair_restores=self.repair_restores if repair_is_sure else 1.0,
            faults={job: self.faults[job] for job in jobs},
        )


def failure_model(posterior: Posterior, has_practice: bool) -> FailureModel:
    """Return the model to plan with. A practice limits how far an interval may be stretched."""
    chances = _mechanism_chances(posterior)
    interval = service_interval(posterior.history)
    trend = trend_of(posterior.history)
    # With no services, repairs that do not renew let a component age without end. That would
    # promise a great gain, so it takes more evidence.
    needed = LIKELY if interval or trend == "rising" else CLEAR
    never_wears = (chances.no_wear or 0) >= CLEAR and not interval
    is_minimal = (chances.minimal_repair or 0) > needed and not never_wears
    repair = MINIMAL if is_minimal else RENEWS
    restores = posterior.repair_restores[repair]
    runs = posterior.runs[repair]

    draws = posterior.draws()
    if interval:
        draws = _with_some_wear(draws)
    else:  # the two kinds of repair then speak of quite different ages
        draws = draws._replace(weights=draws.weights * (draws.repair_restores == restores))
    draws = _resampled(draws)

    ages = half_steps(_longest_interval(draws, runs, interval, has_practice), STEPS)
    target = _mean_failures(draws, ages)
    rate = posterior.guess.random_rate or 0.0
    if never_wears:
        shape = float(np.median(draws.shapes[draws.kinds == NO_WEAR]))
        log_scale = _log_scale_without_wear(draws, shape, ages[STEPS])
    else:
        steepest = None
        if chances.random is not None and chances.random + (chances.no_wear or 0) > LIKELY:
            steepest = max(3.0, float(np.quantile(draws.shapes, STEEPEST_QUANTILE)))
        shape, log_scale, rate = _match_failures(target, ages, restores > 0.5, rate, steepest)

    scale = math.exp(log_scale)
    age = _best_known_age(runs, shape) if len(runs.high) else scale
    faults, fault_errors = _likely_faults(posterior)
    errors = _errors(draws, age, rate > 0, fault_errors)
    return FailureModel(shape, scale, rate, restores, faults, chances, errors, trend)


def service_interval(history: LifeData) -> float | None:
    """Return the usual time on the wear clock between two services, if the log shows any."""
    cycles = [cycle for timeline in history.timelines for cycle in timeline.cycles()[:-1]]
    lengths = [
        sum(run.length for run in cycle) for cycle in cycles if cycle[0].after != JOBS[REPAIR]
    ]
    return (median(lengths) or None) if lengths else None


def _mechanism_chances(posterior: Posterior) -> Chances:
    """Return how probable minimal repair, planted faults, random failures and no wear are."""
    joint = posterior.chances()
    repairs = joint.sum(axis=(1, 2, 3))
    kinds = joint.sum(axis=(0, 2, 3))
    service_faults = joint.sum(axis=(0, 1, 3))
    repair_faults = joint.sum(axis=(0, 1, 2))
    weighs_random = len(kinds) > 1 and posterior.guess.random_rate is None
    return Chances(
        minimal_repair=float(repairs[MINIMAL]) if len(repairs) > 1 else None,
        service_faults=float(1 - service_faults[0]) if len(service_faults) > 1 else None,
        repair_faults=float(1 - repair_faults[0]) if len(repair_faults) > 1 else None,
        random=float(kinds[MIXED]) if weighs_random else None,
        no_wear=float(kinds[NO_WEAR]) if len(kinds) > 1 else None,
    )


def _with_some_wear(draws: Draws) -> Draws:
    """Return the draws with at most `MOST_NO_WEAR` of their weight on those without wear."""
    wears = draws.kinds != NO_WEAR
    share = draws.weights[wears].sum()
    if share >= 1 - MOST_NO_WEAR or not share:
        return draws
    factors = np.where(wears, (1 - MOST_NO_WEAR) / share, MOST_NO_WEAR / (1 - share))
    return draws._replace(weights=draws.weights * factors)


def _resampled(draws: Draws) -> Draws:
    """Return draws of equal weight, spread evenly over the patterns and the scales."""
    order = np.lexsort((draws.log_scales, draws.kinds, draws.repair_restores))
    shares = draws.weights[order].cumsum() / draws.weights.sum()
    chosen = order[np.searchsorted(shares, (np.arange(DRAWS) + 0.5) / DRAWS)]
    return Draws(*(field[chosen] for field in draws))


def _likely_faults(posterior: Posterior) -> tuple[dict[str, Fault], dict[str, float]]:
    """Return the stated and the likely faults, and the errors of the likely ones, both by job."""
    faults = dict(posterior.guess.faults)
    errors = {}
    joint = posterior.chances()
    by_service, by_repair = joint.sum(axis=(0, 1, 3)), joint.sum(axis=(0, 1, 2))
    for menu, weights in zip(posterior.menus, (by_service, by_repair), strict=True):
        if 1 - weights[0] > LIKELY:
            for job in menu.jobs:
                faults[JOBS[job]], errors[JOBS[job]] = _mean_fault(menu, weights)
    return faults, errors


def _mean_fault(menu: FaultMenu, weights: Array) -> tuple[Fault, float]:
    """Return the weighted mean of the possible faults, and its chance's relative standard error."""
    chances, lives = menu.options
    if (mean := weights @ chances) < 1e-9:
        return Fault(), 0.0
    life = math.exp(np.average(np.log(lives), weights=weights * chances))
    return Fault(float(mean), life), math.sqrt(weights @ (chances / mean - 1) ** 2)


def _hazards(draws: Draws, ages: Array) -> Array:
    """Return the cumulative hazard of wear and random failures, as [draws, ages]."""
    worn = weibull_hazard(ages, draws.shapes[:, None], draws.log_scales[:, None])
    return np.asarray(worn + draws.random_rates[:, None] * ages)


def _longest_interval(
    draws: Draws, runs: Runs, interval: float | None, has_practice: bool
) -> float:
    """Return the longest service interval that a plan may choose, or beyond which few lives go."""
    worn_age = math.exp(np.median(draws.log_scales + math.log(WELL_WORN) / draws.shapes))
    if not len(runs.high):
        return STRETCH * worn_age
    oldest = float(np.quantile(runs.ages, 0.95, weights=runs.weight, method="inverted_cdf"))
    if interval and has_practice:
        age_after_service = float(np.median(runs.entry[runs.after != REPAIR]))
        return STRETCH * min(oldest, interval + age_after_service)
    return max(min(STRETCH * oldest, max(oldest, 2 * worn_age)), worn_age)


def _mean_failures(draws: Draws, ages: Array) -> Array:
    """Return the capped mean, over the draws, of the expected failures by every second age."""
    hazards = _hazards(draws, ages)
    renews = draws.repair_restores > 0.5
    counts = np.vstack([failures_by(hazards[renews], True), failures_by(hazards[~renews], False)])
    return np.asarray(np.minimum(counts, np.quantile(counts, TRIM_QUANTILE, axis=0)).mean(axis=0))


def _log_scale_without_wear(draws: Draws, shape: float, age: float) -> float:
    """Return the log scale at which `shape` has, at `age`, the mean hazard of the no-wear draws."""
    hazard = weibull_hazard(np.array(age), draws.shapes, draws.log_scales)
    return math.log(age) - math.log(hazard[draws.kinds == NO_WEAR].mean()) / shape


def _match_failures(
    target: Array, ages: Array, renews: bool, known_rate: float, steepest: float | None
) -> tuple[float, float, float]:
    """Return the shape, log scale and random rate whose expected failures best match `target`.

    Random failures are fitted only if the `steepest` shape beside them is given. They are dropped
    if they cause too few of the failures. If wear does, the shape is 1.
    """
    has_random = steepest is not None
    middle_age = ages[STEPS - 1]
    middle_count = max(float(target[STEPS // 2 - 1]), 1e-12)
    weights = 1 / (target + SERVICE_COST) / np.sqrt(np.arange(1, STEPS + 1))

    def parameters(point: Array) -> tuple[float, float, float]:
        """Decode the log shape, and the log hazards of wear and random failures at `middle_age`."""
        shape = math.exp(point[0])
        rate = math.exp(point[2]) / middle_age if has_random else known_rate
        return shape, math.log(middle_age) - point[1] / shape, rate

    def residuals(point: Array) -> Array:
        shape, log_scale, rate = parameters(point)
        counts = failures_by(weibull_hazard(ages, shape, log_scale) + rate * ages, renews)
        return np.asarray((counts - target) * weights)

    size = 3 if has_random else 2
    log_count = math.log(middle_count)
    start = [math.log(2.5), log_count - 1 if has_random else log_count, log_count - 1]
    lowest = [math.log(1.5 if has_random else SHAPE_LIMITS[0]), log_count - 40, log_count - 10]
    highest = [math.log(steepest or SHAPE_LIMITS[1]), log_count + 40, log_count + 3]
    best = least_squares(residuals, start[:size], bounds=(lowest[:size], highest[:size]), ftol=1e-4)
    shape, log_scale, rate = parameters(best.x)
    if has_random and rate * middle_age < LEAST_SHARE * middle_count:
        return _match_failures(target, ages, renews, known_rate, None)
    if has_random and weibull_hazard(ages[-1], shape, log_scale) < LEAST_SHARE * target[-1]:
        return 1.0, math.log(middle_age / middle_count), known_rate
    return shape, log_scale, rate


def _best_known_age(runs: Runs, shape: float) -> float:
    """Return the age whose hazard tells least about the shape: the geometric mean, by exposure."""
    log_ages = np.log(runs.ages)
    return math.exp(softmax(shape * log_ages + np.log(runs.weight)) @ log_ages)


def _errors(draws: Draws, age: float, has_random: bool, faults: Mapping[str, float]) -> Errors:
    """Return how much the draws differ, around `age`, in hazard, shape and random share."""
    early, middle, late = _hazards(draws, age * np.array([0.5, 1, 2])).clip(1e-300).T
    log_median, log_high = np.quantile(np.log(middle), (0.5, 0.9))
    wears = draws.kinds != NO_WEAR
    if has_random and wears.any():
        shapes = draws.shapes[wears]
    else:  # both causes are taken as one Weibull life
        shapes = (np.log(late / early) / math.log(4)).clip(*SHAPE_LIMITS)
    random_shares = np.where(wears, draws.random_rates * age / middle, 1)
    return Errors(
        rate=_gamma_cv(log_high - log_median),
        shape=float(np.log(shapes).std()),
        age=age,
        random=float(random_shares.std()),
        faults=faults,
    )


def _gamma_cv(log_ratio: float) -> float:
    """Return the cv of a gamma distribution with this log ratio of its 90% point to its median."""

    def excess(cv: float) -> float:
        return math.log(gammaincinv(cv**-2, 0.9) / gammaincinv(cv**-2, 0.5)) - log_ratio

    least, most = 1e-3, 3.0
    if excess(least) > 0:
        return least
    return most if excess(most) < 0 else float(brentq(excess, least, most))
