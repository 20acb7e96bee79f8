"""The local network: all units share its weights, and each hears mostly those that are near.

It is a message-passing network with a dueling head, and no weight depends on the number of units.
In the shapes below, U are the units and B is the batch.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from .layers import Activation, PairScorer
from .settings import NetworkSettings
from .shape import Shape, UnitGraph

MESSAGE_WIDTH = 16
"""The length of the message that a unit sends."""
FADING = 0.6
"""The factor by which a message fades from one place to the next."""
CONTEXT_WIDTH = 20
"""How many numbers of the context are read. A shorter context is padded, and a longer one cut."""
KINDS = 5
"""The most kinds of action that a unit can have."""
VALUE, ENDING, SWITCH_OFF, SWITCH_ON, FIRST_KIND = range(5)
"""The places of a unit's outputs: its part of the value, of the advantage of ending its lasting
action, and of those of the two shared actions; then the advantage of each of its `KINDS`. The
coefficients of its control variates come last."""


class Neighbourhood(nn.Module):
    """A Neighbourhood sums the messages that each unit hears, in up to six sums.

    They come from the next places each way, and from those further each way. Where a place has
    several units, they also come from the unit's own place, and from the rest of its group.
    """

    reach: Tensor
    in_group: Tensor
    places: Tensor

    def __init__(self, graph: UnitGraph) -> None:
        """Tabulate how strongly each unit's message reaches each place, and who shares a group."""
        super().__init__()
        places, groups = torch.tensor(graph.places), torch.tensor(graph.groups)
        ahead = torch.tensor(graph.steps)[:, places]  # [places, U] how far each unit lies ahead
        faded = FADING ** (ahead.abs() - 1.0)
        sides = [ahead == -1, ahead == 1, faded * (ahead < -1), faded * (ahead > 1)]
        self.is_crowded = len(places) > len(ahead)
        if self.is_crowded:
            sides.append(ahead == 0)
        units_at_place = torch.bincount(places)[places]
        reach = torch.stack(sides) / units_at_place**0.5
        in_group = (groups == groups[:, None]).float().fill_diagonal_(0)
        self.has_groups = bool(in_group.any())
        for name, table in (("reach", reach), ("in_group", in_group), ("places", places)):
            self.register_buffer(name, table, persistent=False)

    def forward(self, messages: Tensor, weight: Tensor) -> Tensor:
        """Return what each unit hears, as [U, B, out], from [U, B, MESSAGE_WIDTH] messages.

        `weight` is [out, 6 * MESSAGE_WIDTH], with a block for each of the six sums.
        """
        sums = (self.reach @ messages.flatten(1)).unflatten(2, (-1, MESSAGE_WIDTH))
        heard = sums.permute(1, 2, 0, 3).flatten(2) @ weight[:, : len(sums) * MESSAGE_WIDTH].T
        if self.is_crowded:
            heard = heard.index_select(0, self.places)
        if self.has_groups:
            group = (self.in_group @ messages.flatten(1)).view_as(messages)
            heard.add_(group @ weight[:, -MESSAGE_WIDTH:].T)
        return heard


