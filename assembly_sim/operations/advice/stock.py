"""The spares of a state file. The model keeps those on hand and on order at the line's `stock`."""

from collections.abc import Callable, Iterator
from typing import Any

from assembly_sim.io.states.spec import LineNow, SpareNow
from assembly_sim.model.activities import NO_SPARE, WAITING
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.sim.core.decisions.known import KnownState
from assembly_sim.sim.core.decisions.legal import is_broken
from assembly_sim.support.errors import suggestion
from assembly_sim.support.settings import Problem


def spare_problems(spec: Line, now: LineNow) -> Iterator[Problem]:
    """Yield a problem for each unknown spare, and each with more order times than orders."""
    for name, stated in (now.spares or {}).items():
        if name not in spec.spares:
            remedy = suggestion(name, spec.spares) if spec.spares else "The line file has none"
            yield Problem(("spares", name), f"unknown spare. {remedy}")
        elif stated.on_order is not None and len(stated.ordered) > stated.on_order:
            text = f"lists {len(stated.ordered)} times, but {stated.on_order} are on order"
            yield Problem(("spares", name, "ordered"), f"{text}. Correct it")


def set_spares(line: LineArrays, known: KnownState, spec: Line, now: LineNow) -> list[str]:
    """Set the spares on hand and on order, once failures are set. Return any assumptions.

    A failed machine that needs a spare is also set to wait for it, or else for a crew.
    """
    notes = []
    for k, name in enumerate(spec.spares):
        parameters, spare = line.spares[k], known.spares[k]
        stock = parameters.stock
        stated = (now.spares or {}).get(name) or SpareNow()
        waiting = [
            known.machines[component.machine]
            for c, component in enumerate(line.components)
            if component.spare == k and is_broken(line, known, c)
            if not known.machines[component.machine].job
        ]
        if stated.on_hand is None:
            notes.append(
                f"No `on_hand` is given for the spare {name}, so its stock is taken to be full."
            )
        on_hand = stock if stated.on_hand is None else stated.on_hand
        total = stock + len(waiting)  # each failure has ordered one more
        spare.wanted = len(waiting)
        spare.on_hand = min(on_hand, total)
        orders = total - spare.on_hand
        stated_orders = max(stated.on_order or 0, len(stated.ordered))
        if on_hand + stated_orders > total:
            notes.append(f"The spare {name} is above its stock of {stock}. The surplus is ignored.")
        elif (new_orders := orders - stated_orders) > 0:
            notes.append(f"{new_orders} more of the spare {name} are taken to be ordered now.")
        quantum = line.parameters.quantum
        ago = sorted((round(time / quantum) for time in stated.ordered), reverse=True)
        undated = min(stated_orders, orders) - len(ago)
        if undated > 0:
            notes.append(f"Orders of the spare {name} are taken to be half way.")
            ago += [round(parameters.lead_time.mean / 2)] * undated
        ago += [0] * orders
        for place, time in enumerate(ago[:orders], parameters.first_order):
            known.ordered[place] = known.floor.now - time
        for machine in waiting:
            machine.activity = WAITING if spare.on_hand else NO_SPARE
    return notes


def spare_keys(
    line: LineArrays, known: KnownState, k: int, written: Callable[[float], float]
) -> dict[str, Any]:
    """Return the state keys of spare `k`. `written` turns quanta into the file's times."""
    places = slice(line.spares["first_order"][k], line.spares["end_order"][k])
    ago = [written(known.floor.now - time) for time in known.ordered[places] if time < NEVER]
    keys = {"on_hand": known.spares[k].on_hand, "on_order": len(ago)}
    return keys | ({"ordered": ago} if ago else {})
