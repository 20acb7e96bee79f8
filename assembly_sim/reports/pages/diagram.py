"""Where to draw each station of a line, for the diagram in templates/parts.html."""

from collections.abc import Iterator
from typing import Any

from assembly_sim.model.parameters import NONE
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Station
from assembly_sim.model.topology import MAIN, tree_of

WIDTH, HEIGHT = 104, 46
"""The size of a station's box, in pixels."""
ACROSS, DOWN = 148, 66
"""The distance from the corner of one box to that of the next, in pixels."""
LONGEST_NAME = 14


def diagram_of(spec: Line) -> dict[str, Any]:
    """Return the size of the line's diagram, and the position and text of each station's box.

    Parts flow from left to right. Each branch has a row, with the main line on top.
    """
    tree = tree_of(spec)
    rows = sorted(tree.ends)
    depths = [len(tree.way_from(s)) for s in range(len(spec.stations))]
    corners = [
        (1 + ACROSS * (max(depths) - depth), 1 + DOWN * rows.index(branch))
        for depth, branch in zip(depths, tree.branch, strict=True)
    ]
    boxes = []
    for station, (x, y), after, branch in zip(
        spec.stations, corners, tree.next, tree.branch, strict=True
    ):
        name = station.name
        traits = ", ".join(_traits(station, branch))
        short = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
        box = {"x": x, "y": y, "name": name, "short": short, "traits": traits}
        if after != NONE:
            box |= {"places": station.buffer, "rise": corners[after][1] - y}
        boxes.append(box)
    size = ACROSS * (max(depths) - 1) + WIDTH + 2, DOWN * (len(rows) - 1) + HEIGHT + 2
    return {"boxes": boxes, "size": size, "width": WIDTH, "height": HEIGHT, "gap": ACROSS - WIDTH}


def _traits(station: Station, branch: int) -> Iterator[str]:
    """Yield the notes in a station's box: its number of machines, set-up and rework."""
    if station.machines > 1:
        yield f"{station.machines} \N{MULTIPLICATION SIGN}"
    if station.setup and branch == MAIN:
        yield "set-up"
    if station.rework:
        yield "rework"
