"""How a rule chooses a job and a plan from the known state, in the Python that both engines run.

A rule ranks jobs in one of three ways: a threshold rule by its priority, a planner by how far each
reading is past the threshold of the moment, and a priced rule by gain for each unit of crew time.
"""

from assembly_sim.model.actions import GO_BALANCE, GO_HOME, KEEP, WAIT, variant_action
from assembly_sim.model.activities import has_failed
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.variants import COVER, HOME, NORMAL
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY, binding_job
from assembly_sim.sim.core.decisions.known import KnownState, counted_age
from assembly_sim.sim.core.decisions.legal import can_start, is_broken
from assembly_sim.sim.core.decisions.move_gains import rank_moves
from assembly_sim.sim.core.rules.occasions import (
    can_join,
    can_spare_machine,
    first_repair,
    has_opportunity,
    is_allowed,
    is_queue_ahead,
    job_for,
    threshold_now,
    urgency,
)
from assembly_sim.sim.core.rules.offers import NOT_SURVEYED, best_offer
from assembly_sim.sim.core.rules.price import phase_now
from assembly_sim.sim.core.rules.records import RuleArrays, RuleBatch, rules_at
from assembly_sim.sim.core.rules.tally import tally_prices

SAME_VISIT = 1e6
"""A bonus that outranks any urgency, so that a crew finishes a machine before the next."""


def asked_since(line: LineArrays, known: KnownState, c: int, rules: RuleArrays) -> float:
    """Return when component c began to ask for a crew under a threshold rule, or NEVER."""
    rule, component = rules.components[c], known.components[c]
    now = known.floor.now
    since = known.reached[c][rule.level] if component.level >= rule.level else NEVER
    run_time, interval_start = component.run_time, known.reached[c][0]
    if line.components[c].counts_from_service:
        run_time = component.run_since_service
        interval_start = component.serviced if component.serviced > -NEVER else 0.0
    if run_time >= rule.run_time:
        since = min(since, now - (run_time - rule.run_time))
    if now >= interval_start + rule.interval:
        since = min(since, interval_start + rule.interval)
    if component.level >= rule.early_level and has_opportunity(line, known, c, rules.line):
        since = min(since, now)
    if component.level >= rule.group_level and can_join(line, known, c, rules):
        since = min(since, now)
    if component.level >= rule.queue_level and is_queue_ahead(line, known, rules):
        since = min(since, now)
    return since


def choose_job(line: LineArrays, known: KnownState, i: int, batch: RuleBatch) -> int:
    """Return the job that the rule of replication i starts now, or WAIT.

    Repairs come first, then binding jobs of the practice, the rule's jobs, and inspections. When no
    job binds, a threshold rule ranks repairs among its other jobs. A pilot also notes the prices.
    """
    rules = rules_at(batch, i)
    job = WAIT
    best_rank = second_rank = 0.0
    if known.floor.free_crews:
        binding = binding_job(line, known, rules.stretches)
        if binding != WAIT or rules.line.plans or rules.line.priced:
            job = first_repair(line, known, rules.line.priority)
        if job == WAIT:
            job = binding
        if job == WAIT:
            job, best_rank, second_rank = highest_ranked_job(line, known, rules)
        if job == WAIT and line.parameters.has_inspection:
            job = next_inspection(line, known, rules)
    if rules.line.is_pilot:
        if not rules.line.priced:  # only a priced rule's ranks are money, and so bids
            best_rank = second_rank = 0.0
        tally_prices(line, known, rules, job, best_rank, second_rank)
    return job


def highest_ranked_job(
    line: LineArrays, known: KnownState, rules: RuleArrays
) -> tuple[int, float, float]:
    """Return the job with the highest rank (or WAIT), that rank, and the next highest rank.

    Among equals the job that has asked longest wins, and then that of the first component.
    """
    action, highest, oldest = WAIT, 0.0, NEVER
    second = 0.0
    phase = phase_now(known, rules.prices) if rules.line.priced else 0
    pending_loss = NOT_SURVEYED
    for c in range(len(known.components)):
        if rules.stretches[c] == AS_TODAY and not is_broken(line, known, c):
            continue
        since = known.floor.now
        if rules.line.priced:
            job, rank, pending_loss = best_offer(line, known, c, rules, phase, pending_loss)
        elif rules.line.plans:
            job, rank = planner_request(line, known, c, rules)
        else:
            job, rank, since = threshold_request(line, known, c, rules)
        if job == WAIT:
            continue
        if action == WAIT or rank > highest or (rank == highest and since < oldest):
            second = highest
            action, highest, oldest = job, rank, since
        else:
            second = max(second, rank)
    return action, highest, second


