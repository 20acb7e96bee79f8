"""The results.json of `improve`. All money is for a year."""

from typing import NotRequired

from typing_extensions import TypedDict

from assembly_sim.support.intervals import Interval


class Loss(TypedDict):
    kind: str
    place: str
    money_a_year: Interval
    """What removing it would earn."""
    hours_a_year: float | None
    """For which it stops machines, open or closed."""


class ScoredRemedy(TypedDict):
    kind: str
    place: str
    text: str
    money_a_year: Interval
    """Before its own cost."""
    confirmed: bool
    """Whether that is from the real line and fresh random numbers, and not from the screening."""
    file: str
    net_a_year: NotRequired[Interval]
    payback_years: NotRequired[float | None]
    """None if it never pays back."""


class Improvement(TypedDict):
    line: str
    rule: str
    profit_a_year: Interval
    bottleneck: str
    bottleneck_shares: dict[str, float]
    """Of the stretches of `stretch_hours` open hours, those in which each station is it."""
    bottleneck_shifts: float
    """Of those stretches, the share that have another bottleneck than the one before."""
    stretch_hours: float
    losses: list[Loss]
    remedies: list[ScoredRemedy]
    notes: list[str]
    unlike_log: list[str]
    """The components that keep today's practice, since the simulation is unlike their log."""
