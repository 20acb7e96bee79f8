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
    """The running totals of a replication."""

    time: float
    """In the time unit of the line file."""
    open_time: float
    profit: float
    stock: float
    """The value of the work that has gone into the parts now on the line."""


def upkeep(line: LineArrays, state: State, c: int) -> float:
    """What a component's failures and planned jobs have cost."""
    parameters = line.components[c]
    total = state.components[c].ledger.failures * line.jobs[parameters.repair].actual_cost
    total += state.jobs[parameters.repair].ledger.surcharge
    for j in (parameters.service, parameters.overhaul, parameters.inspection):
        total += (
            state.jobs[j].ledger.started * line.jobs[j].actual_cost + state.jobs[j].ledger.surcharge
        )
    return total


def profit(line: LineArrays, state: State) -> float:
    total = state.floor.ledger.revenue
    for s in range(len(state.stations)):
        last = line.machines[line.stations[s].end_machine - 1]
        for c in range(line.stations[s].first_component, last.end_component):
            total -= upkeep(line, state, c)
        total -= state.stations[s].ledger.moves * line.parameters.move_cost
    for m in range(len(state.machines) if line.parameters.has_rework else 0):
        total -= state.machines[m].ledger.rework_cost
    for k in range(len(line.spares)):
        spare = state.spares[k]
        held = spare.ledger.stock_time + spare.on_hand * (state.floor.now - spare.counted)
        total -= held * line.spares[k].holding
    return total


def read_account(line: LineArrays, state: State, i: int, accounts: Array, controls: Array) -> None:
    """Fill row i of `accounts` and of `controls`."""
    floor, parameters, account = state.floor, line.parameters, accounts[i]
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
