"""The start of a replication, and the close of each decision."""

from assembly_sim.dynamics.activity import become, idleness
from assembly_sim.dynamics.draws import branch
from assembly_sim.dynamics.moves import book_task
from assembly_sim.dynamics.parts import campaign_length
from assembly_sim.dynamics.state import NEVER, NONE, STARVED, State, StationState
from assembly_sim.dynamics.wear import await_shock, begin_life, renew
from assembly_sim.line.figures import LineArrays


def seed_station(station: StationState, key: int) -> None:
    station.wear_key.position = branch(key, 0)
    station.shock_stream.position = branch(key, 1)
    station.time_stream.position = branch(key, 2)
    station.scrap_stream.position = branch(key, 3)
    station.service_stream.position = branch(key, 4)
    station.repair_stream.position = branch(key, 5)
    station.overhaul_stream.position = branch(key, 6)


def prepare(line: LineArrays, state: State) -> None:
    """Turn a zeroed state into an empty line of new stations on the home plan, at a decision."""
    floor = state.floor
    floor.stop = NEVER
    floor.asking, floor.review_due = True, NEVER
    floor.free_crews = line.figures.crews
    floor.unused_part = NONE
    for station in state.stations:
        station.activity = STARVED
        station.part = NONE
        station.work_due = station.job_due = station.step_at = station.shock_at = NEVER
        renew(station)
    for m in range(len(line.models)):
        for t in range(line.models[m].tasks):
            state.plan[m][t] = line.tasks[m][t].home
            book_task(line, state, m, t, state.plan[m][t], 1)


def seed(line: LineArrays, state: State, key: int) -> None:
    """Give a prepared state its random streams, and draw its first lives."""
    floor = state.floor
    floor.model_stream.position = branch(key, 0)
    floor.campaign_stream.position = branch(key, 1)
    floor.campaign_due = campaign_length(line, floor)
    for s in range(len(state.stations)):
        figures, station = line.stations[s], state.stations[s]
        seed_station(station, branch(key, 2 + s))
        if figures.wears:
            begin_life(figures, station)
            await_shock(figures, station)
        become(line, state, s, idleness(station))
    floor.first_touched, floor.last_touched = 0, len(state.stations) - 1


def close_decision(line: LineArrays, state: State) -> None:
    """The agents are asked again at once if a job has started and another crew is free."""
    floor = state.floor
    floor.ledger.decisions += 1
    floor.asking = floor.job_started and floor.free_crews > 0
    floor.job_started = False
    floor.review_due = floor.now + line.figures.review_interval
