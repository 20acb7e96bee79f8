"""How much a single move would even out the loads."""

from assembly_sim.model.actions import KEEP, move_action
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.routes import on_one_branch, open_stations, time_at
from assembly_sim.sim.core.decisions.known import KnownState, slowness


def pace(line: LineArrays, known: KnownState, s: int, heed_wear: bool) -> float:
    """What turns a station's load into cycle times."""
    return (slowness(line, known, s) if heed_wear else 1.0) / line.parameters.best_cycle


def relief(source: float, off: float, target: float, on: float) -> float:
    """The fall in the sum of fourth powers of two loads, in about cycle times."""
    return (source**4 - (source - off) ** 4 + target**4 - (target + on) ** 4) / 4


def move_gains(
    line: LineArrays, known: KnownState, model: int, t: int, target: int, heed_wear: bool
) -> tuple[float, float]:
    """The relief to the mean loads, and to the model's own."""
    task, source, share = (
        line.tasks[model][t],
        known.plan[model][t],
        line.mixes[known.floor.mix][model],
    )
    here, there = pace(line, known, source, heed_wear), pace(line, known, target, heed_wear)
    givers, takers = line.stations[source].machines, line.stations[target].machines
    off, on = time_at(task, source) * here / givers, time_at(task, target) * there / takers
    stations, own = known.stations, known.loads[model]
    return (
        relief(
            stations[source].load * here, share * off, stations[target].load * there, share * on
        ),
        share * relief(own[source] * here / givers, off, own[target] * there / takers, on),
    )


def rank_moves(
    line: LineArrays,
    known: KnownState,
    by_model: float,
    heed_wear: bool,
    actions: Array,
    gains: Array,
) -> None:
    """Fill `actions` and `gains` with the best legal moves, best first, then with KEEP.

    `by_model` is the weight of the model's own loads against the mean loads.
    """
    for place in range(len(actions)):
        actions[place], gains[place] = KEEP, -1e300
    for model in range(0 if known.floor.hold_left else len(line.models)):
        for t in range(line.models[model].tasks):
            low, high = open_stations(line, line.tasks[model][t], t, known.plan[model])
            for target in range(low, high + 1):
                if target != known.plan[model][t] and on_one_branch(line, low, target):
                    mean, own = move_gains(line, known, model, t, target, heed_wear)
                    gain = mean + by_model * (own - mean)
                    insert(actions, gains, move_action(line, model, t, target), gain)


def insert(actions: Array, gains: Array, action: int, gain: float) -> None:
    place = len(gains) - 1
    if gain <= gains[place]:
        return
    while place and gain > gains[place - 1]:
        actions[place], gains[place] = actions[place - 1], gains[place - 1]
        place -= 1
    actions[place], gains[place] = action, gain
