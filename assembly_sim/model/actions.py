"""The numbering of the engines' actions.

A maintenance action is a row of `LineArrays.jobs`. Among reassignment actions, 0 keeps the plan, 1
goes home and 2 goes to the best balance. Next comes a block for each variant, with one action for
each station, and then come the moves of single tasks.
"""

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.variants import VARIANTS

WAIT = 0
KEEP, GO_HOME, GO_BALANCE, FIRST_VARIANT = range(4)
VARIANT_COUNT = len(VARIANTS)


def plan_count(line: LineArrays) -> int:
    """Return the number of actions that choose a whole plan."""
    return FIRST_VARIANT + VARIANT_COUNT * len(line.stations)


def variant_action(line: LineArrays, variant: int, s: int) -> int:
    """Return the action that takes work off station s in the way `variant`, such as `COVER`."""
    return FIRST_VARIANT + (variant - 1) * len(line.stations) + s


def variant_of(line: LineArrays, action: int) -> tuple[int, int]:
    """Return the variant, such as `COVER`, and the station of an action that takes work off one."""
    block, s = divmod(action - FIRST_VARIANT, len(line.stations))
    return 1 + block, s


def move_action(line: LineArrays, model: int, t: int, target: int) -> int:
    """Return the action that moves a model's task t to the station `target`."""
    return plan_count(line) + (model * len(line.tasks[0]) + t) * len(line.stations) + target


def move_of(line: LineArrays, action: int) -> tuple[int, int, int]:
    """Return the model, the task and the target station of a move action."""
    model_and_task, target = divmod(action - plan_count(line), len(line.stations))
    model, t = divmod(model_and_task, len(line.tasks[0]))
    return model, t, target
