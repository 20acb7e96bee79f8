"""What a station sees around it as it starts a part with a shared task, as a row for a network.

Like `observing`, this reads only what the plant can know. It is apart from `KnownState` because it
runs for nearly every part, and so may look at a few stations only. Times are in cycles.

A row has `STATION_FEATURES` for each station from `BEFORE` places upstream to `AFTER` places
downstream, then the `TASK_FEATURES`, then a 1 for the station that asks, and last a 1 for the
answer of its card. Stored networks read this layout, so it is frozen once released.
"""

from assembly_sim.model.activities import is_down
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Rows
from assembly_sim.model.routes import time_at
from assembly_sim.model.wear_laws import worn_share
from assembly_sim.sim.core.dynamics.activity import wear_clock
from assembly_sim.sim.core.dynamics.sharing import card_passes
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.wear import age_at
from assembly_sim.sim.core.dynamics.work import time_worked

BEFORE, AFTER = 2, 3
STATION_FEATURES = (
    "work left",
    "blocked",
    "slowdown",
    "load over home",
    "fill",
    "work lacking",
    "models over mean",
)
WORK_LEFT, BLOCKED_SHARE, SLOWDOWN, LOAD, FILL, LACKING, MODELS = range(len(STATION_FEATURES))
TASK_FEATURES = ("passed on", "time here", "time there", "other work")
ANSWERS = ("do the task", "pass it on")
STATION_WIDTH = len(STATION_FEATURES)
TASK_START = (BEFORE + 1 + AFTER) * STATION_WIDTH
ASKER_START = TASK_START + len(TASK_FEATURES)
PARTS_SEEN = 4
"""The parts at the head of a buffer whose models are looked at."""
SLOWDOWN_SCALE = 5.0
"""Wear slows a station by a few tenths at most, so its feature is enlarged by this factor."""


def surroundings_width(line: LineArrays) -> int:
    """Return the length of a row on this line."""
    return ASKER_START + len(line.stations) + len(ANSWERS)


def observe_surroundings(line: LineArrays, state: State, row: Rows[float]) -> bool:
    """Fill `row` for the station that asks, and return whether every machine in it is up."""
    for place in range(len(row)):
        row[place] = 0.0
    asker = line.machines[state.floor.asker].station
    s, place = asker, BEFORE
    while place and line.stations[s].previous != NONE:
        s = line.stations[s].previous
        place -= 1
    all_up = True
    while place <= BEFORE + AFTER and s != NONE:
        all_up &= observe_machines(line, state, s, row, place * STATION_WIDTH)
        if line.stations[s].next != NONE:
            observe_buffer(line, state, s, row, place * STATION_WIDTH)
        s = line.stations[s].next
        place += 1
    observe_task(line, state, asker, row)
    row[ASKER_START + asker] = 1.0
    row[ASKER_START + len(line.stations) + card_passes(line, state)] = 1.0
    return all_up


def observe_machines(line: LineArrays, state: State, s: int, row: Rows[float], start: int) -> bool:
    """Write the means over station s's machines from `start` on. Return whether all are up."""
    station = line.stations[s]
    per_machine = 1 / station.machines
    cycles = per_machine / line.parameters.cycle
    all_up = True
    for m in range(station.first_machine, station.end_machine):
        machine = state.machines[m]
        all_up &= not is_down(machine.activity)
        if machine.part != NONE and not machine.finished and m != state.floor.asker:
            expected = machine.ideal_time - time_worked(machine, state.floor.now)
            # The last term tells an operation that has overrun from an empty machine.
            row[start + WORK_LEFT] += max(0.0, expected) * cycles + 0.1 * per_machine
        row[start + SLOWDOWN] += SLOWDOWN_SCALE * known_slowdown(line, state, m) * per_machine
    row[start + BLOCKED_SHARE] = state.stations[s].finished * per_machine
    row[start + LOAD] = (mean_load(line, state, s) - station.home_load) * cycles
    return all_up


def mean_load(line: LineArrays, state: State, s: int) -> float:
    """Return the time that a part takes at station s, under the plan and the present mix."""
    load = 0.0
    for model in range(len(line.models)):
        load += line.mixes[state.floor.mix][model] * state.loads[model][s]
    return load


def known_slowdown(line: LineArrays, state: State, m: int) -> float:
    """Return the share by which the wear that the plant sees lengthens machine m's operations."""
    slowdown = 0.0
    for c in range(line.machines[m].first_component, line.machines[m].end_component):
        parameters, component = line.components[c], state.components[c]
        if parameters.slowdown:
            age = age_at(component, wear_clock(parameters, state.machines[m], state.floor.now))
            worn = worn_share(parameters, component.shown, age)
            slowdown += parameters.slowdown * worn * worn
    return slowdown


def observe_buffer(line: LineArrays, state: State, b: int, row: Rows[float], start: int) -> None:
    """Write how full buffer b is, and what work its parts bring, from `start` on."""
    buffer = state.buffers[b]
    places = max(1, line.buffers[b].places)
    row[start + FILL] = buffer.parts / places
    row[start + LACKING] = buffer.backlog / line.parameters.cycle * min(1.0, PARTS_SEEN / places)
    if len(line.models) > 1:
        after = line.stations[b].next
        mean = mean_load(line, state, after)
        p = buffer.head
        for _ in range(min(buffer.parts, PARTS_SEEN)):
            excess = state.loads[state.parts[p].model][after] - mean
            row[start + MODELS] += excess / line.parameters.cycle
            p = state.parts[p].behind


def observe_task(line: LineArrays, state: State, s: int, row: Rows[float]) -> None:
    """Write the `TASK_FEATURES`: the shared task, and the rest of the work that the part needs."""
    part = state.parts[state.machines[state.floor.asker].part]
    t = state.shared[part.model][s]
    task = line.tasks[part.model][t]
    cycle = line.parameters.cycle
    row[TASK_START] = state.plan[part.model][t] != s
    row[TASK_START + 1] = time_at(task, s) / cycle
    row[TASK_START + 2] = time_at(task, line.stations[s].next) / cycle
    row[TASK_START + 3] = (line.work_by[part.model][s] - part.work_had) / cycle
