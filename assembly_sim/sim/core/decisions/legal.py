"""Which actions are legal."""

from assembly_sim.model.actions import (
    GO_BALANCE,
    GO_HOME,
    KEEP,
    VARIANT_COUNT,
    WAIT,
    move_action,
    plan_count,
    variant_action,
)
from assembly_sim.model.activities import INSPECTION, REPAIR, WAITING, is_down
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.routes import on_one_branch, open_stations
from assembly_sim.model.variants import BALANCE, HOME, NORMAL
from assembly_sim.sim.core.decisions.known import KnownState, spares_free


def is_worn(line: LineArrays, known: KnownState, c: int) -> bool:
    """Return whether component c is known or expected to have any wear."""
    component = known.components[c]
    return component.effective_age > 0 if line.components[c].weibull else component.expected > 0


def is_broken(line: LineArrays, known: KnownState, c: int) -> bool:
    """Return whether component c has failed, and its repair has not ended."""
    return known.components[c].level == line.components[c].levels


def is_mending(line: LineArrays, known: KnownState, c: int) -> bool:
    """Return whether component c has failed, or has a job under way that will lessen its wear."""
    j = known.machines[line.components[c].machine].job
    return is_broken(line, known, c) or (
        j != WAIT and line.jobs[j].component == c and line.jobs[j].kind != INSPECTION
    )


def can_start(line: LineArrays, known: KnownState, j: int) -> bool:
    """Return whether a free crew may start job j.

    A repair needs a failure that waits for a crew, an inspection needs a level that is uncertain,
    and any other job needs wear to remove.
    """
    job = line.jobs[j]
    if job.kind == REPAIR:
        is_waiting = known.machines[job.machine].activity == WAITING
        return is_waiting and is_broken(line, known, job.component)
    if job.kind == INSPECTION:
        component = known.components[job.component]
        return is_possible(line, known, j) and component.doubt > 0 and component.since_look > 0
    return is_possible(line, known, j) and is_worn(line, known, job.component)


def is_possible(line: LineArrays, known: KnownState, j: int) -> bool:
    """Return whether planned job j is offered, and has its machine and any spare it needs.

    The job may still be useless: see `can_start`.
    """
    job, machine = line.jobs[j], known.machines[line.jobs[j].machine]
    if not job.offered or is_down(machine.activity) or machine.job != WAIT:
        return False
    return job.kind == INSPECTION or spares_free(line, known, job.component) > 0


def may_wait(known: KnownState) -> bool:
    """Return whether maintenance may wait: not while a crew is free and a machine waits for one."""
    waiting = False
    for machine in known.machines:
        waiting |= machine.activity == WAITING
    return not (waiting and known.floor.free_crews > 0)


def mark_legal_plans(line: LineArrays, known: KnownState, legal: Array) -> None:
    """Set `legal` for KEEP and for each action that chooses a whole plan.

    A plan on offer is legal unless the present plan is held, or it is the present plan, which only
    KEEP chooses.
    """
    base = known.floor.base
    may_change = not known.floor.hold_left
    ending = 0  # the variants that choosing any plan would end
    for station in known.stations:
        ending += station.variant != NORMAL and not station.down
    legal[KEEP] = True
    legal[GO_HOME] = may_change and (base != HOME or ending > 0)
    legal[GO_BALANCE] = (
        may_change and line.parameters.has_balance and (base != BALANCE or ending > 0)
    )
    for s in range(len(known.stations)):
        station = known.stations[s]
        others_end = ending > (0 if station.down else 1)
        for variant in range(1, 1 + VARIANT_COUNT):
            changes = may_change and (station.variant != variant or others_end)
            legal[variant_action(line, variant, s)] = changes and line.offered[base][variant][s]


def mark_legal_moves(line: LineArrays, known: KnownState, legal: Array) -> None:
    """Set `legal` for single moves. Entry 0 is KEEP; entry i is action `plan_count - 1 + i`."""
    for entry in range(len(legal)):
        legal[entry] = entry == KEEP
    if known.floor.hold_left:
        return
    for model in range(len(line.models)):
        for t in range(line.models[model].tasks):
            low, high = open_stations(line, line.tasks[model][t], t, known.plan[model])
            for target in range(low, high + 1):
                entry = move_action(line, model, t, target) - plan_count(line) + 1
                legal[entry] = target != known.plan[model][t] and on_one_branch(line, low, target)
