"""A user's own functions as a policy for the engines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from assembly_sim.decisions.views import Role
from assembly_sim.engines.engine import Engine
from assembly_sim.engines.rollout import Policy
from assembly_sim.envs.actions import Fallback, action_names, checked_actions, view_of
from assembly_sim.envs.line_view import LineView, line_views
from assembly_sim.envs.sight import look
from assembly_sim.errors import InputError
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table
from assembly_sim.line.spec import Line


@dataclass(frozen=True)
class Batched:
    """Marks `function(observations, masks) -> actions`, on the Gymnasium environments' arrays.

    It is given a row for each of many lines. Illegal actions are treated as in the environments.
    """

    function: Callable[[Table, Table], Any]


Decider = Callable[[LineView], str | None] | Batched


class FunctionPolicy(Policy):
    """`partner` plays a role that has no function. No function is asked where it has no choice."""

    def __init__(
        self, spec: Line, line: LineArrays, deciders: Mapping[Role, Decider], partner: Policy
    ) -> None:
        self.spec, self.deciders, self.partner = spec, deciders, partner
        self.names = {role: action_names(role, spec) for role in deciders}
        self.fallback = Fallback(line)

    def jobs(self, engine: Engine) -> Table:
        if "maintenance" in self.deciders:
            return self._actions("maintenance", engine)
        return self.partner.jobs(engine)

    def plans(self, engine: Engine) -> Table:
        if "reassignment" in self.deciders:
            return self._actions("reassignment", engine)
        return self.partner.plans(engine)

    def _actions(self, role: Role, engine: Engine) -> Table:
        decide, (rows, legal) = self.deciders[role], look(view_of(role, engine.line), engine)
        actions = self.fallback.actions(role, engine)
        asked = np.flatnonzero(engine.asking() & (legal.sum(axis=1) > 1))
        if not len(asked):
            return actions
        if isinstance(decide, Batched):
            given = decide.function(rows[asked], legal[asked])
            chosen = checked_actions(given, len(asked), legal.shape[1])
            actions[asked] = np.where(legal[asked, chosen], chosen, actions[asked])
            return actions
        views = line_views(self.spec, engine, asked, self.names[role], legal)
        for number, view in zip(asked.tolist(), views, strict=True):
            if (action := decide(view)) is not None:
                actions[number] = self.names[role].index(_checked(role, action, view))
        return actions


def _checked(role: Role, action: object, view: LineView) -> str:
    if not isinstance(action, str) or action not in view.legal:
        raise InputError(
            f"{role}: the function returned {action!r:.60} at time {view.time:g}. "
            f"Return None or one of view.legal, here {view.legal!r:.300}"
        )
    return action
