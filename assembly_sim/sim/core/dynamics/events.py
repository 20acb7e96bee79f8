"""The events of a line, and their order: by time, then by phase, then by machine."""

from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.sim.core.dynamics.maintenance import end_job, take_wear_event
from assembly_sim.sim.core.dynamics.state import Floor, MachineState, State, touch
from assembly_sim.sim.core.dynamics.stops import take_stop
from assembly_sim.sim.core.dynamics.work import finish_work

FINISH, JOB_END, WEAR, CAMPAIGN, CALENDAR, ORDER, DELIVERY, REVIEW, CLOSE = range(9)
"""The phases of an instant, in order.

FINISH, JOB_END and WEAR are events of a machine. At CLOSE the agents decide, if they are asked, and
then parts move.
"""


def next_due(machine: MachineState) -> float:
    """Return the time of the machine's next event."""
    return min(machine.work_due, machine.job_due, machine.wear_due)


def next_phase(machine: MachineState, due: float) -> int:
    """Return the phase of the machine's next event, whose time is `due`."""
    if due == machine.work_due:
        return FINISH
    return JOB_END if due == machine.job_due else WEAR


def take_event(line: LineArrays, state: State, m: int, phase: int) -> None:
    """Carry out the event that is due on machine m, and mark its station as changed.

    `phase` says which it is: the end of its work (FINISH) or of its job (JOB_END), or else a short
    stop or an event of wear.
    """
    if phase == FINISH:
        finish_work(line, state, m)
    elif phase == JOB_END:
        end_job(line, state, m)
    elif not take_stop(line, state, m):
        take_wear_event(line, state, m)
    touch(state.floor, line.machines[m].station)


def call_review(floor: Floor) -> None:
    """Call for a decision, since `review_due` has come without one."""
    floor.at_decision = True
    floor.review_due = NEVER
