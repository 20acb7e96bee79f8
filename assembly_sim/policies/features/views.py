"""What a deciding role sees of a batch, and what its choices mean.

A choice is a column of the view's mask. Choice 0 waits, or keeps the plan.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, Self, get_args

import numpy as np

from assembly_sim.model.actions import FIRST_VARIANT, KEEP, WAIT, move_action, plan_count
from assembly_sim.model.activities import REPAIR, SERVICE
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, Rows
from assembly_sim.policies.features.versions import FEATURES
from assembly_sim.policies.rules.economics import money_scale
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY, binding_job
from assembly_sim.sim.core.decisions.features_v1 import (
    MOVE_FEATURES,
    observe_textbook,
    textbook_width,
    write_move,
)
from assembly_sim.sim.core.decisions.known import KnownState
from assembly_sim.sim.core.decisions.legal import (
    can_start,
    is_broken,
    mark_legal_moves,
    mark_legal_plans,
    may_wait,
)
from assembly_sim.sim.core.decisions.move_gains import rank_moves
from assembly_sim.sim.engines.engine import Engine

Role = Literal["maintenance", "reassignment"]
ROLES: tuple[Role, ...] = get_args(Role)
SHORTLIST = 12
MOVE_WIDTH = len(MOVE_FEATURES)
MOST_GAIN, MOST_PRICE = 1.0, 3.0
"""That a note shows, in units of `money_scale`."""


@dataclass(frozen=True)
class Sight:
    rows: Array
    """[replications, width] float32"""
    legal: Array
    """[replications, choices]; at least one choice in each row is legal."""
    meanings: Array
    """[replications, choices] the engine's action for each choice."""

    def actions(self, choices: Array) -> Array:
        return self.meanings[np.arange(len(choices)), choices]


class View(ABC):
    """The first `shared` choices concern the whole line. The rest come in blocks of a choice for
    each unit, or else are `listed` moves, each described at the end of the row.

    `features` is a key of `FEATURES`.
    """

    role: Role = "reassignment"
    shared = 1
    listed = 0
    notes: tuple[str, ...] = ()
    """What a rule can say of each choice. Single moves have none: rules choose whole plans."""
    adviser: RulePolicy | None = None

    def __init__(self, line: LineArrays, features: int) -> None:
        self.features = FEATURES[features][self.role]
        self.width = self.features.row_width(line) + self.listed * MOVE_WIDTH
        self.observe = self.features.observe
        self.columns = self.usual_actions(line)
        self.choices = len(self.columns)

    def textbook(self, line: LineArrays) -> Self:
        """The same choices, with the textbook state in place of the features."""
        view = copy.copy(self)
        view.width, view.observe = textbook_width(line), observe_textbook
        return view

    def advised_by(self, rule: RulePolicy) -> Self:
        """The same, with rows that end in a block for each of the `notes`."""
        view = copy.copy(self)
        if self.notes:
            view.adviser, view.width = rule, self.width + len(self.notes) * self.choices
        return view

    @property
    def shown_notes(self) -> tuple[str, ...]:
        return self.notes if self.adviser else ()

    def look(self, engine: Engine) -> Sight:
        with engine.at_rest():
            sight = self.list_choices(engine)
            engine.read(_by_row(self.observe), sight.rows)
            if self.adviser:
                blocks = np.hstack(self.take_notes(engine, sight, self.adviser))
                sight.rows[:, -blocks.shape[1] :] = blocks
        return sight

    def take_notes(self, engine: Engine, sight: Sight, rule: RulePolicy) -> list[Array]:
        """[replications, choices] for each of the `notes`."""
        return []

    def list_choices(self, engine: Engine) -> Sight:
        """A sight with its mask and its meanings, but no features yet."""
        sight = Sight(
            np.zeros((engine.count, self.width), np.float32),
            np.empty((engine.count, self.choices), bool),
            np.broadcast_to(self.columns, (engine.count, self.choices)),
        )
        return self.with_choices(engine, sight)

    @abstractmethod
    def usual_actions(self, line: LineArrays) -> Array:
        """[choices] the action of each choice, unless the moment gives it another."""

    @abstractmethod
    def with_choices(self, engine: Engine, sight: Sight) -> Sight:
        """The sight with its mask and its meanings filled in."""


