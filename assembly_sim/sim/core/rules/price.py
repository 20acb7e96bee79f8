"""What a job would cost now, and what it is worth, in the Python that both engines run.

A price is the job's money, the output that its stop loses, and the cost of taking a spare. The loss
is worked out for each station that could be the bottleneck, less what the buffers make up and what
other stops lose anyway, and is then averaged; see docs/evaluate.md. Times are in the line's time
unit here, and parts are real ones.
"""

import math

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, NO_SPARE, REPAIR, has_failed, is_down
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Rows
from assembly_sim.model.routes import (
    first_common_station,
    on_one_branch,
    station_range_near,
    steps_between,
)
from assembly_sim.sim.core.decisions.known import KnownState, spares_free
from assembly_sim.sim.core.rules.price_records import PriceArrays, Survey, TableParameters
from assembly_sim.sim.core.rules.price_tables import JobTerms, LineTerms

MOST_SEGMENTS = 40
"""The calendar segments through which a job is followed. Any time beyond them counts as open."""
COVER_REACH = 2
"""The distance, in stations, within which a station that is down makes a cover useless."""
STOCK_POINTS = 4
"""The number of moments in a lead time at which a shortage of spares is looked for."""
AMPLE_STOCK = 12
"""The number of free spares from which no shortage is looked for."""


def job_terms_of(line: LineArrays, prices: PriceArrays, j: int) -> JobTerms:
    """Return the cost and the time that the priced rule assumes for job j."""
    k = line.components[line.jobs[j].component].type
    block = (j - 1) // len(line.components)
    return prices.jobs[k][block]


def open_time_taken(line: LineArrays, known: KnownState, crew_time: float) -> float:
    """Return the open time that passes from now until crews have worked for `crew_time`."""
    place, segment_left = known.floor.segment, known.floor.segment_left
    work_left = crew_time / line.parameters.quantum
    open_time = 0.0
    for _ in range(MOST_SEGMENTS):
        segment = line.segments[place]
        span = min(segment_left, work_left) if segment.crews else segment_left
        open_time += span if segment.open else 0.0
        work_left -= span if segment.crews else 0.0
        if work_left <= 0:
            break
        place = (place + 1) % len(line.segments)
        segment_left = line.segments[place].length
    return (open_time + work_left) * line.parameters.quantum


def time_to_delivery(line: LineArrays, known: KnownState, prices: PriceArrays, spare: int) -> float:
    """Return about how long it is until the oldest order for a spare, or a new one, arrives."""
    first_ordered = known.floor.now
    for place in range(line.spares[spare].first_order, line.spares[spare].end_order):
        first_ordered = min(first_ordered, known.ordered[place])
    lead_time = prices.spares[spare].lead_time
    waited = (known.floor.now - first_ordered) * line.parameters.quantum
    return max(0.1 * lead_time, lead_time - waited)  # an overdue order still takes a while


def downtime_left(line: LineArrays, known: KnownState, prices: PriceArrays, m: int) -> float:
    """Return the time for which machine m, which is down, is expected to stay so."""
    machine = known.machines[m]
    if machine.job != WAIT:
        terms = job_terms_of(line, prices, machine.job)
        length = terms.time + (terms.access_time if machine.job_access else 0.0)
        time_done = machine.time_in_job * line.parameters.quantum
        return max(0.5 * terms.spread * length, length - time_done)
    for c in range(line.machines[m].first_component, line.machines[m].end_component):
        parameters = line.components[c]
        if known.components[c].level == parameters.levels:
            lacks_spare = machine.activity == NO_SPARE
            wait = time_to_delivery(line, known, prices, parameters.spare) if lacks_spare else 0.0
            return wait + job_terms_of(line, prices, parameters.repair).time
    return 0.0


def cushion_between(line: LineArrays, survey: Rows[Survey], s: int, bottleneck: int) -> float:
    """Return the parts that the bottleneck can make after station s has stopped.

    The station where their ways meet works off the parts that s has sent it, and then the
    bottleneck fills the free places on its own way there.
    """
    junction = survey[first_common_station(line, s, bottleneck)]
    return survey[s].parts - junction.parts + survey[bottleneck].holes - junction.holes


def net_loss(terms: LineTerms, parts: float, cushion: float) -> float:
    """Return how many of the `parts` that a stop misses are lost despite the buffers' `cushion`."""
    uncushioned = max(0.0, parts - terms.cushion * cushion)
    return terms.sure_loss * parts + (1 - terms.sure_loss) * uncushioned


