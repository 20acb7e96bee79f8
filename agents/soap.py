"""SOAP: Adam along the principal axes of each layer's gradients (Vyas et al., arXiv 2409.11321).

An action's advantage is tiny beside the spread of the values, and rests on features that move
together. Adam, which scales each weight alone, is slow to resolve it. It is written out here
because on layers this small pytorch_optimizer's step takes over twice as long.
"""

from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
"""The share of the mean gradient that a step keeps: Adam's first beta."""
SQUARES_DECAY = 0.99
"""The share of the gradients' past squares and products that a step keeps: Adam's second beta."""
TURN_EVERY = 20
"""The number of steps between two updates of the axes."""
WIDEST_LAYER = 256
"""A layer with more inputs or outputs keeps its own axes, as in Adam."""


class Axes:
    """Axes estimate the principal axes of the rows and of the columns of a matrix's gradients."""

    def __init__(self, matrix: Tensor) -> None:
        self.grams = [matrix.new_zeros(size, size) for size in matrix.shape]
        self.bases = [torch.eye(size).to(matrix) for size in matrix.shape]

    def observe(self, gradient: Tensor) -> None:
        """Add a gradient to the decaying Gram matrices of the rows and of the columns."""
        self.grams[0].addmm_(gradient, gradient.T, beta=SQUARES_DECAY)
        self.grams[1].addmm_(gradient.T, gradient, beta=SQUARES_DECAY)

    def to_axes(self, matrix: Tensor) -> Tensor:
        """Return the matrix in the coordinates of the principal axes."""
        return self.bases[0].T @ matrix @ self.bases[1]

    def from_axes(self, matrix: Tensor) -> Tensor:
        """Return a matrix, given along the principal axes, in the layer's own coordinates."""
        return self.bases[0] @ matrix @ self.bases[1].T

    def turn(self, mean: Tensor, square: Tensor) -> None:
        """Update the axes by one power iteration.

        Adam's two moments, `mean` and `square`, lie along the axes, and are turned with them.
        """
        unrotated_mean = self.from_axes(mean)
        for side, (gram, basis) in enumerate(zip(self.grams, self.bases, strict=True)):
            stretched = gram @ basis
            eigenvalues = (basis * stretched).sum(0)
            order = eigenvalues.argsort(descending=True, stable=True)
            # A trace of the old basis keeps the axes that no gradient has touched.
            basis.copy_(torch.linalg.qr((stretched + 1e-20 * basis)[:, order]).Q)
            square.copy_(square.index_select(side, order))
        mean.copy_(self.to_axes(unrotated_mean))


class Soap:
    """Soap is the SOAP optimiser, with as much of PyTorch's interface as the agents use."""

    def __init__(self, parameters: list[nn.Parameter], lr: float) -> None:
        """Start Adam's moments at zero, and give `Axes` to each matrix up to `WIDEST_LAYER`."""
        self.parameters = parameters
        self.param_groups = [{"lr": lr}]
        self.steps = 0
        self.weights = [p.detach().view(len(p) if p.dim() else 1, -1) for p in parameters]
        self.axes = {
            place: Axes(weight)
            for place, weight in enumerate(self.weights)
            if parameters[place].dim() > 1 and max(weight.shape) <= WIDEST_LAYER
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
        """Update the weights by one step of Adam along each layer's principal axes."""
        for place, parameter in enumerate(self.parameters):
            self._store_gradient(place, parameter.grad)
        self.steps += 1
        gradient, mean, square, move = self.vectors
        mean.lerp_(gradient, 1 - MOMENTUM)
        square.lerp_(gradient.square(), 1 - SQUARES_DECAY)
        torch.div(mean, square.sqrt().add_(1e-8), out=move)
        bias_correction = (1 - SQUARES_DECAY**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        move.mul_(self.param_groups[0]["lr"] * bias_correction)
        for place, (weight, part) in enumerate(zip(self.weights, self.moves, strict=True)):
            weight.sub_(self.axes[place].from_axes(part) if place in self.axes else part)

    def _store_gradient(self, place: int, gradient: Tensor | None) -> None:
        """Store the gradient of layer `place`, along its axes if it has any, and update those."""
        stored = self.gradients[place]
        gradient = torch.zeros_like(stored) if gradient is None else gradient.reshape_as(stored)
        if axes := self.axes.get(place):
            axes.observe(gradient)
            if self.steps % TURN_EVERY == 0:
                axes.turn(self.means[place], self.squares[place])
            gradient = axes.to_axes(gradient)
        stored.copy_(gradient)

    def _state_tensors(self) -> list[Tensor]:
        """Return all the tensors of the optimiser's state, in the order in which they are saved."""
        tensors = [self.vectors]
        for axes in self.axes.values():
            tensors += [*axes.grams, *axes.bases]
        return tensors

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self.steps, "tensors": self._state_tensors()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        for tensor, saved in zip(self._state_tensors(), state["tensors"], strict=True):
            tensor.copy_(saved)
