"""Version 4 of what the agents see: version 2, with three more numbers at the end of each block.

They tell what a stop would cost within the next cycle, which matters where buffers are small.
"""

from assembly_sim.model.activities import REPAIR
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.sim.core.decisions.features_v1 import write_values
from assembly_sim.sim.core.decisions.features_v2 import COMPONENT_WIDTH, STATION_WIDTH, line_width
from assembly_sim.sim.core.decisions.known import NO_PART, KnownState

DETAILS = ("holding a part", "operation done", "in repair")
DETAIL_WIDTH = len(DETAILS)
FLOW = DETAILS[:2]
"""The `DETAILS` that a coarse line does not show as the real one does."""


def detail_values(
    line: LineArrays, known: KnownState, first: int, end: int, flow: bool
) -> tuple[float, float, float]:
    """Return the means of the `DETAILS` over the machines from `first` up to `end`.

    Without `flow`, those about single parts are 0.
    """
    holding = done = in_repair = 0.0
    for m in range(first, end):
        machine = known.machines[m]
        if flow:
            holding += machine.content != NO_PART
            done += min(2.0, machine.time_on_part / line.parameters.cycle)
        in_repair += machine.activity == REPAIR
    return holding / (end - first), done / (end - first), in_repair / (end - first)


def make_room(line: LineArrays, row: Array, units: int, width: int) -> None:
    """Move the numbers of a version 2 row apart, so that each unit's block can end in details."""
    for place in range(units * width + line_width(line) - 1, width - 1, -1):
        row[place + DETAIL_WIDTH * min(units, place // width)] = row[place]


def add_to_stations(line: LineArrays, known: KnownState, row: Array, flow: bool) -> None:
    """Turn reassignment's row of version 2 into that of version 4, in place."""
    make_room(line, row, len(known.stations), STATION_WIDTH)
    for s in range(len(known.stations)):
        station = line.stations[s]
        start = s * (STATION_WIDTH + DETAIL_WIDTH) + STATION_WIDTH
        write_values(
            row, start, detail_values(line, known, station.first_machine, station.end_machine, flow)
        )


def add_to_components(line: LineArrays, known: KnownState, row: Array, flow: bool) -> None:
    """Turn maintenance's row of version 2 into that of version 4, in place."""
    make_room(line, row, len(known.components), COMPONENT_WIDTH)
    for c in range(len(known.components)):
        m = line.components[c].machine
        start = c * (COMPONENT_WIDTH + DETAIL_WIDTH) + COMPONENT_WIDTH
        write_values(row, start, detail_values(line, known, m, m + 1, flow))
