"""How a station wears: steps through levels, or ages towards a hidden Weibull life; and shocks."""

import math

from assembly_sim.dynamics.activity import run_now
from assembly_sim.dynamics.draws import branch, exponential, geometric, lasting, uniform
from assembly_sim.dynamics.state import NEVER, StationState
from assembly_sim.line.figures import StationFigures

FASTEST = 1000.0
"""Ageing multiplies the wear rate by no more than this, so that time always moves on."""


def weibull_age(station: StationState, run: float) -> float:
    return station.base_age + station.wear_rate * (run - station.age_from)


def hazard(figures: StationFigures, age: float) -> float:
    """The Weibull cumulative hazard."""
    return (age / figures.scale) ** figures.shape


def worn_share(figures: StationFigures, station: StationState, now: float) -> float:
    """x: 0 when new, 1 when failed."""
    if figures.weibull and station.level < figures.levels:
        return -math.expm1(-hazard(figures, weibull_age(station, run_now(figures, station, now))))
    return station.level / figures.levels


def is_worn(figures: StationFigures, station: StationState, now: float) -> bool:
    if figures.weibull:
        return weibull_age(station, run_now(figures, station, now)) > 0
    return station.level > 0


def next_level_age(figures: StationFigures, station: StationState) -> float:
    """The age at which a Weibull station's x reaches the next level short of failure."""
    if station.level + 1 >= figures.levels:
        return NEVER
    share = (station.level + 1) / figures.levels
    return figures.scale * (-math.log1p(-share)) ** (1 / figures.shape)


def mean_step(figures: StationFigures, station: StationState) -> float:
    return max(figures.tick, figures.life / figures.levels / station.wear_rate)


def begin_step(figures: StationFigures, station: StationState) -> None:
    """Draw how far the settled wear clock has to run to the next level, or to failure."""
    if figures.weibull:
        end = min(station.life, next_level_age(figures, station))
        length = (end - weibull_age(station, station.run)) / station.wear_rate
    elif figures.tick:
        chance = figures.tick / mean_step(figures, station)
        length = figures.tick * geometric(station.wear_stream, chance)
    else:
        length = mean_step(figures, station) * exponential(station.wear_stream)
    station.step_from = station.run
    station.step_at = station.run + lasting(length)


def begin_life(figures: StationFigures, station: StationState) -> None:
    """Start wearing from the level or age that a job has left."""
    ledger = station.ledger
    # A stream for each life keeps two policies on common numbers when their jobs differ in time.
    lives = ledger.services + ledger.repairs + ledger.overhauls
    station.wear_stream.position = branch(station.wear_key.position, lives)
    station.age_from = station.run
    if figures.weibull:
        endured = hazard(figures, station.base_age)
        station.level = min(figures.levels - 1, int(-math.expm1(-endured) * figures.levels))
        total = endured + exponential(station.wear_stream)
        station.life = figures.scale * total ** (1 / figures.shape)
    begin_step(figures, station)


def await_shock(figures: StationFigures, station: StationState) -> None:
    """Shocks come at the full rate, and each breaks the station with chance x²."""
    station.shock_at = NEVER
    if figures.shock:
        station.shock_at = station.run + lasting(exponential(station.shock_stream) / figures.shock)


def restore(figures: StationFigures, station: StationState) -> None:
    """What a service does."""
    kept = 1 - figures.restores
    station.level = int(station.level * kept + 1e-9)
    station.base_age = float(int(weibull_age(station, station.run) * kept))
    station.wear_rate = min(FASTEST, station.wear_rate * figures.aging)
    station.services += 1


def renew(station: StationState) -> None:
    """What a repair or an overhaul does."""
    station.level = station.services = 0
    station.base_age = 0.0
    station.wear_rate = 1.0


def next_level(figures: StationFigures, station: StationState, now: float) -> int:
    """The level after the step or shock that is due, with the luck of it booked."""
    level, ledger = station.level, station.ledger
    if station.step_at <= station.run:
        if not figures.weibull:
            ledger.step_luck += 1
        elif station.life <= next_level_age(figures, station):
            ledger.failure_luck += 1
            return figures.levels
        return level + 1
    breaks = uniform(station.shock_stream) < worn_share(figures, station, now) ** 2
    await_shock(figures, station)
    if breaks and not figures.weibull:
        ledger.failure_luck += 1
    return figures.levels if breaks else level
