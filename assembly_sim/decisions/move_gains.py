"""How much a single move would even out the loads, judged from what a plant knows."""

from assembly_sim.decisions.features_v1 import mean_load, squash
from assembly_sim.dynamics.moves import leeway
from assembly_sim.dynamics.plans import KEEP, move_action, move_of
from assembly_sim.dynamics.state import State
from assembly_sim.dynamics.wear import worn_share
from assembly_sim.dynamics.work import time_at
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table

MOVE_FEATURES = (
    "source",
    "target",
    "gain on mean loads",
    "gain on the model's loads",
    "work moved",
    "work added",
    "model's load at the source",
    "model's load at the target",
)


def pace(line: LineArrays, state: State, s: int, heed_wear: bool) -> float:
    """What turns a station's load into cycle times."""
    figures = line.stations[s]
    x = worn_share(figures, state.stations[s], state.floor.now) if heed_wear else 0.0
    return (1 + figures.slowdown * x * x) / line.figures.best_cycle


def relief(source: float, off: float, target: float, on: float) -> float:
    """The fall in the sum of fourth powers of two loads, in about cycle times."""
    return (source**4 - (source - off) ** 4 + target**4 - (target + on) ** 4) / 4


def move_gains(
    line: LineArrays, state: State, m: int, t: int, target: int, heed_wear: bool
) -> tuple[float, float]:
    """The relief to the mean loads, which `draft_loads` must hold, and to the model's own."""
    task, source, share = line.tasks[m][t], state.plan[m][t], line.mixes[state.floor.mix][m]
    here, there = pace(line, state, source, heed_wear), pace(line, state, target, heed_wear)
    off, on = time_at(task, source) * here, time_at(task, target) * there
    means, own = state.draft_loads, state.loads[m]
    return (
        relief(means[source] * here, share * off, means[target] * there, share * on),
        share * relief(own[source] * here, off, own[target] * there, on),
    )


def rank_moves(
    line: LineArrays, state: State, by_model: float, heed_wear: bool, actions: Table, gains: Table
) -> None:
    """Fill `actions` and `gains` with the best legal moves, best first, then with KEEP.

    `by_model` is the weight of the model's own loads against the mean loads.
    """
    for s in range(len(state.stations)):
        state.draft_loads[s] = mean_load(line, state, s)
    for place in range(len(actions)):
        actions[place], gains[place] = KEEP, -1e300
    for m in range(len(line.models)):
        for t in range(line.models[m].tasks):
            low, high = leeway(line, line.tasks[m][t], t, state.plan[m])
            for target in range(low, high + 1):
                if target != state.plan[m][t]:
                    mean, own = move_gains(line, state, m, t, target, heed_wear)
                    gain = mean + by_model * (own - mean)
                    insert(actions, gains, move_action(line, m, t, target), gain)


def insert(actions: Table, gains: Table, action: int, gain: float) -> None:
    place = len(gains) - 1
    if gain <= gains[place]:
        return
    while place and gain > gains[place - 1]:
        actions[place], gains[place] = actions[place - 1], gains[place - 1]
        place -= 1
    actions[place], gains[place] = action, gain


def see_move(line: LineArrays, state: State, action: int, features: Table) -> None:
    """Describe a move that `rank_moves` has just listed."""
    m, t, target = move_of(line, action)
    task, source, cycle = line.tasks[m][t], state.plan[m][t], line.figures.best_cycle
    share = line.mixes[state.floor.mix][m]
    mean, own = move_gains(line, state, m, t, target, True)
    features[0], features[1] = source, target
    features[2], features[3] = squash(30 * mean), squash(30 * own)
    features[4] = 10 * share * task.time / cycle
    features[5] = 30 * share * (time_at(task, target) - time_at(task, source)) / cycle
    features[6] = min(3.0, state.loads[m][source] / cycle) - 1
    features[7] = min(3.0, (state.loads[m][target] + time_at(task, target)) / cycle) - 1
