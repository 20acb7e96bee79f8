"""Operations and changeovers: how they start, finish and are interrupted."""

from assembly_sim.dynamics.activity import become, idleness
from assembly_sim.dynamics.draws import draw, lasting, uniform
from assembly_sim.dynamics.parts import LOST, has_room, remove, send_on
from assembly_sim.dynamics.state import CHANGEOVER, NEVER, NONE, WORKING, State, StationState
from assembly_sim.dynamics.trace import note
from assembly_sim.dynamics.wear import worn_share
from assembly_sim.line.figures import WORD, LineArrays, TaskFigures


def time_at(task: TaskFigures, s: int) -> float:
    return task.time if s == task.home else task.away_time


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set. Compiled code replaces this with an instruction."""
    return (bits & -bits).bit_length() - 1


def catch_up(line: LineArrays, state: State, s: int, p: int) -> tuple[float, float]:
    """The time, here and at home, of all that a part lacks of the plan up to station s."""
    model = state.parts[p].model
    time = ideal = 0.0
    for word in range(len(state.done[p])):
        lacking = state.before[model][s + 1][word] & ~state.done[p][word]
        while lacking:
            task = line.tasks[model][word * WORD + lowest_bit(lacking)]
            time += time_at(task, s)
            ideal += task.time
            lacking &= lacking - 1
    return time, ideal


def claim_tasks(line: LineArrays, state: State, s: int, p: int) -> tuple[float, float]:
    """Mark the part's tasks at station s as had, and return their time here and at home."""
    model = state.parts[p].model
    done, before = state.done[p], state.before[model]
    time, ideal = state.loads[model][s], state.ideal_loads[model][s]
    for word in range(len(done)):
        if done[word] != before[s][word]:
            time, ideal = catch_up(line, state, s, p)
            break
    for word in range(len(done)):
        done[word] |= before[s + 1][word]
    return time, ideal


def start_operation(line: LineArrays, state: State, s: int, p: int) -> None:
    """Take a part in. One that needs nothing here is finished at once."""
    figures, station = line.stations[s], state.stations[s]
    station.part = p
    time, station.ideal_time = claim_tasks(line, state, s, p)
    note(state.floor, "operation", s, p, state.parts[p].model)
    if time == 0:
        station.finished = True
        become(line, state, s, idleness(station))
        return
    if figures.slowdown or figures.scrap:
        x = worn_share(figures, station, state.floor.now)
        time *= 1 + figures.slowdown * x * x
        if figures.scrap:
            station.spoiling = uniform(station.scrap_stream) < figures.scrap * x * x
    station.work_time = lasting(time * draw(figures.task_time, station.time_stream))
    station.work_left = station.work_time
    resume_operation(line, state, s)


def resume_operation(line: LineArrays, state: State, s: int) -> None:
    station = state.stations[s]
    station.work_due = state.floor.now + station.work_left
    become(line, state, s, WORKING)


def start_changeover(line: LineArrays, state: State, s: int) -> None:
    station = state.stations[s]
    station.work_due = state.floor.now + station.changeover_owed
    station.changeover_owed = 0.0
    become(line, state, s, CHANGEOVER)


def release(station: StationState) -> int:
    """Take the part out of a station."""
    p = station.part
    station.part = NONE
    station.finished = False
    return p


def finish_work(line: LineArrays, state: State, s: int) -> None:
    """End an operation or changeover. The part goes into the next buffer if there is room."""
    station = state.stations[s]
    station.work_due = NEVER
    if station.activity == WORKING:
        part, ledger = state.parts[station.part], station.ledger
        ledger.operations += 1
        ledger.ideal_time += station.ideal_time
        part.work_had += station.ideal_time
        state.floor.work_in_process += station.ideal_time
        if station.spoiling:
            part.spoiled = True
            ledger.spoiled += 1
        station.finished = True
        if has_room(line, state, s):
            send_on(line, state, s, release(station))
    become(line, state, s, idleness(station))


def interrupt_work(line: LineArrays, state: State, s: int) -> None:
    """Stop what a station is doing as it goes down."""
    station, now = state.stations[s], state.floor.now
    if station.activity == WORKING:
        station.work_left = station.work_due - now
    elif station.activity == CHANGEOVER:
        station.changeover_owed += station.work_due - now
    station.work_due = NEVER
    if line.figures.scrap_interrupted and station.part != NONE:
        station.ledger.lost += 1
        remove(state, s, release(station), LOST)


def time_worked(station: StationState, now: float) -> float:
    """How long the station has spent on the unfinished part inside."""
    if station.part == NONE or station.finished:
        return 0.0
    left = station.work_due - now if station.activity == WORKING else station.work_left
    return station.work_time - left
