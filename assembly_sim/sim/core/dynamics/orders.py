"""Orders and pallets: when a part may be launched."""

from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.sim.core.dynamics.draws import draw, positive_quanta
from assembly_sim.sim.core.dynamics.state import Floor, touch
from assembly_sim.sim.core.dynamics.trace import trace_event


def await_order(line: LineArrays, floor: Floor) -> None:
    """Draw when the next order arrives. The gap runs only while the line is open."""
    floor.order_due = floor.order_left = NEVER
    if line.parameters.order_gap.mean:
        floor.order_left = positive_quanta(draw(line.parameters.order_gap, floor.order_stream))
    if not floor.closed:
        floor.order_due = floor.now + floor.order_left


def take_order(line: LineArrays, floor: Floor) -> None:
    """Add an order that has just arrived to those that wait, and draw the next."""
    floor.orders += 1
    floor.ledger.orders += 1
    await_order(line, floor)
    touch(floor, 0)


def may_launch(line: LineArrays, floor: Floor) -> bool:
    """Return whether the main line has a free pallet, and an order if it needs one."""
    ordered = floor.orders > 0 or not line.parameters.order_gap.mean
    return ordered and floor.in_process < line.parameters.pallets


def lose_excess_order(line: LineArrays, floor: Floor) -> None:
    """Lose an order that is beyond the backlog. Call this once parts have moved."""
    if floor.orders > line.parameters.backlog:
        floor.orders -= 1
        floor.ledger.lost_orders += 1
        trace_event(floor, "lost_order", 0, floor.orders, 0)
