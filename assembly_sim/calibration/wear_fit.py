"""The model of wear that was fitted to condition readings, as results and as YAML."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from assembly_sim.calibration.crossings import RANGE_QUANTILES, WeibullLives
from assembly_sim.calibration.line_keys import significant
from assembly_sim.calibration.logs.readings import Readings
from assembly_sim.io.yaml_file import inline_yaml
from assembly_sim.model.records import Array


@dataclass(frozen=True)
class WearFit:
    """A WearFit has levels behind a sensor or, where none reproduce the lives, `weibull` lives."""

    readings: Readings
    limit: float
    new: float
    """The reading of a new unit."""
    stays: list[float]
    """The mean time at each level."""
    noise: float
    """The standard deviation of a reading, in levels."""
    every: float
    """The median time between two readings."""
    failures: int
    warnings: list[str]
    weibull: WeibullLives | None = None
    given_up: str = ""
    """A note on what the model gives up in order to reproduce the lives, if anything."""

    def reading_at(self, level: Any) -> Any:
        """Return what a sensor without noise reads at a level, or at an array of them."""
        return self.new + (self.limit - self.new) * level / len(self.stays)

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """The range of the readings that are nearest to each level. The last ends at the limit."""
        if self.weibull:
            return []
        edges = [self.new, *self.reading_at(np.arange(1, len(self.stays)) - 0.5), self.limit]
        return list(pairwise(map(float, edges)))

    @property
    def mean_life(self) -> float:
        if self.weibull:
            return self.weibull.scale * math.gamma(1 + 1 / self.weibull.shape)
        return sum(self.stays)

    @property
    def life_range(self) -> list[float]:
        """The 10% and 90% points of the fitted lives."""
        return (self.weibull.range if self.weibull else range_of(self.stays)).tolist()

    def results(self) -> dict[str, Any]:
        """Return the content of results.json, in which the keys of the other model are null."""
        levels: dict[str, Any] = {
            "levels": len(self.stays),
            "life": self.stays,
            "noise": self.noise,
            "every": self.every,
            "bounds": self.bounds,
        }
        shape, scale = self.weibull or (None, None)
        return {
            "kind": "readings",
            "time_unit": self.readings.time_unit,
            "model": "weibull" if self.weibull else "markov",
            **(dict.fromkeys(levels) if self.weibull else levels),
            "shape": shape,
            "scale": scale,
            "new": self.new,
            "limit": self.limit,
            "mean_life": self.mean_life,
            "life_range": self.life_range,
            "units": len(self.readings.units),
            "failures": self.failures,
            "notes": self.readings.notes + ([self.given_up] if self.given_up else []),
            "warnings": self.warnings,
        }

    def snippet(self) -> str:
        """Return the `wear` key as YAML, with comments, to paste into a line file."""
        unit = self.readings.time_unit
        formula = ""
        if self.weibull:
            shape, scale = map(significant, self.weibull)
            wear: dict[str, Any] = {"model": "weibull", "shape": shape, "scale": scale}
        else:
            step = (self.limit - self.new) / len(self.stays)
            formula = f"# A reading x is level (x - {self.new:.6g}) / {step:.6g}.\n"
            wear = {"levels": len(self.stays), "life": list(map(significant, self.stays))}
            wear["sensor"] = {"noise": round(self.noise, 2), "every": significant(self.every)}
        wear["clock"] = "calendar" if self.readings.dated else "operating"
        return (
            f"# Times are in {inline_yaml(unit) if unit else 'the unit of the table'}, which "
            "must be the line file's time_unit.\n# Paste this under a station or a component.\n"
            f"{formula}wear:\n" + "".join(f"  {k}: {inline_yaml(v)}\n" for k, v in wear.items())
        )


def leaving_times(stays: Any, count: int = 20_000) -> Array:
    """Return when each of `count` simulated units leaves each level, as [count, levels]."""
    return np.random.default_rng(0).exponential(stays, (count, len(stays))).cumsum(1)


def range_of(stays: Any) -> Array:
    """Return the 10% and 90% points of simulated lives with these mean times at the levels."""
    return np.quantile(leaving_times(stays)[:, -1], RANGE_QUANTILES)
