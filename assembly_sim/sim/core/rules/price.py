"""What a job would cost now, and what it is worth, in the Python that both engines run.

Times are in the line's time unit here, and parts are real ones.
"""

import math

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, NO_SPARE, REPAIR, has_failed, is_down
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.records import Rows
from assembly_sim.model.routes import listed_near, meeting, on_one_branch, steps_between
from assembly_sim.sim.core.decisions.known import KnownState, spares_free
from assembly_sim.sim.core.rules.price_records import PriceArrays, Survey, TableParameters
from assembly_sim.sim.core.rules.price_tables import JobTerms, LineTerms

MOST_SEGMENTS = 40
"""A job that lasts longer is taken to lose all the rest of its time."""
COVER_REACH = 2
"""A cover is of no use while a station this near is down."""
STOCK_POINTS = 4
"""The moments of a lead time at which a shortage is looked for."""
AMPLE_STOCK = 12


def terms_of(line: LineArrays, prices: PriceArrays, j: int) -> JobTerms:
    return prices.jobs[line.components[line.jobs[j].component].type][
        (j - 1) // len(line.components)
    ]


def open_time_taken(line: LineArrays, known: KnownState, time: float) -> float:
    """The open time that passes from now until crews have worked for so long."""
    segment, left, taken = known.floor.segment, known.floor.segment_left, 0.0
    work = time / line.parameters.quantum
    for _ in range(MOST_SEGMENTS):
        parameters = line.segments[segment]
        span = min(left, work) if parameters.crews else left
        taken += span if parameters.open else 0.0
        work -= span if parameters.crews else 0.0
        if work <= 0:
            break
        segment = (segment + 1) % len(line.segments)
        left = line.segments[segment].length
    return (taken + work) * line.parameters.quantum


def next_delivery(line: LineArrays, known: KnownState, prices: PriceArrays, k: int) -> float:
    """About how long it is until the first of spare k arrives."""
    first, lead_time = known.floor.now, prices.spares[k].lead_time
    for place in range(line.spares[k].first_order, line.spares[k].end_order):
        first = min(first, known.ordered[place])
    return max(0.1 * lead_time, lead_time - (known.floor.now - first) * line.parameters.quantum)


def time_down(line: LineArrays, known: KnownState, prices: PriceArrays, m: int) -> float:
    """The time for which a machine that is down is expected to stay so."""
    machine = known.machines[m]
    if machine.job != WAIT:
        terms = terms_of(line, prices, machine.job)
        length = terms.time + (terms.access_time if machine.job_access else 0.0)
        return max(
            0.5 * terms.spread * length, length - machine.time_in_job * line.parameters.quantum
        )
    for c in range(line.machines[m].first_component, line.machines[m].end_component):
        parameters = line.components[c]
        if known.components[c].level == parameters.levels:
            lacks = machine.activity == NO_SPARE
            wait = next_delivery(line, known, prices, parameters.spare) if lacks else 0.0
            return wait + terms_of(line, prices, parameters.repair).time
    return 0.0


def cushion(line: LineArrays, survey: Rows[Survey], s: int, b: int) -> float:
    """The parts that bottleneck b can make after station s has stopped.

    The station where their ways meet works off the parts that s has sent it, and then b fills the
    holes on its own way there.
    """
    met = survey[meeting(line, s, b)]
    return survey[s].parts - met.parts + survey[b].holes - met.holes


def beyond(terms: LineTerms, parts: float, spare: float) -> float:
    """Of the parts that a stop does not make, those that a cushion of `spare` cannot make up."""
    return terms.sure_loss * parts + (1 - terms.sure_loss) * max(0.0, parts - terms.cushion * spare)


