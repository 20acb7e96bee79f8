"""The planner's rule: a job is done at the first occasion that is cheap enough for its wear.

A component's *reading* is its level, its expected level if that is hidden, or its Weibull age.
"""

from assembly_sim.decisions.known import (
    Known,
    job_length,
    machines_up,
    open_time_to_window,
    window_left,
)
from assembly_sim.line.actions import WAIT
from assembly_sim.line.figures import NEVER, LineArrays
from assembly_sim.rules.occasions import (
    can_join,
    first_repair,
    has_opportunity,
    is_allowed,
    job_for,
)
from assembly_sim.rules.records import LineRule, RuleArrays

BREAK_OVERLAP = 0.5
"""The share of a job, or of a shorter break, that must be left of the break."""
SAME_VISIT = 1e6
"""Outranks any urgency, so that a crew finishes a machine before it goes to the next."""


def plan_job(line: LineArrays, known: Known, rules: RuleArrays) -> int:
    """A repair, if one waits; else the job whose reading is furthest past its threshold."""
    action, highest = first_repair(line, known, rules.line.priority), 0.0
    for c in range(len(known.components) if action == WAIT else 0):
        figures, component = line.components[c], known.components[c]
        j = job_for(line, known, c, rules.components[c])
        if not is_allowed(line, known, j, rules.components[c]) or is_needed(
            line, known, figures.station, rules.line
        ):
            continue
        reading = component.effective_age if figures.weibull else component.expected
        rank = reading / threshold_now(line, known, j, rules)
        if rank >= 1:
            rank += SAME_VISIT * known.machines[figures.machine].visited
            if rank > highest:
                action, highest = j, rank
    return action


def is_needed(line: LineArrays, known: Known, s: int, rule: LineRule) -> bool:
    """Whether a station that has a machine down already can spare no other."""
    up = machines_up(line, known, s)
    if up == line.stations[s].machines or not line.spells[known.floor.spell].open:
        return False
    return rule.one_at_a_time or (rule.keep_last_machine and up == 1)


def threshold_now(line: LineArrays, known: Known, j: int, rules: RuleArrays) -> float:
    """The lowest threshold among the occasions that the moment offers for job j."""
    c, floor, whole = line.jobs[j].component, known.floor, rules.line
    own, spell, length = rules.components[c], line.spells[floor.spell], job_length(line, known, j)
    lowest = own.on_visit if known.machines[line.jobs[j].machine].visited else NEVER
    if spell.window:
        fits = window_left(line, known) >= whole.window_overlap * length
        return min(lowest, own.due, own.in_window) if fits else own.due
    if open_time_to_window(line, known) < whole.wait_within:
        return lowest
    lowest = min(lowest, own.due)
    if not spell.open:
        fits = floor.spell_left >= BREAK_OVERLAP * min(length, spell.length)
        return min(lowest, own.in_break) if fits else lowest
    if own.in_stop < lowest and can_join(line, known, c, rules):
        lowest = own.in_stop
    slack = floor.orders <= whole.few_orders
    if own.when_idle < lowest and (slack or has_opportunity(line, known, c, whole)):
        lowest = own.when_idle
    return lowest
