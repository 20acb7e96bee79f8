"""Short stops, which the operator clears."""

from assembly_sim.model.activities import STOPPED, WORKING
from assembly_sim.model.parameters import LineArrays
from assembly_sim.sim.core.dynamics.activity import (
    become,
    open_clock_lag,
    open_clock_runs,
    schedule_wear,
    settle,
)
from assembly_sim.sim.core.dynamics.draws import draw, lasting
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.wear import set_alarms
from assembly_sim.sim.core.dynamics.work import interrupt


def await_stop(line: LineArrays, state: State, row: int, run: float) -> None:
    """`run` is the reading of its clock."""
    stop = state.stops[row]
    stop.at = run + lasting(draw(line.stops[row].between, stop.stream))


def take_stop(line: LineArrays, state: State, m: int) -> bool:
    """Begin a stop, if one is due on the machine. Returns False if its alarm is for wear."""
    machine, now = state.machines[m], state.floor.now
    settle(machine, now)
    for row in range(line.machines[m].first_stop, line.machines[m].end_stop):
        stop, any_time = state.stops[row], line.stops[row].on_open_clock
        run = machine.operating_clock
        if any_time:
            run = machine.calendar_clock - open_clock_lag(machine)
        if stop.at > run or (any_time and not open_clock_runs(machine)):
            continue
        if any_time or machine.activity == WORKING:
            machine.ledger.stops += 1
            interrupt(machine, now)
            machine.work_due = now + lasting(draw(line.stops[row].lasts, stop.stream))
            await_stop(line, state, row, run)
            become(state, m, STOPPED)
        else:  # it came just as the work ended, and so belongs to the next
            stop.at += 1
        set_alarms(line, state, m)
        schedule_wear(machine, now)
        return True
    if line.machines[m].stops_while_idle:  # the line may have closed since the alarm was set
        set_alarms(line, state, m)
        schedule_wear(machine, now)
    return machine.wear_due > now
