"""What rules ask about a component: its job, its urgency, and whether a stop is cheap."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import REPAIR
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.routes import station_range_near, steps_between
from assembly_sim.sim.core.decisions.known import (
    NO_PART,
    KnownState,
    fill,
    fill_before,
    job_length,
    known_wear,
    machines_up,
    open_time_to_window,
    spares_free,
    window_left,
)
from assembly_sim.sim.core.decisions.legal import can_start, is_broken, is_mending
from assembly_sim.sim.core.rules.records import (
    BOTTLENECK,
    SOONEST,
    WORN,
    ComponentRule,
    LineRule,
    RuleArrays,
)

BREAK_OVERLAP = 0.5
"""The share of a job, or of a shorter break, that must be left of the break."""


def has_opportunity(line: LineArrays, known: KnownState, c: int, rule: LineRule) -> bool:
    """Return whether the buffers make a stop of component c cheap: empty before, or full after."""
    s = line.components[c].station
    machine = known.machines[line.components[c].machine]
    before = fill_before(line, known, s)
    starved = before == 0 and machine.content == NO_PART
    return starved or before <= rule.empty_before or fill(line, known, s) >= rule.full_after


def can_join(line: LineArrays, known: KnownState, c: int, rules: RuleArrays) -> bool:
    """Return whether a job on component c would mostly fall within a job under way nearby."""
    if known.floor.free_crews == line.segments[known.floor.segment].crews:
        return False
    s = line.components[c].station
    reach = rules.line.group_reach
    length = job_length(line, known, job_for(line, known, c, rules.components[c]))
    first, last = station_range_near(line, s, reach)
    for m in range(line.stations[first].first_machine, line.stations[last].end_machine):
        machine = known.machines[m]
        if machine.job != WAIT and 0 < steps_between(line, s, line.machines[m].station) <= reach:
            nearby_length = line.jobs[machine.job].time.mean + machine.job_access
            time_left = nearby_length - machine.time_in_job
            if time_left >= rules.line.group_overlap * min(length, nearby_length):
                return True
    return False


def is_queue_ahead(line: LineArrays, known: KnownState, rules: RuleArrays) -> bool:
    """Return whether more components are nearly due than there are crews to take them at once."""
    nearly_due = 0
    for c in range(len(known.components)):
        is_near = known.components[c].level >= rules.components[c].queue_level
        nearly_due += is_near and not is_mending(line, known, c)
    return nearly_due > known.floor.free_crews


def urgency(line: LineArrays, known: KnownState, c: int, priority: int) -> float:
    """Return the rank of component c under this priority. Under `oldest` all ranks are 0."""
    if priority == BOTTLENECK:
        station = line.stations[line.components[c].station]
        return station.home_load / station.machines
    if priority == SOONEST:
        life_left = line.components[c].life * (1 - known_wear(line, known, c))
        return 1 / (1 + max(0.0, life_left))
    return known_wear(line, known, c) if priority == WORN else 0.0


def job_for(line: LineArrays, known: KnownState, c: int, rule: ComponentRule) -> int:
    """Return the job that component c gets when it asks: a repair, an overhaul or a service."""
    parameters = line.components[c]
    if is_broken(line, known, c):
        return parameters.repair
    is_overhaul_due = known.components[c].services >= rule.overhaul_after
    wants_overhaul = is_overhaul_due or not line.jobs[parameters.service].offered
    if wants_overhaul and line.jobs[parameters.overhaul].offered:
        return parameters.overhaul
    return parameters.service


def first_repair(line: LineArrays, known: KnownState, priority: int) -> int:
    """Return the most urgent repair that waits for a crew, among equals the oldest; or WAIT."""
    action, highest, oldest = WAIT, -1.0, NEVER
    for c in range(len(known.components)):
        parameters = line.components[c]
        if can_start(line, known, parameters.repair):
            rank = urgency(line, known, c, priority)
            since = known.reached[c][parameters.levels]
            if rank > highest or (rank == highest and since < oldest):
                action, highest, oldest = parameters.repair, rank, since
    return action


def is_allowed(line: LineArrays, known: KnownState, j: int, rule: ComponentRule) -> bool:
    """Return whether job j can start, and leaves the spares that the rule keeps for failures."""
    job = line.jobs[j]
    has_spare = job.kind == REPAIR or spares_free(line, known, job.component) > rule.spares_kept
    return has_spare and can_start(line, known, j)


def can_spare_machine(line: LineArrays, known: KnownState, s: int, rule: LineRule) -> bool:
    """Return whether the rule may stop a machine of station s, given those that are down."""
    up = machines_up(line, known, s)
    if up == line.stations[s].machines or not line.segments[known.floor.segment].open:
        return True
    return not (rule.one_at_a_time or (rule.keep_last_machine and up == 1))


def threshold_now(line: LineArrays, known: KnownState, j: int, rules: RuleArrays) -> float:
    """Return the lowest level or age from which the rule would start job j at this moment.

    The rule has a threshold for each occasion, such as a window, a break or a set-up. Shortly
    before a window, only that for a machine which has just had a job applies.
    """
    c = line.jobs[j].component
    machine = known.machines[line.jobs[j].machine]
    thresholds = rules.components[c]
    segment = line.segments[known.floor.segment]
    length = job_length(line, known, j)
    lowest = thresholds.on_visit if machine.visited else NEVER
    if segment.window:
        fits = window_left(line, known) >= rules.line.window_overlap * length
        return min(lowest, thresholds.due, thresholds.in_window) if fits else thresholds.due
    if open_time_to_window(line, known) < rules.line.wait_within:
        return lowest
    lowest = min(lowest, thresholds.due)
    if not segment.open:
        fits = known.floor.segment_left >= BREAK_OVERLAP * min(length, segment.length)
        return min(lowest, thresholds.in_break) if fits else lowest
    if machine.setup_left:
        lowest = min(lowest, thresholds.in_setup)
    if thresholds.in_stop < lowest and can_join(line, known, c, rules):
        lowest = thresholds.in_stop
    few_orders = known.floor.orders <= rules.line.few_orders
    if thresholds.when_idle < lowest and (
        few_orders or has_opportunity(line, known, c, rules.line)
    ):
        lowest = thresholds.when_idle
    return lowest
