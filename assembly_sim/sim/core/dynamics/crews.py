"""Jobs that lose their crew, and get one again."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import PAUSED, REPAIR, WAITING, has_crew
from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.sim.core.dynamics.activity import become
from assembly_sim.sim.core.dynamics.state import MachineState, State, touch


def time_in_job(machine: MachineState, now: float) -> float:
    """How long crews have spent on the machine's job."""
    if machine.job == WAIT:
        return 0.0
    return machine.job_worked + (now - machine.job_resumed if machine.job_due < NEVER else 0.0)


def work_on_job(line: LineArrays, state: State, m: int) -> None:
    machine, floor = state.machines[m], state.floor
    machine.job_resumed, machine.job_due = floor.now, floor.now + machine.job_left
    floor.free_crews -= 1
    if line.jobs[machine.job].stops:
        become(state, m, line.jobs[machine.job].kind)
    touch(floor, line.machines[m].station)


def free_crew(line: LineArrays, state: State, m: int) -> None:
    """Of the machine's job, if it has one at work."""
    machine, floor = state.machines[m], state.floor
    if machine.job_due < NEVER:
        machine.ledger.watched += (
            0.0 if line.jobs[machine.job].stops else floor.now - machine.job_resumed
        )
        machine.job_due = NEVER
        floor.free_crews += 1


def pause_job(line: LineArrays, state: State, m: int) -> None:
    machine, floor = state.machines[m], state.floor
    machine.job_worked, machine.job_left = (
        time_in_job(machine, floor.now),
        machine.job_due - floor.now,
    )
    free_crew(line, state, m)
    if has_crew(machine.activity):
        become(state, m, WAITING if machine.activity == REPAIR else PAUSED)


def leave_job(line: LineArrays, state: State, m: int) -> None:
    free_crew(line, state, m)
    state.machines[m].job = WAIT
    if len(line.segments) > 1:
        share_crews(line, state)


def share_crews(line: LineArrays, state: State) -> None:
    """Pause the latest jobs while crews are short, and resume the earliest while any is free."""
    while state.floor.free_crews:
        short, chosen, rank = state.floor.free_crews < 0, NONE, NEVER
        for m in range(len(state.machines)):
            machine = state.machines[m]
            if machine.job != WAIT and (machine.job_due < NEVER) == short:
                own = -machine.job_number if short else machine.job_number
                if own < rank:
                    chosen, rank = m, own
        if chosen == NONE:
            return
        if short:
            pause_job(line, state, chosen)
        else:
            work_on_job(line, state, chosen)
