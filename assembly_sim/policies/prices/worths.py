"""From the prices that a pilot met to a table of worths for each type of component.

Each type gets an average-cost dynamic programme over its wear and the calendar's phases, in which
jobs are offered at random prices like the pilot's. A job's worth is what waiting would cost more
than doing the job for free. See docs/evaluate.md.
"""

import math
from typing import Any, Literal

import numpy as np

from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.prices.beliefs import belief_chain, nearest_cells
from assembly_sim.policies.prices.chains import OLDEST_HAZARD, WearChain, visible_chain
from assembly_sim.policies.prices.market import LineBehaviour, line_rate
from assembly_sim.policies.prices.phases import Ring
from assembly_sim.policies.prices.pilot import Sightings
from assembly_sim.policies.rules.economics import failures_planted, job_costs_of
from assembly_sim.sim.core.programme import Programme, solve
from assembly_sim.sim.core.rules.price_tables import JOBS, Market, Worths

PLANNED = ("inspection", "service", "overhaul")
BANDS = np.array([0, 0.002, 0.008, 0.025, 0.07, 0.15, 0.3, 0.5, 0.75, 1])
"""The quantiles between which prices are averaged. The rare cheap ones matter most."""
MOST_STEPS_A_PHASE = 120
"""The limit on a phase's steps. A longer phase holds several lives, and is solved as if shorter."""
LONG_ROUND = 1.5
"""The length, in lives, above which a round of the calendar is solved by value iteration."""
STEEPENING = 5.0
"""The multiple of its excess over the usual price by which a worth is raised. Worth levels off at
the price that the programme expects, so a job whose price stays a little higher is never done."""
STEEPENING_WITH_ORDERS = 15.0
"""The `STEEPENING` of a line with a queue of orders, where a high price lasts longer still."""
WAIT_SHARE = 0.7
"""The share of a failure's wait for a crew that costs output. In the rest, the line is stopped."""
ROW_TOLERANCE = 0.01
"""About the share by which the worths of two phases may differ, and still share a row."""


