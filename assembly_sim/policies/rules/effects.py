"""What each change to a rule earns, by Bayesian linear regression over trials.

A trial's profit is regressed on the changes that it made and on its control variates. Trials that
met the same random numbers are compared only with each other. The coefficients have normal priors
with mean zero and one variance for each kind. Those variances, and that of the noise, are the ones
under which the trials are likeliest: the evidence approximation (MacKay, 1992).
"""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.policies.rules.trials import Outcomes

EVIDENCE_ITERATIONS = 5
"""The number of times that the posterior is computed, with the variances re-estimated between."""


class Effects(NamedTuple):
    """Effects hold the normal posterior of what each change adds to a trial's profit."""

    means: Array
    covariance: Array


def estimate_effects(changes: Array, kinds: Array, outcomes: Outcomes, weights: Array) -> Effects:
    """Return the posterior of the effects, where `changes` is the [trials, effects] design matrix.

    Effects with the same number in `kinds` share a prior variance. Each trial has one of `weights`.
    """
    effect_count = changes.shape[1]
    groups = np.unique(outcomes.keys, return_inverse=True)[1]
    table = np.column_stack([changes, outcomes.controls, outcomes.profits])
    table -= _group_means(table, groups)[groups]
    table *= np.sqrt(weights)[:, None]

    # The control variates and the profits are standardised, so that the priors suit any line.
    deviations = table[:, effect_count:].std(axis=0)
    profit_scale = deviations[-1]
    if not profit_scale > 1e-12 * abs(outcomes.profits).max():  # no change made any difference
        return Effects(np.zeros(effect_count), np.zeros((effect_count, effect_count)))
    varies = deviations > 1e-9
    table[:, effect_count:] /= np.where(varies, deviations, np.inf)
    is_used = np.append(np.ones(effect_count, bool), varies[:-1])
    design = table[:, :-1][:, is_used]

    group_count = groups.max() + 1
    freedom = weights.sum() * (1 - group_count / len(table))  # each group's mean takes one trial
    means, covariance = _posterior(design, table[:, -1], kinds, freedom)
    return Effects(
        means[:effect_count] * profit_scale,
        covariance[:effect_count, :effect_count] * profit_scale**2,
    )


def _group_means(table: Array, groups: Array) -> Array:
    """Return the mean row of each group, where `groups` has the group of each row."""
    totals = np.zeros((groups.max() + 1, table.shape[1]))
    np.add.at(totals, groups, table)
    return totals / np.bincount(groups)[:, None]


def _posterior(
    design: Array, profits: Array, effect_kinds: Array, freedom: float
) -> tuple[Array, Array]:
    """Return the coefficients' posterior means and covariance, by the evidence approximation.

    The design's columns are the effects and then the control variates. `freedom` is the number of
    degrees of freedom in the profits.
    """
    gram = design.T @ design
    moments = design.T @ profits
    control_count = len(gram) - len(effect_kinds)
    kinds = np.append(1 + effect_kinds, np.zeros(control_count, int))  # control variates are kind 0
    noise_variance = 0.3
    kind_variances = np.full(kinds.max() + 1, 0.1)
    kind_variances[0] = 0.5 / max(1, control_count)
    for _ in range(EVIDENCE_ITERATIONS):
        prior_variances = kind_variances[kinds]
        covariance = np.linalg.inv(gram / noise_variance + np.diag(1 / prior_variances))
        means = covariance @ moments / noise_variance
        # How far the trials, and not the prior, set each coefficient: from 0 to 1.
        determined = 1 - covariance.diagonal() / prior_variances
        # Each kind also gets one made-up coefficient, so that its variance cannot collapse to 0.
        # For the effects, that has the geometric mean of their kinds' variances.
        typical = np.exp(np.log(kind_variances[1:]).mean())
        made_up = np.append(kind_variances[0], np.full(len(kind_variances) - 1, typical))
        squares = np.bincount(kinds, means**2)
        kind_variances = (squares + made_up) / (np.bincount(kinds, determined) + 1)
        squared_error = ((profits - design @ means) ** 2).sum()
        noise_variance = max(1e-8, squared_error / max(1.0, freedom - determined.sum()))
    return means, covariance
