"""Replay of many streams of experience side by side, with n-step returns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .shape import Shape

Array = NDArray[Any]


class Step(NamedTuple):
    """A Step holds one decision in every stream, and what followed it up to the next."""

    rows: Array
    legal: Array
    actions: Array
    rewards: Array
    discounts: Array
    controls: Array
    last: Array
    """Whether the episode was cut off here. The row is then only a next state."""
    explored: Array
    """Whether an action was random here, so that the returns of earlier steps stop short of it."""


class Transitions(NamedTuple):
    """Transitions are a batch of decisions, each with its n-step return and the state after it.

    `controls` are discounted and summed as the returns are. `discounts` apply to the next state.
    """

    rows: Any
    legal: Any
    actions: Any
    returns: Any
    controls: Any
    discounts: Any
    next_rows: Any
    next_legal: Any


class Replay:
    """A Replay is a ring of steps. A stream's next state is its entry in the following step."""

    def __init__(self, shape: Shape, streams: int, length: int, n_steps: int) -> None:
        """Allocate a ring of `length` steps, or more if that is too short for the returns."""
        self.streams = streams
        self.length = max(length, 2 * n_steps + 2)
        self.n_steps = n_steps
        self.added = 0
        size = (self.length, streams)
        self.ring = Step(
            rows=np.zeros((*size, shape.width), np.float32),
            legal=np.zeros((*size, shape.actions), bool),
            actions=np.zeros(size, np.int64),
            rewards=np.zeros(size, np.float32),
            discounts=np.zeros(size, np.float32),
            controls=np.zeros((*size, shape.units, shape.control_count), np.float32),
            last=np.zeros(size, bool),
            explored=np.zeros(size, bool),
        )
        self.flat = Step(*(a.reshape(self.length * streams, *a.shape[2:]) for a in self.ring))
        """A view of the ring with steps and streams on one axis, so a step is `streams` places."""

    def add(self, step: Step) -> None:
        """Store a step, in place of the oldest one once the ring is full."""
        for array, values in zip(self.ring, step, strict=True):
            array[self.added % self.length] = values
        self.added += 1

    @property
    def ready(self) -> bool:
        """Whether there are whole transitions to draw."""
        return self.added > self.n_steps + 1

    def sample(self, count: int, generator: np.random.Generator) -> Transitions:
        """Draw transitions uniformly, each of `n_steps` or up to a cut or a random action."""
        flat = self.flat
        size = self.length * self.streams
        low = max(0, self.added - self.length) * self.streams
        high = (self.added - self.n_steps) * self.streams
        starts = generator.integers(low, high, count) % size
        while (cut := flat.last[starts]).any():  # no transition starts where an episode is cut off
            starts[cut] = generator.integers(low, high, cut.sum()) % size
        # From here on, arrays are [n_steps, count]. `within` marks the steps that a return covers.
        places = (starts + self.streams * np.arange(self.n_steps)[:, None]) % size
        stops = flat.last[places] | flat.explored[places]
        stops[0] = False  # a transition may itself begin with a random action
        within = ~np.logical_or.accumulate(stops)
        discounts = np.where(within, flat.discounts[places], 1).cumprod(axis=0)
        weights = within.astype(np.float32)
        weights[1:] *= discounts[:-1]
        ends = (starts + self.streams * within.sum(axis=0)) % size
        return Transitions(
            rows=flat.rows.take(starts, axis=0),
            legal=flat.legal.take(starts, axis=0),
            actions=flat.actions[starts],
            returns=(weights * flat.rewards[places]).sum(axis=0),
            controls=np.einsum("nb,nbuk->buk", weights, flat.controls.take(places, axis=0)),
            discounts=discounts[-1],
            next_rows=flat.rows.take(ends, axis=0),
            next_legal=flat.legal.take(ends, axis=0),
        )
