"""What it costs to start a component's next job at each minute.

The cost table has each job's price: its money, the output that it loses, and its spare. These are
the prices of the priced rule, for a line that is up and whose buffers are half full.

The value function has what the future costs from each state of wear. It is the priced rule's
dynamic programme, solved backwards over the real calendar with each period's lowest price. At the
horizon it starts from the values of the weekly pattern, on which the plant is taken to go on.

The cost curve joins them, as the penalty function of Dekker (1995) does. Until minute t the
component wears, and may fail or reach the reading at which it is serviced at once. Either ends the
curve, and the value function takes over, as it does after the job:

    cost(t) = what wear and those ends cost before t + alive(t) (price(t) + value after the job)

A minimal repair leaves the age as it was, so there a failure costs its price and the curve goes on.
Nothing can be done before the first free minute, so the costs hold if it lasts until then.
"""

import math
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.activities import INSPECTION
from assembly_sim.model.equipment import first_of_types
from assembly_sim.model.hours import DAY, WEEK
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array, blank, plain_row, set_fields, to_plain
from assembly_sim.model.wear_laws import fault_left
from assembly_sim.operations.work_orders.problem import SURE, ComponentState, OtherWork
from assembly_sim.operations.work_orders.resources import ResourceCalendar, Timeline
from assembly_sim.policies.prices.market import PricingAssumptions, market_of
from assembly_sim.policies.prices.phases import phase_ring_of
from assembly_sim.policies.prices.pilot import run_pilot
from assembly_sim.policies.prices.pricing import guessed_behaviour, why_unpriceable
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.prices.worths import LONG_ROUND, Valuer
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import known_when_new
from assembly_sim.sim.core.programme import Programme, solve
from assembly_sim.sim.core.rules.price import job_terms_of, spare_price, stop_price, take_survey
from assembly_sim.sim.core.rules.price_records import PriceArrays, Survey, price_arrays
from assembly_sim.sim.core.rules.price_tables import Prices
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.simpy_engine import SimPyEngine

STOP_LENGTHS = np.append(0, np.geomspace(1, 2e5, 44))
"""The open minutes of a stop at which its loss is worked out."""
PILOTS = 2
OFTEN_DOWN = 0.8
"""A line that runs for less than this share of what it could is down for long spells."""
PERIODS_A_LIFE = 80
SHORTEST_PERIOD, LONGEST_PERIOD = 30, 4 * 60
NEGLIGIBLE = 1e-5
"""A cost curve ends where its chance to go on is so small."""
NEAR = 8 * 60
"""A job is wanted at a minute if the programme does it within so many minutes of that."""


