"""The static features: what never changes about a component, scaled to be about 1 on any line.

The local network tells its units apart by these. A policy stores those that it was trained with.
"""

import numpy as np

from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import machine_loads
from assembly_sim.policies.rules.economics import money_scale
from assembly_sim.sim.core.dynamics.draws import LONGEST

NEARNESS_FADE = 0.6
"""The factor by which the nearness of an end of the line fades, from one station to the next."""


def static_features_of(line: LineArrays) -> Array:
    """Return each component's static features, as [components, 26] float32.

    The first 16 describe its wear and jobs, and are zero if it does not wear. The rest describe its
    machine and its place on the line.
    """
    components = line.components[:]
    parameters = line.parameters
    s = components["station"]
    machines = line.machines[components["machine"]]
    service, overhaul, repair, inspection = (
        line.jobs[components[kind]] for kind in ("service", "overhaul", "repair", "inspection")
    )
    planned = np.where(service["offered"], service, overhaul)
    machine_count = line.stations["machines"][s]
    money = money_scale(line)
    income = parameters.value / parameters.cycle / machine_count
    buffer_size = np.log1p(line.buffers["places"]) / 2
    life = np.minimum(components["life"], LONGEST) * components["wears"]

    previous, following, to_exit = (
        line.stations[name][s] for name in ("previous", "next", "to_exit")
    )
    from_entrance = line.stations["to_exit"][line.stations["branch"][s]] - to_exit

    def log_ratio(values: Array, typical: float = 1) -> Array:
        """Return half the logarithm of `values / typical`, with that ratio held to 1/20 to 20."""
        return np.log(np.clip(values / typical, 0.05, 20)) / 2

    def full_cost(jobs: Array) -> Array:
        """Return each job's cost, with the output that its machine loses meanwhile."""
        return jobs["cost"] + income * jobs["time"]["mean"]

    wear_features = [
        log_ratio(life, life.max() / 2 or 1),
        log_ratio(life / np.maximum(1, planned["time"]["mean"]), 50),
        log_ratio(planned["time"]["mean"] / parameters.cycle, 10),
        log_ratio(full_cost(planned), money),
        log_ratio(full_cost(repair), 5 * money),
        planned["cost"] / (full_cost(planned) + 1e-300),
        repair["cost"] / (full_cost(repair) + 1e-300),
        log_ratio((components["shock"] + components["random_rate"]) * life, 1) / 2,
        np.minimum(3 * components["slowdown"], 3),
        np.minimum(20 * components["scrap"], 3),
        log_ratio(
            np.where(components["weibull"], components["shape"] ** 2, components["levels"]), 8
        ),
        components["weibull"],
        2 * (1 - components["restores"]),
        components["hidden"] * (1 + np.isinf(components["sense_every"])) / 2,
        inspection["offered"] * (1 + inspection["stops"]) / 2,
        np.ones(len(s)),
    ]
    place_features = [
        5 * np.maximum(machine_loads(line)[s] - 1, -0.4),
        1 - 1 / machine_count,
        log_ratio(machines["access_cost"] + income * machines["access"]["mean"], money / 4) / 2,
        np.where(previous == NONE, 0, buffer_size[previous]),
        np.where(following == NONE, 0, buffer_size[s]),
        previous == NONE,
        following == NONE,
        2 * NEARNESS_FADE**from_entrance,
        2 * NEARNESS_FADE**to_exit,
        log_ratio(np.full(len(s), parameters.crews / len(s)), 0.2),
    ]
    by_feature = np.vstack([wear_features * components["wears"], place_features])
    return by_feature.T.astype(np.float32, order="C")
