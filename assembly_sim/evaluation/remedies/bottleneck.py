"""Which station holds the line back, and how often that shifts.

Each replication is cut into equal stretches of time. The bottleneck of a stretch is its most active
station: the one that waits least for parts or for room.
"""

from typing import NamedTuple

import numpy as np

from assembly_sim.evaluation.kpis import active_shares
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import cycle_time, time_share
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import start_replications
from assembly_sim.sim.engines.seeds import Use, keys_for

STRETCH_CYCLES = 400
STRETCHES_A_REPLICATION = 20
REPLICATIONS = 24


class Bottlenecks(NamedTuple):
    """Bottlenecks says how much each station holds the line back, overall and by stretch."""

    active: Array
    """The share of open time in which each station is neither starved nor blocked."""
    shares: Array
    """The share of the stretches in which each station is the most active."""
    shifts: float
    """How often the bottleneck changes from one stretch to the next, as a share."""
    stretch: float
    """The mean open time of a stretch, in the line's time unit."""


def bottlenecks_of(line: LineArrays, rule: Rule, seed: int, threads: int) -> Bottlenecks:
    """Simulate the line under a rule, and find its most active station in each stretch of time."""
    engine = FastEngine(line, REPLICATIONS, threads)
    policy = RulePolicy(line, rule)
    length = STRETCH_CYCLES * cycle_time(line)
    keys = keys_for(seed, Use.SELECTION, range(REPLICATIONS))
    warmup_ends = start_replications(engine, policy, keys, 3 * length, "worn")
    activity_totals = []
    open_totals = []
    for number in range(STRETCHES_A_REPLICATION + 1):
        engine.stop_at(warmup_ends + number * length)
        policy.run(engine)
        engine.update_ledgers()
        floor, _, machines, *_ = engine.ledgers()
        activity_totals.append(machines["time_in"])
        open_totals.append(floor["open_time"])
    times = np.diff(activity_totals, axis=0).swapaxes(0, 1)  # [replications, stretches, ...]
    open_times = np.diff(open_totals, axis=0).swapaxes(0, 1)

    stretch = length * time_share(line.segments, "open")
    # A stretch in which the line is hardly open says little about its bottleneck.
    counted = open_times * line.parameters.quantum > stretch / 4
    leaders = active_shares(line, times, open_times).argmax(axis=-1)
    shifted = np.concatenate([np.diff(leaders[i, counted[i]]) != 0 for i in range(REPLICATIONS)])
    return Bottlenecks(
        active=active_shares(line, times.sum(axis=(0, 1)), open_times.sum()),
        shares=np.bincount(leaders[counted], minlength=len(line.stations)) / max(1, counted.sum()),
        shifts=float(shifted.mean()) if len(shifted) else 0.0,
        stretch=stretch,
    )
