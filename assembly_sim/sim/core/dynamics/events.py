"""The events of a line, and their order: by time, then by phase, then by machine."""

from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.sim.core.dynamics.maintenance import end_job, wear_on
from assembly_sim.sim.core.dynamics.state import Floor, MachineState, State, touch
from assembly_sim.sim.core.dynamics.stops import take_stop
from assembly_sim.sim.core.dynamics.work import finish_work

FINISH, JOB_END, WEAR, CAMPAIGN, CALENDAR, ORDER, DELIVERY, REVIEW, CLOSE = range(9)
"""The first three are a machine's. At CLOSE the agents decide, if asked; then parts move."""


def next_due(machine: MachineState) -> float:
    return min(machine.work_due, machine.job_due, machine.wear_due)


def next_phase(machine: MachineState, due: float) -> int:
    """Of the machine's next event, which is `due`."""
    return FINISH if due == machine.work_due else JOB_END if due == machine.job_due else WEAR


def take_event(line: LineArrays, state: State, m: int, phase: int) -> None:
    """Do what is due on machine m."""
    if phase == FINISH:
        finish_work(line, state, m)
    elif phase == JOB_END:
        end_job(line, state, m)
    elif not take_stop(line, state, m):
        wear_on(line, state, m)
    touch(state.floor, line.machines[m].station)


def review(floor: Floor) -> None:
    """Ask the agents, since nothing else has for a review interval."""
    floor.at_decision, floor.review_due = True, NEVER