def take_survey(
    line: LineArrays, known: KnownState, prices: PriceArrays, survey: Rows[Survey]
) -> float:
    """Fill `survey`, and return the parts that the stops under way are yet to lose."""
    terms, pending = prices.line[0], 0.0
    for s in range(len(known.stations) - 1, -1, -1):
        own, places, after = survey[s], prices.stations[s].places, line.stations[s].next
        own.parts, own.holes, own.up, own.back = 0.0, 0.0, 0, NEVER
        own.stop, own.stop_share, own.stop_time, own.stop_cushion = NONE, 0.0, 0.0, 0.0
        held = (known.buffers[s].parts + known.stations[s].finished) * line.parameters.lot
        holes = max(0, places + line.stations[s].machines - held)
        if after != NONE:
            own.parts = survey[after].parts + (held if terms.heeds_buffers else places)
            own.holes = survey[after].holes + (holes if terms.heeds_buffers else places)
    for s in range(len(known.stations)):
        own, station, parameters, failed = survey[s], prices.stations[s], line.stations[s], False
        for m in range(parameters.first_machine, parameters.end_machine):
            if is_down(known.machines[m].activity):
                own.back = min(own.back, time_down(line, known, prices, m))
                failed |= has_failed(known.machines[m].activity)
            else:
                own.up += 1
        if own.up < parameters.machines:
            own.back = open_time_taken(line, known, own.back)
            covered = station.repair_cover_rate if failed else station.service_cover_rate
            left = station.rate * own.up / parameters.machines if own.up else covered
            pending = max(pending, (terms.rate - left) * own.back)
            if line.segments[known.floor.segment].open:
                note_stop(line, prices, survey, s, left)
    return pending


def note_stop(
    line: LineArrays, prices: PriceArrays, survey: Rows[Survey], s: int, left: float
) -> None:
    """Tell each possible bottleneck that station s makes only `left` parts a time unit."""
    terms = prices.line[0]
    for b in range(len(prices.stations)):
        other, share = survey[b], max(0.0, 1 - left / prices.stations[b].rate)
        held = beyond(terms, other.stop_share * other.stop_time * terms.rate, other.stop_cushion)
        spare = cushion(line, survey, s, b)
        if beyond(terms, share * survey[s].back * terms.rate, spare) > held:
            other.stop, other.stop_share, other.stop_time = s, share, survey[s].back
            other.stop_cushion = spare


def parts_lost(
    line: LineArrays, prices: PriceArrays, survey: Rows[Survey], s: int, time: float, covered: float
) -> float:
    """By stopping one more machine at station s, beyond what the stops under way lose."""
    terms, machines, up = prices.line[0], line.stations[s].machines, survey[s].up
    each, together = prices.stations[s].rate / machines, min(time, survey[s].back)
    together = 0.0 if up == machines else together
    after = each * (up - 1) if up > 1 else covered
    alone = each * (machines - 1) if machines > 1 else covered
    total = 0.0
    for b in range(len(prices.stations)):
        weight, need, other = prices.stations[b].weight, prices.stations[b].rate, survey[b]
        if weight:
            short = (max(0.0, need - after) - max(0.0, need - each * up)) * together
            share = (short + max(0.0, need - alone) * (time - together)) / (need * time)
            lost = beyond(terms, share * time * terms.rate, cushion(line, survey, s, b))
            if other.stop != s:
                both = min(share, other.stop_share) * min(time, other.stop_time)
                lost -= beyond(terms, both * terms.rate, other.stop_cushion)
            total += weight * max(0.0, lost)
    return total


def orders_lost(terms: LineTerms, waiting: float) -> float:
    """The orders that will be lost because so many wait, if their number wanders at random."""
    filled = min(1.0, waiting / terms.backlog)
    within = (math.expm1(terms.slack * filled) / terms.slack - filled) / math.expm1(terms.slack)
    return terms.backlog * within + max(0.0, waiting - terms.backlog)


