"""Version 2 of what the agents see: any line, with its calendar, machines and components.

Reassignment's row has `STATION_FEATURES` for each station. Maintenance's has `COMPONENT_FEATURES`
for each component, which begin with its station's. Both end with the line's features.
"""

import math

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import BLOCKED, WORKING, has_crew, has_failed, is_down
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import stay_at
from assembly_sim.sim.core.decisions.features_v1 import (
    PLAN_FEATURES,
    SIDE_FEATURES,
    WEAR_FEATURES,
    job_left,
    plan_values,
    put,
    see_sides,
    squash,
    wear_values,
)
from assembly_sim.sim.core.decisions.known import (
    KnownState,
    fill,
    fill_before,
    job_length,
    known_wear,
    machines_up,
    open_time_to_window,
    spares_free,
    time_to_window,
    window_left,
)
from assembly_sim.sim.core.decisions.legal import is_broken, is_mending
from assembly_sim.sim.core.decisions.outlook import failure_chance, job_price

STATION_FEATURES = (
    *PLAN_FEATURES,
    "machines down",
    "machines failed",
    "job left",
    "job just begun",
    "most worn",
    "machines working",
    "machines blocked",
    "buffer before",
    "buffer after",
    *SIDE_FEATURES,
)
COMPONENT_FEATURES = (
    *STATION_FEATURES,
    *WEAR_FEATURES,
    "failed",
    "in a job",
    "machine down",
    "crew at hand",
    "last machine",
    "job in closed hours",
    "job in another stop",
    "price of a job now",
    "price of a failure",
    "risk before the next review",
    "risk before the next window",
    "doubt",
    "time since a reading",
    "being inspected",
    "spares free",
    "no spare free",
    "next delivery",
)
LINE_FEATURES = (
    "free crews",
    "no crew free",
    "best balance",
    "closed",
    "window",
    "window left",
    "open time to the window",
    "nearness of the window",
    "nearness of closing",
    "cost factor",
    "orders waiting",
    "hold left",
)
"""Followed by each model's share of the current mix."""
STATION_WIDTH, COMPONENT_WIDTH = len(STATION_FEATURES), len(COMPONENT_FEATURES)
STATUS, PACE, UPSTREAM = map(STATION_FEATURES.index, ("machines down", "pace", "fill upstream"))
UNSEEN = COMPONENT_FEATURES.index("doubt")
OWN = STATION_WIDTH + len(WEAR_FEATURES)
FLOW = tuple(
    place
    for place, name in enumerate(STATION_FEATURES)
    if name.startswith(("buffer", "backlog", "fill", "changeover", "machines w", "machines b"))
)
"""What a coarse line does not show as the real one does."""


def line_width(line: LineArrays) -> int:
    return len(LINE_FEATURES) + len(line.models)


def status_values(line: LineArrays, known: KnownState, s: int) -> tuple[float, ...]:
    station = line.stations[s]
    failed = left = begun = worn = working = blocked = 0.0
    for m in range(station.first_machine, station.end_machine):
        machine = known.machines[m]
        failed += has_failed(machine.activity)
        working += machine.activity == WORKING
        blocked += machine.activity == BLOCKED
        left = max(left, job_left(line, machine))
        begun = max(begun, 1.0 * (has_crew(machine.activity) and machine.time_in_job == 0))
        for c in range(line.machines[m].first_component, line.machines[m].end_component):
            worn = max(worn, 0.0 if is_mending(line, known, c) else known_wear(line, known, c))
    return (
        1 - machines_up(line, known, s) / station.machines,
        failed / station.machines,
        left,
        begun,
        2 * worn,
        working / station.machines,
        blocked / station.machines,
        2 * fill_before(line, known, s) - 1,
        2 * fill(line, known, s) - 1,
    )


def block_of(line: LineArrays, s: int, by_component: bool) -> int:
    return line.stations[s].first_component * COMPONENT_WIDTH if by_component else s * STATION_WIDTH


def see_stations(
    line: LineArrays, known: KnownState, row: Array, by_component: bool, flow: bool
) -> None:
    count = len(known.stations)
    for s in range(count):
        put(row, block_of(line, s, by_component), plan_values(line, known, s))
        put(row, block_of(line, s, by_component) + STATUS, status_values(line, known, s))
    width = COMPONENT_WIDTH if by_component else STATION_WIDTH
    see_sides(line, known, row, width, by_component, PACE, UPSTREAM)
    for s in range(0 if flow else count):
        for place in FLOW:
            row[block_of(line, s, by_component) + place] = 0


