"""The mathematics of the updates, as pure functions. B is the batch, and A the actions."""

from collections.abc import Iterable

import torch
from torch import Tensor

SOFTNESS = 0.02
"""The temperature of the imitation loss: it vanishes once the advice leads by a few times this."""


def masked(scores: Tensor, legal: Tensor) -> Tensor:
    """Return the [B, A] scores with minus infinity for illegal actions, so none is ever chosen."""
    return scores.masked_fill(~legal, -torch.inf)


def chosen(scores: Tensor, actions: Tensor) -> Tensor:
    """Return each row's score for its own action, [B] from [B, A], with the gradient intact."""
    return scores.gather(1, actions.unsqueeze(1)).squeeze(1)


def q_targets(
    rewards: Tensor, discounts: Tensor, choosing: Tensor, valuing: Tensor, legal: Tensor
) -> Tensor:
    """Return each reward plus the discounted value of the best legal next action.

    `choosing` picks that action and `valuing` values it: the online and the target network's
    Q-values in Double DQN, the target network's for both in plain DQN. They and `legal` are
    [B, A]; the rest, and the result, are [B].
    """
    return rewards + discounts * chosen(valuing, masked(choosing, legal).argmax(1))


def imitation_loss(scores: Tensor, legal: Tensor, advised: Tensor) -> Tensor:
    """Return about how far the best legal score lies above that of the advised action, on average.

    All are [B, A]. `advised` has a 1 in each row whose advice is among its actions.
    """
    best = SOFTNESS * (masked(scores, legal) / SOFTNESS).logsumexp(dim=1, keepdim=True)
    return (advised * (best - scores)).sum(dim=1).mean()


@torch.no_grad()
def soft_update(targets: Iterable[Tensor], sources: Iterable[Tensor], tau: float) -> None:
    """Move each target a share `tau` of the way to its source. Counters are copied."""
    for target, source in zip(targets, sources, strict=True):
        if target.is_floating_point():
            target.lerp_(source, tau)
        else:
            target.copy_(source)


def rewards_to_go(rewards: Tensor, discounts: Tensor) -> Tensor:
    """Return each reward plus the discounted rewards after it. All are [steps, streams]."""
    totals = rewards.clone()
    for step in range(len(rewards) - 2, -1, -1):
        totals[step] += discounts[step] * totals[step + 1]
    return totals


def normalised(values: Tensor) -> Tensor:
    """Return the values shifted and scaled to a mean of 0 and a standard deviation of 1."""
    return (values - values.mean()) / (values.std() + 1e-8)
