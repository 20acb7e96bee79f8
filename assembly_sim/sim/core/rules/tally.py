"""What a pilot writes down at each decision, in the Python that both engines run."""

import math

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import REPAIR, WAITING, is_down
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.sim.core.decisions.known import KnownState, spares_free
from assembly_sim.sim.core.decisions.legal import is_mending, is_possible
from assembly_sim.sim.core.rules.price import (
    length_of,
    next_delivery,
    phase_now,
    price_of,
    take_survey,
)
from assembly_sim.sim.core.rules.price_records import (
    BINS,
    BINS_TO_DEAREST,
    JobTally,
    LineTally,
    PriceCounts,
)
from assembly_sim.sim.core.rules.records import RuleArrays


def count_time(line: LineArrays, known: KnownState, tally: LineTally) -> None:
    """Book the time since the last decision, in which little can have changed."""
    span, segment = (
        (known.floor.now - tally.now) * tally.is_open,
        line.segments[known.floor.segment],
    )
    tally.time += span
    tally.waited += span * tally.waiting
    tally.without_orders += span * (not tally.has_orders)
    tally.now, tally.is_open, tally.has_orders = (
        known.floor.now,
        segment.open,
        known.floor.orders > 0,
    )
    tally.waiting = -known.floor.free_crews
    for machine in known.machines:
        tally.waiting += machine.activity == WAITING and segment.crews > 0
    tally.waiting = max(0, tally.waiting)


def close_slot(own: JobTally, seen: PriceCounts) -> None:
    if own.best < NEVER:
        place = int(min(BINS - 1.0, BINS_TO_DEAREST * math.sqrt(own.best / own.dearest)))
        seen.counts[place] += 1
        seen.totals[place] += own.best
    elif not own.closed:
        seen.counts[BINS] += 1
    own.best, own.closed = NEVER, False


def write_down(
    line: LineArrays, known: KnownState, rules: RuleArrays, chosen: int, best: float, second: float
) -> None:
    """A job's price counts with what it would have had to bid against the others for a crew.

    `best` is what the `chosen` job gains for each unit of its time, and `second` the next best.
    """
    prices, tally, floor = rules.prices, rules.line_tally[0], known.floor
    count_time(line, known, tally)
    phase = prices.phases[phase_now(known, prices)]
    begun = floor.now - floor.now % phase.period + phase.start
    slot = begun + (floor.now - begun) // phase.slot
    is_new, pending = slot != tally.slot, take_survey(line, known, prices, rules.survey)
    has_crew = floor.free_crews > 0 and line.jobs[chosen].kind != REPAIR
    for j in range(1, len(line.jobs)):
        job, own = line.jobs[j], rules.job_tallies[j]
        if not job.offered:
            continue
        c, wait = job.component, 0.0
        if job.kind == REPAIR:
            if not (is_new and tally.is_open) or is_down(known.machines[job.machine].activity):
                continue
            if spares_free(line, known, c) <= 0:
                wait = next_delivery(line, known, prices, line.components[c].spare)
        else:
            if is_new:
                close_slot(own, rules.price_counts[tally.group][j])
            own.closed |= is_mending(line, known, c)
            if own.closed or not (has_crew and is_possible(line, known, j)):
                continue
        price = price_of(line, known, prices, rules.survey, pending, j, wait)
        if job.kind == REPAIR:
            own.total, own.count = own.total + price, own.count + 1
        else:
            is_own = chosen != WAIT and line.jobs[chosen].component == c
            bid = (second if is_own else best) * length_of(line, known, prices, j)
            own.best = min(own.best, price + tally.bid_share * bid)
    tally.slot, tally.group = slot, phase.group
