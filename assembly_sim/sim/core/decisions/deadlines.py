"""When the jobs of today's practice fall due, and which of them bind other policies.

A required job binds every policy. A policy's `stretch` for a component binds it too: no job of the
practice then waits for longer than so many times today's interval. At a stretch of 1 the component
keeps today's practice as it is.
"""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, OVERHAUL
from assembly_sim.model.parameters import NEVER, LineArrays, PracticeParameters
from assembly_sim.model.records import Rows
from assembly_sim.sim.core.decisions.known import (
    KnownState,
    job_length,
    time_to_window,
    window_left,
)
from assembly_sim.sim.core.decisions.legal import is_possible

AS_TODAY = 1.0
"""The stretch of a component that keeps today's practice."""


def has_occasion(line: LineArrays, known: KnownState, habit: PracticeParameters) -> bool:
    """Return whether a free crew could start the job now, in a window with room if it needs one."""
    if not is_possible(line, known, habit.job):
        return False
    has_room = job_length(line, known, habit.job) <= window_left(line, known) + 1
    return not habit.in_window or (line.segments[known.floor.segment].window and has_room)


def last_begun(line: LineArrays, known: KnownState, j: int) -> float:
    """Return when a job of this kind last began on its component, or -NEVER."""
    job = line.jobs[j]
    component = known.components[job.component]
    if job.kind == INSPECTION:
        return component.inspected
    return component.overhauled if job.kind == OVERHAUL else component.serviced


def due_since(line: LineArrays, known: KnownState, habit: PracticeParameters) -> float:
    """Return when a job fell due under today's practice, or NEVER.

    Time 0 is a date only for jobs that wait for a window.
    """
    since = due_by_wear(line, known, habit, 1.0)
    if habit.every < NEVER:
        date = known.floor.now - known.floor.now % habit.every
        if last_begun(line, known, habit.job) < date and (date > 0 or habit.in_window):
            since = min(since, date)
    return since


def due_by_wear(
    line: LineArrays, known: KnownState, habit: PracticeParameters, stretch: float
) -> float:
    """Return when `stretch` times the job's running time, parts or level was reached, or NEVER."""
    job, now = line.jobs[habit.job], known.floor.now
    component, reached = known.components[job.component], known.reached[job.component]
    run, parts, since = component.run_time, component.parts, NEVER
    if line.components[job.component].repair_restores < 1:
        run = component.run_since_service
    level = int(habit.level * stretch)
    has_level = component.level >= level
    if job.kind == INSPECTION:
        run, parts = component.since_look, component.parts_since_look
        has_level = has_level and run > 0 and component.inspected < reached[level]
    if run >= habit.after * stretch:
        since = now - (run - habit.after * stretch)
    if parts >= habit.parts * stretch:
        since = min(since, now - (parts - habit.parts * stretch) * line.parameters.cycle)
    return min(since, reached[level]) if has_level else since


def next_chance(line: LineArrays, known: KnownState, habit: PracticeParameters) -> float:
    """Return how long a job must wait if it does not start at this decision."""
    if habit.in_window:
        return time_to_window(line, known)
    following = line.segments[(known.floor.segment + 1) % len(line.segments)]
    if not following.crews:
        return known.floor.segment_left + following.length
    # The deadline of a required job calls for a decision of its own.
    return 1.0 if habit.required else line.parameters.review_interval


def deadline_of(
    line: LineArrays, known: KnownState, habit: PracticeParameters, stretch: float
) -> float:
    """Return the deadline of a job that cannot wait for its next chance, or else NEVER.

    An interval counts from the job's last start, so a job that comes early brings the next forward.
    """
    last = last_begun(line, known, habit.job)
    deadline = (last if last > -NEVER else 0.0) + habit.every * stretch
    can_wait = deadline >= known.floor.now + next_chance(line, known, habit)
    if can_wait or has_just_had(line, known, habit, known.floor.now - last):
        deadline = NEVER
    return min(deadline, due_by_wear(line, known, habit, stretch))


def has_just_had(
    line: LineArrays, known: KnownState, habit: PracticeParameters, ago: float
) -> bool:
    """Return whether a job that began so long `ago` has had its turn at the present chance.

    That matters where chances are further apart than its interval, so that it is always late.
    """
    segment = line.segments[known.floor.segment]
    passed = segment.length - known.floor.segment_left if segment.length < NEVER else NEVER
    if habit.in_window:
        return ago <= segment.window_passed + passed
    return ago < habit.every and ago <= passed


def binding_since(
    line: LineArrays, known: KnownState, habit: PracticeParameters, stretch: float
) -> float:
    """Return since when a policy with this stretch has had to start the job, or NEVER."""
    if not (habit.required or stretch < NEVER) or not has_occasion(line, known, habit):
        return NEVER
    if stretch == AS_TODAY:
        return due_since(line, known, habit)
    return deadline_of(line, known, habit, 1.0 if habit.required else stretch)


def binding_job(line: LineArrays, known: KnownState, stretches: Rows[float]) -> int:
    """Return the job that a free crew must start, or WAIT. `stretches` has one for each component.

    A crew finishes the machine at hand, and then takes the job that has been due for longest.
    """
    action, at_hand, oldest = WAIT, False, NEVER
    for habit in line.practice:
        job = line.jobs[habit.job]
        since = binding_since(line, known, habit, stretches[job.component])
        visited = known.machines[job.machine].visited
        if since < NEVER and (visited, -since) > (at_hand, -oldest):
            action, at_hand, oldest = habit.job, visited, since
    return action
