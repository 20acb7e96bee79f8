"""Short stops, which the operator clears."""

from assembly_sim.model.activities import STOPPED, WORKING
from assembly_sim.model.parameters import LineArrays
from assembly_sim.sim.core.dynamics.activity import (
    open_clock_lag,
    open_clock_runs,
    schedule_wear,
    set_activity,
    settle,
)
from assembly_sim.sim.core.dynamics.draws import draw, positive_quanta
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.wear import set_alarms
from assembly_sim.sim.core.dynamics.work import interrupt


def await_stop(line: LineArrays, state: State, row: int, clock: float) -> None:
    """Draw when the short stop in this `row` next comes. `clock` is its clock's present reading."""
    stop = state.stops[row]
    stop.at = clock + positive_quanta(draw(line.stops[row].between, stop.stream))


def take_stop(line: LineArrays, state: State, m: int) -> bool:
    """Begin a short stop, if one is due on machine m. Return False if the alarm is for wear.

    It also brings the machine's clocks up to now, and draws the next stop of the same kind.
    """
    machine, now = state.machines[m], state.floor.now
    settle(machine, now)
    for row in range(line.machines[m].first_stop, line.machines[m].end_stop):
        stop, on_open_clock = state.stops[row], line.stops[row].on_open_clock
        clock = machine.operating_clock
        if on_open_clock:
            clock = machine.calendar_clock - open_clock_lag(machine)
        if stop.at > clock or (on_open_clock and not open_clock_runs(machine)):
            continue
        if on_open_clock or machine.activity == WORKING:
            machine.ledger.stops += 1
            interrupt(machine, now)
            machine.work_due = now + positive_quanta(draw(line.stops[row].lasts, stop.stream))
            await_stop(line, state, row, clock)
            set_activity(state, m, STOPPED)
        else:  # it came just as the work ended, and so belongs to the next
            stop.at += 1
        set_alarms(line, state, m)
        schedule_wear(machine, now)
        return True
    if line.machines[m].stops_while_idle:  # the line may have closed since the alarm was set
        set_alarms(line, state, m)
        schedule_wear(machine, now)
    return machine.wear_due > now
