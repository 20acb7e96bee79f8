"""What a deciding role sees of a batch, and what its choices mean.

A choice is a column of the view's mask. Choice 0 waits, or keeps the plan.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from assembly_sim.decisions.features_v1 import observe, row_width
from assembly_sim.decisions.move_gains import MOVE_FEATURES, rank_moves, see_move
from assembly_sim.dynamics.maintenance import job_count, mark_legal_jobs
from assembly_sim.dynamics.plans import (
    FIRST_VARIANT,
    KEEP,
    mark_legal_moves,
    mark_legal_plans,
    plan_count,
)
from assembly_sim.dynamics.state import State
from assembly_sim.dynamics.wear import worn_share
from assembly_sim.engines.engine import Engine
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table

Role = Literal["maintenance", "reassignment"]
ROLES: tuple[Role, ...] = get_args(Role)
SHORTLIST = 12
MOVE_WIDTH = len(MOVE_FEATURES)


@dataclass(frozen=True)
class Sight:
    rows: Table
    """[replications, width] float32"""
    legal: Table
    """[replications, choices]; at least one choice in each row is legal."""
    meanings: Table
    """[replications, choices] the engine's action for each choice."""

    def actions(self, choices: Table) -> Table:
        return self.meanings[np.arange(len(choices)), choices]


class View:
    """The first `shared` choices concern the whole line. The rest come in blocks of a choice for
    each station, or else are `listed` moves, each described at the end of the row.
    """

    width: int
    choices: int
    shared = 1
    listed = 0

    def look(self, engine: Engine) -> Sight:
        rows = np.zeros((engine.count, self.width), np.float32)
        legal = np.empty((engine.count, self.choices), bool)
        return Sight(rows, legal, self.fill(engine, rows, legal))

    def fill(self, engine: Engine, rows: Table, legal: Table) -> Table:
        """Fill the rows and the mask, and return the meanings."""
        raise NotImplementedError

    def numbered(self, engine: Engine, first: int = 1) -> Table:
        """Meanings where choice 1 is action `first`, and so on."""
        actions = np.arange(first - 1, first - 1 + self.choices)
        actions[0] = KEEP
        return np.broadcast_to(actions, (engine.count, self.choices))


class JobView(View):
    """Maintenance: wait, service or repair a station, or overhaul it."""

    def __init__(self, line: LineArrays) -> None:
        self.width, self.choices = row_width(line), job_count(line)

    def fill(self, engine: Engine, rows: Table, legal: Table) -> Table:
        engine.each(_observe, rows)
        engine.each(_legal_jobs, legal)
        return self.numbered(engine)


class PlanView(View):
    """Reassignment by whole plans."""

    shared = FIRST_VARIANT

    def __init__(self, line: LineArrays) -> None:
        self.width, self.choices = row_width(line), plan_count(line)

    def fill(self, engine: Engine, rows: Table, legal: Table) -> Table:
        engine.each(_observe, rows)
        engine.each(_legal_plans, legal)
        return self.numbered(engine)


class MoveView(View):
    """Reassignment by single moves: a choice for each (model, task, target)."""

    def __init__(self, line: LineArrays) -> None:
        self.width, self.choices = row_width(line), 1 + line.tasks.size * len(line.stations)

    def fill(self, engine: Engine, rows: Table, legal: Table) -> Table:
        engine.each(_observe, rows)
        engine.each(_legal_moves, legal)
        return self.numbered(engine, plan_count(engine.line))


class ShortlistView(View):
    """Reassignment by single moves, among the legal ones that would even out the loads most."""

    listed = SHORTLIST

    def __init__(self, line: LineArrays) -> None:
        self.width, self.choices = row_width(line) + SHORTLIST * MOVE_WIDTH, 1 + SHORTLIST

    def fill(self, engine: Engine, rows: Table, legal: Table) -> Table:
        meanings = np.zeros(legal.shape, np.int64)
        engine.each(_observe, rows)
        engine.each(_shortlist, rows, meanings, np.empty((engine.count, SHORTLIST)))
        legal[:] = meanings != KEEP
        legal[:, 0] = True
        return meanings


class TextbookView(View):
    """Another view's choices, with the textbook state: each model's station-by-task assignment
    matrix, then each station's health and maintenance count, min-max-scaled.
    """

    def __init__(self, line: LineArrays, inner: View) -> None:
        self.inner, self.choices = inner, inner.choices
        self.width = (line.tasks.size + 2) * len(line.stations)

    def fill(self, engine: Engine, rows: Table, legal: Table) -> Table:
        engine.each(_observe_textbook, rows)
        unseen = np.empty((engine.count, self.inner.width), np.float32)
        return self.inner.fill(engine, unseen, legal)


def _observe(line: LineArrays, state: State, i: int, rows: Table) -> None:
    observe(line, state, rows[i])


def _legal_jobs(line: LineArrays, state: State, i: int, legal: Table) -> None:
    mark_legal_jobs(line, state, legal[i])


def _legal_plans(line: LineArrays, state: State, i: int, legal: Table) -> None:
    mark_legal_plans(line, state, legal[i])


def _legal_moves(line: LineArrays, state: State, i: int, legal: Table) -> None:
    mark_legal_moves(line, state, legal[i])


def _shortlist(
    line: LineArrays, state: State, i: int, rows: Table, meanings: Table, gains: Table
) -> None:
    rank_moves(line, state, 0.5, True, meanings[i, 1:], gains[i])
    for place in range(SHORTLIST):
        if meanings[i, 1 + place] != KEEP:
            start = row_width(line) + place * MOVE_WIDTH
            see_move(line, state, meanings[i, 1 + place], rows[i, start : start + MOVE_WIDTH])


def _observe_textbook(line: LineArrays, state: State, i: int, rows: Table) -> None:
    count, tasks = len(state.stations), len(state.draft)
    for m in range(len(line.models)):
        for t in range(line.models[m].tasks):
            rows[i, (m * count + state.plan[m][t]) * tasks + t] = 1
    health, jobs = rows[i, -2 * count : -count], rows[i, -count:]
    for s in range(count):
        station = state.stations[s]
        health[s] = 1 - worn_share(line.stations[s], station, state.floor.now)
        jobs[s] = station.ledger.services + station.ledger.repairs + station.ledger.overhauls
    fewest, most = min(jobs), max(jobs)
    for s in range(count):
        jobs[s] = (jobs[s] - fewest) / max(1.0, most - fewest)