class JobView(View):
    """Maintenance: wait, or service (if failed, repair), overhaul or inspect a component.

    While a job of the practice binds, only that job and repairs are legal. `stretches` say which
    bind besides the required ones; see `deadlines`.
    """

    role = "maintenance"
    notes = ("advised", "worth less price", "price")

    def __init__(self, line: LineArrays, features: int, stretches: Array | None = None) -> None:
        super().__init__(line, features)
        self.stretches = np.full(len(line.components), np.inf) if stretches is None else stretches
        self.scale = money_scale(line)

    def take_notes(self, engine: Engine, sight: Sight, rule: RulePolicy) -> list[Array]:
        worths, prices = (one[:, self.columns] / self.scale for one in rule.quotes(engine))
        unquoted = np.isnan(prices)
        return [
            sight.meanings == rule.jobs(engine)[:, None],
            np.where(unquoted, 0, (worths - prices).clip(-MOST_PRICE, MOST_GAIN)),
            np.where(unquoted, 0, prices.clip(max=MOST_PRICE)),
        ]

    def usual_actions(self, line: LineArrays) -> Array:
        kinds = ["service"] + ["overhaul"] * bool(line.parameters.has_overhaul)
        kinds += ["inspection"] * bool(line.parameters.has_inspection)
        return np.concatenate([[WAIT], *(line.components[kind] for kind in kinds)])

    def with_choices(self, engine: Engine, sight: Sight) -> Sight:
        jobs = sight.meanings.copy()
        engine.read(_list_jobs, self.stretches, jobs, sight.legal)
        return replace(sight, meanings=jobs)


class PlanView(View):
    """Reassignment by whole plans."""

    shared = FIRST_VARIANT
    notes = ("advised",)

    def take_notes(self, engine: Engine, sight: Sight, rule: RulePolicy) -> list[Array]:
        return [sight.meanings == rule.plans(engine)[:, None]]

    def usual_actions(self, line: LineArrays) -> Array:
        return np.arange(plan_count(line))

    def with_choices(self, engine: Engine, sight: Sight) -> Sight:
        engine.read(_by_row(mark_legal_plans), sight.legal)
        return sight


class MoveView(View):
    """Reassignment by single moves: a choice for each (model, task, target)."""

    def usual_actions(self, line: LineArrays) -> Array:
        return np.append(
            KEEP, np.arange(plan_count(line), move_action(line, len(line.models), 0, 0))
        )

    def with_choices(self, engine: Engine, sight: Sight) -> Sight:
        engine.read(_by_row(mark_legal_moves), sight.legal)
        return sight


class ShortlistView(View):
    """Reassignment by single moves, among the legal ones that would even out the loads most."""

    listed = SHORTLIST

    def usual_actions(self, line: LineArrays) -> Array:
        return np.full(1 + SHORTLIST, KEEP)

    def with_choices(self, engine: Engine, sight: Sight) -> Sight:
        moves = sight.meanings.copy()
        engine.read(_list_moves, sight.rows, moves, np.empty((engine.count, SHORTLIST)))
        sight.legal[:] = moves != KEEP
        sight.legal[:, 0] = True
        return replace(sight, meanings=moves)


@cache
def _by_row(fill_row: Callable[[LineArrays, KnownState, Array], None]) -> Callable[..., None]:
    def by_row(line: LineArrays, known: KnownState, i: int, rows: Array) -> None:
        fill_row(line, known, rows[i])

    return by_row


def _list_jobs(
    line: LineArrays, known: KnownState, i: int, stretches: Rows[float], jobs: Array, legal: Array
) -> None:
    has_crew = known.floor.free_crews > 0
    bound = binding_job(line, known, stretches) if has_crew else WAIT
    legal[i, 0] = may_wait(known) and bound == WAIT
    for choice in range(1, len(legal[i])):
        job = line.jobs[jobs[i, choice]]
        if job.kind == SERVICE and is_broken(line, known, job.component):
            jobs[i, choice] = line.components[job.component].repair
        j = jobs[i, choice]
        is_free = bound == WAIT and stretches[job.component] != AS_TODAY
        is_open = has_crew and (is_free or line.jobs[j].kind == REPAIR)
        legal[i, choice] = (is_open and can_start(line, known, j)) or j == bound


def _list_moves(
    line: LineArrays, known: KnownState, i: int, rows: Array, moves: Array, gains: Array
) -> None:
    rank_moves(line, known, 0.5, True, moves[i, 1:], gains[i])
    for place in range(SHORTLIST):
        if moves[i, 1 + place] != KEEP:
            start = len(rows[i]) - (SHORTLIST - place) * MOVE_WIDTH
            write_move(line, known, moves[i, 1 + place], rows[i, start : start + MOVE_WIDTH])
