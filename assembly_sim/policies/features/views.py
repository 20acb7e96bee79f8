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
"""The number of moves that a `ShortlistView` offers."""
MOVE_WIDTH = len(MOVE_FEATURES)
MOST_GAIN = 1.0
"""The largest gain that a note shows, in units of `money_scale`."""
MOST_PRICE = 3.0
"""The largest price, or loss, that a note shows, in units of `money_scale`."""


@dataclass(frozen=True)
class Sight:
    """A Sight holds what a role sees of a batch at one decision, and the choices that it has."""

    rows: Array
    """The observations, as float32 [replications, width]."""
    legal: Array
    """The mask, as [replications, choices]. At least one choice in each row is legal."""
    meanings: Array
    """The engine's action for each choice, as [replications, choices]."""

    def actions(self, choices: Array) -> Array:
        """Return the engine's action for the choice made in each replication."""
        return self.meanings[np.arange(len(choices)), choices]


class View(ABC):
    """A View turns an engine's known state into one role's observations and choices.

    The first `shared` choices concern the whole line. The rest come in blocks of a choice for each
    unit, or else are `listed` moves, each described at the end of the row. `features` is a key of
    `FEATURES`.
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
        self.columns = self.default_actions(line)
        self.choices = len(self.columns)

    def textbook(self, line: LineArrays) -> Self:
        """Return a view with the same choices, and the unprocessed state in place of features.

        That state is the plan, each component's health, and each one's count of jobs.
        """
        view = copy.copy(self)
        view.width = textbook_width(line)
        view.observe = observe_textbook
        return view

    def advised_by(self, rule: RulePolicy) -> Self:
        """Return a view whose rows end in the rule's advice: a block for each of the `notes`.

        A view of single moves takes no advice, and is copied as it is.
        """
        view = copy.copy(self)
        if self.notes:
            view.adviser = rule
            view.width = self.width + len(self.notes) * self.choices
        return view

    @property
    def shown_notes(self) -> tuple[str, ...]:
        """The names of the blocks of advice that end each row, if the view has an adviser."""
        return self.notes if self.adviser else ()

    def look(self, engine: Engine) -> Sight:
        """Return the observations, the mask and the choices' meanings for the engine as it is."""
        with engine.at_rest():
            sight = self.list_choices(engine)
            engine.read(_by_row(self.observe), sight.rows)
            if self.adviser:
                blocks = np.hstack(self.note_blocks(engine, sight, self.adviser))
                sight.rows[:, -blocks.shape[1] :] = blocks
        return sight

    def note_blocks(self, engine: Engine, sight: Sight, rule: RulePolicy) -> list[Array]:
        """Return the rule's advice: an array of [replications, choices] for each of the `notes`."""
        return []

    def list_choices(self, engine: Engine) -> Sight:
        """Return a sight with its mask and its meanings, but no features yet."""
        sight = Sight(
            np.zeros((engine.count, self.width), np.float32),
            np.empty((engine.count, self.choices), bool),
            np.broadcast_to(self.columns, (engine.count, self.choices)),
        )
        return self.fill_choices(engine, sight)

    @abstractmethod
    def default_actions(self, line: LineArrays) -> Array:
        """Return the engine's action for each choice, unless the moment gives it another."""

    @abstractmethod
    def fill_choices(self, engine: Engine, sight: Sight) -> Sight:
        """Return the sight with its mask and its meanings filled in."""


class JobView(View):
    """A JobView offers maintenance: wait, or service (if failed, repair), overhaul or inspect.

    While a job of the practice binds, only that job and repairs are legal. `stretches` say which
    bind besides the required ones; see `deadlines`.
    """

    role = "maintenance"
    notes = ("advised", "worth less price", "price")

    def __init__(self, line: LineArrays, features: int, stretches: Array | None = None) -> None:
        super().__init__(line, features)
        self.stretches = np.full(len(line.components), np.inf) if stretches is None else stretches
        self.scale = money_scale(line)

    def note_blocks(self, engine: Engine, sight: Sight, rule: RulePolicy) -> list[Array]:
        """Return which job the rule advises, each job's worth less its price, and its price."""
        worths, prices = (by_job[:, self.columns] / self.scale for by_job in rule.quotes(engine))
        unquoted = np.isnan(prices)
        return [
            sight.meanings == rule.jobs(engine)[:, None],
            np.where(unquoted, 0, (worths - prices).clip(-MOST_PRICE, MOST_GAIN)),
            np.where(unquoted, 0, prices.clip(max=MOST_PRICE)),
        ]

    def default_actions(self, line: LineArrays) -> Array:
        """Return WAIT, then a block of all services, and any of overhauls and inspections."""
        kinds = ["service"]
        if line.parameters.has_overhaul:
            kinds.append("overhaul")
        if line.parameters.has_inspection:
            kinds.append("inspection")
        return np.concatenate([[WAIT], *(line.components[kind] for kind in kinds)])

    def fill_choices(self, engine: Engine, sight: Sight) -> Sight:
        """Mark the legal jobs in the sight's mask, and return a sight that shares that mask.

        In it, the choice to service a failed component means its repair.
        """
        jobs = sight.meanings.copy()
        engine.read(_list_jobs, self.stretches, jobs, sight.legal)
        return replace(sight, meanings=jobs)


