"""What never changes about a component, scaled to be about 1 on any line.

The local network tells its units apart by these. A policy stores those that it was trained with.
"""

import numpy as np

from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import machine_loads
from assembly_sim.policies.rules.economics import money_scale
from assembly_sim.sim.core.dynamics.draws import LONGEST

NEARNESS = 0.6
"""How an end of the line fades, from one station to the next."""


def static_features_of(line: LineArrays) -> Array:
    """[C, 26] float32"""
    components, whole = line.components[:], line.parameters
    s, machines = components["station"], line.machines[components["machine"]]
    service, overhaul, repair, inspection = (
        line.jobs[components[kind]] for kind in ("service", "overhaul", "repair", "inspection")
    )
    planned = np.where(service["offered"], service, overhaul)
    parallel, money = line.stations["machines"][s], money_scale(line)
    income = whole.value / whole.cycle / parallel
    places = np.log1p(line.buffers["places"]) / 2
    life = np.minimum(components["life"], LONGEST) * components["wears"]

    previous, after, to_exit = (line.stations[name][s] for name in ("previous", "next", "to_exit"))
    from_entrance = line.stations["to_exit"][line.stations["branch"][s]] - to_exit

    def size(values: Array, usual: float = 1) -> Array:
        return np.log(np.clip(values / usual, 0.05, 20)) / 2

    def stake(jobs: Array) -> Array:
        return jobs["cost"] + income * jobs["time"]["mean"]

    of_wear = [
        size(life, life.max() / 2 or 1),
        size(life / np.maximum(1, planned["time"]["mean"]), 50),
        size(planned["time"]["mean"] / whole.cycle, 10),
        size(stake(planned), money),
        size(stake(repair), 5 * money),
        planned["cost"] / (stake(planned) + 1e-300),
        repair["cost"] / (stake(repair) + 1e-300),
        size((components["shock"] + components["random_rate"]) * life, 1) / 2,
        np.minimum(3 * components["slowdown"], 3),
        np.minimum(20 * components["scrap"], 3),
        size(np.where(components["weibull"], components["shape"] ** 2, components["levels"]), 8),
        components["weibull"],
        2 * (1 - components["restores"]),
        components["hidden"] * (1 + np.isinf(components["sense_every"])) / 2,
        inspection["offered"] * (1 + inspection["stops"]) / 2,
        np.ones(len(s)),
    ]
    of_place = [
        5 * np.maximum(machine_loads(line)[s] - 1, -0.4),
        1 - 1 / parallel,
        size(machines["access_cost"] + income * machines["access"]["mean"], money / 4) / 2,
        np.where(previous == NONE, 0, places[previous]),
        np.where(after == NONE, 0, places[s]),
        previous == NONE,
        after == NONE,
        2 * NEARNESS**from_entrance,
        2 * NEARNESS**to_exit,
        size(np.full(len(s), whole.crews / len(s)), 0.2),
    ]
    return np.vstack([of_wear * components["wears"], of_place]).T.astype(np.float32, order="C")
