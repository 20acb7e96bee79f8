"""The one model of a component's failures that a line file gets, from the whole posterior.

The cost of servicing every T is linear in M(T), the expected failures between two services. So the
best interval under the posterior is the best one for the posterior mean of M. The model has the
mechanisms that are likely, and the shape, scale and random rate that reproduce that mean best.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, least_squares
from scipy.special import gammaincinv, softmax

from assembly_sim.calibration.logs.lives import History
from assembly_sim.calibration.particles import FaultMenu
from assembly_sim.calibration.patterns import MINIMAL, MIXED, NO_WEAR, RENEWS
from assembly_sim.calibration.posterior import SHAPES, Draws, Posterior
from assembly_sim.calibration.run_likelihood import JOBS, Runs
from assembly_sim.calibration.trends import Trend, trend_of
from assembly_sim.model.failure_counts import (
    Fault,
    failures_by,
    half_steps,
    weibull_hazard,
)
from assembly_sim.model.records import Array

LIKELY, CLEAR = 0.5, 0.95
"""A mechanism is written at the first probability, and is called clear at the second."""
LEAST_SHARE = 0.1
"""Of wear and random failures, one is not written if it causes a smaller share of the failures."""
STEEPEST = 0.9
"""Beside random failures the shape is ill defined, so it is kept under this posterior quantile."""
STEPS, DRAWS, TRIMMED = 32, 200, 0.98
"""A draw's M counts for no more than this quantile, since a few draws grow without bound."""
SERVICE_COST = 0.15
"""In failures. An error in M matters by its share of M plus this."""
MOST_NO_WEAR = 0.8
"""The most weight that a plan gives to there being no wear, where there are services to stretch.
The log cannot show that wear does not begin at ages beyond them."""
STRETCH, WELL_WORN = 2.0, 0.3
"""M is matched up to so many of today's intervals or, with no practice, at least to this hazard."""


class Chances(NamedTuple):
    """The posterior probability of each mechanism. None where it was not weighed."""

    minimal_repair: float | None
    service_faults: float | None
    repair_faults: float | None
    random: float | None
    no_wear: float | None


class Errors(NamedTuple):
    """How unsure a model is, as in a line file's `uncertainty`."""

    rate: float
    shape: float
    age: float
    random: float
    faults: Mapping[str, float]
    """For each fault that was fitted, by the key of its job."""


@dataclass(frozen=True)
class FailureModel:
    """How a component fails. Its times are those of the records."""

    shape: float
    scale: float
    random_rate: float
    repair_restores: float
    faults: Mapping[str, Fault]
    """By the key of their job."""
    chances: Chances
    errors: Errors
    trend: Trend

    def hazards(self, runs: Runs, times: Array) -> Array:
        """Return the cumulative hazard from the start of each run until these times in it."""
        ages = np.array(np.broadcast_arrays(runs.entry, runs.entry + runs.rate * times))
        before, after = weibull_hazard(ages, self.shape, math.log(self.scale))
        return np.asarray(after - before + self.sudden_hazards(runs, times))

    def sudden_hazards(self, runs: Runs, times: Array) -> Array:
        """Return the part of `hazards` that comes from random failures and planted faults."""
        return np.asarray(self.random_rate * times + runs.fault_hazards(self.faults, times))

    def chance_of_fault(self, job: str) -> float | None:
        """Return the probability that this job plants faults, or None if the user stated that."""
        if job not in self.errors.faults:
            return None
        return self.chances.repair_faults if job == "corrective" else self.chances.service_faults

    def beyond_doubt(self) -> "FailureModel":
        """Return the model with only the mechanisms that are stated or clear."""

        def stays(chance: float | None) -> bool:
            return chance is None or chance >= CLEAR

        repair_stays = stays(self.chances.minimal_repair) or self.trend == "rising"
        jobs = [job for job in self.faults if stays(self.chance_of_fault(job))]
        return replace(
            self,
            random_rate=self.random_rate if stays(self.chances.random) else 0.0,
            repair_restores=self.repair_restores if repair_stays else 1.0,
            faults={job: self.faults[job] for job in jobs},
        )


