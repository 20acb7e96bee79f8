"""The event trace of one replication, in the names and time unit of the line file."""

from collections.abc import Iterator
from typing import Any

from assembly_sim.model.activities import ACTIVITY_NAMES
from assembly_sim.model.graph import graph_of
from assembly_sim.model.members import Member, machine_names, members_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.variants import VARIANT_NAMES
from assembly_sim.sim.core.dynamics.parts import GOOD, LOST, SPOILED
from assembly_sim.sim.core.dynamics.trace import Event
from assembly_sim.sim.engines.budget import Start
from assembly_sim.sim.engines.rollout import Policy, start_replications
from assembly_sim.sim.engines.simpy_engine import SimPyEngine

LINE_EVENTS = ("calendar", "lost_order", "delivery")
"""The kinds of event that happen at no station."""
FATE_NAMES = {GOOD: "good", SPOILED: "spoiled", LOST: "lost"}


def record_events(
    line: LineArrays,
    policy: Policy,
    keys: Array,
    until: float,
    warmup: float = 0,
    start: Start = "new",
) -> list[Event]:
    """Run the replication of `keys[0]` on the SimPy engine, and return its events.

    The run lasts for the warm-up and for the time `until` after it.
    """
    events: list[Event] = []
    engine = SimPyEngine(line, 1, events.append)
    warmup_end = start_replications(engine, policy, keys[:1], warmup, start)
    engine.stop_at(warmup_end + until)
    policy.run(engine)
    return events


def trace_rows(spec: Line, line: LineArrays, events: list[Event]) -> Iterator[dict[str, Any]]:
    """Yield a table row for each event. Parts are numbered as they are first worked on."""
    stations = [station.name for station in spec.stations]
    machines = machine_names(spec)
    members = members_of(spec)
    models = list(spec.models)
    tasks = [graph_of(spec, model).names for model in models]
    # The number and model of each part in the line, by its record, which later parts use again.
    parts: dict[int, tuple[int, str]] = {}
    launched = 0
    for event in events:
        time, kind, _, value, detail = event
        row: dict[str, Any] = {
            "time": round(time * line.parameters.quantum, 9),
            "station": None if kind in LINE_EVENTS else stations[event.station(line)],
        }
        row |= _machine_and_component(event, members, machines)
        row |= {"event": kind, "value": value, "part": None, "model": None, "source": None}
        if kind in ("activity", "job"):
            row["value"] = ACTIVITY_NAMES[value]
        elif kind == "calendar":
            segment = line.segments[:][value]
            hours = "window" if segment["window"] else "open" if segment["open"] else "closed"
            row["value"] = f"{hours}, crews {segment['crews']}"
        elif kind == "reading":
            row |= {"value": round(value, 4), "source": "inspection" if detail else "sensor"}
        elif kind == "delivery":
            row["source"] = list(spec.spares)[event.place]
        elif kind == "variant":
            row["value"] = VARIANT_NAMES[value]
        elif kind == "move":
            m, t = divmod(value, line.tasks.shape[1])
            row |= {"value": tasks[m][t], "model": models[m], "source": stations[detail]}
        elif kind == "operation":
            if value not in parts:
                launched += 1
                parts[value] = launched, models[detail]
            part, model = parts[value]
            row |= {"value": None, "part": part, "model": model}
        elif kind == "join":
            row["value"] = None
            if value in parts:
                row["part"], _ = parts.pop(value)
        elif kind == "leave":
            part, model = parts.pop(value)
            row |= {"value": FATE_NAMES[detail], "part": part, "model": model}
        yield row


def _machine_and_component(
    event: Event, members: list[Member], machines: list[str]
) -> dict[str, str | None]:
    """Return the names of the event's machine and component, with None for one that it lacks."""
    if event.kind in ("level", "job", "reading"):
        member = members[event.place]
        return {"machine": member.machine_name, "component": member.name}
    on_a_machine = event.kind in ("activity", "operation")
    return {"machine": machines[event.place] if on_a_machine else None, "component": None}