class CostTable:
    """The cost table prices the jobs of a line on its weekly pattern."""

    def __init__(self, line: LineArrays, rule: Rule, minute: float) -> None:
        """Run the pilots that show how the line behaves. A `minute` is in the line's time unit."""
        self.line, self.minute, self.ring = line, minute, phase_ring_of(line)
        self.is_priceable = not why_unpriceable(line)
        assumptions = PricingAssumptions()
        if rule.prices:
            terms = rule.prices.market.line
            assumptions = PricingAssumptions(terms.sure_loss, terms.cushion)
        coarse_line = coarse(line)
        self.behaviour = guessed_behaviour(line)
        for number in range(PILOTS):
            self.market = market_of(line, rule, self.behaviour, assumptions, coarse_line is line)
            prices = Prices(self.market, self.ring.period, self.ring.phases, ())
            pilot = replace(as_planner(rule), prices=prices)
            self.sightings, self.behaviour = run_pilot(coarse_line, pilot, self.ring, number)
        self.wear_shares = self._wear_shares_while_up(coarse_line, pilot)
        """The share of the open time in which each type of component wears."""
        self._survey_half_full_line(prices)
        self._losses = cache(self._losses_of)
        self.valuer = cache(lambda k: Valuer(line, k, self.ring))

    def _wear_shares_while_up(self, line: LineArrays, pilot: Rule) -> Array:
        """Return the pilot's shares of wear, unless long stops have lowered them.

        The list dates its jobs for a line that is up, also where a failure would stop it for weeks.
        """
        shares = self.behaviour.wear_shares
        by_running = ~line.components["calendar"][first_of_types(line)]
        is_near_guess = shares >= OFTEN_DOWN * guessed_behaviour(self.line).wear_shares
        # A line that is down for long lowers every share, so one that is not low clears it.
        if not by_running.any() or is_near_guess[by_running].any():
            return shares
        never_down: Any = deepcopy(line)
        for times in (never_down.jobs["actual_time"], never_down.spares["actual_lead_time"]):
            set_fields(times, mean=0, scale=0)
        never_down.segments["crews"] = never_down.parameters.crews
        while_up = run_pilot(never_down, pilot, self.ring, PILOTS)[1].wear_shares
        return np.where(shares < OFTEN_DOWN * while_up, while_up, shares)

    def _survey_half_full_line(self, prices: Prices) -> None:
        """Set up the state in which stops are priced: all machines up, and buffers half full."""
        line, terms = self.line, self.market.line
        self._plain_line = SimPyEngine(line, 1).plain_line
        arrays: Any = price_arrays(line, prices)
        self._prices = PriceArrays(*map(to_plain, arrays))
        self._known = plain_row(known_when_new(line, 1), 0)
        for buffer, places in zip(self._known.buffers, line.buffers["places"], strict=True):
            buffer.parts = places / 2
        self._known.floor.orders = terms.backlog / (2 + max(0.0, terms.slack))
        self._survey = to_plain(blank(Survey, len(line.stations)))
        take_survey(self._plain_line, self._known, self._prices, self._survey)

    def _losses_of(self, j: int) -> Array:
        """Return the profit that is lost in a stop for job j, of each of `STOP_LENGTHS`."""
        state = self._plain_line, self._known, self._prices, self._survey
        return np.array([stop_price(*state, 0.0, j, time) for time in STOP_LENGTHS * self.minute])

    def loss(self, j: int, minutes: Array) -> Array:
        """Return the profit that is lost while job j stops its machine for so many open minutes."""
        return np.interp(minutes, STOP_LENGTHS, self._losses(j))

    def wear_clock(self, k: int, timeline: Timeline) -> Array:
        """Return the time on the wear clock of type k from now until each minute."""
        if self.line.components["calendar"][first_of_types(self.line)[k]]:
            return np.arange(len(timeline.open_before)) * self.minute
        return timeline.open_before * (self.wear_shares[k] * self.minute)

    def prices(self, j: int, timeline: Timeline, slots: Array, joins: bool = False) -> Array:
        """Return the price of job j at each slot. One that `joins` a stop pays no access."""
        line = self._plain_line
        job, terms = line.jobs[j], job_terms_of(line, self._prices, j)
        length = (terms.time + (0 if joins else terms.access_time)) / self.minute
        money = terms.cost + (0 if joins else terms.access_cost)
        prices = money * timeline.factor_during(slots, round(length))
        if job.stops:
            short = timeline.open_during(slots, round(length * (1 - terms.spread)))
            long = timeline.open_during(slots, round(length * (1 + terms.spread)))
            prices += self.loss(j, (short + long) / 2 * min(1, length))
        if job.kind != INSPECTION and line.components[job.component].spare != NONE:
            prices += spare_price(line, self._known, self._prices, job.component)
        return prices

    def other_prices(
        self, work: OtherWork, timeline: Timeline, slots: Array, length: int, joins: bool
    ) -> Array:
        """Return the price at each slot of a routine or an open order of this length."""
        factors = timeline.factor_during(slots, length)
        if not work.stops or work.machine == NONE:
            return work.cost * factors
        machine = self._plain_line.machines[work.machine]
        money = work.cost + (0 if joins else machine.access_cost)
        service = self._plain_line.components[machine.first_component].service
        return money * factors + self.loss(service, timeline.open_during(slots, length))


