"""Reading the ledger, which the other dynamics write. Rewards and KPIs both come from here."""

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.sim.core.dynamics.activity import settle
from assembly_sim.sim.core.dynamics.calendar import count_hours
from assembly_sim.sim.core.dynamics.control_variates import read_controls
from assembly_sim.sim.core.dynamics.parts import count_parts
from assembly_sim.sim.core.dynamics.spares import count_stock
from assembly_sim.sim.core.dynamics.state import State, open_time


class Account:
    """An Account holds the running totals of a replication, from which rewards are made."""

    time: float
    """The time so far, in the time unit of the line file."""
    open_time: float
    profit: float
    stock: float
    """The value of the work that has gone into the parts now on the line."""


def upkeep(line: LineArrays, state: State, c: int) -> float:
    """Return what the failures and planned jobs of component c have cost."""
    parameters = line.components[c]
    total = state.components[c].ledger.failures * line.jobs[parameters.repair].actual_cost
    total += state.jobs[parameters.repair].ledger.surcharge
    for j in (parameters.service, parameters.overhaul, parameters.inspection):
        ledger = state.jobs[j].ledger
        total += ledger.started * line.jobs[j].actual_cost + ledger.surcharge
    return total


def profit(line: LineArrays, state: State) -> float:
    """Return the revenue so far, less the costs of upkeep, moves, rework and spares in stock."""
    total = state.floor.ledger.revenue
    for s in range(len(state.stations)):
        last_machine = line.machines[line.stations[s].end_machine - 1]
        for c in range(line.stations[s].first_component, last_machine.end_component):
            total -= upkeep(line, state, c)
        total -= state.stations[s].ledger.moves * line.parameters.move_cost
    if line.parameters.has_rework:
        for m in range(len(state.machines)):
            total -= state.machines[m].ledger.rework_cost
    for k in range(len(line.spares)):
        spare = state.spares[k]
        stock_time = spare.ledger.stock_time + spare.on_hand * (state.floor.now - spare.counted)
        total -= stock_time * line.spares[k].holding
    return total


def read_account(line: LineArrays, state: State, i: int, accounts: Array, controls: Array) -> None:
    """Write the state's `Account` and control variates into row i of the two arrays."""
    floor = state.floor
    parameters = line.parameters
    account = accounts[i]
    account["time"] = floor.now * parameters.quantum
    account["open_time"] = open_time(floor) * parameters.quantum
    account["profit"] = profit(line, state)
    account["stock"] = floor.work_in_process / parameters.work * parameters.value
    read_controls(line, state, controls[i])


def update_ledgers(line: LineArrays, state: State, i: int) -> None:
    """Bring every total that accrues with time up to now."""
    count_parts(state.floor, 0)
    count_hours(line, state.floor)
    for k in range(len(line.spares)):
        count_stock(state.spares[k], state.floor.now)
    for m in range(len(state.machines)):
        settle(state.machines[m], state.floor.now)
