"""How a rule decides, from what is known, in the Python that both engines run."""

from assembly_sim.decisions.known import Known
from assembly_sim.decisions.legal import can_start
from assembly_sim.decisions.move_gains import rank_moves
from assembly_sim.line.actions import GO_BALANCE, GO_HOME, KEEP, WAIT, variant_action
from assembly_sim.line.activities import has_failed
from assembly_sim.line.figures import NEVER, NONE, LineArrays
from assembly_sim.line.variants import HOME, NORMAL
from assembly_sim.rules.occasions import can_join, has_opportunity, is_allowed, job_for, urgency
from assembly_sim.rules.planner import is_needed, plan_job
from assembly_sim.rules.practice import practise
from assembly_sim.rules.records import PLANNER, PRACTICE, RuleArrays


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
    if component.level >= rule.group_level and can_join(line, known, c, rules):
        since = min(since, now)
    return since


def choose_job(line: LineArrays, known: Known, i: int, rules: RuleArrays) -> int:
    if not known.floor.free_crews:
        return WAIT
    if rules.line.kind == PRACTICE:
        return practise(line, known)
    if rules.line.kind == PLANNER:
        job = plan_job(line, known, rules)
    else:
        job = first_request(line, known, rules)
    return (
        next_inspection(line, known, rules) if job == WAIT and line.figures.has_inspection else job
    )


def next_inspection(line: LineArrays, known: Known, rules: RuleArrays) -> int:
    """The one that is most overdue, if any is due."""
    action, highest = WAIT, 0.0
    for c in range(len(known.components)):
        figures, component, rule = line.components[c], known.components[c], rules.components[c]
        rank = max(component.since_look / rule.inspect_every, component.doubt / rule.inspect_doubt)
        needed = line.jobs[figures.inspection].stops and is_needed(
            line, known, figures.station, rules.line
        )
        if (
            rank >= 1
            and rank > highest
            and not needed
            and can_start(line, known, figures.inspection)
        ):
            action, highest = figures.inspection, rank
    return action


def first_request(line: LineArrays, known: Known, rules: RuleArrays) -> int:
    """The most urgent request; among equals the oldest, then the first component."""
    action, highest, oldest = WAIT, -1.0, NEVER
    for c in range(len(known.components)):
        since = asked_since(line, known, c, rules)
        if since == NEVER:
            continue
        job = job_for(line, known, c, rules.components[c])
        if is_allowed(line, known, job, rules.components[c]):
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
            failed = False
            for m in range(figures.first_machine, figures.end_machine):
                failed |= has_failed(known.machines[m].activity)
            cover = rule.cover_repairs if failed else rule.cover_services
            if offered[cover][s] and station.variant != cover:
                return variant_action(line, cover, s)
            covering |= station.variant != NORMAL
            continue
        lingering += station.variant != NORMAL
        for c in range(
            figures.first_component, line.machines[figures.end_machine - 1].end_component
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


def choose_reassignment(line: LineArrays, known: Known, i: int, rules: RuleArrays) -> int:
    rule = rules.line
    if rule.greedy:
        move, gain = rules.best_moves[i], rules.best_gains[i]
        rank_moves(line, known, rule.greedy_by_model, rule.greedy_heeds_wear, move, gain)
        return move[0] if gain[0] > rule.greedy_gain else KEEP
    return choose_plan(line, known, rules) if rule.replans and not known.floor.hold_left else KEEP