class ValueFunction:
    """The value function holds what the future costs from each state of one type of component.

    Period n runs from knot n to the next, and a job in it counts as done at its start.
    """

    def __init__(self, table: CostTable, calendar: ResourceCalendar, k: int) -> None:
        """Solve the programme of type k backwards from the calendar's horizon."""
        self.table, self.k = table, k
        valuer = table.valuer(k)
        self.parameters, self.chain = valuer.parameters, valuer.chain
        self.life, self.jobs = valuer.life, valuer.jobs
        failure = valuer.failure_price(table.market, table.sightings, table.behaviour)
        self.failure_cost = failure * (1 + valuer.planted["repair"])
        """The cost of a failure, with that of the faults which its repair may plant."""
        self.fault_costs = {job: failure * valuer.planted[job] for job in self.jobs}
        """For each planned job, the cost of the faults that it may plant."""
        self.running_costs = valuer.running_costs(table.market, table.behaviour)
        self.job_moves = np.array([self.chain.jobs[job] for job in self.jobs])
        self.step = cache(self._step)
        self.knots, wears, prices = self._periods(calendar.timeline, calendar.horizon)
        self.values = np.empty((len(self.knots), len(self.running_costs)))
        """The cost by knot and state, with the best choice in this period and all later ones."""
        self.values_after_waiting = self.values.copy()
        """The cost by knot and state, with no job in this period."""
        self.is_worth_mending = np.zeros(self.values.shape, bool)
        """Whether a service or an overhaul is better than to wait, by knot and state."""
        self.values[-1] = self.values_after_waiting[-1] = self._final_values(calendar)
        self._solve_backwards(wears, prices)

    def _solve_backwards(self, wears: Array, prices: Array) -> None:
        """Fill in the values of every period, from those at the last knot."""
        mends = np.array(self.jobs) != "inspection"
        for n in range(len(wears) - 1, -1, -1):
            _, moves, costs = self.step(wears[n])
            waiting = costs + moves @ self.values[n + 1]
            self.values[n] = self.values_after_waiting[n] = waiting
            if prices[n, 0] < NEVER:
                acting = prices[n, :, None] + self.job_moves @ waiting
                self.values[n] = np.minimum(waiting, acting.min(axis=0))
                self.is_worth_mending[n] = acting[mends].min(axis=0) < waiting

    def _step(self, wear: float) -> tuple[Array, Array, Array]:
        """Return the moves with no failure, all moves with any failure repaired, and the costs."""
        count = 1 if self.parameters["weibull"] else math.ceil(wear / self.chain.longest_step) or 1
        survives, fails = self.chain.outcomes(wear / count)
        if count > 1:  # with a copy of the states, in which a failed component stays
            size = len(survives)
            whole = np.block([[survives, fails], [np.zeros((size, size)), np.eye(size)]])
            survives, fails = np.hsplit(np.linalg.matrix_power(whole, count)[:size], 2)
        costs = fails.sum(axis=1) * self.failure_cost + wear * self.running_costs
        return survives, survives + fails @ self.chain.jobs["repair"], costs

    def _periods(self, timeline: Timeline, end: int) -> tuple[Array, Array, Array]:
        """Return the knots up to `end`, each period's wear, and its lowest price for each job."""
        life = self.life / self.table.wear_shares[self.k] / self.table.minute
        longest = int(np.clip(life / PERIODS_A_LIFE, SHORTEST_PERIOD, LONGEST_PERIOD))
        knots = timeline.knots(end, longest, self.parameters["calendar"])
        slots = np.arange(timeline.slot_at(end))
        by_minute = np.full((end, len(self.jobs)), NEVER)
        for column, job in enumerate(self.jobs):
            prices = self.table.prices(self.parameters[job], timeline, slots)
            by_minute[timeline.minutes[slots], column] = prices + self.fault_costs[job]
        wears = _rounded(np.diff(self.table.wear_clock(self.k, timeline)[knots]))
        return knots, wears, np.minimum.reduceat(by_minute, knots[:-1])

    def _final_values(self, calendar: ResourceCalendar) -> Array:
        """Return the values at the horizon, from the programme of the weekly pattern."""
        line, quanta = self.table.line, calendar.quanta
        period = DAY if line.parameters.period == NEVER else round(line.parameters.period / quanta)
        pattern = Timeline(line.segments, calendar.time_at(calendar.horizon), quanta, period + WEEK)
        _, wears, prices = self._periods(pattern, period)
        distinct_wears, kinds = np.unique(wears, return_inverse=True)
        _, moves, costs = map(np.array, zip(*map(self.step, distinct_wears), strict=True))
        offered = 1.0 * (prices[:, :1] < NEVER)
        prices = prices[:, :, None].copy()
        programme = Programme(moves, costs, self.job_moves, kinds, offered, prices)
        return solve(programme, is_long=wears.sum() > LONG_ROUND * self.life).values

    def at(self, minutes: Array) -> tuple[Array, Array]:
        """Return `values` and `values_after_waiting` at these minutes, between the knots."""
        positions = np.interp(minutes, self.knots, np.arange(len(self.knots)))
        low = positions.astype(int).clip(max=len(self.knots) - 2)
        values, after_waiting = (
            rows[low] + (positions - low)[:, None] * (rows[low + 1] - rows[low])
            for rows in (self.values, self.values_after_waiting)
        )
        return values, after_waiting

    def minutes_from(self, minute: int, free: int) -> Array:
        """Return a minute, the knots after it and the first `free` minute, in order."""
        return np.union1d([minute, free], self.knots[self.knots > minute])


