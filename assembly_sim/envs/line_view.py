"""What a user's own function sees of a line: only what a plant knows, in the line file's units."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from assembly_sim.engines.engine import Engine
from assembly_sim.line.activities import ACTIVITY_NAMES
from assembly_sim.line.equipment import first_components
from assembly_sim.line.records import Array
from assembly_sim.line.spec import Line
from assembly_sim.line.variants import BASES, VARIANT_NAMES


class StationView(NamedTuple):
    """A station and the buffer after it."""

    name: str
    status: str
    """working, starved, blocked, bypassed, changeover, waiting_for_crew (it has failed), service,
    repair or overhaul."""
    plan: str
    """How the plan treats it: normal, or the verb of a reassignment action such as cover."""
    level: int
    """0 when new; `failure_level` when failed."""
    age: float
    """Time on its wear clock since its last job."""
    services: int
    """Since it was last as new."""
    time_in_job: float
    buffer: int
    """Parts waiting after it."""
    buffer_places: int
    failure_level: int


class LineView(NamedTuple):
    """A line at a decision."""

    time: float
    free_crews: int
    plan: str
    """home or balance: the plan that covers and reliefs start from."""
    mix: dict[str, float]
    """Each model's share of the parts now launched."""
    stations: tuple[StationView, ...]
    legal: tuple[str, ...]
    """The actions that the function may return."""


def line_views(
    spec: Line, engine: Engine, which: Array, actions: tuple[str, ...], legal: Array
) -> Iterator[LineView]:
    """The views of the replications `which`. `legal` masks `actions`, for the whole batch."""
    line, known, quantum = engine.line, engine.known(), engine.line.figures.quantum
    machines = known.machines[:, line.stations["first_machine"]]
    components = known.components[:, line.stations["first_component"]]
    columns = {
        "name": np.array([station.name for station in spec.stations], object),
        "status": np.array(ACTIVITY_NAMES, object)[machines["activity"]],
        "plan": np.array(VARIANT_NAMES, object)[known.stations["variant"]],
        "level": components["level"],
        "age": components["run_time"] * quantum,
        "services": components["services"],
        "time_in_job": machines["time_in_job"] * quantum,
        "buffer": known.buffers["parts"],
        "buffer_places": line.buffers["places"],
        "failure_level": first_components(line)["levels"],
    }
    table = np.stack(np.broadcast_arrays(*map(columns.__getitem__, StationView._fields)), axis=-1)
    floors = known.floor[["now", "free_crews", "base", "mix"]]
    rows = zip(*(array[which].tolist() for array in (floors, table, legal)), strict=True)
    for (now, free_crews, base, mix), stations, mask in rows:
        yield LineView(
            now * float(quantum),
            free_crews,
            BASES[base],
            dict(zip(spec.models, line.mixes[mix].tolist(), strict=True)),
            tuple(map(StationView._make, stations)),
            tuple(compress(actions, mask)),
        )
