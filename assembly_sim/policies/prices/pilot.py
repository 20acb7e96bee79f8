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

REPLICATIONS = 8
LIVES = 3
"""The length that a pilot would like, as a multiple of the longest life."""
CYCLES_PER_ORDER = 40
"""The cycles that a pilot would like for each order that may wait. A backlog is slow to fill."""
OPERATION_LIMITS = 2e5, 1e5
"""The fewest operations in a whole pilot, and the most at each station."""
FIRST_REPLICATION = 3 * 10**6
"""The number of the pilots' first replication, far above those of the search's trials."""


class Sightings(NamedTuple):
    """Sightings hold the prices that a pilot met, for each type of component."""

    counts: Array
    """The slots by their best price, as [groups of phases, JOBS, types, bins + 1]; see
    `PriceCounts`."""
    totals: Array
    """The sum of the prices in each bin of `counts`."""
    repairs: Array
    """For each type, the sum of the prices that a repair would have had."""
    repair_counts: Array
    """For each type, the number of prices in `repairs`."""

    def plus(self, more: "Sightings") -> "Sightings":
        """Return the sightings of two pilots together."""
        return Sightings(*(first + second for first, second in zip(self, more, strict=True)))


class _Pilot(RulePolicy):
    """A _Pilot follows a rule, and notes the prices of all jobs in its tallies as it goes."""

    def __init__(self, line: LineArrays, rule: Rule, ring: Ring, bid_share: float) -> None:
        """Set up the rule with empty tallies, and scale each job's histogram to its top price."""
        super().__init__(line, rule)
        self.line_records["is_pilot"] = True
        slots = np.where(ring.is_open, ring.slot / line.parameters.quantum, NEVER)
        set_fields(self.prices.phases, slot=slots, group=ring.groups)
        self.line_tallies = blank(LineTally, REPLICATIONS, 1)
        self.job_tallies = blank(JobTally, REPLICATIONS, len(line.jobs))
        self.counts = blank(PriceCounts, REPLICATIONS, ring.groups.max() + 1, len(line.jobs))
        terms: Any = self.prices.line[0]
        jobs = self.prices.jobs[
            line.components["type"]
        ].T.ravel()  # as the table of jobs after WAIT
        lost = (jobs["time"] + jobs["access_time"]) * terms["value"] * terms["rate"]
        money = (jobs["cost"] + jobs["access_cost"]) * line.segments["cost_factor"].max()
        set_fields(self.job_tallies[:, 1:], dearest=money + lost + 1e-300, best=NEVER, closed=True)
        self.line_tallies["slot"] = -1
        self.line_tallies["bid_share"] = bid_share

    def tallies(self, count: int) -> tuple[Array, Array, Array]:
        """Return the records in which the engine is to note the prices."""
        return self.line_tallies, self.job_tallies, self.counts

    def sightings(self) -> Sightings:
        """Return the prices noted so far, summed over the replications and each type."""

        def histograms(name: str) -> Array:
            by_job = self.counts[name].sum(axis=0).swapaxes(0, 1)  # [jobs, groups, bins + 1]
            return np.moveaxis(_sum_by_type(self.line, by_job), 2, 0)

        def of_repairs(name: str) -> Array:
            by_type = _sum_by_type(self.line, self.job_tallies[name].sum(axis=0))
            return by_type[JOBS.index("repair")]

        return Sightings(
            histograms("counts"), histograms("totals"), of_repairs("total"), of_repairs("count")
        )


def run_pilot(
    line: LineArrays, rule: Rule, ring: Ring, number: int, bid_share: float = 1.0
) -> tuple[Sightings, LineBehaviour]:
    """Run a priced rule briefly, and return the prices that it met and how the line ran.

    Runs with another `number` meet other random numbers. A job's price includes `bid_share` of what
    the best rival job would gain from the crew.
    """
    pilot = _Pilot(line, rule, ring, bid_share)
    horizon = _pilot_horizon(line)
    first = FIRST_REPLICATION + number * REPLICATIONS
    keys = keys_for(0, Use.TUNING, range(first, first + REPLICATIONS))
    sample = roll_out(FastEngine(line, REPLICATIONS), pilot, keys, horizon / 5, horizon, "worn")
    return pilot.sightings(), _measured_behaviour(line, rule, sample, pilot.line_tallies)


def _pilot_horizon(line: LineArrays) -> float:
    """Return a horizon of several lives that lets a backlog fill, within `OPERATION_LIMITS`."""
    fewest_in_all, most_per_station = OPERATION_LIMITS
    fewest_cycles = fewest_in_all / (REPLICATIONS * len(line.stations))
    most_cycles = most_per_station / REPLICATIONS
    filling = CYCLES_PER_ORDER * line.parameters.backlog if order_rate(line) < math.inf else 0
    wanted_cycles = max(filling, LIVES * life_in_cycles(line))
    cycles = max(fewest_cycles, min(most_cycles, wanted_cycles))
    return whole_rounds(line, cycles * cycle_time(line))


def _sum_by_type(line: LineArrays, by_job: Array) -> Array:
    """Sum [rows of the table of jobs, ...] over each type's components, to [JOBS, types, ...]."""
    blocks = by_job[1:].reshape(len(JOBS), len(line.components), *by_job.shape[1:])
    pooled = np.zeros((len(JOBS), len(component_types(line)), *by_job.shape[1:]))
    np.add.at(pooled.swapaxes(0, 1), line.components["type"], blocks.swapaxes(0, 1))
    return pooled


def _measured_behaviour(
    line: LineArrays, rule: Rule, sample: Sample, tallies: Array
) -> LineBehaviour:
    """Return how the line ran in a pilot, from its ledger and its `LineTally` records."""
    assert rule.prices
    quantum = line.parameters.quantum
    components = line.components
    types = components["type"]
    ledger = sample.line
    open_time = max(1.0, ledger["open_time"].sum())
    tallied_time = max(1.0, tallies["time"].sum())

    failures = sample.components["failures"].sum(axis=0)
    worked = sample.machines["time_in"][..., WORKING].sum(axis=0)[components["machine"]]
    wear_shares = np.where(components["calendar"], 1, worked / components["stretch"] / open_time)
    demand = rule.prices.market.line.demand
    idle_capacity = tallies["without_orders"].sum() / tallied_time * (1 / demand - 1)
    lost_share = ledger["lost_orders"].sum() / max(1, ledger["orders"].sum())
    waited = tallies["waited"].sum() / tallied_time * open_time
    # A short pilot may see no failure and no lost order, so a little is added to each count.
    return LineBehaviour(
        profit_rate=float(sample.profit.sum() / open_time / quantum),
        slack=math.log((idle_capacity + 1e-4) / (lost_share + 1e-4)),
        crew_wait=float(waited / (failures.sum() + 1) * quantum),
        wear_shares=(np.bincount(types, wear_shares) / np.bincount(types)).clip(1e-3),
        failure_rates=np.bincount(types, failures + 0.3) / open_time / quantum,
    )