class CostCurve(NamedTuple):
    """A cost curve has its figures at some `minutes`, and is linear between them."""

    minutes: Array
    alive: Array
    risks: Array
    """The chance that the component has failed since its state."""
    costs: dict[str, Array]
    """The cost of each job, without its price."""
    undated: float
    """The cost if the job gets no date."""
    wanted: Array
    """The chance that the wear then calls for a service or an overhaul."""
    chances: Array | None = None
    """The chance of each state of wear, as [minutes, states]."""


def curve_by_age(
    future: ValueFunction, state: ComponentState, clock: Array, free: int
) -> CostCurve:
    """Return the cost curve of a Weibull life, from the first `free` minute on.

    The costs go by the counted age, as the priced rule does, and the risks by the true one. Past
    the chain's oldest age, the hazard is taken to grow no more. `clock` is the type's wear clock.
    """
    parameters, chain = future.parameters, future.chain
    minutes = future.minutes_from(state.minute, free)
    wear = clock[minutes] - clock[state.minute]
    ages, oldest = state.counted_age + state.pace * wear, chain.readings[-1]
    quantum = future.table.line.parameters.quantum
    scale, shape = parameters["scale"] * quantum, parameters["shape"]

    def sudden(hazards: Array) -> Array:
        """Return the cumulative hazard of shocks and of failures that ignore age."""
        rates = parameters["shock"] * np.expm1(-hazards) ** 2 + parameters["random_rate"]
        return _integral(rates / quantum, wear)

    def at_ages(rows: Array, services: int, ages: Array) -> Array:
        """Return each row's value at its own age, after so many services."""
        count = len(chain.readings)
        positions = np.interp(ages, chain.readings, np.arange(count))
        low = positions.astype(int).clip(max=count - 2)
        columns = min(services, chain.columns - 1) * count + low
        below, above = (rows[np.arange(len(ages)), columns + step] for step in (0, 1))
        return below + (positions - low) * (above - below)

    true = np.minimum((state.age + state.pace * wear) / scale, 1e12 ** (1 / shape)) ** shape
    risks = np.where(wear > 0, -np.expm1(true[0] - true - sudden(true)), 0)
    risks[(true[0] >= 0.99e12) & (wear > 0)] = 1
    hazards = (np.minimum(ages, oldest) / scale) ** shape
    hazards = hazards * (1 + shape * np.maximum(0, ages / oldest - 1)) + sudden(hazards)
    first = np.searchsorted(minutes, free)
    hazards = hazards[first:] - hazards[first]
    is_minimal = parameters["repair_restores"] == 0
    alive = np.ones(len(hazards)) if is_minimal else np.exp(-hazards)
    length = max(2, (alive > NEGLIGIBLE).sum() + 1)
    alive, kept = alive[:length], slice(first, first + length)
    minutes, ages, wear = minutes[kept], ages[kept], wear[kept]

    values, after_waiting = future.at(minutes)
    running = np.interp(ages, chain.readings, future.running_costs[: len(chain.readings)])
    spent = _integral(running * alive, wear)
    services = 0 if parameters["repair_restores"] == 1 else state.services
    repaired = at_ages(values, services, ages * (1 - parameters["repair_restores"]))
    failures = alive[:-1] * -np.expm1(-np.diff(hazards[:length]))
    spent[1:] += (failures * (future.failure_cost + (0 if is_minimal else repaired[1:]))).cumsum()
    after = {
        "service": at_ages(after_waiting, state.services + 1, ages * (1 - parameters["restores"])),
        "overhaul": after_waiting[:, 0],
    }
    return CostCurve(
        minutes=minutes,
        alive=alive,
        risks=_with_fault(future.table.line, state, risks[kept], wear),
        costs={job: spent + alive * (after[job] + future.fault_costs[job]) for job in future.jobs},
        undated=spent[-1] + alive[-1] * at_ages(values, state.services, ages)[-1],
        wanted=np.ones(len(minutes)),
    )


