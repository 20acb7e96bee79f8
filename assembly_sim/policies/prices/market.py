"""The terms on which jobs are priced, from the line's figures and from how the line has run."""

import math
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.equipment import component_types
from assembly_sim.model.loads import rework_loads, setup_loads, stopped_shares
from assembly_sim.model.parameters import CONSTANT, LOGNORMAL, NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import time_share
from assembly_sim.model.variants import EMPTYING, NORMAL, VARIANTS
from assembly_sim.policies.rules.policy import base_of, cover_variants
from assembly_sim.policies.rules.rule import Cover, Rule
from assembly_sim.sim.core.rules.price import beyond, orders_lost
from assembly_sim.sim.core.rules.price_tables import (
    JOBS,
    JobTerms,
    LineTerms,
    Market,
    SpareTerms,
    StationTerms,
)

SHARPNESS = 25
"""A station is the bottleneck in proportion to its load to this power."""
LEAST_WEIGHT = 0.004
TYPICAL_SQUARE = 0.12
"""Of the worn share of a component that is looked after."""
USUAL_SPREAD = 0.4
MOST_SLACK = 25.0


class LineBehaviour(NamedTuple):
    """How the line runs under a rule. Rates are for one unit of open time."""

    profit_rate: float
    slack: float
    """See `LineTerms`."""
    crew_wait: float
    """The open time for which a failure waits for a crew."""
    wear_shares: Array
    """[K] the time on the wear clock in one unit of open time, or of any time by the calendar."""
    failure_rates: Array
    """[K] of all the components of each type."""


class PricingAssumptions(NamedTuple):
    """What cannot be worked out about a line, and is left to the search."""

    sure_loss: float = 0.2
    cushion: float = 0.6
    toll: float = 0.0
    """For a spare, as a share of the usual price of the jobs that use it."""
    bid_share: float = 1.0
    """The share of a rival's bid for the crew that a job expects to pay. Full bids make unlike
    machines outbid each other, until all are serviced too early."""


def station_rates(line: LineArrays, plan: Array) -> Array:
    """[S] the parts that each can make in a unit of open time, under a [M, T] plan."""
    tasks, components, count = line.tasks[:], line.components, len(line.stations)
    times = np.where(plan == tasks["home"], tasks["time"], tasks["away_time"])
    mix = line.mixes[1:].mean(axis=0) if len(line.mixes) > 1 else line.mixes[0]
    loads = np.bincount(plan.clip(0).ravel(), (mix[:, None] * times).ravel(), count)
    machines = line.stations["machines"]
    slowed = TYPICAL_SQUARE * np.bincount(components["station"], components["slowdown"]) / machines
    reworked, visits = rework_loads(line, TYPICAL_SQUARE)
    loads = loads * (1 + stopped_shares(line) + slowed) + setup_loads(line) + reworked
    loads *= visits * line.parameters.quantum
    return machines / np.maximum(loads, 1e-6 * loads.max())


def line_rate(rates: Array) -> Any:
    """A smooth minimum over the last axis, of which the bottlenecks' weights are the slope."""
    least = rates.min(axis=-1, keepdims=True)
    return least[..., 0] * ((least / rates) ** SHARPNESS).sum(axis=-1) ** (-1 / SHARPNESS)


def order_rate(line: LineArrays) -> float:
    gap = line.parameters.order_gap["mean"] * line.parameters.quantum  # type: ignore[index]
    return 1 / gap if gap else math.inf


def market_of(
    line: LineArrays,
    rule: Rule,
    running: LineBehaviour,
    beliefs: PricingAssumptions,
    heeds_buffers: bool,
) -> Market:
    """For the real line, with the base plan and the covers of `rule`."""
    base = base_of(line, rule)
    rates = station_rates(line, line.plans[base, NORMAL, 0])
    weights = (rates.min() / rates) ** SHARPNESS
    weights *= weights / weights.sum() > LEAST_WEIGHT
    made = min(rates.min(), order_rate(line))
    terms = LineTerms(
        value=float(max(running.profit_rate / made, 0.1 * line.parameters.value)),
        rate=float(rates.min()),
        sure_loss=beliefs.sure_loss,
        cushion=beliefs.cushion,
        heeds_buffers=heeds_buffers,
        backlog=max(1.0, float(line.parameters.backlog)) if order_rate(line) < math.inf else 0.0,
        demand=float(made / rates.min()),
        slack=float(np.clip(running.slack, -MOST_SLACK, MOST_SLACK)) or 1e-3,
    )
    covers = [
        _cover_terms(line, terms, base, cover_variants(own, line.offered[base]))
        for own in (rule.cover_services, rule.cover_repairs)
    ]
    columns = [rates, weights / weights.sum(), line.buffers["places"], *covers[0], *covers[1]]
    jobs = tuple(
        tuple(_job_terms(line, parameters, job) for job in JOBS)
        for parameters in component_types(line)
    )
    return Market(
        terms,
        tuple(StationTerms(*row) for row in np.transpose(columns).tolist()),
        jobs,
        tuple(
            _spare_terms(line, k, terms, rates, running, beliefs) for k in range(len(line.spares))
        ),
    )