def take_survey(
    line: LineArrays, known: KnownState, prices: PriceArrays, survey: Rows[Survey]
) -> float:
    """Note each station's buffers and stops in `survey`, and return the parts that stops will lose.

    That pending loss is the largest of any one stop under way.
    """
    terms = prices.line[0]
    for s in range(len(known.stations) - 1, -1, -1):  # each adds to the sums of its next station
        entry = survey[s]
        entry.parts = entry.holes = 0.0
        entry.up, entry.back = 0, NEVER
        entry.stop = NONE
        entry.stop_share = entry.stop_time = entry.stop_cushion = 0.0
        places = prices.stations[s].places
        held = (known.buffers[s].parts + known.stations[s].finished) * line.parameters.lot
        holes = max(0, places + line.stations[s].machines - held)
        after = line.stations[s].next
        if after != NONE:
            entry.parts = survey[after].parts + (held if terms.heeds_buffers else places)
            entry.holes = survey[after].holes + (holes if terms.heeds_buffers else places)
    pending_loss = 0.0
    for s in range(len(known.stations)):
        entry, station, parameters = survey[s], prices.stations[s], line.stations[s]
        failed = False
        for m in range(parameters.first_machine, parameters.end_machine):
            if is_down(known.machines[m].activity):
                entry.back = min(entry.back, downtime_left(line, known, prices, m))
                failed |= has_failed(known.machines[m].activity)
            else:
                entry.up += 1
        if entry.up < parameters.machines:
            entry.back = open_time_taken(line, known, entry.back)
            cover_rate = station.repair_cover_rate if failed else station.service_cover_rate
            rate_left = station.rate * entry.up / parameters.machines if entry.up else cover_rate
            pending_loss = max(pending_loss, (terms.rate - rate_left) * entry.back)
            if line.segments[known.floor.segment].open:
                note_stop(line, prices, survey, s, rate_left)
    return pending_loss


def note_stop(
    line: LineArrays, prices: PriceArrays, survey: Rows[Survey], s: int, rate_left: float
) -> None:
    """Note the stop at station s in the survey of each bottleneck for which it is the worst stop.

    `rate_left` is the parts that the station still makes in a unit of time.
    """
    terms = prices.line[0]
    for bottleneck in range(len(prices.stations)):
        entry = survey[bottleneck]
        worst = net_loss(terms, entry.stop_share * entry.stop_time * terms.rate, entry.stop_cushion)
        share = max(0.0, 1 - rate_left / prices.stations[bottleneck].rate)
        cushion = cushion_between(line, survey, s, bottleneck)
        if net_loss(terms, share * survey[s].back * terms.rate, cushion) > worst:
            entry.stop, entry.stop_share, entry.stop_time = s, share, survey[s].back
            entry.stop_cushion = cushion


def parts_lost(
    line: LineArrays,
    prices: PriceArrays,
    survey: Rows[Survey],
    s: int,
    time: float,
    cover_rate: float,
) -> float:
    """Return the parts lost by stopping one more machine of station s for so much open time.

    What the stops under way lose anyway is left out. With no machine up, it makes `cover_rate`.
    """
    terms = prices.line[0]
    machines, up = line.stations[s].machines, survey[s].up
    machine_rate = prices.stations[s].rate / machines
    # The stop first overlaps that of any machine which is down there already, and then is alone.
    overlap = 0.0 if up == machines else min(time, survey[s].back)
    rate_in_overlap = machine_rate * (up - 1) if up > 1 else cover_rate
    rate_alone = machine_rate * (machines - 1) if machines > 1 else cover_rate
    total = 0.0
    for bottleneck in range(len(prices.stations)):
        weight, need = prices.stations[bottleneck].weight, prices.stations[bottleneck].rate
        if weight:
            added_lack = max(0.0, need - rate_in_overlap) - max(0.0, need - machine_rate * up)
            lack_alone = max(0.0, need - rate_alone)
            share = (added_lack * overlap + lack_alone * (time - overlap)) / (need * time)
            cushion = cushion_between(line, survey, s, bottleneck)
            lost = net_loss(terms, share * time * terms.rate, cushion)
            entry = survey[bottleneck]
            if entry.stop != s:
                lost_anyway = min(share, entry.stop_share) * min(time, entry.stop_time)
                lost -= net_loss(terms, lost_anyway * terms.rate, entry.stop_cushion)
            total += weight * max(0.0, lost)
    return total


def orders_lost(terms: LineTerms, waiting: float) -> float:
    """Return the orders that will be lost because so many wait, if the queue is a random walk."""
    filled = min(1.0, waiting / terms.backlog)
    share = (math.expm1(terms.slack * filled) / terms.slack - filled) / math.expm1(terms.slack)
    return terms.backlog * share + max(0.0, waiting - terms.backlog)


