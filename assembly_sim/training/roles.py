"""The two roles: what each sees of a line, and the policy that their networks make together."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from torch import nn

from assembly_sim.agents.agent import best_actions
from assembly_sim.agents.shape import Shape, UnitGraph
from assembly_sim.model.actions import VARIANT_COUNT
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.topology import Tree
from assembly_sim.policies.features import views
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.core.decisions import features_v1
from assembly_sim.sim.core.dynamics.control_variates import CONTROLS
from assembly_sim.sim.engines.coarse import is_coarse
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.worn_start import WearLimits
from assembly_sim.training.settings import TrainSettings
from assembly_sim.training.static_features import static_features_of
from assembly_sim.training.switches import SwitchNetwork

VARIANT_FEATURES = ("covered", "quickly covered", "covered upstream", "relieved", "eased")
"""The features of a station that add up to 1 while the plan covers or relieves it."""
DOWN_FEATURES = ("failed", "in service", "in repair", "machines down")
"""The features that add up to 1 while a station is down. Each version has some of them."""
DEFERRING_MARGIN = 1000.0
"""A margin that no Q-value overcomes, so that the agent always does as it is advised."""


def view_for(
    role: Role, line: LineArrays, settings: TrainSettings, features: int, rule: RulePolicy
) -> views.View:
    """Return the view that gives a role its rows and choices, in this version of the `features`.

    `rule` gives the advice, if the learner takes any. The agents put a job of the practice off no
    further than the rule may.
    """
    view: views.View
    if role == "maintenance":
        view = views.JobView(line, features, rule.stretches[0])
    elif settings.actions != "moves":
        view = views.PlanView(line, features)
    elif settings.learner.network.kind == "flat":
        view = views.MoveView(line, features)
    else:
        view = views.ShortlistView(line, features)
    if settings.learner.state == "textbook":
        view = view.textbook(line)
    return view.advised_by(rule) if settings.learner.advice else view


def shape_of(view: views.View, line: LineArrays, static_features: Array | None = None) -> Shape:
    """Return the layout of a view's rows and actions, from which its network is built.

    `static_features` has a row for each component. By default they are those of this line.
    """
    if static_features is None:
        static_features = static_features_of(line)
    return Shape(
        width=view.width,
        actions=view.choices,
        units=view.features.units(line),
        unit_width=len(view.features.names),
        shared=view.shared,
        listed=view.listed,
        listed_width=views.MOVE_WIDTH,
        notes=len(view.shown_notes),
        control_count=len(CONTROLS),
        graph=unit_graph(view, line, static_features),
    )


def unit_graph(view: views.View, line: LineArrays, static_features: Array) -> UnitGraph:
    """Return where a view's units lie on the line, and what their actions mean to the network.

    The units are components or stations. A station has the mean of its components' static features.
    """
    groups, places = line.components["machine"], line.components["station"]
    if not view.features.by_component:
        sums = np.add.reduceat(static_features, line.stations["first_component"])
        static_features = sums / np.bincount(places)[:, None]
        groups = places = np.arange(len(line.stations))
    steps = Tree(tuple(line.stations["next"].tolist())).steps()
    graph = UnitGraph(groups.copy(), places.copy(), steps, static_features)
    if isinstance(view, views.JobView):
        offered = (True, line.parameters.has_overhaul, line.parameters.has_inspection)
        return replace(graph, kinds=tuple(np.flatnonzero(offered).tolist()))
    if not isinstance(view, views.PlanView):
        return graph
    names = view.features.names
    return replace(
        graph,
        kinds=tuple(range(VARIANT_COUNT)),
        lasting=tuple(map(names.index, VARIANT_FEATURES)),
        pinned=tuple(names.index(name) for name in DOWN_FEATURES if name in names),
        switch=features_v1.LINE_FEATURES.index("best balance"),
    )


@dataclass(frozen=True)
class RoleNetwork:
    """A RoleNetwork is one role's network, with the view that it reads the line through."""

    view: views.View
    shape: Shape
    network: nn.Module
    margin: float = 0
    """The margin by which another action's Q-value must beat that of the advised one."""

    @property
    def defers(self) -> bool:
        """Return whether the agent has advice and a margin so wide that it always follows it."""
        return self.margin >= DEFERRING_MARGIN and self.shape.notes > 0

    def actions(self, engine: Engine) -> Array:
        """Return the best legal action in each of the engine's replications, without exploring."""
        sight = self.view.look(engine)
        choices = best_actions(self.network, self.shape, sight.rows, sight.legal, self.margin)
        return sight.actions(choices)


@dataclass(frozen=True)
class LearnedPolicy(Policy):
    """A LearnedPolicy takes each network's best action. Its `rule` plays any other role."""

    role_networks: dict[Role, RoleNetwork]
    rule: RulePolicy
    switches: SwitchNetwork | None = None
    """Reassignment's network, if it works the shared tasks and leaves the plans to the rule."""

    @property
    def networks(self) -> Mapping[Role, RoleNetwork | SwitchNetwork]:
        """Return the network of each role that has learned."""
        if self.switches is None:
            return self.role_networks
        return {**self.role_networks, "reassignment": self.switches}

    @cached_property
    def partner(self) -> RulePolicy:
        """The rule, with the `switches` in place of its cards. Lots have no switches to work."""
        switches = self.switches
        if switches is None or switches.margin >= DEFERRING_MARGIN or is_coarse(self.rule.line):
            return self.rule
        return switches.playing(self.rule)

    def with_margins(self, margins: Mapping[Role, float]) -> "LearnedPolicy":
        """Return a copy in which each role needs this lead in Q-value to depart from the advice."""
        role_networks = {
            role: replace(role_network, margin=margins[role])
            for role, role_network in self.role_networks.items()
        }
        switches = self.switches and replace(self.switches, margin=margins["reassignment"])
        return replace(self, role_networks=role_networks, switches=switches)

    def network_for(self, role: Role) -> RoleNetwork | None:
        """Return the network that decides for a role, or None if the rule decides."""
        role_network = self.role_networks.get(role)
        return None if role_network is None or role_network.defers else role_network

    def jobs(self, engine: Engine) -> Array:
        """Return the maintenance action of each replication, from the network or the rule."""
        role_network = self.network_for("maintenance")
        return role_network.actions(engine) if role_network else self.partner.jobs(engine)

    def plans(self, engine: Engine) -> Array:
        """Return the reassignment action of each replication, from the network or the rule."""
        self.partner.post_cards(engine)
        role_network = self.network_for("reassignment")
        return role_network.actions(engine) if role_network else self.partner.advised_plans(engine)

    @property
    def only_follows(self) -> bool:
        """Return whether the `partner` makes every decision, so that all can stay in the engine."""
        return not any(map(self.network_for, self.role_networks))

    @property
    def decider(self) -> Hashable:
        """Return what makes the decisions. Policies with equal deciders share one simulation."""
        return self.partner.decider if self.only_follows else id(self)

    def run(self, engine: Engine) -> None:
        """Make every decision up to the engine's stop."""
        if self.only_follows:
            self.partner.run(engine)
        else:
            super().run(engine)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        """Return the partner rule's limits on wear, from which a worn start is drawn."""
        return self.partner.wear_limits(line)
