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

BOUND = 10.0
"""The limit on a feature's size, since Gymnasium wants one. Features are scaled to be about 1."""


def view_of(role: Role, line: LineArrays, adviser: RulePolicy | None = None) -> View:
    """Return what every environment shows the role, with what any `adviser` rule would do."""
    kind = JobView if role == "maintenance" else PlanView
    view = kind(line, version_for(has_advice=bool(adviser)))
    return view.advised_by(adviser) if adviser else view


def action_names(role: Role, spec: Line, line: LineArrays) -> tuple[str, ...]:
    """Return the name of each of the role's numbered actions."""
    return choice_names(view_of(role, line), spec, line)


class Fallback:
    """A Fallback does the least allowed: keep the plan; repair, do a required job, or wait."""

    def __init__(self, line: LineArrays) -> None:
        self.run_to_failure = RulePolicy(line, Rule())

    def actions(self, role: Role, engine: Engine) -> Array:
        """Return the role's least action in each replication, as the engine numbers it."""
        if role == "maintenance":
            return self.run_to_failure.jobs(engine)
        return np.full(engine.count, KEEP)

    def made_legal(
        self, role: Role, engine: Engine, requested: Any, sight: Sight
    ) -> tuple[Array, Array]:
        """Return the engine's actions for the requested choices, and which were illegal.

        An illegal choice is replaced by the least that is allowed.
        """
        choices = checked_actions(requested, *sight.legal.shape)
        actions = sight.actions(choices)
        illegal = ~sight.legal[np.arange(len(choices)), choices]
        if illegal.any():
            actions = np.where(illegal, self.actions(role, engine), actions)
        return actions, illegal


def checked_actions(requested: Any, count: int, choices: int) -> Array:
    """Return the request as an array of `count` whole numbers from 0 to `choices` - 1.

    Raise InputError for anything else, since the engines trust their actions.
    """
    actions = np.asarray(requested).reshape(-1)
    is_well_formed = len(actions) == count and actions.dtype.kind in "iu"
    if not is_well_formed or actions.min() < 0 or actions.max() >= choices:
        numbers = "numbers" if count > 1 else "number"
        raise InputError(
            f"action: give {count} whole {numbers} from 0 to {choices - 1} "
            f"(found {requested!r:.60})"
        )
    return actions.astype(np.int64)


def look(view: View, engine: Engine) -> Sight:
    """Return the view's observations and masks now, with features clipped to `BOUND`."""
    sight = view.look(engine)
    sight.rows.clip(-BOUND, BOUND, out=sight.rows)
    return sight