def stop_price(
    line: LineArrays,
    known: KnownState,
    prices: PriceArrays,
    survey: Rows[Survey],
    pending_loss: float,
    j: int,
    time: float,
) -> float:
    """Return the profit that is lost if the machine of job j stops now, for so much open time.

    It includes the moves of any cover. `pending_loss` is the result of `take_survey`.
    """
    if time <= 0:
        return 0.0
    terms = prices.line[0]
    s = line.machines[line.jobs[j].machine].station
    station = prices.stations[s]
    is_repair = line.jobs[j].kind == REPAIR
    cover_rate = station.repair_cover_rate if is_repair else station.service_cover_rate
    cover_cost = station.repair_cover_cost if is_repair else station.service_cover_cost
    first, last = station_range_near(line, s, COVER_REACH)
    for near in range(first, last + 1):
        is_branch_down = not survey[near].up and on_one_branch(line, s, near)
        if is_branch_down and steps_between(line, s, near) <= COVER_REACH:
            cover_rate = 0.0
    parts = parts_lost(line, prices, survey, s, time, cover_rate)
    if terms.backlog:
        waiting = known.floor.orders * line.parameters.lot + pending_loss * terms.demand
        parts = orders_lost(terms, waiting + parts * terms.demand) - orders_lost(terms, waiting)
    return terms.value * parts + (cover_cost if survey[s].up == 1 else 0.0)


def spare_price(line: LineArrays, known: KnownState, prices: PriceArrays, c: int) -> float:
    """Return the cost of taking component c's spare now: a set charge, and other failures' waits.

    Until the spare is replaced, those failures are taken to come as a Poisson process.
    """
    spare = line.components[c].spare
    terms = prices.spares[spare]
    free = spares_free(line, known, c)
    shortage_chance = 0.0
    for point in range(STOCK_POINTS if free < AMPLE_STOCK else 0):
        ahead = terms.lead_time * (point + 0.5) / STOCK_POINTS
        stock = free
        for place in range(line.spares[spare].first_order, line.spares[spare].end_order):
            age = (known.floor.now - known.ordered[place]) * line.parameters.quantum
            stock += age + ahead >= terms.lead_time
        mean_failures = terms.failure_rate * ahead
        chance = math.exp(-mean_failures)
        chance_of_fewer = 0.0
        for count in range(int(stock)):
            chance_of_fewer += chance
            chance *= mean_failures / (count + 1)
        shortage_chance += (1 - chance_of_fewer) / STOCK_POINTS
    return terms.toll + shortage_chance * terms.lead_time * terms.loss_rate


def money_of(line: LineArrays, known: KnownState, prices: PriceArrays, j: int) -> float:
    """Return what job j would be charged now, access included."""
    job, terms = line.jobs[j], job_terms_of(line, prices, j)
    cost = terms.cost + (0.0 if known.machines[job.machine].visited else terms.access_cost)
    return cost * (1.0 if job.kind == REPAIR else line.segments[known.floor.segment].cost_factor)


def length_of(line: LineArrays, known: KnownState, prices: PriceArrays, j: int) -> float:
    """Return the mean time that job j would take if it began now, access included."""
    terms = job_terms_of(line, prices, j)
    return terms.time + (0.0 if known.machines[line.jobs[j].machine].visited else terms.access_time)


def price_of(
    line: LineArrays,
    known: KnownState,
    prices: PriceArrays,
    survey: Rows[Survey],
    pending_loss: float,
    j: int,
    wait: float,
) -> float:
    """Return the price of job j, if its machine stops now and the job begins after a `wait`.

    `survey` and `pending_loss` come from `take_survey`.
    """
    job = line.jobs[j]
    price = money_of(line, known, prices, j)
    if job.stops:
        # A short and a long case are averaged, since only one of them may overrun a window.
        length, spread = length_of(line, known, prices, j), job_terms_of(line, prices, j).spread
        short = open_time_taken(line, known, wait + length * (1 - spread))
        long = open_time_taken(line, known, wait + length * (1 + spread))
        idle = known.machines[job.machine].setup_left * line.parameters.quantum  # it is lost anyway
        time = (max(0.0, short - idle) + max(0.0, long - idle)) / 2
        price += stop_price(line, known, prices, survey, pending_loss, j, time)
    if job.kind != INSPECTION and line.components[job.component].spare != NONE:
        price += spare_price(line, known, prices, job.component)
    return price


def phase_now(known: KnownState, prices: PriceArrays) -> int:
    """Return the number of the calendar's phase in which the line is now."""
    time = known.floor.now % prices.phases[0].period
    low, high = 0, len(prices.phases)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if prices.phases[middle].start <= time else (low, middle)
    return low


def look_up_worth(
    prices: PriceArrays, table: TableParameters, phase: int, reading: float, column_value: float
) -> float:
    """Return a table's worth in the column nearest to `column_value`, interpolated at `reading`."""
    numbers = prices.numbers
    end_reading = table.first_reading + table.readings
    low, high = table.first_reading, end_reading
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if numbers[middle] <= reading else (low, middle)
    column = int(min(table.columns - 1.0, column_value / table.column_step + 0.5))
    at = prices.rows[table.first_phase + phase] + column * table.readings
    at += low - table.first_reading
    if high == end_reading:
        return numbers[at]
    share = (reading - numbers[low]) / (numbers[high] - numbers[low])
    return numbers[at] + share * (numbers[at + 1] - numbers[at])
