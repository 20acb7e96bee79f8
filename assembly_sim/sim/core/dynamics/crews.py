"""Jobs that lose their crew, and get one again."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import PAUSED, REPAIR, WAITING, has_crew
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.sim.core.dynamics.activity import set_activity
from assembly_sim.sim.core.dynamics.state import MachineState, State, touch


def time_in_job(machine: MachineState, now: float) -> float:
    """Return how long crews have spent on the machine's job, or 0 if it has none."""
    if machine.job == WAIT:
        return 0.0
    return machine.job_worked + (now - machine.job_resumed if machine.job_due < NEVER else 0.0)


def put_crew_on_job(line: LineArrays, state: State, m: int) -> None:
    """Start or resume the job on machine m with a free crew.

    If the job stops the machine, its kind becomes the machine's activity.
    """
    machine, floor = state.machines[m], state.floor
    machine.job_resumed = floor.now
    machine.job_due = floor.now + machine.job_left
    floor.free_crews -= 1
    if line.jobs[machine.job].stops:
        set_activity(state, m, line.jobs[machine.job].kind)
    touch(floor, line.machines[m].station)


def release_crew(line: LineArrays, state: State, m: int) -> None:
    """Free the crew that is at work on machine m, if there is one.

    Its time on a job that let the machine run is booked in the ledger.
    """
    machine, floor = state.machines[m], state.floor
    if machine.job_due < NEVER:
        if not line.jobs[machine.job].stops:
            machine.ledger.watched += floor.now - machine.job_resumed
        machine.job_due = NEVER
        floor.free_crews += 1


def pause_job(line: LineArrays, state: State, m: int) -> None:
    """Take the crew off the job on machine m, and keep what is left of the job for later.

    A machine that the job had stopped becomes PAUSED, or WAITING if the job is a repair.
    """
    machine, floor = state.machines[m], state.floor
    machine.job_worked = time_in_job(machine, floor.now)
    machine.job_left = machine.job_due - floor.now
    release_crew(line, state, m)
    if has_crew(machine.activity):
        set_activity(state, m, WAITING if machine.activity == REPAIR else PAUSED)


def leave_job(line: LineArrays, state: State, m: int) -> None:
    """Clear the job on machine m, and let its crew go on to a paused job if there is one."""
    release_crew(line, state, m)
    state.machines[m].job = WAIT
    if len(line.segments) > 1:
        share_crews(line, state)


def share_crews(line: LineArrays, state: State) -> None:
    """Pause the latest jobs while crews are short, and resume the earliest while any is free."""
    while state.floor.free_crews:
        short = state.floor.free_crews < 0
        chosen, lowest_rank = NONE, NEVER
        for m in range(len(state.machines)):
            machine = state.machines[m]
            # A job with a due time has a crew, so it can be paused; one without can be resumed.
            if machine.job != WAIT and (machine.job_due < NEVER) == short:
                rank = -machine.job_number if short else machine.job_number
                if rank < lowest_rank:
                    chosen, lowest_rank = m, rank
        if chosen == NONE:
            return
        if short:
            pause_job(line, state, chosen)
        else:
            put_crew_on_job(line, state, chosen)
