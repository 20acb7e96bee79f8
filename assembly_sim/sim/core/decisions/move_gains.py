"""How much a single move would even out the loads."""

from assembly_sim.model.actions import KEEP, move_action
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.routes import on_one_branch, open_stations, time_at
from assembly_sim.sim.core.decisions.known import KnownState, slowness


def cycles_per_load(line: LineArrays, known: KnownState, s: int, heed_wear: bool) -> float:
    """Return the factor that turns a load at station s into cycles of the best balance."""
    return (slowness(line, known, s) if heed_wear else 1.0) / line.parameters.best_cycle


def relief(source: float, off: float, target: float, on: float) -> float:
    """Return how much a move evens out two loads, in about cycle times.

    The move takes `off` from the load `source` and puts `on` the load `target`. The measure is a
    quarter of the fall in the sum of their fourth powers.
    """
    return (source**4 - (source - off) ** 4 + target**4 - (target + on) ** 4) / 4


def move_gains(
    line: LineArrays, known: KnownState, model: int, t: int, target: int, heed_wear: bool
) -> tuple[float, float]:
    """Return the `relief` from moving task t to `target`, for the mean loads and the model's.

    With `heed_wear`, each load is multiplied by its station's slowness.
    """
    task = line.tasks[model][t]
    source = known.plan[model][t]
    share = line.mixes[known.floor.mix][model]
    source_scale = cycles_per_load(line, known, source, heed_wear)
    target_scale = cycles_per_load(line, known, target, heed_wear)
    source_machines, target_machines = (
        line.stations[source].machines,
        line.stations[target].machines,
    )
    off = time_at(task, source) * source_scale / source_machines
    on = time_at(task, target) * target_scale / target_machines
    source_mean = known.stations[source].load * source_scale
    target_mean = known.stations[target].load * target_scale
    source_load = known.loads[model][source] * source_scale / source_machines
    target_load = known.loads[model][target] * target_scale / target_machines
    mean_gain = relief(source_mean, share * off, target_mean, share * on)
    model_gain = share * relief(source_load, off, target_load, on)
    return mean_gain, model_gain


def rank_moves(
    line: LineArrays,
    known: KnownState,
    by_model: float,
    heed_wear: bool,
    actions: Array,
    gains: Array,
) -> None:
    """Fill `actions` and `gains` with the best legal moves, best first, then with KEEP.

    `by_model` is the weight of the model's own loads against the mean loads. No move is legal while
    the plan is held.
    """
    for place in range(len(actions)):
        actions[place], gains[place] = KEEP, -1e300
    if known.floor.hold_left:
        return
    for model in range(len(line.models)):
        for t in range(line.models[model].tasks):
            low, high = open_stations(line, line.tasks[model][t], t, known.plan[model])
            for target in range(low, high + 1):
                if target != known.plan[model][t] and on_one_branch(line, low, target):
                    mean_gain, model_gain = move_gains(line, known, model, t, target, heed_wear)
                    gain = mean_gain + by_model * (model_gain - mean_gain)
                    action = move_action(line, model, t, target)
                    insert_by_gain(actions, gains, action, gain)


def insert_by_gain(actions: Array, gains: Array, action: int, gain: float) -> None:
    """Insert an action into the best-first lists, if it beats their last, which drops out."""
    place = len(gains) - 1
    if gain <= gains[place]:
        return
    while place and gain > gains[place - 1]:
        actions[place], gains[place] = actions[place - 1], gains[place - 1]
        place -= 1
    actions[place], gains[place] = action, gain
