"""Finding the priced rule of a line: pilots and dynamic programmes, in turn.

A job's worth depends on the prices that it will be offered later, and those depend on the rule. So
a pilot notes the prices under the rule so far, each type's programme is solved for them, and the
new worths make the rule of the next pilot.
"""

from dataclasses import replace

import numpy as np

from assembly_sim.model.equipment import component_types, first_of_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import busy_shares, time_share
from assembly_sim.policies.prices.market import (
    LineBehaviour,
    PricingAssumptions,
    best_covers,
    market_of,
)
from assembly_sim.policies.prices.phases import phase_ring_of
from assembly_sim.policies.prices.pilot import run_pilot
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.prices.worths import Valuer
from assembly_sim.policies.rules.rule import PRICE_ADJUSTMENTS, Rule
from assembly_sim.sim.core.rules.price_tables import Market, Prices
from assembly_sim.sim.engines.coarse import coarse, has_coarse_form

PILOTS = 3
MOST_LEVELS = 100
"""The most levels of a component that the prices can describe."""
MOST_SEGMENTS = 2_000
"""The most calendar segments that the prices can describe."""


class Pricer:
    """A Pricer finds the prices of a real line. Its pilots run on any coarse form of the line."""

    def __init__(self, line: LineArrays) -> None:
        self.line = line
        self.pilot_line = coarse(line)
        self.ring = phase_ring_of(line)
        self.valuers = [Valuer(line, k, self.ring) for k in range(len(component_types(line)))]
        self.behaviour = guessed_behaviour(line)

    def market(self, rule: Rule, assumptions: PricingAssumptions) -> Market:
        """Return the terms on which jobs are priced, going by how the line last ran."""
        heeds_buffers = not has_coarse_form(self.line)
        return market_of(self.line, rule, self.behaviour, assumptions, heeds_buffers)

    def assumptions_of(self, rule: Rule) -> PricingAssumptions:
        """Return the assumptions under which a rule was priced, or the defaults if it was not.

        A rule does not store its `bid_share`, so that is the default.
        """
        if not rule.prices:
            return PricingAssumptions()
        market = rule.prices.market
        fully_tolled = self.market(rule, PricingAssumptions(toll=1))
        full_tolls = sum(spare.toll for spare in fully_tolled.spares)
        toll = sum(spare.toll for spare in market.spares) / (full_tolls or 1)
        return PricingAssumptions(market.line.sure_loss, market.line.cushion, toll)

    def with_advised_covers(self, rule: Rule, assumptions: PricingAssumptions) -> Rule:
        """Return the rule with the covers that the prices advise."""
        market = self.market(rule, assumptions)
        services = best_covers(self.line, rule, market, "service")
        repairs = best_covers(self.line, rule, market, "repair")
        return replace(rule, cover_services=services, cover_repairs=repairs)

    def priced(
        self,
        rule: Rule,
        assumptions: PricingAssumptions,
        pilots: int = PILOTS,
        covers: bool = False,
    ) -> Rule:
        """Return the rule with fresh prices, in place of its thresholds or its old prices.

        The prices come from `pilots` short runs, which also update `behaviour`. The first follows
        `rule`. The terms of pricing are settled before the last two, so that the worths are those
        for the very prices that the rule will meet. With `covers` the rule also gets the covers
        that the prices advise.
        """
        if rule.prices and rule.prices.phases != self.ring.phases:  # as under another calendar
            adjustments = {field: getattr(rule, field) for field in PRICE_ADJUSTMENTS}
            rule = replace(as_planner(rule), **adjustments)
        worths = rule.prices.worths if rule.prices else ()
        sightings = None
        for number in range(pilots):
            if number < max(1, pilots - 1):
                if covers:
                    rule = self.with_advised_covers(rule, assumptions)
                market = self.market(rule, assumptions)
                sightings = None  # those of another market no longer hold
            prices = Prices(market, self.ring.period, self.ring.phases, worths)
            pilot_rule = replace(rule, prices=prices)
            latest, self.behaviour = run_pilot(
                self.pilot_line, pilot_rule, self.ring, number, assumptions.bid_share
            )
            sightings = sightings.plus(latest) if sightings else latest
            worths = tuple(
                valuer.worths(market, sightings, self.behaviour) for valuer in self.valuers
            )
            rule = replace(rule.without_thresholds(), prices=replace(prices, worths=worths))
        return rule


def mendable_components(line: LineArrays) -> Array:
    """Return the components that have a service or an overhaul."""
    components, offered = line.components, line.jobs["offered"]
    return components[offered[components["service"]] | offered[components["overhaul"]]]


def why_unpriceable(line: LineArrays) -> str | None:
    """Return the reason why the prices cannot describe this line, or None if they can."""
    mended = mendable_components(line)
    if (mended["hidden"] & (mended["aging"] != 1)).any():
        return "services age a component whose wear is hidden"
    if (mended["levels"][~mended["weibull"]] > MOST_LEVELS).any():
        return f"a component has over {MOST_LEVELS} levels"
    if len(line.segments) > MOST_SEGMENTS:
        return f"the calendar changes over {MOST_SEGMENTS:,} times before it repeats"
    return None


def guessed_behaviour(line: LineArrays) -> LineBehaviour:
    """Return a first guess at how the line runs, for use before any pilot has measured it."""
    types = component_types(line)
    parameters = line.parameters
    open_share = time_share(line.segments, "open")
    shares = busy_shares(line)[first_of_types(line)] / np.where(types["calendar"], 1, open_share)
    return LineBehaviour(
        profit_rate=0.8 * parameters.value / (parameters.pace * parameters.quantum * open_share),
        slack=0.0,
        crew_wait=0.0,
        wear_shares=shares,
        failure_rates=0.1 * shares / (types["life"] * parameters.quantum),
    )
