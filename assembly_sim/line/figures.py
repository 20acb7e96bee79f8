"""The records in which the rules read a line.

Times are whole numbers of a *quantum*, about a millionth of a cycle, held in floats. Their sums
are exact, so a tie stays a tie and the time unit of the line file changes nothing.
"""

from typing import NamedTuple

from assembly_sim.line.records import Table

DISTRIBUTIONS = (
    "constant",
    "exponential",
    "lognormal",
    "gamma",
    "weibull",
    "uniform",
    "triangular",
    "integers",
    "geometric",
)
CONSTANT, EXPONENTIAL, LOGNORMAL, GAMMA, WEIBULL, UNIFORM, TRIANGULAR, INTEGERS, GEOMETRIC = range(
    len(DISTRIBUTIONS)
)
WORD = 62
"""Tasks to a word in a set of tasks: few enough that no word is ever negative."""


class DistributionFigures:
    """A draw is `scale` times a variate of this kind."""

    kind: int
    mean: float
    scale: float
    shape: float
    low: float
    high: float
    mode: float


class JobFigures:
    offered: bool
    time: DistributionFigures
    cost: float


class StationFigures:
    buffer: int
    task_time: DistributionFigures
    wears: bool
    weibull: bool
    calendar: bool
    levels: int
    life: float
    """The mean life, also of a Weibull station."""
    shape: float
    scale: float
    tick: float
    """0 where wear is continuous."""
    slowdown: float
    scrap: float
    shock: float
    restores: float
    aging: float
    service: JobFigures
    repair: JobFigures
    overhaul: JobFigures
    home_load: float


class ModelFigures:
    value: float
    tasks: int


class TaskFigures:
    time: float
    away_time: float
    home: int
    first: int
    last: int
    links_from: int
    """`links[links_from:links_to]` are its predecessors and successors. Predecessors are lower."""
    links_to: int


class LineFigures:
    quantum: float
    """In the time unit of the line file."""
    cycle: float
    """The heaviest mean load at home."""
    best_cycle: float
    """The same on the best balance."""
    work: float
    """A part's mean work content."""
    value: float
    """A part's mean value."""
    review_interval: float
    campaign_length: float
    """0 without campaigns."""
    move_cost: float
    changeover: float
    crews: int
    scrap_interrupted: bool
    has_balance: bool
    has_overhaul: bool


class LineArrays(NamedTuple):
    """A line of S stations and M models of up to T tasks. A set of tasks takes W words."""

    figures: LineFigures
    stations: Table  # [S] StationFigures
    models: Table  # [M] ModelFigures
    mixes: Table  # [mixes, M] shares; row 0 is the line's `models`
    mix_yields: Table  # [mixes] how far each mix's value per time lies above the campaigns' mean
    tasks: Table  # [M, T] TaskFigures, each model's own tasks in precedence order
    links: Table
    work_by: Table  # [M, S] the home time of the tasks whose home is this station or an earlier one
    last_chance: Table  # [M, S, W] the tasks that no later station may do
    plans: Table  # [base, variant, S, M, T] -> station
    offered: Table  # [base, variant, S]
