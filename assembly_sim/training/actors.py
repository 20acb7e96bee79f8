"""Use a trained network outside the simulator, in PyTorch or as an ONNX file."""

import logging
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from assembly_sim.agents.targets import masked
from assembly_sim.io.output import writing
from assembly_sim.model.parameters import LineArrays
from assembly_sim.policies.features.naming import choice_names, feature_names
from assembly_sim.policies.features.versions import (
    FLOW,
    TEXTBOOK_FEATURES,
    on_real_line,
    version_for,
)
from assembly_sim.policies.features.views import JobView, PlanView, Role, View
from assembly_sim.sim.core.dynamics.surroundings import ANSWERS
from assembly_sim.support.errors import InputError
from assembly_sim.training.roles import RoleNetwork
from assembly_sim.training.switches import SwitchNetwork, switch_feature_names
from assembly_sim.training.trained import Trained


class Actor(nn.Module):
    """An Actor turns an environment's observations and masks into a trained agent's actions.

    Features that the agent was never shown, as on a coarse line, are set to zero. Those that came
    after its release are left out.
    """

    shown: Tensor
    """For each input of the network, whether it was shown in training, and not held at zero."""
    known: Tensor
    """The columns of the environment's row that the network takes as its inputs."""

    def __init__(
        self, scorer: RoleNetwork | SwitchNetwork, features: Sequence[str], actions: Sequence[str]
    ) -> None:
        """Wrap a network that reads rows of these `features` as they are, in no environment."""
        super().__init__()
        self.network = scorer.network
        self.shape = scorer.shape
        self.margin = scorer.margin
        self.features = tuple(features)
        self.actions = tuple(actions)
        self.environment: str | None = None
        """The id of the Gymnasium environment that gives this agent's rows, if there is one."""
        self.keywords: dict[str, Any] = {}
        """The keywords with which to make the environment, besides the line."""
        self.register_buffer("known", torch.arange(self.shape.width))
        self.register_buffer("shown", torch.ones(self.shape.width, dtype=torch.bool))

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's best legal action, and the masked scores, margin included."""
        if observations.shape[1] > self.shape.width:
            observations = observations.index_select(1, self.known)
        values = self.network(observations * self.shown)[0]
        scores = masked(self.shape.favoured(values, observations, self.margin), masks)
        return scores.argmax(dim=1), scores

    def act(self, observations: Any, masks: Any) -> Any:
        """Return the best legal action of one row, or of each row of a batch.

        Raise InputError if the arrays do not fit.
        """
        rows = np.array(observations, np.float32)
        legal = np.array(masks, bool)
        # A row may be as wide as the environment gives it now, or as it was in training.
        widths = (len(self.features), self.shape.width)
        rows_fit = rows.ndim in (1, 2) and rows.shape[-1] in widths
        masks_fit = legal.shape == (*rows.shape[:-1], len(self.actions))
        if not (rows_fit and masks_fit):
            source = ""
            if self.environment:
                source = f", as {self.environment} gives them"
                if self.keywords:
                    source += " with advice=True"
            raise InputError(
                f"act: give observations of {len(self.features)} numbers and masks of "
                f"{len(self.actions)}{source} (found {rows.shape} and {legal.shape})"
            )
        with torch.inference_mode():
            actions, _ = self(
                torch.from_numpy(np.atleast_2d(rows)), torch.from_numpy(np.atleast_2d(legal))
            )
        return actions.numpy() if rows.ndim == 2 else int(actions)

    def save_onnx(self, path: Path) -> None:
        """Write the actor as an ONNX file that takes batches of any size.

        The exporter's loggers are left at the level ERROR.
        """
        example = (
            torch.zeros(2, len(self.features)),
            torch.ones(2, len(self.actions), dtype=torch.bool),
        )
        batch = {0: torch.export.Dim("batch")}
        for name in ("torch.onnx", "onnxscript", "onnx_ir"):
            logging.getLogger(name).setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"), writing(path) as draft:
            program = torch.onnx.export(
                self,
                example,
                input_names=["observations", "masks"],
                output_names=["actions", "scores"],
                dynamic_shapes=(batch, batch),
                verbose=False,
            )
            assert program
            for node in program.model.graph.all_nodes():
                node.metadata_props.clear()  # its stack trace names folders on this computer
            draft.write_bytes(program.model_proto.SerializeToString())


def actors_of(trained: Trained) -> dict[Role, Actor]:
    """Return an `Actor` for each role that has a trained network."""
    line = trained.arrays()
    policy = trained.policy(line)
    actors = {
        role: _actor_with_view(trained, line, role_network).eval()
        for role, role_network in policy.role_networks.items()
    }
    if policy.switches:
        features = switch_feature_names([station.name for station in trained.spec.stations])
        actors["reassignment"] = Actor(policy.switches, features, ANSWERS).eval()
    return actors


def _actor_with_view(trained: Trained, line: LineArrays, role_network: RoleNetwork) -> Actor:
    """Return the actor of a role's network, with the environment and the features that it takes."""
    view = role_network.view
    has_environment = (
        _shows_unit_features(view)
        and isinstance(view, JobView | PlanView)
        and trained.features != TEXTBOOK_FEATURES
    )
    environment_view = view
    if has_environment and view.adviser:
        current_version = version_for(has_advice=True)
        environment_view = type(view)(line, current_version).advised_by(view.adviser)
    features = feature_names(environment_view, trained.spec, line)
    actor = Actor(role_network, features, choice_names(view, trained.spec, line))
    if has_environment:
        actor.environment = f"AssemblySim/{view.role.title()}-v1"
    if view.adviser:
        actor.keywords = {"advice": True, "tuning_effort": trained.settings.tuning.effort}

    known = _feature_mask(environment_view, line, view.features.names, others=True)
    actor.known = known.nonzero().flatten()
    is_coarse = trained.features != on_real_line(trained.features)
    hidden = FLOW if is_coarse and _shows_unit_features(view) else ()
    actor.shown = ~_feature_mask(view, line, hidden, others=False)
    return actor


def _shows_unit_features(view: View) -> bool:
    """Return whether a view's rows hold features for each station or component.

    The alternative, `learner.state=textbook`, holds only the plan, the health and the jobs.
    """
    return view.observe is view.features.observe


def _feature_mask(view: View, line: LineArrays, names: Collection[str], others: bool) -> Tensor:
    """Return, for each number of a row, whether it is a unit's feature with one of these names.

    A unit is a station or a component. The numbers that belong to no unit get `others`.
    """
    mask = torch.full((view.width,), others)
    if _shows_unit_features(view):
        block = torch.tensor([name in names for name in view.features.names])
        blocks = block.repeat(view.features.units(line))
        mask[: len(blocks)] = blocks
    return mask
