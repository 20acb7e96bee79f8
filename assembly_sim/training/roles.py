"""The two roles: what each sees of a line, and the policy that their networks make together."""

from dataclasses import dataclass

import numpy as np
from torch import nn

from assembly_sim.agents.agent import best_actions
from assembly_sim.agents.networks import Shape
from assembly_sim.decisions import views
from assembly_sim.decisions.views import ROLES, Role
from assembly_sim.dynamics.luck import LUCKS
from assembly_sim.engines.engine import Engine
from assembly_sim.engines.rollout import Policy
from assembly_sim.engines.worn_start import WearLimits
from assembly_sim.line.activities import OVERHAUL, SERVICE
from assembly_sim.line.arrays import can_reassign
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array
from assembly_sim.training.settings import TrainSettings


def learning_roles(line: LineArrays, settings: TrainSettings) -> tuple[Role, ...]:
    """Where no task can move only maintenance learns, if it has anything to decide."""
    if can_reassign(line):
        return ROLES if settings.agent.learns == "both" else (settings.agent.learns,)
    plans_jobs = line.jobs["offered"][np.isin(line.jobs["kind"], (SERVICE, OVERHAUL))].any()
    shared = line.spares["end_order"] - line.spares["first_order"] - line.spares["stock"] > 1
    orders_repairs = line.components["wears"].sum() > line.figures.crews or shared.any()
    return ("maintenance",) if plans_jobs or orders_repairs else ()


def view_for(role: Role, line: LineArrays, settings: TrainSettings, features: int) -> views.View:
    kind: type[views.View]
    if role == "maintenance":
        kind = views.JobView
    elif settings.actions == "plans":
        kind = views.PlanView
    else:
        kind = views.MoveView if settings.learner.network.kind == "flat" else views.ShortlistView
    view = kind(line, features)
    return view.textbook(line) if settings.learner.state == "textbook" else view


def shape_of(view: views.View, line: LineArrays) -> Shape:
    return Shape(
        width=view.width,
        actions=view.choices,
        units=view.features.units(line),
        unit_width=len(view.features.names),
        shared=view.shared,
        listed=view.listed,
        listed_width=views.MOVE_WIDTH,
        lucks=len(LUCKS),
    )


@dataclass(frozen=True)
class Player:
    view: views.View
    network: nn.Module

    def actions(self, engine: Engine) -> Array:
        sight = self.view.look(engine)
        return sight.actions(best_actions(self.network, sight.rows, sight.legal))


@dataclass(frozen=True)
class LearnedPolicy(Policy):
    """Each network's best action. `partner`, a rule, plays any role that has no network."""

    players: dict[Role, Player]
    partner: Policy

    def jobs(self, engine: Engine) -> Array:
        player = self.players.get("maintenance")
        return player.actions(engine) if player else self.partner.jobs(engine)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.partner.wear_limits(line)

    def plans(self, engine: Engine) -> Array:
        player = self.players.get("reassignment")
        return player.actions(engine) if player else self.partner.plans(engine)
