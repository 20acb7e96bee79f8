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
from assembly_sim.sim.core.dynamics.trace import note


def settle(machine: MachineState, now: float) -> None:
    """Bring the machine's clocks up to now."""
    span = now - machine.since
    machine.since = now
    machine.ledger.time_in[machine.activity] += span
    if machine.activity == WORKING:
        machine.operating_clock += span
    if not is_down(machine.activity):
        machine.calendar_clock += span


def wear_clock(parameters: ComponentParameters, machine: MachineState, now: float) -> float:
    """The reading of the clock that a component of this machine wears by."""
    if parameters.calendar:
        return machine.calendar_clock + (0.0 if is_down(machine.activity) else now - machine.since)
    return machine.operating_clock + (now - machine.since if machine.activity == WORKING else 0.0)


def open_clock_lag(machine: MachineState) -> float:
    """The open clock is the calendar clock less closed hours and short stops, which this gives."""
    return machine.ledger.time_in[CLOSED] + machine.ledger.time_in[STOPPED]


def open_clock_runs(machine: MachineState) -> bool:
    return (machine.activity != CLOSED) & (machine.activity != STOPPED)


def schedule_wear(machine: MachineState, now: float) -> None:
    """Set `wear_due`, if a settled wear clock reaches its alarm before it next stops."""
    due = now + (machine.operating_alarm - machine.operating_clock)
    if due > (machine.work_due if machine.activity == WORKING else now):
        due = NEVER
    due = min(due, now + (machine.calendar_alarm - machine.calendar_clock))
    machine.wear_due = NEVER if is_down(machine.activity) else due


def become(state: State, m: int, activity: int) -> None:
    machine, now = state.machines[m], state.floor.now
    settle(machine, now)
    machine.activity = activity
    schedule_wear(machine, now)
    note(state.floor, "activity", m, activity, 0)


def idleness(floor: Floor, station: StationState, machine: MachineState) -> int:
    """Why a machine that is up is not working."""
    if floor.closed:
        return CLOSED
    if machine.finished:
        return BLOCKED
    return STARVED if station.tasks else BYPASSED


def become_idle(state: State, s: int, m: int) -> None:
    machine = state.machines[m]
    machine.idle_since = state.floor.now
    become(state, m, idleness(state.floor, state.stations[s], machine))


def is_station_down(line: LineArrays, state: State, s: int) -> bool:
    down = True
    for m in range(line.stations[s].first_machine, line.stations[s].end_machine):
        down &= is_down(state.machines[m].activity)
    return down
