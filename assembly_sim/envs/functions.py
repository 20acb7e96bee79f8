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

STEPS_A_REPORT = 100


@dataclass(frozen=True)
class Batched:
    """Marks `function(observations, masks) -> actions`, on the Gymnasium environments' arrays.

    It is given a row for each of many lines. Illegal actions are treated as in the environments.
    """

    function: Callable[[Array, Array], Any]


Decider = Callable[[LineView], str | None] | Batched


def deciders_of(maintenance: Decider | None, reassignment: Decider | None) -> dict[Role, Decider]:
    """Those that are given. Raises InputError for one that is no function."""
    given: dict[Role, Decider | None] = {"maintenance": maintenance, "reassignment": reassignment}
    for role, decide in given.items():
        if not (decide is None or callable(decide) or isinstance(decide, Batched)):
            raise InputError(f"{role}: give a function (found {decide!r:.60})")
    return {role: decide for role, decide in given.items() if decide is not None}


class FunctionPolicy(Policy):
    """`partner` plays a role that has no function. No function is asked where it has no choice.

    The views quote jobs at the partner's prices, or else at those of a rule tuned with `effort`.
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
        self.line, self.deciders, self.partner = line, deciders, partner
        self.effort, self.progress = effort, progress
        self.names = {role: action_names(role, spec, line) for role in deciders}
        self.views = {role: view_of(role, line) for role in deciders}
        self.viewer, self.fallback = Viewer(spec, line, self.quotes), Fallback(line)

    @cached_property
    def priced(self) -> RulePolicy:
        if self.partner.rule.prices:
            return self.partner
        return RulePolicy(self.line, tune_family(self.line, "priced", {}, self.effort, 1))

    def quotes(self, engine: Engine) -> tuple[Array, Array]:
        return self.priced.quotes(engine)

    def run(self, engine: Engine) -> None:
        floor = engine.arrays().floor
        began, steps = floor["now"].sum(), 0
        stage = f"Your policy, {engine.count} replications: {'test' if began else 'start'}"
        self.progress.begin(stage, floor["stop"].sum() - began)
        while engine.at_decision().any():
            engine.maintain(self.jobs(engine))
            engine.advance(self.plans(engine))
            if (steps := steps + 1) % STEPS_A_REPORT == 0:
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
        decide, view = self.deciders[role], self.views[role]
        sight = look(view, engine) if isinstance(decide, Batched) else view.list_choices(engine)
        legal, meanings = sight.legal, sight.meanings
        actions = self.fallback.actions(role, engine)
        asked = np.flatnonzero(engine.at_decision() & (legal.sum(axis=1) > 1))
        if not len(asked):
            return actions
        if isinstance(decide, Batched):
            given = decide.function(sight.rows[asked], legal[asked])
            chosen = checked_actions(given, len(asked), legal.shape[1])
            actions[asked] = np.where(legal[asked, chosen], meanings[asked, chosen], actions[asked])
            return actions
        views = self.viewer.views(engine, asked, self.names[role], legal)
        for number, seen in zip(asked.tolist(), views, strict=True):
            if (action := decide(seen)) is not None:
                choice = self.names[role].index(_checked(role, action, seen))
                actions[number] = meanings[number, choice]
        return actions


def _checked(role: Role, action: object, view: LineView) -> str:
    if not isinstance(action, str) or action not in view.legal:
        raise InputError(
            f"{role}: the function returned {action!r:.60} at time {view.time:g}. "
            f"Return None or one of view.legal, here {view.legal!r:.300}"
        )
    return action
