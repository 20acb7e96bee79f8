"""A pilot: a short run that notes the prices which each job meets, and how the line runs."""

import math
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.activities import WORKING
from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Array, blank, set_fields
from assembly_sim.model.timescales import cycle_time, life_in_cycles, whole_rounds
from assembly_sim.policies.prices.market import LineBehaviour, order_rate
from assembly_sim.policies.prices.phases import Ring
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.rules.price_records import JobTally, LineTally, PriceCounts
from assembly_sim.sim.core.rules.price_tables import JOBS
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import Sample, roll_out
from assembly_sim.sim.engines.seeds import Use, keys_for

REPLICATIONS, LIVES = 8, 3
CYCLES_AN_ORDER = 40
"""For each that may wait. A backlog starts empty, and is slow to fill."""
OPERATIONS = 2e5, 1e5
"""The least in a pilot, and the most for each station."""
FIRST_REPLICATION = 3 * 10**6


class Sightings(NamedTuple):
    """The prices that a pilot met. Those of two pilots can be added."""

    counts: Array
    """[groups of phases, JOBS, K, bins + 1] slots by their best price; see `PriceCounts`."""
    totals: Array
    repairs: Array
    """[K] the total of the prices that a repair would have had."""
    repair_counts: Array

    def plus(self, other: "Sightings") -> "Sightings":
        return Sightings(*(one + two for one, two in zip(self, other, strict=True)))


class _Pilot(RulePolicy):
    def __init__(self, line: LineArrays, rule: Rule, ring: Ring, bid_share: float) -> None:
        super().__init__(line, rule)
        self.records[0]["is_pilot"] = True
        slots = np.where(ring.is_open, ring.slot / line.parameters.quantum, NEVER)
        set_fields(self.prices.phases, slot=slots, group=ring.groups)
        self.line_tallies = blank(LineTally, REPLICATIONS, 1)
        self.job_tallies = blank(JobTally, REPLICATIONS, len(line.jobs))
        self.counts = blank(PriceCounts, REPLICATIONS, ring.groups.max() + 1, len(line.jobs))
        terms: Any = self.prices.line[0]
        jobs = self.prices.jobs[line.components["type"]].T.ravel()
        lost = (jobs["time"] + jobs["access_time"]) * terms["value"] * terms["rate"]
        money = (jobs["cost"] + jobs["access_cost"]) * line.segments["cost_factor"].max()
        set_fields(self.job_tallies[:, 1:], dearest=money + lost + 1e-300, best=NEVER, closed=True)
        self.line_tallies["slot"] = -1
        self.line_tallies["bid_share"] = bid_share

    def tallies(self, count: int) -> tuple[Array, Array, Array]:
        return self.line_tallies, self.job_tallies, self.counts


def fly(
    line: LineArrays, rule: Rule, ring: Ring, number: int, bid_share: float = 1.0
) -> tuple[Sightings, LineBehaviour]:
    """Pilots with another `number` meet other random numbers."""
    pilot, a_cycle = _Pilot(line, rule, ring, bid_share), REPLICATIONS * len(line.stations)
    least, most = OPERATIONS[0] / a_cycle, OPERATIONS[1] / REPLICATIONS
    filling = CYCLES_AN_ORDER * line.parameters.backlog * (order_rate(line) < math.inf)
    cycles = max(least, min(most, max(filling, LIVES * life_in_cycles(line))))
    horizon = whole_rounds(line, cycles * cycle_time(line))
    first = FIRST_REPLICATION + number * REPLICATIONS
    keys = keys_for(0, Use.TUNING, range(first, first + REPLICATIONS))
    sample = roll_out(FastEngine(line, REPLICATIONS), pilot, keys, horizon / 5, horizon, "worn")

    def by_type(values: Array) -> Array:
        """From [jobs, ...] to [JOBS, K, ...]."""
        blocks = values[1:].reshape(len(JOBS), len(line.components), *values.shape[1:])
        pooled = np.zeros((len(JOBS), len(component_types(line)), *values.shape[1:]))
        np.add.at(pooled.swapaxes(0, 1), line.components["type"], blocks.swapaxes(0, 1))
        return pooled

    counts, totals = (
        np.moveaxis(by_type(pilot.counts[name].sum(axis=0).swapaxes(0, 1)), 2, 0)
        for name in ("counts", "totals")
    )
    repairs = (
        by_type(pilot.job_tallies[name].sum(axis=0))[JOBS.index("repair")]
        for name in ("total", "count")
    )
    return Sightings(counts, totals, *repairs), _running(line, rule, sample, pilot.line_tallies)


def _running(line: LineArrays, rule: Rule, sample: Sample, tallies: Array) -> LineBehaviour:
    assert rule.prices
    parameters, ledger, components = line.parameters, sample.line, line.components
    open_time = max(1.0, ledger["open_time"].sum())
    types, failures = components["type"], sample.components["failures"].sum(axis=0)
    worked = sample.machines["time_in"][..., WORKING].sum(axis=0)[components["machine"]]
    shares = np.where(components["calendar"], 1, worked / components["stretch"] / open_time)
    noted = max(1.0, tallies["time"].sum())
    idle = tallies["without_orders"].sum() / noted * (1 / rule.prices.market.line.demand - 1)
    lost = ledger["lost_orders"].sum() / max(1, ledger["orders"].sum())
    waited = tallies["waited"].sum() / noted * open_time
    return LineBehaviour(
        profit_rate=float(sample.profit.sum() / open_time / parameters.quantum),
        slack=math.log((idle + 1e-4) / (lost + 1e-4)),
        crew_wait=float(waited / (failures.sum() + 1) * parameters.quantum),
        wear_shares=(np.bincount(types, shares) / np.bincount(types)).clip(1e-3),
        failure_rates=np.bincount(types, failures + 0.3) / open_time / parameters.quantum,
    )