def failure_model(posterior: Posterior, has_practice: bool) -> FailureModel:
    """Return the model to plan with. A practice limits how far an interval may be stretched."""
    chances, draws = _chances(posterior), posterior.draws()
    interval, trend = service_interval(posterior.history), trend_of(posterior.history)
    # With no services, repairs that do not renew let a component age without end. That would
    # promise a great gain, so it takes more evidence.
    needed = LIKELY if interval or trend == "rising" else CLEAR
    never_wears = (chances.no_wear or 0) >= CLEAR and not interval
    repair = RENEWS
    if (chances.minimal_repair or 0) > needed:
        repair = RENEWS if never_wears else MINIMAL
    restores, runs = posterior.repairs[repair], posterior.runs[repair]
    if not interval:  # the two kinds of repair then speak of quite different ages
        draws = draws._replace(weights=draws.weights * (draws.repair_restores == restores))
    draws = _resampled(_with_some_wear(draws) if interval else draws)
    faults, fault_errors = dict(posterior.guess.faults), {}
    by_service, by_repair = (posterior.chances().sum(axis=(0, 1, other)) for other in (3, 2))
    for menu, weights in zip(posterior.menus, (by_service, by_repair), strict=True):
        fault, error = _mean_fault(menu, weights)
        for job in menu.jobs if 1 - weights[0] > LIKELY else ():
            faults[JOBS[job]], fault_errors[JOBS[job]] = fault, error
    ages = half_steps(_reach(draws, runs, interval, has_practice), STEPS)
    target = _mean_failures(draws, ages)
    known_rate = posterior.guess.random_rate or 0.0
    has_random = (chances.random or 0) + (chances.no_wear or 0) > LIKELY
    has_random &= chances.random is not None
    if never_wears:
        shape, log_scale, rate = _without_wear(draws), 0.0, known_rate
        log_scale = _level(draws, shape, ages[STEPS])
    else:
        steepest = max(3.0, float(np.quantile(draws.shapes, STEEPEST))) if has_random else None
        shape, log_scale, rate = _matched(target, ages, restores > 0.5, known_rate, steepest)
    age = _best_known(runs, shape) if len(runs.high) else math.exp(log_scale)
    errors = _errors(draws, age, rate > 0, fault_errors)
    scale = math.exp(log_scale)
    return FailureModel(shape, scale, rate, restores, faults, chances, errors, trend)


def service_interval(history: History) -> float | None:
    """Return the usual time on the wear clock between two services, if the log shows any."""
    cycles = [cycle for timeline in history.timelines for cycle in timeline.cycles()[:-1]]
    lengths = [sum(run.length for run in cycle) for cycle in cycles if cycle[0].after != JOBS[1]]
    return median(lengths) or None if lengths else None


