"""Changes of plan.

Action 0 keeps the plan, 1 goes home, 2 goes to the best balance, and 3 + (v - 1) * S + s gives
station s variant v. Each of the last three ends the variants of stations that are up and keeps
those of stations that are down, so covers combine. Single moves are numbered after these.
"""

from assembly_sim.dynamics.moves import leeway, move_task
from assembly_sim.dynamics.state import NONE, State, StationState, is_down
from assembly_sim.dynamics.trace import note
from assembly_sim.dynamics.work import time_at
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table
from assembly_sim.line.variants import BALANCE, HOME, NORMAL, RELIEVE, VARIANTS

KEEP, GO_HOME, GO_BALANCE, FIRST_VARIANT = range(4)
VARIANT_COUNT = len(VARIANTS)
LEVELLING = 0.25
"""Combined covers move a task to relieve a station this far above the mean cycle."""


def plan_count(line: LineArrays) -> int:
    """The number of actions that choose a whole plan."""
    return FIRST_VARIANT + VARIANT_COUNT * len(line.stations)


def variant_action(line: LineArrays, variant: int, s: int) -> int:
    return FIRST_VARIANT + (variant - 1) * len(line.stations) + s


def move_action(line: LineArrays, m: int, t: int, target: int) -> int:
    return plan_count(line) + (m * len(line.tasks[0]) + t) * len(line.stations) + target


def move_of(line: LineArrays, action: int) -> tuple[int, int, int]:
    """The model, task and target of a move action."""
    pair, target = divmod(action - plan_count(line), len(line.stations))
    m, t = divmod(pair, len(line.tasks[0]))
    return m, t, target


def is_covered(station: StationState) -> bool:
    return NORMAL < station.variant < RELIEVE


def mark_legal_plans(line: LineArrays, state: State, legal: Table) -> None:
    """A plan on offer is legal unless it is the present one, which only KEEP chooses."""
    base, ending = state.floor.base, 0
    for station in state.stations:
        ending += station.variant != NORMAL and not is_down(station)
    legal[KEEP] = True
    legal[GO_HOME] = base != HOME or ending > 0
    legal[GO_BALANCE] = line.figures.has_balance and (base != BALANCE or ending > 0)
    for s in range(len(state.stations)):
        station = state.stations[s]
        others_end = ending > (0 if is_down(station) else 1)
        for variant in range(1, 1 + VARIANT_COUNT):
            changes = station.variant != variant or others_end
            legal[variant_action(line, variant, s)] = changes and line.offered[base][variant][s]


def mark_legal_moves(line: LineArrays, state: State, legal: Table) -> None:
    """Entry 0 is KEEP; entry i > 0 is action `plan_count - 1 + i`."""
    for entry in range(len(legal)):
        legal[entry] = entry == KEEP
    for m in range(len(line.models)):
        for t in range(line.models[m].tasks):
            low, high = leeway(line, line.tasks[m][t], t, state.plan[m])
            for target in range(low, high + 1):
                entry = move_action(line, m, t, target) - plan_count(line) + 1
                legal[entry] = target != state.plan[m][t]


def overlay(line: LineArrays, state: State, m: int) -> int:
    """Draft one model's plan: the base, shifted by every station's variant. Returns how many."""
    plans, draft, count = line.plans[state.floor.base], state.draft, line.models[m].tasks
    base, variants = plans[NORMAL][0][m], 0
    for t in range(count):
        draft[t] = base[t]
    for s in range(len(state.stations)):
        if state.stations[s].variant != NORMAL:
            variants += 1
            shifted = plans[state.stations[s].variant][s][m]
            for t in range(count):
                draft[t] += shifted[t] - base[t]
    return variants


def mend(line: LineArrays, state: State, m: int) -> None:
    """Make a draft respect eligibility and precedence, and total its loads."""
    for s in range(len(state.stations)):
        state.draft_loads[s] = 0.0
    for t in range(line.models[m].tasks):
        task = line.tasks[m][t]
        low, _ = leeway(line, task, t, state.draft)
        state.draft[t] = min(max(state.draft[t], low), task.last)
        state.draft_loads[state.draft[t]] += time_at(task, state.draft[t])


def shed(line: LineArrays, state: State, m: int, t: int) -> bool:
    """Draft a task onto a lighter station, if its own is covered or well over the cycle."""
    task, source, loads = line.tasks[m][t], state.draft[t], state.draft_loads
    covered = is_covered(state.stations[source])
    if not covered and loads[source] <= (1 + LEVELLING) * line.figures.cycle:
        return False
    low, high = leeway(line, task, t, state.draft)
    best, lightest = NONE, loads[source]
    for s in range(low, high + 1):
        load = loads[s] + time_at(task, s)
        better = load < lightest or (covered and best == NONE)
        if better and not is_covered(state.stations[s]):
            best, lightest = s, load
    if best != NONE:
        state.draft[t] = best
        loads[source] -= time_at(task, source)
        loads[best] = lightest
    return best != NONE


def level_out(line: LineArrays, state: State, m: int) -> None:
    """Clear what one cover put on another's station, and spread what two put on the same."""
    count, changed = line.models[m].tasks, True
    while changed:
        changed = False
        for t in range(count):
            changed |= shed(line, state, m, t)
            changed |= shed(line, state, m, count - 1 - t)


def follow_variants(line: LineArrays, state: State) -> None:
    """Make the moves that the base and the stations' variants call for."""
    for m in range(len(line.models)):
        if overlay(line, state, m) > 1:
            mend(line, state, m)
            level_out(line, state, m)
        for t in range(line.models[m].tasks):
            if state.draft[t] != state.plan[m][t]:
                move_task(line, state, m, t, state.draft[t])


def change_plan(line: LineArrays, state: State, action: int) -> None:
    """Carry out a legal reassignment action."""
    if action == KEEP:
        return
    if action >= plan_count(line):
        m, t, target = move_of(line, action)
        move_task(line, state, m, t, target)
        return
    variant, chosen = NORMAL, NONE
    if action < FIRST_VARIANT:
        state.floor.base = HOME if action == GO_HOME else BALANCE
    else:
        variant, chosen = divmod(action - FIRST_VARIANT + len(state.stations), len(state.stations))
    for s in range(len(state.stations)):
        station = state.stations[s]
        if s == chosen or (station.variant != NORMAL and not is_down(station)):
            station.variant = variant if s == chosen else NORMAL
            note(state.floor, "variant", s, station.variant, state.floor.base)
    follow_variants(line, state)
