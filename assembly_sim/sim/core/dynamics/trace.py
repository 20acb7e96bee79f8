"""The event trace. Only the SimPy engine keeps one; compiled code drops these calls."""

from typing import Any, NamedTuple

from assembly_sim.model.parameters import LineArrays


class Event(NamedTuple):
    """An Event is something that happened, at a time in quanta.

    kind       place      value                other
    activity   machine    the new activity
    operation  machine    the part's record    its model
    level      component  the new level
    job        component  its kind, as it starts
    reading    component  what was read        1 by inspection, 0 by sensor
    delivery   spare      those now on hand
    buffer     buffer     parts now waiting
    leave      station    the part's record    1 if good, 0 if spoiled, -1 if lost
    join       station    the feeder's part    the part that takes it in
    move       station    model * tasks + task the source station
    variant    station    the new variant      the base plan
    calendar   0          the new segment
    lost_order 0          orders now waiting
    """

    time: float
    kind: str
    place: int
    value: Any
    other: int

    def station(self, line: LineArrays) -> int:
        """Return the station of the event's machine or component, or else its `place`."""
        if self.kind in ("activity", "operation"):
            return int(line.machines["station"][self.place])
        if self.kind in ("level", "job", "reading"):
            return int(line.components["station"][self.place])
        return self.place


def trace_event(floor: Any, kind: str, place: int, value: float, other: int) -> None:
    """Pass an `Event` at the present time to the floor's listener, if it has one."""
    if floor.listener is not None:
        floor.listener(Event(floor.now, kind, place, value, other))
