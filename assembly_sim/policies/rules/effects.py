"""What each change to a rule earns, by Bayesian linear regression over trials.

The luck of each trial serves as control variates, and trials that met the same random numbers are
compared only with each other. The sizes of the effects, of the luck's prices and of the noise are
those under which the trials are likeliest (MacKay's evidence approximation).
"""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.policies.rules.trials import Outcomes

ROUNDS = 5


class Effects(NamedTuple):
    means: Array
    covariance: Array


def effects_of(changes: Array, kinds: Array, outcomes: Outcomes, weights: Array) -> Effects:
    """`changes` is [trials, effects]. Effects of one kind are likely to be of one size."""
    count, groups = changes.shape[1], np.unique(outcomes.keys, return_inverse=True)[1]
    table = np.column_stack([changes, outcomes.controls, outcomes.profits])
    totals = np.zeros((groups.max() + 1, table.shape[1]))
    np.add.at(totals, groups, table)
    table -= (totals / np.bincount(groups)[:, None])[groups]
    table *= np.sqrt(weights)[:, None]
    spreads = table[:, count:].std(axis=0)
    if not spreads[-1] > 1e-12 * abs(outcomes.profits).max():
        return Effects(np.zeros(count), np.zeros((count, count)))
    table[:, count:] /= np.where(spreads > 1e-9, spreads, np.inf)
    used = np.append(np.ones(count, bool), spreads[:-1] > 1e-9)
    columns, profits = table[:, :-1][:, used], table[:, -1]
    gram, moments = columns.T @ columns, columns.T @ profits
    kinds = np.append(1 + kinds, np.zeros(len(gram) - count, int))  # luck is kind 0
    free = weights.sum() * (1 - len(totals) / len(table))
    noise, sizes = 0.3, np.full(kinds.max() + 1, 0.1)
    sizes[0] = 0.5 / max(1, len(gram) - count)
    for _ in range(ROUNDS):
        priors = sizes[kinds]
        covariance = np.linalg.inv(gram / noise + np.diag(1 / priors))
        means = covariance @ moments / noise
        settled = 1 - covariance.diagonal() / priors
        squares, counts = (np.bincount(kinds, one) for one in (means**2, settled))
        usual = np.append(sizes[0], np.full(len(sizes) - 1, np.exp(np.log(sizes[1:]).mean())))
        sizes = (squares + usual) / (counts + 1)
        left = ((profits - columns @ means) ** 2).sum()
        noise = max(1e-8, left / max(1.0, free - settled.sum()))
    scale = spreads[-1]
    return Effects(means[:count] * scale, covariance[:count, :count] * scale**2)
