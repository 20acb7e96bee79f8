"""How a rule decides, from what is known, in the Python that both engines run."""

from assembly_sim.model.actions import GO_BALANCE, GO_HOME, KEEP, WAIT, variant_action
from assembly_sim.model.activities import has_failed
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.model.variants import HOME, NORMAL
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY, binding_job
from assembly_sim.sim.core.decisions.known import KnownState, counted_age
from assembly_sim.sim.core.decisions.legal import can_start, is_broken
from assembly_sim.sim.core.decisions.move_gains import rank_moves
from assembly_sim.sim.core.rules.occasions import (
    can_join,
    first_repair,
    has_opportunity,
    is_allowed,
    is_needed,
    is_queue_ahead,
    job_for,
    threshold_now,
    urgency,
)
from assembly_sim.sim.core.rules.offers import best_offer
from assembly_sim.sim.core.rules.price import phase_now
from assembly_sim.sim.core.rules.records import RuleArrays, RuleBatch, rules_at
from assembly_sim.sim.core.rules.tally import write_down

SAME_VISIT = 1e6
"""Outranks any urgency, so that a crew finishes a machine before it goes to the next."""


def asked_since(line: LineArrays, known: KnownState, c: int, rules: RuleArrays) -> float:
    """When a component began to ask for a crew, or NEVER."""
    rule, component = rules.components[c], known.components[c]
    now, reached = known.floor.now, known.reached[c]
    since = reached[rule.level] if component.level >= rule.level else NEVER
    run, begun = component.run_time, reached[0]
    if line.components[c].counts_from_service:
        run = component.run_since_service
        begun = component.serviced if component.serviced > -NEVER else 0.0
    if run >= rule.run_time:
        since = min(since, now - (run - rule.run_time))
    if now >= begun + rule.interval:
        since = min(since, begun + rule.interval)
    if component.level >= rule.early_level and has_opportunity(line, known, c, rules.line):
        since = min(since, now)
    if component.level >= rule.group_level and can_join(line, known, c, rules):
        since = min(since, now)
    if component.level >= rule.queue_level and is_queue_ahead(line, known, rules):
        since = min(since, now)
    return since


def choose_job(line: LineArrays, known: KnownState, i: int, batch: RuleBatch) -> int:
    rules, job, best, second = rules_at(batch, i), WAIT, 0.0, 0.0
    if known.floor.free_crews:
        bound = binding_job(line, known, rules.stretches)
        if bound != WAIT or rules.line.plans or rules.line.priced:
            job = first_repair(line, known, rules.line.priority)
        if job == WAIT:
            job = bound
        if job == WAIT:
            job, best, second = most_pressing(line, known, rules)
        if job == WAIT and line.parameters.has_inspection:
            job = next_inspection(line, known, rules)
    if rules.line.is_pilot:
        write_down(line, known, rules, job, best * rules.line.priced, second * rules.line.priced)
    return job


def most_pressing(
    line: LineArrays, known: KnownState, rules: RuleArrays
) -> tuple[int, float, float]:
    """The job with the highest rank, that rank, and the next highest.

    Among equals it is the one that has asked longest, and then the first.
    """
    action, highest, second, oldest = WAIT, 0.0, 0.0, NEVER
    phase, pending = phase_now(known, rules.prices) if rules.line.priced else 0, NONE * 1.0
    for c in range(len(known.components)):
        if rules.stretches[c] == AS_TODAY and not is_broken(line, known, c):
            continue
        since = known.floor.now
        if rules.line.priced:
            job, rank, pending = best_offer(line, known, c, rules, phase, pending)
        elif rules.line.plans:
            job, rank = past_threshold(line, known, c, rules)
        else:
            job, rank, since = request(line, known, c, rules)
        if job == WAIT:
            continue
        if action == WAIT or rank > highest or (rank == highest and since < oldest):
            action, highest, second, oldest = job, rank, highest, since
        else:
            second = max(second, rank)
    return action, highest, second


def request(
    line: LineArrays, known: KnownState, c: int, rules: RuleArrays
) -> tuple[int, float, float]:
    """The job for which a component asks, or WAIT; how urgent that is; and since when."""
    since = asked_since(line, known, c, rules)
    if since < NEVER:
        job = job_for(line, known, c, rules.components[c])
        if is_allowed(line, known, job, rules.components[c]):
            return job, urgency(line, known, c, rules.line.priority), since
    return WAIT, 0.0, since


def past_threshold(
    line: LineArrays, known: KnownState, c: int, rules: RuleArrays
) -> tuple[int, float]:
    """A component's job and how far it is past the threshold of the moment, or WAIT."""
    parameters, component = line.components[c], known.components[c]
    j = job_for(line, known, c, rules.components[c])
    if not is_allowed(line, known, j, rules.components[c]) or is_needed(
        line, known, parameters.station, rules.line
    ):
        return WAIT, 0.0
    reading = counted_age(line, known, c) if parameters.weibull else component.expected
    rank = reading / threshold_now(line, known, j, rules)
    return j if rank >= 1 else WAIT, rank + SAME_VISIT * known.machines[parameters.machine].visited


def next_inspection(line: LineArrays, known: KnownState, rules: RuleArrays) -> int:
    """The one that is most overdue, if any is due."""
    action, highest = WAIT, 0.0
    for c in range(len(known.components)):
        parameters, component, rule = line.components[c], known.components[c], rules.components[c]
        rank = max(component.since_look / rule.inspect_every, component.doubt / rule.inspect_doubt)
        needed = line.jobs[parameters.inspection].stops and is_needed(
            line, known, parameters.station, rules.line
        )
        if (
            rank >= 1
            and rules.stretches[c] != AS_TODAY
            and rank > highest
            and not needed
            and can_start(line, known, parameters.inspection)
        ):
            action, highest = parameters.inspection, rank
    return action


def choose_plan(line: LineArrays, known: KnownState, rules: RuleArrays) -> int:
    """Cover a station that is down; else relieve the most worn; else return to the base plan."""
    base, relief = rules.line.base, rules.line.relief
    offered, go_back = line.offered[base], GO_HOME if base == HOME else GO_BALANCE
    if known.floor.base != base:
        return go_back
    worst, most, lingering, covering = NONE, 0.0, 0, False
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
            covering |= station.variant != NORMAL
            continue
        lingering += station.variant != NORMAL
        for c in range(
            parameters.first_component, line.machines[parameters.end_machine - 1].end_component
        ):
            level = known.components[c].level
            if level >= rules.components[c].relieve_level and offered[relief][s]:
                x = level / line.components[c].levels
                if x > most:
                    worst, most = s, x
    if worst != NONE and not covering:
        settled = known.stations[worst].variant == relief and lingering == 1
        return KEEP if settled else variant_action(line, relief, worst)
    return go_back if lingering else KEEP


def choose_reassignment(line: LineArrays, known: KnownState, i: int, batch: RuleBatch) -> int:
    rules = rules_at(batch, i)
    rule = rules.line
    if rule.greedy:
        move, gain = batch.best_moves[i], batch.best_gains[i]
        rank_moves(line, known, rule.greedy_by_model, rule.greedy_heeds_wear, move, gain)
        return move[0] if gain[0] > rule.greedy_gain else KEEP
    return choose_plan(line, known, rules) if rule.replans and not known.floor.hold_left else KEEP
