"""How much of its open time each machine works, which turns the dates of a log into wear."""

import numpy as np

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.model.activities import ACTIVITIES, CLOSED, WORKING, is_down
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import default_horizon, default_warmup
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.budget import MACHINE_USE, Protocol, affordable
from assembly_sim.sim.engines.coarse import coarse, is_coarse
from assembly_sim.sim.engines.rollout import simulate
from assembly_sim.sim.engines.seeds import Use, keys_for

LEAST_SHARE = 1e-3


def working_shares(spec: Line) -> list[float]:
    """Return the share of time that each machine works, of the open time for which it is up.

    The line is simulated under today's practice, so the shares allow for loads, orders, short
    stops, and other machines that are down.
    """
    line = coarse(home_arrays(spec))
    wanted = Protocol(default_warmup(line), 3 * default_horizon(line), MACHINE_USE.most, "worn")
    protocol = affordable(line, wanted, MACHINE_USE)
    keys = keys_for(0, Use.TUNING, range(protocol.replications))
    sample = simulate(line, RulePolicy(line, Rule(practice=True)), keys, protocol.span, threads=1)
    times = sample.machines["time_in"].sum(axis=0)
    available = ~is_down(np.arange(len(ACTIVITIES)))
    available[CLOSED] = False
    working = times[:, WORKING]
    if is_coarse(line):  # its operations are stretched to take in the short stops
        working = working / line.stations["task_time"]["scale"][line.machines["station"]]
    shares = working / np.maximum(1, times[:, available].sum(axis=1))
    return [float(share) for share in shares.clip(LEAST_SHARE, 1)]
