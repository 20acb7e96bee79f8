"""Each role's numbered actions: their names, and what becomes of an illegal one."""

from typing import Any

import numpy as np

from assembly_sim.model.actions import KEEP
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.policies.features.naming import choice_names
from assembly_sim.policies.features.versions import version_for
from assembly_sim.policies.features.views import JobView, PlanView, Role, Sight, View
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.support.errors import InputError


def view_of(role: Role, line: LineArrays, adviser: RulePolicy | None = None) -> View:
    """Return what every environment shows the role, with the advice of any `adviser`."""
    kind = JobView if role == "maintenance" else PlanView
    view = kind(line, version_for(has_advice=bool(adviser)))
    return view.advised_by(adviser) if adviser else view


def action_names(role: Role, spec: Line, line: LineArrays) -> tuple[str, ...]:
    """Of the choices of the role's view."""
    return choice_names(view_of(role, line), spec, line)


class Fallback:
    """The least that is allowed: keep the plan; repair, do a required job, or else wait."""

    def __init__(self, line: LineArrays) -> None:
        self.run_to_failure = RulePolicy(line, Rule())

    def actions(self, role: Role, engine: Engine) -> Array:
        if role == "maintenance":
            return self.run_to_failure.jobs(engine)
        return np.full(engine.count, KEEP)

    def made_legal(
        self, role: Role, engine: Engine, given: Any, sight: Sight
    ) -> tuple[Array, Array]:
        """The engine's actions for the choices given, and which of those were illegal."""
        choices = checked_actions(given, *sight.legal.shape)
        actions, illegal = sight.actions(choices), ~sight.legal[np.arange(len(choices)), choices]
        if illegal.any():
            actions = np.where(illegal, self.actions(role, engine), actions)
        return actions, illegal


def checked_actions(given: Any, count: int, choices: int) -> Array:
    """Raises InputError for what lies outside the action space, since the engines trust it."""
    actions = np.asarray(given).reshape(-1)
    whole = len(actions) == count and actions.dtype.kind in "iu"
    if not whole or actions.min() < 0 or actions.max() >= choices:
        raise InputError(
            f"action: give {count} whole number{'s' * (count > 1)} from 0 to {choices - 1} "
            f"(found {given!r:.60})"
        )
    return actions.astype(np.int64)


BOUND = 10.0
"""Features are scaled to be about 1. Gymnasium wants limits, so they are held within this."""


def look(view: View, engine: Engine) -> Sight:
    sight = view.look(engine)
    sight.rows.clip(-BOUND, BOUND, out=sight.rows)
    return sight