class PlanView(View):
    """A PlanView offers reassignment by whole plans."""

    shared = FIRST_VARIANT
    notes = ("advised",)

    def note_blocks(self, engine: Engine, sight: Sight, rule: RulePolicy) -> list[Array]:
        """Return one block, which marks the plan that the rule advises."""
        return [sight.meanings == rule.advised_plans(engine)[:, None]]

    def default_actions(self, line: LineArrays) -> Array:
        """Return the actions that keep the plan or pick another, in the engine's order."""
        return np.arange(plan_count(line))

    def fill_choices(self, engine: Engine, sight: Sight) -> Sight:
        """Mark the legal plans in the sight's mask, and return the sight."""
        engine.read(_by_row(mark_legal_plans), sight.legal)
        return sight


class MoveView(View):
    """A MoveView offers reassignment by single moves: a choice for each (model, task, target)."""

    def default_actions(self, line: LineArrays) -> Array:
        """Return KEEP, and then the action of every single move."""
        end_of_moves = move_action(line, len(line.models), 0, 0)
        return np.append(KEEP, np.arange(plan_count(line), end_of_moves))

    def fill_choices(self, engine: Engine, sight: Sight) -> Sight:
        """Mark the legal moves in the sight's mask, and return the sight."""
        engine.read(_by_row(mark_legal_moves), sight.legal)
        return sight


class ShortlistView(View):
    """A ShortlistView offers the few legal single moves that would even out the loads most."""

    listed = SHORTLIST

    def default_actions(self, line: LineArrays) -> Array:
        """Return KEEP for every choice, since the moves are known only at each decision."""
        return np.full(1 + SHORTLIST, KEEP)

    def fill_choices(self, engine: Engine, sight: Sight) -> Sight:
        """Return the sight with the best moves as its choices, each described in its row.

        The mask and the rows of the given sight are filled in place.
        """
        moves = sight.meanings.copy()
        gains = np.empty((engine.count, SHORTLIST))
        engine.read(_list_moves, sight.rows, moves, gains)
        sight.legal[:] = moves != KEEP
        sight.legal[:, 0] = True
        return replace(sight, meanings=moves)


@cache
def _by_row(fill_row: Callable[[LineArrays, KnownState, Array], None]) -> Callable[..., None]:
    """Wrap a function that fills one row, so that `Engine.read` can call it on replication i."""

    def by_row(line: LineArrays, known: KnownState, i: int, rows: Array) -> None:
        fill_row(line, known, rows[i])

    return by_row


def _list_jobs(
    line: LineArrays, known: KnownState, i: int, stretches: Rows[float], jobs: Array, legal: Array
) -> None:
    """Fill row i of `legal`, and in row i of `jobs` turn failed components' services to repairs."""
    has_crew = known.floor.free_crews > 0
    binding = binding_job(line, known, stretches) if has_crew else WAIT
    legal[i, 0] = may_wait(known) and binding == WAIT
    for choice in range(1, len(legal[i])):
        job = line.jobs[jobs[i, choice]]
        if job.kind == SERVICE and is_broken(line, known, job.component):
            jobs[i, choice] = line.components[job.component].repair
        j = jobs[i, choice]
        is_unbound = binding == WAIT and stretches[job.component] != AS_TODAY
        is_allowed = has_crew and (is_unbound or line.jobs[j].kind == REPAIR)
        legal[i, choice] = (is_allowed and can_start(line, known, j)) or j == binding


def _list_moves(
    line: LineArrays, known: KnownState, i: int, rows: Array, moves: Array, gains: Array
) -> None:
    """Put the best legal moves in row i of `moves`, and their features at the end of `rows[i]`."""
    rank_moves(line, known, 0.5, True, moves[i, 1:], gains[i])
    for place in range(SHORTLIST):
        if moves[i, 1 + place] != KEEP:
            start = len(rows[i]) - (SHORTLIST - place) * MOVE_WIDTH
            write_move(line, known, moves[i, 1 + place], rows[i, start : start + MOVE_WIDTH])
