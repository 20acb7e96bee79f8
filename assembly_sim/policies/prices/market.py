"""The terms on which jobs are priced, from the line's parameters and from how it has run."""

import math
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.arrays import mean_mix
from assembly_sim.model.equipment import component_types
from assembly_sim.model.loads import rework_loads, setup_loads, stopped_shares
from assembly_sim.model.parameters import CONSTANT, LOGNORMAL, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import time_share
from assembly_sim.model.variants import EMPTYING, NORMAL, VARIANTS
from assembly_sim.policies.rules.policy import base_plan_of, cover_variants
from assembly_sim.policies.rules.rule import Cover, Rule
from assembly_sim.sim.core.rules.price import net_loss, orders_lost
from assembly_sim.sim.core.rules.price_tables import (
    JOBS,
    JobTerms,
    LineTerms,
    Market,
    SpareTerms,
    StationTerms,
)

SHARPNESS = 25
"""The power of a station's load in proportion to which it counts as the bottleneck."""
LEAST_WEIGHT = 0.004
"""The weight as a bottleneck up to which a station is left out."""
TYPICAL_SQUARE = 0.12
"""The mean square of the worn share of a component that is looked after."""
USUAL_SPREAD = 0.4
"""The coefficient of variation assumed for a job's time that is neither constant nor lognormal."""
MOST_SLACK = 25.0


class LineBehaviour(NamedTuple):
    """A LineBehaviour says how the line runs under a rule. Rates are for one unit of open time."""

    profit_rate: float
    slack: float
    """The logarithm of the capacity that is left idle over the orders that are lost."""
    crew_wait: float
    """The open time for which a failure waits for a crew."""
    wear_shares: Array
    """Each type's time on the wear clock in a unit of open time, or of any time by the calendar."""
    failure_rates: Array
    """The failure rate of all the components of each type together."""


class PricingAssumptions(NamedTuple):
    """PricingAssumptions hold what cannot be worked out about a line, and is left to the search.

    `LineTerms` explains `sure_loss` and `cushion`.
    """

    sure_loss: float = 0.2
    cushion: float = 0.6
    toll: float = 0.0
    """The charge for using a spare, as a share of the usual price of the jobs that use it."""
    bid_share: float = 1.0
    """The share of a rival's bid for the crew that a job expects to pay. Full bids make unlike
    machines outbid each other, until all are serviced too early."""


def station_rates(line: LineArrays, plan: Array) -> Array:
    """Return the parts that each station can make in a unit of open time, under this plan.

    The plan is [models, tasks]. Loads take in short stops, typical slowdown, set-ups and rework.
    """
    tasks, components = line.tasks[:], line.components
    times = np.where(plan == tasks["home"], tasks["time"], tasks["away_time"])
    mix = mean_mix(line.mixes)
    loads = np.bincount(plan.clip(0).ravel(), (mix[:, None] * times).ravel(), len(line.stations))
    machines = line.stations["machines"]
    slowed = TYPICAL_SQUARE * np.bincount(components["station"], components["slowdown"]) / machines
    reworked, visits = rework_loads(line, TYPICAL_SQUARE)
    loads = loads * (1 + stopped_shares(line) + slowed) + setup_loads(line) + reworked
    loads *= visits * line.parameters.quantum
    return machines / np.maximum(loads, 1e-6 * loads.max())


def line_rate(rates: Array) -> Any:
    """Return a smooth minimum of the stations' rates, which lie along the last axis.

    The weights of the stations as bottlenecks are its slope.
    """
    least = rates.min(axis=-1, keepdims=True)
    return least[..., 0] * ((least / rates) ** SHARPNESS).sum(axis=-1) ** (-1 / SHARPNESS)


def order_rate(line: LineArrays) -> float:
    """Return the rate at which orders arrive, which is infinite if there is always one."""
    gap = line.parameters.order_gap["mean"] * line.parameters.quantum  # type: ignore[index]
    return 1 / gap if gap else math.inf


def market_of(
    line: LineArrays,
    rule: Rule,
    behaviour: LineBehaviour,
    assumptions: PricingAssumptions,
    heeds_buffers: bool,
) -> Market:
    """Return all that a job's price depends on besides the line's state, such as rates and costs.

    The figures are those of the real line, with the base plan and the covers of `rule`.
    """
    base = base_plan_of(line, rule)
    rates = station_rates(line, line.plans[base, NORMAL, 0])
    weights = (rates.min() / rates) ** SHARPNESS
    weights[weights / weights.sum() <= LEAST_WEIGHT] = 0
    throughput = min(rates.min(), order_rate(line))
    terms = LineTerms(
        value=float(max(behaviour.profit_rate / throughput, 0.1 * line.parameters.value)),
        rate=float(rates.min()),
        sure_loss=assumptions.sure_loss,
        cushion=assumptions.cushion,
        heeds_buffers=heeds_buffers,
        backlog=max(1.0, float(line.parameters.backlog)) if order_rate(line) < math.inf else 0.0,
        demand=float(throughput / rates.min()),
        # The slack is never 0, since `orders_lost` divides by it.
        slack=float(np.clip(behaviour.slack, -MOST_SLACK, MOST_SLACK)) or 1e-3,
    )
    columns = [rates, weights / weights.sum(), line.buffers["places"]]
    for covers in (rule.cover_services, rule.cover_repairs):
        columns += _cover_terms(line, terms, base, cover_variants(covers, line.offered[base]))
    stations = tuple(StationTerms(*row) for row in np.transpose(columns).tolist())
    jobs = tuple(
        tuple(_job_terms(line, parameters, job) for job in JOBS)
        for parameters in component_types(line)
    )
    spares = tuple(
        _spare_terms(line, spare, terms, rates, behaviour, assumptions.toll)
        for spare in range(len(line.spares))
    )
    return Market(terms, stations, jobs, spares)


