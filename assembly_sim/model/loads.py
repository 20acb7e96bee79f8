"""What a part costs each station besides its tasks: short stops, set-ups and rework."""

import numpy as np

from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array


def stopped_shares(line: LineArrays) -> Array:
    """Return each station's time in short stops per unit of work, were it never idle."""
    shares = line.stops["lasts"]["mean"] / line.stops["between"]["mean"]
    cumulative = np.append(0, np.cumsum(shares))
    machines = line.machines[line.stations["first_machine"]]
    return cumulative[machines["end_stop"]] - cumulative[machines["first_stop"]]


def setup_loads(line: LineArrays) -> Array:
    """Return each station's mean set-up time per part. Each machine sets up for itself."""
    mixes = line.mixes[1:] if len(line.mixes) > 1 else line.mixes
    per_batch = np.einsum("ka,sab,kb->s", mixes, line.setups, mixes) / len(mixes)
    machines = np.minimum(line.stations["machines"], line.parameters.batch)
    by_station = np.append(per_batch, 0)[line.stations["setups"]]  # NONE picks the appended 0
    return by_station * machines / line.parameters.batch


def rework_loads(line: LineArrays, squared_wear: float) -> tuple[Array, Array]:
    """Return each station's mean rework time per part, and its visits per finished part.

    The visits are the parts that the station takes in for each one that reaches the exit.
    `squared_wear` is the mean square of the components' wear, on a scale from 0 (new) to 1
    (failed).
    """
    stations = line.stations[:]
    count = len(stations)
    scrap = np.bincount(line.components["station"], line.components["scrap"]) / stations["machines"]
    sound = (1 - line.machines["waste"][stations["first_machine"]]) * (1 - squared_wear * scrap)
    reworked = np.zeros(count)
    visits = np.ones(count + 1)  # the last entry is that of NONE, the exit
    for s, station in enumerate(stations):
        if station["reworks"]:
            reworked[s] = 1 - max(sound[s], 1e-6)
            sound[s] = 1
        if station["next"] != NONE:
            sound[station["next"]] *= sound[s]
    for s in reversed(range(count)):
        lost = reworked[s] * (1 - stations["rework_success"][s])
        visits[s] = visits[stations["next"][s]] / (1 - lost)
    return reworked * stations["rework_time"]["mean"], visits[:count]
