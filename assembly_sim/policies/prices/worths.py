"""From the prices that a pilot met to a table of worths for each type of component."""

import math
from typing import Any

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
"""A phase that would need more holds several lives, and is solved as if it were shorter."""
LONG_ROUND = 1.5
"""In lives."""
STEEPENING, STEEPENING_WITH_ORDERS = 5.0, 15.0
"""Worth levels off at the price that the programme expects, so a job whose price stays a little
higher would never be done. A worth above the usual price is raised by so many times the excess.
A queue of orders changes slowly, so there a high price lasts longer still."""
WAIT_SHARE = 0.7
"""Of the time for which a failure waits for a crew. In the rest, the line has stopped anyway."""
LIKE = 0.01
"""Two phases share a row if their worths differ by about this share."""


class Valuer:
    """Works out the worths of one type of component, again after each pilot."""

    def __init__(self, line: LineArrays, k: int, ring: Ring) -> None:
        self.k, self.ring, self.parameters = k, ring, component_types(line)[k]
        parameters, quantum = self.parameters, line.parameters.quantum
        self.jobs = [job for job in PLANNED if line.jobs["offered"][parameters[job]]]
        is_hidden = parameters["hidden"] and parameters["levels"] > 1
        if not is_hidden or self.jobs == ["inspection"]:
            self.jobs = [job for job in self.jobs if job != "inspection"]
        self.machines = line.stations["machines"][parameters["station"]]
        self.has_siblings = (line.components["machine"] == parameters["machine"]).sum() > 1
        row = line.stations["setups"][self.parameters["station"]]
        times = line.setups[row][line.setups[row] > 0] if row != NONE else ()
        self.setup = float(np.mean(times) * line.parameters.quantum) if len(times) else 0.0
        """The mean time of its machine's set-ups."""
        self.can_join = line.segments["crews"][line.segments["open"]].max() > 1 < len(line.stations)
        self.part_value, self.life = line.parameters.value, parameters["life"] * quantum
        self.planted = {job: failures_planted(line, parameters, job) for job in JOBS}
        """The failures that are expected to follow each kind of job because of its faults."""
        self.values: Array | None = None
        if self.jobs and is_hidden:
            self.chain = belief_chain(parameters, quantum, "inspection" in self.jobs)
        elif self.jobs:
            self.chain = visible_chain(parameters, quantum, _oldest_hazard(line, parameters))

    def worths(self, market: Market, seen: Sightings, running: LineBehaviour) -> tuple[Worths, ...]:
        if not self.jobs:
            return ()
        programme, steps = self._programme(market, seen, running)
        solution = solve(programme, self.values, self._lives_a_round(running) > LONG_ROUND)
        self.values = solution.values
        failure, tables = self.failure_price(market, seen, running), []
        for a, job in enumerate(self.jobs):
            after_inspection = "inspection" in self.jobs and job != "inspection"
            worths = solution.worths[steps + after_inspection, a] - self.planted[job] * failure
            tables.append(self._table(job, worths, market, seen))
        return tuple(tables)

    def _lives_a_round(self, running: LineBehaviour) -> float:
        share = (
            1 if self.parameters["calendar"] else self.ring.open_share * running.wear_shares[self.k]
        )
        return self.ring.period * share / self.life

    def _programme(
        self, market: Market, seen: Sightings, running: LineBehaviour
    ) -> tuple[Programme, Array]:
        """With the step that stands for each phase.

        A phase is cut into steps of equal wear. Jobs are offered in each of them while the line is
        open, and else in the first. An inspection gets a step of its own, before that of the rest.
        """
        ring, chain, share = self.ring, self.chain, running.wear_shares[self.k]
        lengths = ring.lengths
        if not ring.period:
            longest = chain.longest_step / share
            lengths = np.clip([ring.slot], longest / 3, longest)
        wear = lengths * share * (ring.is_open | self.parameters["calendar"])
        counts = np.ceil(wear / chain.longest_step - 1e-9).clip(1)
        slots = np.where(ring.is_open, lengths / counts / np.minimum(ring.slot, ring.lengths), 1)
        alike, offer = np.unique([ring.groups, slots.round(3)], axis=1, return_inverse=True)
        offers = [self._offers(seen, int(group), max(1e-3, count)) for group, count in alike.T]
        times = np.array([float(f"{time:.3g}") for time in wear / counts])

        counts = counts.clip(max=MOST_STEPS_A_PHASE).astype(int)
        phase, firsts = np.repeat(np.arange(len(counts)), counts), counts.cumsum() - counts
        has_crew = np.array([bool(one.occasion) for one in ring.phases])
        offered = has_crew[phase] & (ring.is_open[phase] | (np.arange(len(phase)) == firsts[phase]))
        chances, prices = (np.array(own)[offer.ravel()[phase]] for own in zip(*offers, strict=True))
        chances, times = chances * offered[:, None], times[phase]
        standing = firsts + counts // 2 * ring.is_open
        if "inspection" in self.jobs:
            times, chances, prices = (one.repeat(2, axis=0) for one in (times, chances, prices))
            times[::2], prices[::2, 1:], prices[1::2, 0], standing = 0, NEVER, NEVER, 2 * standing

        spans, kinds = np.unique(times, return_inverse=True)
        moves, fails = map(np.array, zip(*map(chain.step, spans), strict=True))
        failure = self.failure_price(market, seen, running)
        prices = prices + failure * np.array([[self.planted[job]] for job in self.jobs])
        costs = fails * failure * (1 + self.planted["repair"])
        costs += spans[:, None] * self.running_costs(market, running)
        jobs = np.array([chain.jobs[job] for job in self.jobs])
        return Programme(moves, costs, jobs, kinds, chances, prices), standing

    def _offers(self, seen: Sightings, group: int, slots: float) -> tuple[Array, Array]:
        """The chance of each band, and [jobs, bands] its prices, at the best of so many slots."""
        chance, prices = 0.0, np.full((len(self.jobs), len(BANDS) - 1), NEVER)
        for a, job in enumerate(self.jobs):
            counts, totals = (one[group, JOBS.index(job), self.k] for one in seen[:2])
            if len(met := np.flatnonzero(counts[:-1])):
                below = np.append(0, 1 - (1 - counts.cumsum()[met] / counts.sum()).clip(0) ** slots)
                below[-1] = chance = 1 - (counts[-1] / counts.sum()) ** max(1, slots)
                paid = np.append(0, (np.diff(below) * totals[met] / counts[met]).cumsum())
                prices[a] = np.diff(np.interp(BANDS * chance, below, paid)) / np.diff(
                    BANDS * chance
                )
        return chance * np.diff(BANDS), prices

    def failure_price(self, market: Market, seen: Sightings, running: LineBehaviour) -> float:
        terms = market.jobs[self.k][JOBS.index("repair")]
        money, time = terms.cost + terms.access_cost, terms.time + terms.access_time
        if not seen.repair_counts[self.k]:
            return money + time * market.line.value * market.line.rate / self.machines
        price = seen.repairs[self.k] / seen.repair_counts[self.k]
        return price + (price - money) * min(3, WAIT_SHARE * running.crew_wait / max(time, 1e-300))

    def running_costs(self, market: Market, running: LineBehaviour) -> Array:
        """[states] of slowdown and scrap, for each unit of time on the wear clock."""
        terms, parameters, squares = market.line, self.parameters, self.chain.squares
        rates = np.array([one.rate for one in market.stations])
        slowed, s = np.tile(rates, (len(squares), 1)), parameters["station"]
        slowed[:, s] *= 1 - (1 - 1 / (1 + parameters["slowdown"] * squares)) / self.machines
        lost = terms.value * (1 - line_rate(slowed) / line_rate(rates))
        if terms.backlog:  # the share of the capacity lost that costs an order, on average
            lost /= 1 + math.exp(terms.slack)
        spoiled = self.part_value * parameters["scrap"] * squares / self.machines
        share = 1 / self.ring.open_share if parameters["calendar"] else running.wear_shares[self.k]
        return (lost + spoiled) * terms.rate * terms.demand / share

    def _table(self, job: str, worths: Array, market: Market, seen: Sightings) -> Worths:
        """`worths` is [phases, states]."""
        chain, occasions = self.chain, self._occasions(job, market, seen)
        usual = occasions.get("due", max(occasions.values(), default=0.0))
        usual = usual or float(abs(worths).max()) or 1.0
        steepening = STEEPENING_WITH_ORDERS if market.line.backlog else STEEPENING
        worths = np.maximum(0, worths + steepening * np.maximum(0, worths - usual))
        worths[[not phase.occasion for phase in self.ring.phases]] = 0
        cheapest = max(0.01 * usual, min(occasions.values(), default=0.0))
        likeness = np.rint(np.arcsinh(np.minimum(worths, 2 * usual) / cheapest) / LIKE)
        _, kept, rows = np.unique(likeness, axis=0, return_index=True, return_inverse=True)
        filled = worths[kept][:, nearest_cells(chain.cells, chain.columns, len(chain.readings))]
        return Worths(
            job=job,
            usual=usual,
            occasions=occasions,
            reads="age"
            if self.parameters["weibull"]
            else "belief"
            if self.parameters["hidden"]
            else "level",
            readings=tuple(float(f"{reading:.5g}") for reading in chain.readings),
            column_step=chain.column_step,
            typical_columns=_typical_columns(chain),
            rows=tuple(" ".join(map("{:.4g}".format, row)) for row in filled.tolist()),
            phase_rows=" ".join(map(str, rows.ravel())),
        )

    def _occasions(self, job: str, market: Market, seen: Sightings) -> dict[str, float]:
        """The job's typical price at each occasion that the pilot met."""
        ring, found, terms = self.ring, {}, market.jobs[self.k][JOBS.index(job)]

        def quantile(occasion: str, share: float) -> Any:
            groups = np.unique(ring.groups[[one.occasion == occasion for one in ring.phases]])
            counts, totals = (one[groups, JOBS.index(job), self.k, :-1].sum(0) for one in seen[:2])
            place = np.searchsorted(counts.cumsum(), share * counts.sum())
            return float(totals[place] / counts[place]) if counts.any() else None

        for occasion in ("in_window", "in_break", "due"):
            found[occasion] = quantile(occasion, 0.6 if occasion == "due" else 0.5)
        if due := found["due"]:
            money, time = terms.cost + terms.access_cost, terms.time + terms.access_time
            lost = max(0.0, due - money)
            if self.has_siblings and (terms.access_cost or terms.access_time):
                found["on_visit"] = terms.cost + lost * terms.time / max(time, 1e-300)
            if self.setup:
                found["in_setup"] = money + lost * max(0.0, 1 - self.setup / max(time, 1e-300))
            if self.can_join and lost > 0.1 * due:
                found["in_stop"] = money
            has_slack = market.line.heeds_buffers or market.line.backlog
            if has_slack and (idle := quantile("due", 0.1)) < 0.9 * due:
                found["when_idle"] = idle
        return {key: float(f"{price:.4g}") for key, price in found.items() if price is not None}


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
    visits = np.bincount(chain.cells, chain.weights, chain.columns * len(chain.readings))
    return tuple(visits.reshape(chain.columns, -1).argmax(axis=0).tolist())
