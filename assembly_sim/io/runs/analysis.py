"""These types describe analysis.json: all that was simulated for the report beyond the test."""

from typing import Any, NotRequired, TypedDict

from assembly_sim.io.runs.results import ProtocolFields, RuleFields
from assembly_sim.support.intervals import Interval


class Timelines(TypedDict):
    """Timelines holds a traced stretch of the line under the best rule, and under any agents."""

    until: float
    step: float
    policies: dict[str, dict[str, Any]]
    start: NotRequired[str]
    hours: NotRequired[dict[str, list[tuple[float, float]]]]
    """When the line is `closed`, and when there is a `window`."""
    unit: NotRequired[str]
    """The unit of the timelines' times, once they are restated for reading."""


class ShortRule(TypedDict):
    """A ShortRule holds the rule read off the agents' decisions, and how it did in their test."""

    rule: RuleFields
    profit_rate: Interval
    against_agents: Interval
    against_rule: Interval


class WhatIf(TypedDict):
    """A WhatIf holds the policies' results with one parameter, `figure`, scaled by `factor`."""

    figure: str
    factor: float
    learned: NotRequired[Interval]
    rule: Interval
    gain: NotRequired[Interval]
    over_practice: NotRequired[Interval]
    """The profit rate of the recommended policy, less that of today's practice."""


class HabitWorth(TypedDict):
    """A HabitWorth holds what the agents earn with a habit, over what they earn without it."""

    habit: str
    worth: Interval


class Analysis(TypedDict, total=False):
    """An Analysis is the content of analysis.json.

    A run without agents has only `timeline` and `what_if`.
    """

    timeline: Timelines
    roles: list[str]
    partner: str
    other_line: bool
    trained_with: dict[str, Any]
    lot: int
    eval: ProtocolFields
    services: list[dict[str, Any]]
    inspections: list[dict[str, Any]]
    plans: dict[str, Any] | None
    short_rule: ShortRule
    what_if: list[WhatIf]
    lead: list[HabitWorth]