def _job_terms(line: LineArrays, parameters: Any, kind: str) -> JobTerms:
    job, machine = line.jobs[:][parameters[kind]], line.machines[:][parameters["machine"]]
    time, quantum = job["time"], line.parameters.quantum
    spread = {CONSTANT: 0.0, LOGNORMAL: min(0.9, time["shape"])}.get(time["kind"], USUAL_SPREAD)
    access = (machine["access_cost"], machine["access"]["mean"] * quantum)
    parameters = (
        job["cost"],
        time["mean"] * quantum,
        spread,
        *(one * job["stops"] for one in access),
    )
    return JobTerms(*map(float, parameters))


def _cover_terms(
    line: LineArrays, terms: LineTerms, base: int, variants: Array
) -> tuple[Array, Array]:
    """[S] twice: the line's rate under each station's cover, and what its moves cost."""
    rates, costs, normal = np.zeros(len(variants)), np.zeros(len(variants)), line.plans[base, 0, 0]
    changeover = line.parameters.changeover * line.parameters.quantum * terms.rate * terms.demand
    for s, variant in enumerate(variants):
        if variant != NORMAL and line.offered[base, variant, s]:
            plan = line.plans[base, variant, s]
            holds_up = ((normal == s) & (line.tasks["last"] == s)).any()  # a part waits for it
            rates[s] = 0 if holds_up else min(terms.rate, station_rates(line, plan).min())
            each = line.parameters.move_cost + changeover * terms.value / 2
            costs[s] = 2 * each * (plan != normal).sum()
    return rates, costs


def best_covers(line: LineArrays, rule: Rule, market: Market, kind: str) -> tuple[Cover, ...]:
    """For each station, the cover that saves most during its longest job of this kind."""
    terms, base, count = market.line, base_of(line, rule), len(line.stations)
    times = [own[JOBS.index(kind)].time + own[0].access_time for own in market.jobs]
    longest = np.zeros(count)
    np.maximum.at(longest, component_types(line)["station"], times)
    places = line.buffers["places"]
    cushions = (places + places[line.stations["previous"]]) / 2  # the exit has no places
    names: list[Any] = ["none", *(VARIANTS[variant].name for variant in EMPTYING)]
    prices = []
    for variant in (NORMAL, *EMPTYING):
        rates, costs = _cover_terms(line, terms, base, np.full(count, variant))
        lost = [
            beyond(terms, *one)
            for one in zip((terms.rate - rates) * longest, cushions, strict=True)
        ]
        if terms.backlog:
            usual = terms.backlog / (2 + max(0.0, terms.slack))
            waiting = [usual + parts * terms.demand for parts in lost]
            lost = [orders_lost(terms, count) - orders_lost(terms, usual) for count in waiting]
        prices.append(terms.value * np.array(lost) + costs)
    return tuple(names[number] for number in np.argmin(prices, axis=0))


def _spare_terms(
    line: LineArrays,
    k: int,
    terms: LineTerms,
    rates: Array,
    running: LineBehaviour,
    beliefs: PricingAssumptions,
) -> SpareTerms:
    types = component_types(line)
    lead_time = float(line.spares["lead_time"]["mean"][k] * line.parameters.quantum)
    if not (users := (types["spare"] == k) & (types["spare"] != NONE)).any():
        return SpareTerms(lead_time, 0.0, 0.0, 0.0)
    stations, open_share = types["station"][users], time_share(line.segments, "open")
    machines = line.stations["machines"][stations]
    left = rates[stations] * (1 - 1 / machines)
    loss_rate = terms.value * np.maximum(0, terms.rate * terms.demand - left).mean()
    failure_rate = running.failure_rates[users].sum() * (1 - 1 / machines.sum())
    jobs = line.jobs[types["service"][users]]
    usual = (jobs["cost"] + jobs["time"]["mean"] * line.parameters.quantum * loss_rate).mean()
    parameters = (failure_rate * open_share, loss_rate * open_share, beliefs.toll * usual)
    return SpareTerms(lead_time, *map(float, parameters))
