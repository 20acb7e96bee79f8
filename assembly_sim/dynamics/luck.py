"""Luck: running totals of what chance did, less what it was expected to do.

Each has mean zero under any policy, so it can take noise out of an estimate without shifting it.
Luck is never part of an observation or of reported profit.
"""

from assembly_sim.dynamics.activity import run_now
from assembly_sim.dynamics.state import Floor, State, StationState, is_down
from assembly_sim.dynamics.wear import hazard, mean_step, weibull_age
from assembly_sim.line.figures import LineArrays, StationFigures
from assembly_sim.line.records import Table

LUCKS = ("wear steps", "sudden failures", "job times", "mix")
"""Of each station. The stations share the luck of the mix equally."""


def exposure(figures: StationFigures, station: StationState, run: float) -> tuple[float, float]:
    """The expected numbers of steps and of sudden failures since the present step began."""
    if not figures.wears or is_down(station):
        return 0.0, 0.0
    if figures.weibull:
        before = hazard(figures, weibull_age(station, station.step_from))
        return 0.0, hazard(figures, weibull_age(station, run)) - before
    span = run - station.step_from
    ticked = span - span % figures.tick if figures.tick else span
    shock_rate = figures.shock * (station.level / figures.levels) ** 2
    return ticked / mean_step(figures, station), span * shock_rate


def book_exposure(figures: StationFigures, station: StationState) -> None:
    """Close the present step's account. The station must be settled."""
    steps, failures = exposure(figures, station, station.run)
    station.ledger.step_luck -= steps
    station.ledger.failure_luck -= failures


def mix_luck(line: LineArrays, floor: Floor) -> float:
    """The changes in the mix's yield, less its expected drift towards the mean."""
    if not line.figures.campaign_length:
        return 0.0
    campaigns = (floor.now - floor.mix_since) / line.figures.campaign_length
    return floor.mix_luck + line.mix_yields[floor.mix] * campaigns


def read_luck(line: LineArrays, state: State, lucks: Table) -> None:
    """Fill a row of `LUCKS` for each station."""
    shared = mix_luck(line, state.floor) / len(state.stations)
    for s in range(len(state.stations)):
        figures, station = line.stations[s], state.stations[s]
        steps, failures = exposure(figures, station, run_now(figures, station, state.floor.now))
        lucks[s, 0] = station.ledger.step_luck - steps
        lucks[s, 1] = station.ledger.failure_luck - failures
        lucks[s, 2] = station.ledger.job_luck
        lucks[s, 3] = shared
