import pytest
import torch

from assembly_sim.agents.soap import TURN_EVERY, WIDEST_LAYER, Axes, Soap


def fitted(kind, inputs, steps=300):
    """The error and the weights after a linear regression without noise."""
    generator = torch.Generator().manual_seed(0)
    targets = inputs @ torch.randn(inputs.shape[1], 3, generator=generator) + 1
    weights = [torch.zeros(shape, requires_grad=True) for shape in [(3, inputs.shape[1]), (3,)]]
    optimizer = kind(weights, 0.1)
    for step in range(steps):
        optimizer.zero_grad()
        loss = (torch.nn.functional.linear(inputs, *weights) - targets).square().mean()
        loss.backward()
        optimizer.param_groups[0]["lr"] = 0.1 * (1 - step / steps)
        optimizer.step()
    return loss.item(), weights


def adam(weights, lr):
    return torch.optim.Adam(weights, lr, betas=(0.9, 0.99))


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def test_it_resolves_inputs_that_move_together_far_better_than_adam():
    inputs = noise(200, 1) + 0.02 * noise(200, 8)
    assert fitted(Soap, inputs)[0] < 0.01 * fitted(adam, inputs)[0]


def test_inputs_that_are_always_zero_do_no_harm():
    inputs = torch.cat([noise(50, 3), torch.zeros(50, 5)], dim=1)
    assert fitted(Soap, inputs)[0] < 1e-4


def test_on_biases_and_very_wide_layers_it_is_adam():
    inputs = noise(20, WIDEST_LAYER + 1)
    ours, theirs = (fitted(kind, inputs, TURN_EVERY + 5)[1] for kind in (Soap, adam))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


def test_the_axes_turn_to_the_singular_vectors_and_keep_the_mean_gradient():
    gradient, plain = noise(3, 5), noise(3, 5).flip(0)
    axes, mean = Axes(gradient), plain.clone()
    axes.observe(gradient)
    for _ in range(100):
        axes.turn(mean, torch.ones(3, 5))
    expected = torch.eye(3, 5) * torch.linalg.svdvals(gradient)[:, None]
    assert axes.to_axes(gradient).abs() == pytest.approx(expected, abs=1e-3)
    assert axes.from_axes(mean) == pytest.approx(plain, abs=1e-3)