def curve_by_level(
    future: ValueFunction, state: ComponentState, clock: Array, free: int, at_once: float
) -> CostCurve:
    """Return the cost curve of wear in levels, from the first `free` minute on.

    From the reading `at_once` the component's condition takes over, unless it is there already.
    """
    assert state.chances is not None
    chain, minutes = future.chain, future.minutes_from(state.minute, free)
    leaves = chain.readings[chain.cells % len(chain.readings)] >= at_once
    leaves &= state.chances @ leaves < SURE
    first = np.searchsorted(minutes, free)
    arriving, repaired, paid = [state.chances], [np.zeros(len(leaves))], [0.0]
    negligible = 0.0
    for n, wear in enumerate(_rounded(np.diff(clock[minutes]))):
        staying = arriving[-1] * ~leaves
        if n == first:
            negligible = NEGLIGIBLE * staying.sum()
        if n > first and staying.sum() <= negligible:
            break
        survives, moves, costs = future.step(wear)
        arriving.append(staying @ survives)
        repaired.append(staying @ moves - arriving[-1])
        paid.append(staying @ costs)

    arrived, minutes = np.array(arriving[first:]), minutes[first : len(arriving)]
    total = max(1e-200, arrived[0] @ ~leaves)
    chances = arrived * ~leaves / total
    alive = chances.sum(axis=1)
    values, after_waiting = future.at(minutes)
    after_repairs = (np.array(repaired[first:]) * values).sum(axis=1)
    ended = (paid[first:] + after_repairs + (arrived * values) @ leaves) / total
    spent = np.append(0, ended[1:].cumsum())
    after = {job: (chances @ chain.jobs[job] * after_waiting).sum(axis=1) for job in future.jobs}

    mendings_before = np.vstack([0 * leaves, future.is_worth_mending.cumsum(axis=0)])
    earlier, later = (np.searchsorted(future.knots, minutes + step) for step in (-NEAR, NEAR))
    is_mended_near = mendings_before[later] > mendings_before[earlier]
    wanted = (chances * is_mended_near).sum(axis=1) / alive.clip(1e-300)
    left_already = arrived[0] @ leaves / total
    risks = np.sum(repaired, axis=1).cumsum()[first:]
    return CostCurve(
        minutes=minutes,
        alive=alive,
        risks=_with_fault(future.table.line, state, risks, clock[minutes] - clock[state.minute]),
        costs={job: spent + after[job] + alive * future.fault_costs[job] for job in future.jobs},
        undated=spent[-1] + chances[-1] @ values[-1],
        wanted=(left_already + wanted) / (left_already + 1),
        chances=chances,
    )


def _with_fault(line: LineArrays, state: ComponentState, risks: Array, wear: Array) -> Array:
    """Return the chances of a failure after so much wear, with any fault of the last job."""
    fault, quantum = line.jobs["fault"].view(np.recarray)[state.last_job], line.parameters.quantum
    if not fault.chance:
        return risks
    is_planted = fault_left(fault, state.run_since_inspection / quantum)
    return 1 - (1 - risks) * (1 + is_planted * np.expm1(-wear / quantum / fault.life))


def _integral(rates: Array, times: Array) -> Array:
    """Return the integral of the rates up to each time, by the trapezoidal rule."""
    return np.append(0, (np.diff(times) * (rates[1:] + rates[:-1]) / 2).cumsum())


def _rounded(wears: Array) -> Array:
    """Round the wear of periods, so that those of one length share a cached step."""
    return wears.astype(np.float32).astype(float)
