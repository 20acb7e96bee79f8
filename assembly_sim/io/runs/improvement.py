"""These types describe the results.json of `improve`. All money is for a year."""

from typing import NotRequired

from typing_extensions import TypedDict

from assembly_sim.support.intervals import Interval


class Loss(TypedDict):
    """A Loss is one kind of loss at one place on the line."""

    kind: str
    place: str
    money_a_year: Interval
    """What removing the loss would earn."""
    hours_a_year: float | None
    """The hours for which the loss stops machines, whether the line is open or closed."""


class ScoredRemedy(TypedDict):
    """A ScoredRemedy is a change to the line, with what it earns in the simulation."""

    kind: str
    place: str
    text: str
    money_a_year: Interval
    """What the remedy earns, before its own cost."""
    confirmed: bool
    """Whether the money is from the real line and fresh random numbers, not from the screening."""
    file: str
    net_a_year: NotRequired[Interval]
    payback_years: NotRequired[float | None]
    """The years until the remedy has paid for itself; None if it never does."""


class CrewLoad(TypedDict):
    """A CrewLoad holds the crew hours of a week: those on duty, and those that the work takes."""

    trade: str | None
    """None stands for all the crews together."""
    on_duty: float
    jobs: float
    routines: float
    other_work: float


class Improvement(TypedDict):
    """An Improvement holds the results of `improve`: the bottleneck, losses and remedies."""

    line: str
    currency: str | None
    rule: str
    profit_a_year: Interval
    bottleneck: str
    bottleneck_shares: dict[str, float]
    """The share of the stretches of `stretch_hours` open hours with each station as bottleneck."""
    bottleneck_shifts: float
    """The share of the stretches whose bottleneck differs from that of the stretch before."""
    stretch_hours: float
    crew_hours: list[CrewLoad]
    losses: list[Loss]
    remedies: list[ScoredRemedy]
    notes: list[str]
    unlike_log: list[str]
    """The components that keep today's practice, since the simulation is unlike their log."""
