"""What a machine is doing, and the clocks that follow from it: the ledger's and wear's."""

from assembly_sim.model.activities import (
    BLOCKED,
    BYPASSED,
    CLOSED,
    STARVED,
    STOPPED,
    WORKING,
    is_down,
)
from assembly_sim.model.parameters import NEVER, ComponentParameters, LineArrays
from assembly_sim.sim.core.dynamics.state import Floor, MachineState, State, StationState
from assembly_sim.sim.core.dynamics.trace import trace_event


def settle(machine: MachineState, now: float) -> None:
    """Bring the machine's wear clocks and its time in each activity up to now."""
    span = now - machine.since
    machine.since = now
    machine.ledger.time_in[machine.activity] += span
    if machine.activity == WORKING:
        machine.operating_clock += span
    if not is_down(machine.activity):
        machine.calendar_clock += span


def wear_clock(parameters: ComponentParameters, machine: MachineState, now: float) -> float:
    """Return the present reading of the clock that a component of this machine wears by."""
    if parameters.calendar:
        return machine.calendar_clock + (0.0 if is_down(machine.activity) else now - machine.since)
    return machine.operating_clock + (now - machine.since if machine.activity == WORKING else 0.0)


def open_clock_lag(machine: MachineState) -> float:
    """Return how far the machine's open clock is behind its calendar clock.

    The open clock stands still in closed hours and short stops.
    """
    return machine.ledger.time_in[CLOSED] + machine.ledger.time_in[STOPPED]


def open_clock_runs(machine: MachineState) -> bool:
    """Return whether the machine is outside closed hours and short stops."""
    return (machine.activity != CLOSED) & (machine.activity != STOPPED)


def schedule_wear(machine: MachineState, now: float) -> None:
    """Set `wear_due` to when the machine next has an event that goes by a wear clock.

    Its clocks must be up to date. An event that its clock will not reach before it next stops is
    left out.
    """
    due = now + (machine.operating_alarm - machine.operating_clock)
    if due > (machine.work_due if machine.activity == WORKING else now):
        due = NEVER
    due = min(due, now + (machine.calendar_alarm - machine.calendar_clock))
    machine.wear_due = NEVER if is_down(machine.activity) else due


def set_activity(state: State, m: int, activity: int) -> None:
    """Switch machine m to an activity, bring its clocks up to now, and reschedule its wear."""
    machine, now = state.machines[m], state.floor.now
    settle(machine, now)
    machine.activity = activity
    schedule_wear(machine, now)
    trace_event(state.floor, "activity", m, activity, 0)


def idle_activity(floor: Floor, station: StationState, machine: MachineState) -> int:
    """Return why a machine that is up is not working: CLOSED, BLOCKED, STARVED or BYPASSED."""
    if floor.closed:
        return CLOSED
    if machine.finished:
        return BLOCKED
    return STARVED if station.tasks else BYPASSED


def become_idle(state: State, s: int, m: int) -> None:
    """Put machine m of station s in the idle activity that fits, as idle since now."""
    machine = state.machines[m]
    machine.idle_since = state.floor.now
    set_activity(state, m, idle_activity(state.floor, state.stations[s], machine))


def is_station_down(line: LineArrays, state: State, s: int) -> bool:
    """Return whether every machine of station s is down."""
    down = True
    for m in range(line.stations[s].first_machine, line.stations[s].end_machine):
        down &= is_down(state.machines[m].activity)
    return down
