"""The event trace. Only the SimPy engine keeps one; compiled code drops these calls."""

from typing import Any, NamedTuple


class Event(NamedTuple):
    """Something that happened at a station, at a time in quanta.

    kind       value                other
    activity   the new activity
    level      the new level
    buffer     parts now waiting
    operation  the part's record    its model
    leave      the part's record    1 if good, 0 if spoiled, -1 if lost
    move       model * T + task     the source station
    variant    the new variant      the base plan
    """

    time: float
    kind: str
    station: int
    value: int
    other: int


def note(floor: Any, kind: str, station: int, value: int, other: int) -> None:
    if floor.listener is not None:
        floor.listener(Event(floor.now, kind, station, value, other))