class Valuer:
    """A Valuer works out the worths of the jobs on one type of component, after each pilot."""

    def __init__(self, line: LineArrays, k: int, ring: Ring) -> None:
        """Find which planned jobs of type k can have a worth and, if any, build its wear chain."""
        self.k = k
        self.ring = ring
        self.parameters = parameters = component_types(line)[k]
        quantum = line.parameters.quantum
        self.jobs = [job for job in PLANNED if line.jobs["offered"][parameters[job]]]
        """The planned jobs that can have a worth, in the order of `PLANNED`."""
        is_hidden = parameters["hidden"] and parameters["levels"] > 1
        if not is_hidden or self.jobs == ["inspection"]:
            self.jobs = [job for job in self.jobs if job != "inspection"]
        self.machines = line.stations["machines"][parameters["station"]]
        self.has_siblings = (line.components["machine"] == parameters["machine"]).sum() > 1
        self.setup_time = _mean_setup_time(line, parameters["station"])
        most_crews = line.segments["crews"][line.segments["open"]].max()
        self.can_join = most_crews > 1 and len(line.stations) > 1
        self.part_value = line.parameters.value
        self.life = parameters["life"] * quantum
        self.planted = {job: failures_planted(line, parameters, job) for job in JOBS}
        """The failures that are expected to follow each kind of job because of its faults."""
        self._last_values: Array | None = None
        if self.jobs and is_hidden:
            self.chain = belief_chain(parameters, quantum, "inspection" in self.jobs)
        elif self.jobs:
            self.chain = visible_chain(parameters, quantum, _oldest_hazard(line, parameters))

    def worths(
        self, market: Market, sightings: Sightings, behaviour: LineBehaviour
    ) -> tuple[Worths, ...]:
        """Return a table of worths for each of `jobs`, by solving the dynamic programme.

        The solution is kept, and the next call starts from it.
        """
        if not self.jobs:
            return ()
        programme, steps = self._programme(market, sightings, behaviour)
        solution = solve(programme, self._last_values, self._lives_a_round(behaviour) > LONG_ROUND)
        self._last_values = solution.values
        failure_price = self.failure_price(market, sightings, behaviour)
        tables = []
        for j, job in enumerate(self.jobs):
            follows_inspection = "inspection" in self.jobs and job != "inspection"
            job_steps = steps + 1 if follows_inspection else steps
            worths = solution.worths[job_steps, j] - self.planted[job] * failure_price
            tables.append(self._table(job, worths, market, sightings))
        return tuple(tables)

    def _lives_a_round(self, behaviour: LineBehaviour) -> float:
        """Return how many of the component's lives pass in one round of the calendar."""
        wear_share = self.ring.open_share * behaviour.wear_shares[self.k]
        return self.ring.period * (1 if self.parameters["calendar"] else wear_share) / self.life

    def _programme(
        self, market: Market, sightings: Sightings, behaviour: LineBehaviour
    ) -> tuple[Programme, Array]:
        """Return the component's programme, and the step of it that stands for each phase.

        A phase is cut into steps of equal wear. Jobs are offered in each of them while the line is
        open, and else in the first. An inspection gets a step of its own, before that of the rest.
        """
        ring, chain = self.ring, self.chain
        wear_share = behaviour.wear_shares[self.k]
        lengths = ring.lengths
        if not ring.period:  # without a calendar, a round is a single step
            longest = chain.longest_step / wear_share
            lengths = np.clip([ring.slot], longest / 3, longest)
        wear = lengths * wear_share * (ring.is_open | self.parameters["calendar"])
        counts = np.ceil(wear / chain.longest_step - 1e-9).clip(1)
        slots = np.where(ring.is_open, lengths / counts / np.minimum(ring.slot, ring.lengths), 1)
        chances, prices = self._offers_by_phase(sightings, slots)
        # Rounding leaves few kinds of step, each of which needs a matrix of its own.
        times = np.array([float(f"{time:.3g}") for time in wear / counts])

        counts = counts.clip(max=MOST_STEPS_A_PHASE).astype(int)
        phase = np.repeat(np.arange(len(counts)), counts)
        first_steps = counts.cumsum() - counts
        is_first = np.arange(len(phase)) == first_steps[phase]
        is_offered = self._has_crew()[phase] & (ring.is_open[phase] | is_first)
        times, chances, prices = times[phase], chances[phase] * is_offered[:, None], prices[phase]
        typical_steps = first_steps + np.where(ring.is_open, counts // 2, 0)
        if "inspection" in self.jobs:
            times, chances, prices = (array.repeat(2, axis=0) for array in (times, chances, prices))
            times[::2] = 0
            prices[::2, 1:] = prices[1::2, 0] = NEVER
            typical_steps = 2 * typical_steps

        spans, kinds = np.unique(times, return_inverse=True)
        moves, failure_chances = map(np.array, zip(*map(chain.step, spans), strict=True))
        failure_price = self.failure_price(market, sightings, behaviour)
        prices = prices + failure_price * np.array([[self.planted[job]] for job in self.jobs])
        costs = failure_chances * failure_price * (1 + self.planted["repair"])
        costs += spans[:, None] * self.running_costs(market, behaviour)
        jobs = np.array([chain.jobs[job] for job in self.jobs])
        return Programme(moves, costs, jobs, kinds, chances, prices), typical_steps

    def _has_crew(self) -> Array:
        """Return whether a crew is on duty in each phase."""
        return np.array([bool(phase.occasion) for phase in self.ring.phases])

    def _offers_by_phase(self, sightings: Sightings, slots: Array) -> tuple[Array, Array]:
        """Return the chances and the prices of `_offers` for each phase, given its steps' slots."""
        cases, case_of = np.unique([self.ring.groups, slots.round(3)], axis=1, return_inverse=True)
        offers = [self._offers(sightings, int(group), max(1e-3, count)) for group, count in cases.T]
        chances, prices = map(np.array, zip(*offers, strict=True))
        return chances[case_of.ravel()], prices[case_of.ravel()]

    def _offers(self, sightings: Sightings, group: int, slots: float) -> tuple[Array, Array]:
        """Return the chance of each band of prices, and each job's mean price in it, [jobs, bands].

        A price is the lowest of `slots` draws from those that the pilot met in a group of phases.
        """
        offer_chance = 0.0
        prices = np.full((len(self.jobs), len(BANDS) - 1), NEVER)
        for j, job in enumerate(self.jobs):
            counts = sightings.counts[group, JOBS.index(job), self.k]
            totals = sightings.totals[group, JOBS.index(job), self.k]
            bins = np.flatnonzero(counts[:-1])
            if len(bins):
                dearer = (1 - counts.cumsum()[bins] / counts.sum()).clip(0)
                below = np.append(0, 1 - dearer**slots)  # the lowest price's distribution function
                below[-1] = offer_chance = 1 - (counts[-1] / counts.sum()) ** max(1, slots)
                paid = np.append(0, (np.diff(below) * totals[bins] / counts[bins]).cumsum())
                edges = BANDS * offer_chance
                prices[j] = np.diff(np.interp(edges, below, paid)) / np.diff(edges)
        return offer_chance * np.diff(BANDS), prices

    def failure_price(
        self, market: Market, sightings: Sightings, behaviour: LineBehaviour
    ) -> float:
        """Return the mean price of a repair, with the output that its wait for a crew loses."""
        terms = market.jobs[self.k][JOBS.index("repair")]
        money, time = terms.cost + terms.access_cost, terms.time + terms.access_time
        if not sightings.repair_counts[self.k]:
            return money + time * market.line.value * market.line.rate / self.machines
        price = sightings.repairs[self.k] / sightings.repair_counts[self.k]
        wait_in_repairs = min(3, WAIT_SHARE * behaviour.crew_wait / max(time, 1e-300))
        return price + (price - money) * wait_in_repairs

    def running_costs(self, market: Market, behaviour: LineBehaviour) -> Array:
        """Return each state's cost of slowdown and scrap, for a unit of time on the wear clock."""
        terms, parameters, squares = market.line, self.parameters, self.chain.squares
        rates = np.array([station.rate for station in market.stations])
        machine_speeds = 1 / (1 + parameters["slowdown"] * squares)
        slowed_rates = np.tile(rates, (len(squares), 1))
        slowed_rates[:, parameters["station"]] *= 1 - (1 - machine_speeds) / self.machines
        lost = terms.value * (1 - line_rate(slowed_rates) / line_rate(rates))
        if terms.backlog:  # the share of the capacity lost that costs an order, on average
            lost /= 1 + math.exp(terms.slack)
        spoiled = self.part_value * parameters["scrap"] * squares / self.machines
        wear_share = behaviour.wear_shares[self.k]
        if parameters["calendar"]:
            wear_share = 1 / self.ring.open_share
        return (lost + spoiled) * terms.rate * terms.demand / wear_share

    def _table(self, job: str, worths: Array, market: Market, sightings: Sightings) -> Worths:
        """Return a job's `worths`, [phases, states], as a rounded table.

        Phases that are alike share a row. A worth above the job's usual price is raised further;
        see `STEEPENING`.
        """
        chain = self.chain
        occasions = self._occasion_prices(job, market, sightings)
        usual_price = occasions.get("due", max(occasions.values(), default=0.0))
        usual_price = usual_price or float(abs(worths).max()) or 1.0
        steepening = STEEPENING_WITH_ORDERS if market.line.backlog else STEEPENING
        worths = np.maximum(0, worths + steepening * np.maximum(0, worths - usual_price))
        worths[~self._has_crew()] = 0
        # Phases are compared only in the range of the prices, where a worth decides anything.
        cheapest = max(0.01 * usual_price, min(occasions.values(), default=0.0))
        scaled = np.arcsinh(np.minimum(worths, 2 * usual_price) / cheapest)
        _, distinct_phases, phase_rows = np.unique(
            np.rint(scaled / ROW_TOLERANCE), axis=0, return_index=True, return_inverse=True
        )
        state_of_cell = nearest_cells(chain.cells, chain.columns, len(chain.readings))
        rows = worths[distinct_phases][:, state_of_cell]
        return Worths(
            job=job,
            usual=usual_price,
            occasions=occasions,
            reads=_kind_of_reading(self.parameters),
            readings=tuple(float(f"{reading:.5g}") for reading in chain.readings),
            column_step=chain.column_step,
            typical_columns=_typical_columns(chain),
            rows=tuple(" ".join(map("{:.4g}".format, row)) for row in rows.tolist()),
            phase_rows=" ".join(map(str, phase_rows.ravel())),
        )

    def _occasion_prices(self, job: str, market: Market, sightings: Sightings) -> dict[str, float]:
        """Return the job's typical price at each occasion that the line offers it."""
        ring, block = self.ring, JOBS.index(job)
        terms = market.jobs[self.k][block]

        def quantile(occasion: str, share: float) -> Any:
            """Return a quantile of the pilot's prices in an occasion's phases, or None."""
            groups = np.unique(ring.groups[[phase.occasion == occasion for phase in ring.phases]])
            counts = sightings.counts[groups, block, self.k, :-1].sum(0)
            totals = sightings.totals[groups, block, self.k, :-1].sum(0)
            place = np.searchsorted(counts.cumsum(), share * counts.sum())
            return float(totals[place] / counts[place]) if counts.any() else None

        prices = {
            "in_window": quantile("in_window", 0.5),
            "in_break": quantile("in_break", 0.5),
            "due": quantile("due", 0.6),
        }
        if due := prices["due"]:
            money, time = terms.cost + terms.access_cost, terms.time + terms.access_time
            time = max(time, 1e-300)
            lost = max(0.0, due - money)
            if self.has_siblings and (terms.access_cost or terms.access_time):
                prices["on_visit"] = terms.cost + lost * terms.time / time
            if self.setup_time:
                prices["in_setup"] = money + lost * max(0.0, 1 - self.setup_time / time)
            if self.can_join and lost > 0.1 * due:
                prices["in_stop"] = money
            has_slack = market.line.heeds_buffers or market.line.backlog
            if has_slack and (idle := quantile("due", 0.1)) < 0.9 * due:
                prices["when_idle"] = idle
        return {key: float(f"{price:.4g}") for key, price in prices.items() if price is not None}


def _mean_setup_time(line: LineArrays, s: int) -> float:
    """Return the mean of those set-ups of station s that take any time, or 0 if there are none."""
    row = line.stations["setups"][s]
    times = line.setups[row][line.setups[row] > 0] if row != NONE else ()
    return float(np.mean(times) * line.parameters.quantum) if len(times) else 0.0


def _kind_of_reading(parameters: Any) -> Literal["level", "belief", "age"]:
    if parameters["weibull"]:
        return "age"
    return "belief" if parameters["hidden"] else "level"


def _oldest_hazard(line: LineArrays, parameters: Any) -> float:
    """Return how far the chain's ages must reach, as a cumulative hazard.

    A component that is only patched lives through many failures, and where they are cheap its best
    service comes late: at the hazard planned / (failed * (shape - 1)), by Barlow and Hunter.
    """
    if parameters["repair_restores"] == 1 or parameters["shape"] <= 1:
        return OLDEST_HAZARD
    prices = job_costs_of(line, parameters, 1, 1)
    best = prices.planned / max(prices.failed * (parameters["shape"] - 1), 1e-300)
    return float(np.clip(3 * best, OLDEST_HAZARD, 10 * OLDEST_HAZARD))


def _typical_columns(chain: WearChain) -> tuple[int, ...]:
    """Return the column in which each of the chain's readings is most often met."""
    visits = np.bincount(chain.cells, chain.weights, chain.columns * len(chain.readings))
    return tuple(visits.reshape(chain.columns, -1).argmax(axis=0).tolist())
