"""Which stations could be equipped for a neighbour's task, so that the two could share it."""

from collections.abc import Iterator
from typing import NamedTuple

from assembly_sim.balancing.balancer import home_of
from assembly_sim.model.graph import graph_of
from assembly_sim.model.parameters import NONE
from assembly_sim.model.spec import Line
from assembly_sim.model.topology import tree_of


class Equipping(NamedTuple):
    """An Equipping lets the station `helper` do a task that is tied to its neighbour `home`."""

    task: int
    """The task's place in the line file."""
    home: str
    helper: str
    eligible: tuple[str, str]
    """The task's first and last station, once the helper is among them."""


def equippings_of(spec: Line) -> Iterator[Equipping]:
    """Yield each task and neighbour that only the task's `eligible` keeps from sharing it."""
    names = [station.name for station in spec.stations]
    tree = tree_of(spec)
    places = {task.name: place for place, task in enumerate(spec.tasks)}
    found = {}
    for model in spec.models if spec.tasks else ():
        graph = graph_of(spec, model)
        homes = home_of(graph)
        for t, linked in enumerate(graph.neighbours()):
            place, home = places[graph.names[t]], homes[t]
            if not (eligible := spec.tasks[place].eligible):
                continue
            first, last = map(names.index, eligible)
            beside = [other for other in linked if homes[other] == home]
            neighbours = []
            if not any(other < t for other in beside):
                neighbours += tree.inputs(home)
            if not any(other > t for other in beside):
                neighbours.append(tree.next[home])
            for s in neighbours:
                if s != NONE and tree.branch[s] == tree.branch[home] and not first <= s <= last:
                    widened = names[min(first, s)], names[max(last, s)]
                    found[place, s] = Equipping(place, names[home], names[s], widened)
    yield from found.values()
