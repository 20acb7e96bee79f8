"""SOAP: Adam along the principal axes of each layer's gradients (Vyas et al., arXiv 2409.11321).

An action's advantage is tiny beside the spread of the values, and rests on features that move
together. Adam, which scales each weight alone, is slow to resolve it. It is written out here
because on layers this small pytorch_optimizer's step takes over twice as long.
"""

from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM, MEMORY = 0.9, 0.99
"""The share that a step keeps of the mean gradient, and of the means of its squares."""
TURN_EVERY = 20
"""Steps."""
WIDEST = 256
"""A layer with more inputs or outputs keeps its own axes, as in Adam."""


class Axes:
    """Estimates the principal axes of the rows and of the columns of a matrix's gradients."""

    def __init__(self, matrix: Tensor) -> None:
        self.spreads = [matrix.new_zeros(size, size) for size in matrix.shape]
        self.bases = [torch.eye(size).to(matrix) for size in matrix.shape]

    def observe(self, gradient: Tensor) -> None:
        self.spreads[0].addmm_(gradient, gradient.T, beta=MEMORY)
        self.spreads[1].addmm_(gradient.T, gradient, beta=MEMORY)

    def onto(self, matrix: Tensor) -> Tensor:
        return self.bases[0].T @ matrix @ self.bases[1]

    def back(self, matrix: Tensor) -> Tensor:
        return self.bases[0] @ matrix @ self.bases[1].T

    def turn(self, mean: Tensor, square: Tensor) -> None:
        """One power iteration. Adam's two moments, which lie along the axes, turn with them."""
        plain = self.back(mean)
        for side, (spread, basis) in enumerate(zip(self.spreads, self.bases, strict=True)):
            stretched = spread @ basis
            order = (basis * stretched).sum(0).argsort(descending=True, stable=True)
            basis.copy_(torch.linalg.qr((stretched + 1e-20 * basis)[:, order]).Q)
            square.copy_(square.index_select(side, order))
        mean.copy_(self.onto(plain))


class Soap:
    """Has as much of the interface of PyTorch's optimisers as the agents use."""

    def __init__(self, parameters: list[nn.Parameter], lr: float) -> None:
        self.parameters, self.param_groups, self.steps = parameters, [{"lr": lr}], 0
        self.weights = [p.detach().view(len(p) if p.dim() else 1, -1) for p in parameters]
        self.axes = {
            place: Axes(weight)
            for place, weight in enumerate(self.weights)
            if parameters[place].dim() > 1 and max(weight.shape) <= WIDEST
        }
        # All layers share one vector of each kind, so that Adam's part is a few operations.
        sizes = [weight.numel() for weight in self.weights]
        self.vectors = self.weights[0].new_zeros(4, sum(sizes))
        self.gradients, self.means, self.squares, self.moves = (
            [part.view_as(w) for part, w in zip(vector.split(sizes), self.weights, strict=True)]
            for vector in self.vectors
        )

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    def step(self) -> None:
        for place, parameter in enumerate(self.parameters):
            self.take_in(place, parameter.grad)
        self.steps += 1
        gradient, mean, square, move = self.vectors
        mean.lerp_(gradient, 1 - MOMENTUM)
        square.lerp_(gradient.square(), 1 - MEMORY)
        torch.div(mean, square.sqrt().add_(1e-8), out=move)
        unbiasing = (1 - MEMORY**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        move.mul_(self.param_groups[0]["lr"] * unbiasing)
        for place, (weight, part) in enumerate(zip(self.weights, self.moves, strict=True)):
            weight.sub_(self.axes[place].back(part) if place in self.axes else part)

    def take_in(self, place: int, gradient: Tensor | None) -> None:
        room = self.gradients[place]
        gradient = torch.zeros_like(room) if gradient is None else gradient.reshape_as(room)
        if axes := self.axes.get(place):
            axes.observe(gradient)
            if self.steps % TURN_EVERY == 0:
                axes.turn(self.means[place], self.squares[place])
            gradient = axes.onto(gradient)
        room.copy_(gradient)

    def tensors(self) -> list[Tensor]:
        return [self.vectors, *(t for a in self.axes.values() for t in (*a.spreads, *a.bases))]

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self.steps, "tensors": self.tensors()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        for tensor, saved in zip(self.tensors(), state["tensors"], strict=True):
            tensor.copy_(saved)
