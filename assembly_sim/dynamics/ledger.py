"""Reading the ledger, which the other rules write. Rewards and KPIs both come from here."""

from assembly_sim.dynamics.activity import settle
from assembly_sim.dynamics.luck import read_luck
from assembly_sim.dynamics.parts import count_parts
from assembly_sim.dynamics.state import State
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table


class Account:
    """The running totals of a replication."""

    time: float
    """In the time unit of the line file."""
    profit: float
    stock: float
    """The value of the work that has gone into the parts now on the line."""


def profit(line: LineArrays, state: State) -> float:
    total = state.floor.ledger.revenue
    for s in range(len(state.stations)):
        figures, ledger = line.stations[s], state.stations[s].ledger
        total -= ledger.failures * figures.repair.cost + ledger.services * figures.service.cost
        total -= ledger.overhauls * figures.overhaul.cost + ledger.moves * line.figures.move_cost
    return total


def read_account(line: LineArrays, state: State, i: int, accounts: Table, lucks: Table) -> None:
    """Fill row i of `accounts` and of `lucks`."""
    floor, figures, account = state.floor, line.figures, accounts[i]
    account["time"] = floor.now * figures.quantum
    account["profit"] = profit(line, state)
    account["stock"] = floor.work_in_process / figures.work * figures.value
    read_luck(line, state, lucks[i])


def close_books(line: LineArrays, state: State, i: int) -> None:
    """Bring every total that accrues with time up to now."""
    count_parts(state.floor, 0)
    for s in range(len(state.stations)):
        settle(line.stations[s], state.stations[s], state.floor.now)
