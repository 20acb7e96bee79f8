"""A rule's shared tasks, as the cards that the engines read and as records for people."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import blank
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.dynamics.sharing import CardBatch
from assembly_sim.sim.core.dynamics.state import Card
from assembly_sim.sim.engines.coarse import is_coarse


class SharedTask(NamedTuple):
    """A SharedTask is one model's task at which `station` and the next take turns."""

    model: int
    task: int
    station: int


def shared_tasks_of(rule: Rule) -> Iterator[SharedTask]:
    """Yield the tasks that a rule shares, model by model."""
    for place, task in enumerate(rule.shared_tasks or ()):
        if task is not None:
            model, station = divmod(place, len(rule.pass_below or ()))
            yield SharedTask(model, task, station)


def card_batch(line: LineArrays, rules: Sequence[Rule]) -> CardBatch | None:
    """Return each rule's cards, or None if no rule shares a task.

    The coarse line has no single parts to share a task on. There each station is given the pace and
    the moves that sharing gives it on the real line.
    """
    if not any(rule.shared_tasks for rule in rules):
        return None
    cards = blank(Card, len(rules), len(line.stations))
    cards["pace"] = 1
    tasks = np.full((len(rules), len(line.models), len(line.stations)), NONE)
    for number, rule in enumerate(rules):
        if is_coarse(line):
            cards["pace"][number] = rule.paces or 1
            cards["lot_moves"][number] = np.multiply(rule.move_rates or 0, line.parameters.lot)
        elif rule.pass_below and rule.card_gaps:
            cards["pass_below"][number] = rule.pass_below
            cards["keep_from"][number] = np.add(rule.pass_below, rule.card_gaps)
            for model, task, station in shared_tasks_of(rule):
                tasks[number, model, station] = task
    return CardBatch(cards, tasks)
