"""Start replications as a visitor would find the line: each component somewhere in its life.

Components that all start new stay in step for many lives, which biases any average over a few. So
each one's wear is drawn, apart from the others', in proportion to the time that it would spend
there before it fails or the policy gives it a job. This is about the stationary distribution of the
age in a renewal process.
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

MAX_SERVICES = 100
"""The most services between two overhauls for which a component starts part of the way through."""


class WearLimits(NamedTuple):
    """WearLimits say about when a policy gives each component a job."""

    level: Array
    """The level at which each component gets a job."""
    run_time: Array
    """The time on its wear clock at which each component gets a job."""
    services: Array
    """The number of services after which each component is overhauled."""


class WornStart:
    """A WornStart starts an engine's replications with wear that is drawn within a policy's limits.

    Hidden wear gets only an age, from which `sample_state` draws its level. The clock reads 0 or,
    with `any_date`, a time drawn from the calendar's first round.
    """

    def __init__(self, engine: Engine, limits: WearLimits, any_date: bool = False) -> None:
        """Work out the share of time that each component spends at each level, given `limits`."""
        self.engine = engine
        self.limits = limits
        self.any_date = any_date
        self.parameters = parameters = engine.line.components[:]
        self.known = known_when_new(engine.line, engine.count)

        # Each table is [components, levels].
        self.stays = stays = stays_of(parameters["actual"])
        self.entry_ages = stays.cumsum(axis=1) - stays
        levels = np.arange(parameters["levels"].max())
        levels_left = limits.level[:, None] - levels
        stays_left = (limits.run_time[:, None] - self.entry_ages) / stays
        self.share_before_job = np.clip(np.minimum(levels_left, stays_left), 0, 1)
        worn_shares = levels / parameters["levels"][:, None]
        shocks_per_stay = parameters["actual"]["shock"][:, None] * stays * worn_shares**2
        survival = np.cumprod(1 / (1 + shocks_per_stay), axis=1)
        weights = survival * self.share_before_job * stays / stays[:, :1]
        self.level_cdf = weights.cumsum(axis=1) / np.maximum(weights.sum(axis=1), 1e-300)[:, None]

    def start(self, keys: Array, which: Array | None = None) -> None:
        """Start the replications in the mask `which` (default: all) worn, and empty of parts."""
        rows = np.arange(len(keys)) if which is None else np.flatnonzero(which)
        line = self.engine.line
        count = len(self.parameters)
        # Each component takes three draws, and the line two.
        draws = uniforms(keys[rows], WORN_START_STREAM, 3 * count + 2)
        splits = np.cumsum([count, count, count, 1])
        quantile, within_level, phase, mix_draw, date_draw = np.split(draws, splits, axis=1)
        level, age, since_service = self._wear_at(quantile, within_level)
        self._write_wear(rows, level, age, since_service)
        self._write_phases(rows, phase)
        if campaigns := len(line.mixes) - 1:
            self.known.floor["mix"][rows] = 1 + mix_draw[:, 0] * campaigns
        if self.any_date:
            self._move_clocks_to(rows, np.floor(date_draw[:, 0] * line.parameters.period))
        self.engine.sample_state(self.known, keys, which)

    def _wear_at(self, quantile: Array, within_level: Array) -> tuple[Array, Array, Array]:
        """Return the levels, ages and run times since a service that these uniform draws give."""
        parameters = self.parameters
        level, age = self._markov_wear(quantile, within_level)
        is_weibull = parameters["weibull"]
        if is_weibull.any():
            age[:, is_weibull] = self._weibull_ages(quantile[:, is_weibull], is_weibull)
            level[:, is_weibull] = self._weibull_levels(age[:, is_weibull], is_weibull)
        # Where failures do not restart the interval, the time since the last service is uniform.
        interval = self.limits.run_time
        is_periodic = parameters["counts_from_service"] & np.isfinite(interval)
        since_service = np.where(is_periodic, np.maximum(age, quantile * interval), age)
        # Under minimal repair, that time is also the age.
        is_minimal = is_periodic & is_weibull & (parameters["actual"]["repair_restores"] == 0)
        if is_minimal.any():
            age[:, is_minimal] = since_service[:, is_minimal]
            level[:, is_minimal] = self._weibull_levels(age[:, is_minimal], is_minimal)
        age, since_service = np.minimum([age, since_service], LONGEST).round() * parameters["wears"]
        return level, age, since_service

    def _write_wear(self, rows: Array, level: Array, age: Array, since_service: Array) -> None:
        """Write the components' wear into these rows of the known state, with a past to match."""
        parameters, components = self.parameters, self.known.components
        line = self.engine.line
        components["level"][rows] = level * (parameters["wears"] & ~parameters["hidden"])
        for name in ("run_time", "effective_age", "since_reading", "since_look"):
            components[name][rows] = age
        loads = line.stations["home_load"][parameters["station"]]
        components["parts"][rows] = age / np.maximum(loads, 1)
        components["parts_since_look"][rows] = components["parts"][rows]
        components["run_since_service"][rows] = since_service
        # The clock reads 0, so the dates of the last service and renewal are negative.
        busy = busy_shares(line)
        components["serviced"][rows] = np.minimum(-(since_service / busy).round(), -1)
        self.known.reached[rows, :, 0] = -(age / busy).round()

    def _write_phases(self, rows: Array, phase: Array) -> None:
        """Place each component in its sensor's period and its round of services, by one draw."""
        components = self.known.components
        sensor_period = np.minimum(self.parameters["sense_every"], LONGEST)
        components["to_sensing"][rows] = np.ceil(phase * sensor_period)
        services = np.where(self.limits.services <= MAX_SERVICES, self.limits.services, 0)
        components["services"][rows] = phase * (services + 1)

    def _move_clocks_to(self, rows: Array, times: Array) -> None:
        """Move these rows of the known state, and the dates in their past, on from 0 to `times`."""
        known = self.known
        segments = self.engine.line.segments
        current = np.searchsorted(segments["length"].cumsum(), times, side="right")
        known.floor["now"][rows] = times
        known.floor["free_crews"][rows] = segments["crews"][current]
        known.reached[rows, :, 0] += times[:, None]
        known.components["serviced"][rows] += times[:, None]

    def _markov_wear(self, quantile: Array, within_level: Array) -> tuple[Array, Array]:
        """Return each component's Markov level at a quantile, and its age so far into the level."""
        level = (quantile[..., None] > self.level_cdf).sum(axis=2) % self.parameters["levels"]
        cell = np.arange(len(self.parameters)), level
        time_at_level = within_level * self.share_before_job[cell] * self.stays[cell]
        return level, self.entry_ages[cell] + time_at_level

    def _weibull_ages(self, quantile: Array, mask: Array) -> Array:
        """Return these quantiles of the ages of the Weibull components in `mask`.

        The cumulative hazard at a random moment has a gamma distribution, cut off by the job.
        """
        assumed = self.parameters[mask]
        actual = self.parameters["actual"][mask]
        shape, scale = actual["shape"], actual["scale"]
        with np.errstate(divide="ignore", over="ignore"):
            # The level that a component shows follows from the parameters that policies assume.
            hazard_at_limit = -np.log1p(-self.limits.level[mask] / assumed["levels"])
            age_at_limit = assumed["scale"] * hazard_at_limit ** (1 / assumed["shape"])
            max_hazard = (np.minimum(age_at_limit, self.limits.run_time[mask]) / scale) ** shape
            hazard = gammaincinv(1 / shape, quantile * gammainc(1 / shape, max_hazard))
            return scale * hazard ** (1 / shape)

    def _weibull_levels(self, age: Array, mask: Array) -> Array:
        """Return the levels that the Weibull components in `mask` show at these ages."""
        assumed = self.parameters[mask]
        with np.errstate(over="ignore"):
            hazard = (age / assumed["scale"]) ** assumed["shape"]
            level = -np.expm1(-hazard) * assumed["levels"]
        return np.minimum(level, assumed["levels"] - 1).astype(int)
