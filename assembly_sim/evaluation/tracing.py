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
from assembly_sim.sim.engines.rollout import Policy, begin
from assembly_sim.sim.engines.simpy_engine import SimPyEngine

OF_THE_LINE = ("calendar", "lost_order", "delivery")
FATES = {GOOD: "good", SPOILED: "spoiled", LOST: "lost"}


def record_events(
    line: LineArrays,
    policy: Policy,
    keys: Array,
    until: float,
    warmup: float = 0,
    start: Start = "new",
) -> list[Event]:
    """What happens in the replication of `keys[0]`, as SimPy runs it, `until` after its warm-up."""
    events: list[Event] = []
    engine = SimPyEngine(line, 1, events.append)
    engine.stop_at(begin(engine, policy, keys[:1], warmup, start) + until)
    policy.run(engine)
    return events


def trace_rows(spec: Line, line: LineArrays, events: list[Event]) -> Iterator[dict[str, Any]]:
    """A row an event. Parts are numbered as they are first worked on."""
    stations, models = [station.name for station in spec.stations], list(spec.models)
    tasks = [graph_of(spec, model).names for model in models]
    numbers: dict[int, tuple[int, str]] = {}
    launched, members, machines = 0, members_of(spec), machine_names(spec)
    for event in events:
        time, kind, _, value, other = event
        row: dict[str, Any] = {
            "time": round(time * line.parameters.quantum, 9),
            "station": None if kind in OF_THE_LINE else stations[event.station(line)],
        }
        row |= _places(event, members, machines)
        row |= {"event": kind, "value": value, "part": None, "model": None, "source": None}
        if kind in ("activity", "job"):
            row["value"] = ACTIVITY_NAMES[value]
        elif kind == "calendar":
            segment = line.segments[:][value]
            hours = "window" if segment["window"] else "open" if segment["open"] else "closed"
            row["value"] = f"{hours}, crews {segment['crews']}"
        elif kind == "reading":
            row |= {"value": round(value, 4), "source": "inspection" if other else "sensor"}
        elif kind == "delivery":
            row["source"] = list(spec.spares)[event.place]
        elif kind == "variant":
            row["value"] = VARIANT_NAMES[value]
        elif kind == "move":
            m, t = divmod(value, line.tasks.shape[1])
            row |= {"value": tasks[m][t], "model": models[m], "source": stations[other]}
        elif kind == "operation":
            if value not in numbers:
                launched += 1
                numbers[value] = launched, models[other]
            row |= {"value": None, "part": numbers[value][0], "model": numbers[value][1]}
        elif kind == "join":
            row |= {"value": None, "part": numbers.pop(value, (None,))[0]}
        elif kind == "leave":
            part, model = numbers.pop(value)
            row |= {"value": FATES[other], "part": part, "model": model}
        yield row


def _places(event: Event, members: list[Member], machines: list[str]) -> dict[str, str | None]:
    if event.kind in ("level", "job", "reading"):
        return {
            "machine": members[event.place].machine_name,
            "component": members[event.place].name,
        }
    on_a_machine = event.kind in ("activity", "operation")
    return {"machine": machines[event.place] if on_a_machine else None, "component": None}
