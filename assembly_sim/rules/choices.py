"""How a rule decides, from what is known, in the Python that both engines run."""

from typing import NamedTuple

from assembly_sim.decisions.known import NO_PART, Known, fill, known_wear
from assembly_sim.decisions.legal import can_start, is_broken
from assembly_sim.decisions.move_gains import rank_moves
from assembly_sim.line.actions import GO_BALANCE, GO_HOME, KEEP, WAIT, variant_action
from assembly_sim.line.activities import has_failed
from assembly_sim.line.figures import NEVER, NONE, LineArrays
from assembly_sim.line.records import Array, Rows
from assembly_sim.line.variants import HOME, NORMAL

OLDEST, BOTTLENECK, WORN = range(3)


class LineRule:
    """With the next two, a `Rule` as records, with times in quanta."""

    full_after: float
    empty_before: float
    group_reach: int
    group_overlap: float
    priority: int
    replans: bool
    base: int
    relief: int
    greedy: bool
    greedy_gain: float
    greedy_by_model: float
    greedy_heeds_wear: bool


class StationRule:
    cover_repairs: int
    cover_services: int
    relieve_level: int


class ComponentRule:
    level: int
    run_time: float
    interval: float
    early_level: int
    group_level: int
    overhaul_after: int


class RuleArrays(NamedTuple):
    line: LineRule
    stations: Rows[StationRule]
    components: Rows[ComponentRule]
    best_moves: Array  # [replications, 1] with `best_gains`, room for the greedy rule's ranking
    best_gains: Array


def has_opportunity(line: LineArrays, known: Known, c: int, rule: LineRule) -> bool:
    s, machine = line.components[c].station, known.machines[line.components[c].machine]
    before = fill(line, known, s - 1)
    starved = before == 0 and machine.content == NO_PART
    return starved or before <= rule.empty_before or fill(line, known, s) >= rule.full_after


def can_join(line: LineArrays, known: Known, c: int, rules: RuleArrays) -> bool:
    """Whether a job on this component would mostly fall within one that is under way nearby."""
    s, reach = line.components[c].station, rules.line.group_reach
    own = line.jobs[job_for(line, known, c, rules.components[c])].time.mean
    first, last = (
        line.stations[max(0, s - reach)],
        line.stations[min(len(line.stations) - 1, s + reach)],
    )
    for m in range(first.first_machine, last.end_machine):
        machine = known.machines[m]
        if machine.job != WAIT:
            other = line.jobs[machine.job].time.mean
            if other - machine.time_in_job >= rules.line.group_overlap * min(own, other):
                return True
    return False


def asked_since(line: LineArrays, known: Known, c: int, rules: RuleArrays) -> float:
    """When a component began to ask for a crew, or NEVER."""
    rule, component = rules.components[c], known.components[c]
    now, reached = known.floor.now, known.reached[c]
    since = reached[rule.level] if component.level >= rule.level else NEVER
    if component.run_time >= rule.run_time:
        since = min(since, now - (component.run_time - rule.run_time))
    if now >= reached[0] + rule.interval:
        since = min(since, reached[0] + rule.interval)
    if component.level >= rule.early_level and has_opportunity(line, known, c, rules.line):
        since = min(since, now)
    crews_busy = known.floor.free_crews < line.figures.crews
    if component.level >= rule.group_level and crews_busy and can_join(line, known, c, rules):
        since = min(since, now)
    return since


def urgency(line: LineArrays, known: Known, c: int, priority: int) -> float:
    if priority == BOTTLENECK:
        return line.stations[line.components[c].station].home_load
    return known_wear(line, known, c) if priority == WORN else 0.0


def job_for(line: LineArrays, known: Known, c: int, rule: ComponentRule) -> int:
    """The job that a component gets when it asks."""
    figures = line.components[c]
    if is_broken(line, known, c):
        return figures.repair
    overdue = known.components[c].services >= rule.overhaul_after
    instead = overdue or not line.jobs[figures.service].offered
    return figures.overhaul if instead and line.jobs[figures.overhaul].offered else figures.service


def choose_job(line: LineArrays, known: Known, i: int, rules: RuleArrays) -> int:
    """The most urgent request; among equals the oldest, then the first component."""
    action, highest, oldest = WAIT, -1.0, NEVER
    for c in range(len(known.components) if known.floor.free_crews else 0):
        since = asked_since(line, known, c, rules)
        if since == NEVER:
            continue
        job = job_for(line, known, c, rules.components[c])
        if can_start(line, known, job):
            rank = urgency(line, known, c, rules.line.priority)
            if rank > highest or (rank == highest and since < oldest):
                action, highest, oldest = job, rank, since
    return action


def choose_plan(line: LineArrays, known: Known, rules: RuleArrays) -> int:
    """Cover a station that is down; else relieve the most worn; else return to the base plan."""
    base, relief = rules.line.base, rules.line.relief
    offered, go_back = line.offered[base], GO_HOME if base == HOME else GO_BALANCE
    if known.floor.base != base:
        return go_back
    worst, most, lingering, covering = NONE, 0.0, 0, False
    for s in range(len(known.stations)):
        rule, station, figures = rules.stations[s], known.stations[s], line.stations[s]
        if station.down:
            failed = has_failed(known.machines[figures.first_machine].activity)
            cover = rule.cover_repairs if failed else rule.cover_services
            if offered[cover][s] and station.variant != cover:
                return variant_action(line, cover, s)
            covering |= station.variant != NORMAL
            continue
        lingering += station.variant != NORMAL
        level = known.components[figures.first_component].level
        if level >= rule.relieve_level and offered[relief][s]:
            x = level / line.components[figures.first_component].levels
            if x > most:
                worst, most = s, x
    if worst != NONE and not covering:
        settled = known.stations[worst].variant == relief and lingering == 1
        return KEEP if settled else variant_action(line, relief, worst)
    return go_back if lingering else KEEP


def choose_reassignment(line: LineArrays, known: Known, i: int, rules: RuleArrays) -> int:
    rule = rules.line
    if rule.greedy:
        move, gain = rules.best_moves[i], rules.best_gains[i]
        rank_moves(line, known, rule.greedy_by_model, rule.greedy_heeds_wear, move, gain)
        return move[0] if gain[0] > rule.greedy_gain else KEEP
    return choose_plan(line, known, rules) if rule.replans else KEEP
