"""How much of its open time each machine works, which turns the dates of a log into wear."""

import numpy as np

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.model.activities import ACTIVITIES, CLOSED, WORKING, is_down
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import cycle_time, default_horizon, default_warmup, whole_rounds
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import simulate
from assembly_sim.sim.engines.seeds import Use, keys_for

REPLICATIONS, OPERATIONS = 8, 1e6
LEAST_SHARE = 1e-3


def working_shares(spec: Line) -> list[float]:
    """For each machine, of the open time for which it is up, under today's practice.

    It is simulated, so it allows for loads, orders, short stops, and other machines that are down.
    """
    line = coarse(home_arrays(spec))
    affordable = OPERATIONS / REPLICATIONS / len(line.stations) * cycle_time(line)
    horizon = whole_rounds(line, min(affordable, 3 * default_horizon(line)))
    span = min(default_warmup(line), horizon / 4), horizon
    keys = keys_for(0, Use.TUNING, range(REPLICATIONS))
    sample = simulate(line, RulePolicy(line, Rule(practice=True)), keys, (*span, "worn"), threads=1)
    times = sample.machines["time_in"].sum(axis=0)
    available = ~is_down(np.arange(len(ACTIVITIES)))
    available[CLOSED] = False
    stretch = (
        line.stations["task_time"]["scale"]
        if line.parameters.lot > 1
        else np.ones(len(line.stations))
    )
    working = times[:, WORKING] / stretch[line.machines["station"]]
    shares = working / np.maximum(1, times[:, available].sum(axis=1))
    return [float(share) for share in shares.clip(LEAST_SHARE, 1)]
