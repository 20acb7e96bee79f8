"""Each role's numbered actions: their names, and what becomes of an illegal one."""

from typing import Any

import numpy as np

from assembly_sim.decisions.views import JobView, PlanView, Role, View
from assembly_sim.dynamics.plans import KEEP
from assembly_sim.engines.engine import Engine
from assembly_sim.errors import InputError
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table
from assembly_sim.line.spec import Line
from assembly_sim.line.variants import VARIANTS
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule


def view_of(role: Role, line: LineArrays) -> View:
    """In both views a choice's number is the engine's action."""
    return JobView(line) if role == "maintenance" else PlanView(line)


def action_names(role: Role, spec: Line) -> tuple[str, ...]:
    """To maintain a station is to service it if it is up, and to repair it if it has failed."""
    if role == "maintenance":
        overhauls = any(station.wear and station.overhaul for station in spec.stations)
        shared, verbs = ["wait"], ["maintain", "overhaul"] if overhauls else ["maintain"]
    else:
        shared, verbs = ["keep", "home", "balance"], [one.name for one in VARIANTS.values()]
    return (*shared, *(f"{verb} {station.name}" for verb in verbs for station in spec.stations))


class Fallback:
    """The least that is allowed: keep the plan; wait, or else repair the oldest failure."""

    def __init__(self, line: LineArrays) -> None:
        self.run_to_failure = RulePolicy(line, Rule())

    def actions(self, role: Role, engine: Engine) -> Table:
        if role == "maintenance":
            return self.run_to_failure.jobs(engine)
        return np.full(engine.count, KEEP)

    def made_legal(
        self, role: Role, engine: Engine, given: Any, legal: Table
    ) -> tuple[Table, Table]:
        """The actions to carry out, and which of those given were illegal."""
        actions = checked_actions(given, *legal.shape)
        illegal = ~legal[np.arange(len(legal)), actions]
        if illegal.any():
            actions = np.where(illegal, self.actions(role, engine), actions)
        return actions, illegal


def checked_actions(given: Any, count: int, choices: int) -> Table:
    """Raises InputError for what lies outside the action space, since the engines trust it."""
    actions = np.asarray(given).reshape(-1)
    whole = len(actions) == count and actions.dtype.kind in "iu"
    if not whole or actions.min() < 0 or actions.max() >= choices:
        raise InputError(
            f"action: give {count} whole number{'s' * (count > 1)} from 0 to {choices - 1} "
            f"(found {given!r:.60})"
        )
    return actions.astype(np.int64)
