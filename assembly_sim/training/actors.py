"""A trained network on its own: rows and masks in, actions out, in PyTorch or as ONNX."""

import logging
import warnings
from collections.abc import Collection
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
from assembly_sim.support.errors import InputError
from assembly_sim.training.roles import RoleNetwork
from assembly_sim.training.trained import Trained


class Actor(nn.Module):
    """A network that takes the rows of the environment.

    Features that the agent was never shown, as on a coarse line, are set to zero. Those that came
    after its release are left out.
    """

    shown: Tensor
    known: Tensor

    def __init__(self, trained: Trained, line: LineArrays, role_network: RoleNetwork) -> None:
        super().__init__()
        self.network, view = role_network.network, role_network.view
        self.shape, self.margin = role_network.shape, role_network.margin
        plain = view.observe is view.features.observe and isinstance(view, JobView | PlanView)
        plain &= trained.features != TEXTBOOK_FEATURES
        self.environment = f"AssemblySim/{view.role.title()}-v1" if plain else None
        given = view
        if plain and view.adviser:
            given = type(view)(line, version_for(has_advice=True)).advised_by(view.adviser)
        self.features = feature_names(given, trained.spec, line)
        self.actions = choice_names(view, trained.spec, line)
        known = _marked(given, line, view.features.names, others=True)
        self.register_buffer("known", known.nonzero().flatten())
        is_coarse = trained.features != on_real_line(trained.features)
        hidden = FLOW if is_coarse and view.observe is view.features.observe else ()
        self.register_buffer("shown", ~_marked(view, line, hidden, others=False))
        effort = trained.settings.tuning.effort
        self.keywords = {"advice": True, "tuning_effort": effort} if view.adviser else {}
        """Of that environment, besides the line."""

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        if observations.shape[1] > self.shape.width:
            observations = observations.index_select(1, self.known)
        values = self.network(observations * self.shown)[0]
        scores = masked(self.shape.favoured(values, observations, self.margin), masks)
        return scores.argmax(dim=1), scores

    def act(self, observations: Any, masks: Any) -> Any:
        """For one row or a batch. Raises InputError if the arrays do not fit."""
        rows, legal = np.array(observations, np.float32), np.array(masks, bool)
        sizes = (*rows.shape[:-1], len(self.features)), (*rows.shape[:-1], len(self.actions))
        is_as_trained = rows.shape[-1:] == (self.shape.width,) and legal.shape == sizes[1]
        if not (is_as_trained or (rows.shape, legal.shape) == sizes) or rows.ndim not in (1, 2):
            source = f", as {self.environment} gives them" * bool(self.environment)
            source += " with advice=True" * bool(self.environment and self.keywords)
            raise InputError(
                f"act: give observations of {len(self.features)} numbers and masks of "
                f"{len(self.actions)}{source} (found {rows.shape} and {legal.shape})"
            )
        with torch.inference_mode():
            actions, _ = self(*(torch.from_numpy(np.atleast_2d(one)) for one in (rows, legal)))
        return actions.numpy() if rows.ndim == 2 else int(actions)

    def save_onnx(self, path: Path) -> None:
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
    line = trained.arrays()
    role_networks = trained.policy(line).role_networks
    return {
        role: Actor(trained, line, role_network).eval()
        for role, role_network in role_networks.items()
    }


def _marked(view: View, line: LineArrays, names: Collection[str], others: bool) -> Tensor:
    """Return, for each number of a row, whether it is a unit's feature with one of these names.

    The numbers that belong to no unit get `others`.
    """
    marks = torch.full((view.width,), others)
    if view.observe is view.features.observe:
        block = torch.tensor([name in names for name in view.features.names])
        blocks = block.repeat(view.features.units(line))
        marks[: len(blocks)] = blocks
    return marks
