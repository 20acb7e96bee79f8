"""A user's own functions as a policy for the engines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from assembly_sim.envs.actions import Fallback, action_names, checked_actions, look, view_of
from assembly_sim.envs.line_view import LineView, Viewer
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.tuning import tune_family
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.worn_start import WearLimits
from assembly_sim.support.errors import InputError
from assembly_sim.support.progress import SILENT, Progress

STEPS_BETWEEN_REPORTS = 100


@dataclass(frozen=True)
class Batched:
    """Batched marks a `function(observations, masks) -> actions` on the environments' arrays.

    It is given a row for each of many lines. Illegal actions are treated as in the environments.
    """

    function: Callable[[Array, Array], Any]


Decider = Callable[[LineView], str | None] | Batched


def deciders_of(maintenance: Decider | None, reassignment: Decider | None) -> dict[Role, Decider]:
    """Return the functions that are given, by role. Raise InputError for what is no function."""
    by_role: dict[Role, Decider | None] = {"maintenance": maintenance, "reassignment": reassignment}
    for role, decide in by_role.items():
        if not (decide is None or callable(decide) or isinstance(decide, Batched)):
            raise InputError(f"{role}: give a function (found {decide!r:.60})")
    return {role: decide for role, decide in by_role.items() if decide is not None}


class FunctionPolicy(Policy):
    """A FunctionPolicy decides by a user's functions, and by `partner` for a role without one.

    No function is asked where it has no choice. The views quote jobs at the partner's prices, or
    else at those of a rule tuned with `effort`.
    """

    repeatable = False

    def __init__(
        self,
        spec: Line,
        line: LineArrays,
        deciders: Mapping[Role, Decider],
        partner: RulePolicy,
        effort: float = 1,
        progress: Progress = SILENT,
    ) -> None:
        self.line = line
        self.deciders = deciders
        self.partner = partner
        self.effort = effort
        self.progress = progress
        self.names = {role: action_names(role, spec, line) for role in deciders}
        self.views = {role: view_of(role, line) for role in deciders}
        self.viewer = Viewer(spec, line, self.quotes)
        self.fallback = Fallback(line)

    @cached_property
    def priced(self) -> RulePolicy:
        """The rule whose prices the views quote: the partner, or one tuned on first use."""
        if self.partner.rule.prices:
            return self.partner
        return RulePolicy(self.line, tune_family(self.line, "priced", {}, self.effort, 1))

    def quotes(self, engine: Engine) -> tuple[Array, Array]:
        """Return the worth and the price of each job, each as [replications, jobs]."""
        return self.priced.quotes(engine)

    def run(self, engine: Engine) -> None:
        """Make every decision up to the engine's stop, and report the progress."""
        floor = engine.arrays().floor
        began = floor["now"].sum()
        steps = 0
        stage = f"Your policy, {engine.count} replications: {'test' if began else 'start'}"
        self.progress.begin(stage, floor["stop"].sum() - began)
        while engine.at_decision().any():
            engine.maintain(self.jobs(engine))
            engine.advance(self.plans(engine))
            steps += 1
            if steps % STEPS_BETWEEN_REPORTS == 0:
                self.progress.reach(engine.arrays().floor["now"].sum() - began)

    def jobs(self, engine: Engine) -> Array:
        if "maintenance" in self.deciders:
            return self._actions("maintenance", engine)
        return self.partner.jobs(engine)

    def plans(self, engine: Engine) -> Array:
        if "reassignment" in self.deciders:
            return self._actions("reassignment", engine)
        return self.partner.plans(engine)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.partner.wear_limits(line)

    def _actions(self, role: Role, engine: Engine) -> Array:
        """Ask the role's function wherever it has a choice, and return the engine's actions.

        The other replications do the least that is allowed. Raises InputError if the function names
        an illegal action, or returns a malformed batch.
        """
        decide = self.deciders[role]
        view = self.views[role]
        sight = look(view, engine) if isinstance(decide, Batched) else view.list_choices(engine)
        legal, meanings = sight.legal, sight.meanings
        actions = self.fallback.actions(role, engine)
        asked = np.flatnonzero(engine.at_decision() & (legal.sum(axis=1) > 1))
        if not len(asked):
            return actions
        if isinstance(decide, Batched):
            answers = decide.function(sight.rows[asked], legal[asked])
            chosen = checked_actions(answers, len(asked), legal.shape[1])
            actions[asked] = np.where(legal[asked, chosen], meanings[asked, chosen], actions[asked])
            return actions
        views = self.viewer.views(engine, asked, self.names[role], legal)
        for number, line_view in zip(asked.tolist(), views, strict=True):
            if (action := decide(line_view)) is not None:
                choice = self.names[role].index(_legal_action(role, action, line_view))
                actions[number] = meanings[number, choice]
        return actions


def _legal_action(role: Role, action: object, view: LineView) -> str:
    """Return a function's answer, or raise InputError if it is not one of `view.legal`."""
    if not isinstance(action, str) or action not in view.legal:
        raise InputError(
            f"{role}: the function returned {action!r:.60} at time {view.time:g}. "
            f"Return None or one of view.legal, here {view.legal!r:.300}"
        )
    return action
