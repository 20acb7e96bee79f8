"""Starting replications as a visitor would find the line: each component somewhere in its life.

Components that all start new stay in step for many lives, which biases any average over a few.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammainc, gammaincinv

from assembly_sim.model.records import Array
from assembly_sim.model.timescales import busy_shares
from assembly_sim.model.wear_laws import stays_of
from assembly_sim.sim.core.decisions.known import known_when_new
from assembly_sim.sim.core.dynamics.draws import LONGEST
from assembly_sim.sim.core.dynamics.start import WORN_START_STREAM
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.seeds import uniforms

MOST_SERVICES = 100
"""Between two overhauls. A longer round is not started in its middle."""


class WearLimits(NamedTuple):
    """[C] at about which level, or time on its wear clock, a policy gives a component a job."""

    level: Array
    run_time: Array
    services: Array
    """After so many it is overhauled."""


class WornStart:
    """Draws each component's wear from the share of time that it would spend there, on its own.

    Hidden wear gets only an age, from which `sample_state` draws its level. The clock reads 0 or,
    with `any_date`, a time drawn from the calendar's first round.
    """

    def __init__(self, engine: Engine, limits: WearLimits, any_date: bool = False) -> None:
        self.engine, self.limits, self.any_date = engine, limits, any_date
        self.parameters = parameters = engine.line.components[:]
        self.step = stays_of(actual := parameters["actual"])
        self.before = self.step.cumsum(axis=1) - self.step
        levels = np.arange(parameters["levels"].max())
        shocks = (
            actual["shock"][:, None] * self.step * (levels / parameters["levels"][:, None]) ** 2
        )
        reach = np.minimum(
            limits.level[:, None] - levels, (limits.run_time[:, None] - self.before) / self.step
        )
        self.last_stay = np.clip(reach, 0, 1)
        stays = np.cumprod(1 / (1 + shocks), axis=1) * self.last_stay * self.step / self.step[:, :1]
        self.level_shares = stays.cumsum(axis=1) / np.maximum(stays.sum(axis=1), 1e-300)[:, None]
        self.known = known_when_new(engine.line, engine.count)

    def start(self, keys: Array, which: Array | None = None) -> None:
        """Of the replications `which`; by default of all. The line starts empty."""
        rows = np.arange(len(keys)) if which is None else np.flatnonzero(which)
        parameters, known, count = self.parameters, self.known, len(self.parameters)
        drawn = uniforms(keys[rows], WORN_START_STREAM, 3 * count + 2)
        place, within, rounds, mix, date = np.split(drawn, np.cumsum([count] * 3 + [1]), axis=1)
        level, age = self._by_levels(place, within)
        if (aged := parameters["weibull"]).any():
            level[:, aged], age[:, aged] = self._by_age(place[:, aged], aged)
        # Where failures do not restart the interval, the time since the last service is uniform.
        is_periodic = parameters["counts_from_service"] & np.isfinite(self.limits.run_time)
        since_service = np.where(is_periodic, np.maximum(age, place * self.limits.run_time), age)
        if (patched := is_periodic & aged & (parameters["actual"]["repair_restores"] == 0)).any():
            age[:, patched] = since_service[:, patched]
            level[:, patched] = self._shown(age[:, patched], patched)
        age, since_service = np.minimum([age, since_service], LONGEST).round() * parameters["wears"]
        known.components["run_since_service"][rows] = since_service
        serviced = -(since_service / busy_shares(self.engine.line)).round()
        known.components["serviced"][rows] = np.minimum(serviced, -1)
        most = np.where(self.limits.services <= MOST_SERVICES, self.limits.services, 0)
        known.components["level"][rows] = level * (parameters["wears"] & ~parameters["hidden"])
        known.components["run_time"][rows] = known.components["effective_age"][rows] = age
        loads = self.engine.line.stations["home_load"][parameters["station"]]
        known.components["parts"][rows] = age / np.maximum(loads, 1)
        known.components["since_reading"][rows] = known.components["since_look"][rows] = age
        known.components["parts_since_look"][rows] = known.components["parts"][rows]
        known.components["to_sensing"][rows] = np.ceil(
            rounds * np.minimum(parameters["sense_every"], LONGEST)
        )
        known.components["services"][rows] = rounds * (most + 1)
        known.reached[rows, :, 0] = -(age / busy_shares(self.engine.line)).round()
        if campaigns := len(self.engine.line.mixes) - 1:
            known.floor["mix"][rows] = 1 + mix[:, 0] * campaigns
        if self.any_date:
            self._move_to(rows, np.floor(date[:, 0] * self.engine.line.parameters.period))
        self.engine.sample_state(known, keys, which)

    def _move_to(self, rows: Array, times: Array) -> None:
        known, segments = self.known, self.engine.line.segments
        places = np.searchsorted(segments["length"].cumsum(), times, side="right")
        known.floor["now"][rows], known.floor["free_crews"][rows] = times, segments["crews"][places]
        known.reached[rows, :, 0] += times[:, None]
        known.components["serviced"][rows] += times[:, None]

    def _by_levels(self, place: Array, within: Array) -> tuple[Array, Array]:
        level = (place[..., None] > self.level_shares).sum(axis=2) % self.parameters["levels"]
        at = np.arange(len(self.parameters)), level
        return level, self.before[at] + within * self.last_stay[at] * self.step[at]

    def _by_age(self, place: Array, aged: Array) -> tuple[Array, Array]:
        """In terms of the Weibull hazard, an age met at random has a gamma distribution."""
        told, actual = self.parameters[aged], self.parameters["actual"][aged]
        shape, scale, levels = actual["shape"], actual["scale"], told["levels"]
        with np.errstate(divide="ignore", over="ignore"):
            by_level = told["scale"] * (-np.log1p(-self.limits.level[aged] / levels)) ** (
                1 / told["shape"]
            )
            most = (np.minimum(by_level, self.limits.run_time[aged]) / scale) ** shape
            age = scale * gammaincinv(1 / shape, place * gammainc(1 / shape, most)) ** (1 / shape)
        return self._shown(age, aged), age

    def _shown(self, age: Array, aged: Array) -> Array:
        """Return the levels that the Weibull components `aged` show at these ages."""
        told = self.parameters[aged]
        with np.errstate(over="ignore"):
            shown = -np.expm1(-((age / told["scale"]) ** told["shape"])) * told["levels"]
        return np.minimum(shown, told["levels"] - 1).astype(int)