def own_values(line: LineArrays, known: KnownState, c: int, stop_left: float) -> tuple[float, ...]:
    parameters, segment = line.components[c], line.segments[known.floor.segment]
    machine, station = known.machines[parameters.machine], line.stations[parameters.station]
    planned = parameters.service if line.jobs[parameters.service].offered else parameters.overhaul
    length = max(1.0, job_length(line, known, planned))
    free = 0.0 if segment.open else max(known.floor.segment_left, window_left(line, known))
    usual, failure = (
        job_price(line, planned, 1.0, 1.0, False),
        job_price(line, parameters.repair, 1.0, 1.0, False),
    )
    now = job_price(
        line, planned, segment.cost_factor, max(0.0, 1 - free / length), machine.visited
    )
    at_stake = 0.0 if is_mending(line, known, c) or not parameters.wears else failure / usual
    review = line.parameters.review_interval
    to_window = (
        time_to_window(line, known) if parameters.calendar else open_time_to_window(line, known)
    )
    return (
        1.0 * is_broken(line, known, c),
        1.0 * (is_mending(line, known, c) and machine.job != WAIT),
        1.0 * is_down(machine.activity),
        1.0 * machine.visited,
        1.0 * (station.machines > 1 and machines_up(line, known, parameters.station) == 1),
        min(1.0, free / length),
        min(1.0, stop_left / length),
        2 * now / usual - 2,
        squash(math.log(failure / usual)),
        squash(10 * at_stake * failure_chance(line, known, c, review)),
        squash(at_stake * failure_chance(line, known, c, min(to_window, 10 * parameters.life)))
        if to_window < NEVER
        else 0.0,
    )


def unseen_values(line: LineArrays, known: KnownState, c: int) -> tuple[float, ...]:
    """Of hidden wear, and of spares."""
    parameters, component = line.components[c], known.components[c]
    in_doubt, free, wait = parameters.hidden and not is_mending(line, known, c), 0.0, 0.0
    if parameters.spare != NONE:
        spare, free = line.spares[parameters.spare], spares_free(line, known, c)
        for place in range(spare.first_order, spare.end_order):
            passed = (known.floor.now - known.ordered[place]) / max(1.0, spare.lead_time.mean)
            wait = max(wait, min(2.0, passed))
    return (
        in_doubt * 6 * component.doubt / parameters.levels,
        squash(component.since_reading / stay_at(parameters, parameters.levels - 1))
        if in_doubt
        else 0.0,
        1.0 * (known.machines[parameters.machine].job == parameters.inspection),
        squash(free),
        1.0 * (parameters.spare != NONE and free <= 0),
        wait,
    )


def line_values(line: LineArrays, known: KnownState) -> tuple[float, ...]:
    floor, parameters, segment = known.floor, line.parameters, line.segments[known.floor.segment]
    review, to_window = parameters.review_interval, open_time_to_window(line, known)
    return (
        floor.free_crews / parameters.crews,
        1.0 * (floor.free_crews == 0),
        1.0 * floor.base,
        1.0 * (not segment.open),
        1.0 * segment.window,
        squash(min(window_left(line, known) / review, 100.0)),
        3 * to_window / parameters.period if to_window < NEVER else 0.0,
        2 * math.exp(-to_window / review / 3),
        math.exp(-2 * (floor.segment_left + segment.goes_on) / review) if segment.open else 0.0,
        squash(segment.cost_factor - 1),
        3 * floor.orders / (parameters.backlog + 1) - 1 if parameters.order_gap.mean else 0.0,
        floor.hold_left / max(1.0, parameters.hold),
    )


def see_line(line: LineArrays, known: KnownState, row: Array, start: int) -> None:
    put(row, start, line_values(line, known))
    for model in range(len(line.models)):
        row[start + len(LINE_FEATURES) + model] = line.mixes[known.floor.mix][model]


def observe_stations(line: LineArrays, known: KnownState, row: Array, flow: bool) -> None:
    see_stations(line, known, row, False, flow)
    see_line(line, known, row, len(known.stations) * STATION_WIDTH)


def observe_components(line: LineArrays, known: KnownState, row: Array, flow: bool) -> None:
    see_stations(line, known, row, True, flow)
    stop_left = 0.0
    for m in range(len(known.machines)):
        machine = known.machines[m]
        if has_crew(machine.activity) and known.stations[line.machines[m].station].down:
            length = line.jobs[machine.job].time.mean + machine.job_access
            stop_left = max(stop_left, length - machine.time_in_job)
    for c in range(len(known.components)):
        start, source = c * COMPONENT_WIDTH, block_of(line, line.components[c].station, True)
        for place in range(STATION_WIDTH):
            row[start + place] = row[source + place]
        put(row, start + STATION_WIDTH, wear_values(line, known, c))
        put(row, start + OWN, own_values(line, known, c, stop_left))
        put(row, start + UNSEEN, unseen_values(line, known, c))
    see_line(line, known, row, len(known.components) * COMPONENT_WIDTH)
