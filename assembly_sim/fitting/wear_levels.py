"""From condition readings to Markov wear: its levels, their times and the sensor's noise."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from assembly_sim.errors import InputError
from assembly_sim.files.logs.readings import Readings, Series
from assembly_sim.files.yaml_file import inline_yaml
from assembly_sim.fitting.hidden_levels import Levels, Paths
from assembly_sim.line import limits
from assembly_sim.line.records import Array
from assembly_sim.progress import SILENT, Progress

FEW_LEVELS, MORE_LEVELS = range(2, 11), (12, 15, 20, 25, 30, 40, limits.FINE_LEVELS)
"""All of the first are tried, and the others for as long as they fit better."""
MOST_A_UNIT, MOST_USED = 300, 12_000
"""Readings."""


@dataclass(frozen=True)
class WearFit:
    readings: Readings
    limit: float
    new: float
    """What a new unit reads."""
    stays: list[float]
    noise: float
    """In levels."""
    every: float
    failures: int
    warnings: list[str]

    def reading_at(self, level: Any) -> Any:
        return self.new + (self.limit - self.new) * level / len(self.stays)

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """The readings that are nearest to each level. The last runs up to the limit."""
        edges = [self.new, *self.reading_at(np.arange(1, len(self.stays)) - 0.5), self.limit]
        return list(pairwise(map(float, edges)))

    def simulated(self, count: int) -> Array:
        """[count, levels] when each of so many units leaves each level."""
        return np.random.default_rng(0).exponential(self.stays, (count, len(self.stays))).cumsum(1)

    def snippet(self) -> str:
        def rounded(value: float) -> float:
            return float(f"{value:.4g}")

        unit, step = self.readings.time_unit, (self.limit - self.new) / len(self.stays)
        sensor = {"noise": round(self.noise, 2), "every": rounded(self.every)}
        return (
            f"# Times are in {inline_yaml(unit) if unit else 'the unit of the table'}, which "
            "must be the line file's time_unit.\n# Paste this under a station or a component.\n"
            f"# A reading x is level (x - {self.new:.6g}) / {step:.6g}.\n"
            f"wear:\n  levels: {len(self.stays)}\n"
            f"  life: {inline_yaml(list(map(rounded, self.stays)))}\n"
            f"  sensor: {inline_yaml(sensor)}\n"
            f"  clock: {'calendar' if self.readings.dated else 'operating'}\n"
        )


def fit_wear(
    readings: Readings, limit: float, count: int | None, source: str, progress: Progress = SILENT
) -> WearFit:
    """With `count` levels, or else as many as Schwarz's criterion prefers. Raises InputError."""
    start = float(np.median([one.values[0] for one in readings.units.values()]))
    gaps = np.concatenate([np.diff(one.times) for one in readings.units.values()])
    if len(gaps) < 5 or start == limit:
        cause = (
            "has under 5 repeated readings" if len(gaps) < 5 else f"starts at the limit, {limit:g}"
        )
        raise InputError(f"{source}: {cause}. Give units that are read as they wear towards it")
    units = {n: Series(t, (v - start) / (limit - start)) for n, (t, v) in readings.units.items()}
    bends = np.concatenate([np.diff(one.values, 2) for one in units.values()] + [np.zeros(1)])
    noise = float(np.median(abs(bends))) / 0.6745 / math.sqrt(6)
    _check_direction(units, noise, limit, source)
    paths = Paths(_thinned(list(units.values())))
    levels = paths.fit(count, noise) if count else _best(paths, noise, progress)
    failures = int(sum(one.values[-1] >= 1 - 1e-9 for one in units.values()))
    doubts = {
        f"Only {failures} unit(s) end at the limit, so the last levels' times are rough. Give each "
        "failure as a last reading at the limit.": failures < 5,
        f"{paths.read.sum():,} readings, spread over the units and their lives, were used.": (
            paths.read.sum() < len(gaps) + len(units)
        ),
    }
    return WearFit(
        readings,
        limit,
        float(start + levels.new * (limit - start)),
        levels.stays.clip(levels.stays.max() / limits.UNEVENNESS * 1.01).tolist(),
        float(levels.noise / levels.step),
        float(np.median(gaps)),
        failures,
        readings.warnings + [text for text, holds in doubts.items() if holds],
    )


def _check_direction(units: dict[str, Series], noise: float, limit: float, source: str) -> None:
    """Wear never goes back by more than noise can explain."""
    if (
        np.median([one.values[-1] - one.values[0] for one in units.values() if len(one.times) > 1])
        <= 0
    ):
        raise InputError(f"{source}: the readings do not move towards {limit:g}. Check limit=")
    for name, (times, values) in units.items():
        width = max(1, min(5, len(values) // 3))
        means = np.convolve(values, np.ones(width) / width, "valid")
        falls = means[:-width] - means[width:]
        if falls.max(initial=0) > 0.4 + 6 * noise * math.sqrt(2 / width):
            raise InputError(
                f"{source}: {name or 'the unit'} goes back at {times[falls.argmax() + width]:g}. "
                "If it was renewed, give each life a name of its own, with times from its start"
            )


def _thinned(units: list[Series]) -> list[Series]:
    """Each keeps its last reading."""
    steps = (math.ceil(len(one.times) / MOST_A_UNIT) for one in units)
    thin = [Series(t[::-n][::-1], v[::-n][::-1]) for (t, v), n in zip(units, steps, strict=True)]
    most = MOST_USED // max(len(one.times) for one in thin)
    return [
        thin[n] for n in np.linspace(0, len(thin) - 1, min(most, len(thin))).round().astype(int)
    ]


def _best(paths: Paths, noise: float, progress: Progress) -> Levels:
    def merit(levels: Levels) -> float:
        return levels.likelihood - len(levels.stays) * math.log(paths.read.shape[1] + 1) / 2

    progress.begin("Fitting", len(FEW_LEVELS) + len(MORE_LEVELS))
    fits: list[Levels] = []
    for count in (*FEW_LEVELS, *MORE_LEVELS):
        if count in MORE_LEVELS and max(map(merit, fits[-2:])) < max(map(merit, fits)):
            break
        fits.append(paths.fit(count, noise))
        progress.reach(len(fits))
    return max(fits, key=merit)
