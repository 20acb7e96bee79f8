"""Records as the keys of a line file: lives, jobs and stops, with units and with uncertainty."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np

from assembly_sim.calibration.causes import lives_of_wear
from assembly_sim.calibration.failure_model import (
    CLEAR,
    FailureModel,
    failure_model,
    service_interval,
)
from assembly_sim.calibration.jobs import GUESS_SPREAD, mean_of, shared_error
from assembly_sim.calibration.level_lives import mean_life
from assembly_sim.calibration.lives.records import LifeData, Records, Stops
from assembly_sim.calibration.logs.history import Meaning, Owner
from assembly_sim.calibration.posterior import USUAL_SHAPE, Guess, Posterior, posteriors
from assembly_sim.calibration.weibull import failures_of
from assembly_sim.io.lines.editing import Patch
from assembly_sim.model import limits
from assembly_sim.model.failure_counts import Fault
from assembly_sim.model.station_spec import TIMING_EDGES, Component, Job, Stop, Wear
from assembly_sim.model.units import conversion, unit_of

JOB_KEYS = ("preventive", "corrective", "overhaul")
WHOLE_INTERVAL = 0.9
"""The share of the usual time between services that nearly all such intervals reach."""
UNKNOWN = Component(name="unknown")
"""The stand-in for a component that no line file describes."""


class LineKeys:
    """LineKeys turns records into patches for a line file whose times are in `time_unit`.

    A key whose value is None is removed from the file. `unit` is the line's unit of time in that
    of the records, and `models` collects how each component was found to fail.
    """

    def __init__(self, records: Records, time_unit: str | None) -> None:
        self.records = records
        self.unit = conversion(time_unit, records.time_unit)
        self.models: dict[Owner, FailureModel] = {}

    def components(
        self,
        histories: Mapping[Owner, LifeData],
        specs: Mapping[Owner, Component],
        has_practice: bool = False,
        weighs: bool = True,
    ) -> dict[Owner, Patch]:
        """Fit each (station, component) with the others, and return the keys of its wear and jobs.

        Each one's failure model is also stored in `models`. Unless it `weighs` the patterns of
        failure, each gets plain wear, which is quicker. One with no guess of its life starts from
        the mean life of all together, and is left out if there are no lives either.
        """
        lives = [life for history in histories.values() for life in history.lives]
        exposure = sum((life.time - life.entry) * life.weight for life in lives)
        pooled_life = exposure / max(1, failures_of(lives))
        specs = {owner: specs.get(owner, UNKNOWN) for owner in histories}
        owners = [owner for owner in histories if pooled_life or specs[owner].wear]
        repair_factor = shared_error(
            (history.repairs, repair.time.expected * self.unit)
            for owner, history in histories.items()
            if (repair := specs[owner].corrective)
        )
        guesses = [self._guess(specs[owner], pooled_life) for owner in owners]
        fitted = posteriors([histories[owner] for owner in owners], guesses, weighs)
        patches = {}
        for owner, posterior in zip(owners, fitted, strict=True):
            spec = specs[owner]
            model = failure_model(posterior, has_practice)
            if spec.wear and spec.wear.model == "markov":
                model = model.with_clear_mechanisms()
            self.models[owner] = model
            patch = self.jobs(histories[owner], spec, repair_factor)
            self._add_pattern(patch, spec, model)
            patches[owner] = {"wear": self._wear_keys(posterior, model, spec.wear)} | patch
        return patches

    def jobs(self, history: LifeData, guess: Component, repair_factor: float = 1) -> Patch:
        """Return the keys of a component's jobs and, for a dated log, its `logged` counts.

        `repair_factor` is how many times longer than guessed the line's repairs took.
        """
        patch = {
            "preventive": self._job_keys(history.services, history.service_costs, guess.preventive),
            "corrective": self._job_keys(
                history.repairs, history.repair_costs, guess.corrective, repair_factor
            ),
            "overhaul": self._job_keys(history.overhauls, history.overhaul_costs, guess.overhaul),
        }
        if self.records.span:
            watched = self.records.span - fmean(history.silences or [0])
            patch["logged"] = {
                "failures": history.events.count(Meaning.FAILURE),
                "services": history.events.count(Meaning.SERVICE),
                "over": self.time(watched, ("d", "h")),
                "timing": self._timing_keys(history),
            }
        return {key: value for key, value in patch.items() if value}

    def stops(self, logged: Stops, guesses: tuple[Stop, ...]) -> list[Patch]:
        """Return a station's `stops`, which are empty if nothing tells how long one lasts.

        Several guessed kinds of stop keep their proportions.
        """
        if not guesses:
            if not logged.mttr:
                return []
            times = {"mtbf": self.time(logged.mtbf), "mttr": self.time(logged.mttr)}
            return [{"name": "stop", **times}]
        # An hour on a stop's clock holds so much operating time.
        shares = np.array([logged.working_share if stop.clock == "open" else 1 for stop in guesses])
        rates = np.array([1 / stop.mtbf.expected for stop in guesses]) / self.unit / shares
        lengths = np.array([stop.mttr.expected for stop in guesses]) * self.unit
        if logged.mttr:
            lengths = lengths if lengths.any() else np.ones(len(lengths))
            lengths *= logged.mttr / np.average(lengths, weights=rates)
        gaps = logged.mtbf * rates.sum() / rates / shares
        return [
            {
                "name": stop.name,
                "mtbf": self._with_mean(stop.mtbf, gap),
                "mttr": self._with_mean(stop.mttr, length),
                "clock": None if stop.clock == "operating" else stop.clock,
                "availability": None,
            }
            for stop, gap, length in zip(guesses, gaps, lengths, strict=True)
        ]

    def time(self, value: float, units: tuple[str, ...] = ("h", "min", "s")) -> str | float:
        """Write a time of the records in the first of `units` of which it has three, or the last.

        It is a bare number if the records' unit is unknown.
        """
        source = self.records.time_unit or ""
        if not unit_of(source):
            return significant(min(value, limits.NUMBER))
        value = min(value, limits.NUMBER * self.unit / 2)
        target = next((unit for unit in units if value * conversion(source, unit) >= 3), units[-1])
        return f"{significant(value * conversion(source, target)):.12g} {target}"

    def _timing_keys(self, history: LifeData) -> Patch | None:
        """Count the failures by the time since a service, in intervals of nearly full length.

        Return None if the log has no services, or no failure in such an interval.
        """
        within = WHOLE_INTERVAL * (service_interval(history) or 0)
        times = []
        for timeline in history.timelines:
            for cycle in timeline.cycles():
                ends = np.cumsum([run.length for run in cycle])
                if cycle[0].after in ("preventive", "overhaul") and ends[-1] >= within:
                    times += [end for end, run in zip(ends, cycle, strict=True) if run.failed]
        if not (within and times):
            return None
        counts = np.histogram(times, within * np.array(TIMING_EDGES))[0]
        return {"within": self.time(within), "failures": counts.tolist()}

    def _with_mean(self, guess: Any, mean: float) -> Any:
        """Write a guessed distribution with a new mean, or the bare mean if it has another form."""
        if guess.dist in ("constant", "lognormal", "gamma", "weibull"):
            return {"dist": guess.dist, "mean": self.time(mean), "cv": guess.cv}
        return self.time(mean)

    def _guess(self, spec: Component, pooled_life: float) -> Guess:
        """Return what the engineer has stated. A key with an uncertainty came from a fit."""
        wear, repair = spec.wear, spec.corrective
        faults = {
            key: Fault(job.infant.chance, job.infant.life * self.unit)
            for key in JOB_KEYS
            if (job := getattr(spec, key)) and job.infant
            if not job.uncertainty or job.uncertainty.infant is None
        }
        restores = None
        if repair and "restores" in repair.model_fields_set:
            is_fitted = repair.uncertainty and repair.uncertainty.restores is not None
            restores = None if is_fitted else repair.restores
        if not wear:
            return Guess(USUAL_SHAPE, pooled_life, restores, None, faults)
        rate = None
        if wear.random and not (wear.uncertainty and wear.uncertainty.random is not None):
            rate = 1 / (wear.random * self.unit)
        if wear.shape and wear.scale:
            # Where an earlier fit found no wear, that is no knowledge beside the records.
            shape = USUAL_SHAPE if wear.uncertainty and wear.shape <= 1 else wear.shape
            return Guess(shape, wear.scale * self.unit, restores, rate, faults)
        # A Weibull life of about the same spread stands in while the other causes are weighed.
        shape = math.sqrt(wear.gamma_order)
        restores = repair.restores if repair else 1.0
        return Guess(shape, wear.mean_life * self.unit, restores, rate, faults)

    def _wear_keys(self, posterior: Posterior, model: FailureModel, guess: Wear | None) -> Patch:
        """Return the keys of `wear`: by levels if the guess has them, and else a Weibull life."""
        errors = model.errors
        if guess and guess.life:
            history = posterior.history
            lives = lives_of_wear(history, model) or history.openings
            mean, error = mean_life(lives, guess, self.unit, posterior.scale_prior)
            keys = self._level_keys(guess, mean)
            uncertainty: Patch = {"rate": significant(min(error, 1), 2)}
        else:
            shape = significant(model.shape, 3)
            keys = {"model": "weibull", "shape": shape, "scale": self.time(model.scale)}
            uncertainty = {
                "rate": significant(errors.rate, 2),
                "shape": round(min(errors.shape, 3), 3),
                "age": self.time(errors.age),
            }
        if posterior.guess.random_rate is None:
            keys["random"] = self.time(1 / model.random_rate) if model.random_rate else None
            uncertainty["random"] = round(errors.random, 2) if model.random_rate else None
        clock = self.records.clock or (guess.clock if guess else "operating")
        return keys | {"clock": clock, "uncertainty": uncertainty}

    def _level_keys(self, guess: Wear, mean: float) -> Patch:
        """Return the keys that give wear by levels this mean life."""
        stays = np.atleast_1d(guess.life or 0) * mean / guess.mean_life
        times = [self.time(stay) for stay in stays]
        keys: Patch = {"life": times if isinstance(guess.life, tuple) else times[0]}
        shortest_stay = stays.min() * len(stays) / guess.levels
        if guess.tick and guess.tick * self.unit > shortest_stay:
            keys["tick"] = self.time(shortest_stay * 0.999)
        return keys

    def _add_pattern(self, patch: Patch, spec: Component, model: FailureModel) -> None:
        """Add to the jobs of `patch` what a repair restores, and the faults that jobs plant."""
        minimal = model.chances.minimal_repair
        for key in JOB_KEYS:
            if key not in patch and (spec is not UNKNOWN or key == "overhaul"):
                continue
            job = patch.setdefault(key, {})
            uncertainty = job.pop("uncertainty", None) or {"time": None, "cost": None}
            fault, error = model.faults.get(key), model.errors.faults.get(key)
            if not fault:
                job["infant"] = uncertainty["infant"] = None
            elif error is not None:
                chance = significant(fault.chance, 2)
                job["infant"] = {"chance": chance, "life": self.time(fault.life)}
                uncertainty["infant"] = round(min(error, 3), 2)
            if key == "corrective" and minimal is not None:
                chance_wrong = minimal if model.repair_restores else 1 - minimal
                surely_renews = model.repair_restores == 1 and chance_wrong <= 1 - CLEAR
                job["restores"] = None if surely_renews else int(model.repair_restores)
                uncertainty["restores"] = None if surely_renews else round(chance_wrong, 2)
            is_uncertain = any(value is not None for value in uncertainty.values())
            job["uncertainty"] = uncertainty if is_uncertain else None

    def _job_keys(
        self, times: list[float], costs: list[float], guess: Job | None, time_factor: float = 1
    ) -> Patch:
        """Return the keys of one kind of job. Its guessed time is first scaled by `time_factor`.

        The result is empty if the job has neither a recorded time nor a guess.
        """
        guessed = guess.time if guess else None
        if guessed:
            time = mean_of(times, guessed.expected * self.unit * time_factor, guessed.cv)
        else:
            time = mean_of(times)
        cost = mean_of(costs, guess.cost if guess else 0)
        if not (time or guess):
            return {}
        keys: Patch = {}
        if time and round(time.cv, 2):
            keys["time"] = {
                "dist": guessed.dist if guessed and guessed.cv else "lognormal",
                "mean": self.time(time.value),
                "cv": round(min(time.cv, 10), 2),
                **dict.fromkeys(("low", "high", "mode")),
            }
        elif time:
            keys["time"] = self.time(time.value)
        elif guessed and time_factor != 1 and guessed.dist not in ("integers", "geometric"):
            sizes = guessed.model_dump(include={"mean", "low", "high", "mode"}, exclude_none=True)
            scaled = {key: self.time(size * self.unit * time_factor) for key, size in sizes.items()}
            keys["time"] = {"dist": guessed.dist, **scaled, "cv": guessed.cv}
        if cost:
            keys["cost"] = significant(cost.value)
        errors = {"time": time.error if time else GUESS_SPREAD, "cost": cost.error if cost else 0}
        uncertainty = {key: round(min(error, 3), 2) or None for key, error in errors.items()}
        return keys | {"uncertainty": uncertainty if any(uncertainty.values()) else None}


def significant(value: float, digits: int = 4) -> float:
    """Round a value to so many significant digits."""
    return float(f"{value:.{digits}g}")
