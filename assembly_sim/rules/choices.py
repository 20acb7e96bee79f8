"""How a rule decides, in the Python that both engines run."""

from assembly_sim.decisions.features_v1 import fill
from assembly_sim.decisions.move_gains import rank_moves
from assembly_sim.dynamics.activity import run_now
from assembly_sim.dynamics.maintenance import WAIT, can_take_job, start_job
from assembly_sim.dynamics.plans import GO_BALANCE, GO_HOME, KEEP, change_plan, variant_action
from assembly_sim.dynamics.state import (
    NEVER,
    NONE,
    REPAIR,
    WAITING,
    State,
    is_down,
)
from assembly_sim.dynamics.wear import worn_share
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table
from assembly_sim.line.variants import HOME, NORMAL

OLDEST, BOTTLENECK, WORN = range(3)


class StationRule:
    """A `Rule` for one station, with times in quanta. The line-wide fields repeat."""

    level: int
    age: float
    interval: float
    early_level: int
    full_after: float
    empty_before: float
    overhaul_after: int
    priority: int
    base: int
    cover_repairs: int
    cover_services: int
    relieve_level: int
    relief: int
    replans: bool
    greedy: bool
    greedy_gain: float
    greedy_by_model: float
    greedy_heeds_wear: bool


def has_opportunity(line: LineArrays, state: State, s: int, rule: StationRule) -> bool:
    before = fill(line, state, s - 1)
    starved = before == 0 and state.stations[s].part == NONE
    return starved or before <= rule.empty_before or fill(line, state, s) >= rule.full_after


def asked_since(line: LineArrays, state: State, s: int, rule: StationRule) -> float:
    """When a station that a crew could go to began to ask for one, or NEVER."""
    station, now, reached = state.stations[s], state.floor.now, state.reached[s]
    since = reached[rule.level] if station.level >= rule.level else NEVER
    if rule.age < NEVER:
        overdue = run_now(line.stations[s], station, now) - station.age_from - rule.age
        since = min(since, now - overdue) if overdue >= 0 else since
    if now >= reached[0] + rule.interval:
        since = min(since, reached[0] + rule.interval)
    if station.level >= rule.early_level and has_opportunity(line, state, s, rule):
        since = min(since, now)
    return since


def urgency(line: LineArrays, state: State, s: int, rule: StationRule) -> float:
    if rule.priority == BOTTLENECK:
        return line.stations[s].home_load
    if rule.priority == WORN:
        return worn_share(line.stations[s], state.stations[s], state.floor.now)
    return 0.0


def choose_job(line: LineArrays, state: State, rules: Table) -> int:
    """The most urgent request; among equals the oldest, then the first station."""
    action, highest, oldest = WAIT, -1.0, NEVER
    count = len(state.stations)
    for s in range(count if state.floor.free_crews else 0):
        rule, station = rules[s], state.stations[s]
        since = asked_since(line, state, s, rule)
        if since == NEVER:
            continue
        overhaul = station.services >= rule.overhaul_after or not line.stations[s].service.offered
        overhaul = overhaul and can_take_job(line, state, s, True)
        if overhaul or can_take_job(line, state, s, False):
            rank = urgency(line, state, s, rule)
            if rank > highest or (rank == highest and since < oldest):
                action, highest, oldest = 1 + s + overhaul * count, rank, since
    return action


def choose_plan(line: LineArrays, state: State, rules: Table) -> int:
    """Cover a station that is down; else relieve the most worn; else return to the base plan."""
    base, relief = rules[0].base, rules[0].relief
    offered, go_back = line.offered[base], GO_HOME if base == HOME else GO_BALANCE
    if state.floor.base != base:
        return go_back
    worst, most, lingering, covering = NONE, 0.0, 0, False
    for s in range(len(state.stations)):
        rule, station = rules[s], state.stations[s]
        if is_down(station):
            failed = station.activity == WAITING or station.activity == REPAIR
            cover = rule.cover_repairs if failed else rule.cover_services
            if offered[cover][s] and station.variant != cover:
                return variant_action(line, cover, s)
            covering |= station.variant != NORMAL
            continue
        lingering += station.variant != NORMAL
        if station.level >= rule.relieve_level and offered[relief][s]:
            x = station.level / line.stations[s].levels
            if x > most:
                worst, most = s, x
    if worst != NONE and not covering:
        settled = state.stations[worst].variant == relief and lingering == 1
        return KEEP if settled else variant_action(line, relief, worst)
    return go_back if lingering else KEEP


def choose_reassignment(
    line: LineArrays, state: State, rules: Table, action: Table, gain: Table
) -> int:
    """`action` and `gain` are room for one number each."""
    rule = rules[0]
    if rule.greedy:
        rank_moves(line, state, rule.greedy_by_model, rule.greedy_heeds_wear, action, gain)
        return action[0] if gain[0] > rule.greedy_gain else KEEP
    return choose_plan(line, state, rules) if rule.replans else KEEP


def jobs_by_rule(line: LineArrays, state: State, i: int, rules: Table, jobs: Table) -> None:
    jobs[i] = choose_job(line, state, rules)


def plans_by_rule(
    line: LineArrays, state: State, i: int, rules: Table, actions: Table, gains: Table
) -> None:
    actions[i, 0] = choose_reassignment(line, state, rules, actions[i], gains[i])


def decide_by_rule(
    line: LineArrays, state: State, i: int, rules: Table, actions: Table, gains: Table
) -> None:
    start_job(line, state, choose_job(line, state, rules))
    change_plan(line, state, int(choose_reassignment(line, state, rules, actions[i], gains[i])))
