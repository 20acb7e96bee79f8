"""Which station holds the line back, and how often that shifts."""

from typing import NamedTuple

import numpy as np

from assembly_sim.evaluation.kpis import active_shares
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import cycle_time, time_share
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import begin
from assembly_sim.sim.engines.seeds import Use, keys_for

STRETCH_CYCLES, STRETCHES, REPLICATIONS = 400, 20, 24


class Bottlenecks(NamedTuple):
    active: Array
    """[S] the share of open time in which each station is neither starved nor blocked."""
    shares: Array
    """[S] of the stretches in which each is the most active."""
    shifts: float
    stretch: float
    """Its open time, in the line's time unit."""


def bottlenecks_of(line: LineArrays, rule: Rule, seed: int, threads: int) -> Bottlenecks:
    """The bottleneck of a stretch of time is the station that waits least for the others."""
    engine, policy = FastEngine(line, REPLICATIONS, threads), RulePolicy(line, rule)
    length, books = STRETCH_CYCLES * cycle_time(line), []
    keys = keys_for(seed, Use.SELECTION, range(REPLICATIONS))
    warmups = begin(engine, policy, keys, 3 * length, "worn")
    for number in range(STRETCHES + 1):
        engine.stop_at(warmups + number * length)
        policy.run(engine)
        engine.update_ledgers()
        floor, _, machines, *_ = engine.ledgers()
        books.append((machines["time_in"], floor["open_time"]))
    times, opened = (np.diff(one, axis=0).swapaxes(0, 1) for one in zip(*books, strict=True))
    stretch = length * time_share(line.segments, "open")
    counts = opened * line.parameters.quantum > stretch / 4
    leaders = active_shares(line, times, opened).argmax(axis=-1)
    moved = np.concatenate(
        [np.diff(own[kept]) != 0 for own, kept in zip(leaders, counts, strict=True)]
    )
    return Bottlenecks(
        active=active_shares(line, times.sum(axis=(0, 1)), opened.sum()),
        shares=np.bincount(leaders[counts], minlength=len(line.stations)) / max(1, counts.sum()),
        shifts=float(moved.mean()) if len(moved) else 0.0,
        stretch=stretch,
    )
