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
from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.lives import History, Owner, Records, Stops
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


class LineKeys:
    """Writes the keys for a line whose times are in `time_unit`.

    `models` collects how each component was found to fail.
    """

    def __init__(self, records: Records, time_unit: str | None) -> None:
        self.records, self.unit = records, conversion(time_unit, records.time_unit)
        self.models: dict[Owner, FailureModel] = {}

    def components(
        self,
        histories: Mapping[Owner, History],
        specs: Mapping[Owner, Component],
        has_practice: bool = False,
        weighs: bool = True,
    ) -> dict[Owner, Patch]:
        """Fit the owners together. Without `weighs` each gets plain wear, which is quicker.

        An owner with no guess of its life starts from the mean life of all together.
        """
        lives = [life for history in histories.values() for life in history.lives]
        exposure = sum((life.time - life.entry) * life.weight for life in lives)
        usual = exposure / max(1, failures_of(lives))
        specs = {owner: specs.get(owner, UNKNOWN) for owner in histories}
        owners = [owner for owner in histories if usual or specs[owner].wear]
        repairs = ((histories[owner].repairs, specs[owner].corrective) for owner in histories)
        off = shared_error((times, job.time.expected * self.unit) for times, job in repairs if job)
        guesses = [self._guess(specs[owner], usual) for owner in owners]
        found = posteriors([histories[owner] for owner in owners], guesses, weighs)
        patches = {}
        for owner, posterior in zip(owners, found, strict=True):
            spec, model = specs[owner], failure_model(posterior, has_practice)
            if spec.wear and spec.wear.model == "markov":
                model = model.beyond_doubt()
            self.models[owner] = model
            patch = self.jobs(histories[owner], spec, off)
            self._add_pattern(patch, spec, model)
            patches[owner] = {"wear": self._wear(posterior, model, spec.wear)} | patch
        return patches

    def jobs(self, history: History, guess: Component, off: float = 1) -> Patch:
        """The keys of a component but for its wear. Other repairs took `off` times their guess."""
        patch = {
            "preventive": self._job(history.services, history.service_costs, guess.preventive),
            "corrective": self._job(history.repairs, history.repair_costs, guess.corrective, off),
            "overhaul": self._job(history.overhauls, history.overhaul_costs, guess.overhaul),
        }
        if self.records.span:
            counts = (history.events.count(event) for event in (Event.FAILURE, Event.SERVICE))
            patch["logged"] = dict(zip(("failures", "services"), counts, strict=True))
            watched = self.records.span - fmean(history.silences or [0])
            patch["logged"]["over"] = self.time(watched, ("d", "h"))
            patch["logged"]["timing"] = self._timing(history)
        return {key: value for key, value in patch.items() if value}

    def stops(self, found: Stops, guesses: tuple[Stop, ...]) -> list[Patch]:
        """Several kinds keep their proportions. Empty if nothing tells how long one lasts."""
        if not guesses:
            times = {"mtbf": self.time(found.mtbf), "mttr": self.time(found.mttr or 0)}
            return [{"name": "stop", **times}] if found.mttr else []
        # An hour on a stop's clock holds so much operating time.
        shares = np.array([found.working_share if one.clock == "open" else 1 for one in guesses])
        rates = np.array([1 / one.mtbf.expected for one in guesses]) / self.unit / shares
        lasts = np.array([one.mttr.expected for one in guesses]) * self.unit
        if found.mttr:
            lasts = lasts if lasts.any() else np.ones(len(lasts))
            lasts *= found.mttr / np.average(lasts, weights=rates)
        gaps = found.mtbf * rates.sum() / rates / shares
        return [
            {
                "name": one.name,
                "mtbf": self._like(one.mtbf, gap),
                "mttr": self._like(one.mttr, last),
                "clock": None if one.clock == "operating" else one.clock,
                "availability": None,
            }
            for one, gap, last in zip(guesses, gaps, lasts, strict=True)
        ]

    def time(self, value: float, units: tuple[str, ...] = ("h", "min", "s")) -> str | float:
        """In the first of `units` of which it has three; bare if the records' unit is unknown."""
        if not unit_of(own := self.records.time_unit or ""):
            return _rounded(min(value, limits.NUMBER))
        value = min(value, limits.NUMBER * self.unit / 2)
        unit = next((one for one in units if value * conversion(own, one) >= 3), units[-1])
        return f"{_rounded(value * conversion(own, unit)):.12g} {unit}"

    def _timing(self, history: History) -> Patch | None:
        """Count the failures by the time since a service, in the intervals that lasted `within`."""
        within = WHOLE_INTERVAL * (service_interval(history) or 0)
        times = []
        for cycle in (cycle for line in history.timelines for cycle in line.cycles()):
            ends = np.cumsum([run.length for run in cycle])
            if cycle[0].after in ("preventive", "overhaul") and ends[-1] >= within:
                times += [end for end, run in zip(ends, cycle, strict=True) if run.failed]
        if not (within and times):
            return None
        counts = np.histogram(times, within * np.array(TIMING_EDGES))[0]
        return {"within": self.time(within), "failures": counts.tolist()}

    def _like(self, old: Any, mean: float) -> Any:
        if old.dist in ("constant", "lognormal", "gamma", "weibull"):
            return {"dist": old.dist, "mean": self.time(mean), "cv": old.cv}
        return self.time(mean)

    def _guess(self, spec: Component, usual_life: float) -> Guess:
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
            return Guess(USUAL_SHAPE, usual_life, restores, None, faults)
        rate = None
        if wear.random and not (wear.uncertainty and wear.uncertainty.random is not None):
            rate = 1 / (wear.random * self.unit)
        if wear.shape and wear.scale:
            # Where an earlier fit found no wear, that is no knowledge beside the records.
            shape = USUAL_SHAPE if wear.uncertainty and wear.shape <= 1 else wear.shape
            return Guess(shape, wear.scale * self.unit, restores, rate, faults)
        # A Weibull life of about the same spread stands in while the other causes are weighed.
        restores = repair.restores if repair else 1.0
        return Guess(
            math.sqrt(wear.gamma_order), wear.mean_life * self.unit, restores, rate, faults
        )

    def _wear(self, posterior: Posterior, model: FailureModel, guess: Wear | None) -> Patch:
        errors = model.errors
        if guess and guess.life:
            history = posterior.history
            lives = lives_of_wear(history, model) or history.openings
            mean, error = mean_life(lives, guess, self.unit, posterior.scale_prior)
            keys = self._levels(guess, mean)
            spread: Patch = {"rate": _rounded(min(error, 1), 2)}
        else:
            shape, scale = _rounded(model.shape, 3), self.time(model.scale)
            keys = {"model": "weibull", "shape": shape, "scale": scale}
            spread = {"rate": _rounded(errors.rate, 2), "shape": round(min(errors.shape, 3), 3)}
            spread["age"] = self.time(errors.age)
        if posterior.guess.random_rate is None:
            keys["random"] = self.time(1 / model.random_rate) if model.random_rate else None
            spread["random"] = round(errors.random, 2) if model.random_rate else None
        clock = self.records.clock or (guess.clock if guess else "operating")
        return keys | {"clock": clock, "uncertainty": spread}

    def _levels(self, guess: Wear, mean: float) -> Patch:
        """Return the keys that give wear by levels this mean life."""
        stays = np.atleast_1d(guess.life or 0) * mean / guess.mean_life
        times = [self.time(stay) for stay in stays]
        keys: Patch = {"life": times if isinstance(guess.life, tuple) else times[0]}
        step = stays.min() * len(stays) / guess.levels
        if guess.tick and guess.tick * self.unit > step:
            keys["tick"] = self.time(step * 0.999)
        return keys

    def _add_pattern(self, patch: Patch, spec: Component, model: FailureModel) -> None:
        """Add to the jobs of `patch` what a repair restores, and the faults that jobs plant."""
        for key in JOB_KEYS:
            if key not in patch and (spec is not UNKNOWN or key == "overhaul"):
                continue
            job, error = patch.setdefault(key, {}), model.errors.faults.get(key)
            spread = job.pop("uncertainty", None) or {"time": None, "cost": None}
            fault = model.faults.get(key)
            if not fault:
                job["infant"] = spread["infant"] = None
            elif error is not None:
                job["infant"] = {"chance": _rounded(fault.chance, 2), "life": self.time(fault.life)}
                spread["infant"] = round(min(error, 3), 2)
            minimal = model.chances.minimal_repair
            if key == "corrective" and minimal is not None:
                doubt = minimal if model.repair_restores else 1 - minimal
                is_plain = model.repair_restores == 1 and doubt <= 1 - CLEAR
                job["restores"] = None if is_plain else int(model.repair_restores)
                spread["restores"] = None if is_plain else round(doubt, 2)
            job["uncertainty"] = None if {*spread.values()} == {None} else spread

    def _job(
        self, times: list[float], costs: list[float], guess: Job | None, off: float = 1
    ) -> Patch:
        old = guess.time if guess else None
        time = mean_of(times, old.expected * self.unit * off if old else 0, old.cv if old else None)
        cost = mean_of(costs, guess.cost if guess else 0)
        if not (time or guess):
            return {}
        keys: Patch = {}
        if time and round(time.cv, 2):
            dist = old.dist if old and old.cv else "lognormal"
            keys["time"] = {
                "dist": dist,
                "mean": self.time(time.value),
                "cv": round(min(time.cv, 10), 2),
            }
            keys["time"] |= dict.fromkeys(("low", "high", "mode"))
        elif time:
            keys["time"] = self.time(time.value)
        elif old and off != 1:
            sizes = old.model_dump(include={"mean", "low", "high", "mode"}, exclude_none=True)
            if old.dist not in ("integers", "geometric"):
                scaled = {key: self.time(size * self.unit * off) for key, size in sizes.items()}
                keys["time"] = {"dist": old.dist, **scaled, "cv": old.cv}
        if cost:
            keys["cost"] = _rounded(cost.value)
        errors = {"time": time.error if time else GUESS_SPREAD, "cost": cost.error if cost else 0}
        spread = {key: round(min(error, 3), 2) or None for key, error in errors.items()}
        return keys | {"uncertainty": spread if any(spread.values()) else None}


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