def threshold_request(
    line: LineArrays, known: KnownState, c: int, rules: RuleArrays
) -> tuple[int, float, float]:
    """Return the job for which component c asks (or WAIT), its urgency, and since when it asks."""
    since = asked_since(line, known, c, rules)
    if since < NEVER:
        job = job_for(line, known, c, rules.components[c])
        if is_allowed(line, known, job, rules.components[c]):
            return job, urgency(line, known, c, rules.line.priority), since
    return WAIT, 0.0, since


def planner_request(
    line: LineArrays, known: KnownState, c: int, rules: RuleArrays
) -> tuple[int, float]:
    """Return the job that a planner gives component c (or WAIT), and its rank.

    A planner has a threshold for each occasion, such as a window. The rank is the level or age over
    the threshold of the moment, plus `SAME_VISIT` if a job has just ended on the machine.
    """
    parameters, component = line.components[c], known.components[c]
    j = job_for(line, known, c, rules.components[c])
    if not is_allowed(line, known, j, rules.components[c]):
        return WAIT, 0.0
    if not can_spare_machine(line, known, parameters.station, rules.line):
        return WAIT, 0.0
    reading = counted_age(line, known, c) if parameters.weibull else component.expected
    rank = reading / threshold_now(line, known, j, rules)
    job = j if rank >= 1 else WAIT
    if known.machines[parameters.machine].visited:
        rank += SAME_VISIT
    return job, rank


def next_inspection(line: LineArrays, known: KnownState, rules: RuleArrays) -> int:
    """Return the most overdue inspection that may start, or WAIT if none is due."""
    action, highest = WAIT, 0.0
    for c in range(len(known.components)):
        parameters, component, rule = line.components[c], known.components[c], rules.components[c]
        rank = max(component.since_look / rule.inspect_every, component.doubt / rule.inspect_doubt)
        if rank >= 1 and rules.stretches[c] != AS_TODAY and rank > highest:
            j, s = parameters.inspection, parameters.station
            may_stop = not line.jobs[j].stops or can_spare_machine(line, known, s, rules.line)
            if may_stop and can_start(line, known, j):
                action, highest = j, rank
    return action


def choose_plan(line: LineArrays, known: KnownState, rules: RuleArrays) -> int:
    """Return the action that covers a station that is down, or else relieves the most worn one.

    A station that the rule bypasses is covered in place of any relief. Failing all that, the action
    returns to the rule's base plan, or is KEEP. A line on another base plan is first sent back.
    """
    base, relief = rules.line.base, rules.line.relief
    offered = line.offered[base]
    go_back = GO_HOME if base == HOME else GO_BALANCE
    if known.floor.base != base:
        return go_back
    lightened, highest_wear = NONE, 0.0
    lingering = 0  # stations that are up, and not on the base plan
    is_covering = False
    for s in range(len(known.stations)):
        rule, station, parameters = rules.stations[s], known.stations[s], line.stations[s]
        if station.down:
            failed = False
            for m in range(parameters.first_machine, parameters.end_machine):
                failed |= has_failed(known.machines[m].activity)
            cover = rule.cover_repairs if failed else rule.cover_services
            in_vain = rules.line.priced and not line.segments[known.floor.segment].open
            if offered[cover][s] and station.variant != cover and not in_vain:
                return variant_action(line, cover, s)
            is_covering |= station.variant != NORMAL
            continue
        lingering += station.variant != NORMAL
        end_component = line.machines[parameters.end_machine - 1].end_component
        for c in range(parameters.first_component, end_component):
            level = known.components[c].level
            if level >= rules.components[c].relieve_level and offered[relief][s]:
                wear = level / line.components[c].levels
                if wear > highest_wear:
                    lightened, highest_wear = s, wear
    if rules.line.bypass != NONE and offered[COVER][rules.line.bypass]:
        lightened, relief = rules.line.bypass, COVER
    if lightened != NONE and not is_covering:
        is_settled = known.stations[lightened].variant == relief and lingering == 1
        return KEEP if is_settled else variant_action(line, relief, lightened)
    return go_back if lingering else KEEP


def choose_reassignment(line: LineArrays, known: KnownState, i: int, batch: RuleBatch) -> int:
    """Return the single move or the plan that the rule of replication i chooses now, or KEEP."""
    rules = rules_at(batch, i)
    rule = rules.line
    if rule.greedy:
        move, gain = batch.best_moves[i], batch.best_gains[i]
        rank_moves(line, known, rule.greedy_by_model, rule.greedy_heeds_wear, move, gain)
        return move[0] if gain[0] > rule.greedy_gain else KEEP
    return choose_plan(line, known, rules) if rule.replans and not known.floor.hold_left else KEEP
