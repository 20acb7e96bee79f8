"""What rules ask about a component: its job, its urgency, and whether a stop is cheap."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import REPAIR
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.routes import listed_near, steps_between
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
    s, machine = line.components[c].station, known.machines[line.components[c].machine]
    before = fill_before(line, known, s)
    starved = before == 0 and machine.content == NO_PART
    return starved or before <= rule.empty_before or fill(line, known, s) >= rule.full_after


def can_join(line: LineArrays, known: KnownState, c: int, rules: RuleArrays) -> bool:
    """Whether a job on this component would mostly fall within one that is under way nearby."""
    if known.floor.free_crews == line.segments[known.floor.segment].crews:
        return False
    s, reach = line.components[c].station, rules.line.group_reach
    own = job_length(line, known, job_for(line, known, c, rules.components[c]))
    first, last = listed_near(line, s, reach)
    for m in range(line.stations[first].first_machine, line.stations[last].end_machine):
        machine = known.machines[m]
        if machine.job != WAIT and 0 < steps_between(line, s, line.machines[m].station) <= reach:
            other = line.jobs[machine.job].time.mean + machine.job_access
            if other - machine.time_in_job >= rules.line.group_overlap * min(own, other):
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
    if priority == BOTTLENECK:
        station = line.stations[line.components[c].station]
        return station.home_load / station.machines
    if priority == SOONEST:
        life_left = line.components[c].life * (1 - known_wear(line, known, c))
        return 1 / (1 + max(0.0, life_left))
    return known_wear(line, known, c) if priority == WORN else 0.0


def job_for(line: LineArrays, known: KnownState, c: int, rule: ComponentRule) -> int:
    """The job that a component gets when it asks."""
    parameters = line.components[c]
    if is_broken(line, known, c):
        return parameters.repair
    overdue = known.components[c].services >= rule.overhaul_after
    instead = overdue or not line.jobs[parameters.service].offered
    return (
        parameters.overhaul
        if instead and line.jobs[parameters.overhaul].offered
        else parameters.service
    )


def first_repair(line: LineArrays, known: KnownState, priority: int) -> int:
    """Of the most urgent failure that waits for a crew, and among equals the oldest; or WAIT."""
    action, highest, oldest = WAIT, -1.0, NEVER
    for c in range(len(known.components)):
        parameters = line.components[c]
        if can_start(line, known, parameters.repair):
            rank, since = urgency(line, known, c, priority), known.reached[c][parameters.levels]
            if rank > highest or (rank == highest and since < oldest):
                action, highest, oldest = parameters.repair, rank, since
    return action


def is_allowed(line: LineArrays, known: KnownState, j: int, rule: ComponentRule) -> bool:
    job = line.jobs[j]
    spared = job.kind == REPAIR or spares_free(line, known, job.component) > rule.spares_kept
    return spared and can_start(line, known, j)


def is_needed(line: LineArrays, known: KnownState, s: int, rule: LineRule) -> bool:
    """Whether a station that has a machine down already can spare no other."""
    up = machines_up(line, known, s)
    if up == line.stations[s].machines or not line.segments[known.floor.segment].open:
        return False
    return rule.one_at_a_time or (rule.keep_last_machine and up == 1)


def threshold_now(line: LineArrays, known: KnownState, j: int, rules: RuleArrays) -> float:
    """The lowest threshold among the occasions that the moment offers for job j."""
    c, floor, whole = line.jobs[j].component, known.floor, rules.line
    own, segment, length = (
        rules.components[c],
        line.segments[floor.segment],
        job_length(line, known, j),
    )
    lowest = own.on_visit if known.machines[line.jobs[j].machine].visited else NEVER
    if segment.window:
        fits = window_left(line, known) >= whole.window_overlap * length
        return min(lowest, own.due, own.in_window) if fits else own.due
    if open_time_to_window(line, known) < whole.wait_within:
        return lowest
    lowest = min(lowest, own.due)
    if not segment.open:
        fits = floor.segment_left >= BREAK_OVERLAP * min(length, segment.length)
        return min(lowest, own.in_break) if fits else lowest
    if known.machines[line.jobs[j].machine].setup_left:
        lowest = min(lowest, own.in_setup)
    if own.in_stop < lowest and can_join(line, known, c, rules):
        lowest = own.in_stop
    slack = floor.orders <= whole.few_orders
    if own.when_idle < lowest and (slack or has_opportunity(line, known, c, whole)):
        lowest = own.when_idle
    return lowest
