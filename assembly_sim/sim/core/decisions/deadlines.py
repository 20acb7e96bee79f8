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


def has_chance_now(line: LineArrays, known: KnownState, entry: PracticeParameters) -> bool:
    """Return whether a free crew could start the entry's job now, in any window that it needs."""
    if not is_possible(line, known, entry.job):
        return False
    has_room = job_length(line, known, entry.job) <= window_left(line, known) + 1
    return not entry.in_window or (line.segments[known.floor.segment].window and has_room)


def last_begun(line: LineArrays, known: KnownState, j: int) -> float:
    """Return when a job of the kind of job j last began on its component, or -NEVER."""
    job = line.jobs[j]
    component = known.components[job.component]
    if job.kind == INSPECTION:
        return component.inspected
    return component.overhauled if job.kind == OVERHAUL else component.serviced


def due_since(line: LineArrays, known: KnownState, entry: PracticeParameters) -> float:
    """Return when the entry's job fell due under today's practice, or NEVER.

    Time 0 is a date only for jobs that wait for a window.
    """
    since = due_by_wear(line, known, entry, 1.0)
    if entry.every < NEVER:
        date = known.floor.now - known.floor.now % entry.every
        if last_begun(line, known, entry.job) < date and (date > 0 or entry.in_window):
            since = min(since, date)
    return since


def due_by_wear(
    line: LineArrays, known: KnownState, entry: PracticeParameters, stretch: float
) -> float:
    """Return when `stretch` times the entry's running time, parts or level was reached.

    Return NEVER if none of them has been.
    """
    job, now = line.jobs[entry.job], known.floor.now
    component, reached = known.components[job.component], known.reached[job.component]
    run_time, parts = component.run_time, component.parts
    since = NEVER
    if line.components[job.component].repair_restores < 1:
        run_time = component.run_since_service
    level = int(entry.level * stretch)
    has_level = component.level >= level
    if job.kind == INSPECTION:
        run_time, parts = component.since_look, component.parts_since_look
        has_level = has_level and run_time > 0 and component.inspected < reached[level]
    if run_time >= entry.after * stretch:
        since = now - (run_time - entry.after * stretch)
    if parts >= entry.parts * stretch:
        since = min(since, now - (parts - entry.parts * stretch) * line.parameters.cycle)
    return min(since, reached[level]) if has_level else since


def time_to_next_chance(line: LineArrays, known: KnownState, entry: PracticeParameters) -> float:
    """Return how long the entry's job must wait if it does not start at this decision."""
    if entry.in_window:
        return time_to_window(line, known)
    following = line.segments[(known.floor.segment + 1) % len(line.segments)]
    if not following.crews:
        return known.floor.segment_left + following.length
    # The deadline of a required job calls for a decision of its own.
    return 1.0 if entry.required else line.parameters.review_interval


def deadline_of(
    line: LineArrays, known: KnownState, entry: PracticeParameters, stretch: float
) -> float:
    """Return the deadline of a job that cannot wait for its next chance, or else NEVER.

    The entry's limits are multiplied by `stretch`. An interval counts from the job's last start, so
    a job that comes early brings the next forward.
    """
    last = last_begun(line, known, entry.job)
    deadline = (last if last > -NEVER else 0.0) + entry.every * stretch
    can_wait = deadline >= known.floor.now + time_to_next_chance(line, known, entry)
    if can_wait or has_had_its_turn(line, known, entry, known.floor.now - last):
        deadline = NEVER
    return min(deadline, due_by_wear(line, known, entry, stretch))


def has_had_its_turn(
    line: LineArrays, known: KnownState, entry: PracticeParameters, ago: float
) -> bool:
    """Return whether a job that began so long `ago` did so in this window or calendar segment.

    Outside windows it must also be within its interval. That matters where chances to start it are
    further apart than its interval, so that it is always late.
    """
    segment = line.segments[known.floor.segment]
    passed = segment.length - known.floor.segment_left if segment.length < NEVER else NEVER
    if entry.in_window:
        return ago <= segment.window_passed + passed
    return ago < entry.every and ago <= passed


def binding_since(
    line: LineArrays, known: KnownState, entry: PracticeParameters, stretch: float
) -> float:
    """Return since when a policy has had to start the entry's job, or NEVER if it need not now.

    `stretch` is the factor by which the policy may lengthen the entry's interval, unless the job is
    required. A job that has no chance to start now gives NEVER.
    """
    if not (entry.required or stretch < NEVER) or not has_chance_now(line, known, entry):
        return NEVER
    if stretch == AS_TODAY:
        return due_since(line, known, entry)
    return deadline_of(line, known, entry, 1.0 if entry.required else stretch)


def binding_job(line: LineArrays, known: KnownState, stretches: Rows[float]) -> int:
    """Return the job of the practice that a free crew must start, or WAIT.

    `stretches` has the factor by which each component's intervals may be lengthened. A crew
    finishes the machine at hand, and then takes the job that has been due for longest.
    """
    action, at_hand, oldest = WAIT, False, NEVER
    for entry in line.practice:
        job = line.jobs[entry.job]
        since = binding_since(line, known, entry, stretches[job.component])
        visited = known.machines[job.machine].visited
        if since < NEVER and (visited, -since) > (at_hand, -oldest):
            action, at_hand, oldest = entry.job, visited, since
    return action
