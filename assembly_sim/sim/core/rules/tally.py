"""What a pilot run notes at each decision, in the Python that both engines run.

Time is cut into slots. A planned job's lowest price in each slot goes into a histogram, and a
repair's price is sampled at the first decision of each slot in which the line is open.
"""

import math

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import REPAIR, WAITING, is_down
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.sim.core.decisions.known import KnownState, spares_free
from assembly_sim.sim.core.decisions.legal import is_mending, is_possible
from assembly_sim.sim.core.rules.price import (
    length_of,
    phase_now,
    price_of,
    take_survey,
    time_to_delivery,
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
    """Book the open time since the last decision, as if nothing had changed since then.

    Then note the present state in `tally`, for the next call.
    """
    floor = known.floor
    segment = line.segments[floor.segment]
    if tally.is_open:
        span = floor.now - tally.now
        tally.time += span
        tally.waited += span * tally.waiting
        if not tally.has_orders:
            tally.without_orders += span
    tally.now = floor.now
    tally.is_open = segment.open
    tally.has_orders = floor.orders > 0
    waiting = 0
    for machine in known.machines:
        waiting += machine.activity == WAITING and segment.crews > 0
    tally.waiting = max(0, waiting - floor.free_crews)


def close_slot(job_tally: JobTally, histogram: PriceCounts) -> None:
    """Count a job's lowest price in the stretch of time just ended, and reset its tally."""
    if job_tally.best < NEVER:
        scaled = BINS_TO_DEAREST * math.sqrt(job_tally.best / job_tally.dearest)
        price_bin = int(min(BINS - 1.0, scaled))
        histogram.counts[price_bin] += 1
        histogram.totals[price_bin] += job_tally.best
    elif not job_tally.closed:
        histogram.counts[BINS] += 1
    job_tally.best = NEVER
    job_tally.closed = False


def tally_prices(
    line: LineArrays,
    known: KnownState,
    rules: RuleArrays,
    chosen: int,
    best_bid: float,
    second_bid: float,
) -> None:
    """Note each job's price at this decision, in the tallies of a run that measures prices.

    A planned job's price includes a share of what it would have had to bid for the crew. `best_bid`
    is what the `chosen` job gains for each unit of its time, and `second_bid` is the next best.
    """
    prices, tally, floor = rules.prices, rules.line_tally[0], known.floor
    count_time(line, known, tally)
    phase = prices.phases[phase_now(known, prices)]
    phase_start = floor.now - floor.now % phase.period + phase.start
    slot = phase_start + (floor.now - phase_start) // phase.slot  # a label, and not a time
    is_new_slot = slot != tally.slot
    pending_loss = take_survey(line, known, prices, rules.survey)
    has_crew = floor.free_crews > 0 and line.jobs[chosen].kind != REPAIR
    for j in range(1, len(line.jobs)):
        job, job_tally = line.jobs[j], rules.job_tallies[j]
        if not job.offered:
            continue
        c = job.component
        wait = 0.0
        if job.kind == REPAIR:
            if not (is_new_slot and tally.is_open) or is_down(known.machines[job.machine].activity):
                continue
            if spares_free(line, known, c) <= 0:
                wait = time_to_delivery(line, known, prices, line.components[c].spare)
        else:
            if is_new_slot:
                close_slot(job_tally, rules.price_counts[tally.group][j])
            job_tally.closed |= is_mending(line, known, c)
            if job_tally.closed or not (has_crew and is_possible(line, known, j)):
                continue
        price = price_of(line, known, prices, rules.survey, pending_loss, j, wait)
        if job.kind == REPAIR:
            job_tally.total += price
            job_tally.count += 1
        else:
            is_chosen = chosen != WAIT and line.jobs[chosen].component == c
            bid = (second_bid if is_chosen else best_bid) * length_of(line, known, prices, j)
            job_tally.best = min(job_tally.best, price + tally.bid_share * bid)
    tally.slot, tally.group = slot, phase.group
