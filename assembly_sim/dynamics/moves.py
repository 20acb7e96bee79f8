"""Single moves: one task of one model, from its station to another."""

from assembly_sim.dynamics.activity import become, idleness, is_idle
from assembly_sim.dynamics.state import State, touch
from assembly_sim.dynamics.trace import note
from assembly_sim.dynamics.work import time_at
from assembly_sim.line.figures import WORD, LineArrays, TaskFigures
from assembly_sim.line.records import Table


def leeway(line: LineArrays, task: TaskFigures, t: int, plan: Table) -> tuple[int, int]:
    """The stations to which precedence and eligibility let a task go, in one model's plan."""
    low, high = task.first, task.last
    for link in range(task.links_from, task.links_to):
        other = line.links[link]
        if other < t:
            low = max(low, plan[other])
        else:
            high = min(high, plan[other])
    return low, high


def book_task(line: LineArrays, state: State, m: int, t: int, s: int, sign: int) -> None:
    """Add a task to a station (sign 1) or take it off (sign -1), in all that follows the plan."""
    task, station = line.tasks[m][t], state.stations[s]
    state.loads[m][s] += sign * time_at(task, s)
    state.ideal_loads[m][s] += sign * task.time
    station.tasks += sign
    for later in range(s + 1, len(state.stations) + 1):
        state.before[m][later][t // WORD] ^= 1 << (t % WORD)
    if is_idle(station) and station.activity != idleness(station):
        become(line, state, s, idleness(station))
    touch(state.floor, s)


def move_task(line: LineArrays, state: State, m: int, t: int, target: int) -> None:
    """Carry out, charge and log one move."""
    source, receiver = state.plan[m][t], state.stations[target]
    state.plan[m][t] = target
    book_task(line, state, m, t, source, -1)
    book_task(line, state, m, t, target, 1)
    receiver.ledger.moves += 1
    receiver.changeover_owed += line.figures.changeover
    note(state.floor, "move", target, m * len(state.draft) + t, source)