class LocalLayer(nn.Module):
    """A LocalLayer updates each unit from its own state and the messages that it hears."""

    def __init__(self, before: int, after: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.own = nn.Linear(before, after)
        self.send = nn.Linear(before, MESSAGE_WIDTH, bias=False)
        self.hear = nn.Linear(6 * MESSAGE_WIDTH, after, bias=False)
        self.activation = Activation(after, settings)

    def forward(self, units: Tensor, neighbourhood: Neighbourhood) -> Tensor:
        """Return the units' next states, as [U, B, after], from their [U, B, before] states."""
        heard = neighbourhood.forward(self.send(units), self.hear.weight)
        return self.activation(self.own(units).add_(heard))


class LocalNetwork(nn.Module):
    """A LocalNetwork scores an action as the units' total value plus its advantage over action 0.

    If it reads the notes, an advantage starts at any loss that they expect of the action.
    """

    static_features: Tensor
    kinds: Tensor

    def __init__(self, shape: Shape, settings: NetworkSettings) -> None:
        super().__init__()
        assert shape.graph, "the local network needs to know where its units lie"
        self.shape = shape
        self.graph = shape.graph
        first, last = settings.hidden[0], settings.hidden[-1]
        self.sections = shape.sections
        self.register_buffer(
            "static_features", torch.tensor(self.graph.static_features).float(), persistent=False
        )
        kinds = FIRST_KIND + torch.tensor(self.graph.kinds, dtype=torch.int64)
        self.register_buffer("kinds", kinds, persistent=False)
        self.neighbourhood = Neighbourhood(self.graph)

        self.unit_input = nn.Linear(shape.unit_width, first, bias=False)
        self.context_input = nn.Linear(CONTEXT_WIDTH, first, bias=False)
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
        """Return the [B, actions] scores, and [B, U, controls] control variate coefficients."""
        shape = self.shape
        units, context, listed, notes = rows.split(self.sections, dim=1)
        # Units lead, so that sums over them run over contiguous memory.
        units = units.unflatten(1, (shape.units, shape.unit_width)).transpose(0, 1).contiguous()
        context = nn.functional.pad(context, (0, CONTEXT_WIDTH - self.sections[1]))
        unit_biases = self.figure_head(self.figure_input(self.static_features).tanh())
        hidden = self.unit_input(units).add_(self.context_input(context))
        if self.reads_notes:
            notes = notes.unflatten(1, (shape.notes, shape.actions))
            hidden = hidden.add_(self.read_notes(notes))
        hidden = self.activation(hidden.add_(unit_biases[:, None]))
        for layer in self.layers:
            hidden = layer(hidden, self.neighbourhood)
        widths = [FIRST_KIND + KINDS, shape.control_count]
        outputs, coefficients = self.head(hidden).split(widths, dim=2)
        value, advantages = self.value_and_advantages(outputs, units, context)
        if self.pairs is not None:
            advantages.append(self.pairs(hidden, listed.unflatten(1, (shape.listed, -1))))
        scores = torch.cat([value, value + torch.cat(advantages, dim=1)], dim=1)
        if self.reads_notes and shape.notes > 1:
            scores = scores + notes[:, 1].clamp(max=0)
        return scores, coefficients.transpose(0, 1)

    def read_notes(self, notes: Tensor) -> Tensor:
        """Return what the notes, a rule's advice on each action, add to the first layer.

        The notes are [B, notes, actions], and the result is [U, B, width]. A unit reads the notes
        on its own actions, and those on the shared ones.
        """
        shape = self.shape
        shared, by_unit = notes.split([shape.shared, shape.actions - shape.shared], dim=2)
        by_unit = by_unit.unflatten(2, (-1, shape.units)).permute(3, 0, 1, 2).flatten(2)
        weight = self.own_note_input.weight.unflatten(1, (shape.notes, KINDS))
        weight = weight.index_select(2, self.kinds - FIRST_KIND).flatten(1)
        return (by_unit @ weight.T).add_(self.shared_note_input(shared.flatten(1)))

    def value_and_advantages(
        self, outputs: Tensor, units: Tensor, context: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """Return the [B, 1] value, and the advantages as blocks of [B, some actions], in order.

        An action's advantage is its own unit's term, plus one for each other unit whose lasting
        action, such as a cover, it ends. Action 0 and the actions that a row lists are left out.
        """
        graph = self.graph
        totals = outputs.sum(0)
        by_unit = outputs.index_select(2, self.kinds)
        shared = []
        if graph.lasting:
            would_end = units[..., graph.lasting].sum(2) * (units[..., graph.pinned].sum(2) < 1)
            endings = (outputs[..., ENDING] * would_end)[..., None]
            all_endings = endings.sum(0)
            is_on = context[:, graph.switch, None]
            by_unit = by_unit + (all_endings - endings)
            # A shared action earns its own term only where it changes the switch.
            switches = totals[:, SWITCH_OFF:FIRST_KIND] * torch.cat([is_on, 1 - is_on], dim=1)
            shared = [all_endings + switches]
        return totals[:, :ENDING], [*shared, by_unit.permute(1, 2, 0).flatten(1)]
