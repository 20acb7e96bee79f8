"""What a part costs each station besides its tasks: short stops, set-ups and rework."""

import numpy as np

from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array


def stopped_shares(line: LineArrays) -> Array:
    """[S] the time in short stops for each unit of work, were the station never idle."""
    shares = np.append(0, np.cumsum(line.stops["lasts"]["mean"] / line.stops["between"]["mean"]))
    machines = line.machines[line.stations["first_machine"]]
    return shares[machines["end_stop"]] - shares[machines["first_stop"]]


def setup_loads(line: LineArrays) -> Array:
    """[S] the mean time of set-ups for each part. Each machine sets up for itself."""
    mixes = line.mixes[1:] if len(line.mixes) > 1 else line.mixes
    a_batch = np.einsum("ka,sab,kb->s", mixes, line.setups, mixes) / len(mixes)
    machines = np.minimum(line.stations["machines"], line.parameters.batch)
    return np.append(a_batch, 0)[line.stations["setups"]] * machines / line.parameters.batch


def rework_loads(line: LineArrays, squared_wear: float) -> tuple[Array, Array]:
    """[S] twice: the mean time of rework for each part, and the parts that a station takes in for
    each one that reaches the exit. `squared_wear` is the mean square of the worn shares.
    """
    stations, count = line.stations[:], len(line.stations)
    scrap = np.bincount(line.components["station"], line.components["scrap"]) / stations["machines"]
    sound = (1 - line.machines["waste"][stations["first_machine"]]) * (1 - squared_wear * scrap)
    found, visits = np.zeros(count), np.ones(count + 1)  # the last is that of NONE
    for s, station in enumerate(stations):
        if station["reworks"]:
            found[s], sound[s] = 1 - max(sound[s], 1e-6), 1
        if station["next"] != NONE:
            sound[station["next"]] *= sound[s]
    for s in reversed(range(count)):
        visits[s] = visits[stations["next"][s]] / (
            1 - found[s] * (1 - stations["rework_success"][s])
        )
    return found * stations["rework_time"]["mean"], visits[:count]
