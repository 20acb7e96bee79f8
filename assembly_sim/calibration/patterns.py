"""The patterns in which a component may fail, and how a plant's components share them.

A pattern has four aspects, which are the axes of every array here:

    repair    it renews, or it leaves the age as it was
    wear      wear alone; wear beside failures that ignore age; or no wear
    service   the fault that a service may plant: none, or one of several chances and lives
    repair    the same for a repair

The plant has one pattern. In each aspect a component follows it or, with a small chance, draws its
own from the prior. So the evidence of all components adds up, and one with enough evidence departs
from the rest. The components meet only through the plant's pattern, so passing messages to it and
back gives each one's exact prior (Pearl, 1988). An axis of length 1 is an aspect that is stated, or
that the records cannot show.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy.special import softmax

from assembly_sim.model.records import Array

RENEWS, MINIMAL = range(2)
WEAR, MIXED, NO_WEAR = range(3)
REPAIR_PRIOR = np.array([0.65, 0.35])
WEAR_PRIOR = np.array([0.55, 0.33, 0.12])
ANY_FAULT_PRIOR = 0.35
"""The chance that a kind of job plants any faults."""
FAULT_CHANCES = np.array([0.025, 0.05, 0.1, 0.17, 0.27, 0.4, 0.6])
SERVICE_CHANCE_PRIOR = np.array([0.15, 0.28, 0.32, 0.15, 0.06, 0.03, 0.01])
REPAIR_CHANCE_PRIOR = np.array([0.03, 0.08, 0.2, 0.28, 0.24, 0.13, 0.04])
FAULT_LIVES = np.array([0.003, 0.01, 0.027, 0.07, 0.18])
"""The mean lives that a fault may have, as shares of the component's mean time between jobs."""
FAULT_LIFE_PRIOR = np.array([0.1, 0.22, 0.33, 0.27, 0.08])
DEPARTURES = {(0.02, 0.1, 0.03, 0.03): 0.7, (0.3, 0.5, 0.4, 0.4): 0.3}
"""The prior of a uniform plant and of a varied one, each keyed by the chance that a component
departs from the plant's pattern in each aspect."""
FAULT_SPREAD = 0.7
"""The standard deviation of a component's fault around the plant's, in steps of `FAULT_CHANCES`
and `FAULT_LIVES`."""


def _fault_prior(chance_prior: Array) -> Array:
    """Return the prior of no fault, and then of each chance for each life."""
    return np.append(
        1 - ANY_FAULT_PRIOR, ANY_FAULT_PRIOR * np.outer(FAULT_LIFE_PRIOR, chance_prior)
    )


SERVICE_FAULT_PRIOR = _fault_prior(SERVICE_CHANCE_PRIOR)
REPAIR_FAULT_PRIOR = _fault_prior(REPAIR_CHANCE_PRIOR)
PRIORS = (REPAIR_PRIOR, WEAR_PRIOR, SERVICE_FAULT_PRIOR, REPAIR_FAULT_PRIOR)


def pooled_priors(evidences: Sequence[Array]) -> list[Array]:
    """Return each component's prior over its patterns, given the records of all the others.

    A component's evidence is its marginal likelihood under each pattern, up to a factor.
    """
    kernels_by_plant = [_kernels(departures) for departures in DEPARTURES]
    # A message is a component's log-likelihood for each kind of plant and each pattern of it.
    messages = [
        np.log([_multiply_axes(evidence, kernels) for kernels in kernels_by_plant])
        for evidence in evidences
    ]
    plant_prior = reduce(np.multiply.outer, PRIORS, np.array(list(DEPARTURES.values())))
    total = np.log(plant_prior) + sum(messages)
    priors = []
    for evidence, message in zip(evidences, messages, strict=True):
        given_the_others = softmax(total - message)
        prior = sum(
            _multiply_axes(plant, [kernel.T for kernel in kernels])
            for plant, kernels in zip(given_the_others, kernels_by_plant, strict=True)
        )
        unweighed = tuple(axis for axis, size in enumerate(evidence.shape) if size == 1)
        priors.append(np.sum(prior, axis=unweighed, keepdims=True))
    return priors


def _kernels(departures: Sequence[float]) -> list[Array]:
    """Return, for each aspect, the chances of a component's value, as [plant's, component's]."""
    lives, chances = np.indices((len(FAULT_LIVES), len(FAULT_CHANCES))).reshape(2, -1)
    distances = (lives[:, None] - lives) ** 2 + (chances[:, None] - chances) ** 2
    faults = np.eye(1 + len(lives))
    faults[1:, 1:] = softmax(-distances / (2 * FAULT_SPREAD**2), axis=1)
    follows = np.eye(len(REPAIR_PRIOR)), np.eye(len(WEAR_PRIOR)), faults, faults
    return [
        (1 - departure) * same + departure * prior
        for departure, same, prior in zip(departures, follows, PRIORS, strict=True)
    ]


def _multiply_axes(values: Array, matrices: Sequence[Array]) -> Array:
    """Multiply each axis of `values` by its matrix, unless the axis has length 1."""
    for axis, matrix in enumerate(matrices):
        if values.shape[axis] > 1:
            values = np.moveaxis(np.tensordot(matrix, values, (1, axis)), 0, axis)
    return values
