"""What a station is doing, and the two clocks that follow from it: the ledger's and wear's."""

from assembly_sim.dynamics.state import (
    BLOCKED,
    BYPASSED,
    NEVER,
    STARVED,
    WORKING,
    State,
    StationState,
    is_down,
)
from assembly_sim.dynamics.trace import note
from assembly_sim.line.figures import LineArrays, StationFigures


def run_now(figures: StationFigures, station: StationState, now: float) -> float:
    """The reading of the station's wear clock."""
    if station.activity == WORKING or (figures.calendar and not is_down(station)):
        return station.run + (now - station.since)
    return station.run


def settle(figures: StationFigures, station: StationState, now: float) -> None:
    """Bring both clocks up to now."""
    station.run = run_now(figures, station, now)
    station.ledger.time_in[station.activity] += now - station.since
    station.since = now


def schedule_wear(figures: StationFigures, station: StationState, now: float) -> None:
    """Set `wear_due`, if the settled wear clock gets that far before it next stops."""
    due = now + (min(station.step_at, station.shock_at) - station.run)
    runs_until = station.work_due if station.activity == WORKING else now
    reached = figures.calendar or due <= runs_until
    station.wear_due = due if reached and not is_down(station) else NEVER


def become(line: LineArrays, state: State, s: int, activity: int) -> None:
    figures, station, now = line.stations[s], state.stations[s], state.floor.now
    settle(figures, station, now)
    station.activity = activity
    schedule_wear(figures, station, now)
    note(state.floor, "activity", s, activity, 0)


def idleness(station: StationState) -> int:
    """Why a station that is up is not working."""
    if station.finished:
        return BLOCKED
    return STARVED if station.tasks else BYPASSED


def is_idle(station: StationState) -> bool:
    return STARVED <= station.activity <= BYPASSED
