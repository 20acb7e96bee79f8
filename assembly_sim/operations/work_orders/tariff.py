"""What each job costs at each minute: its money, the output that it loses, and its spare.

These are the prices of the priced rule, for a line that is up and whose buffers are half full.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from assembly_sim.model.activities import INSPECTION
from assembly_sim.model.equipment import first_of_types
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array, blank, plain_row, to_plain
from assembly_sim.operations.work_orders.timetable import Timetable
from assembly_sim.policies.prices.market import PricingAssumptions, market_of
from assembly_sim.policies.prices.phases import phase_ring_of
from assembly_sim.policies.prices.pilot import run_pilot
from assembly_sim.policies.prices.pricing import guessed_behaviour, why_unpriceable
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.prices.worths import Valuer
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.known import known_when_new
from assembly_sim.sim.core.rules.price import job_terms_of, spare_price, stop_price, take_survey
from assembly_sim.sim.core.rules.price_records import PriceArrays, Survey, price_arrays
from assembly_sim.sim.core.rules.price_tables import Prices
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.simpy_engine import SimPyEngine

STOPS = np.append(0, np.geomspace(1, 2e5, 44))
"""The open minutes of a stop at which its loss is worked out."""
PILOTS = 2


class Tariff:
    """For a line on its weekly pattern. A `minute` is in the line's time unit."""

    def __init__(self, line: LineArrays, rule: Rule, minute: float) -> None:
        self.line, self.minute, self.ring = line, minute, phase_ring_of(line)
        self.is_priceable = not why_unpriceable(line)
        own, rough = rule.prices and rule.prices.market.line, coarse(line)
        beliefs = PricingAssumptions(own.sure_loss, own.cushion) if own else PricingAssumptions()
        self.running = guessed_behaviour(line)
        for number in range(PILOTS):
            self.market = market_of(line, rule, self.running, beliefs, rough is line)
            prices = Prices(self.market, self.ring.period, self.ring.phases, ())
            pilot = replace(as_planner(rule), prices=prices)
            self.seen, self.running = run_pilot(rough, pilot, self.ring, number)
        self._plain = SimPyEngine(line, 1).plain_line
        arrays: Any = price_arrays(line, prices)
        self._prices = PriceArrays(*map(to_plain, arrays))
        self._known = known = plain_row(known_when_new(line, 1), 0)
        for buffer, places in zip(known.buffers, line.buffers["places"], strict=True):
            buffer.parts = places / 2
        known.floor.orders = self.market.line.backlog / (2 + max(0.0, self.market.line.slack))
        self._survey = to_plain(blank(Survey, len(line.stations)))
        take_survey(self._plain, known, self._prices, self._survey)
        self._losses, self.valuer = cache(self._losses_of), cache(self._valuer)

    def _valuer(self, k: int) -> Valuer:
        return Valuer(self.line, k, self.ring)

    def _losses_of(self, j: int) -> Array:
        state = self._plain, self._known, self._prices, self._survey
        return np.array([stop_price(*state, 0.0, j, time) for time in STOPS * self.minute])

    def loss(self, j: int, minutes: Array) -> Array:
        """The profit that is lost while the machine of job j is down for so many open minutes."""
        return np.interp(minutes, STOPS, self._losses(j))

    def wear_clock(self, k: int, table: Timetable) -> Array:
        """The time on a type's wear clock from now until each minute."""
        if self.line.components["calendar"][first_of_types(self.line)[k]]:
            return np.arange(len(table.open_before)) * self.minute
        return table.open_before * (self.running.wear_shares[k] * self.minute)

    def prices(self, j: int, table: Timetable, places: Array, joins: bool = False) -> Array:
        """Of a job that begins at each place. One that `joins` another pays no access."""
        job, terms = self._plain.jobs[j], job_terms_of(self._plain, self._prices, j)
        length = (terms.time + terms.access_time * (not joins)) / self.minute
        money = terms.cost + terms.access_cost * (not joins)
        prices = money * table.factor_during(places, round(length))
        if job.stops:
            short, long = (
                table.open_during(places, round(length * (1 + sign * terms.spread)))
                for sign in (-1, 1)
            )
            prices += self.loss(j, (short + long) / 2 * min(1, length))
        if job.kind != INSPECTION and self._plain.components[job.component].spare != NONE:
            prices += spare_price(self._plain, self._known, self._prices, job.component)
        return prices
