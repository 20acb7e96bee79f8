"""Changes of plan: working out the plan that an action asks for, and making its moves.

A plan is a base, shifted by the stored variant of each station that has one. Where several variants
are in force, their shifts are added, made to respect precedence, and levelled.
"""

from assembly_sim.model.actions import FIRST_VARIANT, GO_HOME, KEEP, move_of, plan_count, variant_of
from assembly_sim.model.parameters import NONE, LineArrays, TaskParameters
from assembly_sim.model.routes import on_one_branch, open_stations, time_at
from assembly_sim.model.variants import BALANCE, EMPTYING, HOME, NORMAL
from assembly_sim.sim.core.dynamics.activity import is_station_down
from assembly_sim.sim.core.dynamics.moves import move_task
from assembly_sim.sim.core.dynamics.state import State, StationState
from assembly_sim.sim.core.dynamics.trace import trace_event

OVERLOAD_MARGIN = 0.25
"""The share by which a load must exceed the cycle for combined variants to move a task off it."""


def is_covered(station: StationState) -> bool:
    """Return whether the plan hands all the station's tasks to others."""
    return station.variant in EMPTYING


def draft_variants(line: LineArrays, state: State, model: int) -> int:
    """Write one model's plan into `state.draft`: the base, shifted by every station's variant.

    A variant is a way to cover or relieve one station. Return the number of stations that have one.
    """
    plans = line.plans[state.floor.base]
    draft = state.draft
    count = line.models[model].tasks
    base = plans[NORMAL][0][model]
    variants = 0
    for t in range(count):
        draft[t] = base[t]
    for s in range(len(state.stations)):
        if state.stations[s].variant != NORMAL:
            variants += 1
            shifted = plans[state.stations[s].variant][s][model]
            for t in range(count):
                draft[t] += shifted[t] - base[t]
    return variants


def make_feasible(line: LineArrays, state: State, model: int) -> None:
    """Make `state.draft` respect eligibility and precedence, and total `state.draft_loads`."""
    for s in range(len(state.stations)):
        state.draft_loads[s] = 0.0
    for t in range(line.models[model].tasks):
        task = line.tasks[model][t]
        low, _ = open_stations(line, task, t, state.draft)
        state.draft[t] = min(max(state.draft[t], low), task.last)
        while not on_one_branch(line, state.draft[t], task.home):
            state.draft[t] += 1
        state.draft_loads[state.draft[t]] += load_at(line, task, state.draft[t])


def load_at(line: LineArrays, task: TaskParameters, s: int) -> float:
    """Return what a task adds to the load on each machine of station s, in whole quanta."""
    return time_at(task, s) // line.stations[s].machines


def hand_over(line: LineArrays, state: State, model: int, t: int) -> bool:
    """Move task t to a lighter station in `state.draft`, if its own is covered or overloaded.

    It updates `state.draft_loads` too. Return whether the task was moved.
    """
    task = line.tasks[model][t]
    source = state.draft[t]
    loads = state.draft_loads
    covered = is_covered(state.stations[source])
    if not covered and loads[source] <= (1 + OVERLOAD_MARGIN) * line.parameters.cycle:
        return False
    low, high = open_stations(line, task, t, state.draft)
    best, lightest = NONE, loads[source]
    for s in range(low, high + 1):
        load = loads[s] + load_at(line, task, s)
        better = load < lightest or (covered and best == NONE)
        if better and not is_covered(state.stations[s]) and on_one_branch(line, s, source):
            best, lightest = s, load
    if best != NONE:
        state.draft[t] = best
        loads[source] -= load_at(line, task, source)
        loads[best] = lightest
    return best != NONE


def level_out(line: LineArrays, state: State, model: int) -> None:
    """Move drafted tasks off covered and overloaded stations, until none can be moved.

    This clears what one cover put on another's station, and spreads what two put on the same.
    """
    count = line.models[model].tasks
    changed = True
    while changed:
        changed = False
        for t in range(count):
            changed |= hand_over(line, state, model, t)
            changed |= hand_over(line, state, model, count - 1 - t)


def spare_shared_tasks(line: LineArrays, state: State, model: int) -> None:
    """Leave each shared task on the side where it is now, if `state.draft` allows that.

    Its card would only move it back. No station is left without a task by this.
    """
    draft = state.draft
    for s in range(len(state.stations)):
        t = state.shared[model][s]
        if t == NONE:
            continue
        present, drafted = state.plan[model][t], draft[t]
        if min(present, drafted) != s or max(present, drafted) != line.stations[s].next:
            continue
        tasks_there = 0
        for other in range(line.models[model].tasks):
            tasks_there += draft[other] == drafted
        low, high = open_stations(line, line.tasks[model][t], t, draft)
        if tasks_there > 1 and low <= present <= high and not is_covered(state.stations[present]):
            draft[t] = present


def follow_variants(line: LineArrays, state: State) -> None:
    """Move tasks to where the base plan and the stations' covers and reliefs put them."""
    for model in range(len(line.models)):
        if draft_variants(line, state, model) > 1:
            make_feasible(line, state, model)
            level_out(line, state, model)
        spare_shared_tasks(line, state, model)
        for t in range(line.models[model].tasks):
            if state.draft[t] != state.plan[model][t]:
                move_task(line, state, model, t, state.draft[t])


def change_plan(line: LineArrays, state: State, action: int) -> None:
    """Carry out a legal reassignment action: keep the plan, move one task, or take a whole plan.

    A whole plan ends the covers and reliefs of stations that are up and keeps those of stations
    that are down, so covers combine.
    """
    if action == KEEP:
        return
    if action >= plan_count(line):
        model, t, target = move_of(line, action)
        move_task(line, state, model, t, target)
        return
    variant, chosen = NORMAL, NONE
    if action < FIRST_VARIANT:
        state.floor.base = HOME if action == GO_HOME else BALANCE
    else:
        variant, chosen = variant_of(line, action)
    for s in range(len(state.stations)):
        station = state.stations[s]
        if s == chosen or (station.variant != NORMAL and not is_station_down(line, state, s)):
            station.variant = variant if s == chosen else NORMAL
            trace_event(state.floor, "variant", s, station.variant, state.floor.base)
    follow_variants(line, state)
