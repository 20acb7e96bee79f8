"""The local network: all units share its weights, and each hears mostly those that are near.

No weight depends on the number of units. U are the units, P their places, and B the batch.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from .layers import Activation, PairScorer
from .settings import NetworkSettings
from .shape import Shape, UnitGraph

MESSAGE = 16
"""The numbers that a unit sends."""
FADING = 0.6
"""Of a message, from one place to the next."""
CONTEXT = 20
"""The numbers of the context that are read. A shorter one is padded."""
KINDS = 5
"""Of a unit's own actions, at most."""
VALUE, ENDING, SWITCH_OFF, SWITCH_ON, FIRST_KIND = range(5)
"""A unit's outputs. After the kinds comes the worth of each luck."""


class Neighbourhood(nn.Module):
    """Sums of messages: from the next places each way, and from those further each way.

    Where a place has several units, also from its own, and from the unit's group.
    """

    reach: Tensor
    in_group: Tensor
    places: Tensor

    def __init__(self, graph: UnitGraph) -> None:
        super().__init__()
        places, groups = torch.tensor(graph.places), torch.tensor(graph.groups)
        ahead = torch.tensor(graph.steps)[:, places]
        further = FADING ** (ahead.abs() - 1.0)
        sides = [ahead == -1, ahead == 1, further * (ahead < -1), further * (ahead > 1), ahead == 0]
        crowd = torch.bincount(places)[places] ** 0.5
        self.is_crowded = len(places) > len(ahead)
        reach = torch.stack(sides[: 4 + self.is_crowded]) / crowd
        in_group = (groups == groups[:, None]).float().fill_diagonal_(0)
        self.has_groups = bool(in_group.any())
        for name, table in (("reach", reach), ("in_group", in_group), ("places", places)):
            self.register_buffer(name, table, persistent=False)

    def forward(self, messages: Tensor, weight: Tensor) -> Tensor:
        """[U, B, out] from [U, B, MESSAGE] and the [out, 6 * MESSAGE] weights of the six sums."""
        sums = (self.reach @ messages.flatten(1)).unflatten(2, (-1, MESSAGE))
        heard = sums.permute(1, 2, 0, 3).flatten(2) @ weight[:, : len(sums) * MESSAGE].T
        if self.is_crowded:
            heard = heard.index_select(0, self.places)
        if self.has_groups:
            group = (self.in_group @ messages.flatten(1)).view_as(messages)
            heard.add_(group @ weight[:, -MESSAGE:].T)
        return heard


class LocalLayer(nn.Module):
    def __init__(self, before: int, after: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.own = nn.Linear(before, after)
        self.send = nn.Linear(before, MESSAGE, bias=False)
        self.hear = nn.Linear(6 * MESSAGE, after, bias=False)
        self.activation = Activation(after, settings)

    def forward(self, units: Tensor, neighbourhood: Neighbourhood) -> Tensor:
        heard = neighbourhood.forward(self.send(units), self.hear.weight)
        return self.activation(self.own(units).add_(heard))


class LocalNetwork(nn.Module):
    """A score is the sum of the units' values, plus the action's advantage over action 0.

    If it reads the notes, an advantage starts at any loss that they expect of the action.
    """

    static_features: Tensor
    kinds: Tensor

    def __init__(self, shape: Shape, settings: NetworkSettings) -> None:
        super().__init__()
        assert shape.graph, "the local network needs to know where its units lie"
        self.shape, self.graph = shape, shape.graph
        first, last = settings.hidden[0], settings.hidden[-1]
        self.sections = shape.sections
        self.register_buffer(
            "static_features", torch.tensor(self.graph.static_features).float(), persistent=False
        )
        kinds = FIRST_KIND + torch.tensor(self.graph.kinds, dtype=torch.int64)
        self.register_buffer("kinds", kinds, persistent=False)
        self.neighbourhood = Neighbourhood(self.graph)

        self.unit_input = nn.Linear(shape.unit_width, first, bias=False)
        self.context_input = nn.Linear(CONTEXT, first, bias=False)
        self.figure_input = nn.Linear(self.static_features.shape[1], first)
        self.figure_head = nn.Linear(first, first)
        self.activation = Activation(first, settings)
        self.layers = nn.ModuleList(
            LocalLayer(before, after, settings) for before, after in pairwise(settings.hidden)
        )
        self.head = nn.Linear(last, FIRST_KIND + KINDS + shape.control_count)
        self.pairs = PairScorer(last, shape.listed_width, settings) if shape.listed else None
        self.reads_notes = bool(shape.notes and settings.reads_advice)
        if self.reads_notes:
            self.own_note_input = nn.Linear(shape.notes * KINDS, first, bias=False)
            self.shared_note_input = nn.Linear(shape.notes * shape.shared, first, bias=False)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        shape = self.shape
        units, context, listed, notes = rows.split(self.sections, dim=1)
        # Units lead, so that sums over them run over contiguous memory.
        units = units.unflatten(1, (shape.units, shape.unit_width)).transpose(0, 1).contiguous()
        context = nn.functional.pad(context, (0, CONTEXT - self.sections[1]))
        character = self.figure_head(self.figure_input(self.static_features).tanh())
        hidden = self.unit_input(units).add_(self.context_input(context))
        if self.reads_notes:
            notes = notes.unflatten(1, (shape.notes, shape.actions))
            hidden = hidden.add_(self.read_notes(notes))
        hidden = self.activation(hidden.add_(character[:, None]))
        for layer in self.layers:
            hidden = layer(hidden, self.neighbourhood)
        outputs, worth = self.head(hidden).split([FIRST_KIND + KINDS, shape.control_count], dim=2)
        value, advantages = self.value_and_advantages(outputs, units, context)
        if self.pairs is not None:
            advantages.append(self.pairs(hidden, listed.unflatten(1, (shape.listed, -1))))
        scores = torch.cat([value, value + torch.cat(advantages, dim=1)], dim=1)
        if self.reads_notes and shape.notes > 1:
            scores = scores + notes[:, 1].clamp(max=0)
        return scores, worth.transpose(0, 1)

    def read_notes(self, notes: Tensor) -> Tensor:
        """[U, B, first] from [B, notes, actions]. A unit reads the notes on its own actions, and
        those on the shared ones.
        """
        shape = self.shape
        shared, own = notes.split([shape.shared, shape.actions - shape.shared], dim=2)
        own = own.unflatten(2, (-1, shape.units)).permute(3, 0, 1, 2).flatten(2)
        weight = self.own_note_input.weight.unflatten(1, (shape.notes, KINDS))
        weight = weight.index_select(2, self.kinds - FIRST_KIND).flatten(1)
        return (own @ weight.T).add_(self.shared_note_input(shared.flatten(1)))

    def value_and_advantages(
        self, outputs: Tensor, units: Tensor, context: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """An action is worth its own unit's term, and one for each other unit's that it ends."""
        graph, totals = self.graph, outputs.sum(0)
        own, shared = outputs.index_select(2, self.kinds), []
        if graph.lasting:
            ends = units[..., graph.lasting].sum(2) * (units[..., graph.pinned].sum(2) < 1)
            endings = (outputs[..., ENDING] * ends)[..., None]
            total, on = endings.sum(0), context[:, graph.switch, None]
            own = own + (total - endings)
            shared = [total + totals[:, SWITCH_OFF:FIRST_KIND] * torch.cat([on, 1 - on], dim=1)]
        return totals[:, :ENDING], [*shared, own.permute(1, 2, 0).flatten(1)]
