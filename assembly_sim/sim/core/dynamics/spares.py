"""Spares: their use, their orders and their delivery."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, NO_SPARE, REPAIR, WAITING
from assembly_sim.model.parameters import NEVER, NONE, JobParameters, LineArrays
from assembly_sim.sim.core.dynamics.activity import set_activity
from assembly_sim.sim.core.dynamics.draws import draw, positive_quanta
from assembly_sim.sim.core.dynamics.state import SpareState, State
from assembly_sim.sim.core.dynamics.trace import trace_event


def count_stock(spare: SpareState, now: float) -> None:
    """Bring the integral of the spares on hand up to now."""
    spare.ledger.stock_time += spare.on_hand * (now - spare.counted)
    spare.counted = now


def order_spare(line: LineArrays, state: State, k: int) -> None:
    """Order one of spare k in its first free place, and draw when it is delivered."""
    floor = state.floor
    spare = state.spares[k]
    place = line.spares[k].first_order
    while state.deliveries[place].due < NEVER:
        place += 1
    delivery = state.deliveries[place]
    delivery.ordered = floor.now
    delivery.due = floor.now + positive_quanta(draw(line.spares[k].actual_lead_time, spare.stream))
    floor.delivery_due = min(floor.delivery_due, delivery.due)
    spare.ledger.ordered += 1


def want_spare(line: LineArrays, state: State, c: int) -> int:
    """Order any spare that the failed component c needs, and return its machine's activity.

    That is NO_SPARE if it needs one and none is on hand, and else WAITING, for a crew.
    """
    k = line.components[c].spare
    if k == NONE:
        return WAITING
    state.spares[k].wanted += 1
    order_spare(line, state, k)
    return WAITING if state.spares[k].on_hand else NO_SPARE


def use_spare(line: LineArrays, state: State, job: JobParameters) -> None:
    """Take from stock any spare that a job which has just begun needs.

    A planned job orders a replacement. That of a repair was ordered at the failure.
    """
    k = line.components[job.component].spare
    if k == NONE or job.kind == INSPECTION:
        return
    spare = state.spares[k]
    count_stock(spare, state.floor.now)
    spare.on_hand -= 1
    spare.ledger.used += 1
    if job.kind == REPAIR:
        spare.wanted -= 1
    else:
        order_spare(line, state, k)
    update_waiting_failures(line, state, k)


def update_waiting_failures(line: LineArrays, state: State, k: int) -> None:
    """Make failed machines that want spare k wait for a crew if it is on hand, or else for it."""
    if not state.spares[k].wanted:
        return
    activity = WAITING if state.spares[k].on_hand else NO_SPARE
    for c in range(len(state.components)):
        parameters = line.components[c]
        machine = state.machines[parameters.machine]
        wants_spare = parameters.spare == k and state.components[c].level == parameters.levels
        if wants_spare and machine.job == WAIT and machine.activity != activity:
            set_activity(state, parameters.machine, activity)


def take_deliveries(line: LineArrays, state: State) -> None:
    """Put the spares that arrive now in stock, and call for a decision if a crew is free."""
    floor = state.floor
    floor.delivery_due = NEVER
    for k in range(len(line.spares)):
        for place in range(line.spares[k].first_order, line.spares[k].end_order):
            delivery = state.deliveries[place]
            if delivery.due == floor.now:
                delivery.due = NEVER
                count_stock(state.spares[k], floor.now)
                state.spares[k].on_hand += 1
                trace_event(floor, "delivery", k, state.spares[k].on_hand, 0)
                update_waiting_failures(line, state, k)
            floor.delivery_due = min(floor.delivery_due, delivery.due)
    if floor.free_crews:
        floor.at_decision = True
