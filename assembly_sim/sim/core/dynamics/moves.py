"""Single moves: one task of one model, from its station to another."""

from assembly_sim.model.activities import is_idle
from assembly_sim.model.parameters import WORD, LineArrays
from assembly_sim.model.routes import on_one_branch, time_at
from assembly_sim.sim.core.dynamics.activity import idle_activity, set_activity
from assembly_sim.sim.core.dynamics.state import State, touch
from assembly_sim.sim.core.dynamics.trace import trace_event


def book_task(line: LineArrays, state: State, model: int, t: int, s: int, sign: int) -> None:
    """Add a task to a station (sign 1) or take it off (sign -1), but leave `state.plan` alone.

    It updates the station's loads and count of tasks, the sets of tasks done by each station, and
    the activity of its idle machines.
    """
    task, station = line.tasks[model][t], state.stations[s]
    state.loads[model][s] += sign * time_at(task, s)
    state.ideal_loads[model][s] += sign * task.time
    station.tasks += sign
    for later in range(s, len(state.stations)):
        if on_one_branch(line, s, later):
            state.before[model][later + 1][t // WORD] ^= 1 << (t % WORD)
    for m in range(line.stations[s].first_machine, line.stations[s].end_machine):
        machine = state.machines[m]
        activity = idle_activity(state.floor, station, machine)
        if is_idle(machine.activity) and machine.activity != activity:
            set_activity(state, m, activity)
    touch(state.floor, s)


def replan(line: LineArrays, state: State, model: int, t: int, target: int) -> None:
    """Give task t of a model to the station `target`, at no cost."""
    source = state.plan[model][t]
    state.plan[model][t] = target
    book_task(line, state, model, t, source, -1)
    book_task(line, state, model, t, target, 1)


def move_task(line: LineArrays, state: State, model: int, t: int, target: int) -> None:
    """Move task t of a model to `target`, and charge for the move.

    Each machine there then owes a changeover, and the plan may not change again for the time
    `hold`.
    """
    source = state.plan[model][t]
    replan(line, state, model, t, target)
    state.stations[target].ledger.moves += 1
    state.floor.held_until = state.floor.now + line.parameters.hold
    for m in range(line.stations[target].first_machine, line.stations[target].end_machine):
        state.machines[m].changeover_owed += line.parameters.changeover
    trace_event(state.floor, "move", target, model * len(state.draft) + t, source)