def _chances(posterior: Posterior) -> Chances:
    joint = posterior.chances()
    repairs, kinds, services, faults = (
        joint.sum(axis=tuple(other for other in range(4) if other != axis)) for axis in range(4)
    )
    return Chances(
        minimal_repair=float(repairs[MINIMAL]) if len(repairs) > 1 else None,
        service_faults=float(1 - services[0]) if len(services) > 1 else None,
        repair_faults=float(1 - faults[0]) if len(faults) > 1 else None,
        random=float(kinds[MIXED])
        if len(kinds) > 1 and posterior.guess.random_rate is None
        else None,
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


def _mean_fault(menu: FaultMenu, weights: Array) -> tuple[Fault, float]:
    """Return the posterior mean, and the standard error of its chance as a share of that."""
    chances, lives = menu.options
    if (mean := weights @ chances) < 1e-9:
        return Fault(), 0.0
    life = math.exp(np.average(np.log(lives), weights=weights * chances))
    return Fault(float(mean), life), math.sqrt(weights @ (chances / mean - 1) ** 2)


def _hazards(draws: Draws, ages: Array) -> Array:
    """Return the cumulative hazard of wear and random failures, as [draws, ages]."""
    worn = weibull_hazard(ages, draws.shapes[:, None], draws.log_scales[:, None])
    return np.asarray(worn + draws.random_rates[:, None] * ages)


def _reach(draws: Draws, runs: Runs, interval: float | None, has_practice: bool) -> float:
    """Return the longest interval that a plan may choose, or beyond which few lives go."""
    worn = math.exp(np.median(draws.log_scales + math.log(WELL_WORN) / draws.shapes))
    if not len(runs.high):
        return STRETCH * worn
    seen = float(np.quantile(runs.ages, 0.95, weights=runs.weight, method="inverted_cdf"))
    if interval and has_practice:
        return STRETCH * min(seen, interval + float(np.median(runs.entry[runs.after != 1])))
    return max(min(STRETCH * seen, max(seen, 2 * worn)), worn)


def _mean_failures(draws: Draws, ages: Array) -> Array:
    hazards, renews = _hazards(draws, ages), draws.repair_restores > 0.5
    counts = np.vstack([failures_by(hazards[renews], True), failures_by(hazards[~renews], False)])
    return np.asarray(np.minimum(counts, np.quantile(counts, TRIMMED, axis=0)).mean(axis=0))


def _without_wear(draws: Draws) -> float:
    return float(np.median(draws.shapes[draws.kinds == NO_WEAR]))


def _level(draws: Draws, shape: float, age: float) -> float:
    """Return the log scale at which this shape gives the mean hazard at this age."""
    hazard = weibull_hazard(np.array(age), draws.shapes, draws.log_scales)
    return math.log(age) - math.log(hazard[draws.kinds == NO_WEAR].mean()) / shape


def _matched(
    target: Array, ages: Array, renews: bool, known_rate: float, steepest: float | None
) -> tuple[float, float, float]:
    """Return the shape, log scale and random rate whose M is closest to the `target`.

    Random failures are fitted only if the `steepest` shape beside them is given.
    """
    has_random = steepest is not None
    middle, level = ages[STEPS - 1], max(float(target[STEPS // 2 - 1]), 1e-12)
    weights = 1 / (target + SERVICE_COST) / np.sqrt(np.arange(1, STEPS + 1))

    def parameters(point: Array) -> tuple[float, float, float]:
        shape = math.exp(point[0])
        rate = math.exp(point[2]) / middle if has_random else known_rate
        return shape, math.log(middle) - point[1] / shape, rate

    def errors(point: Array) -> Array:
        shape, log_scale, rate = parameters(point)
        counts = failures_by(weibull_hazard(ages, shape, log_scale) + rate * ages, renews)
        return np.asarray((counts - target) * weights)

    size, log_level = 2 + has_random, math.log(level)
    start = [math.log(2.5), log_level - has_random, log_level - 1]
    lowest = [math.log(1.5 if has_random else SHAPES[0]), log_level - 40, log_level - 10]
    highest = [math.log(steepest or SHAPES[1]), log_level + 40, log_level + 3]
    best = least_squares(errors, start[:size], bounds=(lowest[:size], highest[:size]), ftol=1e-4)
    shape, log_scale, rate = parameters(best.x)
    if has_random and rate * middle < LEAST_SHARE * level:
        return _matched(target, ages, renews, known_rate, None)
    if has_random and weibull_hazard(ages[-1], shape, log_scale) < LEAST_SHARE * target[-1]:
        return 1.0, math.log(middle / level), known_rate
    return shape, log_scale, rate


def _best_known(runs: Runs, shape: float) -> float:
    """Return the age whose hazard tells least about the shape: the mean, by exposure."""
    logs = np.log(runs.ages)
    return math.exp(softmax(shape * logs + np.log(runs.weight)) @ logs)


def _errors(draws: Draws, age: float, has_random: bool, faults: Mapping[str, float]) -> Errors:
    early, middle, late = _hazards(draws, age * np.array([0.5, 1, 2])).clip(1e-300).T
    usual, high = np.quantile(np.log(middle), (0.5, 0.9))
    shapes = (np.log(late / early) / math.log(4)).clip(*SHAPES)  # of both causes as one Weibull
    wears = draws.kinds != NO_WEAR
    if has_random and wears.any():
        shapes = draws.shapes[wears]
    ignoring_age = np.where(wears, draws.random_rates * age / middle, 1)
    return Errors(
        gamma_cv(high - usual), float(np.log(shapes).std()), age, float(ignoring_age.std()), faults
    )


def gamma_cv(log_ratio: float) -> float:
    """Return the cv of the gamma distribution whose 90% point lies so far above its median."""

    def excess(cv: float) -> float:
        return math.log(gammaincinv(cv**-2, 0.9) / gammaincinv(cv**-2, 0.5)) - log_ratio

    least, most = 1e-3, 3.0
    if excess(least) > 0:
        return least
    return most if excess(most) < 0 else float(brentq(excess, least, most))
