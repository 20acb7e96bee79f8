"""A network of your own, for the built-in learners.

python -m assembly_sim.train line=markov3 plugin=examples/small_network.py
"""

from torch import nn


class Network(nn.Sequential):
    """From [batch, shape.width] observations to [batch, shape.actions] Q-values."""

    def __init__(self, shape):
        super().__init__(nn.Linear(shape.width, 64), nn.SiLU(), nn.Linear(64, shape.actions))
