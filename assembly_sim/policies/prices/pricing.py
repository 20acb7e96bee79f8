"""Finding the priced rule of a line: pilots and programmes, in turn."""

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
from assembly_sim.policies.prices.pilot import fly
from assembly_sim.policies.prices.thresholds import as_planner
from assembly_sim.policies.prices.worths import Valuer
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.rules.price_tables import Market, Prices
from assembly_sim.sim.engines.coarse import coarse, has_coarse_form

PILOTS = 3
MOST_LEVELS, MOST_SEGMENTS = 100, 2_000


class Pricer:
    """Finds the prices of a real line. Its pilots run on the coarse line, if there is one."""

    def __init__(self, line: LineArrays) -> None:
        self.line = line
        self.pilot_line = coarse(line)
        self.ring = phase_ring_of(line)
        self.valuers = [Valuer(line, k, self.ring) for k in range(len(component_types(line)))]
        self.running = guessed_running(line)

    def market(self, rule: Rule, beliefs: PricingAssumptions) -> Market:
        return market_of(self.line, rule, self.running, beliefs, not has_coarse_form(self.line))

    def beliefs_of(self, rule: Rule) -> PricingAssumptions:
        """Those under which a rule of this line was priced."""
        if not rule.prices:
            return PricingAssumptions()
        own, full = rule.prices.market, self.market(rule, PricingAssumptions(toll=1))
        toll = sum(one.toll for one in own.spares) / (sum(one.toll for one in full.spares) or 1)
        return PricingAssumptions(own.line.sure_loss, own.line.cushion, toll)

    def covered(self, rule: Rule, beliefs: PricingAssumptions) -> Rule:
        """With the covers that the prices advise."""
        market = self.market(rule, beliefs)
        services, repairs = (best_covers(self.line, rule, market, j) for j in ("service", "repair"))
        return replace(rule, cover_services=services, cover_repairs=repairs)

    def priced(
        self, rule: Rule, beliefs: PricingAssumptions, pilots: int = PILOTS, covers: bool = False
    ) -> Rule:
        """`rule` with prices in place of its thresholds, or with fresh prices; and with `covers`,
        with those that the prices advise.

        The first pilot follows `rule`. The market is settled before the last two, so that the
        worths are those for the very prices that the rule will meet.
        """
        if rule.prices and rule.prices.phases != self.ring.phases:  # as under another calendar
            leanings = {field: getattr(rule, field) for field in ("haste", "thrift", "curiosity")}
            rule = replace(as_planner(rule), **leanings)
        seen, worths = None, rule.prices.worths if rule.prices else ()
        for number in range(pilots):
            if number < max(1, pilots - 1):
                rule = self.covered(rule, beliefs) if covers else rule
                market, seen = self.market(rule, beliefs), None
            prices = Prices(market, self.ring.period, self.ring.phases, worths)
            pilot = replace(rule, prices=prices)
            met, self.running = fly(self.pilot_line, pilot, self.ring, number, beliefs.bid_share)
            seen = seen.plus(met) if seen else met
            worths = tuple(one.worths(market, seen, self.running) for one in self.valuers)
            rule = replace(rule.without_thresholds(), prices=replace(prices, worths=worths))
        return rule


def mendable(line: LineArrays) -> Array:
    """The components that have a service or an overhaul."""
    components, offered = line.components, line.jobs["offered"]
    return components[offered[components["service"]] | offered[components["overhaul"]]]


def unpriceable(line: LineArrays) -> str | None:
    """Why the prices cannot describe this line, if they cannot."""
    mended = mendable(line)
    if (mended["hidden"] & (mended["aging"] != 1)).any():
        return "services age a component whose wear is hidden"
    if (mended["levels"][~mended["weibull"]] > MOST_LEVELS).any():
        return f"a component has over {MOST_LEVELS} levels"
    if len(line.segments) > MOST_SEGMENTS:
        return f"the calendar changes over {MOST_SEGMENTS:,} times before it repeats"
    return None


def guessed_running(line: LineArrays) -> LineBehaviour:
    types, parameters = component_types(line), line.parameters
    open_share = time_share(line.segments, "open")
    shares = busy_shares(line)[first_of_types(line)] / np.where(types["calendar"], 1, open_share)
    rate = 0.8 * parameters.value / (parameters.pace * parameters.quantum * open_share)
    return LineBehaviour(
        rate, 0.0, 0.0, shares, 0.1 * shares / (types["life"] * parameters.quantum)
    )
