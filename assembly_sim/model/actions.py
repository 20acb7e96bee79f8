"""How the engines' actions are numbered.

Maintenance's is a row of `LineArrays.jobs`. Of reassignment's, 0 keeps the plan, 1 goes home and 2
goes to the best balance; then come a block of one for each station for every variant, and then the
single moves.
"""

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.variants import VARIANTS

WAIT = 0
KEEP, GO_HOME, GO_BALANCE, FIRST_VARIANT = range(4)
VARIANT_COUNT = len(VARIANTS)


def plan_count(line: LineArrays) -> int:
    """The number of actions that choose a whole plan."""
    return FIRST_VARIANT + VARIANT_COUNT * len(line.stations)


def variant_action(line: LineArrays, variant: int, s: int) -> int:
    return FIRST_VARIANT + (variant - 1) * len(line.stations) + s


def variant_of(line: LineArrays, action: int) -> tuple[int, int]:
    """The variant and the station of a variant action."""
    block, s = divmod(action - FIRST_VARIANT, len(line.stations))
    return 1 + block, s


def move_action(line: LineArrays, model: int, t: int, target: int) -> int:
    return plan_count(line) + (model * len(line.tasks[0]) + t) * len(line.stations) + target


def move_of(line: LineArrays, action: int) -> tuple[int, int, int]:
    """The model, task and target of a move action."""
    pair, target = divmod(action - plan_count(line), len(line.stations))
    model, t = divmod(pair, len(line.tasks[0]))
    return model, t, target