def _job_terms(line: LineArrays, parameters: Any, kind: str) -> JobTerms:
    """Return the cost and the time of this kind of job on the component with these parameters."""
    job, machine = line.jobs[:][parameters[kind]], line.machines[:][parameters["machine"]]
    time, quantum = job["time"], line.parameters.quantum
    spreads = {CONSTANT: 0.0, LOGNORMAL: min(0.9, time["shape"])}
    return JobTerms(
        cost=float(job["cost"]),
        time=float(time["mean"] * quantum),
        spread=float(spreads.get(time["kind"], USUAL_SPREAD)),
        access_cost=float(machine["access_cost"]) if job["stops"] else 0.0,
        access_time=float(machine["access"]["mean"] * quantum) if job["stops"] else 0.0,
    )


def _cover_terms(
    line: LineArrays, terms: LineTerms, base: int, variants: Array
) -> tuple[Array, Array]:
    """Return the line's rate under each station's cover in `variants`, and what its moves cost."""
    rates, costs = np.zeros((2, len(variants)))
    normal = line.plans[base, NORMAL, 0]
    changeover = line.parameters.changeover * line.parameters.quantum * terms.rate * terms.demand
    move_cost = line.parameters.move_cost + changeover * terms.value / 2
    for s, variant in enumerate(variants):
        if variant != NORMAL and line.offered[base, variant, s]:
            plan = line.plans[base, variant, s]
            # Parts would wait at the station for a task that no later one may do.
            holds_up = ((normal == s) & (line.tasks["last"] == s)).any()
            rates[s] = 0 if holds_up else min(terms.rate, station_rates(line, plan).min())
            costs[s] = 2 * move_cost * (plan != normal).sum()  # there and back
    return rates, costs


def best_covers(line: LineArrays, rule: Rule, market: Market, kind: str) -> tuple[Cover, ...]:
    """Return the cover that saves most during each station's longest job of this kind."""
    terms = market.line
    base = base_plan_of(line, rule)
    times = [jobs[JOBS.index(kind)].time + jobs[0].access_time for jobs in market.jobs]
    longest = np.zeros(len(line.stations))
    np.maximum.at(longest, component_types(line)["station"], times)
    places = line.buffers["places"]
    cushions = (places + places[line.stations["previous"]]) / 2  # the exit has no places
    names: list[Any] = ["none", *(VARIANTS[variant].name for variant in EMPTYING)]
    prices = []
    for variant in (NORMAL, *EMPTYING):
        rates, costs = _cover_terms(line, terms, base, np.full(len(line.stations), variant))
        missed = (terms.rate - rates) * longest
        lost = [net_loss(terms, missed[s], cushions[s]) for s in range(len(line.stations))]
        if terms.backlog:
            usual_queue = terms.backlog / (2 + max(0.0, terms.slack))
            queues = [usual_queue + parts * terms.demand for parts in lost]
            lost = [orders_lost(terms, queue) - orders_lost(terms, usual_queue) for queue in queues]
        prices.append(terms.value * np.array(lost) + costs)
    return tuple(names[number] for number in np.argmin(prices, axis=0))


def _spare_terms(
    line: LineArrays,
    spare: int,
    terms: LineTerms,
    rates: Array,
    behaviour: LineBehaviour,
    toll_share: float,
) -> SpareTerms:
    """Return what the price of taking one kind of spare depends on, given the stations' `rates`.

    That is its lead time, its users' failure rate, the loss rate of a wait, and a charge for its
    use. The charge is `toll_share` of the mean price of the services that use it.
    """
    types = component_types(line)
    lead_time = float(line.spares["lead_time"]["mean"][spare] * line.parameters.quantum)
    users = types["spare"] == spare
    if not users.any():
        return SpareTerms(lead_time, 0.0, 0.0, 0.0)
    stations = types["station"][users]
    machines = line.stations["machines"][stations]
    rates_left = rates[stations] * (1 - 1 / machines)
    loss_rate = terms.value * np.maximum(0, terms.rate * terms.demand - rates_left).mean()
    failure_rate = behaviour.failure_rates[users].sum() * (1 - 1 / machines.sum())
    services = line.jobs[types["service"][users]]
    prices = services["cost"] + services["time"]["mean"] * line.parameters.quantum * loss_rate
    open_share = time_share(line.segments, "open")  # a lead time runs through closed hours too
    return SpareTerms(
        lead_time=lead_time,
        failure_rate=float(failure_rate * open_share),
        loss_rate=float(loss_rate * open_share),
        toll=float(toll_share * prices.mean()),
    )
