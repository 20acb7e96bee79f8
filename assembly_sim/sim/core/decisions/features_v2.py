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
    squash,
    wear_values,
    write_sides,
    write_values,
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
"""The line's features. In a row, each model's share of the current mix follows them."""
STATION_WIDTH = len(STATION_FEATURES)
COMPONENT_WIDTH = len(COMPONENT_FEATURES)
STATUS_START = STATION_FEATURES.index("machines down")
PACE_PLACE = STATION_FEATURES.index("pace")
SIDES_START = STATION_FEATURES.index("fill upstream")
HIDDEN_WEAR_START = COMPONENT_FEATURES.index("doubt")
JOB_START = STATION_WIDTH + len(WEAR_FEATURES)
FLOW = tuple(
    place
    for place, name in enumerate(STATION_FEATURES)
    if name.startswith(("buffer", "backlog", "fill", "changeover", "machines w", "machines b"))
)
"""The places of the station features that a coarse line does not show as the real one does."""


def line_width(line: LineArrays) -> int:
    """Return the number of features of the whole line, the models' shares included."""
    return len(LINE_FEATURES) + len(line.models)


def status_values(line: LineArrays, known: KnownState, s: int) -> tuple[float, ...]:
    """Return the features of station s from "machines down" to "buffer after"."""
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


def block_start(line: LineArrays, s: int, by_component: bool) -> int:
    """Return where the features of station s start in a row.

    If the row is `by_component`, they are in the block of the station's first component.
    """
    return line.stations[s].first_component * COMPONENT_WIDTH if by_component else s * STATION_WIDTH


def write_stations(
    line: LineArrays, known: KnownState, row: Array, by_component: bool, flow: bool
) -> None:
    """Write every station's `STATION_FEATURES` into `row`.

    Without `flow`, the features that follow single parts, such as the buffers' fill, are 0.
    """
    count = len(known.stations)
    for s in range(count):
        write_values(row, block_start(line, s, by_component), plan_values(line, known, s))
        write_values(
            row, block_start(line, s, by_component) + STATUS_START, status_values(line, known, s)
        )
    width = COMPONENT_WIDTH if by_component else STATION_WIDTH
    write_sides(line, known, row, width, by_component, PACE_PLACE, SIDES_START)
    if not flow:
        for s in range(count):
            for place in FLOW:
                row[block_start(line, s, by_component) + place] = 0


def job_values(line: LineArrays, known: KnownState, c: int, stop_left: float) -> tuple[float, ...]:
    """Return the features of component c from "failed" to "risk before the next window".

    `stop_left` is the longest that a job under way is still expected to keep a station down.
    """
    parameters, segment = line.components[c], line.segments[known.floor.segment]
    machine, station = known.machines[parameters.machine], line.stations[parameters.station]
    planned = parameters.service if line.jobs[parameters.service].offered else parameters.overhaul
    length = max(1.0, job_length(line, known, planned))
    closed_left = 0.0 if segment.open else max(known.floor.segment_left, window_left(line, known))
    usual_price = job_price(line, planned, 1.0, 1.0, False)
    failure_price = job_price(line, parameters.repair, 1.0, 1.0, False)
    open_share = max(0.0, 1 - closed_left / length)
    price_now = job_price(line, planned, segment.cost_factor, open_share, machine.visited)
    cannot_fail = is_mending(line, known, c) or not parameters.wears
    at_stake = 0.0 if cannot_fail else failure_price / usual_price
    review = line.parameters.review_interval
    to_window = (
        time_to_window(line, known) if parameters.calendar else open_time_to_window(line, known)
    )
    window_risk = 0.0
    if to_window < NEVER:
        horizon = min(to_window, 10 * parameters.life)
        window_risk = squash(at_stake * failure_chance(line, known, c, horizon))
    return (
        1.0 * is_broken(line, known, c),
        1.0 * (is_mending(line, known, c) and machine.job != WAIT),
        1.0 * is_down(machine.activity),
        1.0 * machine.visited,
        1.0 * (station.machines > 1 and machines_up(line, known, parameters.station) == 1),
        min(1.0, closed_left / length),
        min(1.0, stop_left / length),
        2 * price_now / usual_price - 2,
        squash(math.log(failure_price / usual_price)),
        squash(10 * at_stake * failure_chance(line, known, c, review)),
        window_risk,
    )


def hidden_wear_and_spare_values(line: LineArrays, known: KnownState, c: int) -> tuple[float, ...]:
    """Return the features of component c from "doubt" to "next delivery"."""
    parameters, component = line.components[c], known.components[c]
    deviation = reading_age = free = wait = 0.0
    if parameters.hidden and not is_mending(line, known, c):
        deviation = 6 * component.doubt / parameters.levels
        reading_age = squash(component.since_reading / stay_at(parameters, parameters.levels - 1))
    if parameters.spare != NONE:
        spare = line.spares[parameters.spare]
        free = spares_free(line, known, c)
        for place in range(spare.first_order, spare.end_order):
            passed = (known.floor.now - known.ordered[place]) / max(1.0, spare.lead_time.mean)
            wait = max(wait, min(2.0, passed))
    return (
        deviation,
        reading_age,
        1.0 * (known.machines[parameters.machine].job == parameters.inspection),
        squash(free),
        1.0 * (parameters.spare != NONE and free <= 0),
        wait,
    )


def line_values(line: LineArrays, known: KnownState) -> tuple[float, ...]:
    """Return the `LINE_FEATURES`."""
    floor = known.floor
    parameters = line.parameters
    segment = line.segments[known.floor.segment]
    review = parameters.review_interval
    to_window = open_time_to_window(line, known)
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


def write_line(line: LineArrays, known: KnownState, row: Array, start: int) -> None:
    """Write the `LINE_FEATURES` and the models' shares into `row`, from the place `start` on."""
    write_values(row, start, line_values(line, known))
    for model in range(len(line.models)):
        row[start + len(LINE_FEATURES) + model] = line.mixes[known.floor.mix][model]


def observe_stations(line: LineArrays, known: KnownState, row: Array, flow: bool) -> None:
    """Fill reassignment's row. Without `flow`, the features that follow single parts are 0."""
    write_stations(line, known, row, False, flow)
    write_line(line, known, row, len(known.stations) * STATION_WIDTH)


def observe_components(line: LineArrays, known: KnownState, row: Array, flow: bool) -> None:
    """Fill maintenance's row. Without `flow`, the features that follow single parts are 0."""
    write_stations(line, known, row, True, flow)
    stop_left = 0.0
    for m in range(len(known.machines)):
        machine = known.machines[m]
        if has_crew(machine.activity) and known.stations[line.machines[m].station].down:
            length = line.jobs[machine.job].time.mean + machine.job_access
            stop_left = max(stop_left, length - machine.time_in_job)
    for c in range(len(known.components)):
        start = c * COMPONENT_WIDTH
        source = block_start(line, line.components[c].station, True)
        for place in range(STATION_WIDTH):
            row[start + place] = row[source + place]
        write_values(row, start + STATION_WIDTH, wear_values(line, known, c))
        write_values(row, start + JOB_START, job_values(line, known, c, stop_left))
        write_values(row, start + HIDDEN_WEAR_START, hidden_wear_and_spare_values(line, known, c))
    write_line(line, known, row, len(known.components) * COMPONENT_WIDTH)
