"""The two roles: what each sees of a line, and the policy that their networks make together."""

from dataclasses import dataclass

from torch import nn

from assembly_sim.agents.agent import best_actions
from assembly_sim.agents.networks import Shape
from assembly_sim.decisions import views
from assembly_sim.decisions.features_v1 import STATION_WIDTH
from assembly_sim.decisions.views import ROLES, Role
from assembly_sim.dynamics.luck import LUCKS
from assembly_sim.engines.engine import Engine
from assembly_sim.engines.rollout import Policy
from assembly_sim.line.arrays import can_reassign
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Table
from assembly_sim.training.settings import TrainSettings


def learning_roles(line: LineArrays, settings: TrainSettings) -> tuple[Role, ...]:
    """Where no task can move, only maintenance learns."""
    learns = settings.agent.learns if can_reassign(line) else "maintenance"
    return ROLES if learns == "both" else (learns,)


def view_for(role: Role, line: LineArrays, settings: TrainSettings) -> views.View:
    view: views.View
    if role == "maintenance":
        view = views.JobView(line)
    elif settings.actions == "plans":
        view = views.PlanView(line)
    else:
        flat = settings.learner.network.kind == "flat"
        view = views.MoveView(line) if flat else views.ShortlistView(line)
    return views.TextbookView(line, view) if settings.learner.state == "textbook" else view


def shape_of(view: views.View, line: LineArrays) -> Shape:
    return Shape(
        width=view.width,
        actions=view.choices,
        units=len(line.stations),
        unit_width=STATION_WIDTH,
        shared=view.shared,
        listed=view.listed,
        listed_width=views.MOVE_WIDTH,
        lucks=len(LUCKS),
    )


@dataclass(frozen=True)
class Player:
    view: views.View
    network: nn.Module

    def actions(self, engine: Engine) -> Table:
        sight = self.view.look(engine)
        return sight.actions(best_actions(self.network, sight.rows, sight.legal))


@dataclass(frozen=True)
class LearnedPolicy(Policy):
    """Each network's best action. `partner`, a rule, plays any role that has no network."""

    players: dict[Role, Player]
    partner: Policy

    def jobs(self, engine: Engine) -> Table:
        player = self.players.get("maintenance")
        return player.actions(engine) if player else self.partner.jobs(engine)

    def plans(self, engine: Engine) -> Table:
        player = self.players.get("reassignment")
        return player.actions(engine) if player else self.partner.plans(engine)
