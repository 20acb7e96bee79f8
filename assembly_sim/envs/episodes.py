"""A batch of lines cut into episodes: what every environment is built on."""

import copy
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.envs.actions import BOUND, Fallback, action_names, look, view_of
from assembly_sim.io.lines.line_file import LineSource, line_from
from assembly_sim.model.arrays import arrays_of, can_reassign
from assembly_sim.model.changes import changed_line
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import episode_time, whole_rounds
from assembly_sim.model.values import Positive
from assembly_sim.policies.features.views import ROLES, Role, Sight
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import EngineName, make_engine
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Settings, validated

Generators = np.random.Generator | Sequence[np.random.Generator]


class _Options(Settings):
    horizon: Positive | None
    engine: EngineName


def refuse_rendering(render_mode: object) -> None:
    """Raise TypeError for any render mode.

    Stable-Baselines3 tries a mode first, and goes on without one after a TypeError.
    """
    if render_mode is not None:
        raise TypeError("render_mode: this environment draws nothing. Leave it out")


class Outcome(NamedTuple):
    """An Outcome holds what followed a decision on each line, up to the next decision."""

    profit: Array
    elapsed: Array
    truncated: Array


class Episodes:
    """An Episodes object runs an episode on each of `count` lines.

    An episode starts on a new, empty line and ends at the first decision from `horizon` on.
    """

    def __init__(self, line: LineSource, count: int, horizon: float | None, engine: str) -> None:
        """Load the line and make its engine. `start` must come before the first decision.

        The default `horizon` is a training episode's length, and at least one round of the
        calendar.
        """
        self.options = validated(_Options, {"horizon": horizon, "engine": engine})
        self.spec = self.changed_spec = line_from(line)
        self.line = planned_arrays(self.spec)
        one_round = whole_rounds(self.line, 0)
        self.horizon = self.options.horizon or max(one_round, episode_time(self.line))
        self.engine = make_engine(self.options.engine, self.line, count)
        self.time, self.profit = np.zeros(count), np.zeros(count)
        self.fallback = Fallback(self.line)
        self.views = {role: view_of(role, self.line) for role in ROLES}
        self.adviser: Rule | None = None

    def take_advice(self, rule: Rule) -> None:
        """Make observations end with what the rule would do and with its prices, from now on."""
        self.adviser = rule
        policy = RulePolicy(self.engine.line, rule)
        self.views = {role: view_of(role, self.line, policy) for role in ROLES}

    def spaces(self, role: Role) -> tuple[spaces.Box, spaces.Discrete]:
        """Return the role's observation and action spaces, which no change of parameters alters.

        Raises InputError for reassignment on a line where no task can move.
        """
        if role == "reassignment" and not can_reassign(self.line):
            raise InputError(
                f"{self.spec.name}: no task can move on this line, so reassignment has nothing "
                "to decide. Use AssemblySim/Maintenance-v1, or give the line `tasks`"
            )
        view = self.views[role]
        return spaces.Box(-BOUND, BOUND, (view.width,), np.float32), spaces.Discrete(view.choices)

    def action_names(self, role: Role) -> tuple[str, ...]:
        return action_names(role, self.spec, self.line)

    def change(self, changes: Mapping[str, Any]) -> bool:
        """Switch to the original line with `changes`, keeping its plans.

        Return whether that differs from the line in use. If so, the engine is new and must be
        started.
        """
        spec = changed_line(self.spec, changes)
        differs = spec != self.changed_spec
        if differs:
            self.changed_spec = spec
            line = arrays_of(spec, self.line.plans)
            self.engine = make_engine(self.options.engine, line, self.engine.count)
            if self.adviser:
                self.take_advice(self.adviser)
        return differs

    def resized(self, count: int) -> Self:
        """Return a copy with `count` lines, which are yet to be started."""
        copied = copy.copy(self)
        copied.engine = make_engine(self.options.engine, self.engine.line, count)
        copied.time, copied.profit = np.zeros(count), np.zeros(count)
        return copied

    def forked(self, count: int, generator: np.random.Generator) -> Self:
        """Return a copy with `count` lines, each sampled from the first line's known state."""
        copied = copy.copy(self)
        known = self.engine.known()
        copied.engine = engine = FastEngine(self.engine.line, count)
        copies = known._make(np.repeat(array[:1], count, axis=0) for array in known)
        engine.sample_state(copies, generator.integers(2**64, size=count, dtype=np.uint64))
        engine.batch.floor["crew_sent"] = self.engine.arrays().floor["crew_sent"][0]
        copied.time = np.full(count, self.time[0])
        copied.profit = np.zeros(count)
        return copied

    def start(self, generator: Generators, which: Array | None = None) -> None:
        """Start new episodes on the lines that `which` masks, or by default on all.

        `generator` is one for all lines, or a sequence with one for each.
        """
        which = np.ones(self.engine.count, bool) if which is None else which
        keys = np.zeros(self.engine.count, np.uint64)
        if isinstance(generator, np.random.Generator):
            keys[which] = generator.integers(2**64, size=which.sum(), dtype=np.uint64)
        else:
            keys[which] = [
                line_generator.integers(2**64, dtype=np.uint64)
                for line_generator in compress(generator, which)
            ]
        self.engine.reset(keys, which)
        self.time, self.profit = np.where(which, 0, self.time), np.where(which, 0, self.profit)

    def look(self, role: Role) -> Sight:
        """Return the role's observations and masks on every line now."""
        return look(self.views[role], self.engine)

    def made_legal(self, role: Role, choices: Any, sight: Sight) -> tuple[Array, Array]:
        """Return the engine's actions for the choices, and which of those were illegal."""
        return self.fallback.made_legal(role, self.engine, choices, sight)

    def advance(self, plans: Array) -> Outcome:
        """Carry out reassignment's actions, and run each line to its next decision."""
        self.engine.advance(plans)
        totals = self.engine.totals()
        profit, elapsed = totals.profit - self.profit, totals.time - self.time
        self.profit, self.time = totals.profit, totals.time
        return Outcome(profit, elapsed, self.time >= self.horizon)