def stop_price(
    line: LineArrays,
    known: KnownState,
    prices: PriceArrays,
    survey: Rows[Survey],
    pending: float,
    j: int,
    time: float,
) -> float:
    """The profit that is lost if the machine of job j stops now, for so much open time."""
    if time <= 0:
        return 0.0
    terms, s = prices.line[0], line.machines[line.jobs[j].machine].station
    station, repairs = prices.stations[s], line.jobs[j].kind == REPAIR
    covered = station.repair_cover_rate if repairs else station.service_cover_rate
    moves = station.repair_cover_cost if repairs else station.service_cover_cost
    first, last = listed_near(line, s, COVER_REACH)
    for near in range(first, last + 1):
        if not survey[near].up and on_one_branch(line, s, near):
            covered *= steps_between(line, s, near) > COVER_REACH
    parts = parts_lost(line, prices, survey, s, time, covered)
    if terms.backlog:
        waiting = known.floor.orders * line.parameters.lot + pending * terms.demand
        parts = orders_lost(terms, waiting + parts * terms.demand) - orders_lost(terms, waiting)
    return terms.value * parts + (moves if survey[s].up == 1 else 0.0)


def spare_price(line: LineArrays, known: KnownState, prices: PriceArrays, c: int) -> float:
    """What taking a spare now adds to the waits of other failures, until it is replaced."""
    k = line.components[c].spare
    terms, free, short = prices.spares[k], spares_free(line, known, c), 0.0
    for point in range(STOCK_POINTS if free < AMPLE_STOCK else 0):
        ahead, stock = terms.lead_time * (point + 0.5) / STOCK_POINTS, free
        for place in range(line.spares[k].first_order, line.spares[k].end_order):
            age = (known.floor.now - known.ordered[place]) * line.parameters.quantum
            stock += age + ahead >= terms.lead_time
        mean = terms.failure_rate * ahead
        chance, fewer = math.exp(-mean), 0.0
        for count in range(int(stock)):
            fewer += chance
            chance *= mean / (count + 1)
        short += (1 - fewer) / STOCK_POINTS
    return terms.toll + short * terms.lead_time * terms.loss_rate


def money_of(line: LineArrays, known: KnownState, prices: PriceArrays, j: int) -> float:
    """What job j would be charged now, access included."""
    job, terms = line.jobs[j], terms_of(line, prices, j)
    cost = terms.cost + (0.0 if known.machines[job.machine].visited else terms.access_cost)
    return cost * (1.0 if job.kind == REPAIR else line.segments[known.floor.segment].cost_factor)


def length_of(line: LineArrays, known: KnownState, prices: PriceArrays, j: int) -> float:
    terms = terms_of(line, prices, j)
    return terms.time + (0.0 if known.machines[line.jobs[j].machine].visited else terms.access_time)


def price_of(
    line: LineArrays,
    known: KnownState,
    prices: PriceArrays,
    survey: Rows[Survey],
    pending: float,
    j: int,
    wait: float,
) -> float:
    """Of job j, if its machine stops now and the job begins after a `wait`."""
    job, price = line.jobs[j], money_of(line, known, prices, j)
    if job.stops:
        length, spread = length_of(line, known, prices, j), terms_of(line, prices, j).spread
        short = open_time_taken(line, known, wait + length * (1 - spread))
        long = open_time_taken(line, known, wait + length * (1 + spread))
        idle = known.machines[job.machine].setup_left * line.parameters.quantum  # it is lost anyway
        time = (max(0.0, short - idle) + max(0.0, long - idle)) / 2
        price += stop_price(line, known, prices, survey, pending, j, time)
    if job.kind != INSPECTION and line.components[job.component].spare != NONE:
        price += spare_price(line, known, prices, job.component)
    return price


def phase_now(known: KnownState, prices: PriceArrays) -> int:
    time, low, high = known.floor.now % prices.phases[0].period, 0, len(prices.phases)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if prices.phases[middle].start <= time else (low, middle)
    return low


def look_up(
    prices: PriceArrays, table: TableParameters, phase: int, reading: float, across: float
) -> float:
    """A worth, from the column that is nearest to `across`."""
    numbers, low, high = prices.numbers, table.first_reading, table.first_reading + table.readings
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if numbers[middle] <= reading else (low, middle)
    column = int(min(table.columns - 1.0, across / table.column_step + 0.5))
    at = prices.rows[table.first_phase + phase] + column * table.readings
    at += low - table.first_reading
    if high == table.first_reading + table.readings:
        return numbers[at]
    share = (reading - numbers[low]) / (numbers[high] - numbers[low])
    return numbers[at] + share * (numbers[at + 1] - numbers[at])
