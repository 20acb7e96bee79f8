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
    for name, given in (now.spares or {}).items():
        if name not in spec.spares:
            remedy = suggestion(name, spec.spares) if spec.spares else "The line file has none"
            yield Problem(("spares", name), f"unknown spare. {remedy}")
        elif given.on_order is not None and len(given.ordered) > given.on_order:
            text = (
                f"lists {len(given.ordered)} times, but {given.on_order} are on order. Correct it"
            )
            yield Problem(("spares", name, "ordered"), text)


def set_spares(line: LineArrays, known: KnownState, spec: Line, now: LineNow) -> Iterator[str]:
    """Once failures are known. Yields what it had to assume."""
    for k, name in enumerate(spec.spares):
        parameters, spare, given = line.spares[k], known.spares[k], (now.spares or {}).get(name)
        waiting = [
            known.machines[one.machine]
            for c, one in enumerate(line.components)
            if one.spare == k and is_broken(line, known, c) and not known.machines[one.machine].job
        ]
        if given is None or given.on_hand is None:
            yield f"No `on_hand` is given for the spare {name}, so its stock is taken to be full."
        given = given or SpareNow()
        on_hand = parameters.stock if given.on_hand is None else given.on_hand
        spare.wanted, whole_stock = len(waiting), parameters.stock + len(waiting)
        spare.on_hand = min(on_hand, whole_stock)
        count, stated = whole_stock - spare.on_hand, max(given.on_order or 0, len(given.ordered))
        if on_hand + stated > whole_stock:
            stock = parameters.stock
            yield f"The spare {name} is above its stock of {stock}. The surplus is ignored."
        elif count > stated:
            yield f"{count - stated} more of the spare {name} are taken to be ordered now."
        if min(stated, count) > len(given.ordered):
            yield f"Orders of the spare {name} are taken to be half way."
        ago = sorted(
            (round(time / line.parameters.quantum) for time in given.ordered), reverse=True
        )
        ago += [round(parameters.lead_time.mean / 2)] * (min(stated, count) - len(ago)) + [
            0
        ] * count
        for place, time in enumerate(ago[:count], parameters.first_order):
            known.ordered[place] = known.floor.now - time
        for machine in waiting:
            machine.activity = WAITING if spare.on_hand else NO_SPARE


def spare_keys(
    line: LineArrays, known: KnownState, k: int, written: Callable[[float], float]
) -> dict[str, Any]:
    places = slice(line.spares["first_order"][k], line.spares["end_order"][k])
    ago = [written(known.floor.now - time) for time in known.ordered[places] if time < NEVER]
    keys = {"on_hand": known.spares[k].on_hand, "on_order": len(ago)}
    return keys | ({"ordered": ago} if ago else {})
