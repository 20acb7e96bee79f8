"""Shared tasks: two neighbours take turns at one task, as the first of them starts each part.

Where the plan has the shared task is its *switch*. Throwing the switch is an ordinary move, with a
move's cost, changeover and hold. A part keeps the record of its own tasks, so the second station
does the task on just those parts that lack it.
"""

from typing import NamedTuple

from assembly_sim.model.parameters import NONE, WORD, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.routes import open_stations
from assembly_sim.sim.core.dynamics.moves import move_task
from assembly_sim.sim.core.dynamics.plans import is_covered
from assembly_sim.sim.core.dynamics.state import State, StationState


class CardBatch(NamedTuple):
    """A CardBatch holds sets of cards, which the replications take in turn."""

    cards: Array  # [sets, stations] of `Card`
    tasks: Array  # [sets, models, stations] as `State.shared`


def post_cards(line: LineArrays, state: State, i: int, batch: CardBatch) -> None:
    """Give each station of replication i its card, and the tasks that it shares with the next."""
    turn = i % len(batch.cards)
    for s in range(len(state.stations)):
        card, posted = batch.cards[turn][s], state.stations[s].card
        posted.pass_below = card.pass_below
        posted.keep_from = card.keep_from
        posted.pace = card.pace
        posted.lot_moves = card.lot_moves
        for model in range(len(line.models)):
            state.shared[model][s] = batch.tasks[turn][model][s]


def book_lot_moves(station: StationState, lots_done: int) -> None:
    """Charge the station for the moves of its next lot, rounded so that they add up over lots."""
    per_lot = station.card.lot_moves
    station.ledger.moves += int(per_lot * (lots_done + 1)) - int(per_lot * lots_done)


def may_switch(line: LineArrays, state: State, s: int, p: int) -> bool:
    """Return whether station s is free to do its shared task on part p, or else to pass it on.

    It is not while the plan is held, or while a cover or a relief has put the task or one of its
    neighbours in precedence elsewhere. Neither station may give up its last task.
    """
    model = state.parts[p].model
    t = state.shared[model][s]
    if state.floor.now < state.floor.held_until or state.done[p][t // WORD] >> (t % WORD) & 1:
        return False
    after = line.stations[s].next
    source = state.plan[model][t]
    if source not in (s, after) or state.stations[source].tasks < 2:
        return False
    target = after if source == s else s
    low, high = open_stations(line, line.tasks[model][t], t, state.plan[model])
    return low <= target <= high and not is_covered(state.stations[target])


def must_ask(line: LineArrays, state: State, s: int, p: int) -> bool:
    """Return whether station s needs an answer on a shared task before it can start part p."""
    return state.shared[state.parts[p].model][s] != NONE and may_switch(line, state, s, p)


def card_passes(line: LineArrays, state: State) -> bool:
    """Return whether the card of the station that asks tells it to pass its shared task on."""
    s = line.machines[state.floor.asker].station
    station = state.stations[s]
    waiting = state.buffers[s].parts + station.finished
    if waiting < station.card.pass_below:
        return True
    if waiting >= station.card.keep_from:
        return False
    model = state.parts[state.machines[state.floor.asker].part].model
    return state.plan[model][state.shared[model][s]] != s


def set_switch(line: LineArrays, state: State, passes: bool) -> None:
    """Move the asker's shared task to the next station if it `passes`, and else to its own."""
    s = line.machines[state.floor.asker].station
    model = state.parts[state.machines[state.floor.asker].part].model
    t = state.shared[model][s]
    target = line.stations[s].next if passes else s
    if state.plan[model][t] != target:
        move_task(line, state, model, t, target)
