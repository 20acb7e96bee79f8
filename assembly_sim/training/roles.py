"""The two roles: what each sees of a line, and the policy that their networks make together."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from torch import nn

from assembly_sim.agents.agent import best_actions
from assembly_sim.agents.shape import Graph, Shape
from assembly_sim.model.actions import VARIANT_COUNT
from assembly_sim.model.figures import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.topology import Tree
from assembly_sim.policies.features import views
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.core.decisions import features_v1
from assembly_sim.sim.core.dynamics.luck import LUCKS
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.worn_start import WearLimits
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.unit_figures import unit_figures

VARIANT_FEATURES = ("covered", "quickly covered", "covered upstream", "relieved", "eased")
DOWN_FEATURES = ("failed", "in service", "in repair", "machines down")
"""In each version of the features, those that add up to 1 while a station is down."""
DEFERRING = 1000.0
"""A margin that no Q-value overcomes, so that the agent always does as it is advised."""


def view_for(
    role: Role, line: LineArrays, settings: TrainSettings, features: int, rule: RulePolicy
) -> views.View:
    """`rule` gives the advice, if the learner takes any. The agents keep to its `stretch`."""
    view: views.View
    if role == "maintenance":
        view = views.JobView(line, features, rule.stretches[0])
    elif settings.actions == "plans":
        view = views.PlanView(line, features)
    elif settings.learner.network.kind == "flat":
        view = views.MoveView(line, features)
    else:
        view = views.ShortlistView(line, features)
    view = view.textbook(line) if settings.learner.state == "textbook" else view
    return view.advised_by(rule) if settings.learner.advice else view


def shape_of(view: views.View, line: LineArrays, figures: Array | None = None) -> Shape:
    """`figures` are each component's; by default those of this line."""
    return Shape(
        width=view.width,
        actions=view.choices,
        units=view.features.units(line),
        unit_width=len(view.features.names),
        shared=view.shared,
        listed=view.listed,
        listed_width=views.MOVE_WIDTH,
        notes=len(view.shown_notes),
        lucks=len(LUCKS),
        graph=unit_graph(view, line, unit_figures(line) if figures is None else figures),
    )


def unit_graph(view: views.View, line: LineArrays, figures: Array) -> Graph:
    """A station has the mean of its components' figures."""
    groups, places = line.components["machine"], line.components["station"]
    if not view.features.by_component:
        sums = np.add.reduceat(figures, line.stations["first_component"])
        figures = sums / np.bincount(places)[:, None]
        groups = places = np.arange(len(line.stations))
    steps = Tree(tuple(line.stations["next"].tolist())).steps()
    graph = Graph(groups.copy(), places.copy(), steps, figures)
    if isinstance(view, views.JobView):
        offered = (True, line.figures.has_overhaul, line.figures.has_inspection)
        return replace(graph, kinds=tuple(np.flatnonzero(offered).tolist()))
    if not isinstance(view, views.PlanView):
        return graph
    names, whole = view.features.names, features_v1.LINE_FEATURES
    return replace(
        graph,
        kinds=tuple(range(VARIANT_COUNT)),
        lasting=tuple(map(names.index, VARIANT_FEATURES)),
        pinned=tuple(names.index(name) for name in DOWN_FEATURES if name in names),
        switch=whole.index("best balance"),
    )


@dataclass(frozen=True)
class Player:
    view: views.View
    shape: Shape
    network: nn.Module
    margin: float = 0
    """By which another action's Q-value must beat that of the advised one."""

    @property
    def defers(self) -> bool:
        return self.margin >= DEFERRING and self.shape.notes > 0

    def actions(self, engine: Engine) -> Array:
        sight = self.view.look(engine)
        choices = best_actions(self.network, self.shape, sight.rows, sight.legal, self.margin)
        return sight.actions(choices)


@dataclass(frozen=True)
class LearnedPolicy(Policy):
    """Each network's best action. `partner`, the advising rule, plays any other role."""

    players: dict[Role, Player]
    partner: Policy

    def with_margins(self, margins: Mapping[Role, float]) -> "LearnedPolicy":
        own = {role: replace(one, margin=margins[role]) for role, one in self.players.items()}
        return replace(self, players=own)

    def player_of(self, role: Role) -> Player | None:
        """None if the rule decides."""
        player = self.players.get(role)
        return None if player is None or player.defers else player

    def jobs(self, engine: Engine) -> Array:
        player = self.player_of("maintenance")
        return player.actions(engine) if player else self.partner.jobs(engine)

    def plans(self, engine: Engine) -> Array:
        player = self.player_of("reassignment")
        return player.actions(engine) if player else self.partner.plans(engine)

    @property
    def only_follows(self) -> bool:
        """Whether the partner makes every decision."""
        return not any(map(self.player_of, self.players))

    @property
    def decider(self) -> Hashable:
        return self.partner.decider if self.only_follows else id(self)

    def run(self, engine: Engine) -> None:
        if self.only_follows:
            self.partner.run(engine)
        else:
            super().run(engine)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.partner.wear_limits(line)
